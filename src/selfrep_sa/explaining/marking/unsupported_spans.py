"""The names, numbers and phrases of each output that its own input lacks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import F64, I64, Bool, Out, budget_slices, concatenated_ranges
from selfrep_sa.base.threads import thread_map
from selfrep_sa.explaining.marking.output_words import OutputWords, previous, runs_of
from selfrep_sa.explaining.marking.word_kinds import Kind, word_kinds
from selfrep_sa.explaining.marking.word_rules import WordRules
from selfrep_sa.explaining.results import SpanKind
from selfrep_sa.explaining.support import OPEN_ENDED_BELOW, word_support
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.boundaries import blank
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.text.tokens import Tokens

_NAME, _NUMBER, PHRASE = 1, 2, 3
KINDS: dict[int, SpanKind] = {_NAME: "name", _NUMBER: "number", PHRASE: "phrase"}

_PART_BYTES = 1 << 19
_MANY_OUTPUTS = 20
_LONG_TEXT, _ESSAY_SHARE = 400, 0.5
_STOCK_TEXTS, _STOCK_SHARE = 3, 0.001
_WEAK_WEIGHT, _ORDINARY_WEIGHT, _REWORDING_WEIGHT = 0.4, 0.2, 0.3


class Marks(NamedTuple):
    """Unsupported spans as parallel arrays, in the order of the text.

    `start` and `end` count the characters of a span's output, and `position` the tokens of all the outputs.
    """

    output: I64
    start: I64
    end: I64
    position: I64
    length: I64
    kind: I64
    """A key of `KINDS`."""

    @classmethod
    def concatenate(cls, parts: Sequence[Marks]) -> Marks:
        none = np.empty(0, np.int64)
        return cls(*(np.concatenate([none, *(part[k] for part in parts)]) for k in range(len(cls._fields))))


@dataclass(frozen=True, eq=False)
class MarkedOutputs:
    """Some outputs' tokens and their marks.

    Attributes:
        missing: For each token, whether it is a word that matters and that the input lacks.
        names: For each token, whether it is a missing name on its own, which may have a cause of its own.
    """

    texts: Texts
    tokens: Tokens
    marks: Marks
    missing: Bool
    names: Bool


@dataclass(frozen=True, eq=False)
class JudgedOutputs(MarkedOutputs):
    """With the risk of each output. The open-ended ones have no marks."""

    risks: F64
    open_ended: Bool
    draws_on_inputs: bool


class Marking:
    """Marks what each output says and the input of the same number does not.

    Making one does most of the work, and needs no training data, which can be indexed meanwhile.
    """

    def __init__(self, outputs: Texts, inputs: Texts):
        self.outputs, self.inputs, self._tokens = outputs, inputs, (tokens := WORDS.tokenize(outputs))
        support, kinds = word_support(tokens, inputs), word_kinds(tokens.words)
        draws_on_inputs = len(outputs) < _MANY_OUTPUTS or support.supported_share(tokens) >= OPEN_ENDED_BELOW

        def judge(rows: slice) -> _Part:
            words, own = (
                OutputWords.of(rows, outputs, tokens, kinds, support),
                inputs.slice(rows.start, rows.stop),
            )
            return _Part(rows.start, words, own, len(inputs), draws_on_inputs)

        self._parts = thread_map(judge, budget_slices(outputs.offsets, _PART_BYTES))
        self._copied = np.add.reduceat(support.follows, tokens.offsets[:-1], dtype=np.int64)
        self._draws_on_inputs = draws_on_inputs

    def finish(self, targets: Index | None = None) -> JudgedOutputs:
        """Training `targets` are optional. They only help to tell a stock phrase from rewording."""
        tokens, parts = self._tokens, self._parts
        candidates = [part.candidates(tokens) for part in parts]
        spelled = [
            [tokens.ids[at : at + n].tobytes() for at, n in zip(c.starts, c.lengths, strict=True)]
            for c in candidates
        ]
        repeats = Counter(phrase for own in spelled for phrase in own)
        missing, names = np.zeros((2, len(tokens.ids)), np.bool_)

        def marks_of(number: int) -> tuple[Marks, F64]:
            parts[number].note_words(missing, names)
            stock = _is_stock(
                np.array([repeats[phrase] for phrase in spelled[number]], np.int64), len(tokens)
            )
            if targets:
                stock |= _is_stock(targets.count(candidates[number].compacted()), targets.documents)
            return parts[number].marks(stock)

        found = thread_map(marks_of, range(len(parts)))
        open_ended = np.concatenate([np.empty(0, np.bool_), *(part.open_ended for part in parts)])
        # How much of an output is reworded breaks ties, and never outweighs a span.
        risks = _REWORDING_WEIGHT * (1 - (self._copied + 1) / np.maximum(tokens.lengths, 1)) * ~open_ended
        for marks, weights in found:
            np.add.at(risks, marks.output, weights)
        marked = self.outputs, tokens, Marks.concatenate([marks for marks, _ in found]), missing, names
        return JudgedOutputs(*marked, risks.round(2), open_ended, self._draws_on_inputs)


def _is_stock(counts: I64, texts: int) -> Bool:
    return counts >= max(_STOCK_TEXTS, _STOCK_SHARE * texts)


class _Part:
    """Consecutive outputs, judged in all but their stock phrases, which need the counts of every part."""

    def __init__(
        self, first_output: int, words: OutputWords, inputs: Texts, count: int, draws_on_inputs: bool
    ):
        rules = WordRules(words, inputs, count)
        self.open_ended = _open_ended(words, rules, inputs, draws_on_inputs)
        judged = ~self.open_ended[words.output]
        names, numbers = rules.missing_names(judged), rules.missing_numbers(judged)
        numbers |= rules.missing_times(judged)
        self._keys = names | numbers
        self._kinds = np.select(
            [rules.phrases(self._keys) & judged, names, numbers], [PHRASE, _NAME, _NUMBER]
        )
        self._missing = self._keys | rules.ordinary_missing() | (words.unspaced & ~words.follows)
        firsts, stops = rules.possible_stock_phrases(self._keys)
        self._firsts, self._lengths = firsts[judged[firsts]], (stops - firsts)[judged[firsts]]
        self._first_output, self._words = first_output, words

    def candidates(self, tokens: Tokens) -> Phrases:
        """The phrases that are marked if they turn out to be stock phrases."""
        return Phrases(tokens.words, tokens.ids, self._words.position[self._firsts], self._lengths)

    def marks(self, stock: Bool) -> tuple[Marks, F64]:
        """The marks and their weights."""
        words, kinds, keys = self._words, self._kinds, self._keys
        # A stock phrase takes in the whole of any span that it overlaps.
        covered = np.zeros(len(words), np.bool_)
        covered[concatenated_ranges(self._firsts[stock], self._lengths[stock])] = True
        span = np.cumsum((kinds != previous(kinds)) | words.starts_clause)
        kinds[covered | ((kinds > 0) & np.isin(span, span[covered]))] = PHRASE
        firsts, stops = runs_of(
            kinds, np.where((kinds == PHRASE) & ~words.unspaced, words.starts_sentence, words.starts_clause)
        )
        # Small counts, ordinals and times can often be worked out from the input.
        weak = np.isin(words.kind, [Kind.ORDINAL, Kind.PERIOD, Kind.UNIT]) | words.is_any("two three")
        weights = np.where(keys, np.where(weak | words.supported, _WEAK_WEIGHT, 1), _ORDINARY_WEIGHT)
        totals = np.append(0, np.cumsum(weights * (self._missing & (words.kind != Kind.FUNCTION))))
        owners = words.output[firsts]
        starts, ends = (at - words.text_offsets[owners] for at in (words.start[firsts], words.end[stops - 1]))
        outputs = owners + self._first_output
        weight = np.maximum(totals[stops] - totals[firsts], _WEAK_WEIGHT).round(2)
        return Marks(outputs, starts, ends, words.position[firsts], stops - firsts, kinds[firsts]), weight

    def note_words(self, missing: Out[Bool], names: Out[Bool]) -> None:
        """Fill in this part's share of the arrays of `MarkedOutputs`."""
        words = self._words
        missing[words.position] = self._missing & ~words.supported
        names[words.position] = self._keys & (words.kind == Kind.UNLISTED)


def _open_ended(words: OutputWords, rules: WordRules, inputs: Texts, draws_on_inputs: bool) -> Bool:
    """Which outputs answer a prompt, where new words are the point. They are long beside their inputs."""
    sizes = np.diff(words.text_offsets)
    if not draws_on_inputs:
        return inputs.lengths < np.maximum(2 * sizes, _LONG_TEXT)
    share = words.total(rules.content & words.supported) / np.maximum(words.total(rules.content), 1)
    essay = (share < _ESSAY_SHARE) & (sizes > np.maximum(inputs.lengths, _LONG_TEXT))
    return essay | ((share < OPEN_ENDED_BELOW) & (sizes > 4 * inputs.lengths)) | blank(inputs)
