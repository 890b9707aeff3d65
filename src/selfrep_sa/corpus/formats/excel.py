"""Excel workbooks: read with calamine, which is many times quicker than openpyxl."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum

from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.formats.grid import HEADER_WITHIN, Cells, GridTable, find_header
from selfrep_sa.corpus.layouts.fields import Field
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.streams import Stream, damaged


class ExcelTable(GridTable):
    def __init__(self, stream: Stream, reading: ReadOptions):
        self._name = stream.name
        self.content = stream.whole().getvalue()
        self.title, self._rows = self._choose_sheet(reading)
        super().__init__(stream.name, self._rows, reading)

    def _runs(self, fields: list[Field]) -> Iterator[Iterator[Cells]]:
        yield iter(self._rows)

    def _choose_sheet(self, reading: ReadOptions) -> tuple[str, list[Cells]]:
        with self._reading():
            book = CalamineWorkbook.from_filelike(io.BytesIO(self.content))
            names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            named = [name for name in names if name == reading.get("sheet")]
            may_choose = not reading.get("sheet") or reading.get("fields_optional")
            opened = named or (names if may_choose else [])
            sheets = {n: _rows_of(book.get_sheet_by_name(n, load_merged_cells=False)) for n in opened}
        filled = [name for name, rows in sheets.items() if rows] or list(sheets)[:1]
        chosen = [name for name in filled if find_header(sheets[name][:HEADER_WITHIN], reading)[1]] or filled
        if len(chosen) != 1:
            listed = ", ".join(map(repr, names))
            raise InputError(f"{self._name}: name the sheet to read with --sheet. Its sheets are: {listed}")
        return chosen[0], sheets[chosen[0]]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # A damaged workbook raises zip, XML, key and type errors.
            raise damaged(self._name, error) from error


def _rows_of(sheet: Any) -> list[Cells]:
    """From the sheet's first row; an empty row has no cells, and those at the end are left out."""
    rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    while rows and not any(rows[-1]):
        rows.pop()
    return [row if any(row) else [] for row in rows]


def _text(value: object) -> str:
    """Excel keeps every number as a float."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
