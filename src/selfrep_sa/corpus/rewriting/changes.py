"""What a writer is told to change. It leaves everything else as it is."""

from collections.abc import Collection
from typing import Any, Protocol

from selfrep_sa.base.arrays import I64

ValuePath = tuple[str | int, ...]
"""The keys and list indexes that lead to a value in a record. No steps: the record is itself the value."""

Ranges = list[tuple[int, int]]
"""Sorted, disjoint ranges of characters."""

Cuts = dict[ValuePath, Ranges]
"""The characters to remove from each string of one record."""


class Changes(Protocol):
    """The changes to one file. A writer calls `drop` or `cut` once for each touched record, in file order."""

    @property
    def touched(self) -> I64:
        """The sorted numbers of the records that lose text or are dropped."""

    @property
    def dropped(self) -> Collection[int]:
        """The numbers of the records that are dropped."""

    def drop(self, number: int, record: Any, source: str | None = None) -> None:
        """Take note of a dropped record. `source` is its text, if the file is JSON."""

    def cut(self, number: int, record: Any) -> Cuts:
        """Say what to remove from a record that stays."""


def without(text: str, ranges: Ranges) -> str:
    kept, reached = [], 0
    for start, end in ranges:
        kept.append(text[reached:start])
        reached = end
    return "".join([*kept, text[reached:]])


def ranges_within(ranges: Ranges, start: int, end: int) -> Ranges:
    """The parts of `ranges` that lie in `start:end`, counted from `start`."""
    return [(max(a, start) - start, min(b, end) - start) for a, b in ranges if a < end and b > start]


def by_first_step(cuts: Cuts) -> dict[Any, Cuts]:
    """Group cuts by the first step of their paths, and take that step off."""
    groups: dict[Any, Cuts] = {}
    for path, ranges in cuts.items():
        groups.setdefault(path[0], {})[path[1:]] = ranges
    return groups


def cut_record(value: Any, cuts: Cuts) -> Any:
    """A copy of a Python value without the cut text. Whatever is not cut is shared with the original."""
    if not cuts:
        return value
    if () in cuts:
        return without(value, cuts[()])
    copy = list(value) if isinstance(value, tuple) else value.copy()
    for step, below in by_first_step(cuts).items():
        copy[step] = cut_record(value[step], below)
    return tuple(copy) if isinstance(value, tuple) else copy
