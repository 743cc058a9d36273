"""Matching given patterns, compared with the brute-force reference."""

from math import inf

import numpy as np
import pytest

from mrfsm.arrays.ragged import Ragged
from mrfsm.driver.corpus import open_corpus
from mrfsm.driver.counting import count_supports
from mrfsm.mining.matching import matcher
from mrfsm.mining.matching.trie import Trie
from mrfsm.mining.search import workspace
from mrfsm.monitor import Monitor
from mrfsm.query import Query
from tests.support import reference
from tests.support.random_case import RandomCase


@pytest.mark.parametrize("seed", range(20))
def test_supports_and_supporting_sequences(seed, monkeypatch):
    if seed % 2:  # so that the search is resumed after a full output buffer, and after resizes
        monkeypatch.setattr(matcher, "_BATCH_MATCH_COUNT", 3)
        monkeypatch.setattr(workspace, "INITIAL_CAPACITY", 20)
    case = RandomCase(seed, hierarchy=True).choose_constraint("gap", 0, 1, inf).choose_constraint("window", 2, inf)
    options = {"length": 3, "itemsets": True}
    patterns = case.rng.choices(
        [*reference.mine_patterns(case.database, 1, case.parents, **options), (frozenset(["unknown"]),)], k=150
    )
    expected_pairs = []
    for sequence_index, sequence in enumerate(case.database):
        subsequences = reference.enumerate_patterns(sequence, case.parents, **options, **case.constraints)
        expected_pairs += [(index, sequence_index) for index, pattern in enumerate(patterns) if pattern in subsequences]

    with open_corpus(["in.txt"], Query(hierarchy="hierarchy.tsv", **case.constraints), Monitor()) as corpus:

        def encode_itemset(itemset):
            first_rank, *other_ranks = corpus.vocabulary.lookup_ranks(Ragged.from_strings(itemset)).tolist()
            return [first_rank, *(-rank for rank in other_ranks)]

        rows = Ragged.from_lists(
            [[token for step in pattern for token in encode_itemset(step)] for pattern in patterns]
        )
        supports = count_supports(corpus, rows)
        (block,) = corpus.blocks
        trie_matcher = matcher.Matcher(corpus.vocabulary, corpus.constraints, Trie.from_patterns(rows))
        batches = list(trie_matcher.find_supporting_sequences(block.read()))

    assert sorted(pair for batch in batches for pair in zip(*batch[:2], strict=True)) == sorted(expected_pairs)
    assert supports.tolist() == np.bincount([index for index, _ in expected_pairs], minlength=150).tolist()
