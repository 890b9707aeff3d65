"""Token ids in the byte order of the tokens, so that any two vocabularies sort text alike.

A vocabulary is a sorted `Texts` whose first entry is the empty string: id 0, which ends a document.
"""

from collections.abc import Sequence

import numpy as np

from selfrep_sa.base.arrays import I64, U8, U32, Out, offsets_of
from selfrep_sa.base.jit import kernel
from selfrep_sa.text.interning import intern
from selfrep_sa.text.texts import Texts

UNKNOWN = 0xFFFFFFFF
"""The id of a word that a vocabulary lacks. It equals no token."""


def sorted_vocabulary(words: Texts) -> tuple[Texts, U32]:
    """The vocabulary of `words`, and the id of each."""
    distinct, ids = intern(words)
    order = _byte_order(distinct)
    rank = np.empty(len(order), np.uint32)
    rank[order] = np.arange(len(order), dtype=np.uint32)
    return distinct.take(order), rank[ids]


def merge_vocabularies(vocabularies: Sequence[Texts]) -> tuple[Texts, list[U32]]:
    """The union, and for each vocabulary the table from its ids to the union's."""
    if len(vocabularies) == 1:
        return vocabularies[0], [np.arange(len(vocabularies[0]), dtype=np.uint32)]
    union, ids = sorted_vocabulary(Texts.concatenate(vocabularies))
    return union, np.split(ids, offsets_of(np.array([len(v) for v in vocabularies], np.int64))[1:])[:-1]


def look_up(vocabulary: Texts, words: Texts) -> U32:
    """The id of each word, or UNKNOWN."""
    ids = np.empty(len(words), np.uint32)
    _look_up(vocabulary.data, vocabulary.offsets, words.data, words.offsets, ids)
    return ids


def _byte_order(words: Texts) -> I64:
    """Sort by the first eight bytes as integers; only words that share those are compared whole."""
    keys = np.empty(len(words), np.int64)
    _leading_bytes(words.data, words.offsets, keys)
    order = np.argsort(keys.view(np.uint64))
    same = np.diff(keys[order]) == 0
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    data, members = words.data.tobytes(), order[tied]
    spans = zip(words.offsets[members].tolist(), words.offsets[members + 1].tolist(), strict=True)
    spelled = [data[start:end] for start, end in spans]
    order[tied] = members[sorted(range(len(spelled)), key=spelled.__getitem__)]
    return order


@kernel
def _leading_bytes(data: U8, offsets: I64, keys: Out[I64]) -> None:
    for word in range(len(keys)):
        key = 0
        for at in range(offsets[word], offsets[word] + 8):
            key = key << 8 | (data[at] if at < offsets[word + 1] else 0)
        keys[word] = key


@kernel
def _look_up(known: U8, known_offsets: I64, data: U8, offsets: I64, ids: Out[U32]) -> None:
    """A binary search for each word."""
    for word in range(len(ids)):
        ids[word] = UNKNOWN
        low, high = 0, len(known_offsets) - 1
        while low < high:
            middle = (low + high) >> 1
            a, a_end = known_offsets[middle], known_offsets[middle + 1]
            b, b_end = offsets[word], offsets[word + 1]
            while a < a_end and b < b_end and known[a] == data[b]:
                a += 1
                b += 1
            if a == a_end and b == b_end:
                ids[word] = middle
                break
            if a == a_end or (b < b_end and known[a] < data[b]):
                low = middle + 1
            else:
                high = middle
