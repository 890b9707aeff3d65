"""A quick test that rules out most names before `InputText.has_name`, which is slow and holds the GIL."""

import numpy as np

from selfrep_sa.base.arrays import I64, U8, U32, Bool, Out
from selfrep_sa.base.jit import as_int, helper, kernel
from selfrep_sa.explaining.marking.other_forms import MOST_INITIALS
from selfrep_sa.text.texts import Texts

_LETTERS_COMPARED = 60
_LONGEST_LINK = 4  # In bytes, as "the" and "für" are.
_UPPER, _LOWER, _DIGIT = 1, 2, 4
_BYTES = [bytes([value]) for value in range(256)]
_CLASSES = np.array(
    [_UPPER * byte.isupper() + _LOWER * byte.islower() + _DIGIT * byte.isdigit() for byte in _BYTES], np.uint8
)


def may_have_names(characters: U32, starts: I64, ends: I64, inputs: Texts, rows: I64) -> Bool:
    """Whether each `characters[start:end]` may be in the input of its row: joined, split or as initials.

    Only ASCII letters and digits are compared, in either case, and without a last "s", which may make
    initials plural. So a False is certain, and a True is not.
    """
    found = np.empty(len(rows), np.bool_)
    masks, ends = np.empty(256, np.int64), ends - (characters[ends - 1] == ord("s"))
    _search(characters, starts, ends, inputs.data, inputs.offsets, rows, _CLASSES, masks, found)
    return found


@helper
def _has_letters(text: U8, classes: U8, masks: I64, last: int) -> bool:
    state = seen = 0
    for byte in text:
        state = (state << 1 | 1) & masks[byte] if classes[byte] else state
        seen |= state
    return seen & last != 0


@helper
def _has_initials(text: U8, classes: U8, masks: I64, last: int) -> bool:
    """A word gives its first letter, or all of them if it has no small ones. A short word may give none."""
    state = whole = seen = start = small = 0
    for at in range(len(text) + 1):
        byte = as_int(text[at]) if at < len(text) else 0
        if classes[byte] or byte >= 0x80:
            whole = (whole << 1 | 1) & masks[byte] if classes[byte] else whole
            small |= classes[byte] & _LOWER
            seen |= whole * (not small)
            continue
        if at > start:
            first = (state << 1 | 1) & masks[text[start]]
            state = first | whole * (not small) | state * (at - start <= _LONGEST_LINK or text[start] >= 0x80)
        seen, whole, start, small = seen | state, state, at + 1, 0
    return seen & last != 0


@kernel
def _search(
    characters: U32,
    starts: I64,
    ends: I64,
    data: U8,
    offsets: I64,
    rows: I64,
    classes: U8,
    masks: Out[I64],
    found: Out[Bool],
) -> None:
    """The shift-and method: bit `k` of a state says that the name's first `k + 1` letters end here.

    Each name takes one or two passes over its input.
    """
    for name in range(len(rows)):
        for byte in range(len(masks)):
            masks[byte] = 0
        letters = 0
        for character in characters[starts[name] : ends[name]]:
            if character < 0x80 and classes[character] and letters < _LETTERS_COMPARED:
                masks[character] |= 1 << letters
                masks[character ^ 0x20 * (classes[character] != _DIGIT)] |= 1 << letters
                letters += 1
        text, last = data[offsets[rows[name]] : offsets[rows[name] + 1]], 1 << letters >> 1
        found[name] = (
            not letters
            or _has_letters(text, classes, masks, last)
            or (letters <= MOST_INITIALS and _has_initials(text, classes, masks, last))
        )
