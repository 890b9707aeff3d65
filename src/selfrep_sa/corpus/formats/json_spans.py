"""Finding and replacing values in JSON text, leaving every other character as it is."""

import json
import re
from typing import Any

from selfrep_sa.corpus.layouts.fields import Field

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


def replace_values(text: str, at: int, values: dict[Field, Any]) -> str:
    """Put new values in the record that starts at `at`. The others keep their digits and escapes."""
    for field, value in values.items():
        start, end = _span(text, skip_space(text, at), field)
        text = text[:start] + json.dumps(value, ensure_ascii=text[start:end].isascii()) + text[end:]
    return text


def _span(text: str, start: int, field: Field) -> tuple[int, int]:
    if not field:
        return start, DECODER.raw_decode(text, start)[1]
    spans, at = {}, start
    while text[at] != "}":
        key, at = read_key(text, at + 1)
        spans[key] = at, DECODER.raw_decode(text, at)[1]
        at = skip_space(text, spans[key][1])
    return _span(text, spans[field[0]][0], field[1:]) if field[1:] else spans[field[0]]
