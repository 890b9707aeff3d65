"""The turns of a conversation, in the spellings of the common chat formats."""

from __future__ import annotations

import ast
import json
import warnings
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, Literal, NamedTuple

from selfrep_sa.corpus.layouts.cells import JOINER, as_text, filled_pieces
from selfrep_sa.corpus.layouts.fields import Steps, is_list
from selfrep_sa.corpus.layouts.names import kind_of

Speaker = Literal["system", "user", "assistant", "tool", "unknown"]

_SPELLINGS: dict[Speaker, str] = {
    "system": "system developer",
    "user": "user human prompter",
    "assistant": "assistant gpt chatgpt model bot chatbot ai bard bing function_call tool_call",
    "tool": "tool function observation ipython function_response tool_response tool_result environment",
}
_SPEAKERS = {name: speaker for speaker, names in _SPELLINGS.items() for name in names.split()}

TOOLS = ("tools",)
"""The field that defines the tools which the assistant may call."""
SPEAKER_KEYS = ("role", "from", "speaker", "author", "sender")
CONTENT_KEYS = ("content", "value", "text", "parts", "message")
CALL_KEYS = ("tool_calls", "function_call")

NOT_TEXT_KEYS = frozenset(
    "type id index tool_use_id tool_call_id is_error cache_control signature annotations "  # noqa: SIM905
    "image image_url input_audio audio video file source inline_data inlineData file_data fileData".split()
)
"""The members of a content part or a tool call that are bookkeeping or media."""
MEDIA_TYPES = ("image", "audio", "video", "file", "input_image", "input_audio", "input_file", "redacted")
"""How the `type` of a content part without text begins."""
REASONING_TYPES = ("reasoning", "thinking")


class Turn(NamedTuple):
    """One message of a conversation."""

    speaker: Speaker
    message: Any
    steps: Steps
    """From the conversation to the message."""


def speaker_named(name: object) -> Speaker:
    return _SPEAKERS.get(name.strip().lower(), "unknown") if isinstance(name, str) else "unknown"


def speaker_of(message: Any) -> Speaker:
    if isinstance(message, dict):
        for key in SPEAKER_KEYS:
            if isinstance(name := message.get(key), str):
                return speaker_named(name)
    return "unknown"


def turns_of(value: Any) -> list[Turn]:
    """The turns in a list of messages or in one message. Any other value is a turn of an unknown speaker."""
    if is_list(value):
        return [Turn(speaker_of(message), message, (index,)) for index, message in enumerate(value)]
    return [Turn(speaker_of(value), value, ())] if isinstance(value, dict | str) and value else []


def holds_turns(value: Any) -> bool:
    """Whether this is a message, or a list with a message, whose speaker is one that chat formats know."""
    messages = value[:8] if is_list(value) else [value]
    return any(
        speaker_of(message) != "unknown" and any(key in message for key in CONTENT_KEYS + CALL_KEYS)
        for message in messages
    )


def is_turn(record: Any) -> bool:
    """Whether what a file has as a record is only one turn of a conversation."""
    return isinstance(record, dict) and ("role" in record or "from" in record) and holds_turns(record)


def is_one_conversation(records: Sequence[Any]) -> bool:
    """Whether these are the turns of one conversation, and not rows that say which they belong to."""
    if not any(map(is_turn, records[:8])) or not all(isinstance(record, dict) for record in records):
        return False
    ids = {key for record in records for key in record if kind_of(str(key)) == "id"}
    return ids <= {"id", "tool_call_id", "message_id"}


def decoded(value: Any) -> Any:
    """The messages, if `value` holds them as JSON, as pandas wrote them, or as columns; else `value`."""
    if isinstance(value, dict) and any(is_list(value.get(key)) for key in SPEAKER_KEYS):
        columns = {key: column for key, column in value.items() if is_list(column)}
        return [dict(zip(columns, row, strict=True)) for row in zip_longest(*columns.values())]
    if not isinstance(value, str) or not value.startswith(("[{", "[\n", "[ {", "{")):
        return value
    if not any(f"{key}{quote}:" in value for key in SPEAKER_KEYS for quote in "\"'"):
        return value
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                messages = parse(value)
        except (ValueError, SyntaxError, TypeError, RecursionError):
            continue
        return messages if holds_turns(messages) else value
    return value


def content_key(message: dict[str, Any]) -> str:
    """Where a message keeps its content. Arrow gives a message the keys of all the others, as nulls."""
    present = [key for key in CONTENT_KEYS if key in message]
    return next((key for key in present if message[key] is not None), present[0] if present else "content")


def text_pieces(value: Any, above: Steps) -> list[tuple[Steps, str]]:
    """The strings of a message's content or tool calls, without media and bookkeeping."""
    if isinstance(value, str):
        return [(above, value)] if value else []
    return list(filled_pieces(value, above, _is_text))


def lists_tools(value: Any) -> bool:
    """Whether the value of `tools` is a list of definitions, and not the same as a string of JSON."""
    return is_list(value) and len(value) > 0 and isinstance(value[0], dict)


def tool_text(value: Any) -> str:
    """The names and descriptions in the definitions of tools: all their strings but the keys, in order."""
    if not lists_tools(value):
        return as_text(value)
    found, waiting = [], [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            found.append(value)
        elif isinstance(value, dict) or is_list(value):
            waiting += reversed(value.values() if isinstance(value, dict) else value)
    return JOINER.join(filter(None, found))


def is_reasoning(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") in REASONING_TYPES


def _is_text(part: dict[str, Any], key: str) -> bool:
    kind = part.get("type")
    return key not in NOT_TEXT_KEYS and not (isinstance(kind, str) and kind.startswith(MEDIA_TYPES))


def answer_start(turns: list[Turn]) -> int:
    """Where the turns after the user's last one begin."""
    asked = [number for number, turn in enumerate(turns, 1) if turn.speaker in ("user", "system")]
    return asked[-1] if asked else 0
