"""The operations on lanes agree with plain Python."""

import numpy as np

from mrfsm.jit import lanes
from tests.support.jit import compile_uncached


@compile_uncached
def select_lanes(array, max_value, target):
    return lanes.append_set_lanes(target, 1, 2**40, lanes.mask_positive_up_to(array, 1, max_value))


@compile_uncached
def sum_weights(pairs, sums, min_sum):
    return lanes.sum_weights_by_bit(pairs, len(pairs) // 2, sums, min_sum)


@compile_uncached
def copy_up_to(target, source, max_value):
    lanes.copy_vector_up_to(target, 1, source, 2, max_value)


def test_copy_replaces_higher_values_by_zero():
    target = np.full(18, -1, np.int32)
    copy_up_to(target, np.arange(18, dtype=np.int32), 5)
    assert target.tolist() == [-1, 2, 3, 4, 5, *[0] * 12, -1]


def test_selected_lanes_are_appended_in_order():
    array, target = np.array([1, 3, 0, 9, -1, 1, 2**31 - 1, 4, 5, 1], np.int32), np.zeros(9, np.int64)
    for max_value, expected in [(0, []), (4, [0, 4, 6]), (9, [0, 2, 4, 6, 7])]:
        end = select_lanes(array, max_value, target)
        assert (target[1:end] - 2**40).tolist() == expected


def test_weights_are_summed_for_each_bit():
    pairs, sums = np.array([0b101, 40_000, 2**62 + 0b110, 7, 0b100, 1]), np.ones(lanes.BIT_COUNT, np.uint16)
    assert sum_weights(pairs, sums, 8) == 0b101
    assert sums.tolist() == [40_000, 7, 40_008, *[0] * 59, 7, 0]
