"""Computes the generalized f-list: counts items with their ancestors. `ranking` orders them.

See thesis 3.2.2, "Overview of the MG-FSM framework", and 5.2.2, "Semi-Naive Approach".
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mrfsm import limits
from mrfsm.arrays.byte_ranges import ByteRanges
from mrfsm.arrays.hash_index import HashIndex, hash_to_groups
from mrfsm.arrays.ragged import Ragged, aggregate_by_group
from mrfsm.arrays.serialization import register_serializable
from mrfsm.arrays.string_column import StringColumn
from mrfsm.errors import InputError
from mrfsm.jit.compiler import Array, Record, allocate_struct_array, inline, kernel, make_struct_dtype
from mrfsm.model.job_config import FListConfig
from mrfsm.model.read_stats import ReadStats
from mrfsm.model.sequences import SequenceBlock
from mrfsm.model.vocabulary import DatasetStats

_MERGE_ROW_COUNT = 4_000_000
_SAMPLE_EVENT_COUNT = 4_000
_COUNTER_DTYPE = make_struct_dtype(next_unit=np.int32, support=np.int32, occurrence_count=np.int64)


@register_serializable
class ItemCounts(NamedTuple):
    """Unordered item counts for a part of the input. An event also counts for its item's ancestors."""

    names: Ragged
    supports: Array
    occurrences: Array
    labels: Ragged | None
    stats: DatasetStats

    @classmethod
    def create_zeroed(cls, names: Ragged, has_itemsets: bool = False) -> ItemCounts:
        zeros = np.zeros(names.row_count, np.int64)
        return cls(names, zeros, zeros, None, DatasetStats(zeros[:0], zeros[:0], 0, has_itemsets, ReadStats()))

    def split_by_hash(self, group_count: int) -> Iterator[ItemCounts]:
        """Yield the counts of each group of items. The first has the statistics."""
        if group_count == 1:
            yield self
            return
        groups, stats = hash_to_groups(ByteRanges.from_ragged(self.names), group_count), self.stats
        for rows in np.split(groups.values, groups.starts[1:-1]):
            yield self.take(rows)._replace(stats=stats)
            stats = self.create_zeroed(self.names.slice(0, 0)).stats

    def take(self, rows: Array) -> ItemCounts:
        labels = self.labels and self.labels.take(rows)
        return ItemCounts(self.names.take(rows), self.supports[rows], self.occurrences[rows], labels, self.stats)


def count_items(block: SequenceBlock, config: FListConfig) -> ItemCounts:
    hierarchy, weights = config.hierarchy, block.get_weights()
    node_count, name_count = hierarchy.names.row_count, block.names.row_count
    # An item outside the hierarchy becomes an isolated node, with an id after those of the hierarchy.
    nodes, names = np.arange(node_count, node_count + name_count, dtype=np.int32), block.names
    ancestors = hierarchy.ancestors
    if node_count:
        codes, names = hierarchy.index.find_codes(names), Ragged.concatenate([hierarchy.names, names])
        ancestors = Ragged.concatenate([ancestors, Ragged.from_singletons(nodes)])
        nodes = np.where(codes >= 0, codes, nodes)
        ancestors = ancestors.take(nodes)
    counters = allocate_struct_array(node_count + name_count, _COUNTER_DTYPE, zeroed=True)
    continues_itemset = np.zeros(0, bool) if block.continues_itemset is None else block.continues_itemset
    _count_occurrences(block.sequences, continues_itemset, weights, ancestors, config.counts_occurrences, counters)
    labels = None
    if block.labels is not None:
        label_rows = np.full(len(counters), name_count)
        label_rows[nodes] = np.arange(name_count)
        labels = block.labels.append_empty_row().take(label_rows)
    lengths, length_counts = np.unique(block.sequences.get_lengths(), return_counts=True)
    if block.weights is not None:
        length_counts = _sum_by_group(np.searchsorted(lengths, block.sequences.get_lengths()), [weights])
    covered_count = int(lengths @ length_counts - counters["occurrence_count"][node_count:].sum())
    has_itemsets, step_count = bool(continues_itemset.any()), int(np.diff(block.compute_step_starts()) @ weights)
    sample, duration = _sample_sequences(block), 0.0
    if times := block.times:
        starts = block.sequences.starts
        duration = float((times.take(starts[1:] - 1).to_floats() - times.take(starts[:-1]).to_floats()) @ weights)
    stats = DatasetStats(
        lengths, length_counts, covered_count, has_itemsets, block.read_stats, sample, step_count, duration
    )._replace(timed_step_count=step_count if times else 0)
    counts = ItemCounts(names, counters["support"].astype(np.int64), counters["occurrence_count"].copy(), labels, stats)
    return counts if counts.supports.all() else counts.take(np.flatnonzero(counts.supports))


def merge_counts(parts: Iterable[ItemCounts]) -> ItemCounts | None:
    """Sum the counts of equal items, which remain in the order of their first occurrence."""
    pending, unmerged_row_count = list[ItemCounts](), 0
    for part in parts:
        unmerged_row_count += part.names.row_count if pending else 0
        pending.append(part)
        if unmerged_row_count > max(_MERGE_ROW_COUNT, pending[0].names.row_count):
            pending, unmerged_row_count = [sum_counts(pending)], 0
    return sum_counts(pending) if len(pending) > 1 else next(iter(pending), None)


def _sample_sequences(block: SequenceBlock) -> SequenceBlock | None:
    rows = np.arange(0, block.sequences.row_count, len(block.sequences.values) // _SAMPLE_EVENT_COUNT + 1)
    rows = rows[np.cumsum(block.sequences.get_lengths()[rows]) <= 2 * _SAMPLE_EVENT_COUNT]
    if not len(rows):
        return None
    sequences = block.sequences.take(rows)
    name_ids, codes = np.unique(sequences.values, return_inverse=True)
    if (continues_itemset := block.continues_itemset) is not None:
        continues_itemset = block.sequences._replace(values=continues_itemset).take(rows).values
    return SequenceBlock(
        block.names.take(name_ids), Ragged(codes.astype(np.int32), sequences.starts), continues_itemset
    )


def concatenate_counts(parts: Sequence[ItemCounts]) -> ItemCounts:
    labels = [part.labels or Ragged.create_empty_strings(part.names.row_count) for part in parts]
    return ItemCounts(
        Ragged.concatenate([part.names for part in parts]),
        np.concatenate([part.supports for part in parts]),
        np.concatenate([part.occurrences for part in parts]),
        Ragged.concatenate(labels) if any(part.labels for part in parts) else None,
        _merge_stats([part.stats for part in parts]),
    )


def sum_counts(parts: Sequence[ItemCounts]) -> ItemCounts:
    names, supports, occurrences, labels, stats = concatenate_counts(parts)
    index = HashIndex(names, max(names.row_count // 3, *(part.names.row_count for part in parts)))
    sums = np.zeros((2, len(index.first_row_indexes)), np.int64)
    check_item_count(len(index.first_row_indexes))
    _add_counts(index.codes, supports, occurrences, *sums)
    # Take the maximum in byte order, so that the result is independent of the row order.
    labels = labels and StringColumn.from_ragged(labels).compute_group_maxima(index.codes)
    return ItemCounts(names.take(index.first_row_indexes), sums[0], sums[1], labels, stats)


def check_item_count(item_count: int) -> None:
    if item_count > limits.MAX_DISTINCT_ITEM_COUNT:
        reason = f"at least {item_count:,} distinct items (limit: {limits.MAX_DISTINCT_ITEM_COUNT:,})"
        raise InputError(reason, "remove unique ids from the input")


@kernel
def _add_counts(codes: Array, supports: Array, occurrences: Array, support_sums: Array, occurrence_sums: Array) -> None:
    for row in range(len(codes)):
        support_sums[codes[row]] += supports[row]
        occurrence_sums[codes[row]] += occurrences[row]


def _sum_by_group(groups: Array, values: Sequence[Array]) -> Array:
    return aggregate_by_group(np.add, groups, np.concatenate(values))


def _merge_stats(parts: Sequence[DatasetStats]) -> DatasetStats:
    lengths, groups = np.unique(np.concatenate([part.lengths for part in parts]), return_inverse=True)
    return DatasetStats(
        lengths,
        _sum_by_group(groups, [part.length_counts for part in parts]),
        sum(part.covered_event_count for part in parts),
        any(part.has_itemsets for part in parts),
        ReadStats.merge([part.read_stats for part in parts]),
        next((part.sample for part in parts if part.sample), None),
        sum(part.step_count for part in parts),
        math.fsum(part.total_duration for part in parts),
        sum(part.timed_step_count for part in parts),
    )


@kernel
def _count_occurrences(
    sequences: Ragged, continues_itemset: Array, weights: Array, ancestors: Ragged, counts_steps: bool, counters: Array
) -> None:
    """An item's support rises once in each unit: a sequence or a step, identified by the index of its first event.

    Without a hierarchy, `ancestors` has no rows.
    """
    for sequence in range(len(sequences.starts) - 1):
        unit, weight = sequences.starts[sequence], weights[sequence]
        for event in range(sequences.starts[sequence], sequences.starts[sequence + 1]):
            if counts_steps and not (len(continues_itemset) and continues_itemset[event]):
                unit = event
            name_id = sequences.values[event]
            if len(ancestors.starts) == 1:
                _count_occurrence(counters[name_id], unit, weight)
                continue
            for index in range(ancestors.starts[name_id], ancestors.starts[name_id + 1]):
                _count_occurrence(counters[ancestors.values[index]], unit, weight)


@inline
def _count_occurrence(counter: Record, unit: int, weight: int) -> None:
    counter.support += weight * (counter.next_unit <= unit)
    counter.next_unit = unit + 1
    counter.occurrence_count += weight
