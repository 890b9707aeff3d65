"""The options that say how to read a user's files."""

from collections.abc import Sequence
from typing import Literal, TypedDict, get_args

from selfrep_sa.base.errors import InputError

Format = Literal["text", "document", "jsonl", "json", "csv", "tsv", "parquet", "arrow", "xlsx"]
Lists = Literal["join", "each"]

NO_FIELD = "none"


class ReadOptions(TypedDict, total=False):
    """All are optional, and `None` means the same as leaving one out."""

    field: str | Sequence[str] | None
    """The field of the summaries or texts; `a.b` is nested. Of several, each table uses the one it has."""
    input_field: str | Sequence[str] | None
    """The field of the inputs, or "none"."""
    id_field: str | None
    """The field of the record ids, or "none"."""
    input_id: str | None
    """The field that is equal for summaries of one input, or "none" to count every record by itself."""
    lists: Lists | None
    """Whether several items in a summary field are sentences to join, or each a summary."""
    format: Format | None
    """The format, where the file name does not tell it. "document" makes each file one document."""
    sheet: str | None
    """The sheet of a workbook."""
    fields_optional: bool
    """Let a table that lacks a named field fall back on the usual names: see `for_other_files`."""


def for_other_files(reading: ReadOptions) -> ReadOptions:
    """The options for files other than those the user had in mind, such as an audit's training data."""
    return {**reading, "fields_optional": True}


def check_options(reading: ReadOptions) -> None:
    for name in sorted(reading.keys() - ReadOptions.__annotations__.keys()):
        raise TypeError(f"unexpected keyword argument {name!r}")
    for name, choices in (("lists", get_args(Lists)), ("format", get_args(Format))):
        if reading.get(name) not in (None, *choices):
            raise InputError(f"{name} is {reading.get(name)!r}; it must be one of {', '.join(choices)}")
