"""The part of a query that the kernels read: integers and flags."""

from typing import NamedTuple

UNLIMITED = 2**30


class SearchParameters(NamedTuple):
    min_support: int
    min_length: int
    max_length: int
    max_step_distance: int  # between consecutive steps of an occurrence: the gap plus one
    max_frequent_rank: int
    pattern_limit: int  # of --max-patterns
    has_time_constraint: bool  # per-step bounds replace `max_step_distance`
    has_min_gap: bool  # the bounds include the first step that satisfies --min-time-gap
    has_max_gap: bool  # without one, an occurrence extends wherever a longer one around it does
    counts_occurrences: bool  # a support is a number of minimal occurrences
    max_exact_length: int  # longer patterns can exceed the overlap between the ranges of a long sequence
    has_single_item_steps: bool  # there is neither a hierarchy nor an itemset
    is_maximal: bool
    # The search mode; see `gaps.search_mode`.
    top_k: int = 0  # raise `min_support` to the K-th highest support reported so far; 0 disables this
    is_direct_indexed: bool = False  # blanks remain entries, so entry = step + FIRST_ENTRY
    is_anchored: bool = False  # the search uses anchors and occurrences instead of postings and spans
    has_itemsets: bool = False  # a pattern may take several items from one step
    uses_bide: bool = False  # the search reports exactly the closed, or maximal, patterns
    drops_redundant: bool = False  # the search omits some redundant patterns; the filter job removes the rest
    keeps_neighbors: bool = False  # n-gram rewrites include the adjacent higher ranks, so that no filter is needed
    max_unchecked_length: int = UNLIMITED  # a longer pattern can have more frequent subpatterns than `pattern_limit`
