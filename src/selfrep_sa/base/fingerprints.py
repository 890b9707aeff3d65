"""Telling whether files have changed: quickly by their stamps, surely by their bytes."""

import json
from collections.abc import Iterable
from pathlib import Path

import xxhash

_READ_BYTES = 1 << 20


def checksum_of_value(value: object) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps(value, sort_keys=True).encode())


def checksum_of_file(path: Path) -> str:
    checksum = xxhash.xxh3_128()
    with path.open("rb", buffering=0) as file:
        while block := file.read(_READ_BYTES):
            checksum.update(block)
    return checksum.hexdigest()


def stamp_of(paths: Iterable[Path]) -> str:
    """Changes whenever a file is written or replaced: no program can set the change time back."""
    statuses = (path.stat() for path in paths)
    return checksum_of_value([(s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino) for s in statuses])
