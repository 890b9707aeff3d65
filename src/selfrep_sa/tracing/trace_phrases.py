"""Where phrases came from: counts in the training corpora, and a verdict."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Literal, Unpack

import numpy as np

from selfrep_sa.base.arrays import I64, concatenated_ranges, offsets_of
from selfrep_sa.base.errors import InputError, require_count
from selfrep_sa.corpus.documents import Role
from selfrep_sa.corpus.options import ReadOptions, for_other_files
from selfrep_sa.corpus.sources import Corpus
from selfrep_sa.index.index import Index
from selfrep_sa.index.loading import Indexable, load_corpora
from selfrep_sa.index.query.batch_queries import MAX_QUERY_TOKENS, refuse_long
from selfrep_sa.index.query.hits import Hit
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.repetition.maximal_repeats import MIN_TOKENS
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.scoring.scores import signature
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.tracing.near_variants import Variant, Words, find_variants, with_neighbours, word_diff
from selfrep_sa.tracing.stitched_pieces import cover, longest_pieces
from selfrep_sa.tracing.usage import Usage, usages
from selfrep_sa.views.result import Result

Verdict = Literal["not-traced", "in-training", "near-variant", "stitched", "not-found"]

EVIDENCE_NOT_PROOF = "A match is evidence of origin, not proof."
DEFAULT_HITS = 20

_MOST_VARIANTS = 10
_HITS_A_PIECE = 2


@dataclass(frozen=True)
class Count:
    corpus: str
    role: Role
    documents: int
    occurrences: int
    out_of: int
    """The documents of this role in this corpus."""


@dataclass(frozen=True)
class Piece:
    """Tokens `start:end` of the phrase, which the corpora have."""

    phrase: str
    start: int
    end: int
    documents: int
    occurrences: int
    hits: tuple[Hit, ...]


@dataclass(frozen=True)
class Trace(Result):
    notebook_view = "selfrep_sa.tracing.views.notebook"

    phrase: str
    tokens: Words
    verdict: Verdict
    documents: int
    occurrences: int
    counts: tuple[Count, ...]
    hits: tuple[Hit, ...] = ()
    variants: tuple[Variant, ...] = ()
    """The closest and most frequent near variants."""
    variants_found: int = 0
    pieces: tuple[Piece, ...] = ()
    usage: Usage | None = None
    """In the summaries given to `trace`, if any."""
    signature: str = signature("words", MIN_TOKENS, "provenance")


def trace(
    phrase: str,
    corpora: Indexable | Iterable[Indexable],
    *,
    summaries: Indexable | None = None,
    inputs: Corpus | None = None,
    limit: int | None = DEFAULT_HITS,
    executor: Executor | None = None,
    **reading: Unpack[ReadOptions],
) -> Trace:
    """Look for a phrase in one corpus or several, and give its first `limit` hits (None for all).

    With a system's `summaries` (and their `inputs`), also count it among those, and give its amplification.
    """
    return trace_all(
        [phrase], corpora, summaries=summaries, inputs=inputs, limit=limit, executor=executor, **reading
    )[0]


def trace_all(
    phrases: Iterable[str],
    corpora: Indexable | Iterable[Indexable],
    *,
    summaries: Indexable | None = None,
    inputs: Corpus | None = None,
    limit: int | None = DEFAULT_HITS,
    executor: Executor | None = None,
    **reading: Unpack[ReadOptions],
) -> list[Trace]:
    """`trace` for many phrases in one batch."""
    if inputs is not None and summaries is None:
        raise InputError("inputs go with summaries; give those too")
    system = None if summaries is None else Collection.load(summaries, inputs, None, for_other_files(reading))
    return trace_phrases(list(phrases), load_corpora(corpora, reading), system, limit, executor)


def trace_phrases(
    texts: Sequence[str],
    corpora: Sequence[Index],
    system: Collection | None,
    limit: int | None,
    executor: Executor | None = None,
) -> list[Trace]:
    require_count("limit", limit)
    words = [tuple(WORDS.words(text)) for text in texts]
    for text, tokens in zip(texts, words, strict=True):
        if not tokens:
            raise InputError(
                f"the phrase {text[:80]!r} has no letters or digits, so there is nothing to look for"
            )
    refuse_long(np.array([len(tokens) for tokens in words], np.int64))
    traces = trace_words(texts, words, corpora, len(texts), limit, executor)
    if system is None:
        return traces
    used = usages(system, Phrases.of_words(words), corpora)
    return [replace(traced, usage=usage) for traced, usage in zip(traces, used, strict=True)]


def trace_words(
    texts: Sequence[str],
    words: Sequence[Words],
    corpora: Sequence[Index],
    close: int,
    limit: int | None,
    executor: Executor | None = None,
) -> list[Trace]:
    """Exact counts for every phrase; hits, variants and pieces for the first `close`."""
    counts = _counts(corpora, Phrases.of_words(words), executor)
    traces = []
    for text, tokens, found in zip(texts, words, counts, strict=True):
        documents, occurrences = _totals(found)
        traces.append(
            Trace(text, tokens, "in-training" if documents else "not-traced", documents, occurrences, found)
        )
    examined = range(min(close, len(traces)) if corpora else 0)
    for k, hits in zip(examined, _hits(corpora, words[: len(examined)], limit), strict=True):
        traces[k] = replace(traces[k], hits=hits)
    for explain in (_by_variants, _by_pieces):
        absent = [
            k for k in examined if traces[k].verdict == "not-traced" and len(words[k]) <= MAX_QUERY_TOKENS
        ]
        for k, explained in zip(
            absent, explain(corpora, [traces[k] for k in absent], limit) if absent else (), strict=True
        ):
            traces[k] = explained
    return traces


def longest_matches(corpora: Sequence[Index], phrases: Phrases) -> list[I64]:
    """For each token of each phrase, the longest match from there in any of the corpora."""
    starts = concatenated_ranges(phrases.starts, phrases.lengths)
    ends = np.repeat(phrases.starts + phrases.lengths, phrases.lengths)
    suffixes = replace(phrases, starts=starts, lengths=ends - starts)
    longest = np.max([corpus.longest_prefixes(suffixes) for corpus in corpora], axis=0)
    return np.split(longest, offsets_of(phrases.lengths)[1:])[:-1]


def _by_variants(corpora: Sequence[Index], traces: list[Trace], limit: int | None) -> list[Trace]:
    found = find_variants(corpora, Phrases.of_words([traced.tokens for traced in traces]))
    most = None if limit is None else max(1, min(limit, _MOST_VARIANTS))
    shown = [
        [(with_neighbours(corpora, traced.tokens, tokens), edits) for tokens, edits in variants[:most]]
        for traced, variants in zip(traces, found, strict=True)
    ]
    # A variant's text is cut from its first hit, so one is needed whatever the limit.
    evidence = iter(
        _evidence(
            corpora, [tokens for variants in shown for tokens, _ in variants], 1 if limit == 0 else limit
        )
    )
    explained = []
    for traced, variants, every in zip(traces, shown, found, strict=True):
        described = []
        for tokens, edits in variants:
            documents, occurrences, hits = next(evidence)
            text = hits[0].parts[1]
            diff = word_diff(traced.phrase, text)
            described.append(Variant(text, tokens, edits, documents, occurrences, diff, hits[:limit]))
        described.sort(key=lambda variant: (variant.edits, -variant.documents))
        verdict: Verdict = "near-variant" if every else traced.verdict
        explained.append(
            replace(traced, verdict=verdict, variants=tuple(described), variants_found=len(every))
        )
    return explained


def _by_pieces(corpora: Sequence[Index], traces: list[Trace], limit: int | None) -> list[Trace]:
    matches = longest_matches(corpora, Phrases.of_words([traced.tokens for traced in traces]))
    covers = [cover(longest) for longest in matches]
    spans = [stitches or longest_pieces(longest) for stitches, longest in zip(covers, matches, strict=True)]
    words = [
        traced.tokens[start:end] for traced, own in zip(traces, spans, strict=True) for start, end in own
    ]
    evidence = iter(_evidence(corpora, words, _HITS_A_PIECE if limit is None else min(limit, _HITS_A_PIECE)))
    explained = []
    for traced, own, stitches in zip(traces, spans, covers, strict=True):
        starts, ends = WORDS.spans(traced.phrase)
        pieces = tuple(Piece(traced.phrase[starts[a] : ends[b - 1]], a, b, *next(evidence)) for a, b in own)
        explained.append(replace(traced, verdict="stitched" if stitches else "not-found", pieces=pieces))
    return explained


def _evidence(
    corpora: Sequence[Index], words: Sequence[Words], limit: int | None
) -> list[tuple[int, int, tuple[Hit, ...]]]:
    """Documents, occurrences and hits of each phrase."""
    counts = _counts(corpora, Phrases.of_words(words), None)
    return [(*_totals(found), hits) for found, hits in zip(counts, _hits(corpora, words, limit), strict=True)]


def _counts(corpora: Sequence[Index], phrases: Phrases, executor: Executor | None) -> list[tuple[Count, ...]]:
    columns = []
    for corpus in corpora:
        remote = executor if corpus.stored_at else None
        for role in corpus.roles:
            part = corpus.only(role)
            pairs = zip(
                part.df(phrases, executor=remote).tolist(),
                part.count(phrases, executor=remote).tolist(),
                strict=True,
            )
            columns.append([Count(corpus.name, role, df, count, part.documents) for df, count in pairs])
    return list(zip(*columns, strict=True)) if columns else [()] * len(phrases)


def _totals(counts: Sequence[Count]) -> tuple[int, int]:
    return sum(count.documents for count in counts), sum(count.occurrences for count in counts)


def _hits(corpora: Sequence[Index], words: Sequence[Words], limit: int | None) -> list[tuple[Hit, ...]]:
    """Corpus by corpus, each in record order."""
    phrases = Phrases.of_words(words)
    hits: list[tuple[Hit, ...]] = [()] * len(words)
    for corpus in corpora:
        wanting = np.flatnonzero([limit is None or len(found) < limit for found in hits])
        for k, found in zip(wanting, corpus.locate(phrases.take(wanting), limit=limit), strict=True):
            hits[k] = (*hits[k], *found)[:limit]
    return hits
