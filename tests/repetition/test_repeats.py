from collections import Counter
from unittest.mock import patch

import brute
import pytest
from corpora import block_sizes, blocks_of, corpora, index_of, shard_sizes, texts_of
from hypothesis import given, settings
from hypothesis import strategies as st

from selfrep_sa import InputError, all_repeats, repeats
from selfrep_sa.repetition.families import family_heads
from selfrep_sa.repetition.heaviest_repeats import heaviest_repeats
from selfrep_sa.scoring.collection import Collection


def filler(k, count=6):
    return " ".join(f"u{k}x{j}" for j in range(count))


def fourgrams(span):
    return {span[k : k + 4] for k in range(len(span) - 3)}


@settings(max_examples=200)
@given(corpora(), shard_sizes, block_sizes)
def test_maximal_repeats_equal_brute_force(documents, shard_tokens, block_size):
    with blocks_of(block_size):
        found = list(all_repeats(index_of(documents, shard_tokens)))
    expected = brute.maximal_repeats(documents, range(len(documents)))
    assert sorted((r.tokens, (r.documents, r.occurrences)) for r in found) == sorted(expected.items())
    assert all(repeat.phrase == " ".join(repeat.tokens) for repeat in found)


@given(corpora(min_size=6, max_size=10), block_sizes, st.data())
def test_weights_count_the_holders_whose_input_lacks_the_span(documents, block_size, data):
    holders = [data.draw(st.integers(0, len(documents) - 1)) for _ in documents]
    inputs = [[*documents[holder][1:], f"input{holder}"] for holder in holders]
    collection = Collection.load(texts_of(documents), texts_of(inputs))
    expected = {}, {}
    for span, (df, _) in brute.maximal_repeats(documents, holders).items():
        lacking = len(
            {holders[d] for d, _ in brute.occurrences(documents, span) if not brute.df([inputs[d]], span)}
        )
        copied = 2 * lacking < df
        if df >= 3:
            expected[copied][span] = max(1, ((df if copied else lacking) - 2) * len(fourgrams(span))), lacking
    with blocks_of(block_size):
        lists = heaviest_repeats(collection, None)
    for spans, wanted in zip(lists, expected, strict=True):
        spelled = collection.words.phrases_at(spans.place, spans.length).spelled()
        assert sorted(spelled) == sorted(wanted)
        assert spans.unsupported.tolist() == [wanted[span][1] for span in spelled]
        assert [wanted[span][0] for span in spelled] == sorted(
            (weight for weight, _ in wanted.values()), reverse=True
        )


@settings(max_examples=200)
@given(corpora(min_size=4, max_size=12), shard_sizes)
def test_grouping_equals_brute_force(documents, shard_tokens):
    collection = Collection.load(index_of(documents, shard_tokens))
    spans, _ = heaviest_repeats(collection, None)
    phrases = collection.words.phrases_at(spans.place, spans.length)
    heads, expected = {}, []
    for row, span in enumerate(phrases.spelled()):
        covers = [
            {(d, start + k) for k in range(len(span))} for d, start in brute.occurrences(documents, span)
        ]
        sharing = [head for head, (grams, _) in heads.items() if grams & fourgrams(span)]
        met = [
            head
            for cover in covers
            for head in [h for h, (_, covered) in heads.items() if covered & cover][:1]
        ]
        if sharing:
            expected.append(sharing[0])
        elif 2 * len(met) >= len(covers):
            expected.append(Counter(sorted(met)).most_common(1)[0][0])
        else:
            expected.append(row)
            heads[row] = fourgrams(span), set().union(*covers)
    for places_at_a_time in (1, 1000):
        sizes = {"PLACES_AT_A_TIME": places_at_a_time, "_PLACES_PER_THREAD": places_at_a_time}
        with patch.multiple("selfrep_sa.repetition.grouping", **sizes):
            assert family_heads(collection.words, phrases, spans).tolist() == expected


@given(corpora(min_size=4, max_size=12), shard_sizes, block_sizes)
def test_a_short_list_of_candidates_is_the_start_of_the_whole(documents, shard_tokens, block_size):
    """With so little room, lists are cut back as they grow, and most places must be searched for."""
    collection = Collection.load(index_of(documents, shard_tokens))
    whole = heaviest_repeats(collection, None)[0]
    limits = {"MAX_CANDIDATES": 3, "_MAX_LISTED": 8, "_MAX_LISTED_PER_SPAN": 4}
    with blocks_of(block_size), patch.multiple("selfrep_sa.repetition.heaviest_repeats", **limits):
        short = heaviest_repeats(collection, None)[0]
    assert (short.place.tolist(), short.length.tolist()) == (
        whole.place[:3].tolist(),
        whole.length[:3].tolist(),
    )
    searched = collection.words.places_of(collection.words.phrases_at(short.place, short.length))
    assert sorted(zip(*short.places_of(collection.words, slice(None)), strict=True)) == sorted(
        zip(*searched, strict=True)
    )


@given(corpora(min_size=4, max_size=12), shard_sizes, block_sizes)
def test_families_do_not_depend_on_shards_or_blocks(documents, shard_tokens, block_size):
    whole = repeats(index_of(documents))
    with blocks_of(block_size):
        assert repeats(index_of(documents, shard_tokens)) == whole


def test_a_slot_reads_as_one_row():
    clubs = ["chelsea"] * 21 + ["arsenal"] * 14
    (family,) = repeats(
        [f"{filler(k)}. Click here for all the latest {club} news." for k, club in enumerate(clubs)]
    ).families
    assert family.label == "Click here for all the latest {chelsea 21, arsenal 14} news"
    assert (family.documents, family.family_documents, family.near_duplicates) == (35, 35, None)


def test_the_far_side_of_a_slot_is_not_a_row_of_its_own():
    texts = [
        f"{filler(k)} all rights reserved by the owner in {1990 + k} unless stated otherwise here"
        for k in range(9)
    ]
    (family,) = repeats(texts).families
    assert (family.slot.after, family.slot.other_fillers) == ("unless stated otherwise here", 4)


def test_one_story_told_again_is_not_a_stock_phrase():
    summaries = [f"{filler(k)} the bridge was closed for repairs" for k in range(4)]
    summaries += [f"{filler(k)} follow us for more news" for k in range(4, 8)]
    inputs = [f"{filler('story', 60)} update {k}" for k in range(4)] + [filler(k, 60) for k in range(10, 14)]
    found = {family.phrase: family.near_duplicates for family in repeats(summaries, inputs=inputs).families}
    assert found == {"the bridge was closed for repairs": "inputs", "follow us for more news": None}


def test_what_the_inputs_say_is_listed_apart():
    summaries = [f"{filler(k)} the national audit office" for k in range(4)]
    found = repeats(summaries, inputs=[f"{filler(k, 30)} The National Audit Office" for k in range(4)])
    assert not found.families
    assert [(family.phrase, family.in_own_input) for family in found.copied] == [
        ("the national audit office", 4)
    ]


def test_stutters_stay_cheap_and_hide_nothing():
    texts = ["a " * 400_000] * 3 + [f"{filler(k)} follow us for more" for k in range(3)]
    assert {family.tokens[:4] for family in repeats(texts).families} == {
        ("a",) * 4,
        ("follow", "us", "for", "more"),
    }
    with pytest.raises(InputError, match="limit for listing them all"):
        all_repeats(texts)
