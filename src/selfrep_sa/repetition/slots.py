"""Finding the slot in a stock phrase: "click here for all the latest {chelsea, arsenal} news"."""

from dataclasses import dataclass

import numpy as np

from selfrep_sa.base.arrays import I64, first_of_each, is_among
from selfrep_sa.index.index import Index

_WIDEST_FILLER = 3
_LONGEST_FRAME = 16
_FILLERS_SHOWN = 5
_OPEN_FILLERS = 3
_MIN_SHARE_OF_OPEN_FILLERS = 0.6
_FRAME_AGREEMENT = 0.8
_MAX_SHARE_OF_ONE_FILLER = 0.75


@dataclass(frozen=True)
class Filler:
    """Words that fill a slot, and the number of documents in which they do."""

    text: str
    documents: int


@dataclass(frozen=True)
class Slot:
    """One to three varying words between two fixed phrases. In an open slot, one of the phrases is empty.

    Attributes:
        before: The phrase before the slot.
        fillers: The commonest fillers.
        other_fillers: The number of further ones.
        after: The phrase after the slot.
        documents: The number of documents that have both phrases around a filler.
    """

    before: str
    fillers: tuple[Filler, ...]
    other_fillers: int
    after: str
    documents: int

    @property
    def template(self) -> str:
        """The slot on one line, with the count of each filler."""
        fillers = [f"{filler.text} {filler.documents}" for filler in self.fillers]
        fillers += ["…"] if self.other_fillers else []
        return f"{self.before} {{{', '.join(fillers)}}} {self.after}".strip()


def find_slot(index: Index, places: I64, length: int, holders: I64 | None = None) -> tuple[Slot, I64] | None:
    """The slot to one side of the span at `places`, if half of its holders have the same words beyond it.

    Args:
        index: An index with the `words` tokenizer.
        places: Where the span occurs.
        length: The number of its words.
        holders: The holder of each document, unless each is its own.

    Returns:
        The slot and the places of the words beyond it; or None.
    """
    places = first_in_each_holder(index, places, holders)
    for step in (1, -1):
        edge = places + length if step == 1 else places - 1
        found = _frame(index, edge, step)
        if found is None:
            continue
        rows, widths, frame = found
        filler_starts = edge[rows] if step == 1 else edge[rows] - widths + 1
        kinds = index.phrases_at(filler_starts, widths).distinct()[1]
        firsts, counts = first_of_each(kinds), np.bincount(kinds)
        # One word beyond the slot could be chance, unless the fillers repeat too.
        if np.count_nonzero(counts > (frame == 1)) < 2 or counts.max() > _MAX_SHARE_OF_ONE_FILLER * len(rows):
            continue
        shown = np.lexsort((firsts, -counts))[:_FILLERS_SHOWN]
        frame_starts = filler_starts + widths if step == 1 else filler_starts - frame
        core, beyond, *texts = index.texts_at(
            np.array([places[rows[0]], frame_starts[0], *filler_starts[firsts[shown]]]),
            np.array([length, frame, *widths[firsts[shown]]]),
        )
        fillers = tuple(
            Filler(text, count) for text, count in zip(texts, counts[shown].tolist(), strict=True)
        )
        before, after = (core, beyond)[::step]
        slot = Slot(before, fillers, len(counts) - len(shown), after, len(rows))
        return slot, (frame_starts[:, None] + np.arange(frame)).ravel()
    return None


def find_open_slot(
    index: Index, places: I64, length: int, step: int, holders: I64 | None = None
) -> Slot | None:
    """The word after (`step` 1) or before (-1) the span, if most of its holders have one of three there."""
    places = first_in_each_holder(index, places, holders)
    beside = places + length if step == 1 else places - 1
    words, firsts, counts = np.unique(index.tokens_at(beside), return_index=True, return_counts=True)
    shown = [k for k in np.lexsort((firsts, -counts))[:_OPEN_FILLERS].tolist() if words[k] and counts[k] > 1]
    if counts[shown].sum() < _MIN_SHARE_OF_OPEN_FILLERS * len(places):
        return None
    core, *texts = index.texts_at(
        np.array([places[0], *beside[firsts[shown]]]), np.array([length] + [1] * len(shown))
    )
    fillers = tuple(map(Filler, texts, counts[shown].tolist()))
    before, after = (core, "")[::step]
    return Slot(
        before, fillers, int(np.count_nonzero(words)) - len(shown), after, int(counts[words > 0].sum())
    )


def first_in_each_holder(index: Index, places: I64, holders: I64 | None) -> I64:
    """The first of the places in each holder, in ascending order."""
    places = np.sort(places)
    documents = index.documents_at(places)
    return places[np.sort(first_of_each(documents if holders is None else holders[documents]))]


def _frame(index: Index, edge: I64, step: int) -> tuple[I64, I64, int] | None:
    """The rows that share words beyond a filler, the filler's width in each, and the number of words."""
    window = index.windows_at(edge, _WIDEST_FILLER + 1, step)
    nearest_first = window.T[1:].ravel()
    words, counts = np.unique(nearest_first[nearest_first > 0], return_counts=True)
    least = max(3, (len(edge) + 1) // 2)
    if counts.max(initial=0) < least:
        return None
    anchored = window == nearest_first[is_among(nearest_first, words[counts == counts.max()]).argmax()]
    rows = np.flatnonzero(anchored.any(axis=1) & ~anchored[:, 0])
    if len(rows) < least:
        return None
    widths = anchored[rows].argmax(axis=1)
    beyond, frame = index.windows_at(edge[rows] + step * widths, _LONGEST_FRAME, step), 1
    while frame < _LONGEST_FRAME:
        # A word that most rows have is their median.
        word = np.partition(beyond[:, frame], len(rows) // 2)[len(rows) // 2]
        agreeing = beyond[:, frame] == word
        if not word or np.count_nonzero(agreeing) < max(least, _FRAME_AGREEMENT * len(rows)):
            break
        rows, widths, beyond, frame = rows[agreeing], widths[agreeing], beyond[agreeing], frame + 1
    return rows, widths, frame
