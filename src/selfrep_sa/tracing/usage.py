"""How often a system's summaries use given phrases, and how that compares with its training targets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from selfrep_sa.base.arrays import I64, distinct
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.tracing.amplification import Amplification, amplification, training_targets


@dataclass(frozen=True)
class Usage:
    """How a system's summaries use a phrase.

    Attributes:
        name: The name of the summaries.
        documents: How many have the phrase. Summaries of one input count once.
        out_of: How many there are, counted likewise.
        in_own_input: How many of `documents` have the phrase in their own input too; None without inputs.
        amplification: None if no summary has the phrase, or the corpora have no targets.
    """

    name: str
    documents: int
    out_of: int
    in_own_input: int | None
    amplification: Amplification | None


def usages(summaries: Collection, phrases: Phrases, corpora: Sequence[Index]) -> list[Usage]:
    """The usage of each phrase."""
    df = holder_df(summaries, phrases).tolist()
    supported = [None] * len(df) if summaries.inputs is None else holder_df(summaries, phrases, True).tolist()
    return [
        Usage(summaries.name, count, summaries.holder_count, own, amplified)
        for count, own, amplified in zip(
            df, supported, amplifications(summaries, df, phrases, corpora), strict=True
        )
    ]


def holder_df(summaries: Collection, phrases: Phrases, supported_only: bool = False) -> I64:
    """How many holders have each phrase; or how many have it in their own input too."""
    if summaries.holders is None and not supported_only:
        return summaries.words.df(phrases)
    owners, places = summaries.words.places_of(phrases)
    pairs = owners << 32 | summaries.holders_of(summaries.words.documents_at(places))
    if supported_only and summaries.support is not None:
        pairs = pairs[summaries.support[places] >= phrases.lengths[owners]]
    return np.bincount(distinct(pairs) >> 32, minlength=len(phrases))


def amplifications(
    summaries: Collection, df: Sequence[int], phrases: Phrases, corpora: Sequence[Index]
) -> list[Amplification | None]:
    """Compare `df` with the training targets, of which rejected answers are no part.

    The result is None for a phrase that no summary has, and for all if the corpora have no targets.
    """
    targets = training_targets(corpora, summaries.words.tokens / summaries.documents)
    total = sum(part.documents - int(part.records.rejected().sum()) for part in targets)
    target_df = sum((part.df(phrases, rejected=False) for part in targets), np.zeros(len(phrases), np.int64))
    return [
        amplification(own, summaries.holder_count, theirs, total) if own and total else None
        for own, theirs in zip(df, target_df.tolist(), strict=True)
    ]
