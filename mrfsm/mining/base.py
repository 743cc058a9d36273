"""The interface between the jobs and the algorithms. A miner defines a rewrite and the search that consumes it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from mrfsm.arrays.ragged import Ragged
from mrfsm.jit.compiler import Array
from mrfsm.jit.simd import VECTOR_WIDTH
from mrfsm.mining.partitions import Partitions, RewriteBuffer, Rewrites
from mrfsm.mining.search_parameters import UNLIMITED, SearchParameters
from mrfsm.model.job_config import Bucket, MiningConfig
from mrfsm.model.packed_patterns import ResultBlock
from mrfsm.model.patterns import PatternBlock, PatternCount, Patterns, SearchBatch
from mrfsm.model.sequences import SequenceBlock
from mrfsm.model.vocabulary import Vocabulary
lazy from mrfsm.mining.witnesses import Containment, compute_parents


def create_search_parameters(config: MiningConfig) -> SearchParameters:
    """Return the parameters with all search mode flags off."""
    return SearchParameters(
        min_support=config.min_support,
        min_length=config.min_length,
        max_length=int(min(config.max_length, UNLIMITED)),
        max_step_distance=int(min(config.constraints.gap + 1, UNLIMITED)),
        max_frequent_rank=config.vocabulary.count_frequent_items(config.min_support),
        pattern_limit=int(min(config.pattern_limit, 2**61)),
        has_time_constraint=config.constraints.has_time_constraint,
        has_min_gap=config.constraints.min_time_gap is not None,
        has_max_gap=config.constraints.has_max_gap,
        counts_occurrences=config.vocabulary.stats.counts_occurrences,
        max_exact_length=int(min(config.max_exact_length, UNLIMITED)),
        has_single_item_steps=not config.vocabulary.has_hierarchy and not config.vocabulary.stats.has_itemsets,
        is_maximal=config.maximal,
    )


def filter_ancestors(ancestors: Ragged, item_mask: Array) -> Ragged:
    """Remove the items outside `item_mask` from each row, and pad the values for vector loads."""
    return Ragged.concatenate([ancestors.filter_values(item_mask[ancestors.values])], VECTOR_WIDTH)


def _find_redundant_ancestors(vocabulary: Vocabulary) -> Array:
    """Return the items that occur only where one descendant does, which can replace them at equal support."""
    ancestors, descendants = vocabulary.ancestors.values, vocabulary.ancestors.get_row_indexes()
    has_equal_occurrences = vocabulary.occurrences[ancestors] == vocabulary.occurrences[descendants]
    return np.compress(has_equal_occurrences & (ancestors != descendants), ancestors)


class Miner(ABC):
    """Immutable, so the tasks of one process share an instance."""

    needs_filter = False  # whether the reported patterns are only locally closed or maximal

    def __init__(self, config: MiningConfig) -> None:
        self.config, self.vocabulary, self.parameters = config, config.vocabulary, create_search_parameters(config)

    @abstractmethod
    def rewrite_block(self, block: SequenceBlock) -> Iterator[tuple[Bucket, Rewrites] | None]:
        """Yield the block's rewrites for each primary bucket, each valid until the next. None is for a heartbeat."""

    @abstractmethod
    def search_partitions(self, partitions: Partitions, bucket: Bucket) -> Iterator[SearchBatch]:
        """Yield the frequent patterns of the bucket's pivots, in batches of bounded run time."""

    @property
    def is_shardable(self) -> bool:
        """Whether several tasks can search one pivot. They divide it consistently only at equal `min_support`."""
        return not self.parameters.top_k

    def compute_item_mask(self) -> Array:
        """Return for each rank whether a pattern can contain it."""
        mask = np.arange(self.vocabulary.size + 1) <= self.parameters.max_frequent_rank
        if self.config.is_condensed and self.vocabulary.has_hierarchy:
            mask[_find_redundant_ancestors(self.vocabulary)] = False
        return mask

    def finalize_patterns(self, patterns: Patterns) -> Patterns:
        """Apply the output filters to the result of the search or the filter job."""
        if self.config.min_length > 1:
            patterns = patterns.filter(patterns.items.get_lengths() >= self.config.min_length)
        return patterns

    def create_result_block(self, block: PatternBlock) -> ResultBlock | PatternCount:
        """Return the record that the last job writes for `block`."""
        result = ResultBlock.from_block(block._replace(patterns=self.finalize_patterns(block.patterns)))
        if self.config.counts_only:
            return PatternCount(int(result.patterns.groups.pattern_counts.sum()), block.frequent_pattern_count)
        return result

    @cached_property
    def ancestors(self) -> Ragged:
        return filter_ancestors(self.vocabulary.ancestors, self.compute_item_mask())

    @cached_property
    def containment(self) -> Containment:
        is_contiguous = self.parameters.has_max_gap or self.parameters.counts_occurrences
        max_length, has_itemsets = self.parameters.max_length, self.parameters.has_itemsets
        parents = compute_parents(self.ancestors)
        return Containment(self.ancestors, parents, max_length, is_contiguous, has_itemsets, self.config.maximal)

    @cached_property
    def primary_buckets(self) -> Sequence[Bucket]:
        """The unsharded buckets, and the first shard of each sharded pivot."""
        return [bucket for bucket in self.config.buckets if not bucket.shard]

    def fill_buckets(
        self, buffer: RewriteBuffer, write_rewrites: Callable[[int, int], int]
    ) -> Iterator[tuple[Bucket, Rewrites]]:
        """`write_rewrites` takes a range of pivots, and returns the first that did not fit into `buffer`."""
        buckets = [bucket for bucket in self.primary_buckets if not bucket.is_counted]
        pivot, stop_pivots = buckets[0].first_pivot, np.array([bucket.stop_pivot for bucket in buckets])
        while pivot < buckets[-1].stop_pivot:
            pivot = write_rewrites(pivot, buckets[-1].stop_pivot)
            yield from ((buckets[index], rewrites) for index, rewrites in buffer.drain().split_at_pivots(stop_pivots))

    def group_by_bucket(self, patterns: Patterns) -> Iterator[tuple[Bucket, Patterns]]:
        """Assign each pattern to the primary bucket of its pivot."""
        pivots = patterns.compute_pivots()
        order = np.argsort(pivots)
        patterns = patterns.take(order)
        ends = np.searchsorted(pivots[order], [bucket.stop_pivot for bucket in self.primary_buckets])
        for bucket, begin, end in zip(self.primary_buckets, [0, *ends], ends, strict=False):
            if begin < end:
                yield bucket, patterns.slice(begin, end)
