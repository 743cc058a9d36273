"""The numba pipeline that translates a function to LLVM IR. Only whole kernels are optimized."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numba.extending
from numba.core import codegen, ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.typed_passes import NopythonTypeInference


@register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndexPass(FunctionPass):  # type: ignore[misc]
    """Retypes every integer array index as unsigned, which removes the wraparound check."""

    _name = "mrfsm_unsigned_indexes"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, signature in list(state.calltypes.items()):
            if isinstance(node, ir.SetItem) or getattr(node, "op", None) == "getitem":
                array, index, *value = signature.args
                if isinstance(array, numba.types.Array) and isinstance(index, numba.types.Integer):
                    del state.calltypes[node]
                    state.calltypes[node] = signature.replace(args=(array, numba.uintp, *value))
        return True


class _UnoptimizedLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """numba would optimize each function and generate its machine code, and then again in each of its callers."""

    def _optimize_functions(self, module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Codegen(codegen.JITCPUCodegen):  # type: ignore[misc]
    _library_class = _UnoptimizedLibrary

    def set_env(self, name: str, environment: Any) -> None:
        pass


@cache
def get_target_context() -> Any:
    """Return a private context, so that other users of numba in this process are not affected."""
    cpu_target.target_context.refresh()
    return cpu_target.target_context.subtarget(_internal_codegen=_Codegen("mrfsm"), cached_internal_func={})


class _Compiler(CompilerBase):  # type: ignore[misc]
    def __init__(self, typing_context: Any, _: Any, *arguments: Any) -> None:
        super().__init__(typing_context, get_target_context(), *arguments)

    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_UnsignedIndexPass, NopythonTypeInference)
        passes.finalize()
        return [passes]


class _Dispatcher(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """numba would compile a function again for each constant argument."""
        keywords = {name: numba.types.unliteral(value) for name, value in keywords.items()}
        return super().get_call_template(tuple(map(numba.types.unliteral, arguments)), keywords)


def create_dispatcher(function: Callable[..., Any]) -> Any:
    options = {"nopython": True, "forceinline": True, "_nrt": False, "error_model": "numpy"}
    options |= {"no_cfunc_wrapper": True, "no_cpython_wrapper": True}
    return _Dispatcher(function, targetoptions=options, pipeline_class=_Compiler)


def create_intrinsic_type(definition: Callable[..., Any]) -> Any:
    intrinsic = numba.extending.intrinsic(definition)
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context.resolve_value_type(intrinsic)
