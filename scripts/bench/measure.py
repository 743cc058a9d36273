"""Process timing, data files and table output for the benchmark suites."""

import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from typing import IO, Any, NamedTuple

DATA_DIRECTORY = Path(os.environ.get("MRFSM_BENCH_DATA", Path(__file__).parents[2] / "build" / "bench"))
MRFSM_PATH = str(Path(sys.executable).with_name("mrfsm"))


class Measurement(NamedTuple):
    seconds: float
    megabytes: float


def measure_process(command: Sequence[str], run_count: int = 1, timeout: float = 3600) -> Measurement:
    """Return the median time and the peak memory. Raise `TimeoutError` if a run takes `timeout` seconds."""
    results = []
    for _ in range(max(run_count, 1)):
        with tempfile.TemporaryFile() as stderr_file:
            start = time.perf_counter()
            timeout_command = ["timeout", "--kill-after=5", str(timeout), *command]
            child = subprocess.Popen(timeout_command, cwd=DATA_DIRECTORY, stdout=subprocess.DEVNULL, stderr=stderr_file)
            _, status, usage = os.wait4(child.pid, 0)
            results.append(Measurement(time.perf_counter() - start, usage.ru_maxrss / 1024))
            if results[-1].seconds >= timeout:
                raise TimeoutError
            if status:
                stderr_file.seek(0)
                raise RuntimeError(f"{shlex.join(command)}: {stderr_file.read()[-500:].decode()}")
    seconds, megabytes = zip(*results, strict=True)
    return Measurement(statistics.median(seconds), max(megabytes))


def measure_mrfsm(arguments: str, run_count: int = 1) -> tuple[Measurement, dict[str, Any]]:
    """Time an mrfsm command after a warm-up run that compiles its kernels. Also return its --summary."""
    command = [MRFSM_PATH, *shlex.split(arguments), "--summary", "summary.json"]
    warmup = measure_process(command)
    result = measure_process(command, run_count) if run_count else warmup
    summary = json.loads((DATA_DIRECTORY / "summary.json").read_text())
    return result, summary["counts"] | {"seconds": summary["seconds"]}


def ensure_file(name: str, write: Callable[[IO[bytes]], object]) -> str:
    """Create the data file `name` with `write` unless it exists, and return `name`."""
    path = DATA_DIRECTORY / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        # In another process, because a child process inherits the peak memory figure of its parent.
        writer = get_context("fork").Process(target=_write_file, args=(path, write))
        writer.start()
        writer.join()
        assert writer.exitcode == 0, f"cannot create {path}"
    return name


def _write_file(path: Path, write: Callable[[IO[bytes]], object]) -> None:
    with path.with_suffix(".part").open("wb") as file:
        write(file)
    path.with_suffix(".part").rename(path)


def generate_sequences(profile: str, item_count: int, distinct_count: int = 0) -> str:
    command = [
        sys.executable,
        str(Path(__file__).with_name("generate.py")),
        profile,
        str(item_count),
        f"--distinct={distinct_count}",
    ]
    name = f"{profile}-{item_count}-{distinct_count}.{'csv' if profile == 'stream' else 'txt'}"
    return ensure_file(name, lambda file: subprocess.run(command, stdout=file, check=True))


def generate_word_hierarchy() -> str:
    """Create a hierarchy for the `text` profile, with 3 words per lemma and 17 classes of lemmas."""
    lines = (f"w{n:x}\tL{n // 3}\nL{n // 3}\tC{n // 3 % 17}\n".encode() for n in range(1, 200_001))
    return ensure_file("classes.tsv", lambda file: file.writelines(lines))


def write_alternate_lines(name: str, start: int) -> str:
    def write_lines(file: IO[bytes]) -> None:
        with (DATA_DIRECTORY / name).open("rb") as source:
            file.writelines(islice(source, start, None, 2))

    return ensure_file(f"{start}-{name}", write_lines)


def print_row(*values: object) -> None:
    print("|", " | ".join(map(str, values)), "|", flush=True)


def print_header(*values: str) -> None:
    print()
    print_row(*values)
    print_row("---", *["--:"] * (len(values) - 1))
