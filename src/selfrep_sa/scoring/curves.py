"""How the corpus score changes with the n-gram length and with the number of summaries."""

from dataclasses import dataclass

import numpy as np

from selfrep_sa.scoring.collection import Collection
from selfrep_sa.scoring.scores import PAPER_N, Score
from selfrep_sa.scoring.size_matching import SampledScore, sampled_scores

_LONGEST_N = 16
_HALVINGS = 8


@dataclass(frozen=True)
class ScoreAtLength:
    """The share of summaries that share an n-gram of this length with another."""

    n: int
    score: float


@dataclass(frozen=True)
class Curves:
    """The points of an audit's two charts."""

    by_length: tuple[ScoreAtLength, ...]
    by_size: tuple[SampledScore, ...]


def curves(collection: Collection, scored: Score, seed: int) -> Curves:
    """The headline score for n from 4 to 16, and for the set's size halved again and again."""
    longest = scored.per_summary.longest_repeat
    by_length = (ScoreAtLength(n, float(np.mean(longest >= n))) for n in range(PAPER_N, _LONGEST_N + 1))
    sizes = sorted({max(min(2, collection.documents), collection.documents >> k) for k in range(_HALVINGS)})
    return Curves(
        tuple(by_length), tuple(sampled_scores(collection.headline, collection.holders, PAPER_N, sizes, seed))
    )
