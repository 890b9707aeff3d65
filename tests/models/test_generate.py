import errno
import json
import subprocess
import sys
from pathlib import Path

import pytest

from selfrep_sa import Decoding, InputError, generate
from selfrep_sa.base.safe_output import sole_writer
from selfrep_sa.corpus.summaries import read_summaries
from selfrep_sa.models.journal import Journal

ARTICLES = [
    "The town council voted on Tuesday to close the old library on Mill Street, after engineers found that "
    "its roof could fall in. The books will move to the sports hall until a new building opens next spring.",
    "A rare white otter was seen in the river Tay on Sunday. Wardens asked walkers to keep dogs on leads.",
]


def rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def plainly(transformers, name, texts, **options):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
    written = (model.generate(**tokenizer(text, return_tensors="pt"), **options)[0] for text in texts)
    return tuple(tokenizer.decode(ids, skip_special_tokens=True).strip() for ids in written)


@pytest.fixture
def batches(transformers, monkeypatch):
    """The input lengths of each batch that reaches a model."""
    from selfrep_sa.models.summarizer import Summarizer

    seen, summarize = [], Summarizer.summarize

    def watched(self, encoded, *others):
        seen.append([*map(len, encoded)])
        return summarize(self, encoded, *others)

    monkeypatch.setattr(Summarizer, "summarize", watched)
    return seen


def test_t5_gets_its_prefix_and_summarization_settings(transformers, t5_small, tmp_path):
    done = generate(t5_small, ARTICLES, tmp_path / "out.jsonl", Decoding(device="cpu"))
    settings = {"num_beams": 4, "min_length": 30, "max_length": 200, "length_penalty": 2.0}
    settings |= {"no_repeat_ngram_size": 3, "early_stopping": True}
    assert done.summaries == plainly(
        transformers, t5_small, [f"summarize: {a}" for a in ARTICLES], **settings
    )
    assert "library" in done.summaries[0] and "otter" in done.summaries[1]
    recorded = json.loads((tmp_path / "out.settings.json").read_text())
    assert len(recorded["revision"]) == 40
    assert (recorded["decoding"], recorded["max_input_tokens"]) == (settings, 512)


@pytest.mark.parametrize(("kind", "prefix"), [("bart", ""), ("pegasus", ""), ("t5", "summarize: ")])
def test_sorted_batches_equal_a_plain_loop(transformers, tiny, pairs, batches, tmp_path, kind, prefix):
    done = generate(tiny[kind], pairs, tmp_path / "out.jsonl", Decoding(batch_size=4, device="cpu"))
    given = rows(pairs)
    assert done.summaries == plainly(transformers, tiny[kind], [prefix + row["article"] for row in given])
    assert rows(done.path) == [
        {"id": row["id"], "input": row["article"], "generated": summary, "reference": row["summary"]}
        for row, summary in zip(given, done.summaries, strict=True)
    ]
    assert [*map(len, batches)] == [4, 2] and batches[0] + batches[1] == sorted(batches[0] + batches[1])[::-1]
    read = read_summaries(done.path)
    assert (tuple(read.documents.texts), list(read.inputs)) == (done.summaries, [r["article"] for r in given])


def test_pegasus_line_marks_become_line_breaks(tiny):
    import torch

    from selfrep_sa.models.summarizer import Summarizer

    summarizer = Summarizer.load(str(tiny["pegasus"]))
    script = summarizer.tokenizer("cat<n>dog").input_ids

    def force(written, scores):
        return torch.full_like(scores, -torch.inf).index_fill(
            1, torch.tensor(script[written.shape[1] - 1]), 0
        )

    encoded, _ = summarizer.encode(["a farm"], 20)
    assert summarizer.summarize(encoded, summarizer.decoding(Decoding(beams=1)), [force]) == ["cat\ndog"]


def test_a_chat_model_gets_its_template_and_writes_only_the_answer(transformers, tiny, pairs, tmp_path):
    decoding = Decoding(prompt="{input} In {brief}:", max_length=6, device="cpu")
    done = generate(tiny["chat"], pairs, tmp_path / "out.jsonl", decoding)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny["chat"])
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny["chat"])
    for row in rows(done.path):
        prompt = tokenizer(f"User: {row['input']} In {{brief}}:\nAssistant:", return_tensors="pt")
        answer = model.generate(**prompt, max_new_tokens=6)[0, prompt.input_ids.shape[1] :]
        assert row["generated"] == tokenizer.decode(answer, skip_special_tokens=True).strip() != ""


@pytest.mark.parametrize(("kind", "ending"), [("bart", " Sum:</s>"), ("chat", " Sum:\nAssistant:")])
def test_truncation_cuts_the_document_and_not_the_prompt(tiny, kind, ending):
    from selfrep_sa.models.summarizer import Summarizer

    summarizer = Summarizer.load(str(tiny[kind]), "{input} Sum:")
    encoded, truncated = summarizer.encode(["the cat " * 100, "the cat", "a" * 10**7], 40)
    assert truncated == [True, False, True] and len(encoded[0]) == len(encoded[2]) == 40
    assert all(summarizer.tokenizer.decode(ids).endswith(ending) for ids in encoded)


def test_blank_repeated_long_and_odd_inputs(tiny, batches, tmp_path):
    texts = ["the cat", "", "the dog " * 500, "the cat", "half \ud83d a pair\u2028"]
    done = generate(tiny["bart"], texts, tmp_path / "out.jsonl")
    assert (done.truncated, done.blank, done.summaries[1], len(batches[0])) == (1, 1, "", 3)
    assert [(row["id"], row["input"]) for row in rows(done.path)] == [*zip("12345", texts, strict=True)]
    assert done.summaries[0] == done.summaries[3]


def test_a_maximum_length_lowers_the_minimum(tiny, tmp_path):
    done = generate(tiny["bart"], ["the cat"], tmp_path / "out.jsonl", Decoding(max_length=8))
    assert done.settings["decoding"] == {"num_beams": 2, "min_length": 4, "max_length": 8}


def test_a_finished_run_is_reused_and_another_is_refused(tiny, pairs, batches, tmp_path):
    path = tmp_path / "out.jsonl"
    first = generate(tiny["bart"], pairs, path)
    assert generate(tiny["bart"], pairs, path, Decoding(batch_size=2)) == first and len(batches) == 1
    with pytest.raises(InputError, match="differs in: beams"):
        generate(tiny["bart"], pairs, path, Decoding(beams=1))
    with pytest.raises(InputError, match="differs in: model, inputs"):
        generate(tiny["t5"], ["the cat"], path)
    path.write_text("my notes")
    with pytest.raises(InputError, match="has been edited"):
        generate(tiny["bart"], pairs, path)
    assert generate(tiny["bart"], pairs, path, force=True) == first


def test_a_full_disk_loses_one_batch_at_most(tiny, pairs, batches, tmp_path, monkeypatch):
    decoding, path, add = Decoding(batch_size=2), tmp_path / "out.jsonl", Journal.add
    expected = generate(tiny["bart"], pairs, tmp_path / "whole.jsonl", decoding).path.read_bytes()

    def fill_up(journal, batch):
        add(journal, batch)
        if len(journal.summaries) == 4:
            journal.path.write_bytes(journal.path.read_bytes()[:-9])
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Journal, "add", fill_up)
        generate(tiny["bart"], pairs, path, decoding)
    assert not path.exists()
    with pytest.raises(InputError, match="differs in: max_length"):
        generate(tiny["bart"], pairs, path, Decoding(max_length=5))
    batches.clear()
    assert generate(tiny["bart"], pairs, path, decoding).path.read_bytes() == expected
    assert len(batches) == 2 and not list(tmp_path.glob("*.unfinished"))


@pytest.mark.skipif(sys.platform != "linux", reason="forks a process that has loaded torch")
def test_a_kill_at_every_write_is_resumed_to_the_same_bytes(tiny, pairs, tmp_path):
    script = Path(__file__).with_name("kill_and_resume.py")
    done = subprocess.run([sys.executable, script, tiny["bart"], pairs, tmp_path], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    kills = json.loads(done.stdout)
    assert kills["generate"] >= 10 and kills["finetune"] >= 5


def test_two_runs_cannot_share_an_output(tiny, tmp_path):
    with sole_writer(tmp_path / "out.jsonl"), pytest.raises(InputError, match="another run"):
        generate(tiny["bart"], ["the cat"], tmp_path / "out.jsonl")


@pytest.mark.parametrize(
    ("decoding", "message"),
    [
        ({"max_input_tokens": 500}, "room for 160"),
        ({"max_input_tokens": 1}, "no room"),
        ({"max_length": 500}, "at most 160"),
        ({"device": "abacus"}, "cannot use the device"),
        ({"prompt": "Summarize."}, "must hold {input}"),
        ({"beams": 0}, "1 or more"),
        ({"min_length": 9, "max_length": 5}, "above max_length"),
    ],
)
def test_wrong_settings_are_explained(tiny, tmp_path, decoding, message):
    with pytest.raises(InputError, match=message):
        generate(tiny["bart"], ["the cat"], tmp_path / "out.jsonl", Decoding(**decoding))


def test_a_folder_without_a_model_is_explained(transformers, tmp_path):
    with pytest.raises(InputError, match="cannot load the model"):
        generate(tmp_path, ["the cat"], tmp_path / "out.jsonl")
    with pytest.raises(InputError, match="no such folder"):
        generate(tmp_path / "absent", ["the cat"], tmp_path / "out.jsonl")


def test_wrong_files_are_refused_before_any_model_loads(pairs, tmp_path, selfrep):
    (tmp_path / "empty.txt").touch()
    (tmp_path / "mine.jsonl").write_text("mine")
    for inputs, output, message in [
        (tmp_path / "empty.txt", "out.jsonl", "no text to summarize"),
        (pairs, "out.csv", "name it out.jsonl"),
        (pairs, "mine.jsonl", "selfrep did not write it"),
    ]:
        assert message in selfrep("generate", "none", inputs, "-o", output, status=2, cwd=tmp_path).stderr
    with pytest.raises(InputError, match="is an input"):
        generate("none", pairs, pairs, force=True)
    assert (tmp_path / "mine.jsonl").read_text() == "mine"
