"""The rewrites for n-grams: a gap of 0, without a hierarchy, itemsets or a time constraint.

A pivot needs the range of lower ranks around each occurrence. One pass in text order finds and hashes the ranges with
vector scans, and groups them by pivot. A second pass copies and deduplicates them; its unpredictable branches then wait
for no scan. An isolated pivot supports no pattern except itself, so all of those form one rewrite. The token format is
that of `rewrite`.

Under `keeps_neighbors`, a range also has the frequent item of higher rank at each end. No pattern of the pivot contains
it, but it shows the search every one-item extension, and thus whether a pattern is closed or maximal.
"""

from typing import NamedTuple

import numpy as np

from mrfsm.arrays.hash_index import HASH_MULTIPLIER
from mrfsm.arrays.ragged import Ragged, compute_offsets
from mrfsm.errors import QuadraticRewritesError
from mrfsm.jit.compiler import Array, allocate_struct_array, inline, int64, kernel, make_struct_dtype
from mrfsm.jit.simd import VECTOR_WIDTH, copy_range, prefetch
from mrfsm.jit.vector_scans import find_begin_below, find_end_below, hash_range
from mrfsm.mining.partitions import RewriteBuffer, begin_pivot, commit_hashed_rewrite, get_write_offset, is_full
from mrfsm.mining.search_parameters import SearchParameters
from mrfsm.model.sequences import SequenceBlock
from mrfsm.model.vocabulary import BLANK, Vocabulary

# Ranks in random order give ranges of 2 ln(n) items on average. A shorter block has the budget of the minimum length.
MAX_MEAN_RANGE_LENGTH, _MIN_BLOCK_LENGTH = 32, 1 << 15
_PREFETCH_DISTANCE = 16
_DIGEST_MASK = 2**32 - 1
_RANGE_DTYPE = make_struct_dtype(begin=np.int32, length=np.int32, sequence=np.int32, digest=np.int32)
_PIVOT_DTYPE = make_struct_dtype(
    ranges_end=np.int32,
    neighbor_stop=np.int32,  # only a neighbor below this rank can make the pivot itself redundant
    last_sequence=np.int32,
    weight=np.int32,  # of its sequences or, if occurrences are counted, of its isolated occurrences
)


class IndexedText(NamedTuple):
    parameters: SearchParameters
    ranks: Array  # by position. Padding, separators and infrequent items have `max_frequent_rank + 1`.
    ranges: Ragged  # by rank, in position order. A row has room for each occurrence, and is filled to `ranges_end`.
    pivots: Array  # by rank
    weights: Array  # by sequence


def index_text(
    block: SequenceBlock, vocabulary: Vocabulary, parameters: SearchParameters, rejects_long_ranges: bool
) -> IndexedText:
    sequences, separator = block.sequences, parameters.max_frequent_rank + 1
    name_ranks = vocabulary.lookup_ranks(block.names)
    name_ranks[(name_ranks == BLANK) | (name_ranks > separator)] = separator
    ranks = np.full(len(sequences.values) + sequences.row_count + 2 * VECTOR_WIDTH, separator, np.int32)
    occurrence_counts = np.zeros(separator + 1, np.int32)
    _translate_items(sequences, name_ranks, ranks, occurrence_counts)
    starts = compute_offsets(occurrence_counts[:separator])
    pivots = allocate_struct_array(separator + 1, _PIVOT_DTYPE, zeroed=True)
    pivots["ranges_end"], pivots["last_sequence"] = starts, -1
    if parameters.keeps_neighbors:
        tie_stops = 2 + np.flatnonzero(np.diff(vocabulary.supports[1:separator], append=0))
        pivots["neighbor_stop"][1:-1] = (
            separator if parameters.is_maximal else np.repeat(tie_stops, np.diff(tie_stops, prepend=1))
        )
    ranges = Ragged(allocate_struct_array(starts[-1] + _PREFETCH_DISTANCE, _RANGE_DTYPE), starts)
    text = IndexedText(parameters, ranks, ranges, pivots, block.get_weights())
    max_token_count = MAX_MEAN_RANGE_LENGTH * max(len(ranks), _MIN_BLOCK_LENGTH) if rejects_long_ranges else 2**62
    if _find_ranges(text, sequences.starts, max_token_count) > max_token_count:
        raise QuadraticRewritesError(f"the rewrites of a block exceed {max_token_count:,} items")
    return text


@kernel
def _translate_items(sequences: Ragged, name_ranks: Array, ranks: Array, occurrence_counts: Array) -> None:
    for sequence in range(len(sequences.starts) - 1):
        for event in range(sequences.starts[sequence], sequences.starts[sequence + 1]):
            ranks[VECTOR_WIDTH + sequence + event] = rank = name_ranks[sequences.values[event]]
            occurrence_counts[rank] += 1


@kernel
def _find_ranges(text: IndexedText, sequence_starts: Array, max_token_count: int) -> int:
    """Return the total length of the ranges. Stop once it exceeds `max_token_count`."""
    token_count = int64(0)
    for sequence in range(len(sequence_starts) - 1):
        offset = VECTOR_WIDTH + sequence
        for position in range(offset + sequence_starts[sequence], offset + sequence_starts[sequence + 1]):
            prefetch(text.pivots, int64(text.ranks[position + VECTOR_WIDTH]))
            prefetch(text.ranges.values, int64(text.pivots[text.ranks[position + VECTOR_WIDTH // 2]].ranges_end))
            if text.ranks[position] <= text.parameters.max_frequent_rank:
                token_count += _add_range(text, position, sequence)
            if token_count > max_token_count:
                return token_count
    return token_count


@inline
def _add_range(text: IndexedText, position: int, sequence: int) -> int:
    """Return the length of the range that starts with the occurrence at `position`, if any."""
    ranks, rank, reach = text.ranks, int64(text.ranks[position]), text.parameters.max_length - 1
    begin, end = find_begin_below(ranks, position, rank, position - reach), position
    # A further pivot within reach continues a range.
    if (begin > position - reach) & (ranks[begin - 1] == rank):
        return 0
    while True:
        max_end = end + 1 + reach
        end = find_end_below(ranks, end + 1, rank, max_end)
        if not (end < max_end) & (ranks[end] == rank):
            break
    pivot = text.pivots[rank]
    if text.parameters.keeps_neighbors:
        stop_rank = max(pivot.neighbor_stop, (len(text.pivots) - 1) * (end - begin > 1))
        begin -= (begin > position - reach) & (ranks[begin - 1] < stop_rank)
        end += (end < max_end) & (ranks[end] < stop_rank)
    found = text.ranges.values[pivot.ranges_end]
    found.begin, found.length, found.sequence = begin, end - begin, sequence
    found.digest = hash_range(ranks, begin, end - begin, HASH_MULTIPLIER) >> 32
    is_counted = end - begin == 1 if text.parameters.counts_occurrences else pivot.last_sequence != sequence
    pivot.weight += text.weights[sequence] * is_counted
    pivot.ranges_end, pivot.last_sequence = pivot.ranges_end + (end - begin > 1), sequence
    return end - begin


@kernel
def rewrite_ngrams(text: IndexedText, buffer: RewriteBuffer, first: int, stop: int) -> int:
    """Write the rewrites of the pivots in `first:stop` until `buffer` is full. Return the next pivot."""
    for rank in range(first, stop):
        if is_full(buffer):
            return rank
        if text.pivots[rank].last_sequence >= 0:
            _write_rewrites(text, rank, buffer)
    return stop


@inline
def _write_rewrites(text: IndexedText, rank: int, buffer: RewriteBuffer) -> None:
    """A rewrite has the ranges of one sequence or, if occurrences are counted, one range."""
    ranges, first, stop = text.ranges.values, text.ranges.starts[rank], int64(text.pivots[rank].ranges_end)
    begin_pivot(buffer, rank, stop - first + 1)
    offset, digest, isolated_weight = get_write_offset(buffer), int64(0), int64(text.pivots[rank].weight)
    counts_occurrences = text.parameters.counts_occurrences
    for index in range(first, stop):
        prefetch(text.ranks, int64(ranges[index + _PREFETCH_DISTANCE].begin))
        prefetch(text.ranks, int64(ranges[index + _PREFETCH_DISTANCE].begin) + VECTOR_WIDTH - 1)
        prefetch(text.weights, int64(ranges[index + _PREFETCH_DISTANCE].sequence))
        begin, length, sequence = int64(ranges[index].begin), int64(ranges[index].length), ranges[index].sequence
        copy_range(text.ranks, begin, length, buffer.tokens, offset)
        offset, digest = offset + length, (31 * digest + int64(ranges[index].digest)) & _DIGEST_MASK
        if counts_occurrences or (index + 1 == stop) | (ranges[index + 1].sequence != sequence):
            commit_hashed_rewrite(buffer, offset, int64(text.weights[sequence]), digest)
            isolated_weight -= text.weights[sequence] * (not counts_occurrences)
            offset, digest = get_write_offset(buffer), 0
        else:
            buffer.tokens[offset], offset = BLANK, offset + 1
    if isolated_weight:
        buffer.tokens[offset] = rank
        commit_hashed_rewrite(buffer, offset + 1, isolated_weight, 0)
