"""The documents whose repetition is being measured: one role of a corpus, or one system's summaries."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from selfrep_sa.base.arrays import I64, Bool, distinct
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.progress import notes
from selfrep_sa.base.threads import cached_property
from selfrep_sa.corpus.documents import ROLES, Documents, Role
from selfrep_sa.corpus.layouts.names import folded
from selfrep_sa.corpus.locations.folders import natural_order
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.sources import Corpus, open_sources
from selfrep_sa.corpus.summaries import SummarySet, fits_in_memory, read_summaries
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.index.index import Index
from selfrep_sa.index.loading import Indexable, existing_index
from selfrep_sa.scoring.novelty import supported_lengths
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.boundaries import blank
from selfrep_sa.text.tokenizers.rules import PAPER, WORDS, Tokenizer

MAX_GROUPS = 200
NO_VALUE = "(none)"

_SAMPLED_DOCUMENTS = 100
_SAMPLED_CHARACTERS = 500


@dataclass(frozen=True, eq=False)
class Collection:
    """Documents that are compared with each other. They are numbered from 0, without the blank ones.

    Attributes:
        name: A short name for tables.
        indexed_with: Gives their index for a tokenizer.
        documents: How many there are.
        blank_documents: How many blank ones were left out.
        text_bytes: The size of their text.
        holders: For each, a number that it shares with the others of the same input or conversation, which do
            not count as repeating it. None if each stands alone.
        inputs: The input of each, if they have inputs.
        read: What was read.
        take: Gives some of them, by their numbers, with their records and metadata.
    """

    name: str
    indexed_with: Callable[[Tokenizer], Index]
    documents: int
    blank_documents: int
    text_bytes: int
    holders: I64 | None
    inputs: Texts | None
    read: WhatWasRead
    take: Callable[[I64], Documents]

    @classmethod
    def load(
        cls,
        corpus: Indexable,
        inputs: Corpus | None = None,
        role: Role | None = None,
        reading: ReadOptions | None = None,
    ) -> Collection:
        """Files are read as summaries, with holders and inputs, unless a role is asked for."""
        index = existing_index(corpus)
        if index is None and role is None:
            return cls.of_summaries(read_summaries(corpus, inputs=inputs, reading=reading))  # type: ignore[arg-type]
        if inputs is not None:
            raise InputError("inputs go with files of summaries, not with an index or a --role")
        return cls.of_index(index or Index.of_sources(open_sources(corpus, reading), WORDS), role)  # type: ignore[arg-type]

    @classmethod
    def of_summaries(cls, summaries: SummarySet) -> Collection:
        """The summaries that are not blank. They are indexed when an index is first needed."""
        documents, inputs = summaries.documents, summaries.inputs
        kept = np.flatnonzero(~blank(documents.texts))
        if not len(kept):
            raise InputError(f"{documents.file} has no text: {len(documents):,} records, all blank")
        holders = summaries.holders[kept]
        return cls(
            summaries.name,
            lambda tokenizer: Index.of_batches(summaries.name, [(0, (documents,))], tokenizer),
            len(kept),
            len(documents) - len(kept),
            len(documents.texts.data),
            holders if np.bincount(holders).max() > 1 else None,
            inputs if inputs is None or len(kept) == len(inputs) else inputs.take(kept),
            summaries.read,
            lambda numbers: documents.take(kept[numbers]),
        )

    @classmethod
    def of_index(cls, index: Index, role: Role | None) -> Collection:
        """The documents of one role, by default the targets. Those of one record are one holder."""
        if role not in (None, *ROLES):
            raise InputError(f"there is no role {role!r}; choose {', '.join(ROLES)}")
        if not index.roles:
            raise InputError(f"{index.name} has no text")
        if role is None:
            role = _main_role(index)
        if role not in index.roles:
            raise InputError(f"{index.name} has the roles {', '.join(index.roles)}; choose one with --role")
        assert role
        part = index.only(role)
        text_bytes = sum(int(shard.text.offsets[-1]) for shard in part.shards)
        name = index.name if len(index.roles) == 1 else f"{index.name} ({role}s)"
        keys = part.records.keys()
        holders = np.unique(keys, return_inverse=True)[1] if (keys[1:] == keys[:-1]).any() else None
        take = partial(_documents_of, part, role)
        blanks = part.blanks.get(role, 0)
        whole = cls(
            name, part.retokenized, part.documents, blanks, text_bytes, holders, None, index.read, take
        )
        return whole._without(
            side_documents(part) | (part.records.rejected() & (index.read.layout == "preference"))
        )

    def _without(self, unwanted: Bool) -> Collection:
        """An index also holds side text and the rejected half of each pair, which a file's score omits."""
        if unwanted.all() or not unwanted.any():
            return self
        if not fits_in_memory(self.text_bytes):
            notes.warning(
                f"{self.name} is too large to set side text and rejected answers aside, so they count too; "
                "to leave them out, build the index with --field."
            )
            return self
        read = replace(self.read, left_out=(*self.read.left_out, "side text and rejected answers"))
        return replace(self.subset(np.flatnonzero(~unwanted), self.name), read=read)

    def grouped(self, by: str) -> dict[str, Collection]:
        """A collection for each value of a metadata field, in natural order and named by the value.

        Raises:
            InputError: If there is no such field, or it has too many values. The message lists the fields.
        """
        records = self.words.records
        field = metadata_field(records.metadata_names, by, self.name)
        members: dict[str, list[int]] = {}
        for document, value in enumerate(records.metadata(field)):
            members.setdefault(value.strip() or NO_VALUE, []).append(document)
            if len(members) > MAX_GROUPS:
                raise InputError(
                    f"{self.name}: {by!r} has over {MAX_GROUPS} values; group by a field with fewer"
                )
        return {
            value: self.subset(np.array(members[value]), value)
            for value in sorted(members, key=natural_order)
        }

    def subset(self, numbers: I64, name: str) -> Collection:
        """The documents with these numbers, in ascending order, as a collection of their own."""
        inputs = None if self.inputs is None else self.inputs.take(numbers)
        holders = np.unique(self.holders_of(numbers), return_inverse=True)[1]
        return Collection.of_summaries(SummarySet(name, self.take(numbers), inputs, holders, self.read))

    @cached_property
    def words(self) -> Index:
        return self.indexed_with(WORDS)

    @cached_property
    def paper(self) -> Index:
        return self.indexed_with(PAPER)

    @cached_property
    def is_unspaced(self) -> bool:
        """Whether the text is mostly in scripts without spaces, where a `paper` token is a whole sentence."""
        spread = np.arange(0, self.documents, self.documents // _SAMPLED_DOCUMENTS + 1)
        sample = Texts.of(text[:_SAMPLED_CHARACTERS] for text in self.take(spread).texts)
        mostly_three_bytes = 6 * np.count_nonzero(sample.data >= 0xE0) > len(sample.data)
        return bool(
            mostly_three_bytes and WORDS.cut(sample).lengths.sum() > 2 * PAPER.cut(sample).lengths.sum()
        )

    @property
    def headline(self) -> Index:
        """The index behind the figures that lead: `paper`'s, or `words`' where that cannot apply."""
        return self.words if self.is_unspaced else self.paper

    @cached_property
    def holder_count(self) -> int:
        return self.documents if self.holders is None else len(distinct(self.holders))

    @cached_property
    def support(self) -> I64 | None:
        """For each place in `words`, the length of the longest span from there that its own input has."""
        if self.inputs is None:
            return None
        return supported_lengths([shard.tokens for shard in self.words.shards], self.inputs)

    def holders_of(self, documents: I64) -> I64:
        """The holder of each of these documents."""
        return documents if self.holders is None else self.holders[documents]


def metadata_field(names: Sequence[str], by: str, corpus: str) -> str:
    """The one of the metadata fields that `--by` names: exactly, else in any case or by its last key."""
    loose = [name for name in names if folded(by) in (folded(name), folded(name.rpartition(".")[2]))]
    if by in names or len(loose) == 1:
        return by if by in names else loose[0]
    listed = ", ".join(map(repr, names))
    remedy = (
        f"name one of its short fields with --by: {listed}"
        if listed
        else "it has no short fields, so leave --by out"
    )
    raise InputError(f"{corpus} has no field {by!r} to group by; {remedy}")


def side_documents(index: Index) -> Bool:
    """Which documents of an index are side text: prose that was read only so that no search misses it."""
    found = [np.zeros(0, bool)]
    for shard in index.shards:
        side = [
            shard.role == "text" and origin.field in index.read.side_fields
            for origin in shard.catalog.origins
        ]
        found.append(np.array(side)[shard.catalog.origin_numbers])
    return np.concatenate(found)


def _main_role(index: Index) -> Role:
    """The targets; else the texts, unless they are only side text beside inputs."""
    read = index.read
    only_side = read.side_fields and set(read.fields.get("text", ())) <= set(read.side_fields)
    preferred: tuple[Role, ...] = ("target", "input", "text") if only_side else ("target", "text", "input")
    return next(role for role in preferred if role in index.roles)


def _documents_of(index: Index, role: Role, numbers: I64) -> Documents:
    records = index.records
    metadata = {name: records.metadata(name, numbers) for name in records.metadata_names}
    texts, turns = records.texts(numbers), records.turns(numbers)
    # Records of several files may share a number, and an index wants them in ascending order.
    own = records.numbers(numbers)
    if (np.diff(own) < 0).any():
        own = np.unique(records.keys(numbers), return_inverse=True)[1] + 1
    return Documents(index.name, role, role, texts, own, None, turns, metadata, records.rejected(numbers))


def named_apart(collections: list[Collection], labels: list[str]) -> list[Collection]:
    """Where short names clash, use the labels (the paths as given); where those do, number them."""
    names = [collection.name for collection in collections]
    names = [label if names.count(name) > 1 else name for name, label in zip(names, labels, strict=True)]
    return [
        replace(collection, name=name if names.count(name) == 1 else f"{name} {names[: k + 1].count(name)}")
        for k, (collection, name) in enumerate(zip(collections, names, strict=True))
    ]
