"""The values of --format. A reader is imported on first use, so `--help` can read this table."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from mrfsm.errors import InputError
lazy from mrfsm.model.job_config import EncodeConfig
lazy from mrfsm.model.sequences import SequenceBlock
lazy from mrfsm.query.input import InputOptions
lazy from mrfsm.readers.fasta import read_fasta
lazy from mrfsm.readers.prose import read_prose
lazy from mrfsm.readers.spmf import read_spmf
lazy from mrfsm.readers.tables.delimited import read_delimited, read_delimited_group, read_delimited_header
lazy from mrfsm.readers.tables.json_document import read_json, read_json_header
lazy from mrfsm.readers.tables.json_lines import read_json_keys, read_json_lines, read_json_lines_group
lazy from mrfsm.readers.tables.parquet import read_parquet, read_parquet_header
lazy from mrfsm.readers.tables.raw_lines import read_raw_lines, read_raw_lines_group, read_raw_lines_header
lazy from mrfsm.readers.tables.rows import RowBatch
lazy from mrfsm.readers.tables.workbook import read_workbook, read_workbook_header
lazy from mrfsm.readers.tables.xes import read_xes, read_xes_header
lazy from mrfsm.readers.text import read_text, read_text_with_ids
lazy from mrfsm.storage.splits import FileRange

# An alias is evaluated lazily, whereas a field annotation would trigger the imports.
type SequenceReader = Callable[[Iterable[FileRange], EncodeConfig], Iterator[SequenceBlock]]
# The second argument names the required columns.
type RowReader = Callable[[FileRange, Sequence[str], InputOptions], Iterator[RowBatch]]
type GroupReader = Callable[[Sequence[FileRange], Sequence[str], InputOptions], Iterator[RowBatch]]
type HeaderReader = Callable[[FileRange, Sequence[str], InputOptions], list[str]]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class InputFormat:
    name: str
    extensions: Sequence[str] = ()
    signature: bytes = b""  # a regex for the start of a file, which must then not default to `text`
    is_splittable: bool = True  # whether a task can read a byte range of a file
    has_line_ids: bool = False  # whether sequence ids are line numbers, which require unsplit files
    has_itemsets: bool = False
    has_partition_columns: bool = False  # whether a directory such as day=7 in its path is a column
    is_compressed: bool = False  # internally, so that the file size understates the text size
    supports_split: bool = False  # whether --split applies without --item


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SequenceFormat(InputFormat):
    """A format whose records are complete sequences."""

    load_reader: Callable[[], SequenceReader]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TableFormat(InputFormat):
    """A format of event logs, whose columns are selected by --sequence, --item and --time."""

    load_reader: Callable[[], RowReader]
    load_header_reader: Callable[[], HeaderReader]
    load_group_reader: Callable[[], GroupReader] | None = None  # parses the text of many small files at once
    has_header: bool = True  # False if each row names its columns, so that the reader accepts an absent column
    has_sheets: bool = False
    # By option name. That of `time` applies only if the input has the column.
    default_columns: Mapping[str, str] = field(default_factory=dict)


_TEXT = SequenceFormat(name="text", has_line_ids=True, supports_split=True, load_reader=lambda: read_text)
_CSV = TableFormat(
    name="csv",
    extensions=(".csv", ".tsv"),
    load_reader=lambda: read_delimited,
    load_group_reader=lambda: read_delimited_group,
    load_header_reader=lambda: read_delimited_header,
)
INPUT_FORMATS: dict[str, InputFormat] = {
    input_format.name: input_format
    for input_format in (
        _TEXT,
        SequenceFormat(name="ids", load_reader=lambda: read_text_with_ids),
        SequenceFormat(name="prose", has_line_ids=True, load_reader=lambda: read_prose),
        SequenceFormat(
            name="spmf",
            extensions=(".spmf",),
            # An @ITEM line among the leading comments, or a first data line with -1 that ends in -2.
            signature=rb"\s*+(?:(?:[@#%].*+\s++)*?@ITEM=\S+=|(?:[@#%].*+\s++)*+(?=(?:.*[ \t])?-1[ \t])"
            rb".*[ \t]-2[ \t]*(?:SUtility:.*|#SUP:.*)?\n)",
            is_splittable=False,
            has_itemsets=True,
            load_reader=lambda: read_spmf,
        ),
        SequenceFormat(
            name="fasta",
            extensions=(".fa", ".fasta", ".faa", ".fna", ".ffn", ".frn", ".fas"),
            signature=rb"\s*(?:;.*+\s++)*>.*\n[A-Za-z*-]{10,}[ \t]*\n",
            load_reader=lambda: read_fasta,
        ),
        _CSV,
        TableFormat(
            name="jsonl",
            extensions=(".jsonl", ".ndjson"),
            signature=rb'\s*\{\s*"[^"\n]*"\s*:.*\}[ \t]*\n',
            has_line_ids=True,
            has_header=False,
            load_reader=lambda: read_json_lines,
            load_group_reader=lambda: read_json_lines_group,
            load_header_reader=lambda: read_json_keys,
        ),
        TableFormat(
            name="json",
            extensions=(".json",),
            signature=rb'\s*\[\s*\{\s*"[^"\n]*"\s*:',
            has_line_ids=True,
            has_header=False,
            load_reader=lambda: read_json,
            load_header_reader=lambda: read_json_header,
        ),
        TableFormat(
            name="xes",
            extensions=(".xes",),
            signature=rb"\s*(?:<[?!][^>]*+>\s*+)*+<log\s[^>]*xes",
            is_splittable=False,
            has_header=False,
            default_columns={"sequence": "case:concept:name", "item": "concept:name", "time": "time:timestamp"},
            load_reader=lambda: read_xes,
            load_header_reader=lambda: read_xes_header,
        ),
        TableFormat(
            name="xlsx",
            extensions=(".xlsx", ".xlsm"),
            is_splittable=False,
            is_compressed=True,
            has_sheets=True,
            load_reader=lambda: read_workbook,
            load_header_reader=lambda: read_workbook_header,
        ),
        TableFormat(
            name="log",
            has_line_ids=True,
            load_reader=lambda: read_raw_lines,
            load_group_reader=lambda: read_raw_lines_group,
            load_header_reader=lambda: read_raw_lines_header,
        ),
        TableFormat(
            name="parquet",
            extensions=(".parquet",),
            has_partition_columns=True,
            is_compressed=True,
            load_reader=lambda: read_parquet,
            load_header_reader=lambda: read_parquet_header,
        ),
    )
}
_HINTS_BY_UNSUPPORTED_EXTENSION = {
    ".conllu": "convert it with 'mrfsm import conllu'",
    **dict.fromkeys([".xls", ".xlsb", ".ods"], "save it as .xlsx or CSV"),
    **dict.fromkeys([".fastq", ".fq"], "convert it to FASTA"),
}


def infer_format(file_name: str, extension: str, expects_table: bool) -> InputFormat:
    if hint := _HINTS_BY_UNSUPPORTED_EXTENSION.get(extension):
        raise InputError(f"{file_name} has the unsupported extension {extension}", hint)
    matches = (input_format for input_format in INPUT_FORMATS.values() if extension in input_format.extensions)
    return next(matches, _CSV if expects_table else _TEXT)


def get_table_format(name: str) -> TableFormat:
    input_format = INPUT_FORMATS[name]
    assert isinstance(input_format, TableFormat), "the driver validates --item against the formats"
    return input_format
