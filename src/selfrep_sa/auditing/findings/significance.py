"""Binomial tests, their correction for the number of spans tried, and intervals of ratios."""

import math

import numpy as np

from selfrep_sa.base.arrays import F64, I64, Bool, Out
from selfrep_sa.base.jit import kernel
from selfrep_sa.base.threads import even_slices, thread_map

FALSE_DISCOVERIES = 0.05

_Z = 1.96
_TESTS_PER_THREAD = 1 << 15


def log_tails(successes: I64, trials: I64, chances: F64) -> F64:
    """The log of each one-sided binomial p-value. It is given as 0 where the count is at most its mean."""
    tails = np.zeros(len(successes))
    parts = even_slices(len(tails), _TESTS_PER_THREAD)
    thread_map(lambda part: _log_tails(successes[part], trials[part], chances[part], tails[part]), parts)
    return tails


def discoveries(log_p: F64, least_log_p: F64, rate: float = FALSE_DISCOVERIES) -> Bool:
    """Benjamini and Hochberg's procedure for discrete tests: which of them to reject.

    A test whose smallest possible p-value, `least_log_p`, lies above a threshold cannot be a false discovery
    at that threshold, and so is not counted against it (Tarone 1990). That is true of most spans.
    """
    ordered = np.sort(log_p[log_p <= math.log(rate)])
    able = np.sort(least_log_p[least_log_p <= math.log(rate)]).searchsorted(ordered + 1e-9, "right")
    passing = np.flatnonzero(able * np.exp(ordered) <= rate * np.arange(1, len(ordered) + 1))
    return log_p <= (ordered[passing[-1]] if len(passing) else -np.inf)


def odds_interval(first: I64, second: I64) -> tuple[F64, F64]:
    """The 95% interval of the ratio of two counts, from Wilson's score interval. It may end at infinity."""
    centre = first + _Z**2 / 2
    spread = _Z * np.sqrt(first * second / np.maximum(first + second, 1) + _Z**2 / 4)
    other = second + _Z**2 / 2
    with np.errstate(divide="ignore"):
        high = np.where(second > 0, (centre + spread) / (other - spread), np.inf)
    return np.maximum(centre - spread, 0) / (other + spread), high


@kernel
def _log_tails(successes: I64, trials: I64, chances: F64, tails: Out[F64]) -> None:
    """Past the mean the terms fall, so the sum stops once they no longer matter: O(sqrt(trials)) a test."""
    for test in range(len(tails)):
        k, n, p = successes[test], trials[test], chances[test]
        if k <= n * p:
            continue
        first = math.lgamma(n + 1.0) - math.lgamma(k + 1.0) - math.lgamma(n - k + 1.0)
        first += k * math.log(p) + (n - k) * math.log1p(-p)
        term = total = 1.0
        while k < n and term > 1e-12:
            term *= (n - k) / (k + 1) * p / (1 - p)
            total += term
            k += 1
        tails[test] = first + math.log(total)
