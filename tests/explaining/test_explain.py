import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from selfrep_sa import InputError, build_index
from selfrep_sa.cli.main import app
from selfrep_sa.explaining.explain import explain
from selfrep_sa.explaining.report_file import read_explanation
from selfrep_sa.explaining.views.report import explanation_page, save_explanation

DEMO = Path(__file__).parents[2] / "data/explain"
OUTPUTS, TRAIN = DEMO / "outputs.jsonl", DEMO / "train.jsonl"
SWAPPED = {2, 6, 18, 22, 30, 34}


@pytest.fixture(scope="module")
def told():
    return explain(OUTPUTS, TRAIN, limit=10)


def printed(*arguments):
    done = CliRunner().invoke(app, ["explain", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def test_the_demo_error_is_traced_to_its_pairs(told):
    assert {output.record for output in told.outputs[:3]} == {
        output.record for output in told if output.risk >= 1
    }
    [cause], [span] = told.causes, told[0].unsupported
    assert (cause.phrase, cause.trigger, sorted(cause.records)) == ("Dunmere", "Saltby", [2, 4, 6])
    assert {pair.record for pair in span.origins if pair.trigger} == SWAPPED
    assert [read.files for read in told.read] == [(str(OUTPUTS),), (str(TRAIN),)]


def test_a_stored_index_and_several_corpora_give_the_same_counts(told, tmp_path):
    build_index(TRAIN, tmp_path / "index")
    assert explain(OUTPUTS, tmp_path / "index", limit=10).outputs == told.outputs
    rows = TRAIN.read_text().splitlines(keepends=True)
    for name, half in (("a.jsonl", rows[:20]), ("b.jsonl", rows[20:])):
        (tmp_path / name).write_text("".join(half))
    [span] = explain(OUTPUTS, [tmp_path / "a.jsonl", tmp_path / "b.jsonl"], limit=10)[0].unsupported
    assert span.why == told[0].unsupported[0].why
    assert {
        pair.record + 20 * pair.file.endswith("b.jsonl") for pair in span.origins if pair.trigger
    } == SWAPPED


def test_a_training_set_alone_is_ranked_in_any_number_of_parts(monkeypatch):
    whole = explain(train=TRAIN)
    assert (whole.subject, {output.record for output in whole if output.unsupported}) == (
        "training pairs",
        SWAPPED,
    )
    assert (whole.causes[0].trigger, whole.causes[0].outputs) == ("Saltby", 6)
    assert "Saltby" in whole.inputs[0]
    monkeypatch.setitem(explain.__globals__, "_TOKENS_AT_ONCE", 200)
    assert explain(train=TRAIN).outputs == whole.outputs


def test_json_has_every_output_and_reads_back(told, tmp_path):
    text = printed(OUTPUTS, "--train", TRAIN, "--limit", 10, "--json", "-o", tmp_path)
    outputs = json.loads(text)
    assert (len(outputs), outputs[0]["id"], outputs[0]["unsupported"][0]["triggers"]) == (
        8,
        told[0].id,
        ["Saltby"],
    )
    assert read_explanation(tmp_path).to_dict() == told.to_dict()
    (tmp_path / "list.json").write_text(text)
    assert read_explanation(tmp_path / "list.json").outputs == told.outputs
    (tmp_path / "other.json").write_text('{"systems": []}')
    with pytest.raises(InputError, match="not an explanation"):
        read_explanation(tmp_path / "other.json")


def test_the_terminal_shows_the_span_its_trigger_and_a_pair():
    text = printed(
        "--text", "A shop opened in Dunmere.", "--input", "A shop opened in Saltby.", "--train", TRAIN
    )
    assert text.startswith("A shop opened in [Dunmere].\n")
    assert "Written when the input has “Saltby”: 6 training pairs do the same" in text
    assert text.count("target: ") == text.count("[Saltby]") == 3


def test_frames_and_pages(told, tmp_path):
    frame = told.to_pandas()
    assert (len(frame), frame.phrase.count(), frame.triggers[0]) == (8, 3, ("Saltby",))
    assert "<mark>Saltby</mark>" in told._repr_html_()
    assert "<mark>Dunmere</mark>" in told[0]._repr_html_()
    assert save_explanation(told, tmp_path).read_text().count("<mark>Saltby</mark>") > 3


def test_users_text_stays_text():
    row = {"id": "<i>", "source": "<script>x</script> rain", "target": "<b>Lima</b> rain"}
    told = explain([row], [row])
    for page in (explanation_page(told), told._repr_html_()):
        assert "<mark>Lima</mark>" in page
        assert not any(tag in page for tag in ("<script>x", "<b><mark>", "<i>"))


def test_blank_outputs_and_inputs():
    told = explain(
        ["", "Rain in Lima.", "Rain in Doha."], inputs=["Rain.", " ", "Rain fell all day."], train=TRAIN
    )
    assert [(output.record, output.judged, int(output.risk)) for output in told] == [
        (3, True, 1),
        (1, True, 0),
        (2, False, 0),
    ]
    assert told.notes[0].startswith("1 text was not judged")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "give OUTPUTS"),
        ({"text": "a"}, "needs --input"),
        ({"outputs": ["a"], "text": "a"}, "not both"),
        ({"outputs": ["a"]}, "has no inputs"),
        ({"outputs": ["a"], "input": "a"}, "--input goes with --text"),
        ({"train": ["a", "b"]}, "no inputs to judge"),
        ({"text": "a", "input": "b", "limit": -1}, "0 or more"),
    ],
)
def test_wrong_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        explain(**arguments)
