"""Ranking the training pairs that have some unsupported words, for the output that made them up.

A pair is ranked by having the first trigger; by lacking the words in its own input; by looking like a swap;
by having a later trigger; by the words around the span; and last by how like the output's input its own is.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import (
    F64,
    I32,
    I64,
    U8,
    U32,
    Bool,
    Out,
    concatenated_ranges,
    distinct,
    offsets_of,
    sorted_order,
)
from selfrep_sa.base.jit import helper, kernel
from selfrep_sa.base.threads import thread_map
from selfrep_sa.explaining.teaching.training_pairs import Arguments, Holders, TrainingPairs, read_segment
from selfrep_sa.explaining.teaching.triggers import MAX_TRIGGERS, Queries, WordOccurrences

_CONTEXT_WORDS = 3
"""How many words on each side of a span are compared. As many matches in all count as the same context."""
_MOST_CONTEXTS = 500
"""How many of the pairs that tie for the last places have their context compared. Time would be quadratic."""
_SPARE_PAIRS = 12
"""How many pairs beyond those wanted are compared with the output's input, to break ties."""
# A pair's score adds these to its number of matching context words.
_LATER_TRIGGER, _SWAPPED, _LACKS, _FIRST_TRIGGER, _SCORES = 8, 16, 32, 64, 128
_IN_INPUT, _IN_TARGET = 1, 2
_WORD_BITS = 32


class Ranked(NamedTuple):
    """Pairs as parallel arrays, those of each occurrence together and the likeliest first.

    `trigger` is the rank of the best trigger that the pair's input has, or `MAX_TRIGGERS`; `segment` and
    `token` say where.
    """

    occurrence: I64
    pair: I64
    target_token: I64
    lacks: I64
    same_context: I64
    trigger: I64
    segment: I64
    token: I64


def rank_pairs(
    pairs: TrainingPairs,
    queries: Queries,
    occurrences: WordOccurrences,
    trigger_positions: I64,
    holders: Holders,
    lacks: Bool,
    limit: int,
) -> Ranked:
    """Up to `limit` pairs for each occurrence. `lacks` has an entry for each holder."""
    triggers = np.where(trigger_positions < 0, np.uint32(0), queries.input_words[trigger_positions])
    own = holders.numbers_of(occurrences.group, queries.own_pairs[occurrences.output])
    inputs, targets, idf, size = pairs.input_segments, pairs.target_segments, pairs.idf, len(pairs.words)
    limit = min(limit, len(holders.pairs))
    fixed_scores = np.where(lacks, _LACKS, _LATER_TRIGGER * ~pairs.has_input[holders.pairs]).astype(np.uint8)

    def rank(part: slice) -> I64:
        members = np.flatnonzero((occurrences.group >= part.start) & (occurrences.group < part.stop))
        group, output, position, length, _ = (column[members] for column in occurrences)
        low, high, words = holders.offsets[group], holders.offsets[group + 1], triggers[members].ravel()
        # Each distinct trigger of a group gets a row of `has`, with an entry for each of the group's holders.
        keys = np.repeat(group, MAX_TRIGGERS) << _WORD_BITS | words
        rows = distinct(keys[words > 0])
        row_starts = offsets_of(np.diff(holders.offsets)[rows >> _WORD_BITS])
        has, scratch = np.zeros(row_starts[-1], np.uint8), np.zeros(size, np.int32)
        for segments, bit in ((inputs, _IN_INPUT), (targets, _IN_TARGET)):
            _find_words(*segments, holders.offsets, holders.pairs, rows, row_starts, bit, scratch, has)
        starts = np.where(words > 0, row_starts[rows.searchsorted(keys)], -1)

        first_listed = offsets_of(np.minimum(high - low, limit + _SPARE_PAIRS))
        listed, scores = np.empty(first_listed[-1], np.int64), np.empty(first_listed[-1], np.uint8)
        asked: Arguments = (
            queries.output_offsets,
            queries.output_words,
            output,
            position,
            length,
            own[members],
            words,
        )
        known: Arguments = (
            *targets[1:],
            holders.pairs,
            holders.tokens,
            fixed_scores,
            low,
            high,
            starts,
            has,
        )
        all_scores = np.empty((high - low).max(initial=0), np.uint8)
        scratch_space: Arguments = (
            all_scores,
            np.empty(len(all_scores), np.int64),
            np.empty(_SCORES, np.int64),
        )
        results: Arguments = first_listed, *scratch_space, listed, scores
        _shortlist(*asked, *known, *results)

        pair, similarities = holders.pairs[listed], np.empty(len(listed))
        found = np.empty((len(listed), 3), np.int64)
        asked = queries.input_offsets, queries.input_words, output, words, first_listed, pair, idf
        results = scratch, similarities, found.ravel()
        compared: Arguments = *inputs, *asked, *results
        _compare_inputs(*compared)
        owners = np.repeat(members, np.diff(first_listed))
        order = np.lexsort((-similarities, ~scores, owners))
        kept = order[concatenated_ranges(first_listed[:-1], np.minimum(high - low, limit))]
        same_context = scores % _LATER_TRIGGER >= _CONTEXT_WORDS
        table = np.column_stack([owners, pair, holders.tokens[listed], lacks[listed], same_context, found])
        return table[kept[scores[kept] > 0]]

    tables = thread_map(rank, holders.parts() if limit else [])
    table = np.concatenate([np.empty((0, len(Ranked._fields)), np.int64), *tables])
    return Ranked(*table[sorted_order(table[:, 0])].T.copy())


@kernel
def _find_words(
    first_segment: I64,
    segments: I64,
    table: I64,
    first_holder: I64,
    holders: I64,
    rows: I64,
    row_starts: I64,
    bit: int,
    row_of: Out[I32],
    has: Out[U8],
) -> None:
    """Set `bit` in the row of each group and word, for the group's holders whose segments have the word.

    `rows` are sorted keys of a group and a word. `row_of` is zero between groups. Each holder is read once.
    """
    stop = 0
    while stop < len(rows):
        first, group = stop, rows[stop] >> _WORD_BITS
        while stop < len(rows) and rows[stop] >> _WORD_BITS == group:
            row_of[rows[stop] - (group << _WORD_BITS)] = stop + 1
            stop += 1
        for number in range(first_holder[group + 1] - first_holder[group]):
            pair = holders[first_holder[group] + number]
            for segment in range(first_segment[pair], first_segment[pair + 1]):
                tokens, word_of = read_segment(segments, table, segment)
                for token in tokens:
                    if row_of[word_of[token]]:
                        has[row_starts[row_of[word_of[token]] - 1] + number] |= bit
        for row in range(first, stop):
            row_of[rows[row] - (group << _WORD_BITS)] = 0


@helper
def _matching_context(own: U32, start: int, tokens: U32, word_of: U32, other: int, length: int) -> int:
    """How many words match going outwards from a span at `start` of `own` and at `other` of `tokens`."""
    before = after = 0
    while before < min(_CONTEXT_WORDS, start, other):
        if own[start - 1 - before] != word_of[tokens[other - 1 - before]]:
            break
        before += 1
    while after < min(_CONTEXT_WORDS, len(own) - start - length, len(tokens) - other - length):
        if own[start + length + after] != word_of[tokens[other + length + after]]:
            break
        after += 1
    return before + after


@helper
def _score_by_triggers(fixed_scores: U8, has: U8, rows: I64, dropped: bool, scores: U8) -> None:
    """Each holder's score but for its context. `rows` has the start in `has` of each trigger, or -1."""
    for number in range(len(scores)):
        scores[number] = fixed_scores[number]
    if rows[0] >= 0:
        first, swapped = has[rows[0] :], _SWAPPED * dropped
        for number in range(len(scores)):
            scores[number] |= (first[number] & _IN_INPUT) * _FIRST_TRIGGER
            scores[number] |= (first[number] == _IN_INPUT) * swapped
    for rank in range(1, MAX_TRIGGERS):
        later = has[max(rows[rank], 0) :]
        for number in range(len(scores) if rows[rank] >= 0 else 0):
            scores[number] |= (later[number] & _IN_INPUT) * (scores[number] & _LACKS > 0) * _LATER_TRIGGER


@helper
def _floor(scores: U8, wanted: int) -> int:
    """The highest multiple of `_LATER_TRIGGER` that `wanted` of the scores reach, by bisection."""
    floor, step = 0, _SCORES // 2
    while step >= _LATER_TRIGGER:
        reaching, tried = 0, np.uint8(floor + step)
        for number in range(len(scores)):
            reaching += scores[number] >= tried
        floor, step = floor + step * (reaching >= wanted), step // 2
    return floor


@kernel
def _shortlist(
    output_offsets: I64,
    output_words: U32,
    outputs: I64,
    positions: I64,
    lengths: I64,
    own_holders: I64,
    triggers: U32,
    segments: I64,
    table: I64,
    holders: I64,
    holder_tokens: I64,
    fixed_scores: U8,
    lows: I64,
    highs: I64,
    row_starts: I64,
    has: U8,
    first_listed: I64,
    scores: Out[U8],
    candidates: Out[I64],
    tally: Out[I64],
    listed: Out[I64],
    listed_scores: Out[U8],
) -> None:
    """Score every holder for each occurrence, and list the best. Ties go to earlier pairs.

    A pair looks like a swap if its target lacks the first trigger, as the output does. A score of 0 means
    that a pair taught nothing. Each holder costs a few vector instructions; a cache miss is spent only on the
    contexts of those that could be listed.
    """
    for query in range(len(outputs)):
        own = output_words[output_offsets[outputs[query]] : output_offsets[outputs[query] + 1] - 1]
        start, rows, dropped = (
            positions[query] - output_offsets[outputs[query]],
            row_starts[MAX_TRIGGERS * query :],
            True,
        )
        for word in own:
            dropped &= word != triggers[MAX_TRIGGERS * query]
        low, filled, wanted = lows[query], first_listed[query], first_listed[query + 1] - first_listed[query]
        own_scores = scores[: highs[query] - low]
        _score_by_triggers(fixed_scores[low:], has, rows, dropped, own_scores)
        if own_holders[query] >= 0:
            own_scores[own_holders[query] - low] = 0
        floor, kept = _floor(own_scores, wanted), 0
        ties = wanted + _MOST_CONTEXTS
        for score in range(_SCORES):
            tally[score] = 0
        for number in range(len(own_scores)):
            if own_scores[number] < floor + (ties == 0):
                continue
            ties -= own_scores[number] == floor
            holder = candidates[kept] = low + number
            tokens, word_of = read_segment(segments, table, holders[holder])
            score = own_scores[number]
            score += _matching_context(own, start, tokens, word_of, holder_tokens[holder], lengths[query])
            own_scores[kept] = 0 if score < _CONTEXT_WORDS or holder == own_holders[query] else score
            tally[own_scores[kept]] += 1
            kept += 1
        lowest, ties = _SCORES - 1, wanted
        while tally[lowest] < ties:
            ties, lowest = ties - tally[lowest], lowest - 1
        for number in range(kept):
            if own_scores[number] > lowest or (own_scores[number] == lowest and ties > 0):
                ties -= own_scores[number] == lowest
                listed[filled], listed_scores[filled] = candidates[number], own_scores[number]
                filled += 1


@kernel
def _compare_inputs(
    first_segment: I64,
    segments: I64,
    table: I64,
    input_offsets: I64,
    input_words: U32,
    outputs: I64,
    triggers: U32,
    first_listed: I64,
    pairs: I64,
    idf: F64,
    met: Out[I32],
    similarities: Out[F64],
    found: Out[I64],
) -> None:
    """Compare each output's input with those of its listed pairs, in time linear in all of them.

    Similarity is the idf of the shared words over the root of the pair's length. `found` gets the last three
    columns of `Ranked`. `met` is zero between outputs; within one, it has the last pair to share each word.
    """
    for query in range(len(outputs)):
        own = input_words[input_offsets[outputs[query]] : input_offsets[outputs[query] + 1]]
        for word in own:
            met[word] = -1
        for number in range(first_listed[query], first_listed[query + 1]):
            first, shared, length, best = first_segment[pairs[number]], 0.0, 1, found[3 * number :]
            best[0], best[1], best[2] = MAX_TRIGGERS, first, 0
            for segment in range(first, first_segment[pairs[number] + 1]):
                tokens, word_of = read_segment(segments, table, segment)
                length += len(tokens)
                for at in range(len(tokens)):
                    word = word_of[tokens[at]]
                    if met[word] and met[word] != number + 1:
                        met[word] = number + 1
                        shared += idf[word]
                        for rank in range(best[0]):
                            if word == triggers[MAX_TRIGGERS * query + rank]:
                                best[0], best[1], best[2] = rank, segment, at
            similarities[number] = shared / math.sqrt(length)
        for word in own:
            met[word] = 0
