"""Telling a writer what to change in each record of one file, and logging each change as it is made."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import reduce
from itertools import groupby
from operator import getitem, itemgetter
from typing import Any

import numpy as np

from selfrep_sa.base.arrays import I64, distinct, is_among
from selfrep_sa.cleanup.apply.cleaned import Skipped
from selfrep_sa.cleanup.apply.cutting import RemovedPiece, breaks_structure, cut_pieces
from selfrep_sa.cleanup.apply.removal_log import RemovalLog
from selfrep_sa.cleanup.plan import END, FIELD, ITEM, RECORD, START
from selfrep_sa.corpus.documents import Documents, Role
from selfrep_sa.corpus.formats.json.json_spans import DECODER
from selfrep_sa.corpus.layouts.places import Layout, Place
from selfrep_sa.corpus.rewriting.changes import Cuts, FlatCuts

ROW, WIDE_START, WIDE_END, FIRST_CHARACTER, END_CHARACTER, IS_PROSE = range(END + 1, END + 7)
"""The columns that are added to the plan's spans: the number of the plan's row, the span with the white space
that goes with it in bytes and in characters, and whether the document is surely not JSON."""

_IN_CHARACTERS = itemgetter(FIRST_CHARACTER, END_CHARACTER, ROW)
_BROKEN = "a tool call or JSON would no longer be valid"
_NOT_TEXT = "it is not stored as plain text"


@dataclass(eq=False)
class FileEditor:
    """The `Changes` of one file, by its own record numbers. A `SourceEditor` fills it in.

    Attributes:
        name: The file.
        is_first: Whether no parallel file comes before it.
        fields: The plan's number for each role and field.
        dropped: The row of the plan that drops each record.
        spans: The cuts, in a table for each batch and field.
        ids: The ids of the records that change.
        skipped: The documents that are not cut after all.
        spared: The field, record and item of those that turned out impossible to cut while writing.
    """

    name: str
    is_first: bool
    fields: dict[tuple[Role, str], int]
    dropped: dict[int, int] = field(default_factory=dict)
    spans: list[I64] = field(default_factory=list)
    ids: dict[int, str] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    spared: set[tuple[int, ...]] = field(default_factory=set)

    def note_ids(self, documents: Documents, rows: I64) -> None:
        if documents.ids is not None and len(rows):
            self.ids.update(zip(documents.records[rows].tolist(), documents.ids.take(rows), strict=True))

    def start(self, layout: Layout, log: RemovalLog) -> None:
        """Get ready for the writer, once all of the source has been read."""
        self._layout, self._log = layout, log
        spans = np.concatenate([np.zeros((0, IS_PROSE + 1), np.int64), *self.spans])
        self._spans, self.spans = spans[np.argsort(spans[:, RECORD], kind="stable")], []
        self._records = self._spans[:, RECORD].copy()
        self.touched = distinct(np.fromiter(self.dropped, np.int64), self._records)
        flat = {(f.role, f.name) for f in layout.text_fields if f.path == (f.name,) and not layout.has_turns}
        self._flat_keys = {
            number: name for (role, name), number in self.fields.items() if (role, name) in flat
        }

    def drop(self, number: int, record: Any, source: str | None = None) -> None:
        row = self.dropped[number]
        self._log.drop(self.name, number, self.ids.get(number), row, record, source)
        if self.is_first:
            wanted = self._log.wants_sample([row])
            places = (
                self._layout.places(record if source is None else DECODER.decode(source)) if wanted else []
            )
            self._log.count_drop(self.name, number, row, places)

    def cut(self, number: int, record: Any) -> Cuts:
        documents: dict[int | None, list[Place]] = {}
        for place in self._layout.places(record):
            if place.text and not place.text.isspace():
                documents.setdefault(self.fields.get((place.role, place.field)), []).append(place)
        cuts: Cuts = {}
        for (field_number, item), spans in groupby(
            self._spans_of(number, 1).tolist(), itemgetter(FIELD, ITEM)
        ):
            place = documents[field_number][item]
            if len(place.pieces) == 1:
                pieces = [RemovedPiece(place.pieces[0][0], place.text, [*map(_IN_CHARACTERS, spans)])]
            else:
                pieces = list(cut_pieces(place.pieces, [*map(itemgetter(START, END, ROW), spans)]))
            is_text = pieces and all(isinstance(reduce(getitem, piece.path, record), str) for piece in pieces)
            if not is_text or any(map(breaks_structure, pieces)):
                self.skipped.append(
                    Skipped(self.name, number, place.field, _BROKEN if is_text else _NOT_TEXT)
                )
                self.spared.add((field_number, number, item))
                continue
            for piece in pieces:
                cuts[piece.path] = [span[:2] for span in piece.spans]
                self._log.cut(self.name, number, self.ids.get(number), place, piece)
        return cuts

    def flat_cuts(self, first: int, count: int) -> FlatCuts:
        spans = self._spans_of(first, count)
        is_flat = np.isin(spans[:, FIELD], list(self._flat_keys)) & (spans[:, IS_PROSE] == 1)
        spans = spans[~is_among(spans[:, RECORD], spans[~is_flat, RECORD])]
        return FlatCuts(self._flat_keys, *spans[:, [RECORD, FIELD, WIDE_START, WIDE_END]].T.copy())

    def made_flat_cuts(self, number: int, removed: list[str]) -> bool:
        spans = self._spans_of(number, 1).tolist()
        if self._log.wants_sample([span[ROW] for span in spans]):
            return False
        texts = iter(removed)
        for field_number, own in groupby(spans, itemgetter(FIELD)):
            name = self._flat_keys[field_number]
            self._log.flat_cut(
                self.name, number, self.ids.get(number), name, [*map(_IN_CHARACTERS, own)], texts
            )
        return True

    def _spans_of(self, first: int, count: int) -> I64:
        start, stop = self._records.searchsorted((first, first + count))
        return self._spans[start:stop]
