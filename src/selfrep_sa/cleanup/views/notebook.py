"""A plan in a notebook, and as a DataFrame."""

import pandas
from markupsafe import Markup

from selfrep_sa.cleanup.plan import CleanupPlan
from selfrep_sa.cleanup.plan_table import COLUMNS
from selfrep_sa.cleanup.views import summary
from selfrep_sa.views.html import TEMPLATES


def to_html(plan: CleanupPlan) -> str:
    sentences = filter(None, [summary.pages_warning(plan), *summary.loss_sentences(plan)])
    tables = TEMPLATES.macros("notebook.html").tables([summary.rows_table(plan), summary.kinds_table(plan)])
    return TEMPLATES.notebook_cell(Markup("<p>{}</p>").format(" ".join(sentences)) + tables * bool(plan.rows))


def to_frame(plan: CleanupPlan) -> pandas.DataFrame:
    """The rows, with the columns of plan.csv."""
    return pandas.DataFrame([[getattr(row, name) for name in COLUMNS] for row in plan.rows], columns=COLUMNS)
