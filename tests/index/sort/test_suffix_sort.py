import brute
import numpy as np
import pytest
from corpora import WORD_LIST, corpora
from hypothesis import given, settings
from hypothesis import strategies as st
from pydivsufsort import divsufsort, kasai

from selfrep_sa.index.sort.suffix_sort import sort_suffixes


def sort(documents, alphabet, **route):
    order = sort_suffixes(
        np.array([t for document in documents for t in (*document, 0)], np.uint32), alphabet, **route
    )
    return list(zip(order.suffixes.tolist(), order.lcp.read(0, len(order.suffixes)).tolist(), strict=True))


@settings(max_examples=300)
@given(corpora(min_size=0), st.integers(1, 64), st.integers(1, 12), st.sampled_from([6, 300, 70_000]))
def test_suffix_and_lcp_arrays_equal_brute_force(documents, key_bits, key_depth, alphabet):
    numbered = [[alphabet - 1 - WORD_LIST.index(word) for word in document] for document in documents]
    assert sort(numbered, alphabet, key_bits=key_bits, key_depth=key_depth) == brute.sorted_suffixes(numbered)


@pytest.mark.parametrize(
    "documents", [[], [[]], [[], [1], []], [[1] * 600] * 2, [[1, 2] * 300, [2, 1] * 290]]
)
def test_empty_corpora_and_long_lcps(documents):
    assert sort(documents, 3) == brute.sorted_suffixes(documents)


def test_keys_that_use_all_64_bits():
    """Positions take 13 bits and three tokens 51, so the larger tokens set the sign bit."""
    documents = (
        np.random.default_rng(0).choice([1, 2, 70_000, 131_071], (200, 24), p=[0.6, 0.1, 0.1, 0.2]).tolist()
    )
    assert sort(documents, 1 << 17) == brute.sorted_suffixes(documents)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("kind", ["zipf", "copies", "near copies", "two words", "one word"])
def test_large_inputs_equal_another_library(kind, threads, monkeypatch):
    """Large enough for several chunks and threads, large groups, wide names and LCPs past 65,535."""
    monkeypatch.setenv("SELFREP_THREADS", str(threads))
    random = np.random.default_rng(0)
    zipf = random.zipf(1.2, 600_000) % 50_000 + 1
    text = {
        "zipf": zipf,
        "copies": np.tile(zipf[:150_000], 4),
        "near copies": np.where(random.random(600_000) < 0.02, zipf, np.tile(zipf[:100], 6000)),
        "two words": random.integers(1, 3, 600_000),
        "one word": np.ones(600_000),
    }[kind].astype(np.uint32)
    order = sort_suffixes(np.append(text, np.uint32(0)), 50_001)
    expected = divsufsort(text)
    expected_lcp = np.append(0, kasai(text, expected)[:-1])
    assert np.array_equal(order.suffixes, expected)
    assert np.array_equal(order.lcp.read(0, len(text)), expected_lcp)
    assert np.array_equal(order.lcp.read(200_001, 300_000), expected_lcp[200_001:300_000])
