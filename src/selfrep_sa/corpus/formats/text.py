"""Plain text: a document a line, or a document a file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from selfrep_sa.corpus.fields import Field
from selfrep_sa.corpus.formats.table import Rows, Table, batched, numbered
from selfrep_sa.corpus.streams import Stream


class TextTable(Table):
    def __init__(self, stream: Stream):
        self._stream = stream

    def rows(self, fields: list[Field]) -> Iterator[Rows]:
        for lines in self._stream.lines():
            yield Rows(numbered(lines.first, len(lines)), {(): lines.texts()})


class DocumentsTable(Table):
    """Files under one folder. A record's id is its file's name there, without the suffix."""

    def __init__(self, folder: Path, members: Sequence[str]):
        self._folder = folder
        self._members = members

    def rows(self, fields: list[Field]) -> Iterator[Rows]:
        first = 0
        for texts in batched(map(self._read, self._members), len):
            keys = [str(Path(member).with_suffix("")) for member in self._members[first : first + len(texts)]]
            yield Rows(numbered(first + 1, len(texts)), {(): texts}, keys)
            first += len(texts)

    def _read(self, member: str) -> str:
        path = self._folder / member
        return Stream(str(path), path).text()
