"""The one pass over all the text, which every kind of finding starts from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from selfrep_sa.base import progress
from selfrep_sa.base.arrays import I64, U8
from selfrep_sa.base.mapped_arrays import spooled
from selfrep_sa.base.threads import stream_map
from selfrep_sa.cleanup.find.dataset import Dataset
from selfrep_sa.cleanup.find.sentences import SENTENCE, Sentences, split_sentences
from selfrep_sa.cleanup.find.similarity import BINS, signatures
from selfrep_sa.cleanup.find.words import Words

_SHARED_WORDS = 4


@dataclass(frozen=True, eq=False)
class Survey:
    dataset: Dataset
    words: I64
    """In each document."""
    signatures: U8
    sentences: Sentences
    """In order, with offsets into all the text."""
    mentions: I64
    """Rows of (sentence, phrase), for the phrases that were looked for."""

    @classmethod
    def of(cls, dataset: Dataset, phrases: Sequence[Sequence[str]] = ()) -> Survey:
        texts = dataset.texts
        lengths = np.empty(len(texts), np.int64)
        signed = np.empty((len(texts), BINS), np.uint8)
        mentions = [np.zeros((0, 2), np.int64)]

        def look(part: slice) -> tuple[Sentences, I64]:
            words = Words.of(texts.slice(part.start, part.stop))
            lengths[part], signed[part] = np.diff(words.before), signatures(words)
            sentences, _ = split_sentences(words)
            mentioned = _mentions(words, sentences, phrases)
            sentences["document"] += part.start
            sentences["start"] += texts.offsets[part.start]
            sentences["end"] += texts.offsets[part.start]
            return sentences, mentioned

        def batches() -> Iterator[Sentences]:
            count, parts = 0, dataset.batches()
            with progress.task("Finding sentences", len(parts)) as advance:
                for sentences, mentioned in stream_map(look, parts):
                    mentions.append(mentioned + np.array([count, 0]))
                    count += len(sentences)
                    advance(1)
                    yield sentences

        sentences = spooled(batches(), SENTENCE)
        return cls(dataset, lengths, signed, sentences, np.concatenate(mentions))


def _mentions(words: Words, sentences: Sentences, phrases: Sequence[Sequence[str]]) -> I64:
    """A phrase may run across sentences; it mentions those that it fills, or shares a few words with."""
    found = [np.zeros((0, 2), np.int64)]
    if not phrases:
        return found[0]
    numbers = {word: number for number, word in enumerate({word for phrase in phrases for word in phrase}, 1)}
    ids = np.array([numbers.get(word, 0) for word in words.folded], np.int32)[words.ids]
    wanted = [[numbers[word] for word in phrase] for phrase in phrases]
    starts = np.arange(len(ids))
    for depth in range(min(map(len, wanted))):
        starts = starts[starts + depth < len(ids)]
        starts = starts[np.isin(ids[starts + depth], [phrase[depth] for phrase in wanted])]
    limits = words.before[np.searchsorted(words.before, starts, "right")]
    ends, leads = np.cumsum(sentences["words"]), ids[starts]
    for number, phrase in enumerate(wanted):
        at = starts[(leads == phrase[0]) & (starts + len(phrase) <= limits)]
        for depth, word in enumerate(phrase):
            at = at[ids[at + depth] == word]
        if len(at):
            tokens = (at[:, None] + np.arange(len(phrase))).ravel()
            held, shared = np.unique(np.searchsorted(ends, tokens, "right"), return_counts=True)
            held = held[shared >= np.minimum(sentences["words"][held], min(_SHARED_WORDS, len(phrase)))]
            found.append(np.stack([held, np.full(len(held), number)], axis=1))
    return np.concatenate(found)
