"""The kernel and the mode flags that `choose_search_mode` derives from a config."""

from fractions import Fraction
from math import inf

import numpy as np
import pytest

from mrfsm.arrays.ragged import Ragged
from mrfsm.mining.gaps.search_mode import Traversal, choose_search_mode
from mrfsm.mining.search_parameters import UNLIMITED
from mrfsm.model.automaton import NO_AUTOMATON
from mrfsm.model.job_config import Constraints, MiningConfig
from mrfsm.model.read_stats import ReadStats
from mrfsm.model.vocabulary import DatasetStats, Vocabulary

REGEX = NO_AUTOMATON  # only its presence matters


def choose_mode(gap=inf, window=None, has_hierarchy=False, has_itemsets=False, requires_spans=False, **options):
    """The dataset has two sequences of length 10 and one of length 20. `min_support` is 2."""
    stats = DatasetStats(np.array([10, 20]), np.array([2, 1]), 0, has_itemsets, ReadStats())
    ancestors = Ragged.from_lists([[], [1], [1, 2] if has_hierarchy else [2]])
    supports = np.array([0, 3, 2])
    vocabulary = Vocabulary(Ragged.from_strings(["", "a", "b"]), supports, supports, None, stats, ancestors)
    config = MiningConfig(vocabulary, Constraints(gap, None, window), min_support=2, **options)
    return choose_search_mode(config, requires_spans)


@pytest.mark.parametrize(
    ("options", "traversal", "expected_flags"),
    [
        ({}, Traversal.PREFIX_GROWTH, ""),
        ({"gap": 0}, Traversal.NGRAMS, "is_direct_indexed"),
        ({"gap": 0, "closed": True}, Traversal.NGRAMS, "is_direct_indexed drops_redundant"),
        ({"gap": 15}, Traversal.ANCHORED, "is_direct_indexed"),
        ({"gap": 16}, Traversal.ANCHORED, ""),
        ({"gap": 17}, Traversal.ANCHORED, ""),
        ({"gap": 3, "requires_spans": True}, Traversal.PIVOT_EXPANSION, "is_direct_indexed"),
        ({"gap": 4, "requires_spans": True}, Traversal.PIVOT_EXPANSION, ""),
        ({"gap": 18}, Traversal.PREFIX_GROWTH, ""),
        ({"gap": 0, "has_hierarchy": True}, Traversal.ANCHORED, ""),
        ({"gap": 0, "window": Fraction(5)}, Traversal.PIVOT_EXPANSION, ""),
        ({"gap": 0, "automaton": REGEX}, Traversal.DEPTH_FIRST, "regex"),
        ({"has_itemsets": True}, Traversal.PREFIX_GROWTH, "has_itemsets"),
        ({"has_itemsets": True, "automaton": REGEX}, Traversal.PREFIX_GROWTH, "regex"),
        ({"closed": True}, Traversal.PREFIX_GROWTH, "uses_bide"),
        ({"closed": True, "automaton": REGEX}, Traversal.PREFIX_GROWTH, "uses_bide"),
        ({"closed": True, "max_length": 10}, Traversal.PREFIX_GROWTH, "uses_bide"),
        ({"closed": True, "max_length": 9}, Traversal.PREFIX_GROWTH, "needs_filter"),
        (
            {"closed": True, "max_length": 19, "has_itemsets": True, "has_hierarchy": True},
            Traversal.PREFIX_GROWTH,
            "needs_filter has_itemsets",
        ),
        ({"maximal": True, "gap": 18}, Traversal.ANCHORED, "needs_filter drops_redundant"),
        ({"closed": True, "gap": 1, "has_itemsets": True}, Traversal.PIVOT_EXPANSION, "needs_filter has_itemsets"),
        ({"top_k": 5}, Traversal.PREFIX_GROWTH, "top_k"),
        ({"top_k": 5, "closed": True}, Traversal.PREFIX_GROWTH, "top_k uses_bide"),
        ({"top_k": 5, "maximal": True}, Traversal.PREFIX_GROWTH, "uses_bide"),
        ({"top_k": 5, "closed": True, "automaton": REGEX}, Traversal.PREFIX_GROWTH, "uses_bide"),
        ({"top_k": 5, "closed": True, "max_length": 9}, Traversal.PREFIX_GROWTH, "needs_filter"),
    ],
)
def test_traversal_and_flags(options, traversal, expected_flags):
    mode = choose_mode(**options)
    values = mode._asdict() | mode.parameters._asdict()
    flags = ["regex", "needs_filter", "top_k", "is_direct_indexed", "has_itemsets", "uses_bide", "drops_redundant"]
    assert (mode.traversal, {flag for flag in flags if values[flag]}) == (traversal, set(expected_flags.split()))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"pattern_limit": 6}, 2),
        ({"pattern_limit": 7}, 3),
        ({"pattern_limit": 7, "window": Fraction(5)}, 3),
        ({"pattern_limit": 7, "gap": 1}, UNLIMITED),
        ({}, UNLIMITED),
        ({"pattern_limit": 7, "closed": True}, UNLIMITED),
        ({"pattern_limit": 7, "automaton": REGEX}, UNLIMITED),
    ],
)
def test_pattern_limit_bounds_the_length_only_if_all_subsequences_are_visited(options, expected):
    assert choose_mode(**options).parameters.max_unchecked_length == expected
