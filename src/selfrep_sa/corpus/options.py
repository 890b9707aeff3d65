"""The options that say how to read a user's files."""

from collections.abc import Sequence
from typing import Literal, TypedDict, get_args

from selfrep_sa.base.errors import InputError

Format = Literal["text", "document", "jsonl", "json", "csv", "tsv", "parquet", "arrow", "xlsx", "fairseq"]
Lists = Literal["join", "each"]

NO_FIELD = "none"
ALL_SPLITS = "all"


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
    split: str | None
    """The split of a folder or `DatasetDict` to read, or "all". By default, all but validation and test."""
    encoding: str | None
    """The encoding of text files, by Python's name for it. The default is UTF-8."""
    fields_optional: bool
    """Let a table that lacks a named field fall back on the usual names: see `for_other_files`."""


USER_OPTIONS = tuple(name for name in ReadOptions.__annotations__ if name != "fields_optional")
"""The options that users give: as flags, as keyword arguments, or in a study's file."""


def for_other_files(reading: ReadOptions) -> ReadOptions:
    """The options for files other than those the user had in mind, such as an audit's training data."""
    return {**reading, "fields_optional": True}


def check_options(reading: ReadOptions) -> None:
    """Refuse an unknown option, as Python does an unknown keyword, and a value that is not allowed."""
    for name in sorted(reading.keys() - ReadOptions.__annotations__.keys()):
        raise TypeError(f"unexpected keyword argument {name!r}")
    for name, choices in (("lists", get_args(Lists)), ("format", get_args(Format))):
        if reading.get(name) not in (None, *choices):
            raise InputError(f"{name} is {reading.get(name)!r}; it must be one of {', '.join(choices)}")
    try:
        "a".encode(reading.get("encoding") or "utf-8")
    except (LookupError, UnicodeError):
        raise InputError(
            f"there is no encoding {reading.get('encoding')!r}; use a name such as utf-16 or cp1252"
        ) from None
