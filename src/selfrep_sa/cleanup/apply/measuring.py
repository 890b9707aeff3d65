"""Measuring the data before and after cleaning, with the functions of `profile` and `score`."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from selfrep_sa.base.progress import notes
from selfrep_sa.base.threads import thread_map
from selfrep_sa.cleanup.apply.cleaned import Remaining, Totals
from selfrep_sa.cleanup.plan import CleanupPlan
from selfrep_sa.corpus.documents import Documents, Role
from selfrep_sa.corpus.formats.memory import UNNAMED
from selfrep_sa.index.build.memory_budget import shard_tokens_within
from selfrep_sa.index.build.sharding import Batch
from selfrep_sa.index.index import Index
from selfrep_sa.profiling.profile import profile
from selfrep_sa.scoring.scores import Score, score
from selfrep_sa.text.tokenizers.rules import WORDS

SCORED_BYTES = 8 << 20

_REPEATS, _DOCUMENTS, _ITEMS = 20, 10, 20


def indexed(name: str, batches: Iterable[Batch], memory: str | int | None) -> Index:
    return Index.of_batches(name, batches, WORDS, shard_tokens_within(memory, None), spill=memory is not None)


def measure(index: Index, tests: Sequence[Index], memory: str | int | None) -> tuple[Totals, Remaining]:
    """What `profile` says of the documents."""
    if not index.tokens:
        return Totals(0, 0, 0, dict.fromkeys(("8", "13", "50"), 0)), Remaining()
    found = profile(index, test=tests, memory=memory)
    overlap = found.contamination
    items, contaminated = (overlap.items, overlap.contaminated) if overlap else (None, None)
    return (
        Totals(found.records, found.documents, found.tokens, found.repeated_tokens, items, contaminated),
        Remaining(
            found.repeats[:_REPEATS],
            found.most_repeated[:_DOCUMENTS],
            found.duplicates,
            found.near_duplicates,
            overlap.matches[:_ITEMS] if overlap else (),
        ),
    )


class ScoreSample:
    """The targets, or else the texts, before and after cleaning: all of them, or an even sample of 8 MB."""

    def __init__(self, plan: CleanupPlan):
        sizes: Counter[Role] = Counter()
        for field in (field for source in plan.sources for field in source.fields):
            sizes[field.role] += field.text_bytes
        self.role: Role = "target" if sizes["target"] else "text" if sizes["text"] else "input"
        self.every = sizes[self.role] // SCORED_BYTES + 1
        self._before: list[str] = []
        self._after: list[str] = []

    def add(self, before: Sequence[Documents], after: Sequence[Documents]) -> None:
        self._before += self._texts(before)
        self._after += self._texts(after)

    def scores(self) -> list[Score | None]:
        """The reader's advice about these lists is kept back, since the user never gave them."""

        def is_about_other_data(note: logging.LogRecord) -> bool:
            return not note.getMessage().startswith(f"{UNNAMED}: ")

        notes.addFilter(is_about_other_data)
        try:
            return thread_map(lambda texts: score(texts) if texts else None, (self._before, self._after))
        finally:
            notes.removeFilter(is_about_other_data)

    def _texts(self, batch: Sequence[Documents]) -> Iterator[str]:
        for documents in batch:
            if documents.role == self.role and not documents.side:
                wanted = ((documents.records - 1) % self.every == 0) & (
                    documents.texts.lengths <= SCORED_BYTES
                )
                if documents.rejected is not None:
                    wanted &= ~documents.rejected
                yield from filter(str.strip, documents.texts.take(np.flatnonzero(wanted)))
