"""The rewrites of MG-FSM and LASH (thesis, sections 3.2.3, 3.5 and 5.3): the part of a sequence that a pivot needs.

A rewrite contains the same patterns with that pivot as the sequence. Items above the pivot are replaced by blanks or by
their ancestors, and steps that are unreachable from the pivot are removed. Only the neighborhood of each occurrence
is scanned, so under a gap and a length constraint the cost is linear in the sequence length. Counts of
occurrences add up over the neighborhoods of a sequence, so each is then a rewrite of its own, and more of them merge.
"""

import numpy as np

from mrfsm.arrays.ragged import Ragged
from mrfsm.jit.compiler import Array, Record, allocate_struct_array, inline, int64, kernel, make_struct_dtype
from mrfsm.jit.lanes import copy_vector_up_to
from mrfsm.jit.simd import VECTOR_WIDTH, fill_range, prefetch
from mrfsm.jit.vector_scans import find_end_below
from mrfsm.mining.gaps.expanded_block import ExpandedBlock
from mrfsm.mining.gaps.reach import find_first_reachable, find_last_reachable
from mrfsm.mining.partitions import RewriteBuffer, begin_pivot, commit_rewrite, get_write_offset, is_full
from mrfsm.mining.search_parameters import UNLIMITED
from mrfsm.mining.steps import Steps
from mrfsm.model.vocabulary import BLANK

_PREFETCH_DISTANCE = 8
_OCCURRENCE_DTYPE = make_struct_dtype(step=np.int32, sequence=np.int32)


def index_occurrences(steps: Steps, max_rank: int) -> Ragged:
    """Return the occurrences of each rank, in step order."""
    starts, occurrences = np.zeros(max_rank + 3, np.int32), allocate_struct_array(steps.entry_count, _OCCURRENCE_DTYPE)
    _sort_occurrences(steps, starts, occurrences)
    return Ragged(occurrences, starts[:-1])


@kernel
def _sort_occurrences(steps: Steps, starts: Array, occurrences: Array) -> None:
    last_entry = len(occurrences) - 1
    for entry in range(len(occurrences)):
        starts[steps.items[entry] + 2] += 1
    for item in range(2, len(starts)):
        starts[item] += starts[item - 1]
    for sequence in range(len(steps.sequence_starts) - 1):
        for step in range(steps.sequence_starts[sequence], steps.sequence_starts[sequence + 1]):
            for entry in range(steps.step_starts[step], steps.step_starts[step + 1]):
                prefetch(starts, int64(steps.items[min(entry + 4 * _PREFETCH_DISTANCE, last_entry)]))
                prefetch(occurrences, int64(starts[steps.items[min(entry + 2 * _PREFETCH_DISTANCE, last_entry)] + 1]))
                occurrence = occurrences[starts[steps.items[entry] + 1]]
                occurrence.step, occurrence.sequence = step, sequence
                starts[steps.items[entry] + 1] += 1


@kernel
def rewrite_pivots(block: ExpandedBlock, occurrences: Ragged, buffer: RewriteBuffer, first: int, stop: int) -> int:
    """Write the rewrites of the pivots in `first:stop` until `buffer` is full. Return the next pivot."""
    max_rewrite_count = UNLIMITED if block.parameters.counts_occurrences else len(block.steps.sequence_starts)
    for pivot in range(first, stop):
        if is_full(buffer):
            return pivot
        index, end = occurrences.starts[pivot], occurrences.starts[pivot + 1]
        if index < end:
            begin_pivot(buffer, pivot, min(end - index, max_rewrite_count))
        while index < end:
            _prefetch_steps(block, occurrences.values[min(index + _PREFETCH_DISTANCE, len(occurrences.values) - 1)])
            last_index, sequence = index, occurrences.values[index].sequence
            while last_index + 1 < end and occurrences.values[last_index + 1].sequence == sequence:
                last_index += 1
            _rewrite_sequence(block, occurrences.values, index, last_index, pivot, buffer)
            index = last_index + 1
    return stop


@inline
def _prefetch_steps(block: ExpandedBlock, occurrence: Record) -> None:
    """The occurrences of a pivot are far apart, so each would be a cache miss."""
    prefetch(block.steps.min_ranks, occurrence.step - VECTOR_WIDTH)
    prefetch(block.steps.min_ranks, int64(occurrence.step))
    prefetch(block.steps.min_ranks, occurrence.step + VECTOR_WIDTH)
    prefetch(block.weights, int64(occurrence.sequence))
    prefetch(block.steps.sequence_starts, int64(occurrence.sequence))
    if not block.parameters.has_single_item_steps:
        prefetch(block.steps.items, int64(block.steps.step_starts[occurrence.step]))


@inline
def _rewrite_sequence(
    block: ExpandedBlock, occurrences: Array, first_index: int, last_index: int, pivot: int, buffer: RewriteBuffer
) -> None:
    """Commit the rewrites for the sequence of the occurrences `first_index` to `last_index`."""
    parameters, tokens, sequence = block.parameters, buffer.tokens, occurrences[first_index].sequence
    first_step = int64(block.steps.sequence_starts[sequence])
    last_step = int64(block.steps.sequence_starts[sequence + 1] - 1)
    offset = begin = get_write_offset(buffer)
    weight = int64(block.weights[sequence])
    if parameters.max_step_distance == UNLIMITED and not parameters.has_time_constraint and parameters.max_length > 1:
        # BIDE also needs the items above the pivot.
        max_rank = parameters.max_frequent_rank if parameters.uses_bide else pivot
        commit_rewrite(buffer, _write_steps(block, first_step, last_step, max_rank, tokens, offset), weight)
        return
    # The reachable steps of adjacent occurrences are merged into one inclusive range.
    range_first, range_last, last_written = int64(-1), first_step, first_step
    for index in range(first_index, last_index + 1):
        step = int64(occurrences[index].step)
        first_reachable = find_first_reachable(block, pivot, step, range_last)
        if range_first < 0:
            range_first = first_reachable
        next_step = int64(occurrences[index + 1].step) if index < last_index else last_step
        range_last = find_last_reachable(block, pivot, step, next_step)
        if index < last_index and (
            range_last == next_step or find_first_reachable(block, pivot, next_step, range_last) == range_last
        ):
            continue
        # An isolated pivot contributes no pattern except itself.
        if range_first < range_last or parameters.has_itemsets or parameters.counts_occurrences:
            if offset > begin and not parameters.has_time_constraint:
                blank_count = min(range_first - last_written - 1, parameters.max_step_distance)
                fill_range(BLANK, blank_count, tokens, offset)
                offset += blank_count
            offset = _write_steps(block, range_first, range_last, pivot, tokens, offset)
            last_written = range_last
        if parameters.counts_occurrences and index < last_index:
            commit_rewrite(buffer, offset, weight)
            offset = begin = get_write_offset(buffer)
        range_first = -1
    if offset == begin:
        tokens[offset], tokens[offset + 1], tokens[offset + 2], tokens[offset + 3] = pivot, 0, 0, 1
        offset += 1 + 2 * parameters.has_time_constraint + parameters.has_min_gap
    commit_rewrite(buffer, offset, weight)


@inline
def _write_steps(block: ExpandedBlock, first: int, last: int, max_rank: int, tokens: Array, offset: int) -> int:
    """Write the steps `first` to `last` at `tokens[offset:]`, without items above `max_rank`. Return the end."""
    parameters, steps = block.parameters, block.steps
    needs_blanks = parameters.max_step_distance < UNLIMITED or parameters.has_time_constraint
    if parameters.has_single_item_steps and not parameters.has_time_constraint:
        if needs_blanks:
            copy_vector_up_to(tokens, offset, steps.min_ranks, first, max_rank)
            for shift in range(VECTOR_WIDTH, last + 1 - first, VECTOR_WIDTH):
                copy_vector_up_to(tokens, offset + shift, steps.min_ranks, first + shift, max_rank)
            return offset + last + 1 - first
        for step in range(first, last + 1):
            tokens[offset] = steps.min_ranks[step]
            offset += steps.min_ranks[step] <= max_rank
        return offset
    for step in range(first, last + 1):
        begin = int64(steps.step_starts[step])
        end = find_end_below(steps.items, begin, max_rank + 1, int64(steps.step_starts[step + 1]))
        if not (needs_blanks or begin < end):
            continue
        # w-generalization: the highest rank represents the step if the other items are its ancestors.
        token = steps.items[max(begin, end - 1)] * (begin < end)
        is_represented = block.ancestors.starts[token + 1] - block.ancestors.starts[token] == end - begin
        tokens[offset] = token if is_represented else steps.items[begin]
        offset += 1
        if parameters.has_time_constraint:
            tokens[offset] = min(block.step_bounds.max_next_steps[step], last) - step
            tokens[offset + 1] = min(block.step_bounds.window_end_steps[step], last) - step
            offset += 2
        if parameters.has_min_gap:
            tokens[offset] = min(block.step_bounds.min_next_steps[step], last + 1) - step
            offset += 1
        for entry in range(end if is_represented else begin + 1, end):
            tokens[offset] = -steps.items[entry]
            offset += 1
    return offset


def encode_sequences(block: ExpandedBlock) -> Ragged:
    """Return every sequence in the token format of a rewrite, with all its steps."""
    tokens = np.empty(block.max_token_count + VECTOR_WIDTH, np.int32)
    starts = np.zeros(len(block.steps.sequence_starts), np.int64)
    _write_sequences(block, tokens, starts)
    return Ragged(tokens[: starts[-1]], starts)


@kernel
def _write_sequences(block: ExpandedBlock, tokens: Array, starts: Array) -> None:
    sequence_starts, max_rank = block.steps.sequence_starts, block.parameters.max_frequent_rank
    for sequence in range(len(sequence_starts) - 1):
        first_step, last_step = int64(sequence_starts[sequence]), sequence_starts[sequence + 1] - 1
        starts[sequence + 1] = _write_steps(block, first_step, last_step, max_rank, tokens, starts[sequence])
