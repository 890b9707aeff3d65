"""Numbering byte strings so that equal ones get equal numbers. Hashes only find the candidates."""

import numpy as np

from selfrep_sa.base.arrays import I64, U8, U32, Out, budget_slices
from selfrep_sa.base.fingerprints import checksum_of_bytes
from selfrep_sa.base.jit import as_int, helper, kernel, load_eight
from selfrep_sa.base.threads import thread_map
from selfrep_sa.text.gather import gather_spans
from selfrep_sa.text.texts import BATCH_BYTES, Texts

_FIRST_TABLE_BITS = 18
_SPACE = ord(" ")
_MULTIPLIER = -0x61C8864680B583EB  # 2**64 over the golden ratio, signed


def intern_spans(data: U8, edges: U32, before: I64, *, mostly_distinct: bool = False) -> tuple[Texts, U32]:
    """Return the distinct spans, the empty string first; and the number of each, with a 0 after each text.

    `edges` and `before` are as `find_tokens` gives them. No span is empty. `mostly_distinct` is a hint, which
    changes only the speed.
    """
    spans = len(edges) // 2
    ids = np.empty(spans + len(before) - 1, np.uint32)
    most_bits = spans.bit_length() + 1
    bits = most_bits if mostly_distinct else min(_FIRST_TABLE_BITS, most_bits)
    while True:
        first = np.empty(1 << bits - 1, np.int64)
        distinct = _intern(data, edges, before, np.zeros(2 << bits, np.int64), bits, first, ids)
        if distinct >= 0:
            break
        bits = min(bits + 3, most_bits)
    starts, ends = (np.append(0, edges[2 * first[:distinct] + side]).astype(np.int64) for side in (0, 1))
    return Texts(*gather_spans(data, starts, ends)), ids


def intern(words: Texts) -> tuple[Texts, U32]:
    """Return the distinct words, with the empty string first, and the number of each given word."""
    filled = np.flatnonzero(words.lengths)
    edges = np.stack([words.offsets[filled], words.offsets[filled + 1]], axis=1).astype(np.uint32)
    distinct, numbers = intern_spans(
        words.data, edges.ravel(), np.array([0, len(filled)]), mostly_distinct=True
    )
    ids = np.zeros(len(words), np.uint32)
    ids[filled] = numbers[:-1]
    return distinct, ids


def number_equal(texts: Texts) -> I64:
    """Number texts by first appearance, whatever ASCII white space is around them.

    Blank ones say nothing, so each gets a number of its own. Texts count as equal if their checksums are.
    """
    hashes, firsts = np.empty(len(texts), np.int64), np.arange(len(texts))
    thread_map(
        lambda part: _hash_stripped(texts.data, texts.offsets[part.start :], hashes[part]),
        budget_slices(texts.offsets, BATCH_BYTES),
    )
    ordered = np.sort(hashes)
    rows = np.flatnonzero(np.isin(hashes, ordered[1:][ordered[1:] == ordered[:-1]]))
    data, first_with = texts.data.data, dict[bytes, int]()
    for row, start, end in zip(
        rows.data, texts.offsets[rows].data, texts.offsets[rows + 1].data, strict=True
    ):
        if text := bytes(data[start:end]).strip():
            firsts[row] = first_with.setdefault(checksum_of_bytes(text), row)
    return (np.cumsum(firsts == np.arange(len(texts))) - 1)[firsts]


@helper
def _eight(data: U8, at: int, end: int) -> int:
    """Up to eight bytes of `data[at:end]`, padded with zeros."""
    if at + 8 <= len(data):
        return load_eight(data, at) & ~(-256 << 8 * min(end - at, 8) - 8)
    packed = 0
    for byte in range(end - at):
        packed |= as_int(data[at + byte]) << 8 * byte
    return packed


@kernel
def _hash_stripped(data: U8, offsets: I64, hashes: Out[I64]) -> None:
    """Hash each text without the white space and control characters at its ends. O(bytes)."""
    for text in range(len(hashes)):
        start, end, mixed = offsets[text], offsets[text + 1], 0
        while start < end and data[start] <= _SPACE:
            start += 1
        while start < end and data[end - 1] <= _SPACE:
            end -= 1
        for at in range(start, end, 8):
            mixed = (mixed ^ mixed >> 29 ^ _eight(data, at, end)) * _MULTIPLIER
        hashes[text] = mixed


@kernel
def _intern(
    data: U8, edges: U32, before: I64, table: Out[I64], bits: int, first: Out[I64], ids: Out[U32]
) -> int:
    """Number the spans through a hash table with open addressing, in expected time linear in their bytes.

    Return how many are distinct, or -1 if the table gets half full. A slot holds the first eight bytes, the
    length and the number, so a short word costs one cache line.
    """
    distinct = 0
    mask = (1 << bits) - 1
    for text in range(len(before) - 1):
        for span in range(before[text], before[text + 1]):
            start, end = as_int(edges[2 * span]), as_int(edges[2 * span + 1])
            head = _eight(data, start, end)
            mixed = (head + end - start) * _MULTIPLIER
            at = start + 8
            while at < end:
                mixed = (mixed ^ mixed >> 29 ^ _eight(data, at, end)) * _MULTIPLIER
                at += 8
            slot = (mixed >> 64 - bits) & mask
            while True:
                entry = table[2 * slot + 1]
                if table[2 * slot] == head and entry >> 32 == end - start:
                    at = start + 8
                    if at < end:
                        shift = edges[2 * first[(entry & 0xFFFFFFFF) - 1]] - start
                        while at < end and _eight(data, at, end) == _eight(data, at + shift, end + shift):
                            at += 8
                    if at >= end:
                        break
                elif entry == 0:
                    if distinct == len(first):
                        return -1
                    first[distinct] = span
                    distinct += 1
                    entry = (end - start) << 32 | distinct
                    table[2 * slot], table[2 * slot + 1] = head, entry
                    break
                slot = (slot + 1) & mask
            ids[span + text] = entry & 0xFFFFFFFF
        ids[before[text + 1] + text] = 0
    return distinct
