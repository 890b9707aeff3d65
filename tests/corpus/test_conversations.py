import json
from pathlib import Path

import pyarrow as pa
import pytest

from selfrep_sa.corpus.conversations import conversations
from selfrep_sa.corpus.sources import open_sources


def turn(role, content, **more):
    return {"role": role, "content": content, **more}


SYSTEM, USER, SAID = (
    turn("system", "Be very brief."),
    turn("user", "Any rain?"),
    turn("assistant", "None today."),
)
CALL = {"type": "function", "function": {"name": "weather", "arguments": {"day": "today"}}}
CALLING = turn("assistant", "", tool_calls=[CALL])
AS_JSON = {"name": "weather", "arguments": '{"day": "today"}'}
SHARE_GPT = [
    {"from": "human", "value": "Any rain?"},
    {"from": "function_call", "value": '{"name": "weather", "arguments": {"day": "today"}}'},
    {"from": "observation", "value": "dry"},
]


@pytest.mark.parametrize(
    ("record", "messages", "answers"),
    [
        ({"system": "Be very brief.", "messages": [USER, SAID]}, [SYSTEM, USER, SAID], [2]),
        ({"instruction": "Any rain?", "input": "", "output": "None today."}, [USER, SAID], [1]),
        ({"prompt": "Any rain?"}, [USER], []),
        ({"messages": [USER]}, [USER], []),
        ({"prompt": [USER, SAID, USER], "chosen": "None today.", "rejected": "No."}, [USER, SAID] * 2, [3]),
        ({"prompt": "Any rain?", "chosen": [USER, SAID], "rejected": [USER]}, [USER, SAID], [1]),
        (
            {"messages": [USER, turn("assistant", None, tool_calls=[{"function": AS_JSON}])]},
            [USER, CALLING],
            [1],
        ),
        ({"conversations": SHARE_GPT}, [USER, CALLING, turn("tool", "dry")], [1]),
        ({"messages": [turn("user", [{"type": "text", "text": "Any rain?"}])]}, [USER], []),
    ],
)
def test_every_layout_gives_chat_messages(record, messages, answers):
    for corpus in ([record], pa.Table.from_pylist([record])):
        (only,) = conversations(open_sources(corpus)[0])
        assert (only.record, only.messages, only.answers) == (1, messages, answers)


def test_tools_ids_and_labels():
    record = {
        "id": 7,
        "tools": '[{"name": "weather", "about": "The sky"}]',
        "messages": [USER, SAID],
        "label": False,
    }
    (only,) = conversations(open_sources([record])[0])
    assert (only.id, only.tools, only.rejected) == ("7", [{"name": "weather", "about": "The sky"}], True)
    assert only.messages == [USER, SAID]


def test_tools_stay_whole_in_a_file_that_arrow_would_parse(tmp_path, monkeypatch):
    monkeypatch.setattr("selfrep_sa.corpus.formats.table._ARROW_FROM_BYTES", 0)
    tools = [{"name": "weather", "about": "Tells of the sky"}]
    (tmp_path / "a.jsonl").write_text(json.dumps({"tools": tools, "messages": [USER, SAID]}) + "\n")
    assert [each.tools for each in conversations(open_sources(tmp_path / "a.jsonl")[0])] == [tools]


def test_parallel_files(tmp_path):
    (tmp_path / "a.source").write_text("First\nAny rain?\n")
    (tmp_path / "a.target").write_text("\nNone today.\n")
    assert list(conversations(open_sources(Path(tmp_path))[0]))[1].messages == [USER, SAID]
