"""Notes, errors and progress bars, all on standard error."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from selfrep_sa.base import progress
from selfrep_sa.views.wording import printable

if TYPE_CHECKING:
    from rich.progress import Progress


def attach() -> None:
    progress.notes.addHandler(_Notes())
    progress.notes.setLevel(logging.INFO)
    progress.notes.propagate = False
    if sys.stderr.isatty():
        progress.show_with(_bar)


def show_cursor() -> None:
    """A progress bar hides it. This takes no lock, so a signal handler may call it."""
    if os.isatty(2):
        os.write(2, b"\x1b[?25h\n")


def say(message: str) -> None:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)


class _Notes(logging.Handler):
    """Says each note once, though a file may be read twice: for its summaries and for its references."""

    def __init__(self) -> None:
        super().__init__()
        self._say_once = cache(say)

    def emit(self, record: logging.LogRecord) -> None:
        self._say_once(record.getMessage())


@cache
def _bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    return Progress(
        *columns, TimeElapsedColumn(), console=Console(stderr=True), transient=True, redirect_stdout=False
    )


@contextmanager
def _bar(description: str, total: int | None) -> Iterator[progress.Advance]:
    bars = _bars()
    task = bars.add_task(printable(description), total=total)
    bars.start()
    try:
        yield lambda amount: bars.advance(task, amount)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()
