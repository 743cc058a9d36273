"""The write job: cluster tasks write the result as part files on S3 or HDFS, bypassing the driver."""

import io
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import IO, NamedTuple

from mrfsm.arrays.serialization import register_serializable
from mrfsm.jobs.base import BlockJob, Pairs
from mrfsm.model.item_names import ItemNames
from mrfsm.model.packed_patterns import ResultBlock
from mrfsm.model.sorted_patterns import SortedPatterns
from mrfsm.model.vocabulary import Vocabulary
from mrfsm.query import RunnerOptions
from mrfsm.storage.compressed_writer import open_compressor
from mrfsm.storage.output_committer import StagingDirectory
from mrfsm.storage.spool import Spool
from mrfsm.storage.stores import get_store
from mrfsm.storage.temporary_file import TemporaryFile
from mrfsm.worker_pool import WorkerPool
from mrfsm.writers.registry import OUTPUT_FORMATS
from mrfsm.writers.result_table import ResultBatch, ResultTable

# A task starts a new part at this uncompressed size, so that S3 can copy each part. The margin is for the last batch.
PART_BYTES = 4 * 10**9


@register_serializable
class WriteConfig(NamedTuple):
    vocabulary: Vocabulary
    allows_itemsets: bool
    min_support: int
    staging: StagingDirectory
    part_count: int
    format_name: str
    resolved_query: str  # as JSON


@register_serializable
class PartFileInfo(NamedTuple):
    """The driver publishes only the files that these records name, which excludes those of failed task attempts."""

    uris: list[str]
    pattern_count: int
    frequent_pattern_count: int


class WriteJob(BlockJob[WriteConfig]):
    """Reads `ResultBlock`s, and emits a `PartFileInfo` for each part index. Each file is sorted independently."""

    phase = "write"

    def mapper(self, key: int, block: ResultBlock) -> Pairs:
        yield key % self.config.part_count, block

    def reducer(self, part_index: int, blocks: Iterator[ResultBlock]) -> Pairs:
        config, spool = self.config, Spool()
        item_names = ItemNames.from_vocabulary(config.vocabulary, config.allows_itemsets)
        # Other tasks share the node's cores, and the driver enforces --timeout.
        workers = WorkerPool(RunnerOptions(workers=1))
        block_refs = [spool.write(part_index, block) for block in blocks]
        patterns = SortedPatterns(block_refs, config.vocabulary, item_names, config.min_support, workers)
        table = replace(ResultTable.from_sorted_patterns(patterns), resolved_query=json.loads(config.resolved_query))
        batches, uris = table.map_batches(lambda batch: batch), list[str]()
        for first_batch in batches:
            uris.append(uri := config.staging.create_part_uri(part_index))
            with TemporaryFile() as raw_file, io.BufferedWriter(raw_file) as file:
                with open_compressor(file, uri) as stream:
                    part_table = _select_part(table, first_batch, batches, stream)
                    OUTPUT_FORMATS[config.format_name].load_writer()(part_table, stream)
                file.flush()
                get_store(uri).write(uri, raw_file.open_reader())
        yield part_index, PartFileInfo(uris, len(patterns), patterns.frequent_pattern_count)


def _select_part(
    table: ResultTable, first_batch: ResultBatch, batches: Iterator[ResultBatch], stream: IO[bytes]
) -> ResultTable:
    """Return a table of `first_batch` and the following `batches`, which ends once `stream` has `PART_BYTES`."""

    def map_batches[Output](function: Callable[[ResultBatch], Output]) -> Iterator[Output]:
        yield function(first_batch)
        while stream.tell() < PART_BYTES and (batch := next(batches, None)) is not None:
            yield function(batch)

    return replace(table, map_batches=map_batches)


if __name__ == "__main__":
    WriteJob.run()
