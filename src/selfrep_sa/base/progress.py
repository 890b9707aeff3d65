"""Progress and notes of long jobs. The library only reports them, and the command line shows them."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

notes = logging.getLogger("selfrep_sa")


@contextmanager
def _silent(description: str, total: int | None) -> Iterator[Advance]:
    yield lambda amount: None


_display: Display = _silent


def show_with(display: Display) -> None:
    """Send all later progress to `display`."""
    global _display
    _display = display


def task(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Open a step of work; call the value with each amount done."""
    return _display(description, total)
