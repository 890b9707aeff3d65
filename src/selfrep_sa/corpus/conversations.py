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
from selfrep_sa.corpus.layouts.cells import JOINER, as_text, cell_texts
from selfrep_sa.corpus.layouts.fields import Field, dig, is_list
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

_TOOL_FIELDS = ("tool", "tools", "function", "functions")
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
        for fields in source.batches():
            yield from _of_parallel_files(fields)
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
    # Targets of the same turn are one step, so that none is in the input of another.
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
    # Empty lines can give the same example another number in each file.
    numbers = np.unique(inputs[0].records)[np.unique(targets.records, return_inverse=True)[1]]
    transcript, starts, ends = preceding_text(inputs, Documents("", "", "target", targets.texts, numbers))
    for row, answer in enumerate(targets.texts):
        asked = decode(transcript.data[starts[row] : ends[row]])
        messages = [{"role": "user", "content": asked}, {"role": "assistant", "content": answer}]
        yield Conversation(
            int(targets.records[row]), targets.ids[row] if targets.ids else None, messages, [1]
        )


def _of_record(
    layout: Layout, values: dict[Field, Any], number: int, id: str | None
) -> Iterator[Conversation]:
    messages: list[Message] = []
    answers: list[int] = []
    inputs: dict[str, list[str]] = {"user": [], "system": []}
    targets = tools = None
    for field in layout.text_fields:
        value = values[field.path]
        if field.turns:
            _add_turns(field, turns_of(decoded(value)), messages, answers)
        elif field.role == "target":
            targets = cell_texts(value, field.lists)
        elif field.path and folded(field.path[-1]) in _TOOL_FIELDS:
            tools = list(listed) if is_list(listed := _parsed(value)) and len(listed) else None
        elif (text := JOINER.join(string for _, string in text_pieces(value, ()))).strip():
            inputs["system" if kind_of_field(field.path) == "system" else "user"].append(text)
    turns = len(messages)
    for role, texts in inputs.items():
        _put_first(role, texts, messages)
    answers = [index + len(messages) - turns for index in answers]
    rejected = layout.negative_label is not None and is_negative(as_text(values[layout.negative_label]))
    if targets is None:
        yield Conversation(number, id, messages, answers, tools, rejected)
    for target in targets or ():
        answered = [*messages, {"role": "assistant", "content": target}]
        yield Conversation(number, id, answered, [*answers, len(messages)], tools, rejected)


def _put_first(role: str, texts: list[str], messages: list[Message]) -> None:
    """Open the conversation with these texts. Chat templates refuse two turns of one role in a row."""
    place = int(role == "user" and bool(messages) and messages[0]["role"] == "system")
    if texts and place < len(messages) and messages[place]["role"] == role:
        messages[place]["content"] = "\n\n".join([*texts, messages[place]["content"]])
    elif texts:
        messages.insert(place, {"role": role, "content": "\n\n".join(texts)})


def _add_turns(field: TextField, turns: list[Turn], messages: list[Message], answers: list[int]) -> None:
    """Append a field's turns to `messages`, and the indexes of the targets among them to `answers`."""
    start = 0 if field.turns == "chat" else answer_start(turns)
    if field.turns == "answer" and start:  # It brings its own copy of the prompt.
        messages.clear()
    for index, turn in enumerate(turns):
        speaks_last = index >= start and turn.speaker in ("assistant", "unknown")
        if field.turns == "prompt" and speaks_last and turn.speaker == "assistant":
            break  # A gold answer at the end of a prompt must not reach the model.
        role = turn.speaker
        if role == "unknown":
            role = "assistant" if field.turns == "answer" else "user"
        if role == "assistant" and speaks_last:
            answers.append(len(messages))
        messages.append(_message(role, turn.message))


def _message(role: str, message: Any) -> Message:
    """One turn, with its parts joined and its tool calls in OpenAI's form, however the file spells them."""
    if not isinstance(message, dict):
        return {"role": role, "content": as_text(message)}
    content = message.get(content_key(message))
    calls = list(listed) if is_list(listed := message.get("tool_calls")) else []
    calls += [message["function_call"]] if message.get("function_call") else []
    said = []
    calling = any(message.get(key) in _CALLERS for key in SPEAKER_KEYS)
    parts: Sequence[Any] = content if is_list(content) else [content]
    for part in parts:
        kind = dig(part, ("type",))
        text = "\n".join(string for _, string in text_pieces(part, ()))
        if kind == "tool_use":
            calls.append({**part, "arguments": part.get("input")})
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
