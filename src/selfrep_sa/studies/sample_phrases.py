"""The phrases that a study shows: each cell's leading families, and a random sample of frequent repeats."""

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
class LeadingPhrase:
    """The head of one of a cell's leading families.

    Attributes:
        phrase: Its text.
        length: Its length in words.
        documents: How many summaries have it.
        in_own_input: How many of those have it in their own input too, or None without inputs.
        example: A summary that has it. One whose input lacks it is preferred.
    """

    phrase: str
    length: int
    documents: int
    in_own_input: int | None
    example: Example


def leading_phrases(collection: Collection, count: int) -> tuple[LeadingPhrase, ...]:
    """Describe the first `count` families, except those that come from one story told several times."""
    families = make_families(collection, heaviest_repeats(collection, None)[0], count, count)
    return tuple(
        LeadingPhrase(f.phrase, len(f.tokens), f.documents, f.in_own_input, examples(collection, f)[0])
        for f in families
        if not f.near_duplicates
    )


def sample_frequent_repeats(
    collection: Collection, random: np.random.Generator
) -> list[tuple[float, Repeat]]:
    """Give each frequent maximal repeat a random key, and return those with the lowest keys.

    The lowest keys of several sets together are a uniform sample of all their frequent repeats.
    """

    def frequent(blocks: Iterator[Block]) -> Spans:
        return Spans.concatenate(
            maximal_repeats(b, collection.holders, None, SAMPLED_ABOVE + 1) for b in blocks
        )

    spans = Spans.concatenate(map_blocks(collection.words, MIN_TOKENS, frequent, None))
    spans = spans.take(np.lexsort((spans.length, spans.place)))
    keys = random.random(len(spans))
    lowest = np.argsort(keys)[:SAMPLE_SIZE]
    return list(zip(keys[lowest].tolist(), describe(collection.words, spans.take(lowest)), strict=True))
