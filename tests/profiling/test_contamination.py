import random
from unittest.mock import patch

import pytest
from corpora import index_of, shard_sizes
from hypothesis import given, settings
from hypothesis import strategies as st
from stories import sentence, stories

from selfrep_sa import Index, InputError
from selfrep_sa.profiling.contamination import find_contamination
from selfrep_sa.profiling.record_table import RecordTable


def matches(train, test):
    """The pairs of an item and a record that holds it, both numbered from 1."""
    train, test = (corpus if isinstance(corpus, Index) else Index.of(corpus) for corpus in (train, test))
    found = find_contamination(RecordTable.of(train), test)
    return list(zip((found.item + 1).tolist(), (found.record + 1).tolist(), strict=True))


def share_held(item, record):
    held = {tuple(record[at : at + 8]) for at in range(len(record) - 7)}
    starts = [at for at in range(len(item) - 7) if tuple(item[at : at + 8]) in held]
    return len({at + k for at in starts for k in range(8)}) / len(item)


@settings(max_examples=40)
@given(st.integers(0, 10**6), shard_sizes)
def test_matches_equal_brute_force(seed, shard_tokens):
    rng = random.Random(seed)
    items = [[f"w{number}x{rng.randrange(2)}" for _ in range(rng.randint(8, 40))] for number in range(4)]
    records = []
    for _ in range(12):
        item = rng.choice(items)
        start, split = rng.randrange(len(item) // 4), rng.randrange(len(item))
        records.append([*item[start:split], *["gap"] * rng.randrange(2), *item[split + rng.randrange(2) :]])
    records = [record or ["empty"] for record in records]
    with patch("selfrep_sa.profiling.contamination._WORDS_PER_TASK", shard_tokens):
        found = matches(index_of(records, shard_tokens), index_of(items))
    assert found == [
        (i, r)
        for i, item in enumerate(items, 1)
        for r, record in enumerate(records, 1)
        if share_held(item, record) >= 0.8
    ]


def test_an_item_is_found_in_any_field_and_across_the_fields_of_one_record():
    a, b, c, d, e = stories(5, sentences=2)
    train = {"input": [f"Say: {a}", e, c, c], "target": ["Yes.", f"Here it is. {b} Done.", d, "No."]}
    assert matches(train, [a, b, f"{c} {d}", f"{a} {b}"]) == [(1, 1), (2, 2), (3, 3)]


def test_an_item_is_judged_by_its_input_or_as_a_whole_and_not_by_its_answer():
    articles, summaries = stories(3), stories(3, sentences=1, seed=1)
    long_answer = stories(1, sentences=9, seed=2)[0]
    test = {"input": [*articles[:2], "Tell a story."], "target": [*summaries[:2], long_answer]}
    assert matches([articles[0], summaries[1], long_answer], test) == [(1, 1), (3, 3)]


def test_a_short_item_must_be_there_whole_and_not_be_a_common_phrase():
    filler = stories(300, lambda number: "In the United States." * (number < 20) + " You. Thank. " * 3)
    train = [*filler, "Well, who wrote Moby Dick?", "Who built Stonehenge first?", *["Thank you."] * 3]
    train += ["Name a Danish cheese."] * 30
    test = ["Who wrote Moby Dick?", "Thank you", "In the United States", "Who built Stonehenge, and why?"]
    found = matches(train, [*test, "Name a Danish cheese", "Stonehenge"])
    assert found == [(1, 301), *((5, record) for record in range(306, 336))]


@pytest.mark.parametrize("template", [stories(1, seed=3)[0] + " {} Answer:", "Put this into French: {}"])
def test_a_template_that_most_items_share_neither_makes_nor_hides_a_match(template):
    rng = random.Random(9)
    questions = [sentence(rng, words=5 + number % 5) for number in range(12)]
    train = [template.format(sentence(rng)), *stories(50), questions[0], questions[4]]
    assert matches(train, [template.format(question) for question in questions]) == [(1, 52), (5, 53)]


def test_items_that_are_all_alike_are_looked_for_whole():
    a, b = stories(2)
    assert matches([b, a, a[20:]], [a, a, a]) == [(1, 2), (2, 2), (3, 2)]


def test_unrelated_text_is_not_contaminated():
    assert matches(stories(200), [*stories(200, seed=1), "?!"]) == []


def test_a_test_set_without_words_is_refused():
    with pytest.raises(InputError, match="has no text"):
        matches(stories(2), ["...", ""])
