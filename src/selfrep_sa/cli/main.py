"""The entry point: the list of commands, and how a run ends."""

import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from typing import Any

import typer
from typer.core import TyperCommand

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.safe_output import discard_unfinished
from selfrep_sa.base.version import __version__
from selfrep_sa.cli import stderr
from selfrep_sa.cli.audit import audit
from selfrep_sa.cli.clean import clean
from selfrep_sa.cli.demo import demo
from selfrep_sa.cli.explain import explain
from selfrep_sa.cli.finetune import finetune
from selfrep_sa.cli.generate import generate
from selfrep_sa.cli.index import index, info, verify
from selfrep_sa.cli.profile import profile
from selfrep_sa.cli.regress import regress
from selfrep_sa.cli.repeats import repeats
from selfrep_sa.cli.score import score
from selfrep_sa.cli.serve import serve
from selfrep_sa.cli.study import study
from selfrep_sa.cli.trace import trace

_INTERRUPTED = 130
_SEVERAL_VALUES = ("--train", "--test")
_WITH_MANY_RESULTS = ("audit", "explain", "trace")  # They all live to the end, so there is none to collect.


class _Command(TyperCommand):
    """In `audit OUTPUTS --train a b`, as a shell pattern gives it, `b` is training data and not a system.

    That holds only if the command has its own argument already, or needs none, as `explain` does.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not args or (args[0].startswith(("--", "-o")) and self.name != "explain"):
            return super().parse_args(ctx, args)
        repeatable = [name for option in self.params if option.multiple for name in option.opts]
        spread: list[str] = []
        for argument in args:
            option = spread[-2] if len(spread) > 1 else ""
            further = option in _SEVERAL_VALUES and option in repeatable and not argument.startswith("-")
            spread += [option, argument] if further else [argument]
        return super().parse_args(ctx, spread)


app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Find and trace": [audit, explain, demo, trace, score, repeats, serve],
    "Profile, clean and index": [profile, clean, index, info, verify],
    "Run the study": [finetune, generate, study, regress],
}
for panel, commands in COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=panel, cls=_Command)(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"selfrep {__version__}")
        raise typer.Exit


@app.callback()
def _selfrep(
    version: bool = typer.Option(False, "--version", callback=_show_version, help="Show the version."),
) -> None:
    """Find the phrases a summarizer repeats, trace them to its training data, and clean them out."""


def _interrupt(number: int, frame: object) -> None:
    """Leave at once: every command survives a kill.

    A KeyboardInterrupt could land in a library's callback, and be lost, or inside a lock, and hang the exit.
    """
    try:
        discard_unfinished()
        stderr.show_cursor()
    finally:
        os._exit(_INTERRUPTED)


def _tune_interpreter() -> None:
    """Settings for the whole process, which the library may not make in somebody else's program."""
    # Importing numba makes many long-lived objects; collecting among them is a fifth of a short run.
    gc.set_threshold(200_000, 20, 20)
    if sys.argv[1:2] and sys.argv[1] in _WITH_MANY_RESULTS:
        gc.disable()
    # Once it has freed a block this large, glibc reuses smaller ones, and stops mapping each one afresh.
    bytes(31 << 20)


def main() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    _tune_interpreter()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    stderr.attach()
    try:
        try:
            app(prog_name="selfrep")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except OSError as error:
        stderr.say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        sys.exit(2)
    except InputError as error:
        stderr.say(f"error: {error}")
        sys.exit(2)
    except MemoryError:
        stderr.say(
            "error: out of memory; for a large corpus, run `selfrep index --memory SIZE` and use the index"
        )
        sys.exit(1)
    finally:
        gc.freeze()
