"""Data in memory comes back in its own type, and the original stays as it was."""

import copy

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from rewrites import plan_for
from stories import ADVERT, stories

from selfrep_sa import apply_cleanup

DIRTY, CLEAN = stories(3, lambda _: ADVERT), stories(3)


def clean(data):
    return apply_cleanup(data, plan_for(data, [ADVERT], dropped=[2]))


def chat(text):
    return [{"role": "user", "content": "Why?"}, {"role": "assistant", "content": text}]


def table(texts, rows):
    return pa.table({"text": texts, "far": pa.array([10**15 + row for row in rows], pa.timestamp("ms"))})


@pytest.mark.parametrize(
    "make",
    [
        lambda texts, rows: tuple(texts),
        lambda texts, rows: dict(zip(rows, texts, strict=True)),
        lambda texts, rows: {"text": texts, "n": rows},
        lambda texts, rows: [{"messages": chat(text)} for text in texts],
        lambda texts, rows: pa.chunked_array([texts], pa.large_string()),
        table,
        lambda texts, rows: table(texts, rows).to_batches()[0],
    ],
)
def test_python_and_arrow_types(make):
    data = make(DIRTY, [0, 1, 2])
    cleaned = clean(data).data
    assert (type(cleaned), cleaned) == (type(data), make(CLEAN[::2], [0, 2]))
    assert data == make(DIRTY, [0, 1, 2])


@pytest.mark.parametrize("dtype", [object, "string", "category", pd.ArrowDtype(pa.string())])
def test_a_dataframe_keeps_its_index_and_dtypes(dtype):
    sides = {
        "when": pd.to_datetime([1, 2, None]),
        "n": pd.array([1, None, None], "Int8"),
        7: [0.1, np.nan, 1],
    }
    frame = pd.DataFrame({"text": pd.array(DIRTY, dtype)} | sides, pd.Index(["x", "x", "z"], name="key"))
    original, cleaned = frame.copy(), clean(frame)
    assert (cleaned.data.text.tolist(), str(cleaned.data.text.dtype)) == (CLEAN[::2], str(frame.text.dtype))
    pd.testing.assert_frame_equal(cleaned.data.drop(columns="text"), frame.drop(columns="text").iloc[[0, 2]])
    pd.testing.assert_frame_equal(frame, original)
    pd.testing.assert_series_equal(clean(frame.text).data, cleaned.data.text)
    assert [record["text"] for record in cleaned.records] == CLEAN[::2]


def test_conversations_in_a_dataframe_that_was_read_from_parquet():
    frame = pa.table({"messages": [*map(chat, DIRTY)]}).to_pandas()
    original = copy.deepcopy([turns.tolist() for turns in frame.messages])
    assert [turns.tolist() for turns in clean(frame).data.messages] == [*map(chat, CLEAN[::2])]
    assert [turns.tolist() for turns in frame.messages] == original


def test_polars():
    polars = pytest.importorskip("polars")

    def frame(texts, kinds):
        kinds = polars.Series(kinds, dtype=polars.Enum(["a", "b", "c"]))
        return polars.DataFrame({"messages": [*map(chat, texts)], "kind": kinds})

    data, expected = frame(DIRTY, [*"abc"]), frame(CLEAN[::2], [*"ac"])
    for cleaned in clean(data).data, clean(data.lazy()).data.collect():
        assert cleaned.equals(expected) and cleaned.schema == expected.schema
    assert clean(polars.Series("text", DIRTY)).data.equals(
        polars.Series("text", CLEAN[::2]), check_names=True
    )


def test_a_dataset_dict_keeps_its_features_and_other_splits():
    datasets = pytest.importorskip("datasets")
    features = datasets.Features(text=datasets.Value("string"), label=datasets.ClassLabel(names=[*"abc"]))
    train = datasets.Dataset.from_dict({"text": DIRTY[::-1], "label": [2, 1, 0]}, features).select([2, 1, 0])
    splits = datasets.DatasetDict(train=train.with_format("pandas"), test=train.select([1]))
    cleaned = clean(splits)
    assert type(cleaned.data) is datasets.DatasetDict and cleaned.data["test"] is splits["test"]
    new = cleaned.data["train"]
    assert (new.to_dict(), new.features) == ({"text": CLEAN[::2], "label": [0, 2]}, features)
    assert new.format["type"] == "pandas" and new._fingerprint != splits["train"]._fingerprint
    assert (cleaned.totals_before.contaminated, cleaned.totals_after.contaminated) == (1, 0)
