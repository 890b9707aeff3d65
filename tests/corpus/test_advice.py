"""Each refusal that names an option is followed to the letter, and must then give the right summaries."""

import json
import re
import shlex

import pytest
from saved_forms import FORMS
from typer.testing import CliRunner

from selfrep_sa import InputError, score
from selfrep_sa.cli.main import app

ONE, TWO = "The café is shut for the week.", "The ferry is back in service today."
CHAT = [{"role": "user", "content": ONE}, {"role": "assistant", "content": TWO}]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


# The files, of which the first is scored; other arguments; a piece of advice that the error must give, with
# any name taken from its list; and the number of summaries once it is followed.
CASES = [
    ({"a.jsonl": lines({"summary": [ONE, TWO]})}, "", "--lists join", 1),
    ({"a.jsonl": lines({"summary": [ONE, TWO]})}, "", "--lists each", 2),
    ({"a.jsonl": lines({"first": ONE, "second": TWO})}, "", "--field 'second'", 1),
    ({"a.jsonl": lines({"article": ONE})}, "", "--field 'article'", 1),
    ({"a.jsonl": lines({"summary": ONE})}, "--field sumary", "--field 'summary'", 1),
    ({"a.jsonl": lines({"runs": [{"said": ONE}], "notes": [{"said": TWO}]})}, "", "--field 'runs.said'", 1),
    ({"a.jsonl": lines({"left": CHAT, "right": CHAT * 2})}, "", "--field 'right'", 2),
    (
        {"a.jsonl": lines({"messages": CHAT * 2, "prediction": "A new answer of five words."})},
        "",
        "--field 'prediction'",
        1,
    ),
    ({"a.jsonl": lines(*[{"text": ONE}] * 300, {"text": {"en": TWO}})}, "", "--field text.en", 1),
    ({"a.jsonl": lines({"summary": ONE, "model": "a"})}, "--by modle", "--by 'model'", 1),
    ({"a.csv": f"bbcid,summary,worker_id\n1,{ONE},w0\n1,{ONE},w1\n2,{TWO},w0\n"}, "", "--input-id bbcid", 3),
    ({"a.csv": f"Story ID,summary\n1,{ONE}\n1,{TWO}\n"}, "", "--input-id 'Story ID'", 2),
    ({"a.csv": f"id,summary\n1,{ONE}\n1,{TWO}\n"}, "", "--input-id none", 2),
    (
        {"a.csv": f"id,summary\n1,{ONE}\n2,{TWO}\n", "b.csv": "id,text\n2,a\n3,b\n"},
        "--inputs b.csv",
        "--id-field none",
        2,
    ),
    (
        {"a.txt": ONE, "b.jsonl": lines({"first": ONE, "second": TWO})},
        "--inputs b.jsonl",
        "--input-field 'first'",
        1,
    ),
    ({"a.csv": f"{ONE}\n{TWO}\n"}, "", "--format text", 2),
    ({"a.jsonl": f"{ONE}\n{TWO}\n"}, "", "--format text", 2),
    ({"a.json": f"{ONE}\n{TWO}\n"}, "", "--format text", 2),
    ({"set/a.en": f"{ONE}\n{TWO}\n"}, "", "--format text", 2),
    ({"a.txt": ONE.encode("cp1252")}, "", "--encoding cp1252", 1),
    ({"a.json": f'["{ONE}"]'.encode("cp1252")}, "", "--encoding cp1252", 1),
    ({"a.txt": ONE, "b.txt": ONE.encode("cp1252")}, "--inputs b.txt", "--encoding cp1252", 1),
    ({"a.txt": ONE, "b.txt": ONE.encode("utf-16")}, "--inputs b.txt", "--encoding utf-16", 1),
    ({"a.csv": f"id,summary\n1,{ONE}\n".encode("utf-16")}, "", "--encoding utf-16", 1),
    ({"a.txt": ONE.encode("utf-16-be")}, "", "--encoding utf-16-be", 1),
    ({"a.txt": ONE.encode("utf-32")}, "", "--encoding utf-32", 1),
    ({"a.txt": "大桥今天关闭。".encode("utf-16")}, "", "--encoding utf-16", 1),
    ({"set/test.txt": ONE, "set/validation.txt": TWO}, "", "--split test", 1),
    ({"set/test.txt": ONE, "set/validation.txt": TWO}, "", "--split all", 2),
]


def run(*arguments):
    return CliRunner().invoke(app, ["score", "--json", *arguments])


@pytest.mark.parametrize(("files", "others", "advice", "summaries"), CASES, ids=range(len(CASES)))
def test_advice_works_when_followed(tmp_path, monkeypatch, files, others, advice, summaries):
    monkeypatch.chdir(tmp_path)
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    scored, (flag, value) = next(iter(files)).partition("/")[0], advice.split(" ", 1)
    refusal = run(scored, *others.split()).exception
    assert isinstance(refusal, InputError)
    assert re.search(f"{flag}.*{re.escape(value)}", str(refusal))
    kept = [] if others.startswith(flag) else others.split()
    followed = run(scored, *kept, *shlex.split(advice))
    assert json.loads(followed.stdout)[0]["documents"] == summaries, followed.exception


def test_the_sheet_that_is_listed_can_be_named(tmp_path):
    FORMS["book.xlsx"](tmp_path / "a.xlsx", [{"summary": ONE}])
    with pytest.raises(InputError, match=r"--sheet.*'Data'"):
        score(tmp_path / "a.xlsx", sheet="data 2")
    assert score(tmp_path / "a.xlsx", sheet="Data").documents == 1


def test_long_conversations_can_be_scored_without_their_inputs(monkeypatch):
    monkeypatch.setattr("selfrep_sa.corpus.summaries.total_memory", lambda: 100_000)
    with pytest.raises(InputError, match="--input-field none"):
        score([{"messages": CHAT * 100}])
    assert score([{"messages": CHAT * 100}], input_field="none").documents == 100


def test_lists_of_unequal_length_are_called_by_their_arguments():
    with pytest.raises(InputError, match="`summaries` has 2 records but `inputs` has 1"):
        score([ONE, TWO], inputs=[ONE])
