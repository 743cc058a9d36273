"""N-grams, compared with a count of all substrings: pattern growth, and the suffix automaton for long patterns."""

import json
import random
from collections import Counter
from math import inf
from pathlib import Path

import pytest

from mrfsm.driver import ranges
from mrfsm.mining.base import Miner
from mrfsm.mining.gaps import long_ngrams, ngram_rewrite, ngram_search, search_mode
from mrfsm.mining.search import driver
from mrfsm.model import sorted_patterns
from tests.support.cli import get_stdout, run_mine, write_file
from tests.support.random_case import SEEDS
from tests.support.small_ranges import use_small_ranges


def write_repetitive_rows(rng):
    """Rows of periodic runs, and of parts of one document with a few substitutions."""
    alphabet = [f"i{index}" for index in range(rng.choice([2, 4, 30]))]
    document, rows = rng.choices(alphabet, k=40), []
    for _ in range(rng.randint(2, 6)):
        rows.append(document[rng.randrange(20) : rng.randint(21, 60)])
        rows[-1][rng.randrange(len(rows[-1]))] = rng.choice(alphabet)
        index = rng.choice([0, 10, 40])
        rows[-1][index:index] = alphabet[: rng.randint(1, 3)] * rng.choice([0, 2, 9])
    rows += rng.choices(rows, k=rng.randint(0, 2))
    write_file("in.txt", "".join(" ".join(row) + "\n" for row in rows))
    return rows


def count_substrings(rows, count, min_support, max_length, mode):
    supports = Counter()
    for row in rows:
        substrings = [tuple(row[begin:end]) for end in range(len(row) + 1) for begin in range(end)]
        supports.update(substrings if count == "occurrences" else set(substrings))
    frequent = {items: n for items, n in supports.items() if n >= min_support and len(items) <= max_length}
    redundant = {
        part
        for items, support in frequent.items()
        for part in (items[1:], items[:-1])
        if mode == "--maximal" or (mode == "--closed" and supports[part] == support)
    }
    return {" ".join(items): support for items, support in frequent.items() if items not in redundant}


def use_suffix_automaton(monkeypatch, rng):
    """Return whether the ties of the f-list will be permuted."""
    monkeypatch.setattr(search_mode, "_MAX_ENUMERATED_LENGTH", 0)
    monkeypatch.setattr(long_ngrams, "MIN_LENGTH", rng.choice([1, 2, 5]))
    monkeypatch.setattr(long_ngrams, "_BATCH_TOKEN_COUNT", rng.choice([1, 50, 10_000]))
    monkeypatch.setattr(long_ngrams, "_BATCH_ITEM_COUNT", rng.choice([30, 10_000]))
    monkeypatch.setattr(ngram_rewrite, "MAX_MEAN_RANGE_LENGTH", max_length := rng.choice([0, 32]))
    return max_length == 0


# Without the JIT, a case takes seconds.
@pytest.mark.parametrize("seed", [pytest.param(seed, marks=[pytest.mark.requires_jit] * (seed > 1)) for seed in SEEDS])
@pytest.mark.parametrize("mode", ["", "--closed", "--maximal"])
def test_ngrams_match_the_substring_counts(seed, mode, monkeypatch):
    rng, count = random.Random(seed), ["sequences", "occurrences"][seed % 2]
    rows, min_support, max_length = write_repetitive_rows(rng), rng.randint(1, 4), rng.choice([2, 5, 17, 18, inf, inf])
    query = f"in.txt -g 0 -s {min_support} -l {max_length} --count {count} {mode} -j {rng.choice([1, 5])}"
    monkeypatch.setattr(ngram_search, "MIN_CHAIN_LENGTH", rng.choice([1, 3, 12]))
    result = run_mine(query)
    assert result == count_substrings(rows, count, min_support, max_length, mode)

    if mode and result:
        expected = get_stdout(f"mine {query}")
        permutes_ties = use_suffix_automaton(monkeypatch, rng)
        assert get_stdout(f"mine {query} --summary summary.json") == expected
        assert ("reorder" in json.loads(Path("summary.json").read_text())["seconds"]) == permutes_ties


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.requires_jit
def test_long_ngrams_are_independent_of_ranges_and_keep_the_output_filters(seed, monkeypatch):
    rng = random.Random(seed)
    write_repetitive_rows(rng)
    options = rng.choice(["--closed", "--maximal", "--closed --top 5", "--closed --regex 'i1 .+'"])
    query = f"mine in.txt -g 0 -s 2 --count occurrences --min-length {rng.choice([1, 3])} {options}"
    expected = get_stdout(query)

    use_suffix_automaton(monkeypatch, rng)
    use_small_ranges(monkeypatch, 5, False, rng.choice([None, None, 100]))
    monkeypatch.setattr(ranges, "LENGTH_FACTOR", 2)
    assert get_stdout(query) == expected


@pytest.mark.parametrize(
    "command",
    [
        "mine",
        "mine --min-length 15",
        "mine --top 50",
        "mine --durations",
        "mine --output-format jsonl",
        "mine --output-format csv",
        "stats --pattern-counts",
    ],
)
@pytest.mark.requires_jit
def test_chains_do_not_change_the_output(command, monkeypatch):
    write_repetitive_rows(random.Random(5))
    query = f"{command} in.txt -g 0 {'-s 1' * command.startswith('mine')}"
    monkeypatch.setattr(ngram_search, "MIN_CHAIN_LENGTH", 1000)
    expected = get_stdout(query)

    monkeypatch.setattr(ngram_search, "MIN_CHAIN_LENGTH", 2)
    assert get_stdout(query) == expected
    monkeypatch.setattr(driver, "WORK_BUDGET", 500)
    monkeypatch.setattr(sorted_patterns, "MAX_IN_MEMORY_BYTES", 0)
    monkeypatch.setattr(sorted_patterns, "MIN_WINDOW_ITEMS", 150)
    assert get_stdout(f"{query} -j 7") == expected


def test_substrings_of_a_duplicate_sequence_are_stored_as_chains(monkeypatch):
    sequence, blocks, create_block = [f"i{index:02}" for index in range(60)], [], Miner.create_result_block
    write_file("in.txt", f"{' '.join(reversed(sequence))}\n" * 2)
    monkeypatch.setattr(
        Miner, "create_result_block", lambda self, block: blocks.append(block.patterns) or create_block(self, block)
    )
    assert len(run_mine("in.txt -s 2 -g 0")) == 60 * 61 // 2
    assert sum(block.size for block in blocks) <= 60 * ngram_search.MIN_CHAIN_LENGTH


@pytest.mark.parametrize("mode", ["--closed", "--maximal"])
@pytest.mark.parametrize("period", [1, 2, 7, 20_000])
@pytest.mark.requires_jit
def test_long_duplicate_sequence_is_condensed_without_its_substrings(mode, period):
    # The names ascend, which is the worst order for the rewrites.
    sequence = " ".join(f"i{index % period:05}" for index in range(20_000))
    write_file("in.txt", f"{sequence}\n" * 2)

    assert run_mine(f"in.txt -s 2 -g 0 {mode} --summary summary.json") == {sequence: 2}
    counts = json.loads(Path("summary.json").read_text())["counts"]
    assert counts["patterns_found"] <= 2 * 20_000
    assert counts["bytes_shuffled"] < 500 * 20_000
