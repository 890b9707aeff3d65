"""Token ids in the byte order of the tokens, so that any two vocabularies sort text alike.

A vocabulary is a sorted `Texts` whose first entry is the empty string: id 0, which ends a document.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from selfrep_sa.base.arrays import I64, U8, U32, Bool, Out, offsets_of
from selfrep_sa.base.jit import ArrayTable, as_int, helper, i64_in, kernel, prefetch, u8_in
from selfrep_sa.base.threads import thread_count, thread_map
from selfrep_sa.text.interning import intern
from selfrep_sa.text.texts import Texts

UNKNOWN = 0xFFFFFFFF
"""The id of a word that a vocabulary lacks. It equals no token."""

_WORDS_PER_MERGE = 1 << 16
_ASCENTS_TO_GALLOP = 4
_LONG_WORD_BYTES = 7
_PREFIX_BYTES, _SAMPLE_EVERY = 7, 64
_FEW_WORDS = 48
_MAX_KEYED_BYTES = 64


def sorted_vocabulary(words: Texts) -> tuple[Texts, U32]:
    """The vocabulary of `words`, and the id of each."""
    parts = _part_count([words])
    if parts == 1:
        return _sorted_in_one_part(words)
    prefixes = np.zeros(len(words), np.int64)
    _append_bytes(words.data, words.offsets, np.arange(len(words)), 0, _PREFIX_BYTES, prefixes)
    sample = np.sort(prefixes[::_SAMPLE_EVERY])
    # Each stretch of the alphabet is sorted on its own.
    part_of = np.zeros(len(words), np.uint16)
    for pivot in sample[np.arange(1, parts) * len(sample) // parts]:
        part_of += prefixes >= pivot
    vocabulary, [ids] = _number_dealt([words], lambda _: part_of, parts, _sorted_in_one_part)
    return vocabulary, ids


def _sorted_in_one_part(words: Texts) -> tuple[Texts, U32]:
    distinct, ids = intern(words)
    order = _byte_order(distinct)
    rank = np.empty(len(order), np.uint32)
    rank[order] = np.arange(len(order), dtype=np.uint32)
    return distinct.take(order), rank[ids]


def merge_vocabularies(vocabularies: Sequence[Texts]) -> tuple[Texts, list[U32]]:
    """The union, and for each vocabulary the table from its ids to the union's."""
    if len(vocabularies) == 1:
        return vocabularies[0], [np.arange(len(vocabularies[0]), dtype=np.uint32)]
    # Sorted vocabularies can be cut at the same words, and each stretch of the alphabet merged on its own.
    largest = max(vocabularies, key=len, default=Texts.of([""]))
    parts = min(_part_count(vocabularies), len(largest))
    pivots = largest.take(np.arange(parts) * len(largest) // parts)
    cuts = [[*_ranks(vocabulary, pivots)[0].tolist(), len(vocabulary)] for vocabulary in vocabularies]
    return _number_in_parts(vocabularies, cuts, parts, _sorted_in_one_part)


def intern_together(lists: Sequence[Texts]) -> tuple[Texts, list[U32]]:
    """The distinct words of all the lists, the empty one first; and for each list its words' numbers."""
    parts = _part_count(lists)
    if parts == 1:
        return _number_in_parts(lists, [[0, len(words)] for words in lists], 1, intern)

    def part_of(words: Texts) -> NDArray[np.uint16]:
        """Equal words must meet in one part, so a word's part depends on its length and last byte alone."""
        filled, keys = np.flatnonzero(words.lengths), np.zeros(len(words), np.uint16)
        keys[filled] = (words.lengths[filled] * 7 + words.data[words.offsets[filled + 1] - 1]) % parts
        return keys

    return _number_dealt(lists, part_of, parts, intern)


def _number_dealt(
    lists: Sequence[Texts],
    part_of: Callable[[Texts], NDArray[np.uint16]],
    parts: int,
    number: Callable[[Texts], tuple[Texts, U32]],
) -> tuple[Texts, list[U32]]:
    """`_number_in_parts` for lists whose words must first be dealt into their parts."""

    def deal(words: Texts) -> tuple[Texts, list[int], I64]:
        keys = part_of(words)
        order = np.argsort(keys, kind="stable")
        return words.take(order), keys[order].searchsorted(np.arange(parts + 1)).tolist(), order

    def in_given_order(number: int) -> U32:
        table = np.empty_like(tables[number])
        table[orders[number]] = tables[number]
        return table

    dealt, cuts, orders = zip(*thread_map(deal, lists), strict=True)
    union, tables = _number_in_parts(dealt, cuts, parts, number)
    return union, thread_map(in_given_order, range(len(lists)))


def _part_count(lists: Sequence[Texts]) -> int:
    """Enough parts for the threads and the cache; but each costs a Python call for every list."""
    words = sum(map(len, lists))
    worthwhile = min(words // _WORDS_PER_MERGE, words // (len(lists) * _WORDS_PER_MERGE // 128 + 1))
    return max(1, min(worthwhile, 8 * thread_count()))


def _number_in_parts(
    lists: Sequence[Texts],
    cuts: Sequence[list[int]],
    parts: int,
    number: Callable[[Texts], tuple[Texts, U32]],
) -> tuple[Texts, list[U32]]:
    """Number together the words between two `cuts` of every list. No word may be in two such parts."""

    def merge(part: int) -> tuple[Texts, U32]:
        return number(
            Texts.concatenate([w.slice(*own[part : part + 2]) for w, own in zip(lists, cuts, strict=True)])
        )

    tables = [np.empty(len(words), np.uint32) for words in lists]
    unions, earlier = [Texts.of([""])], 0
    for part, (union, ids) in enumerate(thread_map(merge, range(parts))):
        edges = offsets_of(np.array([own[part + 1] - own[part] for own in cuts], np.int64)).tolist()
        for table, own, (start, stop) in zip(tables, cuts, pairwise(edges), strict=True):
            table[own[part] : own[part + 1]] = ids[start:stop] + earlier
        unions.append(union.slice(1, len(union)))  # Each starts with the empty string.
        earlier += len(union) - 1
    return Texts.concatenate(unions), tables


def look_up(vocabulary: Texts, words: Texts) -> U32:
    """The id of each word, or UNKNOWN. It is quickest if the words are sorted."""
    ids, found = _ranks(vocabulary, words)
    ids[~found] = UNKNOWN
    return ids


class Vocabularies:
    """Several vocabularies, in all of which one call looks up a few words."""

    def __init__(self, vocabularies: Sequence[Texts]):
        self._count = len(vocabularies)
        self._table = ArrayTable(array for words in vocabularies for array in (words.data, words.offsets))

    def holding(self, words: Texts) -> tuple[I64, U32]:
        """The numbers of the vocabularies that have all the words, and a row of ids for every vocabulary."""
        ids, scratch = np.empty(self._count * len(words), np.uint32), np.empty(3 * self._count, np.int64)
        return scratch[: _look_up_in_each(self._table.entries, words.data, words.offsets, scratch, ids)], ids


def _ranks(vocabulary: Texts, words: Texts) -> tuple[U32, Bool]:
    """For each word, how many entries sort before it, and whether the vocabulary has it."""
    ranks, found = np.empty(len(words), np.uint32), np.empty(len(words), np.bool_)
    _rank_words(vocabulary.data, vocabulary.offsets, words.data, words.offsets, ranks, found)
    return ranks, found


def _byte_order(words: Texts) -> I64:
    """Sort by a few bytes at a time, as integers. Only the last few words that tie are compared whole."""
    order, tied, groups = np.arange(len(words)), np.arange(len(words)), np.zeros(len(words), np.int64)
    depth = 0
    while len(tied) > _FEW_WORDS and depth < _MAX_KEYED_BYTES:
        width, members = (64 - int(groups[-1]).bit_length()) // 8, order[tied]
        _append_bytes(words.data, words.offsets, members, depth, width, groups)
        ranks = np.argsort(groups.view(np.uint64))
        order[tied], same = members[ranks], np.diff(groups[ranks]) == 0
        still = np.append(same, False) | np.append(False, same)
        tied, groups, depth = tied[still], np.cumsum(np.append(False, ~same)[still]), depth + width
    data, members = words.data.data, order[tied]
    spans = zip(words.offsets[members].tolist(), words.offsets[members + 1].tolist(), strict=True)
    spelled = [bytes(data[start:end]) for start, end in spans]
    order[tied] = members[sorted(range(len(spelled)), key=spelled.__getitem__)]
    return order


@kernel
def _append_bytes(data: U8, offsets: I64, words: I64, depth: int, width: int, keys: Out[I64]) -> None:
    """Shift into each key `width` bytes of its word from `depth` on, padded with zeros. O(words)."""
    for i in range(len(keys)):
        key, start, end = keys[i], offsets[words[i]] + depth, offsets[words[i] + 1]
        for at in range(start, start + width):
            key = key << 8 | (data[at] if at < end else 0)
        keys[i] = key


@helper
def _compare(known: U8, known_offsets: I64, entry: int, word: U8) -> int:
    """Negative, zero or positive, as the entry sorts before the word, equals it or sorts after it."""
    start = known_offsets[np.uint64(entry)]
    length = known_offsets[np.uint64(entry + 1)] - start
    for k in range(min(length, len(word))):
        if known[np.uint64(start + k)] != word[k]:
            return as_int(known[np.uint64(start + k)]) - as_int(word[k])
    return length - len(word)


@kernel
def _rank_words(
    known: U8, known_offsets: I64, data: U8, offsets: I64, ranks: Out[U32], found: Out[Bool]
) -> None:
    """A binary search for each word. While the words ascend, it gallops on from the last: O(log distance)."""
    size, rank, ascents = len(known_offsets) - 1, 0, 0
    for i in range(len(ranks)):
        word, low, high = data[offsets[i] : offsets[i + 1]], 0, size
        if ascents >= _ASCENTS_TO_GALLOP and rank and _compare(known, known_offsets, rank - 1, word) < 0:
            low, stride = rank, 2
            while low + stride <= size and _compare(known, known_offsets, low + stride - 1, word) < 0:
                low, stride = low + stride, 2 * stride
            high = min(low + stride, size)
        order = 1
        while low < high and order:
            middle = (low + high) >> 1
            order = _compare(known, known_offsets, middle, word)
            low, high = (middle + 1, high) if order < 0 else (low if order else middle, middle)
        found[i] = order == 0
        ranks[i], rank, ascents = low, low, (ascents + 1) * (low >= rank)


@kernel
def _look_up_in_each(table: I64, data: U8, offsets: I64, scratch: Out[I64], ids: Out[U32]) -> int:
    """Search for a word in all vocabularies side by side, so that their cache misses overlap.

    One that lacks a word drops out, and long words, which are rare, go first. `scratch` starts with the
    numbers of those that are left, and the result is how many. O(words x vocabularies x log size).
    """
    size, words = len(table) // 4, len(offsets) - 1
    holding, low, high = scratch[:size], scratch[size : 2 * size], scratch[2 * size :]
    for k in range(size):
        holding[k] = k
    for turn in range(2 * words):
        i = turn % words
        word = data[offsets[i] : offsets[i + 1]]
        if (len(word) >= _LONG_WORD_BYTES) != (turn < words):
            continue
        widest = 0
        for k in range(size):
            low[k], high[k] = 0, len(i64_in(table, 2 * holding[k] + 1)) - 1
            widest = max(widest, high[k])
        while widest > 1:  # The last entry that is not above the word stays in `low:high`.
            for k in range(size):
                known_offsets = i64_in(table, 2 * holding[k] + 1)
                prefetch(u8_in(table, 2 * holding[k]), known_offsets[np.uint64(low[k] + high[k] >> 1)])
            for k in range(size):
                known, known_offsets = u8_in(table, 2 * holding[k]), i64_in(table, 2 * holding[k] + 1)
                middle = low[k] + high[k] >> 1
                above = _compare(known, known_offsets, middle, word) > 0
                low[k], high[k] = middle - (middle - low[k]) * above, high[k] - (high[k] - middle) * above
                prefetch(known_offsets, low[k] + high[k] >> 1)
            widest = widest + 1 >> 1
        searched, size = size, 0
        for k in range(searched):
            number = holding[size] = holding[k]
            ids[number * words + i] = low[k]
            size += _compare(u8_in(table, 2 * number), i64_in(table, 2 * number + 1), low[k], word) == 0
    return size
