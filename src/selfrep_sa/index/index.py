"""The one index type: of summaries in memory and of corpora on disk, in one shard or many."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial, reduce
from pathlib import Path
from typing import Any, TypeVar, Unpack, overload

import numpy as np

from selfrep_sa.base import progress
from selfrep_sa.base.arrays import I64, U32, concatenated_ranges, groups_of, offsets_of
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.fingerprints import checksum_of_value
from selfrep_sa.base.threads import at_most_threads, run_tasks
from selfrep_sa.corpus.documents import ROLES, Role
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.sources import Corpus, Source, open_sources
from selfrep_sa.index.build.batches import Batch
from selfrep_sa.index.build.memory_budget import shard_tokens_within, threads_within
from selfrep_sa.index.build.sharding import DEFAULT_SHARD_TOKENS, build_shards
from selfrep_sa.index.query import batch_queries as queries
from selfrep_sa.index.query.binary_search import count_one
from selfrep_sa.index.query.hits import Hit, HitMaker, cut_spans
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.index.records import Records
from selfrep_sa.index.shard import Shard
from selfrep_sa.index.store.manifest import Manifest
from selfrep_sa.index.store.opening import open_shards, stored_tokenizer
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.by_name import tokenizer_named
from selfrep_sa.text.tokenizers.rules import Tokenizer
from selfrep_sa.text.vocabulary import look_up, merge_vocabularies

R = TypeVar("R")

Queries = Iterable[str] | Phrases


@dataclass(frozen=True, eq=False, repr=False)
class Index:
    """Counts and finds phrases. Make one with `Index.of` (in memory) or `Index.open` (stored).

    A *place* is a position in the tokens of all the shards end to end, and documents are numbered likewise;
    within one role, neither depends on how the corpus was cut into shards.
    """

    name: str
    tokenizer: Tokenizer
    shards: tuple[Shard, ...]
    blanks: Mapping[Role, int] = field(default_factory=dict)
    stored_at: tuple[Path, str] | None = None
    """The folder, and a checksum of its list of files: all that a worker needs to open the same index."""

    @classmethod
    def of(cls, corpus: Corpus, *, tokenizer: str = "words", **reading: Unpack[ReadOptions]) -> Index:
        """Index files or texts for this process only."""
        return cls.of_sources(open_sources(corpus, reading), tokenizer_named(tokenizer))

    @classmethod
    def of_sources(
        cls,
        sources: Sequence[Source],
        tokenizer: Tokenizer,
        name: str | None = None,
        memory: str | int | None = None,
    ) -> Index:
        """Index opened sources for this process. What does not fit in `memory` goes to temporary files."""
        name = name or sources[0].name + (f" and {len(sources) - 1:,} more" if len(sources) > 1 else "")
        batches = ((number, fields) for number, source in enumerate(sources) for fields in source.batches())
        with progress.task(f"Indexing {name}"), at_most_threads(threads_within(memory)):
            return cls.of_batches(
                name, batches, tokenizer, shard_tokens_within(memory, None), spill=memory is not None
            )

    @classmethod
    def of_batches(
        cls,
        name: str,
        batches: Iterable[Batch],
        tokenizer: Tokenizer,
        shard_tokens: int = DEFAULT_SHARD_TOKENS,
        *,
        spill: bool = False,
    ) -> Index:
        blanks: Counter[Role] = Counter()
        shards = build_shards(batches, tokenizer, shard_tokens, blanks)
        return cls(name, tokenizer, _held(shards, shard_tokens // 4 if spill else None), blanks)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Index:
        """Map a stored index. No array is read, unless its file was touched since it was last checked."""
        folder = Path(path)
        manifest = Manifest.read(folder)
        shards = tuple(open_shards(folder, manifest))
        stored_at = folder.absolute(), checksum_of_value([file.checksum for file in manifest.files])
        return cls(
            str(folder), stored_tokenizer(folder, manifest), shards, manifest.blank_documents, stored_at
        )

    def __repr__(self) -> str:
        return f"<Index {self.name!r}: {self.documents:,} documents, {self.tokens:,} tokens>"

    def __reduce__(self) -> tuple[Any, ...]:
        if self.stored_at:
            return _open_again, (*self.stored_at, self.roles)
        return Index, (self.name, self.tokenizer, self.shards, self.blanks)

    @cached_property
    def roles(self) -> tuple[Role, ...]:
        return tuple(role for role in ROLES if any(shard.role == role for shard in self.shards))

    @property
    def documents(self) -> int:
        return int(self.document_starts[-1])

    @property
    def tokens(self) -> int:
        return int(self.place_starts[-1]) - self.documents

    @cached_property
    def records(self) -> Records:
        """The record, turn, metadata and inputs of each document."""
        return Records(self.shards)

    def only(self, *roles: Role) -> Index:
        """The part of the index that has these roles."""
        shards = tuple(shard for shard in self.shards if shard.role in roles)
        blanks = {role: count for role, count in self.blanks.items() if role in roles}
        whole = shards == self.shards and blanks == self.blanks
        return self if whole else replace(self, shards=shards, blanks=blanks)

    def retokenized(self, tokenizer: Tokenizer) -> Index:
        """The same documents, cut from the stored text by another tokenizer."""
        if tokenizer == self.tokenizer:
            return self
        return Index(self.name, tokenizer, _held(s.retokenized(tokenizer) for s in self.shards), self.blanks)

    # Queries

    def encode(self, phrases: Queries) -> Phrases:
        """Tokenize once, for several queries."""
        if isinstance(phrases, Phrases):
            return phrases
        return Phrases.whole(
            self.tokenizer.tokenize(Texts.of([phrases] if isinstance(phrases, str) else phrases))
        )

    @overload
    def count(self, phrases: str) -> int: ...  # type: ignore[overload-overlap]
    @overload
    def count(self, phrases: Queries, *, executor: Executor | None = None) -> I64: ...
    def count(self, phrases: Queries, *, executor: Executor | None = None) -> int | I64:
        """The occurrences of a phrase, or of each of many. Overlapping ones count."""
        if isinstance(phrases, str):
            words = Texts.of(self.tokenizer.words(phrases))
            return sum(count_one(s.tokens.ids, s.order, look_up(s.tokens.words, words)) for s in self.shards)
        return self._fold(queries.count, np.add, self.encode(phrases), executor)

    @overload
    def df(self, phrases: str) -> int: ...  # type: ignore[overload-overlap]
    @overload
    def df(self, phrases: Queries, *, executor: Executor | None = None) -> I64: ...
    def df(self, phrases: Queries, *, executor: Executor | None = None) -> int | I64:
        """The number of documents that hold a phrase, or each of many."""
        counts = self._fold(queries.count_documents, np.add, self.encode(phrases), executor)
        return int(counts[0]) if isinstance(phrases, str) else counts

    def longest_prefixes(self, phrases: Queries, *, executor: Executor | None = None) -> I64:
        """For each phrase, how many of its leading tokens occur together."""
        return self._fold(queries.longest_prefix, np.maximum, self.encode(phrases), executor)

    @overload
    def longest_matches(self, texts: str) -> I64: ...  # type: ignore[overload-overlap]
    @overload
    def longest_matches(self, texts: Iterable[str], *, executor: Executor | None = None) -> list[I64]: ...
    def longest_matches(self, texts: Iterable[str], *, executor: Executor | None = None) -> I64 | list[I64]:
        """For each token of a text, or of each of many, the length of the longest match that starts there."""
        tokens = self.tokenizer.tokenize(Texts.of([texts] if isinstance(texts, str) else texts))
        queries.refuse_long(tokens.lengths)
        longest = self.longest_prefixes(Phrases.suffixes(tokens), executor=executor)
        matches = [piece[:-1] for piece in np.split(longest, tokens.offsets[1:])[:-1]]
        return matches[0] if isinstance(texts, str) else matches

    @overload
    def next_tokens(self, phrases: str) -> dict[str, int]: ...  # type: ignore[overload-overlap]
    @overload
    def next_tokens(self, phrases: Queries) -> list[dict[str, int]]: ...
    def next_tokens(self, phrases: Queries) -> dict[str, int] | list[dict[str, int]]:
        """The tokens that follow a phrase, or each of many, with their counts; the most frequent first."""
        tables = queries.next_tokens(self.shards, self.encode(phrases))
        return tables[0] if isinstance(phrases, str) else tables

    @overload
    def locate(self, phrases: str, *, limit: int | None = None) -> list[Hit]: ...  # type: ignore[overload-overlap]
    @overload
    def locate(self, phrases: Queries, *, limit: int | None = None) -> list[list[Hit]]: ...
    def locate(self, phrases: Queries, *, limit: int | None = None) -> list[Hit] | list[list[Hit]]:
        """The first `limit` occurrences of a phrase, or of each of many, in record order."""
        hits = queries.locate(self.shards, self.encode(phrases), limit, self.hit_maker)
        return hits[0] if isinstance(phrases, str) else hits

    # Places, for analyses

    @cached_property
    def place_starts(self) -> I64:
        return offsets_of(np.array([len(shard.tokens.ids) for shard in self.shards], np.int64))

    @cached_property
    def document_starts(self) -> I64:
        return offsets_of(np.array([len(shard.tokens) for shard in self.shards], np.int64))

    @cached_property
    def vocabulary(self) -> tuple[Texts, list[U32]]:
        """The words of all the shards, sorted; and for each shard the table from its ids to these."""
        return merge_vocabularies([shard.tokens.words for shard in self.shards])

    @cached_property
    def hit_maker(self) -> HitMaker:
        return HitMaker(self.tokenizer)

    def by_shard(self, places: I64) -> Iterator[tuple[int, I64 | slice, I64]]:
        """For each shard that has any of `places`: its number, which of them, and their positions in it."""
        if len(self.shards) == 1:
            yield 0, slice(None), places
            return
        for number, members in groups_of(self.place_starts.searchsorted(places, "right") - 1):
            yield number, members, places[members] - self.place_starts[number]

    def documents_at(self, places: I64) -> I64:
        documents = np.empty(len(places), np.int64)
        for number, members, positions in self.by_shard(places):
            found = self.shards[number].locator.documents(positions.astype(np.uint32))
            documents[members] = found + self.document_starts[number]
        return documents

    def tokens_at(self, places: I64) -> U32:
        """Ids in `vocabulary`. Place -1, like the place before any document, has 0."""
        ids = np.zeros(len(places), np.uint32)
        for number, members, positions in self.by_shard(places):
            if number >= 0:
                ids[members] = self.vocabulary[1][number][self.shards[number].tokens.ids[positions]]
        return ids

    def phrases_at(self, places: I64, lengths: I64) -> Phrases:
        if len(self.shards) == 1:
            return Phrases(self.shards[0].tokens.words, self.shards[0].tokens.ids, places, lengths)
        ids = self.tokens_at(concatenated_ranges(places, lengths))
        return Phrases(self.vocabulary[0], ids, offsets_of(lengths)[:-1], lengths)

    def places_of(self, phrases: Phrases) -> tuple[I64, I64]:
        """Every occurrence: the number of its phrase, and its place; ordered by the first alone."""
        return queries.places(self.shards, self.place_starts, phrases)

    def texts_at(self, places: I64, lengths: I64) -> list[str]:
        """Spans of an index of `words`, cut from the original text."""
        texts = np.empty(len(places), object)
        for number, members, positions in self.by_shard(places):
            texts[members] = cut_spans(self.shards[number], positions, lengths[members])
        return list(texts)

    def text_of(self, document: int) -> str:
        number = int(self.document_starts.searchsorted(document, "right")) - 1
        return self.shards[number].text[document - int(self.document_starts[number])]

    def hit_at(self, place: int, length: int) -> Hit:
        number = int(self.place_starts.searchsorted(place, "right")) - 1
        return self.hit_maker(self.shards[number], place - int(self.place_starts[number]), length)

    def _fold(
        self,
        query: Callable[[Shard, Phrases], I64],
        combine: np.ufunc,
        phrases: Phrases,
        executor: Executor | None,
    ) -> I64:
        """Put a query to every shard: here, or as a task each."""
        answers: Iterable[I64] = (query(shard, phrases) for shard in self.shards)
        if executor:
            answers = run_tasks(partial(_ask, self, query, phrases), range(len(self.shards)), executor)
        return reduce(combine, answers, np.zeros(len(phrases), np.int64))


def _ask(index: Index, query: Callable[[Shard, Phrases], R], phrases: Phrases, shard: int) -> R:
    return query(index.shards[shard], phrases)


def _held(shards: Iterable[Shard], tokens: int | None = None) -> tuple[Shard, ...]:
    """Keep so many tokens in memory, by default one full shard, and page the rest out to temporary files."""
    held, size = [], 0
    for shard in shards:
        size += len(shard.tokens.ids)
        held.append(shard if size <= (tokens or DEFAULT_SHARD_TOKENS) else shard.spilled())
        del shard  # or it stays in memory while the next is sorted
    return tuple(held)


@lru_cache(maxsize=4)
def _open_again(folder: Path, checksum: str, roles: tuple[Role, ...]) -> Index:
    index = Index.open(folder)
    if index.stored_at != (folder, checksum):
        raise InputError(f"{folder} was changed while a job was using it; run the job again")
    return index.only(*roles)
