"""Selections of int32 lanes as bit masks, branchless stores of the selected lanes, and sums over masks.

As in `simd`, loads and stores are not checked, so an array needs `LANE_COUNT` elements of padding after the range.
"""

from typing import Any

import numpy as np
lazy from llvmlite import ir
lazy from numba import types
lazy from numba.core import cgutils

from mrfsm.jit.byte_scans import count_set_bits
from mrfsm.jit.compiler import Array, compile_as, inline
from mrfsm.jit.simd import VECTOR_WIDTH, broadcast, get_element_pointer, load_vector, store_vector

LANE_COUNT = 8
BIT_COUNT = 64
# By mask: the indexes of its set bits, one in each byte from the lowest.
_SET_LANES = np.array(
    [int.from_bytes([lane for lane in range(LANE_COUNT) if mask >> lane & 1], "little") for mask in range(256)]
)


@inline
def append_set_lanes(target: Array, position: int, base: int, mask: int) -> int:
    """Write `base + lane` for each set bit of `mask` to the int64 `target[position:]`. Return the end."""
    _store_offsets(target, position, base, _SET_LANES[mask])
    return position + count_set_bits(mask)


def _get_vector_type(bit_count: int, lane_count: int = LANE_COUNT) -> Any:
    return ir.VectorType(ir.IntType(bit_count), lane_count)


def _broadcast(builder: Any, value: Any, bit_count: int, lane_count: int = LANE_COUNT) -> Any:
    return broadcast(builder, value, _get_vector_type(bit_count, lane_count))


def _define_mask(typing_context: Any, array: Any, begin: Any, max_value: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = load_vector(builder, get_element_pointer(context, builder, array, *arguments[:2]), LANE_COUNT)
        lanes = builder.icmp_unsigned("<", builder.sub(vector, vector.type(1)), _broadcast(builder, arguments[2], 32))
        return builder.zext(builder.bitcast(lanes, ir.IntType(LANE_COUNT)), ir.IntType(64))

    return types.int64(array, types.int64, types.int64), generate_code


def _define_copy(typing_context: Any, target: Any, position: Any, source: Any, begin: Any, max_value: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = load_vector(builder, get_element_pointer(context, builder, source, *arguments[2:4]))
        is_above = builder.icmp_signed(">", vector, _broadcast(builder, arguments[4], 32, VECTOR_WIDTH))
        pointer = get_element_pointer(context, builder, target, *arguments[:2])
        store_vector(builder, pointer, builder.select(is_above, vector.type(None), vector))

    return types.void(target, types.int64, source, types.int64, types.int64), generate_code


def _define_store(typing_context: Any, target: Any, position: Any, base: Any, offsets: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes = builder.zext(builder.bitcast(arguments[3], _get_vector_type(8)), _get_vector_type(64))
        vector = builder.add(lanes, _broadcast(builder, arguments[2], 64))
        store_vector(builder, get_element_pointer(context, builder, target, *arguments[:2]), vector)

    return types.void(target, types.int64, types.int64, types.int64), generate_code


def _define_sum(typing_context: Any, pairs: Any, pair_count: Any, sums: Any, min_sum: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zeros = _get_vector_type(16, BIT_COUNT)(None)
        accumulator = cgutils.alloca_once_value(builder, zeros)
        with cgutils.for_range(builder, arguments[1]) as loop:
            index = builder.add(loop.index, loop.index)
            pair = load_vector(builder, get_element_pointer(context, builder, pairs, arguments[0], index), 2)
            mask, weight = (builder.extract_element(pair, cgutils.int32_t(lane)) for lane in range(2))
            lanes = builder.sext(builder.bitcast(mask, _get_vector_type(1, BIT_COUNT)), zeros.type)
            addends = builder.and_(lanes, _broadcast(builder, weight, 16, BIT_COUNT))
            builder.store(builder.add(builder.load(accumulator), addends), accumulator)
        vector = builder.load(accumulator)
        store_vector(builder, get_element_pointer(context, builder, sums, arguments[2], cgutils.intp_t(0)), vector)
        lanes = builder.icmp_unsigned(">=", vector, _broadcast(builder, arguments[3], 16, BIT_COUNT))
        return builder.bitcast(lanes, ir.IntType(BIT_COUNT))

    return types.int64(pairs, types.int64, sums, types.int64), generate_code


@compile_as(_define_mask)
def mask_positive_up_to(array: Array, begin: int, max_value: int) -> int:
    """Return a mask with bit i set if `0 < array[begin + i] <= max_value`."""
    vector = array[begin : begin + LANE_COUNT].reshape(LANE_COUNT)
    return int(np.packbits((vector > 0) & (vector <= max_value), bitorder="little")[0])


@compile_as(_define_copy)
def copy_vector_up_to(target: Array, position: int, source: Array, begin: int, max_value: int) -> None:
    """Copy `VECTOR_WIDTH` elements, with 0 in place of those above `max_value`."""
    vector = source[begin : begin + VECTOR_WIDTH].reshape(VECTOR_WIDTH)
    target[position : position + VECTOR_WIDTH] = np.where(vector > max_value, 0, vector)


@compile_as(_define_store)
def _store_offsets(target: Array, position: int, base: int, offsets: int) -> None:
    target[position : position + LANE_COUNT] = [base + offset for offset in int(offsets).to_bytes(LANE_COUNT, "little")]


@compile_as(_define_sum)
def sum_weights_by_bit(pairs: Array, pair_count: int, sums: Array, min_sum: int) -> int:
    """Set the uint16 `sums[i]` to the total weight of the masks with bit i. Return a mask of those from `min_sum` on.

    `pairs` alternates int64 masks and their weights. No sum may overflow, and `min_sum` must fit too.
    """
    masks, weights = pairs[: 2 * pair_count].reshape(-1, 2).T
    sums[:] = weights @ (masks[:, None] >> np.arange(BIT_COUNT) & 1)
    return int(np.packbits(sums >= min_sum, bitorder="little").view("<i8")[0])
