"""Times mrfsm and query engines on the paths of 2 to 4 pages in a click log, and compares their results."""

import gzip
from functools import partial
from pathlib import Path
from typing import IO

from measure import DATA_DIRECTORY, ensure_file, measure_mrfsm, measure_process, print_header, print_row
lazy import numpy as np
lazy import pyarrow
lazy import pyarrow.csv as arrow_csv
lazy import pyarrow.parquet as parquet
lazy from generate import generate_batches

PEERS = ("ClickHouse", "DuckDB", "Polars")
# The event count, whether the rows are shuffled, the extension, and the support.
WORKLOADS = [
    (100_000, False, "csv", 5),
    (10_000_000, False, "parquet", 100),
    (10_000_000, False, "csv", 100),
    (10_000_000, False, "csv.gz", 100),
    (10_000_000, True, "csv", 100),
]
LOG_OPTIONS = "--sequence user --item page --time at -g 0 --min-length 2 -l 4"
_PAGE_COUNT = 3000


def run_event_logs(run_count: int, peer_python: Path) -> None:
    print_header("Log", "Patterns", "mrfsm", "Peak memory", *PEERS)
    script = str(Path(__file__).with_name("event_log_peer.py").resolve())
    for event_count, is_shuffled, extension, support in WORKLOADS:
        name = ensure_log(event_count, is_shuffled, extension)
        baseline, summary = measure_mrfsm(f"mine {name} {LOG_OPTIONS} -s {support} -o result.txt", run_count)
        ratios = []
        for peer in PEERS:
            (DATA_DIRECTORY / "peer.out").unlink(missing_ok=True)
            command = [str(peer_python.absolute()), script, peer, name, "peer.out", str(support)]
            ratio = measure_process(command, run_count).seconds / baseline.seconds
            is_different = _read_sorted_lines("peer.out") != _read_sorted_lines("result.txt")
            ratios.append(f"{ratio:.1f}x" + " (different result)" * is_different)
        print_row(
            name, f"{summary['patterns']:,}", f"{baseline.seconds:.2f} s", f"{baseline.megabytes:.0f} MB", *ratios
        )


def ensure_log(event_count: int, is_shuffled: bool, extension: str) -> str:
    name = f"log-{event_count}{'-shuffled' * is_shuffled}.{extension}"
    return ensure_file(name, partial(_write_log, event_count, is_shuffled, extension))


def _read_sorted_lines(name: str) -> list[bytes]:
    return sorted((DATA_DIRECTORY / name).read_bytes().splitlines())


def _write_log(event_count: int, is_shuffled: bool, extension: str, file: IO[bytes]) -> None:
    """Each user has one visit within a month, with distinct times."""
    batches, rng = list(generate_batches("clicks", event_count, _PAGE_COUNT, 0)), np.random.default_rng(0)
    lengths, pages = (
        np.concatenate([rows.get_lengths() for rows in batches]),
        np.concatenate([rows.values for rows in batches]),
    )
    users = np.repeat(np.arange(len(lengths)), lengths)
    positions = np.arange(len(users)) - (np.cumsum(lengths) - lengths)[users]
    seconds = 1_700_000_000 + rng.integers(0, 30 * 86400, len(lengths))[users] + 60 * positions
    order = rng.permutation(len(users)) if is_shuffled else np.argsort(seconds, kind="stable")
    table = pyarrow.table(
        {
            "user": pyarrow.array(f"user-{index}" for index in range(len(lengths))).take(users[order]),
            "page": pyarrow.array(f"/products/{rank}" for rank in range(_PAGE_COUNT + 1)).take(pages[order]),
            "at": pyarrow.array(seconds[order], "timestamp[s]"),
        }
    )
    if extension == "parquet":
        parquet.write_table(table, file)
        return
    with gzip.open(file, "wb", 6) if extension == "csv.gz" else file as stream:
        arrow_csv.write_csv(table, stream, arrow_csv.WriteOptions(quoting_style="none"))
