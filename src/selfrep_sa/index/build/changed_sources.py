"""Recognising input files: which an index already holds, and which have changed since."""

import os
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.fingerprints import checksum_of_file, checksum_of_value, stamp_of
from selfrep_sa.base.threads import run_tasks
from selfrep_sa.corpus.files import File
from selfrep_sa.corpus.sources import Source
from selfrep_sa.index.store.manifest import StoredSource

_START_AGAIN = "pass --force to build it anew from the files given, or choose another output"
_SETTINGS = ("field", "input_field", "id_field", "lists", "format", "sheet")


def can_read_again(source: Source) -> bool:
    return all(isinstance(part.origin, File) and part.origin.paths for part in source.parts)


def fingerprints(
    sources: Sequence[Source], folder: Path, known: Sequence[StoredSource], executor: Executor | None = None
) -> list[StoredSource]:
    """Files are read for their checksum only where the stamp is not a known one."""
    prints = [_without_checksum(source, folder) for source in sources]
    checksums = {source.stamp: source.checksum for source in known}
    unread = [k for k, found in enumerate(prints) if found.paths and found.stamp not in checksums]
    computed = run_tasks(_checksum, [sources[k] for k in unread], executor)
    checksums |= {prints[k].stamp: checksum for k, checksum in zip(unread, computed, strict=True)}
    # What cannot be read again equals nothing, not even itself.
    return [replace(p, checksum=checksums[p.stamp] if p.paths else os.urandom(16).hex()) for p in prints]


def not_yet_indexed(prints: Sequence[StoredSource], known: Sequence[StoredSource], folder: Path) -> list[int]:
    """The numbers of the sources to add. One that is there in another state is an error."""
    by_path = {path: source for source in known for path in source.paths}
    moved = {s.checksum: s for s in known if s.paths and not all((folder / p).exists() for p in s.paths)}
    new = []
    for number, source in enumerate(prints):
        if known and not source.paths:
            raise InputError(f"{folder} exists, and only files can be added to an index; {_START_AGAIN}")
        earlier = next(
            (by_path[path] for path in source.paths if path in by_path), moved.get(source.checksum)
        )
        if earlier is None:
            new.append(number)
        elif earlier.settings != source.settings:
            raise InputError(
                f"{folder} holds {earlier.name} read with other settings, {earlier.settings}; {_START_AGAIN}"
            )
        elif earlier.checksum != source.checksum:
            raise InputError(f"{source.name} has changed since it was indexed in {folder}; {_START_AGAIN}")
    return new


def _without_checksum(source: Source, folder: Path) -> StoredSource:
    places = []
    for part in source.parts if can_read_again(source) else ():
        assert isinstance(part.origin, File) and part.origin.path
        paths = part.origin.paths
        places.append(
            os.path.relpath((paths[0] if len(paths) == 1 else part.origin.path).resolve(), folder.resolve())
        )
    reading = dict(source.parts[0].reading)
    settings: dict[str, object] = {name: _listed(reading[name]) for name in _SETTINGS if reading.get(name)}
    settings["roles"] = [part.role for part in source.parts]
    return StoredSource(source.name, places, settings, source.size, "", stamp_of(source.paths))


def _listed(setting: object) -> list[object]:
    return list(setting) if isinstance(setting, list | tuple) else [setting]


def _checksum(source: Source) -> str:
    members = [part.origin.members for part in source.parts if isinstance(part.origin, File)]
    return checksum_of_value([members, [checksum_of_file(path) for path in source.paths]])
