"""Forms that no stem captures: initials, compounds, and amounts that are written another way.

These tests read an input's own text, so they are put only to the few spans that the word-level test leaves.
"""

import re
from collections.abc import Iterator

from selfrep_sa.base.threads import cached_property
from selfrep_sa.explaining.marking.amounts import Amounts
from selfrep_sa.text.texts import decode

_WORD = re.compile(r"[^\W_]+")
_WORD_OR_BAR = re.compile(rf"{_WORD.pattern}|\|")
_ASCII = bytes(range(128))
_NEXT_TWO_WORDS = re.compile(r"\b(?: (\w+)(?:[ -](\w+))?)?")
_UNIT_SYMBOL = re.compile(r"(?!st|nd|rd|th)[a-z]")
_AGE = re.compile(r"\d+|(?:,|age[ds]?|is|was|turn\w*)(?: of)? [\w-]+(?: (?:and|to) \w+)?|\b[\w-]{1,20} ?year")
_LINK = re.compile(r" (?:of|for|and|the|on|de|du|der|für)(?= )")
_CAPITALIZED_RUN = re.compile(r"\b[A-Z]\w*(?:(?:[ .-]|(?: (?:of|for|and|the|on|de|du|der|für))+ )[A-Z]\w*)+")
# Short words are left out, or any two letters would be the initials of some words by chance.
_TERM = re.compile(r"\b[A-Za-z]{5,}(?:[ -][A-Za-z]{5,})+")
_PLURAL_INITIALS = re.compile("[A-Z]{2,}s")
_PRONOUNCEABLE = re.compile("[^aeiou][aeiou]")
_SHORTEST_COMPOUND_PART, _MEASURE_WINDOW, _COUNT_WINDOW = 5, 24, 10
MOST_INITIALS = 5

# Names for one thing that share neither a stem nor initials. "US" is told from "us" by case or article.
_ALIAS_GROUPS = (
    ("uk", "u.k", "gb", "united kingdom", "great britain", "britain", "british"),
    ("usa", "the us", "u.s", "united states", "america", "american", "americans"),
    ("the un", "u.n", "united nations"),
    ("wwii", "ww2", "world war two", "world war ii", "second world war"),
    ("eu", "e.u", "european union"),
)
_ALIASES = {name.removeprefix("the "): group for group in _ALIAS_GROUPS for name in group}
ALIAS_ENDINGS = " ".join({_WORD.findall(name)[-1] for name in _ALIASES})


class InputText:
    """One input, which is asked whether it has a name or an amount in some other form."""

    def __init__(self, data: bytes):
        self._data = data

    @cached_property
    def _text(self) -> str:
        return decode(self._data)

    @cached_property
    def _folded(self) -> str:
        """One curly quotation mark would make `casefold` of the whole text several times slower."""
        beyond_ascii = decode(self._data.translate(None, _ASCII))
        return (
            decode(self._data.lower()) if beyond_ascii.casefold() == beyond_ascii else self._text.casefold()
        )

    @cached_property
    def _amounts(self) -> Amounts:
        return Amounts(self._folded)

    def has_name(self, name: str, *, in_compounds: bool = False) -> bool:
        """Whether the input has the name joined or split otherwise, an alias, or the words of initials.

        Initials do not support the words that they stand for: those come from elsewhere, and may be wrong.
        `in_compounds` lets the name be part of a longer word, as suits German.
        """
        name = name[:-1] if _PLURAL_INITIALS.fullmatch(name) else name
        folded = name.casefold()
        if group := _ALIASES.get(folded):
            return any(
                _has_word(self._folded, alias) or _has_word(self._text, alias.removeprefix("the ").upper())
                for alias in group
            )
        words = _WORD.findall(folded)
        joined = "".join(words)
        # Capitals must match, since "WHO" and "IS" are also common words.
        if _has_word(self._text, name) if name.isupper() else _has_word(self._folded, folded):
            return True
        if len(joined) >= _SHORTEST_COMPOUND_PART:
            unhyphenated = self._folded.replace("-", "")
            if _has_word(unhyphenated, joined) or (in_compounds and joined in unhyphenated):
                return True
        if len(words) not in (1, len(joined)) or not 1 < len(joined) <= MOST_INITIALS:
            return False
        # Without capitals, two letters or a short word would be the initials of some words by chance.
        plausible = name.isupper() or (
            name.islower() and len(joined) > 2 and not _PRONOUNCEABLE.match(joined)
        )
        return plausible and joined in self._initials

    def has_amount(self, number: str) -> bool:
        """Whether the input has the same amount, or one that rounds to it."""
        return self._amounts.include(number)

    def has_measure(self, number: str, unit: str) -> bool:
        """Whether the input has the amount shortly before the unit, or joined to a symbol as in "10km"."""
        text = self._folded
        for start in _places(text, number):
            if number[0].isdigit() and _UNIT_SYMBOL.match(text, start + len(number)):
                return True
        return self._amounts_before(unit, _MEASURE_WINDOW).include(number)

    def counts(self, noun: str) -> bool:
        """Whether the input has some number just before the noun."""
        return self._amounts_before(noun, _COUNT_WINDOW).exist()

    def has_age(self, number: str) -> bool:
        """Whether the input has the amount as an age: "Smith, 25,", "aged six" or "a nine-year-old"."""
        return number.isdecimal() or Amounts(" ; ".join(_AGE.findall(self._folded))).include(number)

    def has_only_in_other_names(self, word: str, next_word: str) -> bool:
        """Whether `word` always starts some other name, as "John" in "John Peacock" for "John Ashworth"."""
        found = (_NEXT_TWO_WORDS.match(self._text, at + len(word)) for at in _places(self._text, word))
        after = [match.groups("") for match in found if match]
        return bool(after) and all(names[0].istitle() and next_word not in names for names in after)

    def _amounts_before(self, word: str, window: int) -> Amounts:
        places = _places(self._folded, word[:3].casefold())
        return Amounts(" ; ".join(self._folded[max(0, at - window) : at] for at in places))

    @cached_property
    def _initials(self) -> str:
        """The initials of each run of capitalized or long words; of all words if the input is lower-cased."""
        if self._text.islower():
            runs = self._text.replace("|", "/")
        else:
            runs = "|".join(_CAPITALIZED_RUN.findall(self._text) + _TERM.findall(self._text))
        # Linking words give a letter to some initials ("DoJ") and not to others ("FBI").
        words = _WORD_OR_BAR.findall(f"{runs}|{_LINK.sub('', runs)}")
        return "".join([word if word.isupper() else word[0] for word in words]).casefold()


def _places(text: str, word: str) -> Iterator[int]:
    """Where `word` occurs at the start of a word. `str.find` is many times quicker than a new pattern."""
    at = text.find(word)
    while at >= 0:
        if not text[at - 1 : at].isalnum():
            yield at
        at = text.find(word, at + 1)


def _has_word(text: str, word: str) -> bool:
    return any(not text[at + len(word) : at + len(word) + 1].isalnum() for at in _places(text, word))
