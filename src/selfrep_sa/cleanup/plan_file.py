"""The plan on disk: plan.json has the places, and plan.csv, which people edit, the actions."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.versioned_json import sealed, unsealed
from selfrep_sa.cleanup.plan import ACTIONS, CleanupPlan, Edits, PlannedSource
from selfrep_sa.corpus.files import File
from selfrep_sa.corpus.formats.delimited import DelimitedTable
from selfrep_sa.corpus.formats.table import Table
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.streams import Stream

FORMAT = 1
PLAN_CSV, PLAN_JSON, REPORT_HTML = PLAN_FILES = "plan.csv", "plan.json", "report.html"

_COLUMNS = ("id", "action")
_PLAN_AGAIN = "run `selfrep clean` without --apply to make the plan again"


@dataclass(frozen=True)
class Decisions:
    """The rows to cut, by id, and how many were left at `review`."""

    sources: tuple[PlannedSource, ...]
    cuts: dict[str, Edits]
    undecided: int

    @classmethod
    def of(cls, plan: CleanupPlan) -> Decisions:
        cuts = {row.id: row.edits for row in plan.rows if row.action == "cut"}
        return cls(plan.sources, cuts, sum(row.action == "review" for row in plan.rows))

    @classmethod
    def read(cls, path: Path) -> Decisions:
        """`path` is the table of actions, or the folder that has it."""
        path = path / PLAN_CSV if path.is_dir() else path
        if not path.is_file():
            raise InputError(f"{path}: no such file; `selfrep clean CORPUS -o DIR` writes DIR/{PLAN_CSV}")
        if path.suffix.lower() == ".json":
            raise InputError(f"{path} holds places, not actions; give the {PLAN_CSV} beside it")
        sources, edits = _read_places(path.with_name(PLAN_JSON))
        actions: dict[str, str] = {}
        for record, id, action in _read_actions(path):
            if id not in edits:
                raise InputError(
                    f"{path}, record {record}: {id[:40]!r} is not an id of the {PLAN_JSON} beside it; "
                    "keep the two files of one run together, and leave the ids as they are"
                )
            if action not in ACTIONS:
                raise InputError(
                    f"{path}, record {record}: the action is {action[:40]!r}; write cut, review or keep"
                )
            if actions.setdefault(id, action) != action:
                raise InputError(f"{path}, record {record}: {id} has two different actions; remove one row")
        cuts = {id: each for id, each in edits.items() if actions.get(id) == "cut"}
        return cls(sources, cuts, list(actions.values()).count("review"))


def places_json(plan: CleanupPlan) -> str:
    rows = {
        row.id: {
            "kind": row.kind,
            "reason": row.reason,
            "spans": row.edits.spans.tolist(),
            "drops": row.edits.drops.tolist(),
        }
        for row in plan.rows
    }
    content = sealed(FORMAT, {"sources": [*map(asdict, plan.sources)], "rows": rows})
    return json.dumps(content, separators=(",", ":")) + "\n"


def _read_places(path: Path) -> tuple[tuple[PlannedSource, ...], dict[str, Edits]]:
    if not path.is_file():
        raise InputError(f"{path} is missing; it says where to cut, and must lie beside the {PLAN_CSV}")
    with unsealed(path, FORMAT, _PLAN_AGAIN) as content:
        edits = {
            id: Edits(
                row["kind"],
                row["reason"],
                np.array(row["spans"], np.int64).reshape(-1, 6),
                np.array(row["drops"], np.int64).reshape(-1, 2),
            )
            for id, row in content["rows"].items()
        }
        return tuple(PlannedSource(**source) for source in content["sources"]), edits


class _AnyCodePage(Stream):
    """Spreadsheets save CSV in the local code page. The two columns that we read are ASCII in all of them."""

    def _read(self, path: Path | str | None) -> Iterator[bytes]:
        return (chunk.decode(errors="replace").encode() for chunk in super()._read(path))


def _read_actions(path: Path) -> Iterator[tuple[int, str, str]]:
    reading: ReadOptions = {"field": _COLUMNS}
    table: Table
    if path.suffix.lower() == ".xlsx":
        table = File(str(path), path).open(reading)
    else:
        table = DelimitedTable(_AnyCodePage(str(path), path), ",", reading)
    names = {name.casefold(): name for name in (table.sample[0] if table.sample else ())}
    if not names.keys() >= set(_COLUMNS):
        raise InputError(f"{path} lacks the columns id and action; restore its header, or {_PLAN_AGAIN}")
    for rows in table.rows([(names[column],) for column in _COLUMNS]):
        for record, id, action in zip(rows.records.tolist(), *rows.columns.values(), strict=True):
            if id.strip() or action.strip():
                yield record, id.strip().lower(), action.strip().lower()
