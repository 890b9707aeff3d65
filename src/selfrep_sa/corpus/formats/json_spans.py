"""Stepping through JSON text."""

import json
import re

DECODER = json.JSONDecoder(strict=False)

_SPACE = re.compile(r"[ \t\r\n\ufeff]*")


def skip_space(text: str, at: int) -> int:
    return _SPACE.match(text, at).end()  # type: ignore[union-attr]


def read_key(text: str, at: int) -> tuple[str, int]:
    """The key of the member at `at`, and where its value starts."""
    key, at = DECODER.raw_decode(text, skip_space(text, at))
    if not isinstance(key, str) or not text.startswith(":", at := skip_space(text, at)):
        raise json.JSONDecodeError("Expecting a key and a colon", "", 0)
    return key, skip_space(text, at + 1)
