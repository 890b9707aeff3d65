import csv
import json
import os
import shutil
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import pytest
from stories import ADVERT, stories

from selfrep_sa import InputError, audit, check_study, generate, regress, save_study, score, study
from selfrep_sa.studies.views.report import headline
from selfrep_sa.views.json_output import to_json
from selfrep_sa.views.tables import Exhibit

ROOT = Path(__file__).parents[2]
HOSTILE = "=<script>alert(1)</script>\\input{x}%"
GIVEN = f"""
title = '{HOSTILE}'
[datasets.News]
train = "train.jsonl"
test = ["input=inputs.txt", "target=references.txt"]

[[cells]]
architecture = '{HOSTILE}'
train = "News"
test = "News"
output = "summaries.txt"
limited_output = "short.csv"
field = "words"
"""


def table(folder, name):
    with (folder / "tables" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def given(tmp_path):
    """A study of the bundled example."""
    shutil.copytree(ROOT / "data", tmp_path, dirs_exist_ok=True)
    summaries = (tmp_path / "summaries.txt").read_text("utf-8").splitlines()
    with (tmp_path / "short.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["words"], *([" ".join(text.split()[:5])] for text in summaries)])
    (tmp_path / "my.toml").write_text(GIVEN)
    return tmp_path / "my.toml"


def test_a_study_of_existing_files_needs_no_torch(given, selfrep):
    done = selfrep("study", given, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "Table 5" in done.stdout and "statsmodels" in done.stderr and " torch\n" not in done.stderr
    folder, column = given.with_name("my-results"), f"'{HOSTILE}"
    system, human = (
        score(given.with_name(name), inputs=given.with_name("inputs.txt"))
        for name in ("summaries.txt", "references.txt")
    )
    assert table(folder, "table-2") == [
        {"Dataset": "News", "Human": str(human.score), column: str(system.score)}
    ]
    assert float(table(folder, "table-3")[0]["Bigram"]) == human.novelty[1]
    [sizes] = table(folder, "table-a1")
    inputs = given.with_name("inputs.txt").read_text("utf-8")
    assert (sizes["Train"], sizes["Test"], float(sizes["Input"])) == ("86", "36", len(inputs.split()) / 36)
    assert [float(table(folder, name)[0][column]) for name in ("table-a3", "table-a4")] == [
        system.mean_length,
        5,
    ]
    assert table(folder, "table-a2")[2]["Coef"] != table(folder, "table-5")[2]["Coef"]
    assert any("Click here" in row["Repeating n-gram"] for row in table(folder, "table-1"))
    assert table(folder, "table-4") and all(
        row["Repeating n-gram"] in row["Summary"] and row["Repeating n-gram"] not in row["Input"]
        for row in table(folder, "table-4")
    )
    again = [coefficient.coef for coefficient in regress(folder / "repetition.csv").coefficients]
    assert again == pytest.approx([float(row["Coef"]) for row in table(folder, "table-5")])
    page, latex = (
        (folder / "study.html").read_text("utf-8"),
        (folder / "tables/table-2.tex").read_text("utf-8"),
    )
    assert "<script>alert" not in page and "&lt;script&gt;alert" in page and 'class="heat"' in page
    assert "\\input" not in latex and r"\textbackslash{}input\{x\}\%" in latex


def test_the_headline_does_not_favour_the_larger_cell(tmp_path):
    """Half of the summaries of Big have one of 40 phrases, and half of those of Small one of 4."""
    for name, count, phrases in (("Big", 2000, 40), ("Small", 60, 4)):
        endings = [*stories(phrases, sentences=1, seed=1), *[""] * phrases]
        (tmp_path / f"{name}.txt").write_text(
            "\n".join(map(" ".join, zip(stories(count, sentences=1), cycle(endings))))
        )
    cells = (
        f'{{ architecture = "{a}", train = "D", test = "D", output = "{a}.txt" }}' for a in ("Big", "Small")
    )
    (tmp_path / "s.toml").write_text(f"datasets.D = {{}}\ncells = [{', '.join(cells)}]")
    result = study(tmp_path / "s.toml")
    big, small = result.cells
    assert big.scores.mean_repetition > small.scores.mean_repetition == small.equal_size.mean_repetition
    assert big.equal_size.score == pytest.approx((1 - (79 / 80) ** 59) / 2, abs=0.05)
    assert headline(result).startswith("In sets of 60 summaries, Small, trained on D")
    assert "level" not in headline(result)
    twin = replace(result, cells=(small, replace(small, architecture="Twin")))
    assert "Twin, trained on D and tested on D, is level with it" in headline(twin)


def test_a_folder_of_chat_splits_is_read_split_by_split(tmp_path):
    def write(path, count, seed):
        questions, answers = (
            stories(count, sentences=1, seed=seed),
            stories(count, lambda k: (ADVERT, "A line of just the same length.")[k % 2] * (k != 1)),
        )
        turns = ([("user", q), ("assistant", a)] for q, a in zip(questions, answers, strict=True))
        chats = ({"messages": [{"role": role, "content": text} for role, text in chat]} for chat in turns)
        path.write_text("".join(json.dumps(chat) + "\n" for chat in chats))

    (tmp_path / "chats").mkdir()
    write(tmp_path / "chats/train.jsonl", 9, 1)
    write(tmp_path / "chats/test.jsonl", 6, 2)
    (tmp_path / "s.toml").write_text("""
        datasets.D = { train = "chats", test = "chats" }
        cells = [{ architecture = "A", train = "D", test = "D", output = "chats/test.jsonl" }]
    """)
    result = study(tmp_path / "s.toml")
    (size,) = result.datasets
    assert (size.train, size.test, size.input_length, size.read["test"].split) == (9, 6, 9, "test")
    assert [cell.scores.score for cell in result.cells] == [5 / 6] * 2 and "chat" in result.read.layout


def test_an_edited_table_is_not_replaced(given, tmp_path):
    result = study(given)
    assert (
        list(result.to_pandas().architecture) == ["Human", HOSTILE] and "<script>" not in result._repr_html_()
    )
    assert save_study(result, tmp_path / "out") == save_study(result, tmp_path / "out")
    (tmp_path / "out/tables/table-5.tex").write_text("mine")
    with pytest.raises(InputError, match="has been edited"):
        save_study(result, tmp_path / "out")


def test_published_outputs(data, tmp_path):
    file = Path(shutil.copy(ROOT / "studies/public-outputs.toml", tmp_path))
    (tmp_path / "data").symlink_to(data)
    result = study(file)
    scores = {cell.levels[::2]: round(cell.scores.score, 4) for cell in result.cells}
    assert [scores[system, "XSum"] for system in ("Human", "BART", "Pegasus")] == [0.6058, 0.8460, 0.8037]
    assert (scores["Human", "Cochrane"], scores["BART", "Cochrane"]) == (0.8830, 1)
    assert "Train XSum" in result.regression.unidentified and result.regression.interaction_test.df == 1
    assert len(set(result.sample)) == 20 and min(repeat.documents for repeat in result.sample) > 10
    assert study(file).sample == result.sample
    file.write_text("seed = 1\n" + file.read_text("utf-8"), "utf-8")
    assert study(file).sample != result.sample


def test_the_papers_configuration_lists_what_it_lacks(tmp_path, selfrep):
    file = shutil.copy(ROOT / "studies/paper.toml", tmp_path)
    check = check_study(file)
    assert (check.cells, check.limited_cells, check.to_finetune, check.to_generate) == (75, 6, 15, 81)
    assert sum("no such file" in fault for fault in check.missing) == 15
    assert "XSum comes from: Narayan" in selfrep("study", file, "--check", status=2).stdout
    with pytest.raises(InputError, match="cannot be run yet"):
        study(file)
    assert [path.name for path in tmp_path.iterdir()] == ["paper.toml"]


def test_a_grid_is_run_and_resumed_cell_by_cell(tiny, pairs, tmp_path, monkeypatch):
    from selfrep_sa.models.summarizer import Summarizer

    rows = [
        {"story": f"the {word} went far", "gist": "the cat at the farm " * n}
        for n, word in enumerate("abc", 1)
    ]
    (tmp_path / "other.json").write_text(json.dumps(rows))
    file = tmp_path / "grid.toml"
    file.write_text(f"""
        training = {{ steps = 5, cpu = true }}
        length_limit = {{ max_length = 3, cells = [{{ architecture = "BART", train = "A", test = "B" }}] }}
        architectures.BART = {{ model = '{tiny["bart"]}', training = {{ steps = 2 }} }}
        architectures.T5.finetuned.A = '{tiny["t5"]}'
        datasets.A = {{ train = "pairs.jsonl", test = "pairs.jsonl", training = {{ steps = 1 }} }}
        datasets.B = {{ train = "other.json", test = "other.json", input_field = "story", field = "gist" }}
    """)
    first, folder = study(file), tmp_path / "grid-results"
    assert (len(first.cells), [c.levels for c in first.limited_cells if c.limited]) == (
        8,
        [("BART", "A", "B")],
    )
    records = (folder / "models/bart" / name / "selfrep-finetune.json" for name in "ab")
    assert [json.loads(record.read_text())["steps"] for record in records] == [1, 2]

    (folder / "summaries/bart/b/a.jsonl").unlink()
    assert (check_study(file).to_finetune, check_study(file).to_generate) == (0, 1)
    loaded, load = [], Summarizer.load
    monkeypatch.setattr(Summarizer, "load", lambda name, *a, **k: loaded.append(name) or load(name, *a, **k))
    assert study(file) == first and loaded == [str(folder / "models/bart/b")]
    file.write_text(file.read_text().replace("max_length = 3", "max_length = 4"))
    with pytest.raises(InputError, match="differs in: max_length"):
        study(file)
    study(file, force=True)
    assert loaded[1:] == [str(folder / "models/bart/a")]


def test_generate_avoids_what_an_audit_bans(tiny, tmp_path):
    report = tmp_path / "report.json"
    found = audit(stories(100, lambda k: ADVERT * (k % 2)), references=stories(100, seed=1))
    report.write_text(to_json(found))
    done = generate(tiny["bart"], ["the cat"], tmp_path / "o.jsonl", avoid=report)
    assert [phrase.rstrip(".") for phrase in done.settings["request"]["avoid"]] == [ADVERT.rstrip(".")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (GIVEN, "", "datasets: Field required"),
        (GIVEN, "[datasets.A]", "has no cells"),
        ("[[cells]]", "[[cells]", "not valid TOML.*line 7"),
        ("limited_output", "limited", r"cells\.1\.limited: no such key"),
        ('"summaries.txt"', "7", r"cells\.1\.output: give a path"),
        ('train = "News"', 'train = "Olds"', "no dataset is named 'Olds'"),
        (f"architecture = '{HOSTILE}'", "architecture = 'human'", "`references`"),
        ("short.csv", "absent.csv", "length-limited: .*absent.csv: no such file"),
        ('"words"', '"wrods"', "has no field 'wrods'"),
        ("[[cells]]", "[datasets.news]\n[[cells]]", "must differ"),
        ("[[cells]]", "[architectures.M]\nmodel = './m'\n[[cells]]", "no such model folder"),
        ("[[cells]]", "[architectures.M]\ndecoding.beems = 2\n[[cells]]", "decoding: beems: no such key"),
        ("[[cells]]", "[architectures.M]\ndecoding.beams = 0\n[[cells]]", "beams is 0"),
    ],
    ids=range(13),
)
def test_a_wrong_file_is_explained(given, old, new, message):
    given.write_text(GIVEN.replace(old, new))
    with pytest.raises(InputError, match=message):
        study(given)


def test_latex_has_signs_gaps_and_no_stray_arguments():
    latex = Exhibit("T", ["a_b", "n"], [["[x]", -1.234], ["*", None], ["y", -0.001]]).to_latex()
    assert "a\\_b & n \\\\\n\\midrule\n{[}x{]} & $-$1.23 \\\\\n{*} & -- \\\\\ny & 0.00 \\\\" in latex
