"""Writing blocks of text to a file, in the encoding and the compression of its original."""

import bz2
import codecs
import gzip
import lzma
import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from selfrep_sa.base.threads import in_background, stream_map
from selfrep_sa.corpus.formats.table import batched
from selfrep_sa.corpus.streams import COMPRESSIONS, open_bytes

# Readers of these formats take streams laid end to end as one, so blocks can be compressed side by side.
# gzip gets no time stamp, so that equal text gives equal files.
_BLOCK_COMPRESSORS: dict[str | None, Callable[[bytes], bytes]] = {
    "gzip": partial(gzip.compress, compresslevel=4, mtime=0),
    "bz2": bz2.compress,
    "lzma": lzma.compress,
}
_BLOCKS_WAITING = 2
_MARKED_ENCODINGS = {
    "utf-8-sig": ("utf-8",),
    "utf-16": ("utf-16-le", "utf-16-be"),
    "utf-32": ("utf-32-le", "utf-32-be"),
}


def write_text(path: Path, blocks: Iterable[bytes], original: Path, encoding: str | None) -> None:
    """Write UTF-8 blocks of whole characters, in the encoding of `original` and with its byte-order mark."""
    _write_compressed(path, _in_encoding_of(original, encoding, map(b"".join, batched(blocks, len))))


def _write_compressed(path: Path, blocks: Iterable[bytes]) -> None:
    """Write the blocks through the compression that the path's suffix names, while the next ones are made."""
    compress = _BLOCK_COMPRESSORS.get(COMPRESSIONS.get(os.path.splitext(path)[1].lower()))
    if compress:
        with path.open("wb") as file:
            file.writelines(stream_map(compress, blocks))
            file.write(b"" if file.tell() else compress(b""))
        return
    with open_bytes(path, "wb") as file, in_background(_BLOCKS_WAITING) as run_later:
        for block in blocks:
            run_later(partial(file.write, block))


def _in_encoding_of(original: Path, encoding: str | None, blocks: Iterable[bytes]) -> Iterator[bytes]:
    name = codecs.lookup(encoding or "utf-8").name
    with open_bytes(original, "rb") as file:
        start = file.read(4)
    variants = _MARKED_ENCODINGS.get(name, (name,))
    marked = [each for each in variants if start.decode(each, "replace").startswith("\ufeff")]
    name = (marked or variants)[0]
    if marked:
        yield "\ufeff".encode(name)
    yield from blocks if name == "utf-8" else codecs.iterencode(map(bytes.decode, blocks), name)
