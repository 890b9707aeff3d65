import decimal
import json
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from rewrites import plan_for
from stories import ADVERT, pairs, read_jsonl, stories

from selfrep_sa import apply_cleanup, profile
from selfrep_sa.base.fingerprints import checksum_of_file
from selfrep_sa.cleanup.apply.report import show_cleaned

CREDIT = (
    "The <b>harbour</b> board of Seaton paid for the writing of this page, and for its maps and pictures too."
)


def dropped_record(path):
    """The record in the log, by a parser that takes only standard JSON and rounds nothing."""
    apply_cleanup(path, plan_for(path, [], dropped=[1]), path.with_name("out"))
    (line,) = (path.with_name("out") / "removed.jsonl").read_text().splitlines()
    return json.loads(line, parse_constant=pytest.fail, parse_float=str)["dropped"]


def test_the_log_is_standard_json_and_keeps_the_digits_of_a_json_record(tmp_path):
    record = '{"text": "NaN\tand\u2028\\ud83d",\n "a": [NaN, -Infinity, 1.10, 1e400]}'
    (tmp_path / "a.json").write_text(f'[{record}, {{"text": "Two"}}]')
    odd = [{"$float": "NaN"}, {"$float": "-Infinity"}, "1.10", "1e400"]
    assert dropped_record(tmp_path / "a.json") == {"text": "NaN\tand\u2028\ud83d", "a": odd}


def test_the_log_loses_nothing_of_an_arrow_record(tmp_path):
    columns = {
        "text": ("One", None, "One"),
        "raw": (b"\xff\x00", None, {"$base64": "/wA="}),
        "score": (float("nan"), None, {"$float": "NaN"}),
        "price": (decimal.Decimal("1.10"), None, "1.10"),
        "sent": (1_000_000_001, pa.timestamp("ns", "Asia/Tokyo"), "1970-01-01T00:00:01.000000001Z"),
        "far": ([10**15, None], pa.list_(pa.timestamp("ms")), ["33658-09-27T01:46:40.000", None]),
        "clock": (1, pa.time64("ns"), "00:00:00.000000001"),
        "took": (5, pa.duration("ns"), "5 ns"),
    }
    table = pa.table({name: pa.array([value] * 2, kind) for name, (value, kind, _) in columns.items()})
    pq.write_table(table, tmp_path / "a.parquet")
    assert dropped_record(tmp_path / "a.parquet") == {name: logged for name, (*_, logged) in columns.items()}


def test_the_report_has_the_figures_of_profile_and_the_checksums_of_the_files(tmp_path, capsys):
    records = [record | {"article": f"{CREDIT} {record['article']}"} for record in pairs(6)]
    path, out = tmp_path / "train.jsonl", tmp_path / "out"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    cleaned = apply_cleanup(path, plan_for(path, [ADVERT], dropped=[7]), out)
    report = json.loads((out / "cleanup-report.json").read_text())
    assert report == cleaned.to_dict()
    for key, file in ("totals_before", path), ("totals_after", out / "train.jsonl"):
        expected = profile(file).to_dict()
        assert all(report[key][name] == expected[name] for name in ("records", "tokens", "repeated_tokens"))
    assert [(row["text"], row["cuts"], row["records_dropped"]) for row in report["rows"]] == [
        (ADVERT, 6, 0),
        ("copies", 0, 1),
    ]
    assert len(report["samples"]) == len(read_jsonl(out / "removed.jsonl")) == 7
    assert report["remaining"]["repeats"][0]["text"] == CREDIT.rstrip(".")
    files = {"input": path, "output": out / "train.jsonl", "log": out / "removed.jsonl"}
    listed = {entry["part"]: entry["xxh128"] for entry in report["checksums"]}
    assert listed.pop("plan") and listed == {part: checksum_of_file(file) for part, file in files.items()}

    page = (out / "cleanup-report.html").read_text()
    assert all(checksum in page for checksum in listed.values()) and "<b>harbour" not in page
    assert f"<mark> {ADVERT}</mark>" in page
    show_cleaned(cleaned)
    before, after = cleaned.totals_before.tokens, cleaned.totals_after.tokens
    assert re.search(rf"Tokens +{before} +{after} ", capsys.readouterr().out)


def test_a_plan_that_drops_everything_leaves_an_empty_file_and_a_report(tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(stories(2)))
    cleaned = apply_cleanup(tmp_path / "a.txt", plan_for(tmp_path / "a.txt", [], [1, 2]), tmp_path / "out")
    assert ((tmp_path / "out/a.txt").read_text(), cleaned.totals_after.tokens, cleaned.after) == ("", 0, None)
