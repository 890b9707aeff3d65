"""What the name of a field says about its contents."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from selfrep_sa.corpus.layouts.fields import Field
from selfrep_sa.corpus.options import ReadOptions

Kind = Literal[
    "generated", "reference", "summary", "response", "answer", "chosen", "rejected",
    "input", "prompt", "system", "text", "id", "title", "metadata", "other",
]  # fmt: skip

_WORDS: dict[Kind, str] = {
    "generated": "generated generation prediction predicted predict pred hypothesis hypo output candidate "
    "decoded",
    "reference": "reference ref gold target tgt highlight",
    "summary": "summary summarie abstract tldr",
    "response": "response completion reply assistant",
    "answer": "answer solution",
    "chosen": "chosen",
    "rejected": "rejected",
    "input": "article document doc source src dialogue dialog input transcript",
    "prompt": "instruction prompt question context mr query problem user",
    "system": "system tool function",
    "text": "text content body",
    "title": "title headline topic category label",
    "metadata": "url link author date time timestamp split",
}
_KINDS = {
    form: kind for kind, words in _WORDS.items() for word in words.split() for form in (word, f"{word}s")
}
_ID_WORDS = ("id", "uid", "uuid", "guid", "docid")
_NOT_A_RECORD = {"worker", "annotator", "rater", "judge", "user", "author", "model", "system"}
"""An id named after one of these identifies who wrote or rated a record, and not the record."""

SUMMARY_KINDS: tuple[Kind, ...] = ("generated", "reference", "summary")
TARGET_KINDS: tuple[Kind, ...] = (*SUMMARY_KINDS, "response", "answer", "chosen", "rejected")
INPUT_KINDS: tuple[Kind, ...] = ("input", "prompt", "system")

OWN_KEYS = ("id", "uid", "uuid", "guid")
"""The folded names of a key that tells a record from the others and says nothing else."""


@lru_cache(4096)
def kind_of(name: str) -> Kind:
    """What a field of this name usually holds."""
    words = words_of(name)
    if words and words[-1] in _ID_WORDS:
        return "metadata" if _NOT_A_RECORD & set(words) else "id"
    if words in (["system", "prompt"], ["system", "message"], ["system", "instruction"]):
        return "system"
    telling = [word for word in words if word not in ("text", "model", "system")] or words
    kinds = [_KINDS.get(word, "other") for word in telling]
    if len(kinds) == 1:
        return kinds[0]
    if len(kinds) == 2:
        # In "reference summary" and "response chosen", one word says whose text the other is.
        for noun, owner in (kinds, kinds[::-1]):
            if noun in ("summary", "response", "answer") and owner in TARGET_KINDS[:2] + TARGET_KINDS[-2:]:
                return owner
    return "summary" if "summary" in words else "other"


def kind_of_field(field: Field) -> Kind:
    """The kind of a field's last key. A bare "text" takes the kind above it: `summary.text` is a summary."""
    keys = [key for key in field if not key.isdecimal()] or ["text"]
    kind = kind_of(keys[-1])
    return kind_of(keys[-2]) if kind == "text" and len(keys) > 1 and kind_of(keys[-2]) != "other" else kind


def is_field_name(name: str, reading: ReadOptions) -> bool:
    """Whether this is a name that the user gave, or a usual one for a text or an id."""
    given = [*names_in(reading.get("field")), *names_in(reading.get("input_field"))]
    short = len(name) < 40 and len(words_of(name)) < 3
    usual = short and kind_of(name) not in ("other", "title", "metadata", "system")
    return usual or folded(name) in map(folded, given)


def words_of(name: str) -> list[str]:
    """The words of a name in snake case, camel case or with spaces, in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


@lru_cache(4096)
def folded(name: str) -> str:
    """The name without case, spaces or punctuation."""
    return "".join(words_of(name)) or name


def names_in(option: str | Sequence[str] | None) -> list[str]:
    """The names in an option that takes one or several."""
    return [option] if isinstance(option, str) else list(option or ())
