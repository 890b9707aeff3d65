"""How much more often a system says a phrase than its training targets do."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from selfrep_sa.index.index import Index

_FLAG_AT = 3
_Z = 1.96
_LONGEST_STAND_IN = 5


@dataclass(frozen=True)
class Amplification:
    ratio: float | None
    """None if the targets never have the phrase."""
    at_least: float
    """The lower end of the ratio's 95% interval; with no target, as if half of one had the phrase."""
    flagged: bool
    target_documents: int
    targets: int


def amplification(output_df: int, outputs: int, target_df: int, targets: int) -> Amplification:
    tested = target_df or 0.5
    ratio = (output_df / outputs) / (tested / targets)
    at_least = ratio * math.exp(-_Z * math.sqrt(1 / output_df + 1 / tested))
    return Amplification(ratio if target_df else None, at_least, at_least >= _FLAG_AT, target_df, targets)


def training_targets(corpora: Sequence[Index], summary_length: float) -> list[Index]:
    """The targets; or else, plain texts that are short enough to be summaries."""
    targets = [corpus.only("target") for corpus in corpora if "target" in corpus.roles]
    texts = [corpus.only("text") for corpus in corpora if "text" in corpus.roles]
    return targets or [
        text for text in texts if text.tokens <= _LONGEST_STAND_IN * summary_length * text.documents
    ]
