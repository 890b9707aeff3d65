"""Writing files whole or not at all, and never over somebody's work."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from selfrep_sa.base.errors import InputError

LEDGER = ".selfrep-written.json"
PARTIAL = ".partial-"

_unfinished: set[Path] = set()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffixes, and rename that file or folder to `path` on success."""
    temporary = path.with_name(f"{PARTIAL}{os.urandom(4).hex()}-{path.name}")
    _unfinished.add(temporary)
    try:
        yield temporary
        sync(temporary)
        temporary.replace(path)
    except OSError as error:
        # A failed write names no file, or the temporary one; the user knows only `path`.
        if error.errno and error.filename in (None, str(temporary)):
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from error
        raise
    finally:
        _discard(temporary)
        _unfinished.discard(temporary)


def sync(path: Path) -> None:
    """Wait until a file's content, or a folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _discard(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def discard_on_interrupt(path: Path) -> None:
    """Have a temporary file or folder deleted on Ctrl-C, which ends the process without its exit handlers."""
    _unfinished.add(path)


def discard_unfinished() -> None:
    """Delete the temporary files of the writes in progress, for a process that is about to end."""
    for temporary in list(_unfinished):
        _discard(temporary)


@contextmanager
def sole_writer(output: Path, lock: Path | None = None) -> Iterator[None]:
    """Be the only run that writes `output`. The lock of a run that was killed does not block the next."""
    import filelock

    lock = lock or output.resolve().with_name(f".{output.resolve().name}.lock")
    try:
        held = filelock.FileLock(lock).acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"another run is writing {output}; wait for it, or choose another output") from None
    with held:
        yield


def write_json(path: Path, value: object) -> None:
    with atomic(path) as temporary:
        temporary.write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")


class OutputFolder:
    """A folder for results. Without `force`, only files that we wrote and nobody edited are replaced.

    Name the files up front, so that a refusal comes before the work and not after it.
    """

    def __init__(self, path: str | os.PathLike[str], names: Iterable[str] = (), *, force: bool = False):
        self.path = Path(path)
        self._force = force
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file; name a folder for the output")
        for name in names:
            self._refuse_to_replace(name)

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """Yield a temporary path that becomes the file `name` on success."""
        self._refuse_to_replace(name)
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic(path) as temporary:
            yield temporary
            # Both versions count as ours, in case we are killed before the rename.
            stamps = [_stamp(file) for file in (temporary, path) if file.exists()]
            write_json(self.path / LEDGER, self._ledger() | {name: stamps})

    def write_text(self, name: str, text: str) -> Path:
        with self.writing(name) as temporary:
            temporary.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")
        return self.path / name

    def _ledger(self) -> dict[str, list[str]]:
        try:
            return dict(json.loads((self.path / LEDGER).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return {}

    def _refuse_to_replace(self, name: str) -> None:
        path = self.path / name
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a regular file; choose another output")
        if self._force or not path.exists():
            return
        stamps = self._ledger().get(name)
        if stamps is None or _stamp(path) not in stamps:
            cause = "selfrep did not write it" if stamps is None else "it has been edited"
            raise InputError(
                f"{path} exists and {cause}; choose another output, or pass --force to replace it"
            )


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"
