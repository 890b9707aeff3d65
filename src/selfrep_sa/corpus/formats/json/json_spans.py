"""Stepping through JSON text without parsing all of it."""

import json
import re

import numpy as np

from selfrep_sa.base.arrays import I64, U8, Out
from selfrep_sa.base.jit import helper, kernel, load_eight, popcount

DECODER = json.JSONDecoder(strict=False)

_QUOTE, _BACKSLASH, _COLON, _COMMA, _BLANK = b'"\\:, '
_OPEN_LIST, _END_LIST, _OPEN_OBJECT, _END_OBJECT = b"[]{}"
_EACH_BYTE = 0x0101010101010101
_SPACE = re.compile(r"[ \t\r\n\ufeff]*")


def skip_space(text: str, at: int) -> int:
    return _SPACE.match(text, at).end()  # type: ignore[union-attr]


def read_key(text: str, at: int) -> tuple[str, int]:
    """The key of the member at `at`, and where its value starts."""
    key, at = DECODER.raw_decode(text, skip_space(text, at))
    if not isinstance(key, str) or not text.startswith(":", at := skip_space(text, at)):
        raise json.JSONDecodeError("Expecting a key and a colon", "", 0)
    return key, skip_space(text, at + 1)


def with_member_as_text(objects: U8, key: str) -> U8:
    """The objects, with the member `key` replaced by its `tool_text` where it is a list of objects."""
    copy = np.empty(len(objects), np.uint8)
    return copy[: _join_strings(objects, np.frombuffer(key.encode(), np.uint8), copy)]


def find_commas(data: bytes) -> tuple[I64, bool]:
    """The commas between the items of an array, and whether each item that one ends is an object.

    `data` starts with the array's bracket or with such a comma, which is not listed. It may end anywhere.
    """
    commas = np.empty(len(data), np.int64)
    count, objects = _find_commas(np.frombuffer(data, np.uint8), commas)
    return commas[:count].copy(), objects == count


@kernel
def _find_commas(data: U8, commas: Out[I64]) -> tuple[int, int]:
    """Count the commas up to the closing bracket, and the objects before them. O(n)."""
    at, depth, count, objects, last = 1, 0, 0, 0, 0
    while at < len(data) and depth >= 0:
        if data[at] == _QUOTE:
            at = _string_end(data, at)
            continue
        if data[at] == _COMMA and depth == 0:
            objects += _after(data, last + 1, _OPEN_OBJECT) >= 0
            commas[count] = last = at
            count += 1
        depth += _depth_change(data[at])
        at += 1
    return count, objects


@kernel
def _join_strings(data: U8, key: U8, copy: Out[U8]) -> int:
    """One pass, O(n), which returns the copy's length. `copy[:size]` is what `data[:copied]` became."""
    at = depth = copied = size = 0
    while at < len(data):
        if data[at] != _QUOTE:
            depth += _depth_change(data[at])
            at += 1
            continue
        start, at = at + 1, _string_end(data, at)
        if depth == 1 and at - 1 - start == len(key) and _equal(data[start : at - 1], key):
            value = _after(data, at, _COLON)
            item = _after(data, value, _OPEN_LIST)
            if _after(data, item, _OPEN_OBJECT) >= 0 or _after(data, item, _END_LIST) >= 0:
                size = _append(data[copied:value], copy, size)
                at, size = _join_list(data, item, copy, size)
                copied = at
    return _append(data[copied:], copy, size)


@helper
def _join_list(data: U8, at: int, copy: U8, size: int) -> tuple[int, int]:
    """Write the strings of the list that opened before `at` as one; return its end and the copy's length.

    Brackets become quote marks and a quote mark becomes a space, so the copy never overtakes the original.
    """
    copy[size] = _QUOTE
    first = size = size + 1
    depth = 1
    while at < len(data):
        if data[at] != _QUOTE:
            depth += _depth_change(data[at])
            at += 1
            if depth == 0:
                copy[size] = _QUOTE
                return at, size + 1
            continue
        start, at = at + 1, _string_end(data, at)
        if at - 1 > start and _after(data, at, _COLON) < 0:
            copy[size] = _BLANK
            size = _append(data[start : at - 1], copy, size + (size > first))
    return at, size


@helper
def _string_end(data: U8, at: int) -> int:
    """Where the text goes on after the string that opens at `at`. Plain bytes are passed eight at a time."""
    at += 1
    while at < len(data):
        if at + 8 <= len(data):
            eight = load_eight(data, at)
            special = _equal_bytes(eight, _QUOTE) | _equal_bytes(eight, _BACKSLASH)
            if not special:
                at += 8
                continue
            at += popcount((special & -special) - 1) >> 3
        if data[at] == _QUOTE:
            return at + 1
        at += 2 if data[at] == _BACKSLASH else 1
    return len(data)


@helper
def _equal_bytes(eight: int, byte: int) -> int:
    """A mask whose lowest set bit lies in the first of the eight bytes that equals `byte`; 0 if none does."""
    differences = eight ^ _EACH_BYTE * byte
    return (differences - _EACH_BYTE) & ~differences & _EACH_BYTE << 7


@helper
def _after(data: U8, at: int, byte: int) -> int:
    """Where the text goes on if `byte` is the next after white space; else -1, as for an `at` of -1."""
    while 0 <= at < len(data) and data[at] <= _BLANK:
        at += 1
    return at + 1 if 0 <= at < len(data) and data[at] == byte else -1


@helper
def _depth_change(byte: int) -> int:
    return int(byte in (_OPEN_LIST, _OPEN_OBJECT)) - int(byte in (_END_LIST, _END_OBJECT))


@helper
def _equal(one: U8, other: U8) -> bool:
    same = 0
    for i in range(len(one)):
        same += one[i] == other[i]
    return same == len(one)


@helper
def _append(source: U8, copy: U8, size: int) -> int:
    target = copy[size:]
    for i in range(len(source)):
        target[i] = source[i]
    return size + len(source)
