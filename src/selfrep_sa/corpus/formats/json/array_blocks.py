"""A long JSON array, cut between its items into blocks that can be parsed side by side."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from selfrep_sa.base.arrays import I64, U8
from selfrep_sa.corpus.formats.json.json_spans import DECODER, find_commas
from selfrep_sa.corpus.formats.json.scanner import Scanner
from selfrep_sa.corpus.formats.table import Rows, numbered
from selfrep_sa.corpus.layouts.fields import Field
from selfrep_sa.corpus.streams import decoded, refuse_huge_record


@dataclass(frozen=True, eq=False)
class ArrayBlock:
    """Items, each after a comma or the opening bracket.

    Attributes:
        commas: Where each item ends. The last block has none: it is the last item and all that follows.
    """

    name: str
    data: memoryview
    commas: I64
    has_only_objects: bool
    first_record: int
    first_line: int

    def objects(self) -> tuple[U8, I64] | None:
        if not (self.has_only_objects and len(self.commas)):
            return None
        data = np.array(self.data)
        data[0] = data[self.commas] = ord("\n")
        return data, numbered(self.first_record, len(self.commas))

    def rows(self, fields: list[Field]) -> Rows:
        values = self._values()[1:]
        return Rows.of_objects(numbered(self.first_record, len(values)), values, fields)

    def _values(self) -> list[Any]:
        """The items after a dummy, without which a comma too many could pass for an empty array."""
        items = decoded(self.data.tobytes(), self.name, self.first_line)
        text = f"[0,{items[1:-1]}]" if len(self.commas) else f"[0,{items[1:]}"
        with suppress(ValueError, RecursionError):
            return DECODER.decode(text)
        # The scanner is slower, but it names the record that is at fault.
        return [member.value for member in Scanner(self.name, [text], self.first_record - 1).members()]


def array_blocks(name: str, chunks: Iterable[bytes]) -> Iterator[ArrayBlock]:
    """The blocks of a file that is known to start with an array."""
    record, line, rest = 1, 1, b""
    waiting: list[bytes] = []
    for chunk in chain(chunks, [b""]):
        if not rest:
            space, bracket, chunk = chunk.partition(b"[")
            line, rest = line + space.count(b"\n"), bracket
        waiting.append(chunk)
        # What is searched at least doubles, so that a huge item is searched only a few times.
        if not rest or (chunk and sum(map(len, waiting)) < len(rest)):
            continue
        data, waiting = b"".join([rest, *waiting]), []
        commas, has_only_objects = find_commas(data)
        end = int(commas.max(initial=0))
        if end:
            yield ArrayBlock(name, memoryview(data)[: end + 1], commas, has_only_objects, record, line)
        line += int(np.count_nonzero(np.frombuffer(data, np.uint8, end) == ord("\n")))
        record, rest = record + len(commas), data[end:]
        refuse_huge_record(name, record, len(rest))
    yield ArrayBlock(name, memoryview(rest), np.empty(0, np.int64), False, record, line)
