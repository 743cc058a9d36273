"""Atomic replacement of a local file."""

import fcntl
import io
import os
import stat
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

_WRITEBACK_INTERVAL_BYTES = 32 << 20


@contextmanager
def open_atomic(target: Path) -> Iterator[IO[bytes]]:
    """Yield a temporary file that is renamed to `target` on success."""
    # The name is fixed, so that the next run reuses the file of a killed run.
    partial_path = target.with_name(f".{target.name[:200]}.partial")
    with _open_locked(partial_path) as file:
        try:
            file.truncate()
            if target.exists():
                partial_path.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            partial_path.replace(target)
        except BaseException:
            partial_path.unlink(missing_ok=True)
            raise


def _open_locked(path: Path) -> IO[bytes]:
    while True:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o666)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        # The previous owner of the lock may have renamed the file in the meantime.
        if path.exists() and os.path.samestat(path.stat(), os.fstat(descriptor)):
            return io.BufferedWriter(_WritebackFile(descriptor))
        os.close(descriptor)


class _WritebackFile(io.FileIO):
    """Has a large file written to disk, and evicted from the page cache, while it grows.

    Later writes then reuse its pages, and a rename over an older file need not flush all of it. The requests come from
    another thread, so a slow disk does not delay the writer.
    """

    def __init__(self, descriptor: int) -> None:
        self._executor, self._byte_count = ThreadPoolExecutor(1, "mrfsm-writeback"), 0
        super().__init__(descriptor, "wb")

    def write(self, data: Any) -> int:
        written_bytes = super().write(memoryview(data).cast("B")[:_WRITEBACK_INTERVAL_BYTES])
        self._byte_count += written_bytes
        if self._byte_count % _WRITEBACK_INTERVAL_BYTES < written_bytes and hasattr(os, "posix_fadvise"):
            # This starts the writeback of the dirty pages, and evicts the clean ones.
            self._executor.submit(os.posix_fadvise, self.fileno(), 0, self._byte_count, os.POSIX_FADV_DONTNEED)
        return written_bytes

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)
        super().close()
