"""Applying a plan: cleaned copies, a log of all that went, and the scores before and after."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from selfrep_sa.base import progress
from selfrep_sa.base.arrays import I64, is_among
from selfrep_sa.base.errors import InputError
from selfrep_sa.cleanup.apply.cutting import cut_value
from selfrep_sa.cleanup.apply.destination import Destination
from selfrep_sa.cleanup.apply.editing import Editor, Log, Places, Skipped, spans_by_item
from selfrep_sa.cleanup.find.dataset import leading_records
from selfrep_sa.cleanup.plan import CleanupPlan, PlannedSource
from selfrep_sa.cleanup.plan_file import Decisions
from selfrep_sa.cleanup.planned_sources import in_planned_order, planned_reading
from selfrep_sa.corpus.documents import ROLES, Documents, Role
from selfrep_sa.corpus.files import File
from selfrep_sa.corpus.formats.memory import Memory
from selfrep_sa.corpus.formats.table import Table, with_values
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.sources import Corpus, Source, open_sources
from selfrep_sa.index.loading import existing_index
from selfrep_sa.scoring.scores import Score, score
from selfrep_sa.views.result import NOT_IN_JSON, Result

SCORED_BYTES = 8 << 20


@dataclass(frozen=True)
class Cleaned(Result):
    files: tuple[str, ...]
    cuts: int
    characters_cut: int
    records_dropped: int
    skipped: tuple[Skipped, ...]
    undecided: int
    """Rows left at `review`, and so not applied."""
    scored_role: Role
    scored_every: int
    """The scores are of every record, or for a large corpus of one in so many."""
    before: Score | None
    after: Score | None
    records: list[Any] = field(default_factory=list, repr=False, metadata=NOT_IN_JSON)
    """For data in memory: the cleaned texts or records."""
    removed: list[dict[str, Any]] = field(default_factory=list, repr=False, metadata=NOT_IN_JSON)
    """For data in memory: what removed.jsonl would hold."""


def apply_cleanup(
    corpus: Corpus,
    plan: CleanupPlan | str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    force: bool = False,
    **reading: Unpack[ReadOptions],
) -> Cleaned:
    """Carry out the rows marked `cut` in a plan, or in its plan.csv. `corpus` itself is never changed.

    Files are written to the folder `output`, with removed.jsonl; data in memory comes back as `.records`.
    The data is read as it was for the plan, so its options need not be given again.
    """
    decisions = Decisions.of(plan) if isinstance(plan, CleanupPlan) else Decisions.read(Path(plan))
    if existing_index(corpus) is not None:
        raise InputError(
            f"an index holds only the text; apply the plan to {decisions.sources[0].name} itself"
        )
    planned = planned_reading(decisions.sources[0])
    sources = open_sources(corpus, {**planned, **reading, "lists": planned.get("lists")})
    files = [part.origin for source in sources for part in source.parts if isinstance(part.origin, File)]
    if bool(files) == (output is None):
        raise InputError("name an output folder for files, and none for data in memory")
    sources = in_planned_order(sources, decisions.sources)
    job = _Job(decisions, sources)
    if output is None:
        log = Log(decisions, None)
        ((_, editor),) = job.editors(log)
        return job.result((), log, _edited_records(editor))
    destination = Destination(output, files, force=force)
    with (
        destination.writing() as (paths, removed),
        removed.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
        progress.task("Writing cleaned files", len(files)) as advance,
    ):
        log = Log(decisions, file)
        for table, editor in job.editors(log):
            assert isinstance(editor.part.origin, File)
            table.rewrite(paths[editor.part.origin], editor.touched, editor)
            advance(1)
    return job.result(destination.paths, log, [])


class _Job:
    """Reads each source before it is rewritten: to pair parallel records, and to sample for the scores."""

    def __init__(self, decisions: Decisions, sources: Sequence[Source]):
        self._decisions = decisions
        self._sources = sources
        self._places = Places(decisions)
        fields = (field for source in decisions.sources for field in source.fields)
        sizes = sum((Counter({field.role: field.text_bytes}) for field in fields), Counter[Role]())
        self._role: Role = "target" if sizes["target"] else "text" if sizes["text"] else "input"
        self._every = sizes[self._role] // SCORED_BYTES + 1
        self._before: list[str] = []
        self._after: list[str] = []
        self._dropped = 0

    def editors(self, log: Log) -> Iterator[tuple[Table, Editor]]:
        for number, (source, planned) in enumerate(zip(self._sources, self._decisions.sources, strict=True)):
            spans = {role: self._places.spans(number, role) for role in ROLES}
            drops, ids = self._read(source, planned, spans, self._places.drops(number))
            self._dropped += len(drops[source.parts[0].origin.name])
            for part in source.parts:
                table, layout = part.open("corpus")
                yield table, Editor(part, layout, spans, drops[part.origin.name], ids[part.origin.name], log)

    def result(self, paths: Sequence[Path], log: Log, records: list[Any]) -> Cleaned:
        with progress.task("Scoring before and after"):
            before, after = (score(texts) if texts else None for texts in (self._before, self._after))
        return Cleaned(
            tuple(map(str, paths)),
            log.cuts,
            log.characters,
            self._dropped,
            tuple(log.skipped),
            self._decisions.undecided,
            self._role,
            self._every,
            before,
            after,
            records,
            log.entries,
        )

    def _read(
        self, source: Source, planned: PlannedSource, spans: dict[Role, I64], leading_drops: dict[int, int]
    ) -> tuple[dict[str, dict[int, int]], dict[str, dict[int, str]]]:
        """By each file's own record numbers: the row that drops a record, and the ids of those edited."""
        drops: dict[str, dict[int, int]] = {part.origin.name: {} for part in source.parts}
        ids: dict[str, dict[int, str]] = {part.origin.name: {} for part in source.parts}
        dropped = np.array(sorted(leading_drops), np.int64)
        for batch in source.batches():
            _refuse_other_fields(batch, planned)
            for documents, leading in zip(batch, leading_records(batch), strict=True):
                going = is_among(leading, dropped)
                for record, lead in zip(
                    documents.records[going].tolist(), leading[going].tolist(), strict=True
                ):
                    drops[documents.file][record] = leading_drops[lead]
                cut = is_among(documents.records, spans[documents.role][:, 0])
                if documents.ids is not None:
                    edited = np.flatnonzero(going | cut)
                    ids[documents.file].update(
                        zip(documents.records[edited].tolist(), documents.ids.take(edited), strict=True)
                    )
                if documents.role == self._role:
                    self._sample(documents, spans[self._role], going.tolist(), cut.tolist())
        return drops, ids

    def _sample(self, documents: Documents, spans: I64, going: list[bool], cut: list[bool]) -> None:
        rows = np.flatnonzero(
            ((documents.records - 1) % self._every == 0) & (documents.texts.lengths <= SCORED_BYTES)
        )
        items: Counter[int] = Counter()
        for row, record, text in zip(
            rows.tolist(), documents.records[rows].tolist(), documents.texts.take(rows), strict=True
        ):
            if not text.strip():
                continue
            self._before.append(text)
            if cut[row]:
                text, _ = cut_value(text, spans_by_item(spans, record).get(items[record], []))
                items[record] += 1
            if not going[row]:
                self._after.append(text)


def _refuse_other_fields(batch: tuple[Documents, ...], planned: PlannedSource) -> None:
    named = {field.role: field.name for field in planned.fields if field.name}
    if not {documents.role: documents.field for documents in batch}.items() >= named.items():
        fields = " and ".join(f"{name!r} as {role}" for role, name in named.items())
        raise InputError(
            f"the plan was made for {fields} in {planned.name}; give the same role prefixes and no fields"
        )


def _edited_records(editor: Editor) -> list[Any]:
    assert isinstance(editor.part.origin, Memory)
    data, touched = editor.part.origin.data, set(editor.touched.tolist())
    records = data if isinstance(data, list) else data.to_pylist()
    edits = (
        (record, editor(number, record) if number in touched else {})
        for number, record in enumerate(records, 1)
    )
    return [with_values(record, values) for record, values in edits if values is not None]
