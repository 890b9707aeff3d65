"""Plain text: a document a line, or a document a file."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from selfrep_sa.base.threads import stream_map
from selfrep_sa.corpus.formats.table import Rows, Table, batched, numbered
from selfrep_sa.corpus.layouts.fields import Field
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.streams import Stream


class TextTable(Table):
    def __init__(self, stream: Stream):
        self.stream = stream

    def rows(self, fields: list[Field]) -> Iterator[Rows]:
        return stream_map(
            lambda lines: Rows(numbered(lines.first, len(lines)), {(): lines.texts()}), self.stream.lines()
        )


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

    def _read(self, member: str) -> str:
        path = f"{self._folder}/{member}"
        return Stream(path, path, self._reading).text()
