"""What a search for one kind of finding hands to the plan."""

from dataclasses import dataclass, field

import numpy as np

from selfrep_sa.base.arrays import I64
from selfrep_sa.cleanup.plan import Action

Kind = str


def _none() -> I64:
    return np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class Proposal:
    """Spans to cut, as byte offsets into all the text; or examples to drop."""

    kind: Kind
    action: Action
    text: str
    reason: str
    words: int
    starts: I64 = field(default_factory=_none)
    ends: I64 = field(default_factory=_none)
    examples: I64 = field(default_factory=_none)
    outputs: int = 0
