"""From the spans that a plan names in a document to the characters that go from its strings."""

from __future__ import annotations

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from selfrep_sa.base.arrays import I64, U8, Out
from selfrep_sa.base.jit import as_int, helper, kernel
from selfrep_sa.corpus.layouts.cells import JOINER
from selfrep_sa.corpus.layouts.turns import CALL_KEYS
from selfrep_sa.corpus.rewriting.changes import ValuePath, without
from selfrep_sa.text.texts import Texts

_OPENS_JSON = re.compile(r"\s*[\[{]")

Span = tuple[int, int, int]
"""A start, an end, and the number of the plan's row that asks for the cut."""


class RemovedPiece(NamedTuple):
    """One of the strings that make a document, and the characters that go from it."""

    path: ValuePath
    text: str
    spans: list[Span]


def widen(texts: Texts, numbers: I64, starts: I64, ends: I64) -> I64:
    """Widen cuts so that they leave no gap double.

    Cut `i` is the bytes `starts[i]:ends[i]` of text `numbers[i]`, and the cuts are sorted and disjoint. A run
    of cuts takes the gaps inside it, and the gap on the side with fewer line breaks; at the end of a text, it
    takes the gap before it.

    Returns:
        A row for each cut: its start and end in bytes, and then in characters.
    """
    widened = np.stack([starts, ends, starts, ends], axis=1)
    _widen(texts.data, texts.offsets, np.ascontiguousarray(numbers), widened.reshape(-1))
    return widened


@helper
def _space_width(text: U8, at: int) -> int:
    """The length in bytes of the white space character at `at`, as `str.isspace` knows them; or 0."""
    lead = text[at]
    if lead < 0xC2:
        return 1 if 9 <= lead <= 13 or 28 <= lead <= 32 else 0
    if lead == 0xC2:
        return 2 if text[at + 1] == 0x85 or text[at + 1] == 0xA0 else 0
    if not 0xE1 <= lead <= 0xE3:
        return 0
    code = (as_int(lead) & 15) << 12 | (as_int(text[at + 1]) & 63) << 6 | as_int(text[at + 2]) & 63
    return 3 if 0x2000 <= code <= 0x200A or code in (0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000) else 0


@kernel
def _widen(data: U8, offsets: I64, numbers: I64, cuts: Out[I64]) -> None:
    """`cuts` has four entries a cut, the first two filled in. The cost is linear in the texts that are cut.

    The cuts before `run` are final, and `characters` counts those before the byte `counted` of their text.
    """
    run = counted = characters = 0
    for cut in range(len(numbers)):
        text = data[offsets[numbers[cut]] : offsets[numbers[cut] + 1]]
        following = cuts[4 * cut + 1]
        breaks_after = 0
        while following < len(text) and _space_width(text, following):
            breaks_after += text[following] == 10
            following += _space_width(text, following)
        is_last = cut + 1 == len(numbers) or numbers[cut + 1] != numbers[cut]
        if not is_last and cuts[4 * cut + 4] <= following:
            cuts[4 * cut + 1] = cuts[4 * cut + 4]
            continue
        preceding = at = cuts[4 * run]
        breaks_before = 0
        while at and (text[at - 1] & 0xC0 == 0x80 or _space_width(text, at - 1)):
            at -= 1
            if text[at] & 0xC0 != 0x80:
                breaks_before += text[at] == 10
                preceding = at
        is_wider_after = breaks_after > breaks_before or (
            breaks_after == breaks_before and preceding == cuts[4 * run]
        )
        if following == len(text) or (preceding and is_wider_after):
            cuts[4 * run] = preceding
        else:
            cuts[4 * cut + 1] = following
        for member in range(run, cut + 1):
            for edge in range(4 * member, 4 * member + 2):
                for byte in text[counted : cuts[edge]]:
                    characters += byte & 0xC0 != 0x80
                counted, cuts[edge + 2] = cuts[edge], characters
        run = cut + 1
        if is_last:
            counted = characters = 0


def cut_pieces(strings: Sequence[tuple[ValuePath, str]], spans: list[Span]) -> Iterator[RemovedPiece]:
    """Share out the spans of a document, which count its bytes, among the strings that it joins."""
    texts = Texts.of(text for _, text in strings)
    firsts = (texts.offsets[:-1] + len(JOINER) * np.arange(len(texts))).tolist()
    lasts = (firsts + texts.lengths).tolist()
    shares = [
        (number, max(start, firsts[number]) - firsts[number], min(end, lasts[number]) - firsts[number], row)
        for start, end, row in spans
        for number in range(bisect_right(lasts, start), bisect_left(firsts, end))
        if firsts[number] < lasts[number]
    ]
    numbers, starts, ends, rows = np.array(shares, np.int64).reshape(-1, 4).T
    widened = np.column_stack([numbers, widen(texts, numbers, starts, ends)[:, 2:], rows]).tolist()
    for number, own in groupby(widened, itemgetter(0)):
        path, text = strings[number]
        yield RemovedPiece(path, text, [(start, end, row) for _, start, end, row in own])


def breaks_structure(piece: RemovedPiece) -> bool:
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
        if isinstance(value, list):
            return [*map(hollow, value)]
        return "" if isinstance(value, str) else repr(value)

    try:
        return hollow(json.loads(text, strict=False)) if _OPENS_JSON.match(text) else None
    except (ValueError, RecursionError):
        return None
