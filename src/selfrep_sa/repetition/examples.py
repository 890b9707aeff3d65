"""Outputs that have a phrase, beside their own inputs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from selfrep_sa.base.arrays import I64, Bool
from selfrep_sa.repetition.families import Family
from selfrep_sa.repetition.slots import first_in_each_holder
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.text.tokenizers.rules import WORDS

EXAMPLES = 3

_CONTEXT = 250


@dataclass(frozen=True)
class Excerpt:
    """Part of a text, with an ellipsis where it was cut. `match` is empty if the phrase is not in it."""

    before: str
    match: str
    after: str


@dataclass(frozen=True)
class Example:
    """An output that has a phrase.

    Attributes:
        record: The number of its record, from 1.
        id: The record's id, if it has one.
        summary: The output around the phrase.
        input: Its own input, around the phrase if that has it too; None without inputs.
    """

    record: int
    id: str | None
    summary: Excerpt
    input: Excerpt | None


def examples(collection: Collection, family: Family) -> tuple[Example, ...]:
    """Examples of the head of a family."""
    return examples_of(collection, [(family.places, family.tokens)])[0]


def examples_of(
    collection: Collection, phrases: Sequence[tuple[I64, tuple[str, ...]]]
) -> list[tuple[Example, ...]]:
    """For each phrase's places and tokens, a few outputs that have it, first those whose input does not."""
    if not phrases:
        return []
    index, inputs = collection.words, collection.inputs
    chosen = [_choose(collection, places, len(tokens)) for places, tokens in phrases]
    owners = np.repeat(np.arange(len(phrases)), [len(places) for places in chosen])
    places, lengths = np.concatenate(chosen), np.array([len(tokens) for _, tokens in phrases])[owners]
    documents = index.documents_at(places)
    supported = _is_supported(collection, places, lengths)
    found: list[list[Example]] = [[] for _ in phrases]
    for k, (hit, text) in enumerate(
        zip(index.hits_at(places, lengths), index.records.texts(documents), strict=True)
    ):
        source = None
        if inputs is not None:
            given = inputs[documents[k]]
            source = excerpt(given, *(_find(given, phrases[owners[k]][1]) if supported[k] else (0, 0)))
        found[owners[k]].append(Example(hit.record, hit.id, excerpt(text, hit.start, hit.end), source))
    return list(map(tuple, found))


def _choose(collection: Collection, places: I64, length: int) -> I64:
    """A place in each of the first few holders."""
    places = first_in_each_holder(collection.words, places, collection.holders)
    return places[np.argsort(_is_supported(collection, places, length), kind="stable")[:EXAMPLES]]


def _is_supported(collection: Collection, places: I64, lengths: I64 | int) -> Bool:
    return (
        np.zeros(len(places), bool) if collection.support is None else collection.support[places] >= lengths
    )


def _find(text: str, tokens: tuple[str, ...]) -> tuple[int, int]:
    lines = "\n".join(["", *WORDS.words(text), ""])
    first = lines.count("\n", 0, lines.index("\n".join(["", *tokens, ""])))
    starts, ends = WORDS.spans(text)
    return int(starts[first]), int(ends[first + len(tokens) - 1])


def excerpt(text: str, start: int, end: int) -> Excerpt:
    """The characters `start:end` of a text in their context; for `0:0`, the text's opening."""
    left, right = max(0, start - _CONTEXT), end + (_CONTEXT if end else 2 * _CONTEXT)
    before, after = text[left:start], text[end:right]
    if left:
        before = "… " + before.split(" ", 1)[-1]
    if right < len(text):
        after = after.rsplit(" ", 1)[0] + " …"
    return Excerpt(before, text[start:end], after)
