"""Variants: the distinct whole sequences, with their counts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mrfsm.arrays.byte_ranges import ByteRanges
from mrfsm.arrays.hash_index import hash_to_groups
from mrfsm.arrays.serialization import register_serializable
from mrfsm.jobs.base import BlockJob, Pairs
from mrfsm.model.packed_patterns import ResultBlock
from mrfsm.model.patterns import PatternBlock, Patterns, normalize_itemsets, sort_in_search_order
from mrfsm.model.sequences import SequenceBlock
from mrfsm.model.vocabulary import Vocabulary


@register_serializable
class VariantsConfig(NamedTuple):
    vocabulary: Vocabulary
    min_support: int
    group_count: int


class VariantsJob(BlockJob[VariantsConfig]):
    """Reads `SequenceBlock`s, and writes a `ResultBlock` for each group of variants."""

    phase = "variants"

    def mapper(self, _: int, block: SequenceBlock) -> Pairs:
        sequences = normalize_itemsets(self.config.vocabulary.encode_block(block))
        variants = Patterns(sequences, np.ones(sequences.row_count, np.int64)).merge_duplicates(np.add)
        groups = hash_to_groups(ByteRanges.from_ragged(variants.items), self.config.group_count)
        for key in np.flatnonzero(groups.get_lengths()).tolist():
            yield key, variants.take(groups.slice(key, key + 1).values)

    def reducer(self, key: int, parts: Iterator[Patterns]) -> Pairs:
        variants = Patterns.concatenate(list(parts)).merge_duplicates(np.add)
        variants = sort_in_search_order(variants.filter(variants.supports >= self.config.min_support))
        yield key, ResultBlock.from_block(PatternBlock((key, 0), variants, variants.size))


if __name__ == "__main__":
    VariantsJob.run()
