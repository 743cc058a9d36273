"""Reads a `FileRange` as chunks of complete UTF-8 lines."""

import codecs
import io
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import IO

from mrfsm import limits
from mrfsm.arrays.batches import batch_by_size
from mrfsm.arrays.normalization import normalize_text
from mrfsm.errors import InputError, SourceLocation
from mrfsm.storage.sources import CHUNK_BYTES, Source, open_source, read_small_file
from mrfsm.storage.splits import FileRange
from mrfsm.storage.text_summary import TextSummary, summarize_text

type Locator = Callable[[int], SourceLocation]

MERGED_BYTES = 1 << 20  # the size up to which the data of small files is concatenated
_READ_BYTES = 32 << 20
# A long range is read in parts above `CHUNK_BYTES`, since the interpreter has a fixed cost for each chunk.
_MAX_PART_COUNT, _MAX_PART_BYTES = 8, 12 << 20
_LINE_END = re.compile(rb"\r\n?|\n")
_EXTENSIONS_BY_MAGIC = {b"\x1f\x8b": ".gz", b"BZh91AY": ".bz2", b"\x28\xb5\x2f\xfd": ".zst"}


@dataclass(frozen=True)
class Chunk:
    """Complete lines of valid UTF-8, each terminated by a line feed."""

    text: bytes
    file_range: FileRange
    preceding_line_count: int  # within `file_range`
    locate_merged_line: Locator | None = None  # if the lines are from several files

    @cached_property
    def summary(self) -> TextSummary:
        return summarize_text(self.text)

    def replace_text(self, text: bytes) -> Chunk:
        return self if text is self.text else replace(self, text=text)

    def slice(self, begin: int, end: int) -> Chunk:
        """Return the lines between two offsets. They must be from one file."""
        if end - begin == len(self.text):
            return self
        skipped_line_count = self.text.count(b"\n", 0, begin) if begin < end else 0
        return Chunk(self.text[begin:end], self.file_range, self.preceding_line_count + skipped_line_count)

    def locate_offset(self, offset: int) -> SourceLocation:
        """Return the location of `text[offset]`. This reads the file up to `file_range`."""
        return self.locate_line(self.text.count(b"\n", 0, offset))

    def locate_line(self, line_index: int) -> SourceLocation:
        if self.locate_merged_line:
            return self.locate_merged_line(line_index)
        line_number = _count_preceding_lines(self.file_range) + self.preceding_line_count + line_index + 1
        return SourceLocation(self.file_range.source.name, line_number)


def chain_locators(locators: Sequence[Locator], counts: Iterable[int]) -> Locator:
    """Return the locator of concatenated parts, which have `counts` lines or rows."""
    starts = list(accumulate(counts, initial=0))

    def locate_index(index: int) -> SourceLocation:
        part = min(bisect_right(starts, index), len(locators)) - 1
        return locators[part](index - starts[part])

    return locate_index


def chain_line_locators(chunks: Sequence[Chunk]) -> Locator:
    return chain_locators([chunk.locate_line for chunk in chunks], (chunk.summary.line_count for chunk in chunks))


def merge_chunks(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Concatenate small chunks, which may be from different files."""
    for parts in batch_by_size(chunks, lambda chunk: len(chunk.text), MERGED_BYTES):
        if len(parts) == 1:
            yield parts[0]
        else:
            yield Chunk(b"".join(part.text for part in parts), parts[0].file_range, 0, chain_line_locators(parts))


def read_merged_chunks(file_ranges: Sequence[FileRange], encoding: str) -> Iterator[Chunk]:
    return merge_chunks(chunk for file_range in file_ranges for chunk in read_chunks(file_range, encoding))


def read_chunks(file_range: FileRange, encoding: str) -> Iterator[Chunk]:
    """Yield the lines of `file_range`, without byte-order marks and with every line terminator as a line feed."""
    line_count, partial_line = 0, bytearray()
    for data in _read_utf8(file_range, encoding):
        # A final carriage return may be the first byte of a CRLF.
        end = data.rfind(b"\n") + 1
        end = max(end, data.rfind(b"\r", end, -1) + 1)
        text = b""
        if end or not data or partial_line.endswith(b"\r"):
            is_whole = end == len(data) and not partial_line
            text, partial_line = data if is_whole else b"".join([partial_line, memoryview(data)[:end]]), bytearray()
        partial_line += data[end:]
        if len(partial_line) > limits.MAX_LINE_BYTES:
            reason = f"longer than {limits.MAX_LINE_BYTES >> 20} MiB (at least {len(partial_line):,} bytes)"
            raise InputError(reason, "split the line", Chunk(b"", file_range, line_count).locate_line(0))
        if text:
            chunk = _validate_utf8(_normalize_line_endings(Chunk(text, file_range, line_count)))
            line_count += chunk.summary.line_count
            yield chunk


def _normalize_line_endings(chunk: Chunk) -> Chunk:
    text = chunk.text
    if chunk.summary.has_carriage_return:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return chunk.replace_text(text if text.endswith(b"\n") else text + b"\n")


def _validate_utf8(chunk: Chunk) -> Chunk:
    if not chunk.summary.has_non_ascii:
        return chunk
    try:
        has_byte_order_mark = "\ufeff" in chunk.text.decode()
    except UnicodeDecodeError as error:
        hint = "specify its encoding, as in --encoding cp1252 or --encoding utf-16"
        for magic, extension in _EXTENSIONS_BY_MAGIC.items():
            if chunk.text.startswith(magic):
                hint = f"it is compressed, so decompress it or add {extension} to its name"
        raise InputError("not UTF-8 text", hint, chunk.locate_offset(error.start)) from None
    return chunk.replace_text(chunk.text.replace(codecs.BOM_UTF8, b"")) if has_byte_order_mark else chunk


def _read_utf8(file_range: FileRange, encoding: str) -> Iterator[bytes]:
    """Yield the bytes of `file_range`, then an empty string."""
    if file_range.end is None and encoding == "utf-8" and (content := read_small_file(file_range.source)):
        yield from (content, b"")
        return
    with open_source(file_range.source) as stream:
        if file_range.end is not None:
            yield from _read_byte_range(stream, file_range.begin, file_range.end)
        elif encoding == "utf-8":
            yield from iter(lambda: stream.read(CHUNK_BYTES), b"")
        else:
            try:
                with io.TextIOWrapper(stream, encoding) as decoded:
                    yield from iter(lambda: decoded.read(CHUNK_BYTES).encode(), b"")
            except UnicodeError as error:
                reason = f"{file_range.source.name} is not {encoding} text ({error})"
                raise InputError(reason, "check --encoding") from None
    yield b""


def _read_byte_range(stream: IO[bytes], begin: int, end: int) -> Iterator[bytes]:
    """Yield the lines that start in the range, in parts that end with a line."""
    position = _find_line_start(stream, begin, end)
    part_count = min(max(round((end - begin) / CHUNK_BYTES), 1), max(_MAX_PART_COUNT, (end - begin) // _MAX_PART_BYTES))
    for part in range(1, part_count + 1):
        if position < (offset := begin + (end - begin) * part // part_count):
            # The reader rejects a longer line, so the search can stop at the limit.
            part_end = _find_line_start(stream, offset, offset + limits.MAX_LINE_BYTES + 1)
            stream.seek(position)
            for read_offset in range(position, part_end, _READ_BYTES):
                yield stream.read(min(part_end - read_offset, _READ_BYTES))
            position = part_end


def _find_line_start(stream: IO[bytes], offset: int, search_limit: int) -> int:
    """Return the byte offset of the first line that starts at or after `offset`.

    Without a line terminator, return the first read position at or past `search_limit`, or the end of the stream.
    """
    if not offset:
        return 0
    position = stream.seek(offset - 1)
    while position < search_limit and (window := stream.read(1 << 16)):
        if line_end := _LINE_END.search(window):
            is_split_crlf = line_end.end() == len(window) and window[-1:] + stream.read(1) == b"\r\n"
            return position + line_end.end() + is_split_crlf
        position += len(window)
    return position


def _count_preceding_lines(file_range: FileRange) -> int:
    if not file_range.begin:
        return 0
    line_count, previous_byte = 0, b""
    for data in _read_utf8(FileRange(file_range.source, 0, file_range.begin), "utf-8"):
        line_count += len(_LINE_END.findall(data)) - (previous_byte + data[:1] == b"\r\n")
        previous_byte = data[-1:]
    return line_count


def iter_numbered_lines(source: Source, encoding: str) -> Iterator[tuple[int, str]]:
    for chunk in read_chunks(FileRange(source), encoding):
        lines = normalize_text(chunk.text.decode()).split("\n")[:-1]
        yield from enumerate(lines, chunk.preceding_line_count + 1)


def reject_binary(chunk: Chunk) -> Chunk:
    """Return the chunk, unless it has a NUL byte."""
    if chunk.summary.has_nul:
        raise InputError(
            "a NUL byte, so the file is binary, compressed, corrupt or UTF-16",
            "decompress or repair it, or specify its format with -f or its encoding with --encoding",
            chunk.locate_offset(chunk.text.index(b"\0")),
        )
    return chunk
