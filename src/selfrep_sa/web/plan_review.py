"""A plan under review. Its plan.csv is the only record of the decisions, and others may edit it meanwhile."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from selfrep_sa.base.arrays import I64
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.fingerprints import checksum_of_chunks
from selfrep_sa.base.threads import cached_property
from selfrep_sa.cleanup.plan import ACTIONS, Action, CleanupPlan, Loss, PlanRow
from selfrep_sa.cleanup.plan_file import open_plan
from selfrep_sa.cleanup.plan_table import read_actions, save_actions
from selfrep_sa.web.lists import Searchable

ORDERS = {"words": "Most words", "documents": "Most documents", "outputs": "Most outputs"}
"""The fields of a row that the list can be sorted by, with their labels."""

_UNDO_STEPS = 200


@dataclass(frozen=True)
class Outcome:
    """What became of a decision: how many rows it changed, and how many it left because of a later edit."""

    changed: int
    left_alone: int
    first: str | None
    """The id of the first row that changed."""


class PlanReview:
    """The rows of a saved plan with their present actions. Hold `lock` while using it."""

    def __init__(self, table: Path):
        self.table = table
        self.lock = threading.RLock()
        self._stamp = self._table_stamp()
        self.plan: CleanupPlan = open_plan(table)
        self._numbers = {row.id: number for number, row in enumerate(self.plan.rows)}
        self._actions = np.array([ACTIONS.index(row.action) for row in self.plan.rows], np.int8)
        self._kinds = np.array([row.kind for row in self.plan.rows], str)
        self._losses = dict(self.plan.proposed)
        self._history: list[tuple[dict[str, Action], Action]] = []
        self.kinds: list[str] = list(dict.fromkeys(self._kinds.tolist()))

    def refresh(self) -> None:
        """Take in the edits that another program has saved. A row that it deleted awaits review."""
        stamp = self._table_stamp()
        if stamp != self._stamp:
            saved = read_actions(self.table, self._numbers)
            self._set({id: saved.get(id, "review") for id in self._numbers})
            self._stamp = stamp

    @property
    def version(self) -> str:
        """A checksum of all the actions, by which a page says which state it has shown."""
        return checksum_of_chunks([self._actions.tobytes()])

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def row(self, number: int) -> PlanRow:
        return replace(self.plan.rows[number], action=ACTIONS[self._actions[number]])

    def number_of(self, id: str) -> int:
        if id not in self._numbers:
            raise InputError(f"{self.table} has no row {id[:40]!r}")
        return self._numbers[id]

    def action_of(self, id: str) -> Action:
        return ACTIONS[self._actions[self.number_of(id)]]

    def count(self, action: Action) -> int:
        return int((self._actions == ACTIONS.index(action)).sum())

    def loss(self, action: Action) -> Loss:
        if action not in self._losses:
            rows = [self.plan.rows[number] for number in self.matching(action=action).tolist()]
            self._losses[action] = Loss.of(rows, self.plan.words)
        return self._losses[action]

    def matching(
        self,
        action: Action | None = None,
        kind: str | None = None,
        phrase: str = "",
        order: str | None = None,
    ) -> I64:
        """Return the numbers of the rows that pass the filters. `phrase` is sought in the text and reason."""
        kept = np.ones(len(self._actions), bool)
        if action:
            kept &= self._actions == ACTIONS.index(action)
        if kind:
            kept &= self._kinds == kind
        if phrase:
            kept &= self._searched.having(phrase)
        numbers = np.flatnonzero(kept)
        if order is None:
            return numbers
        sizes = np.array([getattr(row, order) for row in self.plan.rows], np.int64)
        return numbers[np.argsort(-sizes[numbers], kind="stable")]

    def decide(self, seen: Mapping[str, Action], action: Action) -> Outcome:
        """Give rows an action and save it. A row that no longer has the action it was `seen` with is left."""
        now = {id: self.action_of(id) for id in seen}
        before = {id: old for id, old in now.items() if old == seen[id] != action}
        if before:
            self._save(dict.fromkeys(before, action))
            self._history = [*self._history[-_UNDO_STEPS + 1 :], (before, action)]
        edited = sum(old not in (seen[id], action) for id, old in now.items())
        return Outcome(len(before), edited, next(iter(before), None))

    def undo(self) -> Outcome:
        """Take back the last decision, but for the rows that were edited since."""
        if not self._history:
            raise InputError("there is nothing to undo")
        before, action = self._history[-1]
        restored = {id: old for id, old in before.items() if self.action_of(id) == action}
        self._save(restored)
        self._history.pop()
        return Outcome(len(restored), len(before) - len(restored), next(iter(restored), None))

    def _save(self, actions: Mapping[str, Action]) -> None:
        save_actions(self.table, actions)
        self._stamp = self._table_stamp()
        self._set(actions)

    def _set(self, actions: Mapping[str, Action]) -> None:
        numbers = [self._numbers[id] for id in actions]
        old, new = self._actions[numbers], np.array([*map(ACTIONS.index, actions.values())], np.int8)
        for code in np.union1d(old[old != new], new[old != new]):
            self._losses.pop(ACTIONS[code], None)
        self._actions[numbers] = new

    def _table_stamp(self) -> tuple[int, ...]:
        if not self.table.is_file():
            raise InputError(f"{self.table}: no such file; `selfrep clean CORPUS -o DIR` writes it")
        status = self.table.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    @cached_property
    def _searched(self) -> Searchable:
        return Searchable([f"{row.id} {row.text} {row.reason}" for row in self.plan.rows])
