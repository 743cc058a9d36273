"""Blocks of integer lanes as values, which a kernel's loop keeps in vector registers, and bit masks of their lanes.

A scalar operand is truncated to the type of the lanes. As in `simd`, loads and stores are not checked. With the JIT
disabled, a block is an array.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
lazy from llvmlite import ir
lazy from numba import extending, types
lazy from numba.core import cgutils

from mrfsm.jit.compiler import Array, compile_as
from mrfsm.jit.simd import broadcast, get_element_pointer, load_vector, store_vector

BLOCK_WIDTH = 32

type Block = Array


@cache
def _get_block_type(lane_bits: int) -> Any:
    type_class, vector_type = type("Block", (types.Type,), {}), ir.VectorType(ir.IntType(lane_bits), BLOCK_WIDTH)
    extending.register_model(type_class)(partial(extending.models.PrimitiveModel, be_type=vector_type))
    return type_class(f"block{lane_bits}")


def _define_load(typing_context: Any, array: Any, index: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return load_vector(builder, get_element_pointer(context, builder, array, *arguments), BLOCK_WIDTH)

    return _get_block_type(array.dtype.bitwidth)(array, types.int64), generate_code


def _define_store(typing_context: Any, array: Any, index: Any, block: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        store_vector(builder, get_element_pointer(context, builder, array, *arguments[:2]), arguments[2])

    return types.void(array, types.int64, _get_block_type(array.dtype.bitwidth)), generate_code


def _define_fill(typing_context: Any, array: Any, value: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return broadcast(builder, arguments[1], context.get_value_type(signature.return_type))

    return _get_block_type(array.dtype.bitwidth)(array, types.int64), generate_code


def _define_intersect(typing_context: Any, left: Any, right: Any) -> Any:
    return left(left, left), lambda context, builder, signature, arguments: builder.and_(*arguments)


def _define_widening_add(typing_context: Any, sums: Any, addends: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.add(arguments[0], builder.sext(arguments[1], arguments[0].type))

    return sums(sums, addends), generate_code


def _define_conditional_add(typing_context: Any, sums: Any, addend: Any, block: Any, bound: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        addends, bounds = (broadcast(builder, value, arguments[0].type) for value in arguments[1::2])
        is_greater = builder.sext(builder.icmp_signed(">", arguments[2], bounds), addends.type)
        return builder.add(arguments[0], builder.and_(addends, is_greater))

    return sums(sums, types.int64, sums, types.int64), generate_code


def _define_mask(test_lanes: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = test_lanes(builder, arguments[0], broadcast(builder, arguments[1], arguments[0].type))
        return builder.zext(builder.bitcast(lanes, ir.IntType(BLOCK_WIDTH)), ir.IntType(64))

    return lambda typing_context, block, value: (types.int64(block, types.int64), generate_code)


def _define_highest_bit(typing_context: Any, mask: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.xor(builder.ctlz(arguments[0], cgutils.true_bit), ir.IntType(64)(63))

    return types.int64(types.int64), generate_code


def _pack_bits(lanes: Array) -> int:
    return int.from_bytes(np.packbits(lanes, bitorder="little").tobytes(), "little")


@compile_as(_define_load)
def load_block(array: Array, index: int) -> Block:
    return array[index : index + BLOCK_WIDTH].reshape(BLOCK_WIDTH).copy()


@compile_as(_define_store)
def store_block(array: Array, index: int, block: Block) -> None:
    array[index : index + BLOCK_WIDTH] = block


@compile_as(_define_fill)
def fill_block(array: Array, value: int) -> Block:
    """Return a block with the element type of `array`."""
    return np.full(BLOCK_WIDTH, value, array.dtype)


@compile_as(_define_intersect)
def intersect_blocks(left: Block, right: Block) -> Block:
    return np.asarray(left & right)


@compile_as(_define_widening_add)
def add_narrower_block(sums: Block, addends: Block) -> Block:
    return np.asarray(sums + addends)


@compile_as(_define_conditional_add)
def add_where_greater(sums: Block, addend: int, block: Block, bound: int) -> Block:
    return np.where(block > bound, sums + int(addend), sums)


@compile_as(_define_mask(lambda builder, block, values: builder.icmp_signed(">", block, values)))
def mask_greater(block: Block, bound: int) -> int:
    """Return a mask with bit i set if lane i is greater than `bound`."""
    return _pack_bits(block > bound)


@compile_as(_define_mask(lambda builder, block, values: builder.icmp_signed("==", block, values)))
def mask_equal(block: Block, value: int) -> int:
    return _pack_bits(block == value)


@compile_as(_define_mask(lambda builder, block, bits: builder.icmp_signed("==", builder.and_(block, bits), bits)))
def mask_containing(block: Block, bits: int) -> int:
    """Return the mask of the lanes that have all of `bits` set."""
    return _pack_bits(block & np.int64(bits) == bits)


@compile_as(_define_highest_bit)
def find_highest_bit(mask: int) -> int:
    """`mask` must be positive."""
    return int(mask).bit_length() - 1
