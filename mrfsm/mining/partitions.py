"""Rewrites, deduplicated and grouped by pivot (thesis 3.2.3, "Constructing Partitions").

A rewrite is a row of tokens. A positive token starts a step that contains that item and its ancestors, a negative
token adds an item to the current step, and the blank is an empty step. With a time constraint, two tokens follow the
first token of each step: its time-gap bound and its window bound, in steps. A third is that of --min-time-gap.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mrfsm.arrays.hash_index import HASH_MULTIPLIER
from mrfsm.arrays.ragged import Ragged, compute_offsets
from mrfsm.jit.compiler import Array, Record, allocate_struct_array, inline, make_struct_dtype
from mrfsm.jit.simd import VECTOR_WIDTH
from mrfsm.jit.vector_scans import are_ranges_equal, hash_range

# A `RewriteBuffer` is drained once it contains this many tokens.
_FLUSH_TOKEN_COUNT = 1 << 20
_BUFFER_STATE_DTYPE = make_struct_dtype(pivot_count=np.int64, rewrite_count=np.int64, slot_mask=np.int64)


class Rewrites(NamedTuple):
    """All arrays but the offsets of `tokens` are int32."""

    pivots: Array
    rewrite_counts: Array  # per pivot: the number of consecutive rows of `tokens`
    tokens: Ragged
    weights: Array  # per row: the summed weight of the merged duplicates

    def split_at_pivots(self, stop_pivots: Array) -> Iterator[tuple[int, Rewrites]]:
        """Yield each nonempty range of the ascending pivots, with the index of its end in `stop_pivots`."""
        ends, row_starts = np.searchsorted(self.pivots, stop_pivots), compute_offsets(self.rewrite_counts)
        for index in np.flatnonzero(np.diff(ends, prepend=0)).tolist():
            begin, end = ends[index - 1] if index else 0, ends[index]
            first_row, stop_row = row_starts[begin], row_starts[end]
            tokens, weights = self.tokens.slice(first_row, stop_row), self.weights[first_row:stop_row]
            yield index, Rewrites(self.pivots[begin:end], self.rewrite_counts[begin:end], tokens, weights)


class Partitions(NamedTuple):
    """The rewrites of one bucket, from all blocks."""

    first_pivot: int
    members: Ragged  # row `i` lists the rows of `tokens` in the partition of pivot `first_pivot + i`
    tokens: Ragged
    weights: Array

    @classmethod
    def create_single(cls, tokens: Ragged, pivot: int, weights: Array) -> Partitions:
        members = Ragged(np.arange(tokens.row_count, dtype=np.int32), np.array([0, tokens.row_count]))
        return cls(pivot, members, Ragged.concatenate([tokens], VECTOR_WIDTH), weights.astype(np.int64))

    @classmethod
    def create_per_row(cls, tokens: Ragged) -> Partitions:
        members = Ragged.from_singletons(np.arange(tokens.row_count, dtype=np.int32))
        return cls(0, members, Ragged.concatenate([tokens], VECTOR_WIDTH), np.ones(tokens.row_count, np.int64))

    def sort_by_length(self) -> Partitions:
        rows = self.members.values
        order = np.lexsort((self.tokens.get_lengths()[rows], self.members.get_row_indexes()))
        return self._replace(members=self.members._replace(values=rows[order]))


class RewriteBuffer(NamedTuple):
    """The output buffer of a rewrite kernel, filled one pivot at a time."""

    state: Record
    pivots: Array
    rewrite_counts: Array
    tokens: Array
    starts: Array
    weights: Array
    hash_table: Array  # the row indexes of the current pivot's rewrites, with linear probing

    @classmethod
    def allocate(cls, max_token_count: int, max_rewrite_count: int) -> RewriteBuffer:
        """The arguments are upper bounds on the output of a single pivot."""
        tokens = np.empty(_FLUSH_TOKEN_COUNT + max_token_count + 4 + VECTOR_WIDTH, np.int32)
        row_capacity = _FLUSH_TOKEN_COUNT + max_rewrite_count + 1
        starts = np.empty(row_capacity + 1, np.int64)
        starts[0] = 0
        return cls(
            allocate_struct_array(1, _BUFFER_STATE_DTYPE, zeroed=True)[0],
            np.empty(row_capacity, np.int32),
            np.empty(row_capacity, np.int32),
            tokens,
            starts,
            np.empty(row_capacity, np.int32),
            np.empty(4 * max_rewrite_count + 4, np.int32),
        )

    def drain(self) -> Rewrites:
        """Return views, which the next kernel call overwrites."""
        pivot_count, rewrite_count = self.state.pivot_count, self.state.rewrite_count
        self.state.pivot_count = self.state.rewrite_count = 0
        tokens = Ragged(self.tokens[: self.starts[rewrite_count]], self.starts[: rewrite_count + 1])
        return Rewrites(
            self.pivots[:pivot_count], self.rewrite_counts[:pivot_count], tokens, self.weights[:rewrite_count]
        )


@inline
def is_full(buffer: RewriteBuffer) -> bool:
    return bool(buffer.starts[buffer.state.rewrite_count] >= _FLUSH_TOKEN_COUNT)


@inline
def begin_pivot(buffer: RewriteBuffer, pivot: int, max_rewrite_count: int) -> None:
    slot_count = 2
    while slot_count < 2 * max_rewrite_count:
        slot_count *= 2
    for slot in range(slot_count):
        buffer.hash_table[slot] = -1
    state = buffer.state
    buffer.pivots[state.pivot_count], buffer.rewrite_counts[state.pivot_count] = pivot, 0
    state.pivot_count += 1
    state.slot_mask = slot_count - 1


@inline
def get_write_offset(buffer: RewriteBuffer) -> int:
    return int(buffer.starts[buffer.state.rewrite_count])


@inline
def commit_rewrite(buffer: RewriteBuffer, end: int, weight: int) -> None:
    """Append the tokens up to offset `end` as a rewrite, or add `weight` to that of an equal rewrite."""
    begin = get_write_offset(buffer)
    commit_hashed_rewrite(buffer, end, weight, hash_range(buffer.tokens, begin, end - begin, HASH_MULTIPLIER) >> 32)


@inline
def commit_hashed_rewrite(buffer: RewriteBuffer, end: int, weight: int, digest: int) -> None:
    state, begin = buffer.state, get_write_offset(buffer)
    slot = digest & state.slot_mask
    while buffer.hash_table[slot] >= 0:
        row = buffer.hash_table[slot]
        length = buffer.starts[row + 1] - buffer.starts[row]
        if (length == end - begin) & are_ranges_equal(
            buffer.tokens, begin, buffer.starts[row], min(length, end - begin)
        ):
            buffer.weights[row] += weight
            return
        slot = (slot + 1) & state.slot_mask
    buffer.hash_table[slot] = state.rewrite_count
    buffer.weights[state.rewrite_count] = weight
    buffer.rewrite_counts[state.pivot_count - 1] += 1
    state.rewrite_count += 1
    buffer.starts[state.rewrite_count] = end
