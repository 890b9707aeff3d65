"""Fine-tuning and generating on conversations and instructions."""

import json
import shutil

import pytest

from selfrep_sa import InputError, Training, finetune, generate
from selfrep_sa.models.chats import Chat
from selfrep_sa.models.training_pairs import read_model_data

TEMPLATE = (
    "{% for m in messages %}{% if m.role == 'tool' %}{{ raise_exception('no tools') }}{% endif %}"
    "{{ m.role }}:{{ m.content }}{% for c in m.tool_calls or [] %}!{{ c.function.name }}{% endfor %}</s>"
    "{% endfor %}{% if add_generation_prompt %}assistant:{% endif %}"
)


def said(*contents):
    roles = ["user", "assistant"] * len(contents)
    return [{"role": role, "content": content} for role, content in zip(roles, contents, strict=False)]


@pytest.fixture
def chat_model(tiny, tmp_path):
    folder = shutil.copytree(tiny["chat"], tmp_path / "chat")
    (folder / "chat_template.jinja").write_text(TEMPLATE)
    return folder


def test_a_chat_model_learns_every_turn_from_what_precedes_it(chat_model, tmp_path):
    chats = [
        said("the cat", "the farm", "and", "the park"),
        said("the dog", "the shop", "a long way", "the owl"),
    ]
    records = [{"messages": messages} for messages in chats]
    done = finetune(chat_model, records, tmp_path / "tuned", Training(steps=120, learning_rate=0.015))
    assert (done.pairs, done.read.layout) == (4, "chat")
    assert [asked.messages for asked in read_model_data(records).pairs()[0][:2]] == [
        chats[0][:1],
        chats[0][:3],
    ]
    written = generate(done.path, [*records, {"messages": said("the dog")}], tmp_path / "out.jsonl")
    assert (
        written.summaries == ("the park", "the owl", "the shop") and written.settings["prompt"] == "{input}"
    )
    rows = [json.loads(line) for line in written.path.read_text().splitlines()]
    assert (rows[0]["input"], [row["reference"] for row in rows]) == (
        "the cat\nthe farm\nand",
        ["the park", "the owl", ""],
    )


def test_the_template_writes_tool_calls_and_a_long_chat_loses_its_start(chat_model):
    from selfrep_sa.models.summarizer import Summarizer

    summarizer = Summarizer.load(str(chat_model), instructed=True)
    chat = Chat([{"role": "system", "content": "be"}, *said("the cat " * 50, "the farm", "and")])
    call = {"role": "assistant", "content": "", "tool_calls": [{"function": {"name": "fox"}}]}
    (target,), _ = summarizer.encode_targets([chat], [call], 20)
    (prompt,), truncated = summarizer.encode([chat], 60)
    assert summarizer.tokenizer.decode(target) == "!fox</s>" and truncated == [True]
    assert summarizer.tokenizer.decode(prompt) == "system:be</s>user:and</s>assistant:"
    with pytest.raises(InputError, match="refuses a conversation with the roles tool"):
        summarizer.encode([Chat([{"role": "tool", "content": "7"}])], 60)


def test_an_instruction_is_not_summarized(tiny, tmp_path):
    records = [{"instruction": "Name an animal.", "input": "", "output": "the cat"}]
    assert generate(tiny["t5"], records, tmp_path / "out.jsonl").settings["prompt"] == "{input}"
    assert Chat(said("a", "b", "c")).transcript() == "User: a\nAssistant: b\nUser: c\nAssistant:"


@pytest.mark.parametrize(
    "records",
    [
        [{"prompt": "Name an animal.", "chosen": "the cat", "rejected": "the farm"}],
        [
            {"messages": said("Name an animal.", "the cat"), "label": True},
            {"messages": said("Name another.", "the farm"), "label": False},
        ],
    ],
)
def test_rejected_answers_are_not_learned(records):
    inputs, answers = read_model_data(records).pairs()
    assert [(a.text, b["content"]) for a, b in zip(inputs, answers, strict=True)] == [
        ("Name an animal.", "the cat")
    ]
