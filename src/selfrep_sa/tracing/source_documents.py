"""The training documents that share most with a text, from the places of its 4-grams."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from selfrep_sa.base.arrays import I64, offsets_of
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.hits import Hit
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.repetition.maximal_repeats import MIN_TOKENS
from selfrep_sa.text.tokens import Tokens
from selfrep_sa.tracing.text_matches import Ngrams

MOST_PLACES = 2_000_000
"""For one text. Past it, the text's commonest 4-grams are left out: they say least about its source."""

_PASSAGES = 3
_DIGITS = 9  # Sums of the same weights must tie, whatever their order.


@dataclass(frozen=True)
class SourceDocument:
    corpus: str
    share: float
    """Of the text's words, those in a 4-gram that it has. A word weighs -ln(its rate in the corpora)."""
    words: int
    """How many words those are."""
    hits: tuple[Hit, ...]
    """The longest passages that it shares with the text."""


class SourceRanker:
    """For a batch of texts, and those of their 4-grams that the corpora have."""

    def __init__(self, corpora: Sequence[Index], tokens: Tokens, ngrams: Ngrams):
        self._corpora, self._tokens, self._ngrams = corpora, tokens, ngrams
        self._document_starts = offsets_of(np.array([corpus.documents for corpus in corpora], np.int64))
        ids = np.arange(len(tokens.words))
        words = Phrases(tokens.words, ids.astype(np.uint32), ids, (ids > 0).astype(np.int64))
        size = sum(corpus.tokens for corpus in corpora)
        self._weights = np.log((size + 2) / (self._count(words) + 1))[tokens.ids]
        self._occurrences = self._count(ngrams.distinct)[ngrams.names]

    def rank(self, text: int, limit: int | None) -> tuple[tuple[SourceDocument, ...], int]:
        """The best sources of one text, and how many of its 4-grams were left out."""
        first, stop = self._tokens.offsets[text], self._tokens.offsets[text + 1] - 1
        rows = np.arange(*self._ngrams.starts.searchsorted([first, stop]))
        if not len(rows) or limit == 0:
            return (), 0
        rarest = rows[np.argsort(self._occurrences[rows], kind="stable")]
        kept = rarest[np.cumsum(self._occurrences[rarest]) <= MOST_PLACES]
        document, position, place = self._places(self._ngrams.starts[kept])

        # Each 4-gram adds the words that the one before it in the same document did not cover.
        is_first = np.diff(document, prepend=-1) > 0
        added = np.where(is_first, MIN_TOKENS, np.minimum(np.diff(position, prepend=0), MIN_TOKENS))
        weight_before = np.append(0, np.cumsum(self._weights[first:stop]))
        ends = position - first + MIN_TOKENS
        group = np.cumsum(is_first) - 1
        shares = np.bincount(group, weight_before[ends] - weight_before[ends - added]) / weight_before[-1]
        shares = shares.round(_DIGITS)

        edges = np.append(np.flatnonzero(is_first), len(document))
        sources = []
        for k in np.argsort(-shares, kind="stable")[:limit].tolist():
            own = slice(edges[k], edges[k + 1])
            corpus = self._corpora[self._document_starts.searchsorted(document[edges[k]], "right") - 1]
            hits = tuple(corpus.hit_at(*passage) for passage in _passages(position[own], place[own]))
            sources.append(SourceDocument(corpus.name, float(shares[k]), int(added[own].sum()), hits))
        return tuple(sources), len(rows) - len(kept)

    def _count(self, phrases: Phrases) -> I64:
        return sum((corpus.count(phrases) for corpus in self._corpora), np.zeros(len(phrases), np.int64))

    def _places(self, starts: I64) -> tuple[I64, I64, I64]:
        """Every occurrence of these 4-grams, by document and then by position in the text."""
        tokens = self._tokens
        phrases = Phrases(tokens.words, tokens.ids, starts, np.full(len(starts), MIN_TOKENS)).compacted()
        parts = []
        for corpus, earlier in zip(self._corpora, self._document_starts, strict=False):
            owners, places = corpus.places_of(phrases)
            parts.append((corpus.documents_at(places) + earlier, starts[owners], places))
        document, position, place = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(document * len(tokens.ids) + position)
        return document[order], position[order], place[order]


def _passages(position: I64, place: I64) -> list[tuple[int, int]]:
    """Place and length of the longest runs of 4-grams that follow one another in both text and document."""
    shift = place - position
    order = np.lexsort((position, shift))
    position, shift = position[order], shift[order]
    firsts = np.flatnonzero(np.append(True, (np.diff(shift) != 0) | (np.diff(position) != 1)))
    lengths = np.diff(firsts, append=len(position)) + MIN_TOKENS - 1
    starts, places = position[firsts], (position + shift)[firsts]
    passages: list[tuple[int, int]] = []
    while len(passages) < _PASSAGES and len(lengths):
        k = int(lengths.argmax())
        passages.append((int(places[k]), int(lengths[k])))
        apart = (starts + lengths <= starts[k]) | (starts >= starts[k] + lengths[k])
        starts, places, lengths = starts[apart], places[apart], lengths[apart]
    return passages
