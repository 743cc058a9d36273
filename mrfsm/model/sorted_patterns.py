"""The mined patterns in output order: descending support, then search order. This is an external merge sort.

Each block is a sorted run, and its groups determine the output position of each pattern. The runs are
split into windows of the output order, which are merged independently. A large result spills its windows to disk.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from mrfsm.arrays.ragged import compute_offsets
from mrfsm.jit.compiler import Array
from mrfsm.model.item_names import ItemNames, create_itemset_sorter
from mrfsm.model.packed_patterns import Groups, PackedPatterns, ResultBlock
from mrfsm.model.patterns import Patterns
from mrfsm.model.vocabulary import Vocabulary
from mrfsm.storage.spool import BlockRef, Spool
from mrfsm.worker_pool import DEFAULT_TASK_BYTES, WorkerPool

MAX_IN_MEMORY_BYTES = 96 << 20  # serialized size
_EXPANSION_FACTOR = 4  # of a block, when it is deserialized
_WINDOW_BYTES_PER_ITEM = 64  # while it is merged and formatted
MIN_WINDOW_ITEMS, _MAX_WINDOW_ITEMS = 1 << 18, 1 << 22
_TARGET_WINDOW_COUNT = 1024


class _SortedRun(NamedTuple):
    sort_key: tuple[int, int]
    frequent_pattern_count: int
    groups: Groups
    source: Array | BlockRef  # the tokens or, if the result is spilled, a reference, which keeps its file open


class _WindowPart(NamedTuple):
    """Consecutive groups of one run."""

    group_indexes: range  # among the groups of all runs
    source: Array | BlockRef


class SortedPatterns:
    def __init__(
        self,
        block_refs: Sequence[BlockRef],
        vocabulary: Vocabulary,
        item_names: ItemNames,
        min_support: int,
        workers: WorkerPool,
    ) -> None:
        self.vocabulary, self.min_support = vocabulary, min_support
        self._item_names, self._workers = item_names, workers
        total_bytes = sum(block_ref.size for block_ref in block_refs)
        # The runs must leave as much again, and the memory of a window, to the writer.
        required_bytes = 2 * _EXPANSION_FACTOR * total_bytes + DEFAULT_TASK_BYTES
        self._is_in_memory = total_bytes <= MAX_IN_MEMORY_BYTES and workers.memory_budget.has_headroom(required_bytes)
        runs = workers.run_tasks(self._index_sorted_run, block_refs, lambda ref: 2 * _EXPANSION_FACTOR * ref.size)
        self._runs = sorted(runs, key=lambda run: run.sort_key)
        self.frequent_pattern_count = sum(run.frequent_pattern_count for run in self._runs)
        self._groups = Groups.concatenate([run.groups for run in self._runs])

    def __len__(self) -> int:
        return self.count_patterns(self.min_support)

    @property
    def single_item_count(self) -> int:
        return int(self._groups.single_item_counts[self._groups.supports >= self.min_support].sum())

    def count_patterns(self, min_support: int) -> int:
        return int(self._groups.pattern_counts[self._groups.supports >= min_support].sum())

    def get_kth_support(self, k: int) -> int:
        """Return the support of the `k`-th pattern, counted from 1."""
        groups = self._groups.take(self._groups.argsort_by_support())
        return int(groups.supports[np.searchsorted(np.cumsum(groups.pattern_counts), k)])

    def limit_to_top_k(self, k: int) -> None:
        """Raise `min_support` to the `k`-th highest support, which retains its ties."""
        if len(self) >= k:
            self.min_support = self.get_kth_support(k)

    @property
    def item_names(self) -> ItemNames:
        """The names of the frequent items."""
        return self._item_names.truncate_to_rank(self.vocabulary.count_frequent_items(self.min_support))

    def map_batches[Result](
        self, function: Callable[[PackedPatterns], Result], report_progress: Callable[[int, int], None] | None = None
    ) -> Iterator[Result]:
        """Apply `function` to batches of patterns in worker threads, and yield the results in order.

        There is at least one batch. The items of an itemset are sorted by name.
        """
        sort_itemsets = create_itemset_sorter(self.item_names.names) if self.vocabulary.stats.has_itemsets else None

        def merge_window(window: list[_WindowPart]) -> Result:
            parts = [part.source.read() if isinstance(part.source, BlockRef) else part.source for part in window]
            tokens = parts[0] if len(parts) == 1 else np.concatenate([np.zeros(0, np.int32), *parts])
            groups = self._groups.take(np.fromiter(chain.from_iterable(part.group_indexes for part in window), np.intp))
            return function(
                PackedPatterns(sort_itemsets(tokens) if sort_itemsets else tokens, groups).sort_by_support()
            )

        windows, max_item_count = self._split_into_windows()
        results = self._workers.map_buffered(merge_window, windows, _WINDOW_BYTES_PER_ITEM * max_item_count)
        for done_count, result in enumerate(results, 1):
            yield result
            if report_progress:
                report_progress(done_count, len(windows))

    def iter_batches(self) -> Iterator[Patterns]:
        return self.map_batches(PackedPatterns.unpack)

    def _index_sorted_run(self, block_ref: BlockRef) -> _SortedRun:
        block: ResultBlock = block_ref.read()
        source = block.patterns.tokens if self._is_in_memory else block_ref
        return _SortedRun(block.sort_key, block.frequent_pattern_count, block.patterns.groups, source)

    def _split_into_windows(self) -> tuple[list[list[_WindowPart]], int]:
        """Return at least one window, and an upper bound on the items of a window."""
        order, item_counts = self._groups.argsort_by_support(), self._groups.item_counts
        positions = np.empty_like(item_counts)
        positions[order] = compute_offsets(item_counts[order])[:-1]
        total_item_count = item_counts[self._groups.supports >= self.min_support].sum()
        window_size = np.clip(total_item_count // _TARGET_WINDOW_COUNT, MIN_WINDOW_ITEMS, _MAX_WINDOW_ITEMS)
        spool = Spool()

        def split_run(task: tuple[_SortedRun, int]) -> list[tuple[int, _WindowPart]]:
            run, first_group = task
            group_count = np.count_nonzero(run.groups.supports >= self.min_support)
            window_indexes = positions[first_group : first_group + group_count] // window_size
            tokens = run.source.read().patterns.tokens if isinstance(run.source, BlockRef) else run.source
            token_starts, parts = compute_offsets(run.groups.token_counts), []
            for begin, end in pairwise(np.flatnonzero(np.diff(window_indexes, prepend=-1, append=-1)).tolist()):
                index, part = int(window_indexes[begin]), tokens[token_starts[begin] : token_starts[end]]
                source = part if self._is_in_memory else spool.write(index, part)
                parts.append((index, _WindowPart(range(first_group + begin, first_group + end), source)))
            return parts

        first_groups = accumulate((len(run.groups.supports) for run in self._runs), initial=0)
        windows = defaultdict(list)
        for parts in self._workers.run_tasks(split_run, zip(self._runs, first_groups, strict=False)):
            for index, part in parts:
                windows[index].append(part)
        return [windows[index] for index in sorted(windows)] or [[]], int(window_size + item_counts.max(initial=0))
