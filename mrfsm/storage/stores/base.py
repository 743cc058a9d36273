"""The interface of a store. Names are never interpreted as globs."""

import io
import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, NamedTuple

from mrfsm.errors import InputError, StorageError
from mrfsm.storage.range_reader import RangeReader, open_range_reader

# In order of precedence, as in the AWS SDKs.
S3_ENDPOINT_VARIABLES = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
_COPY_BYTES = 8 << 20


def get_s3_endpoint() -> str | None:
    return next(filter(None, map(os.environ.get, S3_ENDPOINT_VARIABLES)), None)


class FileInfo(NamedTuple):
    uri: str
    size: int
    modification_time: int

    @property
    def name(self) -> str:
        return self.uri.rpartition("/")[2]


class Store(ABC):
    """One bucket, HDFS cluster or disk. Public methods take URIs, and private methods take paths."""

    def __init__(self, root: str) -> None:
        self._root = root

    def list_files(self, uri: str) -> list[FileInfo]:
        """Return the file at `uri`, or all files below the directory at `uri`. A missing `uri` gives an empty list."""
        with self._access_path(uri) as path, suppress(FileNotFoundError):
            files = [FileInfo(self._root + name, *attributes) for name, *attributes in self._list_files(path)]
            return sorted(files, key=lambda file: file.uri.split("/"))
        return []

    def list_names(self, uri: str) -> list[str]:
        """Return the names of the direct children of a directory."""
        with self._access_path(uri) as path, suppress(FileNotFoundError):
            return sorted(entry.rpartition("/")[2] for entry in self._list_children(path))
        return []

    def open(self, uri: str, size: int, buffer_bytes: int = _COPY_BYTES) -> IO[bytes]:
        with self._access_path(uri) as path:
            reader = self._open_reader(path)

        def read(offset: int, byte_count: int) -> bytes:
            with self._access_path(uri):
                return reader(offset, byte_count)

        return open_range_reader(read, size, buffer_bytes)

    def read(self, file: FileInfo) -> bytes:
        with self.open(file.uri, file.size) as stream:
            return stream.read(file.size)

    def write(self, uri: str, content: IO[bytes] | bytes) -> None:
        source = io.BytesIO(content) if isinstance(content, bytes) else content
        with self._access_path(uri) as path, self._open_writer(path) as target:
            shutil.copyfileobj(source, target, _COPY_BYTES)

    def move(self, uri: str, target: str) -> None:
        with self._access_path(uri) as path:
            self._move(path, target.removeprefix(self._root))

    def remove(self, uri: str) -> None:
        """Remove a file or a directory tree, if it exists."""
        with self._access_path(uri) as path, suppress(FileNotFoundError):
            self._remove(path)

    def create_private_directory(self, uri: str) -> None:
        """Create a directory with mode 0700, if the store has permissions."""
        with self._access_path(uri) as path:
            self._create_private_directory(path)

    def get_etag(self, uri: str) -> str:
        """Return a tag that distinguishes contents of equal size and modification time, if the store has one."""
        return ""

    @contextmanager
    def _access_path(self, uri: str) -> Iterator[str]:
        try:
            yield uri.removeprefix(self._root).rstrip("/") or "/"
        except FileNotFoundError:
            raise InputError(f"cannot access {uri}: No such file or directory") from None
        except (OSError, RuntimeError, ValueError) as error:
            reason = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0]
            raise StorageError(f"cannot access {uri}: {reason}") from None

    @abstractmethod
    def _list_files(self, path: str) -> Iterator[tuple[str, int, int]]: ...

    @abstractmethod
    def _list_children(self, path: str) -> list[str]: ...

    @abstractmethod
    def _open_reader(self, path: str) -> RangeReader: ...

    @abstractmethod
    def _open_writer(self, path: str) -> Any: ...

    @abstractmethod
    def _move(self, path: str, target: str) -> None: ...

    @abstractmethod
    def _remove(self, path: str) -> None: ...

    @abstractmethod
    def _create_private_directory(self, path: str) -> None: ...
