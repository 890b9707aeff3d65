"""One system's findings: choosing the tests that its evidence allows, and tracing what they find."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from selfrep_sa.auditing.findings.baselines import Baseline, as_baseline, pooled, sample_of, targets_by_fit
from selfrep_sa.auditing.findings.debris import debris_findings
from selfrep_sa.auditing.findings.finding import Finding
from selfrep_sa.auditing.findings.origins import Controls, find_origins
from selfrep_sa.auditing.findings.overuse import OveruseTest
from selfrep_sa.auditing.findings.samples import Sample
from selfrep_sa.auditing.findings.search import Search
from selfrep_sa.auditing.findings.span_counts import SpanCounts, count_spans
from selfrep_sa.auditing.findings.unsupported import Support
from selfrep_sa.auditing.traced_families import HITS
from selfrep_sa.base.arrays import distinct
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.tracing.trace_phrases import trace_words
from selfrep_sa.tracing.usage import amplifications, holder_df

FIRST_SCREEN = 6
"""The best filler line and the commonest debris are always among this many findings."""

_INPUTS_SEARCHED_FOR_TRIGGERS = 30
_LONG_DOCUMENT_WORDS = 300
SEE_PROFILE = (
    "These documents are long, and nearly all long documents share some phrase. For how much of a corpus is "
    "repeated, and for its duplicates, run `selfrep profile CORPUS -o DIR`."
)


@dataclass(frozen=True)
class Evidence:
    """What a system's outputs can be held against.

    Attributes:
        baseline: Another system or checkpoint.
        references: The human references.
        corpora: The training corpora.
        parts: The same, cut into an index for each role.
        top: How many findings get examples, hits and an origin.
        executor: Runs the queries of stored indexes.
    """

    baseline: Collection | None
    references: Collection | None
    corpora: Sequence[Index]
    parts: Sequence[Index]
    top: int
    executor: Executor | None


@dataclass(frozen=True)
class Found:
    """The fields of `SystemAudit` that the search for findings fills."""

    findings: tuple[Finding, ...]
    lost: tuple[Finding, ...]
    compared_with: Baseline | None
    tested: tuple[str, ...]
    notes: tuple[str, ...]


def find_in(collection: Collection, evidence: Evidence) -> Found:
    """Run the tests that the evidence allows, and say which it does not."""
    outputs, notes = sample_of(collection), list[str]()
    fitting, foreign = targets_by_fit(evidence.parts, outputs)
    baseline, against = _choose_baseline(outputs, evidence, fitting)
    if baseline is None and foreign:
        names = " and ".join(part.name for part in foreign)
        notes.append(
            f"By their words, the targets of {names} are of another task or domain, so they are no baseline."
        )
    if baseline and baseline.kind == "training targets":
        notes.append("The training targets answer other inputs, which may explain a difference in wording.")
    support = _support(collection, evidence.references)
    if support is None and collection.inputs is not None:
        notes.append(
            "The task is open-ended: most words are not in the inputs, so none is called unsupported."
        )
    if outputs.holder_count < collection.holder_count:
        notes.append(
            f"Findings are counted in {outputs.holder_count:,} of them: "
            "rejected answers are left out, and a huge set is sampled."
        )
    findings, lost = [], []
    if against or support:
        counts = count_spans(outputs, against or Sample(outputs.index, np.full_like(outputs.holders, -1)))
        test = OveruseTest(outputs, against) if against else None
        findings = Search(collection, outputs, counts, test, baseline, support).findings(evidence.top)
        if evidence.baseline and against:
            lost = lost_findings(evidence.baseline, against, collection, outputs, counts, evidence.top)
    if not (against or support) and _is_long_corpus(collection):
        notes.append(SEE_PROFILE)
    else:
        # Debris that a model learned from its targets is debris all the same.
        excuse = None if baseline and baseline.kind == "training targets" else against
        findings = _ranked(findings, debris_findings(collection, outputs, excuse, baseline))
    controls = Controls((against or outputs).index, against is not None, fitting)
    findings[: evidence.top] = _traced(collection, findings[: evidence.top], evidence, controls)
    if support:
        findings[: evidence.top] = _taught(collection, findings[: evidence.top], evidence.corpora, support)
    tested = ("overused",) * (against is not None) + ("unsupported",) * (support is not None)
    return Found(tuple(findings), tuple(lost), baseline, tested, tuple(notes))


def _is_long_corpus(collection: Collection) -> bool:
    """Whether these look like the documents of a corpus, and not like a system's outputs."""
    return collection.inputs is None and collection.words.tokens > _LONG_DOCUMENT_WORDS * collection.documents


def _choose_baseline(
    outputs: Sample, evidence: Evidence, targets: Sequence[Index]
) -> tuple[Baseline, Sample] | tuple[None, None]:
    if evidence.baseline:
        return as_baseline("baseline", evidence.baseline.name, sample_of(evidence.baseline), outputs)
    if evidence.references:
        return as_baseline("references", evidence.references.name, sample_of(evidence.references), outputs)
    if targets and (sample := pooled(targets)).tokens:
        return as_baseline("training targets", sample.index.name, sample, outputs)
    return None, None


def _support(collection: Collection, references: Collection | None) -> Support | None:
    """A system that ignores its inputs looks open-ended, so the references are asked about the task too."""
    if collection.inputs is None:
        return None
    support = Support.of(collection)
    if support.open_ended and (
        not references or references.inputs is None or Support.of(references).open_ended
    ):
        return None
    return support


def lost_findings(
    baseline: Collection, against: Sample, system: Collection, outputs: Sample, counts: SpanCounts, top: int
) -> list[Finding]:
    """What the baseline overuses against the system: the same test, with the two sides swapped."""
    described = Baseline("baseline", system.name, outputs.holder_count, outputs.tokens, False)
    search = Search(baseline, against, counts.swapped(), OveruseTest(against, outputs), described)
    return [replace(finding, ban=()) for finding in search.findings(top, owner=baseline.name)]


def _ranked(findings: list[Finding], debris: list[Finding]) -> list[Finding]:
    """Debris goes before the first finding that fewer outputs have. It and a filler line are never buried."""
    whole_outputs = {finding.tokens for finding in findings if finding.kind == "filler"}
    debris = [piece for piece in debris if piece.tokens not in whole_outputs]
    filler = next((k for k, finding in enumerate(findings) if finding.kind == "filler"), 0)
    if filler > (last := FIRST_SCREEN - 1 - bool(debris)):
        findings.insert(last, findings.pop(filler))
    for k, piece in enumerate(debris):
        place = next((at for at, f in enumerate(findings) if f.documents < piece.documents), len(findings))
        # Further kinds of debris must not push the filler line off the first screen.
        findings.insert(max(place, FIRST_SCREEN) if k else min(place, last), piece)
    return [replace(finding, rank=rank) for rank, finding in enumerate(findings, 1)]


def _traced(
    collection: Collection, findings: list[Finding], evidence: Evidence, controls: Controls
) -> list[Finding]:
    """Add each finding's verdict and origin. A phrase that no corpus has is judged by its near variant."""
    worded = [finding for finding in findings if finding.tokens]
    if not (evidence.parts and worded):
        return findings
    texts, words = [f.phrase for f in worded], [f.tokens for f in worded]
    traces = trace_words(texts, words, evidence.parts, len(worded), HITS, evidence.executor)
    matched = [traced.variants[0].tokens if traced.variants else traced.tokens for traced in traces]
    origins = find_origins(matched, evidence.parts, controls)
    phrases = Phrases.of_words(words)
    amplified = amplifications(collection, holder_df(collection, phrases).tolist(), phrases, evidence.parts)
    done = {
        finding.rank: replace(
            finding,
            trace=traced,
            amplification=rates,
            origins=own,
            origin=next((o.corpus for o in own if o.explains), None),
        )
        for finding, traced, rates, own in zip(worded, traces, amplified, origins, strict=True)
    }
    return [done.get(finding.rank, finding) for finding in findings]


def _taught(
    collection: Collection, findings: list[Finding], corpora: Sequence[Index], support: Support
) -> list[Finding]:
    """Add to each unsupported finding the training pairs that taught it, and the words that set it off."""
    paired = [corpus for corpus in corpora if {"input", "target"} <= set(corpus.roles)]
    if not paired:
        return findings
    from selfrep_sa.explaining.teaching.lessons import explain_phrase
    from selfrep_sa.explaining.teaching.training_pairs import TrainingPairs

    def taught(finding: Finding) -> Finding:
        if "unsupported" not in finding.reasons:
            return finding
        assert finding.places is not None and collection.inputs is not None
        places = finding.places[support.lacking(finding.places, len(finding.tokens))]
        documents = distinct(collection.words.documents_at(places))[:_INPUTS_SEARCHED_FOR_TRIGGERS]
        lesson = explain_phrase(
            TrainingPairs.of(paired), finding.phrase, list(collection.inputs.take(documents)), HITS
        )
        return replace(finding, triggers=lesson.triggers, teaching_pairs=lesson.origins, lesson=lesson.why)

    return list(map(taught, findings))
