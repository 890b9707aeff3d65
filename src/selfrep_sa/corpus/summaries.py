"""A set of summaries in memory, with their inputs and holders."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from selfrep_sa.base.arrays import I64
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.progress import notes
from selfrep_sa.corpus.documents import Documents
from selfrep_sa.corpus.fields import Purpose, field_name
from selfrep_sa.corpus.files import ROLE_SUFFIXES, uncompressed
from selfrep_sa.corpus.input_warnings import note_oddities
from selfrep_sa.corpus.options import NO_FIELD, ReadOptions, for_other_files
from selfrep_sa.corpus.parallel_files import is_blank, record_starts, unequal_lengths
from selfrep_sa.corpus.sources import Corpus, Part, Source, open_sources
from selfrep_sa.text.texts import Texts

_MEMORY_A_BYTE = 10


@dataclass(frozen=True, eq=False)
class SummarySet:
    name: str
    documents: Documents
    """Every summary, blank ones too."""
    inputs: Texts | None
    """Row for row."""
    holders: I64
    """Equal for summaries of one input; numbered from 0 in order of first appearance."""


@dataclass(frozen=True, eq=False)
class _Read:
    """`inputs` and `input_ids` have a row a record; `documents` may have several."""

    documents: Documents
    inputs: Texts | None
    input_ids: Texts | None
    id_field: str | None


def read_summaries(
    summaries: Corpus,
    *,
    inputs: Corpus | None = None,
    reading: ReadOptions | None = None,
    prefer_reference: bool = False,
) -> SummarySet:
    """Read one system's summaries. `inputs` takes the place of any input field that they have.

    With `prefer_reference`, a table that has both generated and reference summaries gives the latter, and one
    that lacks a named field falls back on the usual names.
    """
    reading = for_other_files(reading or {}) if prefer_reference else reading or {}
    sources = open_sources(summaries, reading if inputs is None else {**reading, "input_field": NO_FIELD})
    _refuse_huge(sources)
    own = _read([source.parts[-1] for source in sources], "references" if prefer_reference else "summaries")
    documents, texts = own.documents, own.inputs
    starts = record_starts(documents.records)
    given = None
    if inputs is not None:
        given = [source.parts[0] for source in open_sources(inputs, for_other_files(reading))]
    elif all(len(source.parts) > 1 for source in sources):
        given = [source.parts[0] for source in sources]
    if given is not None:
        texts = _aligned(documents, starts, _read(given, "inputs").documents)
    holders = _holders(own, texts, starts, reading)
    if len(holders) < len(documents):
        rows = np.repeat(np.arange(len(holders)), np.diff(starts))
        holders, texts = holders[rows], None if texts is None else texts.take(rows)
    note_oddities(documents)
    return SummarySet(_short_name(documents.file), documents, texts, holders)


def _refuse_huge(sources: Sequence[Source]) -> None:
    size, most = sum(source.size for source in sources), _memory_bytes() // _MEMORY_A_BYTE
    if size > most:
        raise InputError(
            f"{sources[0].name}: {size / 1e9:,.1f} GB is too much to analyse in memory (the limit here is "
            f"{most / 1e9:,.1f} GB); store it with `selfrep index`, and give the index instead"
        )


def _memory_bytes() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _read(parts: Sequence[Part], purpose: Purpose) -> _Read:
    batches, inputs, input_ids, id_field = [], [], [], None
    for part in parts:
        table, layout = part.open(purpose)
        id_field = field_name(layout.id) if layout.id else None
        for rows in table.rows(layout.fields):
            *source, documents = part.documents(rows, layout)
            batches.append(documents)
            inputs.append(source[0].texts if source else None)
            input_ids.append(
                None if layout.input_id is None else part.texts(rows, layout.input_id, "join")[0]
            )
    name = parts[0].origin.name if len(parts) == 1 else _common_folder(part.origin.name for part in parts)
    if not sum(map(len, batches)):
        return _Read(Documents(name, "text", "text", Texts.of([]), np.zeros(0, np.int64)), None, None, None)
    records = np.concatenate([batch.records for batch in batches])
    if len(parts) > 1:
        records = np.cumsum(np.concatenate([np.diff(batch.records, prepend=0) != 0 for batch in batches]))
    texts = Texts.concatenate([batch.texts for batch in batches])
    ids = _joined([batch.ids for batch in batches])
    documents = replace(batches[0], file=name, texts=texts, records=records, ids=ids)
    return _Read(documents, _joined(inputs), _joined(input_ids), id_field)


def _joined(parts: list[Texts | None]) -> Texts | None:
    present = [part for part in parts if part is not None]
    return Texts.concatenate(present) if len(present) == len(parts) else None


def _aligned(summaries: Documents, starts: I64, inputs: Documents) -> Texts:
    """An input for each record of the summaries: by id if both have the same ids, else by position."""
    count = len(starts) - 1
    shared = min(count, len(inputs))
    if not is_blank(summaries.slice(starts[shared], len(summaries))) or not is_blank(
        inputs.slice(shared, len(inputs))
    ):
        raise unequal_lengths([summaries.file, inputs.file], [count, len(inputs)])
    texts = Texts.concatenate([inputs.texts.slice(0, shared), Texts.of([""] * (count - shared))])
    if summaries.ids is None or inputs.ids is None:
        return texts
    ours, theirs = [summaries.ids[start] for start in starts[:shared]], list(inputs.ids)[:shared]
    if ours == theirs:
        return texts
    rows = {id: row for row, id in enumerate(theirs)}
    if rows.keys().isdisjoint(ours):
        notes.warning(f"{summaries.file} and {inputs.file} share no ids, so they are paired by position.")
        return texts
    if len(rows) == shared and rows.keys() >= set(ours):
        notes.info(f"{summaries.file} and {inputs.file} are in different orders, so they are paired by id.")
        return texts.take(np.array([*(rows[id] for id in ours), *range(shared, count)]))
    row = next((row for row, id in enumerate(ours) if id not in rows), None)
    row = next(row for row in range(shared) if ours[row] != theirs[row]) if row is None else row
    raise InputError(
        f"{summaries.file}, record {summaries.records[starts[row]]}: the id {ours[row]!r} "
        f"has no single match in {inputs.file}; give the inputs of these summaries, "
        "or pass --id-field none to pair them by position"
    )


def _holders(own: _Read, inputs: Texts | None, starts: I64, reading: ReadOptions) -> I64:
    """A number for each record."""
    documents, alone = own.documents, np.arange(len(starts) - 1)
    if reading.get("input_id") == NO_FIELD:
        return alone
    shared = inputs if own.input_ids is None else own.input_ids
    if shared is not None:
        holders = _number_equal(shared)
        if len(holders) and holders.max() + 1 < len(holders):
            notes.info(
                f"{documents.file}: {len(holders):,} records are for {holders.max() + 1:,} different inputs; "
                "summaries of one input do not count as repeating each other."
            )
        return holders
    if documents.ids is not None:
        ids = documents.ids if len(alone) == len(documents) else documents.ids.take(starts[:-1])
        for row in np.flatnonzero(_number_equal(ids) != alone)[:1]:
            field = f"--input-id {own.id_field}" if own.id_field else "--inputs"
            raise InputError(
                f"{documents.file}, record {documents.records[starts[row]]}: the id {ids[row]!r} "
                f"is repeated; pass {field} if such records summarize one input, "
                "or --input-id none to count each by itself"
            )
    return alone


def _number_equal(texts: Texts) -> I64:
    """Number texts by first appearance. Blank ones say nothing, so each gets a number of its own."""
    data = texts.data.tobytes()
    keys = (
        data[start:end].strip() or row for row, (start, end) in enumerate(pairwise(texts.offsets.tolist()))
    )
    numbers: dict[bytes | int, int] = {}
    return np.fromiter((numbers.setdefault(key, len(numbers)) for key in keys), np.int64, len(texts))


def _common_folder(names: Iterable[str]) -> str:
    folders = [Path(name).parent for name in names]
    above = (folder for folder in (folders[0], *folders[0].parents))
    return str(next((top for top in above if all(folder.is_relative_to(top) for folder in folders)), "files"))


def _short_name(file: str) -> str:
    path = uncompressed(file)
    return (path.name if path.suffix in ROLE_SUFFIXES else path.stem) or Path(file).resolve().name
