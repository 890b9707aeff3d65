"""The templates that show audits, and the names that they use."""

from selfrep_sa.auditing.views import sentences
from selfrep_sa.explaining.views import sentences as explain_sentences
from selfrep_sa.tracing.views.html import TRACE_TEMPLATES
from selfrep_sa.views.html import Templates

AUDIT_TEMPLATES = Templates(audit_sentences=sentences, sentences=explain_sentences, **TRACE_TEMPLATES.names)
