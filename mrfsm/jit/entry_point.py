"""Generates the entry point that `calls` describes, and compiles it with its kernel to an object file."""

import ctypes
import platform
from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.np.numpy_support import as_dtype

from mrfsm.jit.calls import MachineCode, get_word_format
from mrfsm.jit.tuple_reference import MIN_REFERENCE_LENGTH, TupleReference, create_reference

_WORD = ir.IntType(64)
# `PyArrayObject` in numpy's ABI: the object header, then the data, the number of dimensions, the shape and the strides.
_DATA_FIELD, _, _SHAPE_FIELD, _STRIDES_FIELD = range(object.__basicsize__ // 8, object.__basicsize__ // 8 + 4)
_WORD_TYPES = {"d": types.float64, "Q": types.uint64, "q": types.int64, "?7x": types.int64}


def compile_machine_code(dispatcher: Any, arguments: tuple[Any, ...], name: str) -> MachineCode:
    with global_compiler_lock:
        module, result_type = optimize_kernel(dispatcher, arguments, name)
        result_format = "".join(get_word_format(as_dtype(each)) for each in _list_result_types(result_type))
        object_file = dispatcher.targetctx.codegen()._tm.emit_object(module)
    return MachineCode(name, object_file, result_format, isinstance(result_type, types.BaseTuple))


def optimize_kernel(dispatcher: Any, arguments: tuple[Any, ...], name: str) -> tuple[Any, Any]:
    """Return the LLVM module whose only external symbol is the entry point `name`, and the kernel's result type."""
    _disable_cmov_converter()
    argument_types = tuple(map(_get_argument_type, arguments))
    dispatcher.compile(argument_types)
    compiled = dispatcher.overloads[argument_types]
    library = compiled.library.codegen.create_library(name)
    library.add_linking_library(compiled.library)
    with compiled.target_context.push_code_library(library):
        library.add_ir_module(_generate_entry_point(compiled, name))
    library.finalize()
    module, (passes, pass_builder) = library._final_module, library.codegen._module_pass_manager()
    # All kernels are loaded into one symbol table, and numba's names are unique only within a process.
    for symbol in (*module.functions, *module.global_variables):
        if not symbol.is_declaration and symbol.name != name:
            symbol.linkage = "internal"
    passes.run(module, pass_builder)
    for function in module.functions:
        # LLVM would end the process when it loads a call of one of numba's own helpers.
        if function.is_declaration and not function.name.startswith("llvm."):
            getattr(ctypes.CDLL(None), function.name)
    return module, compiled.signature.return_type


@cache
def _disable_cmov_converter() -> None:
    """Stop LLVM, process-wide, from turning conditional moves into unpredictable branches (3 times slower)."""
    if platform.machine() == "x86_64":
        llvm.set_option("mrfsm", "-x86-cmov-converter=false")


def _get_argument_type(value: Any) -> Any:
    """Read-only arrays and all layouts but C get no specialization of their own."""
    if isinstance(value, tuple):
        tuple_type = types.BaseTuple.from_types(list(map(_get_argument_type, value)), type(value))
        return TupleReference(tuple_type) if len(getattr(value, "_fields", ())) >= MIN_REFERENCE_LENGTH else tuple_type
    value_type = numba.typeof(value)
    if isinstance(value_type, types.Array):
        return value_type.copy(readonly=False, layout="C" if value.flags.c_contiguous else "A")
    return value_type


def _list_result_types(result_type: Any) -> list[Any]:
    members = result_type.types if isinstance(result_type, types.BaseTuple) else [result_type]
    return [types.unliteral(member) for member in members if member != types.none]


def _generate_entry_point(compiled: Any, name: str) -> Any:
    context, signature = compiled.target_context, compiled.signature
    module = context.create_module(name)
    function = ir.Function(module, ir.FunctionType(ir.IntType(32), [_WORD.as_pointer()] * 2), name)
    builder = ir.IRBuilder(function.append_basic_block())
    words = (_load_word(builder, function.args[0], index) for index in count())
    arguments = [_read_argument(context, builder, argument_type, words) for argument_type in signature.args]
    status, result = context.call_internal_no_propagate(builder, compiled.fndesc, signature, arguments)
    is_tuple = isinstance(signature.return_type, types.BaseTuple)
    results = cgutils.unpack_tuple(builder, result) if is_tuple else [result]
    for index, (result_type, value) in enumerate(zip(_list_result_types(signature.return_type), results, strict=False)):
        word = context.cast(builder, value, result_type, _get_word_type(result_type))
        builder.store(builder.bitcast(word, _WORD), builder.gep(function.args[1], [_WORD(index)]))
    builder.ret(builder.zext(status.is_error, ir.IntType(32)))
    return module


def _get_word_type(number_type: Any) -> Any:
    return _WORD_TYPES[get_word_format(as_dtype(number_type))]


def _load_word(builder: Any, address: Any, index: int) -> Any:
    pointer = builder.inttoptr(address, _WORD.as_pointer()) if address.type == _WORD else address
    return builder.load(builder.gep(pointer, [_WORD(index)]))


def _read_argument(context: Any, builder: Any, argument_type: Any, words: Iterator[Any]) -> Any:
    if isinstance(argument_type, TupleReference):
        members = [_read_argument(context, builder, member, words) for member in argument_type.members.values()]
        return create_reference(builder, members)
    if isinstance(argument_type, types.BaseTuple):
        members = [_read_argument(context, builder, member, words) for member in argument_type]
        return context.make_tuple(builder, argument_type, members)
    word = next(words)
    if isinstance(argument_type, types.Record):
        return builder.inttoptr(word, context.get_value_type(argument_type))
    if isinstance(argument_type, types.Array):
        array = context.make_array(argument_type)(context, builder)
        shape, strides = (
            [_load_word(builder, _load_word(builder, word, field), axis) for axis in range(argument_type.ndim)]
            for field in (_SHAPE_FIELD, _STRIDES_FIELD)
        )
        data = builder.inttoptr(_load_word(builder, word, _DATA_FIELD), array.data.type)
        item_size = context.get_abi_sizeof(context.get_data_type(argument_type.dtype))
        context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=item_size, meminfo=None)
        return array._getvalue()
    word_type = _get_word_type(argument_type)
    return context.cast(builder, builder.bitcast(word, context.get_value_type(word_type)), word_type, argument_type)
