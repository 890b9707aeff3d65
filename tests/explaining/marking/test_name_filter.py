import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfrep_sa.explaining.marking.name_filter import may_have_names
from selfrep_sa.explaining.marking.other_forms import InputText
from selfrep_sa.text.texts import Texts


def may_have(name, source):
    characters = np.frombuffer(name.encode("utf-32-le"), np.uint32)
    zero = np.zeros(1, np.int64)
    return may_have_names(characters, zero, zero + len(name), Texts.of([source]), zero)[0]


def texts_of(words, separators, most):
    pieces = st.tuples(st.sampled_from(separators), st.sampled_from(words.split()))
    return st.lists(pieces, min_size=1, max_size=most).map(lambda own: "".join(map("".join, own))[1:])


@settings(max_examples=400)
@given(
    texts_of("B C BC BCs CB BOC BBC bcb boc Bobco Cobé Bob Co", " .-", 2),
    texts_of("Bobco Cobé Bob Co BC B2 of the für bobco cobbler", "  .-,", 6),
    st.sampled_from([str, str.lower]),
)
def test_no_name_that_the_input_has_is_ruled_out(name, source, case):
    if InputText(case(source).encode()).has_name(name, in_compounds=True):
        assert may_have(name, case(source))


@pytest.mark.parametrize("name", ["Paris", "FBI", "Rolls-Royce", "x" * 100])
def test_other_names_are(name):
    assert not may_have(name, "The Federal Reserve Bank of India rolls on.")
