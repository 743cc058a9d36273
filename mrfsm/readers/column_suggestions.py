"""Suggesting --sequence, --item and --time from the column names of a table, for an error message."""

import re
from collections.abc import Sequence
from contextlib import suppress

from mrfsm.errors import InputError, MissingOptionsError
from mrfsm.query import InputOptions
from mrfsm.query.preparation import JSON_SEPARATOR
from mrfsm.readers.registry import get_table_format
from mrfsm.readers.tables.rows import describe_columns
from mrfsm.storage.sources import Source
from mrfsm.storage.splits import FileRange

# Regexes for a whole name in the form of `_split_name`, from the most likely to the least.
_ID_SUFFIX = "( ?(id|no|number|code|key|uuid))?"
_SEQUENCE_NAMES = [
    "case concept name",
    rf"(.* )?(case|trace|session|sequence|seq|visit|journey){_ID_SUFFIX}",
    rf"(.* )?(user|customer|client|visitor|patient|student|account|member|player|subject){_ID_SUFFIX}",
    rf"(.* )?(order|invoice|basket|transaction|ticket|incident|request|job|sentence){_ID_SUFFIX}",
    "id|uid|sid|pid|who|(.* )?(ip|host|hostname|username|user name|thread)|(device|machine) ?id",
]
_ITEM_NAMES = [
    "concept name",
    "(.* )?(activity|action|event ?(name|type))|activity name|events type",
    "(.* )?(event|page|url|path|screen|item|product|word|token)( name)?",
    "(.* )?(item|product|movie|stock|article|page|track|song|activity) ?(id|code|no)|sku",
    "(.* )?(events|items|pages|sequence|journey|state|status|step|type|category|template|code|what)|event ?id",
]
_TIME_NAMES = [
    "(time )?timestamp|date ?time|(event|complete) ?time(stamp)?",
    "(.* )?(timestamp|date ?time|ts)( .*)?|time|at|when",
    "(.* )?(time|date|at|created)",
    "(.* )?(time|date) .*|day",
]


def create_missing_columns_error(source: Source, header: Sequence[str], options: InputOptions) -> InputError:
    return MissingOptionsError.from_suggestion(
        f"{source.name} is a table, and {describe_columns(header)}",
        "select them with --sequence, --item and --time",
        _suggest_arguments(source, header, options),
    )


def create_missing_sequence_error(source: Source, header: Sequence[str], options: InputOptions) -> InputError:
    return MissingOptionsError.from_suggestion(
        "an event log requires --sequence COL or, as a single stream, --count occurrences or --session-gap",
        f"for {source.name}, {describe_columns(header)}; complete the options",
        _suggest_arguments(source, header, options),
    )


def _suggest_arguments(source: Source, header: Sequence[str], options: InputOptions) -> list[str]:
    """Return the arguments that `options` lack, or none if the table has no column for the item."""
    taken_names = {name.casefold() for name in (*options.sequence, *options.item, *options.time)}
    names = [name for name in map(str.strip, header) if name and name.casefold() not in taken_names]
    times = [] if options.time else _select_time_columns(names)
    names = [name for name in names if name not in times]
    sequences = [] if options.sequence else _select_column(names, _SEQUENCE_NAMES)
    names = [name for name in names if name not in sequences]
    items = [] if options.item else _select_column(names, _ITEM_NAMES)
    for name in [*items, *sequences] * (not options.item):
        if (list_arguments := _suggest_list_arguments(source, name, options)) is not None:
            return ["--item", name, *list_arguments]
    has_sequence = bool(sequences or options.sequence) or options.session_gap is not None
    if not (items or options.item):
        # The remaining columns, in the usual order: the id, then the item.
        if not has_sequence and len(names) > 1:
            sequences, names, has_sequence = names[:1], names[1:], True
        if not (items := names[:1] or sequences):
            return []
        sequences = [name for name in sequences if name not in items]
    if not (has_sequence or times or options.time):
        sequences = [name for name in names if name not in items][:1]
    columns = {"--sequence": sequences, "--item": items, "--time": times}
    arguments = [word for flag, selected in columns.items() for name in selected for word in (flag, name)]
    return arguments + ["--session-gap", "30m"] * (not has_sequence and bool(times or options.time))


def _suggest_list_arguments(source: Source, item: str, options: InputOptions) -> list[str] | None:
    """Return None unless the first value of the column `item` is a whole sequence."""
    # The suggested command reports an invalid row.
    with suppress(InputError):
        rows = next(get_table_format(source.format).load_reader()(FileRange(source), [item], options), None)
        rows = rows and rows.decode_dictionaries()
        if rows and rows.columns[item].row_count:
            value = rows.columns[item].get_string(0)
            if item in rows.list_offsets:
                return None if "." in item else []
            if re.fullmatch(r'\[["0-9].*\]', value):
                return ["--split", JSON_SEPARATOR]
            if " > " in value:
                return ["--split", ">"]
    return None


def _select_time_columns(names: Sequence[str]) -> list[str]:
    date_and_time = [*_select_column(names, ["date"]), *_select_column(names, ["time"])]
    if len(date_and_time) == 2 and not _select_column(names, _TIME_NAMES[:1]):
        return date_and_time
    return _select_column(names, _TIME_NAMES)


def _select_column(names: Sequence[str], regexes: Sequence[str]) -> list[str]:
    """Return the first name that matches the earliest regex, or an empty list."""
    return [name for regex in regexes for name in names if re.fullmatch(regex, _split_name(name))][:1]


def _split_name(name: str) -> str:
    """Convert `CustomerID`, `customer_id` and `customer.id` to `customer id`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))).casefold()
