"""The statement, carried by every result, of which files and fields were read and what was left out."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from selfrep_sa.corpus.documents import ROLES, Role

_MAX_LISTED = 6
_TURNS: dict[Role, str] = {"input": "the user, system and tool turns", "target": "the assistant's turns"}


@dataclass(frozen=True)
class WhatWasRead:
    """How one corpus, or one set of outputs, was understood. `str()` gives it as sentences.

    Attributes:
        files: The files as the user named them, or a name for data in memory.
        layout: The kind of record, such as "chat" or "instruction". Plain text is "text".
        fields: For each role, the fields that were read in it. Plain text has no fields.
        side_fields: The fields of the role `text` that were read only so that a search misses nothing.
        id_field: The field of the record ids, if there is one.
        metadata: The short fields, which `--by` can name.
        split: The split that was read, if the corpus names one.
        left_out: Each file, split or text field that was not read, in a few words.
        warnings: Signs that the text is not what it seems, such as escapes, in whole sentences.

    Example:
        >>> selfrep_sa.score("data/train.jsonl").read.fields
        {'input': ('article',), 'target': ('summary',)}
    """

    files: tuple[str, ...] = ()
    layout: str = "text"
    fields: Mapping[Role, tuple[str, ...]] = field(default_factory=dict, hash=False)
    side_fields: tuple[str, ...] = ()
    id_field: str | None = None
    metadata: tuple[str, ...] = ()
    split: str | None = None
    left_out: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @classmethod
    def merged(cls, parts: Iterable[WhatWasRead]) -> WhatWasRead:
        """One statement for several files."""
        parts = list(parts)

        def union(name: str) -> tuple[str, ...]:
            return _distinct(getattr(part, name) for part in parts)

        fields = {role: _distinct(part.fields.get(role, ()) for part in parts) for role in ROLES}
        return cls(
            union("files"),
            ", ".join(_distinct(part.layout.split(", ") for part in parts)) or "text",
            {role: names for role, names in fields.items() if any(role in part.fields for part in parts)},
            union("side_fields"),
            next((part.id_field for part in parts if part.id_field), None),
            union("metadata"),
            ", ".join(_distinct(part.split.split(", ") for part in parts if part.split)) or None,
            union("left_out"),
            union("warnings"),
        )

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> WhatWasRead:
        """Read back what `dataclasses.asdict` or a result's JSON holds."""
        values: dict[str, Any] = {key: tuple(v) if isinstance(v, list) else v for key, v in saved.items()}
        values["fields"] = {role: tuple(names) for role, names in saved.get("fields", {}).items()}
        return cls(**values)

    def sentence(self) -> str:
        """What was read and left out, for people. The warnings are not included."""
        split = f" ({self.split} split)" if self.split else ""
        layout = "" if self.layout in ("text", "table") else f" as {self.layout} data"
        named = {role: [self._in_words(role, name) for name in names] for role, names in self.fields.items()}
        roles = "; ".join(f"{role} = {listed(names)}" for role, names in named.items() if names)
        if list(named) == ["text"] and roles:
            roles = f"the field{'s' * (len(named['text']) > 1)} {listed(named['text'])}"
        left_out = f" Left out: {listed(self.left_out, '; ')}." if self.left_out else ""
        return f"Read {listed(self.files)}{split}{layout}{': ' * bool(roles)}{roles}.{left_out}"

    def _in_words(self, role: Role, name: str) -> str:
        """A field of turns gives both inputs and targets, so its name alone would say nothing."""
        if not all(name in self.fields.get(each, ()) for each in _TURNS) or role not in _TURNS:
            return name
        return f"{_TURNS[role]} in {name.rpartition('.')[0] or name}"

    def __str__(self) -> str:
        return " ".join([self.sentence(), *self.warnings])


def listed(names: Iterable[str], separator: str = ", ") -> str:
    """The first few names, and how many more there are."""
    names = list(names)
    more = len(names) - _MAX_LISTED
    return separator.join(names[:_MAX_LISTED]) + f" and {more:,} more" if more > 1 else separator.join(names)


def _distinct(groups: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(chain.from_iterable(groups)))
