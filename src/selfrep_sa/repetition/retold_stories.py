"""Telling repeats that come from one story, told several times, from stock phrases."""

from collections import defaultdict
from functools import lru_cache
from itertools import count
from typing import Literal

import numpy as np

from selfrep_sa.base.arrays import I64, U32, offsets_of
from selfrep_sa.repetition.heaviest_repeats import MIN_DOCUMENTS
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.text.near_duplicates import jaccard
from selfrep_sa.text.tokenizers.rules import WORDS

NearDuplicates = Literal["inputs", "documents"]

# Two reports of one event are worded more freely than two copies of a record, so the test is looser here.
_NGRAM = 3
_SAME_STORY = 0.5
_MAX_COMPARED = 100
_CHARACTERS_COMPARED = 4000


class StoryJudge:
    """Two texts tell one story if the Jaccard similarity of their word 3-grams is a half or more."""

    def __init__(self, collection: Collection):
        self._evidence: NearDuplicates = "documents" if collection.inputs is None else "inputs"
        read = collection.words.text_of if collection.inputs is None else collection.inputs.__getitem__
        ids_of_words: defaultdict[str, int] = defaultdict(count().__next__)

        @lru_cache(maxsize=1024)
        def ids(document: int) -> U32:
            words = WORDS.words(read(document)[:_CHARACTERS_COMPARED])
            return np.fromiter(map(ids_of_words.__getitem__, words), np.uint32, len(words))

        self._ids = ids

    def near_duplicates(self, documents: I64) -> NearDuplicates | None:
        """Which texts are near duplicates, if these documents tell too few stories to make a family."""
        sample = documents[:: 1 + len(documents) // _MAX_COMPARED]
        # The first few nearly always differ, which saves reading the rest.
        if self._tell_enough_stories(sample[:MIN_DOCUMENTS]) or self._tell_enough_stories(sample):
            return None
        return self._evidence

    def _tell_enough_stories(self, documents: I64) -> bool:
        texts = [np.empty(0, np.uint32), *map(self._ids, documents.tolist())]
        ids, lengths = np.concatenate(texts), np.array([len(text) for text in texts[1:]], np.int64)
        starts, untold = offsets_of(lengths), np.arange(len(documents))
        for _ in range(MIN_DOCUMENTS - 1):
            story, untold = untold[:1].repeat(len(untold[1:])), untold[1:]
            similarity = jaccard(ids, starts, lengths, story, untold, _NGRAM)
            untold = untold[(similarity < _SAME_STORY) | (lengths[untold] < _NGRAM)]
        return len(untold) > 0
