"""The errors that are reported to users. Each message gives the reason and a hint."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple


class SourceLocation(NamedTuple):
    """A line of a text file or a row of a table. `number` is 1-based."""

    name: str
    number: int
    unit: str = "line"

    def __str__(self) -> str:
        return f"{self.name}, {self.unit} {self.number}"


class MrfsmError(Exception):
    """A run failed."""

    exit_status = 1


class InputError(MrfsmError):
    """An invalid option or invalid input."""

    exit_status = 2

    def __init__(self, reason: str, hint: str | None = None, location: SourceLocation | None = None) -> None:
        self.reason, self.hint, self.location = reason, hint, location
        message = f"{reason}; {hint}" if hint else reason
        super().__init__(f"{location}: {message}" if location else message)


class MissingOptionsError(InputError):
    """The command line would probably be valid with `suggested_arguments`."""

    suggested_arguments: Sequence[str] = ()

    @classmethod
    def from_suggestion(cls, reason: str, hint: str, arguments: Sequence[str]) -> MissingOptionsError:
        error = cls(reason, f"{hint}, possibly as {shlex.join(arguments)}" if arguments else hint)
        error.suggested_arguments = arguments
        return error


class TooManyPatternsError(MrfsmError):
    """The search visited more patterns than --max-patterns allows."""

    @classmethod
    def from_limit(cls, limit: float, hint: str = "") -> TooManyPatternsError:
        """A task does not know the options, so the driver raises the error again with a `hint`."""
        return cls(f"the search visits more than {limit:,.0f} patterns, the limit of --max-patterns. {hint}".rstrip())


def check_pattern_limit(pattern_count: float, limit: float) -> None:
    if pattern_count > limit:
        raise TooManyPatternsError.from_limit(limit)


class QuadraticRewritesError(MrfsmError):
    """The driver repeats the search with the f-list's ties permuted."""


class OverlapExceededError(MrfsmError):
    """The driver repeats the search on ranges with a longer overlap."""


def check_exact_length(pattern_length: int, max_exact_length: int) -> None:
    if pattern_length >= max_exact_length:
        raise OverlapExceededError("a frequent pattern can exceed the overlap between the ranges of a sequence")


class TimeLimitError(MrfsmError):
    """The run took longer than --timeout allows."""

    @classmethod
    def from_timeout(cls, timeout: object) -> TimeLimitError:
        return cls(f"no result within --timeout {timeout}. Raise it, raise -s, or lower -l or -g.")


class StorageError(MrfsmError):
    """A request to S3 or HDFS failed. A retry may succeed."""


class DryRun(MrfsmError):
    """Ends a run under --dry-run. The message is the plan."""

    exit_status = 0
