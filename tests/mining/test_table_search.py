"""The search on entry tables, compared with brute force and with the search that scans suffixes."""

import json
import random
from itertools import batched
from math import inf
from pathlib import Path

import pytest

from mrfsm.mining.gaps import entry_tables
from mrfsm.mining.search import workspace
from tests.support import reference
from tests.support.cli import get_stdout, run_mine, run_mine_as_itemsets, write_file
from tests.support.random_case import SEEDS, RandomCase


def limit_cell_count(monkeypatch, cell_count):
    monkeypatch.setattr(entry_tables, "CELLS_PER_ENTRY", 0)
    monkeypatch.setattr(entry_tables, "MAX_EXTRA_CELL_COUNT", cell_count)


def write_rows(rows):
    return write_file("in.txt", "".join(" ".join(row) + "\n" for row in rows))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("cell_count", [0, 400, 10**6])
def test_partitions_with_and_without_tables(seed, cell_count, monkeypatch):
    limit_cell_count(monkeypatch, cell_count)
    monkeypatch.setattr(workspace, "INITIAL_CAPACITY", 20)  # so that visits are repeated after a resize
    case = RandomCase(seed, seed % 2, "together" if seed % 3 == 2 else None).choose_constraint("length", 2, 4, inf, inf)
    case.choose_option("condensation", None, None, "closed", "maximal")
    assert run_mine_as_itemsets(case.arguments) == case.compute_expected()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("condensation", ["closed", "maximal"])
def test_insertions_into_sequences_without_repeated_items(seed, condensation):
    rng = random.Random(seed)
    rows = [sorted(rng.sample("abcdefg", rng.randint(2, 6)), key=lambda x: ord(x) + 3 * rng.random()) for _ in range(8)]
    rows += rng.choices(rows, k=3)
    database, support = list(map(reference.create_untimed_sequence, rows)), rng.randint(2, 4)
    expected = reference.mine_patterns(database, support=support, condensation=condensation)
    assert run_mine_as_itemsets([write_rows(rows), "-s", support, f"--{condensation}"]) == expected


def assert_matches_suffix_scans(query, monkeypatch):
    """Compare the output and the number of visited patterns, and return the number of reported ones."""

    def run_query():
        output = get_stdout(f"mine {query} --summary summary.json")
        return output, json.loads(Path("summary.json").read_text())["counts"]["patterns_found"]

    output, visited_count = run_query()
    limit_cell_count(monkeypatch, 0)
    assert (output, visited_count) == run_query()
    return output.count("\n")


def create_long_rows(item_count, repeated_count):
    rng, items = random.Random(repeated_count), [str(index + 1) for index in range(item_count)]
    rows = [rng.sample(items, rng.randint(1, 70)) for _ in range(40)]
    rows = [[*row, *rng.choices(items[:repeated_count], k=repeated_count // 3)] for row in rows]
    return rows + rows[:5]


@pytest.mark.parametrize("options", ["", "-l 2", "-l 3 -H h.tsv", "--closed", "--maximal"])
@pytest.mark.parametrize("repeated_count", [0, 3, 30])
@pytest.mark.requires_jit
def test_alphabet_and_sequences_of_several_blocks(options, repeated_count, monkeypatch):
    write_file("h.tsv", "".join(f"{item}\tP{item % 3}\n" for item in range(1, 10)))
    path = write_rows(create_long_rows(100, repeated_count))
    assert assert_matches_suffix_scans(f"{path} -s 5 {options}", monkeypatch) > 1000


@pytest.mark.parametrize("options", ["", "-l 2", "-l 4 -H h.tsv"])
@pytest.mark.requires_jit
def test_itemsets_of_several_blocks(options, monkeypatch):
    write_file("h.tsv", "".join(f"{item}\t{1000 + item % 3}\n" for item in range(1, 10)))
    rows = ([" ".join(itemset) for itemset in batched(row, 12, strict=False)] for row in create_long_rows(100, 60))
    path = write_file("in.spmf", "".join(" -1 ".join(row) + " -1 -2\n" for row in rows))
    assert assert_matches_suffix_scans(f"{path} -s 6 {options}", monkeypatch) > 1000


@pytest.mark.parametrize("mode", ["--closed", "--maximal"])
@pytest.mark.requires_jit
def test_item_sets_share_bits_in_a_large_alphabet(mode, monkeypatch):
    rng, items = random.Random(1), [str(index) for index in range(600)]
    rows = [items, items, *(sorted(rng.sample(items, 30), key=int) for _ in range(10))]
    assert assert_matches_suffix_scans(f"{write_rows(rows)} -s 3 {mode}", monkeypatch) >= 10


@pytest.mark.parametrize("mode", ["", "--closed", "--maximal"])
@pytest.mark.requires_jit
def test_supports_of_several_runs_of_postings(mode, monkeypatch):
    rng = random.Random(1)
    rows = [rng.choices("abcdefgh", range(1, 9), k=rng.randint(1, 12)) for _ in range(1000)]
    assert assert_matches_suffix_scans(f"{write_rows(rows + rows[:1] * 600)} -s 100 {mode}", monkeypatch) > 50


@pytest.mark.parametrize("mode", ["", "--closed"])
@pytest.mark.requires_jit
def test_supports_exceed_16_bits(mode):
    write_file("in.txt", "a b a\n" * 70_000 + "b a\n" * 600)
    closed = {"b a": 70_600, "a b a": 70_000}
    others = {"a": 70_600, "b": 70_600, "a a": 70_000, "a b": 70_000}
    assert run_mine(f"in.txt -s 2 {mode}") == (closed if mode else closed | others)


@pytest.mark.parametrize("length", [2**15 - 2, 2**15 - 1, 2**15, 2**16 + 1])
@pytest.mark.requires_jit
def test_positions_around_16_bits(length):
    write_file("in.txt", "a " * (length - 2) + "b c\nb c a\n")
    assert run_mine("in.txt -s 2 --closed") == {"a": 2, "b c": 2}
