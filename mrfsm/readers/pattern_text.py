"""Parsing patterns in the `text` output format: one per line, with an optional support and measures, which are ignored.

Quotes and braces are delimiters unless the data has items that contain them. Only lines with such characters
are parsed in Python.
"""

import json
import re
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from mrfsm.arrays.normalization import normalize_text
from mrfsm.arrays.ragged import Ragged, compute_offsets
from mrfsm.arrays.string_column import StringColumn
from mrfsm.errors import InputError
from mrfsm.jit.compiler import Array
from mrfsm.model.vocabulary import Vocabulary
from mrfsm.readers.text import split_words
from mrfsm.storage.chunks import Chunk

QUOTED_ITEM = r'"(?:[^"\\\n]|\\.)*"'
_MEMBER = re.compile(rf"{QUOTED_ITEM}(?!\S)|\S+", re.ASCII)
_STEP = re.compile(rf"\{{(?:(?>{QUOTED_ITEM}(?= )|\S+) +)+?(?:{QUOTED_ITEM}|\S+)\}}(?!\S)|{_MEMBER.pattern}", re.ASCII)
_LINE = re.compile(r"\s*([^\t]*)(?:\t *[0-9]+)?\s*", re.ASCII)
_MEASURE_START = re.compile(rb"\t[0-9]+\t\S")
# A measure is a number, a duration, a list, a boolean or `-`. A rule has measures too, but is not a pattern.
_LINE_WITH_MEASURES = re.compile(
    rb"^(?!(?:[^\t\n]* )?=> )([^\t\n]+\t[0-9]+)(?:\t(?:[-0-9\[][^\t\n]*|true|false))+$", re.MULTILINE
)


class ParsedPatterns(NamedTuple):
    """Patterns whose items are still strings."""

    items: StringColumn
    starts: Array  # the index of each pattern's first item, then the item count
    continues_itemset: Array  # for each item: whether it is in the same itemset as the previous item
    has_itemsets: bool = False  # whether the patterns were saved as lists of itemsets

    @classmethod
    def from_lists(cls, patterns: list[list[list[str]]], has_itemsets: bool = False) -> ParsedPatterns:
        steps = [step for pattern in patterns for step in pattern]
        continues_itemset = np.fromiter((index for step in steps for index in range(len(step))), bool)
        lengths = np.fromiter((sum(map(len, pattern)) for pattern in patterns), np.int64)
        items = StringColumn.from_strings(item for step in steps for item in step)
        return cls(items, compute_offsets(lengths), continues_itemset, has_itemsets)


class PatternTextParser:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._parse_step_cached = cache(self._parse_step)

    def __call__(self, chunk: Chunk) -> ParsedPatterns:
        if _MEASURE_START.search(chunk.text):
            chunk = chunk.replace_text(_LINE_WITH_MEASURES.sub(rb"\1", chunk.text))
        words, starts = split_words([chunk])
        word_counts, last_word_indexes = np.diff(starts), starts[1:] - 1
        tabs = np.flatnonzero(words.text == ord("\t"))
        support_indexes = last_word_indexes[word_counts > 1]
        support_indexes = support_indexes[words.text[words.begins[support_indexes] - 1] == ord("\t")]
        digits = words.take(support_indexes).to_ragged().values - np.uint8(ord("0"))
        first_bytes = words.text[words.begins]
        starts_with_delimiter = ((first_bytes == ord('"')) | (first_bytes == ord("{"))) & (words.get_lengths() > 1)
        needs_fallback = Ragged(starts_with_delimiter, starts).filter_values(starts_with_delimiter).get_lengths() > 0
        if len(tabs) != len(support_indexes) or (digits > 9).any():
            needs_fallback[:] = True
        is_item = np.ones(words.row_count, bool)
        is_item[support_indexes] = False
        rows = Ragged(np.arange(words.row_count), starts).filter_values(is_item)
        continues_itemset = np.zeros(words.row_count, bool)
        order = np.arange(rows.row_count)
        if needs_fallback.any():
            parsed = self._parse_lines(chunk, np.flatnonzero(needs_fallback).tolist())
            order[needs_fallback] = rows.row_count + np.arange(np.count_nonzero(needs_fallback))
            parsed_rows = Ragged(words.row_count + np.arange(parsed.items.row_count), parsed.starts)
            rows = Ragged.concatenate([rows, parsed_rows])
            continues_itemset = np.append(continues_itemset, parsed.continues_itemset)
            words = StringColumn.concatenate([words, parsed.items])
        rows = rows.take(order[word_counts > 0])
        return ParsedPatterns(words.take(rows.values), rows.starts, continues_itemset[rows.values])

    def _parse_lines(self, chunk: Chunk, line_indexes: list[int]) -> ParsedPatterns:
        lines, patterns = normalize_text(chunk.text.decode()).split("\n"), []
        for line_index in line_indexes:
            try:
                patterns.append(self._parse_line(lines[line_index]))
            except InputError as error:
                raise InputError(error.reason, error.hint, chunk.locate_line(line_index)) from None
        return ParsedPatterns.from_lists(patterns)

    def _parse_line(self, line: str) -> list[list[str]]:
        if not (line_match := _LINE.fullmatch(line)):
            raise InputError(
                "not a pattern", "separate items with spaces, and put only the support and measures after tabs"
            )
        steps, position = [], 0
        while match := _STEP.search(line_match[1], position):
            items, length = self._parse_step_cached(match[0])
            steps.append(items)
            position = match.start() + length
        return steps

    def _parse_step(self, text: str) -> tuple[list[str], int]:
        """Return the items of the first step of `text`, and the length of that step in characters."""
        words = text.split(" ")
        has_braces = text.startswith("{") and len(words) > 1
        items = list(map(_unquote_item, _MEMBER.findall(text[1:-1]) if has_braces else [text]))
        if items == [text]:
            return words[:1], len(words[0])
        is_valid_step = not has_braces or self._vocabulary.stats.has_itemsets
        opens_item, closes_item = (word in self._items_with_delimiters for word in (words[0], words[-1]))
        if is_valid_step and (self._are_known_items(items) if opens_item else has_braces and closes_item):
            raise create_ambiguity_error(text)
        return (words[:1], len(words[0])) if opens_item else (items, len(text))

    def _are_known_items(self, items: list[str]) -> bool:
        return bool(self._vocabulary.lookup_ranks(Ragged.from_strings(items)).all())

    @cached_property
    def _items_with_delimiters(self) -> set[str]:
        names = self._vocabulary.names
        delimiter_counts = names.filter_values(np.isin(names.values, list(b'"{}'))).get_lengths()
        return set(names.take(np.flatnonzero(delimiter_counts)).to_strings())


def create_ambiguity_error(text: str) -> InputError:
    reason = f"{text[:80]} is ambiguous, because the data has items with quotes or braces"
    return InputError(reason, "save the patterns as .jsonl")


def _unquote_item(text: str) -> str:
    """The writer quotes only items with inner whitespace, so any other quotes are literal."""
    with suppress(ValueError):
        name = json.loads(text) if text.startswith('"') else text
        if name.split() != [name] and name == name.strip(" ") and name.encode():
            return name
    return text
