"""A score in a notebook, and as a DataFrame."""

import pandas

from selfrep_sa.scoring.scores import Score
from selfrep_sa.scoring.views.tables import scores_exhibit
from selfrep_sa.views.html import TEMPLATES


def to_html(result: Score) -> str:
    return TEMPLATES.notebook_cell(TEMPLATES.macros("notebook.html").table(scores_exhibit([result])))


def to_frame(result: Score) -> pandas.DataFrame:
    return pandas.DataFrame(vars(result.per_summary))
