from hypothesis import given
from hypothesis import strategies as st

from selfrep_sa.text.interning import number_equal
from selfrep_sa.text.texts import Texts

edges = st.text(" \n\0\xa0", max_size=2)


@given(
    st.lists(st.tuples(edges, st.sampled_from(["", "a", "a b", "é" * 9, "é" * 9 + "!"]), edges).map("".join))
)
def test_numbering_equal_texts_equals_brute_force(texts):
    numbers = {}
    keys = [text.strip(" \n") or row for row, text in enumerate(texts)]
    assert number_equal(Texts.of(texts)).tolist() == [numbers.setdefault(key, len(numbers)) for key in keys]
