"""The configs of the main jobs. A config is all that a task knows besides its input.

It travels as one side file, and is part of the job's key in --work-dir.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from mrfsm.arrays.serialization import register_serializable
from mrfsm.model.automaton import Automaton
from mrfsm.model.hierarchy import Hierarchy
from mrfsm.model.patterns import Patterns
from mrfsm.model.vocabulary import Vocabulary
from mrfsm.query import InputOptions
from mrfsm.query.value_parsers import Duration

# The name of the time column of in-memory lists, whose times are positions.
POSITION_COLUMN = "list position"

register_serializable(InputOptions)
register_serializable(Duration)


@register_serializable
class EventLogSchema(NamedTuple):
    """What the driver infers from the first rows of an event log."""

    label_column: str | None = None  # None if the labels come from --attributes
    has_list_items: bool | None = None  # whether each row is a whole sequence; None until known
    time_type: str = ""
    date_orders: Mapping[str, int] = {}  # the `DateOrder` of each column that a condition compares with a date
    has_itemset_lists: bool = False  # whether the item lists are lists of lists


@register_serializable
@dataclass(frozen=True)
class EncodeConfig:
    """For the encode and gather jobs."""

    options: InputOptions
    include_ids: bool = False  # whether the blocks name their sequences
    include_times: bool = False
    has_group_condition: bool = False  # the last of `options.having` only marks events, for a comparison
    schema: EventLogSchema = EventLogSchema()
    session_gap: Fraction | None = None  # in the unit of the encoded times
    group_count: int = 1  # of sequences; one reducer sorts a group
    batch_scale: int = 1  # multiplies the size of the batches that a mapper divides among the groups

    @property
    def collapses_repeats(self) -> bool:
        """A comparison collapses each side instead, because its condition can be true in a repeated step."""
        return self.options.collapse_repeats and not self.has_group_condition

    @property
    def renumbers_positions(self) -> bool:
        """Whether the times are positions, which --collapse-repeats changes."""
        return self.options.collapse_repeats and POSITION_COLUMN in self.options.time


@register_serializable
class FListConfig(NamedTuple):
    hierarchy: Hierarchy
    allows_itemsets: bool = False  # whether the format and the options do, whatever the data contains
    counts_occurrences: bool = False
    group_count: int = 1  # of items; one reducer sums a group


@register_serializable
class Constraints(NamedTuple):
    """When a sequence contains a pattern. Durations are in the unit of the encoded times."""

    gap: float = math.inf
    time_gap: Fraction | None = None
    window: Fraction | None = None
    min_time_gap: Fraction | None = None

    @property
    def has_time_constraint(self) -> bool:
        return self.time_gap is not None or self.window is not None or self.min_time_gap is not None

    @property
    def has_max_gap(self) -> bool:
        """Whether the distance between adjacent items of a pattern has an upper bound other than the window."""
        return self.gap < math.inf or self.time_gap is not None


@register_serializable
class Bucket(NamedTuple):
    """What one task searches: a range of pivots, or one shard of a pivot too heavy for one task."""

    first_pivot: int
    stop_pivot: int
    key: int = 0
    shard: int = 0
    shard_count: int = 1
    is_counted: bool = False  # its patterns are `MiningConfig.counted_patterns`, so it has no rewrites

    @property
    def is_shard(self) -> bool:
        return self.shard_count > 1


@register_serializable
@dataclass(frozen=True)
class MiningConfig:
    """For the partition, mine and filter jobs."""

    vocabulary: Vocabulary
    constraints: Constraints
    min_support: int = 1
    min_length: int = 1
    max_length: float = math.inf
    closed: bool = False
    maximal: bool = False
    top_k: int | None = None
    pattern_limit: float = math.inf
    algorithm: str = "psm"  # a key of `mining.registry.ALGORITHMS`
    automaton: Automaton | None = None  # of --pattern or --regex
    buckets: tuple[Bucket, ...] = ()
    max_exact_length: float = math.inf  # of the patterns that the overlap between ranges covers
    counted_patterns: Patterns | None = None  # see `driver.levelwise`
    has_permuted_ties: bool = False  # see `mining.gaps.long_ngrams`
    counts_only: bool = False  # the last job writes `PatternCount`s

    @property
    def is_condensed(self) -> bool:
        return self.closed or self.maximal
