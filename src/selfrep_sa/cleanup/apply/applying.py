"""Applying a plan: cleaned copies, a log of all that went, and a report to sign off."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack, cast

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.safe_output import sync
from selfrep_sa.base.threads import at_most_threads, in_background
from selfrep_sa.cleanup.apply.cleaned import Cleaned, FileChecksum
from selfrep_sa.cleanup.apply.destination import REPORT_HTML, REPORT_JSON, Destination, checksums
from selfrep_sa.cleanup.apply.file_editor import FileEditor
from selfrep_sa.cleanup.apply.job import Job
from selfrep_sa.cleanup.apply.recorded_fields import with_recorded_fields
from selfrep_sa.cleanup.apply.report import report_page
from selfrep_sa.cleanup.plan import CleanupPlan
from selfrep_sa.cleanup.plan_file import PLAN_CSV, PLAN_JSON, Decisions
from selfrep_sa.cleanup.planned_sources import in_planned_order
from selfrep_sa.corpus.formats.memory import has_splits
from selfrep_sa.corpus.locations.files import File
from selfrep_sa.corpus.options import ALL_SPLITS, ReadOptions
from selfrep_sa.corpus.parts import Part
from selfrep_sa.corpus.rewriting.dataset_notes import Shrinkage
from selfrep_sa.corpus.rewriting.in_memory import Changed, rewrite_memory
from selfrep_sa.corpus.rewriting.writing import rewrite_file
from selfrep_sa.corpus.sources import Corpus, open_sources
from selfrep_sa.index.build.memory_budget import threads_within
from selfrep_sa.index.loading import existing_index
from selfrep_sa.views.json_output import to_json

_SYNCED_EARLY_BYTES = 16 << 20
"""A larger file goes to the disk while the text is being measured, and not only at the end."""


def apply_cleanup(
    corpus: Corpus,
    plan: CleanupPlan | str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    force: bool = False,
    memory: str | int | None = None,
    **reading: Unpack[ReadOptions],
) -> Cleaned:
    """Carry out the rows of a plan that are marked "cut". `corpus` itself is never changed.

    Args:
        corpus: The files, folders or data in memory that the plan was made for.
        plan: A plan, its plan.csv, or its folder.
        output: The folder for the cleaned files, the log and the report. Leave it out for data in memory,
            which comes back as `.data` of the result.
        force: Whether to replace files in `output` that were edited, or that came from other data.
        memory: The most memory to use for measuring the cleaned data, such as "8G".
        **reading: The data is read as it was for the plan, so these options need not be given again.

    Returns:
        What was removed, the counts before and after, and the worst of what remains.

    Raises:
        InputError: If the plan was made for other data, if a file cannot be written with nothing changed
            but the cuts, or if writing would replace the input or lose an earlier log.

    Example:
        >>> plan = selfrep_sa.plan_cleanup("data/train.jsonl")
        >>> cleaned = selfrep_sa.apply_cleanup("data/train.jsonl", plan, "cleaned")
        >>> cleaned.files, cleaned.totals_after.tokens < cleaned.totals_before.tokens
        (('cleaned/train.jsonl',), True)
    """
    decisions = Decisions.of(plan) if isinstance(plan, CleanupPlan) else Decisions.read(Path(plan))
    first = decisions.sources[0]
    if existing_index(corpus) is not None:
        raise InputError(f"an index holds only the text; apply the plan to {first.name} itself")
    given = {name: value for name, value in reading.items() if value is not None and name != "lists"}
    reading = cast(ReadOptions, first.reading | given)
    if first.format == 1:  # It knew no splits.
        reading["split"] = ALL_SPLITS
    sources = open_sources(corpus, reading)
    files = [part.origin for source in sources for part in source.parts if isinstance(part.origin, File)]
    if bool(files) == (output is None):
        raise InputError("name an output folder for files, and none for data in memory")
    if first.format == 1 and not files:
        sources = [with_recorded_fields(source, first) for source in sources]
    sources = in_planned_order(sources, decisions.sources)
    if first.format == 1:
        sources = [*map(with_recorded_fields, sources, decisions.sources)]
    with at_most_threads(threads_within(memory)):
        job = Job(decisions, sources, memory)
        job.find_tests(corpus, reading)
        if output is None:
            return _apply_in_memory(job, corpus)
        return _apply_to_files(
            job, Destination(output, files, reading, force=force), _plan_checksums(plan, decisions)
        )


def _apply_to_files(job: Job, destination: Destination, of_plan: list[FileChecksum]) -> Cleaned:
    with destination.writing():
        with destination.data_files() as (targets, log_file), in_background() as run_later:
            of_inputs = run_later(lambda: destination.inputs)

            def write(part: Part, editor: FileEditor) -> None:
                file = part.origin
                assert isinstance(file, File)
                copy, target = destination.copies[file], targets[file]
                target.parent.mkdir(parents=True, exist_ok=True)
                removed = rewrite_file(part, editor, target, same_columns=len(copy.files) > 1)
                if target.is_file() and file.size > _SYNCED_EARLY_BYTES:
                    sync(target)
                if len(editor.touched) and not file.members:
                    on_disk = file.size - (target.stat().st_size if target.exists() else 0)
                    loss = Shrinkage(len(editor.dropped), on_disk if removed is None else removed, on_disk)
                    copy.losses[copy.place_of(file)] = loss

            cleaned = job.run(write, log_file)
        cleaned = replace(
            cleaned,
            output=str(destination.folder.path),
            files=tuple(map(str, destination.outputs)),
            checksums=(*of_inputs(), *of_plan, *destination.output_checksums()),
        )
        destination.paths[REPORT_JSON].write_text(to_json(cleaned) + "\n", encoding="utf-8")
        destination.paths[REPORT_HTML].write_text(report_page(cleaned), "utf-8", "backslashreplace")
    return cleaned


def _apply_in_memory(job: Job, corpus: Any) -> Cleaned:
    changed: dict[str, Changed] = {}

    def write(part: Part, editor: FileEditor) -> None:
        changed[part.origin.name] = rewrite_memory(part, editor, job.decisions.checksum)

    cleaned = job.run(write, None)
    if has_splits(corpus):
        data = type(corpus)(
            {key: changed[str(key)].data if str(key) in changed else corpus[key] for key in corpus}
        )
    else:
        ((data, _),) = changed.values()
    inputs = [FileChecksum("input", source.name, None, source.checksum) for source in job.decisions.sources]
    return replace(
        cleaned,
        checksums=(*inputs, *_plan_checksums(job.decisions.plan, job.decisions)),
        data=data,
        list_records=partial(_all_records, [each.list_records for each in changed.values()]),
    )


def _all_records(lists: Sequence[Callable[[], list[Any]]]) -> list[Any]:
    return [record for list_records in lists for record in list_records()]


def _plan_checksums(plan: CleanupPlan | str | os.PathLike[str], decisions: Decisions) -> list[FileChecksum]:
    if isinstance(plan, CleanupPlan):
        return [FileChecksum("plan", "its rows and actions", None, decisions.checksum)]
    table = Path(plan, PLAN_CSV) if Path(plan).is_dir() else Path(plan)
    return [
        entry
        for path in (table, table.with_name(PLAN_JSON))
        for entry in checksums("plan", str(path), path, [path])
    ]
