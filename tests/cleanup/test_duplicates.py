import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stories import stories

from selfrep_sa import plan_cleanup
from selfrep_sa.cleanup.find.similarity import jaccard, signatures
from selfrep_sa.cleanup.find.words import Words
from selfrep_sa.text.texts import Texts


def brute_jaccard(one, other):
    a, b = (
        {tuple(w[i : i + 5]) for i in range(max(len(w) - 4, 1))}
        for w in (one.lower().split(), other.lower().split())
    )
    return len(a & b) / len(a | b)


def dropped(plan, kind):
    return {
        record: row.action for row in plan.rows if row.kind == kind for _, record in row.edits.drops.tolist()
    }


def edited(text, rng, changes):
    words = text.split()
    for place in rng.sample(range(len(words)), changes):
        words[place] = f"new{rng.randrange(10**9)}"
    return " ".join(words)


@given(st.lists(st.lists(st.sampled_from("aAbя"), min_size=1, max_size=14).map(" ".join), min_size=2))
def test_jaccard_equals_brute_force(texts):
    ones = np.arange(len(texts) - 1)
    assert jaccard(Texts.of(texts), ones, ones + 1).tolist() == [*map(brute_jaccard, texts, texts[1:])]


@pytest.mark.parametrize("sentences", [2, 30])
def test_signatures_agree_as_often_as_the_texts(sentences):
    rng, originals = random.Random(0), [text.replace(".", "") for text in stories(300, sentences=sentences)]
    copies = [edited(text, rng, sentences // 2) for text in originals]
    agreement = (signatures(Words.of(Texts.of(originals))) == signatures(Words.of(Texts.of(copies)))).mean()
    assert agreement == pytest.approx(np.mean([*map(brute_jaccard, originals, copies)]), abs=0.02)


@pytest.mark.parametrize("sentences", [1, 3, 20])
def test_near_duplicates_equal_brute_force(sentences):
    rng, originals = random.Random(1), [text.replace(".", "") for text in stories(300, sentences=sentences)]
    copies = [edited(text, rng, rng.randrange(sentences // 3 + 2)) + " more" for text in originals]
    expected = {
        301 + n for n, pair in enumerate(zip(originals, copies, strict=True)) if brute_jaccard(*pair) >= 0.8
    }
    assert 30 < len(expected) < 270
    assert dropped(plan_cleanup(originals + copies), "near-duplicate") == dict.fromkeys(expected, "review")


def test_only_records_equal_in_every_field_are_duplicates():
    a, b, c = stories(3)
    records = [
        (a, "None."),
        (b, "None."),
        (a, "Other."),
        (a, "None."),
        (a.upper(), "None."),
        (c, ""),
        ("", c),
    ]
    plan = plan_cleanup([{"article": article, "summary": summary} for article, summary in records])
    assert (dropped(plan, "duplicate"), dropped(plan, "near-duplicate")) == ({4: "cut"}, {5: "review"})


def test_equal_targets_with_no_input_to_compare_are_not_cut():
    assert dropped(plan_cleanup({"summary": ["None.", "None."]}), "duplicate") == {2: "review"}


def test_thousands_of_copies_make_one_row_each_and_no_boilerplate():
    exact, near = stories(2, sentences=10)
    plan = plan_cleanup([exact] * 5000 + [f"{near} Number {n}" for n in range(3000)])
    assert [(row.kind, row.documents) for row in plan.rows] == [("duplicate", 4999), ("near-duplicate", 2999)]


def test_near_duplicates_are_found_among_records_that_share_most_of_their_text():
    (shared,) = stories(1, sentences=12, seed=2)
    texts = [f"{shared} {story}" for story in stories(1500, sentences=4)]
    plan = plan_cleanup(texts + [text + " More." for text in texts[-100:]])
    assert dropped(plan, "near-duplicate").keys() == set(range(1501, 1601))


def test_overlap_with_a_test_set_is_by_input():
    articles, summaries = stories(4), stories(4, sentences=1, seed=1)
    train = {"article": [*articles, articles[1]], "summary": [*summaries, summaries[1]]}
    test = {"document": [articles[1] + " More.", "Unseen."], "target": ["Another summary.", summaries[0]]}
    assert dropped(plan_cleanup(train, test=test), "test-overlap") == {2: "review", 5: "review"}
    assert dropped(plan_cleanup(train, test={"target": test["target"]}), "test-overlap") == {1: "review"}
