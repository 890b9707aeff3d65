"""The documents whose repetition is being measured: one role of a corpus, or one system's summaries."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from selfrep_sa.base.arrays import I64, distinct
from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.documents import ROLES, Role
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.sources import Corpus, open_sources
from selfrep_sa.corpus.summaries import SummarySet, read_summaries
from selfrep_sa.index.index import Index
from selfrep_sa.index.loading import Indexable, existing_index
from selfrep_sa.scoring.novelty import supported_lengths
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.boundaries import blank
from selfrep_sa.text.tokenizers.rules import PAPER, WORDS, Tokenizer


@dataclass(frozen=True, eq=False)
class Collection:
    """`holders` and `inputs` have a row for each document of the index, so none for blank ones."""

    name: str
    indexed_with: Callable[[Tokenizer], Index]
    documents: int
    blank_documents: int
    text_bytes: int
    holders: I64 | None = None
    """None if every document is its own holder."""
    inputs: Texts | None = None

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
        )

    @classmethod
    def of_index(cls, index: Index, role: Role | None) -> Collection:
        if role not in (None, *ROLES):
            raise InputError(f"there is no role {role!r}; choose {', '.join(ROLES)}")
        if not index.roles:
            raise InputError(f"{index.name} has no text")
        if role is None and (len(index.roles) == 1 or "text" not in index.roles):
            role = index.roles[-1]
        if role not in index.roles:
            raise InputError(f"{index.name} has the roles {', '.join(index.roles)}; choose one with --role")
        assert role
        part = index.only(role)
        text_bytes = sum(int(shard.text.offsets[-1]) for shard in part.shards)
        name = index.name if len(index.roles) == 1 else f"{index.name} ({role}s)"
        return cls(name, part.retokenized, part.documents, part.blanks.get(role, 0), text_bytes)

    @cached_property
    def words(self) -> Index:
        return self.indexed_with(WORDS)

    @cached_property
    def paper(self) -> Index:
        return self.indexed_with(PAPER)

    @cached_property
    def holder_count(self) -> int:
        return self.documents if self.holders is None else len(distinct(self.holders))

    @cached_property
    def support(self) -> I64 | None:
        """For each place in `words`, the length of the longest span from there that its own input has."""
        if self.inputs is None:
            return None
        starts = self.words.document_starts.tolist()
        return np.concatenate(
            [
                supported_lengths(shard.tokens, self.inputs.slice(start, stop))
                for shard, start, stop in zip(self.words.shards, starts, starts[1:], strict=False)
            ]
        )

    def holders_of(self, documents: I64) -> I64:
        return documents if self.holders is None else self.holders[documents]


def named_apart(collections: list[Collection], labels: list[str]) -> list[Collection]:
    """Where short names clash, use the labels (the paths as given); where those do, number them."""
    names = [collection.name for collection in collections]
    names = [label if names.count(name) > 1 else name for name, label in zip(names, labels, strict=True)]
    return [
        replace(collection, name=name if names.count(name) == 1 else f"{name} {names[: k + 1].count(name)}")
        for k, (collection, name) in enumerate(zip(collections, names, strict=True))
    ]
