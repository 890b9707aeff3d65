"""Which training corpus explains a phrase, judged against what chance would find there."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from selfrep_sa.base.arrays import F64, I64, concatenated_ranges, distinct
from selfrep_sa.corpus.documents import Role
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.repetition.maximal_repeats import MIN_TOKENS

_MAX_CHANCE = 0.05
_MAX_CHANCE_IN_ANOTHER_DOMAIN = 0.02
_DRAWN = 3000
_CONTROLS = 200
_LONGEST_CONTROL = 10
_LONG_ENOUGH_ONCE = 8
_TIMES_THE_GENERAL_RATE = 5


@dataclass(frozen=True)
class Origin:
    """How well one corpus explains a phrase.

    Attributes:
        corpus: The name of the corpus.
        tokens: The words that were counted: those of the finding, or of its near variant.
        role: The role of the documents that explain the phrase best.
        documents: The number of those that have it.
        per_million: Its occurrences in a million of their words.
        chance: The share of control spans, as long and as rare, that they have at least as often.
        explains: Whether neither chance nor the phrase's general frequency accounts for the match.
    """

    corpus: str
    tokens: tuple[str, ...]
    role: Role
    documents: int
    per_million: float
    chance: float
    explains: bool


@dataclass(frozen=True, eq=False)
class Controls:
    """The text from which control spans are drawn.

    Attributes:
        index: The baseline, or the outputs themselves if there is none.
        is_baseline: Whether it tells how frequent a phrase is in general.
        same_domain: The training targets that are of the outputs' task and domain. There a phrase is as
            frequent as in the references if it was learned there, so that counts for nothing against them.
    """

    index: Index
    is_baseline: bool
    same_domain: Sequence[Index]


def find_origins(
    words: Sequence[tuple[str, ...]], parts: Sequence[Index], controls: Controls
) -> list[tuple[Origin, ...]]:
    """For each phrase, the corpora that have it, the likeliest origin first.

    Args:
        words: The tokens of each phrase.
        parts: The training corpora, cut into an index for each role.
        controls: Where control spans come from.
    """
    phrases = Phrases.of_words(words)
    counts = np.array([part.count(phrases) for part in parts]).reshape(len(parts), len(words))
    present = np.flatnonzero(counts.any(axis=0))
    general = controls.index.count(phrases) * controls.is_baseline
    lengths = np.minimum(phrases.lengths, _LONGEST_CONTROL)
    chances = np.ones(counts.shape)
    for length in distinct(lengths[present]).tolist():
        rows = present[lengths[present] == length]
        clipped = replace(phrases.take(rows), lengths=lengths[rows])
        chances[:, rows] = _chances(clipped, general[rows], counts[:, rows], parts, controls)
    # A short phrase that the baseline lacks may still be ordinary language, so it is taken to occur once.
    at_least = np.maximum(general, phrases.lengths < MIN_TOKENS)
    least_rates = _TIMES_THE_GENERAL_RATE * at_least / max(controls.index.tokens, 1)
    found: list[list[Origin]] = [[] for _ in words]
    for part, own_counts, own_chances in zip(parts, counts, chances, strict=True):
        documents, rates = part.df(phrases), own_counts / max(part.tokens, 1)
        explains = (own_chances <= _MAX_CHANCE) & ((documents > 1) | (phrases.lengths >= _LONG_ENOUGH_ONCE))
        if not _is_among(part, controls.same_domain):
            explains &= (own_chances <= _MAX_CHANCE_IN_ANOTHER_DOMAIN) & (rates >= least_rates)
        for k in np.flatnonzero(own_counts).tolist():
            figures = int(documents[k]), 1e6 * float(rates[k]), float(own_chances[k]), bool(explains[k])
            found[k].append(Origin(part.name, words[k], part.roles[0], *figures))
    return list(map(_best_of_each_corpus, found))


def _best_of_each_corpus(origins: list[Origin]) -> tuple[Origin, ...]:
    best: dict[str, Origin] = {}
    for origin in sorted(origins, key=lambda origin: (not origin.explains, -origin.per_million)):
        best.setdefault(origin.corpus, origin)
    return tuple(best.values())


def _chances(phrases: Phrases, general: I64, counts: I64, parts: Sequence[Index], controls: Controls) -> F64:
    """For each corpus and each of these equally long phrases, how many of its controls do as well there."""
    drawn = _draw(controls.index, int(phrases.lengths[0]))
    if not len(drawn):
        return np.ones(counts.shape)
    # A control is in its own text at least once, which says nothing of it; so that occurrence is left out.
    by_words = np.abs(
        _commonness(controls.index, phrases, 0)[:, None] - _commonness(controls.index, drawn, 1)
    )
    occurrences = controls.index.count(drawn)
    by_whole = np.abs(np.log1p(general)[:, None] - np.log(occurrences))
    chances = np.empty(counts.shape)
    for row, part in enumerate(parts):
        distances = by_words if _is_among(part, controls.same_domain) else by_words + by_whole
        kept = min(_CONTROLS, len(drawn))
        nearest = np.argpartition(distances, kept - 1, axis=1)[:, :kept]
        theirs = part.count(drawn) - (part.shards[0] in controls.index.shards)
        # A span is drawn as often as it occurs, and these weights make each distinct one count alike.
        weights = 1 / occurrences[nearest]
        share = np.average(theirs[nearest] >= counts[row][:, None], axis=1, weights=weights)
        chances[row] = (share * kept + 0.5) / (kept + 1)
    return chances


def _draw(index: Index, length: int) -> Phrases:
    """Spans of `length` words from seeded random places."""
    size = int(index.place_starts[-1]) - length
    places = np.random.default_rng(length).choice(max(size, 0), min(max(size, 0), _DRAWN), replace=False)
    places = places[index.windows_at(places, length).all(axis=1)]
    return index.phrases_at(places, np.full(len(places), length)).compacted()


def _commonness(index: Index, phrases: Phrases, left_out: int) -> F64:
    """For each of these equally long phrases, the mean log frequency of its words."""
    starts = concatenated_ranges(phrases.starts, phrases.lengths)
    vocabulary = np.arange(len(phrases.words))
    each_word = Phrases(phrases.words, vocabulary.astype(np.uint32), vocabulary, np.ones_like(vocabulary))
    frequency = index.count(each_word)[phrases.ids[starts]]
    return np.log1p(frequency - left_out).reshape(len(phrases), -1).mean(axis=1)


def _is_among(part: Index, others: Sequence[Index]) -> bool:
    return any(part.shards == other.shards for other in others)
