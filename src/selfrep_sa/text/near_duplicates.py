"""The near-duplicate test: the Jaccard similarity of word n-grams. MinHash finds the pairs worth testing."""

from collections.abc import Callable

import numpy as np

from selfrep_sa.base.arrays import F64, I32, I64, U8, U32, Bool, Out, distinct, is_among
from selfrep_sa.base.jit import as_int, helper, kernel
from selfrep_sa.base.threads import thread_map
from selfrep_sa.text.tokens import Tokens

NGRAM = 5
THRESHOLD = 0.8
"""Two texts are near duplicates if their sets of 5-grams have at least this Jaccard similarity."""
NONE = -1
BINS = 64
"""The bytes in a signature. Read four at a time they are 16 bands, of which near duplicates share one."""

# A pair at the threshold agrees in 51 bins of 64, with a standard deviation of 3.
_POSSIBLE_BINS, _LIKELY_BINS = 36, 46
_CROWDED_BUCKET = 32
_PAIRS_PER_STEP = 1 << 16
_LOW_HALF = 0xFFFFFFFF
_MULTIPLIER = -0x61C8864680B583EB
_EMPTY_BIN = np.iinfo(np.int64).max


def _lender_table() -> I32:
    """Entry `BINS * lender + borrower` is how late the borrower turns to that lender, and then the lender."""
    bins = np.arange(BINS)
    shuffled = (BINS * bins[:, None] + bins + 1) * _MULTIPLIER
    lateness = 1 + np.argsort(np.argsort((shuffled ^ shuffled >> 29) * _MULTIPLIER, axis=0), axis=0)
    np.fill_diagonal(lateness, 0)
    return (lateness * BINS + bins[:, None]).astype(np.int32).ravel()


_LENDERS = _lender_table()


def jaccard(ids: U32, starts: I64, lengths: I64, ones: I64, others: I64, n: int = NGRAM) -> F64:
    """The exact Jaccard similarity of the n-gram sets of each pair of texts.

    Text `i` is `lengths[i]` token ids from `starts[i]` on. A text shorter than `n` is a single n-gram.
    """
    similarity = np.empty(len(ones))
    longest = int((lengths[ones] + lengths[others]).max(initial=0))
    table = np.empty(4 * longest + 8, np.int64)
    _jaccard(ids, starts[ones], lengths[ones], starts[others], lengths[others], n, table, similarity)
    return similarity


def word_hashes(tokens: Tokens) -> I64:
    """A hash of each word of the vocabulary, which is the same in any other vocabulary."""
    hashes = np.empty(len(tokens.words), np.int64)
    _hash_words(tokens.words.data, tokens.words.offsets, hashes)
    return hashes


def signatures(tokens: Tokens, hashes: I64) -> U8:
    """A row of `BINS` bytes for each text. The share of bytes that two rows agree in estimates `jaccard`."""
    signed = np.empty((len(tokens), BINS), np.uint8)
    _sign(
        tokens.ids,
        tokens.offsets,
        hashes,
        _LENDERS,
        np.empty(BINS, np.int64),
        np.empty(BINS, np.int32),
        signed.ravel(),
    )
    return signed


def find_originals(signed: U8, candidates: I64, alike: Callable[[I64, I64], Bool]) -> I64:
    """For each row of `signed`, an earlier row that it is a near duplicate of, or NONE.

    Only `candidates` take part, and `alike` gives the exact verdict on pairs of them. A row that is named as
    an original is never a duplicate itself, so dropping every duplicate keeps one of each kind.

    Rows that share a band lie in one bucket, and each round compares the rest of a bucket with its first
    member. A crowded bucket comes from a passage that many texts share. It is given up after a round with few
    matches, since its true pairs share other bands too.
    """
    bucket, member = _buckets(signed, candidates)
    original, is_original = np.full(len(signed), NONE), np.zeros(len(signed), bool)
    best_agreement, tried = np.zeros(len(signed), np.uint8), np.zeros(0, np.int64)
    for _ in range(_CROWDED_BUCKET):
        is_first = np.diff(bucket, prepend=-1) != 0
        if is_first.all():
            break
        bucket = np.cumsum(is_first) - 1
        first = member[is_first][bucket]
        asking = ~is_first & ~is_original[member]
        pairs = distinct(member[asking] << 32 | first[asking])
        pairs = _promising(signed, pairs[~is_among(pairs, tried)], best_agreement)
        tried = distinct(tried, pairs)
        pairs = pairs[alike(pairs & _LOW_HALF, pairs >> 32)]
        for later, earlier in zip((pairs >> 32).tolist(), (pairs & _LOW_HALF).tolist(), strict=True):
            if original[earlier] == original[later] == NONE:
                original[later], is_original[earlier] = earlier, True
        matches = np.bincount(bucket, original[member] == first)
        worth_another_round = np.bincount(bucket) <= _CROWDED_BUCKET * (1 + matches)
        stays = ~is_first & (original[member] == NONE) & worth_another_round[bucket]
        bucket, member = bucket[stays], member[stays]
    return original


def _buckets(signed: U8, candidates: I64) -> tuple[I64, I64]:
    """The bucket and the row of each candidate that shares a band, sorted by bucket and then by row."""

    def sharing(band: int) -> I64:
        packed = np.sort(signed.view(np.int32)[candidates, band].astype(np.int64) << 32 | candidates)
        same = np.diff(packed >> 32) == 0
        return packed[(np.append(same, False) | np.append(False, same))[: len(packed)]]

    bands = thread_map(sharing, range(BINS // 4))
    buckets = [packed >> 32 & _LOW_HALF | band << 32 for band, packed in enumerate(bands)]
    return np.concatenate(buckets), np.concatenate(bands) & _LOW_HALF


def _promising(signed: U8, pairs: I64, best_agreement: U8) -> I64:
    """The pairs that are likely to be alike, and those that are the best so far for their later row."""
    later, earlier = pairs >> 32, pairs & _LOW_HALF
    agreement = np.empty(len(pairs), np.uint8)
    for start in range(0, len(pairs), _PAIRS_PER_STEP):
        step = slice(start, start + _PAIRS_PER_STEP)
        agreement[step] = (signed[later[step]] == signed[earlier[step]]).sum(axis=1)
    better = (agreement > best_agreement[later]) & (agreement >= _POSSIBLE_BINS)
    np.maximum.at(best_agreement, later, agreement)
    return pairs[(agreement >= _LIKELY_BINS) | (better & (agreement == best_agreement[later]))]


@helper
def _mix(mixed: int, value: int) -> int:
    return (mixed ^ mixed >> 29 ^ value) * _MULTIPLIER


@kernel
def _hash_words(data: U8, offsets: I64, hashes: Out[I64]) -> None:
    """Each hash depends on the word's bytes alone. The cost is linear in them."""
    for word in range(len(hashes)):
        mixed = 1
        for at in range(offsets[word], offsets[word + 1]):
            mixed = _mix(mixed, as_int(data[at]))
        hashes[word] = _mix(mixed, 0)


@kernel
def _sign(
    ids: U32, offsets: I64, hashes: I64, lenders: I32, least: Out[I64], chosen: Out[I32], signed: Out[U8]
) -> None:
    """One-permutation MinHash, in constant time a token: each n-gram falls in one bin, which keeps the least.

    An empty bin borrows from another, in an order that depends on the bin and not on the text.
    """
    for text in range(len(offsets) - 1):
        first, end = offsets[text], offsets[text + 1] - 1
        for place in range(BINS):
            least[place], chosen[place] = _EMPTY_BIN, 2 * BINS * BINS
        # Each token shifts its predecessors by 13 bits, so the sixth from last has left the 64 bits.
        window = 0
        for at in range(first, max(end, first + 1)):
            window = (window << 13) + hashes[ids[at]]
            if at >= min(first + NGRAM, end) - 1:
                mixed = _mix(window * _MULTIPLIER, 0)
                place = mixed >> 58 & BINS - 1
                least[place] = min(least[place], mixed & (1 << 58) - 1)
        for lender in range(BINS):
            if least[lender] != _EMPTY_BIN:
                offers = lenders[BINS * lender :]
                for place in range(BINS):
                    chosen[place] = min(chosen[place], offers[place])
        for place in range(BINS):
            lender = chosen[place] & BINS - 1
            signed[BINS * text + place] = _mix((least[lender] + place) * _MULTIPLIER, 0) >> 56 & 0xFF


@helper
def _find_slot(ids: U32, table: I64, bits: int, start: int, length: int) -> int:
    """The slot of a hash table that holds the n-gram at `start`, or else the free slot where it belongs.

    A slot is 0, or holds an n-gram's start above bit 8, its length above bit 2, and two flags.
    """
    mixed = 0
    for at in range(start, start + length):
        mixed = _mix(mixed, as_int(ids[at]))
    slot = mixed >> 64 - bits & (1 << bits) - 1
    while table[slot]:
        if table[slot] >> 2 & 63 == length:
            other, same = table[slot] >> 8, 0
            while same < length and ids[other + same] == ids[start + same]:
                same += 1
            if same == length:
                break
        slot = slot + 1 & (1 << bits) - 1
    return slot


@kernel
def _jaccard(
    ids: U32,
    starts: I64,
    lengths: I64,
    other_starts: I64,
    other_lengths: I64,
    n: int,
    table: Out[I64],
    similarity: Out[F64],
) -> None:
    """Both texts' n-grams go into one table, flagged by which text has them. The cost is O(n) a token."""
    for pair in range(len(similarity)):
        bits = 2
        while 1 << bits < 2 * (lengths[pair] + other_lengths[pair] + 2):
            bits += 1
        for slot in range(1 << bits):
            table[slot] = 0
        either = both = 0
        for flag in (1, 2):
            first = starts[pair] if flag == 1 else other_starts[pair]
            length = lengths[pair] if flag == 1 else other_lengths[pair]
            size = min(n, length)
            for start in range(first, first + length - size + 1):
                slot = _find_slot(ids, table, bits, start, size)
                either += table[slot] == 0
                both += flag == 2 and table[slot] & 3 == 1
                table[slot] = (table[slot] or start << 8 | size << 2) | flag
        similarity[pair] = both / either
