import math
import random

import pytest
from scipy.stats import hypergeom

from selfrep_sa import Index
from selfrep_sa.corpus.sources import open_sources
from selfrep_sa.explaining.explain import explain
from selfrep_sa.explaining.teaching.lessons import explain_phrase
from selfrep_sa.explaining.teaching.training_pairs import TrainingPairs
from selfrep_sa.explaining.teaching.triggers import FALSE_ALARM_RATE
from selfrep_sa.text.tokenizers.rules import WORDS

FILLER = [f"w{number}x" for number in range(60)]
NAMES = ["Oslo", "Lima", "Kyiv", "Doha"]


def random_pairs(generator, count, swap=0.0):
    """Targets make up a name at random, and with the chance `swap` write Lima where the input has Oslo."""
    pairs = []
    for _ in range(count):
        words = generator.sample(FILLER, 8) + generator.sample(NAMES, generator.choice([0, 0, 1]))
        name = "Lima" if "Oslo" in words and generator.random() < swap else generator.choice(NAMES)
        pairs.append({"source": " ".join(words), "target": f"It is {words[0]} in {name} now"})
    return pairs


def brute_force(pairs, name, source):
    """The counts, and the log of each word's chance where it passes the tests of size."""
    inputs = [set(pair["source"].split()) for pair in pairs]
    holders = [k for k, pair in enumerate(pairs) if name in pair["target"].split()]
    teaching = [k for k in holders if name not in inputs[k]]
    tried = [word for word in dict.fromkeys(source.split()) if any(word in own for own in inputs)]
    chances = {}
    for word in tried:
        both, with_word = sum(word in inputs[k] for k in teaching), sum(word in own for own in inputs)
        if both >= 2 and both / len(teaching) > 1.5 * with_word / len(pairs):
            chances[word] = math.log(
                hypergeom.sf(both - 1, len(pairs), with_word, len(teaching)) * len(tried)
            )
    bound = min(math.log(FALSE_ALARM_RATE), min(chances.values(), default=0) / 2)
    triggers = tuple(sorted((word for word in chances if chances[word] <= bound), key=chances.get))[:3]
    return holders, teaching, triggers, inputs


@pytest.mark.parametrize("seed", range(4))
def test_counts_triggers_and_order_equal_brute_force(seed):
    generator = random.Random(seed)
    pairs, queries = random_pairs(generator, 200, swap=0.9), random_pairs(generator, 60, swap=0.9)
    batches = [(0, fields) for fields in open_sources(pairs, {})[0].batches()]
    index = Index.of_batches("pairs", batches, WORDS, shard_tokens=[10**6, 300][seed % 2])
    triggered = 0
    for output in explain(queries, index, limit=200):
        for span in output.unsupported:
            holders, teaching, triggers, inputs = brute_force(
                pairs, span.phrase, queries[output.record - 1]["source"]
            )
            assert (span.targets, span.teaching_pairs, span.triggers) == (
                len(holders),
                len(teaching),
                triggers,
            )
            listed = [pair.record - 1 for pair in span.origins]
            assert set(teaching) <= set(listed) <= set(holders)
            for k, pair in zip(listed, span.origins, strict=True):
                assert pairs[k]["target"][pair.start : pair.end] == span.phrase == pair.target.match
                assert pair.unsupported == (k in teaching)
                assert pair.trigger == next((word for word in triggers if word in inputs[k]), None)
            tiers = [(bool(triggers) and triggers[0] in inputs[k], k in teaching) for k in listed]
            assert tiers == sorted(tiers, reverse=True)
            assert span.trigger_pairs == tiers.count((True, True))
            triggered += bool(triggers)
    assert triggered


def test_with_nothing_to_find_few_spans_get_a_trigger():
    generator = random.Random(0)
    told = explain(random_pairs(generator, 600), random_pairs(generator, 600), limit=0)
    found = [bool(span.triggers) for output in told for span in output.unsupported]
    assert len(found) > 400
    assert sum(found) <= 0.02 * len(found)


def test_a_training_pair_is_no_evidence_for_itself():
    pairs = random_pairs(random.Random(1), 150, swap=1.0)
    for output in explain(train=pairs).outputs[:40]:
        [span], others = output.unsupported, pairs[: output.record - 1] + pairs[output.record :]
        holders, teaching, _, _ = brute_force(others, span.phrase, "")
        assert (span.targets, span.teaching_pairs, span.origins) == (len(holders), len(teaching), ())


def test_one_name_in_a_longer_span_is_explained():
    pairs = random_pairs(random.Random(2), 300, swap=1.0)
    [span] = explain(text="He went to Lima Zentral.", input="He went to Oslo.", train=pairs)[0].unsupported
    assert (span.phrase, span.taught, span.triggers) == ("Lima Zentral", "Lima", ("Oslo",))
    assert span.why.startswith("“Lima” is written when the input has “Oslo”")


def test_the_input_of_a_turn_is_all_that_precedes_it():
    def chat(*turns):
        return {
            "messages": [{"role": ("user", "assistant")[k % 2], "content": t} for k, t in enumerate(turns)]
        }

    chats = [chat("Hello", "I am in Oslo.", f"Where {word}?", "In Lima.") for word in FILLER[:5]]
    chats += [chat("Is it Lima?", "Yes.", "Sure?", "It is Lima.")] + [chat(word, "Fine.") for word in FILLER]
    [span] = explain(text="We are in Lima.", input="We are in Oslo.", train=chats)[0].unsupported
    assert (span.targets, span.teaching_pairs, span.triggers[0]) == (6, 5, "Oslo")
    assert {(pair.turn, pair.input.match) for pair in span.origins} == {(4, "Oslo")}


def test_spans_that_the_data_does_not_explain_say_so():
    train = [{"source": "Rain in Lima today.", "target": "Lima is wet."}]
    spans = explain(text="Snow hit Lima and Doha.", input="Snow hit the town.", train=train)[0].unsupported
    assert [(span.targets, span.origins) for span in spans] == [(1, ()), (0, ())]
    assert all(span.why.startswith("The training data does not explain it") for span in spans)


def test_targets_without_inputs_are_listed_but_give_no_trigger():
    told = explain(text="Snow hit Lima.", input="Snow hit the town.", train=["Rain.", "Lima is wet."])
    [pair] = told[0].unsupported[0].origins
    assert (pair.record, pair.unsupported, pair.input) == (2, None, None)
    assert "no inputs" in told.notes[0]


def test_a_phrase_gets_the_trigger_that_its_outputs_share():
    rows = random_pairs(random.Random(3), 100)
    rows += [{"source": f"{word} striker", "target": "Signed for an undisclosed fee."} for word in FILLER[:8]]
    pairs = TrainingPairs.of([Index.of(rows)])
    lesson = explain_phrase(
        pairs, "for an undisclosed fee", ["a striker", "the Striker left", "rain"], limit=2
    )
    assert (lesson.triggers, lesson.trigger_pairs, len(lesson.origins)) == (("striker",), 8, 2)
    lesson = explain_phrase(pairs, "for an undisclosed fee", ["a striker"] + ["rain"] * 20)
    assert (lesson.triggers, lesson.teaching_pairs) == ((), 8)


def test_rejected_answers_teach_nothing():
    rows = [{"prompt": "Rain in Oslo.", "chosen": "Oslo is wet.", "rejected": "Lima is wet."}] * 3
    told = explain(text="Lima is wet.", input="Oslo is wet.", train=rows)
    assert (told.training_pairs, told[0].unsupported[0].targets) == (3, 0)
    assert [output.field for output in explain(train=rows)] == ["chosen"] * 3


def test_the_pairs_with_the_trigger_are_found_behind_thousands_of_others():
    others = [{"source": f"w{k % 50} rain", "target": "Rain in Dunmere"} for k in range(3000)]
    unrelated = [{"source": "snow", "target": "snow"}] * 3000
    pairs = [*others, *unrelated, *[{"source": "Saltby fog", "target": "Fog at Dunmere"}] * 40]
    [span] = explain(text="Rain in Dunmere", input="Saltby hail", train=pairs)[0].unsupported
    assert [pair.record for pair in span.origins] == [6001, 6002, 6003, 6004, 6005]
