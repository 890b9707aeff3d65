"""Results in Jupyter: what `Result._repr_html_` and `Result.to_pandas` call."""

from typing import TYPE_CHECKING, Any

from selfrep_sa.auditing.audit import Audit, SystemAudit
from selfrep_sa.auditing.views.tables import FINDING_COLUMNS, audit_scores, finding_rows
from selfrep_sa.index.query.hits import Hit
from selfrep_sa.repetition.repeats import Repeats
from selfrep_sa.repetition.views.tables import repeats_exhibits
from selfrep_sa.scoring.scores import Score
from selfrep_sa.scoring.views.tables import scores_exhibit
from selfrep_sa.tracing.trace_phrases import Trace
from selfrep_sa.tracing.trace_texts import TextTrace
from selfrep_sa.tracing.views.html import macros
from selfrep_sa.views.result import Result

if TYPE_CHECKING:
    import pandas

_FAMILY_COLUMNS = ("phrase", "label", "documents", "occurrences", "family_documents", "in_own_input")
_HIT_COLUMNS = tuple(Hit.__annotations__)


def to_html(result: Result) -> str | None:
    """Plain elements, which take the notebook's own style. None leaves the result to its `repr`."""
    views = macros("notebook.html")
    match result:
        case Audit():
            body = views.audit(result, audit_scores(result))
        case SystemAudit():
            body = views.table(scores_exhibit([result.scores])) + views.findings(result)
        case Score():
            body = views.table(scores_exhibit([result]))
        case Repeats():
            body = views.repeats(repeats_exhibits(result))
        case Trace():
            body = views.trace(result)
        case TextTrace():
            body = views.text(result)
        case _:
            return None
    return views.cell(body).encode("utf-8", "backslashreplace").decode()


def to_frame(result: Result) -> "pandas.DataFrame":
    import pandas

    rows: Any
    match result:
        case Audit() | SystemAudit():
            columns: tuple[str, ...] = FINDING_COLUMNS
            rows = finding_rows(result.systems if isinstance(result, Audit) else [result])
        case Score():
            return pandas.DataFrame(vars(result.per_summary))
        case Repeats():
            columns = (*_FAMILY_COLUMNS, "copied")
            rows = [
                (*(getattr(family, name) for name in _FAMILY_COLUMNS), copied)
                for copied, families in ((False, result.families), (True, result.copied))
                for family in families
            ]
        case Trace():
            columns = ("kind", "phrase", *_HIT_COLUMNS)
            found: list[tuple[str, Any]] = [("verbatim", result)]
            found += [("variant", v) for v in result.variants] + [("piece", p) for p in result.pieces]
            rows = [{"kind": k, "phrase": span.phrase, **vars(hit)} for k, span in found for hit in span.hits]
        case TextTrace():
            columns = ("corpus", "share", "words", *_HIT_COLUMNS)
            rows = [vars(source) | vars(source.hits[0]) for source in result.sources]
        case _:
            return pandas.json_normalize(result.to_dict())
    return pandas.DataFrame(rows, columns=columns)
