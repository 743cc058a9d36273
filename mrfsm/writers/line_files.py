"""Writers of the formats with one line for each row. Patterns without measures take a single kernel call."""

import json
from collections.abc import Callable, Mapping
from typing import IO

from mrfsm.arrays.string_column import StringColumn
from mrfsm.errors import InputError
from mrfsm.query.recorded_expression import RecordedExpression
from mrfsm.writers import line_formatter
from mrfsm.writers.line_formatter import LineFormatter, escape_json_names, escape_spmf_names, escape_text_names
from mrfsm.writers.registry import RowType
from mrfsm.writers.result_table import Column, MinedBatches, ResultBatch, ResultTable
lazy from mrfsm.writers.column_formatter import ColumnFormatter, FieldFormatters, interleave_columns


def write_text(table: ResultTable, stream: IO[bytes]) -> None:
    names = table.item_names.display_names
    formatter = ColumnFormatter(names, table.item_names.has_itemsets)

    def format_rows(columns: Mapping[str, Column]) -> StringColumn:
        separators = ["", *"\t" * (len(columns) - 1), "\n"]
        if table.row_type == RowType.RULE:
            separators[1] = " => "
        return interleave_columns(separators, list(map(formatter.format_text, columns.values())))

    if table.header:
        stream.write("\t".join(table.header).encode() + b"\n")
    is_pattern_table = table.row_type == RowType.PATTERN
    fast_path = LineFormatter(line_formatter.TEXT, escape_text_names(names)) if is_pattern_table else None
    _write_lines(table, stream, fast_path, format_rows)


def write_jsonl(table: ResultTable, stream: IO[bytes]) -> None:
    names, labels, has_itemsets = table.item_names
    formatters, fast_path = FieldFormatters(table.item_names), None
    # Each row with a pattern records the expression, so that any subset of the lines is a valid pattern file.
    expression = RecordedExpression.from_resolved_query(table.resolved_query or {})
    line_close = f"{expression.format_json_fields() if expression and table.row_type != RowType.SEQUENCE else ''}}}\n"

    def format_rows(columns: Mapping[str, Column]) -> StringColumn:
        separators, values = list[str](), []
        for name, formatter, column in formatters.iter_fields(columns):
            separators.append(f"{', ' if separators else '{'}{json.dumps(name, ensure_ascii=False)}: ")
            values.append(formatter.format_json(column))
        return interleave_columns([*separators, line_close], values)

    if table.row_type == RowType.PATTERN and not labels:
        fast_path = LineFormatter(
            line_formatter.get_json_delimiters(has_itemsets, line_close), escape_json_names(names)
        )
    _write_lines(table, stream, fast_path, format_rows)


def write_spmf(table: ResultTable, stream: IO[bytes]) -> None:
    def reject_measures(columns: Mapping[str, Column]) -> StringColumn:
        raise InputError(f"the columns {', '.join(columns)} cannot be written as spmf", "change --output-format")

    fast_path = LineFormatter(line_formatter.SPMF, escape_spmf_names(table.item_names.display_names))
    _write_lines(table, stream, fast_path, reject_measures)


def _write_lines(
    table: ResultTable,
    stream: IO[bytes],
    fast_path: LineFormatter | None,
    format_rows: Callable[[Mapping[str, Column]], StringColumn],
) -> None:
    def format_batch(batch: ResultBatch) -> memoryview:
        if fast_path and not batch.measures:
            return fast_path(batch.patterns)
        return format_rows(batch.get_columns(table.row_type)).to_ragged().values.data

    if fast_path and isinstance(table.map_batches, MinedBatches):
        stream.writelines(table.map_batches.map_packed(fast_path.format_packed))
    else:
        stream.writelines(table.map_batches(format_batch))
