"""Whether each word of an output is in that output's own input, in any form."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from selfrep_sa.base.arrays import (
    F64,
    I64,
    U32,
    Bool,
    Out,
    budget_slices,
    concatenated_ranges,
    distinct,
    offsets_of,
)
from selfrep_sa.base.jit import as_int, kernel
from selfrep_sa.base.threads import stream_map
from selfrep_sa.text.texts import BATCH_BYTES, Texts
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.text.tokens import Tokens
from selfrep_sa.text.vocabulary import UNKNOWN, look_up, sorted_vocabulary
from selfrep_sa.text.word_forms import stems

_MOST_PLACES_TRIED = 256
_KEY_PARTS = re.compile(r"[A-Z]?[^A-Z]+|[A-Z]+(?![a-z])")

OPEN_ENDED_BELOW = 0.35
"""Summaries take half or more of their information from their inputs, and answers to prompts a fifth."""


@dataclass(frozen=True, eq=False)
class WordSupport:
    """What their own inputs have of some outputs' words.

    Attributes:
        supported: For each position of the outputs' tokens, whether the input has the word in some form.
        follows: For each position, whether the input also has it straight after the word before it.
        input_counts: For each word of the outputs' vocabulary, how many inputs have it in some form.
        inputs: The number of inputs.
    """

    supported: Bool
    follows: Bool
    input_counts: I64
    inputs: int

    @property
    def idf(self) -> F64:
        """For each word of the vocabulary, its information in nats. The end of a document has none."""
        idf = np.log((self.inputs + 1) / (self.input_counts + 1))
        idf[0] = 0
        return idf

    def supported_share(self, outputs: Tokens) -> float:
        """The share of the outputs' information that is in their inputs: see `OPEN_ENDED_BELOW`.

        Words are weighed by their rarity in the outputs, since inputs such as tables have no "is" or "the".
        """
        counts = np.bincount(outputs.ids, minlength=len(outputs.words))
        weights = np.log1p(len(outputs) / np.maximum(counts, 1))[outputs.ids] * (outputs.ids > 0)
        return float(weights[self.supported].sum() / weights.sum()) if weights.any() else 1.0


def word_support(outputs: Tokens, inputs: Texts) -> WordSupport:
    """Look up every word of `outputs`, which `WORDS` has tokenized, in the input of the same number."""
    known, stem_of = sorted_vocabulary(stems(outputs.words))
    output_stems = outputs.renumbered(stem_of)
    supported, follows = (np.zeros(len(outputs.ids), np.bool_) for _ in range(2))

    def match(part: slice) -> I64:
        raw = _with_parts_of_keys(WORDS.cut(inputs.slice(part.start, part.stop)))
        raw_stems = look_up(known, stems(WORDS.fold(raw.words)))
        raw_stems[raw_stems == UNKNOWN] = 0
        offsets = outputs.offsets[part.start : part.stop + 1]
        last_input, counts, latest = (np.zeros(len(known), np.int64) for _ in range(3))
        earlier = np.empty(len(raw.ids), np.int64)
        arrays = last_input, latest, earlier, counts, supported, follows
        _match(output_stems, offsets, raw.ids, raw.offsets, raw_stems, *arrays)
        return counts

    parts = budget_slices(inputs.offsets + outputs.offsets, BATCH_BYTES)
    counts = sum(stream_map(match, parts), np.zeros(len(known), np.int64))
    return WordSupport(supported, follows, counts[stem_of], len(inputs))


def _with_parts_of_keys(raw: Tokens) -> Tokens:
    """After each key of a table or a tool call, such as "priceRange", add the words that it is made of."""
    data, offsets = raw.words.data, raw.words.offsets
    lower, upper = (data >= ord("a")) & (data <= ord("z")), (data >= ord("A")) & (data <= ord("Z"))
    humps = np.flatnonzero(lower[:-1] & upper[1:]) + 1
    rows = offsets.searchsorted(humps, "right") - 1
    rows = distinct(rows[lower[offsets[rows]] & (humps > offsets[rows] + 1)])
    if not len(rows):
        return raw
    parts = [_KEY_PARTS.findall(key) for key in raw.words.take(rows)]
    counts = np.zeros(len(raw.words), np.int64)
    counts[rows] = list(map(len, parts))
    places = np.flatnonzero((counts > 0)[raw.ids])
    added = counts[raw.ids[places]]
    ids = concatenated_ranges(len(raw.words) + offsets_of(counts)[raw.ids[places]], added)
    return Tokens(
        Texts.concatenate([raw.words, Texts.of(part for own in parts for part in own)]),
        np.insert(raw.ids, np.repeat(places + 1, added), ids),
        raw.offsets + offsets_of(added)[places.searchsorted(raw.offsets)],
    )


@kernel
def _match(
    outputs: U32,
    output_offsets: I64,
    inputs: U32,
    input_offsets: I64,
    stem_of: U32,
    last_input: Out[I64],
    latest: Out[I64],
    earlier: Out[I64],
    counts: Out[I64],
    supported: Out[Bool],
    follows: Out[Bool],
) -> None:
    """Chain the places of each stem in one input, then look up the words of its output.

    `last_input[stem]` is the last pair, from 1, whose input had the stem; `latest` and `earlier` chain its
    places there. Time is linear, since only `_MOST_PLACES_TRIED` places are tried for the word before.
    """
    for pair in range(len(input_offsets) - 1):
        first = input_offsets[pair]
        for place in range(first, input_offsets[pair + 1] - 1):
            stem = as_int(stem_of[inputs[place]])
            is_new = last_input[stem] != pair + 1
            counts[stem] += is_new
            earlier[place] = -1 if is_new else latest[stem]
            last_input[stem], latest[stem] = pair + 1, place
        for position in range(output_offsets[pair], output_offsets[pair + 1] - 1):
            stem = as_int(outputs[position])
            supported[position] = last_input[stem] == pair + 1
            if supported[position] and position > output_offsets[pair]:
                place, tried = latest[stem], 0
                while place > first and tried < _MOST_PLACES_TRIED and not follows[position]:
                    follows[position] = stem_of[inputs[place - 1]] == outputs[position - 1]
                    place, tried = earlier[place], tried + 1
