"""The `mrfsm` command group, and the mapping from exceptions to messages and exit codes."""

import shlex
from collections import UserDict
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from mrfsm.cli.console import write_stderr
from mrfsm.errors import DryRun, MissingOptionsError, MrfsmError
from mrfsm.signals import SignalInterrupt, raise_on_signals
from mrfsm.version import VERSION

_CONTEXT_SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 100}


class _LazyCommands(UserDict[str, Any]):
    """Maps names to modules of `commands/`, and imports one when its command is needed."""

    def __getitem__(self, name: str) -> Any:
        return getattr(import_module(f"mrfsm.cli.commands.{self.data[name]}"), f"run_{name}")


_COMMAND_NAMES = ("mine", "match", "rules", "compare", "variants", "stats", "explain", "hierarchy", "warmup")
_COMMANDS = _LazyCommands({name: name for name in _COMMAND_NAMES} | {"import": "imports"})


class _RootGroup(click.Group):
    def invoke(self, ctx: click.Context) -> None:
        # Click exits with status 1 on a broken pipe, but a consumer such as `head` may close it deliberately.
        with suppress(BrokenPipeError):
            super().invoke(ctx)


@click.group("mrfsm", cls=_RootGroup, commands=_COMMANDS, context_settings=_CONTEXT_SETTINGS)
@click.version_option(VERSION, prog_name="mrfsm")
def run_mrfsm() -> None:
    """Find the frequent patterns in sequences: clicks, logs, purchases, text or proteins.

    \b
    Example:
      mrfsm mine corpus.txt -s 20 -g 1 -l 5
    """


def run_command_line(arguments: Sequence[str]) -> int:
    """Return the exit code, or the negated number of the signal that interrupted the run."""
    try:
        with raise_on_signals():
            run_mrfsm.main(arguments, "mrfsm")
    except SystemExit as exit_request:
        return int(exit_request.code or 0)
    except SignalInterrupt as interrupt:
        return -interrupt.signal_number
    except DryRun as dry_run:
        click.echo(dry_run)
        return 0
    except MissingOptionsError as error:
        return _report_error(
            f"{error}{_format_suggested_command(arguments, error.suggested_arguments)}", error.exit_status
        )
    except MrfsmError as error:
        return _report_error(str(error), error.exit_status)
    except MemoryError:
        return _report_error("out of memory. Raise -s, or lower -l, -g or -j.")
    except OSError as error:
        return _report_error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        if {"-v", "--verbose"} & set(arguments):
            raise
        return _report_error(f"internal error ({error!r}). Please report it with the output of -v.")


def _format_suggested_command(arguments: Sequence[str], suggested_arguments: Sequence[str]) -> str:
    if not suggested_arguments:
        return ""
    index = arguments.index("--") if "--" in arguments else len(arguments)
    command = shlex.join(["mrfsm", *arguments[:index], *suggested_arguments, *arguments[index:]])
    return f"\nCheck that guess from the column names, then run:\n  {command}"


def _report_error(message: str, exit_code: int = 1) -> int:
    write_stderr(f"mrfsm: {message}\n")
    return exit_code
