"""Which documents share most of their word 5-grams: MinHash proposes, exact sets decide."""

import numpy as np

from selfrep_sa.base.arrays import F64, I64, U8, U32, Out, budget_slices, concatenated_ranges, offsets_of
from selfrep_sa.base.jit import kernel
from selfrep_sa.base.threads import thread_map
from selfrep_sa.cleanup.find.words import Words
from selfrep_sa.text.interning import intern_spans
from selfrep_sa.text.texts import BATCH_BYTES, Texts
from selfrep_sa.text.tokenizers.rules import WORDS

GRAM = 5
THRESHOLD = 0.8
BINS = 64
"""A byte each. Read four at a time they are 16 bands; a similar pair nearly surely shares one."""

_MULTIPLIER = -0x61C8864680B583EB
_PAIRS_AT_ONCE = 1 << 16
_EMPTY = np.iinfo(np.int64).max


def signatures(words: Words) -> U8:
    """`BINS` bytes for each text, each equal between two texts about as often as their Jaccard similarity."""
    found = np.zeros((len(words.texts), BINS), np.uint8)
    _sign(words.hashes[words.ids], words.before, np.empty(BINS, np.int64), found.ravel())
    return found


def agreement(signed: U8, ones: I64, others: I64) -> I64:
    """In how many bins each pair of signatures is equal."""
    parts = (slice(start, start + _PAIRS_AT_ONCE) for start in range(0, len(ones) + 1, _PAIRS_AT_ONCE))
    return np.concatenate([(signed[ones[part]] == signed[others[part]]).sum(axis=1) for part in parts])


def jaccard(texts: Texts, ones: I64, others: I64) -> F64:
    """Of the 5-gram sets of each pair of texts. A shorter text is one gram."""
    sizes = texts.offsets[ones + 1] - texts.offsets[ones] + texts.offsets[others + 1] - texts.offsets[others]
    pairs = np.stack([ones, others], axis=1)
    parts = budget_slices(offsets_of(sizes), BATCH_BYTES)
    return np.concatenate(
        [np.zeros(0), *thread_map(lambda part: _jaccard(texts.take(pairs[part].ravel())), parts)]
    )


def _jaccard(texts: Texts) -> F64:
    tokens = WORDS.tokenize(texts)
    counts = np.maximum(tokens.lengths - GRAM + 1, 1)
    starts = concatenated_ranges(tokens.offsets[:-1], counts)
    ends = starts + np.repeat(np.clip(tokens.lengths, 1, GRAM), counts)
    edges: U32 = (4 * np.stack([starts, ends], axis=1)).astype(np.uint32).ravel()
    grams = intern_spans(tokens.ids.view(np.uint8), edges, np.array([0, len(starts)]))[1][:-1].astype(
        np.int64
    )
    text = np.repeat(np.arange(len(texts)), counts)
    keys = np.sort(text >> 1 << 33 | grams << 1 | text & 1)
    keys = keys[np.diff(keys, prepend=-1) != 0] >> 1
    shared = np.bincount(keys[np.diff(keys, prepend=-1) == 0] >> 32, minlength=len(texts) // 2)
    return shared / (np.bincount(keys >> 32) - shared)


@kernel
def _sign(hashes: I64, before: I64, least: Out[I64], found: Out[U8]) -> None:
    """One-permutation MinHash: a gram falls in one bin. An empty bin borrows, in an order of its own."""
    for text in range(len(before) - 1):
        first, last = before[text], before[text + 1]
        for place in range(BINS):
            least[place] = _EMPTY
        for start in range(first, max(last - GRAM, first) + 1):
            mixed = 0
            for token in range(start, min(start + GRAM, last)):
                mixed = (mixed ^ mixed >> 29 ^ hashes[token]) * _MULTIPLIER
            place = mixed >> 58 & BINS - 1
            least[place] = min(least[place], mixed & (1 << 58) - 1)
        for place in range(BINS):
            lender, step = place, (place + 1) * _MULTIPLIER >> 58 | 1
            while least[lender] == _EMPTY:
                lender = (lender + step) & BINS - 1
            mixed = (least[lender] + place) * _MULTIPLIER
            found[BINS * text + place] = (mixed ^ mixed >> 29) * _MULTIPLIER >> 56 & 0xFF
