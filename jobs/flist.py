"""F-list: count every item with its ancestors. The driver ranks them. No threshold affects the result."""

from collections.abc import Iterator

from mrfsm.jobs.base import BlockJob, Pairs
from mrfsm.mining.flist import ItemCounts, count_items, merge_counts
from mrfsm.model.job_config import FListConfig
from mrfsm.model.sequences import SequenceBlock

BLOCK_ITEM_COUNT = 1 << 20


class FListJob(BlockJob[FListConfig]):
    """Reads `SequenceBlock`s and writes `ItemCounts`, each item in one of them."""

    phase = "f-list"
    max_task_block_count = 64

    def mapper(self, key: int, block: SequenceBlock) -> Pairs:
        yield key, count_items(block, self.config)

    def map_pairs(self, pairs: Pairs, step_num: int = 0) -> Pairs:
        """Combine the counts of all blocks of the task, and divide the items among the reducers."""
        if counts := merge_counts(counts for _, counts in super().map_pairs(pairs, step_num)):
            yield from enumerate(counts.split_by_hash(self.config.group_count))

    def reducer(self, key: int, parts: Iterator[ItemCounts]) -> Pairs:
        if counts := merge_counts(parts):
            for part in counts.split_by_hash(counts.names.row_count // BLOCK_ITEM_COUNT + 1):
                yield key, part


if __name__ == "__main__":
    FListJob.run()
