import json
from pathlib import Path

import pytest
from saved_forms import FORMS

from selfrep_sa import InputError
from selfrep_sa.corpus import streams
from selfrep_sa.corpus.options import for_other_files
from selfrep_sa.corpus.sources import absolute_arguments, open_sources

PROSE = "A sentence that is long enough to be prose."


@pytest.fixture(autouse=True)
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
        return Path(name)

    return write


def documents(corpus, **reading):
    return [each for source in open_sources(corpus, reading) for batch in source.batches() for each in batch]


@pytest.mark.parametrize(
    ("names", "reading", "expected"),
    [
        ("id text title", {}, "text:text title:text"),
        ("text summary", {}, "text:input summary:target"),
        ("Article Highlights", {}, "Article:input Highlights:target"),
        ("input_text target_text", {}, "input_text:input target_text:target"),
        ("input generated reference", {}, "input:input generated:target reference:text"),
        ("url title article", {}, "article:input title:text"),
        ("article document summary", {}, "article:input document:input summary:target"),
        ("dialogue note", {}, "dialogue:input note:text"),
        ("first second", {}, "first:text second:text"),
        ("whatever", {}, "whatever:text"),
        ("dialogue note", {"field": "NOTE"}, "dialogue:input note:target"),
        ("dialogue note", {"field": ["other", "note"]}, "dialogue:input note:target"),
        ("article summary", {"field": "article"}, "article:input"),
        ("article summary", {"input_field": "none"}, "summary:target"),
        ("paper text", {"input_field": "paper"}, "paper:input text:target"),
        ("article summary", for_other_files({"field": "mine"}), "article:input summary:target"),
    ],
)
def test_fields_and_roles(names, reading, expected):
    found = documents([dict.fromkeys(names.split(), PROSE)], **reading)
    assert " ".join(f"{each.field}:{each.role}" for each in found) == expected


def test_labels_are_not_texts():
    (only,) = documents([{"text": PROSE, "source": "Reuters", "target": 1, "summary_length": "12"}])
    assert (only.field, only.role) == ("text", "text")
    assert [each.field for each in documents([{"summary": PROSE, "source": "cnn"}])] == ["summary"]


@pytest.mark.parametrize(
    ("names", "reading"),
    [
        ("summary abstract", {}),
        ("bart_summary reference", {}),
        ("text", {"field": "txet"}),
        ("text", {"id_field": "key"}),
    ],
)
def test_doubt_lists_the_fields(names, reading):
    with pytest.raises(InputError, match=f"name one with --.*{', '.join(map(repr, names.split()))}"):
        documents([dict.fromkeys(names.split(), PROSE)], **reading)


def test_lists_are_joined_or_taken_each():
    records = [{"id": 7, "source": ["a", "b"], "target": ["c", "d"]}, {"id": 8, "source": [], "target": []}]
    inputs, targets = documents(records, lists="each")
    assert (list(inputs.texts), list(targets.texts)) == (["a b", ""], ["c", "d", ""])
    assert (targets.records.tolist(), list(targets.ids)) == ([1, 1, 2], ["7", "7", "8"])
    assert list(documents(records, lists="join")[1].texts) == ["c d", ""]


@pytest.mark.parametrize(("first", "second"), [("t.source", "t.target"), ("input=a.txt", "target=b.txt")])
def test_parallel_files_stay_in_step(write, monkeypatch, first, second):
    monkeypatch.setattr(streams, "BATCH_BYTES", 30)
    write(first.split("=")[-1], "".join(f"the input number {n}\n" for n in range(40)))
    targets = write(second.split("=")[-1], "".join(f"{n}\n" for n in range(40)) + "\n")
    (source,) = open_sources([Path(second), Path(first)])
    pairs = [pair for a, b in source.batches() for pair in zip(a.texts, b.texts, strict=True)]
    assert pairs == [(f"the input number {n}", str(n)) for n in range(40)]
    targets.write_text("only\ntwo\n")
    with pytest.raises(InputError, match=r"has 40 records but .* has 2 records"):
        list(source.batches())


def test_parallel_tables_in_different_orders_are_refused(write):
    write("a.csv", "id,text\n1,a\n2,b\n")
    write("b.csv", "id,text\n2,b\n1,a\n")
    with pytest.raises(InputError, match="has the id '1'"):
        documents([Path("input=a.csv"), Path("target=b.csv")])


def test_a_folder_of_documents(write, caplog):
    for number in (10, 2, 1):
        write(f"docs/story{number}.txt", f"Title {number}\nBody")
    write("docs/.hidden.txt", "no")
    write("docs/README.md", "no")
    write("docs/logo.png", "no")
    write("docs/index/selfrep-index.json", "{}")
    (found,) = documents("docs")
    assert list(found.ids) == ["story1", "story2", "story10"] and found.texts[2] == "Title 10\nBody"
    assert "logo.png" in caplog.text
    Path("docs/logo.png").unlink()
    assert sum(map(len, documents("docs", format="text"))) == 6


def test_a_folder_of_shards(write):
    for number in range(2):
        write(f"shards/{number}.txt", "line\n" * 5)
    assert [(each.file, len(each)) for each in documents("shards")] == [
        ("shards/0.txt", 5),
        ("shards/1.txt", 5),
    ]
    assert len(documents("shards", format="document")[0]) == 2


def test_a_saved_dataset(write):
    write("set/dataset_dict.json", "{}")
    write("set/train/dataset_info.json", "{}")
    write("set/train/state.json", json.dumps({"_data_files": [{"filename": "data-0.arrow"}]}))
    FORMS["stream.arrow"](Path("set/train/data-0.arrow"), [{"text": "kept"}])
    FORMS["stream.arrow"](Path("set/train/cache-1.arrow"), [{"text": "stale"}])
    assert [list(each.texts) for each in documents("set")] == [["kept"]]


def test_absolute_arguments(tmp_path):
    given = [Path("input=a.txt"), Path("target=s3://bucket/b.txt"), Path("*.csv")]
    assert absolute_arguments(given) == (
        f"input={tmp_path}/a.txt",
        "target=s3://bucket/b.txt",
        f"{tmp_path}/*.csv",
    )
    assert absolute_arguments(["a text"]) == absolute_arguments({"text": ["a"]}) == ()


def test_mistaken_arguments(write):
    path = write("a.txt", "text\n")
    Path("empty").mkdir()
    for corpus, message in [
        (["a.txt"], "pass pathlib.Path"),
        ("b.txt", "no such file"),
        ("some words of a summary " * 30, "put them in a list"),
        ([path, path], "given twice"),
        ("empty", "has no text"),
        (12, "expected a path"),
    ]:
        with pytest.raises(InputError, match=message):
            open_sources(corpus)
    with pytest.raises(TypeError, match="feild"):
        open_sources(path, {"feild": "text"})
