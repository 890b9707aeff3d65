"""The members of a JSON array or object, one at a time and with their text."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.formats.json.json_spans import DECODER, read_key, skip_space
from selfrep_sa.corpus.streams import refuse_huge_record


class Member(NamedTuple):
    key: str | None
    value: Any
    source: str
    """As the file has it, with its key and the white space around it."""


class Scanner:
    """Walks the outermost array or object, and has the `json` module parse each member."""

    def __init__(self, name: str, chunks: Iterable[str], first_record: int = 1):
        self._name = name
        self._chunks = iter(chunks)
        self._text = ""
        self._record = self._first_record = first_record
        self.opening = self.closing = ""
        """The text before the first member and after the last, once `members` has come to them."""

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
                end = skip_space(self._text, at)
                if self._record == self._first_record and self._text.startswith(closer, end):
                    self.closing = self._text[at:end]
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
        self.closing += closer
        while not self._text[at:].strip():
            self.closing += self._text[at:]
            if not self._read_more(len(self._text)):
                return
            at = 0
        raise self._invalid(f"more follows the closing {closer}")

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
