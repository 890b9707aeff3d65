import random

import numpy as np
import pytest
from corpora import corpora, index_of, shard_sizes, texts_of
from hypothesis import given, settings
from hypothesis import strategies as st
from near_copies import brute_jaccard, edited
from stories import stories

from selfrep_sa import Index
from selfrep_sa.base.arrays import offsets_of
from selfrep_sa.profiling.duplicates import _mix, find_duplicates
from selfrep_sa.profiling.record_table import RecordTable
from selfrep_sa.text.near_duplicates import BINS


def duplicates(corpus):
    """The exact and the near duplicates, each as a mapping from a record's number to its original's."""
    found = find_duplicates(RecordTable.of(corpus if isinstance(corpus, Index) else Index.of(corpus)))
    return tuple(
        {int(record) + 1: int(kind[record]) + 1 for record in np.flatnonzero(kind >= 0)}
        for kind in (found.same_text, found.near)
    )


@settings(max_examples=50)
@given(corpora(), shard_sizes)
def test_equal_records_equal_brute_force_for_any_shards(documents, shard_tokens):
    texts = texts_of(documents)
    exact, near = duplicates(index_of(documents, shard_tokens))
    assert exact == {k + 1: texts.index(text) + 1 for k, text in enumerate(texts) if texts.index(text) < k}
    assert all(brute_jaccard(texts[a - 1], texts[b - 1]) >= 0.8 and b < a for a, b in near.items())
    assert not set(near.values()) & (exact.keys() | near.keys())


@pytest.mark.parametrize("sentences", [1, 3, 20])
def test_near_duplicates_equal_brute_force(sentences):
    rng, originals = random.Random(1), stories(300, sentences=sentences)
    copies = [edited(text, rng, rng.randrange(sentences // 3 + 2)) + " more" for text in originals]
    pairs = enumerate(zip(originals, copies, strict=True), 1)
    expected = {300 + number: number for number, pair in pairs if brute_jaccard(*pair) >= 0.8}
    assert 30 < len(expected) < 270
    assert duplicates(originals + copies) == ({}, expected)


def test_records_must_agree_in_every_text_field():
    a, b, c = stories(3)
    pairs = [(a, "None."), (b, "None."), (a, "Other."), (a, "None."), (a.upper(), "None."), (c, ""), ("", c)]
    assert duplicates([{"article": x, "summary": y} for x, y in pairs]) == ({4: 1}, {5: 1})


def test_thousands_of_copies_all_name_the_first():
    exact, near = stories(2, sentences=10)
    same, similar = duplicates([exact] * 3000 + [f"{near} Number {n}" for n in range(3000)])
    assert (same, similar) == (dict.fromkeys(range(2, 3001), 1), dict.fromkeys(range(3002, 6001), 3001))


def test_near_duplicates_are_found_among_records_that_share_most_of_their_text():
    (shared,) = stories(1, sentences=12, seed=2)
    texts = [f"{shared} {story}" for story in stories(1500, sentences=4)]
    assert duplicates(texts + [text + " More." for text in texts[-100:]])[1].keys() == set(range(1501, 1601))


def test_near_duplicates_are_found_behind_an_input_that_all_records_share():
    (prompt,), answers = stories(1, seed=2), stories(1000)
    answers += [answer + " More." for answer in answers[-100:]]
    assert duplicates({"input": [prompt] * 1100, "target": answers})[1].keys() == set(range(1001, 1101))


@given(st.lists(st.sampled_from([1, 2, 3, BINS + 1]), max_size=4), st.integers(0, 9))
def test_mixed_signatures_equal_brute_force(sizes, seed):
    random, bounds = np.random.default_rng(seed), offsets_of(np.array(sizes, np.int64))
    signed, members = random.integers(0, 256, (bounds[-1], BINS), np.uint8), random.permutation(bounds[-1])
    mixed = np.empty((len(sizes), BINS), np.uint8)
    _mix(signed.ravel(), members, bounds, mixed.ravel())
    records = zip(bounds, sizes, strict=False)
    assert mixed.tolist() == [
        [signed[members[at + k % size], k] for k in range(BINS)] for at, size in records
    ]
