"""Batches of patterns with their supports.

A pattern is a row of tokens: ranks in the vocabulary, starting at 1. A negated rank continues the itemset of the
previous token, and the ranks within an itemset ascend: `[2, -5, 3]` is `{2 5} 3`.

A *chain* is a row that also stands for some of its prefixes, which have its support: `[2, 3, PREFIX_END, 4]` is `2 3`
and `2 3 4`. Only the n-gram search creates chains, for a result that needs no further filter. `PackedPatterns` has them
until they are unpacked or printed.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mrfsm.arrays.hash_index import HashIndex
from mrfsm.arrays.ragged import Ragged, aggregate_by_group, compute_offsets
from mrfsm.arrays.serialization import register_serializable
from mrfsm.arrays.sorting import argsort_by_bytes
from mrfsm.jit.compiler import Array

PREFIX_END = 2**31 - 1


@register_serializable
class Patterns(NamedTuple):
    items: Ragged
    supports: Array

    @classmethod
    def create_empty(cls) -> Patterns:
        return cls(Ragged.from_lists([]), np.zeros(0, np.int64))

    @classmethod
    def concatenate(cls, parts: Sequence[Patterns]) -> Patterns:
        if len(parts) < 2:
            return parts[0] if parts else cls.create_empty()
        supports = np.concatenate([part.supports for part in parts])
        return cls(Ragged.concatenate([part.items for part in parts]), supports)

    @property
    def size(self) -> int:
        return len(self.supports)

    def take(self, rows: Array) -> Patterns:
        return Patterns(self.items.take(rows), self.supports[rows])

    def filter(self, mask: Array) -> Patterns:
        return self if mask.all() else self.take(np.flatnonzero(mask))

    def slice(self, begin: int, end: int) -> Patterns:
        return Patterns(self.items.slice(begin, end), self.supports[begin:end])

    def compute_pivots(self) -> Array:
        return np.maximum.reduceat(np.abs(self.items.values), self.items.starts[:-1])

    def merge_duplicates(self, ufunc: np.ufunc) -> Patterns:
        """Return the distinct patterns, with the supports of duplicates aggregated by `ufunc`."""
        index = HashIndex(self.items)
        return Patterns(self.items.take(index.first_row_indexes), aggregate_by_group(ufunc, index.codes, self.supports))

    def sort_by_support(self) -> Patterns:
        """Sort stably by descending support."""
        distances = self.supports.max(initial=0) - self.supports
        # numpy's stable sort is a radix sort for 16-bit keys.
        keys = distances.astype(np.min_scalar_type(distances.max(initial=0)))
        return self.take(np.argsort(keys, kind="stable"))


class SearchBatch(NamedTuple):
    """The output of one resumption of a search. `patterns` may be empty."""

    patterns: Patterns
    frequent_pattern_count: int  # since the previous batch, including patterns that are deferred or dropped
    splits_partition: bool = False  # other batches have patterns of its first or last partition

    @classmethod
    def from_patterns(cls, patterns: Patterns) -> SearchBatch:
        return cls(patterns, patterns.size)


@register_serializable
class PatternBlock(NamedTuple):
    """A part of the result. Ordered by `sort_key`, the blocks' patterns are independent of the task count."""

    sort_key: tuple[int, int]  # the bucket key, and the block index within the bucket
    patterns: Patterns
    frequent_pattern_count: int  # the patterns that the search enumerated for this block, before filtering
    needs_local_filter: bool = False  # the mine job could not apply it, because a partition spans several blocks


@register_serializable
class PatternCount(NamedTuple):
    """Replaces a `ResultBlock` under `MiningConfig.counts_only`."""

    pattern_count: int
    frequent_pattern_count: int


def split_itemsets(rows: Ragged) -> tuple[Ragged, Array]:
    """Return the ranks of each itemset in `rows` of tokens, and the offset of each row's first itemset."""
    starts_itemset = rows.values > 0
    starts = np.append(np.flatnonzero(starts_itemset), len(starts_itemset))
    return Ragged(np.abs(rows.values), starts), compute_offsets(starts_itemset)[rows.starts]


def sort_in_search_order(patterns: Patterns) -> Patterns:
    """Sort by pivot, then in the depth-first order of a prefix search."""
    order = argsort_by_bytes(patterns.items._replace(values=patterns.items.values.astype(">i4")))
    return patterns.take(order[np.argsort(patterns.compute_pivots()[order], kind="stable")])


def sort_in_pivot_expansion_order(patterns: Patterns) -> Patterns:
    """Sort in the order of the pivot sequence miner, which grows the last pivot to the left and then to the right."""
    (tokens, starts), rows = patterns.items, patterns.items.get_row_indexes()
    indexes = np.arange(len(tokens))
    is_pivot = np.abs(tokens) == patterns.compute_pivots()[rows]
    pivot_indexes = np.maximum.reduceat(indexes * is_pivot, starts[:-1])[rows]
    is_left = indexes < pivot_indexes
    # An expansion to the right precedes one to the left, and that of an itemset precedes a new step.
    directions = np.where(is_left, 2 + (np.roll(tokens, -1) > 0), (tokens > 0) & (indexes > pivot_indexes))
    keys = np.empty(len(tokens), ">u4")
    keys[np.where(indexes <= pivot_indexes, starts[rows] + pivot_indexes - indexes, indexes)] = (
        directions << 30 | np.abs(tokens)
    )
    return patterns.take(argsort_by_bytes(Ragged(keys, starts)))


def translate_ranks(patterns: Ragged, new_ranks: Array) -> Ragged:
    """Replace each rank by `new_ranks[rank]`, and normalize the itemsets."""
    return normalize_itemsets(patterns._replace(values=new_ranks[np.abs(patterns.values)] * np.sign(patterns.values)))


def normalize_itemsets(patterns: Ragged) -> Ragged:
    """Sort each itemset by rank, and remove its duplicates."""
    tokens = patterns.values.astype(np.int32, copy=False)
    if tokens.min(initial=0) >= 0:
        return patterns._replace(values=tokens)
    keys = np.sort(np.cumsum(tokens >= 0) << 32 | np.abs(tokens))
    items = keys.astype(np.int32)
    return patterns._replace(values=np.where(tokens < 0, -items, items)).filter_values(np.diff(keys, prepend=-1) != 0)
