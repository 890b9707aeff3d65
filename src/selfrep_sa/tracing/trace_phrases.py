"""Where phrases came from: counts in the training corpora, and a verdict."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from itertools import pairwise, repeat
from typing import Literal, Unpack

import numpy as np

from selfrep_sa.base.arrays import concatenated_ranges
from selfrep_sa.base.bulk import collector_paused, instances
from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.documents import Role
from selfrep_sa.corpus.options import ReadOptions, for_other_files
from selfrep_sa.corpus.sources import Corpus
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.index.index import Index
from selfrep_sa.index.loading import Indexable, load_corpora
from selfrep_sa.index.query.batch_queries import MAX_QUERY_TOKENS, refuse_long
from selfrep_sa.index.query.hits import Hit
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.repetition.maximal_repeats import MIN_TOKENS
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.scoring.scores import signature
from selfrep_sa.text.gather import gather_spans
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.boundaries import find_tokens
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.tracing.evidence import Count, HitPage, TraceEvidence
from selfrep_sa.tracing.near_variants import Variant, find_variants
from selfrep_sa.tracing.stitched_pieces import find_pieces
from selfrep_sa.tracing.usage import Usage, usages
from selfrep_sa.views.result import Result
from selfrep_sa.views.wording import shortened

Verdict = Literal["not-traced", "in-training", "near-variant", "stitched", "not-found"]

EVIDENCE_NOT_PROOF = "A match is evidence of origin, not proof."
DEFAULT_HITS = 20

_HITS_PER_PIECE = 2
_SIGNATURE = signature("words", MIN_TOKENS, "provenance")


@dataclass(frozen=True)
class Piece:
    """A part of a phrase that the corpora have.

    Attributes:
        phrase: Its text, cut from the phrase.
        start: The number of its first word in the phrase, from 0.
        end: The number of the word after its last.
        documents: How many documents have it.
        occurrences: How many times they have it in all.
        hits: Its first two occurrences.
    """

    phrase: str
    start: int
    end: int
    documents: int
    occurrences: int
    hits: tuple[Hit, ...]


@dataclass(frozen=True)
class Trace(Result):
    """What the training corpora have of one phrase.

    Attributes:
        phrase: The phrase as it was given.
        tokens: Its case-folded words.
        verdict: `in-training`, `near-variant`, `stitched` or `not-found`; `not-traced` if not examined.
        documents: How many documents have it, in all the corpora.
        occurrences: How many times they have it.
        counts: The same, for each corpus and role.
        hits: The page of its occurrences that was asked for.
        hits_found: How many occurrences pass the filter of role and metadata, on all pages.
        variants: For `near-variant`, the closest and most frequent variants.
        variants_found: How many variants there are in all.
        pieces: For `stitched`, the fewest pieces that make it up; for `not-found`, the longest that occur.
        usage: Its use in the summaries given to `trace`, if any.
        signature: The settings that the result depends on.
        read: For each corpus, and then for the summaries, which files and fields were read. It is empty in
            an audit, whose `corpora` say that once.

    Example:
        >>> selfrep_sa.trace("click here for all the latest", "data/train.jsonl").hits[0].record
        1
    """

    notebook_view = "selfrep_sa.tracing.views.notebook"

    phrase: str
    tokens: tuple[str, ...]
    verdict: Verdict
    documents: int
    occurrences: int
    counts: tuple[Count, ...]
    hits: tuple[Hit, ...] = ()
    hits_found: int = 0
    variants: tuple[Variant, ...] = ()
    variants_found: int = 0
    pieces: tuple[Piece, ...] = ()
    usage: Usage | None = None
    signature: str = _SIGNATURE
    read: tuple[WhatWasRead, ...] = field(default=(), compare=False)


def trace(
    phrase: str,
    corpora: Indexable | Iterable[Indexable],
    *,
    summaries: Indexable | None = None,
    inputs: Corpus | None = None,
    limit: int | None = DEFAULT_HITS,
    offset: int = 0,
    role: Role | None = None,
    where: Mapping[str, str] | None = None,
    executor: Executor | None = None,
    **reading: Unpack[ReadOptions],
) -> Trace:
    """Look for a phrase in training corpora, whatever its case and punctuation.

    Args:
        phrase: Up to 50,000 words.
        corpora: One corpus or several: files, folders, data in memory or indexes.
        summaries: A system's summaries, to count the phrase among them and give its amplification.
        inputs: The inputs of those summaries.
        limit: How many hits to give, or None for all. They are taken from each corpus and role in turn.
        offset: How many hits to skip first, for paging.
        role: Gives only the hits in this role. Like `where`, it changes neither the counts nor the verdict.
        where: Gives only the hits in records whose metadata has these values.
        executor: Searches the shards of stored indexes, such as on a cluster.
        **reading: How to read the corpora.

    Returns:
        The counts, the verdict and its evidence.

    Raises:
        InputError: If the phrase has no words or too many, `where` names an unknown field, or a corpus cannot
            be read.

    Example:
        >>> traced = selfrep_sa.trace("click here for all the latest", "data/train.jsonl")
        >>> traced.verdict, traced.documents
        ('in-training', 15)
    """
    system, indexes = _load_system(summaries, inputs, reading), load_corpora(corpora, reading)
    return trace_phrases([phrase], indexes, system, limit, executor, offset=offset, role=role, where=where)[0]


def trace_all(
    phrases: Iterable[str],
    corpora: Indexable | Iterable[Indexable],
    *,
    summaries: Indexable | None = None,
    inputs: Corpus | None = None,
    limit: int | None = DEFAULT_HITS,
    offset: int = 0,
    role: Role | None = None,
    where: Mapping[str, str] | None = None,
    executor: Executor | None = None,
    **reading: Unpack[ReadOptions],
) -> list[Trace]:
    """Trace many phrases in one batch, which is much quicker than a loop.

    Args:
        phrases: The phrases.
        corpora: One corpus or several.
        summaries, inputs, limit, offset, role, where, executor, **reading: As for `trace`.

    Returns:
        A trace for each phrase, in order.

    Raises:
        InputError: As for `trace`.

    Example:
        >>> [t.verdict for t in selfrep_sa.trace_all(["click here", "quokka"], "data/train.jsonl")]
        ['in-training', 'not-found']
    """
    system, indexes = _load_system(summaries, inputs, reading), load_corpora(corpora, reading)
    return trace_phrases(
        list(phrases), indexes, system, limit, executor, offset=offset, role=role, where=where
    )


def trace_phrases(
    texts: Sequence[str],
    corpora: Sequence[Index],
    system: Collection | None,
    limit: int | None,
    executor: Executor | None = None,
    *,
    offset: int = 0,
    role: Role | None = None,
    where: Mapping[str, str] | None = None,
) -> list[Trace]:
    """`trace_all`, for corpora that are already open."""
    phrases = Phrases.whole(WORDS.tokenize(Texts.of(texts)))
    if not phrases.lengths.all():
        blank = shortened(texts[int(phrases.lengths.argmin())], 80)
        raise InputError(f"the phrase {blank!r} has no letters or digits, so there is nothing to look for")
    refuse_long(phrases.lengths)
    page = HitPage(limit, offset, role, where)
    read = tuple(part.read for part in (*corpora, system) if part is not None)
    return _traces(texts, phrases.spelled(), phrases, corpora, len(texts), page, system, read, executor)


def trace_words(
    texts: Sequence[str],
    words: Sequence[tuple[str, ...]],
    corpora: Sequence[Index],
    examined: int,
    limit: int | None,
    executor: Executor | None = None,
) -> list[Trace]:
    """Count every phrase, given with its words. Only the first `examined` get hits, variants or pieces."""
    phrases = Phrases.of_words(words)
    return _traces(texts, words, phrases, corpora, examined, HitPage(limit), None, (), executor)


def _load_system(
    summaries: Indexable | None, inputs: Corpus | None, reading: ReadOptions
) -> Collection | None:
    if inputs is not None and summaries is None:
        raise InputError("inputs go with summaries; give those too")
    return None if summaries is None else Collection.load(summaries, inputs, None, for_other_files(reading))


@collector_paused()
def _traces(
    texts: Sequence[str],
    words: Sequence[tuple[str, ...]],
    phrases: Phrases,
    corpora: Sequence[Index],
    examined: int,
    page: HitPage,
    system: Collection | None,
    read: tuple[WhatWasRead, ...],
    executor: Executor | None,
) -> list[Trace]:
    size, evidence = len(texts), TraceEvidence(corpora, phrases, executor)
    hits, hits_found = evidence.hits(page, examined)
    verdicts: list[Verdict] = ["in-training" if found else "not-traced" for found in evidence.documents]
    variants: list[tuple[Variant, ...]] = [()] * size
    pieces: list[tuple[Piece, ...]] = [()] * size
    variants_found = [0] * size

    examined_rows = range(len(hits) if corpora else 0)
    absent = [k for k in examined_rows if not evidence.documents[k] and len(words[k]) <= MAX_QUERY_TOKENS]
    for k, near in find_variants(
        corpora, texts, words, phrases, np.array(absent, np.int64), page.limit
    ).items():
        verdicts[k], (variants[k], variants_found[k]) = "near-variant", near
    if absent := [k for k in absent if not variants_found[k]]:
        found = _pieces(corpora, [texts[k] for k in absent], phrases.take(np.array(absent)), page.limit)
        for k, (is_stitched, own) in zip(absent, found, strict=True):
            verdicts[k], pieces[k] = "stitched" if is_stitched else "not-found", own
    counted = evidence.documents, evidence.occurrences, evidence.counts()
    shown = [*hits, *repeat((), size - len(hits))], hits_found, variants, variants_found, pieces
    used = repeat(None) if system is None else usages(system, phrases, corpora)
    return instances(Trace, texts, words, verdicts, *counted, *shown, used, repeat(_SIGNATURE), repeat(read))


def _pieces(
    corpora: Sequence[Index], texts: Sequence[str], phrases: Phrases, limit: int | None
) -> Iterable[tuple[bool, tuple[Piece, ...]]]:
    """For each phrase, whether it is stitched, and its pieces."""
    starts = concatenated_ranges(phrases.starts, phrases.lengths)
    ends = np.repeat(phrases.starts + phrases.lengths, phrases.lengths)
    suffixes = replace(phrases, starts=starts, lengths=ends - starts)
    longest = np.max([corpus.longest_prefixes(suffixes) for corpus in corpora], axis=0)
    owner, start, end, is_stitched = find_pieces(longest, phrases.lengths)

    distinct, rows = replace(phrases, starts=phrases.starts[owner] + start, lengths=end - start).distinct()
    evidence = TraceEvidence(corpora, distinct)
    hits = evidence.hits(HitPage(_HITS_PER_PIECE if limit is None else min(limit, _HITS_PER_PIECE)))[0]
    found = (
        [column[row] for row in rows.tolist()] for column in (evidence.documents, evidence.occurrences, hits)
    )

    given = Texts.of(texts)
    edges, before = find_tokens(given, WORDS.classes())
    first, last = (
        edges[at].astype(np.int64) for at in (2 * (before[owner] + start), 2 * (before[owner] + end) - 1)
    )
    spelled = Texts(*gather_spans(given.data, first, last))
    pieces = tuple(instances(Piece, spelled, start.tolist(), end.tolist(), *found))
    own = pairwise(owner.searchsorted(np.arange(len(texts) + 1)).tolist())
    return zip(is_stitched.tolist(), (pieces[a:b] for a, b in own), strict=True)
