"""Flags that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from selfrep_sa.corpus.options import Format, Lists

Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
Force = Annotated[
    bool, typer.Option("--force", help="Replace output files that are edited or not selfrep's.")
]


def _flag(name: str, kind: Any, metavar: str | None, description: str) -> inspect.Parameter:
    option = typer.Option(metavar=metavar, help=description, rich_help_panel="Reading", show_default=False)
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


_READING = [
    _flag(
        "field", list[str], "NAME", "Field of the summaries or texts. Repeat it if files name it differently."
    ),
    _flag("input_field", list[str], "NAME", "Field of the inputs, or 'none'."),
    _flag("id_field", str, "NAME", "Field of the record ids, or 'none'."),
    _flag("input_id", str, "NAME", "Field that is equal for summaries of one input, or 'none'."),
    _flag("lists", Lists, None, "Join a list of sentences, or take each item as a summary."),
    _flag(
        "format",
        Format,
        "FORMAT",
        "Overrides the suffix: text, document (one a file), jsonl, json, csv, tsv, parquet, arrow, xlsx.",
    ),
    _flag("sheet", str, "NAME", "Sheet of a workbook."),
]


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
