"""Families of repeats, ready to be shown."""

from dataclasses import dataclass, field

import numpy as np

from selfrep_sa.base.arrays import I64, Out, budget_slices, distinct, offsets_of
from selfrep_sa.base.jit import kernel
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.repetition.grouping import PLACES_AT_A_TIME, find_heads
from selfrep_sa.repetition.maximal_repeats import Spans
from selfrep_sa.repetition.retold_stories import NearDuplicates, StoryJudge
from selfrep_sa.repetition.slots import Slot, find_slot
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.views.result import NOT_IN_JSON, Result

_VARIANTS_SHOWN = 5


@dataclass(frozen=True)
class Repeat(Result):
    """A span that several documents have.

    Attributes:
        phrase: Its text, cut from its first occurrence.
        tokens: Its case-folded words.
        documents: The number of documents that have it. Outputs for one input count once.
        occurrences: The number of places at which it occurs.
    """

    phrase: str
    tokens: tuple[str, ...]
    documents: int
    occurrences: int


@dataclass(frozen=True)
class Family(Repeat):
    """Repeats that overlap. The fields of `Repeat` describe the heaviest of them, the head.

    Attributes:
        family_documents: The number of documents that have any member.
        in_own_input: Of `documents`, those whose own input has the head too; None without inputs.
        variants: The next heaviest members.
        slot: The varying words beside the head, if the same words follow them.
        near_duplicates: Set if the inputs (or, without inputs, the documents) that have the head are
            versions of one or two texts.
        places: Where the head occurs in the index.
    """

    family_documents: int
    in_own_input: int | None
    variants: tuple[Repeat, ...]
    slot: Slot | None
    near_duplicates: NearDuplicates | None
    places: I64 = field(repr=False, compare=False, metadata=NOT_IN_JSON)

    @property
    def label(self) -> str:
        """The head, with its slot if it has one."""
        return self.slot.template if self.slot else self.phrase


def describe(index: Index, spans: Spans) -> list[Repeat]:
    """Spell out the spans."""
    texts = index.texts_at(spans.place, spans.length)
    tokens = index.phrases_at(spans.place, spans.length).spelled()
    return list(map(Repeat, texts, tokens, spans.documents.tolist(), spans.occurrences.tolist()))


def family_heads(index: Index, phrases: Phrases, occurrences: I64) -> I64:
    """For each repeat, the number of its family's head."""
    size = int(index.place_starts[-1])
    return find_heads(phrases, occurrences, lambda part: index.places_of(phrases.take(part)), size)


def make_families(collection: Collection, spans: Spans, top: int | None, examined: int) -> list[Family]:
    """The first `top` families of `spans`. The first `examined` get slots and a near-duplicate test."""
    if not len(spans):
        return []
    index = collection.words
    phrases = index.phrases_at(spans.place, spans.length).compacted()
    head_of = family_heads(index, phrases, spans.occurrences)
    by_family = np.argsort(head_of, kind="stable")
    heads = distinct(head_of)
    every_family = np.split(by_family, head_of[by_family].searchsorted(heads[1:]))
    head_places = np.split(index.places_of(phrases.take(heads))[1], np.cumsum(spans.occurrences[heads[:-1]]))
    judge = StoryJudge(collection)
    beyond_slots: set[int] = set()
    chosen: list[tuple[I64, I64, Slot | None, NearDuplicates | None]] = []
    for members, places in zip(every_family, head_places, strict=True):
        if len(chosen) == top:
            break
        slot = near_duplicates = None
        if len(chosen) < examined:
            # The far side of an earlier family's slot is not a row of its own.
            if 2 * len(beyond_slots.intersection(places.tolist())) >= len(places):
                continue
            slot = _slot(collection, spans, phrases, members, places, beyond_slots)
            near_duplicates = judge.near_duplicates(distinct(index.documents_at(places)))
        chosen.append((members, places, slot, near_duplicates))
    if not chosen:
        return []
    shown = [members[: 1 + _VARIANTS_SHOWN] for members, *_ in chosen]
    repeats = iter(describe(index, spans.take(np.concatenate(shown))))
    listed = by_family[head_of[by_family] <= shown[-1][0]]
    family_documents = _family_documents(collection, phrases, spans.occurrences, head_of, listed)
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


def _slot(
    collection: Collection, spans: Spans, phrases: Phrases, members: I64, places: I64, beyond_slots: set[int]
) -> Slot | None:
    """The head may have one filler inside it, so its more widespread parts are tried too."""
    index, head = collection.words, members[0]

    def ids_of(row: int) -> bytes:
        return phrases.ids[phrases.starts[row] :][: phrases.lengths[row]].tobytes()

    wider = members[spans.documents[members] > spans.documents[head]][:_VARIANTS_SHOWN]
    for row in (head, *(row for row in wider if ids_of(head).find(ids_of(row)) % phrases.ids.itemsize == 0)):
        own = places if row == head else index.places_of(phrases.take(slice(row, row + 1)))[1]
        found = find_slot(index, own, int(spans.length[row]), collection.holders)
        if found is None:
            continue
        slot, frame = found
        words = spans.length[row] + len(frame) // slot.documents + 1
        if row == head or (slot.documents > spans.documents[head] and words >= spans.length[head]):
            beyond_slots.update(frame.tolist())
            return slot
    return None


def _family_documents(
    collection: Collection, phrases: Phrases, occurrences: I64, head_of: I64, members: I64
) -> I64:
    """For the row of each head, how many holders have any of its `members`, which come family by family."""
    index = collection.words
    counts = np.zeros(len(phrases), np.int64)
    holder_count = index.documents if collection.holders is None else collection.holders.max() + 1
    last_head = np.full(holder_count, -1)
    for part in budget_slices(offsets_of(occurrences[members]), PLACES_AT_A_TIME):
        rows, places = index.places_of(phrases.take(members[part]))
        holders = collection.holders_of(index.documents_at(places))
        _count_holders(head_of[members[part]][rows], holders, last_head, counts)
    return counts


@kernel
def _count_holders(heads: I64, holders: I64, last_head: Out[I64], counts: Out[I64]) -> None:
    """Equal heads are adjacent, so a holder is new to a head unless that head saw it last. O(n)."""
    for k in range(len(heads)):
        counts[heads[k]] += last_head[holders[k]] != heads[k]
        last_head[holders[k]] = heads[k]
