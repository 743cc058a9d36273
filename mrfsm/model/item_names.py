"""The output names and labels of item ranks."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mrfsm.arrays.ragged import Ragged, sort_range
from mrfsm.arrays.sorting import argsort_by_bytes
from mrfsm.jit.compiler import Array, kernel
from mrfsm.model.patterns import Patterns
from mrfsm.model.vocabulary import Vocabulary


class ItemNames(NamedTuple):
    names: Ragged  # by rank
    labels: Ragged | None  # by rank; None without --label
    has_itemsets: bool  # whether list-valued output represents a pattern as a list of itemsets

    @classmethod
    def from_vocabulary(cls, vocabulary: Vocabulary, allows_itemsets: bool) -> ItemNames:
        return cls(vocabulary.names, vocabulary.labels, allows_itemsets or vocabulary.stats.has_itemsets)

    @property
    def display_names(self) -> Ragged:
        return self.labels or self.names

    def truncate_to_rank(self, rank: int) -> ItemNames:
        labels = self.labels and self.labels.slice(0, rank + 1)
        return ItemNames(self.names.slice(0, rank + 1), labels, self.has_itemsets)

    def append_names(self, names: Ragged) -> ItemNames:
        labels = self.labels and Ragged.concatenate([self.labels, names])
        return ItemNames(Ragged.concatenate([self.names, names]), labels, self.has_itemsets)


def create_itemset_sorter(names: Ragged) -> Callable[[Array], Array]:
    """Return a function that sorts the tokens of each itemset by name."""
    ranks_by_name = argsort_by_bytes(names).astype(np.int32)
    sort_ranks = np.empty_like(ranks_by_name)
    sort_ranks[ranks_by_name] = np.arange(len(ranks_by_name))

    def sort_itemsets(tokens: Array) -> Array:
        keys = sort_ranks[np.abs(tokens)]
        _sort_itemsets(tokens, keys)
        return np.asarray(ranks_by_name[keys] * np.sign(tokens))

    return sort_itemsets


def sort_itemsets_by_name(patterns: Patterns, names: Ragged) -> Patterns:
    return patterns._replace(items=patterns.items._replace(values=create_itemset_sorter(names)(patterns.items.values)))


@kernel
def _sort_itemsets(tokens: Array, keys: Array) -> None:
    begin = 0
    for end in range(1, len(tokens) + 1):
        if end == len(tokens) or tokens[end] >= 0:
            sort_range(keys, begin, end)
            begin = end
