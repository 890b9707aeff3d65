"""A profile's one pass over the sorted suffixes."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain
from typing import Any

import numpy as np

from selfrep_sa.base.arrays import I32, I64
from selfrep_sa.index.index import Index
from selfrep_sa.index.scan.blocks import Block, map_blocks
from selfrep_sa.profiling.costly_repeats import MIN_LENGTH, candidates
from selfrep_sa.profiling.groups import CURVE_LENGTHS, Partition
from selfrep_sa.profiling.record_table import RecordTable
from selfrep_sa.profiling.repeated_tokens import LENGTHS, SpanLists, count_covered, shared_spans
from selfrep_sa.repetition.maximal_repeats import Spans, maximal_repeats

DETAILED_GROUPS = 100
"""How many of the largest groups are searched for repeats of their own."""


@dataclass(frozen=True, eq=False)
class Scan:
    """What the pass found.

    Attributes:
        in_documents: For each of `LENGTHS`, each document's tokens that another document repeats.
        in_records: For each of `CURVE_LENGTHS`, each document's tokens that another record repeats.
        span_lists: The spans behind `in_records`, packed and in sorted lists.
        repeats: The maximal repeats that cost the most tokens, best first, counted by record.
    """

    in_documents: I32
    in_records: I32
    span_lists: list[I64]
    repeats: Spans


@dataclass(frozen=True, eq=False)
class _Columns:
    """What the pass needs to know of each document. Workers derive it from the index, as it is large to send.

    Attributes:
        index: The index.
        by: The field that forms the groups, if any.
        owners: The record of each document, or None if every record is one document.
        groups: The group of each document, or -1 beyond the detailed ones; None without groups.
    """

    index: Index
    by: str | None
    owners: I64 | None
    groups: I64 | None

    @classmethod
    def of(cls, records: RecordTable, by: str | None, groups: Partition | None) -> "_Columns":
        owners = None if len(records) == records.index.documents else records.of_document
        detailed = None
        if groups is not None:
            detailed = np.where(groups.of_document < DETAILED_GROUPS, groups.of_document, -1)
        return cls(records.index, by, owners, detailed)

    def __reduce__(self) -> tuple[Any, ...]:
        return _derive_columns, (self.index, self.by)


@lru_cache(maxsize=1)
def _derive_columns(index: Index, by: str | None) -> _Columns:
    records = RecordTable.of(index)
    return _Columns.of(records, by, None if by is None else Partition.by_metadata(records, by))


def scan_corpus(
    records: RecordTable, by: str | None, groups: Partition | None, executor: Executor | None
) -> Scan:
    index, columns = records.index, _Columns.of(records, by, groups)
    by_document, by_record, repeats = zip(
        *map_blocks(index, MIN_LENGTH, partial(_scan_blocks, columns), executor, left_maximal=True),
        strict=True,
    )
    span_lists = list(chain.from_iterable(by_record))
    in_records = count_covered(index, span_lists, CURVE_LENGTHS)
    if columns.owners is None:
        in_documents = in_records[[CURVE_LENGTHS.index(n) for n in LENGTHS]]
    else:
        in_documents = count_covered(index, list(chain.from_iterable(by_document)), LENGTHS)
    return Scan(in_documents, in_records, span_lists, candidates(index, repeats, columns.groups))


def _scan_blocks(columns: _Columns, blocks: Iterator[Block]) -> tuple[list[I64], list[I64], Spans]:
    owners, groups = columns.owners, columns.groups
    by_document, by_record, repeats = SpanLists(), SpanLists(), Spans.concatenate([])
    for block in blocks:
        previous = block.previous
        if owners is None:
            by_record.add(shared_spans(block, previous, block.documents, min(LENGTHS)))
        else:
            by_document.add(shared_spans(block, previous, block.documents, min(LENGTHS)))
            by_record.add(shared_spans(block, previous, owners[block.documents], min(LENGTHS)))
        repeats = candidates(block.index, [repeats, maximal_repeats(block, owners, None)], groups)
    return by_document.finish(), by_record.finish(), repeats
