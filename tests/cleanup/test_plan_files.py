import csv
import json
import random
from pathlib import Path

import openpyxl
import pytest
from saved_forms import save
from stories import ADVERT, pairs, read_jsonl, stories

from selfrep_sa import InputError, apply_cleanup, plan_cleanup, save_plan
from selfrep_sa.cleanup.plan_file import Decisions, open_plan
from selfrep_sa.cleanup.plan_table import save_actions

VERSION_1 = Path(__file__).parents[1] / "fixtures/plan-format-1"


@pytest.fixture
def plan(tmp_path):
    return save_plan(plan_cleanup(save(tmp_path, "plain.jsonl", pairs())), tmp_path / "plan")


def table(path):
    return list(csv.reader(path.read_text(encoding="utf-8-sig").splitlines()))


def kinds(path):
    return [edits.kind for edits in Decisions.read(path).cuts.values()]


def test_a_plan_of_format_1_still_applies(tmp_path):
    cleaned = apply_cleanup(VERSION_1 / "train.jsonl", VERSION_1 / "plan.csv", tmp_path)
    assert (cleaned.cuts, cleaned.records_dropped) == (5, 1)
    assert [record["article"] for record in read_jsonl(tmp_path / "train.jsonl")] == [
        f"Статья {n} ушла." for n in "абвгд"
    ]


def test_a_plan_of_format_2_still_applies(tmp_path):
    folder = VERSION_1.with_name("plan-format-2")
    cleaned = apply_cleanup(folder / "train.jsonl", folder / "plan.csv", tmp_path)
    assert (cleaned.cuts, cleaned.records_dropped) == (5, 1)
    assert [
        [turn["content"] for turn in r["messages"]][1:] for r in read_jsonl(tmp_path / "train.jsonl")
    ] == [["Да.", "Ещё?", f"Ответ {n} готов."] for n in "абвгд"]


def test_a_plan_of_format_1_opens_with_its_rows():
    plan = open_plan(VERSION_1)
    assert [(row.text, row.documents, row.roles) for row in plan.rows[:1]] == [
        ("Click here to subscribe.", 6, ("input",))
    ]


def test_saving_actions_leaves_all_else_as_a_spreadsheet_wrote_it(plan):
    assert plan.read_bytes().startswith(b"\xef\xbb\xbfid,")
    _, first, second = table(plan)
    plan.write_bytes(f"Note;Action;ID\r\n“café”;cut;{first[0]}\r\n".encode("cp1252"))
    assert [row.action for row in open_plan(plan).rows] == ["cut", "review"]
    save_actions(plan, {first[0]: "keep", second[0]: "cut"})
    assert plan.read_text("cp1252") == f"Note;Action;ID\n“café”;keep;{first[0]}\n;cut;{second[0]}\n"


def test_a_plan_as_spreadsheets_save_it(plan):
    _, first, second = table(plan)
    plan.write_bytes(
        f"My plan;;\r\nText;Action;ID\r\n“café”; CUT ;{second[0]}\r\n;;\r\nx;Keep;{first[0]}\r\n".encode(
            "cp1252"
        )
    )
    assert kinds(plan) == [second[2]]
    plan.write_text(f"\ufeffid,action\n{first[0]},cut\n")
    assert kinds(plan) == [first[2]]
    book = openpyxl.Workbook()
    for row in (["id", "action"], [second[0], "cut"]):
        book.active.append(row)
    book.save(plan.with_suffix(".xlsx"))
    assert kinds(plan.with_suffix(".xlsx")) == [second[2]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,action\nID,delete\n", "record 1: the action is 'delete'"),
        ("id,action\nID,\n", "the action is ''"),
        ("id,action\nID,cut\nID,keep\n", "record 2: .* two different actions"),
        ("id,action\np00000-1,cut\n", "not an id of the plan.json"),
        ("id,kind\nID,cut\n", "lacks the columns"),
        ("", "lacks the columns"),
    ],
)
def test_wrong_edits_are_named(plan, content, message):
    plan.write_text(content.replace("ID", table(plan)[1][0]))
    with pytest.raises(InputError, match=message):
        Decisions.read(plan)


@pytest.mark.parametrize("name", ["plan.csv", "plan.json"])
def test_damage_is_refused_or_changes_no_place(plan, name):
    def places():
        return {
            id: (each.spans.tolist(), each.drops.tolist()) for id, each in Decisions.read(plan).cuts.items()
        }

    path, expected, rng, refused = plan.with_name(name), places(), random.Random(name), 0
    whole = path.read_bytes()
    for _ in range(400):
        at = rng.randrange(len(whole))
        rests = [
            b"",
            rng.randbytes(1) + whole[at + 1 :],
            whole[at + rng.randrange(1, 40) :],
            b"7" + whole[at:],
        ]
        path.write_bytes(whole[:at] + rng.choice(rests))
        try:
            found = places()
            # A row that is missing from plan.csv is not applied.
            assert found == ({id: expected[id] for id in found} if name == "plan.csv" else expected)
        except InputError:
            refused += 1
    assert refused > (390 if name == "plan.json" else 40)


def test_a_later_format_is_refused(plan):
    plan.with_suffix(".json").write_text('{"format": 3}')
    with pytest.raises(InputError, match="from a later selfrep"):
        Decisions.read(plan)


def test_users_text_stays_text(tmp_path):
    planted = "=<script>alert(1)</script> \x1bc " + ADVERT
    path = tmp_path / "<i>.txt"
    path.write_text("\n".join(stories(6, lambda _: planted, 0)))
    plan = save_plan(plan_cleanup(path), tmp_path / "plan")
    page = plan.with_name("report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;alert" in page and "<script>alert" not in page and "<i>" not in page
    assert table(plan)[1][3].startswith("'=<script>")


def test_the_command_plans_protects_edits_and_applies(tmp_path, selfrep):
    path, plan = save(tmp_path, "plain.csv", pairs()), tmp_path / "out/plan.csv"
    assert ADVERT in selfrep("clean", path, "-o", plan.parent).stdout
    assert table(plan)[0][:5] == ["id", "action", "kind", "text", "documents"]
    plan.write_text(plan.read_text().replace("cut,duplicate", "review,duplicate"))
    assert "has been edited" in selfrep("clean", path, "-o", plan.parent, status=2).stderr
    result = json.loads(selfrep("clean", path, "--apply", plan, "-o", plan.parent, "--json").stdout)
    assert (result["cuts"], result["records_dropped"], result["undecided"]) == (13, 0, 1)
    assert result["before"]["documents"] == result["after"]["documents"] == 13
