"""The choice of kernel and optimizations for a gap query."""

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from mrfsm.mining.base import create_search_parameters
from mrfsm.mining.search_parameters import UNLIMITED, SearchParameters
from mrfsm.model.automaton import Automaton
from mrfsm.model.job_config import MiningConfig

# Up to this step distance, scanning blanks is cheaper than the lookups between steps and entries.
_MAX_DIRECT_STEP_DISTANCE = 4
# The anchored search skips blanks in vectors.
_MAX_ANCHORED_DIRECT_STEP_DISTANCE = 16
# Closed and maximal n-grams are enumerated up to these lengths of a pattern: the maximum, and the mean over the items.
_MAX_ENUMERATED_LENGTH, _MAX_MEAN_ENUMERATED_LENGTH = 4096, 256


class Traversal(Enum):
    PREFIX_GROWTH = auto()
    PIVOT_EXPANSION = auto()
    ANCHORED = auto()
    DEPTH_FIRST = auto()
    NGRAMS = auto()
    LONG_NGRAMS = auto()


class SearchMode(NamedTuple):
    traversal: Traversal
    parameters: SearchParameters
    regex: Automaton | None  # the automaton that prunes the search, as opposed to filtering its output
    needs_filter: bool


def choose_search_mode(config: MiningConfig, requires_spans: bool = False) -> SearchMode:
    """A pure function of the query and the dataset statistics. `requires_spans` excludes the anchored search."""
    parameters, constraints, stats = create_search_parameters(config), config.constraints, config.vocabulary.stats
    # With --closed or --maximal, a pattern that the regex rejects is still a witness.
    regex = None if config.is_condensed else config.automaton
    has_itemsets = stats.has_itemsets and not regex
    # A gap that no sequence can exceed affects only the containment relation between patterns.
    is_gap_redundant = constraints.gap + 2 >= stats.lengths.max(initial=0)
    ignores_gap = is_gap_redundant and not constraints.has_time_constraint and not config.is_condensed
    step_distance = UNLIMITED if ignores_gap else parameters.max_step_distance
    # Otherwise, only the earliest occurrence in each sequence matters.
    tracks_occurrences = constraints.has_time_constraint or step_distance < UNLIMITED or stats.counts_occurrences
    is_unconstrained = not tracks_occurrences and not constraints.has_max_gap
    uses_bide = config.is_condensed and is_unconstrained and _is_max_length_redundant(config, has_itemsets)
    needs_filter = config.is_condensed and not uses_bide
    # Top-K pruning requires that the reported patterns are final. Maximality also depends on the threshold.
    allows_top_k = not config.is_condensed or (uses_bide and config.closed and not config.automaton)
    tokens_are_steps = parameters.has_single_item_steps and not constraints.has_time_constraint
    # A pattern of k items has up to 2**k - 1 subsequences. Without a maximum gap, all of them are frequent.
    is_subsequence_closed = (ignores_gap or not constraints.has_max_gap) and not stats.counts_occurrences
    visits_subpatterns = is_subsequence_closed and not uses_bide and not regex and config.pattern_limit < math.inf
    has_only_gap = not (regex or has_itemsets or constraints.has_time_constraint or stats.counts_occurrences)
    is_ngram_search = tokens_are_steps and step_distance == 1 and not regex
    # The anchored search keeps a support in 31 bits.
    is_anchored = (
        has_only_gap and tracks_occurrences and not (requires_spans or is_ngram_search) and stats.sequence_count < 2**31
    )
    max_direct_distance = _MAX_ANCHORED_DIRECT_STEP_DISTANCE if is_anchored else _MAX_DIRECT_STEP_DISTANCE
    parameters = parameters._replace(
        max_length=UNLIMITED if uses_bide else parameters.max_length,
        max_step_distance=step_distance,
        has_max_gap=parameters.has_max_gap and not ignores_gap,
        top_k=(config.top_k or 0) if allows_top_k else 0,
        is_direct_indexed=tokens_are_steps and step_distance <= max_direct_distance and not regex,
        has_itemsets=has_itemsets,
        is_anchored=is_anchored,
        uses_bide=uses_bide,
        drops_redundant=needs_filter and tracks_occurrences and not has_itemsets,
        max_unchecked_length=int(config.pattern_limit + 1).bit_length() - 1 if visits_subpatterns else UNLIMITED,
    )
    traversal = Traversal.DEPTH_FIRST if regex else Traversal.ANCHORED if is_anchored else Traversal.PIVOT_EXPANSION
    if is_ngram_search:
        traversal = Traversal.LONG_NGRAMS if needs_filter and _allows_long_patterns(config) else Traversal.NGRAMS
        # Counted patterns have no rewrites, so only witnesses can remove them.
        if needs_filter and config.counted_patterns is None:
            parameters, needs_filter = parameters._replace(keeps_neighbors=True), False
    return SearchMode(traversal if tracks_occurrences else Traversal.PREFIX_GROWTH, parameters, regex, needs_filter)


def _allows_long_patterns(config: MiningConfig) -> bool:
    stats = config.vocabulary.stats
    lengths = np.minimum(stats.lengths, float(config.max_length))
    is_mean_long = (lengths * stats.lengths) @ stats.length_counts > _MAX_MEAN_ENUMERATED_LENGTH * stats.event_count
    return bool(is_mean_long or lengths.max(initial=0) > _MAX_ENUMERATED_LENGTH)


def _is_max_length_redundant(config: MiningConfig, has_itemsets: bool) -> bool:
    """Whether no frequent pattern can be longer than `max_length`."""
    items_per_event = int(config.vocabulary.ancestors.get_lengths().max()) if has_itemsets else 1
    return config.max_length >= items_per_event * config.vocabulary.stats.compute_max_pattern_length(config.min_support)
