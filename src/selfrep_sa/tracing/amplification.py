"""How much more often a system says a phrase than its training targets do."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from selfrep_sa.index.index import Index

_FLAGGED_RATIO = 3
_Z_OF_95_PERCENT = 1.96
_MAX_STAND_IN_LENGTH_RATIO = 5


@dataclass(frozen=True)
class Amplification:
    """A phrase's rate among a system's outputs, over its rate among the training targets.

    Attributes:
        ratio: None if the targets never have the phrase.
        at_least: The lower end of the ratio's 95% interval. With no such target, half of one is assumed.
        flagged: Whether `at_least` is 3 or more.
        target_documents: How many targets have the phrase.
        targets: How many targets there are. Rejected answers count in neither.
    """

    ratio: float | None
    at_least: float
    flagged: bool
    target_documents: int
    targets: int


def amplification(output_df: int, outputs: int, target_df: int, targets: int) -> Amplification:
    """Compare `output_df` of `outputs` with `target_df` of `targets`."""
    tested = target_df or 0.5
    ratio = (output_df / outputs) / (tested / targets)
    at_least = ratio * math.exp(-_Z_OF_95_PERCENT * math.sqrt(1 / output_df + 1 / tested))
    return Amplification(
        ratio if target_df else None, at_least, at_least >= _FLAGGED_RATIO, target_df, targets
    )


def training_targets(corpora: Sequence[Index], summary_length: float) -> list[Index]:
    """The targets of the corpora. If they have none, plain texts that are short enough stand in."""
    targets = [corpus.only("target") for corpus in corpora if "target" in corpus.roles]
    texts = [corpus.only("text") for corpus in corpora if "text" in corpus.roles]
    return targets or [
        text for text in texts if text.tokens <= _MAX_STAND_IN_LENGTH_RATIO * summary_length * text.documents
    ]
