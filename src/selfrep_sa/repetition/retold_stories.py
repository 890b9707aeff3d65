"""Telling repeats that come from one story, told several times, from stock phrases."""

from typing import Literal

import numpy as np

from selfrep_sa.base.arrays import I64
from selfrep_sa.repetition.heaviest_repeats import MIN_DOCUMENTS
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.text.near_duplicates import jaccard
from selfrep_sa.text.texts import Texts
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
        self._read = collection.words.text_of if collection.inputs is None else collection.inputs.__getitem__

    def near_duplicates(self, documents: I64) -> NearDuplicates | None:
        """Which texts are near duplicates, if these documents tell too few stories to make a family."""
        sample = documents[:: 1 + len(documents) // _MAX_COMPARED]
        # The first few nearly always differ, which saves reading the rest.
        if self._tell_enough_stories(sample[:MIN_DOCUMENTS]) or self._tell_enough_stories(sample):
            return None
        return self._evidence

    def _tell_enough_stories(self, documents: I64) -> bool:
        tokens = WORDS.tokenize(Texts.of(self._read(d)[:_CHARACTERS_COMPARED] for d in documents.tolist()))
        untold = np.arange(len(documents))
        for _ in range(MIN_DOCUMENTS - 1):
            story, untold = untold[:1].repeat(len(untold[1:])), untold[1:]
            similarity = jaccard(tokens.ids, tokens.offsets, tokens.lengths, story, untold, _NGRAM)
            untold = untold[(similarity < _SAME_STORY) | (tokens.lengths[untold] < _NGRAM)]
        return len(untold) > 0
