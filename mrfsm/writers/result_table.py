"""The input of every writer and of the Python API: batches of patterns with named measure columns."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from mrfsm.arrays.batches import iter_row_batches
from mrfsm.arrays.ragged import Ragged, gather_ranges
from mrfsm.jit.compiler import Array
from mrfsm.model.item_names import ItemNames
from mrfsm.model.packed_patterns import PackedPatterns
from mrfsm.model.patterns import Patterns
from mrfsm.model.sorted_patterns import SortedPatterns
from mrfsm.model.vocabulary import DatasetStats
from mrfsm.query import ConstraintOptions, InputOptions, MiningOptions, OutputOptions, Query, RunnerOptions
from mrfsm.query.options import Options
from mrfsm.query.recorded_expression import PREDICATES_KEY
from mrfsm.query.resolved import resolve_query
from mrfsm.storage.output import open_output
from mrfsm.worker_pool import WorkerPool
from mrfsm.writers.registry import RowType

TEXT_DECIMALS = 4
_MAX_DISPLAYED_INPUTS = 5


class Measure(NamedTuple):
    """A column with a finite number or a boolean for each row, or a list of them if `values` is ragged."""

    values: Array | Ragged
    null_mask: Array | None = None
    format_value: Callable[[Any], str] | None = None  # for text output and the report; not called for a null
    is_share: bool = False  # the report displays a percentage with a bar

    @property
    def numbers(self) -> Array | None:
        """`values` if they are non-nullable scalar numbers."""
        if isinstance(self.values, Ragged) or self.null_mask is not None or self.values.dtype == bool:
            return None
        return self.values

    def take(self, rows: Array) -> Measure:
        null_mask = None if self.null_mask is None else self.null_mask[rows]
        return self._replace(values=self.values.take(rows), null_mask=null_mask)

    def to_list(self) -> list[Any]:
        values: list[Any] = self.values.to_lists() if isinstance(self.values, Ragged) else self.values.tolist()
        if self.null_mask is None:
            return values
        return [None if is_null else value for value, is_null in zip(values, self.null_mask.tolist(), strict=True)]

    def format_cell(self, value: Any) -> str:
        """Return the display text of one element of `to_list()`."""
        if value is None:
            return "-"
        if isinstance(value, list):
            return f"[{', '.join(map(self.format_cell, value))}]"
        if self.format_value:
            return self.format_value(value)
        return json.dumps(round(value, TEXT_DECIMALS) if isinstance(value, float) else value)


class ItemColumn(NamedTuple):
    ranks: Array


# A `Ragged` column contains strings.
type Column = Patterns | ItemColumn | Ragged | Measure


class ResultBatch(NamedTuple):
    patterns: Patterns  # empty for `RowType.SEQUENCE`
    measures: Mapping[str, Measure] = {}
    text_columns: Mapping[str, Ragged] = {}  # only for `RowType.MATCH` and `RowType.SEQUENCE`

    def take(self, rows: Array) -> ResultBatch:
        measures = {name: measure.take(rows) for name, measure in self.measures.items()}
        text_columns = {name: column.take(rows) for name, column in self.text_columns.items()}
        return ResultBatch(self.patterns.take(rows) if self.patterns.size else self.patterns, measures, text_columns)

    def create_mapper(self, workers: WorkerPool) -> _BatchMapper:
        """Return a `ResultTable.map_batches` for these rows."""
        return lambda function: workers.map_buffered(
            lambda rows: function(self.take(rows)), iter_row_batches(self.patterns.size)
        )

    def get_columns(self, row_type: RowType, include_length: bool = False) -> dict[str, Column]:
        """Return all columns in output order. `include_length` applies only to `RowType.PATTERN`."""
        patterns, columns = self.patterns, dict[str, Column]()
        if row_type == RowType.RULE:
            prefixes, last_items = split_last_items(patterns.items)
            columns = {"prefix": patterns._replace(items=prefixes), "then": ItemColumn(last_items)}
        elif row_type != RowType.SEQUENCE:
            columns["pattern"] = patterns
        if row_type == RowType.PATTERN and include_length:
            columns["length"] = Measure(patterns.items.get_lengths())
        if row_type != RowType.SEQUENCE:
            columns["support"] = Measure(patterns.supports)
        return {**columns, **self.text_columns, **self.measures}


class _BatchMapper(Protocol):
    def __call__[Output](self, function: Callable[[ResultBatch], Output], /) -> Iterator[Output]: ...


class MinedBatches(NamedTuple):
    """The `map_batches` of mined patterns without measures."""

    patterns: SortedPatterns
    report_progress: Callable[[int, int], None] | None

    def __call__[Output](self, function: Callable[[ResultBatch], Output], /) -> Iterator[Output]:
        return self.map_packed(lambda patterns: function(ResultBatch(patterns.unpack())))

    def map_packed[Output](self, function: Callable[[PackedPatterns], Output]) -> Iterator[Output]:
        return self.patterns.map_batches(function, self.report_progress)


@dataclass(frozen=True)
class ResultTable:
    """`map_batches(function)` yields `function(batch)` in row order, and may call it from worker threads.

    There is at least one batch, possibly empty, and all batches have the same columns.
    """

    row_type: RowType
    item_names: ItemNames
    stats: DatasetStats
    map_batches: _BatchMapper
    command_line: Sequence[str] = ()  # for the report
    sort_column: str = "support"  # for the report
    header: Sequence[str] = ()  # the first line of text output, where the column names depend on the data
    resolved_query: Mapping[str, Any] | None = None  # for Parquet and jsonl; `write` derives it from a `Query`
    predicate_names: Sequence[str] = ()  # those in the expression; `write` adds them to the resolved query

    @classmethod
    def from_sorted_patterns(
        cls,
        patterns: SortedPatterns,
        command_line: Sequence[str] = (),
        report_progress: Callable[[int, int], None] | None = None,
    ) -> ResultTable:
        map_batches = MinedBatches(patterns, report_progress)
        return cls(RowType.PATTERN, patterns.item_names, patterns.vocabulary.stats, map_batches, command_line)

    def add_measures(self, compute_measures: Callable[[Patterns], Mapping[str, Measure]]) -> ResultTable:
        """Return a table that calls `compute_measures` for each batch and appends the returned columns."""

        def apply[Output](function: Callable[[ResultBatch], Output], batch: ResultBatch) -> Output:
            return function(batch._replace(measures={**batch.measures, **compute_measures(batch.patterns)}))

        return replace(self, map_batches=lambda function: self.map_batches(partial(apply, function)))

    def write(self, options: OutputOptions, commits: ExitStack | None = None, *command_options: Options) -> None:
        table = self
        if self.resolved_query is None and isinstance(options, Query):
            resolved_query = resolve_query(options, self.stats.max_support, *command_options)
            if self.predicate_names:
                resolved_query[PREDICATES_KEY] = list(self.predicate_names)
            table = replace(self, resolved_query=resolved_query)
        thread_count = WorkerPool(options).thread_count if isinstance(options, RunnerOptions) else 1
        with open_output(options.output_path, commits, thread_count) as stream:
            options.output_format_spec.load_writer()(table, stream)


def split_last_items(items: Ragged) -> tuple[Ragged, Array]:
    """Return each row without its last item, and the last items."""
    last_indexes = items.starts[1:] - 1
    return gather_ranges(items.values, items.starts[:-1], last_indexes), items.values[last_indexes]


def format_command_line(inputs: Sequence[str], query: Query, *command_options: Options) -> list[str]:
    """Return the arguments that determine a result. Reports are shared, so it omits directories and runner options."""
    arguments = [Path(name).name or name for name in inputs]
    if len(inputs) > _MAX_DISPLAYED_INPUTS:
        arguments[_MAX_DISPLAYED_INPUTS:] = [f"and {len(inputs) - _MAX_DISPLAYED_INPUTS:,} more"]
    for options in command_options:
        arguments += options.format_arguments(type(options))
    return [*arguments, *query.format_arguments(MiningOptions, ConstraintOptions, InputOptions)]
