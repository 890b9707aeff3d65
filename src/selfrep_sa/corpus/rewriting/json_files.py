"""A file that is one JSON value, in any of the shapes that the reader knows."""

import json
from collections.abc import Collection, Iterator
from itertools import chain

from selfrep_sa.corpus.formats.json.json_file import JsonTable
from selfrep_sa.corpus.formats.json.json_spans import read_key, skip_space
from selfrep_sa.corpus.formats.json.scanner import Scanner
from selfrep_sa.corpus.rewriting.changes import Changes, by_first_step
from selfrep_sa.corpus.rewriting.json_text import cut_json, join_members, members_of, rebuilt
from selfrep_sa.corpus.rewriting.lines import changed_json
from selfrep_sa.corpus.streams import Stream

_SPACE = " \t\r\n"


def changed_json_file(stream: Stream, table: JsonTable, changes: Changes) -> Iterator[bytes] | None:
    """The file's text after the changes. A bare array or object of records is streamed.

    `stream` is a fresh pass over the file, and `table` tells its shape. If the file is one record and that is
    dropped, there is no text.
    """
    shape, wrapper = table.shape, table.wrapper
    if wrapper is None and shape in ("array", "keyed"):
        return map(str.encode, _streamed(Scanner(stream.name, stream.text_chunks(stream.chunks())), changes))
    text = stream.text()
    start, end = skip_space(text, 0), len(text.rstrip(_SPACE))
    if shape == "single":
        new = changed_json(1, text[start:end], changes)
    else:
        if wrapper is not None:
            *_, (_, _, start, end) = (member for member in members_of(text, start) if member.key == wrapper)
        if "columns" in shape:
            new = _changed_columns(
                text[start:end],
                set(chain.from_iterable(table.sample)) if shape == "columns" else None,
                changes,
            )
        else:
            new = _changed_records(text[start:end], changes)
    return None if new is None else map(str.encode, (text[:start], new, text[end:]))


def _streamed(scanner: Scanner, changes: Changes) -> Iterator[str]:
    touched = set(changes.touched.tolist())

    def old_and_new() -> Iterator[tuple[str, str | None]]:
        for number, (key, record, source) in enumerate(scanner.members(), 1):
            start = 0 if key is None or number not in touched else read_key(source, 0)[1]
            if number not in touched:
                yield source, source
            elif number in changes.dropped:
                changes.drop(number, record, source[start:])
                yield source, None
            else:
                yield source, cut_json(source, start, record, changes.cut(number, record))

    pieces = join_members(old_and_new())
    first = next(pieces)  # The scanner has now passed the opening bracket.
    yield from chain([scanner.opening, first], pieces)
    yield scanner.closing


def _changed_records(text: str, changes: Changes) -> str:
    records = _Container(text)
    for number in changes.touched.tolist():
        *_, start, end = records.members[number - 1]
        records.values[number - 1] = changed_json(number, text[start:end], changes)
    return str(records)


def _changed_columns(text: str, names: Collection[str] | None, changes: Changes) -> str:
    """An object of columns, which are parallel arrays, or objects with the same keys as pandas writes.

    `names` tells the columns from the other members, if there may be others.
    """
    top = list(members_of(text, 0))
    columns = {str(m.key): _Container(text[m.start : m.end]) for m in top if names is None or m.key in names}
    keys = list(dict.fromkeys(key for column in columns.values() for key in column.places))
    for number in changes.touched.tolist():
        key = keys[number - 1]
        cells = {
            name: (column, column.places[key]) for name, column in columns.items() if key in column.places
        }
        record = {name: column.members[place].value for name, (column, place) in cells.items()}
        if number in changes.dropped:
            members = (
                f"{json.dumps(name)}: {column.values[place]}" for name, (column, place) in cells.items()
            )
            changes.drop(number, record, "{" + ", ".join(members) + "}")
            for column, place in cells.values():
                column.values[place] = None
            continue
        for name, cuts in by_first_step(changes.cut(number, record)).items():
            column, place = cells[name]
            column.values[place] = cut_json(str(column.values[place]), 0, record[name], cuts)
    return rebuilt(text, top, [str(columns.get(str(m.key), text[m.start : m.end])) for m in top])


class _Container:
    """An array or object with the text of each value, which can be replaced, or set to None to drop it."""

    def __init__(self, text: str):
        self._text = text
        self.members = list(members_of(text, 0))
        self.places = {member.key: place for place, member in enumerate(self.members)}
        self.values: list[str | None] = [text[member.start : member.end] for member in self.members]

    def __str__(self) -> str:
        return rebuilt(self._text, self.members, self.values)
