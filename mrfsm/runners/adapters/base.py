"""What the adapters share."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from mrjob.fs.composite import CompositeFilesystem
from mrjob.fs.hadoop import HadoopFilesystem
from mrjob.fs.local import LocalFilesystem

from mrfsm.storage.stores import get_store
from mrfsm.storage.stores.base import get_s3_endpoint

# Takes the arguments and the environment variables of a client process, and raises if it fails.
type RunCommand = Callable[[list[str], dict[str, str]], None]

HADOOP_VERSION = "3"  # mrjob uses the version only to translate property names for Hadoop 1.


def create_filesystem(hadoop_bin: list[str] | None) -> Any:
    """Return a replacement for mrjob's default file system, which starts a JVM for every call."""
    filesystem = CompositeFilesystem()
    filesystem.add_fs("hadoop", _StoreFilesystem(hadoop_bin or None))
    filesystem.add_fs("local", LocalFilesystem())
    return filesystem


class _StoreFilesystem(HadoopFilesystem):  # type: ignore[misc]
    def get_hadoop_version(self) -> str:
        return HADOOP_VERSION

    def mkdir(self, path: str) -> None:
        pass

    def put(self, src: str, path: str) -> None:
        with Path(src).open("rb") as file:
            get_store(path).write(path, file)

    def cat(self, path_glob: str) -> Iterator[bytes]:
        """mrjob reads only Spark's counters, which the receipts replace."""
        return iter(())


def get_s3_jobconf() -> dict[str, str]:
    """Return the properties that point Hadoop's own S3 client to the driver's endpoint."""
    endpoint = get_s3_endpoint()
    return {"fs.s3a.endpoint": endpoint, "fs.s3a.path.style.access": "true"} if endpoint else {}
