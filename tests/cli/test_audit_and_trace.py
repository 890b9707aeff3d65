import json
import os

import pytest

from selfrep_sa.auditing.report_file import read_report
from selfrep_sa.cli.demo import example_folder

DATA = example_folder()
TRAIN = DATA / "train.jsonl"
LETTERS = "In our series of letters from coastal towns and villages"


def test_the_demo_shows_every_kind_of_finding(selfrep, tmp_path):
    shown = selfrep("demo", cwd=tmp_path).stdout
    first_lines = "\n".join(shown.splitlines()[:4])
    assert "“Click here for all the latest”" in first_lines and "in 4 targets and 11 inputs" in first_lines
    for expected in (
        "{transfer 8, Harwick 4",
        "in its own input: 0 of 16",
        "9.6×, flagged",
        "records 3, 19, 55",
    ):
        assert expected in shown
    assert shown.count("not proof") == 1 and "Written when the input has “Saltby”" in shown
    (system,) = json.loads((tmp_path / "selfrep-demo/report.json").read_text())["systems"]
    verdicts = [family["trace"]["verdict"] for family in system["families"]]
    assert verdicts == ["in-training", "near-variant", "stitched", "not-found"]
    assert [family["phrase"] for family in system["copied"]] == ["the Lower Wend Valley Drainage Board"]
    assert read_report(tmp_path / "selfrep-demo").findings[1].phrase == LETTERS
    assert str(DATA) not in (tmp_path / "selfrep-demo/report.html").read_text(encoding="utf-8")


def test_a_terminal_of_80_columns_is_enough_and_obeys_nothing(selfrep, tmp_path):
    phrase = "one two \x1b]0;title\x07 [bold]three[/bold] " + "and so on, " * 12
    (tmp_path / "s.txt").write_text("".join(f"{phrase} {k}\n" for k in range(3)))
    terminal = os.environ | {"FORCE_COLOR": "1", "TERM": "dumb", "COLUMNS": "80", "LINES": "24"}
    shown = selfrep("audit", "s.txt", "--train", "s.txt", "-o", "out", cwd=tmp_path, env=terminal).stdout
    assert "[bold]three[/bold]" in shown and "\x1b" not in shown and "\x07" not in shown
    assert max(map(len, shown.splitlines())) <= 80


def test_audit_says_when_nothing_stands_out_and_keeps_an_edited_report(selfrep, tmp_path):
    audit = ("audit", DATA / "references.txt", "--train", TRAIN, "-o", tmp_path)
    assert "Nothing stands out" in selfrep(*audit).stdout
    (tmp_path / "report.html").write_text("my notes")
    refusal = selfrep("audit", "missing.txt", "-o", tmp_path, status=2).stderr
    assert "has been edited" in refusal and (tmp_path / "report.html").read_text() == "my notes"
    selfrep(*audit, "--force")
    assert "Nothing stands out" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_findings_fail_a_run_only_if_asked_to(selfrep, tmp_path):
    audit = ("audit", "--inputs", DATA / "inputs.txt", "--fail-on-findings", "-o", tmp_path)
    selfrep(*audit, DATA / "summaries.txt", "--baseline", DATA / "references.txt", status=1)
    assert "Click here for all the latest\n" in (tmp_path / "banned-phrases.txt").read_text()
    selfrep(*audit, DATA / "references.txt", "--baseline", DATA / "summaries.txt")
    (system,) = json.loads((tmp_path / "report.json").read_text())["systems"]
    assert (system["findings"], system["lost"][0]["phrase"]) == ([], "Click here for all the latest")


def test_trace_takes_several_corpora_either_way(selfrep):
    corpora = TRAIN, DATA / "summaries.txt"
    ask = ("trace", "click here for all the latest", "--json", "--limit", 17)
    traced = json.loads(selfrep(*ask, "--in", *corpora).stdout)
    assert traced == json.loads(selfrep(*ask, "--in", corpora[0], "--in", corpora[1]).stdout)
    assert (traced["verdict"], traced["documents"], len(traced["hits"])) == ("in-training", 31, 17)
    hit = traced["hits"][0]
    record = json.loads(TRAIN.read_text().splitlines()[hit["record"] - 1])
    assert record[hit["field"]][hit["start"] : hit["end"]] == "Click here for all the latest"
    assert (hit["id"], traced["variants"], traced["pieces"]) == (record["id"], [], [])


def test_trace_reads_phrases_and_counts_them_in_summaries(selfrep):
    phrases = f"{LETTERS}\n\nClick here for all the latest\nqqq zzz\n"
    arguments = ("--phrases", "-", "--in", TRAIN, "--summaries", DATA / "summaries.txt")
    shown = selfrep("trace", *arguments, input=phrases).stdout
    for expected in (
        "[-coastal-] {+upland+}",
        "in 16 of 36 outputs",
        "9.6 times",
        "record 19",
        "not-found",
    ):
        assert expected in shown


def test_trace_marks_up_a_text_and_a_file_of_them(selfrep):
    text = "Rain stopped play at noon. Click here for all the latest Harwick news."
    shown = selfrep("trace", "--text", text, "--input", "rain stopped play at last", "--in", TRAIN).stdout
    assert "noon. [Click here for all the latest Harwick news]." in shown
    assert "core: “Click here for all the latest” (6 words, in 15 documents)" in shown
    assert "In its own input: “Rain stopped play at”" in shown and "1. " + str(TRAIN) + ", record 4," in shown
    files = ("--texts", DATA / "summaries.txt", "--inputs", DATA / "inputs.txt")
    traces = json.loads(selfrep("trace", *files, "--in", TRAIN, "--json").stdout)
    assert [traced["record"] for traced in traces] == list(range(1, 37))
    assert traces[1]["supported"][0]["phrase"] == "the Lower Wend Valley Drainage Board said"


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ((), "give one thing to trace"),
        (("--text", "a", "--texts", "b"), "give one thing to trace"),
        (("click", "here"), "in quotes"),
        (("click", "--input", "a"), "--input goes with --text"),
        (("--text", "a", "--inputs", "b"), "use --input TEXT"),
    ],
)
def test_trace_explains_wrong_arguments(selfrep, arguments, remedy):
    assert remedy in selfrep("trace", *arguments, "--in", TRAIN, status=2).stderr


def test_files_that_follow_train_are_training_data(tmp_path, selfrep):
    for name in ("system.txt", "a.txt", "b.txt"):
        (tmp_path / name).write_text("one two three four\n" * 3)
    selfrep("audit", "system.txt", "--train", "a.txt", "b.txt", "-o", "out", cwd=tmp_path)
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert (len(report["systems"]), [corpus["name"] for corpus in report["corpora"]]) == (
        1,
        ["a.txt", "b.txt"],
    )
