"""Splitting a block at sequence boundaries."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from mrfsm.model.read_stats import ReadStats
from mrfsm.model.sequences import SequenceBlock


def split_block(block: SequenceBlock, max_block_count: int) -> Iterator[SequenceBlock]:
    """Yield blocks with similar event counts. Only the first has the read statistics."""
    starts, times = block.sequences.starts, block.times
    boundaries = np.searchsorted(starts, np.arange(max_block_count + 1) * starts[-1] // max_block_count)
    # `np.unique` would import `numpy.ma`.
    for begin, end in pairwise(dict.fromkeys(boundaries.tolist()) if starts[-1] else [0, 0]):
        events = slice(starts[begin], starts[end])
        yield block._replace(
            sequences=block.sequences.slice(begin, end),
            continues_itemset=None if block.continues_itemset is None else block.continues_itemset[events],
            times=times and times.take(events),
            marks=tuple(marks[events] for marks in block.marks),
            ids=block.ids and block.ids.slice(begin, end),
            read_stats=ReadStats() if begin else block.read_stats,
        )
