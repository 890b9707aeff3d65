"""Listing a study's cells, each with the files of its summaries or the model that will write them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.models.settings import Decoding, Training
from selfrep_sa.studies.regression_rows import is_human
from selfrep_sa.studies.toml_file import GivenCell, Selection, StudyFile, describe_errors, read_study_file

S = TypeVar("S", Training, Decoding)
Levels = tuple[str, str, str]
"""The names of a cell's architecture, training set and test set."""


@dataclass(frozen=True)
class ModelSettings:
    """The model that writes a cell's summaries, and how it is trained and decoded."""

    model: Path | str
    decoding: Decoding
    base: Path | str | None = None
    """The model that `model` is fine-tuned from, or None if `model` is ready."""
    training: Training | None = None


@dataclass(frozen=True)
class PlannedCell:
    """One set of summaries that the study scores."""

    levels: Levels
    limited: bool
    """Whether this is the length-limited rerun of the cell that has the same levels."""
    files: list[Path]
    reading: ReadOptions
    made_by: ModelSettings | None
    """This is None if the study's file names existing summaries."""

    def __str__(self) -> str:
        return describe_cell(self.levels) + ", length-limited" * self.limited


@dataclass(frozen=True)
class StudyPlan:
    """A study's file, the folder for its results, and all of its cells."""

    file: StudyFile
    folder: Path
    cells: list[PlannedCell]


def describe_cell(levels: Levels) -> str:
    return "{}, trained on {} and tested on {}".format(*levels)


def results_folder(file: Path, output: Path | None) -> Path:
    return output or file.with_name(f"{file.stem}-results")


def plan_study(path: Path, output: Path | None) -> StudyPlan:
    """Cross the architectures with the datasets, and then put the file's own `[[cells]]` in their places."""
    file, folder = read_study_file(path), results_folder(path, output)
    _check_names(path, file)
    cells = {(cell.levels, cell.limited): cell for cell in _grid(path, file, folder)}
    named = set()
    for given in file.cells:
        levels = (given.architecture, given.train, given.test)
        if levels in named:
            raise InputError(f"{path} has two cells for {', '.join(levels)}; remove or rename one")
        named.add(levels)
        cells.pop((levels, True), None)
        for limited, files in ((False, given.output), (True, given.limited_output)):
            if files:
                cells[levels, limited] = PlannedCell(levels, limited, files, given.reading, None)
    if not cells:
        raise InputError(
            f"{path} has no cells; give an architecture a model and a dataset its train and test files, "
            "or name existing summaries under [[cells]]"
        )
    return StudyPlan(file, folder, list(cells.values()))


def _grid(path: Path, file: StudyFile, folder: Path) -> Iterator[PlannedCell]:
    """Yield a cell for each model that can be had and each dataset that has a test set."""
    limit = file.length_limit
    tests = {name: dataset for name, dataset in file.datasets.items() if dataset.test}
    for name, architecture in file.architectures.items():
        for train, dataset in file.datasets.items():
            layers = file, architecture, dataset
            place = f"{path}, {name} trained on {train}"
            decoding = _settings(Decoding, f"{place}, decoding", [layer.decoding for layer in layers])
            if train in architecture.finetuned:
                made_by = ModelSettings(architecture.finetuned[train], decoding)
            elif architecture.model and dataset.train:
                chosen = [{"seed": file.seed}, *(layer.training for layer in layers)]
                training = _settings(Training, f"{place}, training", chosen)
                made_by = ModelSettings(
                    folder / "models" / _slug(name) / _slug(train), decoding, architecture.model, training
                )
            else:
                continue
            for test in tests:
                levels = (name, train, test)
                output = folder.joinpath("summaries", *map(_slug, levels)).with_suffix(".jsonl")
                cell = PlannedCell(levels, False, [output], {"field": "generated"}, made_by)
                yield cell
                if limit and any(_selects(selection, levels) for selection in limit.cells):
                    fitting = decoding.min_length if (decoding.min_length or 0) < limit.max_length else None
                    short = replace(decoding, max_length=limit.max_length, min_length=fitting)
                    files = [output.with_suffix(".limited.jsonl")]
                    yield replace(cell, limited=True, files=files, made_by=replace(made_by, decoding=short))


def _settings(kind: type[S], place: str, layers: Iterable[dict[str, Any]]) -> S:
    """Merge the layers of settings, of which the later ones win, and check the result."""
    merged = {key: value for layer in layers for key, value in layer.items()}
    try:
        return TypeAdapter(kind).validate_python(merged, extra="forbid")
    except ValidationError as error:
        raise InputError(describe_errors(place, error)) from None


def _selects(selection: Selection, levels: Levels) -> bool:
    wanted = selection.architecture, selection.train, selection.test
    return all(name in (None, level) for name, level in zip(wanted, levels, strict=True))


def _check_names(path: Path, file: StudyFile) -> None:
    architectures = list(dict.fromkeys([*file.architectures, *(cell.architecture for cell in file.cells)]))
    if any(map(is_human, architectures)):
        raise InputError(f"{path}: Human is no architecture to name; give a dataset its `references` instead")
    selections = [file.reference, *(file.length_limit.cells if file.length_limit else [])]
    entries: list[Selection | GivenCell] = [*selections, *file.cells]
    datasets = [name for entry in entries for name in (entry.train, entry.test)]
    datasets += [name for architecture in file.architectures.values() for name in architecture.finetuned]
    for kind, used, known in (
        ("dataset", datasets, list(file.datasets)),
        ("architecture", [selection.architecture for selection in selections], ["Human", *architectures]),
    ):
        for name in used:
            if name is not None and name not in known:
                raise InputError(f"{path}: no {kind} is named {name!r}; there are: {', '.join(known)}")
    for names in (file.datasets, file.architectures):
        if len({*map(_slug, names)} - {""}) < len(names):
            raise InputError(f"{path}: {', '.join(names)} name folders, so must differ in letters or digits")


def _slug(name: str) -> str:
    """Turn a name into that of a folder."""
    return "-".join(re.findall(r"\w+", name.casefold().replace("+", " plus ")))
