"""Making the plan."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Unpack

import numpy as np

from selfrep_sa.base import progress
from selfrep_sa.base.arrays import I64
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.fingerprints import checksum_of_value
from selfrep_sa.cleanup.find import duplicates
from selfrep_sa.cleanup.find.audited_phrases import Suspect, read_suspects, with_suspects
from selfrep_sa.cleanup.find.dataset import TEST, Dataset, Piece, pieces_of_index, pieces_of_sources
from selfrep_sa.cleanup.find.labels import label_proposals, with_glued_copies
from selfrep_sa.cleanup.find.recurring import find_recurring
from selfrep_sa.cleanup.find.survey import Survey
from selfrep_sa.cleanup.plan import CleanupPlan, PlannedField, PlannedSource
from selfrep_sa.cleanup.planned_sources import Identity, identify, identify_index
from selfrep_sa.cleanup.policy.boilerplate import boilerplate_proposals
from selfrep_sa.cleanup.proposals import Proposal
from selfrep_sa.cleanup.rows import loss_of, plan_rows
from selfrep_sa.corpus.documents import ROLES
from selfrep_sa.corpus.options import ReadOptions, for_other_files
from selfrep_sa.corpus.sources import Corpus, open_sources
from selfrep_sa.index.loading import Indexable, existing_index


def plan_cleanup(
    corpus: Indexable,
    *,
    test: Corpus | None = None,
    from_audit: str | os.PathLike[str] | None = None,
    families: Iterable[int | str] | int | str = (),
    **reading: Unpack[ReadOptions],
) -> CleanupPlan:
    """Propose what to cut from training data: files, a stored index of them, or data in memory.

    `test` adds the records that overlap a test set. `from_audit`, an audit's report.json, adds the sentences
    behind its suspect families, or behind the `families` given by rank or by words.
    """
    families = [families] if isinstance(families, int | str) else list(families)
    if families and from_audit is None:
        raise InputError("--family names families of an audit; give its report.json with --from-audit")
    suspects = [] if from_audit is None else read_suspects(from_audit, families)
    identities, pieces = _open(corpus, reading)
    name = identities[0][0] + (f" and {len(identities) - 1:,} more" if len(identities) > 1 else "")
    if test is not None:
        pieces = chain(pieces_of_sources(open_sources(test, for_other_files(reading)), test=True), pieces)
    with progress.task(f"Reading {name}"):
        dataset = Dataset.of(pieces)
    if dataset.is_test.all():
        raise InputError(f"{name} has no text")
    if test is not None and not dataset.is_test.any():
        raise InputError("the test set has no text")
    survey = Survey.of(dataset, [suspect.words for suspect in suspects])
    with progress.task("Judging what repeats"):
        named = any(options.get("field") or options.get("input_field") for _, _, options in identities)
        proposals = sorted(_propose(survey, suspects, named), key=lambda p: (-p.outputs, p.action, -p.words))
    sources = tuple(_planned_sources(dataset, identities))
    words = int(survey.words[dataset.source != TEST].sum())
    # An id names its plan, so that an edited plan.csv cannot be taken for that of another run.
    tag = checksum_of_value([[s.checksum for s in sources], [(p.text, p.words) for p in proposals]])[:5]
    return CleanupPlan(
        name,
        int((~dataset.is_test).sum()),
        words,
        {a: loss_of(survey, [p for p in proposals if p.action == a], words) for a in ("cut", "review")},
        tuple(plan_rows(dataset, proposals, f"p{tag}", words)),
        sources,
    )


def _open(corpus: Indexable, reading: ReadOptions) -> tuple[list[Identity], Iterator[Piece]]:
    index = existing_index(corpus)
    if index is not None:
        return identify_index(index), pieces_of_index(index)
    sources = open_sources(corpus, reading)  # type: ignore[arg-type]
    return identify(sources), pieces_of_sources(sources)


def _propose(survey: Survey, suspects: Sequence[Suspect], fields_named: bool) -> Iterator[Proposal]:
    dataset = survey.dataset
    exact = duplicates.exact_copies(dataset)
    near = duplicates.near_copies(survey, exact)
    yield from duplicates.record_proposals(survey, "duplicate", exact, fields_named)
    yield from duplicates.record_proposals(survey, "near-duplicate", near, fields_named)
    if dataset.is_test.any():
        yield from duplicates.record_proposals(
            survey, "test-overlap", duplicates.test_copies(survey), fields_named
        )
    # Every sentence of a copied record recurs, which says nothing about it.
    counted = ((exact == duplicates.NONE) & (near == duplicates.NONE) & ~dataset.is_test)[dataset.example]
    boilerplate = list(boilerplate_proposals(survey, find_recurring(survey, counted), counted))
    boilerplate += label_proposals(survey, counted, [p for p in boilerplate if p.action == "cut"])
    boilerplate = with_glued_copies(survey, boilerplate)
    yield from with_suspects(survey, suspects, boilerplate) if suspects else boilerplate


def _planned_sources(dataset: Dataset, identities: list[Identity]) -> list[PlannedSource]:
    fields = [[PlannedField(role, "", 0) for role in ROLES] for _ in identities]
    sizes: I64 = np.bincount(dataset.origin, dataset.texts.lengths, len(dataset.origins)).astype(np.int64)
    for origin, size in zip(dataset.origins, sizes.tolist(), strict=True):
        if origin.source != TEST and size:
            fields[origin.source][ROLES.index(origin.role)] = PlannedField(origin.role, origin.field, size)
    return [PlannedSource(*identity, tuple(own)) for identity, own in zip(identities, fields, strict=True)]
