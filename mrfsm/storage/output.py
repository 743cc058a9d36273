"""Opens output files, streams and URIs. A file is replaced atomically."""

import errno
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from pathlib import Path
from typing import IO

from mrfsm.storage.atomic_file import open_atomic
from mrfsm.storage.compressed_writer import open_compressor
from mrfsm.storage.paths import is_remote
from mrfsm.storage.temporary_file import TemporaryFile
lazy from mrfsm.storage.output_committer import stage_output_directory
lazy from mrfsm.storage.stores import get_store

_MAX_SYMLINK_DEPTH = 40
# The command line sets a pager here.
standard_output_opener: ContextVar[Callable[[], AbstractContextManager[IO[bytes]]]] = ContextVar(
    "standard_output_opener", default=lambda: nullcontext(sys.stdout.buffer)
)


@contextmanager
def open_output(path: str | None, commits: ExitStack | None = None, thread_count: int = 1) -> Iterator[IO[bytes]]:
    """Open `path`, or standard output if it is None. The extensions .gz, .bz2 and .zst select compression.

    With `commits`, the file replaces an earlier one only when that stack closes without an error.
    `thread_count` threads compress it.
    """
    try:
        if path is None:
            with standard_output_opener.get()() as stream:
                yield stream
            sys.stdout.buffer.flush()
            return
        with ExitStack() as stack:
            file = stack.enter_context(_open_output_file(path))
            with open_compressor(file, path, thread_count) as stream:
                yield stream
            file.flush()
            if commits is not None:
                commits.enter_context(stack.pop_all())
    except OSError as error:
        error.filename = error.filename or path or "standard output"
        raise


def _open_output_file(path: str) -> AbstractContextManager[IO[bytes]]:
    if is_remote(path):
        return _open_upload(path)
    target = Path(path)
    if (descriptor := find_descriptor(target)) is not None:
        # Reopening the file would not share the file offset with the shell.
        return os.fdopen(os.dup(descriptor), "wb")
    return target.open("wb") if is_stream(target) else open_atomic(target.resolve())


@contextmanager
def _open_upload(uri: str) -> Iterator[IO[bytes]]:
    with TemporaryFile() as file, io.BufferedWriter(file) as stream:
        yield stream
        stream.flush()
        with file.open_reader() as reader, stage_output_directory(uri) as (staging, part_uris):
            part_uris.append(staging.create_part_uri(0))
            get_store(uri).write(part_uris[0], reader)


def is_stream(target: Path) -> bool:
    return target.exists() and not target.is_file()


def find_descriptor(target: Path) -> int | None:
    """Return the file descriptor that a path such as /dev/stdout refers to, following symlinks."""
    for _ in range(_MAX_SYMLINK_DEPTH):
        if target.name.isdecimal() and os.path.realpath(target.parent) == os.path.realpath("/dev/fd"):
            return int(target.name)
        if not target.is_symlink():
            return None
        target = target.parent / target.readlink()
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
