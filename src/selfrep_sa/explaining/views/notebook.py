"""An explanation in a notebook, and as a DataFrame."""

import pandas

from selfrep_sa.explaining.results import ExplainedOutput, Explanation
from selfrep_sa.explaining.views.report import COLUMNS, EXPLAIN_TEMPLATES, span_rows

_SHOWN = 5


def to_html(result: Explanation | ExplainedOutput) -> str:
    macros = EXPLAIN_TEMPLATES.macros("explained.html")
    body = macros.summary(result, _SHOWN) if isinstance(result, Explanation) else macros.one_output(result)
    return EXPLAIN_TEMPLATES.notebook_cell(body)


def to_frame(result: Explanation | ExplainedOutput) -> pandas.DataFrame:
    """A row for each span, the riskiest output's first. An output without spans has one row, with none."""
    outputs = result.outputs if isinstance(result, Explanation) else [result]
    frame = pandas.DataFrame([row for output in outputs for row in span_rows(output)], columns=COLUMNS)
    return frame.astype(
        dict.fromkeys(("turn", "start", "end", "cause", "teaching_pairs", "trigger_pairs"), "Int64")
    )
