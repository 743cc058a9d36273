"""The anchored search on inputs with more items and longer windows than those of the random cases."""

import random

import pytest

from mrfsm.mining.search import workspace
from tests.support import reference
from tests.support.cli import get_stdout, run_mine, run_mine_as_itemsets, write_file

ITEMS = [f"i{index}" for index in range(220)]


def write_random_input(seed, row_count, max_length):
    """Every item is frequent, so the pivots span several words of window masks, and exceed them."""
    rng = random.Random(seed)
    weights = [1 / (rank + 20) for rank in range(len(ITEMS))]
    rows = [rng.choices(ITEMS, weights, k=rng.randint(1, max_length)) for _ in range(row_count)]
    rows += [ITEMS[index : index + 4] for index in range(0, len(ITEMS), 4)] * 2 + rng.choices(rows, k=5)
    write_file("in.txt", "".join(" ".join(row) + "\n" for row in rows))
    parents = {item: [f"P{index % 3}"] for index, item in enumerate(ITEMS[::4])}
    write_file("h.tsv", "".join(f"{item}\t{parent}\n" for item, (parent,) in parents.items()))
    return list(map(reference.create_untimed_sequence, rows)), parents


@pytest.mark.parametrize(("gap", "has_hierarchy"), [(1, False), (9, False), (17, False), (0, True), (5, True)])
def test_supports_match_reference(gap, has_hierarchy, monkeypatch):
    monkeypatch.setattr(workspace, "INITIAL_CAPACITY", 20)
    database, parents = write_random_input(gap, 20, 24)
    expected = reference.mine_patterns(database, parents=parents if has_hierarchy else {}, support=2, gap=gap, length=3)
    assert run_mine_as_itemsets(f"in.txt -s 2 -g {gap} -l 3" + " -H h.tsv" * has_hierarchy) == expected


@pytest.mark.requires_jit
@pytest.mark.parametrize("options", ["-g 2 -l 4", "-g 3 -l 4 --closed", "-g 1 -l 5 -H h.tsv --maximal", "-g 20 -l 3"])
def test_output_order_is_that_of_the_general_search(options):
    write_random_input(0, 400, 40)
    # A window that no sequence exceeds selects the general search.
    assert get_stdout(f"mine in.txt -s 2 {options}") == get_stdout(f"mine in.txt -s 2 {options} --window 100")


@pytest.mark.requires_jit
def test_supports_exceed_16_bits():
    write_file("in.txt", "a b c x\n" * 70_000)
    supports = run_mine("in.txt -s 70000 -g 1 -l 3 --min-length 3")
    assert supports == dict.fromkeys(["a b c", "a b x", "a c x", "b c x"], 70_000)
