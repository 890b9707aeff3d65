"""Test items that a training record contains.

An item is contaminated if one record, in any of its fields, holds 80% of the words of the item's input, or of
the whole item, in runs of 8. A shorter item must be there whole, and must not be a common phrase. Words of a
template that most items share do not count.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from selfrep_sa.base import progress
from selfrep_sa.base.arrays import F64, I64, U32, Bool, Out, budget_slices, distinct, offsets_of
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.jit import as_int, helper, kernel
from selfrep_sa.base.threads import thread_map
from selfrep_sa.corpus.options import ReadOptions, for_other_files
from selfrep_sa.corpus.sources import held_out_sources
from selfrep_sa.index.index import Index
from selfrep_sa.index.loading import existing_index, load_corpora
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.profiling.item_runs import RUN, ItemRuns, find_template
from selfrep_sa.profiling.record_table import RecordTable
from selfrep_sa.text.tokenizers.rules import WORDS

SHARE = 0.8

# A short run is a common phrase if a few documents have it and the corpus's word frequencies give it a 5%
# chance, or if many have it among other words: ten, and one more for every ten million tokens.
_FEW_DOCUMENTS, _CHANCE_OCCURRENCES = 3, 0.05
_COMMON_DOCUMENTS, _TOKENS_PER_COMMON_DOCUMENT = 10, 10_000_000
_WORDS_PER_TASK = 1 << 17
# A word costs the logarithms of the counts of the runs over it, and far more if one of them is common.
_COMMON_COST, _COST_BITS = 1 << 10, 16
_MULTIPLIER = -0x61C8864680B583EB


@dataclass(frozen=True, eq=False)
class Overlaps:
    """One entry for each pair of a test item and a training record that contains it, sorted by both.

    Attributes:
        items: The records of the test set.
        item: The test item of each pair, as its place in `items`.
        record: The training record, as its place in the table of training records.
        share: The share of the item's words that the record holds: of its input or of all, whichever is more.
        template_words: How many words of the test set were left out as a template.
    """

    items: RecordTable
    item: I64
    record: I64
    share: F64
    template_words: int


def load_test_sets(corpus: Any, test: Any, reading: ReadOptions) -> list[Index]:
    """Index the test sets that were given, or else the splits that are held out of the corpus."""
    if test is not None:
        return load_corpora(test, {**for_other_files(reading), "split": "test"})
    sources = [] if existing_index(corpus) else held_out_sources(corpus, reading)
    splits = dict.fromkeys(source.split for source in sources)
    indexes = (Index.of_sources([s for s in sources if s.split == split], WORDS) for split in splits)
    return [index for index in indexes if index.tokens]


def find_contamination(records: RecordTable, test: Index) -> Overlaps:
    """Look up every run of every item, and then check the few records that have an item's rarest runs."""
    if not test.tokens:
        raise InputError(f"the test set, {test.name}, has no text")
    items = RecordTable.of(test)
    template = find_template(items)

    def search(part: slice) -> tuple[I64, I64, F64, int]:
        runs = ItemRuns.of(items, part, template)
        item, record = _candidates(records, runs)
        share = _shares(records, runs, item, record)
        kept = share >= np.where(runs.all_template[item], 1, SHARE)
        return item[kept] + part.start, record[kept], share[kept], int((~runs.counted).sum())

    with progress.task("Looking for test items"):
        parts = budget_slices(offsets_of(items.tokens), _WORDS_PER_TASK)
        item, record, share, template_words = zip(*thread_map(search, parts), strict=True)
    columns = np.concatenate(item), np.concatenate(record), np.concatenate(share)
    return Overlaps(items, *columns, sum(template_words))


def _candidates(records: RecordTable, runs: ItemRuns) -> tuple[I64, I64]:
    """Pairs of an item and a record, among which are all that the rule accepts."""
    starts = np.flatnonzero(runs.run_lengths)
    occurrences = records.index.count(runs.at(starts))
    starts, occurrences = starts[occurrences > 0], occurrences[occurrences > 0]
    common = runs.run_lengths[starts] < RUN
    common[common] = _is_common(records.index, runs.at(starts[common]))
    probes = distinct(
        *(_probes(runs, ends, starts, occurrences, common) for ends in (runs.input_ends, runs.bounds[1:]))
    )
    owners = runs.bounds.searchsorted(starts[probes], "right") - 1

    def look_up(part: slice) -> I64:
        numbers, places = records.index.places_of(runs.at(starts[probes[part]]).compacted())
        holders = records.of_document[records.index.documents_at(places)]
        return distinct(owners[part][numbers] * len(records) + holders)

    parts = budget_slices(offsets_of(occurrences[probes]), 4 * _WORDS_PER_TASK)
    item, record = np.divmod(distinct(np.empty(0, np.int64), *map(look_up, parts)), len(records))
    return item, record


def _probes(runs: ItemRuns, ends: I64, starts: I64, occurrences: I64, common: Bool) -> I64:
    """Which of the runs that occur to look up, for the parts of the items that reach up to `ends`.

    A record that holds 80% of a part has a word of any set that makes up more than 20% of it. So it is enough
    to look up the runs over the rarest such set, in which a word that no record has costs nothing.
    Common phrases come last and are never looked up: they may complete a match, but do not make one.
    """
    size, lengths = len(runs.counted), runs.run_lengths[starts]
    costs = np.where(common, _COMMON_COST, np.log2(1 + occurrences)).astype(np.int64)
    changes = np.zeros(size + 1, np.int64)
    np.add.at(changes, starts, costs)
    np.add.at(changes, starts + lengths, -costs)
    item = np.repeat(np.arange(len(ends)), np.diff(runs.bounds))
    words = np.flatnonzero(runs.counted & (np.arange(size) < ends[item]))
    words = words[np.argsort(item[words] << _COST_BITS | changes.cumsum()[words], kind="stable")]
    sizes = np.bincount(item[words], minlength=len(ends))
    rank = np.arange(len(words)) - offsets_of(sizes)[item[words]]
    may_be_missing = sizes - np.ceil(SHARE * sizes - 1e-9)
    chosen_before = offsets_of(np.bincount(words[rank <= may_be_missing[item[words]]], minlength=size))
    return np.flatnonzero(~common & (chosen_before[starts + lengths] > chosen_before[starts]))


def _is_common(index: Index, phrases: Phrases) -> Bool:
    """Which of these short phrases, which all occur, a record may well have without having the item."""
    phrases = phrases.compacted()
    ones = np.ones(len(phrases.ids), np.int64)
    frequencies = index.count(Phrases(phrases.words, phrases.ids, ones.cumsum() - 1, ones)) / index.tokens
    documents, expected = index.df(phrases), np.multiply.reduceat(frequencies, phrases.starts) * index.tokens
    common = (phrases.lengths == 1) | ((documents >= _FEW_DOCUMENTS) & (expected >= _CHANCE_OCCURRENCES))
    limit = _COMMON_DOCUMENTS + index.tokens // _TOKENS_PER_COMMON_DOCUMENT
    for number in np.flatnonzero(~common & (documents > limit)).tolist():
        # A short item that was copied many times stands alone in its fields, unlike a common phrase.
        places = index.places_of(phrases.take(slice(number, number + 1)))[1]
        inside = (index.tokens_at(places - 1) > 0) | (index.tokens_at(places + phrases.lengths[number]) > 0)
        common[number] = len(distinct(index.documents_at(places[inside]))) > limit
    return common


def _shares(records: RecordTable, runs: ItemRuns, item: I64, record: I64) -> F64:
    shares = np.empty(len(item))

    def check(part: slice) -> None:
        own = item[part]
        held = records.phrases(records.documents_of(record[part]))
        words = slice(runs.bounds[own[0]], runs.bounds[own[-1] + 1])
        ids = Phrases(runs.words.words, runs.words.ids[words], own[:0], own[:0]).ids_in(held.words)
        table = np.empty(4 * int((runs.bounds[own + 1] - runs.bounds[own]).max()) + 4, np.int64)
        first_equal, found_by = np.zeros((2, len(ids)), np.int64)
        spans = np.stack([runs.bounds[own], runs.input_ends[own], runs.bounds[own + 1]], axis=1) - words.start
        _check(
            *(ids, runs.run_lengths[words], runs.counted[words], spans.ravel()),
            *(held.ids, held.starts, held.lengths, offsets_of(records.sizes[record[part]])),
            *(table, first_equal, found_by, shares[part]),
        )

    thread_map(check, budget_slices(offsets_of(records.tokens[record]), 4 * _WORDS_PER_TASK))
    return shares


@helper
def _slot(ids: U32, run_lengths: I64, table: I64, bits: int, text: U32, start: int, length: int) -> int:
    """The slot of the run that equals this span of `text`, or a free one. A slot holds a start plus one."""
    mixed = 0
    for at in range(start, start + length):
        mixed = (mixed ^ mixed >> 29 ^ as_int(text[at])) * _MULTIPLIER
    slot = mixed >> 64 - bits & (1 << bits) - 1
    while table[slot]:
        run, same = table[slot] - 1, 0
        while run_lengths[run] == length and same < length and ids[run + same] == text[start + same]:
            same += 1
        if same == length:
            break
        slot = slot + 1 & (1 << bits) - 1
    return slot


@kernel
def _check(
    ids: U32,
    run_lengths: I64,
    counted: Bool,
    spans: I64,
    text: U32,
    starts: I64,
    lengths: I64,
    documents: I64,
    table: Out[I64],
    first_equal: Out[I64],
    found_by: Out[I64],
    shares: Out[F64],
) -> None:
    """An item's runs go into a hash table once, and each of its records is then read against the table.

    `spans` has three entries a pair: where its item starts, where the item's input ends, and where it ends.
    The cost of a pair is linear in the item and the record.
    """
    bits = used_lengths = 0
    for pair in range(len(shares)):
        first, input_end, end = spans[3 * pair], spans[3 * pair + 1], spans[3 * pair + 2]
        if pair == 0 or first != spans[3 * pair - 3]:
            bits, used_lengths = 1, 0
            while 1 << bits < 2 * (end - first):
                bits += 1
            for slot in range(1 << bits):
                table[slot] = 0
            for run in range(first, end):
                if run_lengths[run]:
                    slot = _slot(ids, run_lengths, table, bits, ids, run, run_lengths[run])
                    table[slot] = table[slot] or run + 1
                    first_equal[run] = table[slot] - 1
                    used_lengths |= 1 << run_lengths[run]
        for document in range(documents[pair], documents[pair + 1]):
            for length in range(1, RUN + 1):
                fitting = lengths[document] - length + 1 if used_lengths >> length & 1 else 0
                for start in range(starts[document], starts[document] + fitting):
                    entry = table[_slot(ids, run_lengths, table, bits, text, start, length)]
                    if entry:
                        found_by[entry - 1] = pair + 1
        words = held = reached = 0
        shares[pair] = 0.0
        for at in range(first, end):
            if run_lengths[at] and found_by[first_equal[at]] == pair + 1:
                reached = at + run_lengths[at]
            words += counted[at]
            held += at < reached
            if words and at + 1 in (input_end, end):
                shares[pair] = max(shares[pair], held / words)
