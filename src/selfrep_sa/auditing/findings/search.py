"""From a system's outputs to its findings: test every span, group those that pass, and describe them."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from selfrep_sa.auditing.findings.baselines import Baseline
from selfrep_sa.auditing.findings.finding import Finding, Kind, Reason, Wording, why
from selfrep_sa.auditing.findings.habits import Habit, group_into_habits
from selfrep_sa.auditing.findings.overuse import Overuse, OveruseTest
from selfrep_sa.auditing.findings.samples import Occurrences, Sample
from selfrep_sa.auditing.findings.span_counts import SpanCounts
from selfrep_sa.auditing.findings.unsupported import Support, unsupported_weights
from selfrep_sa.base.arrays import F64, I64, Bool, distinct
from selfrep_sa.base.threads import cached_property
from selfrep_sa.explaining.marking.word_kinds import Kind as WordKind
from selfrep_sa.explaining.marking.word_kinds import word_kinds
from selfrep_sa.index.index import Index
from selfrep_sa.repetition.examples import examples_of
from selfrep_sa.repetition.heaviest_repeats import MIN_DOCUMENTS
from selfrep_sa.repetition.retold_stories import StoryJudge
from selfrep_sa.repetition.slots import Slot, find_open_slot, find_slot
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.rules import WORDS

_VARIANTS_SHOWN = 5
_SPELLINGS_COMPARED = 7
_MIN_WORDS_BESIDE_A_SLOT = 3
_MIN_SHARE_BEYOND_A_SLOT = 0.25
_LONGEST_FRAGMENT = 6
_BONUS_PER_WORD = 0.15
_MAX_BONUS_WORDS = 16
_FILLER_BONUS = 2
_P_TO_STAND_ALONE = 0.01

_MIN_BANNED_WORDS = 4
_SURELY_NO_NAME = 7
_MIN_BANNED_RATIO = 3
_MAX_BANNED_SHARE_IN_INPUTS = 0.2
_MAX_BANNED_SHARE_IN_BASELINE = 0.01


@dataclass(frozen=True, eq=False)
class Search:
    """The search for one set's findings.

    Attributes:
        collection: The outputs.
        outputs: Those of them that are tested.
        counts: The spans of `outputs`, with those of the baseline if there is one.
        overuse: The test against the baseline, if there is one.
        baseline: What to call the baseline.
        support: What the inputs have of the outputs' words, if that is to be tested.
    """

    collection: Collection
    outputs: Sample
    counts: SpanCounts
    overuse: OveruseTest | None
    baseline: Baseline | None
    support: Support | None = None

    def findings(self, examined: int, owner: str = "") -> list[Finding]:
        """All findings, the best first. The first `examined` get examples and slots."""
        habits = group_into_habits(self.outputs, self.counts, self._weights, self._stands_alone)
        judge, index = StoryJudge(self.collection), self.collection.words
        # What three versions of one story have in common is no habit. Overuse needs more holders.
        habits = [
            habit
            for habit in habits
            if self._overused[habit.head]
            or not judge.near_duplicates(distinct(index.documents_at(habit.places)))
        ]
        wordings = _Wordings(self, habits)
        examples = examples_of(
            self.collection, [(h.places, wordings[h.head].tokens) for h in habits[:examined]]
        )
        findings = []
        for rank, habit in enumerate(habits, 1):
            finding = self._describe(rank, habit, wordings)
            if rank <= examined:
                finding = replace(self._with_slot(finding, habit), examples=examples[rank - 1])
            findings.append(replace(finding, why=why(finding, self.baseline, owner)))
        return findings

    @cached_property
    def _overused(self) -> F64:
        return self.overuse.weights(self.counts) if self.overuse else np.zeros(len(self.counts.first))

    @cached_property
    def _unsupported(self) -> F64:
        if self.support is None:
            return np.zeros(len(self.counts.first))
        return unsupported_weights(self.outputs, self.counts, self.support)

    @cached_property
    def _weights(self) -> F64:
        """Of two wordings with nearly the same holders, the longer says more."""
        counts = self.counts
        bonus = 1 + _BONUS_PER_WORD * (np.minimum(counts.phrases.lengths, _MAX_BONUS_WORDS) - 1)
        weights = np.maximum(self._overused * bonus, self._unsupported)
        return weights * np.where(counts.opens & counts.closes, _FILLER_BONUS, 1)

    def _stands_alone(self, rows: I64, holders: I64) -> Bool:
        counts = self.counts
        stands = (self._unsupported[rows] > 0) & (holders >= MIN_DOCUMENTS)
        if self.overuse:
            log_p, _ = self.overuse.log_p(holders, counts.second[rows], (counts.opens | counts.closes)[rows])
            stands |= log_p <= math.log(_P_TO_STAND_ALONE)
        return stands

    def _describe(self, rank: int, habit: Habit, wordings: _Wordings) -> Finding:
        head = wordings[habit.head]
        shown = habit.variants[:_VARIANTS_SHOWN]
        tests: tuple[tuple[Reason, F64], ...] = (
            ("overused", self._overused),
            ("unsupported", self._unsupported),
        )
        label = wordings[habit.template[0]].phrase
        for pair in pairwise(habit.template):
            label += (" " if frozenset(pair) in habit.touching else " … ") + wordings[pair[1]].phrase
        return Finding(
            **vars(head),
            out_of=self.outputs.holder_count,
            baseline_out_of=self.baseline.documents if self.baseline else None,
            rank=rank,
            label=label,
            kind="template" if " … " in label and not (head.opens or head.closes) else _kind(head),
            reasons=tuple(reason for reason, weights in tests if weights[habit.head]),
            why="",
            overuse=self._overuse_of(head),
            unsupported_documents=wordings.lacking.get(habit.head),
            in_own_input=wordings.in_own_input.get(habit.head),
            variants=tuple(wordings[row] for row in shown),
            ban=tuple(
                dict.fromkeys(wordings[r].phrase for r in (habit.head, *shown) if self._can_ban(r, wordings))
            ),
            places=habit.places,
        )

    def _overuse_of(self, wording: Wording) -> Overuse | None:
        if self.overuse is None or wording.baseline_documents is None:
            return None
        return self.overuse.measure(
            wording.documents, wording.baseline_documents, wording.opens or wording.closes
        )

    def _with_slot(self, finding: Finding, habit: Habit) -> Finding:
        """Show the varying words beside a phrase, where they complete it."""
        index, holders, length = self.collection.words, self.collection.holders, len(finding.tokens)
        if length >= _MIN_WORDS_BESIDE_A_SLOT and len(habit.template) <= 2:
            found = find_slot(index, habit.places, length, holders)
            if found and _belongs_to_the_slot(index, *found):
                kind = "template" if finding.kind == "phrase" else finding.kind
                return replace(
                    finding, slot=found[0], label=f"{found[0].before} … {found[0].after}", kind=kind
                )
        is_fragment = 1 < length <= _LONGEST_FRAGMENT and len(habit.template) == 1
        # A capital starts a sentence, and what comes before that is no part of the phrase.
        for step in ((1,) if finding.phrase[0].isupper() else (-1, 1)) if is_fragment else ():
            slot = find_open_slot(index, habit.places, length, step, holders)
            if slot and _has_content(slot.fillers[0].text):
                fillers = "{" + ", ".join(filler.text for filler in slot.fillers) + "}"
                return replace(finding, slot=slot, label=" ".join((finding.phrase, fillers)[::step]))
        return finding

    def _can_ban(self, row: int, wordings: _Wordings) -> bool:
        """Only a long phrase that is no name, and that the inputs and the baseline seldom have."""
        wording = wordings[row]
        words = wording.phrase.split()
        # In a script without spaces a token is a character, and a word has about two.
        short = max(len(words), len(wording.tokens) // 2) < _MIN_BANNED_WORDS
        name = len(words) < _SURELY_NO_NAME and 2 * sum(word != word.lower() for word in words[1:]) >= len(
            words
        )
        copied = wordings.in_own_input.get(row, 0) > _MAX_BANNED_SHARE_IN_INPUTS * wording.documents
        if short or name or copied or not wording.phrase.isprintable():
            return False
        overuse = self._overuse_of(wording)
        if self._unsupported[row] or not (overuse and self.baseline):
            return True
        rare = (wording.baseline_documents or 0) <= _MAX_BANNED_SHARE_IN_BASELINE * self.baseline.documents
        return rare and overuse.low >= _MIN_BANNED_RATIO * overuse.from_length


class _Wordings:
    """The spans that some habits show, spelled out and counted in one batch, by their rows."""

    def __init__(self, search: Search, habits: list[Habit]):
        shown = (row for h in habits for row in (*h.template, *h.variants[:_VARIANTS_SHOWN]))
        rows = distinct(np.fromiter(shown, np.int64))
        counts, phrases = search.counts, search.counts.phrases.take(rows)
        found = search.outputs.occurrences(phrases, counts.opens[rows], counts.closes[rows])
        lengths = phrases.lengths[found.spans]
        columns = counts.opens, counts.closes, counts.first
        in_baseline = counts.second[rows].tolist() if search.overuse else [None] * len(rows)
        spellings = _commonest_spellings(search.outputs, found, lengths)
        wordings = map(
            Wording, spellings, phrases.spelled(), *(c[rows].tolist() for c in columns), in_baseline
        )
        self._wordings = dict(zip(rows.tolist(), wordings, strict=True))

        def holders(among: Bool) -> dict[int, int]:
            return dict(zip(rows.tolist(), found.count_holders(among).tolist(), strict=True))

        verbatim = search.collection.support
        self.lacking = holders(search.support.lacking(found.places, lengths)) if search.support else {}
        self.in_own_input = {} if verbatim is None else holders(verbatim[found.places] >= lengths)

    def __getitem__(self, row: int) -> Wording:
        return self._wordings[row]


def _commonest_spellings(outputs: Sample, found: Occurrences, lengths: I64) -> list[str]:
    sizes = np.diff(found.offsets)[:, None]
    picked = (
        found.offsets[:-1, None] + sizes * np.arange(_SPELLINGS_COMPARED) // _SPELLINGS_COMPARED
    ).ravel()
    texts = outputs.index.texts_at(found.places[picked], lengths[picked])
    starts = range(0, len(texts), _SPELLINGS_COMPARED)
    return [Counter(texts[at : at + _SPELLINGS_COMPARED]).most_common(1)[0][0] for at in starts]


def _belongs_to_the_slot(index: Index, slot: Slot, far_side: I64) -> bool:
    """Whether the words beyond a slot say something, and stand there in a fair share of their uses."""
    length = len(far_side) // slot.documents
    words = index.phrases_at(far_side[:1], np.array([length])).compacted()
    return (
        _has_content(" ".join(words.spell(0)))
        and slot.documents >= _MIN_SHARE_BEYOND_A_SLOT * index.count(words)[0]
    )


def _has_content(text: str) -> bool:
    return bool((word_kinds(Texts.of(WORDS.words(text))) != WordKind.FUNCTION).any())


def _kind(wording: Wording) -> Kind:
    if wording.opens:
        return "filler" if wording.closes else "opener"
    return "sign-off" if wording.closes else "phrase"
