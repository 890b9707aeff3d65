import json
from pathlib import Path

import pytest
from stories import ADVERT, stories

from selfrep_sa import build_index, plan_cleanup


def dropped(plan, kind):
    return {
        record: row.action for row in plan.rows if row.kind == kind for _, record in row.edits.drops.tolist()
    }


def write(path, records):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join((r if isinstance(r, str) else json.dumps(r)) + "\n" for r in records))
    return path


def test_only_records_equal_in_every_field_but_their_key_are_duplicates(tmp_path):
    (text,) = stories(1)
    records = [
        {"id": 1, "text": text, "label": "yes", "votes": [1, 2]},
        {"id": 2, "text": text, "label": "no", "votes": [1, 2]},
        {"id": 3, "text": text, "label": "yes", "votes": [1, 2]},
        {"id": 4, "text": text, "label": "yes", "votes": [2, 1]},
        {"id": 5, "text": text, "label": "no", "votes": [1, 2]},
        {"id": 6, "text": text.upper(), "label": "yes", "votes": [1, 2]},
    ]
    for corpus in (records, write(tmp_path / "train.jsonl", records)):
        plan = plan_cleanup(corpus)
        assert dropped(plan, "duplicate") == {3: "cut", 5: "cut"}
        assert dropped(plan, "same-text") == {2: "review", 4: "review"}
        assert dropped(plan, "near-duplicate") == {6: "review"}
        assert next(r.reason for r in plan.rows if r.kind == "same-text").endswith("differs in label, votes")


def test_an_index_proves_a_duplicate_only_while_its_file_is_at_hand(tmp_path):
    path = write(tmp_path / "data/train.jsonl", [{"text": text} for text in stories(1) * 2])
    build_index(path, tmp_path / "index")
    assert dropped(plan_cleanup(tmp_path / "index"), "duplicate") == {2: "cut"}
    path.unlink()
    (row,) = plan_cleanup(tmp_path / "index").rows
    assert (row.kind, row.action) == ("same-text", "review") and "not at hand" in row.reason


def test_a_line_is_not_dropped_from_one_of_several_aligned_files(tmp_path):
    articles, summaries = stories(3), stories(3, sentences=1, seed=1)
    source = write(tmp_path / "train.source", [*articles, articles[0]])
    target = write(tmp_path / "train.target", [*summaries, summaries[0]])
    (row,) = plan_cleanup(target).rows
    assert row.action == "review" and "train.source has as many lines" in row.reason
    assert dropped(plan_cleanup([source, target]), "duplicate") == {4: "cut"}
    write(tmp_path / "labels.txt", "abcd")
    assert dropped(plan_cleanup([source, target]), "duplicate") == {4: "review"}


def test_thousands_of_copies_make_one_row_each_and_no_boilerplate():
    exact, near = stories(2, sentences=10)
    plan = plan_cleanup([exact] * 2000 + [f"{near} Number {n}" for n in range(1000)])
    assert [(row.kind, row.documents) for row in plan.rows] == [("duplicate", 1999), ("near-duplicate", 999)]


def test_a_test_item_is_found_inside_other_text():
    texts, items = stories(4), stories(2, sentences=2, seed=1)
    plan = plan_cleanup([texts[0], f"{texts[1]} {items[1]} {texts[2]}", items[1]], test=items)
    assert dropped(plan, "test-overlap") == {2: "review", 3: "review"}


def test_held_out_splits_are_test_sets_and_are_not_edited(tmp_path):
    texts = stories(8, lambda _: ADVERT)
    write(tmp_path / "train.jsonl", [{"text": text} for text in texts[:6]])
    write(tmp_path / "validation.jsonl", [{"text": text} for text in texts[5:]])
    plan = plan_cleanup(tmp_path)
    assert [Path(source.name).name for source in plan.sources] == ["train.jsonl"]
    assert [(row.kind, row.action, row.documents) for row in plan.rows] == [
        ("sentence", "cut", 6),
        ("test-overlap", "review", 1),
    ]


@pytest.mark.parametrize(
    ("name", "duplicates"), [("chat/glaive_toolcall_en_demo.json.zst", 35), ("chat/kto_en_demo.json.zst", 0)]
)
def test_real_chats_lose_only_their_duplicates(data, name, duplicates):
    plan = plan_cleanup(data / name)
    assert {row.kind for row in plan.rows if row.action == "cut"} <= {"duplicate"}
    assert plan.proposed["cut"].records_dropped == duplicates


def test_a_dropped_chat_is_shown_by_its_answer_and_not_its_system_prompt():
    turns = [
        ("system", "You are a kind and patient assistant."),
        ("user", "Rain?"),
        ("assistant", "No rain."),
    ]
    chat = {"messages": [{"role": role, "content": text} for role, text in turns]}
    assert [(row.kind, row.text) for row in plan_cleanup([chat, chat]).rows] == [("duplicate", "No rain.")]
