"""The log of all that went, removed.jsonl, with the totals and samples that the report shows of it."""

from __future__ import annotations

import base64
import json
import random
import re
from collections import Counter
from collections.abc import Iterator
from json.encoder import encode_basestring
from typing import IO, Any

from selfrep_sa.cleanup.apply.cleaned import AppliedRow, RemovedSample
from selfrep_sa.cleanup.apply.cutting import RemovedPiece, Span
from selfrep_sa.cleanup.plan import CutInContext, PlanRow
from selfrep_sa.corpus.layouts.places import Place
from selfrep_sa.repetition.examples import excerpt
from selfrep_sa.views.wording import clipped, shortened

_SAMPLES_PER_ROW, _SAMPLED_ROWS_PER_KIND, _RANDOM_SAMPLES = 2, 100, 30
_RECORD_START_CHARACTERS = 300
_NO_PLACE = '"field": null, "start": null, "end": null, "text": null'
_JSON_STRING_OR_CONSTANT = re.compile(r'"(?:[^"\\]+|\\.)*+"|NaN|-?Infinity', re.DOTALL)
_CONTROL_BYTES = bytes(range(32))
_CONTROLS = re.compile("[\x00-\x1f]")
# These are legal inside a JSON string, but `str.splitlines` and some editors would break the line there.
_LINE_ENDS = "\x85\u2028\u2029"


class RemovalLog:
    """Writes an entry for each cut and each dropped record: to `file`, or without one to `entries`.

    `rows` are the plan's rows that are applied, and `removals` is about how many entries there will be.
    """

    def __init__(self, rows: list[PlanRow], removals: int, file: IO[bytes] | None):
        self.entries: list[dict[str, Any]] = []
        self.samples: list[RemovedSample] = []
        self._rows, self._file = rows, file
        self._endings = [
            f', "reason": {as_json(f"{row.kind}: {row.reason}")}, "row": {as_json(row.id)}}}\n'
            for row in rows
        ]
        self._cuts, self._characters, self._drops = ([0] * len(rows) for _ in range(3))
        self._row_samples: dict[int, list[CutInContext]] = {row: [] for row in _largest_of_each_kind(rows)}
        self._wanting = set(self._row_samples)
        self._drawn = set(random.Random(0).sample(range(removals), min(removals, _RANDOM_SAMPLES)))
        self._count = 0

    def wants_sample(self, rows: list[int]) -> bool:
        """Whether any of the next removals, which are for these rows, is to be shown in its context."""
        places = range(self._count, self._count + len(rows))
        return not (self._wanting.isdisjoint(rows) and self._drawn.isdisjoint(places))

    def cut(self, file: str, record: int, id: str | None, place: Place, piece: RemovedPiece) -> None:
        head = f'{_opening(file, record, id)}"field": {encode_basestring(place.field)}'
        if place.turn:
            head += f', "turn": {place.turn}'
        if piece.path not in ((), (place.field,)):
            items = [step for step in piece.path if isinstance(step, int)]
            head += f', "item": {items}' * bool(items) + f', "path": {_ENCODER.encode(piece.path)}'
        for count, (start, end, row) in enumerate(piece.spans, self._count):
            if row in self._wanting or count in self._drawn:
                found = excerpt(piece.text, start, end)
                shown = CutInContext(
                    file, record, place.field, found.before, clipped(found.match), found.after
                )
                self._sample(count, row, shown, whole_record=False)
        texts = (encode_basestring(piece.text[start:end]) for start, end, _ in piece.spans)
        self._add_cuts(head, piece.spans, texts)

    def flat_cut(
        self, file: str, record: int, id: str | None, field: str, spans: list[Span], texts: Iterator[str]
    ) -> None:
        """Log cuts in a top-level field that are no samples. `texts` gives what went, as JSON strings."""
        self._add_cuts(f'{_opening(file, record, id)}"field": {encode_basestring(field)}', spans, texts)

    def _add_cuts(self, head: str, spans: list[Span], texts: Iterator[str]) -> None:
        lines = []
        for start, end, row in spans:
            lines.append(f'{head}, "start": {start}, "end": {end}, "text": {next(texts)}{self._endings[row]}')
            self._cuts[row] += 1
            self._characters[row] += end - start
        self._count += len(spans)
        if self._file is None:
            self.entries += map(json.loads, lines)
        else:
            self._write("".join(lines))

    def drop(self, file: str, record: int, id: str | None, row: int, value: Any, source: str | None) -> None:
        """`source` is the record's text, if its file is JSON."""
        head = f'{_opening(file, record, id)}{_NO_PLACE}, "dropped": '
        if self._file is None:
            self.entries.append(json.loads(f"{head}null{self._endings[row]}") | {"dropped": value})
        else:
            self._write(
                head + (as_json(value) if source is None else strict_json(source)) + self._endings[row]
            )

    def count_drop(self, file: str, record: int, row: int, places: list[Place]) -> None:
        """Add a dropped record to the totals. One that goes from parallel files is counted for the first."""
        self._drops[row] += 1
        if self.wants_sample([row]):
            longest = max(places, key=lambda place: len(place.text), default=None)
            name, text = (longest.field, longest.text) if longest else ("", "")
            start = CutInContext(file, record, name, "", shortened(text, _RECORD_START_CHARACTERS), "")
            self._sample(self._count, row, start, whole_record=True)
        self._count += 1

    def applied_rows(self) -> list[AppliedRow]:
        """The rows that removed anything, the largest first."""
        counts = zip(self._rows, self._cuts, self._characters, self._drops, strict=True)
        return [
            AppliedRow(
                r.id, r.kind, r.text, r.reason, cuts, size, drops, tuple(self._row_samples.get(number, ()))
            )
            for number, (r, cuts, size, drops) in sorted(
                enumerate(counts), key=lambda each: -each[1][0].words
            )
            if cuts or drops
        ]

    def _sample(self, count: int, row: int, place: CutInContext, *, whole_record: bool) -> None:
        if count in self._drawn:
            self.samples.append(RemovedSample(self._rows[row].id, place, whole_record))
        if row in self._wanting:
            self._row_samples[row].append(place)
            if len(self._row_samples[row]) == _SAMPLES_PER_ROW:
                self._wanting.remove(row)

    def _write(self, lines: str) -> None:
        assert self._file
        for end in _LINE_ENDS:
            if end in lines:
                lines = lines.replace(end, f"\\u{ord(end):04x}")
        self._file.write(lines.encode(errors="backslashreplace"))


def _opening(file: str, record: int, id: str | None) -> str:
    quoted_id = "null" if id is None else encode_basestring(id)
    return f'{{"file": {encode_basestring(file)}, "record": {record}, "id": {quoted_id}, '


def _largest_of_each_kind(rows: list[PlanRow]) -> Iterator[int]:
    taken: Counter[str] = Counter()
    for number in sorted(range(len(rows)), key=lambda number: -rows[number].words):
        taken[rows[number].kind] += 1
        if taken[rows[number].kind] <= _SAMPLED_ROWS_PER_KIND:
            yield number


def _tagged(value: Any) -> Any:
    """Bytes as an object that says how they are written. Decimal numbers keep their digits, as a string."""
    return {"$base64": base64.b64encode(value).decode()} if isinstance(value, bytes) else str(value)


_ENCODER = json.JSONEncoder(ensure_ascii=False, default=_tagged)


def as_json(value: Any) -> str:
    return strict_json(_ENCODER.encode(value))


def strict_json(source: str) -> str:
    """What Python's parser accepts, as standard JSON on one line. Numbers keep their digits."""
    source = source.strip(" \t\r\n")
    if "NaN" not in source and "Infinity" not in source and not _has_controls(source):
        return source

    def standard(token: re.Match[str]) -> str:
        if not token[0].startswith('"'):
            return f'{{"$float": "{token[0]}"}}'
        return _CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", token[0])

    return re.sub(r"[\r\n]\s*", " ", _JSON_STRING_OR_CONSTANT.sub(standard, source))


def _has_controls(text: str) -> bool:
    """Several times as quick as a search for them."""
    data = text.encode(errors="surrogatepass")
    return len(data.translate(None, _CONTROL_BYTES)) < len(data)
