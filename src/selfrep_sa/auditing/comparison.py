"""Comparing systems and checkpoints: which repeats most at equal size, and what each has gained and lost."""

import math
from collections.abc import Sequence

import numpy as np

from selfrep_sa.auditing.findings.baselines import as_baseline, sample_of
from selfrep_sa.auditing.findings.overuse import OveruseTest
from selfrep_sa.auditing.findings.search import Search
from selfrep_sa.auditing.findings.span_counts import count_spans
from selfrep_sa.auditing.results import Change, Comparison
from selfrep_sa.auditing.system_findings import lost_findings
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.scoring.scores import Score

_CHANGES_LISTED = 20
_NEARLY_EQUAL_SIZES = 0.98
# Outputs that share a phrase are not independent: each counts twice in the variance.
_STANDARD_ERRORS = 1.96 * math.sqrt(2)


def compare_at_equal_size(scores: Sequence[Score]) -> Comparison | None:
    """Rank several sets by their size-matched score, and name the first unless chance explains its lead.

    Where nearly all outputs have a repeat the score cannot tell sets apart, so sets of one size are then
    compared by Equation 1.
    """
    if len(scores) < 2:
        return None
    size = scores[0].matched.documents if scores[0].matched else scores[0].documents
    shares = {scored.name: scored.matched.score if scored.matched else scored.headline for scored in scores}
    first, second, *_ = ranked = sorted(shares, key=lambda name: -shares[name])
    ordered = {name: shares[name] for name in ranked}
    if _leads(*((shares[name], shares[name] * (1 - shares[name]) / size) for name in (first, second))):
        return Comparison(size, ordered, first, "score")
    sizes = [scored.documents for scored in scores]
    if min(sizes) >= _NEARLY_EQUAL_SIZES * max(sizes) and all(s.tokenizer == "paper" for s in scores):
        best, runner_up, *_ = sorted(scores, key=lambda scored: -scored.mean_repetition)
        means = ((s.mean_repetition, s.per_summary.repetition.var() / s.documents) for s in (best, runner_up))
        if _leads(*means):
            return Comparison(size, ordered, best.name, "mean_repetition")
    return Comparison(size, ordered, None, None)


def change_between(earlier: Collection, later: Collection) -> Change:
    """What the later system has gained and lost."""
    outputs = sample_of(later)
    baseline, against = as_baseline("baseline", earlier.name, sample_of(earlier), outputs)
    counts = count_spans(outputs, against)
    gained = Search(later, outputs, counts, OveruseTest(outputs, against), baseline).findings(0)
    lost = lost_findings(earlier, against, later, outputs, counts, 0)
    return Change(earlier.name, tuple(gained[:_CHANGES_LISTED]), tuple(lost[:_CHANGES_LISTED]))


def change_from_the_rest(system: Collection, group: Collection) -> Change:
    """What one group of a system's outputs has more and less of than all the others."""
    every, own = [c.words.records.numbers() << 32 | c.words.records.turns() for c in (system, group)]
    return change_between(system.subset(np.flatnonzero(~np.isin(every, own)), "the other groups"), group)


def _leads(first: tuple[float, float], second: tuple[float, float]) -> bool:
    """Each is a mean and its variance."""
    return first[0] - second[0] > _STANDARD_ERRORS * math.sqrt(first[1] + second[1])
