"""Measure what a cluster would store and shuffle, without a cluster.

    .venv/bin/python scripts/shuffle.py REDUCERS INPUT... [OPTIONS OF mrfsm mine]

It runs the real mappers for REDUCERS reducers, and assigns their output lines as Hadoop's partitioner does.
"""

import os
import sys
from collections import Counter
from dataclasses import replace

import numpy as np

from mrfsm.arrays import serialization
from mrfsm.cli.commands.mine import run_mine
from mrfsm.cli.console import VerbosityOptions
from mrfsm.cli.options import pop_options
from mrfsm.driver.corpus import open_corpus
from mrfsm.driver.planner import plan_mining
from mrfsm.jobs.cluster_task import pack_shuffle_records
from mrfsm.jobs.partition import PartitionJob
from mrfsm.mining.buckets import choose_buckets
from mrfsm.mining.packed_rewrites import unpack_partitions
from mrfsm.mining.pruning import prune_vocabulary
from mrfsm.monitor import Monitor
from mrfsm.query import Query
from mrfsm.storage.spool import BlockRef


def measure_shuffle(job: PartitionJob, blocks: list[BlockRef], reducer_count: int) -> tuple[Counter[int], int]:
    """Return the bytes of each reducer, and the tokens of the largest partition."""
    reducer_bytes, token_counts = Counter[int](), np.zeros(job.config.vocabulary.size + 1, np.int64)
    for mapper_index in range(reducer_count):
        pairs = list(job.map_pairs((block.key, block.read()) for block in blocks[mapper_index::reducer_count]))
        for key, rewrites in pairs:
            if rewrites and not job.config.buckets[key].shard:
                first_pivot, members, tokens, _ = unpack_partitions([rewrites], *job.config.buckets[key][:2])
                np.add.at(token_counts, first_pivot + members.get_row_indexes(), tokens.get_lengths()[members.values])
        for key, line in pack_shuffle_records(iter(pairs)):
            reducer_bytes[key % reducer_count] += len(line)
    return reducer_bytes, int(token_counts.max())


def main(reducer_count: int, arguments: list[str]) -> None:
    values = run_mine.make_context("mine", arguments).params
    inputs = values.pop("inputs")
    pop_options(VerbosityOptions, values)
    # The worker count determines the input splits, as the reducer count does on a cluster.
    os.process_cpu_count = lambda: reducer_count  # The core count bounds the worker count.
    with open_corpus(inputs, Query(**values | {"workers": reducer_count}), Monitor()) as corpus:
        planner, job = PartitionJob([]), PartitionJob([]).sandbox()
        planner.config = config = prune_vocabulary(plan_mining(corpus, corpus.query))
        buckets = choose_buckets(config, planner.miner.parameters, reducer_count, planner.miner.is_shardable)
        job.config, blocks = replace(config, buckets=tuple(buckets)), corpus.context.runner.fetch_dataset(corpus.blocks)
        reducer_bytes, max_token_count = measure_shuffle(job, blocks, reducer_count)
        encoded_bytes = sum(len(serialization.encode_line(block.read())) for block in blocks)
    total_bytes, item_count = reducer_bytes.total(), corpus.vocabulary.stats.event_count
    print(f"{item_count:,} items, {corpus.vocabulary.size:,} distinct, {config.vocabulary.size:,} in the mine job")
    print(f"{len(blocks):,} blocks, {len(buckets):,} buckets")
    print(f"config of the mine job: {len(serialization.serialize(job.config)):,} bytes")
    print(f"bytes per item: {encoded_bytes / item_count:.1f} encoded, {total_bytes / item_count:.1f} shuffled")
    print(f"largest partition: {max_token_count / item_count:.4f} tokens per item")
    print(f"the busiest reducer gets {max(reducer_bytes.values()) * reducer_count / total_bytes:.2f} times the mean")


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
