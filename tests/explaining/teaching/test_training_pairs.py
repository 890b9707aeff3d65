from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from selfrep_sa import Index
from selfrep_sa.explaining.teaching.training_pairs import TrainingPairs
from selfrep_sa.index.loading import load_corpora
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.text.tokenizers.rules import WORDS

conversations = st.lists(
    st.lists(st.text("ab É.", min_size=1, max_size=8), min_size=1, max_size=5), max_size=3
)


def chat(turns):
    roles = ["user", "assistant"] * len(turns)
    return {"messages": [{"role": role, "content": text} for role, text in zip(roles, turns, strict=False)]}


@given(conversations, conversations, st.randoms())
def test_the_indexed_tokens_of_inputs_are_those_of_their_text(first, second, random):
    indexes = [Index.of([*map(chat, [["Hello there.", "Hi."], *own])]) for own in (first, second)]
    pairs = TrainingPairs.of(indexes)
    numbers = np.flatnonzero(pairs.has_input).tolist()
    chosen = np.array(random.sample(numbers, len(numbers)))
    expected = WORDS.tokenize(pairs.input_texts(chosen))
    assert Phrases.whole(pairs.input_tokens(chosen)).spelled() == Phrases.whole(expected).spelled()


def test_inputs_that_were_not_sorted_are_searched_all_the_same():
    records = [{"article": f"Rain fell on day {day}. Rain fell.", "summary": "Rain."} for day in range(9)]
    [index] = load_corpora(records, {}, searched=("target",))
    assert {shard.role: shard.ready_order is None for shard in index.shards} == {
        "input": True,
        "target": False,
    }
    spilled = replace(index, shards=tuple(shard.spilled() for shard in index.shards))
    assert index.count("rain fell") == spilled.count("rain fell") == 18
