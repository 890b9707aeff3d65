import json

import pandas as pd
import pytest

from selfrep_sa import InputError
from selfrep_sa.corpus import streams
from selfrep_sa.corpus.sources import open_sources
from selfrep_sa.corpus.summaries import read_summaries

LATE = "Only a late record says this sentence."
EARLY = [{"text": f"n {number}", "note": "", "meta": {"lang": "en"}} for number in range(400)]


@pytest.fixture(params=["a.jsonl", "a.json"])
def save(request, tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "BATCH_BYTES", 2000)
    monkeypatch.setattr("selfrep_sa.corpus.formats.table._ARROW_FROM_BYTES", 0)

    def save(records):
        lines = "".join(json.dumps(record) + "\n" for record in records)
        (tmp_path / request.param).write_text(lines if request.param == "a.jsonl" else json.dumps(records))
        return tmp_path / request.param

    return save


def places_of_late_text(source):
    batches = (each for batch in source.batches() for each in batch)
    return [
        (each.field, int(each.records[n]))
        for each in batches
        for n, text in enumerate(each.texts)
        if text == LATE
    ]


@pytest.mark.parametrize(
    ("record", "field"),
    [
        ({"content": LATE}, "content"),
        ({"text": "a", "remark": LATE}, "remark"),
        ({"text": "a", "note": LATE}, "note"),
        ({"text": "a", "meta": {"about": LATE}}, "meta.about"),
        ({"text": "a", "replies": [{"by": "x", "body": LATE}]}, "replies.body"),
        ({"messages": [{"role": "assistant", "content": LATE}]}, "messages.content"),
    ],
)
def test_late_text_is_searched(save, record, field):
    (source,) = open_sources(save([*EARLY, record, *EARLY, record]))
    assert places_of_late_text(source) == [(field, 401), (field, 802)]
    assert field in [name for names in source.read.fields.values() for name in names]


def test_a_column_that_is_blank_at_first_is_searched(tmp_path):
    frame = pd.DataFrame({"text": "a", "note": [None] * 400 + [LATE]})
    frame.to_csv(tmp_path / "a.csv")
    frame.to_parquet(tmp_path / "a.parquet")
    for name in ("a.csv", "a.parquet"):
        assert places_of_late_text(open_sources(tmp_path / name)[0]) == [("note", 401)]


def test_outputs_under_a_late_key_are_called_out_and_can_be_named(save):
    path = save([*EARLY, {"content": LATE}])
    assert "record 401: the field 'content' first appears here" in read_summaries(path).read.warnings[0]
    assert read_summaries(path, reading={"field": "content"}).documents.texts[400] == LATE
    with pytest.raises(InputError, match="has no field 'contnet'"):
        read_summaries(path, reading={"field": "contnet"})
