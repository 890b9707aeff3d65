"""All that one server has open: corpora, systems' outputs, and saved results."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import TypeVar

from flask import abort, current_app

from selfrep_sa.auditing.audit import describe_corpus
from selfrep_sa.auditing.report_file import SavedAudit
from selfrep_sa.auditing.results import TrainingCorpus
from selfrep_sa.base.threads import cached_property
from selfrep_sa.cleanup.apply.cleaned import Cleaned
from selfrep_sa.cleanup.context import PlanContext
from selfrep_sa.explaining.results import Explanation
from selfrep_sa.explaining.views.sentences import headline
from selfrep_sa.index.index import Index
from selfrep_sa.index.records import Record
from selfrep_sa.profiling.results import Profile
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.web.arguments import Arguments
from selfrep_sa.web.lists import Searchable
from selfrep_sa.web.plan_review import PlanReview

T = TypeVar("T")

EXTENSION = "selfrep"
"""The key of the workbench among a Flask application's extensions."""


@dataclass(frozen=True)
class OpenAudit:
    saved: SavedAudit
    systems: list[int | None]
    """For each system of the audit, its place among the workbench's, or None if its outputs are gone."""


@dataclass(frozen=True)
class OpenExplanation:
    saved: Explanation
    system: int | None
    """The place of its outputs among the workbench's systems, if they are open."""

    @cached_property
    def headline(self) -> str:
        return headline(self.saved)

    @cached_property
    def searchable(self) -> dict[str, Searchable]:
        return {
            "causes": Searchable([f"{cause.phrase} {cause.trigger or ''}" for cause in self.saved.causes]),
            "outputs": Searchable([output.text for output in self.saved]),
        }


@dataclass
class OpenPlan:
    review: PlanReview
    context: PlanContext
    corpus: tuple[str, ...]
    """The files and folders that the plan is applied to."""
    applied: Cleaned | None = None


@dataclass
class Workbench:
    corpora: list[Index] = field(default_factory=list)
    systems: list[Collection] = field(default_factory=list)
    audits: list[OpenAudit] = field(default_factory=list)
    explanations: list[OpenExplanation] = field(default_factory=list)
    profiles: list[Profile] = field(default_factory=list)
    plans: list[OpenPlan] = field(default_factory=list)
    tabs: list[tuple[str, str]] = field(default_factory=list)
    """The title and the address of each saved result, in the order in which they were given."""
    warnings: list[str] = field(default_factory=list)
    """What a result was made from, but could not be opened."""

    @property
    def first_page(self) -> str:
        return self.tabs[0][1] if self.tabs else "/"

    @cached_property
    def described(self) -> list[TrainingCorpus]:
        return [describe_corpus(index) for index in self.corpora]

    def system(self, asked: Arguments) -> Collection | None:
        """Return the outputs that a request names by their number, or else the first, if any are open."""
        return self.systems[asked.number("system", 0, len(self.systems) - 1)] if self.systems else None

    def record(self, file: str, number: int) -> Record | None:
        """Find a record by the name of its file, as a hit or a saved result writes it.

        A result may have been made in another folder, so a name also stands for the one file whose path
        ends with it.
        """
        names = [file] if file in self._files else [name for name in self._files if _same_ending(name, file)]
        return self._files[names[0]].records.find(names[0], number) if len(names) == 1 else None

    @cached_property
    def _files(self) -> dict[str, Index]:
        return {
            origin.file: index
            for index in reversed(self.corpora)
            for shard in index.shards
            for origin in shard.catalog.origins
        }


def current_workbench() -> Workbench:
    return current_app.extensions[EXTENSION]


def numbered(results: Sequence[T], number: int) -> T:
    """Return the result that an address names by its number, from 1."""
    if not 1 <= number <= len(results):
        abort(404, "nothing with that number is open")
    return results[number - 1]


def _same_ending(first: str, second: str) -> bool:
    one, other = ([part for part in PurePath(name).parts if part != os.pardir] for name in (first, second))
    return all(a == b for a, b in zip(reversed(one), reversed(other), strict=False))
