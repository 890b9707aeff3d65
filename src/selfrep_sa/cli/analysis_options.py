"""Flags that the commands which analyse summaries share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Inputs = Annotated[
    Path | None, typer.Option("--inputs", metavar="FILE", help="What was summarized, in the same order.")
]
RoleFlag = Annotated[
    Literal["input", "target", "text"] | None,
    typer.Option("--role", help="Which documents of a corpus or index to analyse. Default: the summaries."),
]
By = Annotated[
    str | None,
    typer.Option("--by", metavar="FIELD", help="Also give the figures for each value of this short field."),
]
Cluster = Annotated[
    str | None,
    typer.Option("--cluster", metavar="ADDRESS", help="Run on the Dask scheduler at this address."),
]
Seed = Annotated[int, typer.Option("--seed", min=0, help="For the samples behind size-matched scores.")]
