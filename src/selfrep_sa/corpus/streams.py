"""A file's bytes, decompressed, and blocks of its whole lines."""

from __future__ import annotations

import codecs
import io
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np

from selfrep_sa.base.arrays import I64
from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.text.gather import gather_spans
from selfrep_sa.text.texts import BATCH_BYTES, MAX_RECORD_BYTES, Texts

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "zstd", ".zstd": "zstd"}
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CACHED_BYTES = 1 << 19
_LAST_CHARACTER = re.compile(rb"(?:[\xc0-\xff][\x80-\xbf]*)?\Z")


@contextmanager
def open_bytes(path: Path | str, mode: str) -> Iterator[IO[bytes]]:
    """Open `path` with mode "rb" or "wb", through the compression that its suffix names."""
    compression = COMPRESSIONS.get(os.path.splitext(path)[1].lower())
    with open(path, mode) as file:
        if compression is None:
            yield file
        elif compression == "zstd":
            settings = {"options": _zstd_options()} if mode == "rb" else {"level": 1}
            with _zstd().open(file, mode, **settings) as stream:
                yield stream
        elif compression == "gzip":
            import gzip

            # No name and no time in the header, so that equal text gives equal files.
            with gzip.GzipFile("", mode, compresslevel=4, fileobj=file, mtime=0) as stream:
                yield stream  # type: ignore[misc]
        else:
            with import_module(compression).open(file, mode) as stream:
                yield stream


def _zstd() -> Any:
    return import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


def _zstd_options() -> dict[int, int]:
    """Large dumps are compressed with `zstd --long=31`, which a decoder refuses unless told to allow it."""
    return {_zstd().DecompressionParameter.window_log_max: 31}


def _zstd_chunks(path: Path | str) -> Iterator[bytes]:
    """The library's own reader takes 8 KB at a time, and waits for the GIL after each."""
    with open(path, "rb") as file:
        packed, chunk = file.read(BATCH_BYTES), b""
        while packed:
            frame = _zstd().ZstdDecompressor(options=_zstd_options())
            while not frame.eof:
                if frame.needs_input and not (packed := packed or file.read(BATCH_BYTES)):
                    raise EOFError("it ends inside a frame")
                chunk, packed = chunk + frame.decompress(packed, BATCH_BYTES - len(chunk)), b""
                if len(chunk) == BATCH_BYTES:
                    yield chunk
                    chunk = b""
            packed = frame.unused_data or file.read(BATCH_BYTES)
    if chunk:
        yield chunk


class Stream:
    """One pass over a file, or over standard input if `path` is None.

    Attributes:
        encoding: The file's encoding. Whatever it is, the stream gives UTF-8.
        bom: The byte order mark that the stream starts with, if any.
        head: The first chunk, after the byte order mark.
    """

    def __init__(self, name: str, path: Path | str | None, reading: ReadOptions | None = None):
        self.name = name
        self._rest = self._read(path)
        head = next(self._rest, b"")
        self.encoding = _encoding_of(head, reading or {})
        if self.encoding != "utf-8":
            self._rest = self._transcoded(chain([head], self._rest))
            head = next(self._rest, b"")
        self.bom = codecs.BOM_UTF8 if head.startswith(codecs.BOM_UTF8) else b""
        self.head = head[len(self.bom) :]

    def chunks(self) -> Iterable[bytes]:
        return chain([self.head], self._rest)

    def whole(self) -> io.BytesIO:
        return io.BytesIO(b"".join(self.chunks()))

    def text(self) -> str:
        self.refuse_binary()
        return decoded(b"".join(self.chunks()), self.name)

    def text_chunks(self, chunks: Iterable[bytes]) -> Iterator[str]:
        """The text of this stream's `chunks`, cut between characters."""
        self.refuse_binary()
        line, unfinished = 1, b""
        for chunk in chunks:
            data = unfinished + chunk
            end = len(data) - len(_LAST_CHARACTER.search(data[-4:])[0])  # type: ignore[index]
            yield decoded(data[:end], self.name, line)
            line, unfinished = line + chunk.count(b"\n"), data[end:]
        if unfinished:
            yield decoded(unfinished, self.name, line)

    def refuse_binary(self) -> None:
        if _is_wide(self.head):
            name = next((name for mark, name in _MARKS.items() if self.head.startswith(mark)), None)
            name = name or ("utf-16-le" if self.head[0] else "utf-16-be")
            raise InputError(
                f"{self.name} is UTF-16 or binary, not UTF-8; if it is text, pass --encoding {name}"
            )

    def lines(self) -> Iterator[Lines]:
        self.refuse_binary()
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

    def _transcoded(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        lines = 1
        try:
            for text in codecs.iterdecode(chunks, self.encoding):
                lines += text.count("\n")
                yield text.encode(errors="surrogatepass")
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                lines += error.object[: error.start].decode(self.encoding, "ignore").count("\n")
            raise InputError(
                f"{self.name}, line {lines}: this is not {self.encoding}; "
                "pass the file's true --encoding, or none if it is UTF-8"
            ) from None

    def _read(self, path: Path | str | None) -> Iterator[bytes]:
        if path is None:
            yield from iter(lambda: sys.stdin.buffer.read(BATCH_BYTES), b"")
            return
        compression = COMPRESSIONS.get(os.path.splitext(path)[1].lower())
        if not compression and 0 < os.path.getsize(path) <= BATCH_BYTES:
            # Setting up buffers would take longer than reading most files of a large folder.
            with open(path, "rb", buffering=0) as small:
                data = small.readall()
            yield data
            return
        with open_bytes(path, "rb") as file:
            chunks = (
                _zstd_chunks(path) if compression == "zstd" else iter(lambda: file.read(BATCH_BYTES), b"")
            )
            try:
                yield from chunks
            except MemoryError:
                raise
            except Exception as error:  # Each decompressor has exceptions of its own.
                raise damaged(self.name, error) from error


def _encoding_of(head: bytes, reading: ReadOptions) -> str:
    """`--encoding` holds for all the files of a command, but must not garble those that are plainly UTF-8."""
    encoding = codecs.lookup(reading.get("encoding") or "utf-8").name.removesuffix("-sig")
    if encoding == "utf-8" or b"\0" in head or "\ufffd" in head.decode(errors="replace")[:-1]:
        return encoding
    ascii_so_far = head[:-1].isascii() and not encoding.startswith(("utf-16", "utf-32"))
    return encoding if ascii_so_far else "utf-8"


def _is_wide(head: bytes) -> bool:
    """Whether the bytes are UTF-16, UTF-32 or binary. UTF-8 text has hardly any zero bytes."""
    return head.startswith(tuple(_MARKS)) or head.count(0, 0, 4096) > 1 + min(len(head), 4096) // 8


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
        # A piece at a time, so that the comparison's result stays in the processor's cache.
        searched = np.frombuffer(data, np.uint8)[:-1]
        pieces = range(0, len(searched), _CACHED_BYTES)
        ends = (np.flatnonzero(searched[at : at + _CACHED_BYTES] == newline[0]) + at + 1 for at in pieces)
        return cls(name, data, np.concatenate([[0], *ends, [len(data)]]), first, newline)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, number: int) -> bytes:
        return self.data[self.offsets[number] : self.offsets[number + 1]]

    def slice(self, start: int, stop: int) -> Lines:
        offsets = self.offsets[start : stop + 1]
        data = self.data[offsets[0] : offsets[-1]]
        return Lines(self.name, data, offsets - offsets[0], self.first + start, self.newline)

    def followed_by(self, more: Lines) -> Lines:
        offsets = np.append(self.offsets[:-1], more.offsets + len(self.data))
        return Lines(self.name, self.data + more.data, offsets, self.first, self.newline)

    def decoded(self) -> str:
        return decoded(self.data, self.name, self.first, self.newline)

    def texts(self) -> Texts:
        """The lines without their ends."""
        if not self.data.isascii():
            self.decoded()
        data = np.frombuffer(self.data, np.uint8)
        last = self.offsets[1:] - 1
        ended = data[last] == self.newline[0]
        dropped = ended.astype(np.int64)
        if self.newline == b"\n":
            dropped += ended & (last > self.offsets[:-1]) & (data[last - 1] == ord("\r"))
        return Texts(*gather_spans(data, self.offsets[:-1], self.offsets[1:] - dropped))


def decoded(data: bytes, name: str, first_line: int = 1, newline: bytes = b"\n") -> str:
    """The one decoder of users' bytes, whose error names the file, the line and the remedy."""
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = first_line + data.count(newline, 0, error.start)
        raise InputError(
            f"{name}, line {line}: byte 0x{data[error.start]:02X} is not UTF-8; save the file as UTF-8, "
            "or name its encoding, as in --encoding cp1252"
        ) from None
