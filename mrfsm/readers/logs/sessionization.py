"""Assembling sequences from the events of one group, or from rows that contain lists."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import partial

import numpy as np

from mrfsm import limits
from mrfsm.arrays.permutations import gather_values
from mrfsm.arrays.ragged import Ragged
from mrfsm.arrays.string_column import StringColumn
from mrfsm.errors import InputError
from mrfsm.jit.compiler import Array
from mrfsm.model.job_config import EncodeConfig
from mrfsm.model.read_stats import replace_column_separators
from mrfsm.model.sequences import SequenceBlock
from mrfsm.readers.block_splitting import split_block
from mrfsm.readers.filtering import apply_having
from mrfsm.readers.logs.date_order import resolve_date_order
from mrfsm.readers.logs.event_blocks import EventBlock
from mrfsm.readers.logs.event_order import exceeds_time_gap, sort_events
from mrfsm.readers.logs.events import EventBatch, locate_time

_MAX_BLOCK_EVENT_COUNT = 1 << 20


def assemble_sequences(blocks: Iterable[EventBlock], config: EncodeConfig) -> Iterator[SequenceBlock]:
    options = config.options
    events = EventBlock.concatenate(sorted(blocks, key=lambda block: block.sort_key), deduplicate_ids=True)
    date_order = resolve_date_order(events.date_stats, partial(locate_time, options=options, schema=config.schema))
    events = events.apply_date_order(date_order)
    ids, items = events.ids, events.items
    (order, starts), times = sort_events(ids, events.integer_times, events.fractional_times)
    events = events._replace(integer_times=None, fractional_times=None)  # frees the unsorted times
    continues_itemset, id_codes = None, np.arange(ids.values.row_count)
    if times:
        if (max_gap := config.session_gap) is not None:
            starts = np.union1d(starts, np.flatnonzero(exceeds_time_gap(times, max_gap)))
            id_codes = ids.codes[order[starts[:-1]]]
        if options.ties == "together":
            continues_itemset = ~exceeds_time_gap(times, Fraction(0))
            continues_itemset[starts[:-1]] = False
    if (lengths := np.diff(starts)).max(initial=0) > limits.MAX_SEQUENCE_LENGTH:
        (name,) = replace_column_separators(ids.values).take(id_codes[[lengths.argmax()]]).to_strings()
        raise InputError(
            f"the sequence {name!r} has {lengths.max():,} events (limit: {limits.MAX_SEQUENCE_LENGTH:,} events)",
            "split it with --session-gap, or limit a single stream with --gap, --time-gap or --window",
        )
    block = SequenceBlock(
        items.values,
        Ragged(gather_values(items.codes, order), starts),
        continues_itemset if continues_itemset is not None and continues_itemset.any() else None,
        times if config.include_times else None,
        _format_sequence_ids(ids.values, id_codes, config) if config.include_ids else None,
        events.labels,
        events.read_stats,
        marks=tuple(mask[order] for mask in events.marks),
    )
    block = _join_item_columns(apply_having(block, config), len(options.item))
    yield from split_block(block, len(order) // _MAX_BLOCK_EVENT_COUNT + 1)


def convert_list_rows(events: EventBatch, config: EncodeConfig) -> SequenceBlock:
    """Return one sequence for each row of a table whose items are lists."""
    assert events.row_indexes is not None and events.locate is not None
    first_event_indexes = np.flatnonzero(np.diff(events.row_indexes, prepend=-1))
    continues_itemset = None if events.itemset_indexes is None else np.diff(events.itemset_indexes, prepend=-1) == 0
    ids = None
    if config.include_ids and config.options.sequence:
        ids = replace_column_separators(events.ids.values.take(events.ids.codes[first_event_indexes]))
    elif config.include_ids:
        locations = map(events.locate, events.row_indexes[first_event_indexes].tolist())
        # A file name can contain bytes that are not UTF-8.
        ids = Ragged.from_strings(f"{name}:{number}".encode(errors="replace").decode() for name, number, _ in locations)
    block = SequenceBlock(
        events.items.values,
        Ragged(events.items.codes, np.append(first_event_indexes, events.items.row_count)),
        continues_itemset if continues_itemset is not None and continues_itemset.any() else None,
        ids=ids,
        labels=events.labels,
        read_stats=events.stats,
        marks=events.marks,
    )
    return _join_item_columns(apply_having(block, config), len(config.options.item))


def _join_item_columns(block: SequenceBlock, column_count: int) -> SequenceBlock:
    """Put "/" between the columns of each item, and record the items that could now collide."""
    if column_count == 1:
        return block
    names = block.names
    rows_with_slash = np.flatnonzero(names.filter_values(names.values == ord("/")).get_lengths())
    read_stats = block.read_stats._replace(composite_items=names.take(rows_with_slash))
    return block._replace(names=replace_column_separators(names), read_stats=read_stats)


def _format_sequence_ids(ids: Ragged, id_codes: Array, config: EncodeConfig) -> Ragged:
    names = replace_column_separators(ids).take(id_codes)
    if config.options.session_gap is None:
        return names
    session_numbers = np.arange(len(id_codes)) - np.searchsorted(id_codes, id_codes) + 1
    suffixes = StringColumn.from_strings(map(str, session_numbers.tolist()))
    return StringColumn.join_columns([StringColumn.from_ragged(names), suffixes], b"#").to_ragged()
