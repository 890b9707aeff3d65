"""Training data as numbered pairs: each target, linked to the tokens of its own input."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from selfrep_sa.base.arrays import (
    F64,
    I32,
    I64,
    U32,
    Bool,
    Out,
    budget_slices,
    concatenated_ranges,
    offsets_of,
)
from selfrep_sa.base.jit import ArrayTable, helper, kernel, u32_in
from selfrep_sa.base.threads import cached_property, even_slices, thread_count, thread_map
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.text.tokens import Tokens
from selfrep_sa.text.vocabulary import UNKNOWN, look_up, sorted_vocabulary
from selfrep_sa.text.word_forms import stems

Arguments = tuple[Any, ...]
"""Some consecutive arguments of a kernel, which checks their types itself."""

_SMALLEST_SHARE, _PARTS_PER_THREAD = 1024, 8
_prepared: WeakKeyDictionary[Index, TrainingPairs] = WeakKeyDictionary()


class Segments(NamedTuple):
    """Some documents of each pair, in a form in which kernels read them where they lie, in any shard.

    Pair `p` has the segments from `first_segment[p]` up to `first_segment[p + 1]`, one for each document.
    `segments` has three numbers for each: its shard, its count of tokens, and its start in the shard. `table`
    has two arrays for each shard: the tokens, and the word of the whole training data for each token id.
    """

    first_segment: I64
    segments: I64
    table: I64


class Holders(NamedTuple):
    """The pairs whose targets have some phrases. Those of phrase `k` start at `offsets[k]`, and ascend.

    `tokens` says where in its target each pair first has the phrase.
    """

    offsets: I64
    pairs: I64
    tokens: I64

    def parts(self) -> list[slice]:
        """Runs of phrases with about equal numbers of holders, several for each thread."""
        share = max(_SMALLEST_SHARE, len(self.pairs) // (_PARTS_PER_THREAD * thread_count()))
        return budget_slices(self.offsets, share)

    def numbers_of(self, phrases: I64, pairs: I64) -> I64:
        """The number of each pair among all holders, if it holds the phrase beside it, or else -1."""
        if not len(self.pairs) or (pairs < 0).all():
            return np.full(len(pairs), -1)
        size = max(self.pairs.max(), pairs.max()) + 2
        keys = np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets)) * size + self.pairs
        numbers = np.minimum(keys.searchsorted(phrases * size + pairs), len(keys) - 1)
        return np.where(keys[numbers] == phrases * size + pairs, numbers, -1)


@dataclass(frozen=True, eq=False)
class TrainingPairs:
    """All training corpora as one. Pair `p` is document `p` of `targets`.

    Attributes:
        everything: Every shard of every corpus. Words are numbered by its vocabulary.
        targets: The shards of the targets, or of the texts in a corpus that has no targets.
        target_documents: For each pair, the number of its target in `everything`.
        first_input: Pair `p` has the inputs `input_documents[first_input[p]:first_input[p + 1]]`.
        input_documents: Numbers in `everything`.
        rejected: Which pairs are rejected answers, from which no model learns.
    """

    everything: Index
    targets: Index
    target_documents: I64
    first_input: I64
    input_documents: I64
    rejected: Bool

    @classmethod
    def of(cls, indexes: Sequence[Index]) -> TrainingPairs:
        """Link the indexes of `words`. While they live, a second call costs nothing."""
        shards = tuple(shard for index in indexes for shard in index.shards)
        known = _prepared.get(indexes[0])
        if known is not None and known.everything.shards == shards:
            return known
        target_shards, targets, counts, inputs, rejected, start = [], [], [], [], [], 0
        for index in indexes:
            role = "target" if "target" in index.roles else "text"
            chosen = [number for number, shard in enumerate(index.shards) if shard.role == role]
            starts = index.document_starts
            documents = concatenated_ranges(starts[chosen], np.diff(starts)[chosen])
            owners, own_inputs = index.records.inputs_of(documents)
            rejected.append(index.records.rejected(documents))
            kept = ~rejected[-1][owners]
            target_shards += [index.shards[number] for number in chosen]
            targets.append(documents + start)
            counts.append(np.bincount(owners[kept], minlength=len(documents)))
            inputs.append(own_inputs[kept] + start)
            start += index.documents
        name = ", ".join(index.name for index in indexes)
        pairs = _prepared[indexes[0]] = cls(
            Index(name, WORDS, shards),
            Index(name, WORDS, tuple(target_shards)),
            np.concatenate(targets),
            offsets_of(np.concatenate(counts)),
            np.concatenate(inputs),
            np.concatenate(rejected),
        )
        return pairs

    @property
    def words(self) -> Texts:
        return self.everything.vocabulary[0]

    @cached_property
    def has_input(self) -> Bool:
        return np.diff(self.first_input) > 0

    @cached_property
    def with_inputs(self) -> int:
        """The number of pairs that have an input."""
        return int(self.has_input.sum())

    @cached_property
    def input_segments(self) -> Segments:
        return self._segments(self.first_input, self.input_documents)

    @cached_property
    def target_segments(self) -> Segments:
        return self._segments(np.arange(len(self.target_documents) + 1), self.target_documents)

    @cached_property
    def input_lengths(self) -> I64:
        """The tokens of each pair's input."""
        ends = offsets_of(self.input_segments.segments[1::3])
        return np.diff(ends[self.first_input])

    @cached_property
    def input_counts(self) -> I32:
        """For each word, the number of pairs whose input has it."""
        segments, size = self.input_segments, len(self.words)

        def count(part: slice) -> I32:
            last_pair, counts = np.zeros(size, np.int32), np.zeros(size, np.int32)
            _count_inputs(part.start, part.stop, *segments, last_pair, counts)
            return counts

        parts = even_slices(len(self.target_documents), _SMALLEST_SHARE)
        return np.sum(thread_map(count, parts), axis=0, dtype=np.int32)

    @cached_property
    def idf(self) -> F64:
        return np.log((self.with_inputs + 1) / (self.input_counts + 1))

    @cached_property
    def log_factorials(self) -> F64:
        return np.append(0, np.cumsum(np.log(np.arange(1, self.with_inputs + 1))))

    @cached_property
    def stems(self) -> tuple[Texts, U32]:
        """The vocabulary of stems, and each word's number in it."""
        return sorted_vocabulary(stems(self.words))

    @cached_property
    def target_starts(self) -> I64:
        """The place in `targets` at which each pair's target starts, and then the end of the last."""
        return offsets_of(self.target_segments.segments[1::3] + 1)

    def word_numbers(self, words: Texts) -> U32:
        """The number of each word, or 0 if the training data lacks it."""
        numbers = look_up(self.words, words)
        return np.where(numbers == UNKNOWN, np.uint32(0), numbers)

    def holders_of(self, phrases: Phrases) -> Holders:
        owners, places = self.targets.places_of(phrases.compacted())
        size = int(self.target_starts[-1]) + 1
        owners, places = np.divmod(np.sort(owners * size + places), size)
        pairs = self.targets.documents_at(places)
        kept = ((np.diff(pairs, prepend=-1) != 0) | (np.diff(owners, prepend=-1) != 0)) & ~self.rejected[
            pairs
        ]
        offsets = owners[kept].searchsorted(np.arange(len(phrases) + 1))
        return Holders(offsets, pairs[kept], (places - self.target_starts[pairs])[kept])

    def input_texts(self, pairs: I64) -> Texts:
        """The input of each pair, with a line break after each of its documents."""
        counts = np.diff(self.first_input)[pairs]
        documents = self.input_documents[concatenated_ranges(self.first_input[pairs], counts)]
        texts = self.everything.records.texts(documents)
        if (counts == 1).all():
            return texts
        offsets = texts.offsets + np.arange(len(texts.offsets))
        return Texts(np.insert(texts.data, texts.offsets[1:], ord("\n")), offsets[offsets_of(counts)])

    def input_tokens(self, pairs: I64) -> Tokens:
        """`input_texts` as numbers of `words`, which the index has without tokenizing them again."""
        offsets = offsets_of(self.input_lengths[pairs] + 1)
        ids = np.empty(offsets[-1], np.uint32)
        thread_map(
            lambda part: _copy_inputs(pairs[part], *self.input_segments, ids[offsets[part.start] :]),
            even_slices(len(pairs), _SMALLEST_SHARE),
        )
        return Tokens(self.words, ids, offsets)

    @cached_property
    def stem_table(self) -> ArrayTable:
        """Like the table of `Segments`, but from token ids to the numbers of their stems."""
        return self._table([self.stems[1][words] for words in self.everything.vocabulary[1]])

    @cached_property
    def _word_table(self) -> ArrayTable:
        return self._table(self.everything.vocabulary[1])

    def _table(self, meanings: Sequence[U32]) -> ArrayTable:
        tokens = (shard.tokens.ids for shard in self.everything.shards)
        return ArrayTable(chain.from_iterable(zip(tokens, meanings, strict=True)))

    def _segments(self, first_segment: I64, documents: I64) -> Segments:
        tokens = [shard.tokens for shard in self.everything.shards]
        columns = (
            [np.full(len(own), number) for number, own in enumerate(tokens)],
            [own.lengths for own in tokens],
            [own.offsets[:-1] for own in tokens],
        )
        segments = np.stack([np.concatenate(column)[documents] for column in columns], axis=1)
        return Segments(first_segment, segments.ravel(), self._word_table.entries)


@helper
def read_segment(segments: I64, table: I64, segment: int) -> tuple[U32, U32]:
    """A segment's tokens, and the word for each token id."""
    shard, start = segments[3 * segment], segments[3 * segment + 2]
    return u32_in(table, 2 * shard)[start : start + segments[3 * segment + 1]], u32_in(table, 2 * shard + 1)


@kernel
def _copy_inputs(pairs: I64, first_segment: I64, segments: I64, table: I64, ids: Out[U32]) -> None:
    """Write the words of each pair's input, and then a 0. O(tokens)."""
    at = 0
    for pair in pairs:
        for segment in range(first_segment[pair], first_segment[pair + 1]):
            tokens, word_of = read_segment(segments, table, segment)
            for token in tokens:
                ids[at] = word_of[token]
                at += 1
        ids[at] = 0
        at += 1


@kernel
def _count_inputs(
    first_pair: int,
    stop_pair: int,
    first_segment: I64,
    segments: I64,
    table: I64,
    last_pair: Out[I32],
    counts: Out[I32],
) -> None:
    """Count the pairs whose input has each word, in one pass. `last_pair` is the last that had it, from 1."""
    for pair in range(first_pair, stop_pair):
        for segment in range(first_segment[pair], first_segment[pair + 1]):
            tokens, word_of = read_segment(segments, table, segment)
            for token in tokens:
                counts[word_of[token]] += last_pair[word_of[token]] != pair + 1
                last_pair[word_of[token]] = pair + 1
