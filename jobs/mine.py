"""Mine: search each partition. The mapper is the identity."""

import math
from collections import deque
from collections.abc import Iterable, Iterator

from mrfsm.errors import check_pattern_limit
from mrfsm.jobs.base import PATTERN_COUNTER, MiningJob, Pairs
from mrfsm.mining.packed_rewrites import PackedRewrites, unpack_partitions
from mrfsm.model.job_config import Bucket
from mrfsm.model.patterns import PatternBlock, SearchBatch
lazy from mrfsm.mining.witnesses import filter_local_patterns

# Once a task has written this many items and found this many patterns, it counts the rest before it writes more.
_MAX_UNCOUNTED_ITEM_COUNT, _MAX_UNCOUNTED_PATTERN_COUNT = 1 << 26, 1 << 20


class MineJob(MiningJob):
    """Reads the `PackedRewrites` of each bucket and writes `ResultBlock`s, or `PatternBlock`s for the filter job."""

    phase = "mine"

    def reducer(self, key: int, rewrites: Iterator[PackedRewrites]) -> Pairs:
        miner, bucket = self.miner, self.config.buckets[key]
        for batch_index, batch in enumerate(self._search_bucket(bucket, rewrites)):
            if not (batch.frequent_pattern_count or batch.patterns.size):
                continue
            block = PatternBlock((key, batch_index), batch.patterns, batch.frequent_pattern_count)
            if not miner.needs_filter:
                yield key, miner.create_result_block(block)
            elif bucket.is_shard or batch.splits_partition:
                yield key, block._replace(needs_local_filter=True)
            else:
                yield key, block._replace(patterns=filter_local_patterns(block.patterns, miner.containment))

    def _search_bucket(self, bucket: Bucket, rewrites: Iterator[PackedRewrites]) -> Iterator[SearchBatch]:
        if bucket.is_counted and self.config.counted_patterns:
            yield from self._count_batches([SearchBatch.from_patterns(self.config.counted_patterns)])
            return
        partitions = unpack_partitions(list(rewrites), bucket.first_pivot, bucket.stop_pivot)
        batches, item_count, pattern_count = self.miner.search_partitions(partitions, bucket), 0, 0
        writes_patterns = self.miner.needs_filter or not self.config.counts_only
        for batch in self._count_batches(batches):
            yield batch
            item_count += len(batch.patterns.items.values)
            pattern_count += batch.frequent_pattern_count
            is_large = item_count > _MAX_UNCOUNTED_ITEM_COUNT and pattern_count > _MAX_UNCOUNTED_PATTERN_COUNT
            if is_large and writes_patterns and self.pattern_limit < math.inf:
                # A second search that discards its patterns, so that an excess fails before it fills the disk.
                deque(self._count_batches(self.miner.search_partitions(partitions, bucket), pattern_count), maxlen=0)
                break
        for batch in batches:
            self.send_heartbeat()
            yield batch

    def _count_batches(self, batches: Iterable[SearchBatch], skipped_count: int = 0) -> Iterator[SearchBatch]:
        """Enforce --max-patterns. The first `skipped_count` patterns are already in the job's counter."""
        pattern_count = 0
        for batch in batches:
            self.send_heartbeat()
            pattern_count += batch.frequent_pattern_count
            check_pattern_limit(pattern_count, self.pattern_limit)
            if new_count := min(batch.frequent_pattern_count, max(pattern_count - skipped_count, 0)):
                self.add_to_counter(PATTERN_COUNTER, new_count)
            yield batch


if __name__ == "__main__":
    MineJob.run()
