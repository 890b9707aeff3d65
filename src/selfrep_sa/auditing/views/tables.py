"""An audit as flat tables, for CSV files and DataFrames."""

from collections.abc import Iterable

from selfrep_sa.auditing.audit import Audit, SystemAudit, TracedFamily
from selfrep_sa.scoring.views.tables import scores_exhibit
from selfrep_sa.tracing.views import sentences as trace_sentences
from selfrep_sa.views.tables import Exhibit

FINDING_COLUMNS = (
    "system",
    "rank",
    "phrase",
    "label",
    "documents",
    "family_documents",
    "in_own_input",
    "in_references",
    "training_documents",
    "target_documents",
    "amplification",
    "flagged",
    "verdict",
    "suspect",
    "near_duplicates",
    "copied",
    "records",
)


def all_sets(audit: Audit) -> list[SystemAudit]:
    """The systems, and then the human baseline if there is one."""
    return [*audit.systems, *filter(None, [audit.references])]


def audit_scores(audit: Audit) -> Exhibit:
    return scores_exhibit([system.scores for system in all_sets(audit)])


def finding_row(system: str, finding: TracedFamily, copied: bool) -> tuple[object, ...]:
    traced, amplified = finding.trace, finding.amplification
    return (
        system,
        finding.rank,
        finding.phrase,
        finding.label,
        finding.documents,
        finding.family_documents,
        finding.in_own_input,
        finding.in_references,
        traced.documents if traced.counts else None,
        amplified and amplified.target_documents,
        amplified and amplified.ratio,
        amplified and amplified.flagged,
        traced.verdict,
        finding.suspect,
        finding.near_duplicates,
        copied,
        trace_sentences.origin_records(traced),
    )


def finding_rows(systems: Iterable[SystemAudit]) -> list[tuple[object, ...]]:
    return [
        finding_row(system.name, finding, copied)
        for system in systems
        for copied, findings in ((False, system.families), (True, system.copied))
        for finding in findings
    ]
