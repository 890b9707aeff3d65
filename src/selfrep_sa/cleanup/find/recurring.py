"""Grouping the surveyed sentences by their wording: word for word, or around a slot."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from selfrep_sa.base.arrays import I64, first_of_each, offsets_of, sorted_order
from selfrep_sa.cleanup.find.repeats import MIN_HOLDERS
from selfrep_sa.cleanup.find.training_data import TrainingData, read_spans
from selfrep_sa.cleanup.proposals import Table
from selfrep_sa.text.tokenizers.rules import WORDS

MANY_HOLDERS = 10
SLOT = "{…}"

_SHOWN_BYTES = 2000
_WORDINGS_COMPARED = 12


@dataclass(frozen=True, eq=False)
class Wordings:
    """Groups of sentences. Group `g` is the rows `members[bounds[g]:bounds[g + 1]]`, which ascend.

    Attributes:
        group: The group of each sentence.
        usual: For each group, the first sentence that has its commonest wording, and no stray markup if any.
        holders: How many records hold each group.
        templated: Whether the sentences of a group differ in their slots.
    """

    sentences: Table
    group: I64
    members: I64
    bounds: I64
    usual: I64
    holders: I64
    templated: np.ndarray

    @classmethod
    def of(cls, data: TrainingData, sentences: Table) -> Wordings:
        """A wording that is common by itself gets its own group; rarer ones join their template's."""
        documents = sentences["document"]
        exact = _numbered(sentences["exact"])
        exact_holders = data.count_holders(exact, documents)[exact]
        shape = _numbered(sentences["shape"])
        slotted = (sentences["slots"] != 0) & (exact_holders < MANY_HOLDERS)
        slotted &= data.count_holders(shape, documents)[shape] > exact_holders
        group = _numbered(np.where(slotted, sentences["shape"], sentences["exact"]))
        bounds = offsets_of(np.bincount(group))
        usual = sorted_order(group, -exact_holders, sentences["markup"])[bounds[:-1]]
        templated = np.bincount(group, exact != exact[usual[group]]) > 0
        members = sorted_order(group)
        return cls(sentences, group, members, bounds, usual, data.count_holders(group, documents), templated)

    @property
    def recurring(self) -> I64:
        """The groups with enough holders, in the order of their usual sentences."""
        groups = np.flatnonzero(self.holders >= MIN_HOLDERS)
        return groups[np.argsort(self.usual[groups])]

    def rows(self, group: int) -> I64:
        return self.members[self.bounds[group] : self.bounds[group + 1]]

    def words(self, data: TrainingData, groups: I64) -> list[tuple[str, ...]]:
        """The folded words of each group's usual sentence."""
        return _words(data, self.sentences[self.usual[groups]])

    def fixed_words(self, group: int, words: tuple[str, ...]) -> list[str]:
        """Those `words` of a group's usual sentence that are in no slot."""
        slots = int(self.sentences["slots"][self.usual[group]])
        return [word for number, word in enumerate(words) if not slots >> number & 1]

    def texts(self, data: TrainingData, groups: I64) -> list[str]:
        """Each group's usual sentence, with `SLOT` for each slot that is filled in several ways."""
        texts = read_spans(data.index, self.sentences[self.usual[groups]], _SHOWN_BYTES)
        numbers = np.flatnonzero(self.templated[groups]).tolist()
        samples = [self._sample(int(groups[number])) for number in numbers]
        words = iter(_words(data, np.concatenate([self.sentences[:0], *samples])))
        for number, sample in zip(numbers, samples, strict=True):
            texts[number] = _with_slots(
                texts[number], [(int(slots), next(words)) for slots in sample["slots"]]
            )
        return texts

    def _sample(self, group: int) -> Table:
        """The usual sentence of a group, and then a few of its wordings."""
        rows = self.rows(group)
        rows = rows[first_of_each(self.sentences["exact"][rows])[:_WORDINGS_COMPARED]]
        return self.sentences[np.append(self.usual[group], rows)]


def _numbered(keys: I64) -> I64:
    return np.unique(keys, return_inverse=True)[1]


def _words(data: TrainingData, sentences: Table) -> list[tuple[str, ...]]:
    return data.index.phrases_at(sentences["place"].copy(), sentences["words"].astype(np.int64)).spelled()


def _with_slots(text: str, wordings: list[tuple[int, tuple[str, ...]]]) -> str:
    """`wordings` are the slots and words of some sentences of one shape, of which `text` is the first."""
    starts, ends = WORDS.spans(text)
    fillers = [
        [tuple(words[k] for k in slot) for slot in _slots(mask, len(words))] for mask, words in wordings
    ]
    for slot, *fillings in reversed(list(zip(_slots(wordings[0][0], len(starts)), *fillers, strict=False))):
        if len(set(fillings)) > 1:
            text = text[: starts[slot[0]]] + SLOT + text[ends[slot[-1]] :]
    return text


def _slots(mask: int, words: int) -> list[list[int]]:
    """The numbers of the words in each slot."""
    return [list(run) for in_slot, run in groupby(range(words), lambda word: mask >> word & 1) if in_slot]
