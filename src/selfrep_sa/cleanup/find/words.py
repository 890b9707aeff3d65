"""A batch of texts as words, with what the cleanup needs to know about each."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import xxhash

from selfrep_sa.base.arrays import I64, U8, U32
from selfrep_sa.cleanup.policy.cues import TELLING_WORDS
from selfrep_sa.text.interning import intern_spans
from selfrep_sa.text.texts import Texts, decode
from selfrep_sa.text.tokenizers.boundaries import find_tokens, word_classes
from selfrep_sa.text.tokenizers.rules import WORDS

CAPITAL, LOWER, NUMBER, SHORTENED, STARTER, CONNECTOR, TELLING = (1 << bit for bit in range(7))

_LISTS = {
    NUMBER: """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
        sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred""",
    SHORTENED: """mr mrs ms dr prof st mt jr sr sen sens rep reps gov gen lt col sgt capt maj adm rev hon pres
        inc corp co ltd bros dept ave blvd vs etc al approx fig vol pp jan feb aug sept sep oct nov dec""",
    STARTER: """the this that these there it he she they we you his her their our but and in on at for if when
        while as an after however what how click follow read sign subscribe copyright get""",
    CONNECTOR: "and in of from at the de van von",
    TELLING: " ".join(TELLING_WORDS),
}
STARTERS = frozenset(_LISTS[STARTER].split())
_TRAITS = {
    word: sum(trait for trait, words in _LISTS.items() if word in words.split())
    for word in " ".join(_LISTS.values()).split()
}


@dataclass(frozen=True, eq=False)
class Words:
    """Token `t` spans the bytes `edges[2t:2t + 2]` and is word `ids[t]`; text `i` starts at `before[i]`."""

    texts: Texts
    edges: U32
    before: I64
    ids: U32
    folded: list[str]
    hashes: I64
    """Of the folded words, so equal in every batch."""
    traits: U8

    @classmethod
    def of(cls, texts: Texts) -> Words:
        edges, before = find_tokens(texts, word_classes())
        spellings, ids = intern_spans(texts.data, edges, np.array([0, before[-1]]))
        raw, folded = _listed(spellings), _listed(WORDS.fold(spellings))
        hashes = np.fromiter(map(xxhash.xxh3_64_intdigest, map(str.encode, folded)), np.uint64, len(folded))
        initials = np.array(raw, "U1")
        traits = np.array([_TRAITS.get(word, 0) for word in folded], np.uint8)
        traits[np.strings.isupper(initials)] |= CAPITAL
        traits[np.strings.islower(initials)] |= LOWER
        traits[np.strings.isdigit(initials)] |= NUMBER
        cased = traits & (CAPITAL | LOWER) != 0
        traits[cased & (np.fromiter(map(len, folded), np.int64) == 1)] |= SHORTENED
        return cls(texts, edges, before, ids[:-1], folded, hashes.view(np.int64), traits)


def _listed(words: Texts) -> list[str]:
    return decode(np.insert(words.data, words.offsets[1:-1], ord("\n"))).split("\n")
