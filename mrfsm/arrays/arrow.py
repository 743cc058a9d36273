"""Conversions to and from Arrow arrays through their buffers. pyarrow's converters would import pandas."""

from typing import Any

import numpy as np
lazy import pyarrow

from mrfsm.arrays.ragged import Ragged
from mrfsm.arrays.string_column import StringColumn
from mrfsm.jit.compiler import Array


def convert_arrow_strings(strings: Any) -> StringColumn:
    """Convert a `string` or `large_string` array, stripping whitespace. Nulls become empty strings."""
    if not len(strings):
        return StringColumn.from_strings([])
    values = np.frombuffer(strings.buffers()[2] or b"", np.uint8)
    column = StringColumn.from_ragged(Ragged(values, _get_offsets(strings)))
    return column._replace(ends=_get_end_offsets(strings)).strip_whitespace()


def get_list_lengths(lists: Any) -> Array:
    return np.asarray(_get_end_offsets(lists) - _get_offsets(lists)[:-1])


def _get_offsets(array: Any) -> Array:
    """Return the offsets of a `string`, `large_string` or `large_list` array."""
    width = 4 if array.type == pyarrow.string() else 8
    offsets = np.frombuffer(array.buffers()[1], f"i{width}", len(array) + 1, width * array.offset)
    return offsets.astype(np.int64, copy=False)


def get_validity_mask(array: Any) -> Array:
    """`array` must have a null."""
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return bits[array.offset :][: len(array)].view(bool)


def _get_end_offsets(array: Any) -> Array:
    """Return the end offset of each value. A null ends at its start offset."""
    offsets = _get_offsets(array)
    return np.where(get_validity_mask(array), offsets[1:], offsets[:-1]) if array.null_count else offsets[1:]


def to_arrow_strings(rows: Ragged, null_mask: Array | None = None) -> Any:
    """Return a `large_string` array that shares the memory of `rows`."""
    buffers = (pyarrow.py_buffer(np.ascontiguousarray(array)) for array in (rows.starts, rows.values))
    return pyarrow.LargeStringArray.from_buffers(rows.row_count, *buffers, _to_validity_buffer(null_mask))


def to_arrow_numbers(values: Array, null_mask: Array | None = None) -> Any:
    """Convert an integer, floating-point or boolean array."""
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    buffers = [_to_validity_buffer(null_mask), pyarrow.py_buffer(data)]
    return pyarrow.Array.from_buffers(pyarrow.from_numpy_dtype(values.dtype), len(values), buffers)


def _to_validity_buffer(null_mask: Array | None) -> Any:
    return None if null_mask is None else pyarrow.py_buffer(np.packbits(~null_mask, bitorder="little"))
