"""Numbers as values, however they are written: "£1.5m", "1,500,000" and "twenty-five"."""

import re
from decimal import Decimal
from functools import lru_cache

_SMALL = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|"
    "seventeen|eighteen|nineteen"
)
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_SPELLED = {word: value for value, word in enumerate(_SMALL.split("|"))}
_SPELLED |= {word: 10 * value for value, word in enumerate(_TENS.split("|"), 2)} | {"a": 1}
_POWERS_OF_TEN = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_POWERS_OF_TEN |= {"k": 3, "m": 6, "bn": 9}
_VAGUE = {f"{word}s": [(10**power, 10 ** (power + 3))] for word, power in _POWERS_OF_TEN.items() if power > 2}
_VAGUE |= {"hundreds": [(10**power, 10 ** (power + 1)) for power in (2, 5, 8)]}  # Also "of thousands".
_VAGUE |= {"dozen": [(10, 100)], "dozens": [(20, 200)]}
_YEARS = range(1900, 2100)

_SCALE = rf"(?:[ -]?({'|'.join(_POWERS_OF_TEN)})\b)?"
# Three digits after a separator are thousands, in any language.
_IN_DIGITS = re.compile(rf"(\d\d{{0,14}}(?:[,. \xa0\u202f]\d{{3}}(?!\d)){{0,5}})(?:[.,](\d{{1,9}}))?{_SCALE}")
_IN_WORDS = re.compile(
    rf"\b(?:({_TENS})(?:[ -]?({_SMALL}))?|({_SMALL}|a(?= (?:hundred|thousand|[mbtr]+illion))))\b{_SCALE}"
)
_DECADE = re.compile(r"\d{3}0s")
_LARGE_WORDS = (*_TENS.split("|"), "hundred", "thousand", "illion")


class Amounts:
    """The numbers of one case-folded text. Those in words are slow to find, and are read only if need be."""

    def __init__(self, text: str):
        self._text = text
        self._in_digits = _in_digits(text)
        self._in_words: set[Decimal] | None = None

    def include(self, number: str) -> bool:
        """Whether each amount in `number` is here, or one that rounds to it: 11,072 for "11,000"."""
        number = number.casefold()
        if ranges := _VAGUE.get(number):
            counts = self._in_digits.difference(_YEARS)
            return any(least <= amount < stop for amount in counts for least, stop in ranges)
        if _DECADE.fullmatch(number):
            return any(0 <= amount - int(number[:4]) < 10 for amount in self._in_digits)
        wanted = _in_digits(number) | _in_words(number)
        return bool(wanted) and all(map(self._has, wanted))

    def exist(self) -> bool:
        """Whether the text has any number at all."""
        return bool(self._in_digits or _in_words(self._text))

    def _has(self, stated: Decimal) -> bool:
        if stated in self._in_digits:
            return True
        margin = _rounding_margin(stated)
        if margin and any(abs(amount - stated) < margin for amount in self._in_digits):
            return True
        if self._in_words is None:
            if stated >= 20 and not any(word in self._text for word in _LARGE_WORDS):
                return False
            self._in_words = _in_words(self._text)
        return stated in self._in_words


def _in_digits(text: str) -> set[Decimal]:
    return {_value(*found) for found in _IN_DIGITS.findall(text)}


@lru_cache(maxsize=4096)
def _value(whole: str, fraction: str, scale: str) -> Decimal:
    digits = "".join(filter(str.isdecimal, whole))
    return Decimal(f"{digits}.{fraction or 0}").scaleb(_POWERS_OF_TEN.get(scale, 0))


def _in_words(text: str) -> set[Decimal]:
    return {
        Decimal(sum(_SPELLED.get(word, 0) for word in words)).scaleb(_POWERS_OF_TEN.get(scale, 0))
        for *words, scale in _IN_WORDS.findall(text)
    }


def _rounding_margin(stated: Decimal) -> Decimal:
    """Years and small whole numbers must be equal. Others may be off by their last digit, up to a tenth."""
    last_digit = Decimal(1).scaleb(int(stated.normalize().as_tuple().exponent))
    exact = (last_digit < 100 or stated < 1000) and stated == stated.to_integral_value()
    return Decimal(0) if exact else min(last_digit, stated / 10)
