"""Reorder: restore the ranks and the order of patterns that were mined with the permuted f-list of `long_ngrams`."""

from collections.abc import Iterator
from functools import cached_property

from mrfsm.jit.compiler import Array
from mrfsm.jobs.base import MiningJob, Pairs
from mrfsm.mining.gaps.long_ngrams import permute_tied_ranks
from mrfsm.model.packed_patterns import ResultBlock
from mrfsm.model.patterns import PatternBlock, Patterns, sort_in_pivot_expansion_order, translate_ranks


class ReorderJob(MiningJob):
    """Reads `ResultBlock`s in permuted ranks, and writes one for each bucket in the ranks of its own config."""

    phase = "reorder"

    @cached_property
    def original_ranks(self) -> Array:
        return permute_tied_ranks(self.config.vocabulary)

    def mapper(self, key: int, block: ResultBlock) -> Pairs:
        yield key, PatternBlock(block.sort_key, Patterns.create_empty(), block.frequent_pattern_count)
        patterns = block.patterns.unpack()
        patterns = patterns._replace(items=translate_ranks(patterns.items, self.original_ranks))
        for bucket, part in self.miner.group_by_bucket(patterns):
            yield bucket.key, PatternBlock(block.sort_key, part, 0)

    def reducer(self, key: int, values: Iterator[PatternBlock]) -> Pairs:
        blocks = list(values)
        patterns = sort_in_pivot_expansion_order(Patterns.concatenate([block.patterns for block in blocks]))
        frequent_count = sum(block.frequent_pattern_count for block in blocks)
        yield key, self.miner.create_result_block(PatternBlock((key, 0), patterns, frequent_count))


if __name__ == "__main__":
    ReorderJob.run()
