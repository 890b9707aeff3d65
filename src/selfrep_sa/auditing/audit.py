"""The main job: score summaries, find what they repeat, and trace it."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from selfrep_sa.auditing.references import load_references
from selfrep_sa.base import progress
from selfrep_sa.base.errors import require_count
from selfrep_sa.corpus.documents import Documents, Role
from selfrep_sa.corpus.options import ReadOptions, for_other_files
from selfrep_sa.corpus.sources import Corpus
from selfrep_sa.index.index import Index
from selfrep_sa.index.loading import Indexable, load_corpora
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.repetition.examples import Example, examples
from selfrep_sa.repetition.families import Family, make_families
from selfrep_sa.repetition.heaviest_repeats import heaviest_repeats
from selfrep_sa.repetition.repeats import CLOSE_LOOK
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.scoring.curves import Curves, curves
from selfrep_sa.scoring.scores import PAPER_N, Score, Systems, compare_collections, load_systems, signature
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.tracing.amplification import Amplification
from selfrep_sa.tracing.trace_phrases import Trace, trace_words
from selfrep_sa.tracing.usage import amplifications, holder_df
from selfrep_sa.views.result import Result

_SUSPECTS_WITH_INPUTS = 20
_COPIED_SHOWN = 50
_HITS = 5
_LIKELIEST_ORIGINS: tuple[Role, ...] = ("target", "text", "input")


@dataclass(frozen=True)
class TracedFamily(Family):
    """A family, and all that is known of its head."""

    rank: int
    suspect: bool
    in_references: int | None
    """The df among the references, by holder."""
    in_inputs: int | None
    """The df among all the inputs, not only the summaries' own."""
    amplification: Amplification | None
    trace: Trace
    examples: tuple[Example, ...]


@dataclass(frozen=True)
class SystemAudit(Result):
    notebook_view = "selfrep_sa.auditing.views.notebook"

    name: str
    scores: Score
    curves: Curves
    families: tuple[TracedFamily, ...]
    copied: tuple[TracedFamily, ...]
    """Families that the inputs mostly support."""


@dataclass(frozen=True)
class TrainingCorpus:
    name: str
    documents: dict[Role, int]
    blank_documents: int
    tokens: int


@dataclass(frozen=True)
class Audit(Result):
    notebook_view = "selfrep_sa.auditing.views.notebook"

    systems: tuple[SystemAudit, ...]
    references: SystemAudit | None
    """The human baseline: scores and curves, and no families."""
    corpora: tuple[TrainingCorpus, ...]
    top: int
    """How many families of each system had the close look: hits, variants, pieces, slots and examples."""
    signature: str


@dataclass(frozen=True)
class _Evidence:
    corpora: Sequence[Index]
    references: Collection | None
    top: int
    executor: Executor | None


def audit(
    summaries: Systems,
    *,
    inputs: Corpus | None = None,
    references: Indexable | None = None,
    train: Indexable | Iterable[Indexable] | None = None,
    top: int = CLOSE_LOOK,
    role: Role | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    **reading: Unpack[ReadOptions],
) -> Audit:
    """Audit one system's summaries, or those of several (a list of sets, or sets by name)."""
    require_count("top", top)
    systems = load_systems(summaries, inputs, role, reading)
    human = load_references(references, summaries, inputs, reading)
    training = load_corpora(train, for_other_files(reading))
    # A system learns its phrasing from the targets, so the few hits that are shown come from them first.
    by_role = [c.only(kind) for kind in _LIKELIEST_ORIGINS for c in training if kind in c.roles]
    evidence = _Evidence(by_role, human, top, executor)
    collections = [*systems, *([human] if human else [])]
    audits = []
    with progress.task("Auditing", 2 * len(collections)) as advance:
        scores = compare_collections(collections, PAPER_N, False, seed, executor)
        advance(len(collections))
        input_indexes = _InputIndexes()
        for collection, scored in zip(collections, scores, strict=True):
            found = (
                ((), ())
                if collection is human
                else _findings(collection, input_indexes.of(collection), evidence)
            )
            audits.append(SystemAudit(collection.name, scored, curves(collection, scored, seed), *found))
            advance(1)
    corpora = tuple(map(describe_corpus, training))
    formula = signature("paper+words", PAPER_N, "table2+equation1+families+provenance")
    return Audit(tuple(audits[: len(systems)]), audits[-1] if human else None, corpora, top, formula)


def describe_corpus(index: Index) -> TrainingCorpus:
    documents = {role: index.only(role).documents for role in index.roles}
    return TrainingCorpus(index.name, documents, sum(index.blanks.values()), index.tokens)


def _findings(
    collection: Collection, inputs: Index | None, evidence: _Evidence
) -> tuple[tuple[TracedFamily, ...], tuple[TracedFamily, ...]]:
    own, copied = heaviest_repeats(collection, evidence.executor if collection.words.stored_at else None)
    findings = _examine(collection, inputs, evidence, make_families(collection, own, None, evidence.top))
    # With inputs, the top of the list is what they do not explain, unless they are copies of one another.
    unexplained = [f.rank for f in findings if inputs and not f.near_duplicates][:_SUSPECTS_WITH_INPUTS]
    suspects = [
        replace(f, suspect=True)
        if f.rank in unexplained or (f.amplification and f.amplification.flagged)
        else f
        for f in findings
    ]
    few = min(evidence.top, _COPIED_SHOWN)
    return tuple(suspects), tuple(
        _examine(collection, inputs, evidence, make_families(collection, copied, _COPIED_SHOWN, few))
    )


def _examine(
    collection: Collection, inputs: Index | None, evidence: _Evidence, families: list[Family]
) -> list[TracedFamily]:
    words = [family.tokens for family in families]
    phrases = Phrases.of_words(words)
    traces = trace_words(
        [f.phrase for f in families], words, evidence.corpora, evidence.top, _HITS, evidence.executor
    )
    amplified = amplifications(collection, [f.documents for f in families], phrases, evidence.corpora)
    in_references = evidence.references and holder_df(evidence.references, phrases).tolist()
    in_inputs = inputs and inputs.df(phrases).tolist()
    return [
        TracedFamily(
            **vars(family),
            rank=k + 1,
            suspect=False,
            in_references=in_references[k] if in_references else None,
            in_inputs=in_inputs[k] if in_inputs else None,
            amplification=amplified[k],
            trace=traced,
            examples=examples(collection, family) if k < evidence.top else (),
        )
        for k, (family, traced) in enumerate(zip(families, traces, strict=True))
    ]


class _InputIndexes:
    """Systems are as a rule run on the same inputs, which are then indexed once."""

    _last: tuple[Texts, Index] | None = None

    def of(self, collection: Collection) -> Index | None:
        inputs = collection.inputs
        if inputs is None:
            return None
        if collection.holders is not None:
            inputs = Texts.of(dict.fromkeys(inputs))
        if not (self._last and all(map(np.array_equal, vars(inputs).values(), vars(self._last[0]).values()))):
            documents = Documents("inputs", "input", "input", inputs, np.arange(len(inputs)) + 1)
            self._last = inputs, Index.of_batches("inputs", [(0, (documents,))], WORDS)
        return self._last[1]
