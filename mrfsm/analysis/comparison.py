"""The patterns whose share differs between a group and a baseline, without those that a simpler pattern explains.

Both sides are mined, and the patterns are loaded into memory. Count jobs supply the supports that mining did not.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mrfsm import expressions
from mrfsm.analysis import significance
from mrfsm.analysis.simpler_patterns import index_parents, list_simpler_patterns
from mrfsm.arrays.hash_index import HashIndex
from mrfsm.arrays.ragged import Ragged
from mrfsm.arrays.sorting import select_best_rows
from mrfsm.driver import mining
from mrfsm.driver.corpus import Corpus
from mrfsm.driver.counting import look_up_supports
from mrfsm.driver.planner import compile_query_expression
from mrfsm.jit.compiler import Array
from mrfsm.model.item_names import sort_itemsets_by_name
from mrfsm.model.patterns import Patterns, normalize_itemsets, translate_ranks
from mrfsm.query.comparison import ComparisonOptions
from mrfsm.writers.registry import RowType
from mrfsm.writers.result_table import Measure, ResultBatch, ResultTable
lazy from mrfsm.analysis.durations import add_durations

# P-values that differ only by rounding are ties.
_SORT_DECIMALS = 8


class Comparison(NamedTuple):
    rows: ResultBatch
    tested_count: int


class _Side:
    """Mines a corpus on construction. Patterns are exchanged in the ranks of `group`."""

    def __init__(self, corpus: Corpus, group: Corpus, predicates: expressions.Predicates | None) -> None:
        self._corpus, self._ranks = corpus, corpus.vocabulary.lookup_ranks(group.vocabulary.names)
        self.max_support, query, self._automaton = corpus.vocabulary.stats.max_support, corpus.query, None
        result = mining.mine_patterns(corpus, replace(query, top=None), predicates)
        mined = Patterns.concatenate(list(result.iter_batches()))
        self._known = mined._replace(items=normalize_itemsets(mined.items))
        self.mined_patterns = translate_ranks(mined.items, np.argsort(self._ranks))
        if query.pattern is not None:
            self._automaton = compile_query_expression(corpus, query, predicates)

    def get_supports(self, patterns: Ragged) -> Array:
        return look_up_supports(self._corpus, translate_ranks(patterns, self._ranks), self._known, self._automaton)


def compare_sides(
    group: Corpus, baseline: Corpus, options: ComparisonOptions, predicates: expressions.Predicates | None = None
) -> Comparison:
    """Return the rows by ascending p-value. Ties keep the order of the group's patterns, and then the baseline's."""
    sides = _Side(group, group, predicates), _Side(baseline, group, predicates)
    tested = Ragged.concatenate([side.mined_patterns for side in sides])
    tested = tested.take(HashIndex(tested).first_row_indexes)
    supports, totals = (
        np.array([side.get_supports(tested) for side in sides]),
        np.array([[side.max_support] for side in sides]),
    )
    corrections = significance.compute_log_corrections(tested.get_lengths())
    log_p_values, is_rising = _test_shares(supports, totals, corrections)
    is_selected = significance.is_significant(log_p_values, options.alpha) | options.all

    rows, is_explained = np.flatnonzero(is_selected), np.zeros(tested.row_count, bool)
    simpler, simpler_rows = _list_simpler_patterns(tested.take(rows), group)
    outer_supports, rows = np.array([side.get_supports(simpler) for side in sides]), rows[simpler_rows]
    is_nested = (outer_supports >= supports[:, rows]).all(axis=0)
    outer_supports, rows = outer_supports[:, is_nested], rows[is_nested]
    nested_p_values, is_rising_within = _test_shares(supports[:, rows], outer_supports, corrections[rows])
    is_explained[
        rows[(is_rising_within != is_rising[rows]) | ~significance.is_significant(nested_p_values, options.alpha)]
    ] = True

    measures = {
        "share": Measure(supports[0] / totals[0], is_share=True),
        "baseline_support": Measure(supports[1]),
        "baseline_share": Measure(supports[1] / totals[1], is_share=True),
        "p_value": significance.create_p_value_measure(log_p_values),
        "explained": Measure(is_explained),
    }
    rows = select_best_rows(log_p_values.round(_SORT_DECIMALS), is_selected & (~is_explained | options.all), None)
    batch = ResultBatch(Patterns(tested, supports[0]), measures).take(rows[: group.query.top])
    if group.vocabulary.stats.has_itemsets:
        batch = batch._replace(patterns=sort_itemsets_by_name(batch.patterns, group.vocabulary.names))
    return Comparison(batch, tested.row_count)


def create_comparison_table(
    rows: ResultBatch, group: Corpus, baseline: Corpus, command_line: Sequence[str]
) -> ResultTable:
    stats, map_batches = group.vocabulary.stats, rows.create_mapper(group.context.workers)
    table = ResultTable(RowType.PATTERN, group.item_names, stats, map_batches, command_line, "p_value")
    return add_durations(add_durations(table, group), baseline, "baseline_") if group.query.durations else table


def _test_shares(supports: Array, totals: Array, log_corrections: Array) -> tuple[Array, Array]:
    """Both arrays have a row for each side. Return the corrected p-values, and whether the group's share is higher."""
    log_tails = significance.compute_fisher_tails(supports[0], totals[0], supports[1], totals[1])
    return log_tails + log_corrections, supports[0] * totals[1].astype(float) > supports[1] * totals[0].astype(float)


def _list_simpler_patterns(patterns: Ragged, corpus: Corpus) -> tuple[Ragged, Array]:
    is_contiguous = corpus.constraints.has_max_gap or corpus.query.counts_occurrences
    parents = index_parents(corpus.vocabulary, corpus.metadata.hierarchy)
    simpler, rows = list_simpler_patterns(patterns, parents, may_drop_inner_step=not is_contiguous)
    nonempty_rows = np.flatnonzero(simpler.get_lengths())
    return simpler.take(nonempty_rows), rows[nonempty_rows]
