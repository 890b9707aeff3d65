import pytest

from selfrep_sa.tracing.views.segments import split_at_phrase, whole_words


@pytest.mark.parametrize(
    ("text", "tokens", "parts"),
    [
        ("😀 Go, go! Gone. GO GO", ["go", "go"], ["😀 ", "Go, go", "! Gone. ", "GO GO", ""]),
        ("go go go", ["go", "go"], ["", "go go", " go"]),
        ("ago gone", ["go"], ["ago gone"]),
        ("", ["go"], [""]),
    ],
)
def test_a_text_is_split_at_whole_occurrences(text, tokens, parts):
    assert split_at_phrase(text, tokens) == parts


def test_a_selection_is_fitted_to_the_words_that_it_touches():
    text = "There is no evidence, or refute."
    assert [whole_words(text, *span) for span in [(1, 30), (5, 9), (20, 22)]] == [(0, 31), (6, 8), None]
