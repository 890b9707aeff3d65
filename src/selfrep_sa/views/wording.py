"""Putting numbers and users' text into sentences."""

import re
from collections.abc import Sequence
from itertools import takewhile

_LONGEST_SHOWN = 130
_LONGEST_QUOTE = 400
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def counted(count: int, one: str, many: str | None = None) -> str:
    """Write a count with its noun, as in "1 record" and "1,200 records"."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def percent(share: float) -> str:
    """Write a share as a percentage that is never rounded to none or to all."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def shortened(text: str, longest: int = _LONGEST_SHOWN) -> str:
    """Put a text on one line, and cut it at a space if it is long."""
    line = " ".join(text[: 4 * longest].split())
    return (
        line if len(line) <= longest and len(text) <= 4 * longest else line[:longest].rsplit(" ", 1)[0] + " …"
    )


def ending(text: str, longest: int) -> str:
    """Keep the end of a text, from a space on if it is long."""
    return text if len(text) <= longest else "… " + text[-longest:].split(" ", 1)[-1]


def distinct_labels(names: Sequence[str], longest: int = 40) -> list[str]:
    """Shorten names for a menu or a legend, and keep what tells them apart.

    Long names lose the start and the end that all of them share. If two still look alike when they
    are cut, all are left whole.
    """
    if len(set(names)) > 1 and max(map(len, names)) > longest:
        pieces = [re.findall(r"[^\W_]+|.", name, re.DOTALL) for name in names]
        spare = min(map(len, pieces)) - 1
        head = min(_shared_start(pieces), spare)
        tail = min(_shared_start([each[::-1] for each in pieces]), spare - head)
        names = ["…" * bool(head) + "".join(p[head : len(p) - tail]) + "…" * bool(tail) for p in pieces]
    labels = [shortened(name, longest) for name in names]
    return labels if len(set(labels)) == len(set(names)) else list(names)


def _shared_start(lists: Sequence[Sequence[str]]) -> int:
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*lists, strict=False))))


def clipped(text: str) -> str:
    """Leave out the middle of a long text."""
    half = _LONGEST_QUOTE // 2
    if len(text) <= _LONGEST_QUOTE:
        return text
    return f"{text[:half].rsplit(' ', 1)[0]} […] {text[-half:].split(' ', 1)[-1]}"


def printable(text: str) -> str:
    """Put a text on one line, with nothing that a terminal would obey."""
    if text.isprintable():
        return text
    return _CONTROLS.sub(lambda control: " " if control[0].isspace() else "\ufffd", text)
