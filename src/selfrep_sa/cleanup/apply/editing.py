"""What the rows marked `cut` do to each record, and the log of it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np

from selfrep_sa.base.arrays import I64, distinct
from selfrep_sa.cleanup.apply.cutting import Cut, Span, cut_value
from selfrep_sa.cleanup.plan_file import Decisions
from selfrep_sa.corpus.documents import ROLES, Role
from selfrep_sa.corpus.layouts.cells import as_text
from selfrep_sa.corpus.layouts.fields import Field, dig, field_name, is_list
from selfrep_sa.corpus.layouts.places import Layout
from selfrep_sa.corpus.parts import Part

_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)
# Legal in JSON, but `str.splitlines` and some editors would break the line there.
_LINE_ENDS = re.compile("[\x85\u2028\u2029]")


@dataclass(frozen=True)
class Skipped:
    """A field that its cuts would have emptied, and that is therefore left as it was."""

    file: str
    record: int
    field: str


class Places:
    """All spans and drops, by source and record."""

    def __init__(self, decisions: Decisions):
        edits = decisions.cuts.values()
        spans = _with_rows([each.spans for each in edits], 6)
        drops = _with_rows([each.drops for each in edits], 2)
        # Of spans that start together the longest comes first, so the others are covered by it.
        self._spans = np.asfortranarray(spans[np.lexsort((-spans[:, 5], *spans[:, 4::-1].T))])
        self._drops = np.asfortranarray(drops[np.lexsort(drops.T[::-1])])

    def spans(self, source: int, role: Role) -> I64:
        """Rows of (record, item, start, end, row), sorted."""
        return _equal(_equal(self._spans, source), ROLES.index(role))

    def drops(self, source: int) -> dict[int, int]:
        """The first row that drops each record."""
        return dict(_equal(self._drops, source)[::-1].tolist())


def spans_by_item(spans: I64, record: int) -> dict[int, list[Span]]:
    found: dict[int, list[Span]] = {}
    for item, start, end, row in _equal(spans, record).tolist():
        found.setdefault(item, []).append(Span(start, end, row))
    return found


def _with_rows(tables: list[I64], width: int) -> I64:
    rows = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    return np.column_stack([np.concatenate([np.zeros((0, width), np.int64), *tables]), rows])


def _equal(table: I64, value: int) -> I64:
    """The rows of a sorted table that start with `value`, without it."""
    start, stop = table[:, 0].searchsorted((value, value + 1))
    return table[start:stop, 1:]


@dataclass
class Log:
    """removed.jsonl, and its totals."""

    decisions: Decisions
    file: IO[str] | None
    entries: list[dict[str, Any]] = field(default_factory=list)
    """Only where there is no file."""
    skipped: list[Skipped] = field(default_factory=list)
    cuts: int = 0
    characters: int = 0

    def __post_init__(self) -> None:
        self._rows = list(self.decisions.cuts.items())

    def write(self, row: int, entry: dict[str, Any]) -> None:
        id, edits = self._rows[row]
        entry |= {"reason": f"{edits.kind}: {edits.reason}", "row": id}
        if self.file is None:
            self.entries.append(entry)
            return
        line = _ENCODER.encode(entry)
        self.file.write(_LINE_ENDS.sub(lambda end: f"\\u{ord(end[0]):04x}", line) + "\n")


@dataclass(frozen=True, eq=False)
class Editor:
    """The `Edit` of one file."""

    part: Part
    layout: Layout
    spans: dict[Role, I64]
    drops: dict[int, int]
    ids: dict[int, str]
    log: Log

    @property
    def touched(self) -> I64:
        records = [self.spans[role][:, 0] for _, role in self.layout.texts]
        return distinct(np.fromiter(self.drops, np.int64), *records)

    def __call__(self, number: int, record: Any) -> dict[Field, Any] | None:
        file = self.part.origin.name
        where = {"file": file, "record": number, "id": self.ids.get(number)}
        if number in self.drops:
            self.log.write(
                self.drops[number],
                where | dict.fromkeys(("field", "start", "end", "text")) | {"dropped": record},
            )
            return None
        values = {}
        for path, role in self.layout.texts:
            name = field_name(path) if path else role
            value = dig(record, path)
            for item, spans in spans_by_item(self.spans[role], number).items():
                value, cuts = self._cut(value, role, item, spans)
                if not cuts:
                    self.log.skipped.append(Skipped(file, number, name))
                for cut in cuts:
                    values[path] = value
                    inside = {"item": list(cut.path)} if cut.path else {}
                    span = {"start": cut.start, "end": cut.end, "text": cut.text}
                    self.log.write(cut.row, where | {"field": name} | inside | span)
                    self.log.cuts += 1
                    self.log.characters += len(cut.text)
        return values

    def _cut(self, value: Any, role: Role, item: int, spans: list[Span]) -> tuple[Any, list[Cut]]:
        if self.part.lists(role) != "each" or not is_list(value):
            return cut_value(value, spans)
        place = list(_filled(value))[item]
        cleaned, cuts = cut_value(value[place], spans, (place,))
        return [*value[:place], cleaned, *value[place + 1 :]], cuts


def _filled(items: Any) -> Iterator[int]:
    return (place for place, item in enumerate(items) if as_text(item).strip())
