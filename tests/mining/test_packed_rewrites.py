"""Rewrites are unchanged by the shuffle format, in each of its token encodings."""

import numpy as np
import pytest

from mrfsm.arrays import serialization
from mrfsm.arrays.ragged import Ragged
from mrfsm.mining.packed_rewrites import pack_rewrites, unpack_partitions
from mrfsm.mining.partitions import Rewrites


def create_rewrites(rows_by_pivot):
    """Each row is its tokens and its weight."""
    tokens, weights = zip(*(row for rows in rows_by_pivot.values() for row in rows), strict=True)
    pivots, counts = np.array([list(rows_by_pivot), list(map(len, rows_by_pivot.values()))], np.int32)
    return Rewrites(pivots, counts, Ragged.from_lists(tokens), np.array(weights, np.int32))


@pytest.mark.parametrize("pivot", [3, 253, 254, 65_533, 65_534, 2**31 - 4])
@pytest.mark.parametrize("other_tokens", [[0, 1], [0, -1, -127, -128, -129, 127, 128], [-32_769, 32_767, 32_768]])
def test_parts_are_grouped_by_pivot(pivot, other_tokens):
    first = {pivot: [([pivot], 1), ([*other_tokens, pivot], -1)], pivot + 2: [([pivot + 2, 0, pivot], 2**31 - 1)]}
    second = {pivot: [([pivot, *other_tokens, pivot], 300)]}
    blocks = [serialization.serialize(pack_rewrites(create_rewrites(part))) for part in (first, second)]

    partitions = unpack_partitions(list(map(serialization.deserialize, blocks)), pivot - 1, pivot + 3)

    rows = list(zip(partitions.tokens.to_lists(), partitions.weights.tolist(), strict=True))
    actual = [[rows[row] for row in members] for members in partitions.members.to_lists()]
    assert actual == [[], first[pivot] + second[pivot], [], first[pivot + 2]]


def test_high_pivots_and_blanks_take_at_most_one_byte():
    rewrites = create_rewrites({10**6: [([10**6, 0, 0, 5] * 100, 1)]})
    # A quarter of a byte for each token, and one for the pivot and for 5.
    assert len(pack_rewrites(rewrites).encoded_bytes) < 400 // 4 + 200 + 20


def test_split_skips_empty_ranges():
    rewrites = create_rewrites({1: [([1], 1)], 5: [([5, 2], 2), ([5], 3)], 6: [([6], 4)]})
    parts = rewrites.split_at_pivots(np.array([2, 5, 7, 9]))
    assert [(index, part.pivots.tolist(), part.tokens.to_lists(), part.weights.tolist()) for index, part in parts] == [
        (0, [1], [[1]], [1]),
        (2, [5, 6], [[5, 2], [5], [6]], [2, 3, 4]),
    ]
