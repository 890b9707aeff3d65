"""The cleaned copy of one thing that the user named: a file, a folder, a glob, a zip archive or a URL."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.locations.files import File
from selfrep_sa.corpus.locations.folders import INDEX_MANIFEST, find_files
from selfrep_sa.corpus.locations.remote import RemoteFolder, as_url
from selfrep_sa.corpus.options import ALL_SPLITS, ReadOptions
from selfrep_sa.corpus.rewriting.dataset_notes import NOTES, Shrinkage, refresh_dataset_notes

_HIDDEN_FOLDER = re.compile(r"(^|/)(\.|__)[^/]*/")
_STALE = re.compile(r"cache-.*\.arrow|\..*\.crc")
"""The caches of `Dataset.map`, and the checksums by which Spark would refuse a changed file."""


@dataclass(eq=False)
class Copy:
    """One file or folder of the output.

    Attributes:
        name: Its name in the output folder.
        given: The original, as the user named it.
        original: The file or folder on this machine; for an archive, its unpacked content.
        archive: The zip file, if the user named a whole one.
        files: The files that the plan is for.
        losses: What those have lost, by their paths from `original`.
    """

    name: str
    given: str
    original: Path
    archive: Path | None = None
    files: list[File] = field(default_factory=list)
    losses: dict[PurePosixPath, Shrinkage] = field(default_factory=dict)

    @classmethod
    def holding(cls, file: File) -> Copy:
        assert file.path
        name, *below = PurePosixPath(file.relative).parts
        if file.given is None:
            return cls(name, file.name, file.paths[0])
        if ".." in below:
            raise InputError(f"{file.name} would be written outside the output; leave .. out of {file.given}")
        folder = file.path.parents[len(below) - 1] if below else file.path
        if file.url is None or not file.given.lower().endswith(".zip"):
            return cls(name, file.given, folder)
        archive = _local_archive(file.given)
        return cls(archive.name, file.given, folder, archive)

    @property
    def is_folder(self) -> bool:
        return self.archive is None and self.original.is_dir()

    @property
    def is_local_folder(self) -> bool:
        return self.is_folder and Path(self.given).expanduser().is_dir()

    def place_of(self, file: File) -> PurePosixPath:
        return PurePosixPath(*PurePosixPath(file.relative).parts[1:])

    def companions(self, reading: ReadOptions) -> list[Path]:
        """The files that are copied as they are: the other splits, the card, and all else in a folder."""
        if not self.is_folder:
            return []
        is_remote = as_url(self.given) and ".zip/" not in self.given.lower()
        if is_remote:
            remote = RemoteFolder(self.given, self.given)
            remote.fetch(member for member in remote.members if not _HIDDEN_FOLDER.search(member))
        if is_remote or self.is_local_folder:
            paths = list(_walk(self.original, frozenset()))
        else:
            paths = [
                path
                for file in find_files(self.given, {**reading, "split": ALL_SPLITS})
                for path in file.paths
            ]
        own = {path for file in self.files for path in file.paths}
        return [path for path in paths if path not in own]

    @contextmanager
    def writing(self, target: Path, companions: Sequence[Path]) -> Iterator[Path]:
        """Yield the path that stands for `original`. What is written there becomes `target`."""
        if not self.original.is_dir():
            yield target
        elif self.archive is None:
            with self._filling(target, companions):
                yield target
        else:
            with tempfile.TemporaryDirectory(prefix="selfrep-") as unpacked:
                with ZipFile(self.archive) as archive:
                    archive.extractall(
                        unpacked, [n for n in archive.namelist() if PurePosixPath(n).name in NOTES]
                    )
                with self._filling(Path(unpacked), companions):
                    yield Path(unpacked)
                self._pack(self.archive, Path(unpacked), target)

    @contextmanager
    def _filling(self, folder: Path, companions: Sequence[Path]) -> Iterator[None]:
        folder.mkdir(exist_ok=True)
        for path in companions:
            copy = folder / path.relative_to(self.original)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
        yield
        refresh_dataset_notes(folder, self.losses)

    def _pack(self, archive: Path, folder: Path, target: Path) -> None:
        """Write the archive's members in order: from `folder` if they are there, and none that went."""
        own = {path.relative_to(self.original) for file in self.files for path in file.paths}
        with ZipFile(archive) as old, ZipFile(target, "w") as new:
            new.comment = old.comment
            for member in old.infolist():
                place = Path(*(step for step in member.filename.split("/") if step != ".."))
                if member.is_dir():
                    new.writestr(member, b"")
                elif (folder / place).is_file() or place not in own:
                    with (
                        (folder / place).open("rb")
                        if (folder / place).is_file()
                        else old.open(member) as source,
                        new.open(member, "w") as copy,
                    ):
                        shutil.copyfileobj(source, copy)


def _local_archive(name: str) -> Path:
    if not as_url(name):
        return Path(name).expanduser().absolute()
    remote = RemoteFolder(name, name)
    remote.fetch(remote.members)
    return remote.local / remote.members[0]


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Every file, except those of version control, caches and indexes, which describe the uncleaned data."""
    if (folder / INDEX_MANIFEST).exists() or folder.resolve() in above:
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.is_dir() and not _HIDDEN_FOLDER.search(f"{entry.name}/"):
            yield from _walk(Path(entry), above | {folder.resolve()})
        elif entry.is_file() and not _STALE.fullmatch(entry.name):
            yield Path(entry)
