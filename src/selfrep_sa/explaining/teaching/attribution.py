"""Finding the triggers of unsupported words, and ranking the training pairs that have the same words.

All outputs that make up the same words are handled together, so those pairs' inputs are counted only once.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import I64, U32, Bool
from selfrep_sa.explaining.teaching import kernels
from selfrep_sa.explaining.teaching.kernels import CONTEXT_WORDS, MAX_TRIGGERS
from selfrep_sa.explaining.teaching.training_pairs import Holders, TrainingPairs

FALSE_ALARM_RATE = 0.01
"""The chance that a span gets a trigger when no word of its input has to do with it."""

_FEW_PAIRS = 100
_SPARE_PAIRS = 12
"""How many pairs beyond those wanted are compared with the output's input, to break ties."""


class Queries(NamedTuple):
    """Outputs and their inputs as numbers of the training data's words, each text followed by a 0."""

    output_offsets: I64
    output_words: U32
    input_offsets: I64
    input_words: U32
    own_pairs: I64
    """For each output, the training pair that it is, or -1."""


class Ranked(NamedTuple):
    """A pair that has the words. `trigger` is a rank among the output's triggers, or `MAX_TRIGGERS`."""

    pair: int
    place: int
    lacks: bool
    same_context: bool
    trigger: int
    segment: int
    token: int


@dataclass(eq=False)
class Occurrence:
    """Some words of one output, and what has been found about them so far."""

    output: int
    position: int
    length: int
    tests: int
    """How many parts of its span are tested, which multiplies the chance of a false alarm."""
    holders: Holders | None = None
    lacks: Bool | None = None
    targets: int = 0
    teaching_pairs: int = 0
    trigger_positions: list[int] = field(default_factory=list)
    log_chance: float = 0.0
    trigger_pairs: int = 0
    trigger_inputs: int = 0
    ranked: list[Ranked] = field(default_factory=list)


class Attributor:
    """Works through groups of occurrences of the same words. Its scratch arrays serve one thread."""

    def __init__(self, pairs: TrainingPairs, queries: Queries):
        self._pairs, self._queries = pairs, queries
        size = len(pairs.words)
        # These are cached, and must be computed before the threads start.
        _ = pairs.idf, pairs.stems, pairs.log_factorials
        self._seen, self._words = np.zeros(size, np.bool_), np.empty(pairs.longest_input + 1, np.uint32)
        self._counts, self._numbers = np.zeros(size, np.int32), np.zeros(size, np.int32)

    def find_triggers(self, group: list[Occurrence], holders: Holders, stems: U32) -> None:
        """Count the pairs that make the words up, and test each output's input against theirs."""
        pairs, queries, counts = self._pairs, self._queries, self._counts
        lacks = np.empty(len(holders.pairs), np.bool_)
        scratch = self._seen, self._words, counts
        kernels.count_teaching_inputs(
            *pairs.input_segments, pairs.stems[1], holders.pairs, stems, *scratch, lacks
        )
        teaching = int(np.count_nonzero(lacks))
        outputs = np.array([occurrence.output for occurrence in group])
        own_numbers = self._own_numbers(outputs, holders)
        own_pair = (queries.own_pairs[outputs] >= 0).astype(np.uint8) + (
            (own_numbers >= 0) & lacks[own_numbers]
        )
        positions, chances = (
            np.zeros((len(group), MAX_TRIGGERS), np.int64),
            np.zeros((len(group), MAX_TRIGGERS)),
        )
        if teaching > 1:
            kernels.find_triggers(
                queries.input_offsets,
                queries.input_words,
                outputs,
                own_pair,
                counts,
                teaching,
                pairs.input_counts,
                pairs.with_inputs,
                pairs.log_factorials,
                self._seen,
                positions.ravel(),
                chances.ravel(),
            )
        rows = zip(
            group, own_pair.tolist(), own_numbers.tolist(), positions.tolist(), chances.tolist(), strict=True
        )
        for occurrence, own, own_number, own_positions, own_chances in rows:
            occurrence.holders, occurrence.lacks = holders, lacks
            occurrence.targets, occurrence.teaching_pairs = (
                len(lacks) - (own_number >= 0),
                teaching - (own > 1),
            )
            # A further trigger must be nearly as sure as the first, or it merely keeps it company.
            bound = min(math.log(FALSE_ALARM_RATE / occurrence.tests), own_chances[0] / 2)
            if own_chances[0] <= bound:
                word = queries.input_words[own_positions[0]]
                occurrence.trigger_positions = own_positions[: sum(chance <= bound for chance in own_chances)]
                occurrence.log_chance = own_chances[0]
                occurrence.trigger_pairs = int(counts[word]) - (own > 1)
                occurrence.trigger_inputs = int(pairs.input_counts[word]) - (own > 0)
        if teaching > _FEW_PAIRS:
            counts.fill(0)
        else:
            kernels.clear_counts(*pairs.input_segments, holders.pairs[lacks], counts)

    def rank_pairs(self, group: list[Occurrence], limit: int) -> None:
        """Rank by trigger, by lacking the words, by context, and last by how alike the two inputs are."""
        pairs, queries, holders, lacks = self._pairs, self._queries, group[0].holders, group[0].lacks
        assert holders is not None and lacks is not None
        outputs, positions = np.array([[each.output, each.position] for each in group]).T.copy()
        triggers = np.zeros((len(group), MAX_TRIGGERS), np.uint32)
        for row, each in zip(triggers, group, strict=True):
            row[: len(each.trigger_positions)] = queries.input_words[each.trigger_positions]
        listed, scores = self._shortlist(outputs, positions, group[0].length, triggers, holders, lacks, limit)
        similarities, found = np.empty(listed.shape), np.empty((*listed.shape, 3), np.int64)
        kernels.compare_inputs(
            *pairs.input_segments,
            queries.input_offsets,
            queries.input_words,
            outputs,
            triggers.ravel(),
            holders.pairs[listed.ravel()],
            pairs.idf,
            self._numbers,
            similarities.ravel(),
            found.ravel(),
        )
        order = (
            np.arange(len(group))[:, None],
            np.lexsort((-similarities, -scores.astype(np.int64)))[:, :limit],
        )
        listed, scores, found = listed[order], scores[order], found[order]
        same_context = scores & kernels.CONTEXT_MASK >= CONTEXT_WORDS
        columns = holders.pairs[listed], holders.places[listed], lacks[listed], same_context
        table = np.dstack([*columns, found]).tolist()
        for each, rows, kept in zip(group, table, np.count_nonzero(scores, axis=1).tolist(), strict=True):
            each.ranked = list(map(Ranked._make, rows[:kept]))

    def _shortlist(
        self,
        outputs: I64,
        positions: I64,
        length: int,
        triggers: U32,
        holders: Holders,
        lacks: Bool,
        limit: int,
    ) -> tuple[I64, np.ndarray]:
        """For each output, the numbers among `holders` of the best pairs, and their scores."""
        pairs, queries, count = self._pairs, self._queries, len(lacks)
        wanted = np.unique(np.append(triggers, 0))
        in_input, in_target = np.zeros((2, len(wanted) * count), np.bool_)
        if len(wanted) > 1:
            self._numbers[wanted] = np.arange(len(wanted))
            kernels.find_words(*pairs.input_segments, holders.pairs, self._numbers, in_input)
            kernels.find_words(*pairs.target_segments, holders.pairs, self._numbers, in_target)
            self._numbers[wanted] = 0
        offsets = queries.output_offsets
        swapped = [
            trigger > 0 and trigger not in queries.output_words[offsets[output] : offsets[output + 1]]
            for output, trigger in zip(outputs.tolist(), triggers[:, 0].tolist(), strict=True)
        ]
        contexts = np.empty(2 * CONTEXT_WORDS * count, np.uint32)
        tokens = holders.places - pairs.target_starts[holders.pairs]
        kernels.read_contexts(*pairs.target_segments, holders.pairs, tokens, length, contexts)
        around = positions[:, None] + np.append(
            -1 - np.arange(CONTEXT_WORDS), length + np.arange(CONTEXT_WORDS)
        )
        listed = np.empty((len(outputs), min(count, limit + _SPARE_PAIRS)), np.int64)
        scores = np.empty(listed.shape, np.uint8)
        kernels.shortlist_pairs(
            queries.output_words.take(around.ravel(), mode="wrap"),
            wanted.searchsorted(triggers.ravel()).astype(np.int32),
            np.array(swapped),
            self._own_numbers(outputs, holders),
            contexts,
            lacks,
            pairs.has_input[holders.pairs],
            in_input,
            in_target,
            np.empty(count, np.uint8),
            np.empty(kernels.SCORES, np.int64),
            listed.ravel(),
            scores.ravel(),
        )
        return listed, scores

    def _own_numbers(self, outputs: I64, holders: Holders) -> I64:
        """For each output that is itself among the holders, its place there; -1 for the others."""
        own = self._queries.own_pairs[outputs]
        numbers = np.minimum(holders.pairs.searchsorted(own), len(holders.pairs) - 1)
        return np.where(holders.pairs[numbers] == own, numbers, -1)
