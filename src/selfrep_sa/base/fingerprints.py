"""Telling whether two files or values are the same: quickly by stamps, and surely by XXH3 checksums."""

import hashlib
import json
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np
import xxhash

from selfrep_sa.base.arrays import I64, U8

_READ_BYTES = 1 << 20


def checksum_of_value(value: object) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps(value, sort_keys=True).encode())


def checksum_of_chunks(chunks: Iterable[bytes | memoryview]) -> str:
    """The checksum of the chunks' bytes, end to end."""
    checksum = xxhash.xxh3_128()
    for chunk in chunks:
        checksum.update(chunk)
    return checksum.hexdigest()


def checksum_of_file(path: Path) -> str:
    with path.open("rb", buffering=0) as file:
        return checksum_of_chunks(iter(lambda: file.read(_READ_BYTES), b""))


def checksums_of_prefixes(path: Path, sizes: Iterable[int]) -> dict[int, str]:
    """The checksum that the file would have if it ended at each of these sizes. It is read once."""
    checksum, found = xxhash.xxh3_128(), {}
    with path.open("rb") as file:
        for size in sorted(sizes):
            while block := file.read(min(_READ_BYTES, size - file.tell())):
                checksum.update(block)
            found[size] = checksum.hexdigest()
    return found


def stamp_of(paths: Iterable[Path]) -> str:
    """Changes whenever a file is written or replaced: no program can set the change time back."""
    statuses = (path.stat() for path in paths)
    return checksum_of_value([(s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino) for s in statuses])


checksum_of_bytes = xxhash.xxh3_128_digest
short_hash = xxhash.xxh3_64_intdigest
"""A 64-bit hash of some bytes, for gathering candidates that are then compared exactly."""


def checksums_of_spans(data: U8, offsets: I64) -> I64:
    """The checksum of each `data[offsets[i]:offsets[i + 1]]`, as a row of two integers."""
    view = data.data
    digests = b"".join([checksum_of_bytes(view[a:b]) for a, b in pairwise(offsets.tolist())])
    return np.frombuffer(digests, np.int64).reshape(-1, 2)


def fingerprint_of_texts(*columns: Iterable[str]) -> str:
    """Identify the data of a fine-tuning or a generation.

    This alone is SHA-256. Saved models record it, and with another hash they would have to be trained again.
    """
    digest = hashlib.sha256()
    for column in columns:
        for text in column:
            digest.update(text.encode("utf-8", "surrogatepass") + b"\xff")  # No UTF-8 holds these two bytes.
        digest.update(b"\xfe")
    return digest.hexdigest()
