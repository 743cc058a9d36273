"""Calls of compiled kernels, through llvmlite and ctypes.

A kernel's entry point reads one 64-bit word for each number, array and record among its arguments, depth first. It
writes one word for each result, and returns 0 unless a run-time check failed.
"""

import ctypes
import struct
import threading
from functools import cache
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np

# A tuple for each array or record, the type of each number, and a tuple's members between its type and None.
type Signature = tuple[Any, ...]

_ENTRY_POINT_TYPE = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_char_p, ctypes.c_char_p)
_engine_lock = threading.Lock()


class MachineCode(NamedTuple):
    name: str  # of the entry point
    object_file: bytes
    result_format: str  # for `struct`
    returns_tuple: bool


def flatten_arguments(arguments: tuple[Any, ...]) -> tuple[Signature, list[Any]]:
    """Return the types of the arguments and their words. The word of an array is the address of its Python object."""
    signature: list[Any] = []
    words: list[Any] = []
    _flatten_tuple(arguments, signature, words)
    return tuple(signature), words


def _flatten_tuple(values: tuple[Any, ...], signature: list[Any], words: list[Any]) -> None:
    signature.append(type(values))
    for value in values:
        if isinstance(value, np.ndarray):
            signature.append((value.dtype, value.ndim, value.flags.c_contiguous))
            words.append(id(value))
        elif isinstance(value, tuple):
            _flatten_tuple(value, signature, words)
        elif isinstance(value, np.void):
            signature.append((value.dtype,))
            words.append(np.frombuffer(value, np.uint8).ctypes.data)
        else:
            signature.append(type(value))
            words.append(value)
    signature.append(None)


def get_word_format(number_type: Any) -> str:
    return {"f": "d", "u": "Q", "i": "q", "b": "?7x"}[np.dtype(number_type).kind]


@cache
def _get_engine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target_machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine)


class NativeFunction:
    def __init__(self, code: MachineCode, signature: Signature) -> None:
        with _engine_lock:
            _get_engine().add_object_file(llvm.ObjectFileRef.from_data(code.object_file))
            self._entry_point = _ENTRY_POINT_TYPE(_get_engine().get_function_address(code.name))
        self._name, self._returns_tuple = code.name, code.returns_tuple
        self._results = struct.Struct("=" + code.result_format)
        formats = [
            "Q" if isinstance(member, tuple) else get_word_format(member)
            for member in signature
            if isinstance(member, tuple) or (member and not issubclass(member, tuple))
        ]
        self._arguments = struct.Struct("=" + "".join(formats))

    def __call__(self, words: list[Any]) -> Any:
        buffer = ctypes.create_string_buffer(self._results.size)
        if self._entry_point(self._arguments.pack(*words), buffer):
            raise IndexError(f"a run-time check failed in the kernel {self._name}")
        results = self._results.unpack(buffer)
        return results if self._returns_tuple else results[0] if results else None
