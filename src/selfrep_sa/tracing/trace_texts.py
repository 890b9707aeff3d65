"""Whole texts, marked up with what their own input, other summaries and the training data hold."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from typing import Unpack

import numpy as np

from selfrep_sa.base import progress
from selfrep_sa.base.arrays import I64, budget_slices
from selfrep_sa.base.errors import InputError, require_count
from selfrep_sa.corpus.options import ReadOptions, for_other_files
from selfrep_sa.corpus.sources import Corpus
from selfrep_sa.corpus.summaries import read_summaries
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.index.index import Index
from selfrep_sa.index.loading import Indexable, load_corpora
from selfrep_sa.index.query.batch_queries import refuse_long
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.repetition.maximal_repeats import MIN_TOKENS
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.scoring.novelty import supported_lengths
from selfrep_sa.scoring.scores import signature
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.text.tokens import Tokens
from selfrep_sa.tracing.source_documents import SourceDocument, rank_sources
from selfrep_sa.tracing.text_matches import TokenSpans, covering_matches, frequent_cores, ngrams_at
from selfrep_sa.tracing.usage import holder_df
from selfrep_sa.views.result import Result

DEFAULT_SOURCES = 5

_TOKENS_AT_A_TIME = 100_000


@dataclass(frozen=True)
class Span:
    """A run of words in a traced text.

    Attributes:
        phrase: Its original text.
        start: Where it starts, in characters of the text.
        end: Where it ends.
        first_word: The number of its first word, from 0.
        words: How many words it has.
    """

    phrase: str
    start: int
    end: int
    first_word: int
    words: int


@dataclass(frozen=True)
class SharedSpan(Span):
    """A span that other documents have too.

    Attributes:
        documents: How many have it.
    """

    documents: int


@dataclass(frozen=True)
class Match(SharedSpan):
    """A span that the corpora have.

    Attributes:
        core: The part of the match that is a stock phrase, or None if that is the whole of it.
    """

    core: SharedSpan | None


@dataclass(frozen=True)
class TextTrace(Result):
    """A whole text, marked up with where its parts occur.

    Attributes:
        text: The text as it was given.
        words: How many words it has.
        supported: The runs of 4-grams that its own input has; None without an input.
        repeated: The runs of 4-grams that other summaries have; None without others. The `documents` of a run
            are those of its commonest 4-gram.
        matches: The fewest spans that cover all that the corpora have, and the longest. They may overlap.
        longest: The longest match, if there is one.
        sources: The training documents that share most with the text, the closest first.
        ngrams_left_out: How many 4-grams were too common to be followed to their documents; as a rule, none.
        record: The text's number in its file, from 1, if it came from one.
        id: Its record's own id, if it has one.
        signature: The settings that the result depends on.
        read: Which files and fields were read: of each corpus, then of the summaries and of the texts.

    Example:
        >>> selfrep_sa.trace_text("Rain stopped play at noon.", ["Rain stopped play at ten."]).longest.words
        4
    """

    notebook_view = "selfrep_sa.tracing.views.notebook"

    text: str
    words: int
    supported: tuple[Span, ...] | None
    repeated: tuple[SharedSpan, ...] | None
    matches: tuple[Match, ...]
    longest: Match | None
    sources: tuple[SourceDocument, ...]
    ngrams_left_out: int
    record: int | None = None
    id: str | None = None
    signature: str = signature("words", MIN_TOKENS, "text-provenance")
    read: tuple[WhatWasRead, ...] = field(default=(), compare=False)


def trace_text(
    text: str,
    corpora: Indexable | Iterable[Indexable],
    *,
    input: str | None = None,
    summaries: Indexable | None = None,
    limit: int | None = DEFAULT_SOURCES,
    executor: Executor | None = None,
    **reading: Unpack[ReadOptions],
) -> TextTrace:
    """Mark up a text with the spans that the corpora have, and rank the documents that it most resembles.

    Args:
        text: Up to 50,000 words.
        corpora: One training corpus or several: files, folders, data in memory or indexes.
        input: What the text summarizes, to mark the spans that it supports.
        summaries: A system's other summaries, to mark the spans that they repeat.
        limit: How many source documents to give, or None for all.
        executor: Searches the shards of stored indexes, such as on a cluster.
        **reading: How to read the corpora.

    Returns:
        The marked-up text.

    Raises:
        InputError: If the text has no words or too many, or a corpus cannot be read.

    Example:
        >>> traced = selfrep_sa.trace_text("Click here for all the latest Harwick news.", "data/train.jsonl")
        >>> traced.longest.core.phrase
        'Click here for all the latest'
    """
    others = None if summaries is None else Collection.load(summaries, reading=for_other_files(reading))
    return mark_up_one(text, input, load_corpora(corpora, reading), others, limit, executor)


def trace_texts(
    texts: Corpus,
    corpora: Indexable | Iterable[Indexable],
    *,
    inputs: Corpus | None = None,
    summaries: Indexable | None = None,
    limit: int | None = DEFAULT_SOURCES,
    executor: Executor | None = None,
    **reading: Unpack[ReadOptions],
) -> list[TextTrace]:
    """Mark up many texts in one batch, which is much quicker than a loop over `trace_text`.

    Args:
        texts: A file of texts, or texts in memory.
        corpora: One training corpus or several.
        inputs: What each text summarizes, unless the file holds that too.
        summaries: The summaries whose repeats are marked. By default they are the other texts.
        limit: How many source documents to give for each text, or None for all.
        executor: Searches the shards of stored indexes, such as on a cluster.
        **reading: How to read the texts.

    Returns:
        A trace for each text that is not blank.

    Raises:
        InputError: If a text has over 50,000 words, or a file cannot be read.

    Example:
        >>> traces = selfrep_sa.trace_texts("data/summaries.txt", "data/train.jsonl", limit=1)
        >>> traces[0].record
        1
    """
    given = read_summaries(texts, inputs=inputs, reading=reading)
    others = Collection.of_summaries(given)
    if summaries is not None:
        others = Collection.load(summaries, reading=for_other_files(reading))
    indexes = load_corpora(corpora, for_other_files(reading))
    documents, also_read = given.documents, () if summaries is None else (given.read,)
    traced = mark_up(documents.texts, given.inputs, indexes, others, limit, executor)
    return [
        replace(
            found,
            record=int(documents.records[k]),
            id=(documents.ids and documents.ids[k]) or None,
            read=found.read + also_read,
        )
        for k, found in enumerate(traced)
        if found.text.strip()
    ]


def mark_up_one(
    text: str,
    input: str | None,
    corpora: Sequence[Index],
    others: Collection | None,
    limit: int | None,
    executor: Executor | None = None,
) -> TextTrace:
    """`trace_text`, for corpora that are already open."""
    if not len(WORDS.spans(text)[0]):
        raise InputError("the text has no letters or digits, so there is nothing to look for")
    inputs = None if input is None else Texts.of([input])
    return mark_up(Texts.of([text]), inputs, corpora, others, limit, executor)[0]


def mark_up(
    texts: Texts,
    inputs: Texts | None,
    corpora: Sequence[Index],
    others: Collection | None,
    limit: int | None,
    executor: Executor | None,
) -> list[TextTrace]:
    """`trace_texts`, for corpora that are already open. Blank texts get a trace too."""
    require_count("limit", limit)
    tokens = WORDS.tokenize(texts)
    refuse_long(tokens.lengths)
    traced = []
    with progress.task("Tracing", len(texts)) as advance:
        for part in budget_slices(tokens.offsets, _TOKENS_AT_A_TIME):
            rows = part.start, part.stop
            batch = texts.slice(*rows), tokens.slice(*rows), inputs and inputs.slice(*rows)
            for found in _mark_up_batch(*batch, corpora, others, limit, executor):
                traced.append(found)
                advance(1)
    return traced


def _mark_up_batch(
    texts: Texts,
    tokens: Tokens,
    inputs: Texts | None,
    corpora: Sequence[Index],
    others: Collection | None,
    limit: int | None,
    executor: Executor | None,
) -> Iterator[TextTrace]:
    suffixes, longest = Phrases.suffixes(tokens), np.zeros(len(tokens.ids), np.int64)
    for corpus in corpora:
        remote = executor if corpus.stored_at else None
        longest = np.maximum(longest, corpus.longest_prefixes(suffixes, executor=remote))
    matches = covering_matches(corpora, tokens, longest, executor)
    cores = frequent_cores(corpora, tokens, matches, executor)
    ranked = rank_sources(corpora, tokens, ngrams_at(tokens, np.flatnonzero(longest >= MIN_TOKENS)), limit)
    supported = repeated = None
    if inputs is not None:
        supported = _runs((supported_lengths([tokens], inputs) >= MIN_TOKENS).astype(np.int64))
    if others is not None:
        repeated = _runs(_other_holders(others, tokens, suffixes.lengths))
    read = tuple(part.read for part in (*corpora, others) if part is not None)
    for k, text in enumerate(texts):
        cut = _Cutter(text, int(tokens.offsets[k]))
        found = tuple(
            Match(**vars(match), core=None if core == match else core)
            for match, core in zip(cut(matches), cut(cores, matches.start), strict=True)
        )
        yield TextTrace(
            text,
            int(tokens.lengths[k]),
            supported
            and tuple(Span(s.phrase, s.start, s.end, s.first_word, s.words) for s in cut(supported)),
            repeated and cut(repeated),
            found,
            max(found, key=lambda match: match.words, default=None),
            *ranked[k],
            read=read,
        )


def _other_holders(others: Collection, tokens: Tokens, room: I64) -> I64:
    """For each position, how many holders have its 4-gram. A text among the summaries is not counted."""
    index = others.words
    owners, places = index.places_of(Phrases.whole(tokens))
    whole = (index.tokens_at(places - 1) == 0) & (index.tokens_at(places + tokens.lengths[owners]) == 0)
    among = np.repeat(np.bincount(owners[whole], minlength=len(tokens)) > 0, tokens.lengths + 1)
    starts, names, distinct = ngrams_at(tokens, np.flatnonzero(room >= MIN_TOKENS))
    df = np.zeros(len(room), np.int64)
    df[starts] = holder_df(others, distinct)[names] - among[starts]
    return df


def _runs(df: I64) -> TokenSpans:
    """Join the overlapping 4-grams that have a df."""
    starts = np.flatnonzero(df)
    firsts = np.flatnonzero(np.diff(starts, prepend=-MIN_TOKENS) >= MIN_TOKENS)
    ends = np.maximum.reduceat(starts, firsts) + MIN_TOKENS
    return TokenSpans(starts[firsts], ends - starts[firsts], np.maximum.reduceat(df[starts], firsts))


class _Cutter:
    """Cuts a batch's spans of tokens out of one text, whose first token is at `first`."""

    def __init__(self, text: str, first: int):
        self._text, self._first = text, first
        self._starts, self._ends = (edges.tolist() for edges in WORDS.spans(text))

    def __call__(self, spans: TokenSpans, rising_starts: I64 | None = None) -> tuple[SharedSpan, ...]:
        keys = spans.start if rising_starts is None else rising_starts
        rows = slice(*keys.searchsorted([self._first, self._first + len(self._starts)]))
        cut = []
        for position, words, documents in zip(*(column[rows].tolist() for column in spans), strict=True):
            first = position - self._first
            start, end = self._starts[first], self._ends[first + words - 1]
            cut.append(SharedSpan(self._text[start:end], start, end, first, words, documents))
        return tuple(cut)
