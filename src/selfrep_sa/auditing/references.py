"""Loading the sets that an audit holds its systems against: the human references, and a baseline system."""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from selfrep_sa.corpus.documents import Role
from selfrep_sa.corpus.options import ReadOptions, for_other_files
from selfrep_sa.corpus.sources import Corpus
from selfrep_sa.corpus.summaries import has_references, read_summaries
from selfrep_sa.index.loading import Indexable, existing_index
from selfrep_sa.scoring.collection import Collection

NAME = "references"


def load_references(
    references: Indexable | None, first_system: object, inputs: Corpus | None, reading: ReadOptions
) -> Collection | None:
    """`references`; or else the gold answers that lie beside the first system's outputs, if any do."""
    if (
        references is None
        and isinstance(first_system, str | os.PathLike)
        and not existing_index(first_system)
    ):
        references = first_system if has_references(first_system, reading) else None
    if references is None:
        return None
    if index := existing_index(references):
        return replace(Collection.of_index(index, None), name=NAME)
    found = read_summaries(references, inputs=inputs, reading=reading, prefer_reference=True)  # type: ignore[arg-type]
    return Collection.of_summaries(replace(found, name=NAME))


def load_baseline(
    baseline: Indexable | None, systems: Sequence[Collection], role: Role | None, reading: ReadOptions
) -> Collection | None:
    """The baseline system, read as the others are, and named so that it can be told from them."""
    if baseline is None:
        return None
    loaded = Collection.load(baseline, None, role, for_other_files(reading))
    if not isinstance(baseline, str | os.PathLike):
        return replace(loaded, name="baseline")
    clashes = any(system.name == loaded.name for system in systems)
    return replace(loaded, name=f"{os.fspath(baseline)} (baseline)") if clashes else loaded


def counterparts(
    other: Collection | None, system: Collection, by: str, groups: dict[str, Collection]
) -> dict[str, Collection | None]:
    """For each group of a system's outputs, the part of the references or the baseline to hold it against.

    That is their group of the same value; or their records of the same numbers, if they have as many records
    as the system; or else all of them.
    """
    if other is None:
        return dict.fromkeys(groups)
    if by in other.words.records.metadata_names:
        theirs = other.grouped(by)
        return {value: replace(theirs.get(value, other), name=other.name) for value in groups}
    if other.documents + other.blank_documents != system.documents + system.blank_documents:
        return dict.fromkeys(groups, other)
    records = other.words.records.numbers()
    rows = {value: np.flatnonzero(np.isin(records, g.words.records.numbers())) for value, g in groups.items()}
    return {value: other.subset(own, other.name) if len(own) else other for value, own in rows.items()}
