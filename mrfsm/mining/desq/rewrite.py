"""Writing the step ranges from `pivots` as rewrites. A blank separates two ranges of one sequence."""

from typing import NamedTuple

from mrfsm.arrays.ragged import Ragged
from mrfsm.jit.compiler import Array, int64, kernel
from mrfsm.jit.simd import prefetch
from mrfsm.mining.partitions import RewriteBuffer, begin_pivot, commit_rewrite, get_write_offset, is_full
from mrfsm.mining.steps import Steps
from mrfsm.model.vocabulary import BLANK

_PREFETCH_DISTANCE = 6


class DesqRewriteInput(NamedTuple):
    steps: Steps
    step_ranges: Ragged  # by pivot
    min_outputs: Array  # by rank
    class_representatives: Array  # by rank: an item of the same class whose minimum output is at least as high


@kernel
def write_step_ranges(source: DesqRewriteInput, buffer: RewriteBuffer, first: int, stop: int) -> int:
    """Write the rewrites of the pivots in `first:stop` until `buffer` is full. Return the next pivot."""
    steps, ranges = source.steps, source.step_ranges
    for pivot in range(first, stop):
        if is_full(buffer):
            return pivot
        begin, index = ranges.starts[pivot], ranges.starts[pivot + 1] - 1
        if index >= begin:
            begin_pivot(buffer, pivot, min(index + 1 - begin, len(steps.sequence_starts)))
        while index >= begin:
            sequence, offset, written_end = ranges.values[index].sequence, get_write_offset(buffer), -1
            while index >= begin and ranges.values[index].sequence == sequence:
                step_range = ranges.values[index]
                # The ranges of a pivot are far apart, so each would be two cache misses.
                prefetch(steps.step_starts, int64(ranges.values[max(index - 2 * _PREFETCH_DISTANCE, 0)].first_step))
                upcoming_step = ranges.values[max(index - _PREFETCH_DISTANCE, 0)].first_step
                prefetch(steps.items, int64(steps.step_starts[upcoming_step]))
                if 0 <= written_end < step_range.first_step:
                    buffer.tokens[offset] = BLANK
                    offset += 1
                for step in range(max(step_range.first_step, written_end), step_range.stop_step):
                    for entry in range(steps.step_starts[step], steps.step_starts[step + 1]):
                        item = steps.items[entry]
                        item = item if source.min_outputs[item] <= pivot else source.class_representatives[item]
                        buffer.tokens[offset] = item if entry == steps.step_starts[step] else -item
                        offset += 1
                written_end = max(written_end, step_range.stop_step)
                index -= 1
            commit_rewrite(buffer, offset, 1)
    return stop
