"""The log that `fairseq-generate` and `fairseq-interactive` print, with several lines for each example."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.formats.table import SAMPLE_RECORDS, Rows, Table
from selfrep_sa.corpus.layouts.fields import Field
from selfrep_sa.corpus.streams import Stream

_LINE = re.compile(r"^([STHD])-(\d{1,15})\t([^\r\n]*)", re.MULTILINE)
_HYPOTHESIS = re.compile(rb"^[HD]-\d+\t-?(?:\d[\d.e+-]*|inf|nan)\t", re.MULTILINE)
_SEARCHED_BYTES = 1 << 18


def looks_like_fairseq(head: bytes) -> bool:
    """Whether a scored hypothesis is among the first lines, which may be the program's own messages."""
    start = head[:_SEARCHED_BYTES]
    return b"\t" in start and bool(_HYPOTHESIS.search(start))


class FairseqTable(Table):
    """A record for each example, in the order of the test set: example 0 is record 1.

    Its fields are `S-line` (the source), `T-line` (the reference) and `H-line`, a list of the hypotheses.
    Those are taken from the detokenized D lines, where the log has them.
    """

    def __init__(self, stream: Stream):
        examples: dict[int, dict[str, list[str]]] = {}
        for lines in stream.lines():
            for letter, number, text in _LINE.findall(lines.decoded()):
                examples.setdefault(int(number), {}).setdefault(letter, []).append(text)
        if not examples and stream.head.strip():
            raise InputError(f"{stream.name} has no lines such as fairseq prints; leave --format out")
        self._numbers = np.array(sorted(examples), np.int64) + 1
        self._records = [_record(examples[number]) for number in sorted(examples)]
        self.sample = self._records[:SAMPLE_RECORDS]

    def rows(self, fields: list[Field]) -> Iterator[Rows]:
        yield Rows.of_objects(self._numbers, self._records, fields)


def _record(lines: dict[str, list[str]]) -> dict[str, Any]:
    scored = lines.get("D") or lines.get("H", [])
    given = {f"{letter}-line": lines[letter][0] for letter in "ST" if letter in lines}
    return {**given, "H-line": [line.partition("\t")[2] for line in scored]}
