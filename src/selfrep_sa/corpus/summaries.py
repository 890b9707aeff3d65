"""One system's summaries or answers in memory, with their inputs and holders."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import I64, offsets_of
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.limits import total_memory
from selfrep_sa.base.progress import notes
from selfrep_sa.corpus.conversations import as_lines, preceding_text
from selfrep_sa.corpus.documents import Documents
from selfrep_sa.corpus.formats.memory import UNNAMED
from selfrep_sa.corpus.input_warnings import note_oddities
from selfrep_sa.corpus.layouts.places import Purpose
from selfrep_sa.corpus.locations.files import ROLE_SUFFIXES, uncompressed
from selfrep_sa.corpus.options import NO_FIELD, ReadOptions, for_other_files
from selfrep_sa.corpus.parallel_files import is_blank, record_starts, unequal_lengths
from selfrep_sa.corpus.parts import Part, PartBatch
from selfrep_sa.corpus.sources import Corpus, open_sources
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.text.interning import number_equal
from selfrep_sa.text.texts import Texts

_MEMORY_PER_BYTE = 10


@dataclass(frozen=True, eq=False)
class SummarySet:
    """The outputs of one system, or the references for them.

    Attributes:
        name: A short name, from the file's.
        documents: Every summary, blank ones too. In a conversation, each turn of the assistant is one.
        inputs: The input of each summary, if there are inputs. That of a turn is all that precedes it.
        holders: For each summary, a number that it shares with those of the same input or conversation.
            They are numbered from 0 in order of first appearance.
        read: What was read.
    """

    name: str
    documents: Documents
    inputs: Texts | None
    holders: I64
    read: WhatWasRead = field(default_factory=WhatWasRead)


class _Outputs(NamedTuple):
    documents: Documents
    inputs: Texts | None
    """For each document."""
    asked: Texts | None
    """For each record, what makes it one holder with others: its `--input-id`, or else all of its inputs."""


def read_summaries(
    summaries: Corpus,
    *,
    inputs: Corpus | None = None,
    reading: ReadOptions | None = None,
    prefer_reference: bool = False,
) -> SummarySet:
    """Read one system's summaries. `inputs` takes the place of any input field that they have.

    With `prefer_reference`, a table that has both generated and reference summaries gives the latter, one
    that lacks a named field falls back on the usual names, and answers that are labelled as bad are blank.
    """
    reading = for_other_files(reading or {}) if prefer_reference else reading or {}
    sources = open_sources(summaries, reading)
    size = sum(source.size for source in sources)
    _refuse_huge(sources[0].name, size, "store it with `selfrep index`, and give the index instead")
    purpose: Purpose = "references" if prefer_reference else "summaries"
    (documents, texts, asked), read = _read([source.parts[-1] for source in sources], purpose, inputs is None)
    starts = record_starts(documents.records)
    record_of = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    given = None
    if inputs is not None:
        given = [source.parts[0] for source in open_sources(inputs, for_other_files(reading))]
    elif all(len(source.parts) > 1 for source in sources):
        given = [source.parts[0] for source in sources]
    if given is not None:
        found, inputs_read = _read(given, "inputs", False)
        texts = _aligned(_named(documents, purpose), starts, _named(found.documents, "inputs"))
        asked = texts if asked is None or reading.get("input_id") is None else asked
        texts = texts if len(texts) == len(documents) else texts.take(record_of)
        names = tuple(name for names in inputs_read.fields.values() for name in names)
        inputs_read = replace(
            inputs_read, layout=read.layout, fields={"input": names}, id_field=None, metadata=()
        )
        read = WhatWasRead.merged([read, inputs_read])
    holders = _holders(documents, asked, starts, reading, read.id_field)[record_of]
    if prefer_reference and documents.rejected is not None:
        kept = (text * (not bad) for text, bad in zip(documents.texts, documents.rejected, strict=True))
        documents = replace(documents, texts=Texts.of(kept))
        read = replace(read, left_out=(*read.left_out, "the answers that are labelled as bad"))
    read = replace(read, warnings=(*read.warnings, *note_oddities(documents)))
    return SummarySet(_short_name(documents.file), documents, texts, holders, read)


def has_references(summaries: Corpus, reading: ReadOptions) -> bool:
    """Whether a file of outputs holds gold answers beside them, which `prefer_reference` would read."""
    return open_sources(summaries, reading)[0].parts[-1].open("summaries")[1].references is not None


def fits_in_memory(text_bytes: int) -> bool:
    """Whether so much text can be analysed without a stored index."""
    return text_bytes * _MEMORY_PER_BYTE <= total_memory()


def _refuse_huge(name: str, size: int, remedy: str) -> None:
    if not fits_in_memory(size):
        raise InputError(
            f"{name}: {size / 1e9:,.1f} GB is too much to analyse in memory (the limit here is "
            f"{total_memory() / _MEMORY_PER_BYTE / 1e9:,.1f} GB); {remedy}"
        )


def _read(parts: Sequence[Part], purpose: Purpose, with_inputs: bool) -> tuple[_Outputs, WhatWasRead]:
    """Several files are one set, whose records are numbered straight through."""
    if not with_inputs and purpose != "inputs":
        parts = [Part(part.origin, part.role, {**part.reading, "input_field": NO_FIELD}) for part in parts]
    batches: list[_Outputs] = []
    input_bytes = 0
    for part in parts:
        for batch in part.record_batches(purpose):
            batches.append(_inputs_of(batch) if purpose == "inputs" else _outputs_of(batch, input_bytes))
            input_bytes += 0 if batches[-1].inputs is None else len(batches[-1].inputs.data)
    read = WhatWasRead.merged(part.what_was_read(purpose) for part in parts)
    name = parts[0].origin.name if len(parts) == 1 else _common_folder(part.origin.name for part in parts)
    if not batches:
        return _Outputs(
            Documents(name, "text", "text", Texts.of([]), np.zeros(0, np.int64)), None, None
        ), read
    documents = replace(Documents.concatenate([batch.documents for batch in batches]), file=name)
    if len(parts) > 1:
        firsts = [np.diff(batch.documents.records, prepend=0) != 0 for batch in batches]
        documents = replace(documents, records=np.cumsum(np.concatenate(firsts)))
    inputs = _joined([batch.inputs for batch in batches])
    if all(batch.asked is batch.inputs for batch in batches):
        return _Outputs(documents, inputs, inputs), read
    return _Outputs(documents, inputs, _joined([batch.asked for batch in batches])), read


def _outputs_of(batch: PartBatch, input_bytes: int) -> _Outputs:
    """The targets of a batch in reading order. `input_bytes` is the size of the earlier batches' inputs."""
    *others, targets = batch.documents
    if batch.layout.has_turns:
        others = [each for each in batch.documents if each.role != "target"]
        targets = _in_reading_order([each for each in batch.documents if each.role == "target"])
    inputs = asked = None
    if len(others) == 1 and not batch.layout.has_turns and len(others[0]) == len(targets):
        inputs = asked = others[0].texts
    elif others:
        from selfrep_sa.text.gather import gather_spans

        transcript, starts, ends = preceding_text(others, targets)
        remedy = (
            "the input of each turn is all that precedes it, so pass --input-field none to go without inputs"
        )
        _refuse_huge(targets.file, input_bytes + int((ends - starts).sum()), remedy)
        inputs = Texts(*gather_spans(transcript.data, starts, ends))
        asked = _by_record(others, batch.records.rows.records)
    if batch.layout.input_id is not None:
        asked = batch.records.texts(batch.layout.input_id)[0]
    return _Outputs(targets, inputs, asked)


def _inputs_of(batch: PartBatch) -> _Outputs:
    """One document for each record: all of its inputs."""
    found, records = batch.documents, batch.records.rows.records
    if len(found) == 1 and len(found[0]) == len(records):
        return _Outputs(found[0], None, None)
    every = _in_reading_order(found)
    firsts = every.take(record_starts(every.records)[:-1])
    return _Outputs(replace(firsts, texts=_by_record(found, records)), None, None)


def _in_reading_order(fields: Sequence[Documents]) -> Documents:
    every = Documents.concatenate(fields)
    if len(fields) == 1:
        return every
    return every.take(np.lexsort((every.records,) if every.turns is None else (every.turns, every.records)))


def _by_record(fields: Sequence[Documents], records: I64) -> Texts:
    """For each record, its documents as lines of one text."""
    every = _in_reading_order([replace(documents, ids=None, metadata={}) for documents in fields])
    lines = as_lines(every.texts)
    offsets = lines.offsets[np.append(np.searchsorted(every.records, records), len(every))]
    filled = np.diff(offsets) > 0
    return Texts(np.delete(lines.data, offsets[1:][filled] - 1), offsets - offsets_of(filled))


def _joined(parts: list[Texts | None]) -> Texts | None:
    present = [part for part in parts if part is not None]
    return Texts.concatenate(present) if len(present) == len(parts) else None


def _named(documents: Documents, argument: str) -> Documents:
    """Data in memory has no name of its own, so errors call it by the argument that it was given as."""
    return replace(documents, file=f"`{argument}`") if documents.file == UNNAMED else documents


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


def _holders(
    documents: Documents, asked: Texts | None, starts: I64, reading: ReadOptions, id_field: str | None
) -> I64:
    """A number for each record."""
    alone = np.arange(len(starts) - 1)
    if reading.get("input_id") == NO_FIELD:
        return alone
    if asked is not None:
        holders = number_equal(asked)
        if len(holders) and holders.max() + 1 < len(holders):
            notes.info(
                f"{documents.file}: {len(holders):,} records are for {holders.max() + 1:,} different inputs; "
                "summaries of one input do not count as repeating each other."
            )
        return holders
    if documents.ids is not None:
        ids = documents.ids if len(alone) == len(documents) else documents.ids.take(starts[:-1])
        for row in np.flatnonzero(number_equal(ids) != alone)[:1]:
            option = f"--input-id {shlex.quote(id_field)}" if id_field else "--inputs"
            raise InputError(
                f"{documents.file}, record {documents.records[starts[row]]}: the id {ids[row]!r} "
                f"is repeated; pass {option} if such records summarize one input, "
                "or --input-id none to count each by itself"
            )
    return alone


def _common_folder(names: Iterable[str]) -> str:
    folders = [Path(name).parent for name in names]
    above = (folder for folder in (folders[0], *folders[0].parents))
    return str(next((top for top in above if all(folder.is_relative_to(top) for folder in folders)), "files"))


def _short_name(file: str) -> str:
    path = uncompressed(file)
    return (path.name if path.suffix in ROLE_SUFFIXES else path.stem) or Path(file).resolve().name
