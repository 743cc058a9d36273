"""The steps that an occurrence with a pivot at a given step can use (thesis 3.2.3, "unreachability reduction").

Each further item is a hop to the most distant step that the constraints allow and that has a rank up to the pivot.
Under a small gap alone, the hops are bit operations on a mask of such steps, and have no unpredictable branch.
"""

from mrfsm.jit.blocks import find_highest_bit
from mrfsm.jit.byte_scans import find_lowest_bit
from mrfsm.jit.compiler import Array, inline, int64
from mrfsm.jit.lanes import LANE_COUNT, mask_positive_up_to
from mrfsm.mining.gaps.expanded_block import ExpandedBlock

_MASK_WIDTH = 2 * LANE_COUNT


@inline
def find_last_reachable(block: ExpandedBlock, pivot: int, origin: int, max_step: int) -> int:
    """Return the last step, up to `max_step`, that an occurrence with an item at step `origin` can use."""
    parameters, bounds, frontier = block.parameters, block.step_bounds, origin
    distance, hop_count = parameters.max_step_distance, parameters.max_length - 1
    if parameters.has_time_constraint:
        max_step = min(max_step, bounds.window_end_steps[origin])
    elif distance <= _MASK_WIDTH:
        while True:
            # Bit i is the step `frontier + i`.
            mask = _mask_steps(block.steps.min_ranks, frontier + 1, max_step - frontier, pivot) << 1 | 1
            offset, previous_offset, scanned_count = int64(0), int64(0), distance
            while scanned_count <= _MASK_WIDTH and hop_count:
                previous_offset, offset = offset, find_highest_bit(mask & (2 << offset + distance) - 1)
                scanned_count, hop_count = scanned_count + distance, hop_count - 1
            frontier += offset
            if not hop_count or offset == previous_offset:
                return frontier
    for _ in range(hop_count):
        step = min(max_step, bounds.max_next_steps[frontier] if parameters.has_time_constraint else frontier + distance)
        while block.steps.min_ranks[step] > pivot:
            step -= 1
        if step == frontier:
            break
        frontier = step
    return frontier


@inline
def find_first_reachable(block: ExpandedBlock, pivot: int, origin: int, min_step: int) -> int:
    parameters, bounds, frontier = block.parameters, block.step_bounds, origin
    distance, hop_count = parameters.max_step_distance, parameters.max_length - 1
    if parameters.has_time_constraint:
        min_step = max(min_step, bounds.window_start_steps[origin])
    elif distance <= _MASK_WIDTH:
        while True:
            # Bit i is the step `frontier - _MASK_WIDTH + i`.
            step_count = min(frontier - min_step, _MASK_WIDTH)
            mask = _mask_steps(block.steps.min_ranks, frontier - step_count, step_count, pivot)
            mask = mask << _MASK_WIDTH - step_count | 1 << _MASK_WIDTH
            bit, previous_bit, scanned_count = int64(_MASK_WIDTH), int64(_MASK_WIDTH), distance
            while scanned_count <= _MASK_WIDTH and hop_count:
                previous_bit, bit = bit, find_lowest_bit(mask & -1 << bit - distance)
                scanned_count, hop_count = scanned_count + distance, hop_count - 1
            frontier -= _MASK_WIDTH - bit
            if not hop_count or bit == previous_bit:
                return frontier
    for _ in range(hop_count):
        step = max(
            min_step, bounds.min_previous_steps[frontier] if parameters.has_time_constraint else frontier - distance
        )
        while block.steps.min_ranks[step] > pivot:
            step += 1
        if step == frontier:
            break
        frontier = step
    return frontier


@inline
def _mask_steps(min_ranks: Array, first_step: int, step_count: int, pivot: int) -> int:
    """Return a bit for each of up to `_MASK_WIDTH` steps: whether it has a rank up to `pivot`."""
    high_mask = mask_positive_up_to(min_ranks, first_step + LANE_COUNT, pivot) << LANE_COUNT
    return (mask_positive_up_to(min_ranks, first_step, pivot) | high_mask) & (
        1 << int64(min(step_count, _MASK_WIDTH))
    ) - 1
