import math

import brute
import numpy as np
import pandas
import pyarrow
import pytest
from corpora import block_sizes, blocks_of, corpora, index_of, shard_sizes, texts_of, zipf_texts
from hypothesis import given
from hypothesis import strategies as st

from selfrep_sa import InputError, compare, score
from selfrep_sa.scoring.novelty import supported_lengths
from selfrep_sa.scoring.size_matching import repeating_in_samples
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.rules import WORDS

EXAMPLE = ["a b c d e x", "a b c d e y", "a b c d e z"]


@pytest.mark.parametrize("form", [list, iter, pandas.Series, pyarrow.array])
def test_the_worked_example(form):
    scored = score(form(EXAMPLE), diversity=True)
    assert scored.per_summary.repetition.tolist() == pytest.approx([math.log(10)] * 3)
    assert (scored.score, scored.diversity) == (1, pytest.approx(math.log(5)))


@given(corpora(), shard_sizes, block_sizes, st.integers(1, 5))
def test_scores_equal_brute_force(documents, shard_tokens, block_size, n):
    with blocks_of(block_size):
        scored = score(index_of(documents, shard_tokens), n=n, diversity=True)
    expected = brute.equation_1(documents, range(len(documents)), n)
    assert scored.per_summary.repetition.tolist() == pytest.approx(expected)
    assert scored.score == scored.score_words == np.mean(np.array(expected) > 0)
    assert scored.diversity == pytest.approx(brute.diversity(documents, n))
    shared = [brute.longest_matches(documents[:k] + documents[k + 1 :], d) for k, d in enumerate(documents)]
    assert scored.per_summary.longest_repeat.tolist() == [max(s) * (max(s) >= n) for s in shared]


@given(corpora(), block_sizes, st.data())
def test_summaries_of_one_input_are_one_holder(documents, block_size, data):
    holders = [data.draw(st.integers(0, 3)) for _ in documents]
    with blocks_of(block_size):
        scored = score(texts_of(documents), inputs=[f"input {holder}" for holder in holders])
    assert scored.per_summary.repetition.tolist() == pytest.approx(brute.equation_1(documents, holders, 4))


@given(corpora(min_size=2, max_size=10))
def test_support_and_novelty_equal_brute_force(documents):
    summaries, inputs = documents[: len(documents) // 2], documents[::-1][: len(documents) // 2]
    expected = [
        brute.longest_matches([source], summary) for summary, source in zip(summaries, inputs, strict=True)
    ]
    shards = [WORDS.tokenize(Texts.of(texts_of(own))) for own in (summaries[:2], summaries[2:])]
    support = supported_lengths(shards, Texts.of(texts_of(inputs)))
    assert support.tolist() == [length for lengths in expected for length in (*lengths, 0)]
    for n, novel in enumerate(score(texts_of(summaries), inputs=texts_of(inputs)).novelty, 1):
        shares = [np.mean(np.array(own[: len(own) - n + 1]) < n) for own in expected if len(own) >= n]
        assert novel == (pytest.approx(100 * np.mean(shares)) if shares else None)


@given(corpora(), block_sizes, st.data())
def test_each_sample_is_scored_as_a_set_of_its_own(documents, block_size, data):
    holders = np.array([data.draw(st.integers(0, 3)) for _ in documents])
    membership = np.array([data.draw(st.integers(0, 7)) << 61 for _ in documents], np.uint64).view(np.int64)
    with blocks_of(block_size):
        repeating = repeating_in_samples(index_of(documents), holders, 4, membership)
    for bit in (61, 62, 63):
        drawn = np.flatnonzero(membership >> bit & 1)
        expected = brute.equation_1([documents[k] for k in drawn], holders[drawn], 4)
        assert np.flatnonzero(repeating >> bit & 1).tolist() == drawn[np.array(expected) > 0].tolist()


def test_sets_of_different_sizes_are_matched_without_replacement():
    unique = [f"only a{k} b{k} c{k} d{k}" for k in range(300)]
    large, small, none = compare({"large": zipf_texts(400, 6), "small": zipf_texts(40, 6), "none": unique})
    assert large.matched.documents == 40 and large.matched.spread > 0 and large.matched.score < large.score
    assert (small.matched.score, small.matched.spread) == (small.score, 0)
    assert none.matched.score == 0
    assert compare([zipf_texts(400, 6), zipf_texts(40, 6)])[0].matched == large.matched


def test_blank_summaries_are_skipped_and_keep_the_alignment():
    scored = score(["w x y z", " ", "w x y z", "..."], inputs=["w x y z", "q", "other", "r"])
    assert (scored.documents, scored.blank_documents, scored.with_repeat) == (3, 1, 2)
    assert scored.per_summary.record.tolist() == [1, 3, 4]
    assert scored.novelty == (50, 50, 50, 50)


@pytest.mark.parametrize("summaries", [[], ["", " "]])
def test_no_text_is_an_error(summaries):
    with pytest.raises(InputError, match="no text"):
        score(summaries)


def test_two_documents_of_a_million_equal_tokens():
    scored = score(["a " * 1_000_000] * 2)
    assert scored.mean_repetition == pytest.approx(math.log(1 + 2 * (1_000_000 - 3)))
