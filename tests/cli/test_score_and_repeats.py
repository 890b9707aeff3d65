import csv
import json
import math
import os
import subprocess
import sys

import pytest
from corpora import zipf_texts


@pytest.fixture
def example(tmp_path):
    (tmp_path / "system.txt").write_text("a b c d e x\n\na b c d e y\nA b c d e z\n")
    return tmp_path / "system.txt"


def test_score_prints_json_and_writes_each_summary(example, selfrep):
    table = example.with_name("each.csv")
    (scored,) = json.loads(selfrep("score", example, "--json", "--per-summary", table).stdout)
    assert (scored["name"], scored["documents"], scored["score"], scored["score_words"]) == (
        "system",
        3,
        1,
        1,
    )
    assert "n:4" in scored["signature"] and scored["mean_repetition"] == pytest.approx(math.log(10))
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert [(row["record"], row["length"]) for row in rows] == [("1", "6"), ("3", "6"), ("4", "6")]


def test_only_our_own_unedited_output_is_replaced(example, selfrep):
    table, before = example.with_name("each.csv"), example.read_text()
    assert "did not write it" in selfrep("score", example, "--per-summary", example, status=2).stderr
    for _ in range(2):
        selfrep("score", example, "--per-summary", table)
    table.write_text("my notes")
    assert "edited" in selfrep("score", example, "--per-summary", table, status=2).stderr
    assert (table.read_text(), example.read_text()) == ("my notes", before)
    selfrep("score", example, "--per-summary", table, "--force")
    assert table.read_text().startswith("record,length,repetition")


def test_repeats_in_both_listings(example, selfrep):
    expected = {"phrase": "a b c d e", "tokens": list("abcde"), "documents": 3, "occurrences": 3}
    assert json.loads(selfrep("repeats", example, "--all", "--json").stdout) == [expected]
    (family,) = json.loads(selfrep("repeats", "-", "--json", input=example.read_text()).stdout)
    assert family.items() >= expected.items() and family["variants"] == []


def test_nothing_repeating_is_no_error(selfrep):
    assert "Nothing stands out" in selfrep("repeats", "-", input="one\ntwo\n").stdout
    assert json.loads(selfrep("repeats", "-", "--all", "--json", input="one\ntwo\n").stdout) == []


def test_text_cannot_steer_the_terminal(selfrep):
    shown = selfrep("repeats", "-", input="one [red]two\x1b[2J three four\n" * 3).stdout
    assert "[red]two" in shown and "\x1b" not in shown


def test_any_script_prints_in_any_locale(selfrep):
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert "one two" in selfrep("repeats", "-", input="one two три четыре\n" * 3, env=ascii_only).stdout


def test_wrong_input_names_its_cause(example, selfrep):
    example.with_name("short.txt").write_text("one\ntwo\n")
    unequal = selfrep("score", example, "--inputs", example.with_name("short.txt"), status=2).stderr
    assert "4" in unequal.replace(str(example.parent), "") and "2" in unequal.replace(str(example.parent), "")
    assert "no such file" in selfrep("score", example.with_name("absent.txt"), status=2).stderr
    assert "not an index" in selfrep("info", example.parent, status=2).stderr


@pytest.mark.parametrize("flags", [[], ["--all"], ["--all", "--json"]])
def test_a_closed_pipe_ends_quietly(tmp_path, flags):
    (tmp_path / "many.txt").write_text("\n".join(zipf_texts(2000, 40)))
    command = [sys.executable, "-m", "selfrep_sa", "repeats", tmp_path / "many.txt", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"rror" not in process.stderr.read()


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "selfrep_sa", "--help"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.split("|")[-1].strip() for line in lines}
    assert "typer" in imported and not imported & {"numba", "numpy", "pyarrow", "pandas", "torch"}
