"""Scoring a cell at the size of the smallest. A larger set has more to repeat, so raw figures favour it."""

from dataclasses import dataclass, replace

import numpy as np

from selfrep_sa.base.arrays import F64
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.scoring.repetition_score import measure_repetition
from selfrep_sa.scoring.scores import PAPER_N

# Samples are drawn until they have this many summaries in all, which puts their noise well below `error`.
_SAMPLED_SUMMARIES = 10_000
_MAX_SAMPLES = 20


@dataclass(frozen=True)
class AtEqualSize:
    """The scores of random samples of a cell's summaries, drawn without replacement.

    Attributes:
        documents: The size of each sample, which is that of the study's smallest cell.
        score: The mean share of summaries with a repeat.
        mean_repetition: The mean of the paper's Equation 1.
        error: The standard error of that mean in one sample, with summaries taken as independent.
    """

    documents: int
    score: float
    mean_repetition: float
    error: float

    @classmethod
    def of(cls, repetition: F64, size: int) -> "AtEqualSize":
        """Sum up Equation 1 for the summaries of any number of samples."""
        error = repetition.std() / np.sqrt(size)
        return cls(size, float((repetition > 0).mean()), float(repetition.mean()), float(error))


def sampled_at(collection: Collection, size: int, random: np.random.Generator) -> AtEqualSize:
    """Score samples of `size` summaries, each as a set of its own."""
    without_inputs, repetition = replace(collection, inputs=None), []
    for _ in range(min(-(-_SAMPLED_SUMMARIES // size), _MAX_SAMPLES)):
        drawn = np.sort(random.choice(collection.documents, size, replace=False))
        sample = without_inputs.subset(drawn, collection.name)
        index = sample.words if collection.is_unspaced else sample.paper
        repetition.append(np.log1p(measure_repetition(index, sample.holders, PAPER_N, None).df_sum))
    return AtEqualSize.of(np.concatenate(repetition), size)
