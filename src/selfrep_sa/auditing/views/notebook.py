"""An audit in a notebook, and as a DataFrame."""

import pandas

from selfrep_sa.auditing.audit import Audit, SystemAudit
from selfrep_sa.auditing.views.html import AUDIT_TEMPLATES
from selfrep_sa.auditing.views.tables import FINDING_COLUMNS, audit_scores, finding_rows
from selfrep_sa.scoring.views.tables import scores_exhibit
from selfrep_sa.views.html import TEMPLATES


def to_html(result: Audit | SystemAudit) -> str:
    views = AUDIT_TEMPLATES.macros("audit_notebook.html")
    if isinstance(result, Audit):
        return TEMPLATES.notebook_cell(views.audit(result, audit_scores(result)))
    scores = TEMPLATES.macros("notebook.html").table(scores_exhibit([result.scores]))
    return TEMPLATES.notebook_cell(scores + views.findings(result))


def to_frame(result: Audit | SystemAudit) -> pandas.DataFrame:
    rows = finding_rows(result.systems if isinstance(result, Audit) else [result])
    return pandas.DataFrame(rows, columns=FINDING_COLUMNS)
