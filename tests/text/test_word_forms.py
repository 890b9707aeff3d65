import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.text.word_forms import stems


def stems_of(text):
    return list(stems(Texts.of(WORDS.words(text))))


@pytest.mark.parametrize(
    "forms",
    [
        "make makes making made",
        "city cities",
        "case cases",
        "box boxes",
        "class classes",
        "kill killed killing",
        "stop stopped",
        "elect election elected",
        "six 6 6th sixth ٦ 6m",
        "Wales WELSH",
        "China Chinese",
        "Japan Japanese",
        "Senegal Senegalese",
        "Jordan Jordanian",
        "Albania Albanian",
        "Italy Italian Italians",
        "café cafe",
        "Київ Київом",
        "Москва Москве Москву",
        "Αθήνα Αθήνας",
        "서울 서울에서 서울은",
        "رئيس الرئيس والرئيس",
    ],
)
def test_forms_of_one_word_share_a_stem(forms):
    assert len(set(stems_of(forms))) == 1


@pytest.mark.parametrize(
    "words", ["Austria Australia", "Tim time", "Jon Jones", "16 160", "A470 A47", "Iran Iraq"]
)
def test_different_words_do_not(words):
    assert len(set(stems_of(words))) == 2


@given(st.text())
def test_a_stem_does_not_depend_on_the_other_words(text):
    words = WORDS.words(text)
    assert stems_of(text) == [stems(Texts.of([word]))[0] for word in words]
