"""Splitting delimited text into columns, which are ranges of a copy of that text.

One kernel lists the offsets of the delimiters, and a second selects the fields between them.
"""

import numpy as np

from mrfsm.arrays.string_column import StringColumn
from mrfsm.jit.byte_scans import BYTE_VECTOR_WIDTH, append_set_bits, count_set_bits, find_lowest_bit, match_byte
from mrfsm.jit.compiler import Array, inline, int64, kernel
from mrfsm.query.input import Quoting
from mrfsm.readers.tables.header import Dialect
from mrfsm.storage.chunks import Chunk

_LINE_FEED, _SPACE, _QUOTE = b'\n "'


def split_fields(chunk: Chunk, dialect: Dialect, field_count: int, indexes: list[int]) -> list[StringColumn] | None:
    """Return the stripped columns at `indexes`, or None if a non-empty row does not have `field_count` fields.

    The quotes of `chunk` must have passed `align_to_rows`.
    """
    # After a leading line feed, each field has a delimiter before it.
    padded_parts = [np.frombuffer(part, np.uint8) for part in (b"\n", chunk.text, bytes(BYTE_VECTOR_WIDTH))]
    text, has_quotes = np.concatenate(padded_parts), chunk.summary.has_quote and dialect.quoting != Quoting.NONE
    max_field_count = min(chunk.summary.line_count * field_count, len(chunk.text))
    delimiters = np.empty(1 + max_field_count + 2 * BYTE_VECTOR_WIDTH, np.int32)
    delimiter_count, row_count, has_escapes = _find_delimiters(text, ord(dialect.separator), has_quotes, delimiters)
    if delimiter_count != 1 + row_count * field_count:
        return None
    begins, ends = np.empty((2, len(indexes), row_count), np.int64)
    fields, field_indexes = StringColumn(text, begins.ravel(), ends.ravel()), np.array(indexes, np.int64)
    are_rows_complete, may_have_whitespace = _select_fields(
        delimiters[:delimiter_count], field_count, field_indexes, has_quotes, has_escapes, fields
    )
    if not are_rows_complete:
        return None
    columns = [StringColumn(text, *bounds) for bounds in zip(begins, ends, strict=True)]
    if chunk.summary.has_non_ascii:
        # With a shared text, one non-ASCII column would make every column a candidate for Unicode normalization.
        return [StringColumn.from_ragged(column.to_ragged()).strip_whitespace() for column in columns]
    return [column.strip_whitespace() for column in columns] if may_have_whitespace else columns


@kernel
def _find_delimiters(text: Array, separator: int, has_quotes: bool, delimiters: Array) -> tuple[int, int, bool]:
    """List the separators and the ends of non-empty rows. Empty lines become whitespace before the next field.

    Return their count, or 0 if `delimiters` is too small, the row count, and whether a field has an escaped quote.
    """
    delimiters[0], delimiter_count, row_count = 0, int64(1), 0
    follows_line_feed, is_quoted, has_escapes, closing_offset = True, False, False, -1
    for offset in range(1, len(text) - BYTE_VECTOR_WIDTH, BYTE_VECTOR_WIDTH):
        quoted_bytes, quotes = -int64(is_quoted), match_byte(text, offset, _QUOTE) if has_quotes else 0
        while quotes:
            bit = find_lowest_bit(quotes)
            quotes &= quotes - 1
            previous_byte, is_escape = text[offset + bit - 1], offset + bit - 1 == closing_offset
            # Any other quote is a literal character of an unquoted field.
            toggles = is_quoted | is_escape | (previous_byte == separator) | (previous_byte == _LINE_FEED)
            quoted_bytes ^= -int64(toggles) << bit
            closing_offset = offset + bit if is_quoted else closing_offset
            is_quoted, has_escapes = is_quoted != toggles, has_escapes | is_escape
        line_feeds = match_byte(text, offset, _LINE_FEED)
        row_ends = line_feeds & ~(line_feeds << 1 | follows_line_feed) & ~quoted_bytes
        follows_line_feed = line_feeds < 0
        if delimiter_count + 2 * BYTE_VECTOR_WIDTH > len(delimiters):
            return 0, 0, False
        field_ends = row_ends | match_byte(text, offset, separator) & ~quoted_bytes
        delimiter_count = append_set_bits(field_ends, offset, delimiters, delimiter_count)
        row_count += count_set_bits(row_ends)
    return delimiter_count, row_count, has_escapes


@kernel
def _select_fields(
    delimiters: Array, field_count: int, indexes: Array, has_quotes: bool, has_escapes: bool, fields: StringColumn
) -> tuple[bool, bool]:
    """Fill `fields` with one column after the other.

    Return whether each row ends at a line feed, and whether a field may have ASCII whitespace to strip.
    """
    text, row_count = fields.text, (len(delimiters) - 1) // field_count
    may_have_whitespace = False
    for row in range(row_count):
        if text[delimiters[(row + 1) * field_count]] != _LINE_FEED:
            return False, False
        for column in range(len(indexes)):
            field = row * field_count + indexes[column]
            begin, end = int64(delimiters[field]) + 1, int64(delimiters[field + 1])
            if has_quotes:
                begin, end = _unquote_field(text, begin, end, has_escapes)
            fields.begins[column * row_count + row], fields.ends[column * row_count + row] = begin, end
            may_have_whitespace |= (begin < end) & (min(text[begin], text[end - 1]) <= _SPACE)
    return True, may_have_whitespace


@inline
def _unquote_field(text: Array, begin: int, end: int, has_escapes: bool) -> tuple[int, int]:
    """Return the range of the field's value. Escaped quotes are replaced in place."""
    while begin < end and text[begin] == _LINE_FEED:
        begin += 1
    if text[begin] != _QUOTE:
        return begin, end
    while text[end - 1] != _QUOTE:
        end -= 1
    if not has_escapes:
        return begin + 1, end - 1
    source = target = begin + 1
    while source < end - 1:
        text[target] = byte = text[source]
        source, target = source + 1 + (byte == _QUOTE), target + 1
    return begin + 1, target
