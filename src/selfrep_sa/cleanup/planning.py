"""Making the plan: index the corpus, find the candidates, and let the policies decide."""

from __future__ import annotations

import os
from collections.abc import Iterable
from concurrent.futures import Executor
from typing import Any, Unpack

from selfrep_sa.base import progress
from selfrep_sa.base.arrays import distinct
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.threads import at_most_threads, in_background
from selfrep_sa.cleanup.context import Addresses
from selfrep_sa.cleanup.find.opening import OpenedCorpus
from selfrep_sa.cleanup.find.passages import passage_proposals
from selfrep_sa.cleanup.find.repeats import find_repeats
from selfrep_sa.cleanup.find.survey import survey
from selfrep_sa.cleanup.find.training_data import TrainingData
from selfrep_sa.cleanup.plan import CleanupPlan, PlannedSource, actions_by_kind, proposed_losses
from selfrep_sa.cleanup.policy import records, requests
from selfrep_sa.cleanup.policy.boilerplate import sentence_proposals
from selfrep_sa.cleanup.policy.cues import Cues
from selfrep_sa.cleanup.policy.pages import find_furniture
from selfrep_sa.cleanup.policy.spans import with_spans
from selfrep_sa.cleanup.policy.unsupported import pair_proposals
from selfrep_sa.cleanup.rows import plan_rows
from selfrep_sa.corpus.documents import Role
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.explaining.report_file import read_explanation
from selfrep_sa.explaining.results import Explanation
from selfrep_sa.index.build.memory_budget import threads_within
from selfrep_sa.index.loading import Indexable
from selfrep_sa.profiling.contamination import find_contamination
from selfrep_sa.profiling.record_table import require_room

PathLike = str | os.PathLike[str]


def plan_cleanup(
    corpus: Indexable,
    *,
    test: Indexable | Iterable[Indexable] | None = None,
    from_audit: PathLike | None = None,
    families: Iterable[int | str] | int | str = (),
    from_explain: Explanation | PathLike | None = None,
    phrases: Iterable[PathLike] | PathLike = (),
    role: Role | None = None,
    drop_records: bool = False,
    cut: Iterable[str] | str = (),
    keep: Iterable[str] | str = (),
    cues: Iterable[PathLike] | PathLike = (),
    default_cues: bool = True,
    memory: str | int | None = None,
    executor: Executor | None = None,
    **reading: Unpack[ReadOptions],
) -> CleanupPlan:
    """Propose what to cut from training data. In doubt, a row is marked "review" and is not applied.

    Args:
        corpus: Files, a folder, a stored index of them, or data in memory.
        test: One test set or several, whose items are looked for. The corpus's own validation and test
            splits are always looked for.
        from_audit: An audit's report.json. The sentences that hold its findings come first.
        families: Families of that audit to look for instead of its findings, by rank or by words.
        from_explain: What `explain` returned or saved. The training pairs that it names come first.
        phrases: Phrases to cut. A path stands for a file with one a line, or for an audit's findings.
        role: Look for phrases and findings only in inputs, targets or texts.
        drop_records: Drop the records that phrases, findings and explanations point to, instead of cutting.
        cut: Kinds of row to mark "cut", whatever the doubt. "passage" also turns on the search for passages.
        keep: Kinds of row to mark "keep".
        cues: Files of further cues, which are wordings of appeals and credits.
        default_cues: Whether the built-in cues count too.
        memory: The most memory to use, such as "8G". Files that are mapped into memory do not count.
        executor: Workers, such as those of a Dask cluster, for the passes over a stored index.
        **reading: How to read the files, such as `field="text"`.

    Returns:
        The plan, which `save_plan` writes and `apply_cleanup` carries out.

    Raises:
        InputError: If a file cannot be read or could not be written back, the corpus has no text, or an
            argument names something that is not there.

    Example:
        >>> plan = selfrep_sa.plan_cleanup("data/train.jsonl", phrases="series of letters", drop_records=True)
        >>> plan.rows[0].action, plan.rows[0].reason
        ('cut', 'has the phrase “series of letters” in a target')
    """
    by_kind, families = actions_by_kind(cut, keep), _listed(families)
    named = requests.read_phrases(_listed(phrases))
    if families and from_audit is None:
        raise InputError("--family names families of an audit; give its report.json with --from-audit")
    if (role or drop_records) and not (phrases or from_audit or from_explain is not None):
        raise InputError("--role and --drop-records go with --phrase, --from-audit or --from-explain")
    findings = [] if from_audit is None else requests.read_findings(from_audit, families)
    told = from_explain
    if told is not None and not isinstance(told, Explanation):
        told = read_explanation(told)
    cue_list = Cues(_listed(cues), built_in=default_cues)
    opened = OpenedCorpus.of(corpus, test, reading, memory, drop_records)
    index = opened.index
    require_room(index, memory)
    if role and role not in index.roles:
        raise InputError(f"{index.name} has no {role}s; choose --role from {', '.join(index.roles)}")
    if executor and not index.stored_at:
        progress.notes.info("The cluster can only work on a stored index, so this machine does the work.")

    with at_most_threads(threads_within(memory)), in_background(bulky=True) as run_later:
        data = TrainingData.of(index, executor if index.stored_at else None)
        # Comparing whole records reads the files again, which one thread must do.
        duplicates = run_later(
            lambda: [*records.duplicate_proposals(data, opened.sources, opened.undroppable)]
        )
        repeats, furniture = find_repeats(data), find_furniture(data)
        overlaps = [find_contamination(data.records, tested) for tested in opened.tests]
        found = survey(data, repeats, cue_list.places(index), cue_list.word_ids(index), furniture.cuts)
        with progress.task("Judging what repeats"):
            proposals = furniture.proposals + sentence_proposals(data, found.sentences, cue_list)
            proposals = with_spans(data, found.spans, cue_list, proposals)
            proposals = requests.with_findings(data, findings, proposals, role, drop_records)
            proposals += requests.phrase_proposals(data, named, role, drop_records)
            proposals += [] if told is None else pair_proposals(data, told, drop_records, len(findings))
            proposals += passage_proposals(data) if "passage" in by_kind else []
            proposals += duplicates()
            proposals += records.near_duplicate_proposals(data)
            proposals += [row for own in overlaps for row in records.overlap_proposals(own)]
            addresses = Addresses(index)
            checksums = [checksum for _, checksum, _ in opened.identities]
            rows = tuple(plan_rows(data, addresses, proposals, by_kind, checksums))

    fields = addresses.planned_fields(len(opened.identities))
    return CleanupPlan(
        opened.name,
        len(data.records),
        index.tokens,
        proposed_losses(rows, index.tokens),
        rows,
        tuple(PlannedSource(*identity, own) for identity, own in zip(opened.identities, fields, strict=True)),
        furniture.pages,
        index.documents,
        repeats.repeated_tokens,
        index.read,
        opened.arguments,
        opened.test_arguments,
        sum(len(own.items) for own in overlaps) if overlaps else None,
        sum(len(distinct(own.item)) for own in overlaps) if overlaps else None,
    )


def _listed(values: Any) -> list[Any]:
    """One value, or any number of them, as a list."""
    return [values] if isinstance(values, str | int | os.PathLike) else list(values)
