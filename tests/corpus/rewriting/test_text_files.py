"""Text formats. A writer must make the very file that is saved without the marks and dropped records."""

import bz2
import gzip
import json
import lzma

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rewrites import MARK, rewritten

from selfrep_sa.corpus import streams

WORDS = ["word", " ", "é", "中", "😀", '"', "\\", "/", ",", ";", "\u2028", MARK, MARK]
ODD_JSON = [
    "1.10",
    "1e400",
    "-0.0",
    "1" * 30,
    "NaN",
    '"\\u00E9\\/"',
    '[[ ],{"a":1,"a":2}]',
    "null",
    '"\\ud83d"',
]


def texts(*more):
    return st.lists(st.sampled_from([*WORDS, *more]), max_size=8).map(lambda words: "Some" + "".join(words))


def tables(row):
    """Rows, and whether each is dropped. The last row always stays."""
    rows = st.lists(st.tuples(row, st.booleans()), min_size=1, max_size=5)
    return st.tuples(rows, row).map(lambda made: [*made[0], (made[1], False)]).flatmap(st.permutations)


def check(folder, name, render, table, encode=str.encode, **reading):
    path = folder / name
    path.write_bytes(encode(render([(n, row) for n, (row, _) in enumerate(table)])))
    copy, _ = rewritten(path, [number for number, (_, goes) in enumerate(table, 1) if goes], **reading)
    expected = render([(n, row) for n, (row, goes) in enumerate(table) if not goes]).replace(MARK, "")
    assert copy.read_bytes() == encode(expected)


STRING_STYLES = [
    json.dumps,
    lambda text: json.dumps(text, ensure_ascii=False),
    lambda text: json.dumps(text).replace("/", "\\/").replace("u00e9", "u00E9"),
    lambda text: json.dumps(text, ensure_ascii=False).replace("\\t", "\t"),
]
JSON_ROWS = st.tuples(
    st.builds(lambda style, text: style(text), st.sampled_from(STRING_STYLES), texts("\n", "\t")),
    st.sampled_from(ODD_JSON),
)


def record(row):
    return f'{{"odd" :{row[1]},  "text": {row[0]} }}'


def chat(row):
    parts = f'[{{"type":"image","image":"a.png"}}, {{"type":"text", "text":{row[0]}}}]'
    turns = f'{{"role":"user","content":{parts}}},{{"content":{row[0]},"role":"assistant"}}'
    return f'{{"messages": [{turns}], "odd": {row[1]}}}'


def array(rows, inner=record):
    return "[\n  " + ",\n  ".join(inner(row) for _, row in rows) + "\n]"


def keyed(rows, inner=record):
    return "{" + ", ".join(f'"{n}":{inner(row)}' for n, row in rows) + "}"


def columns(container):
    return lambda rows: (
        f'{{"text": {container(rows, lambda r: r[0])}, "odd":{container(rows, lambda r: r[1])}}}'
    )


JSON_SHAPES = {
    "lines.jsonl": lambda rows: "".join(record(row) + "\r\n" for _, row in rows),
    "chat.jsonl": lambda rows: "\ufeff" + "".join(chat(row) + "\n" for _, row in rows),
    "array.json": lambda rows: f" {array(rows)}\n\n",
    "chat.json": lambda rows: array(rows, chat),
    "keyed.json": keyed,
    "wrapped.json": lambda rows: f'{{"version":1.10,"data" : {array(rows)},"note":"\\u00E9"}}',
    "wrapped-keyed.json": lambda rows: f'{{"version":1.10,"data":{keyed(rows)}}}\n',
    "columns.json": columns(array),
    "pandas.json": columns(keyed),
}


@pytest.mark.parametrize("name", JSON_SHAPES)
@settings(max_examples=15)
@given(tables(JSON_ROWS))
def test_json_keeps_its_digits_escapes_and_layout(tmp_path_factory, name, table):
    check(tmp_path_factory.mktemp("json"), name, JSON_SHAPES[name], table)


def cell(text, quoted):
    return '"' + text.replace('"', '""') + '"' if quoted or set(text) & set('",;\n\t') else text


@pytest.mark.parametrize(("separator", "end"), [(",", "\r\n"), (";", "\n"), ("\t", "\n")])
@settings(max_examples=20)
@given(tables(st.tuples(*[st.builds(cell, text, st.booleans()) for text in (st.just("007"), texts("\n"))])))
def test_csv_cells_keep_their_quotes(tmp_path_factory, separator, end, table):
    def render(rows):
        lines = [("", "", '"text"', "zip", "zip"), *((str(n), a, b, a, "") for n, (a, b) in rows)]
        return "".join(separator.join(line) + end for line in lines)

    check(tmp_path_factory.mktemp("csv"), "table.csv", render, table)


def test_a_bare_cell_that_would_start_with_a_quote_mark_is_quoted(tmp_path):
    (tmp_path / "a.csv").write_text(f'id,text\n1,{MARK}"Yes" he said\n')
    assert rewritten(tmp_path / "a.csv")[0].read_text() == 'id,text\n1,"""Yes"" he said"\n'


@pytest.mark.parametrize(
    ("encoding", "mark", "exact"),
    [
        ("utf-16", "\ufeff", "utf-16-be"),
        ("utf-16", "\ufeff", "utf-16-le"),
        ("utf-16-le", "", "utf-16-le"),
        ("utf-8-sig", "", "utf-8"),
        ("utf-8-sig", "\ufeff", "utf-8"),
        ("cp1251", "", "cp1251"),
        ("iso2022_jp", "", "iso2022_jp"),
    ],
)
def test_a_file_keeps_its_encoding_and_byte_order(tmp_path, encoding, mark, exact):
    table = [(f"Один{MARK} два", False), ("Три", True), (f"{MARK}Четыре", False)]

    def render(rows):
        return mark + "\r\n".join(row for _, row in rows)

    check(tmp_path, "lines.txt", render, table, lambda text: text.encode(exact), encoding=encoding)


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
@pytest.mark.parametrize("kept", [0, 150])
def test_compressed_files_of_many_blocks_or_none(tmp_path, monkeypatch, suffix, kept):
    monkeypatch.setattr(streams, "BATCH_BYTES", 1000)
    codec = {"gz": gzip, "bz2": bz2, "xz": lzma}.get(suffix)
    lines = [f"Line {number}{MARK} of many\n" for number in range(200)]
    data = "".join(lines).encode()
    (tmp_path / f"a.txt.{suffix}").write_bytes(codec.compress(data) if codec else pa.compress(data, "zstd"))
    copy, _ = rewritten(tmp_path / f"a.txt.{suffix}", range(kept + 1, 201))
    assert copy.stat().st_size
    written = codec.decompress(copy.read_bytes()) if codec else pa.input_stream(copy).read()
    assert written.decode() == "".join(lines[:kept]).replace(MARK, "")
