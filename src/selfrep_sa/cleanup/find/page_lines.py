"""The lines of the documents that are laid out like web pages.

A line is named by a hash of its tokens in the index. Numbers are masked, which a suffix array cannot do, so
that the dates and counters of a site's pages are one line.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from selfrep_sa.base.arrays import I64, Bool, concatenated_ranges, is_among, offsets_of
from selfrep_sa.base.mapped_arrays import spooled
from selfrep_sa.cleanup.find.split_batch import SplitBatch
from selfrep_sa.cleanup.find.training_data import TrainingData
from selfrep_sa.cleanup.proposals import CUT, Table, table_of
from selfrep_sa.index.index import Index
from selfrep_sa.text.sentences import NUMBER

LINE = np.dtype(
    [*CUT.descr, ("key", np.int64), ("length", np.float32), ("stopped", np.bool_), ("numbered", np.bool_)]
)
"""`length` is in words. Where every character is a token, a word is reckoned at `_BYTES_A_WORD`."""

MENU_LINES = 6
"""A menu is this many short lines in a row, none of which ends in a stop."""

_BYTES_A_WORD = 5.5
# The most words of a menu's line, the fewest of prose that ends in a stop, and of prose that does not.
_MENU_ITEM, _SENTENCE, _PARAGRAPH = 6, 6, 45


def lines_of_likely_pages(data: TrainingData, documents: I64) -> list[Table]:
    """The lines of the documents that are laid out like pages, in batches, kept in a temporary file."""
    places = data.records.document_places
    tasks = [partial(_lines, data.index, own, places[own]) for own in data.batches(documents)]
    sizes: list[int] = []

    def counted() -> Iterator[Table]:
        for lines in data.run("Looking for web pages", tasks):
            sizes.append(len(lines))
            yield lines

    everything = spooled(counted(), LINE)
    return [lines for lines in np.split(everything, np.cumsum(sizes)[:-1]) if len(lines)] if sizes else []


def _lines(index: Index, documents: I64, places: I64) -> Table:
    batch = SplitBatch.of(index, documents, places)
    texts = batch.lines.text[~batch.lines.of_program]
    batch = batch.take(np.flatnonzero(np.bincount(texts) > MENU_LINES))
    if not len(batch.documents):
        return np.zeros(0, LINE)
    split, found = batch.sentences, batch.lines
    first, last = split.edges[::2].searchsorted(np.stack([found.starts, found.ends]).astype(np.uint32))
    kept = (last > first) & ~found.of_program
    first, last, starts, ends = first[kept], last[kept], found.starts[kept], found.ends[kept]
    sentence = split.holding(last - 1)
    # A fenced block counts as one of the body's paragraphs, and its lines never equal those of another text.
    fenced = found.in_code[kept]
    numbers = split.traits & NUMBER > 0
    lines = table_of(
        LINE,
        **batch.located(first, last, starts, ends),
        key=np.where(fenced, batch.places_of(first), batch.keys(first, last, numbers)),
        numbered=count_between(numbers, first, last) > 0,
        length=np.where(fenced, _PARAGRAPH, np.minimum(last - first, (ends - starts) / _BYTES_A_WORD)),
        stopped=split.stopped[sentence] & (split.bounds[sentence + 1] == last),
    )
    return lines[is_among(lines["document"], lines["document"][menus_of(lines)[0]])]


def menus_of(lines: Table) -> tuple[I64, I64]:
    """The runs `first:last` of lines that look like a menu."""
    first, last = runs_of(lines, _is_menu_item(lines))
    return first[last - first >= MENU_LINES], last[last - first >= MENU_LINES]


def menu_windows(lines: Table) -> Table:
    """Each `MENU_LINES` lines in a row of a menu that have no numbers, as one line with one key."""
    first, last = runs_of(lines, _is_menu_item(lines) & ~lines["numbered"])
    starts = concatenated_ranges(first, np.maximum(last - first - MENU_LINES + 1, 0))
    windows = lines[starts]
    windows["key"] = sum(lines["key"][starts + number] * (2 * number + 1) for number in range(MENU_LINES))
    return windows


def count_between(flags: Bool, first: I64, last: I64) -> I64:
    """How many flags are set in each range `first:last`."""
    before = offsets_of(flags.view(np.uint8))
    return before[last] - before[first]


def _is_menu_item(lines: Table) -> Bool:
    return (lines["length"] <= _MENU_ITEM) & ~lines["stopped"]


def is_prose(lines: Table) -> Bool:
    return lines["length"] >= np.where(lines["stopped"], _SENTENCE, _PARAGRAPH)


def runs_of(lines: Table, chosen: Bool) -> tuple[I64, I64]:
    """The runs `first:last` of chosen lines. No run crosses from one document to the next."""
    joined = chosen[1:] & chosen[:-1] & (np.diff(lines["document"]) == 0)
    first = np.flatnonzero(chosen & ~np.append(False, joined)[: len(chosen)])
    return first, np.flatnonzero(chosen & ~np.append(joined, False)[: len(chosen)]) + 1
