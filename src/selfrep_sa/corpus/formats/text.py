"""Plain text: a document a line, or a document a file."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from selfrep_sa.base.arrays import I64
from selfrep_sa.corpus.formats.table import Edit, Rows, Table, batched, numbered, touched_rows
from selfrep_sa.corpus.layouts.fields import Field
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.streams import Lines, Stream, open_bytes


class TextTable(Table):
    def __init__(self, stream: Stream):
        self.stream = stream

    def rows(self, fields: list[Field]) -> Iterator[Rows]:
        for lines in self.stream.lines():
            yield Rows(numbered(lines.first, len(lines)), {(): lines.texts()})

    def rewrite(self, path: Path, touched: I64, edit: Edit) -> None:
        def edit_line(number: int, line: str) -> str | None:
            changes = edit(number, line)
            return None if changes is None else changes.get((), line)

        rewrite_lines(path, self.stream.bom, self.stream.lines(), touched, edit_line)


def rewrite_lines(
    path: Path, bom: bytes, blocks: Iterator[Lines], touched: I64, edit: Callable[[int, str], str | None]
) -> None:
    """Copy lines byte for byte, except those touched: `edit` gets them without their line ends."""
    with open_bytes(path, "wb") as file:
        file.write(bom)
        for lines in blocks:
            parts, copied = [], 0
            for row in touched_rows(touched, lines.first, len(lines)):
                line = lines[row]
                end = b"\r\n" if line.endswith(b"\r\n") else lines.newline * line.endswith(lines.newline)
                text = edit(lines.first + row, line.removesuffix(end).decode())
                parts.append(lines.data[copied : lines.offsets[row]])
                parts.append(b"" if text is None else text.encode(errors="backslashreplace") + end)
                copied = lines.offsets[row + 1]
            file.write(b"".join([*parts, lines.data[copied:]]))


class DocumentsTable(Table):
    """Files under one folder. A record's id is its file's name there, without the suffix."""

    def __init__(self, folder: Path, members: Sequence[str], reading: ReadOptions):
        self._reading = reading
        self._folder = folder
        self._members = members

    def rows(self, fields: list[Field]) -> Iterator[Rows]:
        first = 0
        for texts in batched(map(self._read, self._members), len):
            keys = [os.path.splitext(member)[0] for member in self._members[first : first + len(texts)]]
            yield Rows(numbered(first + 1, len(texts)), {(): texts}, keys)
            first += len(texts)

    def rewrite(self, path: Path, touched: I64, edit: Edit) -> None:
        """`path` is a folder, unless the one file was given by itself."""
        wanted = set(touched.tolist())
        for number, member in enumerate(self._members, 1):
            stream = Stream(str(self._folder / member), self._folder / member)
            text = stream.text()
            changes = edit(number, text) if number in wanted else {}
            if changes is not None:
                target = path / member if path.is_dir() else path
                target.parent.mkdir(parents=True, exist_ok=True)
                with open_bytes(target, "wb") as file:
                    file.write(stream.bom + changes.get((), text).encode())

    def _read(self, member: str) -> str:
        path = f"{self._folder}/{member}"
        return Stream(path, path, self._reading).text()
