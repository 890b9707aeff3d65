"""The templates that show traces, and the names that they use."""

from selfrep_sa.tracing.trace_phrases import EVIDENCE_NOT_PROOF
from selfrep_sa.tracing.views import sentences
from selfrep_sa.tracing.views.segments import segments
from selfrep_sa.views.html import Templates

TRACE_TEMPLATES = Templates(
    trace_sentences=sentences, segments=segments, EVIDENCE_NOT_PROOF=EVIDENCE_NOT_PROOF
)
