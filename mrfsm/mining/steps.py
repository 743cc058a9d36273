"""Expands sequences to steps: for each event or itemset, the sorted ranks of its items and their ancestors.

Hierarchies and itemsets have one representation from here on. The time is linear in the output size.
"""

from typing import NamedTuple

import numpy as np

from mrfsm import limits
from mrfsm.arrays.ragged import Ragged, sort_and_deduplicate
from mrfsm.errors import InputError
from mrfsm.jit.compiler import Array, kernel
from mrfsm.jit.simd import VECTOR_WIDTH
from mrfsm.model.sequences import SequenceBlock

NO_ITEM = 2**31 - 1


class Steps(NamedTuple):
    """`items` and `min_ranks` are padded for vector loads."""

    items: Array  # one rank per entry
    step_starts: Array  # offsets into `items`
    sequence_starts: Array  # offsets into the steps
    min_ranks: Array  # the first item of each step, or NO_ITEM

    @property
    def step_count(self) -> int:
        return len(self.step_starts) - 1

    @property
    def entry_count(self) -> int:
        return int(self.step_starts[-1])


def expand_block(block: SequenceBlock, expansions: Ragged) -> Steps:
    """Row `i` of `expansions` lists the ranks that `block.names[i]` expands to."""
    events, expansion_sizes = block.sequences.values, expansions.get_lengths()
    max_expansion_size = int(expansion_sizes.max(initial=0))
    entry_count = len(events) * max_expansion_size
    if entry_count > 4 * len(events):
        entry_count = int(expansion_sizes[events].sum())
    if entry_count > limits.MAX_ENTRY_COUNT:
        raise InputError(
            f"{len(events):,} items expand to {entry_count:,} entries (limit: {limits.MAX_ENTRY_COUNT:,})",
            "split long sequences or reduce the depth of --hierarchy",
        )
    continues_itemset = np.zeros(0, bool) if block.continues_itemset is None else block.continues_itemset
    step_count = len(events) - np.count_nonzero(continues_itemset)
    steps = Steps(
        np.empty(entry_count + VECTOR_WIDTH, np.int32),
        np.empty(step_count + 1, np.int32),
        np.empty(block.sequences.row_count + 1, np.int32),
        np.empty(step_count + VECTOR_WIDTH, np.int32),
    )
    if len(continues_itemset) or max_expansion_size > 1:
        _expand_sequences(block.sequences, continues_itemset, expansions, steps)
    else:
        ranks = np.full(expansions.row_count, NO_ITEM, np.int32)
        ranks[expansion_sizes > 0] = expansions.values
        steps.sequence_starts[:] = block.sequences.starts
        _translate_events(events, ranks, steps)
    return steps


@kernel
def _translate_events(events: Array, ranks: Array, steps: Steps) -> None:
    """The branchless case in which each event is a step of at most one item."""
    entry = steps.step_starts[0] = 0
    for step in range(len(events)):
        steps.items[entry] = steps.min_ranks[step] = rank = ranks[events[step]]
        entry += rank != NO_ITEM
        steps.step_starts[step + 1] = entry


@kernel
def _expand_sequences(sequences: Ragged, continues_itemset: Array, expansions: Ragged, steps: Steps) -> None:
    entry = step = 0
    steps.step_starts[0] = steps.sequence_starts[0] = 0
    for sequence in range(len(sequences.starts) - 1):
        end = sequences.starts[sequence + 1]
        for event in range(sequences.starts[sequence], end):
            name_id = sequences.values[event]
            for index in range(expansions.starts[name_id], expansions.starts[name_id + 1]):
                steps.items[entry] = expansions.values[index]
                entry += 1
            begin = steps.step_starts[step]
            if len(continues_itemset):
                if event + 1 < end and continues_itemset[event + 1]:
                    continue
                entry = sort_and_deduplicate(steps.items, begin, entry)
            steps.min_ranks[step] = steps.items[begin] if entry > begin else NO_ITEM
            step += 1
            steps.step_starts[step] = entry
        steps.sequence_starts[sequence + 1] = step
