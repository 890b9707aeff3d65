from pathlib import Path
from typing import Annotated

import typer

from selfrep_sa.cli.options import with_reading
from selfrep_sa.cli.trace import Summaries
from selfrep_sa.corpus.options import ReadOptions


@with_reading
def serve(
    corpora: Annotated[
        list[Path], typer.Argument(metavar="INDEX...", help="Stored indexes; files and folders will do too.")
    ],
    *,
    summaries: Summaries = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1. 0 takes a free one.")] = 8000,
    reading: ReadOptions,
) -> None:
    """Serve a page, and a JSON API, that trace pasted text to its sources."""
    from selfrep_sa.web import server as web

    app = web.web_app(corpora, summaries=summaries, **reading)
    web.serve(app, port, lambda address: print(f"Serving on {address} (Ctrl-C stops)", flush=True))
