"""The `text` and `ids` formats: one sequence per line, with items separated by ASCII whitespace."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from mrfsm import limits
from mrfsm.arrays.batches import batch_by_size
from mrfsm.arrays.normalization import normalize_column, normalize_dictionary
from mrfsm.arrays.ragged import Ragged, compute_offsets
from mrfsm.arrays.string_column import StringColumn
from mrfsm.errors import InputError, SourceLocation
from mrfsm.jit.byte_scans import BYTE_VECTOR_WIDTH, append_set_bits, count_set_bits, match_byte, match_byte_range
from mrfsm.jit.compiler import Array, inline, int64, kernel
from mrfsm.model.job_config import EncodeConfig
from mrfsm.model.read_stats import ReadStats
from mrfsm.model.sequences import SequenceBlock
from mrfsm.readers.sniffing import reject_other_formats
from mrfsm.storage.chunks import Chunk, chain_line_locators, read_chunks
from mrfsm.storage.sources import CHUNK_BYTES
from mrfsm.storage.splits import FileRange
from mrfsm.task_threads import map_in_threads
lazy from mrfsm.arrays.dictionary_column import TextColumn
lazy from mrfsm.readers.separated_text import split_at_separator

_TAB, _LINE_FEED, _CARRIAGE_RETURN, _SPACE = b"\t\n\r "


class TokenizedLines(NamedTuple):
    """The words of consecutive lines."""

    words: StringColumn
    starts: Array  # the index of each line's first word, including empty lines, then the word count

    def find_nonempty_lines(self) -> Array:
        return np.flatnonzero(np.diff(self.starts))

    def filter_words(self, mask: Array) -> TokenizedLines:
        return TokenizedLines(self.words.take(mask), compute_offsets(mask)[self.starts])


def split_words(chunks: list[Chunk]) -> TokenizedLines:
    padding = b" " * BYTE_VECTOR_WIDTH
    text = np.concatenate([np.frombuffer(part, np.uint8) for part in (*(chunk.text for chunk in chunks), padding)])
    word_count = _count_words(text)
    words = StringColumn(text, *np.empty((2, word_count + BYTE_VECTOR_WIDTH), np.int64))
    starts = np.zeros(sum(chunk.summary.line_count for chunk in chunks) + 1, np.int64)
    _find_words(words, starts)
    return check_limits(TokenizedLines(words.take(slice(word_count)), starts), chunks)


def check_limits(
    lines: TokenizedLines, chunks: list[Chunk], sequence_starts: Array | None = None, hint: str = "split the line"
) -> TokenizedLines:
    """`sequence_starts` has the first word of each sequence, by default of each line. `hint` is for a long one."""

    def locate_word(index: int) -> SourceLocation:
        return chain_line_locators(chunks)(int(np.searchsorted(lines.starts, index, "right")) - 1)

    words, starts = lines.words, lines.starts if sequence_starts is None else sequence_starts
    check_item_lengths(words, locate_word, "check -f")
    if words.row_count > limits.MAX_SEQUENCE_LENGTH and (lengths := np.diff(starts)).max() > limits.MAX_SEQUENCE_LENGTH:
        reason = f"the sequence has {lengths.max():,} items (limit: {limits.MAX_SEQUENCE_LENGTH:,} items)"
        raise InputError(reason, hint, locate_word(starts[lengths.argmax()]))
    return lines


def check_item_lengths(items: TextColumn, locate: Callable[[int], SourceLocation], hint: str) -> None:
    if items.find_length_range()[1] <= limits.MAX_ITEM_BYTES:
        return
    if (is_too_long := items.get_lengths() > limits.MAX_ITEM_BYTES).any():
        row = int(is_too_long.argmax())
        raise create_item_length_error(items.get_lengths()[row], locate(row), hint)


def create_item_length_error(byte_count: int, location: SourceLocation, hint: str) -> InputError:
    return InputError(f"an item has {byte_count:,} bytes (limit: {limits.MAX_ITEM_BYTES:,} bytes)", hint, location)


def format_line_ids(chunks: list[Chunk], lines: Array) -> Ragged:
    """Return `file:line` for line indexes in the concatenated chunks, whose files must be unsplit."""
    names = Ragged.from_strings(
        f"{name}:{chunk.preceding_line_count + line + 1}"
        for chunk in chunks
        for name in [chunk.file_range.source.name.encode(errors="replace").decode()]
        for line in range(chunk.summary.line_count)
    )
    return names.take(lines)


def read_text(
    file_ranges: Iterable[FileRange], config: EncodeConfig, has_leading_ids: bool = False
) -> Iterator[SequenceBlock]:
    file_ranges = list(file_ranges)
    chunks = (chunk for file_range in file_ranges for chunk in read_chunks(file_range, config.options.encoding))
    validated_chunks = chunks if config.options.format else reject_other_formats(chunks)

    def parse_batch(batch: list[Chunk]) -> SequenceBlock | None:
        if separator := config.options.split:
            lines = all_lines = check_limits(TokenizedLines(*split_at_separator(batch, separator)), batch)
        else:
            lines = all_lines = split_words(batch)
        if has_leading_ids:
            is_item = np.ones(lines.words.row_count + 1, bool)
            is_item[lines.starts] = False
            lines = lines.filter_words(is_item[:-1])
        if not lines.words.row_count:
            return None
        nonempty_lines, ids = lines.find_nonempty_lines(), None
        if config.include_ids and has_leading_ids:
            ids = normalize_column(all_lines.words.take(all_lines.starts[nonempty_lines])).to_ragged()
        elif config.include_ids:
            ids = format_line_ids(batch, nonempty_lines)
        names, codes = normalize_dictionary(*lines.words.dictionary_encode())
        starts = np.append(lines.starts[nonempty_lines], len(codes))
        stats = ReadStats()
        if not config.options.format and "\u00a0".encode() in names.values.tobytes():
            stats = ReadStats(no_break_space_item=max(name for name in names.to_strings() if "\u00a0" in name))
        return SequenceBlock(names, Ragged(codes, starts), ids=ids, read_stats=stats)

    # Small files share a block, and so do the chunks of a byte range.
    block_bytes = max([CHUNK_BYTES // 2, *(end - begin for _, begin, end in file_ranges if end)])
    batches = batch_by_size(validated_chunks, lambda chunk: len(chunk.text), block_bytes)
    return filter(None, map_in_threads(parse_batch, batches))


read_text_with_ids = partial(read_text, has_leading_ids=True)


@inline
def _match_word_bounds(text: Array, offset: int, follows_space: bool) -> tuple[int, int, bool]:
    """Return the masks of the offsets at which words begin and end, and the `follows_space` of the next vector."""
    spaces = match_byte(text, offset, _SPACE) | match_byte_range(text, offset, _TAB, _CARRIAGE_RETURN)
    previous_spaces = spaces << 1 | follows_space
    return previous_spaces & ~spaces, spaces & ~previous_spaces, spaces < 0


@kernel
def _count_words(text: Array) -> int:
    word_count, follows_space = 0, True
    for offset in range(0, len(text) - BYTE_VECTOR_WIDTH + 1, BYTE_VECTOR_WIDTH):
        begins, _, follows_space = _match_word_bounds(text, offset, follows_space)
        word_count += count_set_bits(begins)
    return word_count


@kernel
def _find_words(words: StringColumn, line_starts: Array) -> None:
    begin_count = end_count = int64(0)
    line_count, follows_space = 0, True
    for offset in range(0, len(words.text) - BYTE_VECTOR_WIDTH + 1, BYTE_VECTOR_WIDTH):
        begins, ends, follows_space = _match_word_bounds(words.text, offset, follows_space)
        line_feeds = match_byte(words.text, offset, _LINE_FEED)
        while line_feeds:
            line_count += 1
            line_starts[line_count] = begin_count + count_set_bits(begins & (line_feeds ^ (line_feeds - 1)))
            line_feeds &= line_feeds - 1
        begin_count = append_set_bits(begins, offset, words.begins, begin_count)
        end_count = append_set_bits(ends, offset, words.ends, end_count)
