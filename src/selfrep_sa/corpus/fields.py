"""Choosing the fields of a table: by the user's names, or by the usual ones."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.progress import notes
from selfrep_sa.corpus.cells import as_text, is_list
from selfrep_sa.corpus.documents import Role
from selfrep_sa.corpus.options import NO_FIELD, ReadOptions

Field = tuple[str, ...]
"""The keys that lead to a value. No keys: the record is itself the value."""

Purpose = Literal["corpus", "summaries", "references", "inputs"]
Kind = Literal["generated", "reference", "summary", "input", "text", "id", "metadata", "other"]

_WORDS: dict[Kind, str] = {
    "generated": "generated generation prediction predicted pred hypothesis hypo output candidate decoded",
    "reference": "reference ref gold target tgt highlight",
    "summary": "summary summarie abstract tldr",
    "input": "article document doc source src dialogue dialog input transcript",
    "text": "text content body",
    "metadata": "title headline url link author date topic category label split prompt instruction",
}
_KINDS = {
    form: kind for kind, words in _WORDS.items() for word in words.split() for form in (word, f"{word}s")
}
_SUMMARIES: tuple[Kind, ...] = ("generated", "reference", "summary")
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d(e[-+]?\d+)?\s*", re.IGNORECASE)
_MAX_DEPTH = 4


@dataclass(frozen=True)
class Layout:
    """What to read from each record. An input comes before its summary."""

    texts: tuple[tuple[Field, Role], ...]
    id: Field | None = None
    input_id: Field | None = None

    @property
    def fields(self) -> list[Field]:
        wanted = [*(field for field, _ in self.texts), self.id, self.input_id]
        return list(dict.fromkeys(field for field in wanted if field is not None))


def field_name(field: Field) -> str:
    return ".".join(field) or "text"


def kind_of(name: str) -> Kind:
    """What a field of this name usually holds."""
    words = _words(name)
    if words and words[-1] in ("id", "uid", "uuid", "guid", "docid"):
        return "id"
    telling = [word for word in words if word not in ("text", "model", "system")] or words
    if len(telling) == 1 or (len(telling) == 2 and _KINDS.get(telling[1]) == "summary"):
        kind = _KINDS.get(telling[0], "other")
        if len(telling) == 1 or kind in _SUMMARIES:
            return kind
    return "summary" if "summary" in words else "other"


def is_field_name(name: str, reading: ReadOptions) -> bool:
    """Whether this is a name that the user gave, or a usual one for a text or an id."""
    given = [*_names(reading.get("field")), *_names(reading.get("input_field"))]
    usual = len(name) < 40 and len(_words(name)) < 3 and kind_of(name) not in ("other", "metadata")
    return usual or _folded(name) in map(_folded, given)


def choose_layout(name: str, sample: Sequence[Any], reading: ReadOptions, purpose: Purpose) -> Layout:
    """Decide from a table's first records. Records that are not objects have no fields to name."""
    records = [record for record in sample if isinstance(record, dict)]
    if not records:
        if reading.get("input_id") not in (None, NO_FIELD) and not reading.get("fields_optional"):
            raise InputError(f"{name} has no fields, so none can be the --input-id; give --inputs instead")
        return Layout((((), "text"),))
    table = _Fields(name, records, reading)
    input_id = table.named("input_id") if purpose in ("summaries", "references") else None
    return Layout(table.texts(purpose), table.id(), input_id)


class _Fields:
    def __init__(self, name: str, records: list[dict[str, Any]], reading: ReadOptions):
        self.name = name
        self.reading = reading
        self.values: dict[Field, list[Any]] = {}
        for record in records:
            for field, value in _leaves(record, ()):
                self.values.setdefault(field, []).append(value)
        self.kinds = {field: _kind_of_field(field) for field in self.values}

    def texts(self, purpose: Purpose) -> tuple[tuple[Field, Role], ...]:
        named_input = self.named("input_field")
        if purpose == "inputs":
            return ((named_input or self._input(None) or self._lone_text(None, "--input-field"), "input"),)
        references = self._of_kind("reference") if purpose == "references" else []
        main = references[0] if len(references) == 1 else self.named("field")
        main = main or self._summary(purpose, named_input)
        if main is None and purpose == "corpus":
            return self._without_summary(named_input)
        main = main or self._lone_text(named_input, "--field")
        role = self._role(main, named_input)
        if role == "input" and purpose != "corpus" and main != self.named("field"):
            notes.warning(f"{self.name} has no summary field, so {_listed([main])} is read in its place.")
        source = named_input if role == "input" else named_input or self._input(main)
        if source is None or source == main:
            return ((main, role),)
        return ((source, "input"), (main, "target"))

    def id(self) -> Field | None:
        if self.reading.get("id_field") == NO_FIELD:
            return None
        ids = [field for field, kind in self.kinds.items() if kind == "id"]
        ids.sort(key=lambda field: (len(field), _folded(field[-1]) != "id", -self._distinct(field)))
        return self.named("id_field") or next(iter(ids), None)

    def named(self, option: Literal["field", "input_field", "id_field", "input_id"]) -> Field | None:
        """The field that an option names: as written, else in any letter case, else as the end of a path."""
        names = _names(self.reading.get(option))
        if not names or (names == [NO_FIELD] and option != "field"):
            return None
        flag = f"--{option.replace('_', '-')}"
        folded = [*map(_folded, names)]
        found = (
            [field for field in self.values if field_name(field) in names]
            or [field for field in self.values if _folded(field_name(field)) in folded]
            or [field for field in self.values if _folded(field[-1]) in folded]
        )
        if not found and not self.reading.get("fields_optional"):
            raise self._ask(f"has no field {' or '.join(map(repr, names))}", flag)
        return self._only(found, flag)

    def _summary(self, purpose: Purpose, named_input: Field | None) -> Field | None:
        found = [field for field in self._of_kind(*_SUMMARIES) if field != named_input]
        generated = [field for field in found if self.kinds[field] == "generated"]
        others = [field for field in found if field not in generated]
        if purpose == "references":
            found = others or found
        elif len(generated) == 1 and others and all(self.kinds[field] == "reference" for field in others):
            notes.info(
                f"{self.name}: reading {_listed(generated)}, not {_listed(others)}; --field changes that."
            )
            found = generated
        return self._only(found, "--field")

    def _input(self, main: Field | None) -> Field | None:
        if _names(self.reading.get("input_field")) == [NO_FIELD]:
            return None
        found = [f for f in self._of_kind("input", "text") if f != main and not self._is_outlet(f, main)]
        return self._only([field for field in found if self._is_prose(field)] or found, "--input-field")

    def _without_summary(self, named_input: Field | None) -> tuple[tuple[Field, Role], ...]:
        if named_input:
            texts = [field for field in self._of_kind("text") if field != named_input]
            if len(texts) == 1:
                return ((named_input, "input"), (texts[0], "target"))
        main = named_input or self._lone_text(None, "--field")
        role = self._role(main, named_input)
        if role == "input" and not named_input and any(map(self._is_prose, self._of_kind("other"))):
            raise self._ask(
                f"has inputs in {_listed([main])}, but no usual name for their summaries", "--field"
            )
        return ((main, role),)

    def _lone_text(self, taken: Field | None, flag: str) -> Field:
        usual = [field for field in self._of_kind("text", "input") if field != taken]
        others = [field for field in self._of_kind("other") if field != taken]
        if flag == "--field" and not self._of_kind("text") and any(map(self._is_prose, others)):
            usual += others
        found = [field for field in usual if self._is_prose(field)] or usual or others
        found = found or [f for f, kind in self.kinds.items() if kind in ("text", *_SUMMARIES) and f != taken]
        found = found or [f for f in self._of_kind("metadata") if len(self.values) == 1]
        if len(found) != 1:
            raise self._ask(
                "has several fields that could be meant" if found else "has no usual text field", flag
            )
        return found[0]

    def _role(self, field: Field, named_input: Field | None) -> Role:
        kind = self.kinds[field]
        if kind in _SUMMARIES:
            return "target"
        beside_summary = kind == "text" and not named_input and self._of_kind(*_SUMMARIES)
        return "input" if kind == "input" or field == named_input or beside_summary else "text"

    def _of_kind(self, *kinds: Kind) -> list[Field]:
        """Those that hold text, at the shallowest depth that has any. Unnamed columns are row numbers."""
        found = [f for f, kind in self.kinds.items() if kind in kinds and f[-1] and self._holds_text(f)]
        return [field for field in found if len(field) == min(map(len, found))]

    def _strings(self, field: Field) -> Iterator[str]:
        for value in self.values[field]:
            while is_list(value) and len(value):
                value = next((item for item in value if is_list(item) or item), None)
            if isinstance(value, bytes):
                value = value[:200].decode(errors="ignore")
            if isinstance(value, str) and value:
                yield value[:200]

    def _holds_text(self, field: Field) -> bool:
        if all(map(_is_missing, self.values[field])):
            return self.kinds[field] != "other"
        return any(not _NUMBER.fullmatch(string) for string in self._strings(field))

    def _is_prose(self, field: Field) -> bool:
        return any(s.count(" ") > 4 or (len(s) > 20 and not s.isascii()) for s in self._strings(field))

    def _is_outlet(self, field: Field, main: Field | None) -> bool:
        """`source` also names where a text is from. Taken for the input, it would merge all of an outlet."""
        paired = main is not None and self.kinds[main] == "reference" and _folded(main[-1]) == "target"
        outlet = _folded(field[-1]) == "source" and not paired and not self._is_prose(field)
        if outlet and main and self.kinds[main] in _SUMMARIES:
            notes.info(
                f"{self.name}: {_listed([field])} looks like a label; --input-field makes it the input."
            )
        return outlet

    def _distinct(self, field: Field) -> int:
        return len(set(map(str, self.values[field])))

    def _only(self, found: list[Field], flag: str) -> Field | None:
        if len(found) > 1:
            raise self._ask(f"has several fields that could be meant ({_listed(found)})", flag)
        return found[0] if found else None

    def _ask(self, cause: str, flag: str) -> InputError:
        fields = _listed([field for field in self.values if field[-1]])
        return InputError(f"{self.name} {cause}; name one with {flag}. Its fields are: {fields or 'none'}")


def _is_missing(value: Any) -> bool:
    return not len(value) if is_list(value) else not isinstance(value, bytes) and not as_text(value)


def _leaves(record: dict[str, Any], above: Field) -> Iterator[tuple[Field, Any]]:
    for key, value in record.items():
        if not isinstance(value, dict):
            yield (*above, key), value
        elif len(above) < _MAX_DEPTH:
            yield from _leaves(value, (*above, key))


def _kind_of_field(field: Field) -> Kind:
    kind = kind_of(field[-1])
    # `summary.text` is a summary.
    return kind_of(field[-2]) if kind == "text" and len(field) > 1 and kind_of(field[-2]) != "other" else kind


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def _folded(name: str) -> str:
    return "".join(_words(name)) or name


def _names(option: str | Sequence[str] | None) -> list[str]:
    return [option] if isinstance(option, str) else list(option or ())


def _listed(fields: list[Field]) -> str:
    return ", ".join(repr(field_name(field)[:60]) for field in fields[:40]) + ", ..." * (len(fields) > 40)
