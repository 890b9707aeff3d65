import math
from collections import Counter
from unittest.mock import patch

import brute
import pytest
from corpora import corpora, index_of, shard_sizes, texts_of, zipf_texts
from hypothesis import given, settings
from hypothesis import strategies as st

from selfrep_sa import InputError, trace, trace_text, trace_texts


def covered_by(documents, text, at_least=1):
    starts = [k for k in range(len(text) - 3) if brute.df(documents, text[k : k + 4]) >= at_least]
    return {k + offset for k in starts for offset in range(4)}


def positions(spans):
    return {span.first_word + k for span in spans for k in range(span.words)}


def words_of(span, text):
    own = text[span.first_word : span.first_word + span.words]
    assert brute.words(span.phrase) == own
    return own


@settings(max_examples=60)
@given(corpora(min_size=3), shard_sizes)
def test_matches_and_their_cores_equal_brute_force(documents, shard_tokens):
    texts, training = [documents[0] + documents[-1][1:], documents[0]], documents[1:]
    halves = [index_of(training[:1], shard_tokens), index_of(training[1:], shard_tokens)]
    for text, traced in zip(texts, trace_texts(texts_of(texts), halves, limit=0), strict=True):
        longest = max(brute.longest_matches(training, text))
        assert (traced.longest.words if traced.longest else 0) == (longest if longest >= 4 else 0)
        assert positions(traced.matches) == covered_by(training, text)
        for match in traced.matches:
            own = words_of(match, text)
            assert traced.text[match.start : match.end] == match.phrase
            assert match.documents == brute.df(training, own)
            core = match.core or match
            assert core.documents == brute.df(training, words_of(core, text))
            assert positions([core]) <= positions([match])
            best = max((len(p) - 3) * math.log(brute.df(training, p)) for p in brute.spans([own], 4))
            assert (core.words - 3) * math.log(core.documents) == pytest.approx(best)


@settings(max_examples=60)
@given(corpora(min_size=3), shard_sizes)
def test_sources_equal_brute_force(documents, shard_tokens):
    text, training = documents[0] + ["unseen"] + documents[-1][1:], documents[1:]
    counts = Counter(word for document in training for word in document)
    weights = [math.log((counts.total() + 2) / (counts[word] + 1)) for word in text]
    shared = {record: covered_by([own], text) for record, own in enumerate(training, 1)}
    shares = {record: sum(weights[k] for k in own) / sum(weights) for record, own in shared.items() if own}
    sources = trace_text(" ".join(text), index_of(training, shard_tokens), limit=None).sources
    assert [s.hits[0].record for s in sources] == sorted(shares, key=lambda record: -round(shares[record], 9))
    for source in sources:
        record = source.hits[0].record
        assert (source.share, source.words) == (pytest.approx(shares[record]), len(shared[record]))
        passages = [brute.words(hit.parts[1]) for hit in source.hits]
        assert len(passages[0]) == max(brute.longest_matches([training[record - 1]], text))
        assert all(brute.df([text], passage) for passage in passages)


@settings(max_examples=40)
@given(corpora(min_size=2), st.sampled_from([1, 30, 1000]))
def test_support_and_repeats_equal_brute_force(documents, batch_tokens):
    inputs = [[*document, f"story{k}"] for k, document in enumerate(reversed(documents))]
    with patch("selfrep_sa.tracing.trace_texts._TOKENS_AT_A_TIME", batch_tokens):
        traces = trace_texts(texts_of(documents), ["nothing"], inputs=texts_of(inputs))
    for text, own, traced in zip(documents, inputs, traces, strict=True):
        assert positions(traced.supported) == covered_by([own], text)
        assert positions(traced.repeated) == covered_by(documents, text, at_least=2)
        for span in traced.repeated:
            run = words_of(span, text)
            assert span.documents == max(brute.df(documents, run[k : k + 4]) for k in range(len(run) - 3)) - 1


def test_a_text_is_not_its_own_other_summary():
    summaries = ["Rain stopped play at noon.", "The mayor has resigned today.", "Why the mayor has resigned."]
    repeated = lambda text: [s.phrase for s in trace_text(text, ["x"], summaries=summaries).repeated]  # noqa: E731
    assert repeated(summaries[0]) == []
    assert repeated("Rain stopped play at dusk.") == ["Rain stopped play at"]
    assert repeated(summaries[1]) == ["The mayor has resigned"]


def test_summaries_of_one_input_do_not_repeat_each_other():
    traces = trace_texts(["a b c d", "a b c d", "", "e f g h"], ["x"], inputs=["one", "one", "two", "three"])
    assert [(traced.record, traced.repeated) for traced in traces] == [(1, ()), (2, ()), (4, ())]


def test_the_core_is_the_stock_phrase_inside_a_chance_match():
    training = [*zipf_texts(200, 20), "Rovers won again. Click here for more news. Tonight"]
    longest = trace_text("😀 Мы won again: click HERE for more news tonight!", training).longest
    assert (longest.start, longest.words, longest.documents) == (5, 8, 1)
    assert (longest.core.phrase, longest.core.documents) == ("click HERE for more news", 21)


def test_rare_words_outweigh_more_common_ones():
    training = ["it is one of the best"] * 30 + ["quokka numbat bilby dunnart"]
    first, second = trace_text("it is one of the quokka numbat bilby dunnart", training, limit=2).sources
    assert [(source.hits[0].record, source.words) for source in (first, second)] == [(31, 4), (1, 5)]


def test_a_long_text_of_one_word_is_matched_and_says_what_it_left_out():
    traced = trace_text("a " * 10_000, ["a " * 3_000, "a " * 50], limit=1)
    assert (traced.longest.words, traced.longest.documents, len(traced.matches)) == (3_000, 1, 4)
    assert traced.longest.core.documents == 2
    assert traced.sources[0].hits[0].record == 1 and 9_000 < traced.ngrams_left_out < 9_997


@pytest.mark.parametrize(
    ("text", "cause"), [(" …!", "no letters"), ("a " * 50_001, "limit is 50,000")], ids=["blank", "long"]
)
def test_texts_that_cannot_be_traced_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        trace_text(text, ["a b"])


def test_a_phrase_is_counted_among_summaries_by_holder():
    summaries = ["buy our paper now", "Buy our paper now!", "so buy our paper now", "rain"]
    training = {"article": ["x"] * 10, "summary": ["buy our paper now"] + ["y"] * 9}
    inputs = ["one", "one", "two: buy our paper now", "three"]
    usage = trace("buy our paper now", training, summaries=summaries, inputs=inputs).usage
    assert (usage.documents, usage.out_of, usage.in_own_input) == (2, 3, 1)
    assert usage.amplification.ratio == pytest.approx((2 / 3) / (1 / 10))
    assert trace("y", training, summaries=summaries).usage.amplification is None
