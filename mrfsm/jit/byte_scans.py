"""Reading text one vector at a time. A match is a mask with one bit for each of `BYTE_VECTOR_WIDTH` bytes."""

from typing import Any

import numpy as np
lazy from llvmlite import ir
lazy from numba import types
lazy from numba.core import cgutils

from mrfsm.jit.compiler import Array, compile_as, inline, int64
from mrfsm.jit.simd import broadcast, define_copy, get_element_pointer, load_vector

BYTE_VECTOR_WIDTH = 64
BYTE_COPY_WIDTH = 32
_BIT_BATCH_SIZE = 8


@inline
def match_byte(text: Array, begin: int, byte: int) -> int:
    """Return a mask whose bit `i` is set if `text[begin + i] == byte`."""
    return match_byte_range(text, begin, int64(byte), int64(byte))


@inline
def append_set_bits(mask: int, base: int, output: Array, count: int) -> int:
    """Write `base` plus the index of each set bit from `output[count]` on, and return the new count.

    A branch for each bit would be mispredicted, so this writes whole batches. `output` needs 8 elements of padding.
    """
    new_count = count + count_set_bits(mask)
    for batch_begin in range(count, new_count, _BIT_BATCH_SIZE):
        for index in range(_BIT_BATCH_SIZE):
            output[batch_begin + index] = base + find_lowest_bit(mask)
            mask &= mask - 1
    return new_count


def _define_match(typing_context: Any, text: Any, begin: Any, min_byte: Any, max_byte: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = load_vector(builder, get_element_pointer(context, builder, text, *arguments[:2]), BYTE_VECTOR_WIDTH)
        low, high = (broadcast(builder, bound, vector.type) for bound in arguments[2:])
        lanes = builder.icmp_unsigned("<=", builder.sub(vector, low), builder.sub(high, low))
        return builder.bitcast(lanes, ir.IntType(BYTE_VECTOR_WIDTH))

    return types.int64(text, types.int64, types.int64, types.int64), generate_code


def _define_lowest_bit(typing_context: Any, mask: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.cttz(*arguments, cgutils.false_bit)


def _define_bit_count(typing_context: Any, mask: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.ctpop(*arguments)


@compile_as(_define_match)
def match_byte_range(text: Array, begin: int, min_byte: int, max_byte: int) -> int:
    """Return a mask whose bit `i` is set if `min_byte <= text[begin + i] <= max_byte`."""
    lanes = text[begin : begin + BYTE_VECTOR_WIDTH].reshape(BYTE_VECTOR_WIDTH)
    return int64(np.packbits((min_byte <= lanes) & (lanes <= max_byte), bitorder="little").view("<i8")[0])


@compile_as(define_copy(BYTE_COPY_WIDTH))
def copy_bytes(target: Array, position: int, source: Array, begin: int) -> None:
    """Copy `BYTE_COPY_WIDTH` bytes."""
    target[position : position + BYTE_COPY_WIDTH] = source[begin : begin + BYTE_COPY_WIDTH].reshape(BYTE_COPY_WIDTH)


@compile_as(_define_lowest_bit)
def find_lowest_bit(mask: int) -> int:
    """Return the index of the lowest set bit, or 64 if `mask` is 0."""
    return (int(mask) & -int(mask)).bit_length() - 1 if mask else 64


@compile_as(_define_bit_count)
def count_set_bits(mask: int) -> int:
    return (int(mask) % 2**64).bit_count()
