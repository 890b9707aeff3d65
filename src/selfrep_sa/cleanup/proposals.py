"""What each search hands to the plan: places to cut, or records to drop."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selfrep_sa.base.arrays import I64, Bool
from selfrep_sa.cleanup.plan import Action

Table = NDArray[Any]
"""A structured array."""

CUT = np.dtype([("document", np.int64), ("start", np.int32), ("end", np.int32), ("words", np.int32)])
"""Some text of a document of the index. `start` and `end` count the document's bytes."""

_OFFSET_BITS = 30


@dataclass(frozen=True, eq=False)
class Proposal:
    """A row of the plan before it has an id. Without a `text`, it is shown as its first place or record."""

    kind: str
    action: Action
    text: str | None
    reason: str
    cuts: Table = field(default_factory=lambda: np.zeros(0, CUT))
    records: I64 = field(default_factory=lambda: np.zeros(0, np.int64))
    """Places in the table of records."""
    outputs: int = 0
    lead: int = 0
    """Above 0 for a row that was asked for. These rows come first, in ascending order of this number."""


def table_of(dtype: np.dtype, **columns: Any) -> Table:
    table = np.empty(len(next(iter(columns.values()))), dtype)
    for name in dtype.names or ():
        table[name] = columns[name]
    return table


def cuts_of(table: Table) -> Table:
    """The columns of `CUT`, from a table that has more."""
    return table_of(CUT, **{name: table[name] for name in CUT.names or ()})


def positions(table: Table, column: str) -> I64:
    """Each row's `start` or `end`, as a number that orders the bytes of all documents."""
    return (table["document"] << _OFFSET_BITS) + table[column]


class Covered:
    """The bytes that some cuts cover, to which more can be added."""

    def __init__(self, cuts: Table):
        self._starts, self._ends = (np.sort(positions(cuts, side)) for side in ("start", "end"))

    def add(self, cuts: Table) -> None:
        more = Covered(cuts)
        self._starts = np.insert(self._starts, self._starts.searchsorted(more._starts), more._starts)
        self._ends = np.insert(self._ends, self._ends.searchsorted(more._ends), more._ends)

    def touches(self, table: Table) -> Bool:
        """Which rows of `table` have a covered byte."""
        begun = self._starts.searchsorted(positions(table, "end"))
        return begun > self._ends.searchsorted(positions(table, "start"), "right")


def overlapping(table: Table, others: Table) -> Bool:
    """Which rows of `table` share a byte with any of `others`."""
    return Covered(others).touches(table)


def all_cuts(proposals: list[Proposal]) -> Table:
    return np.concatenate([np.zeros(0, CUT), *(proposal.cuts for proposal in proposals)], dtype=CUT)
