"""The second half of a mining run: from the encoded and counted input to the sorted patterns."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import partial

from mrfsm import expressions
from mrfsm.arrays.ragged import Ragged
from mrfsm.driver.corpus import Corpus
from mrfsm.driver.pattern_limit import explain_pattern_limit
from mrfsm.driver.planner import plan_mining
from mrfsm.errors import OverlapExceededError, QuadraticRewritesError, check_pattern_limit
from mrfsm.jobs.mine import MineJob
from mrfsm.jobs.partition import PartitionJob
from mrfsm.mining.buckets import choose_buckets, count_heavy_pivots
from mrfsm.mining.pruning import prune_vocabulary
from mrfsm.mining.registry import ALGORITHMS, PSM, Engine, create_miner
from mrfsm.model.job_config import Bucket, MiningConfig
from mrfsm.model.patterns import PatternBlock, PatternCount, Patterns
from mrfsm.model.sorted_patterns import SortedPatterns
from mrfsm.query import Query
from mrfsm.storage.spool import BlockRef, Spool
lazy from mrfsm.driver.counting import count_supports
lazy from mrfsm.driver.levelwise import mine_heavy_pivots
lazy from mrfsm.driver.top_k import mine_top_k
lazy from mrfsm.jobs.filter import FilterJob
lazy from mrfsm.jobs.reorder import ReorderJob
lazy from mrfsm.mining.gaps.long_ngrams import permute_vocabulary
lazy from mrfsm.mining.gaps.miner import GapMiner
lazy from mrfsm.mining.hackle.generations import mine_hackle


def mine_patterns(corpus: Corpus, query: Query, predicates: expressions.Predicates | None = None) -> SortedPatterns:
    """`query` may differ from that of the corpus in its mining options."""
    config, mine_config = plan_mining(corpus, query, predicates), partial(_mine_config, corpus, query)
    with explain_pattern_limit(query):
        return mine_config(config) if query.top is None else mine_top_k(query.top, config, mine_config)


def count_patterns(corpus: Corpus, query: Query, config: MiningConfig) -> int:
    """Return the size of the result of `config`, which the tasks do not write."""
    if ALGORITHMS[config.algorithm].engine == Engine.CANDIDATES:
        return len(_mine_config(corpus, query, config))
    dataset = run_mining_jobs(corpus, replace(config, counts_only=True))
    block_refs = [] if dataset is None else corpus.context.runner.fetch_dataset(dataset)
    counts: list[PatternCount] = [block_ref.read() for block_ref in block_refs]
    check_pattern_limit(sum(count.frequent_pattern_count for count in counts), config.pattern_limit)
    return sum(count.pattern_count for count in counts)


def run_mining_jobs(corpus: Corpus, config: MiningConfig) -> object | None:
    """Return the dataset of `ResultBlock`s, or None if no item is frequent."""
    config = prune_vocabulary(config)
    with suppress(QuadraticRewritesError):
        return _mine_buckets(corpus, config)[0]
    vocabulary = permute_vocabulary(config.vocabulary)
    permuted_config = replace(config, vocabulary=vocabulary, has_permuted_ties=True, automaton=None, counts_only=False)
    dataset, buckets = _mine_buckets(replace(corpus, vocabulary=vocabulary), permuted_config)
    return corpus.context.run_job(ReorderJob, dataset, replace(config, buckets=buckets)) if buckets else None


def _mine_buckets(corpus: Corpus, config: MiningConfig) -> tuple[object | None, tuple[Bucket, ...]]:
    miner, counted_pivot_count = create_miner(config), 0
    if isinstance(miner, GapMiner) and (counted_pivot_count := _choose_counted_pivot_count(corpus, miner)):
        config = replace(config, counted_patterns=mine_heavy_pivots(corpus, miner, counted_pivot_count))
        miner = create_miner(config)
    parallelism = corpus.context.runner.parallelism
    buckets = choose_buckets(config, miner.parameters, parallelism, miner.is_shardable, counted_pivot_count)
    if not buckets:
        return None, ()
    corpus.monitor.log_verbose(f"support {config.min_support:,}: {config.algorithm} in {len(buckets)} buckets")
    dataset = _search_buckets(corpus, config := replace(config, buckets=tuple(buckets)))
    return corpus.context.run_job(FilterJob, dataset, config) if miner.needs_filter else dataset, config.buckets


def _choose_counted_pivot_count(corpus: Corpus, miner: GapMiner) -> int:
    """Return how many pivots need no partition. The f-list already has the supports of single items."""
    if miner.parameters.max_length == 1:
        return miner.parameters.max_frequent_rank
    return count_heavy_pivots(miner.config, miner.parameters) if corpus.ranges else 0


def _search_buckets(corpus: Corpus, config: MiningConfig) -> object:
    """Run the partition and mine jobs, and repeat them while a frequent pattern can exceed the ranges' overlap."""
    context, length = corpus.context, 1.0
    while True:
        blocks = corpus.get_counting_blocks(length)
        if corpus.ranges:
            length = corpus.ranges.max_length
            config = replace(config, max_exact_length=length if length < config.max_length else math.inf)
        with suppress(OverlapExceededError):
            return context.run_job(MineJob, context.run_job(PartitionJob, blocks, config), config)
        length += 1


def _mine_config(corpus: Corpus, query: Query, config: MiningConfig) -> SortedPatterns:
    if ALGORITHMS[config.algorithm].engine == Engine.CANDIDATES:
        block_refs = _mine_with_hackle(corpus, query, config)
    else:
        dataset = run_mining_jobs(corpus, config)
        block_refs = [] if dataset is None else corpus.context.runner.fetch_dataset(dataset)
    result = SortedPatterns(
        block_refs, corpus.vocabulary, corpus.item_names, config.min_support, corpus.context.workers
    )
    check_pattern_limit(result.frequent_pattern_count, config.pattern_limit)
    return result


def _mine_with_hackle(corpus: Corpus, query: Query, config: MiningConfig) -> list[BlockRef]:
    def mine_frequent_pairs() -> Ragged:
        pair_config = MiningConfig(
            corpus.vocabulary,
            config.constraints,
            config.min_support,
            min_length=2,
            max_length=2,
            pattern_limit=max(query.pattern_limit, query.default_pattern_limit),
            algorithm=PSM.name,
        )
        return Patterns.concatenate(list(_mine_config(corpus, query, pair_config).iter_batches())).items

    expression = expressions.parse_query_expression(query)
    assert expression is not None
    count = partial(count_supports, corpus)
    patterns = mine_hackle(config, expression, count, mine_frequent_pairs, corpus.monitor.log_verbose)
    return [Spool().write(0, create_miner(config).create_result_block(PatternBlock((0, 0), patterns, patterns.size)))]
