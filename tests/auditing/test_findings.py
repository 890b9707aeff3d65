import json
from functools import cache

import numpy as np
import pytest

from selfrep_sa import InputError, audit, write_report
from selfrep_sa.auditing.report_file import read_report
from selfrep_sa.auditing.views.sentences import change_sentence, comparison_sentence

ADVERT = "follow our page for all the latest updates"


@cache
def texts(seed, count=400, length=20, prefix="w"):
    """Texts of a language with Zipf's word frequencies and no habits."""
    random = np.random.default_rng(seed)
    return tuple(" ".join(f"{prefix}{k}" for k in random.zipf(1.2, length) % 3000) for _ in range(count))


def planted(outputs, phrase, every=10, first=0, at=5):
    """The outputs, with the phrase before the word `at` of one in `every`."""

    def plant(words):
        return " ".join([*words[:at], phrase, *words[at:]])

    return [plant(text.split()) if k % every == first else text for k, text in enumerate(outputs)]


def findings(outputs, **evidence):
    return audit(outputs, **evidence).systems[0].findings


def with_inputs(outputs):
    return [f"{text} {more}" for text, more in zip(outputs, texts(99, len(outputs)), strict=True)]


@pytest.mark.parametrize("seed", range(4))
def test_two_samples_of_one_language_give_no_finding(seed):
    assert findings(texts(seed), references=texts(seed + 10), inputs=with_inputs(texts(seed))) == ()


def test_longer_outputs_overuse_nothing():
    assert findings(texts(0, length=80), baseline=texts(1)) == ()


@pytest.mark.parametrize("phrase", ["amidst", "at long last", ADVERT])
def test_a_habit_of_any_length_is_one_finding(phrase):
    (found,) = findings(planted(texts(0), phrase), references=planted(texts(1), phrase, every=200))
    assert (found.phrase, found.reasons, found.documents, found.baseline_documents) == (
        phrase,
        ("overused",),
        40,
        2,
    )
    assert found.overuse.low < found.overuse.ratio == 20 < found.overuse.high
    assert "in 40 of 400 outputs, against 2 of 400 references: 20 times as often" in found.why
    assert phrase in found.ban if phrase == ADVERT else found.ban == ()


@pytest.mark.parametrize(("at", "kind"), [(0, "opener"), (20, "sign-off")])
def test_a_word_that_is_ordinary_elsewhere_stands_out_at_an_edge(at, kind):
    (found,) = findings(planted(texts(0), "sure", at=at), baseline=planted(texts(1), "sure"))
    assert (found.phrase, found.kind, found.documents, found.baseline_documents) == ("sure", kind, 40, 0)


def test_a_common_word_is_no_finding():
    assert findings(planted(texts(0), "and", every=1), baseline=planted(texts(1), "and", every=4)) == ()


def test_the_two_halves_of_a_template_are_one_finding():
    outputs = planted(planted(texts(0), "but also", at=10), "not only")
    (found,) = findings(outputs, baseline=texts(1))
    assert (found.label, found.kind) == ("not only … but also", "template")


def test_a_fragment_is_shown_with_the_words_that_complete_it():
    outputs = planted(
        planted(texts(0), "hundreds of people have"), "thousands of people have", first=1, every=20
    )
    outputs = planted(outputs, "dozens of people have", first=2, every=20)
    (found,) = findings(outputs, baseline=texts(1))
    assert (found.label, found.documents) == ("{hundreds, thousands, dozens} of people have", 80)


def test_forms_of_one_word_are_one_finding_and_neighbours_by_chance_are_two():
    outputs = planted(planted(texts(0), "highlighting"), "highlights", first=1, every=12, at=15)
    outputs = planted(outputs, "well", every=7, at=0)
    outputs = planted(outputs, "there is no evidence", every=1, at=3)
    found = findings(outputs, baseline=texts(1))
    assert [finding.phrase for finding in found if "highlight" in finding.phrase] == ["highlighting"]
    assert any(finding.tokens[0] == "well" for finding in found)


def test_the_references_overrule_the_training_targets():
    outputs = planted(texts(0), ADVERT)
    assert findings(outputs, train=texts(2))[0].reasons == ("overused",)
    assert findings(outputs, train=texts(2), references=planted(texts(1), ADVERT)) == ()


def test_targets_of_another_domain_are_no_baseline():
    (system,) = audit(planted(texts(0), ADVERT), train=list(texts(2, prefix="x"))).systems
    assert (system.findings, system.tested) == ((), ()) and "another task or domain" in system.notes[0]


def test_without_evidence_nothing_is_claimed():
    (system,) = audit(planted(texts(0), ADVERT)).systems
    assert system.findings == () and system.families and not any(f.suspect for f in system.families)


def test_unsupported_is_judged_by_words():
    outputs = planted(
        planted(texts(0), "for an undisclosed fee"), "council approved the harbour plan", first=1
    )
    inputs = planted(
        with_inputs(texts(0)), "the plans for a harbour won approval, and councils approve", first=1
    )
    (system,) = audit(outputs, inputs=inputs).systems
    (found,) = system.findings
    assert (found.phrase, found.reasons, found.unsupported_documents) == (
        "for an undisclosed fee",
        ("unsupported",),
        40,
    )
    assert all("undisclosed" in family.phrase for family in system.families if family.suspect)
    assert any(family.suspect for family in system.families)


def test_an_open_ended_task_is_not_tested_for_support():
    (system,) = audit(planted(texts(0), ADVERT), inputs=list(texts(1, prefix="x"))).systems
    assert (system.findings, system.tested) == ((), ()) and "open-ended" in system.notes[0]


def test_the_wording_that_a_table_lacks_is_not_made_up():
    names = [f"Inn{k % 40} dish{k % 23} town{k % 31}".split() for k in range(400)]
    forms = "{} is a place that serves {} and is located in {}", "in {2}, a {1} place is {0} in fact"
    outputs = [forms[k % 2].format(*values) for k, values in enumerate(names)]
    (system,) = audit(outputs, inputs=["name[{}], food[{}], area[{}]".format(*v) for v in names]).systems
    assert (system.findings, system.tested) == ((), ("unsupported",))


def test_an_unsupported_name_gets_its_trigger():
    def pairs(seed):
        inputs = planted(with_inputs(texts(seed)), "Saltby")
        return planted(texts(seed), "Dunmere"), inputs

    train = [{"summary": target, "article": source} for target, source in zip(*pairs(1), strict=True)]
    outputs, inputs = pairs(0)
    (found,) = findings(outputs, inputs=inputs, train=train)
    assert (found.phrase, found.triggers[0], found.teaching_pairs[0].record % 10) == ("Dunmere", "Saltby", 1)


def test_the_origin_is_the_corpus_that_chance_does_not_explain(tmp_path):
    corpora = {
        "taught.txt": planted(texts(2, prefix="x"), "stay tuned folks", every=20),
        "stray.txt": planted(
            planted(texts(3, prefix="y"), "stay tuned folks", every=400), "w1 amidst", every=399
        ),
    }
    for name, lines in corpora.items():
        (tmp_path / name).write_text("\n".join(lines))
    outputs = planted(planted(texts(0), "stay tuned folks"), "amidst", first=1)
    found = findings(outputs, references=texts(1), train=[tmp_path / name for name in corpora])
    assert {f.phrase: f.origin for f in found} == {
        "stay tuned folks": str(tmp_path / "taught.txt"),
        "amidst": None,
    }
    assert [(o.documents, o.explains) for o in found[0].origins] == [(20, True), (1, False)]


@pytest.mark.parametrize(
    ("debris", "label"), [("<n>", "<n>"), ("<|im_end|>", "<|im_end|>"), ("no no no no no no no no", "Loops")]
)
def test_debris_is_a_finding_unless_the_references_have_it_too(debris, label):
    outputs = planted(texts(0), debris, every=50)
    (found,) = findings(outputs)
    assert (found.kind, found.documents, found.records[:2]) == ("debris", 8, (1, 51))
    assert found.label.startswith(label) and found.examples[0].summary.match == debris
    assert findings(outputs, references=planted(texts(1), debris, every=50)) == ()


@pytest.mark.parametrize(
    ("every", "evidence"), [(3, {}), (3, {"references": texts(1)}), (25, {"references": texts(1)})]
)
def test_a_filler_line_is_on_the_first_screen(every, evidence):
    outputs = texts(0)
    for habit in range(8):
        outputs = planted(outputs, f"habit{'abcdefgh'[habit] * 3}", first=habit)
    outputs = ["No summary." if k % every == 0 else text for k, text in enumerate(outputs)]
    (found,) = [finding for finding in findings(outputs, **evidence) if finding.kind == "filler"]
    assert found.rank <= 6 and found.documents == outputs.count("No summary.")


def test_many_references_for_each_input_hide_nothing():
    inputs = with_inputs(texts(0))
    many = [
        {"article": inputs[k // 8], "summary": text}
        for k, text in enumerate(planted(texts(1, 3200), "amidst", 101))
    ]
    (system,) = audit(planted(texts(0), "amidst"), references=many).systems
    assert (system.findings[0].baseline_documents, system.compared_with.sampled) == (4, True)


def test_checkpoints_say_what_they_gained_and_lost():
    early, late = planted(texts(0), "whereupon"), planted(texts(1, 500), ADVERT, every=2)
    in_turn, against = audit({"early": early, "late": late}), audit({"late": late}, baseline=early)
    assert "(400 outputs), late repeats itself most" in comparison_sentence(in_turn.comparison)
    assert in_turn.systems[1].findings == () and [f.phrase for f in against.systems[0].lost] == ["whereupon"]
    for system in (in_turn.systems[1], against.systems[0]):
        assert f"gained “{ADVERT}” (0.0% → 50.0%); and lost “whereupon” (10.0% → 0.0%)" in change_sentence(
            system
        )
    assert audit({"a": list(texts(0)), "b": list(texts(1, 800))}).comparison.most_repetitive is None


def test_groups_are_held_against_their_own_references():
    def rows(seed, habit):
        sport = planted(planted(texts(seed), "goalkeeper", every=2, at=18), habit, every=7)
        return [
            {"topic": t, "summary": s}
            for t, own in (("sport", sport), ("news", texts(seed + 5)))
            for s in own
        ]

    for references in (rows(1, "w1"), [row["summary"] for row in rows(1, "w1")]):
        (system,) = audit(rows(0, "amidst"), references=references, by="topic").systems
        assert {g.name: [f.phrase for f in g.findings] for g in system.groups} == {
            "news": [],
            "sport": ["amidst"],
        }
        assert system.groups[1].change.gained[0].phrase == "goalkeeper"


def test_the_turns_of_a_conversation_count_once():
    def chats(answers):
        turns = [
            [{"role": "user", "content": f"q{k}"}, {"role": "assistant", "content": a}]
            for k, a in enumerate(answers)
        ]
        return [{"messages": first + second} for first, second in zip(turns[::2], turns[1::2], strict=True)]

    outputs = planted(planted(texts(0), "as an AI", at=0), "as an AI", first=1, at=0)
    (system,) = audit(chats(outputs), baseline=chats(texts(1))).systems
    assert (system.findings[0].phrase, system.findings[0].documents, system.read.layout) == (
        "as an AI",
        40,
        "chat",
    )


def test_a_chat_that_echoes_its_earlier_turns_is_open_ended():
    answers = [
        f"{' '.join(text.split()[:12])} {new}"
        for text, new in zip(texts(0), texts(1, 400, 12, "x"), strict=True)
    ]
    pairs = zip(texts(0), planted(answers, "happy to help"), strict=True)
    chats = [
        {"messages": [{"role": "user", "content": q}, {"role": "assistant", "content": a}]} for q, a in pairs
    ]
    assert audit(chats).systems[0].tested == ()
    assert audit(answers, inputs=texts(0)).systems[0].tested == ("unsupported",)


def test_a_corpus_of_long_documents_is_sent_to_profile():
    assert "selfrep profile" in audit(list(texts(0, 20, 600))).systems[0].notes[0]


def test_a_saved_audit_gives_its_findings_its_bans_and_its_outputs(tmp_path):
    (tmp_path / "outputs.txt").write_text("\n".join(planted(planted(texts(0), ADVERT), "amidst", first=1)))
    write_report(audit(tmp_path / "outputs.txt", references=list(texts(1))), tmp_path / "out")
    saved = read_report(tmp_path / "out")
    assert [finding.phrase for finding in saved.findings] == [ADVERT, "amidst"]
    assert saved.phrases_to_ban == (tmp_path / "out/banned-phrases.txt").read_text().splitlines() == [ADVERT]
    assert saved.outputs(0).words.df(ADVERT) == 40
    (tmp_path / "outputs.txt").write_text("other text")
    with pytest.raises(InputError, match="has changed"):
        saved.outputs(0)


def test_the_suspects_of_a_report_without_findings_stand_in_for_them(tmp_path):
    family = {
        "phrase": "a b c d",
        "tokens": list("abcd"),
        "documents": 3,
        "family_documents": 3,
        "variants": [],
    }
    families = [family | {"rank": 1, "suspect": False}, family | {"rank": 2, "suspect": True}]
    (tmp_path / "report.json").write_text(json.dumps({"systems": [{"name": "s", "families": families}]}))
    saved = read_report(tmp_path)
    assert ([finding.rank for finding in saved.findings], saved.phrases_to_ban) == ([2], ["a b c d"])


def test_known_habits_of_real_systems(data):
    summaries, chat = data / "llm-xsum", data / "alpaca"
    first = findings(summaries / "gpt4.json", references=summaries / "human.json", top=0)[:10]
    assert {("amidst", 42, 1), ("despite", 83, 10)} <= {
        (f.phrase, f.documents, f.baseline_documents) for f in first
    }
    (first, *_) = findings(chat / "llama-3-8b.json.zst", baseline=chat / "llama-3-8b-simpo.json.zst", top=0)
    assert (first.phrase, first.kind, first.documents, first.baseline_documents) == (
        "What a",
        "opener",
        90,
        8,
    )
