"""The indexed corpus that a plan is made for, with what every search needs to know about its documents."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import numpy as np

from selfrep_sa.base import progress
from selfrep_sa.base.arrays import I64, Bool, budget_slices, distinct, groups_of, offsets_of
from selfrep_sa.base.threads import cached_property, even_slices, run_tasks, stream_map, thread_map
from selfrep_sa.cleanup.proposals import Table, positions
from selfrep_sa.corpus.documents import ROLES, Role
from selfrep_sa.index.index import Index
from selfrep_sa.profiling.duplicates import Duplicates, find_duplicates
from selfrep_sa.profiling.record_table import RecordTable
from selfrep_sa.scoring.collection import side_documents
from selfrep_sa.text.near_duplicates import NONE

R = TypeVar("R")

BATCH_TOKENS = 1 << 19
_TASKS_AT_ONCE = 256
_SPANS_A_TASK = 64


@dataclass(frozen=True, eq=False)
class TrainingData:
    """An index of words, its records, and which of them repeat others."""

    index: Index
    records: RecordTable
    duplicates: Duplicates
    executor: Executor | None

    @classmethod
    def of(cls, index: Index, executor: Executor | None) -> TrainingData:
        records = RecordTable.of(index)
        return cls(index, records, find_duplicates(records, executor), executor)

    @cached_property
    def holders(self) -> I64:
        """For each document, the record that it counts for.

        All turns of a conversation count once, and a copy or near copy counts as its original: every
        sentence of a copied record recurs, which says nothing about the sentence.
        """
        originals = np.arange(len(self.records))
        for copies in (self.duplicates.same_text, self.duplicates.near):
            originals = np.where(copies[originals] == NONE, originals, copies[originals])
        return originals[self.records.of_document]

    @cached_property
    def editable(self) -> Bool:
        """Which documents may be cut: all that have words, except rejected answers and side fields."""
        spared = self.index.records.rejected() | side_documents(self.index)
        return ~spared & (self.records.document_tokens > 0)

    def has_role(self, documents: I64, role: Role) -> Bool:
        return self.records.roles[documents] == ROLES.index(role)

    def count_holders(self, groups: I64, documents: I64) -> I64:
        """For groups numbered from 0, how many different holders the documents of each have."""
        pairs = distinct(groups * len(self.records) + self.holders[documents])
        return np.bincount(pairs // len(self.records))

    def batches(self, documents: I64) -> list[I64]:
        """Ascending documents, in batches that are small enough to split into sentences."""
        sizes = offsets_of(self.records.document_tokens[documents] + 1)
        return [documents[part] for part in budget_slices(sizes, BATCH_TOKENS)]

    def run(self, title: str, tasks: Sequence[Callable[[], R]]) -> Iterator[R]:
        """The result of each task, in order, from the cluster or else from our own threads."""
        with progress.task(title, len(tasks)) as advance:
            if self.executor is None:
                for result in stream_map(_call, tasks):
                    advance(1)
                    yield result
            else:
                for first in range(0, len(tasks), _TASKS_AT_ONCE):
                    yield from run_tasks(_call, tasks[first : first + _TASKS_AT_ONCE], self.executor, advance)


def origin_of(index: Index, document: int) -> tuple[str, int, str]:
    """The file, record number and field of a document."""
    number = int(index.document_starts.searchsorted(document, "right")) - 1
    catalog, own = index.shards[number].catalog, document - int(index.document_starts[number])
    return catalog.origin(own).file, int(catalog.records[own]), catalog.origin(own).field


def name_of_record(index: Index, document: int) -> str:
    file, record, _ = origin_of(index, document)
    return f"{file}, record {record}"


def read_spans(index: Index, spans: Table, most: int) -> list[str]:
    """The text of each span, in whole characters. After `most` bytes, an ellipsis stands for the rest."""
    order = np.argsort(positions(spans, "start"))
    shards = index.document_starts.searchsorted(spans["document"][order], "right") - 1
    found = np.empty(len(spans), object)

    def read(task: tuple[int, I64]) -> None:
        number, rows = task
        text, own = index.shards[number].text, spans[rows]
        documents = own["document"] - index.document_starts[number]
        first, last = text.offsets[documents], text.offsets[documents + 1]
        starts = np.clip(first + own["start"], first, last)
        ends = np.clip(first + own["end"], starts, last)
        blocks = text.block_offsets.searchsorted(starts, "right") - 1
        # The spans come in the order of the text, so each block is unpacked about once.
        unpack, edges = lru_cache(maxsize=2)(text.blocks.__getitem__), text.block_offsets
        for start, end, block, row in np.stack([starts, ends, blocks, rows], axis=1).tolist():
            data, stop = b"", min(end, start + most)
            while (at := start + len(data)) < stop:
                data += unpack(block)[at - edges[block] : stop - edges[block]].tobytes()
                block += 1
            found[row] = data.decode(errors="ignore") + "…" * (end > stop)

    by_shard = ((number, order[members]) for number, members in groups_of(shards))
    thread_map(
        read, ((n, rows[part]) for n, rows in by_shard for part in even_slices(len(rows), _SPANS_A_TASK))
    )
    return list(found)


def _call(task: Callable[[], R]) -> R:
    return task()
