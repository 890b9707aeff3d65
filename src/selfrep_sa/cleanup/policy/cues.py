"""Cues: the wording by which a publisher speaks to its readers, read from data files such as cues.txt.

A cue alone cuts nothing. The sentence must also recur, in unrelated records and outside quotation marks.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, product
from math import prod
from pathlib import Path

import numpy as np

from selfrep_sa.base.arrays import I64, distinct, groups_of
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.threads import cached_property
from selfrep_sa.cleanup.find.survey import MAX_TEMPLATE_WORDS
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.text.vocabulary import UNKNOWN, look_up

BUILT_IN = Path(__file__).with_name("cues.txt")

Wording = tuple[str, ...]

_GAP_WORDS = 8
_GAPS = {"*": rf"(?:\S+ ){{0,{_GAP_WORDS}}}", "{number}": r"\d\S* "}
_PART = re.compile(r"(\([^()]*\)|\*|\{number\})")
_MAX_WORDINGS = 5000


@dataclass(frozen=True, eq=False)
class Cue:
    """One line of a cue file. Its `stretches` are the wordings of each part between two gaps."""

    pattern: str
    stretches: tuple[tuple[Wording, ...], ...]
    is_label: bool
    longest: int
    """The most words that a match can have."""

    @classmethod
    def parse(cls, line: str) -> Cue:
        opens, closes = line.startswith("^"), line.endswith("$")
        pattern = ""
        stretches: list[list[list[Wording]]] = [[]]
        for part in _PART.split(line.removeprefix("^").removesuffix("$")):
            if part in _GAPS:
                pattern += _GAPS[part]
                stretches.append([])
                continue
            choices = part[1:-1].split("|") if part.startswith("(") and part.endswith(")") else [part]
            if any(mark in choice for choice in choices for mark in "()|*"):
                raise ValueError("write a choice as (a|b), with no * or other choice inside it")
            wordings = [tuple(WORDS.words(choice)) for choice in choices]
            pattern += f"(?:{'|'.join(re.escape(_joined(wording)) for wording in wordings)})"
            stretches[-1].append(wordings)
        if max(prod(map(len, stretch)) for stretch in stretches) > _MAX_WORDINGS:
            raise ValueError(f"its choices make over {_MAX_WORDINGS:,} wordings; split it into several cues")
        spelled = [tuple(sum(parts, ()) for parts in product(*stretch)) for stretch in stretches]
        required = tuple(wordings for wordings in spelled if all(wordings))
        if not required:
            raise ValueError("it has no word that a sentence must have")
        pattern = ("^" if opens else r"(?<!\S)") + pattern + "$" * closes
        longest = sum(max(map(len, wordings)) + _GAP_WORDS for wordings in spelled) - _GAP_WORDS
        return cls(pattern, required, opens and closes and len(stretches) == 1, longest)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(word for stretch in self.stretches for wording in stretch for word in wording)

    def matches(self, words: Sequence[str]) -> bool:
        return bool(re.search(self.pattern, _joined(words)))


class Cues:
    """The built-in cues, those of the user's files, or both."""

    def __init__(self, files: Iterable[str | os.PathLike[str]] = (), *, built_in: bool = True):
        self.cues = [cue for file in [*files, *[BUILT_IN] * built_in] for cue in _read(Path(file))]
        # A sentence is only tried against the cues whose longest words it has.
        self._by_word: dict[str, set[int]] = {}
        for number, cue in enumerate(self.cues):
            for wording in max(cue.stretches, key=lambda stretch: min(len("".join(w)) for w in stretch)):
                self._by_word.setdefault(max(wording, key=len), set()).add(number)

    def find(self, words: Sequence[str]) -> Cue | None:
        """The first cue that matches a sentence with these folded words."""
        possible = sorted({number for word in self._by_word.keys() & words for number in self._by_word[word]})
        return next((self.cues[number] for number in possible if self.cues[number].matches(words)), None)

    @property
    def labels(self) -> list[Wording]:
        return list(dict.fromkeys(w for cue in self.cues if cue.is_label for w in cue.stretches[0]))

    def word_ids(self, index: Index) -> I64:
        """The ids in the index of all words of the cues, sorted."""
        ids = look_up(index.vocabulary[0], Texts.of({word for cue in self.cues for word in cue.words}))
        return distinct(ids[ids != UNKNOWN].astype(np.int64))

    def places(self, index: Index) -> I64:
        """Two rows: sorted places, one in every sentence that has a cue; and how long that sentence may be.

        The places are those of each cue's rarest stretch that have its next rarest, if any, close by.
        """
        wordings = list({w for cue in self.cues for stretch in cue.stretches for w in stretch})
        if not wordings:
            return np.zeros((2, 0), np.int64)
        counts = dict(zip(wordings, index.count(Phrases.of_words(wordings)).tolist(), strict=True))
        rarest = [
            sorted(cue.stretches, key=lambda s: sum(map(counts.__getitem__, s)))[:2] for cue in self.cues
        ]
        wanted = list({w for own in rarest for w in chain(*own) if counts[w]})
        numbers, places = index.places_of(Phrases.of_words(wanted))
        found = {wanted[number]: places[members] for number, members in groups_of(numbers)}
        kept = []
        for cue, stretches in zip(self.cues, rarest, strict=True):
            own, *others = (distinct(places[:0], *(found[w] for w in s if w in found)) for s in stretches)
            for other in others:
                own = own[other.searchsorted(own + cue.longest) > other.searchsorted(own - cue.longest)]
            kept.append(
                np.stack([own, np.full(len(own), cue.longest if cue.is_label else MAX_TEMPLATE_WORDS)])
            )
        everything = np.concatenate(kept, axis=1)
        return everything[:, np.argsort(everything[0])]


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The numbered lines of a list that a user wrote, without blank lines and comments."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8; save it in that encoding") from None
    stripped = enumerate(map(str.strip, lines), 1)
    return [(number, line) for number, line in stripped if line and not f"{line} ".startswith("# ")]


def _read(path: Path) -> Iterable[Cue]:
    for number, line in read_lines(path):
        try:
            yield Cue.parse(line)
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {line[:80]!r} is no cue: {error}") from None


def _joined(words: Sequence[str]) -> str:
    return " ".join([*words, ""])
