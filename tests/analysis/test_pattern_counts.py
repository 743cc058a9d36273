"""`stats --pattern-counts`, compared with the results of `mine`."""

import random

import pytest

import mrfsm
from mrfsm.analysis import pattern_counts
from mrfsm.model.patterns import PatternCount
from mrfsm.storage.spool import Spool
from tests.support.cli import get_stdout, run_expecting_error, run_mine, write_file

SEQUENCES = [random.Random(seed).choices("abcdef", [8, 8, 8, 8, 2, 1], k=1 + seed % 7) for seed in range(60)]


@pytest.fixture(autouse=True)
def write_inputs(tmp_path):
    write_file(tmp_path / "in.txt", "".join(" ".join(row) + "\n" for row in SEQUENCES))
    write_file(tmp_path / "h.tsv", "a\tP\nb\tP\nb\tQ\n")


def get_count_rows(arguments):
    heading, *lines = get_stdout(f"stats --pattern-counts {arguments}").split("\n\n")[-1].splitlines()
    assert heading.split() == ["-s", "support", "patterns"]
    return [line.replace(",", "").split(maxsplit=3) for line in lines]


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-g 1 -l 3 --min-length 2 -H h.tsv",
        "--maximal",
        "--closed -g 1 -j 5",
        "--count occurrences --window 3",
        "-p '(a) .* (.)'",
        "-g 0 --regex 'a .+' --algorithm re-hackle",
    ],
)
def test_counts_are_those_of_mine(options):
    rows = get_count_rows(f"in.txt {options} --timeout 1h")
    supports = [int(support) for _, support, _ in rows]
    assert len(rows) > 3 and supports == sorted(set(supports), reverse=True) and supports[-1] == 2
    assert [int(count) for *_, count in rows] == [len(run_mine(f"in.txt {options} -s {share}")) for share, *_ in rows]


def test_long_closed_ngrams_are_counted():
    write_file("long.txt", (" ".join(f"i{index}" for index in range(300)) + "\n") * 2 + "i1 i2\n")
    assert get_count_rows("long.txt -g 0 --closed --timeout 1h") == [["100%", "3", "1"], ["60%", "2", "2"]]


def test_mine_job_writes_only_counts(monkeypatch):
    written_types, write = set(), Spool.write
    monkeypatch.setattr(
        Spool, "write", lambda self, key, value: written_types.add(type(value).__name__) or write(self, key, value)
    )
    get_count_rows("in.txt --timeout 1h")
    assert PatternCount.__name__ in written_types and "ResultBlock" not in written_types


def test_support_is_the_last_threshold_and_top_only_lists_items():
    assert get_count_rows("in.txt -s 7 --top 1 --timeout 1h")[-1] == ["7", "7", str(len(run_mine("in.txt -s 7")))]


def test_table_ends_at_the_pattern_bound(monkeypatch):
    monkeypatch.setattr(pattern_counts, "MAX_PATTERN_COUNT", 20)
    *rows, last_row = get_count_rows("in.txt --timeout 1h")
    assert last_row[2:] == ["?", "more than 20"] and int(rows[-1][2]) < 20 < len(run_mine(f"in.txt -s {last_row[0]}"))

    *rows, last_row = get_count_rows("in.txt --closed --timeout 1h")
    assert int(rows[-1][2]) < 20 <= int(last_row[2])


def test_table_ends_at_max_patterns():
    assert get_count_rows("in.txt --max-patterns 20 --timeout 1h")[-1][2:] == ["?", "the search exceeds --max-patterns"]


def test_default_timeout_ends_the_table_after_the_first_search(monkeypatch):
    monkeypatch.setattr(pattern_counts, "_FIRST_SEARCH_TIMEOUT_SECONDS", 3600)
    monkeypatch.setattr(pattern_counts, "DEFAULT_TIMEOUT_SECONDS", -1)
    first_row, last_row = get_count_rows("in.txt")
    assert int(first_row[2]) > 0 and last_row[2:] == ["?", "not counted within --timeout"]


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ("-g 1", "--gap needs --pattern-counts"),
        ("--closed", "--closed needs --pattern-counts"),
        ("--pattern-counts --closed --maximal", "--closed cannot be used with --maximal"),
    ],
)
def test_invalid_options_are_rejected(options, expected_message):
    assert expected_message in run_expecting_error(f"stats in.txt {options}")


def test_python_keyword():
    rows = mrfsm.stats(SEQUENCES, pattern_counts=True, gap=0, timeout="1h").pattern_counts
    assert rows and [row.patterns for row in rows] == [
        len(mrfsm.mine(SEQUENCES, support=row.support, gap=0)) for row in rows
    ]
    assert mrfsm.stats(SEQUENCES).pattern_counts == ()
