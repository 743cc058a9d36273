"""The on-disk cache of compiled kernels."""

import os
import re
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any
lazy import tempfile

import llvmlite.binding as llvm
import msgpack
import numpy as np
import xxhash

from mrfsm.build_info import PACKAGE_DIRECTORY
from mrfsm.jit.calls import MachineCode, Signature

_PROJECT_IMPORT = re.compile(r"\nfrom (mrfsm[\w.]*) import (\([^)]*|.*)")
_COMPILER_MODULES = ("mrfsm.jit.entry_point", "mrfsm.jit.pipeline")
_COMPILER_SETTINGS = ("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO", "CPU_NAME", "CPU_FEATURES")
_CHECKSUM_SIZE = 8


def get_kernel_name(function: Callable[..., Any], signature: Signature) -> str:
    """Return the name of a kernel's file and symbol. It covers every input of the compiler, and no path.

    An installation can thus be relocated to a cluster node, or made read-only, together with its kernels.
    """
    # Kernels read a named tuple by position.
    types = [getattr(member, "_fields", member) for member in signature]
    inputs = [_describe_compiler(), compute_source_hash(function.__module__), types]
    return f"{function.__module__}.{function.__name__}.{xxhash.xxh3_64_hexdigest(repr(inputs).encode())}"


def load_machine_code(name: str) -> MachineCode | None:
    for directory in get_cache_directories():
        with suppress(FileNotFoundError, NotADirectoryError):
            content = (directory / f"{name}.kernel").read_bytes()
            # A power failure can leave a file truncated or empty.
            if content[:_CHECKSUM_SIZE] == xxhash.xxh3_64_digest(content[_CHECKSUM_SIZE:]):
                return MachineCode(*msgpack.unpackb(content[_CHECKSUM_SIZE:]))
    return None


def save_machine_code(code: MachineCode) -> None:
    """Concurrent runs can only write equivalent content, and a reader rejects a partial file."""
    directory, content = get_cache_directories()[-1], msgpack.packb(code)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        (directory / f"{code.name}.kernel").write_bytes(xxhash.xxh3_64_digest(content) + content)
    except OSError as error:
        error.filename = f"the kernel cache {directory} (set MRFSM_CACHE to relocate it)"
        raise


@cache
def _describe_compiler() -> list[Any]:
    numba_version = Path(find_spec("numba").origin).with_name("_version.py").read_text()  # type: ignore[union-attr, arg-type]
    versions = [sys.implementation.cache_tag, numba_version, llvm.llvm_version_info, np.__version__]
    processor = [llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()]
    return [*versions, *processor, *(os.environ.get(f"NUMBA_{name}") for name in _COMPILER_SETTINGS)]


@cache
def compute_source_hash(module_name: str) -> str:
    """Hash the source that the kernels of a module depend on: the compiler, and all that the module imports."""
    digest = xxhash.xxh3_64()
    for name in sorted(find_dependencies(module_name, *_COMPILER_MODULES)):
        digest.update(_scan_module(name)[0])
    return digest.hexdigest()


def find_dependencies(*module_names: str) -> set[str]:
    """Return the modules and their transitive eager imports in this package. A kernel reads no lazy import."""
    dependencies, pending = set(), list(module_names)
    while pending:
        if (name := pending.pop()) not in dependencies:
            dependencies.add(name)
            pending += _scan_module(name)[1]
    return dependencies


@cache
def _scan_module(module_name: str) -> tuple[bytes, set[str]]:
    """Return a module's source hash and imports. `ast` would add 0.1 s to every run."""
    suffix = "/__init__.py" if _list_submodules(module_name) else ".py"
    source, imports = Path(_get_module_path(module_name) + suffix).read_bytes(), set()
    for parent, names in _PROJECT_IMPORT.findall(source.decode()):
        submodules = _list_submodules(parent)
        imports |= {f"{parent}.{name}" if name in submodules else parent for name in re.findall(r"\w+", names)}
    return xxhash.xxh3_64_digest(source), imports


@cache
def _list_submodules(module_name: str) -> set[str]:
    with suppress(FileNotFoundError), os.scandir(_get_module_path(module_name)) as entries:
        return {entry.name.removesuffix(".py") for entry in entries}
    return set()


def _get_module_path(module_name: str) -> str:
    """Return the path without a suffix."""
    return f"{PACKAGE_DIRECTORY}{module_name.removeprefix('mrfsm').replace('.', '/')}"


@cache
def get_cache_directories() -> tuple[Path, ...]:
    """Return the directories to search for kernels. New kernels are saved in the last one."""
    if "MRFSM_CACHE" in os.environ:
        return (Path(os.environ["MRFSM_CACHE"]),)
    package_cache = PACKAGE_DIRECTORY / "__pycache__" / "kernels"
    if os.access(PACKAGE_DIRECTORY, os.W_OK):
        return (package_cache,)
    # Loading a kernel runs its code, so other users must not have write access.
    private_directory = Path(tempfile.gettempdir(), f"mrfsm-kernels-{os.getuid()}")
    private_directory.mkdir(mode=0o700, exist_ok=True)
    status = private_directory.lstat()
    if status.st_uid != os.getuid() or status.st_mode != stat.S_IFDIR | 0o700:
        raise PermissionError(f"{private_directory} is not private to this user; set MRFSM_CACHE")
    return package_cache, private_directory
