"""Summaries that hold a phrase, beside their own inputs."""

from dataclasses import dataclass

import numpy as np

from selfrep_sa.repetition.families import Family
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.text.tokenizers.rules import WORDS

_EXAMPLES = 3
_CONTEXT = 250


@dataclass(frozen=True)
class Excerpt:
    """Part of a text, with an ellipsis where it was cut. `match` is empty if the phrase is not in it."""

    before: str
    match: str
    after: str


@dataclass(frozen=True)
class Example:
    record: int
    id: str | None
    summary: Excerpt
    input: Excerpt | None


def examples(collection: Collection, family: Family) -> tuple[Example, ...]:
    """From different holders; those whose input lacks the phrase come first."""
    index, length = collection.words, len(family.tokens)
    places = np.sort(family.places)
    documents = index.documents_at(places)
    rows = np.sort(np.unique(collection.holders_of(documents), return_index=True)[1])
    supported = (
        np.zeros(len(rows), bool)
        if collection.support is None
        else collection.support[places[rows]] >= length
    )
    found = []
    for k in np.argsort(supported, kind="stable")[:_EXAMPLES]:
        hit, document = index.hit_at(int(places[rows[k]]), length), int(documents[rows[k]])
        source = None
        if collection.inputs is not None:
            text = collection.inputs[document]
            source = _excerpt(text, *(_find(text, family.tokens) if supported[k] else (0, 0)))
        found.append(
            Example(hit.record, hit.id, _excerpt(index.text_of(document), hit.start, hit.end), source)
        )
    return tuple(found)


def _find(text: str, tokens: tuple[str, ...]) -> tuple[int, int]:
    lines = "\n".join(["", *WORDS.words(text), ""])
    first = lines.count("\n", 0, lines.index("\n".join(["", *tokens, ""])))
    starts, ends = WORDS.spans(text)
    return int(starts[first]), int(ends[first + len(tokens) - 1])


def _excerpt(text: str, start: int, end: int) -> Excerpt:
    left, right = max(0, start - _CONTEXT), end + (_CONTEXT if end else 2 * _CONTEXT)
    before, after = text[left:start], text[end:right]
    if left:
        before = "… " + before.split(" ", 1)[-1]
    if right < len(text):
        after = after.rsplit(" ", 1)[0] + " …"
    return Excerpt(before, text[start:end], after)
