import json
import re

import pandas as pd
import pyarrow as pa
import pytest

from selfrep_sa import InputError
from selfrep_sa.corpus.sources import open_sources
from selfrep_sa.corpus.summaries import has_references, read_summaries

ASK = "When does the last ferry leave tonight?"
SAY = "It leaves the north pier at nine."
BAD = "No ferry has ever left this town."
GOLD = "The last one goes at nine sharp."
RULES = "Answer as the harbour office would."


def turn(role, content, **more):
    return {"role": role, "content": content, **more}


USER, ASSISTANT, WRONG = turn("user", ASK), turn("assistant", SAY), turn("assistant", BAD)
SHARE_GPT = [{"from": "human", "value": ASK}, {"from": "gpt", "value": SAY}]
PARTS = [{"type": "image_url", "image_url": {"url": "a b c d e"}}, {"type": "text", "text": ASK}]
THINKING = [{"type": "thinking", "thinking": GOLD}, {"type": "text", "text": SAY}]
CHOICES = {"choices": [{"index": 0, "message": ASSISTANT}]}
CALL = {"id": "c1", "type": "function", "function": {"name": "timetable", "arguments": '{"pier": "north"}'}}

# A record; its layout; its inputs; the other texts that a search reads. The only target is always SAY.
LAYOUTS = [
    ({"messages": [USER, ASSISTANT]}, "chat", [ASK], []),
    ([USER, ASSISTANT], "chat", [ASK], []),
    ({"conversations": SHARE_GPT, "system": RULES}, "chat", [RULES, ASK], []),
    ({"messages": [turn("user", PARTS), turn("assistant", [{"text": SAY}])]}, "chat", [ASK], []),
    (
        {
            "contents": [
                {"role": "user", "parts": [{"text": ASK}]},
                {"role": "model", "parts": [{"text": SAY}]},
            ]
        },
        "chat",
        [ASK],
        [],
    ),
    ({"prompt": ASK, "messages": [USER, ASSISTANT]}, "chat", [ASK], [ASK]),
    ({"messages": [USER, {**ASSISTANT, "reasoning_content": GOLD}], "answer": "9"}, "chat", [ASK], [GOLD]),
    ({"messages": json.dumps([USER, ASSISTANT])}, "chat", [ASK], []),
    ({"messages": str([USER, ASSISTANT])}, "chat", [ASK], []),
    ({"messages": {"role": ["user", "assistant"], "content": [ASK, SAY]}}, "chat", [ASK], []),
    ({"messages": [turn("user", PARTS), turn("assistant", THINKING)]}, "chat", [ASK], [GOLD]),
    (
        {"user": ASK, "assistant": SAY, "options": ["at nine", "at ten"]},
        "instruction",
        [ASK],
        ["at nine at ten"],
    ),
    ({"prompt": ASK, "predict": SAY, "label": GOLD}, "LLaMA-Factory", [ASK], [GOLD]),
    ({"summary": SAY, "user": "Ann Lee", "context": "local news"}, "table", [], []),
    ({"messages": [USER], "response": SAY}, "chat", [ASK], []),
    ({"prompt": [USER], "completion": [ASSISTANT]}, "chat", [ASK], []),
    ({"instruction": RULES, "input": ASK, "output": SAY}, "instruction", [RULES, ASK], []),
    ({"instruction": ASK, "output": SAY, "text": f"{ASK} {SAY}"}, "instruction", [ASK], [f"{ASK} {SAY}"]),
    ({"question": ASK, "context": RULES, "answer": SAY}, "instruction", [ASK, RULES], []),
    ({"question": ASK, "answer": GOLD, "prediction": SAY}, "instruction", [ASK], [GOLD]),
    ({"system_prompt": RULES, "question": ASK, "response": SAY}, "instruction", [RULES, ASK], []),
    ({"MR": ASK, "ref": SAY}, "instruction", [ASK], []),
    ({"prompt": ASK, "chosen": SAY, "rejected": BAD}, "preference", [ASK], [BAD]),
    (
        {"conversations": SHARE_GPT[:1], "chosen": SHARE_GPT[1], "rejected": {"from": "gpt", "value": BAD}},
        "preference",
        [ASK],
        [BAD],
    ),
    ({"prompt": [USER], "chosen": [ASSISTANT], "rejected": [WRONG]}, "preference", [ASK], [BAD]),
    (
        {"prompt": ASK, "chosen": [USER, ASSISTANT], "rejected": [USER, WRONG]},
        "preference",
        [ASK],
        [ASK, BAD, ASK],
    ),
    ({"custom_id": "r1", "response": {"status_code": 200, "body": CHOICES}}, "OpenAI batch", [], []),
    (
        {"custom_id": "r1", "result": {"message": turn("assistant", [{"type": "text", "text": SAY}])}},
        "Anthropic batch",
        [],
        [],
    ),
    ({"prompt": ASK, **CHOICES}, "chat completion", [ASK], []),
    ({"question_id": 1, "choices": [{"index": 0, "turns": [SAY]}]}, "MT-Bench", [], []),
    (
        {"doc": {"question": ASK, "answer": GOLD}, "target": GOLD, "filtered_resps": [SAY]},
        "lm-eval",
        [ASK],
        [GOLD, GOLD],
    ),
    (
        {"doc": {}, "arguments": {"gen_args_0": {"arg_0": ASK}}, "target": "9", "resps": [[SAY]]},
        "lm-eval",
        [ASK],
        [],
    ),
    (
        {"document": ASK, "summary": SAY, "system": "bart", "notes": {"editor": [RULES]}},
        "table",
        [ASK],
        [RULES],
    ),
]


def documents(corpus, **reading):
    return [each for source in open_sources(corpus, reading) for batch in source.batches() for each in batch]


def texts(corpus, wanted=lambda _: True, **reading):
    return [text for each in documents(corpus, **reading) if wanted(each) for text in each.texts if text]


def jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.mark.parametrize(("record", "name", "inputs", "others"), LAYOUTS, ids=range(len(LAYOUTS)))
def test_each_layout_needs_no_flags(tmp_path, record, name, inputs, others):
    corpora = [jsonl(tmp_path / "a.jsonl", [record] * 2), [record] * 2]
    if isinstance(record, dict):
        corpora.append(pa.Table.from_pylist([record] * 2))
    for corpus in corpora:
        outputs = read_summaries(corpus, reading={"id_field": "none"})
        assert (outputs.read.layout, list(outputs.documents.texts)) == (name, [SAY] * 2)
        assert (outputs.inputs and outputs.inputs[1]) == ("\n".join(inputs) or None)
        assert texts(corpus, lambda each: each.role == "target" and each.rejected is None) == [SAY] * 2
        assert sorted(texts(corpus)) == sorted([*inputs, SAY, *others] * 2)


def test_rejected_and_badly_rated_answers_are_marked():
    rated = [{"messages": [USER, ASSISTANT], "label": True}, {"messages": [USER, WRONG], "label": False}]
    for corpus in (rated, [{"prompt": ASK, "chosen": SAY, "rejected": BAD}]):
        marked = [each for each in documents(corpus) if each.rejected is not None]
        assert [
            text for each in marked for text, bad in zip(each.texts, each.rejected, strict=True) if bad
        ] == [BAD]
    assert list(read_summaries(rated).documents.texts) == [SAY, BAD]
    assert list(read_summaries(rated, prefer_reference=True).documents.texts) == [SAY, ""]


def test_the_input_of_a_turn_is_all_that_precedes_it():
    calling = turn("assistant", None, tool_calls=[CALL])
    long = {
        "system": RULES,
        "messages": [USER, calling, turn("tool", "21:00"), ASSISTANT, turn("user", "Thanks")],
    }
    outputs = read_summaries([long, {"messages": [USER]}, {"messages": [turn("user", "Hi"), WRONG]}])
    called = 'timetable {"pier": "north"}'
    assert list(outputs.documents.texts) == [called, SAY, "", BAD]
    assert list(outputs.inputs)[:2] == [f"{RULES}\n{ASK}", f"{RULES}\n{ASK}\n{called}\n21:00"]
    assert outputs.inputs[3] == "Hi"
    assert (outputs.documents.turns.tolist(), outputs.holders.tolist()) == ([2, 4, 0, 2], [0, 0, 1, 2])


def test_a_json_file_for_each_dialogue_is_one_record(tmp_path):
    (tmp_path / "1.json").write_text(json.dumps([USER, ASSISTANT, USER, ASSISTANT]))
    (tmp_path / "2.json").write_text(json.dumps({"system": RULES, "messages": [USER, WRONG]}, indent=1))
    assert [each.records.tolist() for each in documents(tmp_path / "1.json")] == [[1, 1], [1, 1]]
    outputs = read_summaries(tmp_path)
    assert (list(outputs.documents.texts), outputs.holders.tolist()) == ([SAY, SAY, BAD], [0, 0, 1])


def test_batch_results_are_paired_with_their_requests(tmp_path):
    requests = [{"custom_id": id, "body": {"messages": [turn("user", f"Ask {id}")]}} for id in "ab"]
    results = [
        {"id": "x", "custom_id": "b", "response": {"body": CHOICES}},
        {"custom_id": "a", "response": None},
    ]
    outputs = read_summaries(
        jsonl(tmp_path / "out.jsonl", results), inputs=jsonl(tmp_path / "in.jsonl", requests)
    )
    assert (list(outputs.documents.texts), list(outputs.inputs)) == ([SAY, ""], ["Ask b", "Ask a"])


def test_a_fairseq_log_is_put_in_order(tmp_path):
    example = "S-{0}\tin {0}\nT-{0}\tthe gold {0}\nH-{0}\t-0.4\tou@@ t {0}\nD-{0}\t-0.4\tout {0}\n"
    log = tmp_path / "generate-test.txt"
    log.write_text("2024 | INFO | loading\n" + example.format(1) + example.format(0) + "BLEU4 = 1\n")
    outputs = read_summaries(log)
    assert (list(outputs.documents.texts), list(outputs.inputs)) == (["out 0", "out 1"], ["in 0", "in 1"])
    assert has_references(log, {})
    assert read_summaries(log, prefer_reference=True).documents.texts[0] == "the gold 0"


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("choices.0.message.content", [SAY]),
        ("choices.1.message.content", [BAD]),
        ("choices.message.content", [SAY, BAD]),
    ],
)
def test_a_field_path_steps_through_lists(field, expected):
    record = {"choices": [{"message": ASSISTANT}, {"message": WRONG}]}
    for corpus in ([record], pa.Table.from_pylist([record])):
        assert list(read_summaries(corpus, reading={"field": field}).documents.texts) == expected


def test_naming_the_turns_keeps_their_roles():
    for field in ("messages", "messages.content"):
        outputs = read_summaries([{"messages": [USER, ASSISTANT]}], reading={"field": field})
        assert (list(outputs.documents.texts), list(outputs.inputs)) == ([SAY], [ASK])


@pytest.mark.parametrize(
    "name", ["ref", "answer", "response", "target", "context", "mr", "question", "input"]
)
def test_a_name_gives_no_role_to_a_code(name):
    (only,) = documents([{"text": SAY, name: "A-17"}])
    assert (only.field, only.role, list(only.metadata[name])) == ("text", "text", ["A-17"])


def test_short_fields_are_metadata_in_every_format(tmp_path):
    frame = pd.DataFrame(
        {"id": [1, 2], "text": SAY, "step": [1.0, None], "good": [True, False], "lang": "en"}
    )
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    for corpus in (frame, tmp_path / "a.parquet", tmp_path / "a.jsonl"):
        metadata = {name: list(values) for name, values in documents(corpus)[0].metadata.items()}
        assert metadata == {"step": ["1", ""], "good": ["true", "false"], "lang": ["en", "en"]}


def test_what_was_read_names_what_was_left_out():
    record = {"id": 1, "article": ASK, "summary": SAY, "comment": RULES}
    (source,) = open_sources([record])
    assert source.read.sentence() == "Read texts: input = article; target = summary; text = comment."
    assert (source.read.side_fields, source.read.id_field) == (("comment",), "id")
    assert read_summaries([record]).read.left_out == ("the field comment",)
    assert open_sources([record], {"field": "summary"})[0].read.left_out == ("the field comment",)


@pytest.mark.parametrize("record", [{"id": 1, "article": ASK}, {"instruction": RULES, "input": ASK}])
def test_inputs_are_not_scored_in_the_place_of_missing_outputs(record):
    with pytest.raises(InputError, match="has inputs, but no field of summaries"):
        read_summaries([record])


def test_a_short_response_to_a_conversation_is_its_target():
    assert list(read_summaries([{"messages": [USER], "response": "Nine"}]).documents.texts) == ["Nine"]


def test_log_likelihoods_are_not_generations():
    record = {"doc": {"question": ASK}, "target": GOLD, "filtered_resps": [["-1.2", "False"]]}
    with pytest.raises(InputError, match="is lm-eval output without generated text"):
        read_summaries([record])


def test_the_places_of_turns_that_are_stored_as_columns():
    record = {"messages": {"role": ["user", "assistant"], "content": [ASK, SAY]}}
    layout = open_sources([record])[0].parts[0].final_layout()
    assert layout.places(record)[1].pieces == ((("messages", "content", 1), SAY),)


def test_public_chat_sets(data):
    kto = documents(data / "chat/kto_en_demo.json.zst")
    assert {each.role: len(each) for each in kto} == {"input": 487, "target": 487}
    glaive = read_summaries(data / "chat/glaive_toolcall_en_demo.json.zst").documents
    assert sum(bool(re.search(r"I'm sorry, but I\b", text)) for text in glaive.texts) == 28
    assert len(read_summaries(data / "chat/dpo_en_demo.json.zst").documents) == 300
