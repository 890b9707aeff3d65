"""The main job: score a system's outputs, find what stands out in them, and trace it."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack, cast

from selfrep_sa.auditing.comparison import change_between, change_from_the_rest, compare_at_equal_size
from selfrep_sa.auditing.references import counterparts, load_baseline, load_references
from selfrep_sa.auditing.results import Audit, OutputsSource, SystemAudit, TrainingCorpus
from selfrep_sa.auditing.system_findings import Evidence, find_in
from selfrep_sa.auditing.traced_families import FamilyTracer, with_suspects
from selfrep_sa.base import progress
from selfrep_sa.base.errors import require_count
from selfrep_sa.base.threads import in_background
from selfrep_sa.corpus.documents import Role
from selfrep_sa.corpus.formats.memory import is_dataset_dict
from selfrep_sa.corpus.options import ReadOptions, for_other_files
from selfrep_sa.corpus.sources import Corpus, absolute_arguments
from selfrep_sa.index.index import Index
from selfrep_sa.index.loading import Indexable, load_corpora, several
from selfrep_sa.repetition.repeats import DEFAULT_TOP
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.scoring.curves import curves
from selfrep_sa.scoring.scores import PAPER_N, Systems, compare_collections, load_systems, signature

# A system learns its phrasing from the targets, so the few hits that are shown come from them first.
_ROLES_IN_ORDER: tuple[Role, ...] = ("target", "text", "input")
_EXAMINED_IN_A_GROUP = 20
_MAX_GROUPS_COMPARED = 20


def audit(
    summaries: Systems,
    *,
    inputs: Corpus | None = None,
    references: Indexable | None = None,
    baseline: Indexable | None = None,
    train: Indexable | Iterable[Indexable] | None = None,
    by: str | None = None,
    top: int = DEFAULT_TOP,
    role: Role | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    **reading: Unpack[ReadOptions],
) -> Audit:
    """Find what one system, or each of several, overuses or makes up, and where it learned that.

    Args:
        summaries: One set of outputs (a file, a list of strings, a table or an index), a list of `Path`s,
            or sets by name.
        inputs: What the outputs were written from, in the same order. A table's input field needs no flag.
        references: Human outputs for the same task.
        baseline: Another system or checkpoint. `overused` is tested against this, or else against the
            references, or else against training targets of the same task and domain.
        train: One training corpus or several: files, folders or stored indexes.
        by: A short field. The outputs of each of its values are also audited by themselves.
        top: How many findings and families of each system get examples, hits and an origin.
        role: Which documents of a corpus or index to audit. By default, its outputs.
        seed: The seed of the samples behind size-matched scores.
        executor: Runs the work on stored indexes, for example on a Dask cluster.
        **reading: How to read the files: see `ReadOptions`.

    Returns:
        The findings, scores and families of each system.

    Raises:
        InputError: If a file cannot be read, or the inputs do not line up with the outputs.

    Example:
        >>> evidence = {"inputs": "data/inputs.txt", "train": "data/train.jsonl"}
        >>> result = selfrep_sa.audit("data/summaries.txt", **evidence)
        >>> first = result.systems[0].findings[0]
        >>> first.phrase, first.reasons, first.origin
        ('Click here for all the latest', ('unsupported',), 'data/train.jsonl')
    """
    require_count("top", top)
    by_name = isinstance(summaries, Mapping) and not is_dataset_dict(summaries)
    given = list(cast(Mapping, summaries).values()) if by_name else several(summaries)
    systems = load_systems(summaries, inputs, role, reading)
    groups = [system.grouped(by) if by else {} for system in systems]
    human = load_references(references, given[0] if role is None else None, inputs, reading)
    other = load_baseline(baseline, systems, role, reading)
    with in_background() as run_later:
        # Both threads further down need these.
        run_later(lambda: ([(system.words, system.support) for system in systems], human and human.words))
        training = load_corpora(train, for_other_files(reading))
    parts = [corpus.only(kind) for kind in _ROLES_IN_ORDER for corpus in training if kind in corpus.roles]
    evidence = Evidence(other, human, training, parts, top, executor)
    tracer = FamilyTracer(parts, human, top, executor)
    source = OutputsSource(None, _absolute(inputs), role, dict(reading))
    sets = [(c, replace(source, outputs=_absolute(corpus))) for c, corpus in zip(systems, given, strict=True)]
    sets += [(other, replace(source, outputs=_absolute(baseline), inputs=None))] if other else []
    sets += [(human, replace(source, outputs=_absolute(references), role=None))] if human else []
    # Each of these steps has stretches of Python, which the kernels of another fill.
    with progress.task("Auditing", 2 * len(systems)) as advance, in_background() as run_later:
        lists = run_later(lambda: list(map(tracer.families, systems)))
        scored, found = run_later(partial(_scored, sets, seed, executor)), []
        for system in systems:
            found.append(find_in(system, evidence))
            advance(1)
        audits = scored()
        for k, (system, own) in enumerate(zip(systems, lists(), strict=True)):
            change = change_between(systems[k - 1], system) if k and not other else None
            families, copied = (with_suspects(listed, found[k].findings) for listed in own)
            audits[k] = replace(audits[k], **vars(found[k]), change=change, families=families, copied=copied)
            if by:
                audits[k] = _with_groups(audits[k], system, by, groups[k], evidence, seed)
            advance(1)
    compared = [each.scores for each in audits[: len(systems) + (other is not None)]]
    return Audit(
        systems=tuple(audits[: len(systems)]),
        references=audits[-1] if human else None,
        baseline=audits[len(systems)] if other else None,
        comparison=compare_at_equal_size(compared),
        corpora=tuple(map(describe_corpus, training)),
        top=top,
        signature=signature("paper+words", PAPER_N, "table2+equation1+findings+families+provenance"),
    )


def _scored(
    sets: Sequence[tuple[Collection, OutputsSource]], seed: int, executor: Executor | None
) -> list[SystemAudit]:
    scores = compare_collections([collection for collection, _ in sets], PAPER_N, False, seed, executor)
    return [
        SystemAudit(collection.name, scored, curves(collection, scored, seed), collection.read, source)
        for (collection, source), scored in zip(sets, scores, strict=True)
    ]


def _with_groups(
    whole: SystemAudit,
    system: Collection,
    by: str,
    groups: dict[str, Collection],
    evidence: Evidence,
    seed: int,
) -> SystemAudit:
    """Audit each group, but for its families. If there are few, each is also held against the rest."""
    audits = _scored([(group, whole.source) for group in groups.values()], seed, None)
    baselines, references = (
        counterparts(c, system, by, groups) for c in (evidence.baseline, evidence.references)
    )
    top = min(evidence.top, _EXAMINED_IN_A_GROUP)
    for k, (value, group) in enumerate(groups.items()):
        found = find_in(
            group, replace(evidence, baseline=baselines[value], references=references[value], top=top)
        )
        change = change_from_the_rest(system, group) if 1 < len(groups) <= _MAX_GROUPS_COMPARED else None
        audits[k] = replace(audits[k], **vars(found), change=change)
    scores = [each.scores for each in audits]
    return replace(
        whole,
        scores=replace(whole.scores, by=by, groups=tuple(scores)),
        groups=tuple(audits),
        group_comparison=compare_at_equal_size(scores),
    )


def describe_corpus(index: Index) -> TrainingCorpus:
    """The size of a training corpus, and where it lies."""
    documents = {role: index.only(role).documents for role in index.roles}
    # A folder names its corpus, and parallel files do not; data in memory has a name that is no path.
    names = [index.name] if index.stored_at or Path(index.name).exists() else index.read.files
    paths = filter(None, (_absolute(name) for name in names if ":/" in name or Path(name).exists()))
    return TrainingCorpus(
        index.name, documents, sum(index.blanks.values()), index.tokens, index.read, tuple(paths)
    )


def _absolute(corpus: Any) -> str | None:
    """The path of one file, folder or stored index, as it holds from any folder."""
    if isinstance(corpus, Index):
        return corpus.stored_at and str(corpus.stored_at[0])
    paths = absolute_arguments(corpus)
    return paths[0] if len(paths) == 1 else None
