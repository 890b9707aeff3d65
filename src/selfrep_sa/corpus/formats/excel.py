"""Excel workbooks."""

import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from selfrep_sa.corpus.formats.grid import HEADER_WITHIN, Cells, GridTable, find_header
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.streams import Stream, damaged
from selfrep_sa.errors import InputError


class ExcelTable(GridTable):
    def __init__(self, stream: Stream, reading: ReadOptions):
        self._name = stream.name
        self._file = stream.whole()
        self._sheet = self._choose_sheet(self._open(read_only=True, data_only=True), reading)
        super().__init__(stream.name, self._cells(self._sheet), reading)

    def _open(self, **options: bool) -> Any:
        try:
            with warnings.catch_warnings(action="ignore"):  # About styles and extensions.
                return openpyxl.load_workbook(self._file, **options)
        except Exception as error:  # A damaged workbook raises zip, XML, key and type errors.
            raise damaged(self._name, error) from error

    def _choose_sheet(self, book: Any, reading: ReadOptions) -> Any:
        sheets = [sheet for sheet in book.worksheets if sheet.title == reading.get("sheet")]
        if not sheets and (not reading.get("sheet") or reading.get("fields_optional")):
            tops = {sheet: list(islice(self._cells(sheet), HEADER_WITHIN)) for sheet in book.worksheets}
            filled = [sheet for sheet, top in tops.items() if any(top)] or book.worksheets[:1]
            sheets = [sheet for sheet in filled if find_header(tops[sheet], reading)[1]] or filled
        if len(sheets) != 1:
            names = ", ".join(map(repr, book.sheetnames))
            raise InputError(f"{self._name}: name the sheet to read with --sheet. Its sheets are: {names}")
        return sheets[0]

    def _cells(self, sheet: Any) -> Iterator[Cells]:
        """Rows as wide as the widest so far, without the empty ones that formatting leaves at the end."""
        sheet.reset_dimensions()
        width = empty = 0
        try:
            for values in sheet.iter_rows(values_only=True):
                row = ["" if value is None else unescape(str(value)) for value in values]
                if not any(row):
                    empty += 1
                    continue
                width = max(width, len(row))
                yield from [[]] * empty
                yield row + [""] * (width - len(row))
                empty = 0
        except Exception as error:
            raise damaged(self._name, error) from error
