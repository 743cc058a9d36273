"""A kernel that parses the common time layouts: decimal numbers, and dates written in digits.

A date becomes seconds since 1970, in UTC. `time_text` normalizes other layouts to these.
"""

import numpy as np

from mrfsm.arrays.string_column import StringColumn
from mrfsm.jit.compiler import Array, Record, allocate_struct_array, inline, int64, kernel, make_struct_dtype
from mrfsm.model.sequences import FRACTION_SCALE, Times

# The layout of a value. The last four are dates that do not start with a four-digit year.
UNPARSED, NUMBER, TIME_OF_DAY, DATE, DAY_FIRST, MONTH_FIRST, EITHER_FIRST, YEAR_FIRST = range(8)
ENDS_IN_YEAR = -1
FRACTION_DIGITS = 18
MAX_TIME = 2**62  # so that differences fit in 64 bits
SECONDS_PER_DAY = 86_400

_PARSED_TIME = make_struct_dtype(
    integer_part=np.int64,
    fractional_part=np.int64,
    month_first_offset_days=np.int32,  # added if an EITHER_FIRST date resolves to month first
    year_first_offset_days=np.int32,  # added if the date resolves to yy/mm/dd
    yymmdd=np.int32,  # the digits of a valid yy/mm/dd date, else ENDS_IN_YEAR; 0 after a four-digit year
    layout=np.int8,
    has_offset=np.int8,
)
_POWERS_OF_TEN = 10 ** np.arange(FRACTION_DIGITS + 1)
# The days from 1970 to each year up to 10000, and from the start of a common and of a leap year to each month.
_DAYS_BEFORE_YEAR = np.arange(-1970, 8031).astype("datetime64[Y]").astype("datetime64[D]").astype(np.int32)
_DAYS_BEFORE_MONTH = np.ravel([np.cumsum([0, 31, days, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]) for days in (28, 29)])
INVALID_DATE = -(2**31)
_SPACE, _PLUS, _COMMA, _MINUS, _POINT, _SLASH, _ZERO, _COLON = b" +,-./0:"
_A, _C, _M, _P, _T, _U, _Z = b"acmptuz"


def parse_times(column: StringColumn) -> Array:
    parsed_times = allocate_struct_array(column.row_count, _PARSED_TIME, zeroed=True)
    _parse_column(column, parsed_times)
    return parsed_times


def unpack_times(parsed_times: Array) -> tuple[Times, bool]:
    """Also return whether all rows agree in `layout` and `has_offset`, and no date ends in its year."""
    times = Times(np.empty(len(parsed_times), np.int64), np.empty(len(parsed_times), np.int64))
    return times, _unpack_times(parsed_times, times)


@kernel
def _unpack_times(parsed_times: Array, times: Times) -> bool:
    has_one_layout = True
    for row in range(len(parsed_times)):
        parsed, first = parsed_times[row], parsed_times[0]
        times.integer_parts[row], times.fractional_parts[row] = parsed.integer_part, parsed.fractional_part
        has_one_layout &= (parsed.layout == first.layout) & (parsed.has_offset == first.has_offset)
        has_one_layout &= parsed.yymmdd == 0
    return has_one_layout


@kernel
def _parse_column(column: StringColumn, parsed_times: Array) -> None:
    text = column.text
    for row in range(len(parsed_times)):
        begin, end, parsed = column.begins[row], column.ends[row], parsed_times[row]
        if _parse_number(text, begin, end, parsed):
            parsed.layout = NUMBER
            continue
        layout, index = _parse_date(text, begin, end, parsed)
        if layout == UNPARSED:
            layout, index = TIME_OF_DAY, begin
        elif index < end:
            index = _skip_spaces(text, index + (_peek_lowercase(text, index, end) in (_T, _COMMA)), end)
        if (index == end and layout != TIME_OF_DAY) or _add_time_of_day(text, index, end, parsed):
            parsed.layout = layout


@inline
def _peek_lowercase(text: Array, index: int, end: int) -> int:
    """Return the byte at `index`, with letters in lower case, or 0 at or past `end`."""
    byte = int64(text[index]) if index < end else int64(0)
    return byte + 32 * (65 <= byte <= 90)


@inline
def _skip_spaces(text: Array, index: int, end: int) -> int:
    while index < end and text[index] == _SPACE:
        index += 1
    return index


@inline
def _parse_digits(text: Array, index: int, end: int) -> tuple[int, int]:
    """Return the value of the digits at `index`, and their end index."""
    value = int64(0)
    while index < end and _ZERO <= text[index] < _ZERO + 10:
        value = value * 10 + int64(text[index]) - _ZERO
        index += 1
    return value, index


@inline
def parse_fraction(text: Array, index: int, end: int) -> tuple[int, int]:
    value, digits_end = _parse_digits(text, index, min(end, index + FRACTION_DIGITS))
    return value * _POWERS_OF_TEN[FRACTION_DIGITS - (digits_end - index)], digits_end


@inline
def _parse_number(text: Array, begin: int, end: int, parsed: Record) -> bool:
    sign = _peek_lowercase(text, begin, end)
    digits_begin = begin + (sign in (_PLUS, _MINUS))
    integer_part, index = _parse_digits(text, digits_begin, min(end, digits_begin + FRACTION_DIGITS + 1))
    fractional_part, has_point = int64(0), _peek_lowercase(text, index, end) == _POINT
    if has_point:
        fractional_part, index = parse_fraction(text, index + 1, end)
    if index < end or index - digits_begin == has_point or not 0 <= integer_part < MAX_TIME:
        return False
    if sign == _MINUS:
        integer_part = -integer_part - (fractional_part > 0)
        fractional_part = (FRACTION_SCALE - fractional_part) % FRACTION_SCALE
    parsed.integer_part, parsed.fractional_part = integer_part, fractional_part
    return True


@inline
def count_epoch_days(year: int, month: int, day: int) -> int:
    """Return the days since 1970-01-01, or `INVALID_DATE`."""
    if not (1 <= year <= 9999 and 1 <= month <= 12):
        return INVALID_DATE
    month_index = (_DAYS_BEFORE_YEAR[year + 1] - _DAYS_BEFORE_YEAR[year] - 365) * 13 + month - 1
    if not 1 <= day <= _DAYS_BEFORE_MONTH[month_index + 1] - _DAYS_BEFORE_MONTH[month_index]:
        return INVALID_DATE
    return int64(_DAYS_BEFORE_YEAR[year] + _DAYS_BEFORE_MONTH[month_index] + day - 1)


@inline
def _expand_year(year: int) -> int:
    return year + (1900 if year >= 69 else 2000)


@inline
def _parse_date(text: Array, begin: int, end: int, parsed: Record) -> tuple[int, int]:
    """Return the layout of the date, and its end index."""
    first_field, first_end = _parse_digits(text, begin, min(end, begin + 4))
    separator = _peek_lowercase(text, first_end, end)
    second_field, second_end = _parse_digits(text, first_end + 1, min(end, first_end + 3))
    third_field, index = _parse_digits(text, second_end + 1, min(end, second_end + 5))
    if separator not in (_MINUS, _POINT, _SLASH) or _peek_lowercase(text, second_end, end) != separator:
        return UNPARSED, begin
    first_length, third_length = first_end - begin, index - second_end - 1
    if first_length == 4 and third_length <= 2:
        layout, days = DATE, count_epoch_days(first_field, second_field, third_field)
    elif first_length <= 2 and (third_length == 4 or (third_length == 2 and separator != _MINUS)):
        year = third_field if third_length == 4 else _expand_year(third_field)
        days = count_epoch_days(year, second_field, first_field)
        month_first_days = count_epoch_days(year, first_field, second_field)
        if days == INVALID_DATE:
            layout, days = MONTH_FIRST, month_first_days
        elif month_first_days == INVALID_DATE:
            layout = DAY_FIRST
        else:
            layout = DATE if days == month_first_days else EITHER_FIRST
            parsed.month_first_offset_days = month_first_days - days
        parsed.yymmdd = ENDS_IN_YEAR
        year_first_days = count_epoch_days(_expand_year(first_field), second_field, third_field)
        if first_length == 2 and third_length == 2 and year_first_days != INVALID_DATE:
            if days == INVALID_DATE:
                layout, days = YEAR_FIRST, year_first_days
            parsed.year_first_offset_days = year_first_days - days
            parsed.yymmdd = first_field * 10_000 + second_field * 100 + third_field
    else:
        return UNPARSED, begin
    parsed.integer_part = days * SECONDS_PER_DAY
    return (UNPARSED if days == INVALID_DATE else layout), index


@inline
def _parse_two_digits(text: Array, index: int, end: int, max_value: int) -> int:
    """Return -1 unless there are two digits with a value of at most `max_value`."""
    value, digits_end = _parse_digits(text, index, min(end, index + 2))
    return value if digits_end == index + 2 and value <= max_value else -1


@inline
def _add_time_of_day(text: Array, begin: int, end: int, parsed: Record) -> bool:
    """Add a time of day and its UTC offset to `parsed`. Return whether they are valid and extend to `end`."""
    hour, index = _parse_digits(text, begin, min(end, begin + 2))
    minute, second = _parse_two_digits(text, index + 1, end, 59), int64(0)
    if index == begin or _peek_lowercase(text, index, end) != _COLON:
        return False
    index += 3
    if _peek_lowercase(text, index, end) == _COLON:
        second, index = _parse_two_digits(text, index + 1, end, 60), index + 3
        if _peek_lowercase(text, index, end) in (_POINT, _COMMA):
            parsed.fractional_part, index = parse_fraction(text, index + 1, end)
    if minute < 0 or second < 0 or hour > 24 or (hour == 24 and minute + second > 0):
        return False
    index = _skip_spaces(text, index, end)
    if _peek_lowercase(text, index, end) in (_A, _P) and _peek_lowercase(text, index + 1, end) == _M and hour <= 12:
        hour = hour % 12 + 12 * (_peek_lowercase(text, index, end) == _P)
        index = _skip_spaces(text, index + 2, end)
    parsed.integer_part += hour * 3600 + minute * 60 + second
    parsed.has_offset = index < end
    if index == end:
        return True
    is_valid, utc_offset = parse_utc_offset(text, index, end)
    parsed.integer_part -= utc_offset
    return is_valid


@inline
def parse_utc_offset(text: Array, index: int, end: int) -> tuple[bool, int]:
    """Return whether the text from `index` to `end` is an offset, and its seconds."""
    sign = _peek_lowercase(text, index, end)
    if sign == _U:
        is_utc = _peek_lowercase(text, index + 1, end) == _T and _peek_lowercase(text, index + 2, end) == _C
        return is_utc and index + 3 == end, int64(0)
    if sign not in (_PLUS, _MINUS):
        return sign == _Z and index + 1 == end, int64(0)
    hours, minutes = _parse_two_digits(text, index + 1, end, 23), int64(0)
    index += 3
    if index < end:
        index += _peek_lowercase(text, index, end) == _COLON
        minutes, index = _parse_two_digits(text, index, end, 59), index + 2
    return index == end and hours >= 0 and minutes >= 0, (hours * 3600 + minutes * 60) * (1 if sign == _PLUS else -1)
