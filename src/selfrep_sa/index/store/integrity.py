"""Refusing damaged files before a kernel, which checks no bounds, reads them.

A file's checksum is taken whenever its stamp is not the one under which it was last found sound. So a
normal open reads no array, and a file that was copied, cut or written to is read once.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from selfrep_sa.base import progress
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.fingerprints import checksum_of_file, stamp_of
from selfrep_sa.base.safe_output import write_json
from selfrep_sa.base.threads import stream_map
from selfrep_sa.index.store.manifest import REBUILD, StoredFile

_SOUND = ".verified.json"


def seal(folder: Path, file: StoredFile) -> str:
    """The checksum and stamp of a verified file. While both stay the same, it need not be read again."""
    return f"{file.checksum}:{stamp_of([folder / file.file])}"


def remember(folder: Path, seals: Mapping[str, str]) -> None:
    # A read-only index still opens; its files are just read through each time.
    with suppress(OSError):
        write_json(folder / _SOUND, seals)


def remembered(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / _SOUND).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def damage(folder: Path, file: StoredFile, known_seal: str | None) -> str | None:
    """Say what is wrong with the file, or return None if it is sound."""
    path = folder / file.file
    if not path.is_file():
        return f"{path} is missing"
    if path.stat().st_size != file.bytes:
        return f"{path} has {path.stat().st_size:,} bytes instead of {file.bytes:,}"
    if seal(folder, file) != known_seal and checksum_of_file(path) != file.checksum:
        return f"{path} has been altered: its checksum is wrong"
    return None


def require_sound(folder: Path, files: Sequence[StoredFile], *, read_all: bool = False) -> None:
    """Raise an `InputError` that names every damaged file. With `read_all`, no earlier check is trusted."""
    known = {} if read_all else remembered(folder)
    seals = {file.file: seal(folder, file) for file in files if (folder / file.file).is_file()}
    doubtful = [file for file in files if file.file not in seals or seals[file.file] != known.get(file.file)]
    if not doubtful:
        return
    faults = []
    with progress.task("Checking shards", len(doubtful)) as advance:
        for file, fault in zip(
            doubtful, stream_map(lambda f: damage(folder, f, None), doubtful), strict=True
        ):
            if fault:
                faults.append(fault)
                seals.pop(file.file, None)
            advance(1)
    remember(folder, seals)
    if faults:
        raise InputError("; ".join([*faults, REBUILD]))
