"""From the columns of consecutive records to their documents."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import I64, Bool
from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.documents import ROLES, Documents, Role
from selfrep_sa.corpus.formats.table import Rows
from selfrep_sa.corpus.layouts.cells import NAME, CellError, Column, column_texts, texts_of
from selfrep_sa.corpus.layouts.fields import Field, field_name
from selfrep_sa.corpus.layouts.places import Layout, TextField, is_negative, turn_places
from selfrep_sa.corpus.layouts.turns import TOOLS, tool_text
from selfrep_sa.corpus.options import Lists
from selfrep_sa.text.texts import Texts


class Group(NamedTuple):
    """The documents of a batch that share a field name and a role."""

    field: str
    role: Role
    side: bool
    texts: Texts
    rows: I64 | None
    """The row of each document; None if each row has one."""
    turns: I64 | None

    def documents(self, records: Documents, negative: Bool) -> Documents:
        """With the numbers, ids and metadata of their records. `negative` marks the rows with bad answers."""
        if self.rows is not None:
            records, negative = records.take(self.rows), negative[self.rows]
        rejected = negative if self.role == "target" and negative.any() else None
        return replace(
            records,
            field=self.field,
            role=self.role,
            texts=self.texts,
            turns=self.turns,
            rejected=rejected,
            side=self.side,
        )


@dataclass(frozen=True, eq=False)
class Batch:
    """Consecutive records of one file."""

    file: str
    rows: Rows

    def texts(self, field: Field, lists: Lists | None = "join") -> tuple[Texts, I64 | None]:
        """A field's texts; and the row of each, if there are more texts than rows."""
        column = self.rows.column(field)
        if not isinstance(column, list | Texts):
            from selfrep_sa.corpus.layouts.arrow_columns import texts_or_values

            column = texts_or_values(column, joined=lists == "join" and field != TOOLS)
        try:
            if field == TOOLS and isinstance(column, list):
                column = [*map(tool_text, column)]
            return column_texts(column, lists)
        except CellError as error:
            place = f"{self.file}, record {self.rows.records[error.row]}"
            cause = str(error).replace(NAME, field_name(field))
            raise InputError(f"{place}: {field_name(field)!r} holds {cause}") from None

    def documents(self, layout: Layout, ids: Texts | None, metadata: dict[str, Texts]) -> list[Documents]:
        """The documents of each text field, and of each role in a field of turns."""
        numbers = self.rows.records
        records = Documents(self.file, "", "text", Texts.empty(len(numbers)), numbers, ids, None, metadata)
        negative = np.zeros(len(numbers), bool)
        if layout.negative_label:
            negative = np.fromiter(map(is_negative, self.texts(layout.negative_label)[0]), bool, len(numbers))
        prompt_turns = np.zeros(len(numbers), np.int64)
        found = []
        for field in layout.text_fields:
            for group in self._groups(field, layout, prompt_turns):
                if field.turns == "prompt" and not group.side:
                    np.maximum.at(prompt_turns, group.rows, group.turns)  # type: ignore[arg-type]
                found.append(group.documents(records, negative | field.rejected))
        return found + _blanks_for_silent_records(found, records, layout) if layout.has_turns else found

    def _groups(self, field: TextField, layout: Layout, prompt_turns: I64) -> list[Group]:
        if field.turns:
            return turn_groups(field, self.rows.column(field.path), prompt_turns)
        texts, rows = self.texts(field.path, field.lists)
        turns = None
        if layout.has_turns and field.role == "target":
            turns = (prompt_turns if rows is None else prompt_turns[rows]) + 1
        return [Group(field.name, field.role, field.side, texts, rows, turns)]


def _blanks_for_silent_records(found: list[Documents], records: Documents, layout: Layout) -> list[Documents]:
    """A conversation in which the assistant says nothing keeps its place, as a blank document."""
    main = [field for field in layout.text_fields if not field.side][-1]
    silent = np.ones(len(records), bool)
    for documents in found:
        if documents.role == main.role:
            silent[np.searchsorted(records.records, documents.records)] = False
    if not silent.any():
        return []
    name = next((documents.field for documents in found if documents.role == main.role), main.name)
    return [replace(records.take(np.flatnonzero(silent)), field=name, role=main.role)]


def turn_groups(field: TextField, column: Column, prompt_turns: I64) -> list[Group]:
    """The documents in a column of conversations, inputs first."""
    groups = None
    if not isinstance(column, list):
        from selfrep_sa.corpus.formats.arrow_values import python_values
        from selfrep_sa.corpus.layouts.arrow_turns import arrow_turn_groups

        groups = arrow_turn_groups(field, column, prompt_turns)
        column = python_values(column) if groups is None else column
    found = _turn_by_turn(field, column, prompt_turns) if groups is None else (Group(*g) for g in groups)
    return sorted(found, key=lambda group: (ROLES.index(group.role), group.side, group.field))


def _turn_by_turn(field: TextField, column: list[object], prompt_turns: I64) -> Iterator[Group]:
    groups: dict[tuple[str, Role, bool], list[tuple[str, int, int]]] = {}
    for row, (value, earlier) in enumerate(zip(column, prompt_turns.tolist(), strict=True)):
        for place in turn_places(field, value, earlier):
            groups.setdefault((place.field, place.role, place.side), []).append((place.text, row, place.turn))
    for key, members in groups.items():
        texts, rows, turns = zip(*members, strict=True)
        yield Group(*key, texts_of(list(texts)), np.array(rows), np.array(turns))
