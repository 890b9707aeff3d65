import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rewrites import plan_for
from saved_forms import FORMS, save
from stories import ADVERT, pairs, read_jsonl, stories

from selfrep_sa import InputError, apply_cleanup, plan_cleanup, save_plan, score
from selfrep_sa.cleanup.plan import Edits, PlannedField, PlannedSource
from selfrep_sa.cleanup.planned_sources import identify
from selfrep_sa.corpus.sources import open_sources
from selfrep_sa.corpus.summaries import read_summaries
from selfrep_sa.text.tokenizers.rules import WORDS

PIECES = [
    "Слово",
    "中文。",
    "e\u0301te\u0301",
    "👩‍🎨",
    "Word",
    "word",
    ". ",
    "! ",
    " ",
    "\n\n",
    "\u2028",
    "\ud83d",
    "“",
]
BOILERPLATE = [ADVERT, "Подпишитесь на наш кана\u0301л 🔔!", "版权所有。"]


def clean(corpus, output=None, dropped=(), **reading):
    return apply_cleanup(corpus, plan_for(corpus, [ADVERT], dropped, **reading), output)


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(line + "\n" for line in lines))
    return path


def restored(cleaned, removed):
    """Undo the log, which is in the order of the file."""
    records = list(cleaned)
    for entry in removed:
        row = entry["record"] - 1
        if "dropped" in entry:
            records.insert(row, entry["dropped"])
            continue
        text = records[row][entry["field"]]
        assert entry["end"] - entry["start"] == len(entry["text"])
        records[row] = records[row] | {
            entry["field"]: text[: entry["start"]] + entry["text"] + text[entry["start"] :]
        }
    return records


TEXTS = st.lists(st.sampled_from(PIECES + [f". {each} " for each in BOILERPLATE] * 2), max_size=12).map(
    "".join
)


@settings(max_examples=10)
@given(st.lists(st.fixed_dictionaries({"article": TEXTS, "summary": TEXTS, "n": st.integers()}), max_size=12))
def test_cleaned_files_and_the_log_give_back_the_original(tmp_path_factory, records):
    records = [
        {"article": text, "summary": "", "n": 0} for text in stories(5, lambda _: " ".join(BOILERPLATE))
    ] + records
    folder = tmp_path_factory.mktemp("restore")
    path = write_lines(folder / "train.jsonl", map(json.dumps, records * 2))
    plan = plan_cleanup(path)
    assert apply_cleanup(path, plan.with_actions({row.id: "cut" for row in plan.rows}), folder / "out").cuts
    removed = read_jsonl(folder / "out/removed.jsonl")
    assert restored(read_jsonl(folder / "out/train.jsonl"), removed) == records * 2
    for entry in (entry for entry in removed if entry["field"]):
        text = (records * 2)[entry["record"] - 1][entry["field"]]
        parts = text[: entry["start"]], entry["text"], text[entry["end"] :]
        assert [word for part in parts for word in WORDS.words(part)] == WORDS.words(text)


@pytest.mark.parametrize("ascii", [False, True])
def test_lines_that_are_cut_without_parsing_come_out_as_those_that_are_parsed(tmp_path, ascii):
    """Only a few records are samples, which are always parsed. A JSON array has no other way."""
    texts = [f'“Née” 😀 "{number}"\n\n{ADVERT}\u2028{ADVERT} \\ {ADVERT}' for number in range(80)]
    records = [{"summary": text[1:], "meta": {"article": ADVERT}, "article": text} for text in texts]
    lines = [json.dumps(record, ensure_ascii=ascii) for record in records]
    for name, content in ("a.jsonl", lines), ("a.json", [f"[{','.join(lines)}]"]):
        path = write_lines(tmp_path / name, content)
        assert clean(path, tmp_path / f"out-{name}", field="summary", input_field="article").cuts == 480
    written = (tmp_path / "out-a.jsonl/a.jsonl").read_text().rstrip("\n").replace("\n", ",")
    assert f"[{written}]\n" == (tmp_path / "out-a.json/a.json").read_text()
    logs = [read_jsonl(tmp_path / f"out-{name}/removed.jsonl") for name in ("a.jsonl", "a.json")]
    assert [entry | {"file": ""} for entry in logs[0]] == [entry | {"file": ""} for entry in logs[1]]


@pytest.mark.parametrize("form", FORMS)
def test_every_format_is_written_as_it_came(tmp_path, form):
    path = save(tmp_path, form, pairs())
    original = path.read_bytes()
    cleaned = clean(path, tmp_path / "out", dropped=[25 if form == "spaced.jsonl" else 13])
    assert (cleaned.cuts, cleaned.records_dropped, path.read_bytes()) == (12, 1, original)
    written = read_summaries(tmp_path / "out" / form)
    assert list(written.inputs) == stories(12)
    assert list(written.documents.texts) == [record["summary"] for record in pairs()[:12]]
    assert read_jsonl(tmp_path / "out/removed.jsonl")[-1]["id"] == "copy"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One. @ Two.", "One. Two."),
        ("@ @\nOne.", "One."),
        ("One.  @ ", "One. "),
        ("One. @\n\nTwo.", "One.\n\nTwo."),
        ("One.\n\n@ Two.", "One.\n\nTwo."),
        ("一。@ 二。", "一。 二。"),
    ],
)
def test_white_space_around_a_cut(text, expected):
    assert clean([*stories(5, lambda _: ADVERT), text.replace("@", ADVERT)]).records[-1] == expected


def test_a_cut_that_would_empty_a_field_is_skipped_and_the_scores_are_those_of_the_result():
    texts = [*stories(6, lambda _: ADVERT), f"{ADVERT} …"]
    cleaned = clean(texts)
    assert cleaned.records == [*stories(6), texts[-1]]
    assert [(each.record, each.field) for each in cleaned.skipped] == [(7, "text")]
    assert (cleaned.before, cleaned.after) == (score(texts), score(cleaned.records))


@pytest.mark.parametrize(("lists", "last"), [("join", ""), ("each", ADVERT)])
def test_lists_keep_their_length(lists, last):
    records = [
        {"source": [s, ADVERT, "Ende"], "target": ["", f"Über {s} {ADVERT}", ADVERT]} for s in stories(5)
    ]
    cleaned = clean(records, lists=lists)
    assert cleaned.records == [
        {"source": [s, "", "Ende"], "target": ["", f"Über {s}", last]} for s in stories(5)
    ]
    assert [entry["item"] for entry in cleaned.removed[:2]] == [[1], [1]]


def test_parallel_files_stay_aligned_though_their_numbering_differs(tmp_path):
    records = [*pairs(), *pairs(14)[12:14]]
    inputs = save(tmp_path, "spaced.jsonl", [{"text": record["article"]} for record in records])
    targets = write_lines(tmp_path / "b.txt", [record["summary"] for record in records])
    clean([Path(f"input={inputs}"), Path(f"target={targets}")], tmp_path / "out", [25])
    written = read_summaries(tmp_path / "out/b.txt", inputs=tmp_path / "out/spaced.jsonl")
    assert (list(written.inputs), list(written.documents.texts)) == (
        stories(14),
        stories(14, sentences=1, seed=1),
    )


def conversation(text, arguments):
    call = {"id": "c1", "type": "function", "function": {"name": "search the web", "arguments": arguments}}
    return [
        {"role": "user", "content": [{"type": "text", "text": text}, {"type": "image", "image": "a.png"}]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "Nothing"},
        {"role": "assistant", "content": "No luck."},
        {"role": "assistant", "content": text},
    ]


def test_cuts_inside_turns_parts_and_tool_calls():
    records = [
        {"messages": conversation(f"Über uns. {ADVERT}", json.dumps({"q": f"Ships. {ADVERT} Ports."}))}
    ]
    cleaned = clean(records)
    assert cleaned.records == [{"messages": conversation("Über uns.", '{"q": "Ships. Ports."}')}]
    assert sorted((entry["turn"], entry["path"][2:]) for entry in cleaned.removed) == [
        (1, ["content", 0, "text"]),
        (2, ["tool_calls", 0, "function", "arguments"]),
        (5, ["content"]),
    ]


@pytest.mark.parametrize("text", ['Ships", "n": 1', "query", "the web"])
def test_a_cut_that_would_damage_a_tool_call_is_skipped_and_not_counted(text):
    records = [{"messages": conversation("Hello there", '{"query": "Ships", "n": 1}')}]
    cleaned = apply_cleanup(records, plan_for(records, [text]))
    assert (cleaned.records, cleaned.totals_after) == (records, cleaned.totals_before)
    assert [(each.field, "tool call" in each.reason) for each in cleaned.skipped] == [
        ("messages.tool_calls", True)
    ]


@pytest.mark.parametrize(
    ("actions", "expected"),
    [
        (("cut", "cut", "cut"), "Start. End."),
        (("cut", "keep", "review"), "Start. One. Two. Three. End."),
        (("cut", "review", "keep"), "Start. One. Two. Three. End."),
        (("review", "cut", "cut"), "Start. End."),
        (("keep", "cut", "cut"), "Start. One. Two. Three. End."),
    ],
)
def test_overlapping_rows_cut_once_and_never_what_is_kept(actions, expected):
    texts, rows = ["Start. One. Two. Three. End."], ["One. Two. Three.", "One. Two.", "Two. Three."]
    plan = plan_for(texts, rows).with_actions(dict(zip(rows, actions, strict=True)))
    cleaned = apply_cleanup(texts, plan)
    assert (cleaned.records, cleaned.characters_cut) == ([expected], len(texts[0]) - len(expected))


TURNS = [{"role": "user", "content": f"Why? {ADVERT}"}, {"role": "assistant", "content": "Because."}] * 2


@pytest.mark.parametrize(
    ("name", "records", "fields"),
    [
        (
            "a.jsonl",
            [{"instruction": ADVERT, "input": f"Why? {ADVERT}", "output": "So."}] * 3,
            ["input", "output", ""],
        ),
        (
            "a.jsonl",
            [{"messages": [{"role": "user", "content": ADVERT}], "tools": f"Why? {ADVERT}"}] * 3,
            ["", "", "tools"],
        ),
        ("a.json", TURNS, ["", "", "content"]),
    ],
)
def test_a_plan_of_format_1_applies_with_the_fields_that_it_recorded(tmp_path, name, records, fields):
    path = write_lines(
        tmp_path / name, [json.dumps(records)] if name == "a.json" else map(json.dumps, records)
    )
    number, field = next((number, field) for number, field in enumerate(fields) if field)
    sizes = [sum(len(record[field]) for record in records) if field else 0 for field in fields]
    planned = tuple(map(PlannedField, ("input", "target", "text"), fields, sizes))
    source = PlannedSource(*identify(open_sources(path))[0], planned, format=1)
    spans, drops = np.array([[0, number, 1, 0, 5, 5 + len(ADVERT)]]), np.array([[0, 3]])
    plan = plan_for([f"Any {ADVERT}"], [ADVERT])
    row = replace(plan.rows[0], edits=Edits("sentence", "old", spans, drops))
    apply_cleanup(path, replace(plan, rows=(row,), sources=(source,)), tmp_path / "out")
    written = read_jsonl(tmp_path / "out" / name)
    assert (written[0] if name == "a.json" else written) == [
        records[0] | {field: "Why?"},
        records[1],
        *records[3:],
    ]


def test_refusals(tmp_path):
    path = save(tmp_path, "plain.jsonl", pairs())
    plan = plan_cleanup(path)
    write_lines(tmp_path / "theirs/plain.jsonl", ["precious"])
    (tmp_path / "link").symlink_to(tmp_path)
    for corpus, output, options, message in [
        (path, tmp_path, {"force": True}, "would replace"),
        (path, tmp_path / "link", {"force": True}, "would replace"),
        (path, tmp_path / "theirs", {}, "did not write it"),
        (path, tmp_path / "out", {"field": "summary", "input_field": "none"}, "made for 'article' as input"),
        (save(tmp_path, "escaped.jsonl", pairs(13)), tmp_path / "out", {}, "made for other data"),
        (path, None, {}, "name an output folder"),
    ]:
        with pytest.raises(InputError, match=message):
            apply_cleanup(corpus, plan, output, **options)
    assert (tmp_path / "theirs/plain.jsonl").read_text() == "precious\n" and not list(
        tmp_path.glob("out/*.jsonl")
    )
    assert apply_cleanup(path.rename(tmp_path / "moved.jsonl"), plan, tmp_path / "out").cuts == 12


@pytest.fixture
def planned(tmp_path):
    """Parallel files with a plan, and the output of an earlier run that cut nothing."""
    files = [
        write_lines(tmp_path / f"t.{end}", [r[key] for r in pairs(40)])
        for end, key in [("source", "article"), ("target", "summary")]
    ]
    plan = plan_cleanup(files)
    apply_cleanup(files, plan.with_actions({row.id: "keep" for row in plan.rows}), tmp_path / "out")
    return [*map(str, files), str(save_plan(plan, tmp_path / "plan")), str(tmp_path / "out")]


KILL_AT_EACH_STEP = """
import itertools, os, signal, sys
from pathlib import Path
from selfrep_sa import apply_cleanup
*files, plan, out = map(Path, sys.argv[1:])
apply_cleanup(files, plan, out.with_name("warm"))  # So that each child starts with the kernels loaded.
for step in itertools.count(1):
    if not os.fork():
        steps = itertools.count(1)
        def kill(event, arguments):
            writes = event in ("open", "os.rename", "os.remove") and str(out) in str(arguments[0])
            if writes and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(kill)
        apply_cleanup(files, plan, out)
        os._exit(0)
    status = os.wait()[1]
    paths = out / "t.source", out / "t.target", out / "removed.jsonl"
    print(*(path.read_text().count("\\n") if path.exists() else "-" for path in paths), flush=True)
    if status != signal.SIGKILL:
        sys.exit(status != 0)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_kill_at_any_step_leaves_no_half_or_mismatched_output(planned):
    done = subprocess.run(
        [sys.executable, "-c", KILL_AT_EACH_STEP, *planned], capture_output=True, text=True, check=True
    )
    states = done.stdout.splitlines()
    assert len(states) > 10 and states[-1] == "40 40 42"
    assert all(re.fullmatch(r"41 41 0|40 40 42|(41|-) (41|-) -|(40|-) (40|-) -", state) for state in states)
    assert not [*Path(planned[-1]).glob(".partial-*-t.*")]


def test_a_full_disk_leaves_the_earlier_output(planned, selfrep):
    resource = pytest.importorskip("resource")
    *files, plan, out = planned
    before = {path: path.read_bytes() for path in Path(out).iterdir()}

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    assert (
        "too large" in selfrep("clean", *files, "--apply", plan, "-o", out, status=2, preexec_fn=limit).stderr
    )
    assert {path: path.read_bytes() for path in Path(out).iterdir()} == before
