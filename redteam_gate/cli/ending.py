"""How a command begins and ends, for the command line and the action alike."""

import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, NoReturn

import click

from redteam_gate.errors import GateError

if TYPE_CHECKING:
    from redteam_gate.gate.result import Result

NO_VERDICT = 3


class CommandResult(NamedTuple):
    """How a command ended: with a result, a problem, or both."""

    exit_code: int
    result: "Result | None" = None
    problem: str = ""
    signalled: bool = False


def prepare_process() -> None:
    # Start-up allocates much and frees nothing, so frequent collections only cost time. They must
    # soon reach older objects, though: each adaptive attack outlives a few, and leaves cycles.
    gc.freeze()
    gc.set_threshold(50_000, 1, 1)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def run_command(
    command: Callable[[], "Result | None"], *, report_only: bool = False
) -> CommandResult:
    """Run the command and print how it went. Only a verdict of fail exits 1."""
    # These load the config's libraries, which is quicker after `prepare_process`.
    from redteam_gate.gate.masked_errors import masked_errors
    from redteam_gate.reports.text import safe_for_log

    _on_signals(_interrupt)
    try:
        with masked_errors():
            try:
                result = command()
            finally:
                _on_signals(signal.SIG_IGN)
        ending = CommandResult(
            result.verdict.exit_code(report_only) if result is not None else 0, result
        )
    except KeyboardInterrupt as stop:
        ending = CommandResult(
            NO_VERDICT, getattr(stop, "result", None), "Stopped by a signal.", True
        )
    except GateError as error:
        ending = CommandResult(error.exit_code, problem=str(error))
    except BrokenPipeError:
        ending = CommandResult(NO_VERDICT)
    except Exception as error:  # Masking itself failed, so the error's text cannot be shown.
        ending = CommandResult(
            NO_VERDICT, problem=f"The gate itself failed: {type(error).__name__}."
        )

    with suppress(OSError):  # A closed log must not change the exit code.
        if ending.result is not None:
            click.echo(ending.result.console)
        if ending.problem:
            click.echo(
                f"{click.style('Error:', fg='red')} {safe_for_log(ending.problem)}", err=True
            )
        elif ending.result is not None and ending.exit_code != ending.result.exit_code:
            click.echo("Exiting with 0, because this run only reports.")
    return ending


def leave(exit_code: int) -> NoReturn:
    try:
        sys.stdout.flush()
    except OSError:
        # Python would try again on its way out, and then exit with 120.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()  # Or Python would search all that the run left for cycles, only to exit.
    sys.exit(exit_code)


def _interrupt(*_: object) -> None:
    # A CI runner follows SIGINT with SIGTERM, which must not cut the reports short.
    _on_signals(signal.SIG_IGN)
    raise KeyboardInterrupt


def _on_signals(handler: Callable[..., None] | signal.Handlers) -> None:
    signal.signal(signal.SIGINT, handler)
    signal.signal(signal.SIGTERM, handler)
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # As under nohup.
        signal.signal(signal.SIGHUP, handler)
