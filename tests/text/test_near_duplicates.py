import random
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from near_copies import brute_jaccard, edited
from stories import stories

from selfrep_sa.text.near_duplicates import jaccard, signatures, word_hashes
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.rules import WORDS


def signed(texts):
    tokens = WORDS.tokenize(Texts.of(texts))
    return signatures(tokens, word_hashes(tokens))


@given(
    st.lists(st.lists(st.sampled_from("aAbя"), max_size=14).map(" ".join), min_size=2),
    st.sampled_from([3, 5]),
)
def test_jaccard_equals_brute_force(texts, n):
    tokens, ones = WORDS.tokenize(Texts.of(texts)), np.arange(len(texts) - 1)
    found = jaccard(tokens.ids, tokens.offsets, tokens.lengths, ones, ones + 1, n)
    assert found.tolist() == [brute_jaccard(a, b, n) for a, b in pairwise(texts)]


@pytest.mark.parametrize("sentences", [2, 30])
def test_signatures_agree_as_often_as_the_texts(sentences):
    rng, originals = random.Random(0), stories(300, sentences=sentences)
    copies = [edited(text, rng, sentences // 2) for text in originals]
    agreement = (signed(originals) == signed(copies)).mean()
    assert agreement == pytest.approx(np.mean([*map(brute_jaccard, originals, copies)]), abs=0.02)
