"""Extracting events, each with a sequence id, an item and a time, from the rows of a table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from mrfsm.arrays.batches import batch_by_size
from mrfsm.arrays.dictionary_column import DictionaryColumn, TextColumn
from mrfsm.arrays.normalization import normalize_column, normalize_dictionary
from mrfsm.arrays.ragged import Ragged
from mrfsm.arrays.string_column import StringColumn
from mrfsm.errors import InputError, SourceLocation
from mrfsm.jit.compiler import Array
from mrfsm.model.job_config import EventLogSchema
from mrfsm.model.read_stats import COLUMN_SEPARATOR, ReadStats
from mrfsm.query import InputOptions
from mrfsm.readers.filtering import list_condition_columns
from mrfsm.readers.logs.date_order import DateOrder, TimeExample
from mrfsm.readers.logs.list_items import flatten_lists, get_itemset_indexes
from mrfsm.readers.logs.times import TimeColumn, TimeReader
from mrfsm.readers.tables.extraction import ExtractionPlan
from mrfsm.readers.tables.file_groups import group_small_files, read_file_group
from mrfsm.readers.tables.rows import RowBatch
from mrfsm.readers.text import check_item_lengths
from mrfsm.storage.splits import FileRange
from mrfsm.task_threads import map_in_threads
lazy from mrfsm.readers.logs.conditions import ConditionBatch, evaluate_conditions
lazy from mrfsm.readers.logs.date_conditions import find_time_column_index
lazy from mrfsm.readers.tables.splitting import split_columns

_MAX_GROUP_BYTES = 32 << 20  # Only highly compressed files can reach this.


class EventBatch(NamedTuple):
    """Complete events, in input order. `COLUMN_SEPARATOR` joins the columns of an id or item."""

    ids: DictionaryColumn
    items: DictionaryColumn
    labels: Ragged | None  # for each value of `items`, its greatest label in byte order
    times: TimeColumn | None
    stats: ReadStats
    row_indexes: Array | None  # the row of each event, if the items are lists
    locate: Callable[[int], SourceLocation] | None  # maps a row index to its location
    marks: tuple[Array, ...]  # for each condition of --having: the events that meet it
    itemset_indexes: Array | None = None  # the inner list of each event, if the items are lists of lists

    def estimate_bytes(self) -> int:
        dictionaries = filter(None, (self.ids.values, self.items.values, self.labels))
        return sum(len(rows.values) for rows in dictionaries) + 64 * self.items.row_count


def list_required_columns(options: InputOptions) -> list[str]:
    """Return the columns in which every event needs a value."""
    return list(dict.fromkeys([*options.sequence, *options.item, *options.time]))


def _map_rows[Result](
    function: Callable[[RowBatch], Result], group: Sequence[FileRange], options: InputOptions, schema: EventLogSchema
) -> Iterator[Result]:
    """Apply `function` to each batch of rows, after its normalization, --extract and --split."""
    names = [*list_required_columns(options), *filter(None, [schema.label_column]), *list_condition_columns(options)]
    plan = ExtractionPlan.create(names, options)
    needs_text = options.conditions or options.extract or options.split or schema.label_column or schema.has_list_items

    def prepare_rows(rows: RowBatch) -> RowBatch:
        rows = rows if rows.is_ascii else _normalize_rows(rows)
        if needs_text:
            rows = rows.decode_dictionaries()
        if schema.label_column in options.time:
            rows = rows.format_times(options.time[0])
        if options.extract:
            rows = plan.apply(rows, names)
        if rows.member_columns and set(rows.member_columns).isdisjoint(list_required_columns(options)):
            raise InputError(
                f"{rows.member_columns[0]!r} in {group[0].source.name} is in a list of objects, "
                "so each event would repeat for each member",
                "also name a field of that list in --item, --sequence or --time",
            )
        # An escape in JSON can yield a combining character.
        return _normalize_rows(split_columns(rows, options.item, options.split)) if options.split else rows

    yield from map_in_threads(
        lambda rows: function(prepare_rows(rows)), read_file_group(group, plan.input_columns, options)
    )


def _normalize_rows(rows: RowBatch) -> RowBatch:
    return rows._replace(
        columns={name: normalize_column(column) for name, column in rows.columns.items()},
        dictionary_columns={
            name: DictionaryColumn(*normalize_dictionary(*column)) for name, column in rows.dictionary_columns.items()
        },
    )


def read_events(
    file_ranges: Iterable[FileRange], options: InputOptions, schema: EventLogSchema
) -> Iterator[EventBatch]:
    """Small files share a batch."""

    def extract_events(group: Sequence[FileRange], rows: RowBatch) -> EventBatch:
        return _extract_events(rows, group, options, schema)

    batches: Iterator[EventBatch]
    for group in group_small_files(file_ranges, bool(_list_optional_columns(options))):
        batches = _map_rows(partial(extract_events, group), group, options, schema)
        if len(group) > 1:
            try:
                batches = chain(next(batch_by_size(batches, EventBatch.estimate_bytes, _MAX_GROUP_BYTES), []), batches)
            except InputError:
                # Files can be valid although their rows do not mix, and some errors are located only at a batch.
                batches = chain.from_iterable(read_events([file_range], options, schema) for file_range in group)
        yield from batches


def _list_optional_columns(options: InputOptions) -> list[str]:
    return [name for name in list_condition_columns(options) if name not in list_required_columns(options)]


def read_condition_batches(
    file_range: FileRange, options: InputOptions, schema: EventLogSchema
) -> Iterator[ConditionBatch]:
    def create_batch(rows: RowBatch) -> ConditionBatch:
        return _create_condition_batch(rows, *flatten_lists(rows, options, schema), file_range, options)

    return _map_rows(create_batch, [file_range], options, schema)


def _create_condition_batch(
    rows: RowBatch,
    columns: dict[str, StringColumn],
    member_rows: Array | None,
    file_range: FileRange,
    options: InputOptions,
) -> ConditionBatch:
    def locate_event(index: int) -> SourceLocation:
        return rows.locate(index if member_rows is None else int(member_rows[index]))

    return ConditionBatch(columns, options, file_range, locate_event, rows.skipped_rows)


def locate_time(example: TimeExample, options: InputOptions, schema: EventLogSchema) -> SourceLocation:
    """Read the example's file range again, up to the first row with its time."""
    for rows in _map_rows(lambda rows: rows.format_times(options.time[0]), [example.file_range], options, schema):
        times = StringColumn.join_columns([rows.columns[name] for name in options.time], b" ")
        if len(matches := times.find_equal_rows(example.text)):
            return rows.locate(int(matches[0]))
    raise InputError(f"{example.file_range.source.name} changed while it was read", "run again on a copy")


def _extract_events(
    rows: RowBatch, group: Sequence[FileRange], options: InputOptions, schema: EventLogSchema
) -> EventBatch:
    columns, member_rows = flatten_lists(rows, options, schema)
    where_mask, marks = None, list[Array]()
    if options.conditions:
        batch = _create_condition_batch(rows, columns, member_rows, group[0], options)
        where_mask = evaluate_conditions(options.where, batch, schema.date_orders)
        # Rows that --where rejects need no valid values.
        if options.where:
            batch = batch._replace(
                skipped_rows=~where_mask | (False if rows.skipped_rows is None else rows.skipped_rows)
            )
        marks = [evaluate_conditions([condition], batch, schema.date_orders) for condition in options.having]
    all_columns: dict[str, TextColumn] = {**columns, **rows.dictionary_columns}
    selected, stats = _select_events(rows, all_columns, where_mask, options)
    event_rows = selected if member_rows is None else member_rows[selected]
    is_complete = len(selected) == all_columns[options.item[0]].row_count

    def select_column(name: str) -> TextColumn:
        return all_columns[name] if is_complete else all_columns[name].take(selected)

    def join_columns(names: Sequence[str], separator: bytes = COLUMN_SEPARATOR) -> StringColumn:
        parts = (part.decode() if isinstance(part, DictionaryColumn) else part for part in map(select_column, names))
        return StringColumn.join_columns(list(parts), separator)

    def encode_columns(names: Sequence[str]) -> DictionaryColumn:
        if not names:
            return DictionaryColumn(Ragged.create_empty_strings(1), np.zeros(len(selected), np.int32))
        column = select_column(names[0]) if len(names) == 1 else join_columns(names)
        return column if isinstance(column, DictionaryColumn) else DictionaryColumn(*column.dictionary_encode())

    def locate_event(event: int) -> SourceLocation:
        return rows.locate(int(event_rows[event]))

    ids, items = encode_columns(options.sequence), encode_columns(options.item)
    check_item_lengths(items, locate_event, "check --item")
    times = None
    if rows.typed_times:
        # The text of the first event determines the type and the statistics.
        first_row = int(selected[0]) if len(selected) else 0
        first_time = rows.typed_times.format_rows(slice(first_row, first_row + min(len(selected), 1)))
        exact_times = rows.typed_times.times if is_complete else rows.typed_times.times.take(selected)
        times = TimeReader(first_time, options, group, locate_event).read(schema.time_type)
        times = times._replace(**exact_times._asdict())
    elif options.time:
        reader = TimeReader(join_columns(options.time, b" "), options, group, locate_event)
        times = reader.read(schema.time_type, options.time[0] in rows.duration_columns)
        for name, order in schema.date_orders.items():
            # The rows that determine the order may all be filtered.
            if find_time_column_index(name, options) == 0:
                times = times.apply_date_order(DateOrder(order))
    stats = stats._replace(
        has_list_rows=member_rows is not None,
        rounded_time_count=times.rounded_count if times else 0,
        condition_columns={
            name: {group[0].source.name: name not in rows.absent_columns} for name in _list_optional_columns(options)
        },
    )
    labels = join_columns([schema.label_column]).compute_group_maxima(items.codes) if schema.label_column else None
    list_rows = None if member_rows is None else event_rows
    events = EventBatch(
        ids, items, labels, times, stats, list_rows, rows.locate, tuple(mask[selected] for mask in marks)
    )
    if (itemset_indexes := get_itemset_indexes(rows, options, schema)) is not None:
        return events._replace(itemset_indexes=itemset_indexes[selected])
    return events


def _select_events(
    rows: RowBatch, columns: dict[str, TextColumn], where_mask: Array | None, options: InputOptions
) -> tuple[Array, ReadStats]:
    """Return the indexes of the events that satisfy --where and have every required value."""
    mask = np.ones(columns[options.item[0]].row_count, bool)
    if rows.skipped_rows is not None:
        mask[rows.skipped_rows] = False
    row_count = int(np.count_nonzero(mask))
    if where_mask is not None:
        mask &= where_mask
    counts = [int(np.count_nonzero(mask))]
    dropped_row_counts = {}
    for name in list_required_columns(options):
        # Typed times have no missing values.
        if name in columns and not columns[name].find_length_range()[0]:
            mask &= columns[name].get_lengths() > 0
        counts.append(int(np.count_nonzero(mask)))
        dropped_row_counts[name] = counts[-2] - counts[-1]
    selected = np.arange(len(mask)) if counts[-1] == len(mask) else np.flatnonzero(mask)
    return selected, ReadStats(row_count - counts[0], dropped_row_counts)
