"""Reading many small tables as one batch, so that the cost per batch is not paid for each file."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np

from mrfsm.arrays.batches import batch_by_size
from mrfsm.arrays.string_column import StringColumn
from mrfsm.query.input import InputOptions
from mrfsm.readers.registry import get_table_format
from mrfsm.readers.tables.rows import RowBatch
from mrfsm.storage.chunks import MERGED_BYTES, chain_locators
from mrfsm.storage.sources import SMALL_FILE_BYTES
from mrfsm.storage.splits import FileRange


def group_small_files(file_ranges: Iterable[FileRange], has_optional_columns: bool) -> Iterator[list[FileRange]]:
    """Yield runs of small, whole files of one format, and each other range alone."""

    def get_shared_format(file_range: FileRange) -> str | None:
        source = file_range.source
        # Without a header, a warning names each file that lacks an optional column.
        is_reported = has_optional_columns and not get_table_format(source.format).has_header
        is_small = file_range.end is None and source.size <= SMALL_FILE_BYTES
        return source.format if is_small and not is_reported else None

    for shared_format, run in groupby(file_ranges, get_shared_format):
        yield from batch_by_size(run, _estimate_text_bytes, MERGED_BYTES if shared_format else 0)


def _estimate_text_bytes(file_range: FileRange) -> int:
    return file_range.source.estimated_text_bytes


def read_file_group(group: Sequence[FileRange], names: Sequence[str], options: InputOptions) -> Iterator[RowBatch]:
    table_format = get_table_format(group[0].source.format)
    if len(group) == 1:
        return table_format.load_reader()(group[0], names, options)
    if table_format.load_group_reader:
        return table_format.load_group_reader()(group, names, options)
    read_rows = table_format.load_reader()
    return _merge_batches(rows for file_range in group for rows in read_rows(file_range, names, options))


def _merge_batches(batches: Iterable[RowBatch]) -> Iterator[RowBatch]:
    def get_layout(rows: RowBatch) -> object:
        """Return an object that equals no other if the batch has lists."""
        return object() if rows.list_offsets else (rows.absent_columns, rows.duration_columns, rows.member_columns)

    def estimate_bytes(rows: RowBatch) -> int:
        # An array object takes about 128 bytes, and a column has three.
        return sum(len(column.text) + column.begins.nbytes + 384 for column in rows.columns.values())

    for _, run in groupby(batches, get_layout):
        yield from map(_concatenate_batches, batch_by_size(run, estimate_bytes, MERGED_BYTES))


def _concatenate_batches(parts: list[RowBatch]) -> RowBatch:
    if len(parts) == 1:
        return parts[0]
    row_counts = [next(iter(part.columns.values())).row_count for part in parts]
    skipped_rows = None
    if any(part.skipped_rows is not None for part in parts):
        pairs = zip((part.skipped_rows for part in parts), row_counts, strict=True)
        skipped_rows = np.concatenate([np.zeros(count, bool) if mask is None else mask for mask, count in pairs])
    return parts[0]._replace(
        columns={name: StringColumn.concatenate([part.columns[name] for part in parts]) for name in parts[0].columns},
        locate=chain_locators([part.locate for part in parts], row_counts),
        skipped_rows=skipped_rows,
        is_ascii=all(part.is_ascii for part in parts),
    )
