"""Reading data for a plan of format 1: with the fields that it recorded, whatever would be chosen now."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from selfrep_sa.base.errors import InputError
from selfrep_sa.cleanup.plan import PlannedField, PlannedSource
from selfrep_sa.corpus.formats.fairseq import FairseqTable
from selfrep_sa.corpus.formats.json.json_file import JsonTable
from selfrep_sa.corpus.formats.table import Rows, Table, numbered
from selfrep_sa.corpus.layouts.choosing import choose_layout
from selfrep_sa.corpus.layouts.fields import Field, field_name
from selfrep_sa.corpus.layouts.places import Layout, Purpose, TextField
from selfrep_sa.corpus.layouts.sample import sampled_fields
from selfrep_sa.corpus.parts import Part
from selfrep_sa.corpus.sources import Source


def with_recorded_fields(source: Source, planned: PlannedSource) -> Source:
    named = [field for field in planned.fields if field.name]
    return Source(
        tuple(
            _RecordedPart(
                p.origin, p.role, p.reading, fields=tuple(f for f in named if p.role in (None, f.role))
            )
            for p in source.parts
        )
    )


@dataclass(frozen=True, eq=False)
class _RecordedPart(Part):
    fields: tuple[PlannedField, ...] = ()

    def open(self, purpose: Purpose) -> tuple[Table, Layout]:
        table = self.origin.open(self.reading)
        if isinstance(table, FairseqTable):
            table = self.origin.open({**self.reading, "format": "text"})
        if not self.fields:
            return table, Layout("text", (TextField((), self.role or "text"),) * (not _has_fields(table)))
        if isinstance(table, JsonTable) and table.shape == "single":
            table = _ItemsAsRecords.of(table)
        if not _has_fields(table):
            return table, Layout(
                "text", tuple(TextField((), f.role, self.lists(f.role)) for f in self.fields)
            )
        paths = {field_name(field.path): field.path for field in sampled_fields(table.sample)}
        texts = (
            TextField(paths.get(f.name, tuple(f.name.split("."))), f.role, self.lists(f.role))
            for f in self.fields
        )
        return table, Layout("table", tuple(texts), self._id_field(table))

    def _id_field(self, table: Table) -> Field | None:
        with suppress(InputError):
            reading: Any = {**self.reading, "field": self.fields[-1].name, "input_field": "none"}
            return choose_layout(self.origin.name, table.sample, reading, "corpus").id
        return None


def _has_fields(table: Table) -> bool:
    return any(isinstance(record, dict) for record in table.sample)


class _ItemsAsRecords(JsonTable):
    """A JSON file that is now read as one record, such as a dialogue, but whose list was read as records."""

    def __init__(self, records: list[Any], wrapper: str | None):
        self.sample, self.shape, self.wrapper = records, "array", wrapper

    @classmethod
    def of(cls, table: JsonTable) -> JsonTable:
        (record,) = table.sample
        if isinstance(record, list):
            return cls(record, None)
        lists = [
            key
            for key, value in record.items()
            if isinstance(value, list) and value and isinstance(value[0], dict)
        ]
        return cls(record[lists[0]], lists[0]) if len(lists) == 1 else table

    def rows(self, fields: list[Field]) -> Iterator[Rows]:
        yield Rows.of_objects(numbered(1, len(self.sample)), list(self.sample), fields)
