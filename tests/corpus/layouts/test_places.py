"""Batches, read by Arrow or by Python, against the documents that a layout finds in one record at a time."""

import json
from functools import reduce
from operator import getitem

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfrep_sa.corpus.formats.json.json_spans import with_member_as_text
from selfrep_sa.corpus.layouts.arrow_turns import arrow_turn_groups
from selfrep_sa.corpus.layouts.cells import JOINER
from selfrep_sa.corpus.layouts.places import TextField
from selfrep_sa.corpus.layouts.turns import lists_tools, tool_text
from selfrep_sa.corpus.sources import open_sources

PROSE = "A sentence that is long enough."
text = st.sampled_from(["", "a", "Да, 是", PROSE, None])
part = st.fixed_dictionaries({"type": st.sampled_from(["text"] * 9 + ["image"]), "text": text})
call = st.fixed_dictionaries(
    {"id": text, "function": st.fixed_dictionaries({"arguments": text, "name": text})}
)
tool = st.fixed_dictionaries({"name": text}, optional={"about": text, "required": st.lists(text, max_size=2)})


@st.composite
def conversation_records(draw):
    in_parts = draw(st.booleans())
    message = st.fixed_dictionaries(
        {
            "role": st.sampled_from(["user", "assistant", "Assistant", "tool", "system", "Alice", None]),
            "content": st.lists(part, max_size=3) if in_parts else text,
        },
        optional={"tool_calls": st.lists(call, max_size=2), "name": st.sampled_from(["n"] * 19 + [PROSE])},
    )
    content = [{"type": "text", "text": PROSE}] if in_parts else PROSE
    asked, said = ({"role": role, "content": content} for role in ("user", "assistant"))
    first = draw(
        st.sampled_from(
            [
                {"messages": [asked, said], "label": True},
                {"prompt": [asked], "chosen": [said], "rejected": [said]},
                {"messages": [asked], "chosen": PROSE, "rejected": PROSE},
                {"messages": [asked], "chosen": said, "rejected": said},
            ]
        )
    )
    kinds = {list: st.lists(message, max_size=4), dict: message, str: text, bool: st.booleans()}
    record = {key: kinds[type(value)] for key, value in first.items()} | {"tools": st.lists(tool, max_size=2)}
    first = {**first, "tools": [{"name": "find", "about": PROSE}]}
    return [first, *draw(st.lists(st.fixed_dictionaries(record), max_size=4))]


def in_batches(source):
    found = []
    for each in (documents for batch in source.batches() for documents in batch):
        for row, string in enumerate(each.texts):
            turn = 0 if each.turns is None else int(each.turns[row])
            rejected = each.rejected is not None and bool(each.rejected[row])
            found.append((int(each.records[row]), each.field, each.role, turn, string, rejected, each.side))
    return sorted(each for each in found if each[4])


@settings(max_examples=60)
@given(conversation_records())
def test_batches_equal_the_places_in_each_record(tmp_path_factory, records):
    path = tmp_path_factory.getbasetemp() / "conversations.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("selfrep_sa.corpus.formats.table._ARROW_FROM_BYTES", 0)
        patch.setattr("selfrep_sa.corpus.formats.memory.SAMPLE_RECORDS", 1)
        for corpus in (path, records):
            (source,) = open_sources(corpus)
            layout, expected = source.parts[0].final_layout(), []
            for number, record in enumerate(records, 1):
                for place in layout.places(record):
                    assert place.field == "tools" or place.text == JOINER.join(s for _, s in place.pieces)
                    for steps, string in place.pieces:
                        assert (reduce(getitem, steps, record) or "") == string or not string
                    if place.text:
                        expected.append((number, *place[:3], place.text, place.rejected, place.side))
            assert in_batches(source) == sorted(expected)


strings = st.text('a "\\:[{]}é\n', max_size=4) | st.just("tools")
values = st.recursive(
    strings | st.none() | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(strings, inner, max_size=3),
    max_leaves=6,
)


@given(
    st.lists(
        st.dictionaries(
            strings, values | st.lists(st.dictionaries(strings, values, max_size=2), max_size=2), max_size=3
        ),
        max_size=2,
    ),
    st.booleans(),
)
def test_tools_are_joined_in_the_text_as_they_are_in_python(records, compact):
    separators = (",", ":") if compact else (" , ", " : ")
    lines = "".join(
        json.dumps(record, separators=separators, ensure_ascii=compact) + "\n" for record in records
    )
    data = np.frombuffer(lines.encode(), np.uint8)
    joined = with_member_as_text(data, "tools").tobytes()
    for line, record in zip(joined.splitlines(), records, strict=True):
        if record.get("tools") == [] or lists_tools(record.get("tools")):
            record["tools"] = tool_text(record["tools"])
        assert json.loads(line) == record
    assert len(with_member_as_text(data[: len(lines) // 2], "tools")) <= len(lines) // 2


def test_usual_conversations_are_not_read_turn_by_turn():
    call = {"id": "1", "function": {"name": "find", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": [{"type": "text", "text": "a"}]},
        {"role": "assistant", "tool_calls": [call]},
    ]
    groups = arrow_turn_groups(
        TextField(("m",), "target", turns="chat"), pa.array([messages]), np.zeros(1, int)
    )
    assert [(name, role, list(texts)) for name, role, _, texts, *_ in groups] == [
        ("m.content", "input", ["a"]),
        ("m.tool_calls", "target", ["find {}"]),
    ]
