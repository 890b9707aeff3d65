import brute
import pytest
from corpora import corpora, index_of, phrases, shard_sizes
from hypothesis import given, settings
from hypothesis import strategies as st

from selfrep_sa import InputError, trace
from selfrep_sa.tracing.amplification import amplification


def expected_verdict(documents, phrase):
    if brute.df(documents, phrase):
        return "in-training"
    if len(phrase) >= 8 and brute.near_spans(documents, phrase, 1 if len(phrase) < 12 else 2):
        return "near-variant"
    if len(phrase) >= 5 and all(brute.df(documents, phrase[k : k + 4]) for k in range(len(phrase) - 3)):
        return "stitched"
    return "not-found"


@settings(max_examples=250)
@given(corpora(min_size=2), shard_sizes, st.data())
def test_verdicts_equal_brute_force(documents, shard_tokens, data):
    first, second = (data.draw(st.sampled_from(documents)) for _ in range(2))
    phrase = (first[data.draw(st.integers(0, len(first) - 1)) :] + data.draw(phrases(max_size=1)) + second)[
        :14
    ]
    traced = trace(
        " ".join(phrase), [index_of(documents[:1]), index_of(documents[1:], shard_tokens)], limit=None
    )
    assert traced.verdict == expected_verdict(documents, phrase)
    assert (traced.documents, len(traced.hits)) == (
        brute.df(documents, phrase),
        len(brute.occurrences(documents, phrase)),
    )
    for variant in traced.variants:
        assert variant.edits == brute.edit_distance(phrase, variant.tokens)
        assert variant.documents == brute.df(documents, variant.tokens) > 0
        assert " ".join(change.text for change in variant.diff if change.kind != "added") == traced.phrase
        assert " ".join(change.text for change in variant.diff if change.kind != "removed") == variant.phrase
    for piece in traced.pieces:
        assert piece.documents == brute.df(documents, phrase[piece.start : piece.end]) > 0
    longest = brute.longest_matches(documents, phrase)
    if traced.verdict == "not-found":
        assert max((piece.end - piece.start for piece in traced.pieces), default=0) == max(longest)
    if traced.verdict == "stitched":
        reach, fewest = longest[0], 1
        while reach < len(phrase):
            reach, fewest = max(start + longest[start] for start in range(reach)), fewest + 1
        assert len(traced.pieces) == fewest and traced.pieces[-1].end == len(phrase)


def test_a_changed_last_word_is_shown():
    (variant,) = trace(
        "click here for all the latest transfer news", ["Click here for all the latest transfer gossip."]
    ).variants
    assert [(change.kind, change.text) for change in variant.diff[1:]] == [
        ("removed", "news"),
        ("added", "gossip"),
    ]


def test_a_phrase_without_words_is_an_error():
    with pytest.raises(InputError, match="no letters or digits"):
        trace("?!", ["some text"])


def test_amplification_is_flagged_only_when_the_counts_bear_it_out():
    few, many, absent = (
        amplification(3, 100, 3, 1000),
        amplification(30, 1000, 30, 10_000),
        amplification(50, 100, 0, 100),
    )
    assert (few.ratio, few.flagged) == (pytest.approx(10), False)
    assert (many.ratio, many.flagged) == (pytest.approx(10), True)
    assert (absent.ratio, absent.flagged) == (None, True)
