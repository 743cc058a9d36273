"""The `fasta` format: a `>name` line, then residues. Each residue is an item, in either letter case.

A task reads the records whose header starts in its file range.
"""

import re
import string
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from mrfsm import limits
from mrfsm.arrays.normalization import normalize_text
from mrfsm.arrays.ragged import Ragged
from mrfsm.errors import InputError
from mrfsm.jit.compiler import Array, kernel
from mrfsm.model.job_config import EncodeConfig
from mrfsm.model.sequences import SequenceBlock
from mrfsm.readers.block_splitting import split_block
from mrfsm.storage.chunks import Chunk, read_chunks
from mrfsm.storage.splits import FileRange
from mrfsm.task_threads import map_in_threads

_RESIDUES = string.ascii_uppercase + "*-."
_RESIDUE_NAMES = Ragged.from_strings(_RESIDUES)
_SPACE_CODE, _INVALID_CODE = 254, 255
_RESIDUE_CODES = np.full(256, _INVALID_CODE, np.uint8)
_RESIDUE_CODES[list(string.whitespace.encode())] = _SPACE_CODE
_RESIDUE_CODES[list((_RESIDUES + _RESIDUES.lower()).encode())] = 2 * list(range(len(_RESIDUES)))
_TAB, _LINE_FEED, _SPACE, _COMMENT_MARK, _HEADER_MARK = b"\t\n ;>"
_HEADER = re.compile(rb"^[ \t]*>[ \t]*(\S*)", re.MULTILINE)
_INVALID_CHARACTER = re.compile(rb"^(?![ \t]*>|;).*?([^A-Za-z*.\s-])", re.MULTILINE)
_MAX_BLOCK_RESIDUE_COUNT = 1 << 20
_WINDOW_BYTES = 64 << 10


class _ParsedChunk(NamedTuple):
    chunk: Chunk
    residues: Array  # uint8 codes; those before the first header continue an earlier record
    starts: Array  # the offset in `residues` of each header
    names: list[str]  # empty unless the ids are needed


def read_fasta(file_ranges: Iterable[FileRange], config: EncodeConfig) -> Iterator[SequenceBlock]:
    for file_range in file_ranges:
        chunks = _align_to_records(file_range, config.options.encoding)
        for block in _assemble_records(map_in_threads(partial(_parse_chunk, config.include_ids), chunks)):
            yield from split_block(block, len(block.sequences.values) // _MAX_BLOCK_RESIDUE_COUNT + 1)


def _align_to_records(file_range: FileRange, encoding: str) -> Iterator[Chunk]:
    source, begin, end = file_range
    is_aligned = not begin
    for chunk in read_chunks(file_range, encoding):
        if is_aligned:
            yield chunk
        elif (offset := _find_first_header(chunk.text)) < len(chunk.text):
            is_aligned = True
            yield chunk.slice(offset, len(chunk.text))
    # The last record can continue after the range.
    window_bytes = _WINDOW_BYTES
    while is_aligned and end is not None and end < source.size:
        begin, end, window_bytes = end, min(end + window_bytes, source.size), 2 * window_bytes
        for chunk in read_chunks(FileRange(source, begin, end), encoding):
            yield chunk.slice(0, offset := _find_first_header(chunk.text))
            if offset < len(chunk.text):
                return


def _find_first_header(text: bytes) -> int:
    """Return the offset of the first header line, or `len(text)`."""
    match = _HEADER.search(text) if b">" in text else None
    return match.start() if match else len(text)


def _parse_chunk(include_ids: bool, chunk: Chunk) -> _ParsedChunk:
    residues, starts = np.empty(len(chunk.text), np.uint8), np.empty(chunk.summary.line_count, np.int64)
    residue_count, header_count = _encode_residues(np.frombuffer(chunk.text, np.uint8), residues, starts)
    names = [normalize_text(name.decode()) for name in _HEADER.findall(chunk.text)] if include_ids else []
    return _ParsedChunk(chunk, residues[:residue_count], starts[:header_count], names)


def _assemble_records(parsed_chunks: Iterable[_ParsedChunk]) -> Iterator[SequenceBlock]:
    """The last record of a chunk is pending, since it may continue in the next chunk."""
    pending_parts, pending_names = list[Array](), list[str]()
    for chunk, residues, starts, names in parsed_chunks:
        lengths = np.diff(starts, prepend=-sum(map(len, pending_parts)), append=len(residues))
        if lengths[0] and not pending_parts:
            location = chunk.locate_offset(len(chunk.text) - len(chunk.text.lstrip()))
            raise InputError("FASTA must start with a header line such as '>name'", "check -f", location)
        _validate_records(chunk, residues, lengths)
        if len(starts):
            first_record, parts = 0 if pending_parts else 1, [*pending_parts, residues[: starts[-1]]]
            yield from _create_block(parts, lengths[first_record:-1], pending_names + names[:-1])
            pending_parts, pending_names = [residues[starts[-1] :]], names[-1:]
        elif pending_parts:
            pending_parts.append(residues)
    yield from _create_block(pending_parts, np.array([sum(map(len, pending_parts))]), pending_names)


def _validate_records(chunk: Chunk, residues: Array, lengths: Array) -> None:
    if residues.max(initial=0) == _INVALID_CODE and (match := _INVALID_CHARACTER.search(chunk.text)):
        character = chunk.text[match.start(1) :][:4].decode(errors="ignore")[0]
        raise InputError(f"{character!r} is not a residue", "remove it", chunk.locate_offset(match.start()))
    if lengths.max() > limits.MAX_SEQUENCE_LENGTH:
        raise InputError(
            f"a sequence at or after this line has at least {lengths.max():,} residues "
            f"(limit: {limits.MAX_SEQUENCE_LENGTH:,} residues)",
            "split it",
            chunk.locate_offset(0),
        )


def _create_block(parts: list[Array], lengths: Array, names: list[str]) -> Iterator[SequenceBlock]:
    if len(nonempty_rows := np.flatnonzero(lengths)):
        sequences = Ragged.from_lengths(np.concatenate(parts, dtype=np.int32), lengths[nonempty_rows])
        ids = Ragged.from_strings(names).take(nonempty_rows) if names else None
        yield SequenceBlock(_RESIDUE_NAMES, sequences, ids=ids)


@kernel
def _encode_residues(text: Array, residues: Array, starts: Array) -> tuple[int, int]:
    """Return the residue count and the header count."""
    offset = residue_count = header_count = 0
    while offset < len(text):
        is_comment = text[offset] == _COMMENT_MARK
        while text[offset] == _SPACE or text[offset] == _TAB:
            offset += 1
        if is_comment or text[offset] == _HEADER_MARK:
            starts[header_count] = residue_count
            header_count += not is_comment
            while text[offset] != _LINE_FEED:
                offset += 1
        while text[offset] != _LINE_FEED:
            residues[residue_count] = code = _RESIDUE_CODES[text[offset]]
            residue_count += code != _SPACE_CODE
            offset += 1
        offset += 1
    return residue_count, header_count
