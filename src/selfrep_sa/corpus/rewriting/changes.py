"""What a writer is told to change. It leaves everything else as it is."""

from collections.abc import Collection
from typing import Any, NamedTuple, Protocol

from selfrep_sa.base.arrays import I64

ValuePath = tuple[str | int, ...]
"""The keys and list indexes that lead to a value in a record. No steps: the record is itself the value."""

Ranges = list[tuple[int, int]]
"""Sorted, disjoint ranges of characters."""

Cuts = dict[ValuePath, Ranges]
"""The characters to remove from each string of one record."""


class FlatCuts(NamedTuple):
    """The cuts of records that lose only prose from top-level fields, sorted by record, field and start.

    Attributes:
        keys: The key of each field, by its number.
        records, fields: Where each cut is.
        starts, ends: Its offsets in the UTF-8 bytes of the field's value.
    """

    keys: dict[int, str]
    records: I64
    fields: I64
    starts: I64
    ends: I64


class Changes(Protocol):
    """The changes to one file. A writer calls `drop` or `cut` once for each touched record, in file order."""

    @property
    def touched(self) -> I64:
        """The sorted numbers of the records that lose text or are dropped."""

    @property
    def dropped(self) -> Collection[int]:
        """The numbers of the records that are dropped."""

    def drop(self, number: int, record: Any, source: str | None = None) -> None:
        """Take note of a dropped record. For JSON, `source` is its text, and `record` may be None."""

    def cut(self, number: int, record: Any) -> Cuts:
        """Say what to remove from a record that stays."""

    def flat_cuts(self, first: int, count: int) -> FlatCuts:
        """The cuts among `count` records from number `first` that can be made without parsing the record."""

    def made_flat_cuts(self, number: int, removed: list[str]) -> bool:
        """Take note, in place of `cut`, of what goes from such a record, as JSON strings; or else decline."""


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
