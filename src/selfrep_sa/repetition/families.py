"""Families of repeats, ready to be shown."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, pairwise

import numpy as np

from selfrep_sa.base.arrays import I64, Out, budget_slices, distinct, is_among, offsets_of, sorted_order
from selfrep_sa.base.bulk import collector_paused, instances
from selfrep_sa.base.jit import kernel
from selfrep_sa.base.threads import stream_map
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.repetition.grouping import PLACES_AT_A_TIME, find_heads
from selfrep_sa.repetition.heaviest_repeats import Candidates
from selfrep_sa.repetition.maximal_repeats import Spans
from selfrep_sa.repetition.retold_stories import NearDuplicates, StoryJudge
from selfrep_sa.repetition.slots import Slot, find_slot
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.views.result import NOT_IN_JSON, Result

_VARIANTS_SHOWN = 5
_FIRST_FAMILIES = 32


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
    return instances(Repeat, texts, tokens, spans.documents.tolist(), spans.occurrences.tolist())


def family_heads(index: Index, phrases: Phrases, spans: Candidates) -> I64:
    """For each repeat, the number of its family's head."""
    return find_heads(
        phrases, spans.occurrences, partial(spans.places_of, index), int(index.place_starts[-1])
    )


@collector_paused()
def make_families(collection: Collection, spans: Candidates, top: int | None, examined: int) -> list[Family]:
    """The first `top` families of `spans`. The first `examined` get slots and a near-duplicate test."""
    if not len(spans):
        return []
    index = collection.words
    phrases = index.phrases_at(spans.place, spans.length).compacted()
    head_of = family_heads(index, phrases, spans)
    chosen = list(
        islice(_chosen_families(collection, spans, phrases, head_of, min(examined, top or examined)), top)
    )
    if not chosen:
        return []
    shown = [members[: 1 + _VARIANTS_SHOWN] for members, *_ in chosen]
    repeats = iter(describe(index, spans.take(np.concatenate(shown))))
    listed = np.concatenate([members for members, *_ in chosen])
    family_documents = _family_documents(collection, spans, head_of, listed)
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


def _chosen_families(
    collection: Collection, spans: Candidates, phrases: Phrases, head_of: I64, examined: int
) -> Iterator[tuple[I64, I64, Slot | None, NearDuplicates | None]]:
    """Each family's members and its head's places; for the first `examined`, its slot and its test too."""
    index, judge = collection.words, StoryJudge(collection)

    def examine(family: tuple[I64, I64]) -> tuple[I64, I64, Slot | None, I64, NearDuplicates | None]:
        near_duplicates = judge.near_duplicates(distinct(index.documents_at(family[1])))
        return *family, *_slot(collection, spans, phrases, *family), near_duplicates

    families, beyond_slots = _families_in_turn(index, spans, head_of), np.empty(0, np.int64)
    while examined and (batch := list(islice(families, examined))):
        for members, places, slot, frame, near_duplicates in stream_map(examine, batch):
            # The far side of an earlier family's slot is not a row of its own.
            if 2 * np.count_nonzero(is_among(places, beyond_slots)) < len(places):
                beyond_slots, examined = distinct(beyond_slots, frame) if slot else beyond_slots, examined - 1
                yield members, places, slot, near_duplicates
    yield from ((members, places, None, None) for members, places in families)


def _families_in_turn(index: Index, spans: Candidates, head_of: I64) -> Iterator[tuple[I64, I64]]:
    """The members of each family, and the places of its head. Batches start small, for an early stop."""
    heads, size = np.flatnonzero(head_of == np.arange(len(head_of))), _FIRST_FAMILIES
    while len(heads):
        batch, heads, size = heads[:size], heads[size:], 8 * size
        members = np.flatnonzero((batch[0] <= head_of) & (head_of <= batch[-1]))
        members = members[sorted_order(head_of[members])]
        places = spans.places_of(index, batch)[1]
        member_edges = pairwise([*head_of[members].searchsorted(batch).tolist(), len(members)])
        place_edges = pairwise(offsets_of(spans.occurrences[batch]).tolist())
        for (a, b), (c, d) in zip(member_edges, place_edges, strict=True):
            yield members[a:b], places[c:d]


def _slot(
    collection: Collection, spans: Candidates, phrases: Phrases, members: I64, places: I64
) -> tuple[Slot | None, I64]:
    """The family's slot, and the places of the words beyond it.

    The head may have one filler inside it, so its more widespread parts are tried too.
    """
    index, head = collection.words, members[0]

    def ids_of(row: int) -> bytes:
        return phrases.ids[phrases.starts[row] :][: phrases.lengths[row]].tobytes()

    wider = members[spans.documents[members] > spans.documents[head]][:_VARIANTS_SHOWN]
    for row in (head, *(row for row in wider if ids_of(head).find(ids_of(row)) % phrases.ids.itemsize == 0)):
        own = places if row == head else spans.places_of(index, slice(row, row + 1))[1]
        found = find_slot(index, own, int(spans.length[row]), collection.holders)
        if found is None:
            continue
        slot, frame = found
        words = spans.length[row] + len(frame) // slot.documents + 1
        if row == head or (slot.documents > spans.documents[head] and words >= spans.length[head]):
            return found
    return None, np.empty(0, np.int64)


def _family_documents(collection: Collection, spans: Candidates, head_of: I64, members: I64) -> I64:
    """For the row of each head, how many holders have any of its `members`, which come family by family."""
    index = collection.words
    counts = np.zeros(len(spans), np.int64)
    holder_count = index.documents if collection.holders is None else collection.holders.max() + 1
    last_head = np.full(holder_count, -1)
    for part in budget_slices(offsets_of(spans.occurrences[members]), PLACES_AT_A_TIME):
        rows, places = spans.places_of(index, members[part])
        holders = collection.holders_of(index.documents_at(places))
        _count_holders(head_of[members[part]][rows], holders, last_head, counts)
    return counts


@kernel
def _count_holders(heads: I64, holders: I64, last_head: Out[I64], counts: Out[I64]) -> None:
    """Equal heads are adjacent, so a holder is new to a head unless that head saw it last. O(n)."""
    for k in range(len(heads)):
        counts[heads[k]] += last_head[holders[k]] != heads[k]
        last_head[holders[k]] = heads[k]
