"""The pass over the text that snaps the index's repeats to sentences."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from selfrep_sa.base.arrays import I32, I64, U8, U32, Bool, Out
from selfrep_sa.base.jit import as_int, helper, kernel
from selfrep_sa.cleanup.find.repeats import MIN_TOKENS, RepeatPlaces
from selfrep_sa.cleanup.find.split_batch import SplitBatch
from selfrep_sa.cleanup.find.training_data import TrainingData
from selfrep_sa.cleanup.proposals import CUT, Table, overlapping, table_of
from selfrep_sa.index.index import Index
from selfrep_sa.text.sentences import CAPITAL, LOWER, NUMBER

SENTENCE = np.dtype(
    CUT.descr
    + [(name, np.int64) for name in ("place", "exact", "shape", "slots", "previous", "following")]
    + [(name, np.int32) for name in ("number", "remaining", "quoted")]
    + [("markup", np.uint8), ("cued", np.bool_)]
)
"""A sentence that lies in a repeat, except perhaps for its slots, or that has the words of a cue.

A slot is a run of names, numbers or addresses, and `slots` has a bit for each word in one. `exact` is a hash
of the words, `shape` of those outside slots, and `previous` and `following` of the sentences beside it (0 if
there is none). `number` and `remaining` count the document's sentences before and after it.
"""
SPAN = np.dtype([("document", np.int64), ("place", np.int64), ("key", np.int64), ("words", np.int32)])
"""A repeat that lies inside sentences, and is long or is set off by capital letters."""

LONG_SPAN = 8
MAX_TEMPLATE_WORDS = 62
"""A bit for each word must fit in `slots`."""

_MAX_SLOT_WORDS = 32
_CONNECTOR_BYTES = 4
_AT = ord("@")


@dataclass(frozen=True, eq=False)
class Survey:
    """The candidates of the whole corpus, in the order of the text. None is in code or in page furniture."""

    sentences: Table
    spans: Table


def survey(
    data: TrainingData, repeats: RepeatPlaces, cue_places: I64, cue_words: I64, skipped: Table
) -> Survey:
    """`cue_places` and `cue_words` are as `Cues` gives them, and `skipped` is the page furniture."""
    places = data.records.document_places

    def task(documents: I64) -> partial[tuple[Table, Table]]:
        limits = places[documents[0]], places[documents[-1] + 1]
        cues = cue_places[:, slice(*cue_places[0].searchsorted(limits))]
        own = skipped[slice(*skipped_documents.searchsorted([documents[0], documents[-1] + 1]))]
        batch = data.index, documents, places[documents], data.editable[documents]
        return partial(_look, *batch, *repeats.between(*limits), cues, cue_words, own)

    skipped_documents, cue_places = skipped["document"].copy(), np.ascontiguousarray(cue_places)
    parts = list(data.run("Finding sentences", [*map(task, data.batches(np.arange(data.index.documents)))]))
    return Survey(*(np.concatenate(tables) for tables in zip(*parts, strict=True)))


def _look(
    index: Index,
    documents: I64,
    places: I64,
    editable: Bool,
    repeats: I64,
    lengths: I64,
    cues: I64,
    cue_words: I64,
    skipped: Table,
) -> tuple[Table, Table]:
    if not len(repeats) and not cues.size:
        return np.zeros(0, SENTENCE), np.zeros(0, SPAN)
    batch = SplitBatch.of(index, documents, places)
    first = batch.words_at(repeats)
    sentences = _sentences(batch, first, first + lengths, cues, cue_words)
    spans = _spans(batch, first, first + lengths, skipped)
    sentences = sentences[~overlapping(sentences, skipped)]
    sentences, spans = (
        table[editable[documents.searchsorted(table["document"])]] for table in (sentences, spans)
    )
    return sentences, spans


def _sentences(batch: SplitBatch, repeat_starts: I64, repeat_ends: I64, cues: I64, cue_words: I64) -> Table:
    split = batch.sentences
    cued = np.zeros(len(split), bool)
    holding = split.holding(batch.words_at(cues[0]))
    cued[holding[split.bounds[holding + 1] - split.bounds[holding] <= cues[1]]] = True
    slots, masks = np.zeros(len(split.traits), bool), np.zeros(len(split), np.int64)
    chosen = cued.copy()
    words = split.texts.data, split.edges, split.traits, batch.ids, cue_words
    _choose(*words, split.bounds, repeat_starts, repeat_ends, slots, masks, chosen)
    rows = np.flatnonzero(chosen)
    rows = rows[~batch.is_code(split.starts[rows])]
    first, last, starts, ends = (
        split.bounds[rows],
        split.bounds[rows + 1],
        split.starts[rows],
        split.ends[rows],
    )
    texts = batch.texts_of(first)
    number, remaining = (
        rows - split.holding(split.before[texts]),
        split.holding(split.before[texts + 1]) - rows - 1,
    )
    return table_of(
        SENTENCE,
        **batch.located(first, last, starts, ends),
        place=batch.places_of(first),
        exact=batch.keys(first, last),
        shape=batch.keys(first, last, slots),
        slots=masks[rows],
        previous=batch.keys(split.bounds[rows - (number > 0)], first) * (number > 0),
        following=batch.keys(last, split.bounds[rows + 1 + (remaining > 0)]) * (remaining > 0),
        number=number,
        remaining=remaining,
        quoted=split.quoted[rows],
        markup=batch.markup(starts, ends),
        cued=cued[rows],
    )


def _spans(batch: SplitBatch, first: I64, last: I64, skipped: Table) -> Table:
    split = batch.sentences
    set_off = split.traits[first] & split.traits.take(last, mode="clip") & CAPITAL > 0
    kept = set_off | (last - first >= LONG_SPAN)
    first, last = first[kept], last[kept]
    # The words of the whole sentences in it. With enough of them, it is listed as those sentences.
    whole = split.bounds[split.holding(last)] - split.bounds[split.holding(first - 1) + 1]
    first, last = first[whole < MIN_TOKENS], last[whole < MIN_TOKENS]
    starts, ends = split.edges[2 * first].astype(np.int64), split.edges[2 * last - 1].astype(np.int64)
    cuts = table_of(CUT, **batch.located(first, last, starts, ends))
    spans = table_of(
        SPAN,
        document=cuts["document"],
        place=batch.places_of(first),
        key=batch.keys(first, last),
        words=last - first,
    )
    return spans[~batch.is_code(starts) & ~overlapping(cuts, skipped)]


@helper
def _is_name(traits: U8, ids: U32, cue_words: I64, word: int) -> bool:
    """A capitalised word is taken for a name, unless a cue has it."""
    if not traits[word] & CAPITAL:
        return False
    low, high = 0, len(cue_words)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if cue_words[middle] < ids[word] else (low, middle)
    return low == len(cue_words) or cue_words[low] != ids[word]


@helper
def _find_slots(
    data: U8, edges: U32, traits: U8, ids: U32, cue_words: I64, first: int, last: int, slots: Bool
) -> None:
    """Mark names, numbers and addresses, with what is written against them and short words between two."""
    slots[first] = traits[first] & NUMBER != 0
    for word in range(first + 1, last):
        gap, start = as_int(edges[2 * word - 1]), as_int(edges[2 * word])
        joined = 0 < start - gap <= 3 and 32 not in (data[gap], data[gap + start >> 1], data[start - 1])
        name, address = _is_name(traits, ids, cue_words, word), start > gap and data[start - 1] == _AT
        address |= start - gap == 3 and data[gap] == 58 and data[gap + 1] == data[gap + 2] == 47  # "://"
        if name or address or traits[word] & NUMBER or (joined and slots[word - 1]):
            back = word - 1
            while (
                back > max(first, word - 3)
                and not slots[back]
                and traits[back] & LOWER
                and edges[2 * back + 1] - edges[2 * back] <= _CONNECTOR_BYTES
            ):
                back -= 1
            # A first word is capitalised anyway, so it counts as a name only right before another.
            leads = name and word == first + 1 and _is_name(traits, ids, cue_words, first)
            for inner in range(back if slots[back] or leads or (address and joined) else word, word + 1):
                slots[inner] = True


@kernel
def _choose(
    data: U8,
    edges: U32,
    traits: U8,
    ids: U32,
    cue_words: I64,
    bounds: I32,
    repeat_starts: I64,
    repeat_ends: I64,
    slots: Out[Bool],
    masks: Out[I64],
    chosen: Out[Bool],
) -> None:
    """Choose each sentence that lies in one repeat, or whose words outside slots all lie in repeats.

    Repeats ascend in both start and end, so one sweep serves, linear in the words. A chosen sentence
    that can be a template gets its `masks`; the `slots` of any other are cleared.
    """
    repeat = 0
    for sentence in range(len(chosen)):
        first, last = as_int(bounds[sentence]), as_int(bounds[sentence + 1])
        while repeat < len(repeat_ends) and repeat_ends[repeat] <= first:
            repeat += 1
        bare = missing = 0
        own, whole = repeat, False
        while own < len(repeat_ends) and repeat_starts[own] <= first:
            whole, own = whole or repeat_ends[own] >= last, own + 1
        chosen[sentence] |= whole
        touched = repeat < len(repeat_ends) and repeat_starts[repeat] < last
        if last - first > MAX_TEMPLATE_WORDS or not (touched or chosen[sentence]):
            continue
        _find_slots(data, edges, traits, ids, cue_words, first, last, slots)
        own = repeat
        for word in range(first, last):
            while own < len(repeat_ends) and repeat_ends[own] <= word:
                own += 1
            masks[sentence] |= as_int(slots[word]) << word - first
            bare += not slots[word]
            missing += not slots[word] and (own == len(repeat_ends) or repeat_starts[own] > word)
        if bare >= 2 and last - first - bare <= _MAX_SLOT_WORDS:
            chosen[sentence] |= missing == 0
        else:
            masks[sentence] = 0
            for word in range(first, last):
                slots[word] = False
