"""The tokenizers. Each cuts text into raw tokens; only the distinct ones are then folded."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from selfrep_sa.base.arrays import I64, U8, budget_slices, offsets_of
from selfrep_sa.base.threads import thread_map
from selfrep_sa.text.interning import intern_spans
from selfrep_sa.text.respelling import respelled
from selfrep_sa.text.texts import BATCH_BYTES, Texts, decode, encode
from selfrep_sa.text.tokenizers.boundaries import (
    UNICODE_VERSION,
    find_tokens,
    invisible_characters,
    space_classes,
    word_classes,
)
from selfrep_sa.text.tokens import Tokens, renumber
from selfrep_sa.text.vocabulary import intern_together, sorted_vocabulary


class Tokenizer(ABC):
    name: str
    revision: str
    definition: str
    """What an index must store to tokenize as it was built; empty if the revision says it all."""

    @abstractmethod
    def cut(self, texts: Texts) -> Tokens:
        """Cut one batch into raw tokens, which are not yet folded and are numbered in no particular order."""

    @abstractmethod
    def spans(self, text: str) -> tuple[I64, I64]:
        """Where each token of `text` starts and ends, in characters."""

    def fold(self, words: Texts) -> Texts:
        """The form by which raw tokens are compared."""
        return words

    def words(self, text: str) -> list[str]:
        """The tokens of one short text, such as a query."""
        tokens = self.cut(Texts.of([text]))
        return list(self.fold(tokens.words).take(tokens.ids[:-1].astype(np.int64)))

    def tokenize(self, texts: Texts) -> Tokens:
        """Tokenize texts of any size. Ids follow the byte order of the folded tokens."""
        batches = [texts.slice(part.start, part.stop) for part in budget_slices(texts.offsets, BATCH_BYTES)]
        return self.join(thread_map(self.cut, batches))

    def join(self, batches: Sequence[Tokens]) -> Tokens:
        """Join batches from `cut` end to end, under one folded and sorted vocabulary."""
        if len(batches) == 1:
            raw, raw_ids = batches[0].words, [np.arange(len(batches[0].words), dtype=np.uint32)]
        else:
            raw, raw_ids = intern_together([batch.words for batch in batches])
        vocabulary, folded_ids = sorted_vocabulary(self.fold(raw))
        starts = offsets_of(np.array([len(batch.ids) for batch in batches], np.int64))
        ids = np.empty(starts[-1], np.uint32)
        thread_map(
            lambda k: renumber(batches[k].ids, folded_ids[raw_ids[k]], ids[starts[k] :]),
            range(len(batches)),
        )
        ends = [batch.offsets[1:] + start for batch, start in zip(batches, starts, strict=False)]
        return Tokens(vocabulary, ids, np.concatenate([starts[:1], *ends]))


@dataclass(frozen=True)
class RuleTokenizer(Tokenizer):
    """Tokens by character class. Folding never joins or splits tokens, so it can come second."""

    name: str
    revision: str
    classes: Callable[[], U8]
    folding: Callable[[str], str]
    definition: str = ""

    def cut(self, texts: Texts) -> Tokens:
        edges, before = find_tokens(texts, self.classes())
        return Tokens(*intern_spans(texts.data, edges, before), before + np.arange(len(before)))

    def spans(self, text: str) -> tuple[I64, I64]:
        texts = Texts.of([text])
        edges = find_tokens(texts, self.classes())[0].astype(np.int64)
        if len(texts.data) > len(text):
            edges -= np.searchsorted(np.flatnonzero(texts.data & 0xC0 == 0x80), edges)
        return edges[::2], edges[1::2]

    def fold(self, words: Texts) -> Texts:
        return respelled(words, self.folding)

    def words(self, text: str) -> list[str]:
        # For a few tokens, slicing in Python is several times quicker than the numpy calls of a batch.
        data = encode(text)
        one = Texts(np.frombuffer(data, np.uint8), np.array([0, len(data)]))
        edges = iter(find_tokens(one, self.classes())[0].tolist())
        lines = b"\n".join([data[start : next(edges)] for start in edges])
        return self.folding(decode(lines)).split("\n") if lines else []


def _as_read(text: str) -> str:
    """Fold away what a reader takes for the same word: case, width, ligatures and invisible characters.

    Dotted and dotless i are one letter, since which of them "I" stands for depends on the language.
    """
    if text.isascii():
        return text.lower()
    caseless = unicodedata.normalize("NFKD", invisible_characters().sub("", text)).casefold()
    return unicodedata.normalize("NFKC", caseless.replace("ı", "i").replace("i\u0307", "i"))


WORDS = RuleTokenizer("words", f"2/unicode-{UNICODE_VERSION}", word_classes, _as_read)
PAPER = RuleTokenizer("paper", f"1/unicode-{unicodedata.unidata_version}", space_classes, str.lower)
CASED = RuleTokenizer("cased", "1", space_classes, str)
"""`text.split()`, which the `diversity` package uses."""
