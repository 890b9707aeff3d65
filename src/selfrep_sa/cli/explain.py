from pathlib import Path
from typing import Annotated

import typer

from selfrep_sa.base.safe_output import OutputFolder
from selfrep_sa.cli.options import Force, Inputs, Json, with_reading
from selfrep_sa.corpus.options import ReadOptions

_PAIRS_SHOWN = 3
_ONE_TEXT = "Instead of OUTPUTS"


@with_reading
def explain(
    outputs: Annotated[
        Path | None,
        typer.Argument(
            help="A model's outputs. Without them, the pairs of --train are ranked.", show_default=False
        ),
    ] = None,
    *,
    inputs: Inputs = None,
    train: Annotated[
        list[Path] | None,
        typer.Option(metavar="CORPUS...", help="Training pairs: files, folders or stored indexes."),
    ] = None,
    text: Annotated[
        str | None, typer.Option("--text", metavar="TEXT", help="One output.", rich_help_panel=_ONE_TEXT)
    ] = None,
    own_input: Annotated[
        str | None,
        typer.Option("--input", metavar="TEXT", help="What it was written from.", rich_help_panel=_ONE_TEXT),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Teaching pairs for each span. Default: 5; 3 in the terminal."),
    ] = None,
    top: Annotated[int, typer.Option(min=0, metavar="N", help="Causes and outputs to print.")] = 5,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="DIR", help="A folder for report.html and report.json."),
    ] = None,
    as_json: Json = False,
    force: Force = False,
    reading: ReadOptions,
) -> None:
    """Mark the words that were made up, and find the training pairs and triggers behind them."""
    from selfrep_sa.explaining import explain as analysis

    if output:
        from selfrep_sa.explaining.views.report import REPORT_FILES, save_explanation

        OutputFolder(output, REPORT_FILES, force=force)  # Refuses now, and not after the work.
    if limit is None:
        limit = analysis.DEFAULT_LIMIT if as_json or output else _PAIRS_SHOWN
    result = analysis.explain(
        outputs, train or None, inputs=inputs, text=text, input=own_input, limit=limit, **reading
    )
    report = save_explanation(result, output, force=force) if output else None
    if as_json:
        from selfrep_sa.views.json_output import print_json_list

        print_json_list(result)
    else:
        from selfrep_sa.explaining.views.terminal import print_explanation

        print_explanation(result, report, top)
