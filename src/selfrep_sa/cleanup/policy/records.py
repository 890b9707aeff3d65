"""Whole records to drop: duplicates, near duplicates, and those that hold a test item."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from selfrep_sa.base.arrays import I64, distinct, groups_of
from selfrep_sa.cleanup.find.training_data import TrainingData, name_of_record
from selfrep_sa.cleanup.proposals import Proposal
from selfrep_sa.corpus.files import File, suffix_of, uncompressed
from selfrep_sa.corpus.sources import Source
from selfrep_sa.corpus.streams import open_bytes
from selfrep_sa.corpus.what_was_read import listed
from selfrep_sa.index.index import Index
from selfrep_sa.profiling.contamination import find_contamination
from selfrep_sa.text.near_duplicates import NONE, THRESHOLD
from selfrep_sa.views.wording import percent

Fields = Mapping[str, Hashable]

_WITHOUT_LINES = frozenset({".json", ".parquet", ".arrow", ".feather", ".xlsx", ".zip"})
_SELF_CONTAINED = frozenset({".jsonl", ".ndjson", ".csv", ".tsv"})
_READ_BYTES = 1 << 20


def duplicate_proposals(
    data: TrainingData, sources: Sequence[Source | None], undroppable: Mapping[int, str]
) -> Iterator[Proposal]:
    """A record is a duplicate only if all its fields but its key are equal, which only its file can tell.

    A source is None if its file is not at hand. `undroppable` says why a source must keep all its records.
    """
    table, same_text = data.records, data.duplicates.same_text
    copies = np.flatnonzero(same_text != NONE)
    fields = _fields_of(data, sources, distinct(copies, same_text[copies]))
    source_of, count_lines = table.source, cache(_count_lines)

    @cache
    def doubt(number: int) -> str | None:
        source = sources[number]
        sibling = source and _aligned_sibling(source, sources, count_lines)
        return undroppable.get(number) or (sibling and f"{sibling} has as many lines, and may be aligned")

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
                equal.setdefault((own, doubt(int(source_of[record]))), []).append(record)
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


def overlap_proposals(data: TrainingData, test: Index) -> Iterator[Proposal]:
    found = find_contamination(data.records, test)
    for item, pairs in groups_of(found.item):
        share, name = found.share[pairs].min(), name_of_record(test, int(found.items.firsts[item]))
        reason = f"holds {'all' if share == 1 else percent(share)} of the test item in {name}"
        yield Proposal("test-overlap", "review", None, reason, records=found.record[pairs])


def _name(data: TrainingData, record: int) -> str:
    return name_of_record(data.index, int(data.records.firsts[record]))


def _fields_of(data: TrainingData, sources: Sequence[Source | None], records: I64) -> dict[int, Fields]:
    fields: dict[int, Fields] = {}
    for number, members in groups_of(data.records.source[records]):
        if source := sources[number]:
            own = records[members]
            fields.update(zip(own.tolist(), source.field_hashes(data.records.number[own]), strict=True))
    return fields


def _difference(fields: Mapping[int, Fields], records: list[int]) -> str:
    if not all(record in fields for record in records):
        return "the file is not at hand to compare its other fields"
    names = dict.fromkeys(name for record in records for name in fields[record])
    differing = [name for name in names if len({fields[record].get(name) for record in records}) > 1]
    return f"differs in {listed(differing)}"


def _aligned_sibling(
    source: Source, corpus: Sequence[Source | None], count_lines: Callable[[Path, int | None], int]
) -> str | None:
    """The name of a file beside the source's that has as many lines, and is not one of its parallel files.

    Any file may be parallel to plain text. For a table, it takes the same name or format; but the other
    tables of the corpus, which are often shards of one size, do not count.
    """
    own = {path.resolve() for path in source.paths}
    tables = {path.resolve() for other in corpus if other for path in other.paths}
    for origin in (part.origin for part in source.parts):
        if not isinstance(origin, File) or origin.members or not origin.path:
            continue
        suffix, stem = suffix_of(origin.path.name), uncompressed(origin.path.name).stem
        for other in sorted(origin.path.parent.iterdir()) if suffix not in _WITHOUT_LINES else ():
            other_suffix = suffix_of(other.name)
            if suffix in _SELF_CONTAINED and (
                other.resolve() in tables
                or (other_suffix != suffix and uncompressed(other.name).stem != stem)
            ):
                continue
            if other.is_file() and other.resolve() not in own and other_suffix not in _WITHOUT_LINES:
                lines = count_lines(origin.path, None)
                if count_lines(other, lines) == lines:
                    return other.name
    return None


def _count_lines(path: Path, limit: int | None) -> int:
    """The lines of a file, counted no further than just past `limit`; -1 if it cannot be read."""
    lines, last = 0, b"\n"
    try:
        with open_bytes(path, "rb") as file:
            while (limit is None or lines <= limit) and (chunk := file.read(_READ_BYTES)):
                lines, last = lines + chunk.count(b"\n"), chunk[-1:]
    except (OSError, EOFError):
        return -1
    return lines + (last != b"\n")
