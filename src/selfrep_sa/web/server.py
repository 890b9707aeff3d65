"""The application behind `selfrep serve`: its pages, who may reach them, and how it refuses."""

import os
from collections.abc import Callable, Iterable
from typing import Unpack

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException

from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.index.loading import Indexable
from selfrep_sa.web import evidence_pages, plan_pages, result_pages, tracing_pages
from selfrep_sa.web.opening import open_workbench
from selfrep_sa.web.responses import json_response, page
from selfrep_sa.web.workbench import EXTENSION

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 1 << 20

_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
}
_REMEDIES = {
    400: f"send a JSON object, to the host {LOOPBACK} or localhost",
    413: f"the limit is {MAX_REQUEST_BYTES:,} bytes; send a shorter text",
}


def web_app(
    corpora: Indexable | Iterable[Indexable] | None = None,
    *,
    results: Iterable[str | os.PathLike[str]] = (),
    summaries: Indexable | None = None,
    **reading: Unpack[ReadOptions],
) -> Flask:
    """Make the workbench as a WSGI application, which answers only under the names of the loopback address.

    Args:
        corpora: The training data to search: stored indexes, files, folders or data in memory.
        results: Saved audits, explanations, profiles and plans, each as its folder or its file.
            The corpora and outputs that they were made from are opened too.
        summaries: A system's outputs, in which phrases are counted as well.
        **reading: How to read the files of `corpora` and `summaries`, such as `field="text"`.

    Returns:
        A Flask application.

    Raises:
        InputError: If a corpus or a result cannot be read, or if neither is given.

    Example:
        >>> client = selfrep_sa.web_app("data/train.jsonl").test_client()
        >>> client.get("/api/trace?phrase=click+here").json["verdict"]
        'in-training'
    """
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)
    app.extensions[EXTENSION] = open_workbench(corpora, results, summaries, reading)
    for module in (tracing_pages, evidence_pages, result_pages, plan_pages):
        app.register_blueprint(module.pages)
    app.before_request(_refuse_foreign_writes)
    app.after_request(_with_headers)
    app.register_error_handler(InputError, lambda error: _refusal(str(error), 400))
    app.register_error_handler(OSError, lambda error: _refusal(str(error), 500))
    app.register_error_handler(HTTPException, _http_refusal)
    _load_kernels(app)
    return app


def serve(app: Flask, port: int, ready: Callable[[str], None]) -> None:
    """Answer on loopback until interrupted. `ready` is given the address; port 0 takes a free one."""
    from waitress.server import create_server

    try:
        # Waitress reads a whole body before Flask sees its length, so it needs a limit of its own.
        server = create_server(app, host=LOOPBACK, port=port, max_request_body_size=8 * MAX_REQUEST_BYTES)
    except OSError as error:
        raise InputError(f"cannot listen on port {port} ({error.strerror}); choose another --port") from error
    ready(f"http://{LOOPBACK}:{server.effective_port}{app.extensions[EXTENSION].first_page}")
    server.run()


def _refuse_foreign_writes() -> None:
    """Browsers name the page that sends a POST, and another site's page cannot forge that name."""
    writes = request.blueprint == plan_pages.pages.name and request.method == "POST"
    if writes and request.origin != f"{request.scheme}://{request.host}":
        abort(403, "only the workbench's own page may change a plan")


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _http_refusal(error: HTTPException) -> Response:
    status = error.code or 500
    message = f"{error.name}: {_REMEDIES.get(status, error.description)}"
    # A request under another host name must learn nothing, and a page names the corpora.
    return json_response({"error": message}, status) if status == 400 else _refusal(message, status)


def _refusal(message: str, status: int) -> Response:
    """Answer a person who follows a link with a page, and a program with JSON."""
    if "text/html" not in request.accept_mimetypes.values() or request.path.startswith("/api/"):
        return json_response({"error": message}, status)
    response = page("refusal.html", message=message)
    response.status_code = status
    return response


def _load_kernels(app: Flask) -> None:
    """Ask the commonest questions once, so that the first user does not wait for compilation."""
    sample = "a text that is long enough to have near variants"
    client = app.test_client()
    client.post("/view/text", json={"text": sample, "input": "a text"})
    client.get("/phrase", query_string={"q": sample})
