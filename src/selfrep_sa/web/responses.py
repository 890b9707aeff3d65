"""Pages, fragments and JSON as responses."""

from typing import Any

from flask import Response, request, url_for

from selfrep_sa.auditing.views.html import AUDIT_TEMPLATES
from selfrep_sa.explaining.views import sentences as explain_sentences
from selfrep_sa.index.query.hits import Hit
from selfrep_sa.profiling.views.report import PROFILE_TEMPLATES
from selfrep_sa.tracing.views.segments import split_at_phrase
from selfrep_sa.views.html import Templates
from selfrep_sa.views.json_output import to_json
from selfrep_sa.views.wording import printable, shortened
from selfrep_sa.web.lists import address_with
from selfrep_sa.web.workbench import current_workbench

_LONGEST_LINKED_PHRASE = 2_000


def phrase_link(phrase: str, endpoint: str = "evidence.phrase", **arguments: Any) -> str:
    """Return the address of a page about a phrase. A very long phrase is represented by its start."""
    return url_for(endpoint, q=printable(shortened(phrase, _LONGEST_LINKED_PHRASE)), **arguments)


def record_link(file: str, record: int, phrase: str = "") -> str:
    """Return the address of a whole record, scrolled to the first occurrence of a phrase."""
    return phrase_link(
        phrase, "evidence.record", file=file, record=record, _anchor="found" if phrase else None
    )


def _hit_link(hit: Hit) -> str:
    return record_link(hit.file, hit.record, hit.parts[1])


_TEMPLATES = Templates(
    **AUDIT_TEMPLATES.names | PROFILE_TEMPLATES.names,
    explain_sentences=explain_sentences,
    request=request,
    url_for=url_for,
    address_with=address_with,
    phrase_link=phrase_link,
    record_link=record_link,
    hit_link=_hit_link,
    split_at_phrase=split_at_phrase,
)


def fragment(template: str, **context: object) -> str:
    return _TEMPLATES.render(template, workbench=current_workbench(), **context)


def page(template: str, **context: object) -> Response:
    return html_response(fragment(template, **context))


def html_response(html: str) -> Response:
    return Response(html.encode("utf-8", "backslashreplace"), mimetype="text/html")


def json_response(value: object, status: int = 200) -> Response:
    return Response(to_json(value) + "\n", status, mimetype="application/json")
