"""From numbers of records, documents and places to the rows that a person reads."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from selfrep_sa.base.arrays import I32, I64, Bool, groups_of
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.hits import Hit
from selfrep_sa.profiling.contamination import Overlaps
from selfrep_sa.profiling.item_runs import RUN
from selfrep_sa.profiling.record_table import RecordTable
from selfrep_sa.profiling.repeated_tokens import longest_spans
from selfrep_sa.profiling.results import (
    ContaminatedItem,
    DuplicateSet,
    Location,
    RepeatedDocument,
    RepeatedPassage,
)
from selfrep_sa.repetition.examples import Excerpt, excerpt
from selfrep_sa.repetition.maximal_repeats import Spans
from selfrep_sa.text.interning import intern
from selfrep_sa.text.near_duplicates import NONE
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.views.wording import clipped, shortened

_START_CHARACTERS = 300
_DUPLICATE_SETS = 50
_COPIES_NAMED = 10
_ITEMS_WITH_EVIDENCE = 200
_RECORDS_PER_STEP = 1 << 18


def passages(index: Index, spans: Spans) -> tuple[RepeatedPassage, ...]:
    found, hits = [], index.hits_at(spans.place, spans.length)
    for hit, length, records in zip(hits, spans.length.tolist(), spans.documents.tolist(), strict=True):
        first, context = Location(hit.file, hit.record, hit.id), _in_context(hit)
        cost = (records - 1) * length
        found.append(RepeatedPassage(context.match, length, records, cost, first, hit.field, context))
    return tuple(found)


def repeated_documents(
    records: RecordTable, documents: I64, repeated: I32, span_lists: Sequence[I64]
) -> tuple[RepeatedDocument, ...]:
    index, places, found = records.index, records.document_places, []
    hits = index.hits_at(*longest_spans(span_lists, places[documents], places[documents + 1]))
    for document, text, hit in zip(documents.tolist(), index.records.texts(documents), hits, strict=True):
        counts = int(records.document_tokens[document]), int(repeated[document])
        location, start = Location(hit.file, hit.record, hit.id), shortened(text, _START_CHARACTERS)
        found.append(RepeatedDocument(location, hit.field, *counts, start, _in_context(hit)))
    return tuple(found)


def _in_context(hit: Hit) -> Excerpt:
    before, match, after = hit.parts
    return Excerpt("… " * (hit.snippet_start > 0) + before, clipped(match), after)


def differing_metadata(records: RecordTable, originals: I64) -> dict[str, Bool]:
    """For each metadata field in which any copy differs from its original, which records those are."""
    copies, found = np.flatnonzero(originals != NONE), {}
    for name in records.index.records.metadata_names:
        differs = np.zeros(len(records), bool)
        for start in range(0, len(copies), _RECORDS_PER_STEP):
            step = copies[start : start + _RECORDS_PER_STEP]
            documents = records.firsts[np.concatenate([step, originals[step]])]
            own, theirs = np.split(intern(records.index.records.metadata(name, documents))[1], 2)
            differs[step] = own != theirs
        if differs.any():
            found[name] = differs
    return found


def duplicate_sets(
    records: RecordTable, kind: Literal["exact", "near"], originals: I64, differing: dict[str, Bool]
) -> Iterator[DuplicateSet]:
    """The sets whose copies hold the most tokens."""
    index, copies = records.index, np.flatnonzero(originals != NONE)
    tokens = np.bincount(originals[copies], records.tokens[copies] + 1)
    largest = np.argsort(-tokens, kind="stable")[:_DUPLICATE_SETS]
    for original in largest[tokens[largest] > 0].tolist():
        own = copies[originals[copies] == original]
        (shown,) = records.representatives(np.array([original])).tolist()
        yield DuplicateSet(
            kind,
            _location(index, int(records.firsts[original])),
            len(own),
            int(records.tokens[own].sum()),
            tuple(_location(index, document) for document in records.firsts[own[:_COPIES_NAMED]].tolist()),
            tuple(name for name, differs in differing.items() if differs[own].any()),
            shortened(index.text_of(shown), _START_CHARACTERS),
        )


def contaminated_items(
    records: RecordTable, found: Overlaps, numbered_from: int
) -> Iterator[ContaminatedItem]:
    items, index = found.items, records.index
    documents = records.firsts[found.record]
    files = np.array([field.file for field in records.fields], object)[records.field_numbers[documents]]
    numbers = index.records.numbers(documents)
    for rank, (item, pairs) in enumerate(groups_of(found.item)):
        own = items.documents_of(np.array([item]))
        location, texts = _location(items.index, int(own[0])), items.index.records.texts(own)
        evidence = None
        if rank < _ITEMS_WITH_EVIDENCE:
            evidence = _where_held(texts, index.records.texts(records.documents_of(found.record[pairs[:1]])))
        inputs = [
            text for text, role in zip(texts, items.roles[own], strict=True) if role == items.roles[own[0]]
        ]
        yield ContaminatedItem(
            numbered_from + int(items.running_numbers[item]),
            location,
            tuple(numbers[pairs].tolist()),
            tuple(files[pairs]),
            float(found.share[pairs].max()),
            clipped(" ".join(inputs)),
            evidence,
        )


def _where_held(item: Texts, record: Texts) -> Excerpt | None:
    """The longest stretch of the record that is made of the item's runs, or else of its shorter n-grams."""
    wanted, documents = [WORDS.words(text) for text in item], [(text, WORDS.words(text)) for text in record]
    for n in range(RUN, 0, -1):
        ngrams = {ngram for words in wanted for ngram in _ngrams(words, n)}
        stretches = []
        for text, words in documents:
            starts = np.flatnonzero([ngram in ngrams for ngram in _ngrams(words, n)])
            parts = np.split(starts, np.flatnonzero(np.diff(starts) > 2 * n) + 1)
            stretches += [
                (len(part), text, int(part[0]), int(part[-1]) + n - 1) for part in parts if len(part)
            ]
        if stretches:
            _, text, first, last = max(stretches, key=lambda stretch: stretch[0])
            starts, ends = WORDS.spans(text)
            found = excerpt(text, int(starts[first]), int(ends[last]))
            return Excerpt(found.before, clipped(found.match), found.after)
    return None


def _ngrams(words: Sequence[str], n: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[k:] for k in range(n)), strict=False)


def _location(index: Index, document: int) -> Location:
    number = int(index.document_starts.searchsorted(document, "right")) - 1
    catalog, own = index.shards[number].catalog, document - int(index.document_starts[number])
    return Location(catalog.origin(own).file, int(catalog.records[own]), catalog.ids[own] or None)
