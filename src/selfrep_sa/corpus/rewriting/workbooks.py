"""Writing an Excel workbook again, by editing the XML of one sheet. Its other parts are copied."""

import html
import io
import posixpath
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import IO
from xml.etree import ElementTree
from xml.sax.saxutils import escape
from zipfile import ZipFile

from selfrep_sa.corpus.rewriting.changes import Ranges, ranges_within, without


def _element(name: str) -> re.Pattern[str]:
    """Matches an element that does not nest in itself: its namespace prefix, attributes and content."""
    return re.compile(rf"<(\w+:|){name}\b([^>]*?)(?:/>|>(.*?)</\1{name}>)", re.DOTALL)


_ROW, _CELL, _VALUE, _TEXT, _SHARED, _LINK, _MERGED, _PHONETIC, _FORMULA = map(
    _element, ("row", "c", "v", "t", "si", "hyperlink", "mergeCell", "rPh", "f")
)
_ADDRESS = re.compile(r"""(\sr=["'])([A-Z]*)(\d+)""")
_RANGE = re.compile(r"""(\s(?:sq)?ref=["'])([^"']*)""")
_TYPE = re.compile(r"""\st=["'](\w+)["']""")
_ESCAPED = re.compile("_x([0-9A-Fa-f]{4})_")
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# Things that point at rows in ways that are not rewritten here.
_FIXED_IN_SHEET = {
    "conditionalFormatting": "conditional formats",
    "dataValidation": "data validation",
    "drawing": "pictures or charts",
    "legacyDrawing": "comments",
    "rowBreaks": "page breaks",
}


class Workbook:
    """One sheet of a workbook. Rows are numbered from 1 and columns from 0."""

    def __init__(self, content: bytes, title: str):
        self._zip = ZipFile(io.BytesIO(content))
        (self._book,) = self._related("", "officeDocument").values()
        sheets = self._related(self._book, "worksheet")
        listed = ElementTree.fromstring(self._zip.read(self._book)).iterfind(".//{*}sheet")
        sheet = next(sheet for sheet in listed if sheet.get("name") == title)
        self._sheet = next(sheets[value] for key, value in sheet.items() if key.endswith("}id"))
        self._parts = {name: self._zip.read(name).decode() for name in (self._book, *sheets.values())}
        self._sheets = list(sheets.values())

    def columns_of_computed_text(self, below_row: int) -> set[int]:
        """The columns in which a formula gives some text."""
        if not _FORMULA.search(self._parts[self._sheet]):
            return set()
        rows = (row for number, row in _rows(self._parts[self._sheet]) if number > below_row)
        return {
            column
            for row in rows
            for column, cell in _cells(row[0])
            if _FORMULA.search(cell[0])
            and _TYPE.findall(cell[2]) == ["str"]
            and any(v[2] for v in _VALUE.findall(cell[0]))
        }

    def what_fixes_rows(self) -> str | None:
        """What would point at the wrong rows if some were dropped, if anything."""
        sheet = self._parts[self._sheet]
        sheets = [self._parts[name] for name in self._sheets]
        parts = " ".join(self._zip.namelist())
        found = {
            "formulas": any(map(_FORMULA.search, sheets)),
            "named ranges": re.search(r"""definedName [^>]*name=["'](?!_xlnm)""", self._parts[self._book]),
            "links to cells": any(re.search(r"""location=["'][^"']*!""", each) for each in sheets),
            "charts or pivot tables": "/charts/" in parts or "/pivotCache/" in parts,
            "cells merged across rows": any(
                len(set(re.findall(r"\d+", merged[2]))) > 1 for merged in _MERGED.finditer(sheet)
            ),
        } | {what: re.search(rf"<(\w+:)?{tag}\b", sheet) for tag, what in _FIXED_IN_SHEET.items()}
        return next((what for what, is_there in found.items() if is_there), None)

    def write(
        self, file: IO[bytes], cuts: dict[int, dict[int, tuple[str, Ranges]]], dropped: Sequence[int]
    ) -> None:
        """`cuts` has, by row and column, a cell's text and what goes from it. `dropped` is sorted."""
        strings = next(iter(self._related(self._book, "sharedStrings").values()), None)
        shared_xml = self._zip.read(strings).decode() if strings else ""
        shared = [item[3] or "" for item in _SHARED.finditer(shared_xml)]
        was_used = self._shared_in_use()
        xml, gone = self._parts[self._sheet], set(dropped)
        pieces, reached = list[str](), 0
        for number, row in _rows(xml):
            new = (
                "" if number in gone else _cut_row(row[0], cuts[number], shared) if number in cuts else row[0]
            )
            if moved := bisect_left(dropped, number):
                new = _renumbered(new, number - moved)
            pieces += xml[reached : row.start()], new
            reached = row.end()
        self._parts[self._sheet] = "".join([*pieces, xml[reached:]])
        if dropped:
            self._move_ranges(dropped)
        if strings:
            self._parts[strings] = _blanked(shared_xml, was_used - self._shared_in_use())
        with ZipFile(file, "w") as copy:
            for part in self._zip.infolist():
                text = self._parts.get(part.filename)
                copy.writestr(part, self._zip.read(part) if text is None else text.encode())

    def _move_ranges(self, dropped: Sequence[int]) -> None:
        """Links, merged cells, filters and tables follow their rows."""
        gone = set(dropped)

        def unless_dropped(element: re.Match[str]) -> str:
            rows = re.findall(r"\d+", _RANGE.findall(element[2])[0][1])
            return "" if gone.issuperset(range(int(rows[0]), int(rows[-1]) + 1)) else element[0]

        def moved(address: re.Match[str]) -> str:
            # A range that ends on a dropped row now ends on the row above it.
            count = bisect_right if address[1] else bisect_left
            return f"{address[1]}{address[2]}{int(address[3]) - count(dropped, int(address[3]))}"

        def move(tag: re.Match[str]) -> str:
            return _RANGE.sub(lambda r: r[1] + re.sub(r"(:?)([A-Z]+)(\d+)", moved, r[2]), tag[0])

        sheet = _MERGED.sub(unless_dropped, _LINK.sub(unless_dropped, self._parts[self._sheet]))
        sheet = re.sub(r"""(mergeCells) count=["']\d+["']""", r"\1", sheet)
        self._parts[self._sheet] = re.sub(r"<((?:\w+:)?(?:hyperlinks|mergeCells))[^>]*>\s*</\1>", "", sheet)
        tables = list(self._related(self._sheet, "table").values())
        self._parts |= {name: self._zip.read(name).decode() for name in tables}
        for name in self._sheet, *tables:
            self._parts[name] = re.sub(r"<[^<>]*\s(?:sq)?ref=[^<>]*>", move, self._parts[name])

    def _shared_in_use(self) -> set[int]:
        pattern = r"""\st=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d+)"""
        return {int(number) for name in self._sheets for number in re.findall(pattern, self._parts[name])}

    def _related(self, part: str, kind: str) -> dict[str, str]:
        """The parts of one kind that `part` refers to, by the id of the reference."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        if listing not in self._zip.namelist():
            return {}
        return {
            link.attrib["Id"]: posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/")
            for link in ElementTree.fromstring(self._zip.read(listing))
            if link.attrib["Type"].endswith(f"/{kind}")
        }


def _rows(xml: str) -> Iterator[tuple[int, re.Match[str]]]:
    """A row or cell that gives no address follows the one before it."""
    number = 0
    for row in _ROW.finditer(xml):
        number = int(address[3]) if (address := _ADDRESS.search(row[2])) else number + 1
        yield number, row


def _cells(row: str) -> Iterator[tuple[int, re.Match[str]]]:
    column = -1
    for cell in _CELL.finditer(row):
        if address := _ADDRESS.search(cell[2]):
            column = sum(26**place * (ord(c) - 64) for place, c in enumerate(reversed(address[2]))) - 1
        else:
            column += 1
        yield column, cell


def _renumbered(row: str, number: int) -> str:
    return re.sub(r"""(<(?:\w+:)?(?:row|c)\b[^<>]*?\sr=["'][A-Z]*)\d+""", rf"\g<1>{number}", row)


def _cut_row(row: str, cuts: dict[int, tuple[str, Ranges]], shared: list[str]) -> str:
    """A cut cell gets its text in place, because other cells may share the string that it had."""
    for column, cell in reversed(list(_cells(row))):
        if column in cuts:
            prefix, attributes, content = cell.groups("")
            if _TYPE.findall(attributes) == ["s"]:
                content = shared[int(_VALUE.findall(content)[0][2])]
            runs = _cut_runs(re.sub(r"</?(\w+:)?is>", "", content), prefix, *cuts[column])
            opening = f'<{prefix}c{_TYPE.sub("", attributes)} t="inlineStr">'
            new = f"{opening}<{prefix}is>{runs}</{prefix}is></{prefix}c>"
            row = row[: cell.start()] + new + row[cell.end() :]
    return row


def _cut_runs(xml: str, prefix: str, text: str, ranges: Ranges) -> str:
    """Cut a string that may be several runs with a font each."""
    xml = re.sub(r"<(/?)(?:\w+:)?(?=\w)", rf"<\1{prefix}", _PHONETIC.sub("", xml))
    if "".join(_decoded(run[3] or "") for run in _TEXT.finditer(xml)) != text:  # A number, or a date.
        return _text_element(prefix, without(text, ranges))
    reached = 0

    def cut(run: re.Match[str]) -> str:
        nonlocal reached
        piece = _decoded(run[3] or "")
        start, reached = reached, reached + len(piece)
        return _text_element(prefix, without(piece, ranges_within(ranges, start, reached)))

    return _TEXT.sub(cut, xml)


def _decoded(content: str) -> str:
    return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), html.unescape(content.replace("\r\n", "\n")))


def _text_element(prefix: str, text: str) -> str:
    content = escape(_NEEDS_ESCAPE.sub(lambda character: f"_x{ord(character[0]):04X}_", text))
    return f'<{prefix}t xml:space="preserve">{content}</{prefix}t>'


def _blanked(shared_xml: str, unused: set[int]) -> str:
    """Empty the shared strings that no cell shows any more, so that removed text is really gone."""
    numbers = iter(range(len(shared_xml)))
    return _SHARED.sub(
        lambda item: f"<{item[1]}si><{item[1]}t/></{item[1]}si>" if next(numbers) in unused else item[0],
        shared_xml,
    )
