"""Cutting spans out of a field's value, with the white space that would otherwise be left over."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from selfrep_sa.corpus.layouts.cells import JOINER, as_text
from selfrep_sa.corpus.layouts.fields import is_list
from selfrep_sa.text.texts import decode, encode

_SPACE = re.compile(r"\s*")
_WORD = re.compile(r"[^\W_]")

Path = tuple[int, ...]
"""The indexes that lead to a string within nested lists."""


class Span(NamedTuple):
    """`row` is the plan's row that asks for it."""

    start: int
    end: int
    row: int


class Cut(NamedTuple):
    """Characters `start:end` of the string at `path`."""

    path: Path
    start: int
    end: int
    text: str
    row: int


def cut_value(value: Any, spans: Sequence[Span], above: Path = ()) -> tuple[Any, list[Cut]]:
    """Cut byte spans, sorted by start, from one document: a string, or a list that was read joined.

    Nothing is cut if no word would be left. A list keeps its length: other fields may be parallel to it.
    """
    spans = list(_disjoint(spans))
    starts, ends = [span.start for span in spans], [span.end for span in spans]
    cuts: list[Cut] = []
    offset = 0

    def cut(item: Any, path: Path) -> Any:
        nonlocal offset
        if is_list(item) and len(item):
            return [cut(inner, (*path, place)) for place, inner in enumerate(item)]
        data = encode(as_text(item))
        first, last = offset, offset + len(data)
        offset = last + len(JOINER)
        within = spans[bisect_right(ends, first) : bisect_left(starts, last)]
        if not within or not isinstance(item, str) or not item:
            return item
        local = [
            Span(max(span.start, first) - first, min(span.end, last) - first, span.row) for span in within
        ]
        kept, at = [], 0
        for start, end, row in _with_space(item, list(_in_characters(data, local))):
            kept.append(item[at:start])
            cuts.append(Cut(path, start, end, item[start:end], row))
            at = end
        return "".join([*kept, item[at:]])

    cleaned = cut(value, above)
    return (cleaned, cuts) if _WORD.search(as_text(cleaned)) else (value, [])


def _disjoint(spans: Sequence[Span]) -> Iterator[Span]:
    reached = 0
    for span in spans:
        if span.end > reached:
            yield span._replace(start=max(span.start, reached))
            reached = span.end


def _in_characters(data: bytes, spans: list[Span]) -> Iterator[Span]:
    byte = character = 0
    for start, end, row in spans:
        first = character + len(decode(data[byte:start]))
        byte, character = end, first + len(decode(data[start:end]))
        yield Span(first, character, row)


def _with_space(text: str, spans: list[Span]) -> Iterator[Span]:
    """A run of cuts takes the gap on one side of it: the one with fewer line breaks, or both at an edge."""
    run: list[Span] = []
    for place, span in enumerate(spans):
        following = _SPACE.match(text, span.end).end()  # type: ignore[union-attr]
        if place + 1 < len(spans) and spans[place + 1].start <= following:
            run.append(span._replace(end=spans[place + 1].start))
            continue
        run.append(span)
        preceding = run[0].start
        while preceding and text[preceding - 1].isspace():
            preceding -= 1
        before, after = text[preceding : run[0].start], text[span.end : following]
        if following == len(text) or (
            preceding and (after.count("\n"), not before) > (before.count("\n"), False)
        ):
            run[0] = run[0]._replace(start=preceding)
        else:
            run[-1] = run[-1]._replace(end=following)
        yield from run
        run = []
