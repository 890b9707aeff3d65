"""From the spans that a plan names in a document to the characters that go from its strings."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from selfrep_sa.corpus.layouts.cells import JOINER
from selfrep_sa.corpus.layouts.turns import CALL_KEYS
from selfrep_sa.corpus.rewriting.changes import ValuePath, without
from selfrep_sa.text.texts import decode, encode

_SPACE = re.compile(r"\s*")
_OPENS_JSON = re.compile(r"\s*[\[{]")


Span = tuple[int, int, int]
"""A start, an end, and the number of the plan's row that asks for the cut."""


class Piece(NamedTuple):
    """One of the strings that make a document, and the characters that go from it."""

    path: ValuePath
    text: str
    spans: list[Span]


def cut_pieces(strings: Sequence[tuple[ValuePath, str]], spans: list[Span]) -> Iterator[Piece]:
    """Share out a document's spans, which count its bytes and are sorted and disjoint, among its strings."""
    first = 0
    for path, text in strings:
        data = None if text.isascii() else encode(text)
        last = first + len(text if data is None else data)
        own = spans
        if len(strings) > 1:
            own = [
                (max(a, first) - first, min(b, last) - first, row)
                for a, b, row in spans
                if a < last and b > first
            ]
        if own and text:
            yield Piece(path, text, _with_space(text, own if data is None else _in_characters(data, own)))
        first = last + len(JOINER)


def breaks_structure(piece: Piece) -> bool:
    """Whether the cuts would damage a tool call, or JSON that a string holds. Prose inside either may go."""
    structure = _structure(piece.text)
    if structure is None:
        return any(key in piece.path for key in CALL_KEYS) or piece.path[1:][-1:] == ("name",)
    return structure != _structure(without(piece.text, [span[:2] for span in piece.spans]))


def _structure(text: str) -> Any:
    """The JSON in `text` without its strings, except keys and names; None if it is not JSON."""

    def hollow(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: item if key == "name" else hollow(item) for key, item in value.items()}
        return (
            [*map(hollow, value)]
            if isinstance(value, list)
            else ""
            if isinstance(value, str)
            else repr(value)
        )

    try:
        return hollow(json.loads(text, strict=False)) if _OPENS_JSON.match(text) else None
    except (ValueError, RecursionError):
        return None


def _in_characters(data: bytes, spans: list[Span]) -> list[Span]:
    converted, byte, character = [], 0, 0
    for start, end, row in spans:
        first = character + len(decode(data[byte:start]))
        byte, character = end, first + len(decode(data[start:end]))
        converted.append((first, character, row))
    return converted


def _with_space(text: str, spans: list[Span]) -> list[Span]:
    """Widen the spans so that no gap is left double.

    A run of cuts takes the gaps inside it, and the gap on the side with fewer line breaks. At the end of the
    text it takes the gap before it.
    """
    widened: list[Span] = []
    run_start = 0
    for place, (start, end, row) in enumerate(spans):
        following = _SPACE.match(text, end).end()  # type: ignore[union-attr]
        if place + 1 < len(spans) and spans[place + 1][0] <= following:
            widened.append((start, spans[place + 1][0], row))
            continue
        widened.append((start, end, row))
        first = preceding = widened[run_start][0]
        while preceding and text[preceding - 1].isspace():
            preceding -= 1
        breaks_before, breaks_after = text.count("\n", preceding, first), text.count("\n", end, following)
        if following == len(text) or (
            preceding and (breaks_after, preceding == first) > (breaks_before, False)
        ):
            widened[run_start] = preceding, *widened[run_start][1:]
        else:
            widened[-1] = start, following, row
        run_start = place + 1
    return widened
