"""Finding out what a study still lacks, without running anything."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from selfrep_sa.base.errors import InputError, require_extra
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.models.run_records import TRAINING_RECORD, read_record
from selfrep_sa.studies.datasets import has_pairs, split_reading
from selfrep_sa.studies.planning import StudyPlan, plan_study
from selfrep_sa.views.result import Result


@dataclass(frozen=True)
class StudyCheck(Result):
    """The work that a study has left to do, and what stands in its way.

    Attributes:
        cells: The number of cells, without the human summaries.
        limited_cells: How many of them are run again under a length limit.
        to_finetune: The number of models that are still to be fine-tuned.
        to_generate: The number of sets of summaries that are still to be generated.
        missing: A sentence for each file that is absent or unreadable, and each package that is not
            installed. Names on the hub are not checked.
    """

    cells: int
    limited_cells: int
    to_finetune: int
    to_generate: int
    missing: tuple[str, ...]


def check_study(file: str | os.PathLike[str], output: str | os.PathLike[str] | None = None) -> StudyCheck:
    """Count the work that a study has left, and list what is missing. Nothing is run or written.

    Args:
        file: The study's TOML file.
        output: The folder of its results. By default that is `FILE-results`, beside the file.

    Returns:
        The counts, and the missing files and packages.

    Raises:
        InputError: If the file is not a valid study.

    Example:
        >>> import pathlib
        >>> _ = pathlib.Path("check.toml").write_text('''
        ... datasets.News.references = "data/references.txt"
        ... cells = [{ architecture = "A", train = "News", test = "News", output = "data/summaries.txt" }]
        ... ''')
        >>> selfrep_sa.check_study("check.toml").missing
        ()
    """
    return check_plan(plan_study(Path(file), Path(output) if output else None))


def check_plan(plan: StudyPlan) -> StudyCheck:
    models = [cell.made_by for cell in plan.cells if cell.made_by]
    untrained = {
        made_by.model
        for made_by in models
        if made_by.base and not read_record(Path(made_by.model, TRAINING_RECORD)).get("finished")
    }
    unwritten = sum(not cell.files[0].exists() for cell in plan.cells if cell.made_by)
    missing = [*_dataset_problems(plan)]
    for cell in plan.cells:
        if not cell.made_by:
            missing += [f"{cell}: {problem}" for problem in _problems(cell.files, cell.reading.copy)]
    starts = dict.fromkeys(made_by.base or made_by.model for made_by in models)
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


def _dataset_problems(plan: StudyPlan) -> Iterator[str]:
    learned = {cell.levels[1] for cell in plan.cells if cell.made_by and cell.made_by.base}
    for name, dataset in plan.file.datasets.items():
        problems = []
        for key in ("train", "validation", "test", "references"):
            if files := getattr(dataset, key):
                found = _problems(
                    files, partial(split_reading, dataset, key), key == "train" and name in learned
                )
                problems += [f"{name}, {key}: {problem}" for problem in found]
        if problems and dataset.source:
            problems[-1] += f"\n{name} comes from: {dataset.source}"
        yield from problems


def _problems(
    files: list[Path], reading: Callable[[], ReadOptions], needs_pairs: bool = False
) -> Iterator[str]:
    """Choosing the options opens the files too, so it is done here, where a failure becomes a sentence."""
    try:
        if not has_pairs(files, reading()) and needs_pairs:
            yield f"{files[0]} needs inputs and targets to fine-tune on; name them as input_field and field"
    except (InputError, OSError) as error:
        yield str(error)
