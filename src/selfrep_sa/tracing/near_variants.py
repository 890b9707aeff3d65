"""Near variants of phrases in training corpora, and their word diffs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from selfrep_sa.base.arrays import I64, distinct
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.hits import Hit
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.tracing.evidence import HitPage, TraceEvidence

_MAX_VARIANTS = 10
# A word edit, as the words that it takes from the phrase and from the variant.
_EDITS = (1, 1), (1, 0), (0, 1)


@dataclass(frozen=True)
class DiffPart:
    """A stretch of a word diff.

    Attributes:
        kind: `same` if both have it, `removed` if only the phrase does, and `added` if only the corpus does.
        text: Its original text.
    """

    kind: Literal["same", "removed", "added"]
    text: str


@dataclass(frozen=True)
class Variant:
    """A span of the corpora that is within a word edit or two of a phrase.

    Attributes:
        phrase: Its text, cut from its first hit.
        tokens: Its case-folded words.
        edits: How many words must be changed, added or removed to make it of the phrase.
        documents: How many documents have it.
        occurrences: How many times they have it in all.
        diff: The phrase and the variant, stretch by stretch.
        hits: Its first occurrences.
    """

    phrase: str
    tokens: tuple[str, ...]
    edits: int
    documents: int
    occurrences: int
    diff: tuple[DiffPart, ...]
    hits: tuple[Hit, ...]


def edits_allowed(lengths: I64) -> I64:
    """The word edits allowed at these lengths. Looser rules are true of any text, and say nothing."""
    return (lengths >= 8).astype(np.int64) + (lengths >= 12)


def find_variants(
    corpora: Sequence[Index],
    texts: Sequence[str],
    words: Sequence[tuple[str, ...]],
    phrases: Phrases,
    absent: I64,
    limit: int | None,
) -> dict[int, tuple[tuple[Variant, ...], int]]:
    """For each `absent` phrase that has variants: the closest and most frequent, and how many it has."""
    most_edits = edits_allowed(phrases.lengths)
    eligible = absent[most_edits[absent] > 0]
    met: Counter[tuple[int, int, tuple[str, ...]]] = Counter()
    for corpus in corpora if len(eligible) else ():
        met.update(corpus.near_spans(phrases.take(eligible), most_edits[eligible]))
    if not met:
        return {}
    every: dict[int, list[tuple[tuple[str, ...], int]]] = {}
    for row, edits, tokens in sorted(met, key=lambda key: (key[:2], -met[key], key[2])):
        every.setdefault(int(eligible[row]), []).append((tokens, edits))

    most = None if limit is None else max(1, min(limit, _MAX_VARIANTS))
    shown = [(number, *variant) for number, variants in every.items() for variant in variants[:most]]
    spelled = _with_neighbours(corpora, [(words[number], tokens) for number, tokens, _ in shown])
    evidence = TraceEvidence(corpora, Phrases.of_words(spelled))
    # A variant's text is cut from its first hit, so one is needed whatever the limit.
    hits = evidence.hits(HitPage(1 if limit == 0 else limit))[0]
    described: dict[int, list[Variant]] = {number: [] for number in every}
    for k, (number, _, edits) in enumerate(shown):
        text, counts = hits[k][0].parts[1], (evidence.documents[k], evidence.occurrences[k])
        diff = _word_diff(texts[number], words[number], text, spelled[k], edits)
        described[number].append(Variant(text, spelled[k], edits, *counts, diff, hits[k][:limit]))
    return {
        number: (tuple(sorted(own, key=lambda v: (v.edits, -v.documents))), len(every[number]))
        for number, own in described.items()
    }


def _with_neighbours(
    corpora: Sequence[Index], pairs: Sequence[tuple[tuple[str, ...], tuple[str, ...]]]
) -> list[tuple[str, ...]]:
    """Where a variant only lacks an end of its phrase, and always has the same word there, add that word."""
    spelled = [variant for _, variant in pairs]
    rows = [k for k, (phrase, variant) in enumerate(pairs) if variant in (phrase[1:], phrase[:-1])]
    if not rows:
        return spelled
    lacks_last = np.array([pairs[k][1] == pairs[k][0][:-1] for k in rows])
    phrases = Phrases.of_words([spelled[k] for k in rows])
    neighbours: list[set[str]] = [set() for _ in rows]
    for corpus in corpora:
        owners, places = corpus.places_of(phrases)
        places += np.where(lacks_last, phrases.lengths, -1)[owners]
        for key in distinct(owners << 32 | corpus.tokens_at(places)).tolist():
            neighbours[key >> 32].add(corpus.vocabulary[0][key & 0xFFFFFFFF])
    for k, last, own in zip(rows, lacks_last, neighbours, strict=True):
        if len(own) == 1 and "" not in own:
            spelled[k] = (*spelled[k], *own) if last else (*own, *spelled[k])
    return spelled


def _word_diff(
    phrase: str, ours: tuple[str, ...], variant: str, theirs: tuple[str, ...], edits: int
) -> tuple[DiffPart, ...]:
    """Both texts are original, and so is every stretch of the diff."""
    (starts, ends), (their_starts, their_ends) = WORDS.spans(phrase), WORDS.spans(variant)
    changes, a, b = [], 0, 0
    for a_next, b_next, length in [
        *(_common_runs(ours, theirs, 0, 0, edits) or ()),
        (len(ours), len(theirs), 0),
    ]:
        if a < a_next:
            changes.append(DiffPart("removed", phrase[starts[a] : ends[a_next - 1]]))
        if b < b_next:
            changes.append(DiffPart("added", variant[their_starts[b] : their_ends[b_next - 1]]))
        if length:
            changes.append(DiffPart("same", phrase[starts[a_next] : ends[a_next + length - 1]]))
        a, b = a_next + length, b_next + length
    return tuple(changes)


def _common_runs(
    ours: tuple[str, ...], theirs: tuple[str, ...], a: int, b: int, edits: int
) -> list[tuple[int, int, int]] | None:
    """The equal runs (start, their start, length) from `a` and `b` on, or None if that takes over `edits`.

    It tries each kind of edit at each first difference: linear for two edits, where `difflib` is quadratic.
    """
    length, room = 0, min(len(ours) - a, len(theirs) - b)
    while length < room and ours[a + length] == theirs[b + length]:
        length += 1
    run, a, b = [(a, b, length)] * (length > 0), a + length, b + length
    if (a, b) == (len(ours), len(theirs)):
        return run
    for ours_taken, theirs_taken in _EDITS if edits else ():
        if (rest := _common_runs(ours, theirs, a + ours_taken, b + theirs_taken, edits - 1)) is not None:
            return run + rest
    return None
