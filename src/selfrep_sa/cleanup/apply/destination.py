"""Where the cleaned files go. They appear together when all are written, removed.jsonl last."""

import glob
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePath

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.safe_output import PARTIAL, OutputFolder
from selfrep_sa.cleanup.plan_file import PLAN_FILES
from selfrep_sa.corpus.files import File
from selfrep_sa.corpus.folders import SAVED_DATASET_FILES

REMOVED = "removed.jsonl"


class Destination:
    """A file that was given keeps its name; a folder becomes a folder of the same name."""

    def __init__(self, output: str | os.PathLike[str], files: Sequence[File], *, force: bool):
        self._files = files
        self._roots: dict[str, Path] = {}
        for file in files:
            name, root = PurePath(file.relative).parts[0], _root(file)
            if self._roots.setdefault(name, root) != root or name in (REMOVED, *PLAN_FILES):
                raise InputError(
                    f"two outputs would be named {name}; rename {file.name}, or give a folder above it"
                )
            target = Path(output, name).resolve()
            if target.is_relative_to(root.resolve()) or (target.exists() and target.samefile(root)):
                raise InputError(
                    f"{Path(output, name)} would replace or lie within the input; choose another output"
                )
            if root.is_dir() and target.exists():
                raise InputError(f"{Path(output, name)} exists; remove it, or choose another output")
        self._names = [name for name, root in self._roots.items() if not root.is_dir()]
        self.folder = OutputFolder(output, [*self._names, REMOVED], force=force)

    @property
    def paths(self) -> list[Path]:
        return [self.folder.path / name for name in self._roots]

    @contextmanager
    def writing(self) -> Iterator[tuple[dict[File, Path], Path]]:
        """Yield the temporary path of each file, and of the log."""
        self._remove_leftovers()
        with ExitStack() as stack:
            log = stack.enter_context(self.folder.writing(REMOVED))
            temporary = {
                name: stack.enter_context(
                    self._new_folder(name) if root.is_dir() else self.folder.writing(name)
                )
                for name, root in self._roots.items()
            }
            paths = {}
            for file in self._files:
                name, *below = PurePath(file.relative).parts
                paths[file] = temporary[name].joinpath(*below)
                paths[file].parent.mkdir(parents=True, exist_ok=True)
                _copy_dataset_notes(self._roots[name], temporary[name], below)
            yield paths, log
            # Or a kill between two renames would leave a new train.source beside an old train.target.
            for name in [REMOVED, *self._names]:
                (self.folder.path / name).unlink(missing_ok=True)

    @contextmanager
    def _new_folder(self, name: str) -> Iterator[Path]:
        temporary = self.folder.path / f"{PARTIAL}{os.urandom(4).hex()}-{name}"
        temporary.mkdir(parents=True)
        try:
            yield temporary
            temporary.rename(self.folder.path / name)
        finally:
            shutil.rmtree(temporary, ignore_errors=True)

    def _remove_leftovers(self) -> None:
        """Those of a killed run, which are as large as the corpus."""
        for name in [REMOVED, *self._roots]:
            for leftover in self.folder.path.glob(f"{PARTIAL}????????-{glob.escape(name)}"):
                shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()


def _root(file: File) -> Path:
    """The file or folder that the user gave."""
    assert file.path
    if file.members and file.members == (file.relative,):
        return file.path / file.relative
    return [file.path, *file.path.parents][len(PurePath(file.relative).parts) - 1]


def _copy_dataset_notes(root: Path, copy: Path, below: list[str]) -> None:
    """`load_from_disk` needs the JSON files that lie beside and above the shards."""
    if below and below[-1].endswith(".arrow"):
        for folder in PurePath(*below).parents:
            for name in SAVED_DATASET_FILES:
                if (root / folder / name).is_file():
                    shutil.copyfile(root / folder / name, copy / folder / name)
