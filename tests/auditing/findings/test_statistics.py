import math
from collections import defaultdict
from unittest.mock import patch

import numpy as np
import pytest
from corpora import block_sizes, corpora, index_of, shard_sizes
from hypothesis import given, settings
from hypothesis import strategies as st

from selfrep_sa.auditing.findings.debris import _find_loops
from selfrep_sa.auditing.findings.samples import Sample
from selfrep_sa.auditing.findings.significance import discoveries, log_tails, odds_interval
from selfrep_sa.auditing.findings.span_counts import count_spans


def maximal_spans(sides):
    """For each maximal span between the marks ^ and $, its holders on each side."""
    holders, before, after = (defaultdict(set) for _ in range(3))
    for side, documents in enumerate(sides):
        for number, (holder, words) in enumerate(documents):
            marked = [(side, number), "^", *words, "$", (side, number)]
            for start in range(1, len(marked) - 1):
                for stop in range(start + 1, len(marked)):
                    span = tuple(marked[start:stop])
                    holders[span].add((side, holder))
                    before[span].add(marked[start - 1])
                    after[span].add(marked[stop])
    return {
        span: tuple(sum(own == side for own, _ in held) for side in (0, 1))
        for span, held in holders.items()
        if len(held) >= 3 and len(before[span]) > 1 and len(after[span]) > 1 and set(span) - {"^", "$"}
    }


@settings(max_examples=50)
@given(corpora(), corpora(), shard_sizes, block_sizes, st.data())
def test_span_counts_equal_brute_force(first, second, shard_tokens, block_size, data):
    holders = [[data.draw(st.integers(-1, len(side) - 1)) for _ in side] for side in (first, second)]
    sides = list(zip((first, second), holders, strict=True))
    samples = [Sample(index_of(documents, shard_tokens), np.array(own)) for documents, own in sides]
    with patch("selfrep_sa.auditing.findings.span_counts._BLOCK_SUFFIXES", block_size):
        counts = count_spans(*samples)
    spans = [
        ("^",) * opens + words + ("$",) * closes
        for words, opens, closes in zip(
            counts.phrases.spelled(), counts.opens.tolist(), counts.closes.tolist(), strict=True
        )
    ]
    found = sorted(zip(spans, zip(counts.first.tolist(), counts.second.tolist(), strict=True), strict=True))
    kept = [[(h, words) for h, words in zip(own, side, strict=True) if h >= 0] for side, own in sides]
    assert found == sorted(maximal_spans(kept).items())
    located = samples[0].occurrences(counts.phrases, counts.opens, counts.closes)
    assert located.count_holders().tolist() == counts.first.tolist()


@given(st.integers(1, 300), st.floats(0.01, 0.99), st.data())
def test_tails_equal_the_sum_of_the_binomial_terms(trials, chance, data):
    successes = data.draw(st.integers(0, trials))
    (tail,) = log_tails(np.array([successes]), np.array([trials]), np.array([chance]))
    terms = [
        math.log(math.comb(trials, k)) + k * math.log(chance) + (trials - k) * math.log1p(-chance)
        for k in range(successes, trials + 1)
    ]
    assert tail == (pytest.approx(np.logaddexp.reduce(terms), abs=1e-8) if successes > trials * chance else 0)


def test_false_discoveries_stay_under_their_rate_at_the_edge_of_the_null():
    random, alarms = np.random.default_rng(0), 0
    trials = np.minimum(random.zipf(1.5, 3000), 2000) + 2
    chances = np.full(len(trials), 0.6)
    for _ in range(400):
        alarms += discoveries(
            log_tails(random.binomial(trials, 0.6), trials, chances), trials * math.log(0.6)
        ).any()
    assert 0 < alarms <= 20


def test_spans_too_rare_to_be_significant_cost_no_power():
    trials = np.array([20] + [3] * 1_000_000)
    successes = np.where(trials == 20, 20, 2)
    log_p = log_tails(successes, trials, np.full(len(trials), 0.6))
    assert np.flatnonzero(discoveries(log_p, trials * math.log(0.6))).tolist() == [0]


def test_the_interval_of_a_ratio_covers_the_truth():
    random = np.random.default_rng(0)
    low, high = odds_interval(random.poisson(30, 4000), random.poisson(4, 4000))
    assert 0.93 < np.mean((low <= 7.5) & (high >= 7.5)) < 0.98


@given(corpora())
def test_loops_equal_brute_force(documents):
    tokens = index_of(documents).shards[0].tokens
    positions, lengths = np.zeros((2, len(documents)), np.int64)
    _find_loops(tokens.ids, tokens.offsets, positions, lengths)

    def is_loop(words):
        return len(words) >= 8 and any(words[p:] == words[:-p] for p in range(1, len(words) // 3 + 1))

    for words, start, length in zip(documents, positions - tokens.offsets[:-1], lengths, strict=True):
        stretches = (words[a:b] for a in range(len(words)) for b in range(a, len(words) + 1))
        assert length == max(map(len, filter(is_loop, stretches)), default=0)
        assert not length or is_loop(words[start : start + length])
