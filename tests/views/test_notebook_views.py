import math

import pytest

from selfrep_sa import audit, repeats, score, trace, trace_text


def test_an_audit_is_a_frame_of_families(example):
    frame = example.to_pandas()
    assert frame["verdict"][~frame["copied"]].tolist() == [
        "in-training",
        "near-variant",
        "stitched",
        "not-found",
    ]
    assert frame["amplification"][0] == pytest.approx((16 / 36) / (4 / 86))
    assert frame["records"][1].endswith("train.jsonl, records 3, 19, 55")
    assert frame.equals(example.systems[0].to_pandas())
    assert list(example.references.to_pandas()) == list(frame)
    assert example.systems[0].families[0].to_pandas()["trace.verdict"].tolist() == ["in-training"]


def test_other_results_give_their_main_table():
    texts = ["a b c d e x", "", "a b c d e y", "a b c d e z"]
    rows = score(texts).to_pandas()
    assert rows["record"].tolist() == [1, 3, 4] and rows["repetition"][0] == pytest.approx(math.log(10))
    assert repeats(texts).to_pandas()[["phrase", "documents"]].to_numpy().tolist() == [["a b c d e", 3]]
    assert trace("d e", texts).to_pandas()["record"].tolist() == [1, 3, 4]
    assert set(trace("d e q", texts).to_pandas()["kind"]) == {"piece"}
    assert trace_text("b c d e z", texts).to_pandas()["record"].tolist() == [4, 1, 3]


def test_results_show_as_html_in_which_markup_stays_text(marked_up):
    file, phrase = marked_up.file, marked_up.phrase
    audited = audit(file, train=file)
    results = audited, audited.systems[0], score(file), repeats(file), trace(phrase, file)
    for result in (*results, trace_text(phrase, file, input=phrase)):
        html = result._repr_html_()
        assert "&lt;img src=x" in html and "<img" not in html and "<script" not in html
        assert html.encode("utf-8")
