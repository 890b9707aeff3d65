"""Large files are cut into blocks, most of which Arrow parses. That must change no text and no error."""

import csv
import io
import json
import re

import numpy as np
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfrep_sa import InputError
from selfrep_sa.corpus import streams
from selfrep_sa.corpus.formats import delimited, table
from selfrep_sa.corpus.formats.json import json_file
from selfrep_sa.corpus.formats.json.array_blocks import ArrayBlock
from selfrep_sa.corpus.formats.json.json_spans import find_commas
from selfrep_sa.corpus.sources import open_sources

cells = st.text('ab é,;\t"\r\n', max_size=6)
values = st.recursive(
    st.text('aé,"\\[]{} ', max_size=5) | st.none() | st.integers(0, 9),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "},"]), inner),
    max_leaves=4,
)


def outcome(path):
    try:
        return [
            (documents.field, *each)
            for batch in open_sources(path, {"field": "text", "lists": "join"})[0].batches()
            for documents in batch
            for each in zip(documents.records.tolist(), documents.ids, documents.texts, strict=True)
        ]
    except InputError as error:
        return str(error)


def damaged(data, text, start, insertions):
    """The text's bytes, with up to one place after `start` changed."""
    content = text.encode()
    at = data.draw(st.integers(min(start, len(content)), len(content)))
    insertion = data.draw(st.sampled_from([b"", b"", b"\xff", *insertions]))
    return content[:at] + insertion + content[at + data.draw(st.sampled_from([0, 0, 1])) :]


@given(st.lists(st.tuples(cells, cells) | st.just(("id", "text")), max_size=12), st.data())
def test_csv_in_blocks_equals_pythons_parser(tmp_path_factory, rows, data):
    separator, ending = data.draw(st.sampled_from(",;\t")), data.draw(st.sampled_from(["\n", "\r\n"]))
    quoting, text = data.draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])), io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerows([*[["A title"]] * data.draw(st.integers(0, 1)), ["id", "text"], *[["1", "first"]] * 3])
    start = len(text.getvalue())
    writer.writerows(rows)
    path = tmp_path_factory.getbasetemp() / "blocks.csv"
    path.write_bytes(damaged(data, text.getvalue(), start, [b'"', b"\n", b"\0", b",", "\ufeff".encode()]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "BATCH_BYTES", start + data.draw(st.integers(0, 9)))
        by_python = outcome(path)
        patch.setattr(table, "_ARROW_FROM_BYTES", 0)
        in_blocks = outcome(path)
    # Rows are parsed a batch before their widths are checked, so of two faults either may be met first.
    two_faults = isinstance(by_python, str) and "cells under a header" in in_blocks
    # Python counts a lone CR as a line, and the blocks do not.
    if re.search(b"\r(?!\n)", path.read_bytes()):
        in_blocks, by_python = (re.sub(r"line \d+", "", str(each)) for each in (in_blocks, by_python))
    assert in_blocks == by_python or two_faults


@given(st.lists(values, max_size=8), st.sampled_from([None, 2]), st.data())
def test_a_json_array_in_blocks_equals_the_scanner(tmp_path_factory, texts, indent, data):
    records = [{"id": "r", "text": text} for text in ["first", *texts]]
    text = "\n " + json.dumps(records, indent=indent, ensure_ascii=False) + "\n"
    path = tmp_path_factory.getbasetemp() / "blocks.json"
    path.write_bytes(damaged(data, text, text.index("}") + 2, [b'"', b",", b"]", b"}", b"{}", b"\n"]))
    by_scanner = outcome(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "BATCH_BYTES", data.draw(st.integers(12, 99)))
        patch.setattr(table, "_ARROW_FROM_BYTES", 0)
        patch.setattr(json_file, "SAMPLE_RECORDS", 1)
        assert outcome(path) == by_scanner


@given(st.lists(values, min_size=1, max_size=6))
def test_commas_equal_brute_force(items):
    texts = [json.dumps(item) for item in items]
    commas, has_only_objects = find_commas(f"[{','.join(texts)}],".encode())
    assert commas.tolist() == [1 + len(",".join(texts[:count])) for count in range(1, len(texts))]
    assert has_only_objects == all(isinstance(item, dict) for item in items[:-1])


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.json"])
def test_python_parses_only_an_end_of_an_ordinary_file(tmp_path, monkeypatch, name):
    records = [{"id": str(k), "text": f'Line {k},\n\t\t"quoted".'} for k in range(400)]
    with (tmp_path / name).open("w", newline="") as file:
        if name == "a.json":
            json.dump(records, file, indent=1)
        else:
            writer = csv.writer(file, delimiter="," if name == "a.csv" else "\t")
            writer.writerows([records[0], *map(dict.values, records)])
    monkeypatch.setattr(streams, "BATCH_BYTES", 500)
    monkeypatch.setattr(table, "_ARROW_FROM_BYTES", 0)
    kind, method = (ArrayBlock, "rows") if name == "a.json" else (delimited, "_text_lines")
    calls, parse = [], getattr(kind, method)
    monkeypatch.setattr(kind, method, lambda *arguments: calls.append(1) or parse(*arguments))
    assert [text for *_, text in outcome(tmp_path / name)] == [record["text"] for record in records]
    assert len(calls) <= 2


def test_rows_that_stray_quotes_join_far_down_a_tsv_file_are_refused(tmp_path, monkeypatch):
    rows = [f"{k}\tA plain row." for k in range(100)]
    rows[80:82] = ['80\t"It opens here.', '81\tIt closes here."']
    (tmp_path / "a.tsv").write_text("\n".join(["id\ttext", *rows, ""]))
    monkeypatch.setattr(streams, "BATCH_BYTES", 300)
    monkeypatch.setattr(table, "_ARROW_FROM_BYTES", 0)
    assert "it would take in the rows up to line 83" in outcome(tmp_path / "a.tsv")


@given(st.lists(st.tuples(cells, cells), max_size=12), st.sets(st.integers(1, 12)), st.data())
def test_chosen_csv_rows_equal_brute_force(tmp_path_factory, rows, wanted, data):
    def quoted(cell):
        return '"' + cell.replace('"', '""') + '"' if re.search('^ *"|[,\r\n]', cell) else cell

    endings = st.sampled_from(["\n", "\n", "\r\n", "\r"])
    texts = [",".join(map(quoted, row)) + data.draw(endings) for row in rows]
    path = tmp_path_factory.getbasetemp() / "chosen.csv"
    path.write_bytes("".join(["A title\nid,text\n1,a\n2,b\n", *texts]).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "BATCH_BYTES", data.draw(st.integers(24, 30)))
        opened = delimited.DelimitedTable(streams.Stream("chosen.csv", path), ",", {})
        pieces = list(opened.pieces(np.array(sorted(wanted), np.int64) + 2))
    chosen = [(k + 2, texts[k - 1], list(rows[k - 1])) for k in sorted(wanted) if k <= len(rows)]
    assert [piece for piece in pieces if isinstance(piece, tuple)] == chosen
    assert b"".join(p.text.encode() if isinstance(p, tuple) else p for p in pieces) == path.read_bytes()


@pytest.mark.parametrize("group_rows", [1, 7, 1000])
def test_row_groups_of_any_size_are_read_in_order(tmp_path, monkeypatch, group_rows):
    columns = {"id": [str(k) for k in range(400)], "text": [f"Text number {k}." for k in range(400)]}
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "a.parquet", row_group_size=group_rows)
    monkeypatch.setattr(streams, "BATCH_BYTES", 500)
    expected = [("text", k, *row) for k, row in enumerate(zip(*columns.values(), strict=True), 1)]
    assert outcome(tmp_path / "a.parquet") == expected
