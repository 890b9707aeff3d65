"""Cutting texts into sentences, and the hashes by which equal or similar ones are found."""

import sys
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selfrep_sa.base.arrays import I64, U8, U32, Out, offsets_of
from selfrep_sa.base.jit import helper, kernel
from selfrep_sa.cleanup.find.words import (
    CAPITAL,
    CONNECTOR,
    LOWER,
    NUMBER,
    SHORTENED,
    STARTER,
    TELLING,
    Words,
)
from selfrep_sa.text.tokenizers.boundaries import GAP, space_classes

_PLACES = ("document", "start", "end", "words", "quoted")
_KEYS = ("exact", "shape", "head", "tail", "fixed", "telling")
_SMALL = ("words", "quoted", "fixed", "telling")

Sentences = NDArray[Any]
SENTENCE = np.dtype([(name, np.int32 if name in _SMALL else np.int64) for name in _PLACES + _KEYS])
"""`start` and `end` count bytes, and `quoted` the words within quotation marks.

`exact` hashes the words, `head` and `tail` the first and last few, and `shape` the `fixed` ones: those in no
*slot*, a run of names, numbers or addresses. `telling` counts the opening words that suggest a label.
"""

END_WORDS = 4
LABEL_WORDS = 12
QUOTE_SENTENCES = 8
"""An opening quotation mark that nothing closes holds for so many."""

_MULTIPLIER = -0x61C8864680B583EB
_AT = ord("@")
_OTHER, _SPACE, _BREAK, _TAG, _OPENER, _PAUSE, _STOP, _WIDE_STOP, _BRACKET, _CLOSER, _QUOTE = range(11)
_NEVER, _UNLESS_LOWER, _UNLESS_SHORTENED, _ALWAYS = range(4)


def split_sentences(words: Words) -> tuple[Sentences, U8]:
    """The sentences of the texts, and for each token whether it is in a slot."""
    data, traits = words.texts.data, words.traits[words.ids]
    room = np.empty(len(_PLACES) * len(traits), np.int64)
    count = _split(data, words.texts.offsets, words.edges, words.before, traits, _marks(), room)
    places = room[: len(_PLACES) * count].reshape(count, len(_PLACES))
    firsts = offsets_of(places[:, _PLACES.index("words")])
    slots, keys = np.zeros(len(traits), np.uint8), np.empty((count, len(_KEYS)), np.int64)
    _describe(data, words.edges, words.hashes[words.ids], traits, firsts, slots, keys.ravel())
    sentences = np.empty(count, SENTENCE)
    for name, column in zip(_PLACES + _KEYS, [*places.T, *keys.T], strict=True):
        sentences[name] = column
    return sentences, slots


@cache
def _marks() -> U8:
    marks = np.full(sys.maxunicode + 1, _OTHER, np.uint8)
    marks[space_classes() == GAP] = _SPACE
    kinds = {
        _BREAK: "\n\r\x85\u2028\u2029",
        _TAG: "<",
        _OPENER: "“«„「『",
        _PAUSE: ",;:",
        _STOP: ".!?…।؟։۔",
        _WIDE_STOP: "。！？｡",
        _BRACKET: ")]）’'",
        _CLOSER: "”»」』",
        _QUOTE: '"',
    }
    for kind, characters in kinds.items():
        marks[[*map(ord, characters)]] = kind
    return marks


@helper
def _mark(data: U8, at: int, marks: U8) -> tuple[int, int]:
    """The kind of the character at `at`, and where the next starts."""
    point = np.int64(data[at])
    width = 1 + int(point >= 0xC0) + int(point >= 0xE0) + int(point >= 0xF0)
    if width > 1:
        point &= 0x7F >> width
        for byte in range(1, width):
            point = point << 6 | data[at + byte] & 0x3F
    return marks[point], at + width


@helper
def _read_gap(data: U8, at: int, stop: int, marks: U8, quote: int) -> tuple[int, int, int, int, int, int]:
    """What lies between two words. A sentence may end at a line break, or after a stop and its closing marks.

    Returns when one does, the last place where, and where the next would start; where the first and the last
    character other than white space start and end; and the sentences for which a quotation stays open.
    """
    ends, end, restart, lead, solid, pending, spaced = _NEVER, at, stop, at, at, _NEVER, False
    while at < stop:
        kind, after = _mark(data, at, marks)
        white = _SPACE <= kind <= _BREAK
        if kind == _QUOTE and after == stop and (spaced or not quote):
            kind = _OPENER
        if kind == _BREAK:
            pending = _ALWAYS if pending or ends >= _UNLESS_SHORTENED else _UNLESS_LOWER
        if pending and (white or kind == _TAG or (pending == _ALWAYS and kind < _PAUSE)):
            ends, end, restart, pending = max(ends, pending), solid, at, _NEVER
        if kind == _WIDE_STOP:
            pending = _ALWAYS
        elif pending != _ALWAYS and kind >= _PAUSE:
            # After “Why?” or an ellipsis, a lower-case word continues the sentence.
            first_stop = _UNLESS_SHORTENED if kind == _STOP else _NEVER
            trails = (pending and kind != _PAUSE) or (ends and kind >= _BRACKET)
            pending = _UNLESS_LOWER if trails else first_stop
        if kind == _OPENER or kind >= _CLOSER:
            quote = QUOTE_SENTENCES if kind == _OPENER else 0
        if white:
            spaced, restart, lead = True, after if restart == at else restart, after if lead == at else lead
        else:
            solid = after
        at = after
    if pending == _ALWAYS:
        ends, end, restart = _ALWAYS, solid, stop
    return ends, end, restart, lead, solid, quote


@kernel
def _split(data: U8, offsets: I64, edges: U32, before: I64, traits: U8, marks: U8, rows: Out[I64]) -> int:
    """One pass over the gaps around tokens. Sentences hold every token, and no white space at either end."""
    count = 0
    for text in range(len(offsets) - 1):
        first, last = before[text], before[text + 1]
        start = quote = quoted = 0
        for token in range(first, last + (last > first)):
            opening = token == before[text]
            gap = int(offsets[text] if opening else edges[2 * token - 1])
            stop = int(offsets[text + 1] if token == last else edges[2 * token])
            if opening or token == last or stop - gap != 1 or data[gap] != 32:
                ends, end, restart, lead, solid, quote = _read_gap(data, gap, stop, marks, quote)
                if opening:
                    start, ends = lead, _NEVER
                elif token == last:
                    end, ends = solid, _ALWAYS
                elif ends == _UNLESS_LOWER and traits[token] & LOWER:
                    ends = _NEVER
                elif ends == _UNLESS_SHORTENED and data[gap] == 46 and traits[token - 1] & SHORTENED:
                    ends *= traits[token] & (STARTER | LOWER) == STARTER  # "U.S. The", but not "Sen. Warren"
                if ends:
                    row = rows[5 * count :]
                    row[0], row[1], row[2], row[3], row[4] = text, start, end, token - first, quoted
                    count, first, start, quote, quoted = count + 1, token, restart, max(quote - 1, 0), 0
            quoted += quote > 0
    return count


@helper
def _mix(mixed: int, word: int) -> int:
    return (mixed ^ mixed >> 29 ^ word) * _MULTIPLIER


@helper
def _find_slots(data: U8, edges: U32, traits: U8, first: int, last: int, slots: U8) -> None:
    """Numbers, capitalised words and addresses, with what is written against them or joins two of them."""
    slots[first] = traits[first] & NUMBER != 0
    for token in range(first + 1, last):
        gap, start = np.int64(edges[2 * token - 1]), np.int64(edges[2 * token])
        joined = 0 < start - gap <= 3 and 32 not in (data[gap], data[gap + start >> 1], data[start - 1])
        name = traits[token] & (CAPITAL | TELLING) == CAPITAL
        address = start > gap and data[start - 1] == _AT
        if name or address or traits[token] & NUMBER or (joined and slots[token - 1]):
            back = token - 1
            while back > max(first, token - 3) and not slots[back] and traits[back] & CONNECTOR:
                back -= 1
            # A first word is capitalised anyway; it counts as a name only before another.
            leads = name and back == first and traits[back] & (CAPITAL | TELLING) == CAPITAL
            for word in range(back if slots[back] or leads or (address and joined) else token, token + 1):
                slots[word] = 1


@kernel
def _describe(
    data: U8, edges: U32, hashes: I64, traits: U8, firsts: I64, slots: Out[U8], rows: Out[I64]
) -> None:
    """The slots and keys of each sentence, in time linear in its words."""
    for sentence in range(len(firsts) - 1):
        first, last = firsts[sentence], firsts[sentence + 1]
        _find_slots(data, edges, traits, first, last, slots)
        exact = shape = head = tail = fixed = telling = 0
        for token in range(first, last):
            exact = _mix(exact, hashes[token])
            if token < first + END_WORDS:
                head = exact
            if token >= last - END_WORDS:
                tail = _mix(tail, hashes[token])
            if not slots[token]:
                shape, fixed = _mix(shape, hashes[token]), fixed + 1
            elif token == first or not slots[token - 1]:
                shape = _mix(shape, 1)
            telling += token < first + LABEL_WORDS and traits[token] & TELLING != 0
        row = rows[6 * sentence :]
        row[0], row[1], row[2], row[3], row[4], row[5] = exact, shape, head, tail, fixed, telling
