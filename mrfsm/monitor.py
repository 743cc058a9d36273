"""Collects the warnings, timings and counters of a run. Subclasses also display them."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from mrfsm.errors import InputError
from mrfsm.query.options import Options
lazy from mrfsm.memory.budget import MemoryBudget


class Monitor:
    def __init__(self, strict: bool = False, memory_budget: MemoryBudget | None = None) -> None:
        self.strict, self.memory_budget = strict, memory_budget or MemoryBudget()
        self.warnings: list[str] = []
        self.phase_seconds: dict[str, float] = {}
        self.counters: Counter[str] = Counter()
        self.reused_phases: list[str] = []  # loaded from --work-dir
        self.command_options: list[Options] = []  # the groups besides `Query` that --summary records

    def warn(self, message: str) -> None:
        if self.strict:
            raise InputError(f"{message} (an error under --strict)")
        self.record_warning(message)

    def record_warning(self, message: str) -> None:
        """Warn without raising under --strict, which would replace the error of a failing run."""
        self.warnings.append(message)

    def warn_once(self, message: str) -> None:
        if message not in self.warnings:
            self.warn(message)

    def log_verbose(self, message: str) -> None:
        """Log a message that only -v prints."""

    def report_progress(self, completed_count: int, total_count: int) -> None:
        """Report the progress of the current phase. Any thread may call this."""

    def report_pattern_count(self, pattern_count: int) -> None:
        """Report how many patterns the current phase has found. Any thread may call this."""

    @contextmanager
    def measure_phase(self, name: str) -> Iterator[None]:
        start, self.memory_budget.phase = time.perf_counter(), name
        yield
        self.memory_budget.phase = ""
        seconds = time.perf_counter() - start
        self.phase_seconds[name] = self.phase_seconds.get(name, 0) + seconds
        self.log_verbose(f"{name}: {seconds:.2f} s")
