"""S3 and the local disk, through the file systems of pyarrow."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from pyarrow.fs import (
    AwsDefaultS3RetryStrategy,
    FileSelector,
    FileType,
    LocalFileSystem,
    S3FileSystem,
    resolve_s3_region,
)

from mrfsm.storage.range_reader import RangeReader
from mrfsm.storage.stores.base import Store, get_s3_endpoint

# The delay doubles from 50 ms, to 25 s in total. The "standard" strategy has random delays, and a quota of retries that
# all threads share.
_S3_RETRY_COUNT = 10
# The limit of CopyObject.
MAX_S3_COPY_BYTES = 5 * 10**9


class _ArrowStore(Store):
    """Adapts a pyarrow file system. `path_prefix` is prepended to each path."""

    def __init__(self, root: str, filesystem: Any, path_prefix: str) -> None:
        super().__init__(root)
        self._filesystem, self._path_prefix = filesystem, path_prefix

    def _list_files(self, path: str) -> Iterator[tuple[str, int, int]]:
        info = self._filesystem.get_file_info(self._path_prefix + path)
        if info.is_file:
            yield path, info.size, info.mtime_ns
        else:
            yield from self._list_directory(path)

    def _list_directory(self, path: str) -> Iterator[tuple[str, int, int]]:
        selector = FileSelector(self._path_prefix + path, recursive=True)
        for info in self._filesystem.get_file_info(selector):
            if info.is_file:
                yield info.path.removeprefix(self._path_prefix), info.size, info.mtime_ns

    def _list_children(self, path: str) -> list[str]:
        return [info.path for info in self._filesystem.get_file_info(FileSelector(self._path_prefix + path))]

    def _open_reader(self, path: str) -> RangeReader:
        file = self._filesystem.open_input_file(self._path_prefix + path)
        return lambda offset, byte_count: file.read_at(byte_count, offset)

    def _open_writer(self, path: str) -> Any:
        return self._filesystem.open_output_stream(self._path_prefix + path, compression=None)

    def _move(self, path: str, target: str) -> None:
        self._filesystem.move(self._path_prefix + path, self._path_prefix + target)

    def _remove(self, path: str) -> None:
        file_type = self._filesystem.get_file_info(self._path_prefix + path).type
        if file_type == FileType.File:
            self._filesystem.delete_file(self._path_prefix + path)
        elif file_type == FileType.Directory:
            self._filesystem.delete_dir(self._path_prefix + path)


class LocalStore(_ArrowStore):
    def __init__(self) -> None:
        super().__init__("", LocalFileSystem(), "")

    def _open_writer(self, path: str) -> Any:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        return super()._open_writer(path)

    def _list_children(self, path: str) -> list[str]:
        return list(map(str, Path(path).iterdir()))

    def _create_private_directory(self, path: str) -> None:
        Path(path).mkdir(0o700, parents=True)


class S3Store(_ArrowStore):
    def __init__(self, root: str, bucket: str) -> None:
        endpoint = get_s3_endpoint()
        self._root = root
        with self._access_path(root):
            region = None if endpoint else resolve_s3_region(bucket)
        filesystem = S3FileSystem(
            endpoint_override=endpoint,
            region=region,
            retry_strategy=AwsDefaultS3RetryStrategy(_S3_RETRY_COUNT),
            allow_delayed_open=True,  # A small object takes one request instead of a multipart upload.
            background_writes=False,  # Their queue is unbounded, so a slow upload would be held in memory.
        )
        super().__init__(root, filesystem, bucket)

    def _list_files(self, path: str) -> Iterator[tuple[str, int, int]]:
        """An empty object that has the name of a prefix only marks a directory."""
        files = list(super()._list_files(path))
        if [(name, size) for name, size, _ in files] == [(path, 0)]:
            with suppress(FileNotFoundError):
                files += self._list_directory(path)
        prefixes = {str(parent) for name, _, _ in files for parent in PurePosixPath(name).parents}
        return (file for file in files if file[1] or file[0] not in prefixes)

    def _open_reader(self, path: str) -> RangeReader:
        """pyarrow does not retry a read whose buffer is too small for the text of S3's error."""
        reader = super()._open_reader(path)

        def read_with_retries(offset: int, byte_count: int) -> bytes:
            for retry_index in range(_S3_RETRY_COUNT):
                try:
                    return reader(offset, byte_count)
                except OSError as error:
                    if "response stream" not in str(error):
                        raise
                time.sleep(0.025 * 2**retry_index)
            return reader(offset, byte_count)

        return read_with_retries

    def _move(self, path: str, target: str) -> None:
        """An object that S3 cannot copy is downloaded and uploaded again, as a stream."""
        size = self._filesystem.get_file_info(self._path_prefix + path).size
        if size is None or size <= MAX_S3_COPY_BYTES:
            super()._move(path, target)
            return
        with self.open(self._root + path, size) as stream:
            self.write(self._root + target, stream)
        self._remove(path)

    def get_etag(self, uri: str) -> str:
        with self._access_path(uri) as path, self._filesystem.open_input_file(self._path_prefix + path) as file:
            return str(file.metadata().get("ETag"))

    def _create_private_directory(self, path: str) -> None:
        pass
