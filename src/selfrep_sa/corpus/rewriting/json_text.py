"""Editing JSON as text, so that numbers keep their digits, strings their escapes and the file its layout."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from json.encoder import encode_basestring_ascii
from typing import Any, NamedTuple

from selfrep_sa.corpus.formats.json.json_spans import DECODER, read_key, skip_space
from selfrep_sa.corpus.rewriting.changes import Cuts, Ranges, by_first_step, without

_SPACE = " \t\r\n"
_ESCAPE = re.compile(r"\\(?:u[dD][89abAB]..\\u[dD][c-fC-F]..|u....|.)", re.DOTALL)
_FEW_ESCAPES = 1 / 16


class MemberSpan(NamedTuple):
    """An item of an array, or a member of an object. Its value is `text[start:end]`."""

    key: str | int
    value: Any
    start: int
    end: int


def members_of(text: str, at: int) -> Iterator[MemberSpan]:
    """The members of the array or object that opens at `at`."""
    is_object = text[at] == "{"
    at, number = skip_space(text, at + 1), 0
    while text[at] not in "]}":
        key, start = read_key(text, at) if is_object else (number, at)
        value, end = DECODER.raw_decode(text, start)
        yield MemberSpan(key, value, start, end)
        at, number = skip_space(text, end), number + 1
        if text[at] == ",":
            at = skip_space(text, at + 1)


def cut_json(text: str, at: int, value: Any, cuts: Cuts) -> str:
    """`text` without the cut characters. `value` is the parsed form of what starts at `at`."""
    if not cuts:
        return text
    at = skip_space(text, at)
    if () in cuts:
        end = DECODER.raw_decode(text, at)[1]
        return text[:at] + _cut_string(text[at:end], value, cuts[()]) + text[end:]
    below = by_first_step(cuts)
    # Of two members with one key, parsers take the last.
    found = {member.key: member for member in members_of(text, at) if member.key in below}
    pieces, reached = list[str](), 0
    for key, inner, start, end in sorted(found.values(), key=lambda member: member.start):
        source, ranges = text[start:end], below[key].get(())
        cut = _cut_string(source, inner, ranges) if ranges else cut_json(source, 0, inner, below[key])
        pieces += text[reached:start], cut
        reached = end
    return "".join([*pieces, text[reached:]])


def _cut_string(source: str, value: str, ranges: Ranges) -> str:
    """Each escape that stays is written as it was, since `é`, `\\u00e9` and `\\u00E9` are all the same."""
    if len(source) - len(value) > _FEW_ESCAPES * len(value) and encode_basestring_ascii(value) == source:
        return encode_basestring_ascii(without(value, ranges))
    escapes = _ESCAPE.finditer(source)
    escape, shift, places = next(escapes, None), 1, []
    for offset in chain.from_iterable(ranges):
        while escape and escape.start() < offset + shift:
            shift += len(escape[0]) - 1
            escape = next(escapes, None)
        places.append(offset + shift)
    return without(source, list(zip(places[::2], places[1::2], strict=True)))


def join_members(members: Iterable[tuple[str, str | None]]) -> Iterator[str]:
    """The inside of an array or object, from each member's old text and its new one (None if it is dropped).

    The white space inside the two brackets stays as it was, even if the first or last member goes.
    """
    opening = waiting = None
    last = ""
    for last, new in members:
        if opening is None:
            opening = last[: len(last) - len(last.lstrip(_SPACE))]
        if new is None:
            continue
        if waiting is None:
            new = opening + new.lstrip(_SPACE)
        else:
            yield waiting + ","
        waiting = new
    yield (waiting or "").rstrip(_SPACE) + last[len(last.rstrip(_SPACE)) :]


def rebuilt(text: str, members: list[MemberSpan], values: list[str | None]) -> str:
    """The array or object `text`, with this text for each member's value; None drops the member."""
    if not members:
        return text
    pairs, reached = [], 1
    for member, value in zip(members, values, strict=True):
        comma = skip_space(text, member.end)
        new = None if value is None else text[reached : member.start] + value + text[member.end : comma]
        pairs.append((text[reached:comma], new))
        reached = comma + 1
    return text[0] + "".join(join_members(pairs)) + text[-1]
