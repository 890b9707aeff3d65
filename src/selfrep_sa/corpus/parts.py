"""Reading one file, or one object in memory, as batches of documents."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any, NamedTuple, get_args

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.progress import notes
from selfrep_sa.corpus.documents import ROLES, Documents, Role
from selfrep_sa.corpus.formats.memory import Memory
from selfrep_sa.corpus.formats.table import Rows, Table
from selfrep_sa.corpus.input_warnings import escape_warning
from selfrep_sa.corpus.layouts.batches import Batch
from selfrep_sa.corpus.layouts.cells import first_prose, texts_of
from selfrep_sa.corpus.layouts.choosing import MAX_METADATA_FIELDS, choose_layout
from selfrep_sa.corpus.layouts.fields import Field, column_of, dig, field_name, flattened
from selfrep_sa.corpus.layouts.finding import FieldOption, MissingField, is_restricted, without_inputs
from selfrep_sa.corpus.layouts.names import kind_of_field, names_in
from selfrep_sa.corpus.layouts.places import Layout, Purpose, TextField
from selfrep_sa.corpus.layouts.sample import sampled_fields
from selfrep_sa.corpus.layouts.turns import TOOLS
from selfrep_sa.corpus.locations.files import File
from selfrep_sa.corpus.options import NO_FIELD, Lists, ReadOptions
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.text.texts import Texts

_RECORDS_PER_LATE_FIELD = 20
_MAX_KNOWN_FIELDS = 1000


class PartBatch(NamedTuple):
    """Consecutive records, and the documents in them."""

    documents: tuple[Documents, ...]
    records: Batch
    layout: Layout


@dataclass(frozen=True, eq=False)
class Part:
    """A file or data in memory, with the role that a prefix or its suffix gives it."""

    origin: File | Memory
    role: Role | None
    reading: ReadOptions
    _passes: dict[Purpose, _Pass] = field(default_factory=dict, repr=False)
    """What the latest pass over the records has found."""
    _piped: list[Table] = field(default_factory=list, repr=False)
    """A pipe can be opened only once."""

    def open(self, purpose: Purpose) -> tuple[Table, Layout]:
        """The table, ready to be read, and the layout that its first records show."""
        table = self._piped[0] if self._piped else self.origin.open(self.reading)
        if isinstance(self.origin, File) and not (self.origin.members or self.origin.paths):
            self._piped[:] = [table]
        if self.role and purpose in ("corpus", "pairs"):
            purpose = "inputs" if self.role == "input" else "summaries"
        try:
            layout = choose_layout(self.origin.name, table.sample, self.reading, purpose)
        except MissingField:
            if self._piped or not (later := self._layout_with_late_field(table.sample, purpose)):
                raise
            layout = later
        return table, self._in_own_role(layout)

    def batches(self, purpose: Purpose = "corpus") -> Iterator[tuple[Documents, ...]]:
        """A few megabytes of records at a time."""
        return (batch.documents for batch in self.record_batches(purpose))

    def record_batches(self, purpose: Purpose) -> Iterator[PartBatch]:
        """The same, each with its records and the layout in force, which late fields add to."""
        table, layout = self.open(purpose)
        state = self._passes[purpose] = _Pass(self, purpose, layout)
        # Conversations need the definitions of tools as they are, which only whole records have.
        fields = [*layout.fields, ()] if purpose == "pairs" and TOOLS in layout.fields else layout.fields
        return (state.batch(rows) for rows in table.rows(fields) if len(rows.records))

    def final_layout(self) -> Layout:
        """The corpus's layout with all late fields. This reads the file, unless it has been read."""
        if "corpus" not in self._passes:
            for _ in self.batches():
                pass
        return self._passes["corpus"].layout

    def what_was_read(self, purpose: Purpose = "corpus") -> WhatWasRead:
        """What the latest pass read; before any, what the first records show."""
        if purpose not in self._passes:
            table, layout = self.open(purpose)
            state = _Pass(self, purpose, layout, said=True)
            for rows in islice(table.rows(layout.fields), 0 if self._piped else 1):
                state.batch(rows)
            return state.statement()
        return self._passes[purpose].statement()

    def lists(self, role: Role) -> Lists | None:
        """How a list in a field of this role is read."""
        return "join" if role == "input" else self.reading.get("lists")

    def _in_own_role(self, layout: Layout) -> Layout:
        """A file that is given a role has only its inputs, or only its main field."""
        if self.role is None:
            return layout
        kept = layout.text_fields if self.role == "input" else layout.text_fields[-1:]
        lists = self.lists(self.role)
        return replace(
            layout, text_fields=tuple(replace(f, role=self.role, lists=lists or f.lists) for f in kept)
        )

    def _layout_with_late_field(self, sample: Sequence[Any], purpose: Purpose) -> Layout | None:
        """Look through the rest of the file for the field that an option names."""
        table, records = self.origin.open(self.reading), list(sample)
        known = frozenset(field.path for field in sampled_fields(records))
        options = (self.reading.get(option) for option in get_args(FieldOption))
        named = [tuple(name.split(".")) for option in options for name in names_in(option)]  # type: ignore[arg-type]
        for rows in table.rows([]) if table.keys_may_vary else ():
            if late := _records_with_new_fields(rows, known, named):
                records += [record for _, record in late]
                known |= {field.path for field in sampled_fields([record for _, record in late])}
                with suppress(MissingField):
                    return choose_layout(self.origin.name, records, self.reading, purpose)
        return None


@dataclass(eq=False)
class _Pass:
    """One pass over a part. The layout grows when later records have text that the first ones lacked."""

    part: Part
    purpose: Purpose
    layout: Layout
    said: bool = False
    fields: dict[tuple[Role, str], bool] = field(default_factory=dict)
    """The role and name of each field that has given documents, and whether it is side text."""
    unread: dict[str, None] = field(default_factory=dict)
    """What turns hold besides their content, such as reasoning, where only the content is wanted."""
    warnings: list[str] = field(default_factory=list)

    def batch(self, rows: Rows) -> PartBatch:
        batch, reading = Batch(self.part.origin.name, rows), self.part.reading
        if self.layout.known and len(self.layout.known) < _MAX_KNOWN_FIELDS:
            self._add_late_fields(rows)
        metadata = {path: batch.texts(path)[0] for path in self.layout.metadata}
        self._add_late_prose(metadata)
        ids = None
        if self.layout.id is not None:
            ids, _ = batch.texts(self.layout.id)
        elif rows.keys is not None and reading.get("id_field") != NO_FIELD:
            ids = texts_of(rows.keys)
        found = batch.documents(
            self.layout, ids, {field_name(path): texts for path, texts in metadata.items()}
        )
        only_targets = self.part.role == "target" or without_inputs(reading)
        if only_targets and self.layout.has_turns and self.purpose != "inputs":
            found = [documents for documents in found if documents.role != "input"]
        if self.purpose != "corpus":
            self.unread |= {
                f"the side text in {documents.field}": None for documents in found if documents.side
            }
            found = [documents for documents in found if not documents.side]
        self.fields |= {(documents.role, documents.field): documents.side for documents in found}
        if not self.said:
            self._say(found)
        return PartBatch(tuple(found), batch, self.layout)

    def statement(self) -> WhatWasRead:
        origin, layout = self.part.origin, self.layout
        seen = self.fields or {(field.role, field.name): field.side for field in layout.text_fields}
        roles = [role for role in ROLES if any(role == own for own, _ in seen)]
        named = layout.name != "text"
        return WhatWasRead(
            (origin.name,),
            layout.name,
            {role: tuple(name for own, name in seen if own == role and named) for role in roles},
            tuple(name for (_, name), side in seen.items() if side),
            field_name(layout.id) if layout.id else None,
            tuple(map(field_name, layout.metadata)),
            origin.split if origin.given else None,
            (*origin.left_out, *self._fields_left_out()),
            tuple(self.warnings),
        )

    @property
    def _reads_all_prose(self) -> bool:
        return self.purpose == "corpus" and not self.part.role and not is_restricted(self.part.reading)

    def _fields_left_out(self) -> tuple[str, ...]:
        """A file that is read for its inputs or references was not expected to give more."""
        if self.purpose in ("inputs", "references"):
            return ()
        references = self.layout.references
        named = (
            f"the {'references in' if p == references else 'field'} {field_name(p)}"
            for p in self.layout.left_out
        )
        return (*named, *self.unread)

    def _say(self, found: list[Documents]) -> None:
        """Tell the user what is being read. The files of one folder give one and the same note."""
        self.said = True
        name = self.part.origin.given or self.part.origin.name
        read = replace(self.statement(), files=(name,), left_out=self._fields_left_out())
        if self.layout.name != "text":
            use = f"For the {self.purpose}: " if self.purpose in ("inputs", "references") else ""
            notes.info(use + read.sentence())
        plain = [documents.texts for documents in found if not documents.side and documents.turns is None]
        for warning in islice(filter(None, map(escape_warning, plain)), 1):
            self._warn(f"{name}: {warning}")

    def _warn(self, warning: str) -> None:
        self.warnings.append(warning)
        notes.warning(warning)

    def _add_late_fields(self, rows: Rows) -> None:
        layout, name = self.layout, self.part.origin.name
        late = _records_with_new_fields(rows, layout.known)
        if not late:
            return
        records = [record for _, record in late]
        new = [field for field in sampled_fields(records) if field.path not in layout.known]
        texts = {field.path: field.as_side_text for field in new if field.is_searched}
        with suppress(InputError):
            chosen = choose_layout(name, records, {**self.part.reading, "fields_optional": True}, "corpus")
            texts |= {f.path: f for f in chosen.text_fields if f.path in {field.path for field in new}}
        short = [field.path for field in new if field.is_short and field.path not in texts]
        self.layout = replace(
            layout,
            known=layout.known | {field.path for field in new},
            metadata=(*layout.metadata, *short)[:MAX_METADATA_FIELDS],
        )
        for path, text in texts.items():
            self._add(text)
            first = next((number for number, record in late if dig(record, path) is not None), late[0][0])
            if self._reads_all_prose:
                notes.info(f"{name}: from record {first} on, also read {text.role} = {text.name}.")
            elif self.purpose in ("corpus", "summaries", "pairs"):
                self._warn(
                    f"{name}, record {first}: the field {text.name!r} first appears here, and is not read; "
                    f"rename it, or pass --field {text.name} to read it instead."
                )

    def _add_late_prose(self, metadata: dict[Field, Texts]) -> None:
        """A field that was blank or short in the first records may hold sentences in later ones."""
        judged = {*self.layout.left_out, *(field.path for field in self.layout.text_fields)}
        for path, texts in metadata.items():
            if path not in judged and kind_of_field(path) != "metadata" and first_prose(texts) is not None:
                self._add(TextField(path, "text", side=True))

    def _add(self, text: TextField) -> None:
        if self._reads_all_prose:
            self.layout = replace(self.layout, text_fields=(*self.layout.text_fields, text))
        else:
            self.layout = replace(self.layout, left_out=(*self.layout.left_out, text.path))


def _records_with_new_fields(
    rows: Rows, known: frozenset[Field], sought: Sequence[Field] = ()
) -> list[tuple[int, Any]]:
    """A few records, with their numbers, for each key that is not on the way to a known field."""
    if not isinstance(rows.whole, list):
        return []
    parents = {path[:depth] for path in (*known, *sought) for depth in range(len(path))} | {()}
    found: set[int] = set()
    for parent in parents:
        column = column_of(rows.whole, parent)
        keys = set(chain.from_iterable(each for each in flattened(column) if isinstance(each, dict)))
        new = {(*parent, key) for key in keys if isinstance(key, str)} - known - parents
        for path in sorted(new)[:_MAX_KNOWN_FIELDS]:
            having = (row for row, value in enumerate(column) if _has_key(value, path[-1]))
            found.update(islice(having, _RECORDS_PER_LATE_FIELD))
    return [(int(rows.records[row]), rows.whole[row]) for row in sorted(found)]


def _has_key(value: Any, key: str) -> bool:
    if isinstance(value, dict):
        return key in value
    return any(isinstance(item, dict) and key in item for item in flattened([value]))
