"""Choosing a file's layout from its first records: by the names that the user gave, or by the usual ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.documents import Role
from selfrep_sa.corpus.layouts.fields import Field
from selfrep_sa.corpus.layouts.finding import FieldFinder, is_restricted, without_inputs
from selfrep_sa.corpus.layouts.known import KNOWN_LAYOUTS
from selfrep_sa.corpus.layouts.names import INPUT_KINDS, SUMMARY_KINDS, TARGET_KINDS, folded
from selfrep_sa.corpus.layouts.places import Layout, Purpose, TextField, TurnsAs
from selfrep_sa.corpus.layouts.sample import SampledField
from selfrep_sa.corpus.layouts.turns import holds_turns
from selfrep_sa.corpus.options import NO_FIELD, Lists, ReadOptions

MAX_METADATA_FIELDS = 32
_MAX_MEASUREMENTS = 2

Fields = list[SampledField]


class _NoAnswers(InputError):
    """A file that should hold outputs has only inputs."""


def choose_layout(name: str, sample: Sequence[Any], reading: ReadOptions, purpose: Purpose) -> Layout:
    """Decide what to read from each record of the file `name`, given its first records.

    Raises:
        InputError: If a named field is missing, or several fields could be meant. It lists the fields.
    """
    if purpose == "pairs":
        try:
            return choose_layout(name, sample, reading, "summaries")
        except _NoAnswers:
            return choose_layout(name, sample, reading, "inputs")
    if any(isinstance(record, dict) for record in sample):
        return _Chooser(FieldFinder(name, sample, reading), purpose).layout()
    if reading.get("input_id") not in (None, NO_FIELD) and not reading.get("fields_optional"):
        raise InputError(f"{name} has no fields, so none can be the --input-id; give --inputs instead")
    if any(map(holds_turns, sample)):
        return Layout("chat", (TextField((), "target", turns="prompt" if purpose == "inputs" else "chat"),))
    return Layout("text", (TextField((), "text", reading.get("lists")),))


class _Chooser:
    """Gives roles to the fields of one file, by the row of `KNOWN_LAYOUTS` that fits it.

    The *mains* are the fields that the file is about: its targets, or else its texts. They are chosen first,
    and the inputs are then chosen to go with them.
    """

    def __init__(self, finder: FieldFinder, purpose: Purpose):
        self.finder = finder
        self.reading = finder.reading
        self.purpose = purpose
        self.row = next(row for row in KNOWN_LAYOUTS if not row.marks or finder.has(row.marks))
        self.named_inputs = finder.named_inputs()
        self.named = None if purpose == "inputs" else finder.named("field")
        self.turns = finder.select("<turns>")
        self.reads_all_prose = purpose == "corpus" and not is_restricted(self.reading)

    def layout(self) -> Layout:
        finder = self.finder
        chosen = self._input_fields() if self.purpose == "inputs" else self._text_fields()
        id = finder.id(self.row.id)
        input_id = finder.named("input_id") if self.purpose in ("summaries", "references") else None
        taken = {field.path for field in chosen}
        others = [field for field in finder.fields if field.path not in taken and field is not id]
        # A layout may take its text from inside a list that also looks like turns.
        entered = {path[:depth] for path in taken for depth in range(len(path))}
        prose = [f for f in others if f.is_searched and not (f.has_turns and f.path in entered)]
        references = [f for f in finder.select(self.row.references) if f in others and f.words > 1]
        return Layout(
            name=self.row.name,
            text_fields=(*chosen, *(field.as_side_text for field in prose if self.reads_all_prose)),
            id=id.path if id else None,
            input_id=input_id.path if input_id else None,
            metadata=_metadata(others),
            negative_label=finder.boolean(self.row.negative_label),
            references=references[0].path if len(references) == 1 else None,
            left_out=tuple(field.path for field in prose if not self.reads_all_prose),
            known=frozenset(field.path for field in finder.fields),
        )

    def _input_fields(self) -> list[TextField]:
        """Whatever the file holds that a model could have been given."""
        found = self.named_inputs or self._inputs([], self.turns[:1]) + self.turns[:1]
        return [_as_input(field) for field in found or [self._lone_text("--input-field")]]

    def _text_fields(self) -> list[TextField]:
        """The inputs, then the mains, then any rejected answers."""
        mains = self._mains()
        inputs = self.named_inputs
        named_an_input = self.named in mains and self._role(mains[0]) == "input"
        if not without_inputs(self.reading) and not named_an_input:
            inputs = (inputs or self._inputs(mains, self.turns)) + self._prompts(mains)
        chosen = [_as_input(field) for field in dict.fromkeys(inputs) if field not in mains]
        chosen += [self._main(field, has_inputs=bool(chosen)) for field in mains]
        rejected = [
            f for f in self.finder.select(self.row.rejected) if self.reads_all_prose and f not in mains
        ]
        return chosen + [replace(self._main(field, has_inputs=True), rejected=True) for field in rejected]

    def _prompts(self, mains: Fields) -> Fields:
        """The conversations that lead up to an answer in another field."""
        if not any(self._role(field) == "target" and not self._is_chat(field) for field in mains):
            return []
        if self.purpose != "corpus" and any(field.has_turns and field.starts_with_prompt for field in mains):
            return []  # The answer brings its own copy of the prompt.
        return [field for field in self.turns if field not in mains and field.kind not in TARGET_KINDS]

    def _mains(self) -> Fields:
        """Only a corpus may have more than one, or none."""
        references = [f for f in self.finder.select(self.row.references) if self._is_answer(f)]
        if self.purpose == "references" and len(references) == 1:
            return references
        if self.named:
            return [self.named]
        chats = [field for field in self.turns if self._is_chat(field)] if self.row.name == "chat" else []
        targets = self._targets(chats, references)
        if targets and not any(field.ends_with_answer for field in chats):
            chats = []  # They are the prompts of those targets.
        if self.purpose == "corpus":
            return self.finder.at_most_one(targets, "--field") + chats or self._texts()
        if self.row.several_outputs and not targets:
            raise self.finder.question(f"is {self.row.name} output without generated text", "--field")
        return self.finder.at_most_one(chats + targets, "--field") or [self._lone_text("--field")]

    def _targets(self, chats: Fields, references: Fields) -> Fields:
        """The fields outside any chat that could be the targets."""
        targets = [field for field in self.finder.select(self.row.targets) if self._is_answer(field)]
        if any(field.ends_with_answer for field in chats):
            targets = [field for field in targets if field.is_prose and not self.finder.copies(field, chats)]
        generated = [field for field in targets if field not in references]
        if self.purpose == "references":
            targets = [f for f in targets if f.kind not in ("generated", "response")] or targets
        elif len(generated) == 1 and generated[0].kind != "summary":
            targets = generated
        return [field for field in targets if field.words > 1] or targets

    def _is_chat(self, field: SampledField) -> bool:
        return field.has_turns and field.kind not in TARGET_KINDS and field not in self.named_inputs

    def _is_answer(self, field: SampledField) -> bool:
        """Beside a `text`, a field with an answer's name and no sentences is a label or a code."""
        if field in self.named_inputs:
            return False
        beside_text = any(text.is_prose for text in self.finder.select("<text>"))
        if not beside_text or field.has_turns or field.is_blank or self.row.several_outputs:
            return True
        return field.is_prose or (field.kind in SUMMARY_KINDS and field.words > 1 and not _is_ref(field))

    def _inputs(self, mains: Fields, conversations: Fields) -> Fields:
        """The fields with the name of an input that do hold one, besides any conversations."""
        found = [
            field
            for field in self.finder.select(self.row.inputs)
            if field not in mains and not field.has_turns
            if not self._is_label(field, mains) and not self.finder.copies(field, conversations)
        ]
        if mains and all(self._role(field) == "text" for field in mains):
            return [field for field in found if field.kind != "text" and field.is_prose]
        # Many sets also have the whole example, ready to train on, as `text`.
        whole = [f for f in found if f.kind == "text" and (conversations or self.finder.joins(f, found))]
        found = [field for field in found if field not in whole]
        if conversations or any(field.words > 1 for field in found):
            return [f for f in found if f.words > 1 or f.is_blank or folded(f.path[-1]) == "input"]
        return found

    def _is_label(self, field: SampledField, mains: Fields) -> bool:
        """`source` may name an outlet, `user` a person and `system` a model. Those are no inputs."""
        if field.kind == "system":
            return field.words <= 2 and not field.is_blank
        if field.is_prose:
            return False
        name = folded(field.path[-1])
        if name == "source":
            return not any(folded(main.path[-1]) == "target" for main in mains)
        return name == "user" or (field.kind == "prompt" and self.row.name == "table")

    def _texts(self) -> Fields:
        """What a corpus without targets is about. Its other prose is side text."""
        texts = [field for field in self.finder.select("<text>") if field not in self.named_inputs]
        if texts:
            return [field for field in texts if field.is_prose] or texts
        prose = [field for field in self.finder.select("<other>") if field.is_prose]
        prose = [field for field in prose if field not in self.named_inputs]
        if prose or self.named_inputs or (not without_inputs(self.reading) and self._inputs([], [])):
            return prose
        return [self._lone_text("--field")]

    def _lone_text(self, flag: str) -> SampledField:
        """The one field that can be meant in a file without the usual names."""

        def select(selectors: str) -> Fields:
            return [field for field in self.finder.select(selectors) if field not in self.named_inputs]

        inputs = select("<input> <prompt>")
        usual = select("<text>") or inputs + select("<other>")
        found = [field for field in usual if field.is_prose] or usual
        found = found or select("<summary> <generated> <reference> <title>")
        if found and set(found) <= set(inputs) and self.purpose in ("summaries", "references"):
            raise self.finder.question("has inputs, but no field of summaries or answers", flag, _NoAnswers)
        if len(found) != 1:
            cause = "has several fields that could be meant" if found else "has no usual text field"
            raise self.finder.question(cause, flag)
        return found[0]

    def _role(self, field: SampledField) -> Role:
        if field.has_turns or field.kind in TARGET_KINDS or field in self.finder.select(self.row.targets):
            return "target"
        if field.kind in INPUT_KINDS or field in self.named_inputs:
            return "input"
        if self.named_inputs:
            return "target"
        if field is not self.named:
            return "text"
        if field.kind == "text" and any(map(self._is_answer, self.finder.select(self.row.targets))):
            return "input"
        return "target" if self.turns else "text"

    def _main(self, field: SampledField, has_inputs: bool) -> TextField:
        role = self._role(field)
        if role == "text" and has_inputs and (self.purpose != "corpus" or field is self.named):
            role = "target"
        turns: TurnsAs | None = None
        if field.has_turns:
            turns = "chat" if self._is_chat(field) else "answer"
        return TextField(field.path, role, self._lists(field, role), turns)

    def _lists(self, field: SampledField, role: Role) -> Lists | None:
        """None makes a list of several items an error, which asks the user."""
        if role == "input":
            return "join"
        if given := self.reading.get("lists"):
            return given
        if role == "target":
            return "each" if self.row.several_outputs or self.turns or field.in_list else None
        unnamed = field.kind != "text" and field is not self.named
        return "join" if self.purpose == "corpus" and (unnamed or field.in_list) else None


def _as_input(field: SampledField) -> TextField:
    return TextField(field.path, "input", turns="prompt" if field.has_turns else None)


def _metadata(fields: Fields) -> tuple[Field, ...]:
    """The short fields. A table of features would take longer to read than its text, so there are limits."""
    short = [field for field in fields if field.is_short and field.path[-1]]
    surplus = [field for field in short if field.is_measurement][_MAX_MEASUREMENTS:]
    return tuple(field.path for field in short if field not in surplus)[:MAX_METADATA_FIELDS]


def _is_ref(field: SampledField) -> bool:
    """Such a field often holds a citation or an order number."""
    return folded(field.path[-1]) in ("ref", "refs", "reference", "references")
