import pytest

from selfrep_sa import Decoding, InputError, generate
from selfrep_sa.text.tokenizers.rules import WORDS


def words(text):
    return f" {' '.join(WORDS.words(text))} "


@pytest.fixture
def tokenizer(transformers, tiny):
    return transformers.AutoTokenizer.from_pretrained(tiny["chat"])


def dictated(tokenizer, text, phrases, source):
    """How much of `text` a model that insists on it gets to write."""
    import torch

    from selfrep_sa import AvoidPhrases

    avoid = AvoidPhrases(phrases, tokenizer, [source])
    prompt, script = tokenizer(f"{phrases[0]}: ").input_ids, tokenizer(text).input_ids
    for step, token in enumerate(script):
        scores = torch.zeros(1, len(tokenizer)).index_fill(1, torch.tensor(token), 1)
        allowed = avoid(torch.tensor([prompt + script[:step]]), scores)
        assert allowed.isfinite().sum() >= 16
        if allowed.argmax() != token:
            return tokenizer.decode(script[:step])
    return text


ADVERT = "click here for news today"


@pytest.mark.parametrize(
    ("text", "phrase", "source", "written"),
    [
        ("Click here for news today", ADVERT, "", "Click here for"),
        ('"CLICK, here... for NEWS" ok', ADVERT, "", '"CLICK, here... for NEW'),
        ("so here for news today", ADVERT, "", "so here for news tod"),
        ("Click here for news today", ADVERT, "Click here for news, today!", None),
        ("Click here for news today", ADVERT, "click here for news", "Click here for news tod"),
        (
            "Click here for news today",
            ADVERT,
            "click here for news x here for news today",
            "Click here for news tod",
        ),
        ("unclick here for news", ADVERT, "", None),
        ("the cat went", "The cat", "", "the"),
        ("Жми сюда за новостями", "жми сюда за новостями", "", "Жми сюда за новостям\ufffd"),
        ("请点击这里看", "点击这里", "", "请点击这\ufffd"),
    ],
)
def test_a_phrase_is_stopped_however_it_is_spelled(tokenizer, text, phrase, source, written):
    got = dictated(tokenizer, text, [phrase], source)
    assert got == text if written is None else got.startswith(written) and len(got) <= len(written) + 1
    assert (got == text) == (written is None)


@pytest.mark.parametrize(("kind", "beams"), [("bart", 1), ("bart", 3), ("chat", 2)])
def test_generation_changes_only_where_a_phrase_would_appear(tiny, pairs, tmp_path, kind, beams):
    decoding = Decoding(beams=beams, max_length=16, device="cpu")
    plain = generate(tiny[kind], pairs, tmp_path / "a.jsonl", decoding).summaries
    assert generate(tiny[kind], pairs, tmp_path / "b.jsonl", decoding, avoid=[ADVERT]).summaries == plain
    phrase = max(plain, key=lambda summary: len(words(summary).split()))
    avoided = generate(tiny[kind], pairs, tmp_path / "c.jsonl", decoding, avoid=[phrase]).summaries
    assert all(avoided) and not any(words(phrase) in words(summary) for summary in avoided)


def test_each_input_of_a_batch_keeps_its_own_phrases(tokenizer):
    import torch

    from selfrep_sa import AvoidPhrases

    avoid = AvoidPhrases(["cat"], tokenizer, ["a dog", "a cat"])
    [cat] = tokenizer(" cat").input_ids
    start, scores = torch.zeros(4, 1, dtype=torch.long), torch.zeros(4, len(tokenizer))
    scores[:, cat] = 1
    assert avoid(start, scores)[:, cat].tolist() == [-torch.inf, -torch.inf, 1, 1]
    with pytest.raises(InputError, match="for each call"):
        avoid(start, scores)
