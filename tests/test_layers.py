"""Imports point one way, and a run loads only what it needs."""

import configparser
import subprocess
import sys
from pathlib import Path

import pytest

from mrfsm.build_info import PACKAGE_DIRECTORY, list_package_files
from tests.support.cli import write_file
from tests.support.imports import iter_imports

# A package or module imports only from itself and those after it.
LAYERS = """
    __init__ __main__ cli api warmup analysis converters driver runners jobs
    readers writers mining expressions model storage arrays jit
    task_threads worker_pool monitor memory query hierarchies signals
    optional_dependencies deferred_imports build_info version limits errors
""".split()  # noqa: SIM905


def test_modules_import_only_from_lower_layers():
    layers = {path: Path(path.relative_to(PACKAGE_DIRECTORY).parts[0]).stem for path in list_package_files()}
    layers = {path: layer for path, layer in layers.items() if path.suffix == ".py"}
    assert set(layers.values()) <= set(LAYERS), "each module needs an entry in LAYERS"
    upward = {
        f"{path.relative_to(PACKAGE_DIRECTORY)} imports {name}"
        for path, layer in layers.items()
        for name in iter_imports(path)
        # A registry imports nothing heavy eagerly, so that the options can list its names.
        if name.startswith("mrfsm.")
        and ".registry." not in name
        and LAYERS.index(name.split(".")[1]) < LAYERS.index(layer)
    }
    assert upward == set()


def test_every_package_is_installed():
    setup = configparser.ConfigParser()
    setup.read(Path(__file__).parents[1] / "setup.cfg")
    directories = {path.parent for path in list_package_files() if path.suffix == ".py"}
    packages = {".".join(directory.relative_to(PACKAGE_DIRECTORY.parent).parts) for directory in directories}
    assert set(setup["options"]["packages"].split()) == packages


@pytest.mark.parametrize(
    ("arguments", "expected", "forbidden"),
    [
        ("--help", "click", "numpy llvmlite mrjob pyarrow lark"),
        ("mine --help", "click", "numpy llvmlite mrjob pyarrow lark"),
        (
            "mine a.txt -s 1 -g 1 -H demo -o a.jsonl",
            "llvmlite",
            "numba pyarrow pandas lark boto3 botocore yaml ssl",
        ),
        ("mine a.csv -s 1 --sequence id --item item", "llvmlite", "numba pandas lark boto3 botocore"),
    ],
)
def test_run_imports_only_required_libraries(arguments, expected, forbidden):
    write_file("a.txt", "a b\n"), write_file("a.csv", "id,item\n1,a\n")
    command = [sys.executable, "-X", "importtime", "-m", "mrfsm", *arguments.split()]
    subprocess.run(command, capture_output=True, check=True)  # compiles the kernels
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert loaded & {expected, *forbidden.split()} == {expected}
