"""Choosing what a system's outputs are compared with."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from selfrep_sa.auditing.findings.samples import MAX_SAMPLE_TOKENS, Sample
from selfrep_sa.base.arrays import F64
from selfrep_sa.index.index import Index
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.text.vocabulary import merge_vocabularies
from selfrep_sa.tracing.amplification import training_targets

BaselineKind = Literal["baseline", "references", "training targets"]

# A baseline many times the size of the outputs adds time and no power.
_MAX_TIMES_THE_OUTPUTS = 20
_MIN_TOKENS_KEPT = 1 << 22

_WORDS_COUNTED = 1 << 21
_RARE_WORD = 2e-4
_MAX_SHORTFALL = 0.04
_MAX_FOREIGN_SHARE = 0.1


@dataclass(frozen=True)
class Baseline:
    """What the outputs were compared with.

    Attributes:
        kind: Whether it was given as the baseline, or is the references or the training targets.
        name: The name of its files.
        documents: The number of its documents that were counted. Those for one input count once.
        tokens: The number of their words.
        sampled: Whether some were left out: to have as many per input as the outputs do, or for their size.
    """

    kind: BaselineKind
    name: str
    documents: int
    tokens: int
    sampled: bool


def sample_of(collection: Collection) -> Sample:
    """The outputs of a collection, without rejected answers."""
    index = collection.words
    usable = ~index.records.rejected()
    return Sample.of(index, collection.holders, usable if usable.any() else None).thinned(MAX_SAMPLE_TOKENS)


def as_baseline(kind: BaselineKind, name: str, whole: Sample, outputs: Sample) -> tuple[Baseline, Sample]:
    """Cut a sample down to what can fairly and quickly be compared with `outputs`."""
    most = min(MAX_SAMPLE_TOKENS, max(_MIN_TOKENS_KEPT, _MAX_TIMES_THE_OUTPUTS * outputs.tokens))
    sample = whole.with_at_most(outputs.most_per_holder).thinned(most)
    return Baseline(kind, name, sample.holder_count, sample.tokens, sample is not whole), sample


def targets_by_fit(corpora: Sequence[Index], outputs: Sample) -> tuple[list[Index], list[Index]]:
    """The training targets that are of the outputs' task and domain, and those that are not."""
    targets = training_targets(corpora, outputs.tokens / len(outputs.documents))
    fitting = [part for part in targets if _same_domain(outputs.index, part)]
    return fitting, [part for part in targets if part not in fitting]


def pooled(targets: Sequence[Index]) -> Sample:
    """The targets of several corpora as one sample, without rejected answers."""
    shards = tuple(shard for part in targets for shard in part.shards)
    index = Index(" and ".join(part.name for part in targets), WORDS, shards)
    return Sample.of(index, None, ~index.records.rejected())


def _same_domain(outputs: Index, targets: Index) -> bool:
    """Whether word frequencies allow that the outputs are of the targets' task and domain.

    Either the outputs use the targets' words about as often as the targets do; or, like a model that has
    narrowed to its stock phrases, they differ by using more of the words that are common in the targets.
    Only differences beyond sampling error count.
    """
    own, theirs = _word_counts(outputs, targets)
    excess, shortfall = _sure_excess(own, theirs, 1), _sure_excess(theirs, own, 1.1)
    foreign = excess[theirs <= max(1, _RARE_WORD * theirs.sum())].sum()
    return bool(shortfall.sum() <= _MAX_SHORTFALL or foreign <= _MAX_FOREIGN_SHARE * excess.sum())


def _sure_excess(counts: F64, others: F64, allowance: float) -> F64:
    """For each word, by how much its share of one text surely passes its share of another."""
    least = (counts - 2 * np.sqrt(counts)) / max(counts.sum(), 1)
    most = (others + 2 + 2 * np.sqrt(others + 1)) / max(others.sum(), 1)
    return np.maximum(least - allowance * most, 0)


def _word_counts(*indexes: Index) -> list[F64]:
    """How often each index has each word of their joint vocabulary, in evenly spaced places."""
    words, tables = merge_vocabularies([index.vocabulary[0] for index in indexes])
    counts: list[F64] = []
    for index, table in zip(indexes, tables, strict=True):
        size = int(index.place_starts[-1])
        ids = index.tokens_at(np.arange(0, size, 1 + size // _WORDS_COUNTED))
        counts.append(
            np.bincount(table, np.bincount(ids, minlength=len(table)), len(words))[1:].astype(float)
        )
    return counts
