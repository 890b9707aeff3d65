import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfrep_sa.text.sentences import Sentences
from selfrep_sa.text.texts import Texts, decode
from selfrep_sa.text.tokenizers.rules import WORDS


def split(*texts):
    found = Sentences.of(Texts.of(texts))
    return [decode(found.texts.data[a:b]) for a, b in zip(found.starts, found.ends, strict=True)], found


@pytest.mark.parametrize(
    "marked",
    [
        "Sen. Warren met John F. Doe in the U.S. on Monday. |It cost 3.5 million, e.g. for fuel.",
        "He lives in the U.S. |The AP contributed.",
        "It is banned by Art. 5 of the treaty, and by para. twelve. |See for yourself.",
        '“Why?” he asked. |(Nobody knew.) |"Fine." |Wait... what',
        "tokenized text . ” |goes on like this . . |And ends",
        "all in lower case. |it still has sentences.",
        "A line that\nwraps.\n\n|A heading\n|Another",
        "A line that is long enough to have been wrapped, says the\nOffice of Wrapping.\n|Next.",
        "1. Mix the flour.\n|2. Bake it.",
        "第一句。|「第二句！」|第三句",
        "Первое предложение. |Второе 👩‍🎨! |Третье",
    ],
)
def test_known_sentences(marked):
    assert split(marked.replace("|", ""))[0] == [part.strip() for part in marked.split("|")]


def ends_by_rule(sentence, before, gap, after):
    if gap in ("。", ".\n", "! ", "\n\n"):
        return True
    if gap in ("?” ", "... "):
        return not after.islower()
    if gap == ".":
        return (before, after) == ("word", "The")
    if gap != ". " or (before, sentence) == ("42", "42. "):
        return False
    if before in ("Mr", "x"):
        return after == "The"
    return not after.islower() and not (after == "42" and before in ("The", "word"))


@given(
    st.lists(st.tuples(
        st.sampled_from(["Mr", "x", "The", "word", "Имя", "42"]),
        st.sampled_from([" ", ", ", ". ", "! ", "?” ", "... ", "\n\n", ".\n", "。", ".", "., "]),
    ))
)  # fmt: skip
def test_splitting_equals_the_rule(tokens):
    tokens, expected = [("Имя", " "), *tokens], [""]
    for (word, gap), (following, _) in zip(tokens, [*tokens[1:], ("", "")], strict=True):
        expected[-1] += word + gap
        expected += [""] * bool(following and ends_by_rule(expected[-1], word, gap, following))
    assert split("".join(expected))[0] == [*map(str.strip, expected)]


@given(st.lists(st.text('aAб1́ .。!\n"“”@<😀中\u00a0', max_size=30), max_size=6))
def test_sentences_hold_every_word_and_no_outer_space(texts):
    pieces, found = split(*texts)
    words = [WORDS.words(piece) for piece in pieces]
    assert [word for own in words for word in own] == [word for text in texts for word in WORDS.words(text)]
    assert np.diff(found.bounds).tolist() == [*map(len, words)]
    assert all(piece == piece.strip() and any(piece in text for text in texts) for piece in pieces)
    assert (found.starts[1:] >= found.ends[:-1]).all()


def test_quoted_words_and_stops():
    _, found = split('He said "one two. Three," and left. “Four” too... A heading')
    assert found.quoted.tolist() == [2, 1, 1, 0]
    assert split("He said “one. Two. Three.", "“Four. Five.” Six.")[1].quoted.tolist() == [1, 0, 0, 1, 1, 0]
    assert found.stopped.tolist() == [True, True, False, False]
