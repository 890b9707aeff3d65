"""Deciding on a plan's rows through the server, while a spreadsheet edits the same file."""

import csv
import json

import pytest

from selfrep_sa import web_app
from selfrep_sa.cleanup.plan_file import open_plan

OWN = {"Origin": "http://localhost"}


@pytest.fixture
def post(plan_folder):
    client = web_app(results=[plan_folder]).test_client()
    return lambda command, headers=OWN, **body: client.post(f"/plan/1/{command}", json=body, headers=headers)


def rows(folder):
    with (folder / "plan.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def actions(folder):
    return {row["id"]: row["action"] for row in rows(folder)}


def edit_in_a_spreadsheet(folder, changes):
    """Change some actions, add a column and reverse the order."""
    edited = [row | {"action": changes.get(row["id"], row["action"]), "mine": "ü"} for row in rows(folder)]
    with (folder / "plan.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, edited[0])
        writer.writeheader()
        writer.writerows(reversed(edited))


def test_an_edit_made_meanwhile_is_not_overwritten(post, plan_folder):
    first, second, third = list(actions(plan_folder))[:3]
    version = post("state").json["version"]
    edit_in_a_spreadsheet(plan_folder, {first: "keep", third: "keep"})

    assert "edited meanwhile" in post("decide", action="cut", version=version).json["error"]
    assert "edited meanwhile" in post("apply", output=str(plan_folder / "out"), version=version).json["error"]
    answer = post("decide", action="cut", seen={first: "review", second: "review"}).json
    assert (answer["outcome"]["changed"], answer["outcome"]["left_alone"]) == (1, 1)
    assert [actions(plan_folder)[id] for id in (first, second, third)] == ["keep", "cut", "keep"]
    assert rows(plan_folder)[-1]["id"] == first and {row["mine"] for row in rows(plan_folder)} == {"ü"}

    edit_in_a_spreadsheet(plan_folder, {second: "keep"})
    assert post("undo").json["outcome"]["left_alone"] == 1 and actions(plan_folder)[second] == "keep"


def test_a_bulk_decision_takes_the_rows_that_match_and_is_undone_whole(post, plan_folder):
    before = actions(plan_folder)
    word = rows(plan_folder)[0]["text"].split()[0].lower()
    matching = {row["id"] for row in rows(plan_folder) if word in row["text"].lower()}
    state = post(f"decide?search={word.upper()}", action="cut", version=post("state").json["version"]).json
    assert {id for id, action in actions(plan_folder).items() if action == "cut"} == matching != set(before)
    assert f"{open_plan(plan_folder).proposed['cut'].words:,} ·" in state["totals"]
    assert post("undo").json["can_undo"] is False and actions(plan_folder) == before


@pytest.mark.parametrize("origin", [None, "null", "http://elsewhere.example", "http://localhost:9"])
def test_only_the_pages_own_origin_may_write(post, plan_folder, origin):
    before, version = actions(plan_folder), post("state").json["version"]
    headers = {"Origin": origin} if origin else {}
    assert post("decide", headers, action="cut", version=version).status_code == 403
    assert post("apply", headers, output=str(plan_folder / "out"), version=version).status_code == 403
    assert actions(plan_folder) == before and not (plan_folder / "out").exists()


def test_a_table_that_was_spoilt_is_reported_and_left_alone(post, plan_folder):
    first, second = list(actions(plan_folder))[:2]
    edit_in_a_spreadsheet(plan_folder, {first: "maybe"})
    assert "write cut, review or keep" in post("decide", action="cut", seen={second: "review"}).json["error"]
    assert actions(plan_folder)[first] == "maybe"


def test_a_plan_whose_corpus_has_changed_shows_no_wrong_cuts(plan_folder):
    with (plan_folder.parent / "corpus.jsonl").open("a") as file:
        print(json.dumps({"text": "One more record."}), file=file)
    client = web_app(results=[plan_folder]).test_client()
    assert "cannot be opened" in client.get("/plan/1").text
    assert "other data" in client.get(f"/plan/1/row/{rows(plan_folder)[0]['id']}").json["error"]
