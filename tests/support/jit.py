"""Compiles kernels that tests define."""

from itertools import count

import pytest

from mrfsm.jit import entry_point
from mrfsm.jit.compiler import IS_JIT_DISABLED, Kernel

skip_without_jit = pytest.mark.skipif(IS_JIT_DISABLED, reason="needs compiled kernels")
_serial_numbers = count()


class _UncachedKernel(Kernel):
    def _get_machine_code(self, signature, arguments):
        return entry_point.compile_machine_code(self.dispatcher, arguments, f"test_{next(_serial_numbers)}")


def compile_uncached(function):
    """Compile like `@kernel`, whose cache accepts only modules of the package."""
    return function if IS_JIT_DISABLED else _UncachedKernel(function)


def get_optimized_module(kernel, *arguments):
    with entry_point.global_compiler_lock:
        return entry_point.optimize_kernel(kernel.dispatcher, arguments, "test")[0]
