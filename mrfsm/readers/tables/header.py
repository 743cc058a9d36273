"""Detecting the separator and the header row of a delimited table, after an optional preamble."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from mrfsm import limits
from mrfsm.errors import InputError, SourceLocation
from mrfsm.query.input import Quoting
from mrfsm.readers.tables.rows import find_column_indexes, find_columns, fold_name

# The header must start within these limits.
HEAD_BYTES, HEAD_ROWS = 24 << 10, 100
_SEPARATORS = "\t;,|"
_PREAMBLE_TEXT = re.compile(r"^#|: |:$|\b\d{4}\b")  # as in "Exported:,1 May 2024"

csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))


class Dialect(NamedTuple):
    separator: str
    quoting: Quoting

    def iter_rows(self, text: bytes) -> Iterator[tuple[range, list[str]]]:
        """Yield each non-empty row with its range of zero-based line indexes."""
        reader = csv.reader(
            io.StringIO(text.decode(), newline="\n"),
            delimiter=self.separator,
            quoting=csv.QUOTE_NONE if self.quoting == Quoting.NONE else csv.QUOTE_MINIMAL,
            skipinitialspace=True,
        )
        first_line = 0
        for fields in reader:
            if fields:
                yield range(first_line, reader.line_num), fields
            first_line = reader.line_num


class Header(NamedTuple):
    dialect: Dialect
    names: list[str]
    lines: range
    end: int  # the byte offset after the header


def find_header(text: bytes, required_columns: Sequence[str], file_name: str, quoting: Quoting) -> Header | None:
    """Return the first row with `required_columns`, or None if `text`, the start of a file, is blank."""
    head = text[: text.find(b"\n", HEAD_BYTES) + 1 or None]
    if header := _find_only_candidate(head, tuple(required_columns), quoting):
        return header
    header = _select_header(head, frozenset(map(fold_name, required_columns)), quoting)
    if header:
        find_columns(required_columns, header.names, file_name)
        if header.lines.start > 1 and _follows_records(header, head):
            raise InputError(
                "the header follows rows that appear to be records",
                "move it to the first line, or insert an empty line before it to skip those rows",
                SourceLocation(file_name, header.lines.start + 1),
            )
    return header


@lru_cache(4)  # every task of a file repeats the call
def _find_only_candidate(head: bytes, required_columns: tuple[str, ...], quoting: Quoting) -> Header | None:
    """A fast path of `_select_header`: the first line has all required columns, and no other row can have them."""
    first_line, terminator, rest = head.partition(b"\n")
    header, word_patterns = _parse_first_line(first_line + terminator, required_columns, quoting)
    folded_rest = fold_name(rest.decode()) if header else ""
    return header if any(not pattern.search(folded_rest) for pattern in word_patterns) else None


@lru_cache(16)
def _parse_first_line(
    line: bytes, required_columns: tuple[str, ...], quoting: Quoting
) -> tuple[Header | None, list[re.Pattern[str]]]:
    """Return the header, if it is valid and has one possible separator, and a pattern for each required word."""
    folded_names = frozenset(map(fold_name, required_columns))
    is_single_separator = sum(separator.encode() in line for separator in _SEPARATORS) == 1
    header = _select_header(line, folded_names, quoting) if is_single_separator else None
    if (
        header is None
        or "\n" in "".join(header.names)
        or sum(bool(name.strip()) for name in header.names) < 2
        or any(len(find_column_indexes(name, header.names)) != 1 for name in required_columns)
    ):
        return None, []
    return header, [re.compile(rf"\b{word}\b") for word in re.findall(r"\w+", " ".join(folded_names))]


def _follows_records(header: Header, head: bytes) -> bool:
    """Return whether the two lines before the header are complete rows, as in a file sorted with its header."""
    lines = head.split(b"\n", header.lines.start)[header.lines.start - 2 : -1]
    rows = [fields for _, fields in header.dialect.iter_rows(b"\n".join(lines))]
    return len(rows) == 2 and all(
        len(fields) == len(header.names) > 1
        and all(field.strip() for field, name in zip(fields, header.names, strict=True) if name.strip())
        and not (fields[0].startswith("#") or fields[0].endswith(":"))
        for fields in rows
    )


@lru_cache(4)  # every task of a file repeats the call
def _select_header(head: bytes, required_columns: frozenset[str], quoting: Quoting) -> Header | None:
    """Rank rows by required columns, then by the separator's count of equally wide rows, then by position."""
    candidates = []
    for separator in [character for character in _SEPARATORS if character.encode() in head] or ",":
        dialect = Dialect(separator, quoting)
        rows = [row for row in islice(dialect.iter_rows(head), HEAD_ROWS) if "".join(row[1]).strip()]
        if not rows:
            return None
        widths = Counter(len(fields) for _, fields in rows)
        consistent_row_count, width = max((row_count * (width > 1), width) for width, row_count in widths.items())
        for index, (lines, fields) in enumerate(rows):
            match_count = len(required_columns.intersection(map(fold_name, fields)))
            is_preamble = _is_preamble(rows[index : index + 2], width)
            candidates.append(
                ((match_count, consistent_row_count, not is_preamble, -lines.start), dialect, lines, fields)
            )
    _, dialect, lines, names = max(candidates, key=lambda candidate: candidate[0])
    end = sum(len(line) + 1 for line in head.split(b"\n", lines.stop)[: lines.stop])
    return Header(dialect, names, lines, end)


def _is_preamble(rows: list[tuple[range, list[str]]], width: int) -> bool:
    """Return whether the first row is short, has only its first field, or is a comment before an empty line."""
    (lines, fields), *following_rows = rows
    if len(fields) < width or (width > 1 and not "".join(fields[1:]).strip()):
        return True
    precedes_empty_line = bool(following_rows) and lines.stop < following_rows[0][0].start
    return precedes_empty_line and any(map(_PREAMBLE_TEXT.search, fields))
