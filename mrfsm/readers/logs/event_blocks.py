"""The map side of sessionization: events are dictionary-encoded, and hash-partitioned into groups by sequence id.

A group contains complete sequences and a bounded share of the input. Its blocks carry a sort key, so events with
equal times stay in input order however the files were split.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from mrfsm.arrays.batches import batch_by_size
from mrfsm.arrays.byte_ranges import ByteRanges
from mrfsm.arrays.dictionary_column import DictionaryColumn
from mrfsm.arrays.hash_index import compute_groups
from mrfsm.arrays.permutations import compute_sorted_positions, gather_values, scatter_values
from mrfsm.arrays.ragged import Ragged
from mrfsm.arrays.serialization import register_serializable
from mrfsm.arrays.string_column import StringColumn
from mrfsm.jit.compiler import Array
from mrfsm.model.job_config import EncodeConfig
from mrfsm.model.read_stats import ReadStats
from mrfsm.model.sequences import Times
from mrfsm.readers.logs.date_order import DateOrder, DateStats
from mrfsm.readers.logs.events import EventBatch, read_events
from mrfsm.storage.splits import Split
from mrfsm.task_threads import map_in_threads

# Each batch emits one block per group, so large batches reduce the block count.
_BATCH_BYTES = 32 << 20
_NO_CORRECTIONS = (None,) * len(DateOrder)


@register_serializable
class EventBlock(NamedTuple):
    """The events of one group from one batch of the input."""

    sort_key: tuple[int, int]  # the split index, and the batch index within the split
    ids: DictionaryColumn
    items: DictionaryColumn
    labels: Ragged | None  # as in `EventBatch`
    integer_times: Array | None  # None without --time
    fractional_times: Array | None  # None if all are 0
    order_corrections: tuple[Array | None, ...]  # as in `TimeColumn`
    date_stats: DateStats  # of the whole batch, because all groups must resolve the same date order
    read_stats: ReadStats
    marks: tuple[Array, ...]  # as in `EventBatch`

    @classmethod
    def from_events(cls, events: EventBatch) -> EventBlock:
        times = events.times
        return cls(
            (0, 0),
            events.ids,
            events.items,
            events.labels,
            times.integer_parts if times else None,
            times.fractional_parts if times and np.count_nonzero(times.fractional_parts) else None,
            times.order_corrections if times else _NO_CORRECTIONS,
            times.date_stats if times else DateStats(),
            events.stats,
            events.marks,
        )

    @classmethod
    def concatenate(cls, parts: Sequence[EventBlock], deduplicate_ids: bool) -> EventBlock:
        def concatenate_columns(*columns: Array | None) -> Array | None:
            if all(column is None for column in columns):
                return None
            pairs = zip(columns, parts, strict=True)
            return np.concatenate(
                [np.zeros(part.event_count, np.int64) if column is None else column for column, part in pairs]
            )

        items, item_codes = DictionaryColumn.concatenate([part.items for part in parts], deduplicate=True)
        labels = [StringColumn.from_ragged(part.labels) for part in parts if part.labels]
        return cls(
            parts[0].sort_key,
            DictionaryColumn.concatenate([part.ids for part in parts], deduplicate_ids)[0],
            items,
            StringColumn.concatenate(labels).compute_group_maxima(item_codes) if labels else None,
            concatenate_columns(*(part.integer_times for part in parts)),
            concatenate_columns(*(part.fractional_times for part in parts)),
            tuple(map(concatenate_columns, *(part.order_corrections for part in parts), strict=False)),
            DateStats.merge([part.date_stats for part in parts]),
            ReadStats.merge([part.read_stats for part in parts]),
            tuple(map(np.concatenate, zip(*(part.marks for part in parts), strict=True))),
        )

    @property
    def event_count(self) -> int:
        return len(self.items.codes)

    @property
    def times(self) -> Times | None:
        if self.integer_times is None:
            return None
        fractions = np.zeros_like(self.integer_times) if self.fractional_times is None else self.fractional_times
        return Times(self.integer_times, fractions)

    def estimate_bytes(self) -> int:
        dictionaries = filter(None, (self.ids.values, self.items.values, self.labels))
        return sum(rows.values.nbytes + rows.starts.nbytes for rows in dictionaries) + 40 * self.event_count

    def partition_by_id(self, group_count: int) -> Iterator[EventBlock]:
        """Yield a block for each group. Only the first has the read statistics."""
        groups = gather_values(compute_groups(ByteRanges.from_ragged(self.ids.values), group_count), self.ids.codes)
        positions, starts = compute_sorted_positions(groups, group_count)
        return self._map_columns(lambda column: scatter_values(column, positions))._split(starts)

    def take_rows(self, rows: Array) -> EventBlock:
        return next(self._map_columns(itemgetter(rows))._split(np.array([0, len(rows)])))

    def apply_date_order(self, date_order: int) -> EventBlock:
        """Return a block whose times are final."""
        times, correction = self.integer_times, self.order_corrections[date_order]
        times = times if times is None or correction is None else times + correction
        return self._replace(integer_times=times, order_corrections=_NO_CORRECTIONS, date_stats=DateStats())

    def _map_columns(self, function: Callable[[Array], Array]) -> EventBlock:
        """Apply `function` to each array that has an element for each event."""

        def map_optional(column: Array | None) -> Array | None:
            return None if column is None else function(column)

        return self._replace(
            ids=DictionaryColumn(self.ids.values, function(self.ids.codes)),
            items=DictionaryColumn(self.items.values, function(self.items.codes)),
            integer_times=map_optional(self.integer_times),
            fractional_times=map_optional(self.fractional_times),
            order_corrections=tuple(map(map_optional, self.order_corrections)),
            marks=tuple(map(function, self.marks)),
        )

    def _split(self, starts: Array) -> Iterator[EventBlock]:
        ranges = zip(pairwise(starts.tolist()), self.ids.split(starts), self.items.split(starts), strict=True)
        for index, (bounds, (ids, _), (items, item_codes)) in enumerate(ranges):
            yield self._map_columns(itemgetter(slice(*bounds)))._replace(
                ids=ids,
                items=items,
                labels=self.labels and self.labels.take(item_codes),
                read_stats=ReadStats() if index else self.read_stats,
            )


def encode_events(
    split: Split, split_index: int, config: EncodeConfig, send_heartbeat: Callable[[], None]
) -> Iterator[tuple[int, EventBlock]]:
    """Yield the events of a split by group."""

    def iter_blocks() -> Iterator[EventBlock]:
        # A loop variable would retain the text of a batch while the next one is read.
        for block in map(EventBlock.from_events, read_events(split.file_ranges, config.options, config.schema)):
            send_heartbeat()
            yield block

    def partition_batch(batch: tuple[int, list[EventBlock]]) -> list[EventBlock]:
        batch_index, parts = batch
        # The reducer deduplicates the ids. In a shuffled log, few of them repeat within a batch.
        block = EventBlock.concatenate(parts, deduplicate_ids=False)._replace(sort_key=(split_index, batch_index))
        parts.clear()
        return list(block.partition_by_id(config.group_count))

    batches = batch_by_size(iter_blocks(), EventBlock.estimate_bytes, config.batch_scale * _BATCH_BYTES)
    for blocks in map_in_threads(partition_batch, enumerate(batches)):
        yield from enumerate(blocks)
