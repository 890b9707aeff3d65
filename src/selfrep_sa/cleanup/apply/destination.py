"""The output folder. The cleaned files and the report appear when all are written, and the log last."""

from __future__ import annotations

import glob
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Literal

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.fingerprints import checksum_of_file, checksum_of_value
from selfrep_sa.base.safe_output import PARTIAL, OutputFolder, atomic, sole_writer
from selfrep_sa.base.threads import cached_property, thread_map
from selfrep_sa.cleanup.apply.cleaned import FileChecksum
from selfrep_sa.cleanup.apply.copies import Copy
from selfrep_sa.cleanup.plan_file import PLAN_FILES
from selfrep_sa.corpus.locations.files import File
from selfrep_sa.corpus.options import ReadOptions

REMOVED, REPORT_HTML, REPORT_JSON = "removed.jsonl", "cleanup-report.html", "cleanup-report.json"
_OWN_FILES = (REMOVED, REPORT_HTML, REPORT_JSON)
_LOCK = ".selfrep-cleaning.lock"
_MAX_CHECKSUMS_PER_FOLDER = 1000


class Destination:
    """A file or archive that was given keeps its name, and a folder becomes a folder of the same name.

    Attributes:
        copies: What each file of the plan is written into.
        paths: The temporary path of each file and folder of the output, by its name, while it is written.
    """

    def __init__(
        self, output: str | os.PathLike[str], files: Sequence[File], reading: ReadOptions, *, force: bool
    ):
        self._force = force
        self._copies: dict[str, Copy] = {}
        self.copies: dict[File, Copy] = {}
        self.paths: dict[str, Path] = {}
        by_given: dict[str, Copy] = {}
        for file in files:
            given = file.given or file.name
            copy = by_given[given] = by_given.get(given) or self._add(Copy.holding(file), Path(output))
            copy.files.append(file)
            self.copies[file] = copy
        self._file_names = [name for name, copy in self._copies.items() if not copy.is_folder]
        self.folder = OutputFolder(output, [*self._file_names, *_OWN_FILES], force=force)
        self._companions = {name: copy.companions(reading) for name, copy in self._copies.items()}

    @cached_property
    def inputs(self) -> list[FileChecksum]:
        return [checksum for copy in self._copies.values() for checksum in self._checksums_of_input(copy)]

    @property
    def outputs(self) -> list[Path]:
        return [self.folder.path / name for name in self._copies]

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Everything that is written to `paths` within this block appears when it ends."""
        self.folder.path.mkdir(parents=True, exist_ok=True)
        with sole_writer(self.folder.path, self.folder.path / _LOCK), ExitStack() as stack:
            self._refuse_to_lose_a_log()
            self._remove_leftovers()
            for name in [*_OWN_FILES, *self._copies]:
                is_file = name in _OWN_FILES or name in self._file_names
                self.paths[name] = stack.enter_context(
                    self.folder.writing(name) if is_file else atomic(self.folder.path / name)
                )
            yield
            # Otherwise a kill between two renames could leave a new train.source beside an old train.target.
            for name in [*_OWN_FILES, *self._file_names]:
                (self.folder.path / name).unlink(missing_ok=True)

    @contextmanager
    def data_files(self) -> Iterator[tuple[dict[File, Path], IO[bytes]]]:
        """Yield where to write each file, and the open log. The rest of each folder is copied."""
        with self.paths[REMOVED].open("wb") as log, ExitStack() as stack:
            roots = {
                name: stack.enter_context(copy.writing(self.paths[name], self._companions[name]))
                for name, copy in self._copies.items()
            }
            yield {file: roots[copy.name] / copy.place_of(file) for file, copy in self.copies.items()}, log
        for name in self._file_names:
            self.paths[name].touch()  # A file that was one dropped record comes out empty.

    def output_checksums(self) -> Iterator[FileChecksum]:
        for name in self._copies:
            root = self.paths[name]
            yield from checksums(
                "output",
                name,
                root,
                sorted(filter(Path.is_file, root.rglob("*"))) if root.is_dir() else [root],
            )
        yield from checksums("log", REMOVED, self.paths[REMOVED], [self.paths[REMOVED]])

    def _add(self, copy: Copy, output: Path) -> Copy:
        other = self._copies.setdefault(copy.name, copy)
        if other.original != copy.original or copy.name in (*_OWN_FILES, *PLAN_FILES):
            raise InputError(
                f"two outputs would be named {copy.name}; rename {copy.given}, or give a folder above it"
            )
        target, original = (output / copy.name).resolve(), (copy.archive or copy.original).resolve()
        if (copy.is_local_folder and target.is_relative_to(original)) or (
            target.exists() and target.samefile(original)
        ):
            raise InputError(
                f"{output / copy.name} would replace or lie within the input; choose another output"
            )
        if copy.is_folder and target.exists():
            raise InputError(f"{output / copy.name} exists; remove it, or choose another output")
        return other

    def _checksums_of_input(self, copy: Copy) -> list[FileChecksum]:
        if copy.archive:
            return checksums("input", copy.given, copy.archive, [copy.archive])
        paths = sorted([*(path for file in copy.files for path in file.paths), *self._companions[copy.name]])
        return checksums("input", copy.name if copy.is_folder else copy.given, copy.original, paths)

    def _refuse_to_lose_a_log(self) -> None:
        """A folder has one log. It may be replaced only together with the files that it tells about."""
        folder = self.folder.path
        if not (folder / REMOVED).exists():
            return
        try:
            earlier = json.loads((folder / REPORT_JSON).read_bytes())
            staying = [name for name in map(os.path.basename, earlier["files"]) if name not in self._copies]
            inputs = [
                (file["name"], file["xxh128"]) for file in earlier["checksums"] if file["part"] == "input"
            ]
        except (OSError, ValueError, KeyError, TypeError):
            staying, inputs = [], []
        for name in staying:
            if (folder / name).exists():
                raise InputError(
                    f"{folder / REMOVED} is the log of {folder / name}, and would be lost; "
                    "choose another output"
                )
        is_same = any(
            file.name == name or file.xxh128 == xxh128 for file in self.inputs[:1] for name, xxh128 in inputs
        )
        if not is_same and not self._force:
            raise InputError(
                f"{folder / REMOVED} is the log of other data; "
                "choose another output, or pass --force to replace it"
            )

    def _remove_leftovers(self) -> None:
        """Those of a killed run, which are as large as the corpus."""
        for name in [*_OWN_FILES, *self._copies]:
            for leftover in self.folder.path.glob(f"{PARTIAL}????????-{glob.escape(name)}"):
                shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()


def checksums(
    part: Literal["input", "plan", "output", "log"], name: str, root: Path, paths: Sequence[Path]
) -> list[FileChecksum]:
    """An entry for each of the files at or under `root`; or for very many, one checksum of all theirs."""
    found = [
        FileChecksum(
            part,
            name if path == root else f"{name}/{path.relative_to(root).as_posix()}",
            path.stat().st_size,
            checksum,
        )
        for path, checksum in zip(paths, thread_map(checksum_of_file, paths), strict=True)
    ]
    if len(found) <= _MAX_CHECKSUMS_PER_FOLDER:
        return found
    size = sum(file.size or 0 for file in found)
    return [
        FileChecksum(
            part, f"{name}/ ({len(found):,} files)", size, checksum_of_value([f.xxh128 for f in found])
        )
    ]
