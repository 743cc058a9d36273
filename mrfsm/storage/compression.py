"""The compression formats of input and output files, by extension."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple
lazy from compression import bz2, gzip, zstd

lazy from isal import igzip, isal_zlib


class Codec(NamedTuple):
    open_reader: Callable[[IO[bytes]], Any]  # wraps an open file and does not close it
    compress: Callable[[bytearray], bytes]  # deterministically, to one member or frame
    chunk_bytes: int  # of the input of `compress`: enough that the ratio is nearly that of one stream


def _open_bzip2(file: IO[bytes]) -> Any:
    stream: Any = bz2.BZ2File(file)
    # By default a corrupt stream after the first silently ends the file.
    stream._buffer.raw._trailing_error = ()
    return stream


@contextmanager
def _read_gzip(file: IO[bytes]) -> Iterator[Any]:
    """ISA-L inflates faster than zlib. After a failure, zlib reads the file again for its more specific error."""
    try:
        with igzip.IGzipFile("", "rb", fileobj=file) as stream:  # type: ignore[no-untyped-call]
            yield stream
    except (EOFError, gzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
        file.seek(0)
        with gzip.GzipFile("", "rb", fileobj=file) as stream:
            stream.seek(0, os.SEEK_END)
        raise OSError(str(error)) from None


CODECS = {
    ".gz": Codec(_read_gzip, lambda chunk: gzip.compress(chunk, 6, mtime=0), 1 << 20),
    ".bz2": Codec(_open_bzip2, lambda chunk: bz2.compress(chunk), 890_000),  # just under one block
    ".zst": Codec(lambda file: zstd.ZstdFile(file), lambda chunk: zstd.compress(chunk), 4 << 20),
}


def open_decompressed(file: IO[bytes], extension: str) -> Any:
    return CODECS[extension].open_reader(file)
