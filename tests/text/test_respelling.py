from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfrep_sa.text.respelling import respelled
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.rules import CASED, PAPER, WORDS
from selfrep_sa.text.word_forms import _unaccented

FUNCTIONS = [WORDS.folding, PAPER.folding, CASED.folding, _unaccented]
AWKWARD = "aIiİıßΣςЙйéÅȺ\u0301\u0307\xad\0ﬁ纽😀\ud800"
LETTERS = st.sampled_from(AWKWARD) | st.characters(min_codepoint=33, max_codepoint=0x700)


@pytest.mark.parametrize("function", FUNCTIONS)
@given(st.lists(st.lists(LETTERS, max_size=4).map("".join), max_size=20))
def test_the_table_changes_nothing(function, words):
    with patch("selfrep_sa.text.respelling._MANY_WORDS", 0):
        assert list(respelled(Texts.of(words), function)) == list(map(function, words))


@pytest.mark.parametrize("function", FUNCTIONS)
def test_every_letter_of_the_table_beside_others(function):
    words = [f"{a}{chr(point)}{b}" for point in range(33, 0x600) for a in ("", "и", "Α") for b in ("", "e")]
    assert list(respelled(Texts.of(words), function)) == list(map(function, words))
