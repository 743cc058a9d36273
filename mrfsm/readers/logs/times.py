"""Parsing a string column into exact times."""

import re
from collections.abc import Callable, Sequence
from datetime import timezone
from functools import partial
from typing import NamedTuple

import numpy as np

from mrfsm.arrays.string_column import StringColumn
from mrfsm.errors import InputError, SourceLocation
from mrfsm.jit.compiler import Array
from mrfsm.query import InputOptions
from mrfsm.query.time_options import lacks_year, load_time_zone
from mrfsm.readers.logs import time_parser as layouts
from mrfsm.readers.logs.access_log_times import rewrite_access_log_times
from mrfsm.readers.logs.date_order import DateOrder, DateStats, TimeExample
from mrfsm.readers.logs.iso_times import parse_iso_times
from mrfsm.readers.logs.time_parser import SECONDS_PER_DAY, parse_times, unpack_times
from mrfsm.readers.logs.time_text import MAX_TIME_LENGTH, normalize_formatted_time, normalize_time
from mrfsm.readers.logs.time_zones import compute_utc_offsets
from mrfsm.storage.splits import FileRange

# Indexed by the parser's layout. All times of a run have one type.
_TIME_TYPES = NO_TIME_TYPE, NUMBER, TIME_OF_DAY, DATE = "", "number", "time of day", "date"
DURATION = "duration"  # a number of seconds from a typed column
# The default for a missing year: its times start at 0, and it has no 29 February.
_COMMON_YEAR = 1970
_JANUARY_END, _DECEMBER_START = 31 * SECONDS_PER_DAY, 334 * SECONDS_PER_DAY
# The values of --time-format that the kernel reads as strptime would, fifty times faster.
_FAST_PATH_FORMAT = re.compile(
    r"(?:%Y([-/.])%m\1%d|%d([-/.])%m\2%[Yy]|%m([-/.])%d\3%[Yy])"
    r"(?:[ T]%[HI]:%M(?::%S(?:\.%f)?)?(?: %p)?(?: ?%z|Z)?)?"
)


class TimeColumn(NamedTuple):
    integer_parts: Array  # with dates read day first
    fractional_parts: Array
    # For each `DateOrder`, the seconds to add to `integer_parts`; None if all are 0.
    order_corrections: tuple[Array | None, ...]
    rounded_count: int
    time_type: str
    date_stats: DateStats

    def apply_date_order(self, order: DateOrder) -> TimeColumn:
        """Return the times read in `order`, with statistics that no longer depend on an order."""
        correction, stats = self.order_corrections[order], self.date_stats
        return self._replace(
            integer_parts=self.integer_parts if correction is None else self.integer_parts + correction,
            order_corrections=(None,) * len(DateOrder),
            date_stats=DateStats(
                with_offset=stats.with_offset,
                without_offset=stats.without_offset,
                december=stats.december,
                january=stats.january,
                unconvertible=(stats.unconvertible[order],) * len(DateOrder),
            ),
        )


class TimeReader:
    """Reads one batch of a time column."""

    def __init__(
        self,
        column: StringColumn,
        options: InputOptions,
        file_ranges: Sequence[FileRange],
        locate: Callable[[int], SourceLocation],
    ) -> None:
        self._column, self._options, self._file_ranges, self._locate = column, options, file_ranges, locate
        self._rows_by_abbreviation: dict[str, Array] = {}
        time_format = options.time_format
        column = column if time_format else rewrite_access_log_times(column)
        allows_iso = not time_format or _FAST_PATH_FORMAT.fullmatch(time_format)
        self._iso_times = parse_iso_times(column) if allows_iso else None
        if self._iso_times:
            # Apart from the time itself, the result of the first row applies to all.
            self._parsed, self._rounded_count = np.broadcast_to(parse_times(column.take(slice(1))), column.row_count), 0
            return
        self._parsed = parse_times(column)
        if time_format:
            _apply_format(self._parsed, time_format)
        self._rounded_count = self._parse_remaining_rows()

    def find_non_date(self) -> int | None:
        """Return the first row that is not a valid date, if any."""
        is_date = self._parsed["layout"] >= layouts.DATE
        return None if is_date.all() else int(is_date.argmin())

    def read(self, expected_type: str = NO_TIME_TYPE, is_duration: bool = False) -> TimeColumn:
        """All times must have `expected_type` or, without one, the type of the first."""
        options, parsed = self._options, self._parsed
        (integer_parts, fractional_parts), has_one_layout = (
            (self._iso_times, True) if self._iso_times else unpack_times(parsed)
        )
        # With one layout, the first row determines the type and the statistics.
        sample = parsed[:1] if has_one_layout else parsed
        time_type, stats = self._check_type(sample["layout"], expected_type, is_duration), DateStats()
        corrections: list[Array | None] = [None] * len(DateOrder)
        if time_type in (DATE, TIME_OF_DAY):
            stats = DateStats.collect(sample, self._find_example)
            if lacks_year(options.time_format) and options.year is None:
                stats = stats._replace(december=self._find_example(integer_parts >= _DECEMBER_START))
                stats = stats._replace(january=self._find_example(integer_parts < _JANUARY_END))
            if stats.day_or_month_first:
                corrections[DateOrder.MONTH] = parsed["month_first_offset_days"].astype(np.int64) * SECONDS_PER_DAY
            if stats.two_digit_year:
                corrections[DateOrder.YEAR] = parsed["year_first_offset_days"].astype(np.int64) * SECONDS_PER_DAY
            if stats.without_offset and (options.time_zone or self._rows_by_abbreviation):
                unconvertible = self._convert_to_utc(integer_parts, corrections, time_type)
                stats = stats._replace(without_offset=None, unconvertible=unconvertible)
        return TimeColumn(integer_parts, fractional_parts, tuple(corrections), self._rounded_count, time_type, stats)

    def _parse_remaining_rows(self) -> int:
        """Normalize the distinct values that the kernel rejected. Return the rounded row count."""
        rows = np.flatnonzero(self._parsed["layout"] == layouts.UNPARSED)
        if not len(rows):
            return 0
        normalize = normalize_time
        if time_format := self._options.time_format:
            year = self._options.year or _COMMON_YEAR
            normalize = partial(normalize_formatted_time, time_format=time_format, default_year=year)
        values, codes = self._column.take(rows).dictionary_encode()
        texts, abbreviations, is_rounded = zip(*map(normalize, values.to_strings()), strict=True)
        self._parsed[rows] = parse_times(StringColumn.from_strings(texts).strip_whitespace())[codes]
        for abbreviation in sorted(set(abbreviations) - {""}):
            is_named = np.array(abbreviations) == abbreviation
            self._rows_by_abbreviation[abbreviation] = rows[is_named[codes]]
        return int(np.array(is_rounded)[codes].sum())

    def _check_type(self, row_layouts: Array, expected_type: str, is_duration: bool) -> str:
        type_names = [DURATION if is_duration and name == NUMBER else name for name in _TIME_TYPES]
        type_codes = np.minimum(row_layouts, layouts.DATE)
        if not len(type_codes):
            return expected_type
        expected_type = expected_type or type_names[type_codes[0]]
        is_expected = np.array([bool(name) and name == expected_type for name in type_names])
        if (is_valid := is_expected[type_codes]).all():
            return expected_type
        row, time_format = int(is_valid.argmin()), self._options.time_format
        if time_format:
            hint = "correct the value or the format"
            if lacks_year(time_format) and self._options.year is None:
                hint += "; 29 February needs --year"
            raise self._create_error(row, f"does not match --time-format {time_format!r}", hint)
        if actual_type := type_names[type_codes[row]]:
            reason = f"is a {actual_type}, but the first time is a {expected_type}"
            raise self._create_error(row, reason, "use one type for all times")
        raise self._create_error(
            row,
            "is neither a number from 1e-18 to 4.6e18 in magnitude, nor a valid date in a supported layout",
            "correct it, leave it empty, or pass --time-format, as in '%d/%m/%Y %H:%M'",
        )

    def _convert_to_utc(
        self, integer_parts: Array, corrections: list[Array | None], time_type: str
    ) -> tuple[TimeExample | None, ...]:
        """Convert local times in place. Return the first failure under each date order."""
        zone = load_time_zone(self._options.time_zone or "UTC")
        is_unnamed = self._parsed["has_offset"] == 0
        for abbreviation, rows in self._rows_by_abbreviation.items():
            if isinstance(zone, timezone):
                raise self._create_error(
                    int(rows[0]),
                    f"has the zone abbreviation {abbreviation}, whose offset is ambiguous",
                    "name its region with --time-zone, as in America/New_York",
                )
            is_unnamed[rows] = False
        has_year = time_type == DATE and (self._options.year or not lacks_year(self._options.time_format))
        if not (has_year or isinstance(zone, timezone)):
            raise self._create_error(
                0,
                f"has no year, on which the offset of --time-zone {zone} depends",
                "pass --year or a fixed offset such as +02:00, or use full dates",
            )
        row_groups = {"": np.flatnonzero(is_unnamed)} | self._rows_by_abbreviation

        def convert_times(local_times: Array) -> tuple[Array, TimeExample | None]:
            utc_times, is_invalid = local_times.copy(), np.zeros(len(local_times), bool)
            for abbreviation, rows in row_groups.items():
                offsets, is_invalid[rows] = compute_utc_offsets(local_times[rows], zone, abbreviation)
                utc_times[rows] -= offsets
            return utc_times, self._find_example(is_invalid)

        utc_times, failure = convert_times(integer_parts)
        failures = [failure] * len(DateOrder)
        for order, correction in enumerate(corrections):
            if correction is not None:
                corrected_times, failures[order] = convert_times(integer_parts + correction)
                corrections[order] = corrected_times - utc_times
        integer_parts[:] = utc_times
        return tuple(failures)

    def _find_example(self, mask: Array) -> TimeExample | None:
        if not mask.any():
            return None
        row, file_range = int(mask.argmax()), self._file_ranges[0]
        if len(self._file_ranges) > 1:
            name = self._locate(row).name
            file_range = next(each for each in self._file_ranges if each.source.name == name)
        return TimeExample(self._column.get_string(row), file_range)

    def _create_error(self, row: int, reason: str, hint: str) -> InputError:
        text = self._column.get_string(row)[:MAX_TIME_LENGTH]
        return InputError(f"{text!r} {reason}", hint, self._locate(row))


def _apply_format(parsed: Array, time_format: str) -> None:
    """Discard the kernel's results that disagree with the format."""
    layouts_by_first_field = {
        "%Y": [layouts.DATE],
        "%d": [layouts.DATE, layouts.DAY_FIRST, layouts.EITHER_FIRST],
        "%m": [layouts.DATE, layouts.MONTH_FIRST, layouts.EITHER_FIRST],
    }
    is_fast_path = _FAST_PATH_FORMAT.fullmatch(time_format)
    is_valid = np.isin(parsed["layout"], layouts_by_first_field[time_format[:2]] if is_fast_path else [])
    parsed["layout"] = np.where(is_valid, layouts.DATE, layouts.UNPARSED)
    if time_format.startswith("%m"):
        parsed["integer_part"] += parsed["month_first_offset_days"].astype(np.int64) * SECONDS_PER_DAY
    parsed["month_first_offset_days"] = parsed["year_first_offset_days"] = parsed["yymmdd"] = 0
