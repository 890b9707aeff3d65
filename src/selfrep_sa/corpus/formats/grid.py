"""Rows of cells under a header row, as CSV files and worksheets have them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from selfrep_sa.corpus.fields import Field, is_field_name
from selfrep_sa.corpus.formats.table import SAMPLE_RECORDS, Rows, Table, batched
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.errors import InputError
from selfrep_sa.progress import notes

Cells = Sequence[Any]

HEADER_WITHIN = 30


def find_header(rows: Sequence[Cells], reading: ReadOptions) -> tuple[int, bool]:
    """Which row is the header, below any titles; and whether it has a name that we know."""
    filled = [sum(cell not in (None, "") for cell in row) for row in rows]
    widths = Counter(count for count in filled if count)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    # A header may leave an index column unnamed; titles fill fewer cells than records do.
    wide = [n for n, count in enumerate(filled[:HEADER_WITHIN]) if count >= max(usual - 1, 1)]
    known = [n for n in wide if any(is_field_name(str(cell), reading) for cell in rows[n])]
    if known:
        return next((n for n in known[:3] if filled[n] >= usual and _is_names(rows[n])), known[0]), True
    return next((n for n in wide if filled[n] > 1 or usual == 1 or not rows[n][0]), 0), False


def _is_names(row: Cells) -> bool:
    return all(len(str(cell)) < 60 and str(cell).count(" ") < 5 for cell in row)


class GridTable(Table):
    """Records are numbered from the row below the header. Empty lines count in the numbering only."""

    def __init__(self, name: str, cells: Iterable[Cells], reading: ReadOptions):
        self._name = name
        cells = iter(cells)
        first = list(islice(cells, SAMPLE_RECORDS))
        self._header_row, known = find_header(first, reading)
        self._header = first[self._header_row] if first else []
        if not known and not _is_names(self._header):
            raise InputError(
                f"{name} has no header row; add one that names the columns, "
                "or pass --format text if each line is a document"
            )
        self._names = ["" if cell is None else str(cell).strip() for cell in self._header]
        body = first[self._header_row + 1 :]
        self._body = chain(body, cells)
        self.sample = [dict(zip(self._names, row, strict=False)) for row in body]
        if any(self._names):
            self.sample = [dict.fromkeys(self._names), *self.sample]

    def rows(self, fields: list[Field]) -> Iterator[Rows]:
        places = {field: self._place(field) for field in fields}
        size_of = self._size_of
        for batch in batched(self._records(), lambda numbered: size_of(numbered[1])):
            columns = {field: [row[place] for _, row in batch] for field, place in places.items()}
            yield Rows(np.array([number for number, _ in batch], np.int64), columns)

    @staticmethod
    def _size_of(row: Cells) -> int:
        return sum(map(len, row))

    def _place(self, field: Field) -> int:
        if field and self._names.count(field[0]) > 1:
            raise InputError(f"{self._name} has several columns named {field[0]!r}; rename all but one")
        return self._names.index(field[0]) if field else 0

    def _records(self) -> Iterator[tuple[int, Cells]]:
        width = max(len(self._names), 1)
        short = []
        for number, row in enumerate(self._body, 1):
            if len(row) > width and any(str(cell).strip() for cell in row[width:]):
                raise InputError(
                    f"{self._name}, record {number}: {len(row)} cells under a header of {width}; "
                    "put quotes around text that holds the separator"
                )
            if len(row) < width:
                if any(str(cell).strip() for cell in row):
                    short.append(number)
                elif width > 1:
                    continue
                row = [*row, *[""] * (width - len(row))]
            if row != self._header:  # Files joined end to end repeat it.
                yield number, row
        if short:
            notes.warning(
                f"{self._name}: {len(short):,} rows have fewer cells than the header, "
                f"first record {short[0]}; the missing cells are read as blank."
            )
