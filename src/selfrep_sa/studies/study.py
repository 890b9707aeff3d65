"""The paper's experiment: architectures x training sets x test sets, scored and regressed."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.progress import notes, task
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.sources import open_sources
from selfrep_sa.corpus.summaries import read_summaries
from selfrep_sa.models.finetuning import finetune
from selfrep_sa.models.generation import generate
from selfrep_sa.repetition.families import Repeat
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.scoring.scores import Score, score_collection
from selfrep_sa.studies.check import check_plan, first_batch
from selfrep_sa.studies.planning import Levels, PlannedCell, StudyPlan, plan_study
from selfrep_sa.studies.regression import Regression, fit_cells
from selfrep_sa.studies.regression_rows import FACTORS, HUMAN, CellRows
from selfrep_sa.studies.sample_phrases import (
    SAMPLE_SIZE,
    LeadingPhrase,
    leading_phrases,
    sample_frequent_repeats,
)
from selfrep_sa.studies.toml_file import Dataset
from selfrep_sa.text.texts import Texts, encode
from selfrep_sa.text.tokenizers.boundaries import blank
from selfrep_sa.text.tokenizers.rules import CASED
from selfrep_sa.views.result import Result

_LEADING_PHRASES = 5


@dataclass(frozen=True)
class DatasetSize:
    name: str
    train: int | None
    validation: int | None
    test: int | None
    input_length: float | None
    """The mean of the test inputs, in white-space tokens."""


@dataclass(frozen=True)
class StudyCell:
    architecture: str
    train: str
    test: str
    limited: bool
    scores: Score
    specimens: tuple[LeadingPhrase, ...]

    @property
    def levels(self) -> Levels:
        return self.architecture, self.train, self.test


@dataclass(frozen=True)
class SampledRepeat:
    architecture: str
    train: str
    test: str
    phrase: str
    documents: int
    summaries: int


@dataclass(frozen=True)
class Study(Result):
    title: str
    seed: int
    datasets: tuple[DatasetSize, ...]
    cells: tuple[StudyCell, ...]
    """The references too, as the architecture Human."""
    limited_cells: tuple[StudyCell, ...]
    """All the cells again, the length-limited ones in place of their namesakes. Empty if there are none."""
    regression: Regression
    limited_regression: Regression | None
    sample: tuple[SampledRepeat, ...]

    def to_pandas(self) -> pd.DataFrame:
        """A row a cell."""
        figures = ["documents", "score", "mean_repetition", "mean_length"]
        rows = [(*cell.levels, *(getattr(cell.scores, name) for name in figures)) for cell in self.cells]
        return pd.DataFrame(rows, columns=[*FACTORS, *figures])

    def _repr_html_(self) -> str:
        return self.to_pandas().to_html(float_format="{:.2f}".format) + self.regression._repr_html_()


def study(
    file: str | os.PathLike[str], output: str | os.PathLike[str] | None = None, *, force: bool = False
) -> Study:
    """Run the study that a TOML file describes. Models and summaries go in the folder `output`.

    Finished work there is reused. With `force`, work done with other data or settings is done again.
    """
    plan = plan_study(Path(file), Path(output) if output else None)
    if missing := check_plan(plan).missing:
        raise InputError("\n".join([f"{file} cannot be run yet:", *missing]))
    _make_summaries(plan, force)
    measured, lots = [], []
    with task("Scoring", len(plan.cells)) as advance:
        for levels, limited, collection in _collections(plan):
            shown = not limited and levels[0] != HUMAN
            specimens = leading_phrases(collection, _LEADING_PHRASES) if shown else ()
            measured.append(StudyCell(*levels, limited, score_collection(collection), specimens))
            if shown:
                random = np.random.default_rng([plan.file.seed, *encode("\n".join(levels))])
                lots += [
                    (lot, _sampled(measured[-1], repeat))
                    for lot, repeat in sample_frequent_repeats(collection, random)
                ]
            advance(levels[0] != HUMAN)
    cells = tuple(cell for cell in measured if not cell.limited)
    shortened = {cell.levels: cell for cell in measured if cell.limited}
    limited_cells = tuple(shortened.get(cell.levels, cell) for cell in cells) if shortened else ()
    return Study(
        plan.file.title,
        plan.file.seed,
        tuple(_size(name, dataset) for name, dataset in plan.file.datasets.items()),
        cells,
        limited_cells,
        _fit(plan, cells),
        _fit(plan, limited_cells) if shortened else None,
        tuple(repeat for _, repeat in sorted(lots, key=lambda drawn: drawn[0])[:SAMPLE_SIZE]),
    )


def _make_summaries(plan: StudyPlan, force: bool) -> None:
    trained = set()
    for number, cell in enumerate(plan.cells, 1):
        if (made_by := cell.made_by) is None:
            continue
        notes.info(f"Cell {number} of {len(plan.cells)}: {cell}.")
        train, test = (plan.file.datasets[name] for name in cell.levels[1:])
        if made_by.base and made_by.model not in trained:
            finetune(
                made_by.base,
                train.train or [],
                made_by.model,
                made_by.training,
                force=force,
                **train.reading,
            )
            trained.add(made_by.model)
        generate(made_by.model, test.test or [], cell.files[0], made_by.decoding, force=force, **test.reading)


def _collections(plan: StudyPlan) -> Iterator[tuple[Levels, bool, Collection]]:
    """One at a time, so that memory holds only one set's text."""
    for name, dataset in plan.file.datasets.items():
        paired = dataset.test and len(first_batch(dataset.test, dataset.reading)) > 1
        if files := dataset.references or (paired and dataset.test):
            inputs = dataset.test if dataset.references else None
            references = read_summaries(files, inputs=inputs, reading=dataset.reading, prefer_reference=True)
            yield (HUMAN, name, name), False, Collection.of_summaries(references)
    for cell in plan.cells:
        yield cell.levels, cell.limited, _load(cell, plan.file.datasets[cell.levels[2]])


def _load(cell: PlannedCell, test: Dataset) -> Collection:
    if cell.made_by or not test.test:
        return Collection.load(cell.files, reading=cell.reading)
    return Collection.load(
        cell.files, test.test, reading={**cell.reading, "input_field": test.reading.get("input_field")}
    )


def _fit(plan: StudyPlan, cells: tuple[StudyCell, ...]) -> Regression:
    datasets = list(plan.file.datasets)
    ordered = sorted(cells, key=lambda cell: (datasets.index(cell.test), datasets.index(cell.train)))
    rows = [
        CellRows(*c.levels, c.scores.per_summary.repetition, c.scores.per_summary.length) for c in ordered
    ]
    return fit_cells(rows, **plan.file.reference.model_dump())


def _sampled(cell: StudyCell, repeat: Repeat) -> SampledRepeat:
    return SampledRepeat(*cell.levels, repeat.phrase, repeat.documents, cell.scores.holders)


def _size(name: str, dataset: Dataset) -> DatasetSize:
    train, validation, test = (
        sum(map(_filled, _first_fields(files, dataset.reading))) if files else None
        for files in (dataset.train, dataset.validation, dataset.test or dataset.references)
    )
    if not (dataset.test and test):
        return DatasetSize(name, train, validation, test, None)
    tokens = sum(
        int(CASED.cut(texts).lengths.sum()) for texts in _first_fields(dataset.test, dataset.reading)
    )
    return DatasetSize(name, train, validation, test, tokens / test)


def _first_fields(files: list[Path], reading: ReadOptions) -> Iterator[Texts]:
    return (batch[0].texts for source in open_sources(files, reading) for batch in source.batches())


def _filled(texts: Texts) -> int:
    return int(np.count_nonzero(~blank(texts)))
