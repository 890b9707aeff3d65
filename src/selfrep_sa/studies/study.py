"""The paper's experiment: each architecture is trained on each dataset, tested on each, and scored."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.progress import notes, task
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.summaries import read_summaries
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.models.finetuning import finetune
from selfrep_sa.models.generation import generate
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.scoring.scores import score_collection
from selfrep_sa.studies.check import check_plan
from selfrep_sa.studies.datasets import dataset_size, has_pairs, split_reading
from selfrep_sa.studies.equal_size import AtEqualSize, sampled_at
from selfrep_sa.studies.planning import Levels, PlannedCell, StudyPlan, plan_study
from selfrep_sa.studies.regression import Regression, fit_cells
from selfrep_sa.studies.regression_rows import HUMAN, CellRows
from selfrep_sa.studies.results import SampledRepeat, Study, StudyCell
from selfrep_sa.studies.sample_phrases import SAMPLE_SIZE, leading_phrases, sample_frequent_repeats
from selfrep_sa.studies.toml_file import Dataset
from selfrep_sa.text.texts import encode

_LEADING_PHRASES = 5

Loaders = dict[tuple[Levels, bool], Callable[[], Collection]]
"""How to read each cell, by its levels and whether it is length-limited. Memory holds one cell at a time."""


def study(
    file: str | os.PathLike[str], output: str | os.PathLike[str] | None = None, *, force: bool = False
) -> Study:
    """Run the study that a TOML file describes. Work that an earlier run finished is reused.

    Args:
        file: The study's datasets, architectures and cells.
        output: The folder for models and summaries. By default that is `FILE-results`, beside the file.
        force: Whether to redo work that was done with other data or settings.

    Returns:
        The scores of every cell, and the regression over them. `save_study` writes their tables.

    Raises:
        InputError: If the file is not a valid study, if data or a package is missing, or if finished work has
            other settings and `force` is not set.

    Example:
        >>> import pathlib
        >>> _ = pathlib.Path("small.toml").write_text('''
        ... datasets.News.references = "data/references.txt"
        ... cells = [{ architecture = "A", train = "News", test = "News", output = "data/summaries.txt" }]
        ... ''')
        >>> [cell.architecture for cell in selfrep_sa.study("small.toml").cells]
        ['Human', 'A']
    """
    plan = plan_study(Path(file), Path(output) if output else None)
    if missing := check_plan(plan).missing:
        raise InputError("\n".join([f"{file} cannot be run yet:", *missing]))
    _make_summaries(plan, force)
    loaders = _loaders(plan)
    measured, sample = _measure(plan, loaders)
    cells = tuple(_at_equal_size(plan, loaders, [cell for cell in measured if not cell.limited]))
    reruns = {cell.levels: cell for cell in measured if cell.limited}
    limited_cells = tuple(reruns.get(cell.levels, cell) for cell in cells) if reruns else ()
    datasets = tuple(dataset_size(name, dataset) for name, dataset in plan.file.datasets.items())
    read = [
        *(read for dataset in datasets for read in dataset.read.values()),
        *(c.scores.read for c in measured),
    ]
    return Study(
        plan.file.title,
        plan.file.seed,
        datasets,
        cells,
        limited_cells,
        _fit(plan, cells),
        _fit(plan, limited_cells) if reruns else None,
        sample,
        WhatWasRead.merged(read),
    )


def _make_summaries(plan: StudyPlan, force: bool) -> None:
    trained = set()
    for number, cell in enumerate(plan.cells, 1):
        if (settings := cell.made_by) is None:
            continue
        notes.info(f"Cell {number} of {len(plan.cells)}: {cell}.")
        train, test = (plan.file.datasets[name] for name in cell.levels[1:])
        if settings.base and settings.model not in trained:
            reading = split_reading(train, "train")
            finetune(
                settings.base, train.train or [], settings.model, settings.training, force=force, **reading
            )
            trained.add(settings.model)
        reading = split_reading(test, "test")
        generate(settings.model, test.test or [], cell.files[0], settings.decoding, force=force, **reading)


def _loaders(plan: StudyPlan) -> Loaders:
    loaders: Loaders = {}
    for name, dataset in plan.file.datasets.items():
        if dataset.references or (dataset.test and has_pairs(dataset.test, split_reading(dataset, "test"))):
            loaders[(HUMAN, name, name), False] = partial(_references, dataset)
    for cell in plan.cells:
        loaders[cell.levels, cell.limited] = partial(_summaries, cell, plan.file.datasets[cell.levels[2]])
    return loaders


def _references(dataset: Dataset) -> Collection:
    files, inputs = (dataset.references, dataset.test) if dataset.references else (dataset.test or [], None)
    reading = split_reading(dataset, "references" if dataset.references else "test")
    return Collection.of_summaries(
        read_summaries(files, inputs=inputs, reading=reading, prefer_reference=True)
    )


def _summaries(cell: PlannedCell, test: Dataset) -> Collection:
    """Generated files carry their inputs. Existing summaries take theirs from the test set."""
    if cell.made_by or not test.test:
        return Collection.load(cell.files, reading=cell.reading)
    for_inputs = split_reading(test, "test")
    reading: ReadOptions = {"input_field": for_inputs.get("input_field"), "split": for_inputs.get("split")}
    return Collection.load(cell.files, test.test, reading={**cell.reading, **reading})


def _measure(plan: StudyPlan, loaders: Loaders) -> tuple[list[StudyCell], tuple[SampledRepeat, ...]]:
    """Score every cell, and sample the frequent repeats of the systems' cells."""
    cells, keyed = [], []
    with task("Scoring", len(loaders)) as advance:
        for (levels, limited), load in loaders.items():
            collection, shown = load(), not limited and levels[0] != HUMAN
            scores = score_collection(collection)
            cells.append(
                StudyCell(
                    *levels, limited, scores, leading_phrases(collection, _LEADING_PHRASES) if shown else ()
                )
            )
            if shown:
                keyed += [
                    (key, SampledRepeat(*levels, repeat.phrase, repeat.documents, scores.holders))
                    for key, repeat in sample_frequent_repeats(collection, _random(plan, levels))
                ]
            advance(1)
    return cells, tuple(repeat for _, repeat in sorted(keyed, key=lambda pair: pair[0])[:SAMPLE_SIZE])


def _at_equal_size(plan: StudyPlan, loaders: Loaders, cells: list[StudyCell]) -> Iterator[StudyCell]:
    """The smallest size is known only now, so the larger cells are read a second time."""
    size = min(cell.scores.documents for cell in cells)
    with task("Scoring at equal size", len(cells)) as advance:
        for cell in cells:
            if cell.scores.documents == size:
                matched = AtEqualSize.of(cell.scores.per_summary.repetition, size)
            else:
                matched = sampled_at(loaders[cell.levels, False](), size, _random(plan, cell.levels))
            yield replace(cell, equal_size=matched)
            advance(1)


def _random(plan: StudyPlan, levels: Levels) -> np.random.Generator:
    """Each cell has its own random numbers, so adding a cell does not change what the others draw."""
    return np.random.default_rng([plan.file.seed, *encode("\n".join(levels))])


def _fit(plan: StudyPlan, cells: tuple[StudyCell, ...]) -> Regression:
    datasets = list(plan.file.datasets)
    ordered = sorted(cells, key=lambda cell: (datasets.index(cell.test), datasets.index(cell.train)))
    rows = [
        CellRows(*c.levels, c.scores.per_summary.repetition, c.scores.per_summary.length) for c in ordered
    ]
    return fit_cells(rows, **plan.file.reference.model_dump())
