"""plan.csv: the table of a plan's rows, as we write it and as spreadsheets save it."""

from __future__ import annotations

import csv
import io
from collections.abc import Container, Iterator, Mapping, Sequence
from pathlib import Path

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.safe_output import atomic
from selfrep_sa.cleanup.plan import ACTIONS, Action, CleanupPlan
from selfrep_sa.corpus.locations.files import File
from selfrep_sa.views.tables import to_csv
from selfrep_sa.views.wording import printable, shortened

PLAN_CSV = "plan.csv"
PLAN_AGAIN = "run `selfrep clean` without --apply to make the plan again"

COLUMNS = ["id", "action", "kind", "text", "documents", "occurrences", "words", "outputs", "roles", "reason"]
_CELL_CHARACTERS = 2000
_BOM = "\ufeff"
_SEPARATORS = ",;\t|"
_MOST_SPLICED = 10
_HEADER_WITHIN = 20
_HEADER_CHARACTERS = 1 << 14


def plan_csv(plan: CleanupPlan) -> str:
    """The content of plan.csv. Without its byte order mark, Excel would read it in the local code page."""
    rows = (
        (
            *(row.id, row.action, row.kind, _cell(row.text), row.documents, row.occurrences),
            *(row.words, row.outputs or "", " ".join(row.roles), _cell(row.reason)),
        )
        for row in plan.rows
    )
    return _BOM + to_csv(COLUMNS, rows).removeprefix(_BOM)


def read_actions(path: Path, ids: Container[str] | None = None) -> dict[str, Action]:
    """The action of each row that the table lists. With `ids`, any other id is an error."""
    actions: dict[str, Action] = {}
    for record, cells in read_cells(path):
        id, action = cells["id"], cells["action"]
        if ids is not None and id not in ids:
            raise InputError(
                f"{path}, record {record}: {id[:40]!r} is not an id of the plan.json beside it; "
                "keep the two files of one run together, and leave the ids as they are"
            )
        if action not in ACTIONS:
            raise InputError(
                f"{path}, record {record}: the action is {action[:40]!r}; write cut, review or keep"
            )
        if actions.setdefault(id, action) != action:
            raise InputError(f"{path}, record {record}: {id} has two different actions; remove one row")
    return actions


def read_cells(path: Path, extra: Sequence[str] = ()) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's number, its id and action in lower case, and those `extra` columns that the table has."""
    sheet = _Sheet(path)
    id, action = sheet.columns["id"], sheet.columns["action"]
    others = {name: sheet.columns[name] for name in extra if name in sheet.columns}
    for record, row in enumerate(sheet.body, 1):
        cells = {"id": row[id].strip().lower(), "action": row[action].strip().lower()}
        if cells["id"] or cells["action"]:
            for name, column in others.items():
                cells[name] = row[column].encode(errors="surrogateescape").decode(errors="replace")
            yield record, cells


def save_actions(path: Path, actions: Mapping[str, Action]) -> None:
    """Change these rows' actions in the table as it is now, and leave all other cells as they are.

    A row that was deleted from the table is added at its end.
    """
    if path.suffix.lower() == ".xlsx":
        raise InputError(f"{path} is a workbook, whose actions cannot be saved; open the {PLAN_CSV} instead")
    if len(actions) <= _MOST_SPLICED and (spliced := _spliced(path.read_bytes(), actions)):
        with atomic(path) as temporary:
            temporary.write_bytes(spliced)
        return
    sheet = _Sheet(path)
    id, action = sheet.columns["id"], sheet.columns["action"]
    missing = dict(actions)
    for row in sheet.body:
        if (key := row[id].strip().lower()) in actions:
            row[action] = actions[key]
            missing.pop(key, None)
    for key, chosen in missing.items():
        sheet.body.append([{id: key, action: chosen}.get(column, "") for column in range(sheet.width)])
    with (
        atomic(path) as temporary,
        temporary.open("w", encoding=sheet.encoding, errors="surrogateescape", newline="") as file,
    ):
        csv.writer(file, delimiter=sheet.separator).writerows(sheet.head + sheet.body)


def _spliced(data: bytes, actions: Mapping[str, Action]) -> bytes | None:
    """Replace a few actions in the bytes of a table, which is ten times as fast as parsing it.

    Return None unless the table starts with id and action, and each id is in it once, at a row's start.
    """
    if not data.removeprefix(_BOM.encode()).startswith(b"id,action,"):
        return None
    for id, action in actions.items():
        cell = f"{id},".encode()
        before, _, after = data.partition(b"\n" + cell)
        old, _, rest = after.partition(b",")
        in_quotes = before.count(b'"') % 2
        if old.decode(errors="replace") not in ACTIONS or in_quotes or data.count(cell) > 1:
            return None
        data = b"".join([before, b"\n", cell, action.encode(), b",", rest])
    return data


class _Sheet:
    """The cells of a table of actions: `head` ends with the header, and `body` is as wide as that.

    Spreadsheets save CSV in the local code page. Ids and actions are ASCII in all of them, so other bytes
    are carried along undecoded.
    """

    def __init__(self, path: Path):
        self.separator, self.encoding = ",", "utf-8"
        rows = _workbook_rows(path) if path.suffix.lower() == ".xlsx" else self._text_rows(path)
        header = _header_row(rows)
        if header is None:
            raise InputError(f"{path} lacks the columns id and action; restore its header, or {PLAN_AGAIN}")
        self.head, self.body, self.width = rows[: header + 1], rows[header + 1 :], len(rows[header])
        self.columns = {name.strip().lower(): column for column, name in enumerate(rows[header])}
        for row in self.body:
            row += [""] * (self.width - len(row))

    def _text_rows(self, path: Path) -> list[list[str]]:
        data = path.read_bytes()
        marked = (name for name in ("utf-8-sig", "utf-16") if data.startswith("".encode(name)))
        self.encoding = next(marked, "utf-8")
        try:
            text = data.decode(self.encoding, "surrogateescape")
            for separator in _SEPARATORS:
                top = csv.reader(io.StringIO(text[:_HEADER_CHARACTERS], newline=""), delimiter=separator)
                if _header_row(list(top)) is not None:
                    self.separator = separator
                    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True))
        except (csv.Error, UnicodeError) as error:
            raise InputError(f"{path} is not a sound table ({error}); save it again as CSV") from None
        return []


def _workbook_rows(path: Path) -> list[list[str]]:
    table = File(str(path), path).open({"field": ("id", "action")})
    names = list(table.sample[0]) if table.sample else []
    batches = table.rows([(name,) for name in names]) if names else ()
    return [names, *([*row] for rows in batches for row in zip(*rows.columns.values(), strict=True))]


def _header_row(rows: list[list[str]]) -> int | None:
    names = ({cell.strip().lower() for cell in row} for row in rows[:_HEADER_WITHIN])
    return next((number for number, found in enumerate(names) if found >= {"id", "action"}), None)


def _cell(text: str) -> str:
    return printable(shortened(text, _CELL_CHARACTERS))
