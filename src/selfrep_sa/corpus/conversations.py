"""Each record as a conversation: the input of each answer as one text, or all of it as chat messages."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from selfrep_sa.base.arrays import I64, offsets_of
from selfrep_sa.corpus.documents import Documents
from selfrep_sa.corpus.layouts.cells import as_text, cell_texts
from selfrep_sa.corpus.layouts.fields import dig, is_list
from selfrep_sa.corpus.layouts.names import folded, kind_of_field
from selfrep_sa.corpus.layouts.places import Layout, TextField, is_negative
from selfrep_sa.corpus.layouts.turns import (
    SPEAKER_KEYS,
    Turn,
    answer_start,
    content_key,
    decoded,
    is_reasoning,
    text_pieces,
    turns_of,
)
from selfrep_sa.corpus.sources import Source
from selfrep_sa.text.texts import Texts, decode

Message = dict[str, Any]
"""`role` and `content`, as chat templates take them, and `tool_calls` if the assistant makes any."""

_CALLERS = ("function_call", "tool_call")


@dataclass(frozen=True)
class Conversation:
    """One record, of any layout, as chat messages.

    Attributes:
        record: Its number in its file, from 1.
        id: Its id, if it has one.
        messages: A system message if there is one, then the turns. The inputs of a record without turns are
            one message of the user, and its target is one of the assistant.
        answers: The indexes of the messages that are targets. In preference data only the chosen answer is.
        tools: The definitions of the tools that the assistant may call.
        rejected: Whether the record is labelled as a bad example.
    """

    record: int
    id: str | None
    messages: list[Message]
    answers: list[int]
    tools: list[Any] | None = None
    rejected: bool = False


def conversations(source: Source) -> Iterator[Conversation]:
    """The records of a source as conversations. A file of prompts gives conversations without answers.

    A record with several alternative targets gives one conversation for each.
    """
    if len(source.parts) > 1:
        for batch in source.batches():
            yield from _of_parallel_files(batch)
        return
    (part,) = source.parts
    for batch in part.record_batches("pairs"):
        layout, rows = batch.layout, batch.records.rows
        columns = {path: _values(rows.column(path)) for path in layout.fields}
        ids = batch.records.texts(layout.id)[0] if layout.id else rows.keys
        for row, number in enumerate(rows.records.tolist()):
            values = {path: column[row] for path, column in columns.items()}
            yield from _of_record(layout, values, number, ids[row] if ids else None)


class Context(NamedTuple):
    """The inputs of a batch's targets, as spans of one text that holds each record's documents in order."""

    transcript: Texts
    starts: I64
    ends: I64


def preceding_text(others: Sequence[Documents], targets: Documents) -> Context:
    """For each target, the inputs and earlier turns of its record, each on a line of its own."""
    every = Documents.concatenate([*others, targets])
    turns = np.zeros(len(every), np.int64) if every.turns is None else every.turns
    is_target = np.arange(len(every)) >= len(every) - len(targets)
    order = np.lexsort((is_target, turns, every.records))
    transcript = as_lines(every.texts.take(order))
    records, steps = every.records[order], 2 * turns[order] + is_target[order]
    new_record = np.diff(records, prepend=-1) != 0
    new_step = new_record | (np.diff(steps, prepend=-1) != 0)
    starts, ends = (np.maximum.accumulate(transcript.offsets[:-1] * new) for new in (new_record, new_step))
    own = np.argsort(order)[is_target]
    return Context(transcript, starts[own], np.maximum(starts, ends - 1)[own])


def as_lines(texts: Texts) -> Texts:
    """Each text that is not empty, with a line break after it."""
    filled = texts.lengths > 0
    return Texts(
        np.insert(texts.data, texts.offsets[1:][filled], ord("\n")), offsets_of(texts.lengths + filled)
    )


def _values(column: Any) -> Sequence[Any]:
    if isinstance(column, list | Texts):
        return list(column)
    from selfrep_sa.corpus.formats.arrow_values import python_values

    return python_values(column)


def _of_parallel_files(batch: tuple[Documents, ...]) -> Iterator[Conversation]:
    *inputs, targets = batch
    numbers = np.unique(inputs[0].records)[np.unique(targets.records, return_inverse=True)[1]]
    transcript, starts, ends = preceding_text(inputs, Documents("", "", "target", targets.texts, numbers))
    for row, answer in enumerate(targets.texts):
        asked = decode(transcript.data[starts[row] : ends[row]])
        messages = [{"role": "user", "content": asked}, {"role": "assistant", "content": answer}]
        yield Conversation(int(targets.records[row]), targets.ids and targets.ids[row], messages, [1])


def _of_record(layout: Layout, values: dict[Any, Any], number: int, id: str | None) -> Iterator[Conversation]:
    system, asked, tools = [], [], None
    turns: list[Message] = []
    answers: list[int] = []
    alternatives: list[str | None] = [None]
    for field in layout.text_fields:
        value = values[field.path]
        if field.turns:
            _add_turns(field, turns_of(decoded(value)), turns, answers)
        elif field.role == "target":
            alternatives = [*cell_texts(value, field.lists)]
        elif field.path and folded(field.path[-1]).removesuffix("s") in ("tool", "function"):
            tools = _parsed(value)
        elif (text := as_text(value)).strip():
            (system if field.path and kind_of_field(field.path) == "system" else asked).append(text)
    opening = [
        {"role": role, "content": "\n\n".join(texts)}
        for role, texts in (("system", system), ("user", asked))
        if texts
    ]
    if asked and turns and turns[0]["role"] in ("system", "user"):
        # Chat templates want the roles to alternate, so a passage goes into the user's first turn.
        first = next((turn for turn in turns if turn["role"] == "user"), turns[0])
        first["content"] = f"{opening.pop()['content']}\n\n{first['content']}"
    rejected = bool(layout.negative_label) and is_negative(as_text(values[layout.negative_label]))
    for answer in alternatives:
        last = [] if answer is None else [{"role": "assistant", "content": answer}]
        places = [len(opening) + index for index in [*answers, *[len(turns)] * len(last)]]
        listed = list(tools) if is_list(tools) and len(tools) else None
        yield Conversation(number, id, [*opening, *turns, *last], places, listed, rejected)


def _add_turns(field: TextField, turns: list[Turn], messages: list[Message], answers: list[int]) -> None:
    start = 0 if field.turns == "chat" else answer_start(turns)
    if field.turns == "answer" and start:
        messages.clear()
    for index, turn in enumerate(turns):
        speaks_last = index >= start and turn.speaker in ("assistant", "unknown")
        if field.turns == "prompt" and speaks_last and turn.speaker == "assistant":
            break
        role = turn.speaker
        if role == "unknown":
            role = "assistant" if field.turns == "answer" else "user"
        if role == "assistant" and speaks_last:
            answers.append(len(messages))
        messages.append(_message(role, turn.message))


def _message(role: str, message: Any) -> Message:
    if not isinstance(message, dict):
        return {"role": role, "content": as_text(message)}
    content = message.get(content_key(message))
    calls = [*(message.get("tool_calls") if is_list(message.get("tool_calls")) else ())]  # type: ignore[misc]
    calls += [message["function_call"]] if message.get("function_call") else []
    said = []
    calling = any(message.get(key) in _CALLERS for key in SPEAKER_KEYS)
    for part in content if is_list(content) else [content]:
        kind = part.get("type") if isinstance(part, dict) else None
        text = "\n".join(string for _, string in text_pieces(part, ()))
        if kind == "tool_use":
            calls.append({"id": part.get("id"), "name": part.get("name"), "arguments": part.get("input")})
        elif (calling or kind in _CALLERS) and not isinstance(parsed := _parsed(text), str):
            calls += parsed if isinstance(parsed, list) else [parsed]
        elif text and not is_reasoning(part):
            said.append(text)
    extras = {key: message[key] for key in ("name", "tool_call_id") if message.get(key)}
    tool_calls = [_tool_call(call) for call in calls if isinstance(call, dict)]
    return {
        "role": role,
        "content": "\n".join(said),
        **extras,
        **({"tool_calls": tool_calls} if tool_calls else {}),
    }


def _tool_call(call: dict[str, Any]) -> dict[str, Any]:
    function = dig(call, ("function",)) or call
    named = {"name": dig(function, ("name",)), "arguments": _parsed(dig(function, ("arguments",))) or {}}
    return {**({"id": call["id"]} if call.get("id") else {}), "type": "function", "function": named}


def _parsed(value: Any) -> Any:
    """The object or list that a string holds as JSON; else the value itself."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value
