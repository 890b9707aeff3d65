"""The parts of a large CSV file that Arrow reads just as Python's parser would, and on any thread.

Arrow is more lenient about quote marks, drops a byte order mark, may overlook what follows a zero byte, and
does not know of empty rows or of a repeated header.
"""

import codecs
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from selfrep_sa.base.arrays import distinct
from selfrep_sa.corpus.formats.grid import Columns
from selfrep_sa.corpus.streams import Lines
from selfrep_sa.text.texts import Texts, encode

_QUOTE = ord('"')


class WholeRows:
    """Blocks of lines that end where rows do, up to the first quote mark that is out of place.

    The first block has the `top_rows`, which are the header and any titles.

    Attributes:
        rest: The blocks that remain once these have ended. They start with a row.
    """

    def __init__(self, blocks: Iterator[Lines], separator: str, has_quotes: bool, top_rows: int):
        self.rest = blocks
        self._has_quotes, self._top_rows = has_quotes, top_rows
        self._may_touch_a_quote = np.isin(np.arange(256), list(f'{separator}"\r\n'.encode()))

    def __iter__(self) -> Iterator[Lines]:
        unfinished = None
        for block in self.rest:
            lines = block if unfinished is None else unfinished.followed_by(block)
            ends, start = self.row_ends(lines), 0
            if len(ends) < (self._top_rows if unfinished is None else 1):
                unfinished = lines
                break
            if unfinished is None:
                yield lines.slice(0, start := ends[self._top_rows - 1])
            if ends[-1] > start:
                yield lines.slice(start, ends[-1])
            unfinished = lines.slice(ends[-1], len(lines))
        self.rest = chain([] if unfinished is None else [unfinished], self.rest)

    def row_ends(self, lines: Lines) -> Sequence[int]:
        """The numbers of the lines that follow a row; none, unless the quote marks only enclose cells."""
        if not self._has_quotes:
            return range(1, len(lines) + 1)
        data = np.frombuffer(lines.data, np.uint8)
        quotes = np.flatnonzero(data == _QUOTE)
        outside = np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])
        if not self._may_touch_a_quote[data.take(outside, mode="clip")].all():
            return []
        return (np.flatnonzero(quotes.searchsorted(lines.offsets[1:]) % 2 == 0) + 1).data


def plain_columns(lines: Lines, separator: str, has_quotes: bool, header: Sequence[str]) -> Columns | None:
    """An Arrow array for each column of whole rows; None if any row is not simply a record."""
    import pyarrow as pa
    import pyarrow.csv

    from selfrep_sa.corpus.layouts.arrow_columns import arrow_texts

    if lines.data.startswith(codecs.BOM_UTF8) or b"\0" in lines.data:
        return None
    names = list(map(str, range(len(header))))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(lines.data),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(lines.data) + 1, column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                quote_char=has_quotes and '"',
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowException:
        return None
    [batch] = table.combine_chunks().to_batches()
    texts = list(filter(None, map(arrow_texts, batch.columns)))
    if separator == "\t" and len(batch) != len(lines) and any(map(swallows_rows, _rows_with_tabs(texts))):
        return None
    lengths = np.stack([column.lengths for column in texts], axis=1)
    like_the_header = np.flatnonzero((lengths == [len(encode(cell)) for cell in header]).all(axis=1))
    repeats_the_header = any([column[row] for column in texts] == header for row in like_the_header.tolist())
    return None if repeats_the_header or not lengths.any(axis=1).all() else tuple(batch.columns)


def _rows_with_tabs(columns: list[Texts]) -> Iterator[list[str]]:
    for own in columns:
        tabs = np.flatnonzero(own.data == ord("\t"))
        for row in distinct(own.offsets.searchsorted(tabs, "right") - 1).tolist():
            yield [column[row] for column in columns]


def swallows_rows(row: list[str]) -> bool:
    """Whether a row of several lines is really so many rows, joined by two stray quote marks."""
    lines = "\t".join(row).split("\n")
    return are_rows(lines) and lines[0].count("\t") == len(row) - 1


def are_rows(lines: list[str]) -> bool:
    tabs = {line.count("\t") for line in lines}
    return len(tabs) == 1 and tabs != {0} and len(lines) > 1
