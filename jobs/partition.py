"""Partition: rewrite each block for each pivot. On a cluster, this is the map side of the mine job."""

from mrfsm.jobs.base import MiningJob, Pairs
from mrfsm.mining.packed_rewrites import pack_rewrites
from mrfsm.model.sequences import SequenceBlock, merge_blocks

_EVENTS_PER_BUCKET = 24_000
_MAX_MERGED_EVENT_COUNT = 3_000_000


class PartitionJob(MiningJob):
    """Reads `SequenceBlock`s and writes `PackedRewrites`, keyed by their bucket."""

    phase = "partition"
    is_output_reused = False
    max_task_block_count = 8

    def map_pairs(self, pairs: Pairs, step_num: int = 0) -> Pairs:
        """Each block is divided among all buckets. With many buckets, merge blocks, so that the parts are not tiny."""
        min_event_count = min(len(self.config.buckets) * _EVENTS_PER_BUCKET, _MAX_MERGED_EVENT_COUNT)
        blocks = merge_blocks((block for _, block in pairs), min_event_count)
        yield from super().map_pairs(enumerate(blocks), step_num)

    def mapper(self, _: int, block: SequenceBlock) -> Pairs:
        if self.config.buckets[0].is_counted:
            yield 0, None  # only starts the bucket's reducer
            if len(self.config.buckets) == 1:
                return
        for output in self.miner.rewrite_block(block):
            self.send_heartbeat()
            if output:
                bucket, rewrites = output[0], pack_rewrites(output[1])
                for shard in range(bucket.shard_count):
                    yield bucket.key + shard, rewrites


if __name__ == "__main__":
    PartitionJob.run()
