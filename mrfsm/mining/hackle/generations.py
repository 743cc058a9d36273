"""RE-Hackle's main loop: the tree generates one generation of candidates, and scans of the input count them.

A scan counts a bounded number of candidates, so memory is proportional to the frequent sequences only.
"""

import itertools
from collections.abc import Callable
from functools import cache

import numpy as np

from mrfsm.arrays.batches import batch_by_size
from mrfsm.arrays.hash_index import HashIndex
from mrfsm.arrays.ragged import Ragged
from mrfsm.errors import check_pattern_limit
from mrfsm.expressions.syntax_tree import Expression
from mrfsm.jit.compiler import Array
from mrfsm.mining.hackle import candidates
from mrfsm.mining.hackle.candidates import EMPTY_SEQUENCE, CountRequest
from mrfsm.mining.hackle.tree import HackleTree
from mrfsm.model.job_config import MiningConfig
from mrfsm.model.patterns import Patterns


def mine_hackle(
    config: MiningConfig,
    expression: Expression,
    count_supports: Callable[[Ragged], Array],
    mine_pairs: Callable[[], Ragged],
    log_message: Callable[[str], None],
) -> Patterns:
    """Return the patterns by descending support. `count_supports` counts rows of ranks as contiguous patterns.

    `mine_pairs` returns all frequent adjacent pairs. It is called at most once, to prune a large join.
    """
    vocabulary = config.vocabulary
    min_support, pattern_limit = config.min_support, config.pattern_limit
    scanner = _Scanner(count_supports, min_support, pattern_limit, mine_pairs)
    tree = HackleTree(expression.root, vocabulary, min_support, cache(scanner.find_frequent_pairs))
    max_length = min(config.max_length, vocabulary.stats.compute_max_pattern_length(min_support))
    root_task = tree.explore_node(expression.root, max_length)
    try:
        for generation in itertools.count(1):
            phrase = next(root_task)
            previous_candidate_count, previous_frequent_count = scanner.candidate_count, scanner.frequent_count
            scanner.process_requests(phrase)
            log_message(
                f"re-hackle generation {generation}: nodes {len(phrase):,}, "
                f"candidates {scanner.candidate_count - previous_candidate_count:,}, "
                f"frequent {scanner.frequent_count - previous_frequent_count:,}"
            )
    except StopIteration as stop:
        patterns: Patterns = stop.value
    log_message(f"re-hackle: scans {scanner.scan_count:,}, candidates {scanner.candidate_count:,}")
    patterns = patterns.filter(patterns.items.get_lengths() > 0)
    check_pattern_limit(patterns.size, pattern_limit)
    return patterns.sort_by_support()


class _Scanner:
    def __init__(
        self,
        count_supports: Callable[[Ragged], Array],
        min_support: int,
        limit: float,
        mine_pairs: Callable[[], Ragged],
    ) -> None:
        self._count_supports, self._min_support, self._limit = count_supports, min_support, limit
        self._mine_pairs = mine_pairs
        self.scan_count = self.candidate_count = self.frequent_count = 0

    def find_frequent_pairs(self) -> Ragged:
        self.scan_count += 1
        return self._mine_pairs()

    def process_requests(self, phrase: list[CountRequest]) -> None:
        parts = ((request, *batch) for request in phrase for batch in request.batches)
        for batches in batch_by_size(parts, _count_batch_items, candidates.MAX_BATCH_ITEMS // 2):
            supports = self._count_distinct_rows(Ragged.concatenate([rows for _, rows, _ in batches]))
            for request, rows, origins in batches:
                patterns, supports = Patterns(rows, supports[: rows.row_count]), supports[rows.row_count :]
                is_frequent = patterns.supports >= self._min_support
                request.results.append((patterns.filter(is_frequent), origins[is_frequent]))

    def _count_distinct_rows(self, rows: Ragged) -> Array:
        """Return the support of each row. A row that several nodes generate is counted once."""
        index = HashIndex(rows)
        supports = np.full(len(index.first_row_indexes), EMPTY_SEQUENCE.supports[0])
        is_nonempty = rows.get_lengths()[index.first_row_indexes] > 0
        if is_nonempty.any():
            nonempty_supports = self._count_supports(rows.take(index.first_row_indexes[is_nonempty]))
            supports[is_nonempty] = nonempty_supports
            self.scan_count += 1
            self.candidate_count += len(nonempty_supports)
            self.frequent_count += int(np.count_nonzero(nonempty_supports >= self._min_support))
        check_pattern_limit(self.frequent_count, self._limit)
        return supports[index.codes]


def _count_batch_items(batch: tuple[CountRequest, Ragged, Array]) -> int:
    return len(batch[1].values)
