"""Finding where tokens start and end in UTF-8, by a table of character classes."""

import re
import sys
from functools import cache
from pathlib import Path

import numpy as np

from selfrep_sa.base.arrays import I64, U8, U32, Bool, Out
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.jit import as_int, helper, kernel
from selfrep_sa.text.texts import MAX_RECORD_BYTES, Texts

UNICODE_VERSION = "14.0.0"

# A gap separates tokens, a word character belongs to one, and a mark continues one but starts none. In a
# script without spaces each character stands alone. A tag character may start a decoder's tag, such as
# `</s>`.
GAP, WORD, MARK, ALONE, TAG = range(5)
_CLASS_NAMES = {"gap": GAP, "word": WORD, "mark": MARK, "invisible": MARK, "alone": ALONE}
_LAST_SPACE = 0x3000

_TAGS = tuple(int.from_bytes(tag) for tag in (b"<n>", b"<q>", b"<s>", b"</s>", b"<pad>"))


@cache
def space_classes() -> U8:
    """The class of every code point for tokens as `str.split` finds them."""
    classes = np.full(sys.maxunicode + 1, WORD, np.uint8)
    classes[[point for point in range(_LAST_SPACE + 1) if chr(point).isspace()]] = GAP
    return classes


@cache
def word_classes() -> U8:
    """The class of every code point for `words`. The table is shipped, so every Python tokenizes alike."""
    runs = _class_runs()
    lengths = [stop - start for start, stop, _ in runs]
    classes = np.repeat(np.array([_CLASS_NAMES[name] for *_, name in runs], np.uint8), lengths)
    classes[ord("<")] = TAG
    return classes


@cache
def invisible_characters() -> re.Pattern[str]:
    """Matches soft hyphens, joiners, direction marks and the like, which a reader does not see."""
    ranges = [f"{chr(start)}-{chr(stop - 1)}" for start, stop, name in _class_runs() if name == "invisible"]
    return re.compile(f"[{''.join(ranges)}]")


@cache
def _class_runs() -> list[tuple[int, int, str]]:
    lines = Path(__file__).with_name("character_classes.txt").read_text(encoding="ascii").splitlines()
    runs = [line.split() for line in lines if not line.startswith("#")]
    starts = [int(start, 16) for start, _ in runs]
    return list(zip(starts, [*starts[1:], sys.maxunicode + 1], (name for _, name in runs), strict=True))


def find_tokens(texts: Texts, classes: U8) -> tuple[U32, I64]:
    """Return the start and end byte of every token, alternating, and the count of tokens before each text.

    The counts have one more entry, the total.
    """
    if len(texts.data) > MAX_RECORD_BYTES and texts.lengths.max() > MAX_RECORD_BYTES:
        raise InputError(f"a text is over the limit of {MAX_RECORD_BYTES:,} bytes; split it into several")
    edges = np.empty(len(texts.data) + len(texts.offsets), np.uint32)
    before = np.empty(len(texts.offsets), np.int64)
    return edges[: _find_edges(texts.data, texts.offsets, classes, edges, before)], before


def blank(texts: Texts) -> Bool:
    """Which texts hold nothing but white space."""
    found = np.empty(len(texts), np.bool_)
    _find_blank(texts.data, texts.offsets, space_classes(), found)
    return found


@helper
def _character(data: U8, at: int, end: int, classes: U8) -> tuple[int, int]:
    """The class of the character at `at`, and its width in bytes."""
    lead = as_int(data[at])
    if lead < 0x80:
        return classes[lead], 1
    width = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    if at + width > end:
        return GAP, 1
    point = (lead & (0x7F >> width)) << 6 | data[at + 1] & 0x3F
    if width > 2:
        point = point << 6 | data[at + 2] & 0x3F
    if width > 3:
        point = min(point << 6 | data[at + 3] & 0x3F, len(classes) - 1)
    return classes[point], width


@helper
def _tag_width(data: U8, at: int, end: int) -> int:
    """The width of the decoder's tag (`<n>`, `</s>`, ...) that starts here, or 1."""
    spelled = 0
    for width in range(1, min(5, end - at) + 1):
        spelled = spelled << 8 | data[at + width - 1]
        for tag in _TAGS:
            if spelled == tag:
                return width
    return 1


@kernel
def _find_edges(data: U8, offsets: I64, classes: U8, edges: Out[U32], before: Out[I64]) -> int:
    """Write the edges of all tokens in one pass over the bytes, and return how many there are.

    `count` is odd exactly while we are inside a token. An edge is written at every character, and kept only
    if we entered or left a token there, so the loop has no branch to mispredict.
    """
    count = 0
    for text in range(len(offsets) - 1):
        before[text] = count >> 1
        at, end, inside = offsets[text], offsets[text + 1], 0
        while at < end:
            edges[np.uint64(count)] = at
            byte = data[np.uint64(at)]
            kind, width = classes[byte], 1
            if byte >= 0x80 or kind == TAG:
                kind, width = _character(data, at, end, classes)
                if kind == TAG:
                    kind, width = GAP, _tag_width(data, at, end)
                elif kind == MARK:
                    kind = inside
                elif kind == ALONE:
                    count += inside
                    edges[count] = at
                    count += 1
                    at += width
                    while at < end:
                        kind, width = _character(data, at, end, classes)
                        if kind != MARK:
                            break
                        at += width
                    edges[count] = at
                    inside, kind, width = 1, GAP, 0
            count += kind ^ inside
            inside = kind
            at += width
        edges[count] = end
        count += inside
    before[len(offsets) - 1] = count >> 1
    return count


@kernel
def _find_blank(data: U8, offsets: I64, classes: U8, found: Out[Bool]) -> None:
    """Mark the texts that hold only white space. Each is read only up to its first other character."""
    for text in range(len(found)):
        at, end, kind = offsets[text], offsets[text + 1], GAP
        while at < end and kind == GAP:
            kind, width = _character(data, at, end, classes)
            at += width
        found[text] = kind == GAP
