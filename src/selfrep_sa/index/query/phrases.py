"""A batch of queries, in a vocabulary of its own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np

from selfrep_sa.base.arrays import I64, U32, offsets_of
from selfrep_sa.text.gather import gather_items
from selfrep_sa.text.interning import intern_spans
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokens import Tokens
from selfrep_sa.text.vocabulary import look_up, sorted_vocabulary

_MAX_WORDS_PER_ID = 32  # Past this, sorting the ids is cheaper than a table over the vocabulary.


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
        return cls(*sorted_vocabulary(words), offsets_of(lengths)[:-1], lengths)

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

    def distinct(self) -> tuple[Phrases, I64]:
        """The distinct phrases, and the number among them of each phrase. None may be empty."""
        edges = np.stack([self.starts, self.starts + self.lengths], axis=1) * self.ids.itemsize
        spans, numbers = intern_spans(
            self.ids.view(np.uint8), edges.astype(np.uint32).ravel(), np.array([0, len(self)])
        )
        offsets = spans.offsets[1:] // self.ids.itemsize
        return Phrases(self.words, spans.data.view(np.uint32), offsets[:-1], np.diff(offsets)), numbers[
            :-1
        ].astype(np.int64) - 1

    def compacted(self) -> Phrases:
        """The same phrases with only the ids and words that they use: cheap to translate or to send."""
        return self._end_to_end()._with_own_words()

    def prepared(self) -> Phrases:
        """The same phrases in the form that is cheapest to translate for many shards."""
        compact = self._end_to_end() if 2 * self.lengths.sum() < len(self.ids) else self
        return compact._with_own_words()

    def translated(self, words: Texts, table: U32) -> Phrases:
        """The same phrases in another vocabulary, to which `table` takes their ids."""
        compact = self._end_to_end() if 4 * self.lengths.sum() < len(self.ids) else self
        return Phrases(words, table[compact.ids], compact.starts, self.lengths)

    def ids_in(self, vocabulary: Texts) -> U32:
        """`ids`, as another vocabulary numbers their words; UNKNOWN where it lacks one."""
        return self.ids if vocabulary is self.words else look_up(vocabulary, self.words)[self.ids]

    def _end_to_end(self) -> Phrases:
        ids = gather_items(self.ids, self.starts, self.lengths)
        return Phrases(self.words, ids, offsets_of(self.lengths)[:-1], self.lengths)

    def _with_own_words(self) -> Phrases:
        if len(self.words) > _MAX_WORDS_PER_ID * len(self.ids):
            used, ids = (part.astype(np.int64) for part in np.unique(self.ids, return_inverse=True))
        else:
            is_used = np.zeros(len(self.words), np.bool_)
            is_used[self.ids] = True
            used, ids = np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[self.ids]
        return replace(self, words=self.words.take(used), ids=ids.astype(np.uint32))
