"""A layout, which says what to read from each record, and the documents that it finds in one record."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from selfrep_sa.corpus.documents import Role
from selfrep_sa.corpus.layouts.cells import JOINER, as_text, first_prose, pieces_of, texts_of
from selfrep_sa.corpus.layouts.fields import Field, Steps, dig, field_name, is_list, items_at
from selfrep_sa.corpus.layouts.turns import (
    CALL_KEYS,
    CONTENT_KEYS,
    SPEAKER_KEYS,
    TOOLS,
    Turn,
    answer_start,
    content_key,
    decoded,
    is_reasoning,
    lists_tools,
    text_pieces,
    tool_text,
    turns_of,
)
from selfrep_sa.corpus.options import Lists

Purpose = Literal["corpus", "summaries", "references", "inputs", "pairs"]
"""A corpus gives all of its text. The others give one kind of document; summaries bring their inputs.
"pairs" is like "summaries", but a file without any gives its inputs."""

TurnsAs = Literal["chat", "prompt", "answer"]
"""How a field of turns is read. In a chat, every turn of the assistant is a target. In a prompt, none is.
In an answer, those after the user's last turn are."""

Pieces = tuple[tuple[Steps, str], ...]

_NOT_SIDE_KEYS = {*SPEAKER_KEYS, *CONTENT_KEYS, *CALL_KEYS}


@dataclass(frozen=True)
class TextField:
    """A field that is read as documents."""

    path: Field
    role: Role
    """In a field of turns, the speaker has a say too."""
    lists: Lists | None = "join"
    turns: TurnsAs | None = None
    rejected: bool = False
    side: bool = False

    @property
    def name(self) -> str:
        return field_name(self.path) if self.path else "messages" if self.turns else self.role


class Place(NamedTuple):
    """One document of a record, and where its text lies."""

    field: str
    role: Role
    turn: int
    """From 1 in a conversation, and 0 outside one."""
    item: int
    """Its number, from 0, among the record's documents of the same field and turn."""
    text: str
    pieces: Pieces
    """The values whose texts, joined by `JOINER`, are `text`. Empty for text that cannot be edited."""
    rejected: bool = False
    side: bool = False


@dataclass(frozen=True)
class Layout:
    """What to read from each record of a file. Inputs come before the targets that answer them."""

    name: str
    text_fields: tuple[TextField, ...]
    id: Field | None = None
    input_id: Field | None = None
    metadata: tuple[Field, ...] = ()
    negative_label: Field | None = None
    references: Field | None = None
    """The field of gold answers that stands beside the generated ones, if there is one."""
    left_out: tuple[Field, ...] = ()
    """The fields that hold prose and are not read."""
    known: frozenset[Field] = frozenset()
    """Every field that was seen when the layout was chosen."""

    @property
    def fields(self) -> list[Field]:
        """All that must be taken from the file."""
        paths = (field.path for field in self.text_fields)
        wanted = [*paths, self.id, self.input_id, self.negative_label, *self.metadata]
        return list(dict.fromkeys(field for field in wanted if field is not None))

    @property
    def has_turns(self) -> bool:
        return any(field.turns for field in self.text_fields)

    def places(self, record: Any) -> list[Place]:
        """The documents of one record, blank ones too: the same that reading it in a batch gives."""
        found: list[Place] = []
        prompt_turns = 0
        for field in self.text_fields:
            if field.turns:
                places = list(turn_places(field, dig(record, field.path), prompt_turns))
                if field.turns == "prompt":
                    prompt_turns = max([prompt_turns, *(p.turn for p in places if not p.side)])
                found += places
            else:
                answers = self.has_turns and field.role == "target"
                found += _value_places(field, record, prompt_turns + 1 if answers else 0)
        if self.negative_label and is_negative(as_text(dig(record, self.negative_label))):
            return [place._replace(rejected=place.role == "target") for place in found]
        return found


def is_negative(label: str) -> bool:
    return label.lower() == "false"


def _value_places(field: TextField, record: Any, turn: int) -> Iterator[Place]:
    if field.path == TOOLS and lists_tools(tools := dig(record, TOOLS)):
        yield Place(field.name, field.role, turn, 0, tool_text(tools), (), field.rejected, field.side)
        return
    items = [[*pieces_of(value, steps)] or [(steps, "")] for steps, value in items_at(record, field.path)]
    documents = items if field.lists == "each" and items else [[piece for item in items for piece in item]]
    for item, pieces in enumerate(documents):
        text = JOINER.join(string for _, string in pieces)
        yield Place(field.name, field.role, turn, item, text, tuple(pieces), field.rejected, field.side)


def turn_places(field: TextField, value: Any, prompt_turns: int) -> Iterator[Place]:
    """The documents in one record's field of turns. An answer goes on from the prompt's last turn."""
    turns = turns_of(decoded(value))
    start = 0 if field.turns == "chat" else answer_start(turns)
    first = prompt_turns + 1 if field.turns == "answer" and not start else 1
    for index, turn in enumerate(turns):
        role, side = role_of_turn(field, turn.speaker, index >= start)
        for key, pieces, aside in _members(turn):
            yield Place(
                f"{field.name}.{key}" if key else field.name,
                "text" if aside else role,
                first + index,
                0,
                JOINER.join([string for _, string in pieces]),
                _within_record(field.path, value, pieces),
                field.rejected and role == "target",
                side or aside,
            )


def _within_record(path: Field, value: Any, pieces: list[tuple[Steps, str]]) -> Pieces:
    """Turn steps from the decoded messages into steps from the record."""
    if isinstance(value, str) and any(steps for steps, _ in pieces):
        return ()
    if isinstance(value, dict) and pieces and isinstance(pieces[0][0][0], int):
        return tuple(((*path, steps[1], steps[0], *steps[2:]), string) for steps, string in pieces)
    return tuple(((*path, *steps), string) for steps, string in pieces)


def role_of_turn(field: TextField, speaker: str, after_the_user: bool) -> tuple[Role, bool]:
    """A turn's role, and whether it is side text, as the gold answer at the end of a prompt is."""
    if field.side:
        return "text", True
    if speaker == "unknown":
        return ("text" if field.turns == "chat" else field.role), False
    if speaker != "assistant" or not after_the_user:
        return "input", False
    return ("text", True) if field.turns == "prompt" else ("target", False)


def _members(turn: Turn) -> Iterator[tuple[str, list[tuple[Steps, str]], bool]]:
    """The key, the pieces and whether it is side text, for each document of a turn."""
    message = turn.message
    if not isinstance(message, dict):
        yield "", text_pieces(message, turn.steps), False
        return
    content = content_key(message)
    said = text_pieces(message.get(content), (*turn.steps, content))
    thought = []
    if is_list(parts := message.get(content)):
        thought = [piece for piece in said if is_reasoning(parts[int(piece[0][len(turn.steps) + 1])])]
        said = [piece for piece in said if piece not in thought]
    calls = [(key, text_pieces(message[key], (*turn.steps, key))) for key in CALL_KEYS if key in message]
    calls = [(key, pieces) for key, pieces in calls if pieces]
    if said or not calls:
        yield content, said, False
    yield from ((key, pieces, False) for key, pieces in calls)
    if thought:
        yield f"{content}.reasoning", thought, True
    for key in sorted(message.keys() - _NOT_SIDE_KEYS):
        pieces = text_pieces(message[key], (*turn.steps, key))
        long = [string for _, string in pieces if " " in string or not string.isascii()]
        if long and first_prose(texts_of(long)) is not None:
            yield key, pieces, True
