"""Files on S3, on HDFS or on the local disk, behind one interface."""

from functools import cache

from mrfsm.errors import InputError
from mrfsm.storage.paths import URI_PATTERN
from mrfsm.storage.stores.base import Store, get_s3_endpoint
lazy from mrfsm.storage.stores.arrow import LocalStore, S3Store
lazy from mrfsm.storage.stores.hdfs import HdfsStore


def get_store(uri: str) -> Store:
    """Return the store for `uri`. A name without a scheme must be an absolute local path."""
    scheme, host, _ = match.groups() if (match := URI_PATTERN.match(uri)) else ("", "", "")
    return _create_store(scheme, host, get_s3_endpoint())


@cache
def _create_store(scheme: str, host: str, _endpoint: str | None) -> Store:
    root = f"{scheme}://{host}"
    if not scheme:
        return LocalStore()
    if scheme in ("hdfs", "viewfs"):
        return HdfsStore(root, host)
    if scheme in ("s3", "s3a") and host:
        return S3Store(root, host)
    raise InputError(f"cannot access {root}", "specify a local path, s3://BUCKET/..., hdfs://... or viewfs://...")
