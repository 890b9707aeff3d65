import json

import numpy as np
import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfrep_sa.explaining.marking import unsupported_spans
from selfrep_sa.explaining.marking.unsupported_spans import Marking
from selfrep_sa.text.texts import Texts

CAR = "A rare 1937 Delahaye has been sold at an auction in California for $6.6m, its owner said on Monday."


def mark_unsupported(outputs, inputs):
    return Marking(outputs, inputs).finish()


def places(found):
    return np.column_stack([found.marks.output, found.marks.start, found.marks.end]).tolist()


def marked(outputs, inputs):
    found = mark_unsupported(Texts.of(outputs), Texts.of(inputs))
    spans = [[] for _ in outputs]
    for row, start, end in places(found):
        spans[row].append(outputs[row][start:end])
    return spans


@pytest.mark.parametrize(
    ("output", "source", "spans"),
    [
        ("A rare Rolls-Royce has been sold in New York.", CAR, ["Rolls-Royce", "New York"]),
        ("a rare bugatti has been sold in texas.", CAR.lower(), ["bugatti", "texas"]),
        ("Rare Bugatti Fetches Record Price At Auction", CAR, ["Bugatti"]),
        ("Bugatti sold at auction.", CAR, ["Bugatti"]),
        ("The car fetched $7.5m on Friday.", CAR, ["7.5m", "Friday"]),
        ("He was jailed for 12 years.", "He was jailed, and then spent 12 months on licence.", ["12 years"]),
        ("John Ashworth has resigned.", "Ashworth has resigned, said John Peacock.", ["John"]),
        ("It was sold in Paris.", "It was sold, and bears comparison.", ["Paris"]),
        ("The US has sent aid.", "They told us that aid was sent.", ["US"]),
        ("Two men were held.", "Three men were held.", ["Two"]),
        ("The Local Growers Union agreed.", "The LGU agreed, as a union must.", ["Local Growers Union"]),
        ("They won Division Two.", "They won the division by two points.", ["Division Two"]),
        ("Mr. Brown flew to St. Louis.", "He flew home.", ["Brown", "St. Louis"]),
        ("The FA agreed.", "They agreed for a time.", ["FA"]),
        ("Thousands came.", "Some came in 2016.", ["Thousands"]),
        ("Hundreds came.", "Some 5,000 came.", ["Hundreds"]),
        ("Two-thirds agreed.", "Most agreed.", ["Two-thirds"]),
        ("Sales are set to treble.", "Sales are set to grow.", ["treble"]),
        (
            "A car was sold. Click here to subscribe to our newsletter.",
            CAR,
            ["Click here to subscribe to our newsletter"],
        ),
        ("Автомобиль продали в Берлине.", "В Москве продали редкий автомобиль.", ["Берлине"]),
        ("Samochód sprzedano w Gdańsku.", "W Warszawie sprzedano rzadki samochód.", ["Gdańsku"]),
        ("一辆汽车在纽约售出。", "一辆罕见的汽车在加州售出，车主周一表示。", ["纽约"]),
        ("بيعت السيارة في باريس", "بيعت سيارة نادرة في القاهرة يوم الاثنين", ["باريس"]),
        ("“Café” 😀 sold to Zoë.", "The café was sold.", ["Zoë"]),
    ],
)
def test_what_the_input_lacks_is_marked(output, source, spans):
    assert marked([output], [source]) == [spans]


@pytest.mark.parametrize(
    ("output", "source"),
    [
        ("An unusual Delahaye fetched 6.6 million dollars at a Californian sale.", CAR),
        ("Six men were arrested.", "Police arrested 6 men."),
        ("Some 25 men were arrested.", "Police arrested twenty-five men."),
        ("It has 2017 parts.", "It has 2,017 parts."),
        ("It drew 3,000,000 fans.", "It drew three million fans."),
        ("It drew 1,000 fans.", "It drew a thousand fans."),
        ("It cost £11,000.", "It cost £11,072."),
        ("It cost 3000 euros.", "It cost 3,000 euros."),
        ("1. Rain fell.\n2) Snow fell.", "Rain and snow fell."),
        ("the uk has voted.", "the uk's people voted."),
        ("Hundreds of thousands came.", "Some 300,000 came."),
        ("The Japanese team won.", "The team from Japan won."),
        ("They crossed the Indus River.", "They crossed the Indus."),
        ("Two men were held.", "A man of 20 and a man of 30 were held."),
        ("It was built in the 1780s.", "It was built in 1782."),
        ("She ran 10 km.", "She ran 10km."),
        ("A 25-year-old won.", "Smith, 25, won this year."),
        ("The UK has voted.", "The United Kingdom has voted."),
        ("The U.K. has voted.", "Britain has voted."),
        ("The WHO has warned.", "The World Health Organization has warned."),
        ("the nhs has warned.", "the national health service has warned."),
        ("We study RL.", "We study deep reinforcement learning."),
        ("We train GANs.", "We train generative adversarial networks."),
        ("Welsh schools are shut.", "Schools in Wales are shut."),
        ("Swansea City won.", "Swansea won the game."),
        ("В Москву привезли автомобили.", "Автомобиль привезли, и теперь он в Москве."),
        ("汽车在加州售出。", "一辆罕见的汽车在加州售出，车主周一表示。"),
    ],
)
def test_another_form_is_support(output, source):
    assert marked([output], [source]) == [[]]


def test_a_short_phrase_is_marked_only_if_other_outputs_make_it_up_too():
    clubs = ["Harwick", "Dunmere", "Saltby"]
    outputs = [f"{club} signed a striker for an undisclosed fee." for club in clubs]
    inputs = [f"{club} have signed a young striker." for club in clubs]
    assert marked(outputs, inputs) == [["for an undisclosed fee"]] * 3
    assert marked(outputs[:1], inputs[:1]) == [[]]


def test_risk_counts_spans_before_rewording():
    outputs = [
        "sold at an auction",
        "The auction was of a rare car.",
        "It sold in Ohio.",
        "Zoë sold it in Ohio.",
    ]
    risks = mark_unsupported(Texts.of(outputs), Texts.of([CAR] * 4)).risks.tolist()
    assert 0 == risks[0] < risks[1] <= 0.3 < 1 <= risks[2] < 2 <= risks[3]


def test_answers_to_prompts_are_not_judged():
    outputs = [f"Visit Paris{k}, Lyon{k} and Nice{k} in {1900 + k}, and take the train." for k in range(30)]
    found = mark_unsupported(Texts.of(outputs), Texts.of(["Plan my holiday."] * 30))
    assert (places(found), found.draws_on_inputs, found.open_ended.all()) == ([], False, True)


def test_parts_do_not_change_the_marks(monkeypatch):
    outputs = ["It sold in Zoë's Ohio.", "", "Two Bugattis sold for 7.5m.", "…", "It sold in California."] * 3
    whole = marked(outputs, [CAR] * 15)
    monkeypatch.setattr(unsupported_spans, "_PART_BYTES", 30)
    assert marked(outputs, [CAR] * 15) == whole
    assert whole[:2] == [["Zoë", "Ohio"], []]


AWKWARD = "A the US 1,5 2m one year old end of next week 纽 约 ß İ ٣ ² \ud800 . - hundreds"
PIECES = st.sampled_from([*AWKWARD.split(), " ", "\n"])
TEXTS = st.lists(PIECES | st.text(max_size=2), max_size=12).flatmap(
    lambda p: st.sampled_from([" ".join(p), "".join(p)])
)


@settings(max_examples=60)
@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=3))
def test_marks_are_in_order_and_inside_their_outputs(pairs):
    outputs, inputs = zip(*pairs, strict=True)
    ends = [0] * len(outputs)
    for row, start, end in places(mark_unsupported(Texts.of(outputs), Texts.of(inputs))):
        assert ends[row] <= start < end <= len(outputs[row])
        ends[row] = end


def test_agreement_with_people(data):
    summaries = json.loads(pyarrow.input_stream(data / "xent/train.json.zst").read())
    found = mark_unsupported(*(Texts.of(each[key] for each in summaries) for key in ("prediction", "source")))
    spans = places(found)
    outcomes = [
        (
            entity["label"] != "Non-hallucinated",
            any(own == row and start < entity["end"] and entity["start"] < end for own, start, end in spans),
        )
        for row, summary in enumerate(summaries)
        for entity in summary["entities"]
        if not entity["label"].startswith("Intrinsic")
    ]
    assert 2 * outcomes.count((True, True)) / sum(map(sum, outcomes)) > 0.89
