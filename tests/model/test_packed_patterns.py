"""The packed form of patterns: its sort, its groups and its text."""

import json
import random

import numpy as np
import pytest

from mrfsm.arrays.ragged import Ragged
from mrfsm.model import packed_patterns
from mrfsm.model.packed_patterns import PackedPatterns
from mrfsm.model.patterns import PREFIX_END, Patterns
from mrfsm.writers.line_formatter import LineFormatter, get_json_delimiters

NAMES = ["", "a", "b" * 31, "c" * 33, "d" * 2000]


def create_chains(rng):
    """Return rows with chains, and the patterns and supports that they stand for."""
    rows, supports, expected = [], [], []
    for _ in range(rng.choice([0, 1, 200])):
        items, row = rng.choices(range(1, len(NAMES)), k=rng.choice([1, 2, 15, 16, 17, 40])), []
        # The first two supports collide in the hash table.
        supports.append(rng.choice([3, 3 + 2**20, 4, 10**18]))
        for length, item in enumerate(items, 1):
            row.append(item)
            if length == len(items) or rng.random() < 0.2:
                row.append(PREFIX_END)
                expected.append((items[:length], supports[-1]))
        rows.append(row[:-1])
    return Patterns(Ragged.from_lists(rows), np.array(supports, np.int64)), expected


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("sorts_by_support", [False, True])
def test_packed_chains_unpack_and_print_as_their_patterns(seed, sorts_by_support, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(packed_patterns, "MAX_GROUP_ITEM_COUNT", rng.choice([1, 100, 10**6]))
    chains, expected = create_chains(rng)
    if sorts_by_support:
        expected.sort(key=lambda pattern: -pattern[1])

    packed = PackedPatterns.from_patterns(chains, sorts_by_support)
    patterns = packed.unpack()
    text = LineFormatter(get_json_delimiters(False), Ragged.from_strings(NAMES)).format_packed(packed)

    assert list(zip(patterns.items.to_lists(), patterns.supports.tolist(), strict=True)) == expected
    assert packed.groups.single_item_counts.sum() == sum(len(items) == 1 for items, _ in expected)
    assert bytes(text).decode() == "".join(
        json.dumps({"pattern": [NAMES[item] for item in items], "support": support}) + "\n"
        for items, support in expected
    )
