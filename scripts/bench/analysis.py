"""The cost of occurrence counts, durations, significance tests and comparisons, relative to plain mining."""

import statistics
from collections.abc import Iterator

from measure import generate_sequences, measure_mrfsm, print_header, print_row, write_alternate_lines

_STREAM_OPTIONS = "--item event --time at --count occurrences --window 5m -l 3"


def run_analysis(run_count: int) -> None:
    """The two commands of a row alternate, and the ratio is the median over the pairs of runs."""
    print_header("Case", "Patterns", "`mine`", "Rows or tests", "Ratio")
    for name, baseline_arguments, arguments in _iter_cases():
        pairs = [
            [measure_mrfsm(f"{each} -o result.txt", 0) for each in (baseline_arguments, arguments)]
            for _ in range(run_count + 1)
        ][bool(run_count) :]
        (_, baseline_counts), (_, counts) = pairs[0]
        row_count = next(counts[key] for key in ("patterns_tested", "rules_tested", "patterns") if key in counts)
        print_row(
            name,
            f"{baseline_counts['patterns']:,}",
            f"{statistics.median(baseline.seconds for (baseline, _), _ in pairs):.2f} s",
            f"{row_count:,}",
            f"{statistics.median(result.seconds / baseline.seconds for (baseline, _), (result, _) in pairs):.2f}",
        )


def run_stream(run_count: int) -> None:
    print_header("Events", "Patterns", "One worker", "Two workers", "MB with two")
    for event_count in (10**6, 10**8):
        arguments = f"mine {generate_sequences('stream', event_count)} {_STREAM_OPTIONS} -s 100 -o result.txt"
        (one_worker, _), (two_workers, counts) = (measure_mrfsm(f"{arguments} -j {n}", run_count) for n in (1, 2))
        seconds = (f"{result.seconds:.1f} s" for result in (one_worker, two_workers))
        print_row(f"{event_count:,}", f"{counts['patterns']:,}", *seconds, f"{two_workers.megabytes:.0f}")


def _iter_cases() -> Iterator[tuple[str, str, str]]:
    text, small_text = generate_sequences("text", 10**7), generate_sequences("text", 10**6)
    clicks = generate_sequences("clicks", 600_000)
    for name, query in [
        ("10M items", f"{text} -s 3 -g 0 -l 10"),
        ("10M items", f"{text} -s 10 -g 1 -l 5"),
        ("10M items", f"{text} -s 50 --window 6 -l 4"),
        ("1M items", f"{small_text} -s 40"),
    ]:
        yield _describe_case("--count occurrences", name, query), f"mine {query}", f"mine {query} --count occurrences"
    for name, query in [
        ("1M items", f"{small_text} -s 5 -g 1 -l 5"),
        ("10M items", f"{text} -s 24 -g 1 -l 5"),
        ("clicks", f"{clicks} -s 150"),
    ]:
        yield _describe_case("--durations", name, query), f"mine {query}", f"mine {query} --durations"
    for name, path, options in [
        ("1M items", small_text, "-s 20 -g 1 -l 4"),
        ("10M items", text, "-s 3 -g 1 -l 5"),
        ("clicks", clicks, "-s 50"),
    ]:
        query, (first, second) = f"{path} {options}", (write_alternate_lines(path, start) for start in (0, 1))
        yield _describe_case("rules --significant", name, query), f"mine {query}", f"rules {query} --significant"
        yield _describe_case("compare", name, query), f"mine {query}", f"compare {first} --baseline {second} {options}"


def _describe_case(feature: str, name: str, query: str) -> str:
    return f"`{feature}`, {name}, `{query.partition(' ')[2]}`"
