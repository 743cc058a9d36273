"""Detecting rows that are not records: blank rows, and the headers of concatenated files."""

from collections.abc import Callable, Sequence

import numpy as np

from mrfsm.arrays.string_column import StringColumn
from mrfsm.errors import InputError, SourceLocation
from mrfsm.jit.compiler import Array, kernel
from mrfsm.readers.tables.rows import fold_name

_MAX_KEY_LENGTH = 63


def may_have_skipped_rows(columns: Sequence[StringColumn], header_names: Sequence[str]) -> bool:
    """A fast pre-check on the used columns: whether a row is empty in all of them, or contains a column name."""
    min_lengths = [column.find_length_range()[0] for column in columns]
    if not any(min_lengths) and np.logical_and.reduce([column.ends == column.begins for column in columns]).any():
        return True
    max_name_length = max(map(len, _list_spellings(header_names)), default=0)
    return any(
        min_length <= max_name_length and len(find_column_names(column, header_names))
        for column, min_length in zip(columns, min_lengths, strict=True)
    )


def find_skipped_rows(
    all_columns: Sequence[StringColumn],
    header_names: Sequence[str],
    used_indexes: Sequence[int],
    locate: Callable[[int], SourceLocation],
) -> Array:
    """Return a mask of the blank rows and repeated headers. Reject a header in another order."""
    is_skipped = np.logical_and.reduce([column.ends == column.begins for column in all_columns])
    name_counts = np.zeros(len(is_skipped), np.int64)
    for column in all_columns:
        name_counts[find_column_names(column, header_names)] += 1
    names = list(map(fold_name, header_names))
    used_names = {index: names[index] for index in used_indexes if names[index]}
    for row in np.flatnonzero(name_counts >= max(len(used_names), 1)).tolist():
        fields = [fold_name(column.get_string(row)) for column in all_columns]
        if all(fields[index] == name for index, name in used_names.items()):
            # Other columns may be missing or reordered, but any other value makes it a record.
            is_skipped[row] = set(fields) <= {"", *names}
        elif set(fields) >= set(used_names.values()):
            raise InputError(
                "a second header has the columns in another order",
                "pass the concatenated files separately",
                locate(row),
            )
    return np.asarray(is_skipped)


def find_column_names(column: StringColumn, header_names: Sequence[str]) -> Array:
    """Return the rows whose value is a column name, in any letter case."""
    names = set(map(fold_name, header_names)) - {""}
    # Decode only the fields whose length, first byte and last byte match a column name.
    is_prefix, is_last_byte = np.zeros((_MAX_KEY_LENGTH + 1, 256), bool), np.zeros(256, bool)
    for spelling in _list_spellings(header_names):
        is_prefix[min(len(spelling), _MAX_KEY_LENGTH), spelling[0]] = is_last_byte[spelling[-1]] = True
    rows = np.empty(column.row_count, np.int64)
    if not len(rows := rows[: _find_candidate_rows(column, is_prefix.ravel(), is_last_byte, rows)]):
        return rows
    values, codes = column.take(rows).dictionary_encode()
    return np.compress(np.array([fold_name(value) in names for value in values.to_strings()])[codes], rows)


def _list_spellings(header_names: Sequence[str]) -> list[bytes]:
    names = filter(None, map(str.strip, header_names))
    return [spelling.encode() for name in names for spelling in (name, name.lower(), name.upper(), name.title())]


@kernel
def _find_candidate_rows(column: StringColumn, is_prefix: Array, is_last_byte: Array, rows: Array) -> int:
    count = 0
    for row in range(len(rows)):
        begin, end = column.begins[row], column.ends[row]
        if (
            is_prefix[min(end - begin, _MAX_KEY_LENGTH) << 8 | column.text[begin]]
            and is_last_byte[column.text[end - 1]]
        ):
            rows[count] = row
            count += 1
    return count
