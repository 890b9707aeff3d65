import random
import re

import pytest
from stories import ADVERT, sentence, stories

from selfrep_sa import InputError, apply_cleanup, plan_cleanup
from selfrep_sa.cleanup.policy.cues import Cue, Cues
from selfrep_sa.text.tokenizers.rules import WORDS

MOTTO = "Our owls watch over every harbour by night."
NOTICE = "This material may not be reproduced."
NAMES = ["Ann Lee", "Bo Li and Cy Young", "Di Stone in Paris", "Ed Fox", "Flo Gray", "Gus Hill"]


def rows(corpus, **options):
    return [(row.action, row.kind, row.text, row.documents) for row in plan_cleanup(corpus, **options).rows]


def cleaned(corpus, **options):
    return apply_cleanup(corpus, plan_cleanup(corpus, **options)).records


@pytest.mark.parametrize(
    ("planted", "at", "count", "expected"),
    [
        (ADVERT, 3, 4, None),
        (ADVERT, 3, 5, ("cut", "sentence")),
        ("Advertisement", None, 5, ("cut", "sentence")),
        (MOTTO, 3, 5, ("review", "sentence")),
        (MOTTO, None, 30, ("review", "sentence")),
        (f"“{ADVERT}”", 3, 30, ("review", "sentence")),
        ("Why?", 3, 30, None),
        (f"{ADVERT} {MOTTO} {NOTICE}", 3, 6, ("cut", "block")),
        (f"{MOTTO} They never sleep.", None, 12, ("review", "block")),
    ],
)
def test_what_is_cut_and_what_is_reviewed(planted, at, count, expected):
    assert rows(stories(count, lambda _: planted, at)) == ([(*expected, planted, count)] if expected else [])


@pytest.mark.parametrize("script", ["cyrillic", "han"])
def test_any_script_is_listed_and_takes_a_cue(script, tmp_path):
    planted = sentence(random.Random(9), script)
    texts = stories(12, lambda _: planted, 2, script)
    assert rows(texts) == [("review", "sentence", planted, 12)]
    (tmp_path / "cues.txt").write_text(f"# Our own\n{planted}\n", encoding="utf-8")
    assert rows(texts, cues=tmp_path / "cues.txt") == [("cut", "sentence", planted, 12)]


def test_the_built_in_cues_can_be_replaced():
    assert rows(stories(5, lambda _: ADVERT), default_cues=False) == [("review", "sentence", ADVERT, 5)]


@pytest.mark.parametrize(
    ("line", "text", "matches"),
    [
        ("^ visit (our|the|) * shop $", "Visit the big new shop!", True),
        ("^ visit (our|the|) * shop $", "Visit shop", True),
        ("^ visit (our|the|) * shop $", "We visit the shop.", False),
        ("^ visit (our|the|) * shop $", "Visit the shop later.", False),
        ("page {number} of", "This is page 12 of many.", True),
        ("page {number} of", "A homepage 12 of many.", False),
    ],
)
def test_how_a_cue_is_written(line, text, matches):
    assert Cue.parse(line).matches(WORDS.words(text)) == matches


@pytest.mark.parametrize("line", ["(a|b", "(a|*) c", "(a|) *", "?!"])
def test_a_wrong_cue_is_named(line, tmp_path):
    (tmp_path / "cues.txt").write_text(f"\n{line}\n")
    with pytest.raises(InputError, match=f"line 2: {re.escape(repr(line))}"):
        Cues([tmp_path / "cues.txt"])


@pytest.mark.parametrize(
    "content",
    [
        "The patient has no known allergy to latex.",
        "Call an ambulance at once if the pain returns.",
        "Click the Export button and choose a folder.",
        "Put the following paragraph into plain words.",
        "Many economists subscribe to that account of the slump.",
        "She sent the newsletter to the wrong email address.",
    ],
)
def test_content_stays_even_beside_an_advert(content):
    texts = stories(20, lambda _: f"{content} {ADVERT}", 2)
    assert cleaned(texts) == stories(20, lambda _: content, 2)


@pytest.mark.parametrize(
    "frame",
    [
        "def f{n}(x):\n    # {story}\n    # {advert}\n    return x_{n}\n",
        "{story}\n```\n{advert}\n```\nThat was number {n}.",
        '"""{story}\n\n{advert}\n"""\nimport a{n}',
        "**{story} {advert}**",
        "<p>{advert} {story}</p>",
        "({story} {advert})",
        "{story} Line{n} is long enough for the text to be wrapped right after the\n{advert}",
    ],
)
def test_code_markup_and_wrapped_sentences_stay_whole(frame):
    texts = [frame.format(n=n, story=story, advert=ADVERT) for n, story in enumerate(stories(12))]
    assert cleaned(texts) == texts


def test_variants_of_a_sign_off_are_one_row():
    credits = [f"{name} contributed to this report." for name in NAMES]
    credits += ["The Wire Service contributed to this report."] * 12
    credits += ["Staff writer Ida Moss contributed to this report."]
    prose = "The minister said that many of her officials had contributed to this report."
    texts = stories(20, lambda n: [*credits, prose][n])
    assert rows(texts) == [("cut", "sentence", credits[6], 19)]
    assert rows(texts[:6]) == [("cut", "template", "{…} contributed to this report.", 6)]


def test_a_template_without_a_cue_is_reviewed():
    texts = stories(12, lambda n: f"{NAMES[n % 6]} wins a free kick in minute {n}.")
    assert rows(texts) == [("review", "template", "{…} wins a free kick in minute {…}.", 12)]


def test_a_label_goes_and_its_sentence_stays():
    def following(n):
        return f"{['The', 'But', 'He'][n % 3]} went{n} on{n}."

    texts = stories(12, lambda n: f"Article Continues Below {following(n)}", 2)
    assert rows(texts) == [("cut", "label", "Article Continues Below", 12)]
    assert cleaned(texts) == stories(12, following, 2)


def test_a_phrase_that_its_next_word_completes_is_no_label():
    texts = stories(12, lambda n: f"Click here to read more from {['The', 'Our', 'His'][n % 3]} desk{n}.", 2)
    assert all(record.count("desk") == record.count("Click") for record in cleaned(texts))


def test_a_span_inside_varying_sentences_is_listed():
    span = "Play Again All Clips ... SEE NOW"
    texts = stories(12, lambda n: f"Caption{n} here{n} {span} {['The', 'Why', 'Rome'][n % 3]} fell{n}.", 2)
    assert rows(texts) == [("review", "span", span, 12)]
    assert not any("Play" in text or "fell" not in text for text in cleaned(texts, cut="span"))


def test_a_story_that_several_outlets_carry_is_not_cut():
    (story,) = stories(1, lambda _: ADVERT, 4, sentences=9, seed=5)
    assert {row[0] for row in rows(stories(8, lambda _: story, 3))} == {"review"}


def test_a_sure_sentence_is_also_cut_where_no_full_stop_precedes_it():
    texts = [*stories(5, lambda _: ADVERT), f"No stop anywhere {ADVERT}", f"The banner read: {ADVERT}"]
    assert cleaned(texts)[5:] == ["No stop anywhere", texts[6]]


def test_turns_are_cut_but_not_a_system_prompt_or_a_rejected_answer():
    def chat(n, advert):
        turns = [("system", NOTICE), ("user", f"Ask {n}"), ("assistant", "Yes."), ("user", "More")]
        turns.append(("assistant", stories(6, lambda _: advert)[n]))
        return {"messages": [{"role": role, "content": content} for role, content in turns]}

    assert cleaned([chat(n, ADVERT) for n in range(6)]) == [chat(n, "") for n in range(6)]
    good, bad = stories(6, lambda _: ADVERT), stories(6, lambda _: ADVERT, seed=1)
    pairs = [{"prompt": f"Ask {n}", "chosen": good[n], "rejected": bad[n]} for n in range(6)]
    assert cleaned(pairs) == [pair | {"chosen": text} for pair, text in zip(pairs, stories(6), strict=True)]


def test_a_side_field_is_not_cut():
    texts, notes = stories(6, lambda _: ADVERT), stories(6, lambda _: ADVERT, seed=1)
    records = [{"text": text, "note": note} for text, note in zip(texts, notes, strict=True)]
    assert cleaned(records) == [record | {"text": t} for record, t in zip(records, stories(6), strict=True)]


def test_the_turns_of_one_conversation_count_once():
    turns = [{"role": "assistant", "content": text} for text in stories(8, lambda _: ADVERT)]
    assert rows([{"messages": [{"role": "user", "content": "Go on"}, *turns]}]) == []


def test_real_medical_text(data):
    plan = plan_cleanup(data / "cochrane/train.reference.txt")
    assert {row.kind for row in plan.rows if row.action == "cut"} <= {"duplicate"}
    assert any("awaiting classification section" in row.text for row in plan.rows)
