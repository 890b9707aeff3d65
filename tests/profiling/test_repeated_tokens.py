from unittest.mock import patch

import pytest
from corpora import block_sizes, blocks_of, corpora, index_of, shard_sizes
from hypothesis import given
from hypothesis import strategies as st

from selfrep_sa import Index
from selfrep_sa.profiling.repeated_tokens import repeated_tokens


def brute_force(documents, n):
    ngrams = [[tuple(words[at : at + n]) for at in range(len(words) - n + 1)] for words in documents]
    counts = []
    for number, own in enumerate(ngrams):
        others = {ngram for k, theirs in enumerate(ngrams) if k != number for ngram in theirs}
        counts.append(len({at + k for at, ngram in enumerate(own) if ngram in others for k in range(n)}))
    return counts


@given(corpora(), shard_sizes, block_sizes, st.integers(1, 8), st.sampled_from([2, 1 << 20]))
def test_counts_equal_brute_force_for_any_shards_and_blocks(documents, shard_tokens, block, n, in_memory):
    lengths = n, n + 1, 13
    with blocks_of(block), patch("selfrep_sa.profiling.repeated_tokens._SPANS_IN_MEMORY", in_memory):
        found = repeated_tokens(index_of(documents, shard_tokens), lengths)
    assert found.tolist() == [brute_force(documents, length) for length in lengths]


def test_spans_that_are_too_long_to_pack_are_counted_whole():
    repeated_tokens(index_of([["compile", "the", "kernels", "unpatched"]] * 2), [1])
    words = [f"w{k}" for k in range(300)]
    with patch("selfrep_sa.profiling.repeated_tokens.MAX_LENGTH", 127):
        found = repeated_tokens(index_of([["first", *words], words[10:]]))
    assert found.tolist() == [[290, 290]] * 3


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("cochrane/train.reference.txt", [13_188, 4_942, 244]),
        ("pages/english.pages.jsonl.zst", [338_567, 322_878, 275_906]),
    ],
)
def test_known_counts(data, file, expected):
    assert repeated_tokens(Index.of(data / file)).sum(axis=1).tolist() == expected
