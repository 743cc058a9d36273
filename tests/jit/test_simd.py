"""The SIMD operations write their range, stay within the padding, and compile to vector instructions."""

import numpy as np
import pytest

from mrfsm.jit.simd import VECTOR_WIDTH, copy_range, fill_range, prefetch
from tests.support.jit import compile_uncached, get_optimized_module, skip_without_jit

LENGTHS = range(3 * VECTOR_WIDTH + 2)


@compile_uncached
def call_copy_range(source, begin, length, target, position):
    copy_range(source, begin, length, target, position)


@compile_uncached
def call_fill_range(value, length, target, position):
    fill_range(value, length, target, position)


@compile_uncached
def call_prefetch(array, index):
    prefetch(array, index)


def check_range(target, position, expected):
    assert target[position : position + len(expected)].tolist() == expected
    assert not target[:position].any() and not target[position + len(expected) + VECTOR_WIDTH :].any()


@pytest.mark.parametrize(("begin", "position"), [(0, 0), (1, 3), (5, 16)])
def test_copy_range_copies_unaligned_ranges(begin, position):
    source = np.arange(1, 101, dtype=np.int32)
    for length in LENGTHS:
        call_copy_range(source, begin, length, target := np.zeros(100, np.int32), position)
        check_range(target, position, source[begin : begin + length].tolist())


@pytest.mark.parametrize("value", [7, -1, 2**31 - 1])
def test_fill_range_fills_unaligned_ranges(value):
    for length in LENGTHS:
        call_fill_range(value, length, target := np.zeros(100, np.int32), 3)
        check_range(target, 3, [value] * length)


@skip_without_jit
def test_operations_compile_to_vector_stores_and_a_prefetch():
    array = np.zeros(100, np.int32)
    for kernel, arguments, instruction in [
        (call_copy_range, (array, 0, 1, array, 50), f"store <{VECTOR_WIDTH} x i32>"),
        (call_fill_range, (0, 1, array, 0), f"store <{VECTOR_WIDTH} x i32>"),
        (call_prefetch, (array, 1 << 40), "call void @llvm.prefetch"),
    ]:
        kernel(*arguments)
        assert instruction in str(get_optimized_module(kernel, *arguments))
