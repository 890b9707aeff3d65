"""An audit in the terminal: the answer first, then the scores, then the top phrases."""

from dataclasses import replace
from pathlib import Path

from selfrep_sa.analysis.audit import Audit, Finding, SystemAudit
from selfrep_sa.analysis.provenance import EVIDENCE_NOT_PROOF, Trace
from selfrep_sa.report import wording
from selfrep_sa.report.audit_tables import audit_scores
from selfrep_sa.report.numbers import counted
from selfrep_sa.report.repeats import shortened
from selfrep_sa.report.terminal import Screen, Styled
from selfrep_sa.report.traces import diff, verdict

_SHOWN = 10
_COPIED_SHOWN = 3
_PIECES_SHOWN = 3
_LONGEST_PHRASE = 300
_INDENT = 5


def print_audit(audit: Audit, report: Path) -> None:
    screen = Screen()
    for system in audit.systems:
        answer = wording.answer(audit, system)
        screen.say(answer.overview)
        screen.say(answer.headline)
        if answer.finding:
            screen.say((shortened(answer.finding.label, _LONGEST_PHRASE), "bold"), indent=2)
        screen.say(answer.explanation)
        print()
    scores = audit_scores(audit)
    replace(scores, notes=()).show()
    for note in scores.notes[1:]:
        screen.say((note, "dim"))
    for system in audit.systems:
        _system(screen, system)
    print()
    if audit.corpora:
        screen.say((EVIDENCE_NOT_PROOF, "dim"))
    else:
        screen.say(("No training data was given, so nothing was traced; see --train.", "dim"))
    screen.say("The full report: ", (str(report), "bold"))


def _system(screen: Screen, system: SystemAudit) -> None:
    for title, findings, count in (
        (f"Repeated by {system.name}", system.families, _SHOWN),
        ("Copied from the inputs", system.copied, _COPIED_SHOWN),
    ):
        if not findings:
            continue
        print()
        rest = f" ({count} of {len(findings):,} families)" if len(findings) > count else ""
        screen.say((title, "bold underline"), rest)
        for finding in wording.leading(findings, count):
            _finding(screen, finding, system.scores.holders, traced=findings is system.families)


def _finding(screen: Screen, finding: Finding, summaries: int, traced: bool) -> None:
    label = shortened(finding.label, _LONGEST_PHRASE)
    screen.say((label, "bold"), indent=_INDENT, bullet=f"{finding.rank}. ")
    if finding.slot:
        screen.say((f"counts are for “{shortened(finding.phrase, _LONGEST_PHRASE)}”", "dim"), indent=_INDENT)
    facts = [f"{finding.documents:,} of {counted(summaries, 'summary', 'summaries')}"]
    if finding.in_own_input is not None:
        facts.append(f"in its own input: {finding.in_own_input:,} of {finding.documents:,}")
    if finding.in_references is not None:
        facts.append(f"references: {finding.in_references:,}")
    if finding.near_duplicates:
        facts.append(f"from near-duplicate {finding.near_duplicates}")
    screen.say(" · ".join(facts), indent=_INDENT)
    if traced and finding.trace.counts:
        screen.say(verdict(finding.trace), *_training_facts(finding), indent=_INDENT)
        _origin(screen, finding.trace)


def _training_facts(finding: Finding) -> list[Styled]:
    facts: list[Styled] = [f" · {wording.held_by(finding.trace.counts)}"] if finding.trace.documents else []
    if found := finding.amplification:
        text = ("amplification " if found.ratio else "") + wording.amplified(found)
        facts += [" · ", (f"{text}, flagged", "bold red") if found.flagged else text]
    return facts


def _origin(screen: Screen, traced: Trace) -> None:
    if traced.hits:
        screen.say((wording.records(traced.hits, traced.occurrences), "cyan"), indent=_INDENT)
    for variant in traced.variants[:1]:
        screen.say(*diff(variant), indent=_INDENT)
        screen.say((wording.records(variant.hits, variant.occurrences), "cyan"), indent=_INDENT)
    stitched = traced.verdict == "stitched"
    for piece in traced.pieces[: _PIECES_SHOWN if stitched else 1]:
        name = f"{'' if stitched else 'longest piece '}“{shortened(piece.phrase)}”: "
        screen.say(name, (wording.records(piece.hits, piece.occurrences), "cyan"), indent=_INDENT)
    if stitched and (more := max(0, len(traced.pieces) - _PIECES_SHOWN)):
        screen.say((f"and {counted(more, 'more piece')}", "dim"), indent=_INDENT)
