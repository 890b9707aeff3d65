"""The part of an index that analyses use: from places to documents, tokens and text, and back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from selfrep_sa.base.arrays import I64, U32, groups_of, offsets_of
from selfrep_sa.base.threads import cached_property
from selfrep_sa.index.document_lookup import Locator
from selfrep_sa.index.query import batch_queries as queries
from selfrep_sa.index.query.hits import Hit, HitMaker
from selfrep_sa.index.query.near_matches import count_near_spans
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.index.query.shard_tokens import ShardTokens
from selfrep_sa.index.shard import Shard
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.rules import Tokenizer
from selfrep_sa.text.vocabulary import merge_vocabularies


class ShardPlaces:
    """Shards that are read as one.

    A *place* is a position in the tokens of all the shards end to end, and documents are numbered likewise.
    Within one role, neither depends on how the corpus was cut into shards.
    """

    tokenizer: Tokenizer
    shards: tuple[Shard, ...]

    @cached_property
    def place_starts(self) -> I64:
        """The first place of each shard, and then the number of places."""
        return offsets_of(np.array([len(shard.tokens.ids) for shard in self.shards], np.int64))

    @cached_property
    def document_starts(self) -> I64:
        """The first document of each shard, and then the number of documents."""
        return offsets_of(np.array([len(shard.tokens) for shard in self.shards], np.int64))

    @cached_property
    def vocabulary(self) -> tuple[Texts, list[U32]]:
        """The words of all the shards, sorted; and for each shard the table from its ids to these."""
        return merge_vocabularies([shard.tokens.words for shard in self.shards])

    @cached_property
    def shard_tokens(self) -> ShardTokens:
        """The tokens of all the shards, as ids in `vocabulary`."""
        return ShardTokens([shard.tokens.ids for shard in self.shards], self.vocabulary[1])

    def by_shard(self, places: I64) -> Iterator[tuple[int, I64 | slice, I64]]:
        """For each shard that has any of `places`: its number, which of them, and their positions in it."""
        if len(self.shards) == 1:
            yield 0, slice(None), places
            return
        for number, members in groups_of(self.place_starts.searchsorted(places, "right") - 1):
            yield number, members, places[members] - self.place_starts[number]

    def documents_at(self, places: I64) -> I64:
        """The number of the document that holds each place."""
        return self._locator.documents(places)

    def tokens_at(self, places: I64) -> U32:
        """Ids in `vocabulary`. Place -1, like the place before any document, has 0."""
        return self.windows_at(places, 1).ravel()

    def windows_at(self, places: I64, width: int, step: int = 1) -> U32:
        """A row of `tokens_at` from each place, in the direction `step`; zeros past the document's edge."""
        return self.shard_tokens.windows(self.shard_tokens.addresses(places), width, step)

    def phrases_at(self, places: I64, lengths: I64) -> Phrases:
        """Spans of the index, as phrases that can be searched for."""
        if len(self.shards) == 1:
            return Phrases(self.shards[0].tokens.words, self.shards[0].tokens.ids, places, lengths)
        ids = self.shard_tokens.spans(self.shard_tokens.addresses(places), lengths)
        return Phrases(self.vocabulary[0], ids, offsets_of(lengths)[:-1], lengths)

    def places_of(self, phrases: Phrases) -> tuple[I64, I64]:
        """Every occurrence, as the number of its phrase and its place. A phrase's places are in no order."""
        return queries.places(self.shards, self.place_starts, phrases)

    def near_spans(self, phrases: Phrases, most_edits: I64) -> Counter[tuple[int, int, tuple[str, ...]]]:
        """The spans within a few word edits of each phrase: a count for each (phrase, edits, tokens)."""
        return count_near_spans(self.shards, phrases.prepared(), most_edits)

    def texts_at(self, places: I64, lengths: I64) -> list[str]:
        """Spans of the index, cut from the original text."""
        texts = np.empty(len(places), object)
        for number, members, positions in self.by_shard(places):
            texts[members] = self._hit_maker.texts(self.shards[number], positions, lengths[members])
        return list(texts)

    def text_of(self, document: int) -> str:
        """The original text of a document."""
        number = int(self.document_starts.searchsorted(document, "right")) - 1
        return self.shards[number].text[document - int(self.document_starts[number])]

    def hits_at(self, places: I64, lengths: I64) -> list[Hit]:
        """Spans of the index as hits. Each block of the stored text is unpacked once."""
        hits = np.empty(len(places), object)
        for number, members, positions in self.by_shard(places):
            hits[members] = self._hit_maker.hits(self.shards[number], positions, lengths[members])
        return list(hits)

    def hit_at(self, place: int, length: int) -> Hit:
        """One span as a hit. For many, `hits_at` is much quicker."""
        return self.hits_at(np.array([place]), np.array([length]))[0]

    @cached_property
    def _hit_maker(self) -> HitMaker:
        return HitMaker(self.tokenizer)

    @cached_property
    def _locator(self) -> Locator:
        if len(self.shards) == 1:
            return self.shards[0].locator
        ends = [
            s.tokens.offsets[1:] + start for s, start in zip(self.shards, self.place_starts, strict=False)
        ]
        return Locator(np.concatenate([np.zeros(1, np.int64), *ends]))
