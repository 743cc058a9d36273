"""The shuffle format of rewrites: one array of bytes, which takes one kernel call to write and none of its own to read.

A header of varints has each pivot's distance from the previous one, its row count, each row's length, its weight minus
one, and the minimum and maximum token. If that range fits 16 bits, the tokens follow as one or two planes of bytes,
which are the fastest to convert. Otherwise they are varints, with a one-byte value in place of the pivot.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mrfsm.arrays.byte_ranges import WORD_BYTES, view_as_words
from mrfsm.arrays.ragged import Ragged
from mrfsm.arrays.serialization import register_serializable
from mrfsm.arrays.varints import GROUP_SIZE, decode_varints, encode_varints, get_max_byte_count
from mrfsm.jit.compiler import Array, inline, int64, kernel
from mrfsm.jit.simd import VECTOR_WIDTH
from mrfsm.mining.partitions import Partitions, Rewrites

# The pivot and this token are exchanged.
_PIVOT_TOKEN = -128
_PLANE_RANGE = 1 << 16


@register_serializable
class PackedRewrites(NamedTuple):
    pivot_count: int
    row_count: int
    token_count: int
    encoded_bytes: Array


def pack_rewrites(rewrites: Rewrites) -> PackedRewrites:
    pivot_count, row_count, token_count = len(rewrites.pivots), len(rewrites.weights), len(rewrites.tokens.values)
    header_count = 2 * (pivot_count + row_count + 1)
    buffer = np.empty(get_max_byte_count(header_count) + get_max_byte_count(token_count) + WORD_BYTES, np.uint8)
    scratch = np.empty(max(header_count, token_count) + GROUP_SIZE, np.int32)
    byte_count = _encode_rewrites(rewrites, scratch, buffer, view_as_words(buffer))
    return PackedRewrites(pivot_count, row_count, token_count, buffer[:byte_count].copy())


def unpack_partitions(parts: Sequence[PackedRewrites], first_pivot: int, stop_pivot: int) -> Partitions:
    """Group the rewrites of one bucket by pivot."""
    counts = np.array([part[:3] for part in parts], np.int64)
    (pivot_count, row_count, token_count), header_counts = counts.sum(axis=0), 2 * (counts[:, 0] + counts[:, 1] + 1)
    buffer = np.concatenate([*(part.encoded_bytes for part in parts), np.zeros(WORD_BYTES, np.uint8)])
    members = Ragged(np.empty(row_count, np.int32), np.zeros(stop_pivot - first_pivot + 2, np.int64))
    tokens = Ragged(np.empty(token_count + VECTOR_WIDTH, np.int32), np.empty(row_count + 1, np.int64))
    tokens.values[token_count:] = tokens.starts[0] = 0
    partitions = Partitions(first_pivot, members, tokens, np.empty(row_count, np.int64))
    groups, header = np.empty(2 * pivot_count, np.int32), np.empty(header_counts.max() + GROUP_SIZE, np.int32)
    _decode_parts(buffer, view_as_words(buffer), counts.ravel(), header, groups, partitions)
    _list_members(groups, members)
    return partitions._replace(members=members._replace(starts=members.starts[:-1]))


@inline
def _exchange_pivot(tokens: Array, begin: int, end: int, pivot: int, target: Array) -> None:
    for index in range(begin, end):
        target[index] = tokens[index] ^ (pivot ^ _PIVOT_TOKEN) * (
            (tokens[index] == pivot) | (tokens[index] == _PIVOT_TOKEN)
        )


@inline
def _get_plane_count(min_token: int, max_token: int) -> int:
    """Return 0 for varints."""
    return int64(1 if max_token - min_token < 1 << 8 else 2 if max_token - min_token < _PLANE_RANGE else 0)


@kernel
def _encode_rewrites(rewrites: Rewrites, scratch: Array, buffer: Array, words: Array) -> int:
    (tokens, starts), pivot_count, row_count = rewrites.tokens, len(rewrites.pivots), len(rewrites.weights)
    for index in range(pivot_count):
        scratch[index] = rewrites.pivots[index] - (rewrites.pivots[index - 1] if index else 0)
        scratch[pivot_count + index] = rewrites.rewrite_counts[index]
    for row in range(row_count):
        scratch[2 * pivot_count + row] = starts[row + 1] - starts[row]
        scratch[2 * pivot_count + row_count + row] = rewrites.weights[row] - 1
    min_token = max_token = tokens[0]
    for index in range(len(tokens)):
        min_token, max_token = min(min_token, tokens[index]), max(max_token, tokens[index])
    range_index = 2 * (pivot_count + row_count)
    scratch[range_index], scratch[range_index + 1] = min_token, max_token
    offset, row = encode_varints(scratch, range_index + 2, buffer, words, int64(0)), 0
    plane_count = _get_plane_count(int64(min_token), int64(max_token))
    for plane in range(plane_count):
        for index in range(len(tokens)):
            buffer[offset + plane * len(tokens) + index] = tokens[index] - min_token >> 8 * plane & 0xFF
    if plane_count:
        return offset + plane_count * len(tokens)
    for index in range(pivot_count):
        first_row, row = row, row + rewrites.rewrite_counts[index]
        _exchange_pivot(tokens, starts[first_row], starts[row], int64(rewrites.pivots[index]), scratch)
    return encode_varints(scratch, len(tokens), buffer, words, offset)


@kernel
def _decode_parts(
    buffer: Array, words: Array, counts: Array, header: Array, groups: Array, partitions: Partitions
) -> None:
    """Fill the tokens and weights. `groups` gets the partition and the row count of each pivot of each part."""
    (tokens, starts), offset, row, group = partitions.tokens, int64(0), 0, 0
    for part in range(0, len(counts), 3):
        pivot_count, row_count, token_count, pivot = counts[part], counts[part + 1], counts[part + 2], int64(0)
        range_index, end = 2 * (pivot_count + row_count), starts[row]
        offset = decode_varints(buffer, words, offset, range_index + 2, header, int64(0))
        min_token = int64(header[range_index])
        plane_count = _get_plane_count(min_token, int64(header[range_index + 1]))
        if plane_count:
            high_offset, high_factor = offset + (plane_count - 1) * token_count, (plane_count - 1) << 8
            for index in range(token_count):
                tokens[end + index] = (
                    min_token + int64(buffer[offset + index]) + high_factor * int64(buffer[high_offset + index])
                )
            offset += plane_count * token_count
        else:
            offset = decode_varints(buffer, words, offset, token_count, tokens, end)
        for index in range(row_count):
            end += header[2 * pivot_count + index]
            starts[row + index + 1] = end
            partitions.weights[row + index] = header[2 * pivot_count + row_count + index] + 1
        for index in range(pivot_count):
            first_row, row, pivot = row, row + header[pivot_count + index], pivot + header[index]
            if not plane_count:
                _exchange_pivot(tokens, starts[first_row], starts[row], pivot, tokens)
            groups[group], groups[group + 1], group = pivot - partitions.first_pivot, row - first_row, group + 2


@kernel
def _list_members(groups: Array, members: Ragged) -> None:
    """A counting sort of the rows by partition."""
    (rows, starts), first_row = members, 0
    for group in range(0, len(groups), 2):
        starts[groups[group] + 2] += groups[group + 1]
    for partition in range(2, len(starts)):
        starts[partition] += starts[partition - 1]
    for group in range(0, len(groups), 2):
        begin, row_count = starts[groups[group] + 1], groups[group + 1]
        for index in range(row_count):
            rows[begin + index] = first_row + index
        starts[groups[group] + 1], first_row = begin + row_count, first_row + row_count
