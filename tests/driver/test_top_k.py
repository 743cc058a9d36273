"""The threshold search of --top, on a given distribution of supports."""

from dataclasses import replace

import numpy as np
import pytest

from mrfsm.arrays.ragged import Ragged
from mrfsm.driver.corpus import open_corpus
from mrfsm.driver.top_k import mine_top_k
from mrfsm.errors import TooManyPatternsError, check_pattern_limit
from mrfsm.model.job_config import MiningConfig
from mrfsm.model.packed_patterns import ResultBlock
from mrfsm.model.patterns import PatternBlock, Patterns
from mrfsm.model.sorted_patterns import SortedPatterns
from mrfsm.monitor import Monitor
from mrfsm.query import Query
from mrfsm.storage.spool import Spool
from tests.support.cli import write_file

POWER_LAW = (5000 / np.arange(1, 1_000_001) ** 0.5).astype(np.int64)
# A million patterns appear at once below a support of 101.
CLIFF = np.concatenate([np.arange(5000, 100, -1), np.full(1_000_000, 100)])


def run_search(supports, top_k, **options):
    """Return the result of --top over patterns with these supports, and the threshold of each trial."""
    thresholds = []
    with open_corpus([write_file("in.txt", "a\nb\n" * 5000)], Query(), Monitor()) as corpus:

        def mine(config):
            thresholds.append(config.min_support)
            frequent = supports[supports >= config.min_support]
            check_pattern_limit(len(frequent), config.pattern_limit)
            patterns = Patterns(Ragged.from_singletons(np.ones(len(frequent), np.int32)), frequent)
            block_refs = [Spool().write(0, ResultBlock.from_block(PatternBlock((0, 0), patterns, len(frequent))))]
            workers = corpus.context.workers
            return SortedPatterns(block_refs, corpus.vocabulary, corpus.item_names, config.min_support, workers)

        config = replace(MiningConfig(corpus.vocabulary, corpus.constraints, min_length=2), **options)
        return mine_top_k(top_k, config, mine), thresholds


@pytest.mark.parametrize("supports", [POWER_LAW, CLIFF], ids=["power-law", "cliff"])
@pytest.mark.parametrize("top_k", [1, 100, 4900, 200_000])
def test_result_has_the_k_highest_supports_and_their_ties(supports, top_k):
    result, _ = run_search(supports, top_k)
    assert result.min_support == supports[top_k - 1]
    assert len(result) == np.count_nonzero(supports >= supports[top_k - 1])


def test_power_law_needs_few_trials_and_little_overshoot():
    result, thresholds = run_search(POWER_LAW, 20_000)
    assert len(thresholds) <= 5
    assert result.frequent_pattern_count <= 2 * len(result)


def test_threshold_never_falls_below_min_support():
    result, thresholds = run_search(POWER_LAW, 10**6, min_support=50)
    assert min(thresholds) == result.min_support == 50


def test_pattern_limit_fails_only_if_the_result_exceeds_it():
    assert len(run_search(CLIFF, 4900, pattern_limit=5000)[0]) == 4900
    with pytest.raises(TooManyPatternsError):
        run_search(CLIFF, 4901, pattern_limit=5000)
