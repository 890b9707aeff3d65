"""What kind of word each word is, as far as its spelling and a list of common English words can tell."""

import re
from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np

from selfrep_sa.base.arrays import U8, Bool
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.vocabulary import UNKNOWN, look_up, sorted_vocabulary
from selfrep_sa.text.word_forms import stems

# Endings that English gives to ordinary words and hardly ever to names.
_DERIVED = re.compile(
    r"[a-z]{3,}(?:ing|[^e]ed|[dlst]ly|tion|sion|ment|ness|less|ous|ive|ity|ful|i[sz]e|is[mt]|[ae]nce|[ai]ble|ical)s?"
)
_SHORTEST_DERIVED, _LAST_LETTERS = 6, list(b"deglmnsty")


class Kind(IntEnum):
    """A later kind overrides an earlier one."""

    UNLISTED = 0
    """A name, a technical term, or any word of another language."""
    ORDINARY = 1
    INSTITUTION = 2
    """An ordinary word that is often part of a name, as "court" is."""
    UNIT = 3
    PERIOD = 4
    """A unit of time that is a claim even without a number: "until the end of the season"."""
    CALENDAR = 5
    NUMBER = 6
    ORDINAL = 7
    FUNCTION = 8


def word_kinds(words: Texts) -> U8:
    """The `Kind` of each case-folded word."""
    stemmed = stems(words)
    kinds, long = np.zeros(len(words), np.uint8), np.flatnonzero(words.lengths >= _SHORTEST_DERIVED)
    long = long[np.isin(words.data[words.offsets[long + 1] - 1], _LAST_LETTERS)]
    kinds[long] = list(map(bool, map(_DERIVED.fullmatch, words.take(long))))
    for kind, listed in _lists().items():
        kinds[look_up(listed, stemmed if kind == Kind.ORDINARY else words) != UNKNOWN] = kind
        if kind == Kind.NUMBER:
            first_bytes = np.append(stemmed.data, 0)[stemmed.offsets[:-1]]
            kinds[(first_bytes >= ord("0")) & (first_bytes <= ord("9"))] = kind
    kinds[words.lengths == 0] = Kind.FUNCTION
    return kinds


def is_function_word(words: Texts) -> Bool:
    """Which case-folded words are English function words, and cannot be a name as "us" and "may" can."""
    listed = look_up(_lists()[Kind.FUNCTION], words) != UNKNOWN
    return listed & (look_up(Texts.of(["", "may", "us", "who"]), words) == UNKNOWN)


@cache
def _lists() -> dict[Kind, Texts]:
    """The listed words of each kind as a vocabulary, in the order of the kinds."""
    text = Path(__file__).with_name("english_words.txt").read_text(encoding="utf-8")
    lists = {
        Kind[name.upper()]: Texts.of(words.split())
        for name, words in re.findall(r"\n\[(\w+)]([^[]*)(?=\n)", text)
    }
    return {
        kind: sorted_vocabulary(stems(words) if kind == Kind.ORDINARY else words)[0]
        for kind, words in sorted(lists.items())
    }
