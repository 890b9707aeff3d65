import json
from dataclasses import replace

import pytest

from selfrep_sa import InputError, Training, finetune, generate
from selfrep_sa.models.training_pairs import read_model_data

QUICK = Training(steps=2, batch_size=2, cpu=True)


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


@pytest.mark.parametrize("kind", ["t5", "chat"])
def test_a_model_learns_its_targets_and_keeps_its_settings(tiny, tmp_path, kind):
    corpus = {"article": ["the cat", "a long way " * 30], "summary": ["cat at the farm", "the dog"]}
    training = Training("{input} Sum:", max_input_tokens=40, steps=60, learning_rate=0.02)
    done = finetune(tiny[kind], corpus, tmp_path / "m", training)
    assert (done.pairs, done.steps, done.truncated_inputs, done.truncated_targets) == (2, 60, 1, 0)
    written = generate(done.path, corpus, tmp_path / "out.jsonl")
    assert list(written.summaries) == corpus["summary"]
    assert (written.settings["prompt"], written.settings["max_input_tokens"]) == ("{input} Sum:", 40)
    assert json.loads((done.path / "config.json").read_text())["use_cache"]


def test_t5_small_learns(t5_small, pairs, tmp_path):
    done = finetune(t5_small, pairs, tmp_path / "m", Training(steps=2, learning_rate=1e-3))
    written = generate(done.path, ["the cat went to the farm"], tmp_path / "out.jsonl")
    assert written.settings["prompt"] == "summarize: {input}"
    assert written.settings["decoding"]["min_length"] == 0 and "cat" in written.summaries[0]


def test_the_seed_decides_the_weights(tiny, pairs, tmp_path):
    seeds = {"a": 0, "b": 0, "c": 1}
    a, b, c = (finetune(tiny["bart"], pairs, tmp_path / n, replace(QUICK, seed=s)) for n, s in seeds.items())
    assert weights(a.path) == weights(b.path) != weights(c.path)


def test_earlier_work_is_reused_and_never_replaced_unasked(tiny, pairs, tmp_path):
    first = finetune(tiny["bart"], pairs, tmp_path / "m", QUICK)
    written = (first.path / "model.safetensors").stat().st_mtime_ns
    assert finetune(tiny["bart"], pairs, first.path, QUICK) == first
    with pytest.raises(InputError, match="differs in: steps"):
        finetune(tiny["bart"], pairs, first.path, replace(QUICK, steps=3))
    with pytest.raises(InputError, match="selfrep did not write"):
        finetune(tiny["bart"], pairs, tmp_path, QUICK)
    with pytest.raises(InputError, match="model to start from"):
        finetune(first.path, pairs, first.path, QUICK, force=True)
    assert (first.path / "model.safetensors").stat().st_mtime_ns == written
    assert finetune(tiny["bart"], pairs, first.path, replace(QUICK, steps=3), force=True).steps == 3


def test_a_stopped_run_resumes_and_is_not_taken_for_a_model(tiny, pairs, tmp_path, monkeypatch, caplog):
    from selfrep_sa.models.trainer import _Progress

    def interrupt(self, args, state, control, **others):
        raise KeyboardInterrupt

    training = replace(QUICK, save_every=1)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(_Progress, "on_save", interrupt)
        finetune(tiny["bart"], pairs, tmp_path / "m", training)
    with pytest.raises(InputError, match="not finished"):
        generate(tmp_path / "m", pairs, tmp_path / "out.jsonl")
    with caplog.at_level("INFO", "selfrep_sa"):
        finetune(tiny["bart"], pairs, tmp_path / "m", training)
    assert "Resuming after step 1." in caplog.messages


@pytest.mark.parametrize("room", [0.5, 1.5])
def test_a_failed_write_is_explained_and_can_be_resumed(tiny, pairs, tmp_path, room):
    """The limit on file size stops the weights, or else the optimizer's state, which is twice as large."""
    resource = pytest.importorskip("resource")
    training, limits = replace(QUICK, save_every=1), resource.getrlimit(resource.RLIMIT_FSIZE)
    expected = weights(finetune(tiny["bart"], pairs, tmp_path / "whole", training).path)
    with pytest.raises(InputError, match="disk full"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(room * len(expected)), limits[1]))
        try:
            finetune(tiny["bart"], pairs, tmp_path / "m", training)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert weights(finetune(tiny["bart"], pairs, tmp_path / "m", training).path) == expected


def texts_of_pairs(data):
    inputs, answers = data.pairs()
    return inputs, [answer["content"] for answer in answers]


def test_pairs_come_from_parallel_files_and_from_lists(tmp_path):
    (tmp_path / "a.source").write_text("one\n\nthree\n")
    (tmp_path / "a.target").write_text("1\n2\n3\n")
    assert texts_of_pairs(read_model_data(tmp_path)) == (["one", "three"], ["1", "3"])
    records = [{"article": "one", "summary": ["a", "b"]}, {"article": "two", "summary": ["c"]}]
    examples = read_model_data(records, {"lists": "each"})
    assert (texts_of_pairs(examples), examples.references) == (
        (["one", "one", "two"], ["a", "b", "c"]),
        ["a", "c"],
    )
    with pytest.raises(InputError, match="no targets"):
        finetune("none", tmp_path / "a.source", tmp_path / "m")


def test_commands(tiny, pairs, tmp_path):
    from typer.testing import CliRunner

    from selfrep_sa.cli.main import app

    model, output = tmp_path / "m", tmp_path / "out.jsonl"
    for arguments, expected in [
        (["finetune", tiny["bart"], pairs, "-o", model, "--steps", 2], "2 steps on 6 pairs"),
        (["generate", model, pairs, "-o", output, "--max-input-tokens", 12], "truncated to 12 tokens: 5"),
    ]:
        assert expected in CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False).stdout


@pytest.mark.parametrize("kind", ["bart", "pegasus", "t5", "chat"])
def test_a_gpu_is_used_in_bfloat16(tiny, pairs, tmp_path, kind):
    import torch

    if not torch.cuda.is_available() or not torch.cuda.is_bf16_supported(including_emulation=False):
        pytest.skip("needs a GPU with bfloat16")
    done = finetune(tiny[kind], pairs, tmp_path / "m", Training(steps=200, learning_rate=0.01))
    record = json.loads((done.path / "selfrep-finetune.json").read_text())
    assert record["bf16"] and done.loss < record["losses"][0][1]
    plain = generate(done.path, pairs, tmp_path / "a.jsonl")
    assert (plain.settings["device"], plain.settings["dtype"]) == ("cuda", "bfloat16")
    avoided = generate(done.path, pairs, tmp_path / "b.jsonl", avoid=["at the"])
    assert any(" at the " in summary for summary in plain.summaries)
    assert not any(" at the " in summary for summary in avoided.summaries), avoided.summaries
