"""The templates that show findings and traces, with the wording that they share with the terminal."""

from functools import cache
from typing import Any

from selfrep_sa.repetition.views.tables import shortened
from selfrep_sa.tracing.trace_phrases import EVIDENCE_NOT_PROOF
from selfrep_sa.tracing.views import sentences as wording
from selfrep_sa.tracing.views.segments import segments
from selfrep_sa.views.html import environment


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
