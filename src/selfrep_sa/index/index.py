"""The one index type: of summaries in memory and of corpora on disk, in one shard or many."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial, reduce
from pathlib import Path
from typing import Any, TypeVar, Unpack, overload

import numpy as np

from selfrep_sa.base import progress
from selfrep_sa.base.arrays import I64
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.fingerprints import checksum_of_value
from selfrep_sa.base.threads import at_most_threads, cached_property, run_tasks
from selfrep_sa.corpus.documents import ROLES, Role
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.sources import Corpus, Source, open_sources
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.index.build.batches import Batch
from selfrep_sa.index.build.memory_budget import shard_tokens_within, threads_within
from selfrep_sa.index.build.sharding import DEFAULT_SHARD_TOKENS, build_shards
from selfrep_sa.index.places import ShardPlaces
from selfrep_sa.index.query import batch_queries as queries
from selfrep_sa.index.query.binary_search import PhraseCounter
from selfrep_sa.index.query.document_filter import DocumentFilter
from selfrep_sa.index.query.hits import Hit
from selfrep_sa.index.query.locating import locate
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.index.records import Records
from selfrep_sa.index.shard import Shard
from selfrep_sa.index.store.manifest import Manifest
from selfrep_sa.index.store.opening import open_shards, stored_tokenizer
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.by_name import tokenizer_named
from selfrep_sa.text.tokenizers.rules import Tokenizer

R = TypeVar("R")

Queries = Iterable[str] | Phrases
Where = Mapping[str, str] | None


@dataclass(frozen=True, eq=False, repr=False)
class Index(ShardPlaces):
    """Counts and finds phrases. Make one with `Index.of` (in memory) or `Index.open` (stored).

    Each query takes one string or many. Many are searched as a batch, which is far quicker for each.

    Attributes:
        name: The name of the corpus.
        tokenizer: What cut its text, and cuts the queries.
        blanks: For each role, how many documents were blank, and so are not in the index.
        read: Which files, fields and split it was made from.

    Example:
        >>> selfrep_sa.Index.of("data/train.jsonl").df("click here for all the latest")
        15
    """

    name: str
    tokenizer: Tokenizer
    shards: tuple[Shard, ...]
    blanks: Mapping[Role, int] = field(default_factory=dict)
    stored_at: tuple[Path, str] | None = None
    """The folder, and a checksum of its list of files: all that a worker needs to open the same index."""
    read: WhatWasRead = field(default_factory=WhatWasRead)

    @classmethod
    def of(cls, corpus: Corpus, *, tokenizer: str = "words", **reading: Unpack[ReadOptions]) -> Index:
        """Index a corpus for this process only. `build_index` stores one.

        Args:
            corpus: Files, a folder, or data in memory.
            tokenizer: `words`, `paper`, or `hf:NAME` for a model's tokenizer.
            **reading: How to read the corpus; see `ReadOptions`.

        Returns:
            The index.

        Raises:
            InputError: If the corpus cannot be read, or the tokenizer is unknown.

        Example:
            >>> selfrep_sa.Index.of(["Rain stopped play.", "Play on."]).tokens
            5
        """
        return cls.of_sources(open_sources(corpus, reading), tokenizer_named(tokenizer))

    @classmethod
    def of_sources(
        cls,
        sources: Sequence[Source],
        tokenizer: Tokenizer,
        name: str | None = None,
        memory: str | int | None = None,
        searched: Sequence[Role] = ROLES,
    ) -> Index:
        """Index opened sources for this process. What does not fit in `memory` goes to temporary files.

        `searched` changes only the speed: other roles are not sorted unless a query asks for them after all.
        """
        name = name or sources[0].name + (f" and {len(sources) - 1:,} more" if len(sources) > 1 else "")
        batches = ((number, fields) for number, source in enumerate(sources) for fields in source.batches())
        with progress.task(f"Indexing {name}"), at_most_threads(threads_within(memory)):
            size, spill = shard_tokens_within(memory, None), memory is not None
            index = cls.of_batches(name, batches, tokenizer, size, spill=spill, searched=searched)
        return replace(index, read=WhatWasRead.merged(source.read for source in sources))

    @classmethod
    def of_batches(
        cls,
        name: str,
        batches: Iterable[Batch],
        tokenizer: Tokenizer,
        shard_tokens: int = DEFAULT_SHARD_TOKENS,
        *,
        spill: bool = False,
        searched: Sequence[Role] = ROLES,
    ) -> Index:
        """Index batches that are being read. With `spill`, most shards go to temporary files."""
        blanks: Counter[Role] = Counter()
        shards = build_shards(batches, tokenizer, shard_tokens, blanks, searched)
        return cls(name, tokenizer, _held(shards, shard_tokens // 4 if spill else None), blanks)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Index:
        """Map a stored index. No array is read, unless its file was touched since it was last checked.

        Args:
            path: The folder that `build_index` or `selfrep index` wrote.

        Returns:
            The index.

        Raises:
            InputError: If the folder holds no finished index, or a file of it is damaged.

        Example:
            >>> built = selfrep_sa.build_index("data/train.jsonl", "opened.index")
            >>> selfrep_sa.Index.open("opened.index").documents == built.documents
            True
        """
        folder = Path(path)
        manifest = Manifest.read(folder)
        shards = tuple(open_shards(folder, manifest))
        stored_at = folder.absolute(), checksum_of_value([file.checksum for file in manifest.files])
        return cls(
            str(folder),
            stored_tokenizer(folder, manifest),
            shards,
            manifest.blank_documents,
            stored_at,
            manifest.what_was_read,
        )

    def __repr__(self) -> str:
        return f"<Index {self.name!r}: {self.documents:,} documents, {self.tokens:,} tokens>"

    def __reduce__(self) -> tuple[Any, ...]:
        if self.stored_at:
            return _open_again, (*self.stored_at, self.roles)
        return Index, (self.name, self.tokenizer, self.shards, self.blanks, None, self.read)

    @cached_property
    def roles(self) -> tuple[Role, ...]:
        """The roles that have documents."""
        return tuple(role for role in ROLES if any(shard.role == role for shard in self.shards))

    @property
    def documents(self) -> int:
        """The number of documents, in all roles."""
        return int(self.document_starts[-1])

    @property
    def tokens(self) -> int:
        """The number of tokens, in all roles."""
        return int(self.place_starts[-1]) - self.documents

    @cached_property
    def records(self) -> Records:
        """The record, turn, metadata and inputs of each document."""
        return Records(self.shards)

    def only(self, *roles: Role) -> Index:
        """Narrow the index to some roles, without copying it.

        Args:
            *roles: `input`, `target` or `text`.

        Returns:
            The part of the index that has these roles.

        Example:
            >>> selfrep_sa.Index.of("data/train.jsonl").only("target").roles
            ('target',)
        """
        if roles not in self._parts:
            shards = tuple(shard for shard in self.shards if shard.role in roles)
            blanks = {role: count for role, count in self.blanks.items() if role in roles}
            if shards == self.shards and blanks == self.blanks:
                return self
            self._parts[roles] = replace(self, shards=shards, blanks=blanks)
        return self._parts[roles]

    def retokenized(self, tokenizer: Tokenizer) -> Index:
        """The same documents, cut from the stored text by another tokenizer."""
        if tokenizer == self.tokenizer:
            return self
        shards = _held(s.retokenized(tokenizer) for s in self.shards)
        return replace(self, tokenizer=tokenizer, shards=shards, stored_at=None)

    # Queries

    def encode(self, phrases: Queries) -> Phrases:
        """Tokenize phrases once, for several queries.

        Args:
            phrases: One string, or many.

        Returns:
            A batch that `count`, `df`, `locate` and `next_tokens` take in place of the strings.

        Example:
            >>> index = selfrep_sa.Index.of(["a b a b"])
            >>> index.count(index.encode(["a b", "b a"])).tolist()
            [2, 1]
        """
        if isinstance(phrases, Phrases):
            return phrases
        return Phrases.whole(
            self.tokenizer.tokenize(Texts.of([phrases] if isinstance(phrases, str) else phrases))
        )

    @overload
    def count(self, phrases: str, *, where: Where = None) -> int: ...  # type: ignore[overload-overlap]
    @overload
    def count(self, phrases: Queries, *, where: Where = None, executor: Executor | None = None) -> I64: ...
    def count(self, phrases: Queries, *, where: Where = None, executor: Executor | None = None) -> int | I64:
        """Count the occurrences of a phrase, or of each of many. Overlapping ones count.

        Args:
            phrases: One string, or many, which are searched as a batch.
            where: Counts only in the records whose metadata has these values.
            executor: Searches the shards of a stored index as a task each, such as on a cluster.

        Returns:
            An integer for one string, and an array for many.

        Raises:
            InputError: If `where` names a field that no record has.

        Example:
            >>> selfrep_sa.Index.of(["a b a b", "A b."]).count("a b")
            3
        """
        if isinstance(phrases, str) and not where:
            return self._count_one(Texts.of(self.tokenizer.words(phrases)))
        counts = self._sum(partial(queries.count, self._filter(where)), phrases, executor)
        return int(counts[0]) if isinstance(phrases, str) else counts

    @overload
    def df(self, phrases: str, *, rejected: bool = True) -> int: ...  # type: ignore[overload-overlap]
    @overload
    def df(self, phrases: Queries, *, rejected: bool = True, executor: Executor | None = None) -> I64: ...
    def df(self, phrases: Queries, *, rejected: bool = True, executor: Executor | None = None) -> int | I64:
        """Count the documents that hold a phrase, or each of many: its document frequency.

        Args:
            phrases: One string, or many.
            rejected: Whether the rejected answers of preference data count.
            executor: As for `count`.

        Returns:
            An integer for one string, and an array for many.

        Example:
            >>> selfrep_sa.Index.of(["a b a b", "A b."]).df(["a b", "b a"]).tolist()
            [2, 1]
        """
        counts = self._sum(partial(queries.count_documents, DocumentFilter({}, rejected)), phrases, executor)
        return int(counts[0]) if isinstance(phrases, str) else counts

    def longest_prefixes(self, phrases: Queries, *, executor: Executor | None = None) -> I64:
        """For each phrase, how many of its leading tokens occur together."""
        encoded = self.encode(phrases)
        answers = self._ask_shards(queries.longest_prefix, encoded, executor)
        return reduce(np.maximum, answers, np.zeros(len(encoded), np.int64))

    @overload
    def longest_matches(self, texts: str) -> I64: ...  # type: ignore[overload-overlap]
    @overload
    def longest_matches(self, texts: Iterable[str], *, executor: Executor | None = None) -> list[I64]: ...
    def longest_matches(self, texts: Iterable[str], *, executor: Executor | None = None) -> I64 | list[I64]:
        """Find how far the corpus follows a text, from each of its tokens.

        Args:
            texts: One string, or many.
            executor: As for `count`.

        Returns:
            For one string, an array with the length of the longest match at each token. For many, a list.

        Raises:
            InputError: If a text has over 50,000 tokens.

        Example:
            >>> selfrep_sa.Index.of(["Rain stopped play."]).longest_matches("rain stopped us").tolist()
            [2, 1, 0]
        """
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
        """Count the tokens that follow a phrase, or each of many.

        Args:
            phrases: One string, or many.

        Returns:
            For one string, a dictionary from token to count, the most frequent first. For many, a list.

        Example:
            >>> selfrep_sa.Index.of(["a b a b a c"]).next_tokens("a")
            {'b': 2, 'c': 1}
        """
        tables = queries.next_tokens(self.shards, self.encode(phrases))
        return tables[0] if isinstance(phrases, str) else tables

    @overload
    def locate(  # type: ignore[overload-overlap]
        self, phrases: str, *, limit: int | None = None, offset: int = 0, where: Where = None
    ) -> list[Hit]: ...
    @overload
    def locate(
        self, phrases: Queries, *, limit: int | I64 | None = None, offset: int | I64 = 0, where: Where = None
    ) -> list[list[Hit]]: ...
    def locate(
        self, phrases: Queries, *, limit: int | I64 | None = None, offset: int | I64 = 0, where: Where = None
    ) -> list[Hit] | list[list[Hit]]:
        """List the occurrences of a phrase, or of each of many, in record order.

        Args:
            phrases: One string, or many.
            limit: The most hits to give for a phrase, or None for all. An array has a limit for each phrase.
            offset: How many hits to skip first, for paging. It may be an array too.
            where: Gives only the hits in records whose metadata has these values.

        Returns:
            A list of hits for one string, and a list of such lists for many.

        Raises:
            InputError: If `limit` or `offset` is negative, or `where` names a field that no record has.

        Example:
            >>> [hit.record for hit in selfrep_sa.Index.of(["a b a b", "A b."]).locate("a b", offset=1)]
            [1, 2]
        """
        hits = locate(self.shards, self.encode(phrases), offset, limit, self._filter(where), self._hit_maker)
        return hits[0] if isinstance(phrases, str) else hits

    @cached_property
    def _parts(self) -> dict[tuple[Role, ...], Index]:
        return {}

    @cached_property
    def _count_one(self) -> PhraseCounter:
        return PhraseCounter([shard.tokens for shard in self.shards], [shard.order for shard in self.shards])

    def _filter(self, where: Where) -> DocumentFilter:
        return DocumentFilter.checked(where, self.records.metadata_names)

    def _sum(self, query: Callable[..., tuple[I64, I64]], phrases: Queries, executor: Executor | None) -> I64:
        encoded = self.encode(phrases)
        totals = np.zeros(len(encoded), np.int64)
        for numbers, counts in self._ask_shards(partial(query, len(self.shards) > 1), encoded, executor):
            totals[numbers] += counts
        return totals

    def _ask_shards(
        self, query: Callable[[Shard, Phrases], R], phrases: Phrases, executor: Executor | None
    ) -> Iterable[R]:
        """Put a query to every shard: here, or as a task each."""
        if executor:
            work = partial(_ask, self, query, phrases.prepared())
            return run_tasks(work, range(len(self.shards)), executor)
        return queries.ask_each(self.shards, query, phrases)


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
