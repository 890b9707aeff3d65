"""Hugging Face tokenizers, for token-level counts."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from selfrep_sa.base.arrays import I64, offsets_of
from selfrep_sa.base.errors import InputError, require_extra
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.rules import Tokenizer
from selfrep_sa.text.tokens import Tokens

_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class HuggingFaceTokenizer(Tokenizer):
    name: str
    revision: str
    definition: str
    """The whole `tokenizer.json`, which an index stores so that it never needs the hub again."""

    @classmethod
    def of(cls, name: str, definition: str) -> HuggingFaceTokenizer:
        require_extra("hf", "tokenizers")
        return cls(name, xxhash.xxh3_64_hexdigest(definition.encode()), definition)

    @classmethod
    def fetch(cls, name: str) -> HuggingFaceTokenizer:
        """`hf:` and then a model on the hub, a folder, or a `tokenizer.json`."""
        require_extra("hf", "tokenizers")
        import tokenizers

        model = name.removeprefix("hf:")
        file = Path(model, "tokenizer.json") if Path(model).is_dir() else Path(model)
        try:
            loaded = (
                tokenizers.Tokenizer.from_file(str(file))
                if file.exists()
                else tokenizers.Tokenizer.from_pretrained(model)
            )
        except Exception as error:  # the library raises the base class
            raise InputError(f"cannot load the tokenizer {model}: {error}") from error
        loaded.no_truncation()
        loaded.no_padding()
        return cls.of(name, loaded.to_str())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, self.revision, self.definition)

    @cached_property
    def _library(self) -> Any:
        import tokenizers

        return tokenizers.Tokenizer.from_str(self.definition)

    def cut(self, texts: Texts) -> Tokens:
        encodings = self._library.encode_batch_fast(list(map(_well_formed, texts)), add_special_tokens=False)
        offsets = offsets_of(np.fromiter(map(len, encodings), np.int64, len(texts)) + 1)
        # A -1 ends each document, and one leads, so that the end is numbered 0 even with no documents.
        theirs = np.fromiter(chain([-1], *([*encoding.ids, -1] for encoding in encodings)), np.int64)
        used, ids = np.unique(theirs, return_inverse=True)
        words = Texts.of(["", *map(self._library.id_to_token, used[1:].tolist())])
        return Tokens(words, ids[1:].astype(np.uint32), offsets)

    def spans(self, text: str) -> tuple[I64, I64]:
        offsets = self._library.encode(_well_formed(text), add_special_tokens=False).offsets
        starts, ends = np.array(offsets, np.int64).reshape(-1, 2).T
        return starts, ends


def _well_formed(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
