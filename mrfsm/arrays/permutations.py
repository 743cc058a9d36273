"""Gathers and scatters by int32 indexes. numpy would first widen the indexes, and then check each one."""

import numpy as np

from mrfsm.jit.compiler import Array, kernel


def gather_values(values: Array, indexes: Array, output: Array | None = None) -> Array:
    """Return `values[indexes]`."""
    output = np.empty(len(indexes), values.dtype) if output is None else output
    _gather_values(values, indexes, output)
    return output


def scatter_values(values: Array, positions: Array) -> Array:
    """Return the array that has each value at its position. `positions` is a permutation."""
    output = np.empty_like(values)
    _scatter_values(values, positions, output)
    return output


def compute_sorted_positions(keys: Array, key_count: int) -> tuple[Array, Array]:
    """Return the position of each int32 key after a stable sort, and the offsets of the keys below `key_count`."""
    positions, starts = np.empty_like(keys), np.zeros(key_count + 1, np.int64)
    _compute_sorted_positions(keys, positions, starts)
    return positions, starts


@kernel
def _gather_values(values: Array, indexes: Array, output: Array) -> None:
    for row in range(len(indexes)):
        output[row] = values[indexes[row]]


@kernel
def _scatter_values(values: Array, positions: Array, output: Array) -> None:
    for row in range(len(positions)):
        output[positions[row]] = values[row]


@kernel
def _compute_sorted_positions(keys: Array, positions: Array, starts: Array) -> None:
    for row in range(len(keys)):
        count = starts[keys[row] + 1]
        starts[keys[row] + 1], positions[row] = count + 1, count
    for key in range(1, len(starts)):
        starts[key] += starts[key - 1]
    for row in range(len(keys)):
        positions[row] += starts[keys[row]]
