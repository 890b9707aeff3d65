import sys
import unicodedata

import brute
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfrep_sa import Index, InputError
from selfrep_sa.text.texts import Texts, encode
from selfrep_sa.text.tokenizers import boundaries
from selfrep_sa.text.tokenizers.rules import CASED, PAPER, WORDS
from selfrep_sa.text.vocabulary import UNKNOWN, look_up, merge_vocabularies, sorted_vocabulary

AWKWARD = [
    *"aAΣςσİıßẞ \t\n\x00\x1c\x85\xa0\u2028\u3000.'_-<>/ns1²é\u0301\u0345か\u3099語กั",
    *"😀\xad\u200b\u0307Ａｶﾞ½ﷺក\ufe0f\ud800",
    "<n>",
    "</s>",
    "<pad>",
]
# The words tokenizer knows Unicode 14, so its twin is asked only about characters that old.
OLD = st.characters().filter(lambda c: unicodedata.ucd_3_2_0.category(c) != "Cn")


def texts(characters):
    return st.lists(st.lists(st.sampled_from(AWKWARD) | characters, max_size=25).map("".join), max_size=5)


def spelled(tokenizer, strings):
    tokens = tokenizer.tokenize(Texts.of(strings))
    vocabulary = [encode(word) for word in tokens.words]
    assert vocabulary == sorted(set(vocabulary)) and vocabulary[0] == b""
    return [tokens.spell(k) for k in range(len(strings))]


@given(texts(st.characters()))
def test_paper_is_lower_then_split(strings):
    assert spelled(PAPER, strings) == [text.lower().split() for text in strings]
    assert [PAPER.words(text) for text in strings] == [text.lower().split() for text in strings]
    assert spelled(CASED, strings) == [text.split() for text in strings]
    assert boundaries.blank(Texts.of(strings)).tolist() == [not text.strip() for text in strings]


def test_paper_is_right_on_every_code_point():
    text = " ".join("x".join(map(chr, range(k, k + 64))) for k in range(0, sys.maxunicode + 1, 64))
    assert spelled(PAPER, [text]) == [text.lower().split()]


@given(texts(OLD))
def test_words_equal_their_twin(strings):
    assert spelled(WORDS, strings) == [brute.words(text) for text in strings]
    for text in strings:
        assert WORDS.words(text) == brute.words(text)
        assert list(zip(*WORDS.spans(text), strict=True)) == brute.word_spans(text)


@pytest.mark.skipif(
    unicodedata.unidata_version != boundaries.UNICODE_VERSION, reason="another Unicode version"
)
def test_words_are_right_on_every_code_point():
    text = "".join(map(chr, range(sys.maxunicode + 1)))
    assert spelled(WORDS, [text]) == [brute.words(text)]


def test_composed_and_decomposed_text_are_alike():
    composed = [c for c in map(chr, range(0x11000)) if unicodedata.normalize("NFD", c) != c]
    text = " ".join(f"{c} x{c}y" for c in composed)
    assert WORDS.words(text) == WORDS.words(unicodedata.normalize("NFD", text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("“Transfer news.”", ["transfer", "news"]),
        ("STRASSE Straße", ["strasse", "strasse"]),
        ("one<n>two</s><pad> <b>", ["one", "two", "b"]),
        ("東京でiPhone", ["東", "京", "で", "iphone"]),
        ("İSTANBUL İÇİN TIKLAYIN tıklayın", ["istanbul", "için", "tiklayin", "tiklayin"]),
        ("Zei\xadtung \u200bzei\u200dtung\ufeff \u3164", ["zeitung", "zeitung"]),
        ("Ｎｅｗｓ ２４ ﬁne 𝐁old ｶﾞ", ["news", "24", "fine", "bold", "ガ"]),
        ("हिन्दी snake_case", ["हिन्दी", "snake", "case"]),
    ],
)
def test_known_words(text, expected):
    assert WORDS.words(text) == expected


@pytest.mark.parametrize("types", [65_535, 65_536, 1_200_000])
def test_large_vocabularies_keep_every_word_apart(types):
    tokens = WORDS.tokenize(Texts.of(f"w{k} w{k}" for k in range(types)))
    assert len(tokens.words) == types + 1
    assert np.array_equal(tokens.ids[::3], tokens.ids[1::3]) and len(np.unique(tokens.ids)) == types + 1
    assert tokens.spell(types - 1) == [f"w{types - 1}"] * 2


def test_ids_do_not_depend_on_batches(monkeypatch):
    strings = Texts.of(f"Word{k % 7} and longerword{k % 11}" for k in range(200))
    whole = WORDS.tokenize(strings)
    monkeypatch.setattr("selfrep_sa.text.tokenizers.rules.BATCH_BYTES", 60)
    pieces = WORDS.tokenize(strings)
    assert np.array_equal(whole.ids, pieces.ids) and np.array_equal(whole.offsets, pieces.offsets)


word_lists = st.lists(st.text("ab\x00é", max_size=20), max_size=12)


@given(word_lists, word_lists)
def test_vocabularies_sort_merge_and_look_up(first, second):
    vocabulary, ids = sorted_vocabulary(Texts.of(first))
    listed = sorted({"", *first}, key=encode)
    assert list(vocabulary) == listed and [listed[k] for k in ids] == first
    assert look_up(vocabulary, Texts.of(second)).tolist() == [
        listed.index(w) if w in listed else UNKNOWN for w in second
    ]
    union, tables = merge_vocabularies([vocabulary, sorted_vocabulary(Texts.of(second))[0]])
    assert list(union) == sorted({"", *first, *second}, key=encode)
    assert [union[k] for k in tables[0]] == listed


def test_a_text_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(boundaries, "MAX_RECORD_BYTES", 10)
    with pytest.raises(InputError, match="limit of 10 bytes"):
        WORDS.tokenize(Texts.of(["more than ten bytes"]))


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("ខ្ញុំចូលចិត្តអានសៀវភៅ", "អានសៀវភៅ"),
        ("ຂ້ອຍມັກອ່ານປຶ້ມ", "ອ່ານປຶ້ມ"),
        ("ကျွန်တော်စာအုပ်ဖတ်တယ်", "စာအုပ်"),
        ("ང་དེབ་ཀློག་གི་ཡོད", "དེབ་ཀློག"),
        ("ꦲꦏꦸꦩꦕꦧꦸꦏꦸ", "ꦩꦕ"),
        ("ꆈꌠꁱꂷ", "ꁱꂷ"),
    ],
    ids=["Khmer", "Lao", "Burmese", "Tibetan", "Javanese", "Yi"],
)
def test_a_phrase_is_found_in_a_script_without_spaces(text, phrase):
    (hit,) = Index.of([text]).locate(phrase)
    assert text[hit.start : hit.end] == phrase


@pytest.mark.parametrize("kind", ["WordLevel", "Unigram"])
def test_the_unknown_token_matches_nothing(kind, tmp_path):
    tokenizers = pytest.importorskip("tokenizers")
    if kind == "WordLevel":
        model = tokenizers.models.WordLevel({"[UNK]": 0, "rain": 1}, "[UNK]")
    else:
        model = tokenizers.models.Unigram([("<unk>", 0.0), ("rain", -1.0)], 0)
    library = tokenizers.Tokenizer(model)
    library.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    library.save(str(tmp_path / "tokenizer.json"))
    index = Index.of(["rain 東京 rain"], tokenizer=f"hf:{tmp_path}")
    assert (index.count("rain"), index.count("天气"), index.df(["rain 天气"]).tolist()) == (2, 0, [0])
    assert index.longest_matches("rain 天气").tolist() == [1, 0]


def test_renumbering_on_several_threads_is_indexing(monkeypatch):
    monkeypatch.setenv("SELFREP_THREADS", "3")
    tokens = WORDS.tokenize(Texts.of(["one two three four five six"] * 150_001))
    table = np.arange(len(tokens.words), 0, -1, dtype=np.uint32)
    assert np.array_equal(tokens.renumbered(table), table[tokens.ids])
