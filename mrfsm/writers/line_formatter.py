"""Formats patterns and their supports as lines with one kernel. `Delimiters` defines the syntax."""

import json
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mrfsm.arrays.ragged import Ragged
from mrfsm.jit.byte_scans import BYTE_COPY_WIDTH, copy_bytes
from mrfsm.jit.compiler import Array, inline, int64, kernel
from mrfsm.model.packed_patterns import ROW_END, PackedPatterns
from mrfsm.model.patterns import PREFIX_END, Patterns

_INITIAL_BYTES_PER_ITEM = 32
_MAX_DIGIT_COUNT = 19
_POWERS_OF_TEN = 10 ** np.arange(_MAX_DIGIT_COUNT)


class Delimiters(NamedTuple):
    line_open: str = ""
    between_steps: str = " "
    before_support: str = "\t"
    line_close: str = "\n"
    itemset_open: str = "{"
    between_members: str = " "
    itemset_close: str = "}"


# Indexes into `_Strings`.
_LINE_OPEN, _BETWEEN_STEPS, _BEFORE_SUPPORT, _LINE_CLOSE = range(4)
_ITEMSET_OPEN, _BETWEEN_MEMBERS, _ITEMSET_CLOSE, _FIRST_NAME = range(4, len(Delimiters._fields) + 1)

TEXT = Delimiters()
SPMF = Delimiters("", " -1 ", " -1 #SUP: ", "\n", "", " ", "")


def get_json_delimiters(has_itemsets: bool, line_close: str = "}\n") -> Delimiters:
    if has_itemsets:
        return Delimiters('{"pattern": [["', '"], ["', '"]], "support": ', line_close, "", '", "', "")
    return Delimiters('{"pattern": ["', '", "', '"], "support": ', line_close)


class _Strings(NamedTuple):
    """The delimiters, and then each name with `between_steps` before it."""

    values: Array
    starts: Array
    step_delimiter_bytes: int
    max_token_bytes: int  # that one token of `PackedPatterns` writes, without the prefix of a chain


class LineFormatter:
    """`names` contains the escaped name of each rank."""

    def __init__(self, delimiters: Delimiters, names: Ragged) -> None:
        step_delimiter = np.frombuffer(delimiters.between_steps.encode(), np.uint8)
        offsets = np.repeat(names.starts[:-1], len(step_delimiter))
        delimited_names = Ragged.from_lengths(
            np.insert(names.values, offsets, np.tile(step_delimiter, names.row_count)),
            names.get_lengths() + len(step_delimiter),
        )
        strings = Ragged.concatenate([Ragged.from_strings(delimiters), delimited_names], BYTE_COPY_WIDTH)
        self._line_bytes = int(strings.starts[_FIRST_NAME]) + _MAX_DIGIT_COUNT
        max_token_bytes = self._line_bytes + int(names.get_lengths().max(initial=0)) + BYTE_COPY_WIDTH
        self._strings = _Strings(*strings, len(step_delimiter), max_token_bytes)

    def __call__(self, patterns: Patterns) -> memoryview:
        return self.format_packed(PackedPatterns.from_patterns(patterns))

    def format_packed(self, patterns: PackedPatterns) -> memoryview:
        has_itemsets, item_count = bool(patterns.tokens.min(initial=0) < 0), int(patterns.groups.item_counts.sum())
        fixed_bytes = int(patterns.groups.pattern_counts.sum()) * self._line_bytes + 2 * self._strings.max_token_bytes
        suffix, bytes_per_item = np.empty(self._line_bytes + BYTE_COPY_WIDTH, np.uint8), _INITIAL_BYTES_PER_ITEM
        while True:
            text = np.empty(fixed_bytes + item_count * bytes_per_item, np.uint8)  # Unwritten pages use no memory.
            if (byte_count := _format_lines(patterns, has_itemsets, self._strings, suffix, text)) >= 0:
                return text[:byte_count].data
            bytes_per_item *= 4


def escape_text_names(names: Ragged) -> Ragged:
    """Convert each name that contains whitespace to a JSON string."""
    byte_mask = (names.values <= ord(" ")) | np.isin(names.values, [0xC2, 0xE1, 0xE2, 0xE3])
    return escape_names(
        names, byte_mask, lambda name: json.dumps(name, ensure_ascii=False) if name.split() != [name] else name
    )


def escape_spmf_names(names: Ragged) -> Ragged:
    """Escape as for text, and quote the names that equal an SPMF delimiter."""
    names = escape_text_names(names)
    return escape_names(names, names.values == ord("-"), lambda name: f'"{name}"' if name in ("-1", "-2") else name)


def escape_json_names(names: Ragged) -> Ragged:
    """Escape for use inside a JSON string, including the Unicode line separators on which some readers split."""
    byte_mask = (names.values < ord(" ")) | np.isin(names.values, [*b'"\\', 0xC2, 0xE2])
    separators = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    return escape_names(names, byte_mask, lambda name: json.dumps(name, ensure_ascii=False)[1:-1].translate(separators))


def escape_names(names: Ragged, byte_mask: Array, escape_name: Callable[[str], str]) -> Ragged:
    """Apply `escape_name` to the names that have a byte selected by `byte_mask`."""
    selected_rows = np.flatnonzero(names.filter_values(byte_mask).get_lengths())
    escaped = Ragged.from_strings(map(escape_name, names.take(selected_rows).to_strings()))
    rows = np.arange(names.row_count)
    rows[selected_rows] = names.row_count + np.arange(len(selected_rows))
    return Ragged.concatenate([names, escaped]).take(rows)


@kernel
def _format_lines(patterns: PackedPatterns, has_itemsets: bool, strings: _Strings, suffix: Array, text: Array) -> int:
    """Return the byte count, or -1 if `text` is too small. `suffix` is a buffer for the text between two rows."""
    tokens, begin, max_position = patterns.tokens, int64(0), len(text) - strings.max_token_bytes
    position = line_begin = _copy_string(strings, _LINE_OPEN, 0, text, 0)
    skipped_bytes = strings.step_delimiter_bytes
    for group in range(len(patterns.groups.supports)):
        suffix_bytes, end = (
            _write_suffix(strings, patterns.groups.supports[group], suffix),
            begin + patterns.groups.token_counts[group],
        )
        for index in range(begin, end):
            token = int64(tokens[index])
            if position > max_position:
                return -1
            if token == ROW_END:
                position = line_begin = _copy_range(suffix, 0, suffix_bytes, text, position)
                skipped_bytes = strings.step_delimiter_bytes
            elif token == PREFIX_END:
                prefix_begin, prefix_bytes = line_begin, position - line_begin
                if position + prefix_bytes > max_position:
                    return -1
                line_begin = _copy_range(suffix, 0, suffix_bytes, text, position)
                position = _copy_range(text, prefix_begin, prefix_bytes, text, line_begin)
            elif has_itemsets and min(token, tokens[index + 1]) < 0:
                position = _write_member(strings, token, skipped_bytes > 0, tokens[index + 1] < 0, text, position)
                skipped_bytes = 0
            else:
                position, skipped_bytes = _copy_string(strings, _FIRST_NAME + token, skipped_bytes, text, position), 0
        begin = end
    return int(position - (strings.starts[_LINE_OPEN + 1] - strings.starts[_LINE_OPEN]))


@inline
def _write_member(strings: _Strings, token: int, is_first: bool, continues: bool, text: Array, position: int) -> int:
    """Write one item of an itemset of several, with the delimiters before it, and the one that closes the itemset."""
    if token > 0 and not is_first:
        position = _copy_string(strings, _BETWEEN_STEPS, 0, text, position)
    position = _copy_string(strings, _ITEMSET_OPEN if token > 0 else _BETWEEN_MEMBERS, 0, text, position)
    position = _copy_string(strings, _FIRST_NAME + abs(token), strings.step_delimiter_bytes, text, position)
    return position if continues else _copy_string(strings, _ITEMSET_CLOSE, 0, text, position)


@inline
def _write_suffix(strings: _Strings, support: int, suffix: Array) -> int:
    """Write the rest of a line after its items, and the start of the next line. Return the byte count."""
    position, digit_count = _copy_string(strings, _BEFORE_SUPPORT, 0, suffix, 0), 1
    while digit_count < _MAX_DIGIT_COUNT and support >= _POWERS_OF_TEN[digit_count]:
        digit_count += 1
    for digit in range(digit_count):
        suffix[position + digit_count - 1 - digit] = 48 + support % 10
        support //= 10
    position = _copy_string(strings, _LINE_CLOSE, 0, suffix, position + digit_count)
    return _copy_string(strings, _LINE_OPEN, 0, suffix, position)


@inline
def _copy_string(strings: _Strings, row: int, skipped_bytes: int, text: Array, position: int) -> int:
    begin = strings.starts[row] + skipped_bytes
    return _copy_range(strings.values, begin, strings.starts[row + 1] - begin, text, position)


@inline
def _copy_range(source: Array, begin: int, size: int, text: Array, position: int) -> int:
    """Copy whole vectors and return the end position. The next write overwrites the excess bytes."""
    copy_bytes(text, position, source, begin)
    offset = BYTE_COPY_WIDTH
    while offset < size:
        copy_bytes(text, position + offset, source, begin + offset)
        offset += BYTE_COPY_WIDTH
    return int(position + size)
