"""The templates that show findings and traces, with the wording that they share with the terminal."""

from functools import cache
from typing import Any

from selfrep_sa.analysis.provenance import EVIDENCE_NOT_PROOF
from selfrep_sa.report import wording
from selfrep_sa.report.pages import environment
from selfrep_sa.report.repeats import shortened
from selfrep_sa.report.segments import segments


def render_evidence(template: str, **context: object) -> str:
    return _environment().get_template(template).render(**context)


def macros(template: str) -> Any:
    """A template's macros, as functions that return `Markup`."""
    return _environment().get_template(template).module


@cache
def _environment() -> Any:
    extended = environment().overlay()
    extended.globals = extended.globals | {
        "wording": wording,
        "shortened": shortened,
        "segments": segments,
        "EVIDENCE_NOT_PROOF": EVIDENCE_NOT_PROOF,
    }
    return extended
