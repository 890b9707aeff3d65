"""Making very many small result objects."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields, make_dataclass
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the cycle collector, which would take a third of the time of making many small results."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def instances(kind: type[T], *columns: Iterable[Any]) -> list[T]:
    """`list(map(kind, *columns))` for a frozen dataclass without `__post_init__`, three times as quickly.

    Freezing makes each assignment a function call. So the objects are made unfrozen, and then change class.
    """
    made: list[Any] = list(map(_unfrozen(kind), *columns))  # type: ignore[arg-type]
    for each in made:
        each.__class__ = kind
    return made


@cache
def _unfrozen(kind: Any) -> type:
    return make_dataclass(kind.__name__, [field.name for field in fields(kind)], repr=False, eq=False)
