"""Each customization of numba and llvmlite takes effect. An upgrade that breaks one fails here."""

import math
import platform
import time
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest

from mrfsm.jit import cache, compiler
from mrfsm.jit.compiler import allocate_struct_array, inline, kernel, make_struct_dtype
from tests.support.imports import find_importers
from tests.support.jit import compile_uncached, get_optimized_module, skip_without_jit

pytestmark = skip_without_jit


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "get_cache_directories", lambda: (tmp_path,))
    monkeypatch.setattr(cache, "compute_source_hash", lambda _: "test")
    monkeypatch.setattr(compiler, "compile_listeners", [])
    return tmp_path


@inline
def double_value(value):
    return 2 * value


def sum_doubled_values(values):
    total = 0
    for index in range(len(values)):
        total += double_value(values[index])
    return total


@pytest.mark.skipif(bool(numba.config.BOUNDSCHECK), reason="the bounds check rejects the index")
def test_negative_index_does_not_wrap_around():
    @kernel
    def exchange_element(values, index, value):
        previous_value = values[index]
        values[index] = value
        return previous_value

    # Index -1 of the view is element 0 of the buffer. With wraparound it would be element 2.
    buffer = np.array([10, 20, 30])
    assert exchange_element(buffer[1:], -1, 99) == 10
    assert buffer.tolist() == [99, 20, 30]


def test_kernel_cannot_allocate():
    with pytest.raises(numba.NumbaError, match="NRT"):
        compile_uncached(lambda length: np.empty(length))(1)


def test_division_has_no_zero_check():
    assert compile_uncached(lambda divisor: 1.0 / divisor)(0.0) == np.inf


def test_kernel_releases_the_gil():
    @kernel
    def poll_flag(flags, is_started, index):
        for _ in range(1 << 36):
            is_started[0] = 1  # The arrays can alias, so each iteration loads the flag.
            if flags[index]:
                return True
        return False

    flags = np.zeros(2, np.int64)
    with ThreadPoolExecutor() as pool:
        future = pool.submit(poll_flag, flags, flags, 1)
        while not flags[0]:
            time.sleep(0.001)
        flags[1] = 1
    assert future.result()


def test_kernel_defines_only_its_entry_point():
    module = get_optimized_module(kernel(sum_doubled_values), np.arange(4))
    symbols = (*module.functions, *module.global_variables)
    assert [symbol.name for symbol in symbols if not symbol.is_declaration] == ["test"]


def test_numba_still_compiles_other_functions():
    def add_minimum(values):
        return values[1] + min(values[0], values[1]) ** values[1]

    values = np.array([3, 4])
    assert compile_uncached(add_minimum)(values) == numba.njit(add_minimum)(values) == 85
    assert numba.njit(lambda length: np.arange(length)[-1])(3) == 2


@pytest.mark.parametrize(
    "value", [-(2**63), 2**63 - 1, -0.5, True, False, np.int32(-7), np.uint64(2**64 - 1), np.float32(1.5), np.True_]
)
def test_numbers_pass_in_both_directions(value):
    assert compile_uncached(lambda value: value)(value) == value
    assert compile_uncached(lambda pair: (pair[1], 3, pair[0]))((1, value)) == (value, 3, 1)


def test_arrays_of_any_layout_are_read():
    matrix, read_element = np.arange(24).reshape(4, 6), compile_uncached(lambda array: (array[1, 2], array.shape[1]))
    for view in (matrix, matrix.T, matrix[::2, ::-1], np.broadcast_to(matrix, (4, 6))):
        assert read_element(view) == (view[1, 2], view.shape[1])
    assert len(read_element.signatures) == 2


def test_large_named_tuple_and_record_are_passed_by_reference():
    Members = namedtuple("Members", "a b c d pair record")

    @inline
    def update_record(members):
        members.record.total = members.a[1] + members.d + members.pair[1]

    records = allocate_struct_array(2, make_struct_dtype(flag=np.int8, total=np.int64), zeroed=True)
    members = Members(np.arange(2), True, 0.5, 20, (0, 300), records[1])
    assert compile_uncached(lambda members: update_record(members))(members) is None
    assert records["total"].tolist() == [0, 321]


def test_failed_check_raises():
    with pytest.raises(IndexError, match="run-time check"):
        compile_uncached(lambda step: len(range(0, 5, step)))(0)


def test_call_of_a_numba_helper_is_rejected():
    with pytest.raises(AttributeError, match="numba_gamma"):
        compile_uncached(lambda value: math.gamma(value))(1.0)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the cmov converter is an x86 pass")
@pytest.mark.skipif(bool(numba.config.BOUNDSCHECK), reason="bounds checks change the loop")
def test_conditional_move_is_not_converted_to_a_branch():
    @kernel
    def walk_tree(values, node, left, right, depth):
        for _ in range(depth):
            node = left + node if values[node] * values[node + 1] > depth else right
        return node

    module = get_optimized_module(walk_tree, np.zeros(2, np.int64), 0, 0, 0, 1)
    assert "cmov" in walk_tree.dispatcher.targetctx.codegen()._tm.emit_assembly(module)


def test_second_dispatcher_loads_the_kernel_without_compiling():
    compilations = []
    compiler.compile_listeners.append(lambda: compilations.append(True))
    first, second = kernel(sum_doubled_values), kernel(sum_doubled_values)

    assert first(np.arange(4)) == second(np.arange(4)) == 12
    assert len(compilations) == 1


def test_only_the_jit_package_imports_numba_and_llvmlite():
    assert {path.parent.name for path in find_importers("numba", "llvmlite")} == {"jit"}
