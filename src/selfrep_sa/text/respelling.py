"""Applying a string function, such as case folding, to very many words."""

import unicodedata
from collections.abc import Callable
from functools import cache

import numpy as np

from selfrep_sa.base.arrays import I64, U8, U32, Bool, Out
from selfrep_sa.base.jit import as_int, kernel
from selfrep_sa.text.texts import Texts, decode, encode

_TABLE_SIZE = 0x530  # Latin, Greek and Cyrillic.
_MANY_WORDS = 2000
_NEWLINE = ord("\n")


def respelled(words: Texts, function: Callable[[str], str]) -> Texts:
    """Each word as `function` gives it, which takes words as the lines of a text and changes each by itself.

    Python holds the GIL. So where `function` only swaps letter for letter, a table of that is used instead.
    """
    if len(words) < _MANY_WORDS:
        return _as_lines(words, function)
    data, offsets = np.empty(len(words.data), np.uint8), np.zeros(len(words) + 1, np.int64)
    left_out = np.empty(len(words), np.bool_)
    _swap_letters(words.data, words.offsets, _letter_table(function), data, offsets, left_out)
    swapped, rows = Texts(data[: offsets[-1]], offsets), np.flatnonzero(left_out)
    return swapped.replaced(rows, _as_lines(words.take(rows), function)) if len(rows) else swapped


def _as_lines(words: Texts, function: Callable[[str], str]) -> Texts:
    lines = decode(np.insert(words.data, words.offsets[1:], _NEWLINE))
    changed = np.frombuffer(encode(function(lines)), np.uint8)
    breaks = changed == _NEWLINE
    return Texts(changed[~breaks], np.append(0, np.flatnonzero(breaks) - np.arange(len(words))))


@cache
def _letter_table(function: Callable[[str], str]) -> U32:
    """The one character, of no more bytes, that each always becomes; or 0, as for a mark or a final sigma."""
    table, letters = np.zeros(_TABLE_SIZE, np.uint32), [chr(point) for point in range(32, _TABLE_SIZE)]
    alone, inside = (function("\n".join(own)).split("\n") for own in (letters, ("a" + c for c in letters)))
    for letter, new, after_a in zip(letters, alone, inside, strict=True):
        if len(new) == 1 and after_a == "a" + new and not unicodedata.category(letter).startswith("M"):
            table[ord(letter)] = ord(new) * (len(encode(new)) <= len(encode(letter)))
    return table


@kernel
def _swap_letters(
    data: U8, offsets: I64, table: U32, swapped: Out[U8], new_offsets: Out[I64], left_out: Out[Bool]
) -> None:
    """Write each word through `table`, or leave it empty if the table lacks a character. O(bytes)."""
    for word in range(len(left_out)):
        at, end, written, new = offsets[word], offsets[word + 1], new_offsets[word], 1
        while at < end and new:
            point = as_int(data[np.uint64(at)])
            if point >= 0x80:
                at += 1
                point = (point & 0x1F) << 6 | data[at] & 0x3F if point < 0xE0 and at < end else 0
            at, new = at + 1, as_int(table[point]) if point < len(table) else 0
            if new >= 0x80:
                swapped[np.uint64(written)] = 0xC0 | new >> 6
                written += 1
            swapped[np.uint64(written)] = new if new < 0x80 else 0x80 | new & 0x3F
            written += 1
        left_out[word], new_offsets[word + 1] = new == 0, written if new else new_offsets[word]
