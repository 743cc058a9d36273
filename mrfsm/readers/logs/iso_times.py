"""A fast path for a column whose times all have the fields of 2024-05-13T21:05:00.123+02:00 at fixed offsets.

The fraction and the UTC offset are optional. The digits are read a word at a time.
"""

import numpy as np

from mrfsm.arrays.byte_ranges import view_as_words
from mrfsm.arrays.string_column import StringColumn
from mrfsm.jit.compiler import Array, inline, int64, kernel
from mrfsm.model.sequences import Times
from mrfsm.readers.logs.time_parser import (
    INVALID_DATE,
    SECONDS_PER_DAY,
    count_epoch_days,
    parse_fraction,
    parse_utc_offset,
)

_MIN_LENGTH = len("2024-05-13T21:05:00")
_MONTH_TEMPLATE, _CLOCK_TEMPLATE = (int.from_bytes(text, "little") for text in (b"0000-00-", b"00:00:00"))
_LOW_BITS = 0x0101010101010101  # of each byte
_SPACE, _POINT, _ZERO, _T = b" .0t"


def parse_iso_times(column: StringColumn) -> Times | None:
    """Return None unless all rows are valid, and either all or none have a UTC offset."""
    times = Times(*np.empty((2, column.row_count), np.int64))
    offset_count = _parse_iso_column(column, view_as_words(column.text), times) if column.row_count else -1
    return times if offset_count in (0, column.row_count) else None


@kernel
def _parse_iso_column(column: StringColumn, words: Array, times: Times) -> int:
    """Return the number of times with a UTC offset, or -1."""
    text, offset_count = column.text, 0
    month_word = first_day = month_length = int64(0)
    for row in range(len(column.begins)):
        begin, end = column.begins[row], column.ends[row]
        if end - begin < _MIN_LENGTH:
            return -1
        if words[begin] != month_word:
            month_word = words[begin]
            first_day, month_length = _read_month(month_word)
        day_units, clock = int64(text[begin + 9]) - _ZERO, _read_digit_pairs(words[begin + 11], int64(_CLOCK_TEMPLATE))
        day = (int64(text[begin + 8]) - _ZERO) * 10 + day_units
        hour, minute, second = clock & 0xFF, clock >> 24 & 0xFF, clock >> 48 & 0xFF
        if not (0 <= day_units <= 9 and 1 <= day <= month_length and hour < 24 and minute < 60 and second < 60):
            return -1
        if text[begin + 10] != _SPACE and text[begin + 10] | 32 != _T:
            return -1
        seconds = (first_day + day - 1) * SECONDS_PER_DAY + hour * 3600 + minute * 60 + second
        fraction, index = int64(0), begin + _MIN_LENGTH
        if index < end and text[index] == _POINT:
            fraction, index = parse_fraction(text, index + 1, end)
        if index < end:
            is_valid, utc_offset = parse_utc_offset(text, index, end)
            if not is_valid:
                return -1
            seconds, offset_count = seconds - utc_offset, offset_count + 1
        times.integer_parts[row], times.fractional_parts[row] = seconds, fraction
    return offset_count


@inline
def _read_month(word: int) -> tuple[int, int]:
    """Return the epoch day on which a month such as 2024-05- begins, and its length, which is 0 if it is invalid."""
    pairs = _read_digit_pairs(word, int64(_MONTH_TEMPLATE))
    year, month = (pairs & 0xFF) * 100 + (pairs >> 16 & 0xFF), pairs >> 40 & 0xFF
    length = 31
    while length and count_epoch_days(year, month, length) == INVALID_DATE:
        length -= 1
    return count_epoch_days(year, month, 1), length


@inline
def _read_digit_pairs(word: int, template: int) -> int:
    """Return a word whose byte `i` is the value of the digits `i` and `i + 1` of `word`.

    All its bytes are 255 unless `word` has a digit for each 0 of `template`, and equals it elsewhere.
    """
    digits = word ^ template
    is_digit = ~(template >> 3) & _LOW_BITS  # Bit 3 is set in "-" and ":".
    # The addition sets the high bit of a byte that exceeds its maximum, 9 or 0.
    if ((digits + 0x7F * _LOW_BITS - 9 * is_digit) | digits) >> 7 & _LOW_BITS:
        return -1
    return digits * 10 + (digits >> 8)
