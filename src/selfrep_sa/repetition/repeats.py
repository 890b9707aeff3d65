"""The phrases that a set of documents repeats: as families, or every maximal repeat."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Unpack

import numpy as np

from selfrep_sa.base.arrays import I64, budget_slices, offsets_of
from selfrep_sa.base.errors import InputError, require_count
from selfrep_sa.corpus.documents import Role
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.sources import Corpus
from selfrep_sa.index.loading import Indexable
from selfrep_sa.index.scan.blocks import Block, map_blocks
from selfrep_sa.repetition.families import Family, Repeat, describe, make_families
from selfrep_sa.repetition.heaviest_repeats import heaviest_repeats
from selfrep_sa.repetition.maximal_repeats import MIN_TOKENS, Spans, maximal_repeats
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.scoring.scores import signature
from selfrep_sa.views.result import Result

CLOSE_LOOK = 200
MOST_LISTED_TOKENS = 100_000_000

_TOKENS_AT_A_TIME = 1 << 20


@dataclass(frozen=True)
class Repeats(Result):
    notebook_view = "selfrep_sa.repetition.views.notebook"

    name: str
    documents: int
    families: tuple[Family, ...]
    copied: tuple[Family, ...]
    """Families that the inputs mostly support."""
    signature: str


def repeats(
    corpus: Indexable,
    *,
    inputs: Corpus | None = None,
    top: int | None = 20,
    role: Role | None = None,
    executor: Executor | None = None,
    **reading: Unpack[ReadOptions],
) -> Repeats:
    """The `top` families of repeated phrases, or all of them for None."""
    require_count("top", top)
    collection = Collection.load(corpus, inputs, role, reading)
    own, copied = (
        tuple(make_families(collection, s, top, CLOSE_LOOK)) for s in heaviest_repeats(collection, executor)
    )
    return Repeats(
        collection.name, collection.documents, own, copied, signature("words", MIN_TOKENS, "families")
    )


def all_repeats(
    corpus: Indexable,
    *,
    inputs: Corpus | None = None,
    role: Role | None = None,
    executor: Executor | None = None,
    **reading: Unpack[ReadOptions],
) -> Iterator[Repeat]:
    """Every maximal repeat, the most widespread first. Their text is made as they are asked for."""
    collection = Collection.load(corpus, inputs, role, reading)
    index = collection.words
    spans = _listable(
        map_blocks(index, MIN_TOKENS, partial(_gather, collection.holders), executor, left_maximal=True)
    )
    spans = spans.take(np.lexsort((spans.place, -spans.length, -spans.documents)))
    parts = budget_slices(offsets_of(spans.length), _TOKENS_AT_A_TIME)
    return (repeat for part in parts for repeat in describe(index, spans.take(part)))


def _gather(holders: I64 | None, blocks: Iterator[Block]) -> Spans:
    parts, tokens = [], 0
    for block in blocks:
        parts.append(maximal_repeats(block, holders, None))
        tokens += int(parts[-1].length.sum())
        if tokens > MOST_LISTED_TOKENS:
            break
    return _listable(parts)


def _listable(parts: list[Spans]) -> Spans:
    if sum(int(part.length.sum()) for part in parts) > MOST_LISTED_TOKENS:
        raise InputError(
            f"the maximal repeats come to over {MOST_LISTED_TOKENS:,} tokens, the limit for listing them "
            "all; list the families instead, with --top"
        )
    return Spans.concatenate(parts)
