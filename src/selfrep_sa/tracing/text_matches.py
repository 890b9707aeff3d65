"""The spans of texts that training corpora hold, and the frequent core of each.

Positions are those of the texts' token array. Equal n-grams are looked up once.
"""

from collections.abc import Sequence
from concurrent.futures import Executor
from itertools import count
from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import I64, U32, Bool, concatenated_ranges, sorted_order
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.repetition.maximal_repeats import MIN_TOKENS
from selfrep_sa.text.tokens import Tokens
from selfrep_sa.tracing.stitched_pieces import fewest_cover, maximal_matches

LONGEST_CORE = 50


class TokenSpans(NamedTuple):
    """Spans as parallel arrays, each with the number of documents that have it."""

    start: I64
    length: I64
    documents: I64


class Ngrams(NamedTuple):
    """The n-gram at `starts[i]` is `distinct`'s phrase number `names[i]`."""

    starts: I64
    names: I64
    distinct: Phrases


def ngrams_at(tokens: Tokens, starts: I64) -> Ngrams:
    """The 4-grams at these starts, with equal ones numbered alike."""
    names = np.zeros(len(starts), np.int64)
    for offset in range(MIN_TOKENS):
        firsts, names = _extended(names, tokens.ids[starts + offset])
    return Ngrams(starts, names, _phrases(tokens, starts[firsts], MIN_TOKENS))


def covering_matches(
    corpora: Sequence[Index], tokens: Tokens, longest: I64, executor: Executor | None
) -> TokenSpans:
    """The fewest maximal matches that cover all that matches, and each text's longest; by position."""
    starts, ends = maximal_matches(np.where(longest >= MIN_TOKENS, longest, 0))
    texts = tokens.offsets.searchsorted(starts, "right")
    by_length = sorted_order(texts, starts - ends)
    longest_of_each = by_length[np.diff(texts[by_length], prepend=0) > 0]
    rows = np.union1d(fewest_cover(starts, ends, overlap=0), longest_of_each)
    starts, lengths = starts[rows], (ends - starts)[rows]
    return TokenSpans(starts, lengths, _df(corpora, _phrases(tokens, starts, lengths), executor))


def frequent_cores(
    corpora: Sequence[Index], tokens: Tokens, matches: TokenSpans, executor: Executor | None
) -> TokenSpans:
    """For each match, the part with the most 4-grams x ln(df): the match itself, unless a part beats it.

    A longest match often runs past a stock phrase by chance, and is then in one document, not a thousand.
    """
    cores = TokenSpans(*(column.copy() for column in matches))
    best = _weight(matches.length, matches.documents)
    owner = np.repeat(np.arange(len(best)), matches.length - MIN_TOKENS + 1)
    starts, names, _ = ngrams_at(tokens, concatenated_ranges(matches.start, matches.length - MIN_TOKENS + 1))
    for length in count(MIN_TOKENS):
        firsts, names = _extended(names, tokens.ids[starts + length - 1])
        df = _df(corpora, _phrases(tokens, starts[firsts], length), executor)[names]
        by_df = np.lexsort((-df, owner))
        tops = by_df[np.diff(owner[by_df], prepend=-1) > 0]
        tops = tops[_weight(length, df[tops]) > best[owner[tops]]]
        won = owner[tops]
        best[won] = _weight(length, df[tops])
        cores.start[won], cores.length[won], cores.documents[won] = starts[tops], length, df[tops]
        # A part that is no more frequent than its match cannot win, nor can any that grows from it.
        growing: Bool = (df > matches.documents[owner]) & (
            starts + length < (matches.start + matches.length)[owner]
        )
        owner, starts, names = owner[growing], starts[growing], names[growing]
        if length == LONGEST_CORE or not len(owner):
            break
    return cores


def _weight(length: I64 | int, df: I64) -> np.ndarray:
    return (length - MIN_TOKENS + 1) * np.log(df)


def _extended(names: I64, next_ids: U32) -> tuple[I64, I64]:
    """Number the n-grams that are a token longer. Returns a row for each number, and each row's number."""
    _, firsts, longer = np.unique(names << 32 | next_ids, return_index=True, return_inverse=True)
    return firsts, longer


def _phrases(tokens: Tokens, starts: I64, lengths: I64 | int) -> Phrases:
    return Phrases(tokens.words, tokens.ids, starts, np.zeros_like(starts) + lengths)


def _df(corpora: Sequence[Index], phrases: Phrases, executor: Executor | None) -> I64:
    found = (corpus.df(phrases, executor=executor if corpus.stored_at else None) for corpus in corpora)
    return sum(found, np.zeros(len(phrases), np.int64))
