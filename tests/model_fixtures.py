import json

import pytest

PAIRS = [
    (f"the {animal} went to the {place} " + "and it was a long way " * number, f"{animal} at the {place}")
    for number, (animal, place) in enumerate(
        zip(["cat", "dog", "hen", "fox", "owl", "bee"], ["farm", "shop", "park"] * 2, strict=True)
    )
]


@pytest.fixture
def pairs(tmp_path):
    """A JSONL file whose inputs are not in order of length."""
    path = tmp_path / "pairs.jsonl"
    rows = ({"id": f"n{n}", "article": PAIRS[n][0], "summary": PAIRS[n][1]} for n in (2, 5, 0, 3, 1, 4))
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="session")
def transformers():
    torch = pytest.importorskip("torch", reason="needs the extra `models`")
    torch.set_num_threads(1)
    return pytest.importorskip("transformers", reason="needs the extra `models`")


@pytest.fixture(scope="session")
def t5_small(transformers):
    name = "google-t5/t5-small"
    try:
        transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
    except OSError as error:
        pytest.skip(f"cannot download {name}: {error}")
    return name


@pytest.fixture(scope="session")
def tiny(transformers, tmp_path_factory):
    """Folders of tiny random models by kind: bart, pegasus, t5 and chat."""
    import tokenizers
    import torch

    pieces = tokenizers.ByteLevelBPETokenizer()
    texts = [*(text for pair in PAIRS for text in pair), "Click here for news"]
    pieces.train_from_iterator(texts, 400, 1, special_tokens=["<pad>", "</s>"], show_progress=False)
    pieces.add_tokens(["<n>"])
    marks = {"pad_token_id": 0, "eos_token_id": 1, "bos_token_id": 1, "vocab_size": pieces.get_vocab_size()}
    layers = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
    sides = {f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in layers.items()}
    seq2seq = marks | {"d_model": 32, "decoder_start_token_id": 0}
    bart = seq2seq | sides | {"max_position_embeddings": 160, "init_std": 0.5, "forced_eos_token_id": 1}
    configs = {
        "bart": transformers.BartConfig(**bart),
        "pegasus": transformers.PegasusConfig(**bart),
        "t5": transformers.T5Config(**seq2seq, d_kv=8, d_ff=32, num_layers=1, num_heads=2),
        "chat": transformers.GPT2Config(
            **marks, n_embd=32, n_layer=1, n_head=2, n_positions=256, initializer_range=0.5
        ),
    }
    folders = {}
    for kind, config in configs.items():
        torch.manual_seed(0)
        core = tokenizers.Tokenizer.from_str(pieces.to_str())
        if kind == "chat":
            model = transformers.AutoModelForCausalLM.from_config(config)
            options = {"chat_template": "User: {{ messages[0].content }}\nAssistant:"}
        else:
            model = transformers.AutoModelForSeq2SeqLM.from_config(config)
            model.generation_config.update(min_length=10, max_length=16, num_beams=2)
            core.post_processor = tokenizers.processors.TemplateProcessing("$A </s>", None, [("</s>", 1)])
            options = {"pad_token": "<pad>"}
        folders[kind] = tmp_path_factory.mktemp(kind)
        model.save_pretrained(folders[kind])
        tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=core, eos_token="</s>", **options)
        tokenizer.save_pretrained(folders[kind])
    return folders
