"""One JSON value: an array of records, an object keyed by id, or either wrapped in an object."""

import json
from collections.abc import Generator, Iterator
from itertools import chain, islice, repeat
from typing import Any, Literal, NamedTuple

from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.formats.json_spans import DECODER, read_key, skip_space
from selfrep_sa.corpus.formats.table import (
    SAMPLE_RECORDS,
    Rows,
    Table,
    batched,
    numbered,
)
from selfrep_sa.corpus.layouts.fields import Field
from selfrep_sa.corpus.layouts.names import TARGET_KINDS, is_field_name, kind_of
from selfrep_sa.corpus.layouts.turns import is_one_conversation
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.streams import Stream, refuse_huge_record


class Member(NamedTuple):
    key: str | None
    value: Any
    source: str
    """As the file has it, with its key and the white space around it."""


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
        self._scanner = Scanner(stream)
        members = self._scanner.members()
        first = list(islice(members, SAMPLE_RECORDS))
        self._members: Iterator[Member] = chain(first, members)
        self._keyed = stream.head.lstrip().startswith(b"{")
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
            self._members = iter(first)
        self.sample = [member.value for member in first[:SAMPLE_RECORDS]]

    def rows(self, fields: list[Field]) -> Iterator[Rows]:
        first = 1
        self._scanner.in_bulk = not self._keyed
        for members in batched(self._members, lambda member: len(member.source)):
            keys = None if members[0].key is None else [str(member.key) for member in members]
            yield Rows.of_objects(
                numbered(first, len(members)), [each.value for each in members], fields, keys
            )
            first += len(members)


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


class Scanner:
    """Walks the outermost array or object, and has the `json` module parse each member."""

    def __init__(self, stream: Stream):
        self._name = stream.name
        self._chunks = stream.text_chunks()
        self._text = ""
        self._record = 1
        self.opening = self.closing = ""
        """The text before the first member and after the last, once `members` has come to them."""
        self.in_bulk = False
        """Set to parse many items of an array at once; their `source` then only has the right length."""

    def members(self) -> Iterator[Member]:
        while not self._text.strip():
            if not self._read_more(0):
                return
        at = skip_space(self._text, 0)
        closer = {"[": "]", "{": "}"}.get(self._text[at])
        if closer is None:
            raise self._invalid("it does not start with [ or {")
        at += 1
        self.opening = self._text[:at]
        while True:
            try:
                if self._record == 1 and self._text.startswith(closer, end := skip_space(self._text, at)):
                    self.closing = self._text[at:end]
                    break
                member, end = self._member(at, closer)
            except (ValueError, RecursionError) as error:
                # The member may only be cut off by the end of what has been read.
                if not self._read_more(at):
                    raise self._invalid(getattr(error, "msg", str(error))) from None
                at = (yield from self._bulk()) if self.in_bulk else 0
                continue
            yield member
            if self._text[end] == closer:
                break
            at = end + 1
            self._record += 1
        at = end + 1
        self.closing += closer
        while not self._text[at:].strip():
            self.closing += self._text[at:]
            if not self._read_more(len(self._text)):
                return
            at = 0
        raise self._invalid(f"more follows the closing {closer}")

    def _bulk(self) -> Generator[Member, None, int]:
        """Yield the items up to the last `},`, if that ends one, and return where the next starts."""
        end = self._text.rfind("},") + 1
        try:
            values = DECODER.decode(f"[{self._text[:end]}]")
        except (ValueError, RecursionError):
            return 0
        source = " " * (end // max(len(values), 1))
        self._record += len(values)
        yield from map(Member._make, zip(repeat(None), values, repeat(source)))
        return end + (end > 0)

    def _member(self, start: int, closer: str) -> tuple[Member, int]:
        """The member at `start`, and the place of the comma or bracket after it."""
        key, at = read_key(self._text, start) if closer == "}" else (None, skip_space(self._text, start))
        value, at = DECODER.raw_decode(self._text, at)
        if not self._text.startswith((",", closer), end := skip_space(self._text, at)):
            raise json.JSONDecodeError(f"Expecting a comma or {closer}", "", 0)
        return Member(key, value, self._text[start:end]), end

    def _read_more(self, keep_from: int) -> bool:
        """At least double what is kept, so that a huge member is parsed only a few times."""
        parts = [self._text[keep_from:]]
        refuse_huge_record(self._name, self._record, len(parts[0]))
        for chunk in self._chunks:
            parts.append(chunk)
            if sum(map(len, parts)) >= 4 * len(parts[0]):
                break
        self._text = "".join(parts)
        return len(parts) > 1

    def _invalid(self, cause: str) -> InputError:
        return InputError(
            f"{self._name}, record {self._record}: not valid JSON ({cause}); mend it, "
            "or name the file's true format, as in --format text"
        )
