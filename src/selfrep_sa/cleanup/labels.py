"""Page furniture with no full stop, such as "Story Continued Below", which runs into the next sentence."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np

from selfrep_sa.arrays import Bool
from selfrep_sa.cleanup import spool
from selfrep_sa.cleanup.cues import has_cue
from selfrep_sa.cleanup.dataset import TEST
from selfrep_sa.cleanup.proposals import Proposal
from selfrep_sa.cleanup.recurring import MANY_DOCUMENTS
from selfrep_sa.cleanup.sentences import LABEL_WORDS
from selfrep_sa.cleanup.survey import Survey
from selfrep_sa.cleanup.words import STARTERS
from selfrep_sa.corpus.tokenizers import WORDS

_START_BYTES = 160
_UNFINISHED = re.compile(
    r"\([^)]*$|\b(a|an|the|our|and|at|by|for|from|in|of|on|to|with|about)$", re.IGNORECASE
)
_NEXT_WORD = re.compile(r"""\s+["“‘']?(?=(\w+))""")


def label_proposals(survey: Survey, counted: Bool, sure: list[Proposal]) -> Iterator[Proposal]:
    """A label has a cue, and what follows it looks like the start of any sentence."""
    dataset = survey.dataset
    rows = np.concatenate(
        [at + np.flatnonzero(chunk["telling"]) for at, chunk in spool.chunks(survey.sentences)]
    )
    found = survey.sentences[rows]
    starts, ends = (
        np.sort(np.concatenate([rows[:0], *(getattr(p, side) for p in sure)])) for side in ("starts", "ends")
    )
    already_cut = starts.searchsorted(found["start"], "right") > ends.searchsorted(found["start"], "right")
    found = found[(dataset.source[found["document"]] != TEST) & ~already_cut]
    data = dataset.texts.data.data
    openings: dict[str, list[tuple[int, int, str]]] = {}
    for document, start, end in found[["document", "start", "end"]].tolist():
        text = str(data[start : min(end, start + _START_BYTES)], "utf-8", "ignore")
        for gap in islice(_NEXT_WORD.finditer(text), LABEL_WORDS):
            if gap[1][0].isupper():
                openings.setdefault(text[: gap.start()], []).append((start, document, gap[1]))
    claimed: set[int] = set()
    for label in sorted(
        (o for o, uses in openings.items() if len(uses) >= MANY_DOCUMENTS), key=len, reverse=True
    ):
        uses = [use for use in openings[label] if use[0] not in claimed]
        following = Counter({document: word for _, document, word in uses if counted[document]}.values())
        documents, words = following.total(), WORDS.words(label)
        if documents < MANY_DOCUMENTS or _UNFINISHED.search(label) or not has_cue(" ".join(words), label):
            continue
        ordinary = sum(
            count for word, count in following.items() if word.istitle() and word.lower() in STARTERS
        )
        if max(following.values()) <= documents / 2 and ordinary >= documents / 5:
            starts = np.array([start for start, _, _ in uses])
            claimed.update(starts.tolist())
            reason = "page furniture that runs into the next sentence"
            yield Proposal(
                "label", "cut", label, reason, len(words) * len(uses), starts, starts + len(label.encode())
            )
