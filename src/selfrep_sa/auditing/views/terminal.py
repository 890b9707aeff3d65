"""An audit in the terminal: the answer first, then the scores, then the top phrases."""

import os
from dataclasses import replace
from pathlib import Path

from selfrep_sa.auditing.audit import Audit, SystemAudit, TracedFamily
from selfrep_sa.auditing.views import sentences as audit_sentences
from selfrep_sa.auditing.views.tables import audit_scores
from selfrep_sa.tracing.near_variants import Variant
from selfrep_sa.tracing.trace_phrases import EVIDENCE_NOT_PROOF, Piece, Trace
from selfrep_sa.tracing.views import sentences as trace_sentences
from selfrep_sa.tracing.views.terminal import diff, verdict
from selfrep_sa.views.tables import Exhibit
from selfrep_sa.views.terminal import Screen, Styled
from selfrep_sa.views.wording import counted, shortened

_SHOWN = 10
_COPIED_SHOWN = 3
_PIECES_SHOWN = 3
_LONGEST_PHRASE = 200
_INDENT = 5
_SCORE_COLUMNS = 6


def print_audit(audit: Audit, report: Path) -> None:
    screen = Screen()
    for system in audit.systems:
        answer = audit_sentences.answer(audit, system, beside_slot=False)
        screen.say((f"{system.name}: ", "bold"), answer.overview)
        screen.say(answer.headline)
        if answer.finding:
            screen.say((f"“{shortened(answer.finding.phrase, _LONGEST_PHRASE)}”", "bold yellow"), indent=2)
        screen.say(answer.explanation)
        print()
    _scores(screen, audit_scores(audit))
    folder = _shared_folder(audit)
    for system in audit.systems:
        _system(screen, system, folder)
    print()
    if audit.corpora:
        screen.say((f"Searched {'; '.join(map(audit_sentences.corpus_line, audit.corpora))}.", "dim"))
        screen.say((EVIDENCE_NOT_PROOF, "dim"))
    else:
        screen.say(("No training data was given, so nothing was traced; see --train.", "dim"))
    screen.say("The full report: ", (str(report), "bold"))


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
    traces = [finding.trace for system in audit.systems for finding in system.families[: audit.top]]
    spans: list[Trace | Variant | Piece] = [*traces]
    for traced in traces:
        spans += [*traced.variants, *traced.pieces]
    folders = {hit.file[: hit.file.rfind(os.sep) + 1] for span in spans for hit in span.hits}
    return folders.pop() if len(folders) == 1 else ""


def _system(screen: Screen, system: SystemAudit, folder: str) -> None:
    for title, findings, count in (
        (f"Repeated by {system.name}", system.families, _SHOWN),
        ("Copied from the inputs", system.copied, _COPIED_SHOWN),
    ):
        if not findings:
            continue
        print()
        rest = f" ({count} of {len(findings):,} families)" if len(findings) > count else ""
        screen.say((title, "bold underline"), rest)
        for finding in audit_sentences.leading(findings, count):
            _finding(screen, finding, system.scores.holders)
            if findings is system.families and finding.trace.counts:
                screen.say(verdict(finding.trace), *_training_facts(finding), indent=_INDENT)
                _origin(screen, finding.trace, folder)


def _finding(screen: Screen, finding: TracedFamily, summaries: int) -> None:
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


def _training_facts(finding: TracedFamily) -> list[Styled]:
    facts: list[Styled] = (
        [f" · {trace_sentences.held_by(finding.trace.counts)}"] if finding.trace.documents else []
    )
    if found := finding.amplification:
        text = ("amplification " if found.ratio else "") + trace_sentences.amplified(found)
        facts += [" · ", (f"{text}, flagged", "bold red") if found.flagged else text]
    return facts


def _origin(screen: Screen, traced: Trace, folder: str) -> None:
    def records(found: Trace | Variant | Piece) -> Styled:
        return trace_sentences.records(found.hits, found.occurrences, folder), "cyan"

    if traced.hits:
        screen.say(records(traced), indent=_INDENT)
    for variant in traced.variants[:1]:
        screen.say(*diff(variant), indent=_INDENT)
        screen.say(records(variant), indent=_INDENT)
    stitched = traced.verdict == "stitched"
    for piece in traced.pieces[: _PIECES_SHOWN if stitched else 1]:
        name = f"{'' if stitched else 'longest piece '}“{shortened(piece.phrase)}”: "
        screen.say(name, records(piece), indent=_INDENT)
    if stitched and (more := max(0, len(traced.pieces) - _PIECES_SHOWN)):
        screen.say((f"and {counted(more, 'more piece')}", "dim"), indent=_INDENT)
