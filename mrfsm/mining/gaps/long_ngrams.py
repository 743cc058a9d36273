"""Closed and maximal n-grams without a small length limit, in time that is linear in the rewrites and the output.

A shared run of n items has n² frequent n-grams. Two measures avoid them:

- Pattern growth stops at `MIN_LENGTH` items. A partition that reaches this length is indexed by a suffix automaton,
  which has a state for each candidate.
- A rewrite extends to the nearest higher ranks, so a text whose ranks ascend has quadratic rewrites. The driver then
  starts again with items of equal support in a pseudorandom order, which leaves a logarithmic factor.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from mrfsm.arrays.hash_index import HASH_MULTIPLIER
from mrfsm.arrays.ragged import Ragged, compute_offsets, gather_ranges
from mrfsm.errors import check_exact_length
from mrfsm.jit.compiler import Array
from mrfsm.mining.gaps.ngram_search import NgramState, mine_ngrams
from mrfsm.mining.partitions import Partitions
from mrfsm.mining.search.driver import run_search
from mrfsm.mining.search.workspace import SearchWorkspace
from mrfsm.mining.search_parameters import SearchParameters
from mrfsm.model.patterns import Patterns, SearchBatch, sort_in_pivot_expansion_order
from mrfsm.model.vocabulary import BLANK, Vocabulary
lazy from mrfsm.memory.admission import check_task_memory
lazy from mrfsm.mining.gaps.suffix_automaton import SuffixAutomaton

MIN_LENGTH = 32
_BATCH_TOKEN_COUNT = 1 << 17
_BATCH_ITEM_COUNT = 1 << 22
_BYTES_PER_TOKEN = 200  # of an automaton, its supports and the selection of its states


def permute_tied_ranks(vocabulary: Vocabulary) -> Array:
    """Return the original rank of each permuted one."""
    keys = np.arange(1, vocabulary.size + 1)
    for _ in range(3):
        keys = (keys ^ keys >> 29) * HASH_MULTIPLIER
    return np.append(BLANK, 1 + np.lexsort((keys, -vocabulary.supports[1:]))).astype(np.int32)


def permute_vocabulary(vocabulary: Vocabulary) -> Vocabulary:
    """`vocabulary` must have no hierarchy."""
    ranks = permute_tied_ranks(vocabulary)
    return replace(
        vocabulary, names=vocabulary.names.take(ranks), occurrences=vocabulary.occurrences[ranks], labels=None
    )


def search_long_ngrams(partitions: Partitions, workspace: SearchWorkspace) -> Iterator[SearchBatch]:
    """Yield only counts at first, and then the patterns that no extension makes redundant, in search order."""
    ngrams, short_parts, long_parts = NgramState.allocate(partitions, workspace.parameters, MIN_LENGTH), [], []
    for batch in run_search(workspace, partial(mine_ngrams, partitions, ngrams)):
        short_parts.append(batch.patterns)
        yield SearchBatch(Patterns.create_empty(), batch.frequent_pattern_count)
    if len(indexes := np.flatnonzero(ngrams.reaches_stop_length)):
        for patterns in _find_long_ngrams(partitions, indexes, workspace.parameters):
            long_parts.append(patterns)
            yield SearchBatch(Patterns.create_empty(), patterns.size)
    yield SearchBatch(_merge_patterns(Patterns.concatenate(short_parts), Patterns.concatenate(long_parts)), 0)


def _merge_patterns(ordered: Patterns, unordered: Patterns) -> Patterns:
    """Return all patterns in search order. Only the partitions of `unordered` are sorted."""
    if not unordered.size:
        return ordered
    is_affected = np.isin(ordered.compute_pivots(), unordered.compute_pivots())
    affected = sort_in_pivot_expansion_order(Patterns.concatenate([ordered.filter(is_affected), unordered]))
    patterns = Patterns.concatenate([ordered.filter(~is_affected), affected])
    return patterns.take(np.argsort(patterns.compute_pivots(), kind="stable"))


def _find_long_ngrams(partitions: Partitions, indexes: Array, parameters: SearchParameters) -> Iterator[Patterns]:
    """Yield the non-redundant patterns of at least `MIN_LENGTH` items in the partitions `indexes`."""
    members = partitions.members.take(indexes)
    token_offsets = compute_offsets(partitions.tokens.get_lengths()[members.values])[members.starts[:-1]]
    for batch in np.split(np.arange(len(indexes)), np.flatnonzero(np.diff(token_offsets // _BATCH_TOKEN_COUNT)) + 1):
        rows = members.take(batch)
        tokens, pivots = partitions.tokens.take(rows.values), partitions.first_pivot + indexes[batch]
        check_task_memory(len(tokens.values) * _BYTES_PER_TOKEN)
        ends, lengths, supports = _select_states(tokens, rows, pivots, partitions.weights[rows.values], parameters)
        for part in np.split(np.arange(len(ends)), np.flatnonzero(np.diff(lengths.cumsum() // _BATCH_ITEM_COUNT)) + 1):
            yield Patterns(gather_ranges(tokens.values, ends[part] - lengths[part], ends[part]), supports[part])


def _select_states(
    tokens: Ragged, rows: Ragged, pivots: Array, weights: Array, parameters: SearchParameters
) -> tuple[Array, Array, Array]:
    """Return the end in `tokens`, the length and the support of each pattern."""
    automaton, token_rows = SuffixAutomaton.from_rows(tokens, rows.starts), tokens.get_row_indexes()
    supports = automaton.compute_supports(token_rows, weights, parameters.counts_occurrences)
    links, lengths = automaton.states["link"], np.minimum(automaton.states["length"], parameters.max_length)
    # The longest substring of a state has the same support as its suffixes there, so it is the only candidate.
    is_frequent = (supports >= parameters.min_support) & (lengths >= MIN_LENGTH) & (lengths > lengths[links])
    is_redundant = np.zeros(len(links), bool)
    left_extensions = links, np.arange(len(links))
    for sources, targets in (left_extensions, (automaton.edges["source"], automaton.edges["target"])):
        min_supports = parameters.min_support if parameters.is_maximal else supports[sources]
        is_redundant[sources[supports[targets] >= min_supports]] = True
    is_redundant &= lengths < parameters.max_length
    states = np.flatnonzero(is_frequent)
    ends, lengths = automaton.states["end"][states].astype(np.int64), lengths[states].astype(np.int64)
    token_pivots = pivots[rows.get_row_indexes()][token_rows]
    pivot_counts = compute_offsets(tokens.values == token_pivots)
    has_pivot = pivot_counts[ends] > pivot_counts[ends - lengths]
    check_exact_length(lengths[has_pivot].max(initial=0), parameters.max_exact_length)
    is_neighbor = tokens.values > token_pivots
    is_reported = has_pivot & ~(is_redundant[states] | is_neighbor[ends - lengths] | is_neighbor[ends - 1])
    return ends[is_reported], lengths[is_reported], supports[states[is_reported]]
