"""Flags that several commands share."""

import inspect
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import typer

from selfrep_sa.corpus.options import USER_OPTIONS, Format, ReadOptions

Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
Force = Annotated[
    bool, typer.Option("--force", help="Replace output files that are edited or not selfrep's.")
]

_READING_HELP = {
    "field": "Field of the summaries or texts. Repeat it if files name it differently.",
    "input_field": "Field of the inputs, or 'none'. Repeat it for several.",
    "id_field": "Field of the record ids, or 'none'.",
    "input_id": "Field that is equal for summaries of one input, or 'none'.",
    "lists": "Join a list of sentences, or take each item as a summary.",
    "format": f"Overrides the suffix: {', '.join(get_args(Format))}. 'document' makes each file one text.",
    "sheet": "Sheet of a workbook.",
    "split": "Split of a dataset's folder, or 'all'. Default: all but validation and test.",
    "encoding": "Encoding of text files, such as utf-16 or cp1252. Default: UTF-8.",
}


def _flag(name: str, kind: Any) -> inspect.Parameter:
    """The flag of one of the `ReadOptions`. One that takes several names can be repeated."""
    kind = list[str] | None if Sequence[str] in get_args(kind) else kind
    metavar = {"lists": None, "format": "FORMAT"}.get(name, "NAME")
    option = typer.Option(
        metavar=metavar, help=_READING_HELP[name], rich_help_panel="Reading", show_default=False
    )
    annotation = Annotated[kind, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


_READING = [_flag(name, ReadOptions.__annotations__[name]) for name in USER_OPTIONS]


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading flags in place of its parameter `reading: ReadOptions`."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        flags = {flag.name: arguments.pop(flag.name, None) for flag in _READING}
        command(**arguments, reading={name: value for name, value in flags.items() if value})

    signature = inspect.signature(command, eval_str=True)
    parameters = [p for p in signature.parameters.values() if p.name != "reading"] + _READING
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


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


Memory = Annotated[
    str | None,
    typer.Option(
        "--memory", metavar="SIZE", help="Such as 8G, for each worker. Default: half of what is free."
    ),
]
