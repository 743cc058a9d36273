"""Parsing patterns in the `spmf` output format, as in `a -1 b c -1 #SUP: 3`."""

import re

import numpy as np

from mrfsm.arrays.normalization import normalize_text
from mrfsm.arrays.ragged import compute_offsets
from mrfsm.arrays.string_column import StringColumn
from mrfsm.errors import InputError
from mrfsm.readers.pattern_text import QUOTED_ITEM, ParsedPatterns, PatternTextParser, create_ambiguity_error
from mrfsm.readers.text import split_words
from mrfsm.storage.chunks import Chunk

# SPMF itself can append the ids of the supporting sequences.
LINE_SUFFIX = r" -1 +#SUP: ?[0-9]+(?: +#SID:[ 0-9]*)?[ \t\r]*$"
_LINE_SUFFIX = re.compile(LINE_SUFFIX.encode(), re.MULTILINE)
_INVALID_LINE = re.compile(rf"^(?![ \t]*$|.*{LINE_SUFFIX})".encode(), re.MULTILINE)
_QUOTED_WORDS = re.compile(rf"(?<!\S){QUOTED_ITEM}(?!\S)".encode())
# No UTF-8 text has this byte. It starts a word that is the hexadecimal form of a quoted name.
_ENCODED_NAME_PREFIX = b"\xff"


class SpmfPatternParser(PatternTextParser):
    def __call__(self, chunk: Chunk) -> ParsedPatterns:
        if match := _INVALID_LINE.search(chunk.text):
            hint = "pass PATTERNS before INPUT, with lines such as 'a -1 b c -1 #SUP: 3'"
            raise InputError("not an SPMF pattern", hint, chunk.locate_offset(match.start()))
        chunk = chunk.replace_text(_LINE_SUFFIX.sub(b"", chunk.text))
        if b'"' in chunk.text:
            chunk = chunk.replace_text(_QUOTED_WORDS.sub(lambda match: self._encode_name(match, chunk), chunk.text))
        lines = split_words([chunk])
        is_item = np.ones(lines.words.row_count, bool)
        is_item[lines.words.find_equal_rows("-1")] = False
        continues_itemset = np.roll(is_item, 1)
        continues_itemset[lines.starts[lines.find_nonempty_lines()]] = False
        words, codes = lines.words.take(is_item).dictionary_encode()
        names = StringColumn.from_strings(_decode_name(bytes(word)) for word in words.to_lists())
        starts = np.unique(compute_offsets(is_item)[lines.starts])
        return ParsedPatterns(names.take(codes), starts, continues_itemset[is_item])

    def _encode_name(self, match: re.Match[bytes], chunk: Chunk) -> bytes:
        """Replace a quoted name with one word, unless its quotes are literal."""
        try:
            name = self._unquote_name(normalize_text(match[0].decode()))
        except InputError as error:
            raise InputError(error.reason, error.hint, chunk.locate_offset(match.start())) from None
        return match[0] if name is None else _ENCODED_NAME_PREFIX + name.encode().hex().encode()

    def _unquote_name(self, text: str) -> str | None:
        if text not in ('"-1"', '"-2"'):
            (name,), length = self._parse_step_cached(text)
            return None if name == text[:length] else name
        if text not in self._items_with_delimiters:
            return text[1:-1]
        if self._are_known_items([text[1:-1]]):
            raise create_ambiguity_error(text)
        return None


def _decode_name(word: bytes) -> str:
    return (bytes.fromhex(word[1:].decode()) if word.startswith(_ENCODED_NAME_PREFIX) else word).decode()
