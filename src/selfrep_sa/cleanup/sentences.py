"""Cutting texts into sentences, and the hashes by which equal or similar ones are found."""

import sys
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selfrep_sa.arrays import I64, U8, U32, Out
from selfrep_sa.cleanup.words import CAPITAL, CONNECTOR, LOWER, NUMBER, SHORTENED, STARTER, TELLING, Words
from selfrep_sa.corpus.boundaries import GAP, space_classes
from selfrep_sa.jit import helper, kernel

Sentences = NDArray[Any]
_COUNTS = ("words", "fixed", "quoted", "telling")
_NUMBERS = ("document", "start", "end", "exact", "shape", "head", "tail")
SENTENCE = np.dtype([(name, np.int64) for name in _NUMBERS] + [(name, np.int32) for name in _COUNTS])
"""`start` and `end` are bytes. `exact` hashes the words, `head` and `tail` the first and last few of them, and
`shape` the `fixed` words: those that are in no *slot*, a run of names, numbers or addresses. `quoted` counts words
within quotation marks, and `telling` those among the first few that suggest a label."""

END_WORDS = 4
LABEL_WORDS = 12

_WIDTH = len(_NUMBERS) + len(_COUNTS)
_QUOTE_SENTENCES = 8
_MULTIPLIER = -0x61C8864680B583EB
_OTHER, _SPACE, _BREAK, _STOP, _WIDE_STOP, _PAUSE, _OPENER, _CLOSER, _QUOTE, _BRACKET, _TAG = range(11)


def split_sentences(words: Words) -> tuple[Sentences, U8]:
    """The sentences of the texts, and for each token whether it is in a slot."""
    rows = np.empty(_WIDTH * len(words.ids), np.int64)
    slots = np.empty(len(words.ids), np.uint8)
    data, offsets = words.texts.data, words.texts.offsets
    count = _split(
        data, offsets, words.edges, words.before, words.ids, words.hashes, words.traits, _marks(), slots, rows
    )
    sentences = np.empty(count, SENTENCE)
    for column, name in enumerate(_NUMBERS + _COUNTS):
        sentences[name] = rows[column : _WIDTH * count : _WIDTH]
    return sentences, slots


@cache
def _marks() -> U8:
    marks = np.full(sys.maxunicode + 1, _OTHER, np.uint8)
    marks[space_classes() == GAP] = _SPACE
    kinds = {
        _BREAK: "\n\r\x85\u2028\u2029",
        _STOP: ".!?…।؟։۔",
        _WIDE_STOP: "。！？｡",
        _PAUSE: ",;:",
        _OPENER: "“«„「『",
        _CLOSER: "”»」』",
        _QUOTE: '"',
        _BRACKET: ")]）’'",
        _TAG: "<",
    }
    for kind, characters in kinds.items():
        marks[[*map(ord, characters)]] = kind
    return marks


@helper
def _mark(data: U8, at: int, marks: U8) -> tuple[int, int]:
    """The kind of the character at `at`, and where the next starts."""
    point = np.int64(data[at])
    width = 1 + (point >= 0xC0) + (point >= 0xE0) + (point >= 0xF0)
    if width > 1:
        point &= 0x7F >> width
        for byte in range(1, width):
            point = point << 6 | data[at + byte] & 0x3F
    return marks[point], at + width  # type: ignore[return-value]


@helper
def _mix(mixed: int, word: int) -> int:
    return (mixed ^ mixed >> 29 ^ word) * _MULTIPLIER


@kernel
def _split(
    data: U8, offsets: I64, edges: U32, before: I64, ids: U32, hashes: I64, traits: U8, marks: U8,
    slots: Out[U8], rows: Out[I64],
) -> int:  # fmt: skip
    """One pass over the gaps between tokens. A sentence ends at a line break or a stop, with its closing marks."""
    count = 0
    for text in range(len(offsets) - 1):
        first, last = before[text], before[text + 1]
        start, quote, quoted = offsets[text], 0, 0
        for token in range(first, last + (last > first)):
            # The gap before `token`; at `last`, the end of the text.
            gap = np.int64(edges[2 * token - 1]) if token > before[text] else offsets[text]
            stop = np.int64(edges[2 * token]) if token < last else offsets[text + 1]
            trait = traits[ids[token]] if token < last else 0
            previous = traits[ids[token - 1]] if token > before[text] else 0
            spaced, ends, end, restart = True, False, gap, stop
            if stop - gap != 1 or data[gap] != 32 or token == last or token == before[text]:
                at, spaced, stops, closed, ended, solid, wide = gap, False, 0, False, False, gap, False
                while at < stop:
                    kind, after = _mark(data, at, marks)
                    white = kind == _SPACE or kind == _BREAK  # noqa: SIM109
                    opens = kind == _OPENER or (kind == _QUOTE and (after == stop and (spaced or not quote)))
                    trails = _STOP <= kind <= _BRACKET and not opens
                    if white and at == start:
                        start = after
                    if not ended and (
                        kind == _BREAK or (stops and (white or kind == _TAG)) or (wide and not trails)
                    ):
                        # "Sen. Warren" and "“Why?” he asked" go on; so does a line wrapped in mid-sentence.
                        shortened = previous & SHORTENED and stops == 1 and data[gap] == 46 and not closed
                        if wide or (kind == _BREAK and (stops or not trait & LOWER)):
                            ended = True
                        elif trait & LOWER:
                            ended = stops == 1 and not (shortened or closed)
                        else:
                            ended = not shortened or trait & STARTER != 0
                        end, restart, stops = solid, at, 0
                    if ended and white and at == restart:
                        restart = after
                    if kind == _STOP or kind == _WIDE_STOP:  # noqa: SIM109
                        stops, wide = stops + 1, wide or kind == _WIDE_STOP
                    elif kind == _PAUSE:
                        stops = 0
                    elif _OPENER <= kind <= _QUOTE:
                        quote = _QUOTE_SENTENCES * opens
                    closed = closed or _CLOSER <= kind <= _BRACKET
                    spaced = spaced or white
                    solid = solid if white else after
                    at = after
                ends = ended or wide
                if token == last or not ended:
                    end, restart = solid, stop
            if token > first and (ends or token == last):
                exact = shape = head = tail = fixed = telling = 0
                for word in range(first, token):
                    value = hashes[ids[word]]
                    exact = _mix(exact, value)
                    if word < first + END_WORDS:
                        head = exact
                    if word >= token - END_WORDS:
                        tail = _mix(tail, value)
                    if not slots[word]:
                        shape, fixed = _mix(shape, value), fixed + 1
                    elif word == first or not slots[word - 1]:
                        shape = _mix(shape, 1)
                    telling += word < first + LABEL_WORDS and traits[ids[word]] & TELLING != 0
                row = rows[_WIDTH * count :]
                row[0], row[1], row[2], row[3], row[4], row[5], row[6] = (
                    text,
                    start,
                    end,
                    exact,
                    shape,
                    head,
                    tail,
                )
                row[7], row[8], row[9], row[10] = token - first, fixed, quoted, telling
                count, first, start, quote, quoted = count + 1, token, restart, max(quote - 1, 0), 0
            if token < last:
                quoted += quote > 0
                inside = token > first
                slot = trait & NUMBER or (inside and trait & CAPITAL and not trait & TELLING)
                slot = slot or (
                    inside and stop > gap and (data[stop - 1] == 64 or (slots[token - 1] and not spaced))
                )
                slots[token] = slot != 0
                if slot and inside:
                    # A name takes in the first word of its sentence, and the "and" or "in" after another name.
                    back = token - 1
                    while (
                        back > first
                        and not slots[back]
                        and back > token - 3
                        and traits[ids[back]] & CONNECTOR
                    ):
                        back -= 1
                    leads = (
                        traits[ids[back]] & (CAPITAL | TELLING) == CAPITAL
                        and back == first
                        and trait & CAPITAL
                    )
                    if slots[back] or leads or data[stop - 1] == 64 and not spaced:
                        for word in range(back, token):
                            slots[word] = 1
    return count
