"""A trace in a notebook, and as a DataFrame."""

from typing import Any

import pandas

from selfrep_sa.index.query.hits import Hit
from selfrep_sa.tracing.trace_phrases import Trace
from selfrep_sa.tracing.trace_texts import TextTrace
from selfrep_sa.tracing.views.html import TRACE_TEMPLATES
from selfrep_sa.views.html import TEMPLATES

_HIT_COLUMNS = tuple(Hit.__annotations__)


def to_html(result: Trace | TextTrace) -> str:
    views = TRACE_TEMPLATES.macros("trace_notebook.html")
    return TEMPLATES.notebook_cell(views.trace(result) if isinstance(result, Trace) else views.text(result))


def to_frame(result: Trace | TextTrace) -> pandas.DataFrame:
    if isinstance(result, TextTrace):
        rows = [vars(source) | vars(source.hits[0]) for source in result.sources]
        return pandas.DataFrame(rows, columns=("corpus", "share", "words", *_HIT_COLUMNS))
    found: list[tuple[str, Any]] = [("verbatim", result)]
    found += [("variant", variant) for variant in result.variants] + [
        ("piece", piece) for piece in result.pieces
    ]
    rows = [{"kind": kind, "phrase": span.phrase, **vars(hit)} for kind, span in found for hit in span.hits]
    return pandas.DataFrame(rows, columns=("kind", "phrase", *_HIT_COLUMNS))
