"""Find the phrases a summarizer repeats, trace them to its training data, and clean them out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from selfrep_sa.errors import InputError as InputError
from selfrep_sa.version import __version__ as __version__

if TYPE_CHECKING:
    from selfrep_sa.analysis.audit import Audit as Audit
    from selfrep_sa.analysis.audit import audit as audit
    from selfrep_sa.analysis.provenance import Trace as Trace
    from selfrep_sa.analysis.provenance import trace as trace
    from selfrep_sa.analysis.provenance import trace_all as trace_all
    from selfrep_sa.analysis.regression import Regression as Regression
    from selfrep_sa.analysis.regression import regress as regress
    from selfrep_sa.analysis.repeats import Repeats as Repeats
    from selfrep_sa.analysis.repeats import all_repeats as all_repeats
    from selfrep_sa.analysis.repeats import repeats as repeats
    from selfrep_sa.analysis.scores import Score as Score
    from selfrep_sa.analysis.scores import compare as compare
    from selfrep_sa.analysis.scores import score as score
    from selfrep_sa.analysis.text_trace import TextTrace as TextTrace
    from selfrep_sa.analysis.text_trace import trace_text as trace_text
    from selfrep_sa.analysis.text_trace import trace_texts as trace_texts
    from selfrep_sa.cleanup.applying import Cleaned as Cleaned
    from selfrep_sa.cleanup.applying import apply_cleanup as apply_cleanup
    from selfrep_sa.cleanup.plan import CleanupPlan as CleanupPlan
    from selfrep_sa.cleanup.planning import plan_cleanup as plan_cleanup
    from selfrep_sa.index.build import build_index as build_index
    from selfrep_sa.index.hits import Hit as Hit
    from selfrep_sa.index.index import Index as Index
    from selfrep_sa.index.store import info as info
    from selfrep_sa.index.store import verify as verify
    from selfrep_sa.models.avoidance import AvoidPhrases as AvoidPhrases
    from selfrep_sa.models.finetuning import finetune as finetune
    from selfrep_sa.models.generation import generate as generate
    from selfrep_sa.models.settings import Decoding as Decoding
    from selfrep_sa.models.settings import Training as Training
    from selfrep_sa.models.study import Study as Study
    from selfrep_sa.models.study import study as study
    from selfrep_sa.models.study_check import check_study as check_study
    from selfrep_sa.report.audit_page import write_report as write_report
    from selfrep_sa.report.cleanup import save_plan as save_plan
    from selfrep_sa.report.study import save_study as save_study
    from selfrep_sa.report.web import web_app as web_app

# Public names load on first use, so that importing the package does not import numba.
_HOMES: dict[str, str] = {
    "audit": "analysis.audit",
    "Audit": "analysis.audit",
    "trace": "analysis.provenance",
    "trace_all": "analysis.provenance",
    "Trace": "analysis.provenance",
    "trace_text": "analysis.text_trace",
    "trace_texts": "analysis.text_trace",
    "TextTrace": "analysis.text_trace",
    "write_report": "report.audit_page",
    "web_app": "report.web",
    "repeats": "analysis.repeats",
    "all_repeats": "analysis.repeats",
    "Repeats": "analysis.repeats",
    "score": "analysis.scores",
    "compare": "analysis.scores",
    "Score": "analysis.scores",
    "build_index": "index.build",
    "Index": "index.index",
    "Hit": "index.hits",
    "info": "index.store",
    "verify": "index.store",
    "plan_cleanup": "cleanup.planning",
    "CleanupPlan": "cleanup.plan",
    "save_plan": "report.cleanup",
    "apply_cleanup": "cleanup.applying",
    "Cleaned": "cleanup.applying",
    "study": "models.study",
    "Study": "models.study",
    "check_study": "models.study_check",
    "save_study": "report.study",
    "regress": "analysis.regression",
    "Regression": "analysis.regression",
    "generate": "models.generation",
    "finetune": "models.finetuning",
    "Decoding": "models.settings",
    "Training": "models.settings",
    "AvoidPhrases": "models.avoidance",
}

__all__ = ["InputError", "__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
