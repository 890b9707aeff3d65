"""Forms that no stem captures: initials, compounds, and amounts that are written another way.

These tests read an input's own text, so they are put only to the few spans that the word-level test leaves.
"""

import re
import unicodedata
from decimal import Decimal
from functools import cached_property

_SMALL = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|"
    "seventeen|eighteen|nineteen"
)
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_SPELLED = {word: value for value, word in enumerate(_SMALL.split("|"))} | {
    word: 10 * value for value, word in enumerate(_TENS.split("|"), 2)
}
_POWERS_OF_TEN = {
    "hundred": 2,
    "thousand": 3,
    "k": 3,
    "million": 6,
    "m": 6,
    "billion": 9,
    "bn": 9,
    "trillion": 12,
}
_VAGUE = {
    "dozen": 12,
    "dozens": 20,
    "hundreds": 100,
    "thousands": 10**3,
    "millions": 10**6,
    "billions": 10**9,
}
_SCALE = rf"(?:[ -]?({'|'.join(_POWERS_OF_TEN)})\b)?"
_DIGITS = re.compile(rf"(\d{{1,15}}(?:[,. \xa0\u202f]\d{{3}}(?!\d)){{0,5}})(?:[.,](\d{{1,9}}))?{_SCALE}")
_IN_WORDS = re.compile(rf"\b(?:({_TENS})[ -]?)?({_SMALL}|a(?= (?:hundred|thousand|\w+illion)))?\b{_SCALE}")
_AGE = re.compile(
    r"\d+|(?:,|age[ds]?|is|was|turn\w*)(?: of)? [\w-]+(?: (?:and|to) \w+)?|[\w-]+ ?(?:year|month)"
)
_WORD = re.compile(r"[^\W_]+")
_LINKS = "of|for|and|the|on|de|du|der|für"
_SHORTEST_COMPOUND_PART = 5
_MEASURE_WINDOW = 24

# Names for one thing that share neither a stem nor initials.
_ALIASES = [
    re.compile(rf"\b(?:{names})\b")
    for names in (
        "UK|uk|U\\.K|GB|[Uu]nited [Kk]ingdom|(?:[Gg]reat )?[Bb]rit(?:ain|ish|ons?)",
        "USA?|usa|(?<=the )us|^us$|U\\.S|u\\.s|[Uu]nited [Ss]tates|[Aa]merica(?:ns?)?",
        "UN|un|[Uu]nited [Nn]ations",
        "EU|eu|[Ee]uropean [Uu]nion",
    )
]


class InputText:
    """One input, which is asked whether it has a name or an amount in some other form."""

    def __init__(self, text: str):
        self.text = text

    def has_name(self, name: str) -> bool:
        """Whether the input has an alias of the name, a compound with it, or the words of its initials.

        The reverse does not hold: initials in the input do not say what they stand for.
        """
        if aliases := next((pattern for pattern in _ALIASES if pattern.fullmatch(name)), None):
            return aliases.search(self.text) is not None
        words = _WORD.findall(name)
        joined = "".join(words).casefold()
        if len(joined) >= _SHORTEST_COMPOUND_PART and joined in self._folded:
            return True
        initials = len(words) in (1, len(joined)) and (name.isupper() or self._is_lower)
        return initials and 1 < len(joined) <= 5 and self._spells_out(joined)

    def has_amount(self, number: str) -> bool:
        """Whether the input has the same amount, or one that rounds to it: 11,072 for "11,000"."""
        if least := _VAGUE.get(number.casefold()):
            return any(least <= amount < 1000 * least for amount in self._amounts)
        wanted = _amounts(number.casefold())
        return bool(wanted) and all(
            any(_rounds_to(other, amount) for other in self._amounts) for amount in wanted
        )

    def has_measure(self, number: str, unit: str) -> bool:
        """Whether the input has the amount shortly before the unit, or joined to a symbol as in "10km"."""
        if re.search(rf"(?<![\d.,]){re.escape(number)}(?!st|nd|rd|th)[a-z]", self.text):
            return True
        places = re.finditer(re.escape(unit[:3].casefold()), self.text.casefold())
        before = (self.text[max(0, place.start() - _MEASURE_WINDOW) : place.start()] for place in places)
        return InputText(" ; ".join(before)).has_amount(number)

    def has_age(self, number: str) -> bool:
        """Whether the input has the amount as an age: "Smith, 25,", "aged six" or "a 9-year-old"."""
        return InputText(" ; ".join(_AGE.findall(self.text.casefold()))).has_amount(number)

    def has_only_in_other_names(self, word: str, next_word: str) -> bool:
        """Whether `word` always starts some other name, as "John" in "John Peacock" for "John Ashworth"."""
        after = re.findall(rf"{re.escape(word)}\b(?: (\w+)(?:[ -](\w+))?)?", self.text)
        return bool(after) and all(names[0].istitle() and next_word not in names for names in after)

    @cached_property
    def _folded(self) -> str:
        return self.text.casefold().replace("-", "")

    @cached_property
    def _is_lower(self) -> bool:
        return self.text.islower()

    @cached_property
    def _amounts(self) -> set[Decimal]:
        return set(_amounts(self.text.casefold()))

    def _spells_out(self, letters: str) -> bool:
        """Without capitals, any two letters are the initials of some two words, so three are needed."""
        if self._is_lower and len(letters) < 3:
            return False
        initials = map(re.escape, letters if self._is_lower else letters.upper())
        gap = rf"(?:\w*[ -](?:(?:{_LINKS}) )*|\.|(?<=[A-Z]))"
        return re.search(r"\b" + gap.join(initials), self.text) is not None


def _amounts(text: str) -> list[Decimal]:
    """The numbers of a case-folded text. Three digits after a separator are thousands, in any language."""
    found = [
        Decimal(f"{re.sub(r'[^0-9]', '', whole)}.{fraction or 0}").scaleb(_POWERS_OF_TEN.get(scale, 0))
        for whole, fraction, scale in _DIGITS.findall(unicodedata.normalize("NFKC", text))
    ]
    return found + [
        Decimal(_SPELLED.get(tens, 0) + _SPELLED.get(units, units == "a")).scaleb(
            _POWERS_OF_TEN.get(scale, 0)
        )
        for tens, units, scale in _IN_WORDS.findall(text)
        if tens or units
    ]


def _rounds_to(exact: Decimal, stated: Decimal) -> bool:
    """Years and small numbers must be equal. Others may differ by under their last digit, and a tenth."""
    last_digit = Decimal(1).scaleb(int(stated.normalize().as_tuple().exponent))
    if (last_digit < 100 or stated < 1000) and stated == stated.to_integral_value():
        return exact == stated
    return abs(exact - stated) < min(last_digit, stated / 10)
