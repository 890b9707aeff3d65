"""Outputs that have a phrase, beside their own inputs."""

from dataclasses import dataclass

import numpy as np

from selfrep_sa.base.arrays import I64
from selfrep_sa.repetition.families import Family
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
    return examples_at(collection, family.places, family.tokens)


def examples_at(collection: Collection, places: I64, tokens: tuple[str, ...]) -> tuple[Example, ...]:
    """A few of the outputs that have `tokens` at `places`. Those whose input lacks them come first."""
    index, length = collection.words, len(tokens)
    places = np.sort(places)
    documents = index.documents_at(places)
    rows = np.sort(np.unique(collection.holders_of(documents), return_index=True)[1])
    supported = (
        np.zeros(len(rows), bool)
        if collection.support is None
        else collection.support[places[rows]] >= length
    )
    found = []
    for k in np.argsort(supported, kind="stable")[:EXAMPLES]:
        hit, document = index.hit_at(int(places[rows[k]]), length), int(documents[rows[k]])
        source = None
        if collection.inputs is not None:
            text = collection.inputs[document]
            source = excerpt(text, *(_find(text, tokens) if supported[k] else (0, 0)))
        found.append(
            Example(hit.record, hit.id, excerpt(index.text_of(document), hit.start, hit.end), source)
        )
    return tuple(found)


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
