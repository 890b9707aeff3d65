"""Profiling a corpus: one scan of its index, a search for duplicates, and a look at the test set."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from selfrep_sa.base import progress
from selfrep_sa.base.arrays import I32, I64, Bool, distinct, groups_of
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.threads import at_most_threads
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.sources import absolute_arguments
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.index.build.memory_budget import threads_within
from selfrep_sa.index.index import Index
from selfrep_sa.index.loading import Indexable, load_corpus
from selfrep_sa.profiling import evidence
from selfrep_sa.profiling.contamination import find_contamination, load_test_sets
from selfrep_sa.profiling.costly_repeats import RepeatPicker, is_stock
from selfrep_sa.profiling.duplicates import Duplicates, find_duplicates
from selfrep_sa.profiling.groups import CURVE_LENGTHS, Partition
from selfrep_sa.profiling.record_table import RecordTable, require_room
from selfrep_sa.profiling.results import (
    LEADING_LENGTH,
    ContaminatedItem,
    Contamination,
    GroupProfile,
    Profile,
    RepeatedDocument,
    RepeatedPassage,
)
from selfrep_sa.profiling.scan import DETAILED_GROUPS, Scan, scan_corpus
from selfrep_sa.repetition.maximal_repeats import Spans
from selfrep_sa.text.near_duplicates import NONE

_REPEATS, _STOCK_PHRASES, _DOCUMENTS = 100, 25, 50
_ROWS_PER_GROUP = 5
_SHARE_BINS = 10


def profile(
    corpus: Indexable,
    *,
    by: str | None = None,
    test: Indexable | Iterable[Indexable] | None = None,
    memory: str | int | None = None,
    executor: Executor | None = None,
    **reading: Unpack[ReadOptions],
) -> Profile:
    """Measure how much of a corpus is repeated, and find its duplicates and the test items that it contains.

    Args:
        corpus: Files, a folder, data in memory, or an index. Every text field is profiled.
        by: A short field to group the records by, or "file".
        test: One test set or several. By default, the validation and test splits that the corpus has.
        memory: The most memory to use, such as "8G". Files that are mapped into memory do not count.
        executor: Workers, such as those of a Dask cluster, for the passes over a stored index.
        **reading: How to read the files, such as `field="text"`.

    Returns:
        The counts, and the repeats, duplicates, documents and test items behind them.

    Raises:
        InputError: If a file cannot be read or has no text, if `by` names no field that can form groups, or
            if `memory` is too little for this many documents.

    Example:
        >>> found = selfrep_sa.profile("data/train.jsonl", test="data/inputs.txt")
        >>> found.contamination.items, found.contamination.contaminated
        (36, 0)
    """
    corpus = list(corpus) if isinstance(corpus, Iterator) else corpus
    tests = load_test_sets(corpus, test, reading)
    index = load_corpus(corpus, reading, memory=memory)
    if not index.tokens:
        raise InputError(f"{index.name} has no words")
    require_room(index, memory)
    if executor and not index.stored_at:
        progress.notes.info("Workers need a stored index, so this runs here; `selfrep index` makes one.")
        executor = None
    with at_most_threads(threads_within(memory)):
        return _profile(index, by, tests, executor, absolute_arguments(corpus), reading)


def _profile(
    index: Index,
    by: str | None,
    tests: Sequence[Index],
    executor: Executor | None,
    sources: tuple[str, ...],
    reading: ReadOptions,
) -> Profile:
    records = RecordTable.of(index)
    groups = None if by is None else Partition.by_metadata(records, by)
    scan = scan_corpus(records, by, groups, executor)
    duplicates = find_duplicates(records, executor)
    contamination, contaminated = _contamination(records, tests)
    with progress.task("Choosing what to show"):
        found = _Measures(records, scan, duplicates, contaminated)
        spans = scan.repeats
        stock, picker = is_stock(index, spans), RepeatPicker(index, spans)
        leading = picker.pick(np.flatnonzero(~stock), _REPEATS)
        stock_phrases = evidence.passages(
            index, spans.take(picker.pick(np.flatnonzero(stock), _STOCK_PHRASES))
        )
        (whole,) = found.groups(
            Partition.whole(records), [evidence.passages(index, spans.take(leading))], _DOCUMENTS
        )
        listed: list[GroupProfile] = []
        if groups is not None:
            repeats = _repeats_by_group(records, groups, spans, stock, leading)
            listed += found.groups(groups, repeats, _ROWS_PER_GROUP)
        exact = evidence.differing_metadata(records, duplicates.same_text)
        near = evidence.differing_metadata(records, duplicates.near)
        bins = -(-_SHARE_BINS * found.repeated.astype(np.int64) // np.maximum(records.document_tokens, 1))
        return Profile(
            **vars(whole),
            stock_phrases=stock_phrases,
            documents_by_share=tuple(np.bincount(bins, minlength=_SHARE_BINS + 1).tolist()),
            duplicate_sets=(
                *evidence.duplicate_sets(records, "exact", duplicates.same_text, exact),
                *evidence.duplicate_sets(records, "near", duplicates.near, near),
            ),
            differing_duplicates={name: int(differs.sum()) for name, differs in exact.items()},
            fields=tuple(
                Partition.by_text_field(records).tallies(records, scan.in_documents, scan.in_records)
            ),
            by=by,
            groups=tuple(listed),
            contamination=contamination,
            tokenizer=f"{index.tokenizer.name} ({index.tokenizer.revision})",
            read=index.read,
            sources=sources,
            reading=dict(reading),
        )


def _contamination(records: RecordTable, tests: Sequence[Index]) -> tuple[Contamination | None, Bool | None]:
    """The overlap with the test sets, each of which may have its own template, and the records at fault."""
    if not tests:
        return None, None
    matches: list[ContaminatedItem] = []
    contaminated, items, template, last_number = np.zeros(len(records), bool), 0, 0, 0
    for test in tests:
        found = find_contamination(records, test)
        matches += evidence.contaminated_items(records, found, last_number)
        contaminated[found.record] = True
        items, template = items + len(found.items), template + found.template_words
        last_number += int(found.items.running_numbers[-1])
    read = WhatWasRead.merged(test.read for test in tests)
    return Contamination(items, len(matches), template, tuple(matches), read), contaminated


def _repeats_by_group(
    records: RecordTable, groups: Partition, spans: Spans, stock: Bool, leading: I64
) -> list[tuple[RepeatedPassage, ...]]:
    """For each of the largest groups, its costliest among the corpus's leading repeats and its own."""
    index, count = records.index, min(len(groups.names), DETAILED_GROUPS)
    rows, chosen = np.flatnonzero(~stock), [leading]
    for group, members in groups_of(groups.of_document[index.documents_at(spans.place[rows])]):
        if group < count:
            chosen.append(RepeatPicker(index, spans).pick(rows[members], 2 * _ROWS_PER_GROUP))
    spans = spans.take(distinct(*chosen))
    holders, firsts = groups.holders(records, spans, count)
    listed = []
    for own_holders, own_firsts in zip(holders.T, firsts.T, strict=True):
        own = Spans(own_firsts, spans.length, own_holders, own_holders, own_holders).take(own_holders > 1)
        best = np.argsort((1 - own.documents) * own.length, kind="stable")
        listed.append(
            evidence.passages(index, own.take(RepeatPicker(index, own).pick(best, _ROWS_PER_GROUP)))
        )
    return listed


@dataclass(frozen=True, eq=False)
class _Measures:
    """What was measured for each document and record, ready to be added up for any partition."""

    records: RecordTable
    scan: Scan
    duplicates: Duplicates
    contaminated: Bool | None

    @property
    def repeated(self) -> I32:
        return self.scan.in_records[CURVE_LENGTHS.index(LEADING_LENGTH)]

    def groups(
        self, partition: Partition, repeats: Sequence[tuple[RepeatedPassage, ...]], documents: int
    ) -> Iterator[GroupProfile]:
        """A group for each part. Those that have `repeats` also get their most repeated `documents`."""
        records, copies = self.records, (self.duplicates.same_text != NONE, self.duplicates.near != NONE)
        exact, exact_tokens, near, near_tokens = (
            partition.sums(is_copy * weight, records.firsts)
            for is_copy in copies
            for weight in (1, records.tokens)
        )
        leaks = None if self.contaminated is None else partition.sums(self.contaminated, records.firsts)
        worst = self._most_repeated(partition, len(repeats), documents)
        for part, tally in enumerate(
            partition.tallies(records, self.scan.in_documents, self.scan.in_records)
        ):
            yield GroupProfile(
                **vars(tally),
                duplicates=exact[part],
                duplicate_tokens=exact_tokens[part],
                near_duplicates=near[part],
                near_duplicate_tokens=near_tokens[part],
                contaminated_records=None if leaks is None else leaks[part],
                repeats=repeats[part] if part < len(repeats) else (),
                most_repeated=worst.get(part, ()),
            )

    def _most_repeated(
        self, partition: Partition, parts: int, limit: int
    ) -> dict[int, tuple[RepeatedDocument, ...]]:
        """Rank by the repeated tokens times their share, so that neither length nor shortness wins alone."""
        records, in_a_set = self.records, np.zeros(len(self.records), bool)
        for originals in (self.duplicates.same_text, self.duplicates.near):
            in_a_set[originals != NONE] = in_a_set[originals[originals != NONE]] = True
        documents = np.flatnonzero((self.repeated > 0) & ~in_a_set[records.of_document])
        weights = self.repeated[documents].astype(float) ** 2 / records.document_tokens[documents]
        documents = documents[np.lexsort((records.of_document[documents], -weights))]
        return {
            part: evidence.repeated_documents(
                records, documents[members[:limit]], self.repeated, self.scan.span_lists
            )
            for part, members in groups_of(partition.of_document[documents])
            if part < parts
        }
