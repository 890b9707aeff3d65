"""Boilerplate that no full stop sets apart: a label before a sentence, or a notice after one."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from selfrep_sa.base import mapped_arrays as mapping
from selfrep_sa.base.arrays import Bool, distinct
from selfrep_sa.cleanup.find.dataset import TEST
from selfrep_sa.cleanup.find.recurring import MANY_DOCUMENTS, rows_with
from selfrep_sa.cleanup.find.sentences import LABEL_WORDS, Sentences
from selfrep_sa.cleanup.find.survey import Survey
from selfrep_sa.cleanup.find.words import STARTERS
from selfrep_sa.cleanup.policy.boilerplate import MIN_WORDS
from selfrep_sa.cleanup.policy.cues import has_cue
from selfrep_sa.cleanup.proposals import Proposal
from selfrep_sa.text.texts import encode
from selfrep_sa.text.tokenizers.rules import WORDS

_START_BYTES = 160
_UNFINISHED = re.compile(
    r"\([^)]*$|\b(a|an|the|our|and|at|by|for|from|in|of|on|to|with|about)$", re.IGNORECASE
)
_COULD_END = re.compile(r"([\w)%]\s+|\.\s*)$")
_NEXT_WORD = re.compile(r"""\s+["“‘']?(?=(\w+))""")


def label_proposals(survey: Survey, counted: Bool, sure: list[Proposal]) -> Iterator[Proposal]:
    """Such as "Story Continued Below": a cue, and then what looks like the start of any sentence."""
    dataset = survey.dataset
    rows = np.concatenate(
        [at + np.flatnonzero(chunk["telling"]) for at, chunk in mapping.chunks(survey.sentences)]
    )
    found = survey.sentences[rows]
    found = _uncut(survey, found, sure)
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


def with_glued_copies(survey: Survey, proposals: list[Proposal]) -> list[Proposal]:
    """Add to each sure sentence the places where it follows text that lacks its full stop."""
    sure = [proposal for proposal in proposals if proposal.action == "cut"]
    hosts = [
        p
        for p in sure
        if p.kind == "sentence" and p.text[0].isupper() and p.words >= MIN_WORDS * len(p.starts)
    ]
    sentences, data = survey.sentences, survey.dataset.texts.data.data
    models = sentences[[bisect_left(sentences["start"], host.starts[0]) for host in hosts]]
    found = _uncut(survey, sentences[rows_with(sentences, "tail", distinct(models["tail"]))], sure)
    extended = {}
    for host, model in zip(hosts, models, strict=True):
        text, starts = encode(host.text), []
        for start, end in found[found["tail"] == model["tail"]][["start", "end"]].tolist():
            seam = end - len(text)
            if seam > start and data[seam:end] == text:
                before = str(data[max(start, seam - _START_BYTES) : seam], "utf-8", "ignore")
                starts += [seam] * bool(_COULD_END.search(before) and not _UNFINISHED.search(before.rstrip()))
        added = np.array(starts, np.int64)
        extended[host] = replace(
            host,
            words=host.words + len(added) * int(model["words"]),
            starts=np.append(host.starts, added),
            ends=np.append(host.ends, added + len(text)),
        )
    return [extended.get(proposal, proposal) for proposal in proposals]


def _uncut(survey: Survey, sentences: Sentences, sure: list[Proposal]) -> Sentences:
    """The training sentences among these that do not start within a sure cut."""
    at, none = sentences["start"], np.zeros(0, np.int64)
    starts, ends = distinct(none, *(p.starts for p in sure)), distinct(none, *(p.ends for p in sure))
    outside = starts.searchsorted(at, "right") == ends.searchsorted(at, "right")
    return sentences[outside & (survey.dataset.source[sentences["document"]] != TEST)]
