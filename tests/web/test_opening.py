"""Which corpora and outputs a saved result brings with it."""

import json
import shutil
from pathlib import Path

import pytest

import selfrep_sa
from selfrep_sa.cleanup.plan_file import open_plan
from selfrep_sa.cli.demo import example_folder

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_a_corpus_is_searched_once_whether_named_as_a_file_a_folder_or_an_index(tmp_path):
    (tmp_path / "data").mkdir()
    file = Path(shutil.copy(example_folder() / "train.jsonl", tmp_path / "data"))
    index, results = tmp_path / "index", [tmp_path / name for name in ("audit", "profile", "plan")]
    selfrep_sa.build_index(file, index)
    selfrep_sa.write_report(selfrep_sa.audit(example_folder() / "summaries.txt", train=index), results[0])
    selfrep_sa.write_profile(selfrep_sa.profile(file.parent), results[1])
    selfrep_sa.save_plan(selfrep_sa.plan_cleanup(index), results[2])
    for corpora in (None, index, file.parent):
        client = selfrep_sa.web_app(corpora, results=results).test_client()
        assert len(client.get("/api/corpora").json) == 1
        assert "<del>" in client.get(f"/plan/1/row/{open_plan(results[2]).rows[0].id}").text


def test_a_plan_of_format_1_is_reviewed_and_applied_with_its_corpus_named(tmp_path):
    folder = shutil.copytree(FIXTURES / "plan-format-1", tmp_path / "plan")
    client = selfrep_sa.web_app(folder / "train.jsonl", results=[folder / "plan.csv"]).test_client()
    assert "<del>" in client.get(f"/plan/1/row/{open_plan(folder).rows[0].id}").text
    own = {"Origin": "http://localhost"}
    version = client.post("/plan/1/state", json={}, headers=own).json["version"]
    query = {"output": str(tmp_path / "cleaned"), "version": version}
    address = client.post("/plan/1/apply", json=query, headers=own).json["address"]
    assert [client.get(page).status_code for page in ("/plan/1", address, f"{address}/report")] == [200] * 3
    assert (tmp_path / "cleaned/train.jsonl").stat().st_size < (folder / "train.jsonl").stat().st_size


def test_a_corpus_called_report_json_is_no_result(tmp_path):
    (tmp_path / "report.json").write_text(json.dumps([{"text": "A report."}]))
    with pytest.raises(selfrep_sa.InputError, match="not a saved audit"):
        selfrep_sa.web_app(results=[tmp_path])
