"""From places in the index to bytes of the documents, and to the sentences around them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from selfrep_sa.base.arrays import I64, Bool, distinct, sorted_order
from selfrep_sa.cleanup.find.split_batch import SplitBatch
from selfrep_sa.cleanup.find.training_data import TrainingData
from selfrep_sa.cleanup.proposals import CUT, Table, table_of
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.text.sentences import CAPITAL, LOWER, QUOTED, STARTER, Sentences

_FLAGS = "opens", "closes", "capital", "before_capital", "before_starter", "after_pause", "quoted", "code"
PLACE = np.dtype(
    CUT.descr
    + [("place", np.int64), ("phrase", np.int64), ("outer_key", np.int64)]
    + [(name, CUT) for name in ("outer", "inner", "padded")]
    + [
        (name, np.bool_)
        for name in (*_FLAGS, "after_stop", "unfinished", "balanced", "outer_balanced", "inner_balanced")
    ]
)
"""One occurrence of a phrase, without punctuation, and whether it `opens` or `closes` a sentence.

`outer` is the sentences that it touches, and `inner` those that it covers, which may be none. `padded` adds
the punctuation that must go with it, and is `balanced` if its markup is. `after_pause` says that it follows a
comma, a colon or a short lower-case word, where no text could end. It is `unfinished` if it ends in such a
word, and `after_stop` if a sentence starts with it or a full stop comes before it.
"""

_FUNCTION_WORD_BYTES = 4
_TRAILING, _TRAILING_MARKS = np.array(list(b",;:.!)]*")), 3
_PAUSES = np.array(list(b",;:-"))


def find_phrases(data: TrainingData, phrases: Phrases) -> Table:
    """Every occurrence of the phrases in a document that may be cut, in the order of the text."""
    numbers, places = data.index.places_of(phrases)
    return snap(data, places, phrases.lengths[numbers], numbers)


def snap(data: TrainingData, places: I64, lengths: I64, phrases: Sequence[int] | I64) -> Table:
    """The `PLACE` of each span in a document that may be cut, in the order of the text."""
    documents = data.index.documents_at(places)
    order = sorted_order(places, -lengths)
    order = order[data.editable[documents[order]]]
    columns, documents = np.stack([places, lengths, phrases])[:, order], documents[order]

    def task(own: I64) -> partial[Table]:
        rows = slice(*documents.searchsorted([own[0], own[-1] + 1]))
        return partial(_snap, data.index, own, data.records.document_places[own], *columns[:, rows])

    tables = data.run("Reading the places", [*map(task, data.batches(distinct(documents)))])
    return np.concatenate([np.zeros(0, PLACE), *tables])


def _snap(
    index: Index, documents: I64, document_places: I64, places: I64, lengths: I64, phrases: I64
) -> Table:
    batch = SplitBatch.of(index, documents, document_places)
    split = batch.sentences
    first = batch.words_at(places)
    last = first + lengths
    low, high = split.holding(first), split.holding(last - 1)
    opens, closes = split.bounds[low] == first, split.bounds[high + 1] == last
    starts, ends = split.edges[2 * first].astype(np.int64), split.edges[2 * last - 1].astype(np.int64)
    following = split.traits.take(last, mode="clip") * ~closes
    mark = split.texts.data.take(split.edges[2 * first - 1], mode="clip")
    pause, stop = np.isin(mark, _PAUSES), (mark == ord(".")) & (split.texts.data[starts - 1] == ord(" "))
    outer, outer_balanced = _whole_sentences(batch, low, high + 1)
    inner, inner_balanced = _whole_sentences(batch, low + ~opens, high + closes)
    capital = split.traits[first] & CAPITAL > 0
    padded_starts, padded_ends = np.where(opens, split.starts[low], starts), ends.copy()
    for _ in range(_TRAILING_MARKS):
        padded_ends += opens & np.isin(split.texts.data.take(padded_ends, mode="clip"), _TRAILING)
    # A sentence keeps its stop unless it goes whole, or the phrase is a sentence glued to its end.
    padded_ends = np.where(closes, np.where(opens | capital, split.ends[high], ends), padded_ends)
    return table_of(
        PLACE,
        **batch.located(first, last, starts, ends),
        place=places,
        phrase=phrases,
        outer=outer,
        inner=inner,
        outer_key=batch.keys(split.bounds[low], split.bounds[high + 1]),
        opens=opens,
        closes=closes,
        padded=table_of(CUT, **batch.located(first, last, padded_starts, padded_ends)),
        capital=capital,
        before_capital=following & CAPITAL > 0,
        before_starter=following & STARTER > 0,
        after_stop=opens | stop,
        after_pause=~opens & (pause | _is_function_word(split, first - 1)),
        unfinished=~closes & _is_function_word(split, last - 1),
        quoted=split.traits[first] & QUOTED > 0,
        code=batch.is_code(starts),
        balanced=batch.markup(padded_starts, padded_ends) == 0,
        outer_balanced=outer_balanced,
        inner_balanced=inner_balanced,
    )


def _whole_sentences(batch: SplitBatch, low: I64, high: I64) -> tuple[Table, Bool]:
    """The sentences `low:high` as cuts, of no words where that range is empty, and which are balanced."""
    split, some = batch.sentences, high > low
    low, high = low * some, np.where(some, high, 1)
    starts, ends = split.starts[low], np.where(some, split.ends[high - 1], split.starts[low])
    cuts = table_of(CUT, **batch.located(split.bounds[low], split.bounds[high * some], starts, ends))
    return cuts, batch.markup(starts, ends) == 0


def _is_function_word(split: Sentences, words: I64) -> Bool:
    short = split.edges[2 * words + 1] - split.edges[2 * words] <= _FUNCTION_WORD_BYTES
    return short & (split.traits[words] & LOWER > 0)
