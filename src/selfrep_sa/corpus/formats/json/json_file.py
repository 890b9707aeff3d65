"""One JSON value: an array of records, an object keyed by id, or either wrapped in an object."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, Literal

from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.formats.json.array_blocks import array_blocks
from selfrep_sa.corpus.formats.json.by_arrow import parsed_rows
from selfrep_sa.corpus.formats.json.scanner import Member, Scanner
from selfrep_sa.corpus.formats.table import SAMPLE_RECORDS, Rows, Table, batched, is_large, numbered
from selfrep_sa.corpus.layouts.fields import Field
from selfrep_sa.corpus.layouts.names import TARGET_KINDS, is_field_name, kind_of
from selfrep_sa.corpus.layouts.turns import is_one_conversation
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.streams import Stream

Records = list[tuple[str | None, Any]]
Shape = Literal["array", "keyed", "columns", "keyed columns", "single"]
"""How records lie in a JSON value: in an array, in an object keyed by id, in an object of arrays, in an
object of objects keyed by id (as pandas writes them), or as one record."""


class JsonTable(Table):
    """Arrays and objects keyed by id are streamed. The other shapes are read whole.

    Attributes:
        shape: How the records lie in the file, or in its member `wrapper`.
        wrapper: The key of the outermost object under which the records are, if any.
    """

    keys_may_vary = True

    def __init__(self, stream: Stream, reading: ReadOptions):
        self.stream = stream
        self._keyed = stream.head.lstrip().startswith(b"{")
        self._sampled_chunks: list[bytes] = []
        self._later_chunks = iter(stream.chunks())
        members = Scanner(stream.name, stream.text_chunks(self._noted_chunks())).members()
        first = list(islice(members, SAMPLE_RECORDS))
        self._members: Iterator[Member] = chain(first, members)
        self._is_long_array = not self._keyed and len(first) == SAMPLE_RECORDS and is_large(stream)
        self.shape: Shape = "keyed" if self._keyed else "array"
        self.wrapper: str | None = None
        inner = None
        if self._keyed and len(first) < SAMPLE_RECORDS:
            inner = _unwrap(stream.name, {str(member.key): member.value for member in first}, reading)
        elif not self._keyed and is_one_conversation([member.value for member in first]):
            inner = _single([member.value for member in self._members])
        if inner is not None:
            self.shape, self.wrapper, records = inner
            first = [Member(key, value, str(value)) for key, value in records]
            self._members, self._is_long_array = iter(first), False
        self.sample = [member.value for member in first[:SAMPLE_RECORDS]]

    def rows(self, fields: list[Field]) -> Iterator[Rows]:
        if self._is_long_array:
            blocks = array_blocks(self.stream.name, chain(self._sampled_chunks, self._later_chunks))
            yield from parsed_rows(self.stream, blocks, self.sample, fields)
            return
        first = 1
        for members in batched(self._members, lambda member: len(member.source)):
            keys = None if members[0].key is None else [str(member.key) for member in members]
            yield Rows.of_objects(
                numbered(first, len(members)), [each.value for each in members], fields, keys
            )
            first += len(members)

    def _noted_chunks(self) -> Iterator[bytes]:
        """The chunks of an array are kept while it is sampled, since they are then read again in blocks."""
        for chunk in self._later_chunks:
            self._sampled_chunks += [] if self._keyed else [chunk]
            yield chunk


Unwrapped = tuple[Shape, str | None, Records]


def _single(record: Any) -> Unwrapped:
    return "single", None, [(None, record)]


def _unwrap(name: str, top: dict[str, Any], reading: ReadOptions) -> Unwrapped | None:
    """The shape, wrapper and records of the outermost object, or None if its keys are ids."""
    chats = [key for key, value in top.items() if isinstance(value, list) and is_one_conversation(value)]
    if chats and len(chats) == len(top) and not any(key.isalpha() for key in top):
        return None
    named = {key: value for key, value in top.items() if is_field_name(key, reading) and key[-1:].isalpha()}
    sentences = [key for key, value in named.items() if isinstance(value, str) and " " in value]
    if chats or any(kind_of(key) in ("text", *TARGET_KINDS) for key in sentences):
        return _single(top)
    lengths = {
        len(value) for value in named.values() if isinstance(value, list) and not _holds_records(value)
    }
    # A list of objects that is as long as a column of texts is one more column.
    nests = [key for key, value in top.items() if _holds_records(value) and len(value) not in lengths]
    if 1 < len(nests) < max(len(top), 4):
        raise InputError(f"{name} holds several lists of records ({', '.join(nests)}); save one as a file")
    if len(nests) == 1:
        inner = top[nests[0]]
        if isinstance(inner, dict):
            return "keyed", nests[0], list(inner.items())
        return "array", nests[0], [(None, value) for value in inner]
    if not named:
        return None
    if all(isinstance(value, dict) for value in top.values()):
        keys = dict.fromkeys(key for column in top.values() for key in column)
        rows = ({field: column[key] for field, column in top.items() if key in column} for key in keys)
        return "keyed columns", None, list(zip(keys, rows, strict=True))
    if all(isinstance(value, list) for value in named.values()):
        return "columns", None, _rows_of_columns(name, top, named)
    return _single(top)


def _rows_of_columns(name: str, top: dict[str, Any], named: dict[str, list[Any]]) -> Records:
    """The columns are the lists that are as long as those with known names."""
    lengths = {len(value) for value in named.values()}
    if len(lengths) > 1:
        counts = ", ".join(f"{len(value):,} in {key!r}" for key, value in named.items())
        raise InputError(f"{name} has columns of unequal length ({counts}); make them parallel")
    columns = {key: value for key, value in top.items() if isinstance(value, list) and len(value) in lengths}
    return [(None, dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]


def _holds_records(value: Any) -> bool:
    if isinstance(value, dict):
        return len(value) > 1 and all(isinstance(item, dict) for item in value.values())
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)
