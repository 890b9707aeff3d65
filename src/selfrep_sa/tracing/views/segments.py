"""Texts cut wherever their markup changes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, groupby, pairwise
from typing import Protocol

import numpy as np

from selfrep_sa.base.arrays import I64
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.tracing.trace_texts import Match, TextTrace

_LAYERS = ("supported", "repeated", "unsupported", "overlapped")
"""The last marks words that lie in more than one match."""


class Offsets(Protocol):
    """Anything that names a part of a text by its offsets in characters."""

    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


@dataclass(frozen=True)
class Segment:
    """Part of a traced text, and the layers of markup that cover all of it."""

    text: str
    layers: tuple[str, ...]


def segments(
    traced: TextTrace, unsupported: Sequence[Offsets] = ()
) -> list[tuple[Match | None, list[Segment]]]:
    """Cut the whole text into stretches by match. Where matches overlap, the longer one has the words."""
    size, by_length = len(traced.text), sorted(traced.matches, key=lambda match: match.words)
    longest, shortest = _numbered(by_length, size), _numbered(by_length[::-1], size)
    overlapped = (longest > 0) & (longest + shortest != len(by_length) + 1)
    others = (_numbered(spans or (), size) for spans in (traced.supported, traced.repeated, unsupported))
    layers = np.stack([longest, *others, overlapped])
    starts = np.flatnonzero(np.diff(layers, prepend=-1).any(axis=0)).tolist()
    cut = [
        (match, Segment(traced.text[start:end], tuple(compress(_LAYERS, flags))))
        for (start, end), (match, *flags) in zip(
            pairwise([*starts, size]), layers[:, starts].T.tolist(), strict=True
        )
    ]
    return [
        (by_length[match - 1] if match else None, [segment for _, segment in own])
        for match, own in groupby(cut, lambda pair: pair[0])
    ]


def split_at_phrase(text: str, tokens: Sequence[str]) -> list[str]:
    """Split a text as `re.split` would with a group: the odd parts are the occurrences of the phrase."""
    if not tokens:
        return [text]
    lines, (starts, ends) = "\n".join(["", *WORDS.words(text), ""]), WORDS.spans(text)
    edges, word, counted_to = [0], 0, 0
    for found in re.finditer(re.escape("\n".join(["", *tokens])) + "(?=\n)", lines):
        word += lines.count("\n", counted_to, found.start())
        counted_to = found.start()
        edges += [int(starts[word]), int(ends[word + len(tokens) - 1])]
    return [text[start:end] for start, end in pairwise([*edges, len(text)])]


def whole_words(text: str, start: int, end: int) -> tuple[int, int] | None:
    """Fit a selection to the words that it touches. Return None if it touches none."""
    starts, ends = WORDS.spans(text)
    touched = np.flatnonzero((ends > start) & (starts < end))
    return (int(starts[touched[0]]), int(ends[touched[-1]])) if len(touched) else None


def _numbered(spans: Sequence[Offsets], size: int) -> I64:
    """Give each character the number, from 1, of the last span that covers it, or 0."""
    numbers = np.zeros(size, np.int64)
    for number, span in enumerate(spans, 1):
        numbers[span.start : span.end] = number
    return numbers
