"""String columns as byte ranges of one buffer: the tokens of a file, or a column of a table."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mrfsm.arrays.byte_ranges import ByteRanges, pad_bytes, view_as_words
from mrfsm.arrays.hash_index import HashIndex
from mrfsm.arrays.ragged import Ragged, aggregate_by_group, gather_ranges
from mrfsm.arrays.sorting import argsort_by_bytes
from mrfsm.jit.compiler import Array, inline, kernel

EXPECTED_DISTINCT_COUNT = 1 << 14


class StringColumn(NamedTuple):
    text: Array  # UTF-8, followed by `WORD_BYTES` of padding
    begins: Array
    ends: Array

    @classmethod
    def from_ragged(cls, rows: Ragged) -> StringColumn:
        return cls(pad_bytes(rows.values), rows.starts[:-1], rows.starts[1:])

    @classmethod
    def from_strings(cls, strings: Iterable[str]) -> StringColumn:
        return cls.from_ragged(Ragged.from_strings(strings))

    @classmethod
    def concatenate(cls, columns: Sequence[StringColumn]) -> StringColumn:
        if len(columns) == 1:
            return columns[0]
        offsets = np.cumsum([0, *(len(column.text) for column in columns[:-1])])
        return cls(
            np.concatenate([column.text for column in columns]),
            np.concatenate([column.begins + offset for column, offset in zip(columns, offsets, strict=True)]),
            np.concatenate([column.ends + offset for column, offset in zip(columns, offsets, strict=True)]),
        )

    @classmethod
    def join_columns(cls, columns: Sequence[StringColumn], separator: bytes) -> StringColumn:
        """Join the strings of each row with `separator`."""
        if len(columns) == 1:
            return columns[0]
        row_count, stride = columns[0].row_count, 2 * len(columns) - 1
        separator_row = Ragged(np.frombuffer(separator, np.uint8), np.array([0, len(separator)]))
        pool = cls.concatenate([*columns, cls.from_ragged(separator_row)])
        pool_indexes = np.full((row_count, stride), pool.row_count - 1)
        pool_indexes[:, ::2] = np.arange(pool.row_count - 1).reshape(len(columns), row_count).T
        interleaved = pool.take(pool_indexes.ravel()).to_ragged()
        return cls.from_ragged(Ragged(interleaved.values, interleaved.starts[::stride].copy()))

    @property
    def row_count(self) -> int:
        return len(self.begins)

    @property
    def byte_ranges(self) -> ByteRanges:
        return ByteRanges(view_as_words(self.text), self.begins, self.ends)

    def get_lengths(self) -> Array:
        lengths: Array = self.ends - self.begins
        return lengths

    def find_length_range(self) -> tuple[int, int]:
        """Return the least and the greatest length, or zeros if there are no rows."""
        return _find_length_range(self) if self.row_count else (0, 0)

    def take(self, rows: Array | slice) -> StringColumn:
        return StringColumn(self.text, self.begins[rows], self.ends[rows])

    def to_ragged(self) -> Ragged:
        return gather_ranges(self.text, self.begins, self.ends)

    def get_string(self, row: int) -> str:
        return self.text[self.begins[row] : self.ends[row]].tobytes().decode()

    def find_equal_rows(self, text: str) -> Array:
        encoded_text = text.encode()
        rows = np.flatnonzero(self.get_lengths() == len(encoded_text))
        for offset, byte in enumerate(encoded_text):
            rows = rows[self.text[self.begins[rows] + offset] == byte]
        return rows

    def strip_whitespace(self) -> StringColumn:
        """Return the column without leading and trailing ASCII whitespace and no-break spaces."""
        column = StringColumn(self.text, self.begins.astype(np.int64), self.ends.astype(np.int64))
        _strip_whitespace(column)
        return column

    def dictionary_encode(self) -> tuple[Ragged, Array]:
        """Return the distinct strings in order of first occurrence, and each row's index into them."""
        index = HashIndex(self.byte_ranges, EXPECTED_DISTINCT_COUNT)
        return self.take(index.first_row_indexes).to_ragged(), index.codes

    def compute_group_maxima(self, group_ids: Array) -> Ragged:
        """Return the greatest string, in byte order, of each group from 0 to `max(group_ids)`."""
        dictionary, codes = self.dictionary_encode()
        order = argsort_by_bytes(dictionary)
        return dictionary.take(order[aggregate_by_group(np.maximum, group_ids, np.argsort(order)[codes])])


@inline
def is_space(byte: int) -> bool:
    return (byte == 32) | ((byte >= 9) & (byte <= 13))


@kernel
def _find_length_range(column: StringColumn) -> tuple[int, int]:
    min_length = max_length = column.ends[0] - column.begins[0]
    for row in range(len(column.begins)):
        length = column.ends[row] - column.begins[row]
        min_length, max_length = min(min_length, length), max(max_length, length)
    return min_length, max_length


@kernel
def _strip_whitespace(column: StringColumn) -> None:
    text = column.text
    for row in range(len(column.begins)):
        begin, end = column.begins[row], column.ends[row]
        while begin < end:
            if is_space(text[begin]):
                begin += 1
            elif is_space(text[end - 1]):
                end -= 1
            elif text[begin] == 0xC2 and text[begin + 1] == 0xA0:
                begin += 2
            elif text[end - 1] == 0xA0 and text[end - 2] == 0xC2:
                end -= 2
            else:
                break
        column.begins[row], column.ends[row] = begin, end
