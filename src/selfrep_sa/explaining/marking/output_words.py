"""What is known of each word of some outputs: its place, its capitals, its kind and its support."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from selfrep_sa.base.arrays import F64, I64, U8, U32, Bool
from selfrep_sa.base.threads import cached_property
from selfrep_sa.explaining.marking.word_kinds import Kind
from selfrep_sa.explaining.support import WordSupport
from selfrep_sa.text.texts import Texts, decode
from selfrep_sa.text.tokenizers.boundaries import find_tokens, word_classes
from selfrep_sa.text.tokens import Tokens
from selfrep_sa.text.vocabulary import look_up

_SENTENCE_MARKS = '.!?:\n"“„«*|。！？؟।'
_CLAUSE_MARKS = _SENTENCE_MARKS + ",;()[]{}”»—–/，、；：（）「」،"
_TITLES = "capt col dr ft gen gov lt mr mrs ms mt prof rep rev sen sgt st"
_ENGLISH_SHARE = 0.6
_PRIOR_WORDS = 10
_HEADLINE_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class OutputWords:
    """Parallel arrays with an entry for each word. Offsets count the characters of `text`, all outputs."""

    text: str
    text_offsets: I64
    output: I64
    position: I64
    """The word's place in the tokens of all outputs."""
    start: I64
    end: I64
    word: U32
    """Its id in `vocabulary`."""
    vocabulary: Texts
    kind: U8
    supported: Bool
    follows: Bool
    input_counts: I64

    @classmethod
    def of(cls, part: slice, outputs: Texts, tokens: Tokens, kinds: U8, support: WordSupport) -> OutputWords:
        """The words of the outputs in `part`. `kinds` has an entry for each word of the vocabulary."""
        texts = outputs.slice(part.start, part.stop)
        byte_edges, before = find_tokens(texts, word_classes())
        edges, offsets = (character_offsets(texts.data, at) for at in (byte_edges, texts.offsets))
        output = np.repeat(np.arange(len(texts)), np.diff(before))
        position = np.arange(len(output)) + output + tokens.offsets[part.start]
        ids = tokens.ids[position]
        return cls(
            decode(texts.data),
            offsets,
            output,
            position,
            edges[::2],
            edges[1::2],
            ids,
            tokens.words,
            kinds[ids],
            support.supported[position],
            support.follows[position],
            support.input_counts[ids],
        )

    def __len__(self) -> int:
        return len(self.output)

    def total(self, values: Bool | F64) -> F64:
        """For each output, the sum of the values of its words."""
        return np.bincount(self.output, values, len(self.text_offsets) - 1).astype(np.float64)

    def is_any(self, spellings: str) -> Bool:
        """Which words are among these, which are case-folded and separated by spaces."""
        return _is_among_few(self.word, look_up(self.vocabulary, Texts.of(spellings.split())).tolist())

    @cached_property
    def characters(self) -> np.ndarray:
        """The text as an array, with a space added so that every word has a next character."""
        return np.frombuffer((self.text + " ").encode("utf-32-le", "surrogatepass"), "<U1")

    @cached_property
    def length(self) -> I64:
        return self.end - self.start

    @cached_property
    def capital(self) -> Bool:
        return np.strings.isupper(self.characters[self.start])

    @cached_property
    def all_capitals(self) -> Bool:
        return self.capital & (self.length > 1) & np.strings.isupper(self.characters[self.end - 1])

    @cached_property
    def digits(self) -> Bool:
        """Which words start with a digit."""
        return np.strings.isdecimal(self.characters[self.start])

    @cached_property
    def gap(self) -> I64:
        """The characters between each word and the one before. The first of an output has -1."""
        return np.where(np.diff(self.output, prepend=-1) > 0, -1, self.start - previous(self.end))

    @cached_property
    def hyphenated(self) -> Bool:
        """Which words a hyphen joins to the word before."""
        return (self.gap == 1) & (self.characters[self.start - 1] == "-")

    @cached_property
    def continues_number(self) -> Bool:
        """Which words are the second or later part of a number, as in "10,000", "1.5" and "2-1"."""
        separator = self._has_any(self.start - 1, ",.:-/")
        return self.digits & previous(self.digits) & (self.gap == 1) & separator

    @cached_property
    def numbers_an_item(self) -> Bool:
        """Which words only number the items of a list, as "1." and "2)" do."""
        closed = self._has_any(self.end, ".)") & following((self.gap > 0) & ~self.continues_number)
        return self.digits & self.starts_sentence & (self.length <= 2) & closed

    @cached_property
    def starts_sentence(self) -> Bool:
        return self._follows_any(_SENTENCE_MARKS)

    @cached_property
    def starts_clause(self) -> Bool:
        return self._follows_any(_CLAUSE_MARKS)

    @cached_property
    def unspaced(self) -> Bool:
        """Which words are single characters of a script that is written without spaces."""
        return (self.gap == 0) | following(self.gap == 0)

    @cached_property
    def english(self) -> Bool:
        """Which words are in an English output. A short output leans on the language of the others."""
        counted = ~self.capital & ~self.digits
        listed, words = self.total(counted & (self.kind != Kind.UNLISTED)), self.total(counted)
        prior = listed.sum() / words.sum() if words.any() else 1.0
        return (listed + _PRIOR_WORDS * prior >= _ENGLISH_SHARE * (words + _PRIOR_WORDS))[self.output]

    @cached_property
    def cased(self) -> Bool:
        """Which words are in an output whose capitals mark names: not lower-cased, and no headline."""
        inner = ~self.starts_sentence & (self.kind < Kind.NUMBER)
        headline = self.total(inner & self.capital) > _HEADLINE_SHARE * (self.total(inner) + 1)
        has_case = self.capital | np.strings.islower(self.characters[self.start]) | self.digits
        return ((self.total(self.capital) > 0) & ~headline)[self.output] & has_case

    def _has_any(self, offsets: I64 | slice, marks: str) -> Bool:
        """Whether the character at each offset is one of these."""
        return _is_among_few(self.characters.view(np.uint32)[offsets], map(ord, marks))

    def _follows_any(self, marks: str) -> Bool:
        """Which words open their output, or come after one of these marks.

        "U.S", "1.5" and "St. Louis" are not cut.
        """
        places = np.flatnonzero(self._has_any(slice(None), marks))
        marked = places.searchsorted(self.start) > places.searchsorted(previous(self.end))
        inner_stop = (self.gap == 1) & (self.characters[self.start - 1] == ".") & previous(self.length == 1)
        inner_stop |= (
            (self.gap == 2) & (self.characters[self.start - 2] == ".") & previous(self.is_any(_TITLES))
        )
        return (self.gap < 0) | (marked & ~self.continues_number & ~inner_stop)


def _is_among_few(values: U32, few: Iterable[int]) -> Bool:
    """`np.isin`, which takes ten times as long for so few."""
    found = np.zeros(len(values), np.bool_)
    for value in few:
        found |= values == value
    return found


def character_offsets(data: U8, offsets: np.ndarray) -> I64:
    """Offsets in the bytes of UTF-8, as offsets in its characters."""
    return offsets - np.flatnonzero(data & 0xC0 == 0x80).searchsorted(offsets)


def previous(values: np.ndarray) -> np.ndarray:
    """For each word, the value of the word before it, or zero."""
    return np.concatenate([np.zeros_like(values[:1]), values[:-1]])


def following(values: np.ndarray) -> np.ndarray:
    """For each word, the value of the word after it, or zero."""
    return np.concatenate([values[1:], np.zeros_like(values[:1])])


def runs_of(values: np.ndarray, breaks: Bool) -> tuple[I64, I64]:
    """The first and the stop of each run of equal values other than zero. A break starts a new run."""
    edge = np.append((values != previous(values)) | breaks, True)
    inside = values != 0
    return np.flatnonzero(inside & edge[:-1]), np.flatnonzero(inside & edge[1:]) + 1


def between(chosen: Bool, run: I64) -> Bool:
    """The chosen words, and those that lie between two chosen words of one run. Run numbers ascend."""
    before = np.maximum.accumulate(np.where(chosen, run, -1))
    after = np.minimum.accumulate(np.where(chosen, run, len(run) + 1)[::-1])[::-1]
    return before == after
