"""What the readers need to know about a text, from one pass. Each method of `bytes` takes a pass and holds the GIL."""

from typing import NamedTuple

import numpy as np

from mrfsm.jit.byte_scans import BYTE_VECTOR_WIDTH, append_set_bits, count_set_bits, match_byte, match_byte_range
from mrfsm.jit.compiler import Array, int64, kernel

_MIN_KERNEL_BYTES = 16 << 10
_LINE_FEED, _CARRIAGE_RETURN, _QUOTE = b'\n\r"'


class TextSummary(NamedTuple):
    line_count: int
    has_non_ascii: bool
    has_carriage_return: bool
    has_nul: bool
    has_quote: bool


def summarize_text(text: bytes) -> TextSummary:
    prefix_length = len(text) - len(text) % BYTE_VECTOR_WIDTH if len(text) >= _MIN_KERNEL_BYTES else 0
    rest = text[prefix_length:]
    summary = TextSummary(rest.count(b"\n"), not rest.isascii(), b"\r" in rest, b"\0" in rest, b'"' in rest)
    if not prefix_length:
        return summary
    line_count, *flags = _summarize_vectors(np.frombuffer(text, np.uint8, prefix_length))
    return TextSummary(summary.line_count + line_count, *map(any, zip(flags, summary[1:], strict=True)))


def find_byte_offsets(text: bytes, byte: int) -> Array:
    data = np.frombuffer(text, np.uint8)
    offsets = np.empty(np.count_nonzero(data == byte) + BYTE_VECTOR_WIDTH, np.int64)
    return offsets[: _find_byte_offsets(data, byte, offsets)]


@kernel
def _find_byte_offsets(text: Array, byte: int, offsets: Array) -> int:
    count, prefix_length = int64(0), len(text) - len(text) % BYTE_VECTOR_WIDTH
    for offset in range(0, prefix_length, BYTE_VECTOR_WIDTH):
        count = append_set_bits(match_byte(text, offset, byte), offset, offsets, count)
    for offset in range(prefix_length, len(text)):
        offsets[count] = offset
        count += text[offset] == byte
    return count


@kernel
def _summarize_vectors(text: Array) -> tuple[int, bool, bool, bool, bool]:
    line_count = non_ascii = carriage_returns = nuls = quotes = 0
    for offset in range(0, len(text), BYTE_VECTOR_WIDTH):
        line_count += count_set_bits(match_byte(text, offset, _LINE_FEED))
        non_ascii |= match_byte_range(text, offset, 0x80, 0xFF)
        carriage_returns |= match_byte(text, offset, _CARRIAGE_RETURN)
        nuls |= match_byte(text, offset, 0)
        quotes |= match_byte(text, offset, _QUOTE)
    return int(line_count), non_ascii != 0, carriage_returns != 0, nuls != 0, quotes != 0
