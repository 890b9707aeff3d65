"""Recognising input files: which an index already holds, and which have changed since.

A file that is taken for a new one is counted twice, so it is recognised in every way that is left after it
or the index has moved: by its place relative to the index, by its absolute path, and by its content.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.fingerprints import checksum_of_file, checksum_of_value, checksums_of_prefixes, stamp_of
from selfrep_sa.base.threads import run_tasks
from selfrep_sa.corpus.locations.files import File
from selfrep_sa.corpus.options import USER_OPTIONS
from selfrep_sa.corpus.sources import Source
from selfrep_sa.index.store.manifest import StoredSource

_START_AGAIN = "pass --force to build it anew from the files given, or choose another output"
# These choose among files or group summaries. They do not change what is read from a file.
_NOT_SETTINGS = ("input_id", "split")


def can_read_again(source: Source) -> bool:
    return all(isinstance(part.origin, File) and part.origin.paths for part in source.parts)


def fingerprints(
    sources: Sequence[Source], folder: Path, known: Sequence[StoredSource], executor: Executor | None = None
) -> list[StoredSource]:
    """Describe each source for the index in `folder`. A file is read only if its stamp is not a known one."""
    described = [_without_checksum(source, folder) for source in sources]
    checksums = {source.stamp: source.checksum for source in known}
    unread = [k for k, source in enumerate(described) if source.paths and source.stamp not in checksums]
    computed = run_tasks(_checksum, [sources[k] for k in unread], executor)
    checksums |= {described[k].stamp: checksum for k, checksum in zip(unread, computed, strict=True)}
    # What cannot be read again equals nothing, not even itself.
    return [replace(s, checksum=checksums[s.stamp] if s.paths else os.urandom(16).hex()) for s in described]


def not_yet_indexed(given: Sequence[StoredSource], known: Sequence[StoredSource], folder: Path) -> list[int]:
    """The numbers of the sources to add. One that the index holds in another state is an error."""
    by_path = {path: source for source in known for path in _locations(source, folder)}
    moved = [s for s in known if s.paths and not any(map(os.path.exists, _locations(s, folder)))]
    folders = {above: source for path, source in by_path.items() for above in Path(path).parents}
    new = []
    for number, source in enumerate(given):
        if known and not source.paths:
            raise InputError(f"{folder} exists, and only files can be added to an index; {_START_AGAIN}")
        paths = _locations(source, folder)
        earlier = next((by_path[path] for path in paths if path in by_path), None)
        earlier = earlier or _before_moving(source, moved, folder)
        if earlier is None:
            # A folder of one-document files is one source, which overlaps the files that lie in it.
            above = (str(parent) for path in paths for parent in Path(path).parents)
            overlapping = [*map(by_path.get, above), *(folders.get(Path(path)) for path in paths)]
            for other in filter(None, overlapping):
                raise InputError(f"{source.name} overlaps {other.name}, which {folder} holds; {_START_AGAIN}")
            new.append(number)
        elif earlier.settings != source.settings:
            raise InputError(
                f"{folder} holds {earlier.name} read with other settings, {earlier.settings}; {_START_AGAIN}"
            )
        elif earlier.checksum != source.checksum:
            raise InputError(f"{source.name} has changed since it was indexed in {folder}; {_START_AGAIN}")
    return new


def _locations(source: StoredSource, folder: Path) -> list[str]:
    """Where a source's files are if they moved with the index, and where they are if they stayed."""
    local = [path for path in source.paths if "://" not in path]
    return [*(os.path.normpath(folder.resolve() / path) for path in local), *source.locations]


def _before_moving(source: StoredSource, moved: Sequence[StoredSource], folder: Path) -> StoredSource | None:
    """The moved source that this one is: it has the same content or name, or is that content with more."""
    for earlier in moved:
        # Format 1 kept no absolute path, so there the name as given is all that ties an edited file to it.
        if earlier.checksum == source.checksum or (earlier.name == source.name and not earlier.locations):
            return earlier
    shorter = [earlier for earlier in moved if 0 < earlier.bytes < source.bytes]
    path = folder.resolve() / source.paths[0] if shorter and len(source.paths) == 1 else None
    if path is None or not path.is_file():
        return None
    prefixes = checksums_of_prefixes(path, {earlier.bytes for earlier in shorter})
    return next((s for s in shorter if s.checksum == _combined([()], [prefixes[s.bytes]])), None)


def _without_checksum(source: Source, folder: Path) -> StoredSource:
    places: list[str] = []
    for part in source.parts if can_read_again(source) else ():
        assert isinstance(part.origin, File) and part.origin.path
        paths = part.origin.paths
        places.append(part.origin.url or str((paths[0] if len(paths) == 1 else part.origin.path).resolve()))
    reading = dict(source.parts[0].reading)
    names = [name for name in USER_OPTIONS if name not in _NOT_SETTINGS and reading.get(name)]
    settings: dict[str, object] = {name: _listed(reading[name]) for name in names}
    settings["roles"] = [part.role for part in source.parts]
    relative = [place if "://" in place else os.path.relpath(place, folder.resolve()) for place in places]
    return StoredSource(source.name, relative, settings, source.size, "", stamp_of(source.paths), places)


def _listed(setting: object) -> list[object]:
    return list(setting) if isinstance(setting, list | tuple) else [setting]


def _checksum(source: Source) -> str:
    members = [part.origin.members for part in source.parts if isinstance(part.origin, File)]
    return _combined(members, [checksum_of_file(path) for path in source.paths])


def _combined(members: list[tuple[str, ...]], checksums: list[str]) -> str:
    return checksum_of_value([members, checksums])
