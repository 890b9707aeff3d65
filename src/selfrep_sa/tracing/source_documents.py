"""The training documents that share most with a text, from the places of its 4-grams."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise

import numpy as np

from selfrep_sa.base.arrays import I64, Out, budget_slices, groups_of, offsets_of, sorted_order
from selfrep_sa.base.jit import kernel
from selfrep_sa.base.threads import thread_map
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.hits import Hit
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.repetition.maximal_repeats import MIN_TOKENS
from selfrep_sa.text.tokens import Tokens
from selfrep_sa.tracing.text_matches import Ngrams

MAX_OCCURRENCES = 2_000_000
"""The limit for one text. Past it, the commonest 4-grams are left out: they say least about its source."""

_PASSAGES = 3
_OCCURRENCES_PER_TASK = 1 << 20
_WEIGHT_UNIT = 1 << 32  # Weights are integers, so that equal sums tie whatever their order.
_SHARE_UNIT = 10**9
_LOW_BITS = (1 << 32) - 1


@dataclass(frozen=True)
class SourceDocument:
    """A training document that shares 4-grams with a text.

    Attributes:
        corpus: The name of its corpus.
        share: The share of the text's words that lie in a 4-gram which the document has. A word weighs
            -ln(its rate in the corpora).
        words: How many words those are.
        hits: The longest passages that it shares with the text, up to three.
    """

    corpus: str
    share: float
    words: int
    hits: tuple[Hit, ...]


def rank_sources(
    corpora: Sequence[Index], tokens: Tokens, ngrams: Ngrams, limit: int | None
) -> list[tuple[tuple[SourceDocument, ...], int]]:
    """For each text, its first `limit` sources, and how many of its 4-grams were left out.

    `ngrams` are those 4-grams of the texts that the corpora have.
    """
    if limit == 0 or not len(ngrams.starts):
        return [((), 0)] * len(tokens)
    ids = np.arange(len(tokens.words))
    frequency = _count(corpora, Phrases(tokens.words, ids.astype(np.uint32), ids, np.minimum(ids, 1)))
    weights = np.log((sum(corpus.tokens for corpus in corpora) + 2) / (frequency + 1))
    weight_before = offsets_of((weights * _WEIGHT_UNIT).astype(np.int64)[tokens.ids])

    text = tokens.offsets.searchsorted(ngrams.starts, "right") - 1
    occurrences = _count(corpora, ngrams.distinct)[ngrams.names]
    rarest = sorted_order(text, occurrences)
    spent = offsets_of(occurrences[rarest])
    kept = np.sort(rarest[spent[1:] - spent[text.searchsorted(text)] <= MAX_OCCURRENCES])
    left_out = np.bincount(text, minlength=len(tokens)) - np.bincount(text[kept], minlength=len(tokens))

    followed = Ngrams(ngrams.starts[kept], ngrams.names[kept], ngrams.distinct)
    costs = offsets_of(occurrences[kept])[followed.starts.searchsorted(tokens.offsets)]
    rank = partial(_rank_texts, corpora, tokens.offsets, weight_before, followed, limit)
    ranked = chain.from_iterable(thread_map(rank, budget_slices(costs, _OCCURRENCES_PER_TASK)))
    return list(zip(ranked, left_out.tolist(), strict=True))


def _count(corpora: Sequence[Index], phrases: Phrases) -> I64:
    return sum((corpus.count(phrases) for corpus in corpora), np.zeros(len(phrases), np.int64))


def _rank_texts(
    corpora: Sequence[Index],
    offsets: I64,
    weight_before: I64,
    ngrams: Ngrams,
    limit: int | None,
    texts: slice,
) -> list[tuple[SourceDocument, ...]]:
    """Documents are numbered through all the corpora, in their order."""
    offsets = offsets[texts.start : texts.stop + 1]
    rows = ngrams.starts.searchsorted(offsets).tolist()
    used, names = np.unique(ngrams.names[rows[0] : rows[-1]], return_inverse=True)
    document_starts = offsets_of(np.array([corpus.documents for corpus in corpora], np.int64))
    edges, documents, places = _occurrences(corpora, document_starts, ngrams.distinct.take(used))
    scratch, keys = np.zeros(3 * document_starts[-1], np.int64), np.empty(document_starts[-1], np.int64)
    sizes = np.diff(edges)[names]

    shares, chosen, pairs = [], [], [np.empty((0, 3), np.int64)]
    words: list[int] = []
    for (first, stop), (start, end) in zip(pairwise(offsets.tolist()), pairwise(rows), strict=True):
        own = slice(start - rows[0], end - rows[0])
        given = ngrams.starts[start:end], names[own], edges, documents
        total = weight_before[stop - 1] - weight_before[first]
        met = keys[: _weigh_documents(*given, weight_before, total, scratch, keys)]
        best = np.sort(met if limit is None or limit >= len(met) else np.partition(met, limit)[:limit])
        best_documents = best & _LOW_BITS
        listed, covered = np.empty((sizes[own].sum(), 3), np.int64), np.empty(len(best), np.int64)
        found = _list_shared(*given, met, best_documents, len(words), scratch, covered, listed.ravel())
        pairs.append(listed[:found].copy())
        shares.append(((_SHARE_UNIT - (best >> 32)) / _SHARE_UNIT).tolist())
        chosen.append(best_documents)
        words += covered.tolist()

    source, position, occurrence = np.concatenate(pairs).T
    source, place, length = _passages(source, position, places[occurrence])
    corpus_numbers = document_starts.searchsorted(np.concatenate(chosen), "right") - 1
    hits = np.empty(len(source), object)
    for number, members in groups_of(corpus_numbers[source]):
        hits[members] = corpora[number].hits_at(place[members], length[members])
    own_hits = (
        tuple(hits[a:b]) for a, b in pairwise(source.searchsorted(np.arange(len(words) + 1)).tolist())
    )
    names_of_corpora = (corpora[number].name for number in corpus_numbers.tolist())
    sources = map(SourceDocument, names_of_corpora, chain.from_iterable(shares), words, own_hits)
    return [tuple(next(sources) for _ in own) for own in shares]


def _occurrences(corpora: Sequence[Index], document_starts: I64, phrases: Phrases) -> tuple[I64, I64, I64]:
    """Phrase `i` occurs in the documents and at the places `edges[i]:edges[i + 1]`."""
    parts = []
    for corpus, earlier in zip(corpora, document_starts, strict=False):
        owners, places = corpus.places_of(phrases)
        parts.append((owners, corpus.documents_at(places) + earlier, places))
    owners, documents, places = parts[0]
    if len(parts) > 1:
        joined = np.concatenate(parts, axis=1)
        owners, documents, places = np.ascontiguousarray(joined[:, np.argsort(joined[0], kind="stable")])
    return owners.searchsorted(np.arange(len(phrases) + 1)), documents, places


def _passages(source: I64, position: I64, place: I64) -> tuple[I64, I64, I64]:
    """The source, place and length of the longest runs of 4-grams that are consecutive in text and document.

    A source's passages do not overlap in the text. They come source by source, the longest first.
    """
    shift = place - position
    order = sorted_order(source, shift, position)
    source, position, shift = source[order], position[order], shift[order]
    continues = (np.diff(source, prepend=-1) == 0) & (np.diff(shift, prepend=0) == 0)
    firsts = np.flatnonzero(~(continues & (np.diff(position, prepend=0) == 1)))
    lengths = np.diff(firsts, append=len(position)) + MIN_TOKENS - 1
    by_length = sorted_order(source[firsts], -lengths)
    firsts, lengths = firsts[by_length], lengths[by_length]
    source, starts, places = source[firsts], position[firsts], (position + shift)[firsts]

    rows, taken = np.arange(len(source)), []
    for _ in range(_PASSAGES):
        longest = rows[source[rows].searchsorted(source[rows])]
        taken.append(rows[rows == longest])
        ends = starts + lengths
        rows = rows[(ends[rows] <= starts[longest]) | (starts[rows] >= ends[longest])]
    rows = np.sort(np.concatenate(taken))
    return source[rows], places[rows], lengths[rows]


@kernel
def _weigh_documents(
    starts: I64,
    names: I64,
    edges: I64,
    documents: I64,
    weight_before: I64,
    total: int,
    scratch: Out[I64],
    keys: Out[I64],
) -> int:
    """Give each document that has a 4-gram of one text a key: what its share lacks of 1, then its number.

    For each document, `scratch` holds where its last 4-gram ended in the text, and the weight and the number
    of the words covered so far. It must be all zeros. O(occurrences).
    """
    met = 0
    for row in range(len(starts)):
        end = starts[row] + MIN_TOKENS
        for document in documents[edges[names[row]] : edges[names[row] + 1]]:
            own = scratch[3 * document :]
            if own[0] == 0:
                keys[met] = document
                met += 1
            start = max(starts[row], own[0])
            own[0], own[1], own[2] = (
                end,
                own[1] + weight_before[end] - weight_before[start],
                own[2] + end - start,
            )
    for k in range(met):
        keys[k] |= _SHARE_UNIT - int(scratch[3 * keys[k] + 1] / total * _SHARE_UNIT + 0.5) << 32
    return met


@kernel
def _list_shared(
    starts: I64,
    names: I64,
    edges: I64,
    documents: I64,
    met: I64,
    chosen: I64,
    first_source: int,
    scratch: Out[I64],
    covered: Out[I64],
    listed: Out[I64],
) -> int:
    """List (source, position in the text, occurrence) for each 4-gram that a chosen document has.

    It notes the words that each covers, and leaves `scratch` all zeros again. O(occurrences).
    """
    for k in range(len(chosen)):
        covered[k], scratch[3 * chosen[k]] = scratch[3 * chosen[k] + 2], ~(first_source + k)
    count = 0
    for row in range(len(starts)):
        for occurrence in range(edges[names[row]], edges[names[row] + 1]):
            mark = scratch[3 * documents[occurrence]]
            if mark < 0:
                listed[3 * count], listed[3 * count + 1], listed[3 * count + 2] = (
                    ~mark,
                    starts[row],
                    occurrence,
                )
                count += 1
    for key in met:
        scratch[3 * (key & _LOW_BITS) : 3 * (key & _LOW_BITS) + 3] = 0
    return count
