"""Tokenizers by the names that users give."""

from selfrep_sa.base.errors import InputError
from selfrep_sa.text.tokenizers.rules import PAPER, WORDS, Tokenizer


def tokenizer_named(name: str, definition: str | None = None) -> Tokenizer:
    """`words`, `paper` or `hf:NAME`. With its stored `definition`, the last needs no download."""
    if name.startswith("hf:"):
        from selfrep_sa.text.tokenizers.huggingface import HuggingFaceTokenizer

        return HuggingFaceTokenizer.of(name, definition) if definition else HuggingFaceTokenizer.fetch(name)
    for tokenizer in (WORDS, PAPER):
        if name == tokenizer.name:
            return tokenizer
    raise InputError(f"there is no tokenizer {name!r}; choose words, paper or hf:NAME")
