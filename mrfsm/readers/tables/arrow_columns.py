"""Converting Arrow columns of any type to string columns."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow
lazy import pyarrow.compute as compute

from mrfsm.arrays.arrow import (
    convert_arrow_strings,
    get_list_lengths,
    get_validity_mask,
    to_arrow_numbers,
    to_arrow_strings,
)
from mrfsm.arrays.dictionary_column import DictionaryColumn
from mrfsm.arrays.hash_index import HashIndex
from mrfsm.arrays.ragged import Ragged, compute_offsets
from mrfsm.arrays.string_column import EXPECTED_DISTINCT_COUNT, StringColumn
from mrfsm.errors import InputError, SourceLocation
from mrfsm.jit.compiler import Array
from mrfsm.readers.tables.rows import RowBatch

DECIMAL_PLACES = {"s": 0, "ms": 3, "us": 6, "ns": 9}
_STRING_DICTIONARY = pyarrow.dictionary(pyarrow.int32(), pyarrow.string())
_LIST_TYPES = pyarrow.ListType | pyarrow.LargeListType | pyarrow.FixedSizeListType


def convert_columns(columns: dict[str, Any], locate: Callable[[int], SourceLocation]) -> RowBatch:
    durations = [name for name, column in columns.items() if pyarrow.types.is_duration(column.type)]
    itemset_indexes: dict[str, Array] = {}
    rows = RowBatch({}, locate, {}, duration_columns=durations, itemset_indexes=itemset_indexes)
    for name, column in columns.items():
        if isinstance(column, pyarrow.ChunkedArray):
            column = column.combine_chunks()
        try:
            if is_list_type(column.type):
                lists = to_large_list(column)
                column, offsets = lists.flatten(), compute_offsets(get_list_lengths(lists))
                if is_list_type(column.type):
                    itemsets = to_large_list(column)
                    column, lengths = itemsets.flatten(), get_list_lengths(itemsets)
                    itemset_indexes[name] = np.repeat(np.arange(len(lengths)), lengths)
                    offsets = compute_offsets(lengths)[offsets]
                rows.list_offsets[name] = offsets
            rows.columns[name] = _convert_values(column)
        except pyarrow.ArrowInvalid, pyarrow.ArrowNotImplementedError:
            reason = f"the column {name!r} must contain strings, numbers, times, lists of them or lists of such lists"
            hint = f"name a field, as in {name}.FIELD" if pyarrow.types.is_struct(column.type) else "convert it"
            raise InputError(reason, hint, locate(0)) from None
    return rows


def is_list_type(data_type: Any) -> bool:
    return isinstance(data_type, _LIST_TYPES) and not pyarrow.types.is_map(data_type)


def to_large_list(lists: Any) -> Any:
    """A null list becomes a list of one null, so that it counts as a missing value."""
    lists = lists.cast(pyarrow.large_list(lists.type.value_type))
    if not lists.null_count:
        return lists
    return lists.fill_null(pyarrow.LargeListArray.from_arrays([0, 1], pyarrow.nulls(1, lists.type.value_type))[0])


def append_digits(prefixes: Any, numbers: Any, digit_count: int, separator: str = "") -> Any:
    """Return each prefix followed by its number, padded with zeros to `digit_count` digits."""
    digits = compute.ascii_lpad(numbers.cast("string"), digit_count, "0")
    return compute.binary_join_element_wise(prefixes.cast("string"), digits, separator)


def view_integers(column: Any) -> Array:
    """Return the values of a signed integer or timestamp column. That of a null is arbitrary."""
    width = column.type.byte_width
    return np.frombuffer(column.buffers()[1], f"i{width}", len(column), width * column.offset)


def convert_to_dictionary(column: Any) -> DictionaryColumn | None:
    """Convert only the distinct values of an integer column or of a string dictionary. Return None for any other."""
    if pyarrow.types.is_signed_integer(column.type) and len(column):
        integers = view_integers(column)
        index = HashIndex(Ragged.from_singletons(integers), EXPECTED_DISTINCT_COUNT)
        dictionary, codes = _format_values(to_arrow_numbers(integers[index.first_row_indexes])), index.codes
    elif column.type == _STRING_DICTIONARY and 0 < len(column.dictionary) <= len(column):
        dictionary, codes = column.dictionary, view_integers(column.indices)
        try:
            dictionary.validate(full=True)
        except pyarrow.ArrowInvalid:
            return None  # An invalid value is an error only in the batch that uses it.
    else:
        return None
    values = convert_arrow_strings(dictionary).to_ragged()
    if column.null_count:
        codes = np.where(get_validity_mask(column), codes, values.row_count)
        values = Ragged.concatenate([values, Ragged.create_empty_strings(1)])
    # Kernels use the codes without bounds checks.
    return DictionaryColumn(values, codes) if codes.view(np.uint32).max() < values.row_count else None


def _convert_values(column: Any) -> StringColumn:
    if column.type == _STRING_DICTIONARY and (encoded_column := convert_to_dictionary(column)):
        return encoded_column.decode()
    return convert_arrow_strings(_format_values(column))


def _format_values(column: Any) -> Any:
    if pyarrow.types.is_timestamp(column.type):
        # Stored in UTC, so no table of time zones is needed.
        column = column.view(pyarrow.timestamp(column.type.unit, column.type.tz and "+00:00"))
    elif pyarrow.types.is_floating(column.type):
        column = _format_floats(column)
    elif pyarrow.types.is_duration(column.type):
        column = _format_durations(column)
    elif isinstance(column, pyarrow.UuidArray):
        return to_arrow_strings(Ragged.from_strings(str(value or "") for value in column.to_pylist()))
    if column.type not in (pyarrow.string(), pyarrow.large_string()):
        column = column.cast(pyarrow.large_string())
    column.validate(full=True)
    return column


def _format_floats(column: Any) -> Any:
    """Format integral values as integers, because pandas converts an id column with a missing value to floats."""
    texts = compute.if_else(column.is_nan(), None, column).cast("large_string")
    doubles = column.cast("float64")
    is_integral = compute.and_(
        compute.equal(compute.floor(doubles), doubles), compute.less(compute.abs(doubles), 2.0**63)
    )
    return compute.if_else(is_integral, doubles.cast("int64", safe=False).cast("large_string"), texts)


def _format_durations(column: Any) -> Any:
    """Return exact seconds, so that equal durations have equal text in every unit."""
    ticks, digit_count = column.view(pyarrow.int64()), DECIMAL_PLACES[column.type.unit]
    magnitudes = compute.abs_checked(ticks)
    seconds = compute.divide(magnitudes, 10**digit_count)
    fractions = compute.subtract(magnitudes, compute.multiply(seconds, 10**digit_count))
    texts = append_digits(seconds, fractions, digit_count, ".")
    texts = compute.ascii_rtrim(compute.ascii_rtrim(texts, "0"), ".")
    return compute.binary_join_element_wise(compute.if_else(compute.less(ticks, 0), "-", ""), texts, "")
