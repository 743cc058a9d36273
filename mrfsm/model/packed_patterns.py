"""Patterns on their way to the output: one stream of tokens, in groups of equal support.

`ROW_END` follows each row, so a group needs no array with an element for each pattern. Sorting, merging and spilling
move whole groups, and formatting is one pass over the stream.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mrfsm.arrays.ragged import Ragged, compute_offsets
from mrfsm.arrays.serialization import register_serializable
from mrfsm.jit.compiler import Array, Record, allocate_struct_array, inline, int64, kernel, make_struct_dtype
from mrfsm.jit.simd import VECTOR_WIDTH, copy_range
from mrfsm.model.patterns import PREFIX_END, PatternBlock, Patterns

ROW_END = 0
MAX_GROUP_ITEM_COUNT = 1 << 16  # only the last row of a group exceeds it
_SUPPORT_SLOT_COUNT = 1 << 14  # a collision only splits a group
_GROUP_DTYPE = make_struct_dtype(
    support=np.int64, token_count=np.int64, pattern_count=np.int64, item_count=np.int64, single_item_count=np.int64
)


@register_serializable
class Groups(NamedTuple):
    supports: Array
    token_counts: Array  # in the stream
    pattern_counts: Array
    item_counts: Array  # of the unpacked patterns
    single_item_counts: Array  # the patterns of one item

    @classmethod
    def concatenate(cls, parts: Sequence[Groups]) -> Groups:
        return cls(*map(np.concatenate, zip([np.zeros(0, np.int64)] * len(cls._fields), *parts, strict=True)))

    def take(self, indexes: Array) -> Groups:
        return Groups(*(column[indexes] for column in self))

    def argsort_by_support(self) -> Array:
        return np.argsort(-self.supports, kind="stable")


@register_serializable
class PackedPatterns(NamedTuple):
    tokens: Array
    groups: Groups

    @classmethod
    def from_patterns(cls, patterns: Patterns, sorts_by_support: bool = False) -> PackedPatterns:
        """The sort is a stable counting sort, by descending support."""
        patterns = Patterns(
            patterns.items._replace(values=patterns.items.values.astype(np.int32, copy=False)), patterns.supports
        )
        records, group_indexes = allocate_struct_array(patterns.size, _GROUP_DTYPE), np.empty(patterns.size, np.int32)
        slots = np.full(_SUPPORT_SLOT_COUNT if sorts_by_support else 1, -1, np.int32)
        has_chains = bool(patterns.items.values.max(initial=0) == PREFIX_END)
        group_count = _assign_groups(patterns, has_chains, MAX_GROUP_ITEM_COUNT, slots, records, group_indexes)
        groups = Groups(*(records[name][:group_count] for name in _GROUP_DTYPE.names or ()))
        groups = groups.take(order := groups.argsort_by_support() if sorts_by_support else np.arange(group_count))
        starts, (positions, ends) = compute_offsets(groups.token_counts), np.empty((2, group_count), np.int64)
        positions[order], ends[order], tokens = starts[:-1], starts[1:], np.empty(starts[-1], np.int32)
        _scatter_rows(patterns.items, group_indexes, positions, ends, tokens)
        return cls(tokens, groups)

    def sort_by_support(self) -> PackedPatterns:
        if (np.diff(self.groups.supports) <= 0).all():
            return self
        order = self.groups.argsort_by_support()
        tokens = Ragged.from_lengths(self.tokens, self.groups.token_counts).take(order).values
        return PackedPatterns(tokens, self.groups.take(order))

    def unpack(self) -> Patterns:
        """Return one row for each pattern."""
        supports = np.repeat(self.groups.supports, self.groups.pattern_counts)
        values, starts = np.empty(self.groups.item_counts.sum() + 1, np.int32), np.zeros(len(supports) + 1, np.int64)
        _unpack_rows(self.tokens, Ragged(values, starts))
        return Patterns(Ragged(values[:-1], starts), supports)


@register_serializable
class ResultBlock(NamedTuple):
    """A final `PatternBlock`, sorted by support."""

    sort_key: tuple[int, int]
    patterns: PackedPatterns
    frequent_pattern_count: int

    @classmethod
    def from_block(cls, block: PatternBlock) -> ResultBlock:
        patterns = PackedPatterns.from_patterns(block.patterns, sorts_by_support=True)
        return cls(block.sort_key, patterns, block.frequent_pattern_count)


@kernel
def _assign_groups(
    patterns: Patterns, has_chains: bool, max_item_count: int, slots: Array, groups: Array, group_indexes: Array
) -> int:
    """Return the number of groups. `slots` has the last group for each hash of a support."""
    (tokens, starts), group_count = patterns.items, int64(0)
    for row in range(len(patterns.supports)):
        support, length = patterns.supports[row], starts[row + 1] - starts[row]
        index = int64(slots[support & (len(slots) - 1)])
        if index < 0 or groups[index].support != support or groups[index].item_count >= max_item_count:
            index = slots[support & (len(slots) - 1)] = group_count
            group_count += 1
            _reset_group(groups[index], support)
        group, group_indexes[row] = groups[index], index
        group.token_count += length + 1
        prefix_count = 0
        for offset in range(length * has_chains):
            if tokens[starts[row] + offset] == PREFIX_END:
                _count_pattern(group, offset - prefix_count)
                prefix_count += 1
        _count_pattern(group, length - prefix_count)
    return group_count


@inline
def _reset_group(group: Record, support: int) -> None:
    group.support = support
    group.token_count = group.pattern_count = group.item_count = group.single_item_count = 0


@inline
def _count_pattern(group: Record, length: int) -> None:
    group.pattern_count += 1
    group.item_count += length
    group.single_item_count += length == 1


@kernel
def _scatter_rows(rows: Ragged, group_indexes: Array, positions: Array, ends: Array, tokens: Array) -> None:
    for row in range(len(group_indexes)):
        group, begin = group_indexes[row], rows.starts[row]
        length, position = rows.starts[row + 1] - begin, positions[group]
        # The next row of the group overwrites the excess of a vector.
        if length + VECTOR_WIDTH <= min(ends[group] - position, len(rows.values) - begin):
            copy_range(rows.values, begin, length, tokens, position)
        else:
            for offset in range(length):
                tokens[position + offset] = rows.values[begin + offset]
        tokens[position + length], positions[group] = ROW_END, position + length + 1


@kernel
def _unpack_rows(tokens: Array, rows: Ragged) -> None:
    """`rows.values` needs one element of padding."""
    row = position = int64(0)
    for index in range(len(tokens)):
        if tokens[index] == PREFIX_END:
            length = position - rows.starts[row]
            for offset in range(length):
                rows.values[position + offset] = rows.values[position - length + offset]
            rows.starts[row + 1] = position
            row, position = row + 1, position + length
        else:
            rows.values[position], rows.starts[row + 1] = tokens[index], position
            row, position = row + (tokens[index] == ROW_END), position + (tokens[index] != ROW_END)
