from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from selfrep_sa.text.texts import Texts
from selfrep_sa.text.vocabulary import (
    UNKNOWN,
    intern_together,
    look_up,
    merge_vocabularies,
    sorted_vocabulary,
)

word_lists = st.lists(st.text("abж", max_size=4), max_size=40)


@given(word_lists, word_lists, st.booleans())
def test_looking_up_equals_brute_force(known, words, ascending):
    known, words = sorted({"", *known}), sorted(words) if ascending else words
    expected = [known.index(word) if word in known else UNKNOWN for word in words]
    assert look_up(Texts.of(known), Texts.of(words)).tolist() == expected


@given(st.lists(word_lists, max_size=4), st.sampled_from([1, 10, 1000]))
def test_merging_equals_brute_force(lists, words_per_merge):
    vocabularies = [sorted({"", *words}) for words in lists]
    with patch("selfrep_sa.text.vocabulary._WORDS_PER_MERGE", words_per_merge):
        union, tables = merge_vocabularies([Texts.of(words) for words in vocabularies])
    assert list(union) == sorted({""}.union(*lists))
    assert [[union[k] for k in table] for table in tables] == vocabularies


@given(st.lists(word_lists, max_size=4), st.sampled_from([1, 10, 1000]))
def test_interning_together_equals_brute_force(lists, words_per_merge):
    with patch("selfrep_sa.text.vocabulary._WORDS_PER_MERGE", words_per_merge):
        union, tables = intern_together([Texts.of(words) for words in lists])
    assert union[0] == "" and sorted(union) == sorted({""}.union(*lists))
    assert [[union[k] for k in table] for table in tables] == lists


@given(
    st.lists(st.tuples(st.sampled_from([0, 6, 13, 70]), st.text("a\0ж", max_size=4)), max_size=40),
    st.sampled_from([1, 10, 1000]),
)
def test_sorting_equals_brute_force(shapes, words_per_merge):
    words = ["a" * shared + rest for shared, rest in shapes]
    sizes = {"_FEW_WORDS": 1, "_WORDS_PER_MERGE": words_per_merge, "_SAMPLE_EVERY": 2}
    with patch.multiple("selfrep_sa.text.vocabulary", **sizes):
        vocabulary, ids = sorted_vocabulary(Texts.of(words))
    assert list(vocabulary) == sorted({"", *words})
    assert [vocabulary[k] for k in ids] == words


@given(st.lists(word_lists, max_size=4))
def test_copying_in_parts_changes_nothing(lists):
    words = [word for own in lists for word in own]
    with (
        patch("selfrep_sa.text.texts._BYTES_PER_COPY", 9),
        patch("selfrep_sa.text.gather._BYTES_PER_TASK", 5),
    ):
        joined = Texts.concatenate([Texts.of(own) for own in lists])
        assert list(joined.take(np.arange(len(words))[::-1])) == words[::-1]
