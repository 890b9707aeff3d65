"""Tokenizers by the names that users give."""

from selfrep_sa.corpus.tokenizers import PAPER, WORDS, Tokenizer
from selfrep_sa.errors import InputError


def tokenizer_named(name: str, definition: str | None = None) -> Tokenizer:
    """`words`, `paper` or `hf:NAME`. With its stored `definition`, the last needs no download."""
    if name.startswith("hf:"):
        from selfrep_sa.corpus.hf_tokenizer import HuggingFaceTokenizer

        return HuggingFaceTokenizer.of(name, definition) if definition else HuggingFaceTokenizer.fetch(name)
    for tokenizer in (WORDS, PAPER):
        if name == tokenizer.name:
            return tokenizer
    raise InputError(f"there is no tokenizer {name!r}; choose words, paper or hf:NAME")
