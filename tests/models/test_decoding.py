"""What a model's own settings may and may not do to a run."""

import json
import shutil

import pytest

from selfrep_sa import Decoding, InputError, Training, finetune, generate
from selfrep_sa.models.decoding import answer_in


def stating(folder, tmp_path, **settings):
    """A copy of a model whose generation settings have these too."""
    copy = shutil.copytree(folder, tmp_path / "model")
    file = copy / "generation_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | settings | {"_from_model_config": False}))
    return copy


def test_an_inherited_setting_is_recorded_if_it_acts(tiny, tmp_path):
    stated = {"repetition_penalty": 1.5, "suppress_tokens": [7], "min_new_tokens": 3, "max_new_tokens": 9}
    model = stating(tiny["chat"], tmp_path, **stated, do_sample=True, top_p=0.5, return_dict_in_generate=True)
    assert generate(model, ["the cat"], tmp_path / "out.jsonl").settings["decoding"] == {
        "num_beams": 1,
        "min_length": 3,
        "max_length": 9,
        "repetition_penalty": 1.5,
        "suppress_tokens": [7],
    }


def test_a_stop_string_ends_the_answer_and_is_no_part_of_it(tiny, tmp_path):
    decoding = Decoding(max_length=20)
    (whole,) = generate(tiny["chat"], ["the cat"], tmp_path / "a.jsonl", decoding).summaries
    stop = next(letter for letter in whole[3:] if letter.isascii() and letter.isalpha())
    model = stating(tiny["chat"], tmp_path, stop_strings=[stop])
    stopped = generate(model, ["the cat"], tmp_path / "b.jsonl", decoding).summaries
    assert stopped == (whole.partition(stop)[0].strip(),)


@pytest.mark.parametrize(
    ("prompt", "written", "answer"),
    [
        ("", "<think>hm</think>\n\nRain.", "Rain."),
        ("Assistant: <think>\n", "hm</think>Rain.", "Rain."),
        ("Assistant: <think>\n", "hm, and then", ""),
        ("<think>\n\n</think>\n\n", "Rain.", "Rain."),
        ("what is <think> for?", "Rain.", "Rain."),
        ("", "[THINK]hm[/THINK]Rain. <think>and", "Rain."),
    ],
)
def test_reasoning_is_no_part_of_the_answer(prompt, written, answer):
    assert answer_in(written, prompt) == answer


def test_reasoning_goes_even_if_its_tags_are_special_tokens(tiny):
    from selfrep_sa.models.summarizer import Summarizer

    summarizer = Summarizer.load(str(tiny["chat"]))
    summarizer.tokenizer.add_special_tokens({"additional_special_tokens": ["<think>", "</think>"]})
    ids = summarizer.tokenizer("<think>the dog</think>the cat</s>").input_ids
    assert answer_in(summarizer._decode(ids)) == "the cat"


def test_an_encoder_and_a_decoder_have_their_own_limits(transformers, tiny, tmp_path):
    model = shutil.copytree(tiny["bart"], tmp_path / "led")
    bart = json.loads((model / "config.json").read_text())
    shared = {
        key: value for key, value in bart.items() if key.endswith(("_id", "_dim", "_heads", "r_layers"))
    }
    limits = {"max_encoder_position_embeddings": 64, "max_decoder_position_embeddings": 24}
    sizes = {"vocab_size": bart["vocab_size"], "d_model": 32, "attention_window": 8}
    config = transformers.LEDConfig(**shared, **limits, **sizes)
    transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(model)
    done = generate(model, ["the cat " * 200], tmp_path / "out.jsonl")
    assert (done.truncated, done.settings["max_input_tokens"]) == (1, 64)
    with pytest.raises(InputError, match="at most 24"):
        generate(model, ["the cat"], tmp_path / "long.jsonl", Decoding(max_length=30))


@pytest.mark.parametrize("kind", ["bart", "chat"])
def test_a_setting_without_effect_does_not_stop_the_saving(tiny, pairs, tmp_path, kind):
    model = stating(tiny[kind], tmp_path, num_beams=1, length_penalty=2.0, temperature=0.5)
    done = finetune(model, pairs, tmp_path / "tuned", Training(steps=1, batch_size=2, accumulate=3))
    assert json.loads((done.path / "selfrep-finetune.json").read_text())["pairs_per_step"] == 6
