"""Which recurring sentences are a publisher's appeals and credits. All others are left for review."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from selfrep_sa.base.arrays import I64, Bool, distinct, first_of_each
from selfrep_sa.base.threads import cached_property
from selfrep_sa.cleanup.find.recurring import MANY_HOLDERS, SLOT, Wordings
from selfrep_sa.cleanup.find.repeats import MIN_HOLDERS
from selfrep_sa.cleanup.find.survey import MAX_TEMPLATE_WORDS
from selfrep_sa.cleanup.find.training_data import TrainingData
from selfrep_sa.cleanup.policy.cues import Cue, Cues
from selfrep_sa.cleanup.proposals import Proposal, Table, cuts_of
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.views.wording import counted, shortened

MOSTLY = 0.8
MIN_WORDS = 6
"""A shorter sentence without a cue, such as "Why?", is not worth a row."""
TARGETS_A_CUT = 2000
"""A target may have been asked to write an appeal, so one is cut only if it is in one of this many."""

_EDGE_SENTENCES = 3
_MAX_ENCLOSED = 3
_SAME_SIGN_OFF = 0.7
_MAX_NEW_WORDS = 3
_CONJUNCTION_LETTERS = 3
"""A word of up to this many letters may join two parts of one credit."""


@dataclass(frozen=True, eq=False)
class Recurring:
    """A sentence or template that enough records hold, with its rows in the table of sentences."""

    rows: I64
    text: str
    words: tuple[str, ...]
    fixed_words: list[str]
    templated: bool
    cue: Cue | None


@dataclass(frozen=True, eq=False)
class SentenceBlock:
    """One recurring sentence, or several that mostly follow one another. A *run* is one occurrence of it."""

    data: TrainingData
    sentences: Table
    parts: Sequence[Recurring]

    @cached_property
    def runs(self) -> Table:
        """The runs whose markup is balanced, each described as if it were one sentence."""
        found = self.sentences[np.sort(np.concatenate([part.rows for part in self.parts]))]
        if len(self.parts) > 1:
            firsts = np.flatnonzero(np.append(True, ~_follows(found)))
            runs, lasts = found[firsts], found[np.append(firsts[1:], len(found)) - 1]
            for name in ("end", "following", "remaining"):
                runs[name] = lasts[name]
            for name, combine in (("words", np.add), ("quoted", np.add), ("markup", np.bitwise_xor)):
                runs[name] = combine.reduceat(found[name], firsts)
            found = runs
        return found[found["markup"] == 0]

    @cached_property
    def evidence(self) -> Table:
        """The first run of each holder."""
        return self.runs[first_of_each(self.data.holders[self.runs["document"]])]

    @property
    def text(self) -> str:
        return " ".join(part.text for part in self.parts)

    @property
    def kind(self) -> str:
        return "block" if len(self.parts) > 1 else "template" if self.parts[0].templated else "sentence"

    def doubt(self) -> str | None:
        """Why a block with a cue may be content after all."""
        runs = self.evidence
        if (~_is_quoted(runs)).sum() < MIN_HOLDERS:
            return "it mostly stands in quotation marks"
        if np.mean(runs["number"] + runs["remaining"] == 0) >= MOSTLY:
            return "it is the whole of its documents"
        variety = max(len(distinct(runs[side][runs[side] != 0])) for side in ("previous", "following"))
        at_edge = np.mean(np.minimum(runs["number"], runs["remaining"]) < _EDGE_SENTENCES) >= MOSTLY
        if len(runs) < MANY_HOLDERS and 2 * variety < len(runs) and not at_edge:
            return "it lies inside a longer text that recurs"
        return rare_in_targets(self.data, runs["document"])


def rare_in_targets(data: TrainingData, documents: I64) -> str | None:
    """The doubt about a cue that these documents have, one of each holder, if they are a few targets."""
    if len(documents) * TARGETS_A_CUT < len(data.records) and data.has_role(documents, "target").all():
        return "it is in few targets, which may have been asked to write it"
    return None


def sentence_proposals(data: TrainingData, sentences: Table, cues: Cues) -> list[Proposal]:
    wordings = Wordings.of(data, sentences)
    groups = wordings.recurring
    recurring = []
    for group, text, words in zip(
        groups.tolist(), wordings.texts(data, groups), wordings.words(data, groups), strict=True
    ):
        spelled = WORDS.words(text.replace("©", " copyright ").replace(SLOT, "0")) if "©" in text else words
        cue = cues.find(spelled) if len(words) <= MAX_TEMPLATE_WORDS else None
        fixed = wordings.fixed_words(group, words)
        recurring.append(Recurring(wordings.rows(group), text, words, fixed, wordings.templated[group], cue))
    sure, proposals = [], []
    for parts in (piece for chain in _chains(sentences, recurring) for piece in _split_at_cues(chain)):
        block = SentenceBlock(data, sentences, parts)
        length = sum(len(part.fixed_words if part.templated else part.words) for part in parts)
        cued = parts[0].cue is not None
        least = MANY_HOLDERS if block.kind == "template" and not cued else MIN_HOLDERS
        if (length < MIN_WORDS and not cued) or len(block.evidence) < least:
            continue
        doubt = block.doubt() if cued else None
        if cued and not doubt:
            sure.append(block)
        else:
            reason = f"{_worded_as(block)}, but {doubt}" if cued else _why_review(block)
            proposals.append(Proposal(block.kind, "review", block.text, reason, cuts_of(block.runs)))
    return [*_sign_offs(data, sure, wordings, cues), *proposals]


def _why_review(block: SentenceBlock) -> str:
    held = f"recurs in {counted(len(block.evidence), 'record')}"
    if _is_quoted(block.runs).mean() >= MOSTLY:
        return f"{held}, mostly in quotation marks"
    if any(part.templated for part in block.parts):
        return f"{held}, with other names or numbers, which may be content"
    return f"{held}; counts alone cannot tell boilerplate from content"


def _worded_as(block: SentenceBlock) -> str:
    others = sum(part.cue is None for part in block.parts)
    enclosed = f", with {counted(others, 'other sentence')} that it encloses" * (others > 0)
    return f"worded as a credit, notice or appeal to the reader{enclosed}"


def _is_quoted(runs: Table) -> Bool:
    return 2 * runs["quoted"] > runs["words"]


def _follows(sentences: Table) -> Bool:
    """Whether each sentence but the first comes right after the one before it in the table."""
    return (np.diff(sentences["number"]) == 1) & (np.diff(sentences["document"]) == 0)


def _chains(sentences: Table, recurring: list[Recurring]) -> Iterator[list[Recurring]]:
    """Link two sentences if each mostly comes with the other."""
    numbers = np.full(len(sentences), -1)
    for number, each in enumerate(recurring):
        numbers[each.rows] = number
    sizes = np.array([len(each.rows) for each in recurring], np.int64)
    adjacent = _follows(sentences) & (numbers[:-1] >= 0) & (numbers[1:] >= 0)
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


def _split_at_cues(chain: list[Recurring]) -> Iterator[list[Recurring]]:
    """Pieces that start and end with a cue, and pieces without one.

    Standing next to an appeal does not make a sentence boilerplate, but standing between two does.
    """
    cued = [number for number, part in enumerate(chain) if part.cue]
    at = 0
    while cued:
        first = last = cued.pop(0)
        while cued and cued[0] - last - 1 <= _MAX_ENCLOSED:
            last = cued.pop(0)
        yield from filter(None, (chain[at:first], chain[first : last + 1]))
        at = last + 1
    yield from filter(None, [chain[at:]])


def _sign_offs(
    data: TrainingData, sure: list[SentenceBlock], wordings: Wordings, cues: Cues
) -> Iterator[Proposal]:
    """A row for each sure block, which takes in those with the same cue and nearly the same words.

    A sentence with a cue that too few records hold is cut only as such a variant.
    """
    rows: list[_SignOff] = []
    by_cue: dict[Cue | None, list[tuple[set[str], _SignOff]]] = defaultdict(list)

    def row_like(cue: Cue | None, words: set[str]) -> _SignOff | None:
        return next((row for other, row in by_cue[cue] if _alike(words, other)), None)

    for block in sorted(sure, key=lambda block: -len(block.runs)):
        cue, words = block.parts[0].cue, {word for part in block.parts for word in part.fixed_words}
        if (row := row_like(cue, words)) is None:
            rows.append(row := _SignOff([], []))
        row.blocks.append(block)
        by_cue[cue].append((words, row))
    rare = np.flatnonzero((wordings.holders < MIN_HOLDERS) & wordings.sentences["cued"][wordings.usual])
    for group, spelled in zip(rare.tolist(), wordings.words(data, rare), strict=True):
        if (cue := cues.find(spelled)) and by_cue[cue]:
            words = set(wordings.fixed_words(group, spelled))
            if (row := row_like(cue, words)) and row.is_reworded_as(spelled, words):
                row.rare.append(wordings.rows(group))
    return (row.proposal() for row in rows)


def _alike(ones: set[str], others: set[str]) -> bool:
    """Whether two sets of words mostly agree, by Dice's coefficient."""
    return 2 * len(ones & others) >= _SAME_SIGN_OFF * (len(ones) + len(others))


@dataclass(frozen=True)
class _SignOff:
    """The wordings of one appeal or credit: blocks, the commonest first, and the rows of rare sentences."""

    blocks: list[SentenceBlock]
    rare: list[I64]

    def is_reworded_as(self, words: tuple[str, ...], fixed: set[str]) -> bool:
        """Whether a rare sentence that is like it adds little, and is not other text glued to it."""
        parts = [part for block in self.blocks for part in block.parts]
        for own in (part.words for part in parts if not part.templated and len(part.words) < len(words)):
            if words[: len(own)] == own or (
                words[-len(own) :] == own and len(words[-len(own) - 1]) > _CONJUNCTION_LETTERS
            ):
                return False
        return len(fixed.difference(*(part.fixed_words for part in parts))) <= _MAX_NEW_WORDS

    def proposal(self) -> Proposal:
        head, *others = self.blocks
        rare = head.sentences[np.concatenate([np.zeros(0, np.int64), *self.rare])]
        runs = np.concatenate([*(block.runs for block in self.blocks), rare[rare["markup"] == 0]])
        runs, reason = runs[np.argsort(runs["place"])], _worded_as(head)
        if others or self.rare:
            reason += f"; also in {counted(len(others) + len(self.rare), 'other wording')}"
            reason += f", such as “{shortened(others[0].text)}”" if others else ""
        return Proposal(head.kind, "cut", head.text, reason, cuts_of(runs[~_is_quoted(runs)]))
