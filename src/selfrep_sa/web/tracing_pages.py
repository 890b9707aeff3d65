"""The page that traces a pasted text, the fragments that it asks for, and the same answers as JSON."""

from itertools import pairwise

from flask import Blueprint, Response

from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.documents import ROLES
from selfrep_sa.explaining.explain import explain
from selfrep_sa.tracing.trace_phrases import DEFAULT_HITS, Trace, trace_phrases
from selfrep_sa.tracing.trace_texts import DEFAULT_SOURCES, TextTrace, mark_up_one
from selfrep_sa.tracing.views.segments import whole_words
from selfrep_sa.web.arguments import MAX_LIMIT, MAX_OFFSET, Arguments, api_arguments, page_arguments
from selfrep_sa.web.responses import json_response, page
from selfrep_sa.web.workbench import current_workbench

pages = Blueprint("tracing", __name__)

_HITS_BESIDE_A_TEXT = 5
_PAIRS_BESIDE_A_TEXT = 2


@pages.get("/")
def trace_page() -> Response:
    """Show the form. With `output`, it holds that output of a system, and its input."""
    asked = page_arguments()
    system = current_workbench().system(asked)
    text = own_input = ""
    if system is not None and "output" in asked.given:
        number = asked.number("output", 0, system.documents - 1)
        text, own_input = system.words.text_of(number), "" if system.inputs is None else system.inputs[number]
    return page("trace_page.html", system=system, text=text, input=own_input)


@pages.post("/view/text")
def text_view() -> Response:
    asked = api_arguments("text", "input", "system")
    traced = _trace_text(asked)
    matches = sorted(traced.matches, key=lambda match: match.start)
    overlaps = any(second.start < first.end for first, second in pairwise(matches))
    explained = None
    if (own_input := asked.optional_string("input") or "").strip():
        corpora = current_workbench().corpora or None
        explained = explain(train=corpora, text=traced.text, input=own_input, limit=_PAIRS_BESIDE_A_TEXT)
    return page("text_view.html", traced=traced, explained=explained, overlaps=overlaps)


@pages.post("/view/trace")
def phrase_view() -> Response:
    """Trace the whole words that characters `start` to `end` of a text touch, and their frequent core."""
    asked, workbench = api_arguments("text", "start", "end", "core", "system"), current_workbench()
    text = asked.string("text")
    span = whole_words(text, *(asked.number(edge, 0, MAX_OFFSET) for edge in ("start", "end")))
    if span is None:
        raise InputError("The selection has no letters or digits, so there is nothing to look for.")
    phrases = [text[slice(*span)], *filter(None, [asked.optional_string("core")])]
    traced = trace_phrases(phrases, workbench.corpora, workbench.system(asked), _HITS_BESIDE_A_TEXT)
    return page("phrase_view.html", traced=traced, span=span, system_number=asked.given.get("system"))


@pages.get("/api/corpora")
def corpora_json() -> Response:
    return json_response(current_workbench().described)


@pages.route("/api/trace", methods=["GET", "POST"])
def phrase_json() -> Response:
    asked = api_arguments("phrase", "limit", "offset", "corpus", "role", "where")
    limit = asked.number("limit", DEFAULT_HITS, MAX_LIMIT)
    return json_response(filtered_trace(asked.string("phrase"), asked, limit, with_usage=True))


@pages.post("/api/text")
def text_json() -> Response:
    return json_response(_trace_text(api_arguments("text", "input", "limit")))


def filtered_trace(phrase: str, asked: Arguments, limit: int, *, with_usage: bool) -> Trace:
    """Trace a phrase, with the page of hits that `offset`, `corpus`, `role` and `where` ask for."""
    workbench = current_workbench()
    corpus = asked.choice("corpus", {index.name: index for index in workbench.corpora})
    return trace_phrases(
        [phrase],
        workbench.corpora if corpus is None else [corpus],
        workbench.system(asked) if with_usage else None,
        limit,
        offset=asked.number("offset", 0, MAX_OFFSET),
        role=asked.choice("role", {role: role for role in ROLES}),
        where=asked.pairs("where"),
    )[0]


def _trace_text(asked: Arguments) -> TextTrace:
    workbench, limit = current_workbench(), asked.number("limit", DEFAULT_SOURCES, MAX_LIMIT)
    own_input = None if asked.given.get("input") is None else asked.string("input")
    return mark_up_one(asked.string("text"), own_input, workbench.corpora, workbench.system(asked), limit)
