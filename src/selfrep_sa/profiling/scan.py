"""A profile's one pass over the sorted suffixes."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from selfrep_sa.base.arrays import I32, I64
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


def scan_corpus(records: RecordTable, groups: Partition | None, executor: Executor | None) -> Scan:
    index = records.index
    owners = None if len(records) == index.documents else records.of_document
    detailed = None
    if groups is not None:
        detailed = np.where(groups.of_document < DETAILED_GROUPS, groups.of_document, -1).astype(np.int16)
    by_document, by_record, repeats = zip(
        *map_blocks(index, MIN_LENGTH, partial(_scan_blocks, owners, detailed), executor), strict=True
    )
    span_lists = list(chain.from_iterable(by_record))
    in_records = count_covered(index, span_lists, CURVE_LENGTHS)
    if owners is None:
        in_documents = in_records[[CURVE_LENGTHS.index(n) for n in LENGTHS]]
    else:
        in_documents = count_covered(index, list(chain.from_iterable(by_document)), LENGTHS)
    return Scan(in_documents, in_records, span_lists, candidates(index, repeats, detailed))


def _scan_blocks(
    owners: I64 | None, groups: I64 | None, blocks: Iterator[Block]
) -> tuple[list[I64], list[I64], Spans]:
    """`owners` has the record of each document, unless every record is one document."""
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
