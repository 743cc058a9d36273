"""Matching given patterns against a block: their supports, and the sequences that contain them."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from mrfsm.arrays.ragged import Ragged, group_by_key
from mrfsm.jit.compiler import Array, Record, allocate_struct_array, inline, kernel, make_struct_dtype
from mrfsm.mining.base import filter_ancestors
from mrfsm.mining.gaps.expanded_block import BlockExpander
from mrfsm.mining.gaps.rewrite import encode_sequences
from mrfsm.mining.gaps.search_mode import choose_search_mode
from mrfsm.mining.matching.occurrences import find_earliest_occurrences
from mrfsm.mining.matching.trie import Trie, TrieEdges
from mrfsm.mining.matching.trie_search import TrieSearch, is_minimal, visit_next_node
from mrfsm.mining.partitions import Partitions
from mrfsm.mining.search.driver import resume_search
from mrfsm.mining.search.partition_loader import STOP
from mrfsm.mining.search.workspace import SearchWorkspace
from mrfsm.mining.search_parameters import UNLIMITED, SearchParameters
from mrfsm.model.job_config import Constraints, MiningConfig
from mrfsm.model.sequences import SequenceBlock
from mrfsm.model.vocabulary import BLANK, Vocabulary

_BATCH_MATCH_COUNT = 1 << 22
_STATE_DTYPE = make_struct_dtype(match_count=np.int64)


class Matches(NamedTuple):
    """The kernel's output. A search visits each trie node at most once, which bounds the arrays."""

    state: Record
    supports: Array  # by trie node
    nodes: Array  # the trie nodes of the current batch, if the search lists sequences
    sequences: Ragged  # the sequences that contain each of them
    sequence_supports: Array  # parallel to `sequences.values`: what each adds to the support

    @classmethod
    def allocate(cls, search: TrieSearch, workspace: SearchWorkspace) -> Matches:
        node_count, lists_sequences = len(search.trie_nodes), search.needs_leaf_postings
        capacity = len(workspace.sequences) + 1 + _BATCH_MATCH_COUNT * lists_sequences
        sequences, supports = np.empty((2, capacity), np.int32)
        return cls(
            allocate_struct_array(1, _STATE_DTYPE, zeroed=True)[0],
            np.zeros(node_count, np.int64),
            np.empty(node_count * lists_sequences, np.int32),
            Ragged(sequences, np.zeros(node_count * lists_sequences + 1, np.int64)),
            supports,
        )


class TrieMatcher(ABC):
    """A subclass defines when a sequence supports a pattern of the trie."""

    def __init__(self, trie: Trie) -> None:
        self.trie, self.edges = trie, trie.index_edges()

    @abstractmethod
    def search_block(self, block: SequenceBlock, lists_sequences: bool) -> Iterator[Matches]:
        """Yield the output after each kernel call; at least once."""

    @abstractmethod
    def locate_occurrences(self, block: SequenceBlock, patterns: Ragged, sequences: Array) -> Ragged:
        """Return the steps of the earliest occurrence of `patterns[i]`, counted from the start of `sequences[i]`."""

    def count_supports(self, block: SequenceBlock) -> Iterator[Array | None]:
        """Yield None after each kernel call, and finally the support of each pattern."""
        for matches in self.search_block(block, lists_sequences=False):
            supports = matches.supports
            yield None
        yield supports[self.trie.pattern_nodes]

    def find_supporting_sequences(self, block: SequenceBlock) -> Iterator[tuple[Array, Array, Array]]:
        """Yield batches of parallel arrays: a pattern, a sequence that contains it, and its support there."""
        patterns_by_node = group_by_key(self.trie.pattern_nodes, len(self.trie.tokens))
        for matches in self.search_block(block, lists_sequences=True):
            match_count, matches.state.match_count = matches.state.match_count, 0
            patterns = patterns_by_node.take(matches.nodes[:match_count])
            sequences = matches.sequences.take(rows := patterns.get_row_indexes())
            supports = matches.sequences._replace(values=matches.sequence_supports).take(rows)
            yield np.repeat(patterns.values, sequences.get_lengths()), sequences.values, supports.values


class Matcher(TrieMatcher):
    """Matches under gap and time constraints."""

    def __init__(
        self, vocabulary: Vocabulary, constraints: Constraints, trie: Trie, lists_occurrences: bool = False
    ) -> None:
        """With `lists_occurrences`, the postings include all minimal occurrences, and no step is removed."""
        super().__init__(trie)
        parameters = choose_search_mode(MiningConfig(vocabulary, constraints), requires_spans=True).parameters._replace(
            max_frequent_rank=int(np.abs(trie.tokens).max()), has_itemsets=bool(trie.tokens.min() < 0)
        )
        if lists_occurrences:
            # Under a finite distance, a step without a pattern item remains as a blank.
            max_step_distance = min(parameters.max_step_distance, UNLIMITED - 1)
            parameters = parameters._replace(counts_occurrences=True, max_step_distance=max_step_distance)
        item_mask = np.zeros(vocabulary.size + 1, bool)
        item_mask[np.abs(trie.tokens)] = True
        item_mask[BLANK] = False
        ancestors = filter_ancestors(vocabulary.ancestors, item_mask)
        self.expander = BlockExpander(vocabulary, parameters, ancestors, constraints)

    def load_block(self, block: SequenceBlock) -> tuple[Partitions, SearchWorkspace]:
        """Return the block as one partition, and a workspace for its search."""
        parameters, tokens = self.expander.parameters, encode_sequences(self.expander.expand_block(block))
        partition = Partitions.create_single(tokens, parameters.max_frequent_rank, block.get_weights())
        return partition, SearchWorkspace.allocate(partition, parameters, self.expander.ancestors)

    def search_block(self, block: SequenceBlock, lists_sequences: bool) -> Iterator[Matches]:
        return _run_search(*self.load_block(block), self.edges, lists_sequences)

    def locate_occurrences(self, block: SequenceBlock, patterns: Ragged, sequences: Array) -> Ragged:
        source = self.expander.expand_block(block)
        positions = find_earliest_occurrences(source, patterns, sequences)
        positions.values[:] -= source.steps.sequence_starts[sequences][positions.get_row_indexes()]
        return positions


def count_in_partition(partition: Partitions, trie: Trie, parameters: SearchParameters, ancestors: Ragged) -> Array:
    """Return the support of each pattern of `trie`. Supports below `min_support` may be returned as 0."""
    workspace = SearchWorkspace.allocate(partition, parameters, ancestors)
    (matches,) = deque(_run_search(partition, workspace, trie.index_edges(), lists_sequences=False), maxlen=1)
    return np.take(matches.supports, trie.pattern_nodes)


def _run_search(
    partition: Partitions, workspace: SearchWorkspace, edges: TrieEdges, lists_sequences: bool
) -> Iterator[Matches]:
    """Yield the output after each kernel call; at least once."""
    search = TrieSearch.allocate(edges, workspace, lists_sequences)
    matches = Matches.allocate(search, workspace)
    while not workspace.state.is_done:
        workspace = resume_search(workspace, partial(_match_trie, partition, search, matches))
        yield matches


@inline
def has_output_capacity(matches: Matches, workspace: SearchWorkspace) -> bool:
    """Return whether the output fits one more node that occurs in every sequence."""
    sequences, starts = matches.sequences
    return bool(starts[matches.state.match_count] + len(workspace.sequences) < len(sequences))


@kernel
def _match_trie(partitions: Partitions, search: TrieSearch, matches: Matches, workspace: SearchWorkspace) -> None:
    while has_output_capacity(matches, workspace):
        index = visit_next_node(partitions, search, workspace)
        if index == STOP:
            return
        matches.supports[search.trie_nodes[index]] = workspace.nodes[index].support
        if search.needs_leaf_postings:
            _list_sequences(matches, workspace, workspace.nodes[index], search.trie_nodes[index])


@inline
def _list_sequences(matches: Matches, workspace: SearchWorkspace, node: Record, trie_node: int) -> None:
    (sequences, starts), match_count = matches.sequences, matches.state.match_count
    end, previous_sequence = starts[match_count], -1
    for index in range(node.postings_begin, node.postings_end):
        sequence = workspace.postings[index].sequence
        if sequence != previous_sequence:
            sequences[end], matches.sequence_supports[end] = sequence, 1
            end, previous_sequence = end + 1, sequence
        elif workspace.parameters.counts_occurrences:
            matches.sequence_supports[end - 1] += is_minimal(workspace, node, index)
    matches.nodes[match_count], starts[match_count + 1] = trie_node, end
    matches.state.match_count += 1
