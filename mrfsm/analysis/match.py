"""The query of `mrfsm match`, and its result tables: supports, supporting sequences, examples and features."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from mrfsm import limits
from mrfsm.analysis.occurrence_formatter import OccurrenceFormatter
from mrfsm.arrays.batches import iter_row_batches
from mrfsm.driver.corpus import Corpus
from mrfsm.driver.counting import count_supports
from mrfsm.driver.planner import compile_query_expression
from mrfsm.errors import InputError
from mrfsm.expressions import Predicates, check_syntax, list_predicate_names
from mrfsm.expressions.suggestions import quote_name
from mrfsm.jit.compiler import Array
from mrfsm.jobs.match import MatchConfig, MatchJob
from mrfsm.mining.matching.supporting_sequences import SupportingSequences
from mrfsm.model.item_names import sort_itemsets_by_name
from mrfsm.model.patterns import Patterns
from mrfsm.query import Query
from mrfsm.query.match import MatchOptions
from mrfsm.query.recorded_expression import RecordedExpression
from mrfsm.readers.pattern_file import SavedPatterns, validate_pattern_files
from mrfsm.readers.recorded_expression import read_recorded_expression
from mrfsm.storage.sources import Source
from mrfsm.writers.column_formatter import ColumnFormatter, deduplicate_names
from mrfsm.writers.registry import RowType
from mrfsm.writers.result_table import Measure, ResultBatch, ResultTable
lazy from mrfsm.analysis.durations import add_durations

_FEATURE_VALUES_PER_BATCH = 1 << 22


def resolve_match_query(
    query: Query, pattern_files: Sequence[Source], has_explicit_gap: bool, predicates: Predicates | None = None
) -> Query:
    """Validate `query` and the files. Return the query with the expression that they record, unless it has its own."""
    query.validate_pattern_options()
    check_syntax(query)
    if query.pattern is not None:
        validate_pattern_files(pattern_files)
        return query
    if (recorded := read_recorded_expression(pattern_files)) is None:
        return query
    expression, location = recorded
    if expression is not None:
        return apply_recorded_expression(query, expression, location, predicates)
    if not has_explicit_gap:
        raise InputError(
            "-g is required, because supports depend on it",
            "pass the value of the mining run, -g inf for no limit, or -p for a result of --pattern",
        )
    return query


def apply_recorded_expression(
    query: Query, expression: RecordedExpression, location: str, predicates: Predicates | None = None
) -> Query:
    """Return `query` with `expression` as its --pattern. Messages name the `location` that records it."""
    subject = f"the --pattern {expression.text!r} that {location} records"
    if missing_names := [name for name in expression.predicate_names if name not in (predicates or {})]:
        raise InputError(
            f"{subject} needs Python predicates: {', '.join(missing_names)}",
            "pass them to mrfsm.match() as predicates, or pass another expression with -p",
        )
    query = replace(query, pattern=expression.text, advanced=expression.dialect == "advanced")
    query.validate_pattern_options(subject)
    try:
        check_syntax(query)
    except InputError as error:
        raise InputError(f"{subject} is invalid: {error}") from None
    return query


class MatchResult:
    """The constructor counts the supports of the saved patterns in `corpus`, under the --pattern of its query."""

    def __init__(self, saved: SavedPatterns, corpus: Corpus, predicates: Predicates | None = None) -> None:
        self._automaton = compile_query_expression(corpus, corpus.query, predicates)
        self._predicate_names = list_predicate_names(corpus.query, predicates)
        self._corpus, self._stats = corpus, corpus.vocabulary.stats
        self._masked_items = saved.mask_unknown_items(corpus.vocabulary)
        self._report_warnings(saved)
        item_names = corpus.item_names.append_names(saved.unknown_names)
        self._item_names = item_names._replace(has_itemsets=item_names.has_itemsets or saved.has_itemsets)
        self.patterns = Patterns(saved.items, count_supports(corpus, self._masked_items, self._automaton))
        if saved.has_itemsets:
            self.patterns = sort_itemsets_by_name(self.patterns, item_names.names)

    def create_table(self, options: MatchOptions, command_line: Sequence[str], sort_by_support: bool) -> ResultTable:
        if options.features:
            return self.create_feature_table()
        if options.needs_sequence_ids:
            return self.create_match_table(options.examples or 0)
        return self.create_support_table(command_line, sort_by_support)

    def create_support_table(self, command_line: Sequence[str], sort_by_support: bool) -> ResultTable:
        patterns = self.patterns.sort_by_support() if sort_by_support else self.patterns
        map_batches = ResultBatch(patterns).create_mapper(self._corpus.context.workers)
        table = ResultTable(RowType.PATTERN, self._item_names, self._stats, map_batches, command_line)
        table = replace(table, predicate_names=self._predicate_names)
        return add_durations(table, self._corpus) if self._corpus.query.durations else table

    def create_match_table(self, example_count: int = 0) -> ResultTable:
        """Return a row for each pattern and supporting sequence, or the first `example_count` with an occurrence."""
        matches = self.find_supporting_sequences(example_count)
        names, ancestors = self._item_names.display_names, self._corpus.vocabulary.ancestors
        formatter = matches.events and OccurrenceFormatter(matches.events, names, ancestors)

        def iter_batches() -> Iterator[ResultBatch]:
            for rows in iter_row_batches(len(matches.pattern_indexes)):
                patterns = self.patterns.take(matches.pattern_indexes[rows])
                sequence_indexes = matches.sequence_indexes[rows]
                columns = {"sequence": matches.ids.take(sequence_indexes)}
                if formatter and matches.match_positions:
                    columns["example"] = formatter(sequence_indexes, patterns.items, matches.match_positions.take(rows))
                yield ResultBatch(patterns, text_columns=columns)

        table = ResultTable(
            RowType.MATCH, self._item_names, self._stats, lambda function: map(function, iter_batches())
        )
        return replace(table, predicate_names=self._predicate_names)

    def create_feature_table(self) -> ResultTable:
        """Return a row for each sequence, with a column for each pattern: its support in that sequence."""
        if self.patterns.size > limits.MAX_MATCH_FEATURE_COUNT:
            raise InputError(
                f"--features has {self.patterns.size:,} patterns (limit: {limits.MAX_MATCH_FEATURE_COUNT:,})",
                "mine fewer patterns with --top",
            )
        matches, item_names = self.find_supporting_sequences(0), self._item_names
        order = np.argsort(matches.sequence_indexes)
        pattern_indexes, sequence_indexes = matches.pattern_indexes[order], matches.sequence_indexes[order]
        supports = matches.supports[order].astype(np.int32 if self._stats.counts_occurrences else np.int8)
        headers = ColumnFormatter(item_names.display_names, item_names.has_itemsets).format_text(self.patterns)
        header = deduplicate_names(["sequence", *headers.to_ragged().to_strings()])

        def create_batch(rows: Array) -> ResultBatch:
            features = np.zeros((self.patterns.size, len(rows)), supports.dtype)
            if len(rows):
                pairs = slice(*np.searchsorted(sequence_indexes, [rows[0], rows[-1] + 1]))
                features[pattern_indexes[pairs], sequence_indexes[pairs] - rows[0]] = supports[pairs]
            measures = dict(zip(header[1:], map(Measure, features), strict=True))
            return ResultBatch(Patterns.create_empty(), measures, {"sequence": matches.ids.take(rows)})

        def map_batches[Output](function: Callable[[ResultBatch], Output]) -> Iterator[Output]:
            row_batches = iter_row_batches(matches.ids.row_count, _FEATURE_VALUES_PER_BATCH // len(header))
            return map(function, map(create_batch, row_batches))

        return ResultTable(RowType.SEQUENCE, item_names, self._stats, map_batches, header=header)

    def find_supporting_sequences(self, example_count: int) -> SupportingSequences:
        supports, corpus = self.patterns.supports, self._corpus
        pair_count = int((np.minimum(supports, min(example_count or math.inf, self._stats.sequence_count))).sum())
        limit = limits.MAX_MATCH_EXAMPLE_COUNT if example_count else limits.MAX_MATCH_PAIR_COUNT
        if pair_count > limit:
            raise InputError(
                f"the result has {pair_count:,} pairs of a pattern and a sequence (limit: {limit:,})",
                "match fewer patterns",
            )
        config = MatchConfig(corpus.vocabulary, corpus.constraints, self._masked_items, example_count, self._automaton)
        return SupportingSequences.merge(corpus.context.collect_job(MatchJob, corpus.blocks, config), example_count)

    def _report_warnings(self, saved: SavedPatterns) -> None:
        if not saved.items.row_count:
            self._corpus.monitor.warn("there are no patterns to match")
        if saved.unknown_names.row_count:
            (name,) = saved.unknown_names.slice(0, 1).to_strings()
            self._corpus.monitor.warn(
                f"pattern items that are in neither the input nor the hierarchy: {saved.unknown_names.row_count:,}, "
                f"such as {quote_name(name[:80])}. Their patterns have support 0; check -H and the input options"
            )
