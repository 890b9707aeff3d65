"""Telling repeats that come from one story, told several times, from stock phrases."""

from functools import lru_cache
from typing import Literal

from selfrep_sa.base.arrays import I64
from selfrep_sa.repetition.heaviest_repeats import MIN_DOCUMENTS
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.text.tokenizers.rules import WORDS

NearDuplicates = Literal["inputs", "documents"]

_SAME_STORY = 0.5
_MOST_COMPARED = 100
_CHARACTERS_COMPARED = 4000


class StoryJudge:
    """Two texts tell one story if the Jaccard index of their word 3-grams is a half or more."""

    def __init__(self, collection: Collection):
        self._evidence: NearDuplicates = "documents" if collection.inputs is None else "inputs"
        read = collection.words.text_of if collection.inputs is None else collection.inputs.__getitem__

        @lru_cache(maxsize=1024)
        def trigrams(document: int) -> frozenset[tuple[str, ...]]:
            words = WORDS.words(read(document)[:_CHARACTERS_COMPARED])
            return frozenset(zip(words, words[1:], words[2:], strict=False))

        self._trigrams = trigrams

    def near_duplicates(self, documents: I64) -> NearDuplicates | None:
        """What is near-duplicate, if these documents tell too few different stories to make a family."""
        stories: list[frozenset[tuple[str, ...]]] = []
        for document in documents[:: 1 + len(documents) // _MOST_COMPARED].tolist():
            own = self._trigrams(document)
            if not any(_jaccard(own, story) >= _SAME_STORY for story in stories):
                stories.append(own)
            if len(stories) == MIN_DOCUMENTS:
                return None
        return self._evidence


def _jaccard(a: frozenset[tuple[str, ...]], b: frozenset[tuple[str, ...]]) -> float:
    shared = len(a & b)
    return shared / (len(a) + len(b) - shared) if shared else 0.0
