"""The earliest occurrence of a pattern in a sequence, for examples.

The step of each pattern item only increases, so the cost is at most the product of the two lengths.
"""

import numpy as np

from mrfsm.arrays.ragged import Ragged, row_contains
from mrfsm.jit.compiler import Array, kernel
from mrfsm.mining.gaps.expanded_block import ExpandedBlock


def find_earliest_occurrences(block: ExpandedBlock, patterns: Ragged, sequences: Array) -> Ragged:
    """Return the step of each item of `patterns[i]` in sequence `sequences[i]`, which must contain the pattern."""
    steps = np.empty(len(patterns.values), np.int32)
    _locate_items(block, Ragged(block.steps.items, block.steps.step_starts), patterns, sequences, steps)
    return patterns._replace(values=steps)


@kernel
def _locate_items(block: ExpandedBlock, step_items: Ragged, patterns: Ragged, sequences: Array, steps: Array) -> None:
    """`steps` contains lower bounds. The first violated constraint raises one, until none is violated."""
    tokens, starts, bounds = patterns.values, block.steps.sequence_starts, block.step_bounds
    is_timed, max_distance = block.parameters.has_time_constraint, block.parameters.max_step_distance
    for row in range(len(sequences)):
        begin, end = patterns.starts[row], patterns.starts[row + 1]
        for index in range(begin, end):
            steps[index] = starts[sequences[row]]
        index = begin
        while index < end and steps[index] < starts[sequences[row] + 1]:
            step, previous_step, continues_itemset = steps[index], steps[max(index - 1, begin)], tokens[index] < 0
            max_step = bounds.max_next_steps[previous_step] if is_timed else previous_step + max_distance
            min_step = bounds.min_next_steps[previous_step] if block.parameters.has_min_gap else previous_step + 1
            if index > begin and step < (previous_step if continues_itemset else min_step):
                steps[index] = previous_step if continues_itemset else min_step
            elif not row_contains(step_items, step, abs(tokens[index])):
                steps[index] += 1
            elif step > (previous_step if continues_itemset else max_step):
                index -= 1
                steps[index] += 1
            elif is_timed and step > bounds.window_end_steps[steps[begin]]:
                index = begin
                steps[index] += 1
            else:
                index += 1
