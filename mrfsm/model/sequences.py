"""Encoded input: the output of the readers, and the input of all later phases."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

import numpy as np

from mrfsm.arrays.batches import batch_by_size
from mrfsm.arrays.ragged import Ragged, compute_offsets
from mrfsm.arrays.serialization import register_serializable
from mrfsm.jit.compiler import Array, inline
from mrfsm.model.read_stats import ReadStats

FRACTION_SCALE = 10**18


@register_serializable
class Times(NamedTuple):
    """Fixed-point times, `integer_parts + fractional_parts / FRACTION_SCALE`, in int64. Fractional parts are >= 0."""

    integer_parts: Array
    fractional_parts: Array

    def take(self, rows: Array | slice) -> Times:
        return Times(self.integer_parts[rows], self.fractional_parts[rows])

    def argsort(self) -> Array:
        """Sort stably. A log is often in order already."""
        integer_steps, fraction_steps = np.diff(self.integer_parts), np.diff(self.fractional_parts)
        if (integer_steps >= (fraction_steps < 0)).all():
            return np.arange(len(self.integer_parts))
        return np.lexsort([self.fractional_parts] * bool(self.fractional_parts.any()) + [self.integer_parts])

    def to_floats(self) -> Array:
        """Round the times. Equal times stay equal, and no two change their order."""
        return np.asarray(self.integer_parts + self.fractional_parts / FRACTION_SCALE)


@inline
def subtract_times(times: Times, later: int, earlier: int) -> tuple[int, int]:
    """Return the integer and fractional parts of the difference between the times at two indexes."""
    integer = times.integer_parts[later] - times.integer_parts[earlier]
    fraction = times.fractional_parts[later] - times.fractional_parts[earlier]
    return integer - (fraction < 0), fraction + FRACTION_SCALE * (fraction < 0)


def split_duration(duration: Fraction) -> tuple[int, int]:
    """Return the integer and fractional parts of `duration`, as in `Times`."""
    return divmod(int(duration * FRACTION_SCALE), FRACTION_SCALE)


@register_serializable
class SequenceBlock(NamedTuple):
    """Non-empty sequences, dictionary-encoded per block. They are complete unless there are `weights`."""

    names: Ragged  # the distinct items, in UTF-8
    sequences: Ragged  # int32 indexes into `names`, one per event
    continues_itemset: Array | None = None  # bool per event: whether it is in the itemset of the previous event
    times: Times | None = None  # per event, ascending within a sequence
    ids: Ragged | None = None  # the id of each sequence, if `EncodeConfig.include_ids`
    labels: Ragged | None = None  # the --label of each name
    read_stats: ReadStats = ReadStats()
    weights: Array | None = None  # per sequence: 1 for a range of a long sequence, and -1 for an overlap of two ranges
    marks: tuple[Array, ...] = ()  # for each pending condition of --having or of a comparison: the events that meet it

    def mask_marked_sequences(self, marks: Array) -> Array:
        """Return for each event whether its sequence has a marked event."""
        return np.repeat(np.diff(compute_offsets(marks)[self.sequences.starts]) > 0, self.sequences.get_lengths())

    def filter_events(self, mask: Array) -> SequenceBlock:
        """Also remove the sequences that become empty."""
        if mask.all():
            return self
        starts = compute_offsets(mask)[self.sequences.starts]
        rows = np.flatnonzero(np.diff(starts))
        block = self.take_events(Ragged(np.flatnonzero(mask), np.append(starts[rows], starts[-1])))
        if self.continues_itemset is not None:
            block = block._replace(continues_itemset=np.diff(np.cumsum(~self.continues_itemset)[mask], prepend=0) == 0)
        return block._replace(
            ids=self.ids and self.ids.take(rows), weights=None if self.weights is None else self.weights[rows]
        )

    def get_weights(self) -> Array:
        return np.ones(self.sequences.row_count, np.int32) if self.weights is None else self.weights

    def take_events(self, events: Ragged) -> SequenceBlock:
        """Return a sequence for each row of event indexes, without ids and weights. A row must begin a step."""
        return self._replace(
            sequences=events._replace(values=self.sequences.values[events.values]),
            continues_itemset=None if self.continues_itemset is None else self.continues_itemset[events.values],
            times=self.times and self.times.take(events.values),
            marks=tuple(marks[events.values] for marks in self.marks),
            ids=None,
            weights=None,
        )

    def filter_sequences(self, mask: Array) -> SequenceBlock:
        return self.filter_events(np.repeat(mask, self.sequences.get_lengths()))

    def compute_step_starts(self) -> Array:
        """Return the index of each sequence's first step, and then the step count."""
        if self.continues_itemset is None:
            return self.sequences.starts
        return np.take(compute_offsets(~self.continues_itemset), self.sequences.starts)

    def compute_step_times(self) -> Times:
        """Without times, the time of a step is its index."""
        if self.times is None:
            positions = np.arange(self.compute_step_starts()[-1])
            return Times(positions, np.zeros_like(positions))
        return self.times if self.continues_itemset is None else self.times.take(~self.continues_itemset)


def merge_blocks(blocks: Iterable[SequenceBlock], min_event_count: int) -> Iterator[SequenceBlock]:
    """Concatenate consecutive blocks for a rewrite. The result can repeat a name, and has no ids, labels or marks."""
    for _, similar_blocks in groupby(blocks, lambda block: (block.times is None, block.continues_itemset is None)):
        batches = batch_by_size(similar_blocks, lambda block: len(block.sequences.values), min_event_count)
        yield from map(_concatenate_blocks, batches)


def _concatenate_blocks(blocks: Sequence[SequenceBlock]) -> SequenceBlock:
    if len(blocks) == 1:
        return blocks[0]
    sequences, begin, name_count = Ragged.concatenate([block.sequences for block in blocks]), 0, 0
    for block in blocks:
        sequences.values[begin : begin + len(block.sequences.values)] += name_count
        begin, name_count = begin + len(block.sequences.values), name_count + block.names.row_count
    flags = [block.continues_itemset for block in blocks if block.continues_itemset is not None]
    times = [block.times for block in blocks if block.times]
    return SequenceBlock(
        Ragged.concatenate([block.names for block in blocks]),
        sequences,
        np.concatenate(flags) if flags else None,
        Times(*map(np.concatenate, zip(*times, strict=True))) if times else None,
        weights=np.concatenate([block.get_weights() for block in blocks]),
    )
