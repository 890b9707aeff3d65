from pathlib import Path
from typing import Annotated

import typer

from selfrep_sa.cli.options import with_reading
from selfrep_sa.cli.trace import Summaries
from selfrep_sa.corpus.options import ReadOptions


@with_reading
def serve(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...",
            help="Saved audits, explanations, profiles and plans; and indexes, files or folders to search.",
        ),
    ],
    *,
    summaries: Summaries = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1. 0 takes a free one.")] = 8000,
    reading: ReadOptions,
) -> None:
    """Open the workbench in a browser: trace text, follow findings to their evidence, and review plans."""
    from selfrep_sa.web import server as web
    from selfrep_sa.web.opening import kind_of_result

    results = [path for path in paths if kind_of_result(path)]
    corpora = [path for path in paths if path not in results]
    app = web.web_app(corpora, results=results, summaries=summaries, **reading)
    web.serve(app, port, lambda address: print(f"Serving on {address} (Ctrl-C stops)", flush=True))
