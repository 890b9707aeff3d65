"""Cutting test items into the runs of words that are looked for in the training data."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from selfrep_sa.base.arrays import I64, Bool, concatenated_ranges, distinct, offsets_of
from selfrep_sa.corpus.documents import ROLES
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.profiling.record_table import RecordTable

RUN = 8

# A label such as "Question:" is too short to hold a run, and "What is" opens most questions without being a
# template. So the first and last words of items are a template only if nearly all of many items have them.
_EDGE_SHARE = 0.9
_MIN_ITEMS_FOR_EDGES = 10
# A run that most items have is in one of this many random items, but for a chance of one in 2**40.
_SAMPLED_ITEMS = 40
_INPUT = ROLES.index("input")


@dataclass(frozen=True, eq=False)
class ItemRuns:
    """The words of some test items, end to end, and the runs that start at them.

    Attributes:
        words: A phrase for each document of each item.
        bounds: Item `i` has the words `bounds[i]:bounds[i + 1]`. Its inputs come first.
        input_ends: Where each item's inputs end. In an item without inputs, that is where the item ends.
        counted: Which words count. The others belong to a template that most items share.
        run_lengths: The length of the run that starts at each word, or 0. Each stretch of counted words has a
            run at every place where 8 fit, or else is one run.
        all_template: Which items have nothing but the template. All of their words count, and must be found.
    """

    words: Phrases
    bounds: I64
    input_ends: I64
    counted: Bool
    run_lengths: I64
    all_template: Bool

    @classmethod
    def of(cls, items: RecordTable, part: slice, template: Bool) -> ItemRuns:
        """Cut the items of `part`. `template` says which places of the test set do not count."""
        documents = items.members[items.bounds[part.start] : items.bounds[part.stop]]
        words, sizes = items.phrases(documents).compacted(), items.tokens[part]
        bounds, edges = offsets_of(sizes), offsets_of(words.lengths)
        item = np.repeat(np.arange(len(sizes)), sizes)
        is_input = np.repeat(items.roles[documents] == _INPUT, words.lengths)
        input_words = np.bincount(item[is_input], minlength=len(sizes))
        input_ends = np.where(input_words > 0, bounds[:-1] + input_words, bounds[1:])
        counted = ~template[concatenated_ranges(items.document_places[documents], words.lengths)]
        all_template = np.bincount(item, counted, len(sizes)) == 0
        counted |= all_template[item]
        breaks = distinct(edges, np.flatnonzero(np.diff(counted)) + 1)
        starts, lengths = breaks[:-1][counted[breaks[:-1]]], np.diff(breaks)[counted[breaks[:-1]]]
        run_lengths, runs = np.zeros(len(item), np.int64), np.maximum(lengths - RUN + 1, 1)
        run_lengths[concatenated_ranges(starts, runs)] = np.repeat(np.minimum(lengths, RUN), runs)
        return cls(words, bounds, input_ends, counted, run_lengths, all_template)

    def at(self, starts: I64) -> Phrases:
        """The runs that start at these words."""
        return replace(self.words, starts=starts, lengths=self.run_lengths[starts])


def find_template(items: RecordTable) -> Bool:
    """Which places of the test set hold words of a template that most of its items share."""
    template = np.zeros(items.document_places[-1], bool)
    for starts in _shared_runs(items):
        template[starts[:, None] + np.arange(RUN)] = True
    if len(items) >= _MIN_ITEMS_FOR_EDGES:
        inputs = items.sum(items.roles == _INPUT)
        last_inputs = items.members[items.bounds[:-1] + np.where(inputs, inputs, items.sizes) - 1]
        for documents, step in (
            (items.firsts, 1),
            (last_inputs, -1),
            (items.members[items.bounds[1:] - 1], -1),
        ):
            for places in _shared_edge(items, documents, step):
                template[places] = True
    return template


def _shared_runs(items: RecordTable) -> Iterator[I64]:
    """Yield the places of each run of 8 that more than half of the items have, and at least two."""
    index, half = items.index, max(len(items) // 2, 1)
    sample = items.documents_of(np.random.default_rng(0).permutation(len(items))[:_SAMPLED_ITEMS])
    starts = concatenated_ranges(
        items.document_places[sample], np.maximum(items.document_tokens[sample] - RUN + 1, 0)
    )
    seen = np.zeros(items.document_places[-1], bool)
    for start in starts[index.count(index.phrases_at(starts, np.full(len(starts), RUN))) > half].tolist():
        if not seen[start]:
            places = index.places_of(index.phrases_at(np.array([start]), np.array([RUN])))[1]
            seen[places] = True
            if len(distinct(items.of_document[index.documents_at(places)])) > half:
                yield places


def _shared_edge(items: RecordTable, documents: I64, step: int) -> Iterator[I64]:
    """Yield the places of each word that nearly all of the documents start with, or end with for step -1."""
    edges, agreeing = items.document_places, documents
    for depth in range(RUN):
        agreeing = agreeing[items.document_tokens[agreeing] > depth]
        places = edges[agreeing] + depth if step == 1 else edges[agreeing + 1] - 2 - depth
        ids = items.index.tokens_at(places)
        same = ids == np.bincount(ids, minlength=1).argmax()
        if same.sum() < _EDGE_SHARE * len(documents):
            return
        agreeing = agreeing[same]
        yield places[same]
