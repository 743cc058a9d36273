"""Timestamp and integer columns of Arrow as exact times, without formatting and parsing each value."""

from typing import Any

import numpy as np
import pyarrow

from mrfsm.arrays.string_column import StringColumn
from mrfsm.model.sequences import FRACTION_SCALE, Times
from mrfsm.query.input import InputOptions
from mrfsm.readers.logs.time_parser import MAX_TIME
from mrfsm.readers.tables.arrow_columns import DECIMAL_PLACES, view_integers
from mrfsm.readers.tables.rows import TypedTimes

# The seconds of the years 1 to 9999. Other times are read as text, which reports them.
_MIN_SECONDS, _MAX_SECONDS = -62_135_596_800, 253_402_300_799


def find_typed_time_column(options: InputOptions) -> str | None:
    """Return the column of --time, unless an option needs its text."""
    needs_text = options.time_format or options.time_zone or options.conditions or options.extract or options.split
    if needs_text or len(options.time) != 1 or options.time[0] in (*options.sequence, *options.item):
        return None
    return options.time[0]


def convert_typed_times(column: Any) -> TypedTimes | None:
    """Return None unless every value of `column` is a valid time of a supported type."""
    is_timestamp = pyarrow.types.is_timestamp(column.type)
    if not (is_timestamp or pyarrow.types.is_signed_integer(column.type)) or column.null_count or not len(column):
        return None
    ticks, ticks_per_unit = view_integers(column), 10 ** DECIMAL_PLACES[column.type.unit] if is_timestamp else 1
    min_time, max_time = (_MIN_SECONDS, _MAX_SECONDS) if is_timestamp else (1 - MAX_TIME, MAX_TIME - 1)
    if int(ticks.min()) // ticks_per_unit < min_time or int(ticks.max()) // ticks_per_unit > max_time:
        return None
    integer_parts = np.floor_divide(ticks, ticks_per_unit, dtype=np.int64)
    fractions = integer_parts * -ticks_per_unit
    fractions += ticks
    fractions *= FRACTION_SCALE // ticks_per_unit

    def format_rows(rows: slice) -> StringColumn:
        """Equal to Arrow's cast, which would import `pyarrow.compute`."""
        if not is_timestamp:
            return StringColumn.from_strings(map(str, ticks[rows].tolist()))
        texts = np.datetime_as_string(ticks[rows].view(f"datetime64[{column.type.unit}]")).tolist()
        return StringColumn.from_strings(text.replace("T", " ") + "+0000" * bool(column.type.tz) for text in texts)

    return TypedTimes(Times(integer_parts, fractions), format_rows)
