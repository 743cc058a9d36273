"""Benchmarks of the options of `mine` and of extreme input shapes, to find the slowest case."""

import gzip
import shutil
from collections.abc import Iterable, Iterator

from measure import (
    DATA_DIRECTORY,
    ensure_file,
    generate_sequences,
    generate_word_hierarchy,
    measure_mrfsm,
    print_header,
    print_row,
)


def run_features(run_count: int) -> None:
    print_header("Case", "Patterns", "Seconds", "MB")
    for name, arguments in _iter_cases():
        result, summary = measure_mrfsm(arguments, run_count)
        print_row(name, f"{summary['patterns']:,}", f"{result.seconds:.2f}", f"{result.megabytes:.0f}")


def run_scaling(run_count: int) -> None:
    print_header("Case", "Patterns", "One worker", "Two workers", "MB")
    for name, arguments in [
        ("start-up", f"{generate_sequences('text', 100)} -s 2 -g 1"),
        ("10M items", f"{generate_sequences('text', 10**7)} -s 10 -g 1 -l 5"),
        ("100M items", f"{generate_sequences('text', 10**8)} -s 100 -g 1 -l 5"),
        ("four letters", f"{generate_sequences('dna', 2_000_000)} -s 1000 -l 8"),
        ("hierarchy", f"{generate_sequences('text', 10**7)} -H {generate_word_hierarchy()} -s 200 -g 1 -l 5"),
    ]:
        (one_worker, _), (two_workers, summary) = (
            measure_mrfsm(f"mine {arguments} -j {count}", run_count) for count in (1, 2)
        )
        print_row(
            name,
            f"{summary['patterns']:,}",
            f"{one_worker.seconds:.2f} s",
            f"{two_workers.seconds:.2f} s",
            f"{two_workers.megabytes:.0f}",
        )


def _iter_cases() -> Iterator[tuple[str, str]]:
    text, small_text = generate_sequences("text", 10**7), generate_sequences("text", 10**6)
    gap, query = "-g 1 -l 5", f"{text} -s 10 -g 1 -l 5"
    yield "10M items", f"mine {query}"
    yield "from .gz", f"mine {_compress_file(text)} -s 10 {gap}"
    yield "`--closed`", f"mine {query} --closed"
    yield "`--top 1000`", f"mine {text} --top 1000 {gap}"
    yield "`--top 100000 --min-length 3`", f"mine {text} --top 100000 --min-length 3 {gap}"
    yield "the same gap as `--pattern`", f"mine {text} -s 10 -p '(.)[.?(.)]{{0,4}}'"
    yield "`--regex`", f"mine {query} --regex '(w1|w2) .+'"
    yield "1M items, hierarchy of 3 levels", f"mine {small_text} -H {generate_word_hierarchy()} -s 50 {gap}"
    deep_hierarchy = _write_lines("deep.tsv", (f"w{n:x}\tw{n + 1:x}" for n in range(1, 200_000) if n % 50))
    yield "1M items, hierarchy of 50 levels", f"mine {small_text} -H {deep_hierarchy} -s 5000 -g 0 -l 2"
    flat_hierarchy = _write_lines("wide.tsv", (f"w{n:x}\tALL" for n in range(2_000_000)))
    yield "1M items, a parent of 2M children", f"mine {small_text} -H {flat_hierarchy} -s 20 {gap}"
    yield "10M items, 2M distinct", f"mine {generate_sequences('text', 10**7, 10**7)} -s 10 {gap}"
    yield "2M items of four letters", f"mine {generate_sequences('dna', 2_000_000)} -s 100 -g 1 -l 9"
    one_sequence = ensure_file(
        "one-line.txt", lambda file: file.write((DATA_DIRECTORY / small_text).read_bytes().replace(b"\n", b" "))
    )
    yield "one sequence of 1M items", f"mine {one_sequence} -s 1 -g 1 -l 3"
    one_item_sequences = ensure_file(
        "one-item.txt", lambda file: file.write((DATA_DIRECTORY / small_text).read_bytes().replace(b" ", b"\n"))
    )
    yield "1M sequences of one item", f"mine {one_item_sequences} -s 2"
    yield "10,000 files", f"mine {_split_into_files(small_text)} -s 5 {gap}"


def _write_lines(name: str, lines: Iterable[str]) -> str:
    return ensure_file(name, lambda file: file.writelines(f"{line}\n".encode() for line in lines))


def _iter_sequences(name: str) -> Iterator[list[str]]:
    with (DATA_DIRECTORY / name).open() as file:
        yield from map(str.split, file)


def _compress_file(name: str) -> str:
    with (DATA_DIRECTORY / name).open("rb") as source:
        return ensure_file(f"{name}.gz", lambda file: file.write(gzip.compress(source.read(), 1)))


def _split_into_files(name: str) -> str:
    directory = DATA_DIRECTORY / "files"
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    for index, items in enumerate(_iter_sequences(name)):
        with (directory / f"{index % 10_000}.txt").open("a") as file:
            print(*items, file=file)
    return directory.name
