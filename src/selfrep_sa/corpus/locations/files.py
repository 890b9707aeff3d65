"""A user's file, and the format in which to open it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path, PurePath

from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.documents import Role
from selfrep_sa.corpus.formats.fairseq import FairseqTable, looks_like_fairseq
from selfrep_sa.corpus.formats.json.jsonl import JsonLinesTable, looks_like_jsonl
from selfrep_sa.corpus.formats.table import Table
from selfrep_sa.corpus.formats.text import DocumentsTable, TextTable
from selfrep_sa.corpus.layouts.names import is_field_name
from selfrep_sa.corpus.options import Format, ReadOptions
from selfrep_sa.corpus.streams import COMPRESSIONS, Stream

TABLE_SUFFIXES: dict[str, Format] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".jsonlines": "jsonl",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".arrow": "arrow",
    ".feather": "arrow",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
}
ROLE_SUFFIXES: dict[str, Role] = {".source": "input", ".src": "input", ".target": "target", ".tgt": "target"}
_ARCHIVES = (".tar", ".tgz", ".7z", ".rar")
_UNREAD = (".xls", ".ods", ".numbers", ".pdf", ".doc", ".docx", ".pkl", ".pickle", ".pt", ".npy", ".h5")


def uncompressed(name: str) -> PurePath:
    """The name without its compression suffix."""
    path = PurePath(name)
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path


def suffix_of(name: str) -> str:
    """In lower case, and before any compression suffix."""
    stem, suffix = os.path.splitext(name.lower())
    return os.path.splitext(stem)[1] if suffix in COMPRESSIONS else suffix


def given_format(name: str, reading: ReadOptions) -> Format | None:
    """`--format`, unless it was meant for other files and this one's name tells its own."""
    telling = suffix_of(name) in (".txt", *TABLE_SUFFIXES, *ROLE_SUFFIXES)
    return None if telling and reading.get("fields_optional") else reading.get("format")


@dataclass(frozen=True)
class File:
    """A file to read, or a folder whose files are each one document."""

    name: str
    """As the user gave it."""
    path: Path | None
    """Absolute; None for standard input."""
    relative: str = ""
    """Its path from the name of the file or folder that the user gave."""
    members: tuple[str, ...] = ()
    """If `path` is a folder of one-document files, those."""
    url: str | None = None
    """Where a remote or zipped file comes from. Its `path` is then a temporary copy."""
    split: str | None = None
    given: str | None = None
    """The folder, glob or archive that the user named, if the file was found in one."""
    left_out: tuple[str, ...] = ()
    """What that folder holds besides, and is not read."""

    @property
    def paths(self) -> list[Path]:
        """What is on disk and can be read again: not standard input, nor a pipe."""
        if self.path is None:
            return []
        return [self.path / member for member in self.members] or [self.path] * self.path.is_file()

    @property
    def size(self) -> int:
        files = [f"{self.path}/{member}" for member in self.members] or self.paths
        return sum(map(os.path.getsize, files))

    def open(self, reading: ReadOptions) -> Table:
        if self.path and self.members:
            return DocumentsTable(self.path, self.members, reading)
        suffix = suffix_of(self.name)
        if suffix in _ARCHIVES + _UNREAD:
            remedy = "unpack it" if suffix in _ARCHIVES else "save it as text, JSONL, CSV, xlsx or Parquet"
            raise InputError(f"{self.name}: {suffix} files are not read; {remedy}")
        format = given_format(self.name, reading) or TABLE_SUFFIXES.get(suffix)
        if format in ("parquet", "arrow"):
            from selfrep_sa.corpus.formats.arrow import IpcTable, ParquetTable

            direct = self.paths and uncompressed(self.name) == PurePath(self.name)
            file = str(self.path) if direct else Stream(self.name, self.path).whole()
            return (ParquetTable if format == "parquet" else IpcTable)(self.name, file)
        stream = Stream(self.name, self.path, None if format == "xlsx" else reading)
        if not given_format(self.name, reading):
            format = _by_content(stream.head, suffix, reading)
        return _open_stream(stream, format, reading)


def _by_content(head: bytes, suffix: str, reading: ReadOptions) -> Format | None:
    """The suffix's format, unless the first line is plainly of another. Pipes have no suffix at all."""
    format = TABLE_SUFFIXES.get(suffix)
    if format in (None, "json", "jsonl"):
        if looks_like_jsonl(head) and (format != "json" or b"\n" in head.strip()):
            return "jsonl"  # `datasets` and Spark write it under the name .json.
        if re.match(rb"\s*(\[\s*\{\s*\"|[\[{]\r?\n\s*\")", head):
            return "json"
    if format is None and looks_like_fairseq(head):
        return "fairseq"
    if format is None:
        names = re.split("[,;\t]", head[:1000].partition(b"\n")[0].decode(errors="replace").strip())
        bare = all(re.fullmatch(r'"?(\w+( \w+)?)?"?', name) for name in names)
        if len(names) > 1 and bare and any(is_field_name(name, reading) for name in names):
            return "csv"
    return format


def _open_stream(stream: Stream, format: Format | None, reading: ReadOptions) -> Table:
    if format == "jsonl":
        return JsonLinesTable(stream)
    if format == "json":
        from selfrep_sa.corpus.formats.json.json_file import JsonTable

        return JsonTable(stream, reading)
    if format in ("csv", "tsv"):
        from selfrep_sa.corpus.formats.delimited import DelimitedTable

        return DelimitedTable(stream, "," if format == "csv" else "\t", reading)
    if format == "xlsx":
        from selfrep_sa.corpus.formats.excel import ExcelTable

        return ExcelTable(stream, reading)
    return FairseqTable(stream) if format == "fairseq" else TextTable(stream)
