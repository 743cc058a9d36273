"""Reads of int32 ranges in whole vectors: scans, hashes and comparisons without a branch for each element.

As in `simd`, an array needs `VECTOR_WIDTH` elements of padding in the direction of the read.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
lazy from llvmlite import ir
lazy from numba import types
lazy from numba.core import cgutils

from mrfsm.jit.compiler import Array, compile_as, inline, int64
from mrfsm.jit.simd import VECTOR_WIDTH, broadcast, get_element_pointer, load_vector

# Odd, and without small linear relations, so that similar ranges have different weighted sums.
_LANE_MULTIPLIERS = [pow(0x2C9277B5, lane + 1, 2**31) for lane in range(VECTOR_WIDTH)]


@inline
def find_end_below(array: Array, begin: int, bound: int, max_end: int) -> int:
    """Return the first index from `begin` on whose element is at least `bound`, or `max_end` if that is lower."""
    count = _count_first_below(array, begin, bound)
    end = begin + count
    while (count == VECTOR_WIDTH) & (end < max_end):
        count = _count_first_below(array, end, bound)
        end += count
    return min(end, max_end)


@inline
def find_begin_below(array: Array, end: int, bound: int, min_begin: int) -> int:
    """Return the lowest `begin`, down to `min_begin`, for which all of `array[begin:end]` is below `bound`."""
    count = _count_last_below(array, end - VECTOR_WIDTH, bound)
    begin = end - count
    while (count == VECTOR_WIDTH) & (begin > min_begin):
        count = _count_last_below(array, begin - VECTOR_WIDTH, bound)
        begin -= count
    return max(begin, min_begin)


@inline
def count_below(array: Array, length: int, bound: int) -> int:
    """Return how many of the first `length` elements are below `bound`. Their padding must not be."""
    count = 0
    for offset in range(0, length, VECTOR_WIDTH):
        count += _count_all_below(array, offset, bound)
    return count


@inline
def hash_range(array: Array, begin: int, length: int, multiplier: int) -> int:
    """Return a 64-bit hash. `multiplier` must be odd, and the high bits are the best."""
    digest = int64(_sum_weighted(array, begin, length) + length) * multiplier
    for offset in range(VECTOR_WIDTH, length, VECTOR_WIDTH):
        digest = (digest ^ digest >> 32 ^ _sum_weighted(array, begin + offset, length - offset)) * multiplier
    return digest


@inline
def are_ranges_equal(array: Array, begin: int, other_begin: int, length: int) -> bool:
    is_equal = _count_first_equal(array, begin, other_begin) >= min(length, VECTOR_WIDTH)
    for offset in range(VECTOR_WIDTH, length, VECTOR_WIDTH):
        equal_count = _count_first_equal(array, begin + offset, other_begin + offset)
        is_equal &= equal_count >= min(length - offset, VECTOR_WIDTH)
    return is_equal


def _define_reduction(reduce: Callable[..., Any]) -> Callable[..., Any]:
    """`reduce` takes the builder, a function that loads the vector at an index, and the two integer arguments."""

    def define(typing_context: Any, array: Any, begin: Any, operand: Any) -> Any:
        def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            def load(index: Any) -> Any:
                return load_vector(builder, get_element_pointer(context, builder, array, arguments[0], index))

            return builder.zext(reduce(builder, load, *arguments[1:]), ir.IntType(64))

        return types.int64(array, types.int64, types.int64), generate_code

    return define


def _emit_count_below(count_zeros: str, builder: Any, load: Any, begin: Any, bound: Any) -> Any:
    vector = load(begin)
    lanes = builder.icmp_signed(">=", vector, broadcast(builder, bound, vector.type))
    return getattr(builder, count_zeros)(builder.bitcast(lanes, ir.IntType(VECTOR_WIDTH)), cgutils.false_bit)


def _emit_count_all_below(builder: Any, load: Any, begin: Any, bound: Any) -> Any:
    vector = load(begin)
    lanes = builder.icmp_signed("<", vector, broadcast(builder, bound, vector.type))
    return builder.ctpop(builder.bitcast(lanes, ir.IntType(VECTOR_WIDTH)))


def _emit_count_equal(builder: Any, load: Any, begin: Any, other_begin: Any) -> Any:
    lanes = builder.icmp_signed("!=", load(begin), load(other_begin))
    return builder.cttz(builder.bitcast(lanes, ir.IntType(VECTOR_WIDTH)), cgutils.false_bit)


def _emit_weighted_sum(builder: Any, load: Any, begin: Any, length: Any) -> Any:
    vector_type = (vector := load(begin)).type
    lanes = builder.icmp_signed("<", vector_type(list(range(VECTOR_WIDTH))), broadcast(builder, length, vector_type))
    products = builder.select(lanes, builder.mul(vector, vector_type(_LANE_MULTIPLIERS)), vector_type(None))
    name = f"llvm.vector.reduce.add.v{VECTOR_WIDTH}i32"
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(vector_type.element, [vector_type]), name)
    return builder.call(function, [products])


def _get_vector(array: Array, begin: int) -> Array:
    return array[begin : begin + VECTOR_WIDTH].reshape(VECTOR_WIDTH)


def _count_until_true(lanes: Array) -> int:
    return int(np.append(lanes, True).argmax())


@compile_as(_define_reduction(partial(_emit_count_below, "cttz")))
def _count_first_below(array: Array, begin: int, bound: int) -> int:
    return _count_until_true(_get_vector(array, begin) >= bound)


@compile_as(_define_reduction(partial(_emit_count_below, "ctlz")))
def _count_last_below(array: Array, begin: int, bound: int) -> int:
    return _count_until_true(_get_vector(array, begin)[::-1] >= bound)


@compile_as(_define_reduction(_emit_count_all_below))
def _count_all_below(array: Array, begin: int, bound: int) -> int:
    return int(np.count_nonzero(_get_vector(array, begin) < bound))


@compile_as(_define_reduction(_emit_count_equal))
def _count_first_equal(array: Array, begin: int, other_begin: int) -> int:
    return _count_until_true(_get_vector(array, begin) != _get_vector(array, other_begin))


@compile_as(_define_reduction(_emit_weighted_sum))
def _sum_weighted(array: Array, begin: int, length: int) -> int:
    return int((_get_vector(array, begin) * _LANE_MULTIPLIERS)[:length].sum()) % 2**32
