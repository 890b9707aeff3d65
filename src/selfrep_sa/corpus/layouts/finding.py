"""Finding fields among a file's own: those that an option names, and those that a layout selects."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.layouts.cells import as_text
from selfrep_sa.corpus.layouts.fields import Field, column_of, dig, field_name, flattened
from selfrep_sa.corpus.layouts.names import folded, names_in
from selfrep_sa.corpus.layouts.sample import SampledField, sampled_fields
from selfrep_sa.corpus.layouts.turns import CONTENT_KEYS, decoded
from selfrep_sa.corpus.options import NO_FIELD, ReadOptions

FieldOption = Literal["field", "input_field", "id_field", "input_id"]

_COMPARED_RECORDS = 5
_COMPARED_CHARACTERS = 100


class MissingField(InputError):
    """The sampled records lack the field that an option names. Later records may have it."""


def without_inputs(reading: ReadOptions) -> bool:
    return names_in(reading.get("input_field")) == [NO_FIELD]


def is_restricted(reading: ReadOptions) -> bool:
    """Whether the user said which text of this file to read, so that no other is."""
    return without_inputs(reading) or (bool(reading.get("field")) and not reading.get("fields_optional"))


class FieldFinder:
    """The fields of one file's sampled records."""

    def __init__(self, name: str, sample: Sequence[Any], reading: ReadOptions):
        self.name = name
        self.reading = reading
        self.records = [record for record in sample if isinstance(record, dict)]
        self.fields = sampled_fields(self.records)
        self._top_keys = {field.path[0] for field in self.fields}
        self._selected: dict[str, list[SampledField]] = {}
        self._by_name = {field_name(field.path): field for field in self.fields}

    def select(self, selectors: str) -> list[SampledField]:
        """The fields that the first fruitful alternative selects; see `KnownLayout`."""
        if selectors not in self._selected:
            found = (self._select_all(alternative.split()) for alternative in selectors.split("|"))
            self._selected[selectors] = next(filter(None, found), [])
        return list(self._selected[selectors])

    def has(self, selectors: str) -> bool:
        """Whether any of the fields is there, with text or not."""
        return bool(self.select(selectors)) or any(name in self._by_name for name in selectors.split())

    def named(self, option: FieldOption) -> SampledField | None:
        """The one field that an option names. Of several names, each file uses the one that it has."""
        return next(iter(self.at_most_one(self._named(option), _flag(option))), None)

    def named_inputs(self) -> list[SampledField]:
        return self._named("input_field")

    def id(self, selector: str) -> SampledField | None:
        if self.reading.get("id_field") == NO_FIELD:
            return None
        ids = [field for field in self.fields if field.kind == "id" and not field.in_list]
        return (
            self.named("id_field")
            or self._by_name.get(selector)
            or min(ids, key=lambda f: f.id_rank, default=None)
        )

    def boolean(self, selectors: str) -> Field | None:
        """The selected field, if it holds nothing but true and false."""
        for field in filter(None, (self._by_name.get(name.strip()) for name in selectors.split("|") if name)):
            if {as_text(value).lower() for value in field.values} <= {"true", "false", ""}:
                return field.path
        return None

    def copies(self, field: SampledField, conversations: list[SampledField]) -> bool:
        """Whether the field only repeats a turn, as `prompt` often repeats the first of `messages`."""
        return field.kind != "system" and any(self._contains(turns, field) for turns in conversations)

    def joins(self, field: SampledField, others: list[SampledField]) -> bool:
        """Whether the field holds the text of another within its own."""
        return any(other.is_prose and self._contains(field, other) for other in others if other is not field)

    def at_most_one(self, found: list[SampledField], flag: str) -> list[SampledField]:
        if len(found) > 1:
            raise self.question(f"has several fields that could be meant ({_listed(found)})", flag)
        return found

    def question(self, cause: str, flag: str, kind: type[InputError] = InputError) -> InputError:
        fields = _listed([field for field in self.fields if field.path[-1]])
        return kind(f"{self.name} {cause}; name one with {flag}. Its fields are: {fields or 'none'}")

    def _contains(self, outer: SampledField, inner: SampledField) -> bool:
        pairs = ((dig(record, outer.path), as_text(dig(record, inner.path))) for record in self.records)
        filled = [(whole, part) for whole, part in pairs if part and whole is not None][:_COMPARED_RECORDS]
        return (
            outer is not inner
            and bool(filled)
            and all(part[:_COMPARED_CHARACTERS] in as_text(decoded(whole)) for whole, part in filled)
        )

    def _select_all(self, selectors: list[str]) -> list[SampledField]:
        """By kind, those that hold text, at the shallowest depth that has any. A column without a name
        holds row numbers."""
        if selectors == ["<turns>"]:
            return [field for field in self.fields if field.has_turns]
        by_kind = [
            field
            for selector in selectors
            for field in self.fields
            if selector == f"<{field.kind}>" and field.path[-1] and (field.has_turns or field.holds_text)
        ]
        depth = min((len(field.path) for field in by_kind), default=0)
        by_path = (self._at(selector) for selector in selectors if not selector.startswith("<"))
        shallowest = [field for field in by_kind if len(field.path) == depth]
        return shallowest + [field for field in by_path if field and not field.holds_scores]

    def _named(self, option: FieldOption) -> list[SampledField]:
        """By name as written, else in any letter case, else as the end of a path."""
        names = names_in(self.reading.get(option))
        if not names or (names == [NO_FIELD] and option != "field"):
            return []
        loose = [*map(folded, names)]
        found = (
            list(dict.fromkeys(filter(None, map(self._at, names))))
            or [field for field in self.fields if folded(field_name(field.path)) in loose]
            or self.at_most_one(
                [field for field in self.fields if folded(field.path[-1]) in loose], _flag(option)
            )
        )
        if not found and not self.reading.get("fields_optional"):
            raise self.question(f"has no field {' or '.join(map(repr, names))}", _flag(option), MissingField)
        return found

    def _at(self, name: str) -> SampledField | None:
        """The field with this path, which may pick items of lists by number, or end inside a turn."""
        keys = name.split(".")
        if name not in self._by_name and keys[0] in self._top_keys:
            turns = self._by_name.get(".".join(keys[:-1]))
            if turns and turns.has_turns and keys[-1] in CONTENT_KEYS:
                return turns
            path = tuple(keys)
            values = column_of(self.records, path) if len(keys) > 1 else []
            if any(value is not None and not isinstance(value, dict) for value in flattened(values)):
                self._by_name[name] = SampledField(path, values, in_list=True)
        return self._by_name.get(name)


def _flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def _listed(fields: list[SampledField]) -> str:
    return ", ".join(repr(field_name(field.path)[:80]) for field in fields[:40]) + ", ..." * (
        len(fields) > 40
    )
