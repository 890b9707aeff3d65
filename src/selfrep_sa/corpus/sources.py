"""From whatever a user calls a corpus to batches of documents."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.documents import ROLES, Documents, Role
from selfrep_sa.corpus.formats.memory import splits_in_memory
from selfrep_sa.corpus.locations.files import ROLE_SUFFIXES, File, suffix_of, uncompressed
from selfrep_sa.corpus.locations.folders import find_files
from selfrep_sa.corpus.locations.remote import as_url
from selfrep_sa.corpus.options import ReadOptions, check_options
from selfrep_sa.corpus.parallel_files import side_by_side
from selfrep_sa.corpus.parts import Part
from selfrep_sa.corpus.what_was_read import WhatWasRead

Corpus: TypeAlias = str | os.PathLike[str] | Iterable[Any]
"""A path, a list of `Path`s, or data in memory. A bare string is a path; a list of strings is texts.

A path is a file, a folder, a glob, a zip archive, a URL or "-" for standard input. It may start with
`input=`, `target=` or `text=`.
"""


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

    @property
    def split(self) -> str | None:
        """The split that its name or its folder's name gives it: "train", "validation" or "test"."""
        return self.parts[-1].origin.split

    @property
    def read(self) -> WhatWasRead:
        """What was read. Ask after `batches` has ended, since late records may add fields."""
        return WhatWasRead.merged(part.what_was_read() for part in self.parts)

    def batches(self) -> Iterator[tuple[Documents, ...]]:
        """A few megabytes of records at a time, as a `Documents` for each field and role.

        Blanks and nulls are there as blank strings. A record may have several documents in one `Documents`:
        the turns of a conversation, or the items of a list. Later batches may have more fields.
        """
        if len(self.parts) == 1:
            return self.parts[0].batches()
        names = [part.origin.name for part in self.parts]
        return side_by_side(names, [part.batches() for part in self.parts])


def open_sources(corpus: Corpus, reading: ReadOptions | None = None) -> list[Source]:
    """Find the files of `corpus`, without reading them yet. Validation and test splits are left out.

    A table that lacks a named field is an error. Where the options were meant for other files, as they are
    for the training data of an audit, pass `for_other_files(reading)`.
    """
    return _sources(corpus, reading or {}, held_out=False)


def held_out_sources(corpus: Corpus, reading: ReadOptions | None = None) -> list[Source]:
    """The validation and test splits that `open_sources` leaves out of the same corpus."""
    return _sources(corpus, reading or {}, held_out=True)


def _sources(corpus: Corpus, reading: ReadOptions, held_out: bool) -> list[Source]:
    check_options(reading)
    if isinstance(corpus, str | os.PathLike):
        return _file_sources([os.fspath(corpus)], reading, held_out)
    if isinstance(corpus, Iterator | set) and not hasattr(corpus, "__arrow_c_stream__"):
        corpus = list(corpus)
    items = corpus if isinstance(corpus, list | tuple) else []
    if _are_paths(items):
        return _file_sources([os.fspath(item) for item in items], reading, held_out)
    if items and all(isinstance(item, str) and _names_a_file(item) for item in items):
        raise InputError(
            f"a list of strings is taken as texts, but these name files ({items[0]}); "
            "pass pathlib.Path objects"
        )
    return [Source((Part(memory, None, reading),)) for memory in splits_in_memory(corpus, reading, held_out)]


def split_role(argument: str) -> tuple[Role | None, str]:
    """The role that a path's prefix names, if any, and the path."""
    for role in ROLES:
        if argument.startswith(f"{role}=") and not os.path.lexists(argument):
            return role, argument.removeprefix(f"{role}=")
    return None, argument


def absolute_arguments(corpus: object) -> tuple[str, ...]:
    """The paths of a corpus as they would be given from any folder. Empty for data in memory.

    Role prefixes, URLs and the patterns of globs are kept.
    """
    paths = [corpus] if isinstance(corpus, str | os.PathLike) else corpus
    if not isinstance(paths, list | tuple) or (paths is corpus and not _are_paths(paths)):
        return ()

    def absolute(role: Role | None, name: str) -> str:
        path = name if name == "-" else as_url(name) or str(Path(name).expanduser().absolute())
        return f"{role}={path}" if role else path

    return tuple(absolute(*split_role(os.fspath(path))) for path in paths)


def _are_paths(items: Sequence[Any]) -> bool:
    return bool(items) and (isinstance(items[0], os.PathLike) or isinstance(items[-1], os.PathLike))


def _names_a_file(text: str) -> bool:
    path = split_role(text)[1]
    return bool(path.strip("./")) and os.path.exists(path)


def _file_sources(arguments: Sequence[str], reading: ReadOptions, held_out: bool) -> list[Source]:
    """Pair `x.source` with `x.target`, and the n-th `input=` file with the n-th `target=` file."""
    groups: dict[object, list[Part]] = {}
    prefixed = dict.fromkeys(ROLES, 0)
    seen = set()
    for argument in arguments:
        prefix, name = split_role(argument)
        for file in find_files(name, reading, held_out):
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
