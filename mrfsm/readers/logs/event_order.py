"""Ordering events by sequence, time and input order: a counting sort by sequence, then a sort of each sequence."""

from fractions import Fraction

import numpy as np

from mrfsm.arrays.dictionary_column import DictionaryColumn
from mrfsm.arrays.permutations import gather_values
from mrfsm.arrays.ragged import Ragged, group_by_key
from mrfsm.jit.compiler import Array, inline, kernel
from mrfsm.jit.simd import VECTOR_WIDTH, fill_range
from mrfsm.jit.vector_scans import count_below
from mrfsm.model.sequences import FRACTION_SCALE, Times, split_duration, subtract_times
from mrfsm.readers.logs.time_parser import MAX_TIME

_MAX_SHELLSORT_LENGTH = 1 << 12
_INDEX_BITS, _TIME_BITS = 8, 22  # of the key by which `_presort_sequence` ranks an event
_MAX_PRESORT_LENGTH = 1 << _INDEX_BITS


def sort_events(
    ids: DictionaryColumn, integer_times: Array | None, fractional_times: Array | None
) -> tuple[Ragged, Times | None]:
    """Return the int32 event indexes of each sequence, and their times. The times are those of `EventBlock`."""
    sequences = group_by_key(ids.codes, ids.values.row_count)
    if integer_times is None:
        return sequences, None
    order = sequences.values
    fractions = np.full(len(order), 0) if fractional_times is None else gather_values(fractional_times, order)
    times = Times(gather_values(integer_times, order), fractions)
    keys, unsorted_events = (
        np.empty(_MAX_PRESORT_LENGTH + VECTOR_WIDTH, np.int32),
        np.empty(3 * _MAX_PRESORT_LENGTH, np.int64),
    )
    _sort_short_sequences(times, order, sequences.starts, _MAX_SHELLSORT_LENGTH, keys, unsorted_events)
    for sequence in np.flatnonzero(sequences.get_lengths() > _MAX_SHELLSORT_LENGTH).tolist():
        events = slice(*sequences.starts[sequence : sequence + 2])
        permutation = times.take(events).argsort()
        for column in (*times, order):
            column[events] = column[events][permutation]
    return sequences, times


def exceeds_time_gap(times: Times, max_gap: Fraction) -> Array:
    """Return a mask of the events that occur more than `max_gap` after the previous event."""
    mask = np.zeros(len(times.integer_parts), bool)
    _mark_time_gaps(times, *split_duration(min(max_gap, Fraction(2 * MAX_TIME - 1))), mask)
    return mask


@kernel
def _mark_time_gaps(times: Times, max_integer: int, max_fraction: int, mask: Array) -> None:
    for event in range(1, len(mask)):
        integer, fraction = subtract_times(times, event, event - 1)
        mask[event] = (integer > max_integer) | ((integer == max_integer) & (fraction > max_fraction))


@kernel
def _sort_short_sequences(
    times: Times, order: Array, starts: Array, max_length: int, keys: Array, unsorted_events: Array
) -> None:
    for sequence in range(len(starts) - 1):
        begin, end = starts[sequence], starts[sequence + 1]
        is_sorted = True
        for event in range(begin + 1, end):
            is_sorted &= subtract_times(times, event, event - 1)[0] >= 0
        if not is_sorted and end - begin <= max_length:
            if end - begin <= _MAX_PRESORT_LENGTH:
                _presort_sequence(times, order, begin, end, keys, unsorted_events)
            _sort_sequence(times, order, begin, end)


@inline
def _presort_sequence(times: Times, order: Array, begin: int, end: int, keys: Array, unsorted_events: Array) -> None:
    """Sort by rounded times: the position of an event is the number of lower keys.

    That is quadratic, but it is vectorized, and it leaves the exact sort almost no branch to mispredict.
    """
    integers, fractions = times
    min_time = max_time = integers[begin]
    for event in range(begin, end):
        min_time, max_time = min(min_time, integers[event]), max(max_time, integers[event])
    length, scale = end - begin, (1 << _TIME_BITS) / (max_time - min_time + 1.0)
    for index in range(length):
        integer, fraction = integers[begin + index], fractions[begin + index]
        keys[index] = int((integer - min_time + fraction * (1 / FRACTION_SCALE)) * scale) << _INDEX_BITS | index
        unsorted_events[3 * index], unsorted_events[3 * index + 1] = integer, fraction
        unsorted_events[3 * index + 2] = order[begin + index]
    fill_range(2**31 - 1, VECTOR_WIDTH, keys, length)
    for index in range(length):
        position = begin + count_below(keys, length, keys[index])
        integers[position], fractions[position] = unsorted_events[3 * index], unsorted_events[3 * index + 1]
        order[position] = unsorted_events[3 * index + 2]


@inline
def _sort_sequence(times: Times, order: Array, begin: int, end: int) -> None:
    """Shellsort. The event index breaks ties, which makes it stable."""
    integers, fractions = times
    stride = 1
    while stride * 32 < end - begin:
        stride = stride * 3 + 1
    while stride:
        for index in range(begin + stride, end):
            integer, fraction, event, target = integers[index], fractions[index], order[index], index
            while target - stride >= begin:
                source = target - stride
                if integers[source] < integer or (
                    integers[source] == integer
                    and (fractions[source] < fraction or (fractions[source] == fraction and order[source] < event))
                ):
                    break
                integers[target], fractions[target], order[target] = integers[source], fractions[source], order[source]
                target = source
            integers[target], fractions[target], order[target] = integer, fraction, event
        stride //= 3
