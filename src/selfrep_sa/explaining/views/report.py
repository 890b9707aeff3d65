"""An explanation as `report.html` and `report.json`."""

import os
from collections.abc import Iterator
from itertools import islice, starmap
from pathlib import Path

from markupsafe import Markup

from selfrep_sa.base.safe_output import OutputFolder
from selfrep_sa.explaining.report_file import REPORT_JSON
from selfrep_sa.explaining.results import ExplainedOutput, Explanation
from selfrep_sa.explaining.views import sentences
from selfrep_sa.views.html import Templates
from selfrep_sa.views.json_output import to_json

REPORT_HTML = "report.html"
REPORT_FILES = (REPORT_HTML, REPORT_JSON)

_OUTPUT_COLUMNS = ("record", "id", "turn", "risk")
_SPAN_COLUMNS = (
    "phrase",
    "start",
    "end",
    "kind",
    "cause",
    "triggers",
    "teaching_pairs",
    "trigger_pairs",
    "why",
)
COLUMNS = (*_OUTPUT_COLUMNS, *_SPAN_COLUMNS, "origins", "file", "text")

# With the rest of the page, these keep it under 5 MB however many outputs there are.
_CAUSE_BYTES, _OUTPUT_BYTES = 1_000_000, 3_000_000

EXPLAIN_TEMPLATES = Templates(sentences=sentences)


def save_explanation(
    explanation: Explanation, folder: str | os.PathLike[str], *, force: bool = False
) -> Path:
    """Write an explanation as `report.html`, one file that needs no network, and as `report.json`.

    Args:
        explanation: What `explain` returned.
        folder: Where to write. It is made if need be.
        force: Replace files that selfrep did not write, or that were edited.

    Returns:
        The path of `report.html`.

    Raises:
        InputError: If a file is in the way.

    Example:
        >>> selfrep_sa.save_explanation(selfrep_sa.explain("data/explain/outputs.jsonl"), "explained").name
        'report.html'
    """
    output = OutputFolder(folder, REPORT_FILES, force=force)
    output.write_text(REPORT_JSON, to_json(explanation) + "\n")
    return output.write_text(REPORT_HTML, explanation_page(explanation))


def explanation_page(explanation: Explanation) -> str:
    """The report as HTML, with as many of the first causes and the riskiest outputs as fit."""
    macros = EXPLAIN_TEMPLATES.macros("explained.html")
    causes = starmap(macros.cause_row, sentences.with_examples(explanation))
    marked = [output for output in explanation if output.unsupported]
    outputs = map(macros.output_row, marked, explanation.inputs or [""] * len(marked))
    return EXPLAIN_TEMPLATES.render(
        "explanation.html",
        explanation=explanation,
        marked=marked,
        cause_rows=_within(causes, _CAUSE_BYTES),
        output_rows=_within(outputs, _OUTPUT_BYTES),
    )


def span_rows(output: ExplainedOutput) -> list[tuple[object, ...]]:
    """The values of `COLUMNS` for each span. `origins` are record numbers."""
    first, last = [getattr(output, name) for name in _OUTPUT_COLUMNS], (output.file, output.text)
    middles = [
        (*(getattr(span, name) for name in _SPAN_COLUMNS), tuple(pair.record for pair in span.origins))
        for span in output.unsupported
    ]
    return [(*first, *middle, *last) for middle in middles or [(None,) * (len(_SPAN_COLUMNS) + 1)]]


def _within(rows: Iterator[Markup], budget: int) -> list[Markup]:
    """The first row, and as many more as fit in `budget` bytes."""
    kept = list(islice(rows, 1))
    for row in rows:
        budget -= len(row.encode("utf-8", "backslashreplace"))
        if budget < 0:
            break
        kept.append(row)
    return kept
