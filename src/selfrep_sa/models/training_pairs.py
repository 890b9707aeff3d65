"""What a model is asked and what it should answer, read from a corpus of any layout."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.progress import notes
from selfrep_sa.corpus.conversations import Conversation, Message, conversations
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.sources import Corpus, Source, open_sources
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.models.chats import Chat, message_text

ModelInput = str | Chat
"""A document, which the model is told to summarize, or a conversation, which says itself what to do."""


def input_text(asked: ModelInput) -> str:
    return asked if isinstance(asked, str) else asked.text


def any_instructed(inputs: Iterable[ModelInput]) -> bool:
    return any(isinstance(asked, Chat) for asked in inputs)


def input_key(asked: ModelInput) -> str:
    """Equal for equal inputs."""
    return asked if isinstance(asked, str) else asked.key


@dataclass(frozen=True, eq=False)
class ModelRecord:
    """One record, with every answer in it that can be learned."""

    id: str
    asked: ModelInput
    """What precedes its last answer; if it ends with none, all of it."""
    reference: str
    pairs: list[tuple[ModelInput, Message]]
    rejected: bool


@dataclass(frozen=True, eq=False)
class ModelData:
    """Every record of a corpus, blank ones too."""

    name: str
    files: list[Path]
    records: list[ModelRecord]
    read: WhatWasRead

    @property
    def references(self) -> list[str] | None:
        references = [record.reference for record in self.records]
        return references if any(references) else None

    def pairs(self) -> tuple[list[ModelInput], list[Message]]:
        """Inputs and answers to learn from: those in which neither is blank, and that are not rejected."""
        pairs = [pair for record in self.records if not record.rejected for pair in record.pairs]
        if not any(record.pairs for record in self.records):
            raise InputError(
                f"{self.name} has no targets to learn from; name their field with --field, "
                "or give parallel files as input=FILE target=FILE"
            )
        whole = [pair for pair in pairs if input_text(pair[0]).strip() and message_text(pair[1]).strip()]
        if not whole:
            raise InputError(f"{self.name} has no record with both an input and a target; check the fields")
        if len(whole) < len(pairs):
            notes.warning(f"Records skipped for a blank input or target: {len(pairs) - len(whole):,}.")
        if rejected := sum(record.rejected for record in self.records):
            notes.info(f"Records skipped for a negative label: {rejected:,}.")
        return [asked for asked, _ in whole], [answer for _, answer in whole]


def read_model_data(corpus: Corpus, reading: ReadOptions | None = None) -> ModelData:
    """Read a corpus for `generate` or `finetune`. A record without an id gets its number."""
    sources = open_sources(corpus, reading)
    name = ", ".join(source.name for source in sources[:3]) + ", ..." * (len(sources) > 3)
    records = [record for source in sources for record in _records(source, len(sources) > 1)]
    if not any(input_text(record.asked).strip() for record in records):
        raise InputError(
            f"{name} has no text to summarize; check the file, or name a field with --input-field"
        )
    files = [path for source in sources for path in source.paths]
    return ModelData(name, files, records, WhatWasRead.merged(source.read for source in sources))


def _records(source: Source, one_of_several: bool) -> Iterator[ModelRecord]:
    listed = list(conversations(source))
    instructs = source.read.layout not in ("text", "table")
    for number, group in groupby(listed, lambda conversation: conversation.record):
        first, *alternatives = group
        pairs = [(_before(c, k, instructs), c.messages[k]) for c in (first, *alternatives) for k in c.answers]
        answered = len(first.messages) - 1 in first.answers
        asked = _before(first, len(first.messages) - answered, instructs)
        reference = message_text(first.messages[-1]) if answered and not first.rejected else ""
        id = first.id or f"{source.name}:" * one_of_several + str(number)
        yield ModelRecord(id, asked, reference, pairs, first.rejected)


def _before(conversation: Conversation, place: int, instructs: bool) -> ModelInput:
    chat = Chat(conversation.messages[:place], conversation.tools)
    return chat if instructs else chat.text
