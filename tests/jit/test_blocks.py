"""The operations on blocks agree with numpy in every lane."""

import numpy as np
import pytest

from mrfsm.jit import blocks
from mrfsm.jit.blocks import BLOCK_WIDTH
from mrfsm.jit.byte_scans import find_lowest_bit
from tests.support.jit import compile_uncached


@compile_uncached
def combine_blocks(array, sums, target):
    left, right = blocks.load_block(array, 1), blocks.load_block(array, BLOCK_WIDTH)
    blocks.store_block(target, 0, blocks.intersect_blocks(left, right))
    blocks.store_block(target, BLOCK_WIDTH, blocks.add_where_greater(left, 100, right, -1))
    blocks.store_block(sums, 0, blocks.add_narrower_block(blocks.fill_block(sums, 2**20), left))


@compile_uncached
def find_lanes(array, value):
    block = blocks.load_block(array, 0)
    mask = blocks.mask_greater(block, value - 1)
    return blocks.mask_equal(block, value), mask, find_lowest_bit(mask), blocks.find_highest_bit(mask)


@compile_uncached
def find_lanes_with_bits(array, bits):
    return blocks.mask_containing(blocks.load_block(array, 0), bits)


def test_arithmetic_is_lane_wise():
    array = np.random.default_rng(1).integers(-4, 4, 2 * BLOCK_WIDTH, np.int16)
    left, right, target = array[1 : BLOCK_WIDTH + 1], array[BLOCK_WIDTH:], np.empty_like(array)
    combine_blocks(array, sums := np.empty(BLOCK_WIDTH, np.int32), target)
    assert target.tolist() == [*(left & right), *(left + 100 * (right >= 0))]
    assert (sums - left).tolist() == [2**20] * BLOCK_WIDTH


@pytest.mark.parametrize("dtype", [np.int16, np.int32])
def test_masks_have_one_bit_for_each_lane(dtype):
    array, lane_bits = np.arange(BLOCK_WIDTH, dtype=dtype), np.iinfo(dtype).bits
    for lane in range(BLOCK_WIDTH):
        assert find_lanes(array, lane) == (2**lane, 2**BLOCK_WIDTH - 2**lane, lane, BLOCK_WIDTH - 1)
        assert find_lanes(-array, -lane) == (2**lane, 2 ** (lane + 1) - 1, 0, lane)
        assert find_lanes_with_bits(array, lane) == sum(
            2**other for other in range(BLOCK_WIDTH) if other & lane == lane
        )
        assert find_lanes_with_bits(array - dtype(lane), 2 ** (lane_bits - 1)) == 2**lane - 1
