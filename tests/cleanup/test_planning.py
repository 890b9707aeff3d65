import json
import random
from pathlib import Path

import pytest
from saved_forms import save
from stories import ADVERT, pairs, sentence, stories

from selfrep_sa import InputError, apply_cleanup, build_index, plan_cleanup
from selfrep_sa.base import mapped_arrays as mapping
from selfrep_sa.cleanup.find import dataset
from selfrep_sa.corpus.streams import Stream

MOTTO = "Our owls watch over every harbour by night."
NAMES = ["Ann Lee", "Bo Li and Cy Young", "Di Stone in Paris", "Ed Fox", "Flo Gray", "Gus Hill"]


def rows(corpus, **options):
    return [(row.action, row.kind, row.text, row.documents) for row in plan_cleanup(corpus, **options).rows]


@pytest.mark.parametrize(
    ("planted", "at", "count", "expected"),
    [
        (ADVERT, 3, 4, None),
        (ADVERT, 3, 5, ("cut", "sentence")),
        ("Advertisement", None, 5, ("cut", "sentence")),
        (MOTTO, 3, 9, ("review", "sentence")),
        (MOTTO, 3, 10, ("cut", "sentence")),
        (f"“{MOTTO}”", 3, 30, ("review", "sentence")),
        (f"Patient: {MOTTO}", 3, 30, ("review", "sentence")),
        ("Why?", 3, 30, None),
        (f"Thank you. {ADVERT} {MOTTO}", 3, 6, ("cut", "block")),
        (f"{MOTTO} They never sleep.", None, 12, ("cut", "block")),
        (f"{MOTTO} They never sleep.", 3, 12, ("review", "block")),
    ],
)
def test_what_is_cut_and_what_is_reviewed(planted, at, count, expected):
    assert rows(stories(count, lambda _: planted, at)) == ([(*expected, planted, count)] if expected else [])


@pytest.mark.parametrize("script", ["cyrillic", "han"])
def test_other_scripts_need_no_cue(script):
    planted = sentence(random.Random(9), script)
    assert rows(stories(12, lambda _: planted, 2, script)) == [("cut", "sentence", planted, 12)]


def test_a_formula_that_others_vary_is_not_cut():
    formula = "There is insufficient evidence to recommend this {}."
    texts = stories(30, lambda n: formula.format("treatment" if n % 2 else f"drug{n}"))
    assert [row[0] for row in rows(texts)] == ["review"]


def test_templates_take_names_numbers_and_stray_variants():
    credit = "{} contributed to this report."
    assert rows(stories(6, lambda n: credit.format(NAMES[n]))) == [
        ("cut", "template", credit.format("{…}"), 6)
    ]
    note = "[Note: the {} awaiting a second look may alter the conclusions of the review once assessed.]"
    fillers = ["six trials", "two trials", "14 trials", "9 trials", "ten trials", "trial", "3 new trials"]
    assert rows(stories(7, lambda n: note.format(fillers[n]))) == [
        ("cut", "template", note.format("{…} trials"), 7)
    ]
    score = stories(12, lambda n: f"{NAMES[n % 6]} wins a free kick in minute {n}.")
    assert [row[:2] for row in rows(score)] == [("review", "template")]


def test_a_label_goes_and_its_sentence_stays():
    def following(n):
        return f"{['The', 'But', 'He'][n % 3]} went{n} on{n}."

    texts = stories(12, lambda n: f"Story Continued Below {following(n)}", 2)
    assert rows(texts) == [("cut", "label", "Story Continued Below", 12)]
    assert apply_cleanup(texts, plan_cleanup(texts)).records == stories(12, following, 2)


def test_a_story_that_many_outlets_carry_is_not_cut():
    (story,) = stories(1, lambda _: "Read more about it.", 4, sentences=9, seed=5)
    assert {row[0] for row in rows(stories(12, lambda _: story, sentences=3))} == {"review"}


def test_a_sure_sentence_is_also_cut_where_no_full_stop_precedes_it(report):
    texts = [*stories(5, lambda _: ADVERT), f"No stop here {ADVERT}", f"The banner read: {ADVERT}"]
    plan = plan_cleanup(texts, from_audit=report)
    assert [(row.kind, row.documents) for row in plan.rows] == [("sentence", 6), ("audit", 1)]
    assert apply_cleanup(texts, plan).records[5:] == ["No stop here", texts[6]]


def test_a_phrase_that_its_next_word_completes_is_no_label():
    assert rows(stories(12, lambda n: f"Read more from {['The', 'Our', 'His'][n % 3]} desk{n}.", 2)) == []


def test_the_plan_does_not_depend_on_batches_threads_or_an_index(tmp_path, monkeypatch):
    path = save(tmp_path, "spaced.jsonl", pairs(30))
    expected = plan_cleanup(path)
    build_index(path, tmp_path / "index", shard_tokens=1000)
    monkeypatch.setattr(dataset, "BATCH_BYTES", 700)
    monkeypatch.setattr(mapping, "CHUNK_ROWS", 7)
    monkeypatch.setenv("SELFREP_THREADS", "3")
    for plan in (plan_cleanup(path), plan_cleanup(tmp_path / "index")):
        assert plan == expected and len(plan.rows) == 2
        assert apply_cleanup(path, plan, tmp_path / "out").cuts == 12 + 18
    with pytest.raises(InputError, match="apply the plan to"):
        apply_cleanup(tmp_path / "index", expected, tmp_path / "out")


@pytest.fixture
def report(tmp_path):
    def family(rank, phrase, documents, suspect):
        counts = {"documents": documents, "family_documents": documents}
        return {
            "rank": rank,
            "phrase": phrase,
            "tokens": phrase.split(),
            "suspect": suspect,
            "variants": [],
            **counts,
        }

    families = [
        family(1, "watch over every harbour", 40, True),
        family(2, "subscribe to our newsletter", 20, True),
        family(3, "they never ever sleep", 90, False),
    ]
    (tmp_path / "report.json").write_text(json.dumps({"systems": [{"name": "bart", "families": families}]}))
    return tmp_path / "report.json"


def test_an_audit_ranks_the_sentences_behind_its_suspects(report):
    texts = stories(9, lambda n: [MOTTO, MOTTO, "They never, ever sleep.", *[ADVERT] * 6][n], 1)
    found = [
        (row.action, row.text, row.documents, row.outputs)
        for row in plan_cleanup(texts, from_audit=report).rows
    ]
    assert found == [("review", MOTTO, 2, 40), ("cut", ADVERT, 6, 20)]
    for name in (3, "never EVER"):
        assert rows(texts, from_audit=report, families=name)[0] == (
            "review",
            "audit",
            "They never, ever sleep.",
            1,
        )
    with pytest.raises(InputError, match="has no family 'cats'"):
        plan_cleanup(texts, from_audit=report, families=["cats"])


def test_nothing_to_plan():
    assert rows(["one", "?!", "", "two"]) == rows(["…"]) == []
    with pytest.raises(InputError, match="has no text"):
        plan_cleanup(["", " "])


def test_real_news(data, tmp_path):
    news = data / "news/news.jsonl.zst"
    plan = plan_cleanup(news)
    assert sum(row.share for row in plan.rows if row.action == "cut" and row.roles) >= 0.004
    (cleaned,) = apply_cleanup(news, plan, tmp_path).files
    before, after = (b"".join(Stream("", Path(path)).chunks()) for path in (news, cleaned))
    for gone in (
        b"Click here for reprint permission.",
        b". The Associated Press contributed to this report.",
    ):
        assert after.count(gone) <= 0.1 * before.count(gone)
    for kept in (
        b" Why? ",
        b"The Centers for Disease Control and Prevention",
        b"very fine people on both sides",
    ):
        assert after.count(kept) == before.count(kept) > 0


def test_real_medical_text(data):
    plan = plan_cleanup(data / "cochrane/train.reference.txt")
    cut = [row for row in plan.rows if row.action == "cut" and row.roles]
    assert all("awaiting classification section" in row.text for row in cut)
    assert sum(row.documents for row in cut) >= 65
    plan = plan_cleanup(data / "mts-dialog/train.csv", field="section_text")
    assert {row.kind for row in plan.rows if row.action == "cut"} <= {"duplicate"}
