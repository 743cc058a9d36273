"""Variable-length rows in two flat arrays: names, sequences, patterns and ancestor lists."""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from mrfsm.jit.byte_scans import BYTE_COPY_WIDTH, copy_bytes
from mrfsm.jit.compiler import Array, inline, kernel


class Ragged(NamedTuple):
    """Row `r` is `values[starts[r]:starts[r + 1]]`. `starts` is int64 and begins with 0."""

    values: Array
    starts: Array

    @classmethod
    def from_lengths(cls, values: Array, lengths: Array) -> Ragged:
        return cls(values, compute_offsets(lengths))

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[int]]) -> Ragged:
        values = np.fromiter(chain.from_iterable(rows), np.int32)
        return cls.from_lengths(values, np.fromiter(map(len, rows), np.int64))

    @classmethod
    def from_strings(cls, strings: Iterable[str]) -> Ragged:
        rows = list(map(str.encode, strings))
        values = np.frombuffer(bytearray().join(rows), np.uint8)
        return cls.from_lengths(values, np.fromiter(map(len, rows), np.int64))

    @classmethod
    def create_empty_strings(cls, row_count: int) -> Ragged:
        return cls(np.zeros(0, np.uint8), np.zeros(row_count + 1, np.int64))

    @classmethod
    def from_singletons(cls, values: Array) -> Ragged:
        return cls(values, np.arange(len(values) + 1))

    @classmethod
    def concatenate(cls, arrays: Sequence[Ragged], padding: int = 0) -> Ragged:
        """Concatenate rows. `padding` zeros follow the last row, for kernels that read past it."""
        starts = np.empty(sum(array.row_count for array in arrays) + 1, np.int64)
        starts[0] = row = 0
        for array in arrays:
            np.add(array.starts[1:], starts[row], out=starts[row + 1 : row + 1 + array.row_count])
            row += array.row_count
        values = [array.values for array in arrays]
        return cls(np.concatenate([*values, np.zeros(padding, values[0].dtype)]), starts)

    @property
    def row_count(self) -> int:
        return len(self.starts) - 1

    def get_lengths(self) -> Array:
        return self.starts[1:] - self.starts[:-1]

    def get_row_indexes(self) -> Array:
        """Return the index of the row that contains each value."""
        return np.repeat(np.arange(self.row_count, dtype=np.int32), self.get_lengths())

    def slice(self, begin: int, end: int) -> Ragged:
        starts = self.starts[begin : end + 1]
        return Ragged(self.values[starts[0] : starts[-1]], starts - starts[0])

    def take(self, rows: Array) -> Ragged:
        return gather_ranges(self.values, self.starts[rows], self.starts[1:][rows])

    def filter_values(self, mask: Array) -> Ragged:
        return Ragged(self.values[mask], compute_offsets(mask)[self.starts])

    def append_empty_row(self) -> Ragged:
        return Ragged(self.values, np.append(self.starts, self.starts[-1]))

    def append_column(self, values: Array) -> Ragged:
        """Append one value to each row."""
        return Ragged(np.insert(self.values, self.starts[1:], values), self.starts + np.arange(len(self.starts)))

    def to_lists(self) -> list[list[Any]]:
        values = self.values.tolist()
        return [values[begin:end] for begin, end in pairwise(self.starts.tolist())]

    def to_strings(self) -> list[str]:
        text = self.values.tobytes()
        return [text[begin:end].decode() for begin, end in pairwise(self.starts.tolist())]


def compute_offsets(lengths: Array) -> Array:
    starts = np.empty(len(lengths) + 1, np.int64)
    starts[0] = 0
    np.add.accumulate(lengths, dtype=np.int64, out=starts[1:])
    return starts


def gather_ranges(values: Array, begins: Array, ends: Array) -> Ragged:
    """Return the rows `values[begins[r]:ends[r]]`."""
    starts, begins = compute_offsets(ends - begins), np.ascontiguousarray(begins, np.int64)
    output = np.empty(starts[-1], values.dtype)
    _gather_ranges(np.ascontiguousarray(values).view(np.uint8), values.itemsize, begins, starts, output.view(np.uint8))
    return Ragged(output, starts)


def group_by_key(keys: Array, key_count: int, values: Array | None = None) -> Ragged:
    """Return a row for each key below `key_count`: its ascending indexes in `keys`, or `values` at those indexes."""
    starts = np.zeros(key_count + 2, np.int64)
    indexes = np.empty(len(keys), np.int32)
    _argsort_by_counting(keys.astype(np.int32, copy=False), starts, indexes)
    return Ragged(indexes if values is None else np.take(values, indexes), starts[:-1])


def aggregate_by_group(ufunc: np.ufunc, group_ids: Array, values: Array) -> Array:
    """Reduce the `values` of each group from 0 to `max(group_ids)` with `ufunc`, starting from 0."""
    aggregates = np.zeros(group_ids.max(initial=-1) + 1, np.int64)
    ufunc.at(aggregates, group_ids, values)
    return aggregates


@kernel
def _gather_ranges(source: Array, item_bytes: int, begins: Array, starts: Array, output: Array) -> None:
    for row in range(len(begins)):
        begin, end, shift = (
            starts[row] * item_bytes,
            starts[row + 1] * item_bytes,
            (begins[row] - starts[row]) * item_bytes,
        )
        # The next row overwrites the excess of a vector.
        if end + BYTE_COPY_WIDTH <= min(len(output), len(source) - shift):
            for index in range(begin, end, BYTE_COPY_WIDTH):
                copy_bytes(output, index, source, index + shift)
        else:
            for index in range(begin, end):
                output[index] = source[index + shift]


@kernel
def _argsort_by_counting(keys: Array, starts: Array, indexes: Array) -> None:
    for index in range(len(keys)):
        starts[keys[index] + 2] += 1
    for key in range(2, len(starts)):
        starts[key] += starts[key - 1]
    for index in range(len(keys)):
        position = starts[keys[index] + 1]
        indexes[position] = index
        starts[keys[index] + 1] = position + 1


@inline
def sort_range(values: Array, begin: int, end: int) -> None:
    """Sort `values[begin:end]` in place with Shellsort. numpy's sort would allocate."""
    stride = 1
    while stride * 4 < end - begin:
        stride = stride * 3 + 1
    while stride:
        for index in range(begin + stride, end):
            value = values[index]
            position = index
            while position - stride >= begin and values[position - stride] > value:
                values[position] = values[position - stride]
                position -= stride
            values[position] = value
        stride //= 3


@inline
def sort_and_deduplicate(values: Array, begin: int, end: int) -> int:
    """Sort `values[begin:end]` in place, remove duplicates, and return the new end."""
    sort_range(values, begin, end)
    write_index = min(begin + 1, end)
    for index in range(write_index, end):
        if values[index] != values[write_index - 1]:
            values[write_index] = values[index]
            write_index += 1
    return write_index


@inline
def row_contains(rows: Ragged, row: int, value: int) -> bool:
    """Binary search: the row must be sorted."""
    index, size = rows.starts[row], rows.starts[row + 1] - rows.starts[row]
    while size > 1:
        half = size >> 1
        index += half * (rows.values[index + half] <= value)
        size -= half
    return bool(size > 0 and rows.values[index] == value)
