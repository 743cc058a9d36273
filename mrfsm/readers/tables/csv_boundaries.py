"""Aligning chunks to row boundaries when quoted fields can contain line breaks.

A task that starts in the middle of a file must know whether it starts inside quotes. It scans the preceding lines
under both assumptions, until they agree or one is malformed. A quoted field has at most
`limits.MAX_QUOTED_FIELD_BYTES` bytes, so the scan rarely reads more than that.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mrfsm import limits
from mrfsm.errors import InputError, SourceLocation
from mrfsm.jit.byte_scans import BYTE_VECTOR_WIDTH, find_lowest_bit, match_byte
from mrfsm.jit.compiler import Array, inline, kernel
from mrfsm.query.input import Quoting
from mrfsm.readers.tables.header import Header
from mrfsm.storage.chunks import Chunk, read_chunks
from mrfsm.storage.splits import FileRange
from mrfsm.storage.text_summary import find_byte_offsets

_QUOTE, _SPACE, _LINE_FEED = b'" \n'
_WINDOW_BYTES = 64 << 10
# Files with these separators are often written without quoting.
UNQUOTED_SEPARATORS = "\t|"


class MalformedQuoteError(InputError):
    """A quoted field is unterminated, too long, or followed by text."""


class AmbiguousQuoteError(InputError):
    """Two quotes may delimit one field, or be literal characters of different fields."""

    @classmethod
    def create(cls, location: SourceLocation) -> AmbiguousQuoteError:
        return cls(
            "a quote here and a later one may enclose one field, or belong to different fields",
            "pass --no-quotes if quotes are literal characters in this file, or else --quotes",
            location,
        )


class _QuotedFields(NamedTuple):
    """The quoted fields of a text that starts at a row boundary."""

    text: bytes
    open_offsets: Array
    close_offsets: Array  # `len(text)` for an unterminated field
    malformed_offset: int | None  # the opening quote of the first malformed field

    @classmethod
    def find(cls, text: bytes, separator: str) -> _QuotedFields:
        data = np.frombuffer(text, np.uint8)
        quotes = find_byte_offsets(text if b'"' in text else b"", _QUOTE)
        open_offsets, close_offsets = np.empty_like(quotes), np.empty_like(quotes)
        field_count, is_well_formed = _pair_quotes(data, ord(separator), quotes, open_offsets, close_offsets)
        open_offsets, close_offsets = open_offsets[:field_count], close_offsets[:field_count]
        is_malformed = close_offsets - open_offsets > limits.MAX_QUOTED_FIELD_BYTES
        is_malformed[-1:] |= not is_well_formed
        malformed_offset = int(open_offsets[is_malformed.argmax()]) if is_malformed.any() else None
        return cls(text, open_offsets, close_offsets, malformed_offset)

    @property
    def ends_inside(self) -> bool:
        return bool(len(self.close_offsets) and self.close_offsets[-1] == len(self.text))

    def find_first_row_end(self) -> int:
        """Return the offset after the first complete row, or 0 if there is none."""
        end = self.text.find(b"\n")
        while end >= 0 and (field := self._find_field(end)) is not None:
            end = self.text.find(b"\n", self.close_offsets[field])
        return end + 1

    def find_last_row_end(self) -> int:
        end = len(self.text) - 1
        while end >= 0 and (field := self._find_field(end)) is not None:
            end = self.text.rfind(b"\n", 0, self.open_offsets[field])
        return end + 1

    def move_padding_inside(self) -> bytes:
        """Return the text with each opening quote moved before the spaces that precede it."""
        data = np.frombuffer(self.text, np.uint8)
        padded_offsets = self.open_offsets[data[self.open_offsets - 1] == _SPACE]
        if not len(padded_offsets):
            return self.text
        data = data.copy()
        while len(padded_offsets):
            data[padded_offsets - 1], data[padded_offsets] = _QUOTE, _SPACE
            padded_offsets = padded_offsets[data[padded_offsets - 2] == _SPACE] - 1
        return data.tobytes()

    def _find_field(self, offset: int) -> int | None:
        field = int(np.searchsorted(self.close_offsets, offset))
        return field if field < len(self.open_offsets) and self.open_offsets[field] < offset else None


def align_to_rows(chunks: Iterator[Chunk], file_range: FileRange, header: Header) -> Iterator[Chunk]:
    """Yield the complete rows that start in `file_range`, given its lines after the header."""
    if header.dialect.quoting == Quoting.NONE:
        yield from chunks
        return
    skip_partial_row = _is_inside_quotes(file_range, header)  # the previous task reads that row
    if skip_partial_row is None:
        return
    remainder = Chunk(b'"' * skip_partial_row, file_range, 0)
    for chunk in chunks:
        if not remainder.text and not chunk.summary.has_quote:
            yield chunk
            continue
        if remainder.text:
            line_count = chunk.preceding_line_count - remainder.summary.line_count
            chunk = Chunk(remainder.text + chunk.text, file_range, line_count)
        quoted = _scan_and_validate(chunk, header, skip_partial_row)
        begin, end = quoted.find_first_row_end() if skip_partial_row else 0, quoted.find_last_row_end()
        skip_partial_row = skip_partial_row and not end
        yield chunk.replace_text(quoted.move_padding_inside()).slice(begin, end)
        remainder = chunk.slice(end, len(chunk.text))
    if remainder.text and not skip_partial_row:
        yield _complete_row(remainder, header)


def _complete_row(row: Chunk, header: Header) -> Chunk:
    """Read past the end of the file range, to the end of its last row."""
    source = row.file_range.source
    for begin in range(row.file_range.end or source.size, source.size, _WINDOW_BYTES):
        row = row.replace_text(row.text + _read_range(FileRange(source, begin, begin + _WINDOW_BYTES)))
        quoted = _scan_and_validate(row, header)
        if end := quoted.find_first_row_end():
            return row.replace_text(quoted.move_padding_inside()[:end])
    raise _create_quote_error(row, int(_scan_and_validate(row, header).open_offsets[-1]))


def _is_inside_quotes(file_range: FileRange, header: Header) -> bool | None:
    """Return None if the file is malformed before `file_range`; an earlier task reports that error."""
    lookbehind_bytes, states = _WINDOW_BYTES // 4, {False, True} if file_range.begin else {False}
    while len(states) > 1:
        # A preamble can have unbalanced quotes, so the scan starts at offset 0 or well after the header.
        begin = file_range.begin - lookbehind_bytes if file_range.begin - lookbehind_bytes > 2 * header.end + 8 else 0
        text = _read_range(FileRange(file_range.source, begin, file_range.begin))
        candidates = [text, b'"' + text] if begin else [text[header.end :]]
        scans = (_QuotedFields.find(candidate, header.dialect.separator) for candidate in candidates)
        states = {quoted.ends_inside for quoted in scans if quoted.malformed_offset is None}
        lookbehind_bytes = max(2 * lookbehind_bytes, limits.MAX_QUOTED_FIELD_BYTES + _WINDOW_BYTES)
    return states.pop() if states else None


def _read_range(file_range: FileRange) -> bytes:
    clipped_range = file_range._replace(end=min(file_range.end or 0, file_range.source.size))
    return b"".join(chunk.text for chunk in read_chunks(clipped_range, "utf-8"))


def _scan_and_validate(chunk: Chunk, header: Header, skips_first_field: bool = False) -> _QuotedFields:
    separator, quoting = header.dialect
    quoted = _QuotedFields.find(chunk.text, separator)
    if quoted.malformed_offset is not None:
        raise _create_quote_error(chunk, quoted.malformed_offset)
    if quoting == Quoting.CHECKED and len(quoted.open_offsets):
        fields = slice(int(skips_first_field), len(quoted.open_offsets) - quoted.ends_inside)
        row_separator_count = 0 if separator in UNQUOTED_SEPARATORS else len(header.names) - 1
        text = np.frombuffer(chunk.text, np.uint8)
        open_offsets, close_offsets = quoted.open_offsets[fields], quoted.close_offsets[fields]
        offset = _find_ambiguous_field(text, open_offsets, close_offsets, ord(separator), row_separator_count)
        if offset >= 0:
            raise AmbiguousQuoteError.create(chunk.locate_offset(offset))
    return quoted


def _create_quote_error(chunk: Chunk, offset: int) -> MalformedQuoteError:
    return MalformedQuoteError(
        f"a quoted field must end at its closing quote, within {limits.MAX_QUOTED_FIELD_BYTES >> 20} MiB",
        'escape a quote inside it as "", or pass --no-quotes if quotes are literal characters in this file',
        chunk.locate_offset(offset),
    )


@kernel
def _find_ambiguous_field(
    text: Array, open_offsets: Array, close_offsets: Array, separator: int, row_separator_count: int
) -> int:
    """Return the offset of the first quoted field that may contain several rows, or -1.

    If `row_separator_count` is 0, that is any field with a separator and a line break. Otherwise the field must
    span at least three lines, each with exactly `row_separator_count` separators.
    """
    for field in range(len(open_offsets)):
        begin, end = open_offsets[field], close_offsets[field]
        if (
            begin + BYTE_VECTOR_WIDTH <= len(text)
            and begin + find_lowest_bit(match_byte(text, begin, _LINE_FEED)) >= end
        ):
            continue
        line_break_count = separator_count = 0
        for offset in range(begin, end):
            line_break_count += text[offset] == _LINE_FEED
            separator_count += text[offset] == separator
        if not (line_break_count and separator_count):
            continue
        if not row_separator_count or (
            line_break_count > 1
            and _are_complete_rows(text, begin, line_break_count + 1, separator, row_separator_count)
        ):
            return int(begin)
    return -1


@inline
def _are_complete_rows(text: Array, offset: int, line_count: int, separator: int, row_separator_count: int) -> bool:
    """Return whether `line_count` lines, from the one at `offset`, each have `row_separator_count` separators."""
    while offset and text[offset - 1] != _LINE_FEED:
        offset -= 1
    for _ in range(line_count):
        separator_count = 0
        while text[offset] != _LINE_FEED:
            separator_count += text[offset] == separator
            offset += 1
        if separator_count != row_separator_count:
            return False
        offset += 1
    return True


@kernel
def _pair_quotes(
    text: Array, separator: int, quotes: Array, open_offsets: Array, close_offsets: Array
) -> tuple[int, bool]:
    """Return the quoted field count, and False if the scan stopped at text after a closing quote."""
    field_count = index = 0
    while index < len(quotes):
        field_begin = open_offsets[field_count] = quotes[index]
        index += 1
        while field_begin and text[field_begin - 1] == _SPACE:
            field_begin -= 1
        if field_begin and text[field_begin - 1] != separator and text[field_begin - 1] != _LINE_FEED:
            continue
        while index + 1 < len(quotes) and quotes[index + 1] == quotes[index] + 1:
            index += 2
        if index == len(quotes):
            close_offsets[field_count] = len(text)
            return field_count + 1, True
        close_offsets[field_count] = quotes[index]
        field_end = quotes[index] + 1
        field_count, index = field_count + 1, index + 1
        while field_end < len(text) and text[field_end] == _SPACE:
            field_end += 1
        if field_end < len(text) and text[field_end] != separator and text[field_end] != _LINE_FEED:
            return field_count, False
    return field_count, True
