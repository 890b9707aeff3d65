"""From whatever a user calls a corpus to batches of documents."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from selfrep_sa.base.arrays import I64
from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.cells import CellError, column_texts
from selfrep_sa.corpus.documents import ROLES, Documents, Role
from selfrep_sa.corpus.fields import Field, Layout, Purpose, choose_layout, field_name
from selfrep_sa.corpus.files import ROLE_SUFFIXES, File, suffix_of, uncompressed
from selfrep_sa.corpus.folders import find_files
from selfrep_sa.corpus.formats.memory import Memory
from selfrep_sa.corpus.formats.table import Rows, Table
from selfrep_sa.corpus.options import NO_FIELD, Lists, ReadOptions, check_options
from selfrep_sa.corpus.parallel_files import side_by_side
from selfrep_sa.text.texts import Texts

Corpus: TypeAlias = str | os.PathLike[str] | Iterable[Any]
"""A path, a list of `Path`s, or data in memory. A bare string is a path; a list of strings is texts.

A path is a file, a folder or "-" for standard input, and may start with `input=`, `target=` or `text=`.
"""


@dataclass(frozen=True, eq=False)
class Part:
    """A file or data in memory, with the role that a prefix or its suffix gives it."""

    origin: File | Memory
    role: Role | None
    reading: ReadOptions

    def open(self, purpose: Purpose) -> tuple[Table, Layout]:
        table = self.origin.open(self.reading)
        if self.role is None:
            return table, choose_layout(self.origin.name, table.sample, self.reading, purpose)
        if purpose == "corpus":
            purpose = "inputs" if self.role == "input" else "summaries"
        layout = choose_layout(self.origin.name, table.sample, self.reading, purpose)
        return table, replace(layout, texts=((layout.texts[-1][0], self.role),))

    def batches(self, purpose: Purpose = "corpus") -> Iterator[tuple[Documents, ...]]:
        table, layout = self.open(purpose)
        return (self.documents(rows, layout) for rows in table.rows(layout.fields) if len(rows.records))

    def documents(self, rows: Rows, layout: Layout) -> tuple[Documents, ...]:
        ids = None
        if layout.id is not None:
            ids, _ = self.texts(rows, layout.id, "join")
        elif rows.keys is not None and self.reading.get("id_field") != NO_FIELD:
            ids = Texts.of(rows.keys)
        batch = []
        for field, role in layout.texts:
            texts, places = self.texts(rows, field, self.lists(role))
            name = field_name(field) if field else role
            if places is None:
                batch.append(Documents(self.origin.name, name, role, texts, rows.records, ids))
            else:
                repeated = None if ids is None else ids.take(places)
                batch.append(Documents(self.origin.name, name, role, texts, rows.records[places], repeated))
        return tuple(batch)

    def lists(self, role: Role) -> Lists | None:
        return "join" if role == "input" else self.reading.get("lists")

    def texts(self, rows: Rows, field: Field, lists: Lists | None) -> tuple[Texts, I64 | None]:
        try:
            return column_texts(rows.columns[field], lists)
        except CellError as error:
            place = f"{self.origin.name}, record {rows.records[error.row]}"
            raise InputError(f"{place}: {field_name(field)!r} holds {error}") from None


@dataclass(frozen=True, eq=False)
class Source:
    """A file, a pair of parallel files, a folder of one-document files, or data in memory. Picklable."""

    parts: tuple[Part, ...]

    @property
    def name(self) -> str:
        return " + ".join(part.origin.name for part in self.parts)

    @property
    def paths(self) -> list[Path]:
        """Absolute. Empty for data in memory, standard input and pipes."""
        return [path for part in self.parts if isinstance(part.origin, File) for path in part.origin.paths]

    @property
    def size(self) -> int:
        """Bytes on disk."""
        return sum(part.origin.size for part in self.parts if isinstance(part.origin, File))

    def batches(self) -> Iterator[tuple[Documents, ...]]:
        """A few megabytes of records at a time: a `Documents` for each text field, the input first.

        Blanks and nulls are there as blank strings. With `lists="each"` a record's number may repeat.
        """
        if len(self.parts) == 1:
            return self.parts[0].batches()
        names = [part.origin.name for part in self.parts]
        return side_by_side(names, [(batch[0] for batch in part.batches()) for part in self.parts])


def open_sources(corpus: Corpus, reading: ReadOptions | None = None) -> list[Source]:
    """Find the files of `corpus`, without reading them yet.

    A table that lacks a named field is an error. Where the options were meant for other files, as they are
    for the training data of an audit, pass `for_other_files(reading)`.
    """
    reading = reading or {}
    check_options(reading)
    if isinstance(corpus, str | os.PathLike):
        return _file_sources([os.fspath(corpus)], reading)
    memory = Memory.of(corpus)
    items = memory.data if isinstance(memory.data, list) else []
    if items and (isinstance(items[0], os.PathLike) or isinstance(items[-1], os.PathLike)):
        return _file_sources([os.fspath(item) for item in items], reading)
    if items and all(isinstance(item, str) and _names_a_file(item) for item in items):
        raise InputError(
            f"a list of strings is taken as texts, but these name files ({items[0]}); "
            "pass pathlib.Path objects"
        )
    return [Source((Part(memory, None, reading),))]


def split_role(argument: str) -> tuple[Role | None, str]:
    """The role that a path's prefix names, if any, and the path."""
    for role in ROLES:
        if argument.startswith(f"{role}=") and not os.path.lexists(argument):
            return role, argument.removeprefix(f"{role}=")
    return None, argument


def _names_a_file(text: str) -> bool:
    path = split_role(text)[1]
    return bool(path.strip("./")) and os.path.exists(path)


def _file_sources(arguments: Sequence[str], reading: ReadOptions) -> list[Source]:
    """Pair `x.source` with `x.target`, and the n-th `input=` file with the n-th `target=` file."""
    groups: dict[object, list[Part]] = {}
    prefixed = dict.fromkeys(ROLES, 0)
    seen = set()
    for argument in arguments:
        prefix, name = split_role(argument)
        for file in find_files(name, reading):
            if (identity := (prefix, file.path and file.path.resolve(), file.members)) in seen:
                raise InputError(f"{file.name} is given twice, so all of it would repeat; give it once")
            seen.add(identity)
            role = prefix or ROLE_SUFFIXES.get(suffix_of(file.name))
            key: object = identity
            if prefix in ("input", "target"):
                key = prefixed[prefix] = prefixed[prefix] + 1
            elif role and not prefix:
                key = uncompressed(file.name).with_suffix("")
            if any(part.role == role for part in groups.get(key, ())):
                key = identity
            groups.setdefault(key, []).append(Part(file, role, reading))
    if 0 != prefixed["input"] != prefixed["target"] != 0:
        raise InputError(
            f"{prefixed['input']} input= files cannot be parallel to {prefixed['target']} target= files; "
            "give one of each for every pair"
        )
    return [Source(tuple(sorted(parts, key=lambda part: part.role != "input"))) for parts in groups.values()]
