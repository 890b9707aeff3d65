"""Long lists in pages: which part to show, searching them, and the addresses of their other parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import numpy as np
from flask import request, url_for

from selfrep_sa.base.arrays import Bool
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.web.arguments import MAX_OFFSET, page_arguments

PAGE_SIZE = 20


@dataclass(frozen=True)
class Paging:
    """The part of a long list that the address asks for."""

    offset: int
    size: int

    @classmethod
    def asked(cls, size: int = PAGE_SIZE) -> "Paging":
        return cls(page_arguments().number("offset", 0, MAX_OFFSET), size)

    @property
    def part(self) -> slice:
        return slice(self.offset, self.offset + self.size)


def address_with(**changes: object) -> str:
    """Return the current address with other arguments. None removes one; the offset goes unless given."""
    arguments: dict[str, Any] = {**request.args.to_dict(flat=False), "offset": None, **changes}
    query = {name: value for name, value in arguments.items() if value not in (None, [""])}
    return f"{url_for(request.endpoint or '', **request.view_args or {})}?{urlencode(query, doseq=True)}"


class Searchable:
    """Texts in which a phrase, or part of a word, is found whatever its case and punctuation."""

    def __init__(self, texts: Sequence[str]):
        tokens = WORDS.tokenize(Texts.of(texts))
        # Token 0 ends each text.
        words = np.array(["\n", *list(tokens.words)[1:]], object)
        self._lines = " ".join(words[tokens.ids].tolist()).split("\n")[:-1]

    def having(self, phrase: str) -> Bool:
        sought = " ".join(WORDS.words(phrase))
        return np.array([sought in line for line in self._lines], bool)
