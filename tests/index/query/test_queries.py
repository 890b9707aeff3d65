import pickle
from collections import Counter

import brute
import numpy as np
import pytest
from corpora import corpora, index_of, phrases, shard_sizes, texts_of, zipf_texts
from hypothesis import given
from hypothesis import strategies as st

from selfrep_sa import Index, InputError
from selfrep_sa.index.query.near_matches import near_spans
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.index.query.sieve import may_occur
from selfrep_sa.text.vocabulary import look_up


@given(corpora(min_size=0), st.lists(phrases(), max_size=8), shard_sizes)
def test_queries_equal_brute_force(documents, asked, shard_tokens):
    asked += [document[start:] for document in documents for start in (0, 1, -1)]
    index, queries = index_of(documents, shard_tokens), texts_of(asked)
    found = [brute.occurrences(documents, phrase) for phrase in asked]
    assert index.count(queries).tolist() == [index.count(query) for query in queries] == list(map(len, found))
    assert index.df(queries).tolist() == [brute.df(documents, phrase) for phrase in asked]
    assert [m.tolist() for m in index.longest_matches(queries)] == [
        brute.longest_matches(documents, p) for p in asked
    ]
    for phrase, places, following, hits in zip(
        asked, found, index.next_tokens(queries), index.locate(queries, limit=3), strict=True
    ):
        assert following == Counter(
            word for d, start in places for word in documents[d][start + len(phrase) :][:1]
        )
        starts = [(d + 1, len(" ".join([*documents[d][:start], ""]))) for d, start in places]
        assert [(hit.record, hit.start) for hit in hits] == starts[:3]
        assert all(hit.parts[1] == " ".join(phrase) for hit in hits)


@given(corpora(), shard_sizes, st.data())
def test_places_lead_back_to_documents_and_text(documents, shard_tokens, data):
    index = index_of(documents, shard_tokens)
    flat = [(d, start) for d, document in enumerate(documents) for start in range(len(document) + 1)]
    places = data.draw(
        st.lists(st.sampled_from([k for k, (d, s) in enumerate(flat) if s < len(documents[d])]))
    )
    spans = [documents[flat[place][0]][flat[place][1] :][:3] for place in places]
    at, lengths = np.array(places, np.int64), np.array(list(map(len, spans)), np.int64)
    assert index.documents_at(at).tolist() == [flat[place][0] for place in places]
    assert index.texts_at(at, lengths) == texts_of(spans)
    assert index.phrases_at(at, lengths).spelled() == list(map(tuple, spans))


@given(corpora(), st.integers(1, 2), st.data())
def test_no_near_span_is_missed(documents, most, data):
    phrase = list(data.draw(st.sampled_from(documents)) * 8)[: data.draw(st.integers(8, 13))]
    for _ in range(data.draw(st.integers(0, 3))):
        at = data.draw(st.integers(0, len(phrase) - 1))
        phrase[at : at + data.draw(st.integers(0, 1))] = data.draw(phrases(max_size=1))
    shard = index_of(documents).shards[0]
    found = near_spans(shard, Phrases.of_words([phrase]), np.array([most]))
    ours = set(zip(found.position.tolist(), found.length.tolist(), found.edits.tolist(), strict=True))
    every = {
        (shard.tokens.offsets[d] + start, n, edits)
        for d, start, n, edits in brute.near_spans(documents, phrase, most)
    }
    assert ours <= every
    spell = lambda start, length: tuple(shard.tokens.ids[start : start + length])  # noqa: E731
    reported = {spell(start, length) for start, length, _ in ours}
    shown = [span for span in every if spell(*span[:2]) in reported]
    for start, length, edits in every:
        assert any(e <= edits and s < start + length and start < s + n for s, n, e in shown)


def test_near_spans_in_a_stutter_are_few():
    shard = index_of([["a", "b"] * 50_000 + ["c"]]).shards[0]
    found = near_spans(shard, Phrases.of_words([["a", "b"] * 100 + ["x", "c"]]), np.array([2]))
    assert len(found.position) < 1000
    assert found.position[found.edits == 1].tolist() == [99_800]


def test_a_phrase_matches_between_any_punctuation_but_not_inside_a_word():
    texts = [
        "Transfer news is here",
        'He said "transfer news", twice',
        "All the TRANSFER news.",
        "transfer newsletter",
    ]
    hits = Index.of([*texts, "ends with transfer", "news starts"]).locate("transfer news")
    assert [texts[hit.record - 1][hit.start : hit.end] for hit in hits] == [
        "Transfer news",
        "transfer news",
        "TRANSFER news",
    ]


def test_offsets_are_in_characters_and_blank_records_count():
    text = "😀 Привет, e\u0301te\u0301 東京 " + "far " * 60
    (hit,) = Index.of(["", "  ", text]).locate("ПРИВЕТ été 東")
    assert (hit.record, text[hit.start : hit.end]) == (3, "Привет, e\u0301te\u0301 東")
    assert text.startswith(hit.snippet) and hit.snippet.endswith("far")


def test_large_batches_equal_single_queries():
    texts = zipf_texts(300, 100)
    index = Index.of(texts)
    queries = [" ".join(text.split()[k : k + 2]) for text in texts for k in range(20)]
    assert index.count(queries).tolist() == [index.count(query) for query in queries]
    assert pickle.loads(pickle.dumps(index)).df("click here for more news") == 30


def sieved(documents, asked):
    tokens, batch = index_of(documents).shards[0].tokens, Phrases.of_words(asked)
    return set(may_occur(tokens.ids, look_up(tokens.words, batch.words), batch).tolist())


@given(corpora(), st.lists(phrases(), max_size=8))
def test_the_sieve_keeps_every_phrase_that_occurs(documents, asked):
    asked += [document[start:] for document in documents for start in (0, 1, -1)]
    assert sieved(documents, asked) >= {k for k, phrase in enumerate(asked) if brute.df(documents, phrase)}


def test_the_sieve_drops_nearly_all_phrases_that_do_not_occur():
    documents = [[f"w{k}" for k in np.random.default_rng(0).permutation(5000)]]
    assert len(sieved(documents, [documents[0][k : k + 6][::-1] for k in range(1000)])) < 20


def test_a_large_batch_gets_the_same_answers_from_many_shards():
    """Large enough for phrases to be sieved by their 3-grams, and for shards to share threads."""
    documents = [brute.words(text) for text in zipf_texts(120, 40)]
    whole, sharded = index_of(documents), index_of(documents, shard_tokens=400)
    asked = [
        d[start : start + size]
        for d in documents
        for start, size in ((0, 1), (3, 2), (5, 4), (20, 15), (38, 9))
    ]
    queries = texts_of(
        [*asked, *([*phrase, "w1"] for phrase in asked), *(["w2", *p] for p in asked), ["unseen"], []]
    )
    assert (
        sharded.count(queries).tolist() == whole.count(queries).tolist() == list(map(sharded.count, queries))
    )
    assert sharded.df(queries).tolist() == whole.df(queries).tolist()
    assert sharded.locate(queries, limit=2, offset=1) == [hits[1:] for hits in whole.locate(queries, limit=3)]
    assert [list(t.items()) for t in sharded.next_tokens(queries)] == [
        list(t.items()) for t in whole.next_tokens(queries)
    ]


@given(st.lists(st.text("aжé😀 ,", max_size=60).map(lambda text: text * 5), min_size=1, max_size=3))
def test_snippets_equal_brute_force(texts):
    texts = [f"{text} x {text}" for text in texts]
    for hit, text in zip(Index.of(texts).locate("x"), texts, strict=True):
        starts, ends = zip(*brute.word_spans(text), strict=True)
        left = 0 if hit.start <= 80 else min(start for start in starts if start >= hit.start - 80)
        right = len(text) if hit.end + 80 >= len(text) else max(end for end in ends if end <= hit.end + 80)
        assert (hit.start, hit.snippet_start, hit.snippet) == (text.index("x"), left, text[left:right])


def test_an_index_that_outgrows_memory_is_paged_out(monkeypatch):
    monkeypatch.setattr("selfrep_sa.index.index.DEFAULT_SHARD_TOKENS", 100)
    index = index_of([text.split() for text in zipf_texts(40, 20)], shard_tokens=100)
    assert not index.shards[-1].order.suffixes.flags.writeable
    assert [hit.record for hit in index.locate("for more news")] == [4, 14, 24, 34]


def test_a_query_past_the_limit_is_refused():
    with pytest.raises(InputError, match="limit is 50,000"):
        Index.of(["a b"]).longest_matches("a " * 50_001)


@pytest.mark.parametrize("limit", [1, 7, 400])
def test_the_first_hits_of_common_phrases_equal_brute_force(limit, monkeypatch):
    """Their ranges are long enough for whole stretches to be skipped."""
    monkeypatch.setattr("selfrep_sa.index.query.locating._POSITIONS_PER_TASK", 3000)
    texts = [" ".join(row) for row in np.random.default_rng(0).choice(list("abc"), (500, 12))]
    asked = ["a", "b", "c a", "c", "a b c"]
    for phrase, hits in zip(asked, Index.of(texts).locate(asked, limit=limit), strict=True):
        every = [
            (k, at) for k, text in enumerate(texts, 1) for at in range(23) if text.startswith(phrase, at)
        ]
        assert [(hit.record, hit.start) for hit in hits] == every[:limit]
