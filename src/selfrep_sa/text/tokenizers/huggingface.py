"""Hugging Face tokenizers, for token-level counts."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from selfrep_sa.base.arrays import I64, offsets_of
from selfrep_sa.base.errors import InputError, require_extra
from selfrep_sa.base.fingerprints import short_hash
from selfrep_sa.base.threads import cached_property
from selfrep_sa.text.texts import Texts, well_formed
from selfrep_sa.text.tokenizers.rules import Tokenizer
from selfrep_sa.text.tokens import Tokens

# No tokenizer has this token, since the library rejects half a surrogate pair.
_IN_NO_CORPUS = "\ud800"


@dataclass(frozen=True)
class HuggingFaceTokenizer(Tokenizer):
    name: str
    revision: str
    definition: str
    """The whole `tokenizer.json`, which an index stores so that it never needs the hub again."""

    @classmethod
    def of(cls, name: str, definition: str) -> HuggingFaceTokenizer:
        require_extra("hf", "tokenizers")
        return cls(name, f"{short_hash(definition.encode()):016x}", definition)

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
        encodings = self._library.encode_batch_fast(list(map(well_formed, texts)), add_special_tokens=False)
        offsets = offsets_of(np.fromiter(map(len, encodings), np.int64, len(texts)) + 1)
        # A -1 ends each document, and one leads, so that the end is numbered 0 even with no documents.
        theirs = np.fromiter(chain([-1], *([*encoding.ids, -1] for encoding in encodings)), np.int64)
        used, ids = np.unique(theirs, return_inverse=True)
        words = Texts.of(["", *map(self._library.id_to_token, used[1:].tolist())])
        return Tokens(words, ids[1:].astype(np.uint32), offsets)

    def tokenize(self, texts: Texts) -> Tokens:
        """Tokenize queries. The unknown token stands for any text, so in a query it must match nothing."""
        tokens = self.cut(texts)
        words = Texts.of(_IN_NO_CORPUS if word == self._unknown_token else word for word in tokens.words)
        return self.join([replace(tokens, words=words)])

    def words(self, text: str) -> list[str]:
        return self.tokenize(Texts.of([text])).spell(0)

    @cached_property
    def _unknown_token(self) -> str | None:
        model = json.loads(self.definition)["model"]
        return model.get("unk_token") if model.get("unk_id") is None else model["vocab"][model["unk_id"]][0]

    def spans(self, text: str) -> tuple[I64, I64]:
        offsets = self._library.encode(well_formed(text), add_special_tokens=False).offsets
        starts, ends = np.array(offsets, np.int64).reshape(-1, 2).T
        return starts, ends
