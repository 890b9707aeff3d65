"""The phrases that a set of documents repeats: as families, or every maximal repeat."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from typing import Unpack

from selfrep_sa.base.arrays import I64, budget_slices, offsets_of, sorted_order
from selfrep_sa.base.errors import InputError, require_count
from selfrep_sa.corpus.documents import Role
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.sources import Corpus
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.index.loading import Indexable
from selfrep_sa.index.scan.blocks import Block, map_blocks
from selfrep_sa.repetition.families import Family, Repeat, describe, make_families
from selfrep_sa.repetition.heaviest_repeats import heaviest_repeats
from selfrep_sa.repetition.maximal_repeats import MIN_TOKENS, Spans, maximal_repeats
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.scoring.scores import signature
from selfrep_sa.views.result import Result

DEFAULT_TOP = 200
"""How many families are examined for slots and near duplicates."""

MAX_LISTED_TOKENS = 100_000_000

_TOKENS_AT_A_TIME = 1 << 20


@dataclass(frozen=True)
class Repeats(Result):
    """The families of phrases that a set of documents repeats.

    Attributes:
        name: The name of the set.
        documents: The number of its documents that are not blank.
        families: The families that most of their inputs lack, the heaviest first; without inputs, all.
        copied: The families that most of their inputs have.
        signature: The tokenizer, the shortest repeat and the version.
        read: Which files and fields were read, and what was left out.

    Example:
        >>> selfrep_sa.repeats("data/summaries.txt").families[0].documents
        16
    """

    notebook_view = "selfrep_sa.repetition.views.notebook"

    name: str
    documents: int
    families: tuple[Family, ...]
    copied: tuple[Family, ...]
    signature: str
    read: WhatWasRead = field(compare=False)


def repeats(
    corpus: Indexable,
    *,
    inputs: Corpus | None = None,
    top: int | None = 20,
    role: Role | None = None,
    executor: Executor | None = None,
    **reading: Unpack[ReadOptions],
) -> Repeats:
    """Find the phrases of four words or more that three documents have, grouped into families.

    Args:
        corpus: A set of outputs or a corpus: files, data in memory or a stored index.
        inputs: What the documents were written from, in the same order.
        top: How many families to list, or None for all.
        role: Which documents of a corpus or an index to read. By default the targets.
        executor: Runs the work on a stored index, for instance on a Dask cluster.
        **reading: How to read files; see `ReadOptions`.

    Returns:
        The families, with those that their inputs have in a list of their own.

    Raises:
        InputError: If the corpus cannot be read or has no text.

    Example:
        >>> selfrep_sa.repeats("data/summaries.txt", top=1).families[0].phrase
        'Click here for all the latest'
    """
    require_count("top", top)
    collection = Collection.load(corpus, inputs, role, reading)
    own, copied = (
        tuple(make_families(collection, s, top, DEFAULT_TOP)) for s in heaviest_repeats(collection, executor)
    )
    return Repeats(
        collection.name,
        collection.documents,
        own,
        copied,
        signature("words", MIN_TOKENS, "families"),
        collection.read,
    )


def all_repeats(
    corpus: Indexable,
    *,
    inputs: Corpus | None = None,
    role: Role | None = None,
    executor: Executor | None = None,
    **reading: Unpack[ReadOptions],
) -> Iterator[Repeat]:
    """List every repeat of four words or more that cannot be made longer without losing an occurrence.

    Args:
        corpus: A set of outputs or a corpus: files, data in memory or a stored index.
        inputs: What the documents were written from. Documents for one input count once.
        role: Which documents of a corpus or an index to read. By default the targets.
        executor: Runs the work on a stored index, for instance on a Dask cluster.
        **reading: How to read files; see `ReadOptions`.

    Returns:
        The repeats, the most widespread first. Their text is made as they are asked for.

    Raises:
        InputError: If the corpus cannot be read, or the repeats have over 100 million words together.

    Example:
        >>> next(selfrep_sa.all_repeats("data/summaries.txt")).documents
        16
    """
    collection = Collection.load(corpus, inputs, role, reading)
    index = collection.words
    spans = _listable(
        map_blocks(index, MIN_TOKENS, partial(_gather, collection.holders), executor, left_maximal=True)
    )
    spans = spans.take(sorted_order(-spans.documents, -spans.length, spans.place))
    parts = budget_slices(offsets_of(spans.length), _TOKENS_AT_A_TIME)
    return (repeat for part in parts for repeat in describe(index, spans.take(part)))


def _gather(holders: I64 | None, blocks: Iterator[Block]) -> Spans:
    parts, tokens = [], 0
    for block in blocks:
        parts.append(maximal_repeats(block, holders, None))
        tokens += int(parts[-1].length.sum())
        if tokens > MAX_LISTED_TOKENS:
            break
    return _listable(parts)


def _listable(parts: list[Spans]) -> Spans:
    if sum(int(part.length.sum()) for part in parts) > MAX_LISTED_TOKENS:
        raise InputError(
            f"the maximal repeats come to over {MAX_LISTED_TOKENS:,} tokens, the limit for listing them "
            "all; list the families instead, with --top"
        )
    return Spans.concatenate(parts)
