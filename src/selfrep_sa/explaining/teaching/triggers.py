"""Triggers: words of an output's input that are over-represented in the inputs of its teaching pairs.

All occurrences of the same unsupported words form a group, so the inputs of its pairs are counted only once.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import F64, I32, I64, U32, Bool, Out, sorted_order
from selfrep_sa.base.jit import as_int, helper, kernel
from selfrep_sa.base.threads import thread_map
from selfrep_sa.explaining.teaching.training_pairs import Arguments, Holders, TrainingPairs, read_segment

MAX_TRIGGERS = 3
FALSE_ALARM_RATE = 0.01
"""The chance that a span gets a trigger when no word of its input has to do with it."""

_MIN_PAIRS, _MIN_LIFT = 2, 1.5
_COUNT_BITS = 30
_COUNT_MASK = (1 << _COUNT_BITS) - 1


class Queries(NamedTuple):
    """Outputs and their inputs as numbers of the training data's words, each text followed by a 0."""

    output_offsets: I64
    output_words: U32
    input_offsets: I64
    input_words: U32
    own_pairs: I64
    """For each output, the training pair that it is, or -1. Such a pair is no evidence for itself."""


class WordOccurrences(NamedTuple):
    """Unsupported words in outputs, as parallel arrays. A position is in `Queries.output_words`."""

    group: I64
    output: I64
    position: I64
    length: I64
    tests: I64
    """How many parts of the same span are tested, which multiplies the chance of a false alarm."""


class Triggers(NamedTuple):
    """What was found for each occurrence. `positions` has a row of places in `Queries.input_words`, or -1."""

    positions: I64
    log_chance: F64
    targets: I64
    teaching_pairs: I64
    trigger_pairs: I64
    trigger_inputs: I64


def find_triggers(
    pairs: TrainingPairs,
    queries: Queries,
    occurrences: WordOccurrences,
    holders: Holders,
    first_stem: I64,
    stems: U32,
) -> tuple[Triggers, Bool]:
    """Test each occurrence, and tell which holders' inputs lack half or more of their group's stems.

    Those of group `g` are `stems[first_stem[g]:first_stem[g + 1]]`.
    """
    order = sorted_order(occurrences.group)
    first_member = occurrences.group[order].searchsorted(np.arange(len(first_stem)))
    groups: Arguments = first_member, order, holders.offsets, holders.pairs
    wanted: Arguments = first_stem, stems
    known: Arguments = (
        *pairs.input_segments,
        pairs.stem_table.entries,
        pairs.input_counts,
        pairs.log_factorials,
    )
    lacks, counts = np.zeros(len(holders.pairs), np.bool_), np.zeros((len(order), 4), np.int64)
    positions, chances = np.full((len(order), MAX_TRIGGERS), -1), np.zeros((len(order), MAX_TRIGGERS))
    own = holders.numbers_of(occurrences.group, queries.own_pairs[occurrences.output])
    size = len(pairs.words)

    def test(part: slice) -> None:
        scratch: Arguments = np.zeros(size, np.bool_), np.zeros(size, np.int64)
        asked: Arguments = (
            occurrences.output,
            queries.input_offsets,
            queries.input_words,
            queries.own_pairs,
            own,
        )
        results: Arguments = lacks, counts.ravel(), positions.ravel(), chances.ravel()
        _test_groups(part.start, part.stop, *groups, *wanted, *known, *asked, *scratch, *results)

    thread_map(test, holders.parts())
    # A further trigger must be nearly as sure as the first, or it merely keeps that one company.
    sure = chances <= np.minimum(np.log(FALSE_ALARM_RATE / occurrences.tests), chances[:, 0] / 2)[:, None]
    counts[:, 2:] *= sure[:, :1]
    return Triggers(np.where(sure, positions, -1), chances[:, 0] * sure[:, 0], *counts.T), lacks


@helper
def _lacks(first: int, stop: int, segments: I64, stem_table: I64, stems: U32) -> bool:
    """Whether some segments lack half or more of the stems."""
    present = 0
    for stem in stems:
        found = False
        for segment in range(first, stop):
            tokens, stem_of = read_segment(segments, stem_table, segment)
            at = 0
            while not found and at < len(tokens):
                found, at = stem_of[tokens[np.uint64(at)]] == stem, at + 1
        present += found
    return 2 * present <= len(stems)


@helper
def _log_choose(log_factorials: F64, n: int, k: int) -> float:
    return log_factorials[n] - log_factorials[k] - log_factorials[n - k]


@helper
def _log_chance(log_factorials: F64, both: int, teaching: int, with_word: int, total: int) -> float:
    """The log of the hypergeometric chance of `both` or more, or 0 if the effect is too small to matter."""
    neither = total - teaching - with_word + both
    if both < _MIN_PAIRS or both * total <= _MIN_LIFT * teaching * with_word:
        return 0.0
    first = _log_choose(log_factorials, with_word, both) - _log_choose(log_factorials, total, teaching)
    first += _log_choose(log_factorials, total - with_word, teaching - both)
    term = tail = 1.0
    while term > 1e-9 * tail and both < min(teaching, with_word):  # The terms fall geometrically.
        term *= (with_word - both) * (teaching - both) / ((both + 1) * (neither + 1))
        tail, both, neither = tail + term, both + 1, neither + 1
    return first + math.log(tail)


@kernel
def _test_groups(
    first_group: int,
    stop_group: int,
    first_member: I64,
    members: I64,
    first_holder: I64,
    holders: I64,
    first_stem: I64,
    stems: U32,
    first_segment: I64,
    segments: I64,
    table: I64,
    stem_table: I64,
    input_counts: I32,
    log_factorials: F64,
    outputs: I64,
    input_offsets: I64,
    input_words: U32,
    own_pairs: I64,
    own_holders: I64,
    seen: Out[Bool],
    tally: Out[I64],
    lacks: Out[Bool],
    counts: Out[I64],
    positions: Out[I64],
    chances: Out[F64],
) -> None:
    """For each group, count the words of its teaching pairs' inputs, and test those of each member's input.

    A member gets the four counts of `Triggers`, and its best words with their log chances, which are
    multiplied by the number of words tried. `tally` has each word's count below the last holder, from 1, that
    had it, so a count left by an earlier group reads as zero. Time is linear in the inputs of the
    holders and of the members.
    """
    for group in range(first_group, stop_group):
        low, high, teaching = first_holder[group], first_holder[group + 1], 0
        wanted = stems[first_stem[group] : first_stem[group + 1]]
        for holder in range(low, high):
            first, stop = first_segment[holders[holder]], first_segment[holders[holder] + 1]
            if first == stop or not _lacks(first, stop, segments, stem_table, wanted):
                continue
            lacks[holder], teaching = True, teaching + 1
            for segment in range(first, stop):
                tokens, word_of = read_segment(segments, table, segment)
                for token in tokens:
                    last, count = tally[word_of[token]] >> _COUNT_BITS, tally[word_of[token]] & _COUNT_MASK
                    count = count * (last > low) + (last <= holder)
                    tally[word_of[token]] = holder + 1 << _COUNT_BITS | count
        for member in members[first_member[group] : first_member[group + 1]]:
            output, best, odds = (
                outputs[member],
                positions[MAX_TRIGGERS * member :],
                chances[MAX_TRIGGERS * member :],
            )
            own = own_holders[member]
            is_pair, is_teaching, tried = as_int(own_pairs[output] >= 0), as_int(own >= 0 and lacks[own]), 0
            found = counts[4 * member :]
            found[0], found[1] = high - low - (own >= 0), teaching - is_teaching
            for position in range(input_offsets[output], input_offsets[output + 1]):
                word = input_words[position]
                if word == 0 or seen[word]:
                    continue
                seen[word], tried = True, tried + 1
                both = (tally[word] & _COUNT_MASK) * (tally[word] >> _COUNT_BITS > low) - is_teaching
                with_word = input_counts[word] - is_pair
                chance = _log_chance(
                    log_factorials, both, found[1], with_word, len(log_factorials) - 1 - is_pair
                )
                if chance < odds[0]:
                    found[2], found[3] = both, with_word
                place = position
                for rank in range(MAX_TRIGGERS):
                    if chance < odds[rank]:
                        odds[rank], chance, best[rank], place = chance, odds[rank], place, best[rank]
            for word in input_words[input_offsets[output] : input_offsets[output + 1]]:
                seen[word] = False
            for rank in range(MAX_TRIGGERS):
                odds[rank] += math.log(max(tried, 1))
