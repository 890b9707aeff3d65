"""What a study still lacks, found without running anything."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from selfrep_sa.base.errors import InputError, require_extra
from selfrep_sa.corpus.documents import Documents
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.sources import open_sources
from selfrep_sa.models.run_records import TRAINING_RECORD, read_record
from selfrep_sa.studies.cells import Plan, plan_study
from selfrep_sa.views.result import Result


@dataclass(frozen=True)
class StudyCheck(Result):
    cells: int
    limited_cells: int
    to_finetune: int
    to_generate: int
    missing: tuple[str, ...]
    """Files that are absent or unreadable, and packages that are not installed. Hub names are not checked."""


def check_study(file: str | os.PathLike[str], output: str | os.PathLike[str] | None = None) -> StudyCheck:
    return check_plan(plan_study(Path(file), Path(output) if output else None))


def check_plan(plan: Plan) -> StudyCheck:
    recipes = [cell.recipe for cell in plan.cells if cell.recipe]
    untrained = {
        recipe.model
        for recipe in recipes
        if recipe.base and not read_record(Path(recipe.model, TRAINING_RECORD)).get("finished")
    }
    unwritten = sum(not cell.files[0].exists() for cell in plan.cells if cell.recipe)
    missing = [*_faults_of_datasets(plan)]
    for cell in plan.cells:
        if not cell.recipe:
            missing += [f"{cell}: {fault}" for fault in _faults(cell.files, cell.reading)]
    starts = dict.fromkeys(recipe.base or recipe.model for recipe in recipes)
    missing += [
        f"{model}: no such model folder" for model in starts if isinstance(model, Path) and not model.is_dir()
    ]
    if untrained or unwritten:
        try:
            require_extra("models", "torch", "transformers", "accelerate")
        except InputError as error:
            missing.append(str(error))
    limited = sum(cell.limited for cell in plan.cells)
    return StudyCheck(len(plan.cells) - limited, limited, len(untrained), unwritten, tuple(missing))


def first_batch(files: list[Path], reading: ReadOptions) -> tuple[Documents, ...]:
    batch = next((batch for source in open_sources(files, reading) for batch in source.batches()), None)
    if batch is None:
        raise InputError(f"{files[0]} has no records")
    return batch


def _faults_of_datasets(plan: Plan) -> Iterator[str]:
    learned = {cell.levels[1] for cell in plan.cells if cell.recipe and cell.recipe.base}
    for name, dataset in plan.file.datasets.items():
        faults = []
        for split in ("train", "validation", "test", "references"):
            if files := getattr(dataset, split):
                needs_pairs = split == "train" and name in learned
                faults += [
                    f"{name}, {split}: {fault}" for fault in _faults(files, dataset.reading, needs_pairs)
                ]
        if faults and dataset.source:
            faults[-1] += f"\n{name} comes from: {dataset.source}"
        yield from faults


def _faults(files: list[Path], reading: ReadOptions, needs_pairs: bool = False) -> Iterator[str]:
    try:
        if len(first_batch(files, reading)) < 2 and needs_pairs:
            yield f"{files[0]} needs inputs and targets to fine-tune on; name them as input_field and field"
    except (InputError, OSError) as error:
        yield str(error)
