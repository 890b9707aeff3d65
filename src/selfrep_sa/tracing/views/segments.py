"""A traced text, cut wherever its markup changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from selfrep_sa.base.arrays import I64
from selfrep_sa.tracing.trace_texts import Match, Span, TextTrace


@dataclass(frozen=True)
class Segment:
    text: str
    supported: bool
    repeated: bool


def segments(traced: TextTrace) -> list[tuple[Match | None, list[Segment]]]:
    """The whole text, in stretches by match. Where matches overlap, the longer one has the words."""
    size, by_length = len(traced.text), sorted(traced.matches, key=lambda match: match.words)
    layers = np.stack([_numbered(s or (), size) for s in (by_length, traced.supported, traced.repeated)])
    starts = np.flatnonzero(np.diff(layers, prepend=-1).any(axis=0)).tolist()
    cut = [
        (match, Segment(traced.text[start:end], bool(supported), bool(repeated)))
        for start, end, (match, supported, repeated) in zip(
            starts, [*starts[1:], size], layers[:, starts].T.tolist(), strict=False
        )
    ]
    return [
        (by_length[match - 1] if match else None, [segment for _, segment in own])
        for match, own in groupby(cut, lambda pair: pair[0])
    ]


def _numbered(spans: Sequence[Span], size: int) -> I64:
    """For each character, the number of the last span that covers it, from 1; or 0."""
    numbers = np.zeros(size, np.int64)
    for number, span in enumerate(spans, 1):
        numbers[span.start : span.end] = number
    return numbers
