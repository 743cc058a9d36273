"""Sorting an event log that is one stream, in bounded memory: a sample sort whose groups overlap.

The sort key of an event is its time as a float or, without --time, the position of its batch in the input.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mrfsm.arrays.serialization import register_serializable
from mrfsm.jit.compiler import Array
from mrfsm.model.job_config import EncodeConfig
from mrfsm.model.ranges import MIN_RANGE_TO_OVERLAP_RATIO, Overlap, split_into_ranges
from mrfsm.model.read_stats import ReadStats
from mrfsm.model.sequences import SequenceBlock
from mrfsm.readers.logs.date_order import DateOrder, DateStats, resolve_date_order
from mrfsm.readers.logs.event_blocks import EventBlock
from mrfsm.readers.logs.events import locate_time
from mrfsm.readers.logs.sessionization import assemble_sequences

_SAMPLES_PER_GROUP = 64
_MAX_BATCHES_PER_SPLIT = 1 << 24


@register_serializable
class StreamSample(NamedTuple):
    keys: list[Array]  # for each `DateOrder`
    date_stats: DateStats


@register_serializable
@dataclass(frozen=True)
class StreamConfig:
    encoding: EncodeConfig
    group_event_count: int  # the target size of what one reducer sorts
    range_step_count: int
    overlap: Overlap = Overlap(0, 0)
    date_order: int = 0
    boundaries: tuple[float, ...] = ()  # the minimum key of each group but the first

    @property
    def sample_stride(self) -> int:
        return max(self.group_event_count // _SAMPLES_PER_GROUP, 1)


def sample_events(block: EventBlock, config: StreamConfig) -> StreamSample:
    sample = block.take_rows(np.arange(0, len(block.items.codes), config.sample_stride))
    return StreamSample([_compute_keys(sample.apply_date_order(order)) for order in DateOrder], block.date_stats)


def plan_groups(samples: Sequence[StreamSample], config: StreamConfig) -> StreamConfig:
    """Set the `date_order` and the `boundaries`. Each group is several times as long as its overlap."""
    locate = partial(locate_time, options=config.encoding.options, schema=config.encoding.schema)
    date_order = resolve_date_order(DateStats.merge([sample.date_stats for sample in samples]), locate)
    keys = np.sort(np.concatenate([np.zeros(0), *(sample.keys[date_order] for sample in samples)]))
    step_count, duration = (MIN_RANGE_TO_OVERLAP_RATIO * bound for bound in config.overlap)
    sampled_overlap, index, boundaries = Overlap(step_count / config.sample_stride, duration), 0, list[float]()
    while index < len(keys):
        boundaries.append(float(keys[index]))
        min_index = max(index + _SAMPLES_PER_GROUP, int(np.searchsorted(keys, keys[index], "right")))
        index = max(min_index, sampled_overlap.find_end(keys, index, keys[index]))
    return replace(config, date_order=int(date_order), boundaries=tuple(boundaries[1:]))


def partition_stream(block: EventBlock, config: StreamConfig) -> Iterator[tuple[int, EventBlock]]:
    """Yield each group's events, with those that can be in its overlap: the first ones after it in this block."""
    block = block.apply_date_order(config.date_order)
    order = times.argsort() if (times := block.times) else np.arange(block.event_count)
    keys, first_events = _compute_keys(block)[order], np.arange(len(order) + 1)
    if times and config.encoding.options.ties == "together":
        integer_parts, fractional_parts = times.take(order)
        is_new_time = (np.diff(integer_parts) != 0) | (np.diff(fractional_parts) != 0)
        first_events = np.flatnonzero(np.concatenate([[True], is_new_time, [True]])[: len(order) + 1])
    step_keys, boundaries, begin = keys[first_events[:-1]], [*config.boundaries, math.inf], 0
    for group, stop in enumerate(np.searchsorted(step_keys, boundaries).tolist()):
        end = config.overlap.find_end(step_keys, stop, boundaries[group])
        if begin < end or not group:
            part = block.take_rows(order[first_events[begin] : first_events[end]])
            yield group, part._replace(read_stats=ReadStats()) if group else part
        begin = stop


def assemble_ranges(group: int, blocks: Iterable[EventBlock], config: StreamConfig) -> Iterator[SequenceBlock]:
    parts, boundary = list(blocks), [*config.boundaries, math.inf][group]
    event_count = sum(int(np.count_nonzero(_compute_keys(part) < boundary)) for part in parts)
    (block,) = assemble_sequences(parts, config.encoding)
    del parts
    if not event_count:
        yield block.filter_events(np.zeros(len(block.sequences.values), bool))
        return
    tied_count = 0 if block.continues_itemset is None else int(np.count_nonzero(block.continues_itemset[:event_count]))
    yield from split_into_ranges(block, config.overlap, config.range_step_count, event_count - tied_count)


def _compute_keys(block: EventBlock) -> Array:
    if times := block.times:
        return times.to_floats()
    split_index, batch_index = block.sort_key
    return np.full(len(block.items.codes), float(split_index * _MAX_BATCHES_PER_SPLIT + batch_index))
