"""A batch of queries, in a vocabulary of its own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np

from selfrep_sa.base.arrays import I64, U32, concatenated_ranges, offsets_of
from selfrep_sa.text.interning import intern
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokens import Tokens
from selfrep_sa.text.vocabulary import look_up


@dataclass(frozen=True, eq=False)
class Phrases:
    """Phrase `i` is `lengths[i]` ids from `starts[i]` on, and id `k` spells `words[k]`. They may overlap."""

    words: Texts
    ids: U32
    starts: I64
    lengths: I64

    @classmethod
    def whole(cls, tokens: Tokens) -> Phrases:
        """A phrase for each document."""
        return cls(tokens.words, tokens.ids, tokens.offsets[:-1], tokens.lengths)

    @classmethod
    def suffixes(cls, tokens: Tokens) -> Phrases:
        """A phrase for each position, up to its document's end; an empty one for the end itself."""
        starts = np.arange(len(tokens.ids))
        ends = np.repeat(tokens.offsets[1:] - 1, tokens.lengths + 1)
        return cls(tokens.words, tokens.ids, starts, ends - starts)

    @classmethod
    def of_words(cls, phrases: Sequence[Sequence[str]]) -> Phrases:
        """From tokens that are already folded."""
        words = Texts.of(chain.from_iterable(phrases))
        lengths = np.fromiter(map(len, phrases), np.int64, len(phrases))
        return cls(*intern(words), offsets_of(lengths)[:-1], lengths)

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, numbers: I64 | slice) -> Phrases:
        return replace(self, starts=self.starts[numbers], lengths=self.lengths[numbers])

    def spell(self, number: int) -> list[str]:
        start = self.starts[number]
        return list(self.words.take(self.ids[start : start + self.lengths[number]].astype(np.int64)))

    def spelled(self) -> list[tuple[str, ...]]:
        """The tokens of every phrase."""
        compact = self.compacted()
        tokens = np.array(list(compact.words), object)[compact.ids].tolist()
        return [tuple(tokens[start:stop]) for start, stop in pairwise(offsets_of(self.lengths).tolist())]

    def compacted(self) -> Phrases:
        """The same phrases with only the ids and words that they use: cheap to translate or to send."""
        used, ids = np.unique(self.ids[concatenated_ranges(self.starts, self.lengths)], return_inverse=True)
        words = self.words.take(used.astype(np.int64))
        return Phrases(words, ids.astype(np.uint32), offsets_of(self.lengths)[:-1], self.lengths)

    def ids_in(self, vocabulary: Texts) -> U32:
        return self.ids if vocabulary is self.words else look_up(vocabulary, self.words)[self.ids]
