"""Range-partitions the pivots into buckets of about equal estimated work.

Buckets are contiguous in search order, so their concatenated output is independent of the bucket boundaries.
"""

import math
from itertools import pairwise

import numpy as np

from mrfsm.jit.compiler import Array
from mrfsm.mining.search_parameters import SearchParameters
from mrfsm.model.job_config import Bucket, MiningConfig

_TOKENS_PER_BUCKET = 24_000_000
# The search of a partition takes up to 100 bytes for each step.
MAX_PARTITION_STEP_COUNT = 2_000_000
_BUCKETS_PER_WORKER = 12
_MAX_SHARD_COUNT = 64
# Below this event count, the overhead of additional tasks exceeds their gain unless the search is deep.
_SMALL_INPUT_EVENT_COUNT = 1_000


def choose_buckets(
    config: MiningConfig,
    parameters: SearchParameters,
    worker_count: int,
    is_shardable: bool,
    counted_pivot_count: int = 0,
) -> list[Bucket]:
    """The first `counted_pivot_count` pivots form a bucket that needs no search."""
    buckets = [Bucket(1, counted_pivot_count + 1, is_counted=True)] if counted_pivot_count else []
    if parameters.max_frequent_rank == counted_pivot_count:
        return buckets
    stats, occurrences = config.vocabulary.stats, config.vocabulary.occurrences[1 : parameters.max_frequent_rank + 1]
    token_counts, density = _estimate_partitions(config, parameters)
    work, first_pivot = (token_counts * density + occurrences)[counted_pivot_count:], counted_pivot_count + 1
    bucket_count = max(math.ceil(work.sum() / _TOKENS_PER_BUCKET), worker_count * _BUCKETS_PER_WORKER)
    if stats.event_count < _SMALL_INPUT_EVENT_COUNT:
        bucket_count = worker_count
    work_fractions = work / work.sum()
    ends = np.flatnonzero(np.diff(np.floor(np.cumsum(work_fractions) * bucket_count), prepend=0)) + 1
    oversized = np.flatnonzero(work_fractions * bucket_count > 1)
    for first, stop in pairwise(sorted({0, len(work), *ends.tolist(), *oversized.tolist()})):
        # A task of at most half the mean load per worker is small enough for dynamic load balancing.
        shard_count = min(math.ceil(work_fractions[first] * worker_count * 2), _MAX_SHARD_COUNT)
        shard_count = shard_count if is_shardable and worker_count > 1 and stop == first + 1 else 1
        for shard in range(shard_count):
            buckets.append(Bucket(first_pivot + first, first_pivot + stop, len(buckets), shard, shard_count))
    return buckets


def count_heavy_pivots(config: MiningConfig, parameters: SearchParameters) -> int:
    """Return the highest pivot whose partition may exceed `MAX_PARTITION_STEP_COUNT`, or 0."""
    step_counts = np.minimum(_estimate_partitions(config, parameters)[0], config.vocabulary.stats.step_count)
    return int(np.flatnonzero(step_counts > MAX_PARTITION_STEP_COUNT).max(initial=-1)) + 1


def _estimate_partitions(config: MiningConfig, parameters: SearchParameters) -> tuple[Array, Array]:
    """Return, by pivot, the steps of its partition, and the probability that a step has an item up to the pivot."""
    vocabulary, stats, constraints = config.vocabulary, config.vocabulary.stats, config.constraints
    frequent_ranks = slice(1, parameters.max_frequent_rank + 1)
    occurrences = vocabulary.occurrences[frequent_ranks]
    density = np.minimum(np.cumsum(occurrences) / stats.event_count, 1)
    weighted_length = (stats.lengths**2.0 @ stats.length_counts) / stats.event_count
    distance = min(parameters.max_step_distance, stats.estimate_step_count(constraints.time_gap))
    reach = min(distance * (parameters.max_length - 1.0), stats.estimate_step_count(constraints.window))
    estimated_window = 2 * np.minimum(reach, distance / (1.01 - density) ** 2)
    return np.minimum(occurrences * estimated_window, vocabulary.supports[frequent_ranks] * weighted_length), density
