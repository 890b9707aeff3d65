"""The command `regress`."""

from pathlib import Path
from typing import Annotated

import typer

from selfrep_sa.cli.options import Json
from selfrep_sa.corpus.options import Format


def regress(
    table: Annotated[
        list[Path],
        typer.Argument(help="One row for each summary: repetition, length, architecture, train, test."),
    ],
    *,
    architecture: Annotated[str | None, typer.Option(help="Reference architecture. Default: Human.")] = None,
    train: Annotated[str | None, typer.Option(help="Reference training set. Default: the first.")] = None,
    test: Annotated[str | None, typer.Option(help="Reference test set. Default: the first.")] = None,
    clustered: Annotated[
        bool, typer.Option("--clustered", help="Also show intervals from errors clustered by cell.")
    ] = False,
    as_json: Json = False,
    format: Annotated[Format | None, typer.Option(metavar="FORMAT", help="Overrides the suffix.")] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="Sheet of a workbook.")] = None,
) -> None:
    """Regress repetition on length, architecture, training set and test set (the paper's Table 5)."""
    from selfrep_sa.studies import regression
    from selfrep_sa.studies.views.regression import regression_exhibit
    from selfrep_sa.views.json_output import print_json

    fit = regression.regress(
        table, architecture=architecture, train=train, test=test, format=format, sheet=sheet
    )
    if as_json:
        print_json(fit)
    else:
        regression_exhibit(fit, clustered=clustered).show()
