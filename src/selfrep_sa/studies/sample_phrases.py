"""Repeats to read: a set's leading families with an example each, and a draw of its frequent phrases."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from selfrep_sa.index.scan.blocks import Block, map_blocks
from selfrep_sa.repetition.examples import Example, examples
from selfrep_sa.repetition.families import Repeat, describe, make_families
from selfrep_sa.repetition.heaviest_repeats import heaviest_repeats
from selfrep_sa.repetition.maximal_repeats import MIN_TOKENS, Spans, maximal_repeats
from selfrep_sa.scoring.collection import Collection

SAMPLE_SIZE = 20
SAMPLED_ABOVE = 10


@dataclass(frozen=True)
class Specimen:
    phrase: str
    length: int
    documents: int
    in_own_input: int | None
    example: Example
    """One whose input lacks the phrase, if any does."""


def leading_specimens(collection: Collection, count: int) -> tuple[Specimen, ...]:
    """Of the first `count` families, those that do not come from near-duplicate stories."""
    families = make_families(collection, heaviest_repeats(collection, None)[0], count, count)
    return tuple(
        Specimen(f.phrase, len(f.tokens), f.documents, f.in_own_input, examples(collection, f)[0])
        for f in families
        if not f.near_duplicates
    )


def draw_lots(collection: Collection, random: np.random.Generator) -> list[tuple[float, Repeat]]:
    """Each frequent maximal repeat draws a lot, and the lowest are kept.

    The lowest lots of several sets together are a uniform sample of all their frequent repeats.
    """

    def frequent(blocks: Iterator[Block]) -> Spans:
        return Spans.concatenate(
            maximal_repeats(b, collection.holders, None, SAMPLED_ABOVE + 1) for b in blocks
        )

    spans = Spans.concatenate(map_blocks(collection.words, MIN_TOKENS, frequent, None))
    spans = spans.take(np.lexsort((spans.length, spans.place)))
    lots = random.random(len(spans))
    lowest = np.argsort(lots)[:SAMPLE_SIZE]
    return list(zip(lots[lowest].tolist(), describe(collection.words, spans.take(lowest)), strict=True))
