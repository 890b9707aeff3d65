"""An audit as flat tables, for CSV files and DataFrames."""

from collections.abc import Iterable

from selfrep_sa.auditing.findings.finding import Finding
from selfrep_sa.auditing.results import Audit, SystemAudit
from selfrep_sa.auditing.traced_families import TracedFamily
from selfrep_sa.scoring.views.tables import scores_exhibit
from selfrep_sa.tracing.views import sentences as trace_sentences
from selfrep_sa.views.tables import Exhibit

FINDING_COLUMNS = (
    *("system", "rank", "phrase", "label", "kind", "reasons", "documents", "baseline_documents"),
    *(
        "ratio",
        "ratio_low",
        "ratio_high",
        "unsupported_documents",
        "in_own_input",
        "origin",
        "verdict",
        "why",
    ),
)
FAMILY_COLUMNS = (
    *("system", "rank", "phrase", "label", "documents", "family_documents", "in_own_input", "in_references"),
    *("training_documents", "target_documents", "amplification", "flagged", "verdict", "suspect"),
    *("near_duplicates", "copied", "records"),
)


def all_sets(audit: Audit) -> list[SystemAudit]:
    """The systems, and then the baseline and the references if there are any."""
    return [*audit.systems, *filter(None, [audit.baseline, audit.references])]


def audit_scores(audit: Audit) -> Exhibit:
    """The scores of all the sets."""
    return scores_exhibit([system.scores for system in all_sets(audit)])


def finding_row(system: str, finding: Finding) -> tuple[object, ...]:
    """The values of `FINDING_COLUMNS`."""
    overuse = finding.overuse
    return (
        *(system, finding.rank, finding.phrase, finding.label, finding.kind, " ".join(finding.reasons)),
        *(finding.documents, finding.baseline_documents),
        *((overuse.ratio, overuse.low, overuse.high) if overuse else [None] * 3),
        *(finding.unsupported_documents, finding.in_own_input, finding.origin),
        *(finding.trace and finding.trace.verdict, finding.why),
    )


def family_row(system: str, family: TracedFamily, copied: bool) -> tuple[object, ...]:
    """The values of `FAMILY_COLUMNS`."""
    traced, amplified = family.trace, family.amplification
    return (
        *(system, family.rank, family.phrase, family.label, family.documents, family.family_documents),
        *(family.in_own_input, family.in_references, traced.documents if traced.counts else None),
        *((amplified.target_documents, amplified.ratio, amplified.flagged) if amplified else [None] * 3),
        *(traced.verdict, family.suspect, family.near_duplicates, copied),
        trace_sentences.origin_records(traced),
    )


def family_rows(systems: Iterable[SystemAudit]) -> list[tuple[object, ...]]:
    """A row for each family of each system."""
    return [
        family_row(system.name, family, copied)
        for system in systems
        for copied, families in ((False, system.families), (True, system.copied))
        for family in families
    ]
