"""Which recurring sentences form blocks, and which are surely not content."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from selfrep_sa.base.arrays import I64, Bool, distinct, is_among
from selfrep_sa.cleanup.find.recurring import MANY_DOCUMENTS, MIN_DOCUMENTS, Recurring, rows_with
from selfrep_sa.cleanup.find.survey import Survey
from selfrep_sa.cleanup.proposals import Action, Kind, Proposal

MOSTLY = 0.8
MIN_WORDS = 6

_EDGE_SENTENCES = 3
_NOTICE_WORDS = 40
_LONG_DOCUMENT_WORDS = 200
_SPEECH = re.compile(r"^\w+( \w+)?:|\?$")


@dataclass(frozen=True, eq=False)
class Block:
    """One recurring sentence, or several that mostly follow one another. A *run* is one occurrence of it."""

    survey: Survey
    parts: list[Recurring]
    counted: Bool

    @cached_property
    def rows(self) -> I64:
        return np.sort(np.concatenate([part.rows for part in self.parts]))

    @cached_property
    def runs(self) -> tuple[I64, I64]:
        """The first and last sentence of each."""
        documents = self.survey.sentences["document"][self.rows]
        breaks = (np.diff(self.rows) != 1) | (np.diff(documents) != 0)
        return self.rows[np.append(True, breaks)], self.rows[np.append(breaks, True)]

    @cached_property
    def evidence(self) -> tuple[I64, I64, I64]:
        """For each counted document: its number, and the first and last sentence of its first run."""
        first, last = self.runs
        documents, runs = np.unique(self.survey.sentences["document"][first], return_index=True)
        counted = self.counted[documents]
        return documents[counted], first[runs[counted]], last[runs[counted]]

    @property
    def documents(self) -> int:
        return len(self.evidence[0])

    @property
    def words(self) -> int:
        return sum(part.fixed_words for part in self.parts)

    @property
    def quoted(self) -> float:
        sentences = self.survey.sentences[self.rows]
        return float(sentences["quoted"].sum() / sentences["words"].sum())

    def beside(self, distance: int) -> tuple[I64, Bool]:
        """The sentence so far before (negative) or after each run, and whether the document has one."""
        documents, first, last = self.evidence
        rows = (first if distance < 0 else last) + distance
        within = np.clip(rows, 0, len(self.survey.sentences) - 1)
        return within, (rows == within) & (self.survey.sentences["document"][within] == documents)

    @cached_property
    def variety(self) -> tuple[float, float]:
        """Distinct sentences before and after it, per document."""
        sides = (self.beside(-1), self.beside(1))
        before, after = (len(distinct(self.survey.sentences["exact"][rows[has]])) for rows, has in sides)
        return before / self.documents, after / self.documents

    def near_edge(self, sentences: int) -> bool:
        return min(self.beside(-sentences)[1].mean(), self.beside(sentences)[1].mean()) <= 1 - MOSTLY


def boilerplate_proposals(survey: Survey, recurring: list[Recurring], counted: Bool) -> Iterator[Proposal]:
    blocks = [Block(survey, parts, counted) for parts in _chains(survey, recurring)]
    blocks = [block for block in blocks if block.documents]
    paraphrased = _paraphrased(survey, blocks, counted)
    verdicts = {block: _judge(block, block in paraphrased) for block in blocks}
    _cut_companions(survey, verdicts)
    for block, (action, reason) in verdicts.items():
        if action != "keep":
            first, last = block.runs
            kind: Kind = (
                "block" if len(block.parts) > 1 else "template" if block.parts[0].templated else "sentence"
            )
            text = " ".join(part.text for part in block.parts)
            words = int(survey.sentences["words"][block.rows].sum())
            starts, ends = survey.sentences["start"][first], survey.sentences["end"][last]
            yield Proposal(kind, action, text, reason, words, starts, ends)


def _judge(block: Block, paraphrased: bool) -> tuple[Action, str]:
    """`keep` means not worth a row."""
    cues = sum(part.cued for part in block.parts)
    templated = any(part.templated for part in block.parts)
    # A story that several outlets carry is a block too, and may well have one cue in it.
    sentences_a_cue = 4 if max(block.variety) >= MOSTLY else 2
    embedded = (
        block.documents < MANY_DOCUMENTS and max(block.variety) < 0.5 and not block.near_edge(_EDGE_SENTENCES)
    )
    if len(block.parts) <= sentences_a_cue * cues and block.quoted < MOSTLY and not embedded:
        return "cut", "worded as a credit, notice or appeal to the reader"
    if block.words < MIN_WORDS or block.documents < (MANY_DOCUMENTS if templated else MIN_DOCUMENTS):
        return "keep", ""
    lengths = block.survey.words[block.evidence[0]]
    share = MOSTLY if block.words <= _NOTICE_WORDS else 1 - MOSTLY
    doubts = {
        "stands in quotation marks": block.quoted > 1 - MOSTLY,
        "its slot may hold content": templated,
        f"in fewer than {MANY_DOCUMENTS} unrelated documents": block.documents < MANY_DOCUMENTS,
        "much of each document that has it": block.words > share * np.median(lengths),
        "its surroundings repeat too": max(block.variety) < MOSTLY,
        "reads like dialogue": any(_SPEECH.search(part.text) for part in block.parts),
        "a formula that others word differently, so probably content": paraphrased,
        "inside the text, so it may be background": not block.near_edge(_EDGE_SENTENCES)
        and (min(block.variety) < MOSTLY or len(block.parts) > 1),
    }
    doubt = next((doubt for doubt, holds in doubts.items() if holds), None)
    return ("review", doubt) if doubt else ("cut", "the same words in many unrelated documents")


def _chains(survey: Survey, recurring: list[Recurring]) -> Iterator[list[Recurring]]:
    """Link two sentences if each mostly comes with the other."""
    if not recurring:
        return
    sizes = np.array([len(each.rows) for each in recurring])
    rows, numbers = np.concatenate([each.rows for each in recurring]), np.repeat(np.arange(len(sizes)), sizes)
    order = np.argsort(rows)
    rows, numbers = rows[order], numbers[order]
    adjacent = (np.diff(rows) == 1) & (np.diff(survey.sentences["document"][rows]) == 0)
    pairs, counts = np.unique((numbers[:-1] << 32 | numbers[1:])[adjacent], return_counts=True)
    ones, others = pairs >> 32, pairs & 0xFFFFFFFF
    linked = (counts >= MOSTLY * np.maximum(sizes[ones], sizes[others])) & (ones != others)
    following = dict(zip(ones[linked].tolist(), others[linked].tolist(), strict=True))
    followers, done = set(following.values()), set()
    for start in sorted(range(len(recurring)), key=followers.__contains__):
        chain, number = [], start
        while number not in done:
            done.add(number)
            chain.append(recurring[number])
            number = following.get(number, number)
        if chain:
            yield chain


def _paraphrased(survey: Survey, blocks: list[Block], counted: Bool) -> set[Block]:
    """Boilerplate is pasted; a formula is retyped, so that many other sentences start or end as it does."""
    sentences = survey.sentences
    longest = {block: max(block.parts, key=lambda part: part.fixed_words).rows for block in blocks}
    models = sentences[np.array([rows[0] for rows in longest.values()], np.int64)]
    own = np.array([counted[sentences["document"][rows]].sum() for rows in longest.values()])
    loose = np.zeros(len(blocks), bool)
    for key in ("head", "tail"):
        rows = rows_with(sentences, key, distinct(models[key]))
        keys = np.sort(sentences[key][rows[counted[sentences["document"][rows]]]])
        loose |= (
            np.searchsorted(keys, models[key], "right") - np.searchsorted(keys, models[key]) > own / MOSTLY
        )
    return {block for block, is_loose in zip(blocks, loose, strict=True) if is_loose}


def _cut_companions(survey: Survey, verdicts: dict[Block, tuple[Action, str]]) -> None:
    """In long documents, what keeps to the side of sure boilerplate belongs to it."""
    sure = [block.rows for block, (action, _) in verdicts.items() if action == "cut"]
    if not sure:
        return
    cut = np.sort(np.concatenate(sure))
    for block, (action, _) in verdicts.items():
        if action == "cut" or block.documents < MANY_DOCUMENTS or any(part.templated for part in block.parts):
            continue
        touching, edge = [], []
        for rows, has in (block.beside(-1), block.beside(1)):
            touching.append(has & is_among(rows, cut))
            edge.append(~has)
        enclosed = (touching[0] & (touching[1] | edge[1])) | (edge[0] & touching[1])
        attached = any(
            side.mean() >= MOSTLY and variety >= MOSTLY
            for side, variety in zip(touching, block.variety[::-1], strict=True)
        )
        long = np.median(survey.words[block.evidence[0]]) >= max(_LONG_DOCUMENT_WORDS, 3 * block.words)
        if long and (enclosed.mean() >= MOSTLY or (attached and block.quoted <= 1 - MOSTLY)):
            verdicts[block] = "cut", "always stands beside other boilerplate"
