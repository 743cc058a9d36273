"""Divides the input files among tasks."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from mrfsm.arrays.serialization import register_serializable
from mrfsm.storage.sources import CHUNK_BYTES, Source

_MAX_SPLIT_COUNT = 1024  # exceeded only when splits reach `_MAX_SPLIT_BYTES`
# Each block is divided among all buckets, so the number of pieces would otherwise be quadratic in the worker count.
MAX_SMALL_TASK_COUNT = 32  # of the tasks that exist only for parallelism, and not to bound their size
_MIN_SPLIT_BYTES = 128 << 10
_MAX_SPLIT_BYTES = 16 << 20


@register_serializable
class FileRange(NamedTuple):
    """The lines of `source` that start in the byte range [`begin`, `end`), or all lines if `end` is None."""

    source: Source
    begin: int = 0
    end: int | None = None


@register_serializable
class Split(NamedTuple):
    """The input of one task."""

    file_ranges: list[FileRange]

    @classmethod
    def concatenate(cls, splits: Iterable[Split]) -> Split:
        """Merge the adjacent ranges of a file, since a reader has a fixed cost for each range."""
        file_ranges = list[FileRange]()
        for file_range in chain.from_iterable(split.file_ranges for split in splits):
            if file_ranges and (file_ranges[-1].source, file_ranges[-1].end) == (file_range.source, file_range.begin):
                file_ranges[-1] = file_ranges[-1]._replace(end=file_range.end)
            else:
                file_ranges.append(file_range)
        return cls(file_ranges)


def create_splits(sources: Sequence[Source], worker_count: int, splittable: Iterable[bool]) -> list[Split]:
    """Divide large `splittable` files into byte ranges, and combine small files into one split."""
    total_bytes = sum(source.size for source in sources)
    worker_count = min(worker_count, max(MAX_SMALL_TASK_COUNT, total_bytes // CHUNK_BYTES) // 2)
    # The task count is a multiple of `worker_count`, so that no worker idles in the last round.
    round_count = max(2, -(-total_bytes // (worker_count * CHUNK_BYTES)))
    split_bytes = total_bytes // min(round_count * worker_count, _MAX_SPLIT_COUNT) + 1
    split_bytes = min(max(split_bytes, _MIN_SPLIT_BYTES), _MAX_SPLIT_BYTES)
    splits, remaining_bytes = list[Split](), 0
    for source, is_splittable in zip(sources, splittable, strict=True):
        if source.size > split_bytes and is_splittable and not source.compression:
            range_count = -(-source.size // split_bytes)
            boundaries = [source.size * index // range_count for index in range(range_count + 1)]
            splits += [Split([FileRange(source, *boundaries[index : index + 2])]) for index in range(range_count)]
            remaining_bytes = 0
            continue
        if remaining_bytes <= 0:
            splits.append(Split([]))
            remaining_bytes = split_bytes
        splits[-1].file_ranges.append(FileRange(source))
        remaining_bytes -= source.estimated_text_bytes + 1
    return splits
