import json

import pytest
from stories import ADVERT, stories

from selfrep_sa import InputError, apply_cleanup, explain, plan_cleanup

MOTTO = "Our owls watch over every harbour by night."


def write_report(folder, findings=None):
    def entry(rank, phrase, documents, **more):
        return {"rank": rank, "phrase": phrase, "tokens": phrase.split(), "documents": documents} | more

    families = [
        entry(1, "watch over every harbour", 40, suspect=True),
        entry(2, "subscribe to our newsletter", 20, suspect=True),
        entry(3, "they never ever sleep", 90, suspect=False),
    ]
    system = {"name": "bart", "families": [f | {"variants": [], "family_documents": 1} for f in families]}
    if findings is not None:
        rest = {"reasons": ["overused"], "variants": [], "opens": False, "closes": False, "origin": None}
        system["findings"] = [entry(n, *each[:2], **rest | each[2]) for n, each in enumerate(findings, 1)]
    (folder / "report.json").write_text(json.dumps({"systems": [system]}))
    return folder / "report.json"


def listed(corpus, **options):
    return [(r.action, r.text, r.documents, r.outputs) for r in plan_cleanup(corpus, **options).rows]


def test_a_report_without_findings_leads_with_its_suspect_families(tmp_path):
    report = write_report(tmp_path)
    texts = stories(9, lambda n: [MOTTO, MOTTO, "They never, ever sleep.", *[ADVERT] * 6][n], 1)
    assert listed(texts, from_audit=report) == [("review", MOTTO, 2, 40), ("cut", ADVERT, 6, 20)]
    for name in (3, "never EVER"):
        assert listed(texts, from_audit=report, families=name)[0] == (
            "review",
            "They never, ever sleep.",
            1,
            90,
        )
    with pytest.raises(InputError, match="has no family 'cats'"):
        plan_cleanup(texts, from_audit=report, families=["cats"])


def test_findings_lead_but_not_those_of_ordinary_language(tmp_path):
    findings = [("despite", 80, {"ban": []}), ("what a", 30, {"ban": ["what a"], "opens": True})]
    texts = ["What a day. It rained despite that.", "See what a cat does.", *stories(5, lambda _: ADVERT)]
    report = write_report(tmp_path, findings)
    assert listed(texts, from_audit=report) == [("review", "What a day.", 1, 30), ("cut", ADVERT, 5, 0)]
    plan = plan_cleanup(texts, from_audit=report, drop_records=True, cut="audit", keep="sentence")
    assert apply_cleanup(texts, plan).records == texts[1:]


def test_every_sentence_with_a_finding_can_be_cut(tmp_path):
    texts = stories(70, lambda n: f"Gulls{n} watch over every harbour at{n} dawn.", 2)
    plan = plan_cleanup(texts, from_audit=write_report(tmp_path), cut="audit")
    assert (len(plan.rows), plan.rows[0].text) == (51, "20 rarer sentences with “watch over every harbour”")
    assert apply_cleanup(texts, plan).records == stories(70, at=2)


def test_records_with_a_phrase_in_a_target_are_dropped():
    records = [
        {"prompt": "Who are you?", "response": "As an AI, I have no name."},
        {"prompt": "Answer as an AI would.", "response": "Beep."},
        {"prompt": "What is rain?", "response": "It is water, as an aide told me."},
    ]
    plan = plan_cleanup(records, phrases="as an AI", drop_records=True)
    assert [(row.action, row.edits.drops.tolist()) for row in plan.rows] == [
        ("cut", [[0, 1]]),
        ("review", [[0, 2]]),
    ]
    assert apply_cleanup(records, plan).records == records[1:]
    plan = plan_cleanup(records, phrases="as an AI", drop_records=True, role="input")
    assert apply_cleanup(records, plan).records == records[::2]


def test_phrases_are_cut_where_they_stand_and_may_come_from_a_file(tmp_path):
    (tmp_path / "phrases.txt").write_text("in short\nthe end\n")
    texts = ["In short, it rained. The end.", "It was in short a flood."]
    plan = plan_cleanup(texts, phrases=str(tmp_path / "phrases.txt"))
    assert apply_cleanup(texts, plan).records == ["it rained.", "It was a flood."]


def test_keeping_a_row_keeps_its_text_where_another_row_would_cut_it():
    texts = [*stories(5, lambda _: MOTTO), "We sail to every harbour here."]
    plan = plan_cleanup(texts, phrases="every harbour", keep="sentence")
    assert apply_cleanup(texts, plan).records == [*texts[:5], "We sail to here."]


def test_the_pairs_that_explain_ranks_lose_a_sentence_or_their_record():
    article = "The ferry left Saltby at noon, and the crew said that the sea was calm all the way."
    summaries = [
        "The sea was calm.",
        "The ferry left Saltby. The crew saw Dunmere.",
        "The ferry left Dunmere.",
    ]
    pairs = [{"article": f"{article} Day {n}.", "summary": summary} for n, summary in enumerate(summaries)]
    told = explain(train=pairs)
    plan = plan_cleanup(pairs, from_explain=told)
    assert [(row.action, row.reason) for row in plan.rows[:2]] == [
        ("review", "its input lacks “Dunmere”")
    ] * 2
    kept = apply_cleanup(pairs, plan.with_kinds(cut="unsupported")).records
    assert [pair["summary"] for pair in kept] == ["The sea was calm.", "The ferry left Saltby."]
    plan = plan_cleanup(pairs, from_explain=told, drop_records=True, cut="unsupported")
    assert apply_cleanup(pairs, plan).records == pairs[:1]
    with pytest.raises(InputError, match="is of other data"):
        plan_cleanup(pairs[::-1], from_explain=told)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cut": "menus"}, "no such kind; choose from"),
        ({"cut": "span", "keep": "block,span"}, "both --cut and --keep"),
        ({"drop_records": True}, "go with --phrase"),
        ({"phrases": "?!"}, "has no word"),
        ({"phrases": "a", "role": "target"}, "has no targets"),
    ],
)
def test_wrong_requests_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        plan_cleanup(["Some text."], **options)
