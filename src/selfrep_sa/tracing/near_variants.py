"""Near variants of phrases in training corpora, and their word diffs."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

import numpy as np

from selfrep_sa.base.arrays import I64
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.hits import Hit
from selfrep_sa.index.query.near_matches import near_spans
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.text.tokenizers.rules import WORDS

Words = tuple[str, ...]


@dataclass(frozen=True)
class Change:
    """A stretch of a word diff: in both, only in the phrase, or only in the corpus."""

    kind: Literal["same", "removed", "added"]
    text: str


@dataclass(frozen=True)
class Variant:
    phrase: str
    tokens: Words
    edits: int
    documents: int
    occurrences: int
    diff: tuple[Change, ...]
    hits: tuple[Hit, ...]


def edits_allowed(lengths: I64) -> I64:
    """Looser rules are true of ordinary text, and say nothing."""
    return (lengths >= 8).astype(np.int64) + (lengths >= 12)


def find_variants(corpora: Sequence[Index], phrases: Phrases) -> list[list[tuple[Words, int]]]:
    """For each phrase, every distinct near span with its edits: the closest first, then the most frequent."""
    most = edits_allowed(phrases.lengths)
    eligible = np.flatnonzero(most)
    counts: list[dict[tuple[Words, int], int]] = [{} for _ in range(len(phrases))]
    for shard in (shard for corpus in corpora for shard in corpus.shards) if len(eligible) else ():
        found = near_spans(shard, phrases.take(eligible), most[eligible])
        spans = Phrases(shard.tokens.words, shard.tokens.ids, found.position, found.length)
        # Equal spans have the same first rank and length, so only one of each is spelled.
        identity = np.stack([found.phrase, shard.find(spans).low, found.length], axis=1)
        _, firsts, occurrences = np.unique(identity, axis=0, return_index=True, return_counts=True)
        for first, words, count in zip(
            firsts, spans.take(firsts).spelled(), occurrences.tolist(), strict=True
        ):
            table, key = counts[eligible[found.phrase[first]]], (words, int(found.edits[first]))
            table[key] = table.get(key, 0) + count
    return [sorted(table, key=lambda key: (key[1], -table[key], key[0])) for table in counts]


def with_neighbours(corpora: Sequence[Index], phrase: Words, variant: Words) -> Words:
    """Where a variant only lacks an end of the phrase and always has the same word there, show that word."""
    lacks_first, lacks_last = variant == phrase[1:], variant == phrase[:-1]
    if not (lacks_first or lacks_last):
        return variant
    neighbours = set()
    for corpus in corpora:
        places = corpus.places_of(Phrases.of_words([variant]))[1] + (len(variant) if lacks_last else -1)
        neighbours |= {corpus.vocabulary[0][word] for word in np.unique(corpus.tokens_at(places))[:2]}
    if len(neighbours) != 1 or "" in neighbours:
        return variant
    return (*variant, *neighbours) if lacks_last else (*neighbours, *variant)


def word_diff(phrase: str, variant: str) -> tuple[Change, ...]:
    """Both are original text, and so is every stretch of the diff."""
    ours, theirs = WORDS.words(phrase), WORDS.words(variant)
    sides = {"ours": (phrase, *WORDS.spans(phrase)), "theirs": (variant, *WORDS.spans(variant))}

    def cut(side: str, start: int, stop: int) -> str:
        text, starts, ends = sides[side]
        return text[starts[start] : ends[stop - 1]]

    changes = []
    for tag, a, a_end, b, b_end in SequenceMatcher(
        None, ours, theirs, autojunk=len(ours) > 500
    ).get_opcodes():
        if a < a_end:
            changes.append(Change("same" if tag == "equal" else "removed", cut("ours", a, a_end)))
        if b < b_end and tag != "equal":
            changes.append(Change("added", cut("theirs", b, b_end)))
    return tuple(changes)
