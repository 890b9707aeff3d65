"""A file's bytes, decompressed, and blocks of its whole lines."""

from __future__ import annotations

import io
import os
import sys
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np

from selfrep_sa.base.arrays import I64
from selfrep_sa.base.errors import InputError
from selfrep_sa.text.texts import BATCH_BYTES, MAX_RECORD_BYTES, Texts

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "zstd", ".zstd": "zstd"}
SAVE_AS_UTF8 = 'save the file as UTF-8 (in Excel, "CSV UTF-8"), or convert it with iconv'


@contextmanager
def open_bytes(path: Path | str, mode: str) -> Iterator[IO[bytes]]:
    """Open `path` with mode "rb" or "wb", through the compression that its suffix names."""
    compression = COMPRESSIONS.get(os.path.splitext(path)[1].lower())
    with open(path, mode) as file:
        if compression is None:
            yield file
        elif compression == "zstd":
            import pyarrow as pa

            with (pa.CompressedInputStream if mode == "rb" else pa.CompressedOutputStream)(
                file, "zstd"
            ) as stream:
                yield stream
        elif compression == "gzip":
            import gzip

            # No name and no time in the header, so that equal text gives equal files.
            with gzip.GzipFile("", mode, compresslevel=4, fileobj=file, mtime=0) as stream:
                yield stream  # type: ignore[misc]
        else:
            with import_module(compression).open(file, mode) as stream:
                yield stream


class Stream:
    """One pass over a file, or over standard input if `path` is None. `head` is its start, after any BOM."""

    def __init__(self, name: str, path: Path | str | None):
        self.name = name
        self._rest = self._read(path)
        head = next(self._rest, b"")
        self.bom = BOM_UTF8 if head.startswith(BOM_UTF8) else b""
        self.head = head[len(self.bom) :]

    def chunks(self) -> Iterable[bytes]:
        return chain([self.head], self._rest)

    def whole(self) -> io.BytesIO:
        return io.BytesIO(b"".join(self.chunks()))

    def text(self) -> str:
        try:
            return b"".join(self.chunks()).decode()
        except UnicodeDecodeError as error:
            raise not_utf8(self.name, error) from None

    def lines(self) -> Iterator[Lines]:
        if self.head.count(0, 0, 4096) > 1 + min(len(self.head), 4096) // 8:
            raise InputError(f"{self.name} is UTF-16 or binary, not UTF-8 text; {SAVE_AS_UTF8}")
        newline = b"\r" if b"\n" not in self.head and b"\r" in self.head[:-1] else b"\n"
        first = 1
        unfinished: list[bytes | memoryview] = []
        for chunk in self.chunks():
            end = chunk.rfind(newline) + 1
            if end:
                lines = Lines.of(self.name, b"".join([*unfinished, memoryview(chunk)[:end]]), first, newline)
                first += len(lines)
                unfinished = []
                yield lines
            unfinished.append(chunk[end:])
            refuse_huge_record(self.name, first, len(unfinished) * len(chunk))
        if any(unfinished):
            yield Lines.of(self.name, b"".join(unfinished), first, newline)

    def _read(self, path: Path | str | None) -> Iterator[bytes]:
        if path is None:
            yield from iter(lambda: sys.stdin.buffer.read(BATCH_BYTES), b"")
            return
        with open_bytes(path, "rb") as file:
            try:
                yield from iter(lambda: file.read(BATCH_BYTES), b"")
            except MemoryError:
                raise
            except Exception as error:  # Each decompressor has exceptions of its own.
                raise damaged(self.name, error) from error


def damaged(name: str, error: Exception) -> InputError:
    return InputError(
        f"{name} cannot be read ({error}); it is cut short, damaged or not what its name says: "
        "copy it again, or rename it"
    )


def refuse_huge_record(name: str, record: int, size: int) -> None:
    if size > MAX_RECORD_BYTES:
        raise InputError(
            f"{name}, record {record}: over the limit of 500 MB a record; split it into documents"
        )


@dataclass(frozen=True, eq=False)
class Lines:
    """Whole lines: line `first + i` is `data[offsets[i]:offsets[i + 1]]`, with its line end."""

    name: str
    data: bytes
    offsets: I64
    first: int
    newline: bytes

    @classmethod
    def of(cls, name: str, data: bytes, first: int, newline: bytes) -> Lines:
        ends = np.flatnonzero(np.frombuffer(data, np.uint8)[:-1] == newline[0]) + 1
        return cls(name, data, np.concatenate([[0], ends, [len(data)]]), first, newline)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, number: int) -> bytes:
        return self.data[self.offsets[number] : self.offsets[number + 1]]

    def decoded(self) -> str:
        try:
            return self.data.decode()
        except UnicodeDecodeError as error:
            line = self.first + self.data.count(self.newline, 0, error.start)
            raise not_utf8(f"{self.name}, line {line}", error) from None

    def texts(self) -> Texts:
        """The lines without their ends."""
        if not self.data.isascii():
            self.decoded()
        data = np.frombuffer(self.data, np.uint8)
        last = self.offsets[1:] - 1
        ended = data[last] == self.newline[0]
        dropped = ended.astype(np.int64)
        joined = self.data
        if self.newline == b"\n" and b"\r" in joined:
            dropped += ended & (last > self.offsets[:-1]) & (data[last - 1] == ord("\r"))
            joined = joined.replace(b"\r\n", b"")
        offsets = self.offsets.copy()
        offsets[1:] -= np.cumsum(dropped)
        return Texts(np.frombuffer(joined.replace(self.newline, b""), np.uint8), offsets)


def not_utf8(place: str, error: UnicodeDecodeError) -> InputError:
    return InputError(f"{place}: byte 0x{error.object[error.start]:02X} is not UTF-8; {SAVE_AS_UTF8}")
