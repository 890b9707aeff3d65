"""Excel workbooks."""

import warnings
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils.escape import escape, unescape
from openpyxl.worksheet.cell_range import CellRange

from selfrep_sa.arrays import I64
from selfrep_sa.corpus.formats.grid import HEADER_WITHIN, Cells, GridTable, find_header
from selfrep_sa.corpus.formats.table import Edit
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.streams import Stream, damaged
from selfrep_sa.errors import InputError


class ExcelTable(GridTable):
    def __init__(self, stream: Stream, reading: ReadOptions):
        self._name = stream.name
        self._file = stream.whole()
        self._sheet = self._choose_sheet(self._open(read_only=True, data_only=True), reading)
        super().__init__(stream.name, self._cells(), reading)

    def rewrite(self, path: Path, touched: I64, edit: Edit) -> None:
        book = self._open(keep_vba=path.suffix.lower() == ".xlsm")
        sheet = book[self._sheet.title]
        wanted, dropped = set(touched.tolist()), []
        for line, row in enumerate(self._cells(), 1):
            if (number := line - 1 - self._header_row) in wanted:
                changes = self._edit_row(number, row, edit)
                dropped += [line] * (changes is None)
                for place, text in (changes or {}).items():
                    cell = sheet.cell(
                        line, place + 1, ILLEGAL_CHARACTERS_RE.sub(lambda c: escape(c[0]), text)
                    )
                    cell.data_type = "s"  # Or text that now starts with "=" would become a formula.
        # `delete_rows` for each would move all the rows below it again.
        end, width = sheet.max_row + 1, sheet.max_column
        for gone, (line, following) in enumerate(pairwise([*dropped, end]), 1):
            if following > line + 1:
                sheet.move_range(CellRange(None, 1, line + 1, width, following - 1), -gone, translate=True)
        if dropped:
            sheet.delete_rows(end - len(dropped), len(dropped))
        book.save(path)

    def _cells(self) -> Iterator[Cells]:
        return self._cells_of(self._sheet)

    def _open(self, **options: bool) -> Any:
        try:
            with warnings.catch_warnings(action="ignore"):  # About styles and extensions.
                return openpyxl.load_workbook(self._file, **options)
        except Exception as error:  # A damaged workbook raises zip, XML, key and type errors.
            raise damaged(self._name, error) from error

    def _choose_sheet(self, book: Any, reading: ReadOptions) -> Any:
        sheets = [sheet for sheet in book.worksheets if sheet.title == reading.get("sheet")]
        if not sheets and (not reading.get("sheet") or reading.get("fields_optional")):
            tops = {sheet: list(islice(self._cells_of(sheet), HEADER_WITHIN)) for sheet in book.worksheets}
            filled = [sheet for sheet, top in tops.items() if any(top)] or book.worksheets[:1]
            sheets = [sheet for sheet in filled if find_header(tops[sheet], reading)[1]] or filled
        if len(sheets) != 1:
            names = ", ".join(map(repr, book.sheetnames))
            raise InputError(f"{self._name}: name the sheet to read with --sheet. Its sheets are: {names}")
        return sheets[0]

    def _cells_of(self, sheet: Any) -> Iterator[Cells]:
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
