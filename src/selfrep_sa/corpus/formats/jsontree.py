"""One JSON value: an array of records, an object keyed by id, or either wrapped in an object."""

import codecs
import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from selfrep_sa.corpus.fields import Field, is_field_name
from selfrep_sa.corpus.formats.jsonl import DECODER
from selfrep_sa.corpus.formats.table import SAMPLE_RECORDS, Rows, Table, batched, numbered, object_columns
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.streams import Stream, not_utf8, refuse_huge_record
from selfrep_sa.errors import InputError

_SPACE = re.compile(r"[ \t\r\n]*")


class Member(NamedTuple):
    key: str | None
    value: Any
    source: str
    """As the file has it, with its key and the white space before it."""


class JsonTable(Table):
    """Arrays and objects keyed by id are streamed. The other shapes are read whole."""

    def __init__(self, stream: Stream, reading: ReadOptions):
        self._stream = stream
        members = _Scanner(stream).members()
        first = list(islice(members, SAMPLE_RECORDS))
        self._members: Iterator[Member] = chain(first, members)
        if first and first[0].key is not None and len(first) < SAMPLE_RECORDS:
            inner = _unwrap(stream.name, {str(member.key): member.value for member in first}, reading)
            if inner is not None:
                first = [Member(key, value, str(value)) for key, value in inner]
                self._members = iter(first)
        self.sample = [member.value for member in first[:SAMPLE_RECORDS]]

    def rows(self, fields: list[Field]) -> Iterator[Rows]:
        first = 1
        for members in batched(self._members, lambda member: len(member.source)):
            keys = None if members[0].key is None else [str(member.key) for member in members]
            columns = object_columns([member.value for member in members], fields)
            yield Rows(numbered(first, len(members)), columns, keys)
            first += len(members)


def _unwrap(name: str, top: dict[str, Any], reading: ReadOptions) -> list[tuple[str | None, Any]] | None:
    """The records of an object whose keys are not ids; None if they are."""
    named = {key: value for key, value in top.items() if is_field_name(key, reading) and key[-1:].isalpha()}
    nests = {key: value for key, value in top.items() if _holds_records(value)}
    if len(nests) > 1 and len(nests) < len(top) + (len(top) < 4):
        raise InputError(f"{name} holds several lists of records ({', '.join(nests)}); save one as a file")
    if len(nests) == 1:
        (inner,) = nests.values()
        return list(inner.items()) if isinstance(inner, dict) else [(None, record) for record in inner]
    if not named:
        return None
    if all(isinstance(value, dict) for value in top.values()):
        keys = dict.fromkeys(key for column in top.values() for key in column)
        return [(key, {field: column.get(key) for field, column in top.items()}) for key in keys]
    if all(isinstance(value, list) for value in named.values()):
        lengths = {len(value) for value in named.values()}
        if len(lengths) > 1:
            counts = ", ".join(f"{len(value):,} in {key!r}" for key, value in named.items())
            raise InputError(f"{name} has columns of unequal length ({counts}); make them parallel")
        columns = {
            key: value for key, value in top.items() if isinstance(value, list) and len(value) in lengths
        }
        return [(None, dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]
    return [(None, top)]


def _holds_records(value: Any) -> bool:
    if isinstance(value, dict):
        return len(value) > 1 and all(isinstance(item, dict) for item in value.values())
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


class _Scanner:
    """Walks the outermost array or object, and has the `json` module parse each member."""

    def __init__(self, stream: Stream):
        self._name = stream.name
        self._chunks = codecs.iterdecode(stream.chunks(), "utf-8")
        self._text = ""
        self._record = 1

    def members(self) -> Iterator[Member]:
        while not self._text.strip():
            if not self._read_more(0):
                return
        at = self._skip(0)
        closer = {"[": "]", "{": "}"}.get(self._text[at])
        if closer is None:
            raise self._invalid("it does not start with [ or {")
        at += 1
        while True:
            try:
                if self._record == 1 and self._text.startswith(closer, end := self._skip(at)):
                    break
                member, end = self._member(at, closer)
            except (ValueError, RecursionError) as error:
                # The member may only be cut off by the end of what has been read.
                if not self._read_more(at):
                    raise self._invalid(getattr(error, "msg", str(error))) from None
                at = 0
                continue
            yield member
            if self._text[end] == closer:
                break
            at = end + 1
            self._record += 1
        at = end + 1
        while not self._text[at:].strip():
            if not self._read_more(len(self._text)):
                return
            at = 0
        raise self._invalid(f"more follows the closing {closer}")

    def _member(self, start: int, closer: str) -> tuple[Member, int]:
        """The member at `start`, and the place of the comma or bracket after it."""
        key, at = None, self._skip(start)
        if closer == "}":
            key, at = DECODER.raw_decode(self._text, at)
            if not isinstance(key, str) or not self._text.startswith(":", at := self._skip(at)):
                raise json.JSONDecodeError("Expecting a key and a colon", "", 0)
            at = self._skip(at + 1)
        value, at = DECODER.raw_decode(self._text, at)
        if not self._text.startswith((",", closer), end := self._skip(at)):
            raise json.JSONDecodeError(f"Expecting a comma or {closer}", "", 0)
        return Member(key, value, self._text[start:at]), end

    def _skip(self, at: int) -> int:
        return _SPACE.match(self._text, at).end()  # type: ignore[union-attr]

    def _read_more(self, keep_from: int) -> bool:
        """At least double what is kept, so that a huge member is parsed only a few times."""
        parts = [self._text[keep_from:]]
        refuse_huge_record(self._name, self._record, len(parts[0]))
        try:
            for chunk in self._chunks:
                parts.append(chunk)
                if sum(map(len, parts)) >= 4 * len(parts[0]):
                    break
        except UnicodeDecodeError as error:
            raise not_utf8(f"{self._name}, from record {self._record} on", error) from None
        self._text = "".join(parts)
        return len(parts) > 1

    def _invalid(self, cause: str) -> InputError:
        return InputError(
            f"{self._name}, record {self._record}: not valid JSON ({cause}); mend it, "
            "or pass --format if the file is not one JSON value"
        )
