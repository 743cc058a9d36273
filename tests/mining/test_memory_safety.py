"""Kernels normally run without bounds checks. These tests run them with checks, in subprocesses."""

import importlib
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from mrfsm.jit.cache import get_cache_directories
from mrfsm.mining.gaps.time_constraints import _scan_times
from mrfsm.mining.search import workspace
from mrfsm.model.sequences import Times
from mrfsm.warmup import compile_all_kernels
from tests.support.cli import REPOSITORY_ROOT, get_stdout, write_file

EVENT_LOG = "events.csv --sequence user --item item --time time"
QUERIES = [
    "in.txt -s 5 -g 1 -l 6",
    "in.txt -s 20 -l 5 -H h.tsv",
    "in.txt -s 40 --closed",
    "in.txt -s 2 -g 0 --maximal",
    "in.txt -s 100 -H h.tsv --maximal",
    "in.txt -s 5 -g 1 -l 4 -H h.tsv --closed",
    "in.txt -s 5 -l 5 --regex 'a .+ b'",
    "in.txt -s 5 -g 2 --regex 'a .{1,3} b' --closed",
    "in.txt -s 5 --window 4 --regex 'a .{1,3} b'",
    "in.txt -s 5 -g 0 --regex 'a .+ b' --algorithm re-hackle",
    "in.txt -s 5 -g 1 -l 4 --algorithm bfs",
    "in.txt -s 5 -H h.tsv -p 'a (.^)[.?(.^)]{1,2}' --algorithm desq-dfs",
    "in.txt -s 5 -H h.tsv -p 'a (.^)[.?(.^)]{1,2}' --algorithm desq-count",
    "in.txt --top 100 -g 1",
    f"{EVENT_LOG} -s 60 -H h.tsv --closed",
    f"{EVENT_LOG} -s 10 -l 4 --time-gap 2s --window 5s --maximal",
    "in.txt -s 20 -g 2 -l 4 -H h.tsv --count occurrences --durations",
    "in.txt -s 20 -l 4 --count occurrences --durations",
    f"{EVENT_LOG} -s 10 -l 3 --min-time-gap 2s --window 5s --durations",
]


def run_python(arguments, directory, **variables):
    environment = os.environ | variables | {"PYTHONPATH": str(REPOSITORY_ROOT)}
    process = subprocess.run(
        [sys.executable, *arguments], cwd=directory, env=environment, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stdout[-4000:] + process.stderr[-4000:]


def test_kernels_with_jit_disabled():
    """Unlike numba's bounds checks, this also covers the vector loads and stores."""
    options = ["-qx", "-Wignore:overflow encountered in scalar multiply", "-pno:cacheprovider", "-mnot requires_jit"]
    files = [
        "test_anchored_search.py",
        "test_packed_rewrites.py",
        "test_gap_mining.py",
        "test_matcher.py",
        "test_ngrams.py",
        "test_rewrites.py",
        "test_table_search.py",
    ]
    run_python(["-m", "pytest", *options, *files], Path(__file__).parent, NUMBA_DISABLE_JIT="1", MRFSM_TEST_SEEDS="8")


def test_every_kernel_with_bounds_checks(tmp_path):
    cache_directory = get_cache_directories()[-1] / "bounds-checked"
    run_python(["-m", __name__], tmp_path, NUMBA_BOUNDSCHECK="1", MRFSM_CACHE=str(cache_directory))


def find_kernels():
    kernels = {}
    for path in (REPOSITORY_ROOT / "mrfsm").rglob("*.py", recurse_symlinks=True):
        module_name = ".".join(path.relative_to(REPOSITORY_ROOT).with_suffix("").parts)
        for name in re.findall(r"^@kernel\ndef (\w+)", path.read_text(), re.MULTILINE):
            kernels[f"{module_name}.{name}"] = getattr(importlib.import_module(module_name), name)
    return kernels


def run_every_kernel():
    """The main function of the subprocess with bounds checks."""
    compile_all_kernels()
    rng = random.Random(1)
    rows = [rng.choices("abcdef", [8, 8, 8, 8, 2, 1], k=rng.randint(1, 14)) for _ in range(400)]
    events = (
        f'{user},"{item}",2020-01-13 10:00:0{rng.randint(0, 9)}\n' for user, row in enumerate(rows) for item in row
    )
    write_file("in.txt", "".join(" ".join(row) + "\n" for row in rows))
    write_file("events.csv", "user,item,time\n" + "".join(events))
    write_file("h.tsv", "a\tP\nb\tP\nb\tQ\ne\tQ\n")
    workspace.INITIAL_CAPACITY = 20  # so that the searches reach the end of their buffers
    for query in QUERIES:
        assert get_stdout(f"mine {query} -j 3"), query
    assert get_stdout(f"rules {EVENT_LOG} -s 10 -l 4 --time-gap 2s --count occurrences --significant --alpha 1")

    kernels = find_kernels()
    assert _scan_times in kernels.values()
    unused_kernels = [name for name, dispatcher in kernels.items() if not dispatcher.signatures]
    assert not unused_kernels, f"no query calls {unused_kernels}"
    # Verify that the checks are active: the output is a view that is one element too short.
    positions = np.arange(2)
    with pytest.raises(IndexError):
        _scan_times(Times(positions, positions), np.array([0, 2], np.int32), 0, 0, np.zeros(2, np.int32)[:1])


if __name__ == "__main__":
    run_every_kernel()
