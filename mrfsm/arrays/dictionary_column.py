"""Dictionary-encoded string columns. After the encoding, only their distinct values are hashed or copied."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mrfsm.arrays.permutations import gather_values
from mrfsm.arrays.ragged import Ragged, compute_offsets
from mrfsm.arrays.serialization import register_serializable
from mrfsm.arrays.string_column import StringColumn
from mrfsm.jit.compiler import Array, kernel


@register_serializable
class DictionaryColumn(NamedTuple):
    """Values, and each row's int32 index into them. A value can be repeated or unused."""

    values: Ragged
    codes: Array

    @classmethod
    def concatenate(cls, columns: Sequence[DictionaryColumn], deduplicate: bool) -> tuple[DictionaryColumn, Array]:
        """Also return the new code of each dictionary value of `columns`."""
        values = Ragged.concatenate([column.values for column in columns])
        if deduplicate:
            values, new_codes = StringColumn.from_ragged(values).dictionary_encode()
        else:
            new_codes = np.arange(values.row_count, dtype=np.int32)
        codes = np.empty(sum(len(column.codes) for column in columns), np.int32)
        first_value = first_row = 0
        for column in columns:
            gather_values(new_codes[first_value:], column.codes, codes[first_row:])
            first_value, first_row = first_value + column.values.row_count, first_row + len(column.codes)
        return cls(values, codes), new_codes

    @property
    def row_count(self) -> int:
        return len(self.codes)

    def get_lengths(self) -> Array:
        return gather_values(self.values.get_lengths(), self.codes)

    def find_length_range(self) -> tuple[int, int]:
        """Return bounds on the lengths of the rows."""
        lengths = self.values.get_lengths()
        return (int(lengths.min()), int(lengths.max())) if len(lengths) else (0, 0)

    def take(self, rows: Array) -> DictionaryColumn:
        return self._replace(codes=self.codes[rows])

    def decode(self) -> StringColumn:
        return StringColumn.from_ragged(self.values).take(self.codes)

    def split(self, starts: Array) -> Iterator[tuple[DictionaryColumn, Array]]:
        """Yield a column for each range of rows, and the codes that its values have in this column.

        Each has only the values that it uses, in order of first occurrence.
        """
        codes, old_codes = np.empty_like(self.codes), np.empty_like(self.codes)
        value_counts = np.empty(len(starts) - 1, np.int64)
        positions = np.full(self.values.row_count, -1, np.int32)
        _renumber_codes(Ragged(self.codes, starts), positions, codes, old_codes, value_counts)
        value_starts = compute_offsets(value_counts)
        values = self.values.take(old_codes[: value_starts[-1]])
        for rows, (begin, end) in zip(pairwise(starts.tolist()), pairwise(value_starts.tolist()), strict=True):
            yield DictionaryColumn(values.slice(begin, end), codes[slice(*rows)]), old_codes[begin:end]


type TextColumn = StringColumn | DictionaryColumn


@kernel
def _renumber_codes(ranges: Ragged, positions: Array, new_codes: Array, old_codes: Array, value_counts: Array) -> None:
    """Append each range's distinct codes to `old_codes`. `positions` is the last index of each code there."""
    end = 0
    for range_index in range(len(value_counts)):
        begin = end
        for row in range(ranges.starts[range_index], ranges.starts[range_index + 1]):
            code = ranges.values[row]
            position = positions[code]
            if position < begin:
                positions[code] = position = end
                old_codes[end] = code
                end += 1
            new_codes[row] = position - begin
        value_counts[range_index] = end - begin
