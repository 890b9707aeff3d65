"""The options that say how to read a user's files."""

from collections.abc import Sequence
from typing import Literal, TypedDict, get_args

from selfrep_sa.base.errors import InputError

Format = Literal["text", "document", "jsonl", "json", "csv", "tsv", "parquet", "arrow", "xlsx", "fairseq"]
Lists = Literal["join", "each"]

NO_FIELD = "none"
ALL_SPLITS = "all"


class ReadOptions(TypedDict, total=False):
    """The keyword arguments that say how to read files. Each is also a flag, and `None` means the default.

    Attributes:
        field: The field of the summaries or texts, such as `choices.0.message.content`. Of several names,
            each table uses the one that it has.
        input_field: The field or fields of the inputs, or "none".
        id_field: The field of the record ids, or "none".
        input_id: The field that is equal for summaries of one input, or "none" to count each by itself.
        lists: "join" if the items of a list are the sentences of one summary, "each" if each is a summary.
        format: The format, where the file's name does not tell it. "document" makes each file one text.
        sheet: The sheet of a workbook.
        split: The split of a folder or `DatasetDict`, or "all". By default, all but validation and test.
        encoding: The encoding of text files, by Python's name for it. The default is UTF-8.
        fields_optional: For the package's own use: a file that lacks a named field uses the usual names.

    Example:
        >>> selfrep_sa.score("data/train.jsonl", field="summary", input_field="none").novelty is None
        True
    """

    field: str | Sequence[str] | None
    input_field: str | Sequence[str] | None
    id_field: str | None
    input_id: str | None
    lists: Lists | None
    format: Format | None
    sheet: str | None
    split: str | None
    encoding: str | None
    fields_optional: bool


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
