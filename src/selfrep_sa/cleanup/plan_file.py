"""The plan on disk: plan.json has the rows and their places, and plan.csv, which people edit, the actions."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from selfrep_sa.base.arrays import I64, Bool, distinct, is_among
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.fingerprints import checksum_of_value
from selfrep_sa.base.versioned_json import sealed, unsealed
from selfrep_sa.cleanup.plan import (
    END,
    FIELD,
    NO_DROPS,
    NO_SPANS,
    START,
    CleanupPlan,
    CutInContext,
    Edits,
    PlannedField,
    PlannedSource,
    PlanRow,
    proposed_losses,
    record_keys,
)
from selfrep_sa.cleanup.plan_table import PLAN_AGAIN, PLAN_CSV, read_actions, read_cells
from selfrep_sa.corpus.documents import ROLES
from selfrep_sa.corpus.sources import split_role
from selfrep_sa.corpus.what_was_read import WhatWasRead

FORMAT = 2
PLAN_JSON, REPORT_HTML = "plan.json", "report.html"
PLAN_FILES = PLAN_CSV, PLAN_JSON, REPORT_HTML

_OFFSET_BITS = 30
_COUNTS = "documents", "words", "outputs"


@dataclass(frozen=True)
class Decisions:
    """The rows to cut, by id, without the places that a row marked `keep` protects."""

    plan: CleanupPlan
    cuts: dict[str, Edits]

    @classmethod
    def of(cls, plan: CleanupPlan) -> Decisions:
        cuts = {row.id: row.edits for row in plan.rows if row.action == "cut"}
        kept = [row.edits for row in plan.rows if row.action == "keep"]
        return cls(plan, dict(zip(cuts, _sparing(list(cuts.values()), kept), strict=True)))

    @classmethod
    def read(cls, path: Path) -> Decisions:
        """`path` is the table of actions, or the folder that has it."""
        return cls.of(open_plan(path))

    @property
    def sources(self) -> tuple[PlannedSource, ...]:
        return self.plan.sources

    @property
    def undecided(self) -> int:
        """How many rows were left at `review`."""
        return self.plan.proposed["review"].rows

    @property
    def checksum(self) -> str:
        """Identifies the plan together with its actions, since a row's id holds a checksum of the plan."""
        return checksum_of_value([(row.id, row.action) for row in self.plan.rows])


def open_plan(path: str | os.PathLike[str]) -> CleanupPlan:
    """Read a saved plan back, with the actions that its plan.csv has now.

    Args:
        path: The plan's folder, or its plan.csv (or a workbook saved from it).

    Returns:
        The plan. A row that was deleted from plan.csv has the action "review".

    Raises:
        InputError: A file is missing or damaged, or plan.csv has an unknown id or action.

    Example:
        >>> path = selfrep_sa.save_plan(selfrep_sa.plan_cleanup("data/train.jsonl"), "saved-plan")
        >>> selfrep_sa.open_plan(path).rows[0].action
        'cut'
    """
    table = Path(path, PLAN_CSV) if Path(path).is_dir() else Path(path)
    if not table.is_file():
        raise InputError(f"{table}: no such file; `selfrep clean CORPUS -o DIR` writes DIR/{PLAN_CSV}")
    if table.suffix.lower() == ".json":
        raise InputError(f"{table} holds places, not actions; give the {PLAN_CSV} beside it")
    places = table.with_name(PLAN_JSON)
    if not places.is_file():
        raise InputError(f"{places} is missing; it says where to cut, and must lie beside the {PLAN_CSV}")
    with unsealed(places, FORMAT, PLAN_AGAIN) as content:
        if content["format"] == 1:
            content = _from_format_1(content, table)
        actions = read_actions(table, content["rows"])
        words = content["words"]
        rows = tuple(_row(id, actions.get(id, "review"), row, words) for id, row in content["rows"].items())
        return CleanupPlan(
            content["name"],
            content["records"],
            words,
            proposed_losses(rows, words),
            rows,
            tuple(_source(source, content["format"]) for source in content["sources"]),
            content["scraped_pages"],
            content["documents"],
            content["repeated_tokens"],
            WhatWasRead.from_dict(content["read"]),
            corpus=tuple(_moved(argument, table.parent) for argument in content["corpus"]),
            test=tuple(_moved(argument, table.parent) for argument in content["test"]),
            test_items=content.get("test_items"),
            contaminated=content.get("contaminated"),
        )


def plan_json(plan: CleanupPlan, folder: Path) -> str:
    """The content of plan.json. Paths are relative to `folder`, so that data and plan can move together."""
    rows = {
        row.id: {
            "kind": row.kind,
            "reason": row.reason,
            "text": row.text,
            "documents": row.documents,
            "words": row.words,
            "outputs": row.outputs,
            "roles": row.roles,
            "examples": [list(vars(example).values()) for example in row.examples],
            "spans": row.edits.spans.tolist(),
            "drops": row.edits.drops.tolist(),
        }
        for row in plan.rows
    }
    content = {
        "name": plan.name,
        "records": plan.records,
        "words": plan.words,
        "scraped_pages": plan.scraped_pages,
        "documents": plan.documents,
        "repeated_tokens": plan.repeated_tokens,
        "read": asdict(plan.read),
        "corpus": [_relative(argument, folder) for argument in plan.corpus],
        "test": [_relative(argument, folder) for argument in plan.test],
        "test_items": plan.test_items,
        "contaminated": plan.contaminated,
        "sources": [{k: v for k, v in asdict(source).items() if k != "format"} for source in plan.sources],
        "rows": rows,
    }
    return json.dumps(sealed(FORMAT, content), separators=(",", ":")) + "\n"


def _row(id: str, action: Any, saved: dict[str, Any], all_words: int) -> PlanRow:
    spans = np.array(saved["spans"], np.int64).reshape(-1, 6) if saved["spans"] else NO_SPANS
    drops = np.array(saved["drops"], np.int64).reshape(-1, 2) if saved["drops"] else NO_DROPS
    return PlanRow(
        id,
        action,
        saved["kind"],
        saved["text"],
        saved["documents"],
        len(spans) + len(drops),
        saved["words"],
        saved["words"] / all_words if all_words else 0.0,
        saved["outputs"],
        tuple(saved["roles"]),
        saved["reason"],
        tuple(CutInContext(*example) for example in saved["examples"]),
        Edits(saved["kind"], saved["reason"], spans, drops),
    )


def _source(saved: dict[str, Any], format: int) -> PlannedSource:
    fields = tuple(PlannedField(**field) for field in saved["fields"])
    return PlannedSource(saved["name"], saved["checksum"], saved["reading"], fields, format)


def _from_format_1(content: dict[str, Any], table: Path) -> dict[str, Any]:
    """Format 1 has one field for each role, and keeps the text and size of a row only in plan.csv."""
    for source in content["sources"]:
        names, sizes = source["fields"], source["text_bytes"]
        source["fields"] = [
            {"role": role, "name": names.get(role, ""), "text_bytes": sizes.get(role, 0)} for role in ROLES
        ]
    described = {cells["id"]: cells for _, cells in read_cells(table, ("text", *_COUNTS))}
    for id, row in content["rows"].items():
        cells = described.get(id, {})
        row |= {name: int(cell) if (cell := cells.get(name, "")).isdecimal() else 0 for name in _COUNTS}
        roles = [ROLES[role] for role in sorted({span[FIELD] for span in row["spans"]})]
        row |= {"text": cells.get("text", ""), "roles": roles, "examples": []}
    unknown: dict[str, Any] = dict.fromkeys(("records", "documents", "words", "scraped_pages"), 0)
    unknown |= {"repeated_tokens": {}, "read": {}, "corpus": [], "test": []}
    return content | unknown | {"name": content["sources"][0]["name"]}


def _with_path(argument: str, change: Callable[[str], object]) -> str:
    """Change the local path in an argument. Its role prefix stays, and so does a remote address."""
    role, path = split_role(argument)
    return argument if ":/" in path else f"{role}=" * bool(role) + str(change(path))


def _relative(argument: str, folder: Path) -> str:
    return _with_path(argument, lambda path: os.path.relpath(path, folder.resolve()))


def _moved(argument: str, folder: Path) -> str:
    return _with_path(argument, lambda path: os.path.normpath(folder.resolve() / path))


def _sparing(cuts: Sequence[Edits], kept: Sequence[Edits]) -> Sequence[Edits]:
    """The cuts without the spans that overlap a kept span, and without the drops of kept records."""
    if not cuts or not kept:
        return cuts
    spans, drops = np.concatenate([e.spans for e in cuts]), np.concatenate([e.drops for e in cuts])
    spared = _overlapping(spans, np.concatenate([e.spans for e in kept]))
    saved = is_among(record_keys(drops), distinct(record_keys(np.concatenate([e.drops for e in kept]))))
    if not spared.any() and not saved.any():
        return cuts
    return [
        replace(edits, spans=edits.spans[~own_spans], drops=edits.drops[~own_drops])
        for edits, own_spans, own_drops in zip(
            cuts,
            np.split(spared, np.cumsum([len(e.spans) for e in cuts])[:-1]),
            np.split(saved, np.cumsum([len(e.drops) for e in cuts])[:-1]),
            strict=True,
        )
    ]


def _overlapping(spans: I64, others: I64) -> Bool:
    """Which of `spans` share a byte with any of `others`."""
    both = np.concatenate([spans, others])
    order = np.lexsort(both[:, :START].T)
    documents = np.empty(len(both), np.int64)
    documents[order] = np.cumsum(np.diff(both[order, :START], axis=0, prepend=-1).any(axis=1))
    starts, ends = (documents << _OFFSET_BITS | both[:, column] for column in (START, END))
    count = len(spans)
    begun = np.sort(starts[count:]).searchsorted(ends[:count])
    return begun > np.sort(ends[count:]).searchsorted(starts[:count], "right")
