"""Rows of cells under a header row, as CSV files and worksheets have them."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.progress import notes
from selfrep_sa.corpus.formats.table import SAMPLE_RECORDS, Rows, Table, numbered, records_per_batch
from selfrep_sa.corpus.layouts.fields import Field, distinct_names
from selfrep_sa.corpus.layouts.names import is_field_name
from selfrep_sa.corpus.options import ReadOptions

Cells = Sequence[str]
Columns = tuple[Any, ...]
"""Rows that are all plain records, as an Arrow array for each column."""

HEADER_WITHIN = 30


def find_header(rows: Sequence[Cells], reading: ReadOptions) -> tuple[int, bool]:
    """Which row is the header, below any titles; and whether it has a name that we know."""
    filled = [sum(bool(cell) for cell in row) for row in rows]
    widths = Counter(count for count in filled if count)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    # Titles fill fewer cells than records do. So may a header, whose first columns are an unnamed index.
    wide = [
        n
        for n, count in enumerate(filled[:HEADER_WITHIN])
        if count >= max(usual - 1, 1) or (count and len(rows[n]) >= usual and all(rows[n][-count:]))
    ]
    known = [n for n in wide if any(is_field_name(cell, reading) for cell in rows[n])]
    if known:
        return next((n for n in known[:3] if filled[n] >= usual and _is_names(rows[n])), known[0]), True
    return next((n for n in wide if filled[n] > 1 or usual == 1 or not rows[n][0]), 0), False


def _is_names(row: Cells) -> bool:
    return all(len(cell) < 60 and cell.count(" ") < 5 for cell in row)


class GridTable(Table):
    """Records are numbered from the row below the header. Empty lines count in the numbering only."""

    def __init__(self, name: str, top: Iterable[Cells], reading: ReadOptions):
        self._name = name
        first = list(islice(top, SAMPLE_RECORDS))
        self.header_row, known = find_header(first, reading)
        self._header = first[self.header_row] if first else []
        if not known and not _is_names(self._header):
            raise InputError(
                f"{name} has no header row; add one that names the columns, "
                "or pass --format text if each line is a document"
            )
        self.names = [cell.strip() for cell in self._header]
        self.distinct_names = distinct_names(self.names)
        body = first[self.header_row + 1 :]
        self.sample = [dict(zip(self.distinct_names, row, strict=False)) for row in body]
        if any(self.names):
            self.sample = [dict.fromkeys(self.distinct_names), *self.sample]

    def rows(self, fields: list[Field]) -> Iterator[Rows]:
        places = {field: self._place(field) for field in fields if field or not self.names}
        short: list[int] = []
        first = 1
        for batch in self._batches(fields):
            if isinstance(batch, tuple):
                yield Rows(numbered(first, len(batch[0])), {f: batch[place] for f, place in places.items()})
                first += len(batch[0])
                continue
            records, rows = numbered(first, len(batch)), batch
            first += len(rows)
            if set(map(len, rows)) != {len(self.names)} or self._header in rows:
                regular = dict(self._regular(zip(records.tolist(), rows, strict=True), short))
                records, rows = np.fromiter(regular, np.int64), list(regular.values())
            columns: dict[Field, list[Any]] = {f: [row[place] for row in rows] for f, place in places.items()}
            if () in fields and self.names:
                columns[()] = [dict(zip(self.distinct_names, row, strict=False)) for row in rows]
            yield Rows(records, columns)
        if short:
            notes.warning(
                f"{self._name}: {len(short):,} rows have fewer cells than the header, "
                f"first record {short[0]}; the missing cells are read as blank."
            )

    @abstractmethod
    def _runs(self, fields: list[Field]) -> Iterator[Iterator[Cells] | Columns]:
        """Every row, from the top, in runs. The first run has the header."""

    def _batches(self, fields: list[Field]) -> Iterator[list[Cells] | Columns]:
        """The rows below the header, about a batch at a time."""
        count = SAMPLE_RECORDS
        empty: list[Cells] = []
        for number, run in enumerate(self._runs(fields)):
            if isinstance(run, tuple):
                yield from filter(None, (empty, run))
                empty = []
                continue
            body = islice(run, 0 if number else self.header_row + 1, None)
            while more := list(islice(body, count)):
                # Spreadsheets save rows of empty cells below a table. They are records only if others follow.
                end = next((n for n in range(len(more), 0, -1) if len(self.names) < 2 or any(more[n - 1])), 0)
                if not end:
                    empty += more
                    continue
                rows, empty = empty + more[:end], more[end:]
                size = sum(map(len, chain.from_iterable(rows)))
                count = min(records_per_batch(len(rows), size), 16 * count)
                yield rows

    def _place(self, field: Field) -> int:
        if field and self.names.count(field[0]) > 1 and is_field_name(field[0], {}):
            raise InputError(f"{self._name} has several columns named {field[0]!r}; rename all but one")
        return self.distinct_names.index(field[0]) if field else 0

    def _regular(self, rows: Iterable[tuple[int, Cells]], short: list[int]) -> Iterator[tuple[int, Cells]]:
        """The rows that are records, at full width. Those that had too few cells are added to `short`."""
        width = max(len(self.names), 1)
        for number, row in rows:
            if len(row) > width and any(cell.strip() for cell in row[width:]):
                raise InputError(
                    f"{self._name}, record {number}: {len(row)} cells under a header of {width}; "
                    "put quotes around text that holds the separator"
                )
            if len(row) < width:
                if any(cell.strip() for cell in row):
                    short.append(number)
                elif width > 1:
                    continue
                row = [*row, *[""] * (width - len(row))]
            if row != self._header:  # Files joined end to end repeat it.
                yield number, row
