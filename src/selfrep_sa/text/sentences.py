"""Splitting texts into sentences, in any script. Where a stop may be an abbreviation's, it does not split."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from functools import cache

import numpy as np

from selfrep_sa.base.arrays import I32, I64, U8, U32, Bool, Out
from selfrep_sa.base.jit import as_int, helper, kernel
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.boundaries import GAP, find_tokens, space_classes, word_classes

CAPITAL, LOWER, NUMBER, ABBREVIATION, STARTER, QUOTED = (1 << bit for bit in range(6))
"""The traits of a word. The first three describe its first character. A starter is a capitalised word that
often begins a sentence and is no name. A quoted word stands within quotation marks."""

QUOTE_SENTENCES = 8
"""An opening quotation mark counts only if another mark follows within this many sentences."""
WRAPPED_BYTES = 50
"""A line of this length that ends in a lower-case word may have been wrapped."""

_ABBREVIATIONS = """mr mrs ms dr prof st mt jr sr sen sens rep reps gov gen lt col sgt capt maj adm rev hon
    pres inc corp co ltd bros dept ave blvd vs etc al approx fig vol pp cf jan feb aug sept sep oct nov dec
    mme mlle sra dra hr fr nr bzw ca vgl ul tzw"""
_STARTERS = """the this that these there it he she they we you his her their our but and in on at for if when
    while as an after however what how click follow read sign subscribe copyright get"""

_CASED_POINTS = 0x20000
_OTHER, _SPACE, _BREAK, _TAG, _OPENER, _PAUSE, _STOP, _ELLIPSIS, _WIDE_STOP, _BRACKET, _CLOSER = range(11)
_QUOTE = 11
# Whether the characters between two words end a sentence.
_NEVER, _UNLESS_WRAPPED, _UNLESS_LOWER, _UNLESS_ABBREVIATED, _ALWAYS = range(5)
_COLUMNS = 5


@dataclass(frozen=True, eq=False)
class Sentences:
    """The words and sentences of a batch of texts. Offsets count the bytes of `texts.data`.

    Attributes:
        edges: Word `w` is the bytes `edges[2 * w]:edges[2 * w + 1]`, as the tokenizer `words` cuts it.
        before: The number of words before each text, and then of all.
        traits: The traits of each word.
        bounds: Sentence `s` has the words `bounds[s]:bounds[s + 1]`. Every word is in a sentence.
        starts, ends: The bytes of each sentence, with its punctuation but no white space at either end.
        quoted: How many of its words stand within quotation marks.
        stopped: Whether it ends in a full stop or the like, and not in an ellipsis or a bare line break.
    """

    texts: Texts
    edges: U32
    before: I64
    traits: U8
    bounds: I32
    starts: I32
    ends: I32
    quoted: I32
    stopped: Bool

    @classmethod
    def of(cls, texts: Texts) -> Sentences:
        edges, before = find_tokens(texts, word_classes())
        traits = np.empty(before[-1], np.uint8)
        _find_traits(texts.data, edges, _initials(), *_listed_words(), traits)
        room = np.empty(_COLUMNS * len(traits), np.int32)
        count = _split(texts.data, texts.offsets, edges, before, traits, _marks(), room)
        last, starts, ends, quoted, stopped = room[: _COLUMNS * count].reshape(count, _COLUMNS).T.copy()
        return cls(texts, edges, before, traits, np.insert(last, 0, 0), starts, ends, quoted, stopped > 0)

    def __len__(self) -> int:
        return len(self.starts)

    def holding(self, words: I64) -> I64:
        """The sentence of each of these words."""
        return self.bounds.searchsorted(words.astype(np.int32), "right") - 1


@cache
def _initials() -> U8:
    """For each code point, the trait of a word that starts with it."""
    characters = np.arange(_CASED_POINTS, dtype=np.uint32).view("U1")
    tests = {CAPITAL: np.strings.isupper, LOWER: np.strings.islower, NUMBER: np.strings.isdecimal}
    return sum(trait * test(characters) for trait, test in tests.items()).astype(np.uint8)  # type: ignore[union-attr]


@cache
def _listed_words() -> tuple[I64, U8]:
    """The listed words that fit in an integer, in ascending order, and the trait of each."""
    lists = {ABBREVIATION: _ABBREVIATIONS.split(), STARTER: _STARTERS.split()}
    traits = {int.from_bytes(w.encode()): t for t, words in lists.items() for w in words if len(w) <= 8}
    return np.array(sorted(traits), np.int64), np.array([traits[key] for key in sorted(traits)], np.uint8)


@cache
def _marks() -> U8:
    marks = np.full(sys.maxunicode + 1, _OTHER, np.uint8)
    marks[space_classes() == GAP] = _SPACE
    kinds = {
        _BREAK: "\n\x85\u2028\u2029",
        _TAG: "<",
        _OPENER: "“«„「『",
        _PAUSE: ",;:",
        _STOP: ".!?।؟։۔።။។",
        _ELLIPSIS: "…",
        _WIDE_STOP: "。！？｡",
        _BRACKET: ")]）’'",
        _CLOSER: "”»」』",
        _QUOTE: '"',
    }
    for kind, characters in kinds.items():
        marks[[*map(ord, characters)]] = kind
    return marks


@helper
def _code_point(data: U8, at: int) -> tuple[int, int]:
    """The character at `at`, and where the next one starts."""
    point = as_int(data[at])
    width = 1 + int(point >= 0xC0) + int(point >= 0xE0) + int(point >= 0xF0)
    if width > 1:
        point &= 0x7F >> width
        for byte in range(1, width):
            point = point << 6 | data[at + byte] & 0x3F
    return point, at + width


@kernel
def _find_traits(data: U8, edges: U32, initials: U8, listed: I64, listed_traits: U8, traits: Out[U8]) -> None:
    """Constant time a word. Only a capitalised word, or one before a stop, is looked up in the lists."""
    for word in range(len(traits)):
        start, end = as_int(edges[2 * word]), as_int(edges[2 * word + 1])
        point, after = _code_point(data, start)
        trait = initials[point] if point < len(initials) else 0
        if end - start <= 8 and (
            trait == CAPITAL or (trait == LOWER and end < len(data) and data[end] == 46)
        ):
            key = 0
            for at in range(start, end):
                key = key << 8 | data[at] | 32
            low, size = 0, len(listed)
            while size > 1:
                half = size >> 1
                low, size = low + half * (listed[low + half] <= key), size - half
            found = listed_traits[low] if listed[low] == key else ABBREVIATION * (after == end)
            trait |= found & (ABBREVIATION | STARTER if trait == CAPITAL else ABBREVIATION)
        traits[word] = trait


@helper
def _read_gap(
    data: U8, at: int, stop: int, marks: U8, quote: int
) -> tuple[int, int, int, int, int, int, int, int]:
    """Read what lies between two words. A sentence may end at a line break, or after a stop and its closers.

    Returns whether one ends; the last place where it could, and where the next would then start; where the
    first character other than white space starts, and where the last one ends; for how many more sentences
    a quotation is open; the number of stops, of which an ellipsis has three; and the last line break, or 0.
    """
    ends, end, restart, lead, solid, pending, spaced = _NEVER, at, stop, at, at, _NEVER, False
    stops = line_break = 0
    while at < stop:
        point, after = _code_point(data, at)
        kind = marks[point]
        white = _SPACE <= kind <= _BREAK
        stops += (kind == _STOP) + (kind == _WIDE_STOP) + 3 * (kind == _ELLIPSIS)
        if kind == _QUOTE and after == stop and (spaced or not quote):
            kind = _OPENER
        if kind == _BREAK:
            pending, line_break = _ALWAYS if pending or ends else _UNLESS_WRAPPED, after
        if pending and (white or kind == _TAG or (pending == _ALWAYS and kind < _PAUSE)):
            ends, end, restart, pending = max(ends, pending), solid, at, _NEVER
        if kind == _WIDE_STOP:
            pending = _ALWAYS
        elif pending != _ALWAYS and kind >= _PAUSE:
            # After “Why?” or an ellipsis, a lower-case word continues the sentence.
            trails = kind == _ELLIPSIS or (pending and kind != _PAUSE) or (ends and kind >= _BRACKET)
            pending = _UNLESS_LOWER if trails else _UNLESS_ABBREVIATED if kind == _STOP else _NEVER
        if kind == _OPENER or kind >= _CLOSER:
            quote = QUOTE_SENTENCES if kind == _OPENER else 0
        if white:
            spaced, restart, lead = True, after if restart == at else restart, after if lead == at else lead
        else:
            solid = after
        at = after
    if pending == _ALWAYS:
        ends, end, restart = _ALWAYS, solid, stop
    return ends, end, restart, lead, solid, quote, stops, line_break


@helper
def _is_abbreviated(edges: U32, traits: U8, word: int, first: int, cased: bool) -> bool:
    """Whether the stop before `word` belongs to the word before it. The sentence began at `first`."""
    last, following = traits[word - 1], traits[word]
    if last & ABBREVIATION:
        return not following & STARTER  # "U.S. The" ends a sentence, but "Sen. Warren" does not
    if last & NUMBER and word == first + 1:
        return True  # the number of an item in a list
    short = as_int(edges[2 * word - 1]) - as_int(edges[2 * word - 2]) <= 4 and not last & NUMBER
    return bool((following & NUMBER and short) or (following & LOWER and cased))


@helper
def _unquote(traits: U8, rows: I32, opened: int, latest: int) -> None:
    """Take back a quotation that nothing closed, in the sentences after the one that opened it."""
    for sentence in range(opened + 1, latest + 1):
        rows[_COLUMNS * sentence + 3] = 0
    for word in range(rows[_COLUMNS * opened], rows[_COLUMNS * latest]):
        traits[word] &= 0xFF ^ QUOTED


@kernel
def _split(
    data: U8, offsets: I64, edges: U32, before: I64, traits: Out[U8], marks: U8, rows: Out[I32]
) -> int:
    """One linear pass over the gaps around words. Each sentence gets a row of `_COLUMNS` numbers."""
    count = 0
    for text in range(len(offsets) - 1):
        first, last, line = before[text], before[text + 1], offsets[text]
        start = quote = quoted = 0
        opened = count  # the sentence of the latest quotation mark
        cased = False
        for word in range(first, last + (last > first)):
            opening = word == before[text]
            gap = int(offsets[text] if opening else edges[2 * word - 1])
            stop = int(offsets[text + 1] if word == last else edges[2 * word])
            if opening or word == last or stop - gap != 1 or data[gap] != 32:
                ends, end, restart, lead, solid, quote, stops, broken = _read_gap(
                    data, gap, stop, marks, quote
                )
                opened = count if quote in (0, QUOTE_SENTENCES) else opened
                if opening:
                    start, ends = lead, _NEVER
                elif word == last:
                    end, ends = solid, _ALWAYS
                elif _UNLESS_WRAPPED <= ends <= _UNLESS_LOWER and traits[word] & LOWER:
                    ends = _NEVER
                elif ends == _UNLESS_WRAPPED:
                    unfinished = end == gap and traits[word - 1] & LOWER and gap - line >= WRAPPED_BYTES
                    ends *= not (unfinished or data[gap] == 44)
                elif ends == _UNLESS_ABBREVIATED and data[gap] == 46:
                    ends *= not _is_abbreviated(edges, traits, word, first, cased)
                elif stop - gap == 1 and data[gap] == 46 and traits[word] & STARTER:
                    # Text that was joined from paragraphs often lacks the space after a stop.
                    ends, end, restart = traits[word - 1] & (LOWER | ABBREVIATION) == LOWER, stop, stop
                line = max(line, broken)
                if ends:
                    row = rows[_COLUMNS * count :]
                    row[0], row[1], row[2], row[3], row[4] = word, start, end, quoted, 0 < stops < 3
                    if quote == 1 or (quote and word == last):
                        _unquote(traits, rows, opened, count)
                    count, first, start, quote, quoted = count + 1, word, restart, max(quote - 1, 0), 0
            if word < last:
                quoted, cased = quoted + (quote > 0), cased or traits[word] & CAPITAL != 0
                traits[word] |= QUOTED * (quote > 0)
    return count
