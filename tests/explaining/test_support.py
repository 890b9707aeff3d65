from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from selfrep_sa.explaining import support
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.text.word_forms import stems

TEXTS = st.lists(st.sampled_from(["Six", "6", "cat", "cats", "Wales", "welsh", "ran", "x", "."]), max_size=7)


def stems_of(text):
    return list(stems(Texts.of(WORDS.words(text))))


@given(st.lists(st.tuples(TEXTS.map(" ".join), TEXTS.map(" ".join)), min_size=1, max_size=6))
def test_support_equals_brute_force(pairs):
    outputs, inputs = zip(*pairs, strict=True)
    tokens = WORDS.tokenize(Texts.of(outputs))
    found = support.word_support(tokens, Texts.of(inputs))
    supported, follows = [], []
    for output, source in zip(map(stems_of, outputs), map(stems_of, inputs), strict=True):
        supported += [stem in source for stem in output] + [False]
        follows += [pair in set(pairwise(source)) for pair in pairwise([None, *output])] + [False]
    assert found.supported.tolist() == supported
    assert found.follows.tolist() == follows
    counts = [sum(stem in stems_of(source) for source in inputs) for stem in stems(tokens.words)]
    assert found.input_counts.tolist()[1:] == counts[1:]


def test_the_words_of_a_key_are_support():
    tokens = WORDS.tokenize(Texts.of(["price range priceRange", "donald phone", "near"]))
    found = support.word_support(tokens, Texts.of(["priceRange[low]", "McDonald iPhone", "is_near getURL"]))
    assert found.supported.tolist() == [True, True, True, False, False, False, False, True, False]


def test_batches_do_not_change_the_answer(monkeypatch):
    monkeypatch.setattr(support, "BATCH_BYTES", 8)
    tokens = WORDS.tokenize(Texts.of(["six cats", "two dogs", "a cat"]))
    found = support.word_support(tokens, Texts.of(["6 cat", "a dog", "dogs and cats"]))
    assert found.supported.tolist() == [True, True, False, False, True, False, False, True, False]
    assert dict(zip(tokens.words, found.input_counts.tolist(), strict=True))["cats"] == 2
