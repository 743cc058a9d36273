"""The on-disk kernel cache: concurrency, corruption and invalidation."""

import ast
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mrfsm.build_info import PACKAGE_DIRECTORY
from mrfsm.jit.cache import find_dependencies, get_cache_directories
from tests.support.cli import REPOSITORY_ROOT, get_stdout, run_cli_process, write_file
from tests.support.imports import iter_imports

QUERY = "mine a.txt -s 1 -g 1"


@pytest.fixture
def kernel_files(tmp_path, monkeypatch):
    """The cache files of one kernel, in a copy of the cache."""
    write_file("a.txt", "a b\n")
    get_stdout(QUERY)
    shutil.copytree(get_cache_directories()[-1], tmp_path / "kernels")
    monkeypatch.setenv("MRFSM_CACHE", str(tmp_path / "kernels"))
    files = list(Path("kernels").glob("*._compute_sort_keys.*"))
    assert files
    return files


def test_concurrent_runs_compile_the_same_kernel(kernel_files):
    for path in kernel_files:
        path.unlink()
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(run_cli_process, [QUERY] * 2)) == [(0, get_stdout(QUERY), "")] * 2
    assert any(path.exists() for path in kernel_files)


@pytest.mark.parametrize("fraction", [0, 0.5])
def test_truncated_cache_file_is_recompiled(kernel_files, fraction):
    for path in kernel_files:
        os.truncate(path, int(path.stat().st_size * fraction))
    assert run_cli_process(QUERY) == (0, get_stdout(QUERY), "")


def test_cache_write_error_names_mrfsm_cache(monkeypatch):
    write_file("a.txt", "a b\n")
    monkeypatch.setenv("MRFSM_CACHE", "a.txt/kernels")
    result = run_cli_process(QUERY)
    assert result.exit_code == 1 and "MRFSM_CACHE" in result.stderr


PROBE_MODULES = {
    "probe_constants": "OFFSET = 100\n",
    "probe_helper": """
from mrfsm import probe_constants
from mrfsm.jit.compiler import inline
@inline
def add_offset(value):
    return value + probe_constants.OFFSET
""",
    "probe_kernel": """
from mrfsm.jit.compiler import kernel
from mrfsm.probe_helper import (
    add_offset,
)
@kernel
def read_first(pair):
    return add_offset(pair.first)
""",
    "probe_main": """
import sys
from collections import namedtuple
from mrfsm.probe_kernel import read_first
Pair = namedtuple("Pair", "first second")
print(read_first(Pair(first=1, second=2)), int("numba" in sys.modules))
""",
}


def run_probe(**variables):
    """Return the probe kernel's result, and whether it was compiled."""
    environment = os.environ | {"MRFSM_CACHE": "kernels"} | variables
    command = [sys.executable, "-B", "-m", "mrfsm.probe_main"]
    value, has_compiled = map(int, subprocess.check_output(command, env=environment).split())
    return value, bool(has_compiled)


@pytest.fixture
def package_copy():
    """A copy of the package in the working directory, with one cached probe kernel."""
    shutil.copytree(PACKAGE_DIRECTORY, "mrfsm", ignore=shutil.ignore_patterns("__pycache__"))
    for name, source in PROBE_MODULES.items():
        write_file(f"mrfsm/{name}.py", source)
    assert run_probe() == (101, True)


@pytest.mark.usefixtures("package_copy")
@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("probe_constants.py", "100", "200", (201, True)),
        ("probe_helper.py", "value +", "2 * value +", (102, True)),
        ("probe_main.py", "first second", "second first", (101, True)),
        ("jit/pipeline.py", '"error_model": "numpy"', '"error_model": "python"', (101, True)),
        ("jit/pipeline.py", "numba.uintp", "numba.intp", (101, True)),
        ("cli/main.py", "internal error", "unexpected error", (101, False)),
    ],
)
def test_source_change_recompiles_exactly_the_dependent_kernels(path, old, new, expected):
    source = Path("mrfsm", path).read_text()
    assert old in source
    write_file(f"mrfsm/{path}", source.replace(old, new))
    assert run_probe() == expected


@pytest.mark.usefixtures("package_copy")
@pytest.mark.parametrize("variable", ["NUMBA_BOUNDSCHECK", "NUMBA_OPT"])
def test_compiler_setting_recompiles_kernels(variable):
    assert run_probe(**{variable: "1"}) == (101, True)


def test_dependency_scan_finds_every_eager_import():
    for path in PACKAGE_DIRECTORY.glob("**/*.py"):
        parts = path.relative_to(PACKAGE_DIRECTORY.parent).with_suffix("").parts
        dependencies = find_dependencies(".".join(parts).removesuffix(".__init__"))
        for name in iter_imports(path, include_lazy=False):
            if name.startswith("mrfsm."):
                assert {name, name.rpartition(".")[0]} & dependencies, f"{path} imports {name}"


def is_compiled(statement):
    return {"kernel", "inline"} & set(map(ast.unparse, getattr(statement, "decorator_list", [])))


def test_no_kernel_reads_a_lazy_import():
    kernel_count = 0
    for path in PACKAGE_DIRECTORY.glob("**/*.py"):
        statements = ast.parse(path.read_text()).body
        lazy_imports = [node for node in statements if getattr(node, "is_lazy", False)]
        lazy_names = {alias.asname or alias.name for node in lazy_imports for alias in node.names}
        for function in filter(is_compiled, statements):
            kernel_count += 1
            names = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
            assert not names & lazy_names, f"{function.name} in {path}"
    assert kernel_count > 100


def test_no_test_patches_a_constant_that_a_kernel_reads():
    """The patched value would be compiled into the cache, which later runs share."""
    kernel_names = set()
    for path in PACKAGE_DIRECTORY.glob("**/*.py"):
        for function in filter(is_compiled, ast.parse(path.read_text()).body):
            kernel_names |= {getattr(node, "id", getattr(node, "attr", "")) for node in ast.walk(function)}
    sources = "".join(path.read_text() for path in (REPOSITORY_ROOT / "tests").glob("**/*.py"))
    patched_names = set(re.findall(r'setattr\([^()]*?[".](_?[A-Z][A-Z_]+)"', sources))
    assert len(patched_names) > 20
    assert patched_names & kernel_names == set()
