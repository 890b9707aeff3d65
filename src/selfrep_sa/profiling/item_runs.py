"""Cutting test items into the runs of words that are looked for in the training data."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from selfrep_sa.base.arrays import I64, Bool, concatenated_ranges, distinct, offsets_of
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.profiling.record_table import RecordTable
from selfrep_sa.text.interning import intern_spans

RUN = 8

# A label such as "Question:" is too short to hold a run, and "What is" opens most questions without being a
# template. So the first and last words of items are a template only if nearly all of many items have them.
_EDGE_SHARE = 0.9
_MIN_ITEMS_FOR_EDGES = 10


@dataclass(frozen=True, eq=False)
class ItemRuns:
    """The words of the test items, end to end, and the runs that start at them.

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
    def of(cls, items: RecordTable) -> ItemRuns:
        words = items.phrases(items.members).compacted()
        bounds, edges = offsets_of(items.tokens), offsets_of(words.lengths)
        item = np.repeat(np.arange(len(items)), items.tokens)
        input_words = items.sum(items.document_tokens * (items.roles == 0))
        input_ends = np.where(input_words > 0, bounds[:-1] + input_words, bounds[1:])
        counted = ~(_in_shared_runs(words, item, len(items)) | _at_shared_edges(words, bounds, input_ends))
        all_template = np.bincount(item, counted, len(items)) == 0
        counted |= all_template[item]
        breaks = distinct(edges, np.flatnonzero(np.diff(counted)) + 1)
        starts, lengths = breaks[:-1][counted[breaks[:-1]]], np.diff(breaks)[counted[breaks[:-1]]]
        run_lengths, runs = np.zeros(len(item), np.int64), np.maximum(lengths - RUN + 1, 1)
        run_lengths[concatenated_ranges(starts, runs)] = np.repeat(np.minimum(lengths, RUN), runs)
        return cls(words, bounds, input_ends, counted, run_lengths, all_template)

    def at(self, starts: I64) -> Phrases:
        """The runs that start at these words."""
        return replace(self.words, starts=starts, lengths=self.run_lengths[starts])


def covered(starts: I64, lengths: I64 | int, size: int) -> Bool:
    """Which of `size` places lie in one of these spans."""
    opened = np.bincount(starts, minlength=size + 1) - np.bincount(starts + lengths, minlength=size + 1)
    return opened.cumsum()[:-1] > 0


def _in_shared_runs(words: Phrases, item: I64, items: int) -> Bool:
    """Which words lie in a run of 8 that more than half of the items have."""
    starts = concatenated_ranges(words.starts, np.maximum(words.lengths - RUN + 1, 0))
    edges = (words.ids.itemsize * np.stack([starts, starts + RUN], axis=1)).astype(np.uint32).ravel()
    runs = intern_spans(words.ids.view(np.uint8), edges, np.array([0, len(starts)]))[1][:-1].astype(np.int64)
    holders = np.bincount(distinct(runs * items + item[starts]) // items)
    return covered(starts[holders[runs] > max(items // 2, 1)], RUN, len(item))


def _at_shared_edges(words: Phrases, bounds: I64, input_ends: I64) -> Bool:
    """Which words open or close the input, or close the whole item, as they do in nearly all items."""
    shared = np.zeros(bounds[-1], bool)
    items, firsts, lasts = len(input_ends), bounds[:-1], bounds[1:] - 1
    if items < _MIN_ITEMS_FOR_EDGES:
        return shared
    for origins, step, lengths in (
        (firsts, 1, input_ends - firsts),
        (input_ends - 1, -1, input_ends - firsts),
        (lasts, -1, np.diff(bounds)),
    ):
        agreeing = np.arange(items)
        for depth in range(RUN):
            agreeing = agreeing[lengths[agreeing] > depth]
            ids = words.ids[origins[agreeing] + step * depth]
            agreeing = agreeing[ids == np.bincount(ids, minlength=1).argmax()]
            if len(agreeing) < _EDGE_SHARE * items:
                break
            shared[origins[agreeing] + step * depth] = True
    return shared
