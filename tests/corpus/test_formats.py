import gzip
import json
import pickle
import random
import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import polars
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from saved_forms import FORMS, save

from selfrep_sa import InputError
from selfrep_sa.corpus import streams
from selfrep_sa.corpus.formats.json import json_file as jsontree
from selfrep_sa.corpus.sources import open_sources

RECORDS = [
    {"id": "a", "article": 'She said, "no"; then\nshe left the room at once.', "summary": "She left."},
    {"id": "b", "article": "Первая строка\u2028вторая\tстрока 👩‍🎨", "summary": None},
    {"id": "c", "article": "第三条记录。", "summary": "=1+1, e\u0301"},
    {"id": "d", "article": "The last of them.", "summary": "Last."},
]


def read(corpus, **reading):
    """The (record, text) pairs of each role."""
    found = {}
    for source in open_sources(corpus, reading):
        for batch in source.batches():
            for documents in batch:
                pairs = zip(documents.records.tolist(), documents.texts, strict=True)
                found.setdefault(documents.role, []).extend(pairs)
    return found


def texts(corpus, role, **reading):
    return [text for _, text in read(corpus, **reading)[role]]


@pytest.fixture(params=["one block", "tiny blocks"])
def blocks(request, monkeypatch):
    if request.param == "tiny blocks":
        monkeypatch.setattr(streams, "BATCH_BYTES", 256)
        monkeypatch.setattr("selfrep_sa.corpus.formats.table._ARROW_FROM_BYTES", 0)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_documents(tmp_path, form, blocks):
    (source,) = pickle.loads(pickle.dumps(open_sources(save(tmp_path, form, RECORDS))))
    rows = [
        row
        for inputs, targets in source.batches()
        for row in zip(targets.ids, inputs.texts, targets.texts, strict=True)
    ]
    assert rows == [(r["id"], r["article"], r["summary"] or "") for r in RECORDS]
    assert source.paths == [tmp_path / form] and source.size == (tmp_path / form).stat().st_size


@given(st.lists(st.text("a é\u2028\x85\r\x0c", max_size=9).map(lambda line: line.rstrip("\r"))), st.data())
def test_lines_equal_a_plain_split(tmp_path_factory, lines, data):
    lines = ["a", *lines]
    path = tmp_path_factory.getbasetemp() / "lines.txt"
    ends = [data.draw(st.sampled_from(["\n", "\r\n"])) for _ in lines]
    ends[-1] *= not lines[-1] or data.draw(st.booleans())
    path.write_bytes("".join(map(str.__add__, lines, ends)).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "BATCH_BYTES", data.draw(st.integers(3, 20)))
        assert read(path) == {"text": list(enumerate(lines, 1))}


@given(
    st.lists(st.one_of(st.text(st.characters()), st.none(), st.integers(), st.lists(st.text(), max_size=3)))
)
def test_every_json_parser_agrees(tmp_path_factory, values):
    path = tmp_path_factory.getbasetemp() / "values.jsonl"
    path.write_text("".join(json.dumps({"text": value}) + "\n" for value in ["first", *values]))
    by_python = read(path, lists="each")
    array = path.with_suffix(".json")
    array.write_text(
        json.dumps([{"text": value, "note": {"a": "},"}, "n": 1} for value in ["first", *values]])
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "BATCH_BYTES", 40)
        patch.setattr("selfrep_sa.corpus.formats.table._ARROW_FROM_BYTES", 0)
        patch.setattr(jsontree, "SAMPLE_RECORDS", 1)
        assert read(path, lists="each") == read(array, lists="each") == by_python


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", "one\rtwo\r", [(1, "one"), (2, "two")]),
        ("a.jsonl", '{"text": "a"}\n\n{"text": 12}\n{}\n', [(1, "a"), (3, "12"), (4, "")]),
        ("a.jsonl", '"a"\n"b"\n', [(1, "a"), (2, "b")]),
        ("a.json", '["a", null]', [(1, "a"), (2, "")]),
        ("a.json", '{"doc1": "a", "doc2": "b"}', [(1, "a"), (2, "b")]),
        ("a.json", '{"text": "a", "year": 1}', [(1, "a")]),
        ("a.csv", "id,text\n1,a\n\n3,b\n,\n5,c\n,\n,\n", [(1, "a"), (3, "b"), (4, ""), (5, "c")]),
        ("a.csv", "id, text\n1, a\n", [(1, "a")]),
        ("a.csv", "text\na, b\n\nc\n", [(1, "a, b"), (2, ""), (3, "c")]),
        ("a.csv", 'id, text\n1, "a, b"\n', [(1, "a, b")]),
        ("a.tsv", 'id\ttext\n1\t"Yes," she said\n', [(1, '"Yes," she said')]),
        ("a.tsv", 'id\ttext\n1\t"No\n2\tb\n3\t12"\n', [(1, '"No'), (2, "b"), (3, '12"')]),
        ("a.tsv", 'id\ttext\n1\t"No\n2\tb\n3\tc\n', [(1, '"No'), (2, "b"), (3, "c")]),
        ("a.tsv", 'id\ttext\n1\t"a\nb"\n', [(1, "a\nb")]),
        ("a.csv", ',,text\n1,a,"x, y"\n1,b,z\n', [(1, "x, y"), (2, "z")]),
        ("a.json", '{"text": ["a", "b"], "more": [{"n": 1}, 2]}', [(1, "a"), (2, "b")]),
        ("a.csv", f'id,text\n1,"{"x" * 5_000_000}"\n', [(1, "x" * 5_000_000)]),
    ],
    ids=range(17),
)
def test_record_numbers_and_odd_cells(tmp_path, name, content, expected):
    (tmp_path / name).write_bytes(content.encode())
    assert read(tmp_path / name) == {"text": expected}


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl", "a.json", "a.csv"])
def test_an_empty_file_has_no_documents(tmp_path, name):
    (tmp_path / name).touch()
    assert read(tmp_path / name) == {}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"fine\ncaf\xe9\n", "a.txt, line 2: byte 0xE9 is not UTF-8; save"),
        ("a.txt", "some text\n".encode("utf-16"), "UTF-16"),
        ("a.txt.gz", gzip.compress(b"text\n" * 99)[:-9], "cut short"),
        ("a.txt.zst", b"not zstd", "cut short"),
        ("a.jsonl", b'{"text": "a"}\n{"text": "b', "line 2: not valid JSON"),
        ("a.jsonl", b'{"text": "a"}\n[1]\n', "line 2: not an object"),
        ("a.jsonl", b'{"text": "a"}\n{"text": {"en": "b"}}\n', "record 2: 'text' holds an object"),
        ("a.jsonl", b'{"summary": ["a", "b"]}\n', "record 1: .* --lists join"),
        ("a.json", b'[{"text": "a"}, {"text": ', "record 2: not valid JSON"),
        ("a.json", b'{"train": [{"text": "a"}], "test": [{"text": "b"}]}', "several lists .*train, test"),
        ("a.csv", b'id,text\n1,a\n2,"never closed\n3,c\n', "from line 3: a quoted cell"),
        ("a.csv", b"id,text\n1,a\n2,b,c\n3,d\n", "record 2: 3 cells under a header of 2"),
        ("a.csv", b"text,text\na,b\n", "several columns named"),
        ("a.csv", b"This is already the first of the summaries.\nAnd the second.\n", "no header row"),
        ("a.parquet", b"PAR1 and no more", "cut short"),
        ("a.xlsx", b"PK", "cut short"),
        ("a.xls", b"", "save it as"),
    ],
    ids=range(17),
)
def test_damage_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


@pytest.mark.parametrize("form", FORMS)
def test_random_damage_never_crashes(tmp_path, form):
    path = save(tmp_path, form, RECORDS)
    whole, rng, refused = path.read_bytes(), random.Random(form), 0
    for _ in range(30):
        at = rng.randrange(len(whole))
        path.write_bytes(whole[:at] + rng.choice([b"", rng.randbytes(2) + whole[at + 2 :], whole[at + 9 :]]))
        try:
            assert all(isinstance(text, str) for pairs in read(path).values() for _, text in pairs)
        except InputError as error:
            assert form in str(error)
            refused += 1
    assert refused


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32", "gb18030", "utf-8-sig"])
@pytest.mark.parametrize("form", ["plain.jsonl", "array.json", "plain.csv", "tabs.txt"])
def test_other_encodings(tmp_path, form, encoding, blocks):
    path = save(tmp_path, form, RECORDS)
    expected = read(path)
    assert read(path, encoding=encoding) == expected
    path.write_bytes(path.read_bytes().decode().encode(encoding))
    assert read(path, encoding=encoding) == expected


def test_zstd_frames_end_to_end(tmp_path, blocks):
    frames = [pa.compress(b"%d\n" % n * 300, "zstd", asbytes=True) for n in range(40)]
    (tmp_path / "a.zst").write_bytes(b"".join(frames))
    assert texts(tmp_path / "a.zst", "text") == [str(n) for n in range(40) for _ in range(300)]


def test_zstd_with_a_long_window(tmp_path):
    zstd = pytest.importorskip("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
    frame = bytearray(zstd.ZstdCompressor().compress(b"a line\n", zstd.ZstdCompressor.FLUSH_BLOCK))
    frame[5] = (31 - 10) << 3  # The header's window size, as `zstd --long=31` writes it.
    (tmp_path / "a.zst").write_bytes(frame + b"\x01\x00\x00")
    with pytest.raises(zstd.ZstdError, match="too much memory"):
        zstd.decompress((tmp_path / "a.zst").read_bytes())
    assert read(tmp_path / "a.zst") == {"text": [(1, "a line")]}


def test_a_record_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "BATCH_BYTES", 10)
    monkeypatch.setattr(streams, "MAX_RECORD_BYTES", 100)
    (tmp_path / "a.txt").write_text("short\n" + "x" * 200)
    with pytest.raises(InputError, match="record 2: over the limit"):
        read(tmp_path / "a.txt")


@pytest.mark.parametrize(
    "make",
    [
        list,
        iter,
        pd.Series,
        lambda values: pd.Series(values, dtype="string"),
        lambda values: np.array(values, object),
        lambda values: pd.DataFrame({"Text": values, "n": range(3)}),
        lambda values: pa.chunked_array([values[:1], values[1:]]),
        lambda values: pa.table({"text": pa.array(["x", *values], pa.large_string())}).slice(1),
        lambda values: {"text": values},
        lambda values: polars.Series(values),
        lambda values: polars.DataFrame(
            {"text": values, "kind": polars.Series([*"aba"], dtype=polars.Categorical)}
        ),
        lambda values: polars.LazyFrame({"text": values}),
        lambda values: duckdb.sql("select unnest(?) as text, date '9999-12-31' + 9 as day", params=[values]),
        lambda values: pa.table({"text": values}).to_reader(),
        lambda values: dict(enumerate(values)),
        lambda values: [{"text": value} for value in values],
    ],
)
def test_data_in_memory(make):
    (source,) = pickle.loads(pickle.dumps(open_sources(make(["один", None, "three"]))))
    assert [list(batch[0].texts) for batch in source.batches()] == [["один", "", "three"]]
    assert (source.paths, source.size) == ([], 0)


@pytest.mark.parametrize("form", ["plain.jsonl", "array.json", "plain.csv"])
def test_standard_input_is_recognised_without_arrow_or_pandas(tmp_path, form):
    script = (
        "import sys; from selfrep_sa.corpus.summaries import read_summaries as read;"
        "print(read('-').documents.texts[0], read(['a']).name, {'pyarrow', 'pandas'} & {*sys.modules})"
    )
    piped = save(tmp_path, form, RECORDS).read_bytes()
    done = subprocess.run([sys.executable, "-c", script], input=piped, capture_output=True, check=True)
    assert done.stdout.split() == b"She left. texts set()".split()
