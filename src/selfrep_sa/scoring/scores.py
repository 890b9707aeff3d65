"""The paper's scores for sets of summaries."""

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from typing import Unpack

import numpy as np

from selfrep_sa.base.arrays import F64, I64
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.threads import thread_map
from selfrep_sa.base.version import __version__
from selfrep_sa.corpus.documents import Role
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.sources import Corpus
from selfrep_sa.index.index import Index
from selfrep_sa.index.loading import Indexable, several
from selfrep_sa.scoring.collection import Collection, named_apart
from selfrep_sa.scoring.novelty import novelty
from selfrep_sa.scoring.repetition_score import Repetition, measure_repetition
from selfrep_sa.scoring.size_matching import SampledScore, sampled_scores
from selfrep_sa.text.tokenizers.rules import CASED
from selfrep_sa.views.result import NOT_IN_JSON, Result

PAPER_N = 4

_SMALL_BYTES = 32 << 20

Systems = Indexable | Iterable[Indexable] | Mapping[str, Indexable]
"""One set of summaries, a list of sets, or sets by name."""


@dataclass(frozen=True, eq=False)
class PerSummary:
    """A row for each summary that is not blank."""

    record: I64
    length: I64
    """In white-space tokens."""
    repetition: F64
    """Equation 1."""
    longest_repeat: I64
    """In white-space tokens; 0 if under `n`."""


@dataclass(frozen=True)
class Score(Result):
    notebook_view = "selfrep_sa.scoring.views.notebook"

    name: str
    documents: int
    blank_documents: int
    holders: int
    with_repeat: int
    score: float
    """The share of summaries with an n-gram that another has, with the `paper` tokenizer."""
    score_words: float
    """The same with the `words` tokenizer."""
    mean_repetition: float
    mean_length: float
    novelty: tuple[float | None, ...] | None
    """The percentage of 1- to 4-grams that the input lacks, if there are inputs."""
    diversity: float | None
    """The `diversity` package's self-repetition score, if asked for."""
    matched: SampledScore | None
    """The score at the size of the smallest set, when sets of different sizes are compared."""
    signature: str
    per_summary: PerSummary = field(repr=False, compare=False, metadata=NOT_IN_JSON)


def score(
    summaries: Indexable,
    *,
    inputs: Corpus | None = None,
    n: int = PAPER_N,
    diversity: bool = False,
    role: Role | None = None,
    executor: Executor | None = None,
    **reading: Unpack[ReadOptions],
) -> Score:
    """Score one set of summaries: a file, a list of strings, a column, or an index."""
    return score_collection(Collection.load(summaries, inputs, role, reading), n, diversity, executor)


def compare(
    systems: Systems,
    *,
    inputs: Corpus | None = None,
    n: int = PAPER_N,
    diversity: bool = False,
    role: Role | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    **reading: Unpack[ReadOptions],
) -> list[Score]:
    """Score several sets. If their sizes differ, each is also scored at the smallest."""
    return compare_collections(load_systems(systems, inputs, role, reading), n, diversity, seed, executor)


def load_systems(
    systems: Systems, inputs: Corpus | None, role: Role | None, reading: ReadOptions
) -> list[Collection]:
    if isinstance(systems, Mapping):
        return [replace(Collection.load(s, inputs, role, reading), name=name) for name, s in systems.items()]
    sets = several(systems)
    collections = [Collection.load(summaries, inputs, role, reading) for summaries in sets]
    labels = [
        os.fspath(s) if isinstance(s, os.PathLike) else c.name for s, c in zip(sets, collections, strict=True)
    ]
    return named_apart(collections, labels)


def compare_collections(
    collections: list[Collection], n: int, diversity: bool, seed: int, executor: Executor | None
) -> list[Score]:
    sizes = [collection.documents for collection in collections]
    scores = [score_collection(collection, n, diversity, executor) for collection in collections]
    if len(set(sizes)) < 2:
        return scores
    return [
        replace(
            scored, matched=sampled_scores(collection.paper, collection.holders, n, [min(sizes)], seed)[0]
        )
        for scored, collection in zip(scores, collections, strict=True)
    ]


def score_collection(
    collection: Collection, n: int = PAPER_N, diversity: bool = False, executor: Executor | None = None
) -> Score:
    if not 0 < n < 1 << 31:
        raise InputError(f"n is {n}; it must be a number of tokens, 1 or more")

    def measure(tokenizer: str) -> Repetition:
        index: Index = getattr(collection, tokenizer)
        return measure_repetition(index, collection.holders, n, executor if index.stored_at else None)

    # A small set cannot keep the threads busy, so its two tokenizations go side by side.
    paper, words = (thread_map if collection.text_bytes < _SMALL_BYTES else map)(measure, ("paper", "words"))
    per_summary = PerSummary(
        np.concatenate([shard.catalog.records for shard in collection.paper.shards]),
        _lengths(collection.paper),
        np.log1p(paper.df_sum),
        paper.longest,
    )
    with_repeat = int(np.count_nonzero(paper.longest))
    return Score(
        name=collection.name,
        documents=collection.documents,
        blank_documents=collection.blank_documents,
        holders=collection.holder_count,
        with_repeat=with_repeat,
        score=with_repeat / collection.documents,
        score_words=int(np.count_nonzero(words.longest)) / collection.documents,
        mean_repetition=float(per_summary.repetition.mean()),
        mean_length=float(per_summary.length.mean()),
        novelty=_novelty_percent(collection),
        diversity=_diversity(collection, n) if diversity else None,
        matched=None,
        signature=signature("paper+words", n, "table2+equation1"),
        per_summary=per_summary,
    )


def signature(tokenizer: str, n: int, formula: str) -> str:
    return f"tokenizer:{tokenizer}|n:{n}|formula:{formula}|version:{__version__}"


def _lengths(index: Index) -> I64:
    return np.concatenate([shard.tokens.lengths for shard in index.shards])


def _novelty_percent(collection: Collection) -> tuple[float | None, ...] | None:
    if collection.support is None:
        return None
    return tuple(share and 100 * share for share in novelty(collection.support, _lengths(collection.words)))


def _diversity(collection: Collection, n: int) -> float:
    """That package knows no holders."""
    return float(np.log1p(measure_repetition(collection.indexed_with(CASED), None, n).others_sum).mean())
