"""The counts and the hits of phrases, across several corpora and their roles."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import I64
from selfrep_sa.base.errors import InputError, require_count
from selfrep_sa.corpus.documents import ROLES, Role
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.document_filter import DocumentFilter
from selfrep_sa.index.query.hits import Hit
from selfrep_sa.index.query.phrases import Phrases


@dataclass(frozen=True)
class Count:
    """How often one role of one corpus has a phrase.

    Attributes:
        corpus: The name of the corpus.
        role: The role of the documents that were counted.
        documents: How many have the phrase.
        occurrences: How many times they have it in all.
        out_of: How many documents of this role the corpus has.
    """

    corpus: str
    role: Role
    documents: int
    occurrences: int
    out_of: int


class HitPage(NamedTuple):
    """Of the hits in `role` and in records with the metadata `where`, the `limit` from `offset` on."""

    limit: int | None
    offset: int = 0
    role: Role | None = None
    where: Mapping[str, str] | None = None


class TraceEvidence:
    """Counts a batch of phrases in each *part*, which is one role of one corpus, and then fetches hits."""

    def __init__(self, corpora: Sequence[Index], phrases: Phrases, executor: Executor | None = None):
        self._corpora, self._phrases = corpora, phrases
        self._parts = [(corpus, role) for corpus in corpora for role in corpus.roles]
        self._documents, self._occurrences = np.zeros((2, len(self._parts), len(phrases)), np.int64)
        for row, (corpus, role) in enumerate(self._parts):
            part, remote = corpus.only(role), executor if corpus.stored_at else None
            self._documents[row] = self._occurrences[row] = part.count(phrases, executor=remote)
            several = np.flatnonzero(self._occurrences[row] > 1)
            if len(several):
                self._documents[row, several] = part.df(phrases.take(several), executor=remote)
        self.documents: list[int] = self._documents.sum(axis=0).tolist()
        self.occurrences: list[int] = self._occurrences.sum(axis=0).tolist()

    def counts(self) -> list[tuple[Count, ...]]:
        """For each phrase, its count in each part."""
        columns = []
        for (corpus, role), documents, occurrences in zip(
            self._parts, self._documents.tolist(), self._occurrences.tolist(), strict=True
        ):
            # Most counts of a large batch are alike, and can share one object.
            make = cache(partial(Count, corpus.name, role, out_of=corpus.only(role).documents))
            columns.append(map(make, documents, occurrences))
        return list(zip(*columns, strict=True)) if columns else [()] * len(self._phrases)

    def hits(self, page: HitPage, phrases: int | None = None) -> tuple[list[tuple[Hit, ...]], list[int]]:
        """For the first `phrases`, a page of hits; and for all, how many hits pass the page's filter.

        Pages take hits from each part in turn, so that the first page shows every corpus and role. Within a
        page they come corpus by corpus, in record order.
        """
        require_count("limit", page.limit)
        require_count("offset", page.offset)
        passing = self._passing(page)
        wanted, most = passing[:, :phrases], int(passing.sum())
        skipped = _take_in_turn(wanted, min(page.offset, most))
        taken = wanted if page.limit is None else _take_in_turn(wanted, min(page.offset + page.limit, most))
        hits: list[tuple[Hit, ...]] = [()] * wanted.shape[1]
        for corpus in self._corpora:
            own: dict[int, list[Hit]] = {}
            for row in (row for row, (other, _) in enumerate(self._parts) if other is corpus):
                numbers = np.flatnonzero(taken[row] > skipped[row])
                if len(numbers):
                    offsets, part = skipped[row, numbers], corpus.only(self._parts[row][1])
                    found = part.locate(
                        self._phrases.take(numbers),
                        limit=taken[row, numbers] - offsets,
                        offset=offsets,
                        where=page.where,
                    )
                    _merge_hits(corpus, own, dict(zip(numbers.tolist(), found, strict=True)))
            for number, found_here in own.items():
                hits[number] += tuple(found_here)
        return hits, passing.sum(axis=0).tolist()

    def _passing(self, page: HitPage) -> I64:
        """The occurrences that pass the filter, by part and phrase."""
        if page.role not in (None, *ROLES):
            raise InputError(f"there is no role {page.role!r}; choose {', '.join(ROLES)}")
        names = chain.from_iterable(corpus.records.metadata_names for corpus in self._corpora)
        where = DocumentFilter.checked(page.where, list(dict.fromkeys(names))).where
        passing = np.zeros_like(self._occurrences)
        for row, (corpus, role) in enumerate(self._parts):
            part = corpus.only(role)
            if page.role in (None, role) and where.keys() <= set(part.records.metadata_names):
                passing[row] = part.count(self._phrases, where=where) if where else self._occurrences[row]
        return passing


def _take_in_turn(available: I64, total: int) -> I64:
    """How many each row gives when `total` are taken from each column, one from each row in turn."""
    taken = np.zeros_like(available)
    while total:
        left, giving = total - taken.sum(axis=0), taken < available
        whole_turns = np.minimum(available - taken, left // np.maximum(giving.sum(axis=0), 1))
        if not whole_turns.any():
            return taken + (giving & (giving.cumsum(axis=0) <= left))
        taken += whole_turns
    return taken


def _merge_hits(corpus: Index, hits: dict[int, list[Hit]], more: dict[int, list[Hit]]) -> None:
    """Add the hits of a later role of the corpus to those of each phrase, and keep them in record order."""
    shared = hits.keys() & more.keys()
    origins = (origin for shard in corpus.shards for origin in shard.catalog.origins)
    sources = {origin.file: origin.source for origin in origins} if shared else {}
    for number in shared:
        both = hits[number] + more[number]
        more[number] = sorted(both, key=lambda hit: (sources[hit.file], hit.record, hit.turn or 0))
    hits.update(more)
