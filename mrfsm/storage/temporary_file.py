"""Files in TMPDIR. They are unlinked, so a crash cannot leave them behind, and they never fill the file system."""

import io
import os
import tempfile
from collections import deque
from collections.abc import Iterable
from functools import cache
from itertools import islice
from typing import IO, Any

from mrfsm.errors import MrfsmError
from mrfsm.memory.budget import format_size
from mrfsm.memory.system import is_memory_device, memory_file_sizes

# What must remain free for other programs: the lower of these.
_RESERVE_SHARE, _MAX_RESERVE_BYTES = 0.05, 1 << 30
_CHECK_INTERVAL_BYTES = 256 << 10
_MAX_BUFFERS_PER_CALL = 16  # the lowest IOV_MAX that POSIX allows
_is_memory_device = cache(is_memory_device)


class DiskSpaceError(MrfsmError):
    """A temporary file cannot grow."""


class TemporaryFile(io.RawIOBase):
    """An append-only file, which garbage collection closes at the latest. Read it through `descriptor`."""

    descriptor = -1

    def __init__(self) -> None:
        with tempfile.TemporaryFile(prefix="mrfsm-") as file:
            self.descriptor, self.size = os.dup(file.fileno()), 0
        self._is_in_memory = _is_memory_device(os.fstat(self.descriptor).st_dev)

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.size

    def write(self, data: Any) -> int:
        begin = self.size
        self.writelines([data])
        return self.size - begin

    def writelines(self, buffers: Iterable[Any]) -> None:
        """Append `buffers` with few system calls."""
        views = deque(view.cast("B") for buffer in buffers if (view := memoryview(buffer)).nbytes)
        byte_count = sum(map(len, views))
        if (self.size + byte_count) // _CHECK_INTERVAL_BYTES > self.size // _CHECK_INTERVAL_BYTES:
            self._check_free_space(byte_count)
        while views:
            try:
                byte_count = os.pwritev(self.descriptor, list(islice(views, _MAX_BUFFERS_PER_CALL)), self.size)
            except OSError as error:
                raise _create_error(error.strerror) from None
            self.size += byte_count
            while views and byte_count >= len(views[0]):
                byte_count -= len(views.popleft())
            if byte_count:
                views[0] = views[0][byte_count:]
        if self._is_in_memory:
            memory_file_sizes[self.descriptor] = self.size

    def open_reader(self) -> IO[bytes]:
        return open(self.descriptor, "rb", closefd=False)

    def close(self) -> None:
        super().close()
        descriptor, self.descriptor = self.descriptor, -1
        if descriptor >= 0:
            memory_file_sizes.pop(descriptor, None)
            os.close(descriptor)

    def _check_free_space(self, byte_count: int) -> None:
        status = os.fstatvfs(self.descriptor)
        free_bytes = status.f_bavail * status.f_frsize
        reserve_bytes = min(_RESERVE_SHARE * status.f_blocks * status.f_frsize, _MAX_RESERVE_BYTES)
        # Some file systems report no sizes.
        if status.f_blocks and free_bytes - byte_count < reserve_bytes:
            raise _create_error(f"only {format_size(free_bytes)} is free, and {format_size(reserve_bytes)} must remain")


def _create_error(reason: str | None) -> DiskSpaceError:
    return DiskSpaceError(
        f"cannot write a temporary file in {tempfile.gettempdir()}: {reason}. "
        "Set TMPDIR to a larger disk, raise -s, or lower -l or -g."
    )
