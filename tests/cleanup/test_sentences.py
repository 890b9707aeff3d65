import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfrep_sa.cleanup.find.sentences import END_WORDS, split_sentences
from selfrep_sa.cleanup.find.words import Words
from selfrep_sa.text.texts import Texts, decode
from selfrep_sa.text.tokenizers.rules import WORDS


def split(*texts):
    joined = Texts.of(texts)
    sentences, slots = split_sentences(Words.of(joined))
    return (
        [decode(joined.data[start:end]) for start, end in sentences[["start", "end"]].tolist()],
        sentences,
        slots,
    )


@pytest.mark.parametrize(
    "marked",
    [
        "Sen. Warren met John F. Doe in the U.S. on Monday. |It cost 3.5 million, e.g. for fuel.",
        "He lives in the U.S. |The AP contributed.",
        '“Why?” he asked. |(Nobody knew.) |"Fine." |Wait... what',
        "tokenized text . ” |goes on like this . . |And ends",
        "A line that\nwraps.\n\n|A heading\n|Another",
        "第一句。|「第二句！」|第三句",
        "Первое предложение. |Второе 👩‍🎨! |Третье",
    ],
)
def test_known_sentences(marked):
    assert split(marked.replace("|", ""))[0] == [part.strip() for part in marked.split("|")]


def ends_by_rule(before, gap, after):
    if gap in ("。", ".\n"):
        return True
    if gap in ("\n", "?” ", "... "):
        return not after.islower()
    return gap == "! " or (gap == ". " and (before not in ("Mr", "x") or after == "The"))


@given(
    st.lists(st.tuples(
        st.sampled_from(["Mr", "x", "The", "word", "Имя", "42"]),
        st.sampled_from([" ", ", ", ". ", "! ", "?” ", "... ", "\n", ".\n", "。", ".", "., "]),
    ), min_size=1)
)  # fmt: skip
def test_splitting_equals_the_rule(tokens):
    expected = [""]
    for (word, gap), (following, _) in zip(tokens, [*tokens[1:], ("", "")], strict=True):
        expected[-1] += word + gap
        expected += [""] * bool(following and ends_by_rule(word, gap, following))
    assert split("".join(expected))[0] == [*map(str.strip, expected)]


@given(st.lists(st.text('aAб1́ .。!\n"“”@<😀中\u00a0', max_size=30), max_size=6))
def test_sentences_hold_every_word_and_their_keys_tell_words_apart(texts):
    found, sentences, _ = split(*texts)
    words = [tuple(WORDS.words(text)) for text in found]
    assert [word for each in words for word in each] == [word for text in texts for word in WORDS.words(text)]
    assert sentences["words"].tolist() == [*map(len, words)]
    assert all(
        text == text.strip() and text in texts[n]
        for text, n in zip(found, sentences["document"], strict=True)
    )
    assert (sentences["start"][1:] >= sentences["end"][:-1]).all()
    for key, part in [("exact", slice(None)), ("head", slice(END_WORDS)), ("tail", slice(-END_WORDS, None))]:
        parts = [each[part] for each in words]
        assert (
            len({*zip(parts, sentences[key].tolist(), strict=True)})
            == len({*parts})
            == len(np.unique(sentences[key]))
        )


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Ann Lee and Bo O'Neil in Paris contributed.", "Cy Young contributed.", True),
        ("Follow Ann on Twitter: @ann_lee", "Follow Bo Li on Twitter: @bo", True),
        ("The six citations of 2019", "The 41 citations of 2020", True),
        ("Write to ann@example.org today", "Write to bo@example.com today", True),
        ("The red citations", "The blue citations", False),
    ],
)
def test_shapes_ignore_what_is_in_a_slot(one, other, same):
    shapes = split(one, other)[1]["shape"]
    assert (shapes[0] == shapes[1]) == same


def test_quoted_words_are_counted_across_sentences():
    assert split('He said "one two. Three," and left. “Four” too.')[1]["quoted"].tolist() == [2, 1, 1]
