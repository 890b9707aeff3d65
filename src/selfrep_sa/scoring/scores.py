"""The paper's scores for sets of summaries."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from typing import Unpack

import numpy as np

from selfrep_sa.base.arrays import I64
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.threads import thread_map
from selfrep_sa.base.version import __version__
from selfrep_sa.corpus.documents import Role
from selfrep_sa.corpus.formats.memory import is_dataset_dict
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.sources import Corpus
from selfrep_sa.index.index import Index
from selfrep_sa.index.loading import Indexable, several
from selfrep_sa.scoring.collection import Collection, named_apart
from selfrep_sa.scoring.novelty import novelty
from selfrep_sa.scoring.repetition_score import Repetition, measure_repetition
from selfrep_sa.scoring.results import PerSummary, Score
from selfrep_sa.scoring.size_matching import sampled_scores
from selfrep_sa.text.tokenizers.rules import CASED

PAPER_N = 4
LOOP_WORDS = 8

_SMALL_BYTES = 32 << 20

Systems = Indexable | Iterable[Indexable] | Mapping[str, Indexable]
"""One set of summaries, a list of sets, or sets by name."""


def score(
    summaries: Indexable,
    *,
    inputs: Corpus | None = None,
    n: int = PAPER_N,
    by: str | None = None,
    diversity: bool = False,
    role: Role | None = None,
    executor: Executor | None = None,
    **reading: Unpack[ReadOptions],
) -> Score:
    """Score how much one set of summaries repeats itself.

    Args:
        summaries: A file or folder, a list of strings, a column or table, or an index.
        inputs: What was summarized, in the same order. By default the table's own input fields.
        n: The shortest n-gram that counts as a repeat.
        by: A short field, such as the name of a model. Each of its values is also scored by itself.
        diversity: Whether to add the `diversity` package's number.
        role: Which documents of a corpus or an index to score. By default the targets.
        executor: Runs the work on a stored index, for instance on a Dask cluster.
        **reading: How to read files, such as `field="summary"`; see `ReadOptions`.

    Returns:
        The figures of the set, and those of each summary.

    Raises:
        InputError: If the data cannot be read, has no text, or leaves the field in doubt.

    Example:
        >>> selfrep_sa.score("data/train.jsonl").read.fields["target"]
        ('summary',)
    """
    collection = Collection.load(summaries, inputs, role, reading)
    return compare_collections([collection], n, diversity, 0, executor, by)[0]


def compare(
    systems: Systems,
    *,
    inputs: Corpus | None = None,
    n: int = PAPER_N,
    by: str | None = None,
    diversity: bool = False,
    role: Role | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    **reading: Unpack[ReadOptions],
) -> list[Score]:
    """Score several sets of summaries. If their sizes differ, each is also scored at the smallest size.

    Args:
        systems: A list of sets, or a mapping from names to sets. Each is what `score` takes.
        inputs: What all of the sets summarize, in the same order.
        n: The shortest n-gram that counts as a repeat.
        by: A short field by whose values each set is also scored.
        diversity: Whether to add the `diversity` package's number.
        role: Which documents of a corpus or an index to score. By default the targets.
        seed: Chooses the samples behind the scores at the smallest size.
        executor: Runs the work on a stored index, for instance on a Dask cluster.
        **reading: How to read files; see `ReadOptions`.

    Returns:
        A score for each set, in the order given.

    Raises:
        InputError: If a set cannot be read, has no text, or leaves the field in doubt.

    Example:
        >>> sets = {"model": "data/summaries.txt", "people": "data/references.txt"}
        >>> [scored.name for scored in selfrep_sa.compare(sets)]
        ['model', 'people']
    """
    return compare_collections(load_systems(systems, inputs, role, reading), n, diversity, seed, executor, by)


def load_systems(
    systems: Systems, inputs: Corpus | None, role: Role | None, reading: ReadOptions
) -> list[Collection]:
    """Read each set, and give each a name of its own."""
    if isinstance(systems, Mapping) and not is_dataset_dict(systems):
        return [replace(Collection.load(s, inputs, role, reading), name=name) for name, s in systems.items()]
    sets = several(systems)
    collections = [Collection.load(summaries, inputs, role, reading) for summaries in sets]
    labels = [
        os.fspath(s) if isinstance(s, os.PathLike) else c.name for s, c in zip(sets, collections, strict=True)
    ]
    return named_apart(collections, labels)


def compare_collections(
    collections: list[Collection],
    n: int,
    diversity: bool,
    seed: int,
    executor: Executor | None,
    by: str | None = None,
) -> list[Score]:
    """`compare`, for sets that have been read."""
    sizes = [collection.documents for collection in collections]
    scores = []
    for collection in collections:
        groups = list(collection.grouped(by).values()) if by else []
        scored = score_collection(collection, n, diversity, executor)
        if len(set(sizes)) > 1:
            (matched,) = sampled_scores(collection.headline, collection.holders, n, [min(sizes)], seed)
            scored = replace(scored, matched=matched)
        scores.append(
            replace(scored, by=by, groups=tuple(compare_collections(groups, n, diversity, seed, None)))
        )
    return scores


def score_collection(
    collection: Collection, n: int = PAPER_N, diversity: bool = False, executor: Executor | None = None
) -> Score:
    """`score`, for a set that has been read."""
    if not 0 < n < 1 << 31:
        raise InputError(f"n is {n}; it must be a number of tokens, 1 or more")

    def measure(tokenizer: str, shortest: int = n) -> Repetition:
        index: Index = getattr(collection, tokenizer)
        return measure_repetition(index, collection.holders, shortest, executor if index.stored_at else None)

    # A small set cannot keep the threads busy, so its two tokenizations go side by side.
    paper, words = (thread_map if collection.text_bytes < _SMALL_BYTES else map)(measure, ("paper", "words"))
    by_paper, by_words = _per_summary(collection.paper, paper), _per_summary(collection.words, words)
    loops = (words if n <= LOOP_WORDS else measure("words", LOOP_WORDS)).longest_loop
    with_repeat = int(np.count_nonzero(paper.longest))
    return Score(
        name=collection.name,
        documents=collection.documents,
        blank_documents=collection.blank_documents,
        holders=collection.holder_count,
        with_repeat=with_repeat,
        score=with_repeat / collection.documents,
        score_words=int(np.count_nonzero(words.longest)) / collection.documents,
        mean_repetition=float(by_paper.repetition.mean()),
        mean_length=float(by_paper.length.mean()),
        mean_repetition_words=float(by_words.repetition.mean()),
        mean_length_words=float(by_words.length.mean()),
        tokenizer="words" if collection.is_unspaced else "paper",
        loops=float(np.mean(loops >= LOOP_WORDS)),
        novelty=_novelty_percent(collection),
        diversity=_diversity(collection, n) if diversity else None,
        matched=None,
        signature=signature("paper+words", n, "table2+equation1"),
        read=collection.read,
        per_summary=by_words if collection.is_unspaced else by_paper,
    )


def _per_summary(index: Index, measured: Repetition) -> PerSummary:
    return PerSummary(index.records.numbers(), _lengths(index), np.log1p(measured.df_sum), measured.longest)


def signature(tokenizer: str, n: int, formula: str) -> str:
    """The settings that a figure depends on, as one line to quote with it."""
    return f"tokenizer:{tokenizer}|n:{n}|formula:{formula}|version:{__version__}"


def _lengths(index: Index) -> I64:
    return np.concatenate([shard.tokens.lengths for shard in index.shards])


def _novelty_percent(collection: Collection) -> tuple[float | None, ...] | None:
    if collection.support is None:
        return None
    return tuple(share and 100 * share for share in novelty(collection.support, _lengths(collection.words)))


def _diversity(collection: Collection, n: int) -> float:
    """That package counts every summary by itself, whatever its input."""
    return float(np.log1p(measure_repetition(collection.indexed_with(CASED), None, n).others_sum).mean())
