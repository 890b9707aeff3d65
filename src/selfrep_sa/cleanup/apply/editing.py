"""What the rows marked `cut` do to each file.

The plan names documents, and a writer sees records. So each source is first read as documents, which also
gives the cleaned text to measure. That leaves a `FileEditor` for each file, for its writer to ask.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from selfrep_sa.base.arrays import I64, distinct, is_among, offsets_of
from selfrep_sa.base.errors import InputError
from selfrep_sa.cleanup.apply.cleaned import Skipped
from selfrep_sa.cleanup.apply.cutting import widen
from selfrep_sa.cleanup.apply.file_editor import WIDE_END, WIDE_START, FileEditor
from selfrep_sa.cleanup.plan import END, FIELD, ITEM, NO_DROPS, NO_SPANS, RECORD, START, Edits, PlannedSource
from selfrep_sa.corpus.documents import Documents, Role
from selfrep_sa.corpus.sources import Source
from selfrep_sa.index.build.batches import leading_records
from selfrep_sa.text.gather import gather_spans
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.boundaries import blank

_WORD = re.compile(r"[^\W_]")
_OFFSET_BITS = _ITEM_BITS = 30
_MAY_OPEN_JSON = list(b"[{ \t\r\n")
_EMPTIED = "no word would be left"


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
            for documents, leading in zip(batch, leading_records(batch), strict=True):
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
        if not len(spans):
            return documents
        if (spans[:, END] > documents.texts.lengths[rows]).any():
            raise self._other_text(documents.field, documents.role)
        opening = documents.texts.data[documents.texts.offsets[rows]]
        widened = widen(documents.texts, rows, spans[:, START], spans[:, END])
        spans = np.column_stack([spans, widened, ~np.isin(opening, _MAY_OPEN_JSON)])
        texts = _without(documents.texts, rows, spans)
        emptied = _wordless(texts, distinct(rows))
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
    starts, ends = (texts.offsets[rows] + spans[:, column] for column in (WIDE_START, WIDE_END))
    data, _ = gather_spans(texts.data, np.append(0, ends), np.append(starts, len(texts.data)))
    lengths = texts.lengths
    np.subtract.at(lengths, rows, ends - starts)
    return Texts(data, offsets_of(lengths))


def _wordless(texts: Texts, rows: I64) -> I64:
    """Those of the rows whose text has no letter or digit. Most show one in their first few bytes."""
    data, bounds = (
        texts.data.data,
        zip(texts.offsets[rows].tolist(), texts.offsets[rows + 1].tolist(), strict=True),
    )
    doubtful = [
        not _WORD.search(str(data[start : min(end, start + 16)], "utf-8", "ignore")) for start, end in bounds
    ]
    return np.array([row for row in rows[doubtful].tolist() if not _WORD.search(texts[row])], np.int64)
