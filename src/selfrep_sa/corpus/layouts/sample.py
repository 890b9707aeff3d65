"""What a file's first records show of its fields."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from selfrep_sa.base.threads import cached_property
from selfrep_sa.corpus.layouts.cells import PROSE_WORDS, as_text, texts_of, word_counts
from selfrep_sa.corpus.layouts.fields import Field, flattened, is_list
from selfrep_sa.corpus.layouts.names import TARGET_KINDS, Kind, folded, kind_of, kind_of_field
from selfrep_sa.corpus.layouts.places import TextField
from selfrep_sa.corpus.layouts.turns import Turn, decoded, holds_turns, turns_of

MAX_METADATA_CHARACTERS = 200

_MAX_DEPTH = 6
_MAX_MEMBERS = 64
"""An object with more distinct keys than this is keyed by data, such as ids, and its keys are no fields."""
_LOOKED_AT_CHARACTERS = 300
_LOOKED_AT_STRINGS = 600
_LOOKED_AT_OBJECTS = 50
_MAX_CATEGORIES = 50
_SCALAR_TYPES = {str, int, float, bool, type(None)}
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d(e[-+]?\d+)?\s*", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class SampledField:
    """A field and its values in the sampled records."""

    path: Field
    values: Sequence[Any]
    in_list: bool = False
    """Whether the path steps through a list."""
    has_turns: bool = False

    @cached_property
    def kind(self) -> Kind:
        kind = kind_of_field(self.path)
        # Such as "bbcid" and "pmid", but not "valid" or "covid", which hold no distinct codes.
        if kind == "other" and self.path[-1].lower().endswith("id") and self.is_scalar and self.words <= 1:
            codes = {as_text(value) for value in self.values} - {""}
            if codes - {"0", "1"} and all(re.search(r"\d", code) for code in codes):
                return "id"
        return kind

    @cached_property
    def strings(self) -> list[str]:
        """The starts of the strings that are not empty."""
        values = flattened(self.values)
        if not any(issubclass(kind, str | bytes | dict) for kind in set(map(type, values))):
            return []
        found = []
        most = _LOOKED_AT_OBJECTS if isinstance(values[0], dict) else _LOOKED_AT_STRINGS
        for value in values[:: len(values) // most + 1]:
            if not isinstance(value, str):
                value = (
                    _start_of_text(value)
                    if isinstance(value, bytes)
                    else as_text(value) * isinstance(value, dict)
                )
            if value:
                found.append(value[:_LOOKED_AT_CHARACTERS])
        return found

    @cached_property
    def words(self) -> int:
        """The most words in the start of any value."""
        few = self.strings[:3]
        if (most := max((len(string.split()) for string in few), default=0)) >= PROSE_WORDS:
            return most
        return int(word_counts(texts_of(self.strings)).max(initial=0))

    @property
    def is_prose(self) -> bool:
        return self.words >= PROSE_WORDS

    @property
    def is_searched(self) -> bool:
        """Whether a search must not miss it. Dates, links and names of authors are no text."""
        phrases = not self.is_scalar and not self.in_list and self.words > 1
        return self.has_turns or ((self.is_prose or phrases) and self.kind != "metadata")

    @property
    def as_side_text(self) -> TextField:
        return TextField(self.path, "text", turns="chat" if self.has_turns else None, side=True)

    @cached_property
    def is_blank(self) -> bool:
        return not any(isinstance(value, bytes) or as_text(value) for value in flattened(self.values))

    @cached_property
    def holds_text(self) -> bool:
        """Whether it holds more than numbers. A field that is blank so far is trusted for its name."""
        if any(not _NUMBER.fullmatch(string) for string in self.strings):
            return True
        return self.kind != "other" and self.is_blank

    @property
    def holds_scores(self) -> bool:
        """Whether it holds only numbers and truth values, as the results of a multiple-choice test do."""
        scores = (_NUMBER.fullmatch(string) or string in ("True", "False") for string in self.strings)
        return not self.is_blank and all(scores)

    @cached_property
    def is_scalar(self) -> bool:
        if set(map(type, self.values)) <= _SCALAR_TYPES:
            return not self.in_list and not self.has_turns
        nested = ((is_list(value) and len(value)) or isinstance(value, dict | bytes) for value in self.values)
        return not self.in_list and not self.has_turns and not any(nested)

    @property
    def is_short(self) -> bool:
        return self.is_scalar and max(map(len, self.strings), default=0) <= MAX_METADATA_CHARACTERS

    @property
    def is_measurement(self) -> bool:
        """Whether it holds many different fractions, as a quality score does, and so forms no groups."""
        fractions = {
            value
            for value in self.values
            if isinstance(value, float) or (isinstance(value, str) and "." in value)
        }
        return len(fractions) > _MAX_CATEGORIES and not self.holds_text

    @cached_property
    def conversations(self) -> list[list[Turn]]:
        return [turns for value in self.values[:_LOOKED_AT_OBJECTS] if (turns := turns_of(decoded(value)))]

    @property
    def ends_with_answer(self) -> bool:
        """Whether the assistant has the last word in most of the conversations."""
        answered = sum(turns[-1].speaker == "assistant" for turns in self.conversations)
        return 2 * answered >= len(self.conversations)

    @property
    def starts_with_prompt(self) -> bool:
        return any(turns[0].speaker in ("user", "system") for turns in self.conversations)

    @property
    def id_rank(self) -> tuple[int, bool, int]:
        """Lowest for the likeliest id: shallow, named just "id", and with the most distinct values."""
        return len(self.path), folded(self.path[-1]) != "id", -len(set(map(str, self.values)))


def sampled_fields(records: Sequence[Any]) -> list[SampledField]:
    """The fields of records that are objects, in order of first appearance."""
    return list(_members([record for record in records if isinstance(record, dict)], (), False))


def _members(objects: list[dict[str, Any]], above: Field, in_list: bool) -> Iterator[SampledField]:
    for key in dict.fromkeys(chain.from_iterable(objects)):
        if not isinstance(key, str):
            continue
        path, values = (*above, key), [each[key] for each in objects if key in each]
        if not in_list and _are_turns(key, values):
            yield SampledField(path, values, has_turns=True)
            continue
        items = flattened(values)
        nested = any(issubclass(kind, dict) for kind in set(map(type, items)))
        inner = [item for item in items if isinstance(item, dict)] if nested else []
        keys = set(chain.from_iterable(inner))
        if not inner or kind_of(key) == "system" or len(keys) > _MAX_MEMBERS or len(path) == _MAX_DEPTH:
            yield SampledField(path, values, in_list)
            continue
        if others := [item for item in items if item is not None and not isinstance(item, dict)]:
            yield SampledField(path, others, in_list)
        yield from _members(inner, path, in_list or items is not values)


def _are_turns(key: str, values: list[Any]) -> bool:
    """A single message counts only under a name for an answer; elsewhere its `content` is a plain field."""
    lone = kind_of(key) in TARGET_KINDS
    filled = (
        value for value in values if value is not None and (not isinstance(value, str) or value[:1] in "[{")
    )
    values = list(islice(filled, _LOOKED_AT_OBJECTS))
    return any((lone or is_list(value)) and holds_turns(value) for value in map(decoded, values))


def _start_of_text(value: bytes) -> str:
    """Nothing for the bytes of an image or a sound."""
    start = value[:_LOOKED_AT_CHARACTERS].decode(errors="replace")
    return "" if "\0" in start or "\ufffd" in start[:-1] else start.rstrip("\ufffd")
