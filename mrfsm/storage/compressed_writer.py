"""Parallel compression. Chunks of a fixed size become independent members or frames, which are concatenated.

The bytes of the file therefore depend neither on the thread count nor on the sizes of the writes.
"""

import io
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import IO, Any

from mrfsm.storage.compression import CODECS, Codec
from mrfsm.storage.paths import get_compression


@contextmanager
def open_compressor(file: IO[bytes], name: str, thread_count: int = 1) -> Iterator[Any]:
    """Wrap `file` in the codec that `name` selects, if any. `file` stays open."""
    if not (extension := get_compression(name)):
        yield file
        return
    executor = ThreadPoolExecutor(thread_count, "mrfsm-compress")
    try:
        yield (stream := _CompressedWriter(file, CODECS[extension], executor, 2 * thread_count))
        stream.finish()
    finally:
        executor.shutdown(cancel_futures=True)


class _CompressedWriter(io.RawIOBase):
    def __init__(self, file: IO[bytes], codec: Codec, executor: ThreadPoolExecutor, max_pending_count: int) -> None:
        self._file, self._codec, self._executor, self._max_pending_count = file, codec, executor, max_pending_count
        self._chunk, self._pending, self._byte_count = bytearray(), deque[Future[bytes]](), 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        """Return the number of uncompressed bytes."""
        return self._byte_count

    def write(self, data: Any) -> int:
        remaining = view = memoryview(data).cast("B")
        while remaining:
            if len(self._chunk) == self._codec.chunk_bytes:
                self._submit_chunk(self._max_pending_count)
            free_bytes = self._codec.chunk_bytes - len(self._chunk)
            self._chunk += remaining[:free_bytes]
            remaining = remaining[free_bytes:]
        self._byte_count += len(view)
        return len(view)

    def finish(self) -> None:
        """An empty stream has one empty member, since an empty file is invalid in these formats."""
        self._submit_chunk(0)

    def _submit_chunk(self, max_pending_count: int) -> None:
        self._pending.append(self._executor.submit(self._codec.compress, self._chunk))
        self._chunk = bytearray()
        while len(self._pending) > max_pending_count:
            self._file.write(self._pending.popleft().result())
