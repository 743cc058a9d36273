"""Ranks the counted items: the order of the f-list (thesis 3.2.2 and 5.2.2). This runs in the driver."""

from collections.abc import Sequence

import numpy as np

from mrfsm.arrays.ragged import Ragged
from mrfsm.arrays.sorting import argsort_by_bytes
from mrfsm.jit.compiler import Array
from mrfsm.mining.flist import ItemCounts, check_item_count, concatenate_counts, sum_counts
from mrfsm.model.hierarchy import Hierarchy
from mrfsm.model.job_config import FListConfig
from mrfsm.model.vocabulary import Vocabulary

_MAX_RADIX_KEY = 2**16 - 1


def rank_items(parts: Sequence[ItemCounts], config: FListConfig) -> Vocabulary:
    """Rank the items of `parts`, of which each is in one part, and the hierarchy nodes with zero support."""
    hierarchy = config.hierarchy
    # In a DAG, a single event can match a multi-item itemset: two parents of its item.
    nodes = ItemCounts.create_zeroed(hierarchy.names, config.allows_itemsets and not hierarchy.is_forest)
    counts = (sum_counts if hierarchy.names.row_count else concatenate_counts)([nodes, *parts])
    check_item_count(counts.names.row_count)
    # The merge preserves first-occurrence order, so the hierarchy's node ids remain valid.
    order = argsort_by_bytes(counts.names)
    rows = np.concatenate([[len(order)], order[_argsort_by_support(counts, hierarchy, order)]])  # the blank comes first
    return Vocabulary(
        counts.names.append_empty_row().take(rows),
        np.append(counts.supports, 0)[rows],
        np.append(counts.occurrences, 0)[rows],
        counts.labels and counts.labels.append_empty_row().take(rows),
        counts.stats._replace(counts_occurrences=config.counts_occurrences),
        _rank_ancestors(hierarchy, rows),
    )


def _argsort_by_support(counts: ItemCounts, hierarchy: Hierarchy, rows: Array) -> Array:
    """Sort `rows` stably by descending support, and an ancestor before a descendant of equal support."""
    keys, depths = counts.supports, hierarchy.ancestors.get_lengths()
    if len(depths):
        keys = keys * depths.max() + (depths.max() - np.pad(depths, (0, len(keys) - len(depths)), constant_values=1))
    # numpy's stable sort is a radix sort for 16-bit keys, and few keys are larger.
    keys = keys[rows]
    order = np.argsort(~np.minimum(keys, _MAX_RADIX_KEY).astype(np.uint16), kind="stable")
    largest = order[: np.count_nonzero(keys >= _MAX_RADIX_KEY)]
    largest[:] = largest[np.argsort(-keys[largest], kind="stable")]
    return order


def _rank_ancestors(hierarchy: Hierarchy, rows: Array) -> Ragged:
    """`rows` has the node id of each rank. Items outside the hierarchy have the ids after those of its nodes."""
    if not hierarchy.names.row_count:
        return Ragged(np.arange(1, len(rows), dtype=np.int32), np.append(0, np.arange(len(rows))))
    isolated = Ragged.from_singletons(np.arange(hierarchy.names.row_count, len(rows) - 1, dtype=np.int32))
    ancestors = Ragged.concatenate([hierarchy.ancestors, isolated]).append_empty_row().take(rows)
    ranks = np.empty(len(rows), np.int32)
    ranks[rows] = np.arange(len(rows))
    keys = np.sort(ancestors.get_row_indexes().astype(np.int64) << 32 | ranks[ancestors.values])
    return Ragged(keys.astype(np.int32), ancestors.starts)


def add_missing_items(vocabulary: Vocabulary, other: Vocabulary, hierarchy: Hierarchy) -> Vocabulary:
    """Add the items of `other` with support 0. Its labels and its itemsets apply to the result too."""
    rows, other_rows = np.arange(1, vocabulary.size + 1), np.arange(1, other.size + 1)
    counts = ItemCounts(
        vocabulary.names, vocabulary.supports, vocabulary.occurrences, vocabulary.labels, vocabulary.stats
    ).take(rows)
    missing = ItemCounts.create_zeroed(other.names.take(other_rows), other.stats.has_itemsets)
    missing = missing._replace(labels=other.labels and other.labels.take(other_rows))
    config = FListConfig(hierarchy, counts_occurrences=vocabulary.stats.counts_occurrences)
    return rank_items([sum_counts([counts, missing])], config)
