"""An audit in the terminal: the answer first, then the findings, the scores and the other repeats."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from selfrep_sa.auditing.findings.finding import Finding
from selfrep_sa.auditing.results import Audit, SystemAudit
from selfrep_sa.auditing.traced_families import TracedFamily
from selfrep_sa.auditing.views import sentences as audit_sentences
from selfrep_sa.auditing.views.tables import audit_scores
from selfrep_sa.tracing.near_variants import Variant
from selfrep_sa.tracing.trace_phrases import EVIDENCE_NOT_PROOF, Piece, Trace
from selfrep_sa.tracing.views import sentences as trace_sentences
from selfrep_sa.tracing.views.terminal import diff, verdict
from selfrep_sa.views.tables import Exhibit
from selfrep_sa.views.terminal import Screen, Styled, coloured
from selfrep_sa.views.wording import counted, percent, shortened

_SHOWN = 10
_FEW = 3
_LONGEST_PHRASE = 200
_LONGEST_VARIANT = 70
_INDENT = 5
_SCORE_COLUMNS = 6


def print_audit(audit: Audit, report: Path) -> None:
    """Print the audit, and say where its report is."""
    screen = Screen()
    if audit.comparison:
        screen.say((audit_sentences.comparison_sentence(audit.comparison), "bold"))
        print()
    for system in audit.systems:
        _answer(screen, audit, system)
        print()
    folder = _shared_folder(audit)
    for system in audit.systems:
        _findings(screen, system, folder)
    _scores(screen, audit_scores(audit))
    for system in audit.systems:
        _families(screen, system, folder)
    print()
    if audit.corpora:
        screen.say((f"Searched {'; '.join(map(audit_sentences.corpus_line, audit.corpora))}.", "dim"))
        screen.say((EVIDENCE_NOT_PROOF, "dim"))
    else:
        screen.say(("No training data was given, so nothing was traced; see --train.", "dim"))
    screen.say("The full report: ", (str(report), "bold"))


def _answer(screen: Screen, audit: Audit, system: SystemAudit) -> None:
    answer = audit_sentences.answer(audit, system, beside_slot=False)
    screen.say((f"{system.name}: ", "bold"), answer.headline)
    if answer.subject:
        phrase = shortened(
            answer.subject.label if system.findings else answer.subject.phrase, _LONGEST_PHRASE
        )
        screen.say((f"“{phrase}”", "bold yellow"), indent=2)
    for text in filter(
        None, [answer.explanation, audit_sentences.change_sentence(system), answer.overview, *system.notes]
    ):
        screen.say(text)
    if system.group_comparison:
        screen.say(audit_sentences.comparison_sentence(system.group_comparison, "group"))
    for group in system.groups:
        screen.say(
            (f"{system.scores.by} = {group.name}: ", "bold"), audit_sentences.group_sentence(group), indent=2
        )


def _scores(screen: Screen, scores: Exhibit) -> None:
    """Columns that would not fit in 80 characters become lines under the table."""
    rows = [row[:_SCORE_COLUMNS] for row in scores.rows]
    replace(scores, header=scores.header[:_SCORE_COLUMNS], rows=rows, notes=()).show()
    for column in range(_SCORE_COLUMNS, len(scores.header)):
        screen.say(f"{scores.header[column]}:")
        width = max(len(row[0]) for row in scores.cells)
        for row in scores.cells:
            screen.say(f"{row[0]:{width}}  {row[column]}", indent=2)
    for note in scores.notes[1:]:
        screen.say((note, "dim"))


def _shared_folder(audit: Audit) -> str:
    """The folder of all the training files that had a hit. It would take up half of each line."""
    rows: list[Finding | TracedFamily] = [
        row
        for system in audit.systems
        for listed in (system.findings, system.families)
        for row in listed[: audit.top]
    ]
    spans: list[Trace | Variant | Piece] = []
    for traced in filter(None, (row.trace for row in rows)):
        spans += [traced, *traced.variants, *traced.pieces]
    folders = {hit.file[: hit.file.rfind(os.sep) + 1] for span in spans for hit in span.hits}
    return folders.pop() if len(folders) == 1 else ""


def _title(screen: Screen, title: str, shown: int, total: int) -> None:
    screen.say((title, "bold underline"), f" ({shown} of {total:,})" if total > shown else "")


def _findings(screen: Screen, system: SystemAudit, folder: str) -> None:
    if not system.findings:
        return
    _title(screen, f"Findings for {system.name}", _SHOWN, len(system.findings))
    for finding in system.findings[:_SHOWN]:
        tags: list[Styled] = [f"  [{where}]"] if (where := audit_sentences.position(finding)) else []
        for reason in finding.reasons:
            tags += ["  ", coloured(reason, audit_sentences.REASON_COLOURS[reason])]
        _label(screen, finding, finding.slot.template if finding.slot else finding.label, tags)
        screen.say(" · ".join(_finding_facts(finding, system)), indent=_INDENT)
        if variants := audit_sentences.new_variants(finding)[:_FEW]:
            also = (f"“{shortened(v.phrase, _LONGEST_VARIANT)}” {v.documents:,}" for v in variants)
            screen.say((f"also {', '.join(also)}", "dim"), indent=_INDENT)
        _training(screen, finding, folder)
        if finding.triggers:
            screen.say(finding.lesson, indent=_INDENT)
    print()


def _finding_facts(finding: Finding, system: SystemAudit) -> list[str]:
    facts = [f"{finding.documents:,} of {counted(finding.out_of, 'output')}"]
    if system.compared_with and finding.baseline_documents is not None:
        baseline = system.compared_with
        name = baseline.name if baseline.kind == "baseline" else baseline.kind
        facts.append(f"{name}: {finding.baseline_documents:,} of {baseline.documents:,}")
    if "overused" in finding.reasons:
        facts.append(audit_sentences.ratio(finding))
    if "unsupported" in finding.reasons:
        facts.append(f"in its own input: {finding.in_own_input:,} of {finding.documents:,}")
    return facts


def _families(screen: Screen, system: SystemAudit, folder: str) -> None:
    """Where tests were run, the repeats that they passed over are only a glance at the rest."""
    others = [family for family in system.families if not family.suspect]
    title = (
        f"Other repeats of {system.name}, which do not stand out"
        if system.tested
        else f"Repeated by {system.name}"
    )
    lists: Sequence[tuple[str, Sequence[TracedFamily], int]] = (
        (title, others, _FEW if system.tested else _SHOWN),
        ("Copied from the inputs", system.copied, _FEW),
    )
    for title, families, count in (listed for listed in lists if listed[1]):
        print()
        _title(screen, title, count, len(families))
        for family in families[:count]:
            _label(screen, family, family.label, [])
            screen.say(" · ".join(_family_facts(family, system.scores.holders)), indent=_INDENT)
            if families is others:
                _training(screen, family, folder)


def _family_facts(family: TracedFamily, outputs: int) -> list[str]:
    facts = [f"{family.documents:,} of {counted(outputs, 'output')}"]
    if family.in_own_input is not None:
        facts.append(f"in its own input: {family.in_own_input:,} of {family.documents:,}")
    if family.in_references is not None:
        facts.append(f"references: {family.in_references:,}")
    if family.near_duplicates:
        facts.append(f"from near-duplicate {family.near_duplicates}")
    return facts


def _label(screen: Screen, row: Finding | TracedFamily, label: str, tags: list[Styled]) -> None:
    screen.say((shortened(label, _LONGEST_PHRASE), "bold"), *tags, indent=_INDENT, bullet=f"{row.rank}. ")
    if row.tokens and label != row.phrase:
        screen.say((f"counts are for “{shortened(row.phrase, _LONGEST_PHRASE)}”", "dim"), indent=_INDENT)


def _training(screen: Screen, row: Finding | TracedFamily, folder: str) -> None:
    traced = row.trace
    if not (traced and traced.counts):
        return
    facts: list[Styled] = [verdict(traced)]
    if traced.documents:
        facts.append(f" · {trace_sentences.held_by(traced.counts)}")
    unexplained = isinstance(row, Finding) and bool(row.origins) and not row.origin
    if unexplained:
        screen.say(
            *facts, (" · no origin: chance or general frequency explains the match", "dim"), indent=_INDENT
        )
        return
    if found := row.amplification:
        text = ("amplification " if found.ratio else "") + trace_sentences.amplified(found)
        facts += [" · ", (f"{text}, flagged", "bold red") if found.flagged else text]
    screen.say(*facts, indent=_INDENT)
    if isinstance(row, Finding) and row.origins:
        best = row.origins[0]
        screen.say(
            f"origin: {best.corpus.removeprefix(folder)} (chance level {percent(best.chance)})",
            indent=_INDENT,
        )
    _records(screen, traced, folder)


def _records(screen: Screen, traced: Trace, folder: str) -> None:
    def records(found: Trace | Variant | Piece) -> Styled:
        return trace_sentences.records(found.hits, found.occurrences, folder), "cyan"

    if traced.hits:
        screen.say(records(traced), indent=_INDENT)
    for variant in traced.variants[:1]:
        screen.say(*diff(variant), indent=_INDENT)
        screen.say(records(variant), indent=_INDENT)
    stitched = traced.verdict == "stitched"
    for piece in traced.pieces[: _FEW if stitched else 1]:
        name = f"{'' if stitched else 'longest piece '}“{shortened(piece.phrase)}”: "
        screen.say(name, records(piece), indent=_INDENT)
    if stitched and (more := max(0, len(traced.pieces) - _FEW)):
        screen.say((f"and {counted(more, 'more piece')}", "dim"), indent=_INDENT)
