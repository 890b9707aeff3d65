"""Putting numbers and users' text into sentences."""

import re

_LONGEST_SHOWN = 130
_LONGEST_QUOTE = 400
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def counted(count: int, one: str, many: str | None = None) -> str:
    """As in "1 record" and "1,200 records"."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def percent(share: float) -> str:
    """Never rounded to none or to all."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def shortened(text: str, longest: int = _LONGEST_SHOWN) -> str:
    """On one line, and cut at a space if it is long."""
    line = " ".join(text[: 4 * longest].split())
    return (
        line if len(line) <= longest and len(text) <= 4 * longest else line[:longest].rsplit(" ", 1)[0] + " …"
    )


def clipped(text: str) -> str:
    """A long text without its middle."""
    half = _LONGEST_QUOTE // 2
    if len(text) <= _LONGEST_QUOTE:
        return text
    return f"{text[:half].rsplit(' ', 1)[0]} […] {text[-half:].split(' ', 1)[-1]}"


def printable(text: str) -> str:
    """`text` on one line, with nothing that a terminal would obey."""
    return _CONTROLS.sub(lambda control: " " if control[0].isspace() else "\ufffd", text)
