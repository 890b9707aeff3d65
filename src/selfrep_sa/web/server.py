"""The page and the JSON API of `selfrep serve`."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Unpack

from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException

from selfrep_sa.auditing.audit import describe_corpus
from selfrep_sa.auditing.views.html import AUDIT_TEMPLATES
from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.options import ReadOptions, for_other_files
from selfrep_sa.index.loading import Indexable, load_corpora
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.tracing.trace_phrases import DEFAULT_HITS, Trace, trace_phrases
from selfrep_sa.tracing.trace_texts import DEFAULT_SOURCES, TextTrace, mark_up_one
from selfrep_sa.views.json_output import to_json

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 1 << 20
MAX_LIMIT = 1_000

_HEADERS = {"X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY", "Cache-Control": "no-store"}
_REMEDIES = {
    400: f"send a JSON object, to the host {LOOPBACK} or localhost",
    413: f"the limit is {MAX_REQUEST_BYTES:,} bytes; send a shorter text",
}


def web_app(
    corpora: Indexable | Iterable[Indexable],
    *,
    summaries: Indexable | None = None,
    **reading: Unpack[ReadOptions],
) -> Flask:
    """A WSGI application that answers only under the names of the loopback address."""
    indexes = load_corpora(corpora, reading)
    system = None if summaries is None else Collection.load(summaries, reading=for_other_files(reading))
    described = [describe_corpus(index) for index in indexes]

    def phrase() -> Trace:
        given = _arguments("phrase", "limit")
        return trace_phrases([_string(given, "phrase")], indexes, system, _limit(given, DEFAULT_HITS))[0]

    def text() -> TextTrace:
        given = _arguments("text", "input", "limit")
        own_input = None if given.get("input") is None else _string(given, "input")
        return mark_up_one(_string(given, "text"), own_input, indexes, system, _limit(given, DEFAULT_SOURCES))

    # The page asks for rendered fragments, so it never has to turn offsets in characters into UTF-16.
    views = AUDIT_TEMPLATES.macros("traces.html")
    routes: dict[str, tuple[list[str], Callable[[], Response]]] = {
        "/": (["GET"], lambda: _html(AUDIT_TEMPLATES.render("serve.html", corpora=described, system=system))),
        "/view/trace": (["POST"], lambda: _html(views.phrase(phrase()))),
        "/view/text": (["POST"], lambda: _html(views.text(text()))),
        "/api/corpora": (["GET"], lambda: _json(described)),
        "/api/trace": (["GET", "POST"], lambda: _json(phrase())),
        "/api/text": (["POST"], lambda: _json(text())),
    }
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)
    for path, (methods, view) in routes.items():
        app.add_url_rule(path, path, view, methods=methods)
    app.register_error_handler(InputError, lambda error: _json({"error": str(error)}, 400))
    app.register_error_handler(HTTPException, _refusal)
    # Load the kernels now, so that the first request does not wait for them.
    sample = "a text that is long enough to have near variants"
    mark_up_one(sample, sample, indexes, system, 1)
    trace_phrases([sample], indexes, system, 1)
    return app


def serve(app: Flask, port: int, ready: Callable[[str], None]) -> None:
    """Answer on loopback until interrupted. `ready` is given the address; port 0 takes a free one."""
    from waitress.server import create_server

    try:
        # Waitress reads a whole body before Flask sees its length, so it needs a limit of its own.
        server = create_server(app, host=LOOPBACK, port=port, max_request_body_size=8 * MAX_REQUEST_BYTES)
    except OSError as error:
        raise InputError(f"cannot listen on port {port} ({error.strerror}); choose another --port") from error
    ready(f"http://{LOOPBACK}:{server.effective_port}/")
    server.run()


def _arguments(*names: str) -> Mapping[str, Any]:
    try:
        given = request.get_json() if request.method == "POST" else request.args
    except RecursionError:
        given = None
    if not isinstance(given, Mapping) or given.keys() - set(names):
        raise InputError(f"send a JSON object with no keys but {', '.join(names)}")
    return given


def _string(given: Mapping[str, Any], name: str) -> str:
    if not isinstance(given.get(name), str):
        raise InputError(f"{name} must be given, as a string")
    return str(given[name])


def _limit(given: Mapping[str, Any], default: int) -> int:
    limit = str(given.get("limit", default))
    if not (limit.isdecimal() and len(limit) < 10 and int(limit) <= MAX_LIMIT):
        raise InputError(f"limit must be a whole number from 0 to {MAX_LIMIT:,}")
    return int(limit)


def _refusal(error: HTTPException) -> Response:
    status = error.code or 500
    return _json({"error": f"{error.name}: {_REMEDIES.get(status, error.description)}"}, status)


def _json(value: object, status: int = 200) -> Response:
    return Response(to_json(value) + "\n", status, _HEADERS, mimetype="application/json")


def _html(page: str) -> Response:
    return Response(page.encode("utf-8", "backslashreplace"), 200, _HEADERS, mimetype="text/html")
