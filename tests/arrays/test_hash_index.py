"""`HashIndex` against a Python dictionary."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mrfsm.arrays.byte_ranges import ByteRanges
from mrfsm.arrays.hash_index import HASH_MULTIPLIER, HashIndex, hash_bytes
from mrfsm.arrays.ragged import Ragged
from tests.support.jit import compile_uncached, skip_without_jit

# Rows that differ only in their length, in NUL bytes, or next to a word boundary.
STRINGS = st.lists(
    st.builds(lambda length, suffix: "a" * length + suffix, st.integers(0, 17), st.text("a\0", max_size=2))
)


def check_index(rows, queries, to_ragged, expected_distinct_count=None):
    codes = {row: code for code, row in enumerate(dict.fromkeys(rows))}
    first_rows = {row: index for index, row in reversed(list(enumerate(rows)))}

    index = HashIndex(to_ragged(rows), expected_distinct_count)

    assert index.codes.tolist() == [codes[row] for row in rows]
    assert index.first_row_indexes.tolist() == [first_rows[row] for row in codes]
    assert index.find_codes(to_ragged(queries)).tolist() == [codes.get(query, -1) for query in queries]


@given(STRINGS, STRINGS, st.sampled_from([None, 0, 1, 1000]))
def test_strings_get_codes_in_order_of_first_occurrence(rows, queries, expected_distinct_count):
    check_index(rows, rows + queries, Ragged.from_strings, expected_distinct_count)


@given(st.lists(st.lists(st.integers(-1, 1), max_size=5).map(tuple)))
def test_integer_rows_are_compared_by_all_their_bytes(rows):
    check_index(rows[::2], rows, Ragged.from_lists)


@skip_without_jit
def test_table_of_long_rows_grows_repeatedly():
    rows = [f"item number {index % 70_000}" for index in range(100_000)]
    check_index(rows, ["item number 69999", "item number 70000"], Ragged.from_strings, expected_distinct_count=1)


def test_rows_with_equal_hashes_get_different_codes():
    def mix_word(word):
        product = (np.array([word]) * HASH_MULTIPLIER)[0]
        return product ^ product >> 29

    # The second word of each row cancels the first, so both rows hash like the empty row.
    words = np.array([1, mix_word(1), 2, mix_word(2)])
    rows = Ragged(words, np.array([0, 2, 4, 4]))
    ranges, compute_hash = (
        ByteRanges.from_ragged(rows),
        compile_uncached(lambda words, begin, end: hash_bytes(words, begin, end)),
    )
    assert len({compute_hash(ranges.words, *bounds) for bounds in zip(ranges.begins, ranges.ends, strict=True)}) == 1

    assert HashIndex(rows).codes.tolist() == [0, 1, 2]
