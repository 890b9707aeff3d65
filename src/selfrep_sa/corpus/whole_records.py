"""Questions about whole records: whether two are equal, and whether one may be dropped."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from selfrep_sa.base.arrays import distinct
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.fingerprints import checksum_of_chunks
from selfrep_sa.corpus.layouts.names import OWN_KEYS, folded
from selfrep_sa.corpus.layouts.turns import is_turn
from selfrep_sa.corpus.locations.files import TABLE_SUFFIXES, File, suffix_of
from selfrep_sa.corpus.locations.folders import is_about_the_data
from selfrep_sa.corpus.sources import Source
from selfrep_sa.corpus.streams import Stream
from selfrep_sa.text.texts import encode

Checksums = dict[str, str]
"""A checksum for each field of a record that is not null."""


def field_checksums(source: Source, records: Iterable[int]) -> dict[int, Checksums]:
    """The checksums of these records' fields, in all of the source's parallel files, by record number.

    A record's own key (`id` or `uuid`) is left out, so equal checksums mean duplicate records.
    """
    wanted = distinct(np.fromiter(records, np.int64))
    found: dict[int, Checksums] = {}
    for part in source.parts if len(wanted) else ():
        prefix = f"{part.role}: " if len(source.parts) > 1 else ""
        for number, record in part.origin.open(part.reading).records(wanted):
            fields = record if isinstance(record, dict) else {"text": record}
            if is_turn(record):  # The same words at another place in a conversation are no duplicate.
                fields = {**fields, "place in the conversation": number}
            found.setdefault(number, {}).update(
                (f"{prefix}{name}", _checksum(value))
                for name, value in fields.items()
                if value is not None and folded(str(name)) not in OWN_KEYS
            )
    return found


def differing_fields(one: Checksums, other: Checksums) -> list[str]:
    """The names of the fields in which two records differ."""
    return [name for name in {**one, **other} if one.get(name) != other.get(name)]


def aligned_with(sources: Sequence[Source]) -> list[str | None]:
    """For each source, the name of a file beside it that has as many lines and is not read as its parallel.

    Dropping a line from such a source could put its other lines beside the wrong ones.
    """
    lines_in, files_in = cache(_count_lines), cache(_line_files_in)

    def sibling(source: Source) -> str | None:
        own = {path.resolve() for path in source.paths}
        for file in (part.origin for part in source.parts):
            if not isinstance(file, File) or file.members or not file.paths or not _has_lines(file.name):
                continue
            others = [path for path in files_in(file.paths[0].parent) if path.resolve() not in own]
            if others and (count := lines_in(file.paths[0], None)) > 1:
                for path in others:
                    if lines_in(path, 1 << count.bit_length()) == count:
                        return path.name
        return None

    return [sibling(source) for source in sources]


def _checksum(value: Any) -> str:
    text = f"s{value}" if isinstance(value, str) else _canonical(value)
    return checksum_of_chunks([encode(text)])


def _canonical(value: Any) -> str:
    """Equal for equal values, whatever the order of an object's members."""
    if isinstance(value, dict):
        return "{" + ",".join(sorted(f"{key!r}:{_canonical(item)}" for key, item in value.items())) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_canonical, value)) + "]"
    # An array's own `repr` leaves out its middle.
    return _canonical(value.tolist()) if hasattr(value, "tolist") else repr(value)


def _has_lines(name: str) -> bool:
    return TABLE_SUFFIXES.get(suffix_of(name)) not in ("parquet", "arrow", "xlsx")


def _line_files_in(folder: Path) -> list[Path]:
    names = sorted(entry.name for entry in os.scandir(folder) if entry.is_file())
    return [folder / name for name in names if _has_lines(name) and not is_about_the_data(name)]


def _count_lines(path: Path, enough: int | None) -> int:
    """Without the empty lines at its end. Counting stops once there are more than `enough`."""
    newlines = lines = 0
    try:
        for chunk in Stream(path.name, path).chunks():
            newlines += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
            if filled := len(chunk.rstrip(b"\r\n\0")):
                lines = newlines - chunk.count(b"\n", filled) + 1
            if enough and lines > enough:
                break
    except (InputError, OSError):
        return 0
    return lines
