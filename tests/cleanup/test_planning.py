from concurrent.futures import ThreadPoolExecutor
from pickle import dumps, loads

import pytest
from saved_forms import save
from stories import ADVERT, pairs, stories

from selfrep_sa import InputError, apply_cleanup, build_index, plan_cleanup, save_plan
from selfrep_sa.cleanup.context import PlanContext
from selfrep_sa.cleanup.find import training_data
from selfrep_sa.cleanup.plan_file import open_plan


class Remote(ThreadPoolExecutor):
    """Sends tasks and results as a cluster would."""

    def submit(self, work, item):
        return super().submit(lambda: loads(dumps(loads(dumps(work))(loads(dumps(item))))))


def test_the_plan_does_not_depend_on_batches_threads_shards_or_a_cluster(tmp_path, monkeypatch):
    records = pairs(30)
    for record in records[1:4]:
        record["article"] = f"{stories(1, sentences=7, seed=4)[0]} {record['article']}"
    path, options = save(tmp_path, "spaced.jsonl", records), {"cut": "passage", "phrases": "our newsletter"}
    expected = plan_cleanup(path, **options)
    assert [row.kind for row in expected.rows] == ["phrase", "sentence", "passage", "duplicate"]
    build_index(path, tmp_path / "index", shard_tokens=1000)
    monkeypatch.setattr(training_data, "BATCH_TOKENS", 150)
    monkeypatch.setenv("SELFREP_THREADS", "3")
    with Remote(2) as executor:
        for corpus, workers in ((path, None), (tmp_path / "index", None), (tmp_path / "index", executor)):
            plan = plan_cleanup(corpus, executor=workers, **options)
            assert plan == expected
            assert [r.edits.spans.tolist() for r in plan.rows] == [
                r.edits.spans.tolist() for r in expected.rows
            ]
    assert apply_cleanup(path, plan, tmp_path / "out").records_dropped == 1


def test_a_saved_plan_opens_whole_and_shows_any_cut_in_context(tmp_path):
    records = pairs()
    plan = plan_cleanup(save(tmp_path, "plain.jsonl", records))
    opened = open_plan(save_plan(plan, tmp_path / "plan"))
    assert opened == plan and opened.read == plan.read and opened.corpus == plan.corpus
    context = PlanContext(opened)
    cuts = context.cuts(opened.rows[0], offset=4, limit=2)
    assert [(cut.record, cut.field, cut.text) for cut in cuts] == [
        (5, "article", ADVERT),
        (6, "article", ADVERT),
    ]
    assert records[4]["article"].endswith(cuts[0].before.lstrip("… ") + ADVERT)
    assert [(cut.record, cut.text) for cut in context.cuts(opened.rows[1])] == [(13, records[0]["article"])]


def test_the_loss_is_what_applying_removes():
    records = pairs()
    plan = plan_cleanup(records)
    left = sum(len(f"{r['article']} {r['summary']}".split()) for r in apply_cleanup(records, plan).records)
    assert plan.proposed["cut"].words == plan.words - left
    assert plan.with_kinds(keep="duplicate").proposed["cut"].words == 13 * len(ADVERT.split())
    assert plan.to_pandas()["kind"].tolist() == ["sentence", "duplicate"] and ADVERT in plan._repr_html_()


def test_nothing_to_plan():
    assert plan_cleanup(["one", "?!", "", "two"]).rows == plan_cleanup(["…"], cut="passage").rows == ()
    with pytest.raises(InputError, match="has no text"):
        plan_cleanup(["", " "])


def test_real_news(data):
    plan = plan_cleanup(data / "news/news.jsonl.zst")
    cuts = [row for row in plan.rows if row.action == "cut" and row.roles]
    assert sum(row.share for row in cuts) >= 0.005
    assert next(row for row in cuts if row.text == "Click here for reprint permission.").documents == 1276
    assert next(row for row in cuts if "contributed to this report" in row.text).documents >= 489
    assert ("span", "Replay More Videos ... MUST WATCH") in [(row.kind, row.text) for row in plan.rows]
