"""Splitting a corpus by a field, and adding up its counts for each part."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from selfrep_sa.base.arrays import I32, I64, budget_slices, distinct, offsets_of
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.threads import thread_map
from selfrep_sa.corpus.documents import ROLES
from selfrep_sa.profiling.record_table import RecordTable
from selfrep_sa.profiling.repeated_tokens import LENGTHS
from selfrep_sa.profiling.results import Tally
from selfrep_sa.repetition.maximal_repeats import Spans
from selfrep_sa.scoring.collection import NO_VALUE, metadata_field
from selfrep_sa.text.interning import intern

CURVE_LENGTHS = (8, 13, 20, 30, 50, 100, 200, 500)
MAX_GROUPS = 10_000
BY_FILE = "file"

_PLACES_PER_STEP = 1 << 21


@dataclass(frozen=True, eq=False)
class Partition:
    """Document `d` belongs to the part `names[of_document[d]]`."""

    names: Sequence[str]
    of_document: I64

    @classmethod
    def whole(cls, records: RecordTable) -> Partition:
        return cls([records.index.name], np.broadcast_to(0, len(records.members)))

    @classmethod
    def by_text_field(cls, records: RecordTable) -> Partition:
        """A field that holds several roles, as a conversation does, is a part for each."""
        codes = records.field_numbers * len(ROLES) + records.roles
        names = [
            f"{field.field} ({role})" if field.field not in ("", role) else role
            for field in records.fields
            for role in ROLES
        ]
        return cls._of_codes(names, codes)

    @classmethod
    def by_metadata(cls, records: RecordTable, by: str) -> Partition:
        """The groups of `--by`, with the most tokens first."""
        index = records.index
        name = metadata_field(list(dict.fromkeys([*index.records.metadata_names, BY_FILE])), by, index.name)
        if name in index.records.metadata_names:
            values, codes = intern(index.records.metadata(name))
            if len(values) > MAX_GROUPS + 1:
                raise InputError(
                    f"--by {by} would make {len(values) - 1:,} groups, and the limit is {MAX_GROUPS:,}; "
                    "name a field that many records share"
                )
            found = cls._of_codes([value.strip() or NO_VALUE for value in values], codes.astype(np.int64))
        else:
            files = [field.file for field in records.fields]
            found = cls._of_codes(files, records.field_numbers[records.firsts][records.of_document])
        tokens = found.sums(records.document_tokens)
        order = sorted(range(len(tokens)), key=lambda part: (-tokens[part], found.names[part]))
        return cls([found.names[part] for part in order], np.argsort(order)[found.of_document])

    @classmethod
    def _of_codes(cls, names: Sequence[str], codes: I64) -> Partition:
        """Leave out the names that no document has, and merge equal ones."""
        used = np.flatnonzero(np.bincount(codes)).tolist()
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names[code] for code in used))}
        return cls(list(numbers), np.array([numbers.get(name, 0) for name in names])[codes])

    def sums(self, values: np.ndarray, documents: I64 | slice = slice(None)) -> list[int]:
        """For each part, the sum of the values, which belong to `documents`."""
        return list(
            np.bincount(self.of_document[documents], values, len(self.names)).astype(np.int64).tolist()
        )

    def tallies(self, records: RecordTable, in_documents: I32, in_records: I32) -> Iterator[Tally]:
        """The counts of each part. The arrays have a row for each of `LENGTHS` and of `CURVE_LENGTHS`."""
        parts = len(self.names)
        holding = np.bincount(
            distinct(records.of_document * parts + self.of_document) % parts, minlength=parts
        )
        documents, tokens = np.bincount(self.of_document, minlength=parts), self.sums(records.document_tokens)
        repeated, across = (thread_map(self.sums, rows) for rows in (in_documents, in_records))
        for part, name in enumerate(self.names):
            yield Tally(
                name,
                int(holding[part]),
                int(documents[part]),
                tokens[part],
                {str(n): sums[part] for n, sums in zip(LENGTHS, repeated, strict=True)},
                {str(n): sums[part] for n, sums in zip(CURVE_LENGTHS, across, strict=True)},
            )

    def holders(self, records: RecordTable, spans: Spans, parts: int) -> tuple[I64, I64]:
        """For each span and each of the first `parts`: how many of its records have the span, and where."""
        index = records.index
        counts = np.zeros((len(spans), parts), np.int64)
        firsts = np.full(counts.shape, np.iinfo(np.int64).max)
        for step in budget_slices(offsets_of(spans.occurrences + spans.length), _PLACES_PER_STEP):
            rows, places = index.places_of(index.phrases_at(spans.place[step], spans.length[step]))
            documents = index.documents_at(places)
            kept = self.of_document[documents] < parts
            cells = ((rows + step.start) * parts + self.of_document[documents])[kept]
            np.minimum.at(firsts.ravel(), cells, places[kept])
            pairs = distinct(cells * len(records) + records.of_document[documents[kept]])
            np.add.at(counts.ravel(), pairs // len(records), 1)
        return counts, firsts
