"""The base class of the jobs: their records are blocks, and their config is a side file."""

import math
import time
from collections.abc import Iterator
from functools import cached_property, reduce
from pathlib import Path
from typing import Any, Self

from mrfsm.arrays import serialization
from mrfsm.deferred_imports import defer_unused_imports
from mrfsm.mining.base import Miner
from mrfsm.mining.registry import create_miner
from mrfsm.model.job_config import MiningConfig

with defer_unused_imports():
    import mrjob.parse
    import mrjob.step  # noqa: F401
    from mrjob.job import MRJob

type Pairs = Iterator[tuple[int, Any]]

COUNTER_GROUP = "mrfsm"
PATTERN_COUNTER = "patterns found"
SHUFFLE_COUNTER = "bytes shuffled"

_ZERO = ord("0")
_KEY_DIGITS = 4


class RecordProtocol:
    """A line is an integer key, a tab, and an encoded block.

    The key is in base 31, with the digits from "0" to "N". Hadoop hashes a key by powers of 31,
    so it assigns these to the reducers round-robin, where decimal keys would miss a third of them.
    """

    def read(self, line: bytes) -> tuple[int, Any]:
        key, _, block = line.partition(b"\t")
        return self.decode_key(key), block

    def write(self, key: int, value: Any) -> bytes:
        return b"%s\t%s" % (self.encode_key(key), value)

    @staticmethod
    def decode_key(key: bytes) -> int:
        return reduce(lambda high, digit: 31 * high + digit - _ZERO, key, 0)

    @staticmethod
    def encode_key(key: int) -> bytes:
        if key < 0:
            return bytes([_ZERO + key])
        digits = bytearray()
        while key or len(digits) < _KEY_DIGITS:
            key, digit = divmod(key, 31)
            digits.insert(0, _ZERO + digit)
        return bytes(digits)


class BlockProtocol(RecordProtocol):
    """Also decodes and encodes the blocks."""

    def read(self, line: bytes) -> tuple[int, Any]:
        key, block = super().read(line)
        return key, serialization.decode_line(block)

    def write(self, key: int, value: Any) -> bytes:
        return super().write(key, serialization.encode_line(value))


class BlockJob[Config](MRJob):  # type: ignore[misc]
    """A phase. Run one alone on the files of --export-jobs: `python -m mrfsm.jobs.NAME --job-config FILE INPUT`."""

    INPUT_PROTOCOL: type[RecordProtocol] = BlockProtocol
    INTERNAL_PROTOCOL = OUTPUT_PROTOCOL = INPUT_PROTOCOL
    # Its name in the progress bar and in --summary.
    phase = ""
    # Whether more than one job reads the output. If not, a cluster passes that of a map-only job on without storing it.
    is_output_reused = True
    # How many blocks of a large input a local map task may read. More than one pays if `map_pairs` combines them.
    max_task_block_count = 1

    @classmethod
    def from_config(cls, config: Config) -> Self:
        """Return a job for tasks in this process. It skips the constructor, which builds mrjob's argument parser."""
        job = cls.__new__(cls)
        job.config = config
        return job

    @classmethod
    def has_reducer(cls) -> bool:
        return cls.reducer is not MRJob.reducer

    def configure_args(self) -> None:
        super().configure_args()
        self.add_file_arg("--job-config", help="the file `config` that mrfsm --export-jobs wrote for this job")

    @cached_property
    def config(self) -> Config:
        if self.options.job_config is None:
            self.arg_parser.error("--job-config is required; mrfsm --export-jobs writes it")
        config: Config = serialization.deserialize(Path(self.options.job_config).read_bytes())
        return config

    @property
    def pattern_limit(self) -> float:
        """The bound on the counter `PATTERN_COUNTER` over all tasks."""
        return math.inf

    def add_to_counter(self, counter: str, amount: int) -> None:
        self.increment_counter(COUNTER_GROUP, counter, int(amount))

    def send_heartbeat(self) -> None:
        """Report progress to the cluster. In a local task, this raises if the job has failed."""
        self.set_status(f"{self.phase} at {time.strftime('%X')}")


class MiningJob(BlockJob[MiningConfig]):
    @cached_property
    def miner(self) -> Miner:
        return create_miner(self.config)

    @property
    def pattern_limit(self) -> float:
        return self.config.pattern_limit
