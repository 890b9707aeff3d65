"""The stem that the forms of one word share: "Wales" and "Welsh", "six" and "6", "Киев" and "Киева".

A stem is only for comparing, and is often no word. The rules need no language to be named: they drop accents,
common English endings and final vowels, and keep the first few letters, which suits most languages that
inflect at the end. `word_forms.txt` lists the irregular forms of English.
"""

import re
import unicodedata
from functools import cache
from pathlib import Path

import numpy as np

from selfrep_sa.base.arrays import I64, U8, U32, Out
from selfrep_sa.base.jit import as_int, helper, kernel
from selfrep_sa.text.respelling import respelled
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.vocabulary import UNKNOWN, look_up, sorted_vocabulary

_SHORTEST_STEM = 4
_LATIN_LETTERS, _OTHER_LETTERS, _HANGUL_SYLLABLES = 6, 5, 2

# Combining accents, Hebrew and Arabic vowel points, and the Arabic article with what may precede it.
_IGNORED = re.compile(
    "[\u0300-\u036f\u0591-\u05c7\u064b-\u0655\u0670]|^(?:[وفبك]?ال|لل)(?=...)", re.MULTILINE
)
_OTHER_DIGITS = re.compile(r"(?![0-9])\d")

_E, _I, _L, _S, _Y, _ZERO, _NINE = b"eilsy09"
_VOWELS, _NO_SILENT_E = tuple(b"aeiouy"), tuple(b"aeiouwxy")
_GREEK_AND_CYRILLIC_VOWELS = tuple(int.from_bytes(letter.encode()) for letter in "αεηιουωаеиоуыьэюяіє")
_PLURALS_IN_ES = tuple(int.from_bytes(ending) for ending in (b"xes", b"hes"))
_ING, _ED, _ER, _LY, _AN, _AL, _ESE, _ION, _SS, _US = (
    int.from_bytes(ending) for ending in b"ing ed er ly an al ese ion ss us".split()
)


def stems(words: Texts) -> Texts:
    """The stem of each word. The words are tokens of the `words` tokenizer, already case-folded."""
    words = _regular(respelled(words, _unaccented))
    data, offsets = np.empty(len(words.data), np.uint8), np.zeros(len(words) + 1, np.int64)
    _write_stems(words.data, words.offsets, data, offsets)
    return Texts(data[: offsets[-1]], offsets)


def _unaccented(lines: str) -> str:
    """The words without accents, and with digits of any script as 0 to 9."""
    if lines.isascii():
        return lines
    lines = _IGNORED.sub("", unicodedata.normalize("NFD", lines))
    return _OTHER_DIGITS.sub(lambda digit: str(int(digit[0])), unicodedata.normalize("NFC", lines))


def _regular(words: Texts) -> Texts:
    """The words, with each irregular form replaced by the first word of its group."""
    forms, first_words = _irregular_forms()
    found: U32 = look_up(forms, words)
    rows = np.flatnonzero(found != UNKNOWN)
    return words.replaced(rows, first_words.take(found[rows].astype(np.int64)))


@cache
def _irregular_forms() -> tuple[Texts, Texts]:
    """The forms as a vocabulary, and for each the first word of its group."""
    table = re.sub("#.*", "", Path(__file__).with_suffix(".txt").read_text(encoding="utf-8"))
    groups = map(str.split, re.split("[,\n]", table))
    first_word = {"": ""} | {form: group[0] for group in groups for form in group}
    forms = sorted_vocabulary(Texts.of(first_word))[0]
    return forms, Texts.of(first_word[form] for form in forms)


@helper
def _last(word: U8, length: int, count: int) -> int:
    """The last `count` bytes of `word[:length]` as one number, or 0 if it has fewer."""
    packed = 0
    if count <= length:
        for at in range(length - count, length):
            packed = packed << 8 | as_int(word[at])
    return packed


@helper
def _latin_stem(word: Out[U8], length: int) -> int:
    """Strip English endings and final vowels in place, and return the length that is left."""
    if length > 3 and word[length - 1] == _S and _last(word, length, 2) not in (_SS, _US):
        length -= 2 if length > 4 and _last(word, length, 3) in _PLURALS_IN_ES else 1
    if length >= 8 and _last(word, length, 3) == _ESE and _last(word, length - 3, 2) in (_AN, _AL):
        length -= 3  # "Japanese" then loses what "Japan" loses.
    whole, two, three = length, _last(word, length, 2), _last(word, length, 3)
    if (three == _ING and length >= 6) or (three in (_ESE, _ION) and length >= 7):
        length -= 3
    elif (two == _ED and length >= 5) or (two in (_ER, _LY, _AL) and length >= 6):
        length -= 2
    elif two == _AN and length >= 5:
        length -= 1
    if length < whole and length > 3 and word[length - 1] == word[length - 2] and word[length - 1] != _S:
        length -= length > 4 or word[length - 1] != _L  # "running" and "stopped", but not "killed"
    elif length == 3 < whole and word[1] in _VOWELS and not (word[0] in _VOWELS or word[2] in _NO_SILENT_E):
        word[3], length = _E, 4  # "making" is "make"
    while length > _SHORTEST_STEM and word[length - 1] in _VOWELS:
        length -= 1
    if length > _SHORTEST_STEM and word[length - 1] == word[length - 2]:
        length -= 1
    if length == _SHORTEST_STEM and word[3] == _Y:
        word[3] = _I  # "city" and "cities"
    return min(length, _LATIN_LETTERS)


@helper
def _other_stem(word: U8, length: int) -> int:
    """The length in bytes of the first few characters, less any final Greek or Cyrillic vowels."""
    most = _HANGUL_SYLLABLES if 0xEA <= word[0] <= 0xED else _OTHER_LETTERS
    end = characters = 0
    while end < length and characters < most:
        end, characters = end + 1, characters + 1
        while end < length and word[end] & 0xC0 == 0x80:
            end += 1
    while characters > _SHORTEST_STEM and _last(word, end, 2) in _GREEK_AND_CYRILLIC_VOWELS:
        end, characters = end - 2, characters - 1
    return end


@kernel
def _write_stems(data: U8, offsets: I64, stemmed: Out[U8], stem_offsets: Out[I64]) -> None:
    """Copy each word to the end of `stemmed` and shorten it there. No stem is longer than its word.

    A number keeps its leading digits ("5m", "21st"), and a code such as "a470" stays whole. Linear time.
    """
    for number in range(len(offsets) - 1):
        word, length = stemmed[stem_offsets[number] :], offsets[number + 1] - offsets[number]
        leading_digits, has_digit, is_ascii = 0, False, True
        for at in range(length):
            word[at] = byte = data[offsets[number] + at]
            is_digit = _ZERO <= byte <= _NINE
            leading_digits += is_digit and leading_digits == at
            has_digit, is_ascii = has_digit or is_digit, is_ascii and byte < 0x80
        if has_digit:
            length = leading_digits or length
        else:
            length = _latin_stem(word, length) if is_ascii else _other_stem(word, length)
        stem_offsets[number + 1] = stem_offsets[number] + length
