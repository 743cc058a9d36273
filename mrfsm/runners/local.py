"""Runs jobs on local threads, with their blocks in temporary files.

As on Spark, tasks call `map_pairs` and `reduce_pairs`. The shuffle copies no data: it groups `BlockRef`s by key.
"""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import batched, chain, count

from mrjob.parse import parse_mr_job_stderr

from mrfsm.errors import check_pattern_limit
from mrfsm.jobs.base import COUNTER_GROUP, PATTERN_COUNTER, SHUFFLE_COUNTER, BlockJob, Pairs
from mrfsm.memory.admission import TaskPreempted, check_task_memory
from mrfsm.memory.budget import format_size
from mrfsm.monitor import Monitor
from mrfsm.runners.base import Runner
from mrfsm.storage.spool import BlockRef, Spool, group_blocks_by_key
from mrfsm.task_threads import provide_threads
from mrfsm.worker_pool import DEFAULT_TASK_BYTES, WorkerPool

# Estimates of a task's memory, which only decide how many tasks start. A block is stored in its narrowest types.
_TASK_BYTES_PER_BLOCK_BYTE = 24
_READING_TASK_BYTES = 128 << 20
_MAP_RESIDENT_BLOCK_COUNT = 2  # A map task with more blocks combines them as it reads.
_MIN_TASKS_PER_WORKER = 8


class _CounterCollector:
    """Replaces the standard error of a job's tasks, to which mrjob writes counters and heartbeats."""

    def __init__(self, pattern_limit: float, monitor: Monitor) -> None:
        self.counters: Counter[str] = Counter()
        self._task_counters = defaultdict[int, Counter[str]](Counter)  # by thread
        self._pattern_limit, self._monitor = pattern_limit, monitor
        self._lock = threading.Lock()

    @contextmanager
    def record_task(self) -> Iterator[None]:
        """Revert the counts of a preempted task, which runs again."""
        self._task_counters[threading.get_ident()] = task_counters = Counter[str]()
        try:
            yield
        except TaskPreempted:
            with self._lock:
                self.counters.subtract(task_counters)
            raise

    def write(self, line: bytes) -> None:
        check_task_memory()  # It also raises if the job has failed.
        counts = parse_mr_job_stderr(line)["counters"].get(COUNTER_GROUP)
        self._task_counters[threading.get_ident()].update(counts)
        with self._lock:
            self.counters.update(counts)
        if PATTERN_COUNTER in self.counters:
            self._monitor.report_pattern_count(self.counters[PATTERN_COUNTER])
        check_pattern_limit(self.counters[PATTERN_COUNTER], self._pattern_limit)

    def flush(self) -> None:
        pass


class LocalRunner(Runner[list[BlockRef]]):
    def __init__(self, workers: WorkerPool, monitor: Monitor) -> None:
        self.parallelism = workers.worker_count
        self._workers, self._monitor = workers, monitor

    def describe_settings(self) -> dict[str, object]:
        return {"workers": self.parallelism, "memory limit": format_size(self._workers.memory_budget.limit_bytes)}

    def create_dataset(self, values: Iterable[object]) -> list[BlockRef]:
        spool = Spool()
        return [spool.write(key, value) for key, value in enumerate(values)]

    def fetch_dataset(self, dataset: list[BlockRef]) -> list[BlockRef]:
        return dataset

    def run_job[Config](self, job: type[BlockJob[Config]], dataset: list[BlockRef], config: Config) -> list[BlockRef]:
        instance = job.from_config(config)
        collector = _CounterCollector(instance.pattern_limit, self._monitor)
        instance.sandbox(stderr=collector)
        (step,) = instance.steps()
        if step.has_explicit_mapper:
            # The input of an encode task is only a manifest, which does not show its size.
            base_bytes = _READING_TASK_BYTES if job.phase == "encode" else DEFAULT_TASK_BYTES
            block_count = min(
                max(len(dataset) // (_MIN_TASKS_PER_WORKER * self.parallelism), 1), job.max_task_block_count
            )
            tasks = list(map(list, batched(dataset, block_count, strict=False)))
            dataset = self._run_tasks(instance.map_pairs, tasks, collector, base_bytes, _MAP_RESIDENT_BLOCK_COUNT)
        if step.has_explicit_reducer:
            self._monitor.counters[SHUFFLE_COUNTER] += _sum_block_sizes(dataset)
            # Largest groups first, to avoid stragglers.
            groups = sorted(group_blocks_by_key(dataset).values(), key=_sum_block_sizes, reverse=True)
            dataset = self._run_tasks(instance.reduce_pairs, groups, collector, DEFAULT_TASK_BYTES)
        self._monitor.counters.update(collector.counters)
        return dataset

    def _run_tasks(
        self,
        process: Callable[[Pairs], Pairs],
        tasks: list[list[BlockRef]],
        collector: _CounterCollector,
        base_bytes: int,
        resident_block_count: int | None = None,
    ) -> list[BlockRef]:
        spool, completion_counter = Spool(), count(1)
        # With fewer tasks than workers, each task gets the threads of idle workers, as far as memory allows.
        thread_count = self._workers.thread_count // max(len(tasks), 1)
        while thread_count > 1 and not self._workers.memory_budget.has_headroom(thread_count * len(tasks) * base_bytes):
            thread_count //= 2

        def run_task(block_refs: list[BlockRef]) -> list[BlockRef]:
            pairs = _check_memory((block_ref.key, block_ref.read()) for block_ref in block_refs)
            with collector.record_task(), provide_threads(thread_count):
                output_refs = [spool.write(key, value) for key, value in _check_memory(process(pairs))]
            self._monitor.report_progress(next(completion_counter), len(tasks))
            return output_refs

        def estimate_bytes(block_refs: list[BlockRef]) -> int:
            return base_bytes + _TASK_BYTES_PER_BLOCK_BYTE * _sum_block_sizes(block_refs[:resident_block_count])

        return list(chain.from_iterable(self._workers.run_tasks(run_task, tasks, estimate_bytes)))


def _check_memory(pairs: Pairs) -> Pairs:
    for pair in pairs:
        check_task_memory()
        yield pair


def _sum_block_sizes(block_refs: list[BlockRef]) -> int:
    return sum(block_ref.size for block_ref in block_refs)
