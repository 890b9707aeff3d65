"""CSV and TSV, with whichever separator the header uses."""

import csv
import io
import re
from collections.abc import Generator, Iterable, Iterator
from itertools import chain, islice, repeat
from typing import Any, NamedTuple

from selfrep_sa.base.arrays import I64
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.threads import stream_map
from selfrep_sa.corpus.formats.grid import HEADER_WITHIN, Cells, Columns, GridTable, find_header
from selfrep_sa.corpus.formats.plain_rows import WholeRows, are_rows, plain_columns, swallows_rows
from selfrep_sa.corpus.formats.table import is_large, touched_rows
from selfrep_sa.corpus.layouts.fields import Field
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.streams import MAX_RECORD_BYTES, Lines, Stream

_SEPARATORS = ",;\t|"


class SourceRow(NamedTuple):
    """A row with its record number, and its text as the file has it."""

    number: int
    text: str
    cells: list[str]


class DelimitedTable(GridTable):
    def __init__(self, stream: Stream, separator: str, reading: ReadOptions):
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
        self.stream = stream
        blocks = stream.lines()
        first = list(islice(blocks, 1))
        head = "".join(lines.decoded() for lines in first)
        self.dialect = _dialect(head, separator, reading)
        self.has_quotes = self.dialect.get("quoting") != csv.QUOTE_NONE
        self._blocks = chain(first, blocks)
        top = csv.reader(io.StringIO(head, newline=""), **self.dialect)
        super().__init__(stream.name, top, reading)

    def records(self, wanted: I64) -> Iterator[tuple[int, Any]]:
        for row in self.pieces(wanted):
            if isinstance(row, SourceRow):
                yield row.number, dict(zip(self.distinct_names, chain(row.cells, repeat("")), strict=False))

    def pieces(self, wanted: I64) -> Iterator[SourceRow | bytes]:
        """The whole file: the rows with these sorted numbers, and the others as bytes, mostly unparsed."""
        first, blocks = -self.header_row, self._whole_rows()
        for lines in blocks:
            # For Python, a lone CR ends a row too.
            if b"\r" in lines.data and lines.data.count(b"\r") > lines.data.count(b"\r\n"):
                first += yield from self._parsed_pieces([lines], first, wanted)
                continue
            ends, reached = [0, *blocks.row_ends(lines)], 0
            for row in touched_rows(wanted, first, len(ends) - 1):
                yield lines.data[reached : lines.offsets[ends[row]]]
                own, reached = lines.slice(ends[row], ends[row + 1]), lines.offsets[ends[row + 1]]
                [cells] = self._parse(_text_lines([own]), own.first)
                yield SourceRow(first + row, own.decoded(), cells)
            yield lines.data[reached:]
            first += len(ends) - 1
        yield from self._parsed_pieces(blocks.rest, first, wanted)

    def _parsed_pieces(
        self, blocks: Iterable[Lines], first: int, wanted: I64
    ) -> Generator[SourceRow | bytes, None, int]:
        """`pieces` of some blocks, whose first row has the number `first`. Returns the number of rows."""
        source: list[str] = []

        def noted(lines: Iterator[str]) -> Iterator[str]:
            for line in lines:
                source.append(line)
                yield line

        chosen, number = set(wanted.tolist()), first
        for cells in self._parse(noted(_text_lines(blocks))):
            text = "".join(source)
            source.clear()
            yield SourceRow(number, text, cells) if number in chosen else text.encode()
            number += 1
        return number - first

    def _whole_rows(self) -> WholeRows:
        return WholeRows(self._blocks, self.dialect["delimiter"], self.has_quotes, self.header_row + 1)

    def _runs(self, fields: list[Field]) -> Iterator[Iterator[Cells] | Columns]:
        if self.dialect.get("skipinitialspace") or () in fields or not (self.names and is_large(self.stream)):
            yield self._parse(_text_lines(self._blocks))
            return
        shape = self.dialect["delimiter"], self.has_quotes, self._header

        def run_of(lines: Lines) -> Iterator[Cells] | Columns:
            columns = plain_columns(lines, *shape) if lines.first > 1 else None
            return columns or self._parse(_text_lines([lines]), lines.first)

        blocks = self._whole_rows()
        yield from stream_map(run_of, blocks)
        for lines in islice(blocks.rest, 1):
            yield self._parse(_text_lines(chain([lines], blocks.rest)), lines.first)

    def _parse(self, lines: Iterator[str], first_line: int = 1) -> Iterator[list[str]]:
        reader = csv.reader(lines, strict=True, **self.dialect)
        line = 0
        try:
            for row in reader:
                if reader.line_num > line + 1 and self.dialect["delimiter"] == "\t" and swallows_rows(row):
                    last = first_line + reader.line_num - 1
                    raise csv.Error(f"it would take in the rows up to line {last}")
                line = reader.line_num
                yield row
        except csv.Error as error:
            raise InputError(
                f"{self.stream.name}, the record from line {first_line + line}: a quoted cell does not end "
                f'properly ({error}); close the quote, and write "" for a quote inside it'
            ) from None


def _text_lines(blocks: Iterable[Lines]) -> Iterator[str]:
    return chain.from_iterable(io.StringIO(lines.decoded(), newline="") for lines in blocks)


def _dialect(head: str, usual: str, reading: ReadOptions) -> dict[str, Any]:
    start = head[: 1 << 18]

    def fit(separator: str) -> tuple[bool, bool, int]:
        rows = list(
            islice(csv.reader(io.StringIO(start, newline=""), delimiter=separator), 2 * HEADER_WITHIN)
        )
        header, known = find_header(rows, reading)
        width = len(rows[header]) if rows else 0
        return known, width > 1, sum(len(row) == width for row in rows[header:])

    separator = max(usual + _SEPARATORS, key=fit)
    if separator == "\t" and not _is_quoted(head):
        return {"delimiter": separator, "quoting": csv.QUOTE_NONE}
    header = start.partition("\n")[0]
    quoted_after_space = (
        re.search(f'(?m)^[^"\n]*{re.escape(separator)} +"', start) and f"{separator} " in start[:80]
    )
    padded = quoted_after_space or 0 < header.count(separator) == header.count(f"{separator} ")
    return {"delimiter": separator, "skipinitialspace": bool(padded) and separator != "\t"}


def _is_quoted(head: str) -> bool:
    """Many TSV files are cells joined by tabs, where a quote mark is only a quote mark."""
    reader, line = csv.reader(io.StringIO(head, newline=""), delimiter="\t", strict=True), 0
    try:
        for row in reader:
            if reader.line_num > line + 1 and swallows_rows(row):
                return False
            line = reader.line_num
    except csv.Error as error:
        # The head may end inside a cell, but then that cell is no run of whole rows.
        rest = head.split("\n")[line:-1]
        return "end of data" in str(error) and not are_rows(rest)
    return True
