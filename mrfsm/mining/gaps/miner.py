"""MG-FSM, LASH and MG-FSM+: mining under gap, time and length constraints, with or without --regex."""

from collections.abc import Iterator
from functools import partial

from mrfsm.jit.compiler import Array
from mrfsm.mining.base import Miner
from mrfsm.mining.gaps.search_mode import Traversal, choose_search_mode
from mrfsm.mining.partitions import Partitions, RewriteBuffer, Rewrites
from mrfsm.mining.search.driver import SearchKernel, run_search
from mrfsm.mining.search.workspace import SearchWorkspace
from mrfsm.model.automaton import NO_AUTOMATON
from mrfsm.model.job_config import Bucket, MiningConfig
from mrfsm.model.patterns import Patterns, SearchBatch
from mrfsm.model.sequences import SequenceBlock
lazy from mrfsm.mining.gaps.anchored_search import AnchoredSearch, mine_anchored
lazy from mrfsm.mining.gaps.dfs import mine_depth_first
lazy from mrfsm.mining.gaps.expanded_block import BlockExpander
lazy from mrfsm.mining.gaps.expansion_index import ExpansionIndex
lazy from mrfsm.mining.gaps.long_ngrams import search_long_ngrams
lazy from mrfsm.mining.gaps.ngram_rewrite import index_text, rewrite_ngrams
lazy from mrfsm.mining.gaps.ngram_search import NgramState, mine_ngrams
lazy from mrfsm.mining.gaps.psm import mine_pivots
lazy from mrfsm.mining.gaps.rewrite import index_occurrences, rewrite_pivots
lazy from mrfsm.mining.gaps.unconstrained_search import UnconstrainedSearch


class GapMiner(Miner):
    requires_spans = False

    def __init__(self, config: MiningConfig) -> None:
        super().__init__(config)
        self.traversal, self.parameters, self.regex, self.needs_filter = choose_search_mode(config, self.requires_spans)

    @property
    def is_shardable(self) -> bool:
        return super().is_shardable and self.traversal is not Traversal.LONG_NGRAMS

    def compute_item_mask(self) -> Array:
        mask = super().compute_item_mask()
        return mask & self.regex.compute_matched_mask() if self.regex else mask

    def rewrite_block(self, block: SequenceBlock) -> Iterator[tuple[Bucket, Rewrites]]:
        if self.traversal in (Traversal.NGRAMS, Traversal.LONG_NGRAMS):
            can_permute = self.traversal is Traversal.LONG_NGRAMS and not self.config.has_permuted_ties
            text = index_text(block, self.vocabulary, self.parameters, rejects_long_ranges=can_permute)
            # An item is in at most two ranges of a pivot, and a blank can follow a range.
            buffer = RewriteBuffer.allocate(3 * len(text.ranks), int(text.ranges.get_lengths().max()) + 1)
            return self.fill_buckets(buffer, partial(rewrite_ngrams, text, buffer))
        expander = BlockExpander(self.vocabulary, self.parameters, self.ancestors, self.config.constraints)
        expanded = expander.expand_block(block)
        occurrences = index_occurrences(expanded.steps, self.parameters.max_frequent_rank)
        buffer = RewriteBuffer.allocate(expanded.max_token_count, int(occurrences.get_lengths().max()))
        return self.fill_buckets(buffer, partial(rewrite_pivots, expanded, occurrences, buffer))

    def search_partitions(self, partitions: Partitions, bucket: Bucket) -> Iterator[SearchBatch]:
        if self.parameters.uses_bide:
            # A short sequence has few extension candidates, so BIDE's scans terminate earlier.
            partitions = partitions.sort_by_length()
        shard = bucket.shard, bucket.shard_count
        workspace = SearchWorkspace.allocate(partitions, self.parameters, self.ancestors, shard)
        if self.traversal is Traversal.LONG_NGRAMS:
            return search_long_ngrams(partitions, workspace)
        return run_search(workspace, self._bind_kernel(partitions), self.needs_filter and not bucket.is_shard)

    def finalize_patterns(self, patterns: Patterns) -> Patterns:
        if self.config.automaton and not self.regex:
            patterns = patterns.filter(self.config.automaton.match_patterns(patterns.items))
        return super().finalize_patterns(patterns)

    def _bind_kernel(self, partitions: Partitions) -> SearchKernel:
        if self.traversal is Traversal.DEPTH_FIRST:
            return partial(mine_depth_first, partitions, self.regex or NO_AUTOMATON)
        if self.traversal is Traversal.ANCHORED:
            return partial(mine_anchored, partitions, AnchoredSearch.allocate(partitions))
        if self.traversal is Traversal.NGRAMS:
            return partial(mine_ngrams, partitions, NgramState.allocate(partitions, self.parameters))
        if self.traversal is Traversal.PIVOT_EXPANSION:
            return partial(mine_pivots, partitions, ExpansionIndex.allocate())
        return UnconstrainedSearch(partitions, self.parameters, self.regex)


class DepthFirstMiner(GapMiner):
    """The baseline that visits every pattern of a partition, with or without the pivot."""

    requires_spans = True

    def _bind_kernel(self, partitions: Partitions) -> SearchKernel:
        return partial(mine_depth_first, partitions, NO_AUTOMATON)
