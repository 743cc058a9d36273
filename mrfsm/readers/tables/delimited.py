"""The `csv` format, with any supported separator.

Kernels split each chunk. If a row has more or fewer fields than the header, the chunk falls back to the `csv` module,
which is slower but reports line numbers.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, groupby, islice
from operator import itemgetter

from mrfsm.arrays.string_column import StringColumn
from mrfsm.errors import InputError, SourceLocation
from mrfsm.jit.compiler import Array
from mrfsm.query.input import InputOptions, Quoting
from mrfsm.readers.sniffing import check_signatures
from mrfsm.readers.tables.csv_boundaries import UNQUOTED_SEPARATORS, AmbiguousQuoteError, align_to_rows
from mrfsm.readers.tables.csv_fields import split_fields
from mrfsm.readers.tables.header import HEAD_BYTES, Header, find_header
from mrfsm.readers.tables.repeated_headers import find_skipped_rows, may_have_skipped_rows
from mrfsm.readers.tables.rows import RowBatch, find_columns
from mrfsm.storage.chunks import Chunk, merge_chunks, read_chunks, reject_binary
from mrfsm.storage.splits import FileRange
from mrfsm.task_threads import map_in_threads


def read_delimited(file_range: FileRange, names: Sequence[str], options: InputOptions) -> Iterator[RowBatch]:
    return read_delimited_group([file_range], names, options)


def read_delimited_group(group: Sequence[FileRange], names: Sequence[str], options: InputOptions) -> Iterator[RowBatch]:
    """Consecutive files with equal headers are parsed together."""
    tables = (open_table(file_range, names, options.encoding, options.quoting) for file_range in group)
    for header, run in groupby(tables, itemgetter(0)):
        if header is None:
            continue
        merged_chunks = merge_chunks(chain.from_iterable(chunks for _, chunks in run))
        yield from map_in_threads(partial(_parse_rows, header, names), merged_chunks)


def _parse_rows(header: Header, names: Sequence[str], chunk: Chunk) -> RowBatch:
    indexes = find_columns(names, header.names, chunk.file_range.source.name)
    columns, skipped_rows = parse_columns(chunk, header, sorted(set(indexes.values())))
    named_columns = {name: columns[index] for name, index in indexes.items()}
    is_ascii = not chunk.summary.has_non_ascii
    return RowBatch(named_columns, partial(_locate_row, chunk, header), {}, skipped_rows, is_ascii=is_ascii)


def read_delimited_header(file_range: FileRange, names: Sequence[str], options: InputOptions) -> list[str]:
    header, _ = open_table(file_range, names, options.encoding, options.quoting)
    return header.names if header else []


def open_table(
    file_range: FileRange, names: Sequence[str], encoding: str, quoting: Quoting
) -> tuple[Header | None, Iterator[Chunk]]:
    """Return the file's header, or None for a blank file, and the data rows that start in `file_range`."""
    chunks = map(reject_binary, read_chunks(file_range, encoding))
    head_range = FileRange(file_range.source, 0, min(2 * HEAD_BYTES + 8, file_range.source.size))
    first_chunk = next(read_chunks(head_range, encoding) if file_range.begin else chunks, Chunk(b"", file_range, 0))
    try:
        header = find_header(reject_binary(first_chunk).text, names, file_range.source.name, quoting)
    except InputError:
        check_signatures(first_chunk)  # another format explains a missing column
        raise
    if header is None:
        if any(chunk.text.strip(b' \t\n,;|"') for chunk in chain([first_chunk], chunks)):
            raise InputError(f"{file_range.source.name} has no header near its start", "add one")
        return None, iter([])
    body: Iterator[Chunk] = chunks
    if not file_range.begin:
        body = chain([Chunk(first_chunk.text[header.end :], file_range, header.lines.stop)], chunks)
    return header, (chunk for chunk in align_to_rows(body, file_range, header) if chunk.text)


def parse_columns(chunk: Chunk, header: Header, indexes: list[int]) -> tuple[dict[int, StringColumn], Array | None]:
    """Return the columns by index, and a mask of blank rows and repeated headers, whose values are cleared."""
    columns, is_skipped = _parse(chunk, header, indexes), None
    if may_have_skipped_rows(columns, header.names):
        all_columns = _parse(chunk, header, list(range(len(header.names))))
        locate = partial(_locate_row, chunk, header)
        is_skipped = find_skipped_rows(all_columns, header.names, indexes, locate)
        for column in columns:
            column.ends[is_skipped] = column.begins[is_skipped]
    return dict(zip(indexes, columns, strict=True)), is_skipped


def _parse(chunk: Chunk, header: Header, indexes: list[int]) -> list[StringColumn]:
    columns = split_fields(chunk, header.dialect, len(header.names), indexes)
    return _parse_with_csv_module(chunk, header, indexes) if columns is None else columns


def _parse_with_csv_module(chunk: Chunk, header: Header, indexes: list[int]) -> list[StringColumn]:
    rows, column_count, (separator, quoting) = [], len(header.names), header.dialect
    checks_quotes = quoting == Quoting.CHECKED and separator in UNQUOTED_SEPARATORS
    for lines, fields in header.dialect.iter_rows(chunk.text):
        if len(fields) > column_count and any(map(str.strip, fields[column_count:])):
            raise InputError(
                f"{len(fields)} fields, but the header has {column_count}",
                f"quote any field that contains {separator!r}",
                chunk.locate_line(lines.start),
            )
        # Two literal quotes in one row would have merged the fields between them.
        if len(fields) < column_count and checks_quotes and separator in "".join(fields):
            raise AmbiguousQuoteError.create(chunk.locate_line(lines.start))
        rows.append(fields + [""] * (column_count - len(fields)))
    return [StringColumn.from_strings(row[index] for row in rows).strip_whitespace() for index in indexes]


def _locate_row(chunk: Chunk, header: Header, row: int) -> SourceLocation:
    lines, _ = next(islice(header.dialect.iter_rows(chunk.text), row, None))
    return chunk.locate_line(lines.start)
