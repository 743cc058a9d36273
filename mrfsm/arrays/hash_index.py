"""Deduplication and lookup of rows, such as item names or patterns, in a hash table with linear probing.

Each row has a key of two words. The key of a row of up to 15 bytes is the row itself, so a lookup compares no text.
"""

from typing import NamedTuple

import numpy as np

from mrfsm.arrays.byte_ranges import WORD_BYTES, ByteRanges
from mrfsm.arrays.ragged import Ragged, group_by_key
from mrfsm.jit.compiler import Array, allocate_struct_array, inline, int64, kernel, make_struct_dtype
from mrfsm.jit.simd import prefetch

HASH_MULTIPLIER = -0x61C8864680B583EB  # 2**64 divided by the golden ratio. It is odd, so multiplication is injective.
_BATCH_ROW_COUNT = 128
_MAX_CACHED_KEY_COUNT = 1 << 17  # A smaller table needs no prefetch of its keys.
_TAG_BITS = 31
_CODE_MASK = 2**32 - 1
_LONG_ROW = -1  # the second word of a key whose first word is the hash of the row
_KEY_DTYPE = make_struct_dtype(first_word=np.int64, second_word=np.int64)


class _Table(NamedTuple):
    slots: Array  # 0 if empty, else the key's tag in the high half and its code plus one in the low half
    keys: Array  # by code; half as many as there are slots
    rows: ByteRanges
    first_rows: Array  # by code


class _Batch(NamedTuple):
    """Consecutive rows whose slots are being prefetched."""

    keys: Array
    tags: Array

    @classmethod
    def allocate(cls) -> _Batch:
        return cls(allocate_struct_array(_BATCH_ROW_COUNT, _KEY_DTYPE), np.empty(_BATCH_ROW_COUNT, np.int64))


class HashIndex:
    """Assigns the codes 0, 1, ... to distinct rows, in order of first occurrence.

    `codes` is the code of each row, and `first_row_indexes` the first row with each code.
    """

    def __init__(self, rows: Ragged | ByteRanges, expected_distinct_count: int | None = None) -> None:
        rows = ByteRanges.from_ragged(rows) if isinstance(rows, Ragged) else rows
        row_count, batch = len(rows.begins), _Batch.allocate()
        self.codes, first_rows = np.empty(row_count, np.int32), np.empty(row_count, np.int64)
        estimate = row_count if expected_distinct_count is None else min(expected_distinct_count, row_count)
        table = _allocate_table(1 << estimate.bit_length(), rows, first_rows)
        next_row, code_count = _insert_rows(table, batch, self.codes, 0, 0)
        while next_row < row_count:
            old_table, table = table, _allocate_table(4 * code_count, rows, first_rows)
            _rehash_table(old_table, table)
            next_row, code_count = _insert_rows(table, batch, self.codes, next_row, code_count)
        self._table, self.first_row_indexes = table, first_rows[:code_count]

    def find_codes(self, rows: Ragged) -> Array:
        """Return the code of each of `rows`, or -1 for a row that is not in the index."""
        codes = np.empty(rows.row_count, np.int32)
        _find_codes(self._table, _Batch.allocate(), ByteRanges.from_ragged(rows), codes)
        return codes


def _allocate_table(capacity: int, rows: ByteRanges, first_rows: Array) -> _Table:
    slots = np.full(2 * capacity, 0)  # `np.zeros` holds the GIL.
    return _Table(slots, allocate_struct_array(capacity, _KEY_DTYPE), rows, first_rows)


def compute_groups(rows: ByteRanges, group_count: int) -> Array:
    """Return the int32 group of each row. Equal rows are in one group, in every process."""
    groups = np.empty(len(rows.begins), np.int32)
    _hash_to_groups(rows, group_count, groups)
    return groups


def hash_to_groups(rows: ByteRanges, group_count: int) -> Ragged:
    """Return the row indexes of each group of `compute_groups`."""
    return group_by_key(compute_groups(rows, group_count), group_count)


@inline
def _load_partial_word(words: Array, begin: int, end: int) -> int:
    """Return a range of at most seven bytes, below a sentinel bit that encodes its length."""
    sentinel = 1 << 8 * (end - begin)
    return int(words[begin] & (sentinel - 1) | sentinel)


@inline
def _mix_word(digest: int, word: int) -> int:
    product = (digest ^ word) * HASH_MULTIPLIER
    return product ^ product >> 29


@inline
def hash_bytes(words: Array, begin: int, end: int) -> int:
    """Return a 64-bit hash, which is injective on ranges shorter than a word."""
    digest = int64(0)
    while end - begin >= 2 * WORD_BYTES:
        digest, begin = _mix_word(digest, words[begin]), begin + WORD_BYTES
    # Branchless: the words of a text are often just above or below this length.
    has_whole_word = end - begin >= WORD_BYTES
    digest, begin = _mix_word(digest, words[begin]) * has_whole_word, begin + WORD_BYTES * has_whole_word
    return int((digest ^ _load_partial_word(words, begin, end)) * HASH_MULTIPLIER)


@inline
def _compute_key(words: Array, begin: int, end: int) -> tuple[int, int]:
    if end - begin >= 2 * WORD_BYTES:
        return int64(hash_bytes(words, begin, end)), int64(_LONG_ROW)
    has_whole_word = end - begin >= WORD_BYTES
    whole_word, partial_word = words[begin], int64(_load_partial_word(words, begin + WORD_BYTES * has_whole_word, end))
    # Branchless. A partial word is positive, so the second word tells the two cases apart.
    return (whole_word if has_whole_word else partial_word), partial_word * has_whole_word


@inline
def _get_home_slot(slots: Array, tag: int) -> int:
    return tag * len(slots) >> _TAG_BITS


@inline
def _is_equal_row(rows: ByteRanges, row: int, other_rows: ByteRanges, other_row: int) -> bool:
    begin, end, other_begin = rows.begins[row], rows.ends[row], other_rows.begins[other_row]
    if end - begin != other_rows.ends[other_row] - other_begin:
        return False
    shift = other_begin - begin
    while end - begin >= WORD_BYTES:
        if rows.words[begin] != other_rows.words[begin + shift]:
            return False
        begin += WORD_BYTES
    last_word = _load_partial_word(rows.words, begin, end)
    return last_word == _load_partial_word(other_rows.words, begin + shift, end + shift)


@inline
def _find_slot(table: _Table, batch: _Batch, batch_index: int, rows: ByteRanges, row: int) -> int:
    """Return the index of the slot that contains the row, or of the empty slot that ends its probe sequence."""
    key, tag = batch.keys[batch_index], batch.tags[batch_index]
    index = _get_home_slot(table.slots, tag)
    while table.slots[index]:
        if table.slots[index] >> 32 == tag:
            code = (table.slots[index] & _CODE_MASK) - 1
            other_key = table.keys[code]
            if (other_key.first_word == key.first_word) & (other_key.second_word == key.second_word) and (
                key.second_word != _LONG_ROW or _is_equal_row(table.rows, table.first_rows[code], rows, row)
            ):
                break
        index = (index + 1) & (len(table.slots) - 1)
    return index


@inline
def _hash_batch(table: _Table, batch: _Batch, rows: ByteRanges, first_row: int) -> int:
    """Fill `batch` with the rows from `first_row` on, and prefetch their slots and keys. Return their count."""
    row_count = min(_BATCH_ROW_COUNT, len(rows.begins) - first_row)
    for index in range(row_count):
        first_word, second_word = _compute_key(rows.words, rows.begins[first_row + index], rows.ends[first_row + index])
        batch.keys[index].first_word, batch.keys[index].second_word = first_word, second_word
        digest = (_mix_word(first_word, 0) ^ second_word) * HASH_MULTIPLIER
        batch.tags[index] = tag = digest >> 64 - _TAG_BITS & (1 << _TAG_BITS) - 1
        prefetch(table.slots, _get_home_slot(table.slots, tag))
    for index in range(row_count if len(table.keys) > _MAX_CACHED_KEY_COUNT else 0):
        prefetch(table.keys, (table.slots[_get_home_slot(table.slots, batch.tags[index])] & _CODE_MASK) - 1)
    return row_count


@kernel
def _insert_rows(table: _Table, batch: _Batch, codes: Array, next_row: int, code_count: int) -> tuple[int, int]:
    """Assign codes until `table.keys` is full. Return the new `next_row` and `code_count`."""
    for first_row in range(next_row, len(codes), _BATCH_ROW_COUNT):
        for index in range(_hash_batch(table, batch, table.rows, first_row)):
            row = first_row + index
            slot_index = _find_slot(table, batch, index, table.rows, row)
            if not table.slots[slot_index]:
                if code_count == len(table.keys):
                    return row, code_count
                table.keys[code_count], table.first_rows[code_count] = batch.keys[index], row
                code_count += 1
                table.slots[slot_index] = batch.tags[index] << 32 | code_count
            codes[row] = (table.slots[slot_index] & _CODE_MASK) - 1
    return len(codes), code_count


@kernel
def _rehash_table(old_table: _Table, table: _Table) -> None:
    for code in range(len(old_table.keys)):
        table.keys[code] = old_table.keys[code]
    for old_index in range(len(old_table.slots)):
        if old_table.slots[old_index]:
            index = _get_home_slot(table.slots, old_table.slots[old_index] >> 32)
            while table.slots[index]:
                index = (index + 1) & (len(table.slots) - 1)
            table.slots[index] = old_table.slots[old_index]


@kernel
def _find_codes(table: _Table, batch: _Batch, rows: ByteRanges, codes: Array) -> None:
    for first_row in range(0, len(codes), _BATCH_ROW_COUNT):
        for index in range(_hash_batch(table, batch, rows, first_row)):
            slot_index = _find_slot(table, batch, index, rows, first_row + index)
            codes[first_row + index] = (table.slots[slot_index] & _CODE_MASK) - 1


@kernel
def _hash_to_groups(rows: ByteRanges, group_count: int, keys: Array) -> None:
    for row in range(len(keys)):
        digest = hash_bytes(rows.words, rows.begins[row], rows.ends[row])
        # Must differ from the tags, or the rows of a group would cluster in a table.
        keys[row] = (((digest ^ digest >> 23) * HASH_MULTIPLIER >> 40) & 0xFFFFFF) * group_count >> 24
