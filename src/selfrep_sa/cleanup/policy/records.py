"""Whole records to drop: duplicates, near duplicates, and those that hold a test item."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from selfrep_sa.base.arrays import I64, distinct, groups_of
from selfrep_sa.cleanup.find.training_data import TrainingData, name_of_record
from selfrep_sa.cleanup.proposals import Proposal
from selfrep_sa.corpus.sources import Source
from selfrep_sa.corpus.what_was_read import listed
from selfrep_sa.corpus.whole_records import Checksums, aligned_with, differing_fields, field_checksums
from selfrep_sa.profiling.contamination import Overlaps
from selfrep_sa.text.near_duplicates import NONE, THRESHOLD
from selfrep_sa.views.wording import percent


def duplicate_proposals(
    data: TrainingData, sources: Sequence[Source | None], undroppable: Mapping[int, str]
) -> Iterator[Proposal]:
    """A record is a duplicate only if all its fields but its key are equal, which only its file can tell.

    A source is None if its file is not at hand. `undroppable` says why a source must keep all its records.
    """
    table, same_text = data.records, data.duplicates.same_text
    copies = np.flatnonzero(same_text != NONE)
    fields = _fields_of(data, sources, distinct(copies, same_text[copies]))
    source_of = table.source
    at_hand = {
        number: source for number in distinct(source_of[copies]).tolist() if (source := sources[number])
    }
    siblings = zip(at_hand, aligned_with(list(at_hand.values())), strict=True)
    doubts = {number: f"{name} has as many lines, and may be aligned" for number, name in siblings if name}
    doubts |= undroppable
    for first, members in groups_of(same_text[copies]):
        originals = {frozenset(fields[first].items()): first} if first in fields else {}
        equal: dict[tuple[int, str | None], list[int]] = {}
        different = []
        for record in copies[members].tolist():
            own = (
                originals.setdefault(frozenset(fields[record].items()), record)
                if record in fields
                else record
            )
            if own == record:
                different.append(record)
            else:
                equal.setdefault((own, doubts.get(source_of[record])), []).append(record)
        for (original, why), records in equal.items():
            reason = f"same as {_name(data, original)}" + (f", but {why}" if why else "")
            yield Proposal("duplicate", "review" if why else "cut", None, reason, records=np.array(records))
        if different:
            reason = f"same text as {_name(data, first)}, but {_difference(fields, [first, *different])}"
            yield Proposal("same-text", "review", None, reason, records=np.array(different))


def near_duplicate_proposals(data: TrainingData) -> Iterator[Proposal]:
    near = data.duplicates.near
    copies = np.flatnonzero(near != NONE)
    for original, members in groups_of(near[copies]):
        reason = f"shares at least {THRESHOLD:.0%} of its 5-grams with {_name(data, original)}"
        yield Proposal("near-duplicate", "review", None, reason, records=copies[members])


def overlap_proposals(found: Overlaps) -> Iterator[Proposal]:
    """A row for each test item that the corpus contains."""
    for item, pairs in groups_of(found.item):
        share, name = (
            found.share[pairs].min(),
            name_of_record(found.items.index, int(found.items.firsts[item])),
        )
        reason = f"holds {'all' if share == 1 else percent(share)} of the test item in {name}"
        yield Proposal("test-overlap", "review", None, reason, records=found.record[pairs])


def _name(data: TrainingData, record: int) -> str:
    return name_of_record(data.index, int(data.records.firsts[record]))


def _fields_of(data: TrainingData, sources: Sequence[Source | None], records: I64) -> dict[int, Checksums]:
    fields: dict[int, Checksums] = {}
    for number, members in groups_of(data.records.source[records]):
        if source := sources[number]:
            own = records[members]
            numbers = data.records.number[own].tolist()
            found = field_checksums(source, numbers)
            fields.update((record, found[n]) for record, n in zip(own.tolist(), numbers, strict=True))
    return fields


def _difference(fields: Mapping[int, Checksums], records: list[int]) -> str:
    if not all(record in fields for record in records):
        return "the file is not at hand to compare its other fields"
    differing = (
        name for record in records[1:] for name in differing_fields(fields[records[0]], fields[record])
    )
    return f"differs in {listed(dict.fromkeys(differing))}"
