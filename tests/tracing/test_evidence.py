from itertools import chain, zip_longest

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfrep_sa import Index, InputError, trace, trace_all
from selfrep_sa.tracing.evidence import _take_in_turn

ADVERT = "buy our paper"


@pytest.fixture(scope="module")
def two_corpora():
    pairs = [
        {
            "site": "ab"[k % 2],
            "article": f"Story {k}. {ADVERT}, {ADVERT}.",
            "summary": f"{ADVERT} {k}" if k > 6 else "no",
        }
        for k in range(1, 10)
    ]
    return Index.of(pairs), Index.of([f"Please {ADVERT}.", "Other text."])


def places(hits):
    return [(hit.role, hit.record, hit.start) for hit in hits]


@given(st.lists(st.integers(0, 9), min_size=1, max_size=5), st.integers(0, 50))
def test_taking_in_turn_equals_brute_force(available, total):
    turns = chain.from_iterable(zip_longest(*([row] * size for row, size in enumerate(available))))
    order = [row for row in turns if row is not None][:total]
    taken = _take_in_turn(np.array(available)[:, None], total)
    assert taken[:, 0].tolist() == [order.count(row) for row in range(len(available))]


def test_the_first_hits_come_from_every_corpus_and_role_in_record_order(two_corpora):
    hits = trace(ADVERT, two_corpora, limit=4).hits
    assert places(hits) == [("input", 1, 9), ("input", 1, 24), ("target", 7, 0), ("text", 1, 7)]
    assert hits[0].metadata == {"site": "b"} and hits[0] in set(hits)


@pytest.mark.parametrize("wanted", [{}, {"role": "input"}, {"where": {"site": "b"}}])
@pytest.mark.parametrize("limit", [1, 4, 7])
def test_pages_give_each_hit_that_passes_once(two_corpora, wanted, limit):
    whole = trace(ADVERT, two_corpora, limit=None)
    expected = [
        hit
        for hit in whole.hits
        if wanted.get("role", hit.role) == hit.role and wanted.get("where", hit.metadata) == hit.metadata
    ]
    pages = [trace(ADVERT, two_corpora, limit=limit, offset=k, **wanted) for k in range(0, 30, limit)]
    assert sorted(places(hit for page in pages for hit in page.hits)) == sorted(places(expected))
    assert {(page.hits_found, page.occurrences) for page in pages} == {(len(expected), 22)}


def test_a_filter_that_could_match_nothing_is_refused(two_corpora):
    with pytest.raises(InputError, match="no metadata field 'sight'; choose from site"):
        trace(ADVERT, two_corpora, where={"sight": "a"})
    with pytest.raises(InputError, match="no role 'output'"):
        trace(ADVERT, two_corpora, role="output")


def test_a_hit_names_its_turn():
    turns = [("user", "Say hello"), ("assistant", "Hello there"), ("user", "hello again")]
    chat = [{"messages": [{"role": role, "content": text} for role, text in turns]}]
    assert [(hit.turn, hit.role) for hit in trace("hello", chat).hits] == [
        (1, "input"),
        (2, "target"),
        (3, "input"),
    ]
    assert [hit.turn for hit in Index.of(chat).locate("hello")] == [1, 2, 3]


def test_rejected_answers_are_searched_but_are_no_baseline():
    preferences = [
        {"prompt": f"Question {k}?", "chosen": ADVERT if k < 2 else "Fine.", "rejected": ADVERT}
        for k in range(8)
    ]
    traced = trace(ADVERT, preferences, summaries=[ADVERT, "Other words."])
    amplified = traced.usage.amplification
    assert (traced.documents, amplified.target_documents, amplified.targets, amplified.ratio) == (10, 2, 8, 2)


def test_a_batch_equals_its_phrases_one_by_one(two_corpora):
    phrases = [
        ADVERT,
        "Buy our papers",
        "quokka",
        "story 3 buy our paper buy our paper 7",
        "our paper buy our paper 8",
    ]
    phrases += ["story 4 buy our paper buy one paper", ADVERT, "our paper buy our paper buy our"]
    batch = trace_all(phrases, two_corpora, limit=3)
    assert batch == [trace(phrase, two_corpora, limit=3) for phrase in phrases]
    assert {traced.verdict for traced in batch} == {"in-training", "near-variant", "stitched", "not-found"}
    assert trace_all([], two_corpora) == []
