"""The `parquet` format. Values are converted to Arrow's string representation."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pyarrow
import pyarrow.parquet
lazy import pyarrow.compute as compute

from mrfsm.arrays.arrow import to_arrow_strings
from mrfsm.arrays.ragged import Ragged
from mrfsm.errors import InputError, SourceLocation
from mrfsm.query.input import InputOptions
from mrfsm.readers.tables.arrow_columns import append_digits, convert_columns, convert_to_dictionary
from mrfsm.readers.tables.arrow_fields import iter_field_names, select_fields
from mrfsm.readers.tables.fields import UnrelatedListsError, create_field_paths, plan_fields
from mrfsm.readers.tables.rows import RowBatch, describe_columns, find_column_indexes, find_columns
from mrfsm.readers.tables.typed_times import convert_typed_times, find_typed_time_column
from mrfsm.storage.sources import SMALL_FILE_BYTES, Source, open_source
from mrfsm.storage.splits import FileRange

_BATCH_ROWS = 1 << 17
_MAX_NARROW_ROW_BYTES = 24


def read_parquet(file_range: FileRange, names: Sequence[str], options: InputOptions) -> Iterator[RowBatch]:
    """Map the byte range to the same fraction of the file's row groups, and read those."""
    source = file_range.source
    is_large = source.size > SMALL_FILE_BYTES  # The batches of small files are concatenated as text.
    time_column = find_typed_time_column(options) if is_large else None
    encoded_names = {*options.sequence, *options.item} - {*options.time}
    with open_parquet(source, use_dictionaries=is_large) as file:
        paths, header = create_field_paths(names), _list_columns(file, source)
        plan, field_names = plan_fields(paths, tuple(header)), _list_field_names(file, source)
        find_columns([name for name in names if name in plan.keys_by_name or "." not in name], header, source.name)
        keys = [key for key in header if key in plan.keys_by_name.values() or key in plan.paths_by_key]
        stored_columns = [key for key in file.schema_arrow.names if key in keys]

        def select_rows(batch: Any, locate: Callable[[int], SourceLocation]) -> RowBatch:
            columns = {
                key: batch[key]
                if key in stored_columns
                else _create_constant_column(source.partition_values[key], batch.num_rows)
                for key in keys
            }
            try:
                selected = select_fields(columns, paths)
            except UnrelatedListsError as error:
                raise error.to_input_error(locate(0)) from None
            if missing_names := [name for name in names if name not in selected.columns]:
                raise InputError(f"{source.name} has no column {missing_names[0]!r}", describe_columns(field_names))
            if is_large and selected.is_flat:
                return _convert_flat_columns(selected.columns, time_column, encoded_names, locate)
            return selected.to_rows(locate)

        group_count = file.num_row_groups
        begin, end = (
            group_count * offset // source.size for offset in (file_range.begin, file_range.end or source.size)
        )
        preceding_row_count = sum(file.metadata.row_group(group).num_rows for group in range(begin))
        for group in range(begin, end):
            for batch in _read_row_group(file, group, stored_columns, source):
                yield select_rows(batch, partial(_locate_row, source, preceding_row_count))
                preceding_row_count += batch.num_rows


def read_parquet_header(file_range: FileRange, _names: Sequence[str], _options: InputOptions) -> list[str]:
    with open_parquet(file_range.source) as file:
        return _list_field_names(file, file_range.source)


def _convert_flat_columns(
    columns: dict[str, Any], time_column: str | None, encoded_names: set[str], locate: Callable[[int], SourceLocation]
) -> RowBatch:
    """Convert to text only the columns that are neither typed times nor dictionaries."""
    times = convert_typed_times(columns[time_column]) if time_column in columns else None
    dictionaries = {
        name: dictionary
        for name, column in columns.items()
        if name in encoded_names and (dictionary := convert_to_dictionary(column))
    }
    converted_names = [*dictionaries, time_column] if times else dictionaries
    rows = convert_columns({name: column for name, column in columns.items() if name not in converted_names}, locate)
    return rows._replace(typed_times=times, dictionary_columns=dictionaries)


def _read_row_group(file: Any, group: int, columns: list[str], source: Source) -> Iterator[Any]:
    """Yield batches, with INT96 timestamps as exact text.

    Those overflow in nanoseconds outside the years 1677 to 2262, so `file` reads microseconds. A
    second reader gives the last three digits, which the overflow leaves intact modulo 2**64.
    """
    batch_rows = _choose_batch_rows(file.metadata.row_group(group), columns)
    batches = file.iter_batches(batch_rows, [group], columns, use_threads=False)
    int96_columns = [
        column.path for column in file.schema if column.physical_type == "INT96" and column.path in columns
    ]
    if not int96_columns:
        yield from batches
        return
    with open_parquet(source, int96_unit="ns") as nanosecond_file:
        nanosecond_batches = nanosecond_file.iter_batches(batch_rows, [group], int96_columns, use_threads=False)
        for batch, nanosecond_batch in zip(batches, nanosecond_batches, strict=True):
            for name in int96_columns:
                microseconds, nanoseconds = (each[name].view("int64") for each in (batch, nanosecond_batch))
                remainders = compute.subtract(nanoseconds, compute.multiply(microseconds, 1000))
                texts = append_digits(batch[name], remainders, 3)
                batch = batch.set_column(batch.schema.get_field_index(name), name, texts)
            yield batch


def _choose_batch_rows(row_group: Any, columns: list[str]) -> int:
    """Arrow copies the dictionaries of a row group into each batch, so narrow rows get larger batches."""
    chunks = [chunk for chunk in map(row_group.column, range(row_group.num_columns)) if chunk.path_in_schema in columns]
    byte_count = sum(chunk.total_uncompressed_size for chunk in chunks)
    is_flat = len(chunks) == len(columns)
    return _BATCH_ROWS * (2 if is_flat and byte_count <= _MAX_NARROW_ROW_BYTES * row_group.num_rows else 1)


@contextmanager
def open_parquet(source: Source, int96_unit: str = "us", use_dictionaries: bool = False) -> Iterator[Any]:
    with open_source(source) as stream:
        try:
            # A decompressing stream seeks by reading from its start, and a small file is faster in one read.
            is_buffered = bool(source.compression) or source.size <= SMALL_FILE_BYTES
            seekable = pyarrow.BufferReader(stream.read()) if is_buffered else stream
            open_file = partial(pyarrow.parquet.ParquetFile, seekable, coerce_int96_timestamp_unit=int96_unit)
            file = open_file()
            if use_dictionaries and (names := _list_dictionary_columns(file)):
                file = open_file(metadata=file.metadata, read_dictionary=names)
            yield file
        except (pyarrow.ArrowException, UnicodeError) as error:
            raise InputError(f"{source.name} is corrupt or not Parquet ({error})", "check -f") from None


def _list_dictionary_columns(file: Any) -> list[str]:
    """Return the string columns that repeat their values, judging by the first row group."""
    if not file.num_row_groups:
        return []
    names = {field.name for field in file.schema_arrow if field.type in (pyarrow.string(), pyarrow.large_string())}
    chunks = map(file.metadata.row_group(0).column, range(file.metadata.num_columns))
    # A string that is not dictionary-encoded takes four bytes for its length alone.
    return [
        chunk.path_in_schema
        for chunk in chunks
        if chunk.path_in_schema in names
        and chunk.has_dictionary_page
        and chunk.total_uncompressed_size < 4 * chunk.num_values
    ]


def _list_columns(file: Any, source: Source) -> list[str]:
    stored_columns = list(file.schema_arrow.names)
    return stored_columns + [key for key in source.partition_values if not find_column_indexes(key, stored_columns)]


def _list_field_names(file: Any, source: Source) -> list[str]:
    schema = file.schema_arrow
    names = [name for field in schema for name in iter_field_names(field.name, field.type)]
    return names + _list_columns(file, source)[len(schema) :]


def _create_constant_column(text: str, row_count: int) -> Any:
    return to_arrow_strings(Ragged.from_strings([text]).take(np.zeros(row_count, np.int64)))


def _locate_row(source: Source, preceding_row_count: int, row: int) -> SourceLocation:
    return SourceLocation(source.name, preceding_row_count + row + 1, "row")
