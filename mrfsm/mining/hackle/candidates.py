"""RE-Hackle's candidate generation: the k-concatenation of two sets of frequent sequences, a hash join on the overlap.

A set of sequences is a `Patterns` with distinct rows, which may include the empty row. A `Task` is a coroutine that
yields the `CountRequest`s of one generation, and is resumed after their `results` are set.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from mrfsm.arrays.hash_index import HashIndex
from mrfsm.arrays.ragged import Ragged, compute_offsets, gather_ranges, group_by_key
from mrfsm.jit.compiler import Array
from mrfsm.model.patterns import Patterns

# Counting this many candidates is cheaper than an additional scan to prune them.
MAX_DIRECT_CANDIDATES = 50_000
# Counting more candidates than this is slower than mining all frequent adjacent pairs first.
PAIR_PRUNING_THRESHOLD = 2_000_000
MAX_BATCH_ITEMS = 3_000_000
EMPTY_SEQUENCE = Patterns(Ragged.from_lists([[]]), np.array([np.iinfo(np.int64).max]))


@dataclass
class CountRequest:
    """Batches of candidates. The origin of each candidate is the pair of row indexes that it was joined from."""

    batches: Iterator[tuple[Ragged, Array]]
    results: list[tuple[Patterns, Array]] = field(default_factory=list)

    def collect_frequent(self) -> tuple[Patterns, Array]:
        origins = np.concatenate([np.zeros((0, 2), np.int64), *(part for _, part in self.results)])
        return Patterns.concatenate([patterns for patterns, _ in self.results]), origins


type Task = Generator[list[CountRequest], None, Patterns]


def merge_distinct(parts: Sequence[Patterns]) -> Patterns:
    return Patterns.concatenate(parts).merge_duplicates(np.maximum)


def get_common_length(patterns: Patterns) -> int:
    """Return the length of the sequences if all are equally long, or else 0."""
    lengths = patterns.items.get_lengths()
    return int(lengths[0]) if len(lengths) and (lengths == lengths[0]).all() else 0


def mine_product(parts: Sequence[Patterns], max_length: float) -> Task:
    """Return the frequent sequences in the Cartesian product of `parts`, counted in one generation."""
    rows = parts[0].items
    for part in parts[1:]:
        row_pairs = np.indices((rows.row_count, part.size)).reshape(2, -1).T
        rows, _ = _concatenate_pairs(Ragged.concatenate([rows, part.items]), rows.row_count, row_pairs, max_length)
    rows = rows.take(HashIndex(rows).first_row_indexes)
    request = CountRequest(iter([(rows, np.zeros((rows.row_count, 2), np.int64))]))
    yield [request]
    return request.collect_frequent()[0]


class Join:
    """Extends each sequence of `left` by each sequence of `right` whose first `overlap` items equal its suffix."""

    def __init__(self, left: Patterns, right: Patterns, overlap: int) -> None:
        self._left, self._right, self._overlap = left, right.items, overlap
        self._prefixes = HashIndex(_slice_rows(right.items, 0, overlap))
        ends = left.items.starts[1:]
        prefix_ids = self._prefixes.find_codes(gather_ranges(left.items.values, ends - overlap, ends))
        self._left_rows = np.flatnonzero(prefix_ids >= 0)
        self._prefix_ids = prefix_ids[self._left_rows]
        self.cardinality = int(np.bincount(self._prefixes.codes)[self._prefix_ids].sum())

    def mine_frequent(self, max_length: float, get_pairs: Callable[[], Ragged]) -> Task:
        """Return the frequent results. A large join appends one item per generation, and prunes by support."""
        left_rows, prefix_ids, prefixes, depth = self._left_rows, self._prefix_ids, self._prefixes, self._overlap
        frontier, lengths, results = self._left.take(left_rows), self._right.get_lengths(), []
        while True:
            results.append(frontier.filter(np.isin(prefix_ids, prefixes.codes[lengths == depth])))
            longer_rows = np.flatnonzero(lengths > depth)
            extension_counts = np.bincount(prefixes.codes[longer_rows], minlength=len(prefixes.first_row_indexes))
            if not (candidate_count := extension_counts[prefix_ids].sum()):
                return merge_distinct(results)
            next_depth = depth + 1 if candidate_count > MAX_DIRECT_CANDIDATES else int(lengths.max())
            next_prefixes = HashIndex(_slice_rows(self._right, 0, next_depth))
            first_rows = next_prefixes.first_row_indexes[lengths[next_prefixes.first_row_indexes] > depth]
            suffixes = _slice_rows(self._right.take(first_rows), self._overlap, next_depth)
            suffix_lists = group_by_key(prefixes.codes[first_rows], len(prefixes.first_row_indexes))
            if not depth and next_depth == 1 and len(left_rows) * suffixes.row_count > PAIR_PRUNING_THRESHOLD:
                suffix_lists, prefix_ids = _index_successors(self._left.items, suffixes.values, get_pairs())
            request = CountRequest(self._iter_batches(left_rows, prefix_ids, suffix_lists, suffixes, max_length))
            yield [request]
            frontier, origins = request.collect_frequent()
            left_rows, right_rows = origins[:, 0], first_rows[origins[:, 1]]
            if next_depth == lengths.max():
                return merge_distinct([*results, frontier])
            prefix_ids, prefixes, depth = next_prefixes.codes[right_rows], next_prefixes, next_depth

    def _iter_batches(
        self, left_rows: Array, prefix_ids: Array, suffix_lists: Ragged, suffixes: Ragged, max_length: float
    ) -> Iterator[tuple[Ragged, Array]]:
        """Yield each left row concatenated with each suffix that `suffix_lists` has for its prefix id."""
        pool = Ragged.concatenate([self._left.items, suffixes])
        starts = compute_offsets(suffix_lists.get_lengths()[prefix_ids])
        batch_size = MAX_BATCH_ITEMS // int(self._left.items.get_lengths().max() + suffixes.get_lengths().max()) + 1
        for begin in range(0, starts[-1], batch_size):
            candidate_ids = np.arange(begin, min(begin + batch_size, starts[-1]))
            row_indexes = np.searchsorted(starts, candidate_ids, "right") - 1
            offsets = suffix_lists.starts[prefix_ids[row_indexes]] + candidate_ids - starts[row_indexes]
            row_pairs = np.column_stack([left_rows[row_indexes], suffix_lists.values[offsets]])
            yield _concatenate_pairs(pool, self._left.size, row_pairs, max_length)


def _index_successors(left: Ragged, items: Array, pairs: Ragged) -> tuple[Ragged, Array]:
    """Return, per rank, the indexes of the `items` that follow it in `pairs`; and the last rank of each `left` row.

    The last rank of an empty row is the blank, which every item follows.
    """
    last_items = np.where(left.get_lengths() > 0, np.append(0, left.values)[left.starts[1:]], 0)
    first_items, second_items = pairs.values.reshape(-1, 2).T
    rank_count = 1 + max(last_items.max(), items.max(), pairs.values.max(initial=0))
    indexes = np.full(rank_count, -1)
    indexes[items] = np.arange(len(items))
    is_candidate = indexes[second_items] >= 0
    keys = np.append(np.zeros_like(items), first_items[is_candidate])
    return group_by_key(keys, rank_count, indexes[np.append(items, second_items[is_candidate])]), last_items


def _slice_rows(rows: Ragged, begin: int, end: int) -> Ragged:
    starts = rows.starts[:-1]
    return gather_ranges(rows.values, starts + begin, np.minimum(starts + end, rows.starts[1:]))


def _concatenate_pairs(pool: Ragged, left_count: int, row_pairs: Array, max_length: float) -> tuple[Ragged, Array]:
    """Concatenate rows `left` and `left_count + right` of `pool` for each pair that is within `max_length`."""
    lengths = pool.get_lengths()
    row_pairs = row_pairs[lengths[row_pairs[:, 0]] + lengths[left_count + row_pairs[:, 1]] <= max_length]
    operands = pool.take((row_pairs + np.array([0, left_count])).reshape(-1))
    return Ragged(operands.values, operands.starts[::2].copy()), row_pairs
