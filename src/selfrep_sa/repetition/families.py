"""Families of repeats, ready to be shown."""

from dataclasses import dataclass, field

import numpy as np

from selfrep_sa.base.arrays import I64, distinct, groups_of
from selfrep_sa.index.index import Index
from selfrep_sa.repetition.grouping import Grouping, group
from selfrep_sa.repetition.maximal_repeats import Spans
from selfrep_sa.repetition.retold_stories import NearDuplicates, StoryJudge
from selfrep_sa.repetition.slots import Slot, find_slot
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.views.result import NOT_IN_JSON, Result

_VARIANTS_SHOWN = 5


@dataclass(frozen=True)
class Repeat(Result):
    phrase: str
    """Cut from its first occurrence."""
    tokens: tuple[str, ...]
    documents: int
    occurrences: int


@dataclass(frozen=True)
class Family(Repeat):
    """The fields of `Repeat` are those of the head."""

    family_documents: int
    """Holders of any member."""
    in_own_input: int | None
    """Of `documents`, those whose own input has the head too; None without inputs."""
    variants: tuple[Repeat, ...]
    slot: Slot | None
    near_duplicates: NearDuplicates | None
    """Set if the holders' inputs (or, without inputs, the documents) are versions of one or two texts."""
    places: I64 = field(repr=False, compare=False, metadata=NOT_IN_JSON)

    @property
    def label(self) -> str:
        """The family as one row."""
        return self.slot.template if self.slot else self.phrase


def describe(index: Index, spans: Spans) -> list[Repeat]:
    texts = index.texts_at(spans.place, spans.length)
    tokens = index.phrases_at(spans.place, spans.length).spelled()
    return list(map(Repeat, texts, tokens, spans.documents.tolist(), spans.occurrences.tolist()))


def make_families(collection: Collection, spans: Spans, top: int | None, close: int) -> list[Family]:
    """The first `top` families of `spans`. The first `close` are searched for slots and near duplicates."""
    if not len(spans):
        return []
    index = collection.words
    grouping = group(index, spans)
    judge = StoryJudge(collection)
    framed: set[int] = set()
    chosen: list[tuple[I64, I64, Slot | None, NearDuplicates | None]] = []
    for _, members in groups_of(grouping.head_of):
        if len(chosen) == top:
            break
        places = grouping.places_of(members[:1])
        slot = near_duplicates = None
        if len(chosen) < close:
            # The far side of an earlier family's slot is not a row of its own.
            if 2 * len(framed.intersection(places.tolist())) >= len(places):
                continue
            slot = _slot(collection, grouping, members, framed)
            near_duplicates = judge.near_duplicates(distinct(index.documents_at(places)))
        chosen.append((members, places, slot, near_duplicates))
    shown = [members[: 1 + _VARIANTS_SHOWN] for members, *_ in chosen]
    repeats = iter(describe(index, spans.take(np.concatenate([np.empty(0, np.int64), *shown]))))
    family_documents = _family_documents(collection, grouping)
    families = []
    for (members, places, slot, near_duplicates), rows in zip(chosen, shown, strict=True):
        head, *variants = (next(repeats) for _ in rows)
        in_own_input = (
            None if collection.inputs is None else head.documents - int(spans.unsupported[members[0]])
        )
        families.append(
            Family(
                **vars(head),
                family_documents=int(family_documents[members[0]]),
                in_own_input=in_own_input,
                variants=tuple(variants),
                slot=slot,
                near_duplicates=near_duplicates,
                places=places,
            )
        )
    return families


def _slot(collection: Collection, grouping: Grouping, members: I64, framed: set[int]) -> Slot | None:
    """The head may have one filler inside it, so its more widespread parts are tried too."""
    spans, head = grouping.spans, members[0]
    whole = "\n".join(["", *grouping.phrases.spell(head), ""])
    wider = members[spans.documents[members] > spans.documents[head]][:_VARIANTS_SHOWN]
    parts = [row for row in wider if "\n".join(["", *grouping.phrases.spell(row), ""]) in whole]
    for row in (head, *parts):
        found = find_slot(collection, grouping.places_of(np.array([row])), int(spans.length[row]))
        if found is None:
            continue
        slot, frame = found
        words = spans.length[row] + len(frame) // slot.documents + 1
        if row == head or (slot.documents > spans.documents[head] and words >= spans.length[head]):
            framed.update(frame.tolist())
            return slot
    return None


def _family_documents(collection: Collection, grouping: Grouping) -> I64:
    """By the row of the head."""
    holders = collection.holders_of(collection.words.documents_at(grouping.places))
    width = int(holders.max()) + 1
    pairs = distinct(np.repeat(grouping.head_of, grouping.spans.occurrences) * width + holders)
    return np.bincount(pairs // width)
