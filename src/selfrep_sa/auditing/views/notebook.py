"""An audit in a notebook, and as DataFrames."""

import pandas

from selfrep_sa.auditing.results import Audit, SystemAudit
from selfrep_sa.auditing.views.html import AUDIT_TEMPLATES
from selfrep_sa.auditing.views.tables import (
    FAMILY_COLUMNS,
    FINDING_COLUMNS,
    audit_scores,
    family_rows,
    finding_row,
)
from selfrep_sa.scoring.views.tables import scores_exhibit
from selfrep_sa.views.html import TEMPLATES


def to_html(result: Audit | SystemAudit) -> str:
    """The answer, the first findings, the scores and the first families."""
    views = AUDIT_TEMPLATES.macros("audit_notebook.html")
    if isinstance(result, Audit):
        return TEMPLATES.notebook_cell(views.audit(result, audit_scores(result)))
    scores = TEMPLATES.macros("notebook.html").table(scores_exhibit([result.scores]))
    return TEMPLATES.notebook_cell(views.findings(result) + scores + views.families(result))


def to_frame(result: Audit | SystemAudit) -> pandas.DataFrame:
    """A row for each family."""
    return pandas.DataFrame(
        family_rows(result.systems if isinstance(result, Audit) else [result]), columns=FAMILY_COLUMNS
    )


def findings_frame(result: Audit) -> pandas.DataFrame:
    """A row for each finding."""
    rows = [finding_row(system.name, finding) for system in result.systems for finding in system.findings]
    return pandas.DataFrame(rows, columns=FINDING_COLUMNS)
