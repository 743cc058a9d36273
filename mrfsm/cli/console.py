"""Output on standard error: progress and a summary on a terminal, otherwise only warnings and errors."""

import math
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any, cast

import click

from mrfsm.cli.options import pop_options
from mrfsm.deferred_imports import import_common_libraries
from mrfsm.errors import TimeLimitError
from mrfsm.monitor import Monitor
from mrfsm.query import Query, RunnerOptions
from mrfsm.query.options import Options, declare_flag
from mrfsm.signals import interrupt_after
lazy from mrfsm.cli.memory_watchdog import watch_memory
lazy from mrfsm.cli.pager import open_pager
lazy from mrfsm.jit.compiler import compile_listeners
lazy from mrfsm.memory.budget import MemoryBudget
lazy from mrfsm.storage.output import standard_output_opener

_BAR_WIDTH = 24
_ERASE_LINE = "\r\x1b[K"
_MIN_REDRAW_INTERVAL_SECONDS = 0.1
LONG_SEARCH_SECONDS = 10


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class VerbosityOptions(Options):
    """Messages"""

    quiet: bool = declare_flag("-q --quiet", "No progress and no summary, even on a terminal.")
    verbose: bool = declare_flag("-v --verbose", "Report each phase, even if standard error is not a terminal.")


class Console(Monitor):
    def __init__(self, verbosity: VerbosityOptions, runner_options: RunnerOptions) -> None:
        super().__init__(runner_options.strict, MemoryBudget(runner_options.max_memory_bytes, owns_process=True))
        self.verbose = verbosity.verbose
        self.is_interactive = sys.stderr.isatty() and not verbosity.quiet
        self.start_time = time.perf_counter()
        self._phase = self._bar = ""
        self._progress, self._pattern_count, self._draw_time = (0, 1), 0, 0.0
        self._hint_time: float | None = math.inf  # None if the hint must not be printed
        self._lock = threading.RLock()
        if self.is_interactive:
            self._listen_for_compilation()
        if (seconds := runner_options.timeout_seconds) is not None:
            interrupt_after(seconds, TimeLimitError.from_timeout(runner_options.timeout))

    @property
    def prints_summary(self) -> bool:
        return self.is_interactive or self.verbose

    def print_message(self, message: str) -> None:
        with self._lock:
            write_stderr(f"{_ERASE_LINE * self.is_interactive}{message}\n{self._bar}")

    def record_warning(self, message: str) -> None:
        super().record_warning(message)
        self.print_message(f"mrfsm: warning: {message}")

    def log_verbose(self, message: str) -> None:
        if self.verbose:
            self.print_message(message)

    def report_progress(self, completed_count: int, total_count: int) -> None:
        self._progress = completed_count, total_count
        self._draw_bar()

    def report_pattern_count(self, pattern_count: int) -> None:
        self._pattern_count = pattern_count
        if not self.is_interactive or time.monotonic() - self._draw_time < _MIN_REDRAW_INTERVAL_SECONDS:
            return
        with self._lock:
            if self._hint_time is not None and time.monotonic() > self._hint_time:
                self.disable_search_hint()
                self.print_message(
                    "This search is long. `mrfsm stats --pattern-counts` shows how many patterns each threshold gives."
                )
            self._draw_bar()

    def disable_search_hint(self) -> None:
        self._hint_time = None

    @contextmanager
    def open_pager(self) -> Iterator[IO[bytes]]:
        """The time in the pager is not part of the run time."""
        with open_pager(sys.stdout.buffer) as stream:
            yield cast(IO[bytes], stream)
        self.start_time += stream.paging_seconds

    @contextmanager
    def measure_phase(self, name: str) -> Iterator[None]:
        self._listen_for_compilation()
        self._phase, self._pattern_count = name, 0
        if self._hint_time is not None:
            self._hint_time = time.monotonic() + LONG_SEARCH_SECONDS
        self.report_progress(0, 1)
        try:
            with super().measure_phase(name):
                yield
        finally:
            with self._lock:
                self._phase = self._bar = ""
                write_stderr(_ERASE_LINE * self.is_interactive)

    def _draw_bar(self) -> None:
        with self._lock:
            if self.is_interactive and self._phase:
                (completed_count, total_count), self._draw_time = self._progress, time.monotonic()
                bar = "#" * (_BAR_WIDTH * completed_count // total_count)
                self._bar = f"{self._phase:<10}[{bar:-<{_BAR_WIDTH}}] {100 * completed_count // total_count:3}%"
                self._bar += f"  {self._pattern_count:,} patterns" * bool(self._pattern_count)
                write_stderr(_ERASE_LINE + self._bar)

    def _listen_for_compilation(self) -> None:
        """This imports numpy and LLVM, which a command without phases may not need."""
        compile_listeners[:] = [self._record_compilation]

    def _record_compilation(self) -> None:
        if self.is_interactive and not self.memory_budget.has_compiled_kernels:
            self.print_message("Compiling the kernels that this query needs. Later runs reuse them.")
        self.memory_budget.has_compiled_kernels = True


def start_command(values: dict[str, Any]) -> tuple[Query, Console]:
    """Validate a command's options, and enforce --timeout and --max-memory until the command ends."""
    verbosity = VerbosityOptions(**pop_options(VerbosityOptions, values))
    query = Query(**values)
    import_common_libraries()
    console, context = Console(verbosity, query), click.get_current_context()
    context.with_resource(watch_memory(console.memory_budget))
    if context.command.name == "stats":
        console.disable_search_hint()
    # The time that a user spends in the pager would count toward --timeout.
    if sys.stdout.isatty() and query.timeout is None:
        context.with_resource(standard_output_opener.set(console.open_pager))
    return query, console


def write_stderr(text: str) -> None:
    """Ignore write errors, so that a closed standard error does not abort the run."""
    with suppress(OSError):
        click.echo(text, err=True, nl=False)
