"""What the rows marked `cut` do to each file.

The plan names documents, and a writer sees records. So each source is first read as documents, which also
gives the cleaned text to measure. That leaves a `FileEditor` for each file, for its writer to ask.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from selfrep_sa.base.arrays import I64, distinct, is_among, offsets_of
from selfrep_sa.base.errors import InputError
from selfrep_sa.cleanup.apply.cleaned import Skipped
from selfrep_sa.cleanup.apply.cutting import breaks_structure, cut_pieces
from selfrep_sa.cleanup.apply.removal_log import RemovalLog
from selfrep_sa.cleanup.plan import END, FIELD, ITEM, NO_DROPS, NO_SPANS, RECORD, START, Edits, PlannedSource
from selfrep_sa.corpus.documents import Documents, Role
from selfrep_sa.corpus.layouts.places import Layout, Place
from selfrep_sa.corpus.parallel_files import record_starts
from selfrep_sa.corpus.rewriting.changes import Cuts
from selfrep_sa.corpus.sources import Source
from selfrep_sa.text.gather import gather_spans
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.boundaries import blank

ROW = END + 1
"""The column that is added to the plan's spans and that holds the number of their row."""

_WORD = re.compile(r"[^\W_]")
_OFFSET_BITS = _ITEM_BITS = 30
_EMPTIED = "no word would be left"
_BROKEN = "a tool call or JSON would no longer be valid"
_NOT_TEXT = "it is not stored as plain text"


def source_editors(
    sources: Sequence[Source], planned: Sequence[PlannedSource], cuts: Sequence[Edits]
) -> list[SourceEditor]:
    """Share out the places of the rows among the sources."""
    spans = _disjoint(_with_rows([NO_SPANS, *(edits.spans for edits in cuts)]))
    drops = _with_rows([NO_DROPS, *(edits.drops for edits in cuts)])
    drops = drops[np.lexsort(drops.T[::-1])]
    span_bounds, drop_bounds = (
        table[:, 0].searchsorted(np.arange(len(sources) + 1)) for table in (spans, drops)
    )
    return [
        SourceEditor(
            source,
            plan,
            spans[span_bounds[n] : span_bounds[n + 1]],
            drops[drop_bounds[n] : drop_bounds[n + 1]],
        )
        for n, (source, plan) in enumerate(zip(sources, planned, strict=True))
    ]


def _with_rows(tables: list[I64]) -> I64:
    """The tables end to end, with the number of each in a last column. The first is an empty one."""
    rows = np.repeat(np.arange(len(tables)) - 1, [len(table) for table in tables])
    return np.column_stack([np.concatenate(tables), rows])


def _disjoint(spans: I64) -> I64:
    """Sort the spans, and shorten those that overlap an earlier or longer one in their document."""
    spans = spans[np.lexsort((-spans[:, END], *spans[:, START::-1].T))]
    base = np.cumsum(np.diff(spans[:, :START], axis=0, prepend=-1).any(axis=1)) << _OFFSET_BITS
    reached = np.maximum.accumulate(base + spans[:, END])
    spans[1:, START] = np.maximum(spans[1:, START], reached[:-1] - base[1:])
    return spans[spans[:, START] < spans[:, END]]


class SourceEditor:
    """Cuts the documents of one source, and finds out what that means for each of its files."""

    def __init__(self, source: Source, planned: PlannedSource, spans: I64, drops: I64):
        self.source = source
        self.has_more_text = False
        """Whether text was read that the plan knows nothing of."""
        self._fields = {(field.role, field.name): number for number, field in enumerate(planned.fields)}
        self.files = {
            part.origin.name: FileEditor(part.origin.name, part is source.parts[0], self._fields)
            for part in source.parts
        }
        self._planned = planned
        self._spans = spans
        self._field_bounds = spans[:, FIELD].searchsorted(np.arange(len(planned.fields) + 1))
        self._keys = spans[:, RECORD] << _ITEM_BITS | spans[:, ITEM]
        self._drops = drops
        self._dropped, self._dropping_rows = drops[:, 1].copy(), drops[:, 2]
        self.drops_records = bool(len(drops))
        self.removals = len(spans) + len(distinct(self._dropped))

    def batches(self) -> Iterator[tuple[tuple[Documents, ...], tuple[Documents, ...]]]:
        """Each batch of the source before and after the changes. `files` is complete when they end."""
        sizes = np.zeros((len(self._planned.fields), 2), np.int64)
        for batch in self.source.batches():
            after = []
            for documents, leading in zip(batch, _leading_records(batch), strict=True):
                going = is_among(leading, self._dropped)
                file = self.files[documents.file]
                rows = self._dropping_rows[self._dropped.searchsorted(leading[going])]
                file.dropped.update(zip(documents.records[going].tolist(), rows.tolist(), strict=True))
                file.note_ids(documents, np.flatnonzero(going))
                filled = np.flatnonzero(~blank(documents.texts))
                number = self._fields.get((documents.role, documents.field))
                if number is None:
                    self.has_more_text |= bool(len(filled))
                else:
                    sizes[number] += documents.texts.lengths[filled].sum(), len(documents.texts.data)
                    documents = self._cut(documents, number, filled[~going[filled]], file)
                after.append(documents.take(np.flatnonzero(~going)) if going.any() else documents)
            yield batch, tuple(after)
        for planned, (filled_bytes, all_bytes) in zip(self._planned.fields, sizes.tolist(), strict=True):
            if not filled_bytes <= planned.text_bytes <= all_bytes:
                raise self._other_text(planned.name, planned.role)

    def _other_text(self, field: str, role: Role) -> InputError:
        return InputError(
            f"the plan was made for {field!r} as {role} in {self._planned.name}, "
            "which is not read the same way now; "
            "give the same role prefixes and no reading options, or make a new plan"
        )

    def as_written(self) -> SourceEditor:
        """A fresh editor, without the cuts that the writers found to be impossible."""
        spared = {document for file in self.files.values() for document in file.spared}
        made = [tuple(document) not in spared for document in self._spans[:, FIELD:START].tolist()]
        return SourceEditor(self.source, self._planned, self._spans[np.array(made, bool)], self._drops)

    def _cut(self, documents: Documents, number: int, filled: I64, file: FileEditor) -> Documents:
        """Cut the documents in the rows `filled`, which are all those of their records that are not blank."""
        if not len(filled):
            return documents
        records = documents.records[filled]
        keys = records << _ITEM_BITS | np.arange(len(records)) - records.searchsorted(records)
        first, last = self._field_bounds[number : number + 2]
        start, stop = first + self._keys[first:last].searchsorted([keys[0], keys[-1] + 1])
        own = start + np.flatnonzero(is_among(self._keys[start:stop], keys))
        spans, rows = self._spans[own], filled[keys.searchsorted(self._keys[own])]
        if (spans[:, END] > documents.texts.lengths[rows]).any():
            raise self._other_text(documents.field, documents.role)
        texts = _without(documents.texts, rows, spans)
        emptied = np.array([row for row in distinct(rows).tolist() if not _WORD.search(texts[row])], np.int64)
        if len(emptied):
            allowed = ~is_among(rows, emptied)
            rows, spans = rows[allowed], spans[allowed]
            texts = _without(documents.texts, rows, spans)
            records = documents.records[emptied]
            file.skipped += [
                Skipped(file.name, record, documents.field, _EMPTIED) for record in records.tolist()
            ]
        file.spans.append(spans)
        file.note_ids(documents, distinct(rows))
        return replace(documents, texts=texts)


def _without(texts: Texts, rows: I64, spans: I64) -> Texts:
    if not len(rows):
        return texts
    starts, ends = (texts.offsets[rows] + spans[:, column] for column in (START, END))
    data, _ = gather_spans(texts.data, np.append(0, ends), np.append(starts, len(texts.data)))
    lengths = texts.lengths
    np.subtract.at(lengths, rows, ends - starts)
    return Texts(data, offsets_of(lengths))


def _leading_records(batch: tuple[Documents, ...]) -> Iterator[I64]:
    """For the documents of each field, the number of their record in the first of the parallel files."""
    for documents in batch:
        if documents.file == batch[0].file:
            yield documents.records
        else:
            firsts = batch[0].records[record_starts(batch[0].records)[:-1]]
            yield np.repeat(firsts, np.diff(record_starts(documents.records)))


@dataclass(eq=False)
class FileEditor:
    """The `Changes` of one file, by its own record numbers. It logs each change as the writer makes it."""

    name: str
    is_first: bool
    """Whether no parallel file comes before it."""
    fields: dict[tuple[Role, str], int]
    """The plan's number for each role and field."""
    dropped: dict[int, int] = field(default_factory=dict)
    """The row of the plan that drops each record."""
    spans: list[I64] = field(default_factory=list)
    ids: dict[int, str] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    spared: set[tuple[int, ...]] = field(default_factory=set)
    """The field, record and item of each document whose cuts the writer found to be impossible."""

    def note_ids(self, documents: Documents, rows: I64) -> None:
        if documents.ids is not None and len(rows):
            self.ids.update(zip(documents.records[rows].tolist(), documents.ids.take(rows), strict=True))

    def start(self, layout: Layout, log: RemovalLog) -> None:
        self._layout, self._log = layout, log

    @cached_property
    def touched(self) -> I64:
        return distinct(np.fromiter(self.dropped, np.int64), self._records)

    def drop(self, number: int, record: Any, source: str | None = None) -> None:
        row = self.dropped[number]
        self._log.drop(self.name, number, self.ids.get(number), row, record, source)
        if self.is_first:
            self._log.count_drop(self.name, number, row, record, self._layout)

    def cut(self, number: int, record: Any) -> Cuts:
        start, stop = self._records.searchsorted((number, number + 1))
        documents: dict[int | None, list[Place]] = {}
        for place in self._layout.places(record):
            if place.text and not place.text.isspace():
                documents.setdefault(self.fields.get((place.role, place.field)), []).append(place)
        cuts: Cuts = {}
        for (field_, item), spans in groupby(self._sorted[start:stop].tolist(), itemgetter(FIELD, ITEM)):
            place = documents[field_][item]
            pieces = list(cut_pieces(place.pieces, [tuple(span[START:]) for span in spans]))
            is_text = pieces and all(isinstance(_value_at(record, piece.path), str) for piece in pieces)
            if not is_text or any(map(breaks_structure, pieces)):
                self.skipped.append(
                    Skipped(self.name, number, place.field, _BROKEN if is_text else _NOT_TEXT)
                )
                self.spared.add((field_, number, item))
                continue
            for piece in pieces:
                cuts[piece.path] = [span[:2] for span in piece.spans]
                self._log.cut(self.name, number, self.ids.get(number), place, piece)
        return cuts

    @cached_property
    def _sorted(self) -> I64:
        spans = np.concatenate([np.zeros((0, ROW + 1), np.int64), *self.spans])
        return spans[np.argsort(spans[:, RECORD], kind="stable")]

    @cached_property
    def _records(self) -> I64:
        return self._sorted[:, RECORD].copy()


def _value_at(record: Any, path: tuple[str | int, ...]) -> Any:
    for step in path:
        record = record[step]
    return record
