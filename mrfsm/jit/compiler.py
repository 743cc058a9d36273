"""The `@kernel` and `@inline` decorators. A run whose kernels are cached does not import numba.

A kernel never allocates: its caller passes every array, so no reference counting is needed. When a buffer is full,
the kernel returns, and the caller resizes the buffer and resumes it. A kernel never uses a negative index either:
numba's wraparound check made searches a third slower.
"""

import os
import threading
from collections.abc import Callable
from functools import cached_property
from typing import Any, cast

import numpy as np

from mrfsm.jit import cache
from mrfsm.jit.calls import MachineCode, NativeFunction, Signature, flatten_arguments
lazy from mrfsm.jit import entry_point, pipeline

type Array = np.ndarray[Any, Any]
Record = Any  # An element of a structured array. Assigning to a field modifies the array.

# Casts to a non-literal int64, so that numba compiles one specialization of the callee.
int64 = cast(Callable[[Any], int], np.int64)

IS_JIT_DISABLED = os.environ.get("NUMBA_DISABLE_JIT", "") not in ("", "0")

# Each listener is called before a kernel is compiled, which can take seconds.
compile_listeners: list[Callable[[], None]] = []


class _InlineFunction:
    """numba reads `_numba_type_` when it compiles a caller."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    @cached_property
    def dispatcher(self) -> Any:
        return pipeline.create_dispatcher(self.function)

    @property
    def _numba_type_(self) -> Any:
        return self.dispatcher._numba_type_


class _Intrinsic(_InlineFunction):
    @cached_property
    def _numba_type_(self) -> Any:
        return pipeline.create_intrinsic_type(self.function)


class Kernel(_InlineFunction):
    """Loads or compiles machine code at the first call with each signature."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.signatures: dict[Signature, NativeFunction] = {}
        self._lock = threading.Lock()

    def __call__(self, *arguments: Any) -> Any:
        signature, words = flatten_arguments(arguments)
        return (self.signatures.get(signature) or self._load(signature, arguments))(words)

    def _load(self, signature: Signature, arguments: tuple[Any, ...]) -> NativeFunction:
        with self._lock:
            if signature not in self.signatures:
                self.signatures[signature] = NativeFunction(self._get_machine_code(signature, arguments), signature)
        return self.signatures[signature]

    def _get_machine_code(self, signature: Signature, arguments: tuple[Any, ...]) -> MachineCode:
        name = cache.get_kernel_name(self.function, signature)
        if not (code := cache.load_machine_code(name)):
            for listener in compile_listeners:
                listener()
            cache.save_machine_code(code := entry_point.compile_machine_code(self.dispatcher, arguments, name))
        return code


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and its machine code is cached on disk.

    It takes arrays, records, numbers and tuples of those, by position. It returns nothing, or one or more numbers.
    """
    return function if IS_JIT_DISABLED else cast(Function, Kernel(function))


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call."""
    return function if IS_JIT_DISABLED else cast(Function, _InlineFunction(function))


def compile_as[Function: Callable[..., Any]](definition: Callable[..., Any]) -> Callable[[Function], Function]:
    """Replace the decorated function with a numba intrinsic, unless the JIT is disabled."""
    intrinsic: Any = _Intrinsic(definition)
    return lambda function: function if IS_JIT_DISABLED else intrinsic


def allocate_struct_array(length: int, dtype: np.dtype[Any], *, zeroed: bool = False) -> Array:
    """Return a structured array whose elements expose fields as attributes, also with the JIT disabled."""
    return (np.zeros if zeroed else np.empty)(length, np.dtype((np.record, dtype)))


def make_struct_dtype(**field_types: type) -> np.dtype[Any]:
    return np.dtype(list(field_types.items()), align=True)
