"""The plan: what `clean` proposes, and where each proposal would cut."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from selfrep_sa.base.arrays import I64
from selfrep_sa.base.errors import InputError
from selfrep_sa.cleanup.proposals import Action, Kind
from selfrep_sa.corpus.documents import Role
from selfrep_sa.views.result import NOT_IN_JSON, Result

ACTIONS: tuple[Action, ...] = get_args(Action)


@dataclass(frozen=True)
class Excerpt:
    """`text` is what would go, between the text around it."""

    file: str
    record: int
    field: str
    before: str
    text: str
    after: str


@dataclass(frozen=True, eq=False)
class Edits:
    """What one row does to the data."""

    kind: Kind
    reason: str
    spans: I64
    """Rows of (source, role, record, item, start, end); offsets count the UTF-8 bytes of the document."""
    drops: I64
    """Rows of (source, record); for parallel files, the record of the first."""


@dataclass(frozen=True)
class PlanRow:
    id: str
    action: Action
    kind: Kind
    text: str
    documents: int
    """Those that it would cut; or the records that it would drop."""
    occurrences: int
    words: int
    """The loss if it is applied."""
    share: float
    """Of all words."""
    outputs: int
    """How many audited outputs repeat a phrase of it."""
    roles: tuple[Role, ...]
    reason: str
    examples: tuple[Excerpt, ...]
    edits: Edits = field(repr=False, compare=False, metadata=NOT_IN_JSON)


@dataclass(frozen=True)
class PlannedSource:
    """How to know the data again, and how it was read."""

    name: str
    checksum: str
    reading: dict[str, Any]
    fields: dict[Role, str]
    text_bytes: dict[Role, int]


@dataclass(frozen=True)
class Loss:
    """What all the rows with one action would remove; records that several name count once."""

    rows: int
    words: int
    share: float
    records_dropped: int


@dataclass(frozen=True)
class CleanupPlan(Result):
    name: str
    records: int
    words: int
    proposed: dict[Action, Loss]
    rows: tuple[PlanRow, ...] = field(repr=False)
    sources: tuple[PlannedSource, ...] = field(repr=False, metadata=NOT_IN_JSON)

    def with_actions(self, actions: Mapping[str, Action]) -> CleanupPlan:
        """The same plan with other actions for the rows of these ids."""
        ids = {row.id for row in self.rows}
        for id, action in actions.items():
            if id not in ids or action not in ACTIONS:
                raise InputError(
                    f"{id!r}: {action!r} is not a row of this plan with one of {', '.join(ACTIONS)}"
                )
        return replace(
            self, rows=tuple(replace(row, action=actions.get(row.id, row.action)) for row in self.rows)
        )
