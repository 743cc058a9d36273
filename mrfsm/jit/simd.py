"""Instructions that numba does not expose: int32 vector stores and prefetching.

A scalar loop over a few elements ends in a mispredicted branch, which costs more than the elements do. `copy_range`
and `fill_range` move whole vectors instead, so every array needs `VECTOR_WIDTH` elements of padding after the range.
"""

from collections.abc import Callable
from typing import Any

lazy from llvmlite import ir
lazy from numba import types
lazy from numba.core import cgutils

from mrfsm.jit.compiler import Array, compile_as, inline

VECTOR_WIDTH = 16


@inline
def copy_range(source: Array, begin: int, length: int, target: Array, position: int) -> None:
    _copy_vector(target, position, source, begin)
    for offset in range(VECTOR_WIDTH, length, VECTOR_WIDTH):
        _copy_vector(target, position + offset, source, begin + offset)


@inline
def fill_range(value: int, length: int, target: Array, position: int) -> None:
    _fill_vector(target, position, value)
    for offset in range(VECTOR_WIDTH, length, VECTOR_WIDTH):
        _fill_vector(target, position + offset, value)


def broadcast(builder: Any, value: Any, vector_type: Any) -> Any:
    vector = builder.insert_element(vector_type(None), builder.trunc(value, vector_type.element), cgutils.int32_t(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(cgutils.int32_t, vector_type.count)(None))


def get_element_pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def load_vector(builder: Any, pointer: Any, lane_count: int = VECTOR_WIDTH) -> Any:
    return builder.load(builder.bitcast(pointer, ir.VectorType(pointer.type.pointee, lane_count).as_pointer()), align=1)


def store_vector(builder: Any, pointer: Any, vector: Any) -> None:
    builder.store(vector, builder.bitcast(pointer, vector.type.as_pointer()), align=1)


def define_copy(lane_count: int) -> Callable[..., Any]:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target = get_element_pointer(context, builder, signature.args[0], *arguments[:2])
        source = get_element_pointer(context, builder, signature.args[2], *arguments[2:])
        store_vector(builder, target, load_vector(builder, source, lane_count))

    def define(typing_context: Any, target: Any, position: Any, source: Any, begin: Any) -> Any:
        return types.void(target, types.int64, source, types.int64), generate_code

    return define


def _define_fill(typing_context: Any, target: Any, position: Any, value: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = get_element_pointer(context, builder, target, *arguments[:2])
        vector_type = ir.VectorType(pointer.type.pointee, VECTOR_WIDTH)
        store_vector(builder, pointer, broadcast(builder, arguments[2], vector_type))

    return types.void(target, types.int64, types.int64), generate_code


def _define_prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = builder.bitcast(get_element_pointer(context, builder, array, *arguments), cgutils.voidptr_t)
        function_type = ir.FunctionType(ir.VoidType(), [pointer.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, [pointer, *map(cgutils.int32_t, (0, 3, 1))])  # read, maximum locality, data cache

    return types.void(array, types.int64), generate_code


@compile_as(define_copy(VECTOR_WIDTH))
def _copy_vector(target: Array, position: int, source: Array, begin: int) -> None:
    target[position : position + VECTOR_WIDTH] = source[begin : begin + VECTOR_WIDTH].reshape(VECTOR_WIDTH)


@compile_as(_define_fill)
def _fill_vector(target: Array, position: int, value: int) -> None:
    target[position : position + VECTOR_WIDTH] = [value] * VECTOR_WIDTH


@compile_as(_define_prefetch)
def prefetch(array: Array, index: int) -> None:
    """Start loading `array[index]` into the CPU cache. `index` may be out of bounds."""
