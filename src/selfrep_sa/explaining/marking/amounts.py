"""Numbers as values, however they are written: "£1.5m", "1,500,000" and "twenty-five"."""

import re
from decimal import Decimal
from functools import lru_cache

from selfrep_sa.base.threads import cached_property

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


class Amounts:
    """The numbers of one case-folded text. They are slow to find, and are read only if need be."""

    def __init__(self, text: str):
        self._text = text

    @cached_property
    def _in_digits(self) -> set[Decimal]:
        return _in_digits(self._text)

    @cached_property
    def _in_words(self) -> set[Decimal]:
        return _in_words(self._text)

    def include(self, number: str) -> bool:
        """Whether each amount in `number` is here, or one that rounds to it: 11,072 for "11,000"."""
        number = number.casefold()
        if ranges := _VAGUE.get(number):
            counts = self._in_digits.difference(_YEARS)
            return any(least <= amount < stop for amount in counts for least, stop in ranges)
        if _DECADE.fullmatch(number):
            return any(0 <= amount - int(number[:4]) < 10 for amount in self._in_digits)
        wanted = _stated(number)
        return bool(wanted) and all(self._has(stated, number.isascii()) for stated in wanted)

    def exist(self) -> bool:
        """Whether the text has any number at all."""
        return bool(self._in_digits or self._in_words)

    def _has(self, stated: Decimal, in_ascii: bool) -> bool:
        if margin := _rounding_margin(stated):
            if any(abs(amount - stated) < margin for amount in self._in_digits):
                return True
        # An exact amount shows its last digits, however its thousands are set off.
        elif (not in_ascii or str(int(stated) % 1000) in self._text) and stated in self._in_digits:
            return True
        return any(word in self._text for word in _words_needed(stated)) and stated in self._in_words


@lru_cache(maxsize=4096)
def _stated(number: str) -> set[Decimal]:
    return _in_digits(number) | _in_words(number)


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


@lru_cache(maxsize=4096)
def _words_needed(stated: Decimal) -> list[str]:
    """A text that spells out the amount has one of these: its first word, or its scale after "a"."""
    counts = {stated.scaleb(-power) for power in (0, *_POWERS_OF_TEN.values())}
    firsts = {count if count < 20 else count // 10 * 10 for count in counts if count < 100}
    scales = [f"a {word}" for word, power in _POWERS_OF_TEN.items() if stated == 10**power]
    return [word for word, value in _SPELLED.items() if value in firsts and word != "a"] + scales


@lru_cache(maxsize=4096)
def _rounding_margin(stated: Decimal) -> Decimal:
    """Years and small whole numbers must be equal. Others may be off by their last digit, up to a tenth."""
    last_digit = Decimal(1).scaleb(int(stated.normalize().as_tuple().exponent))
    exact = (last_digit < 100 or stated < 1000) and stated == stated.to_integral_value()
    return Decimal(0) if exact else min(last_digit, stated / 10)
