"""Repeats that no full stop sets apart: labels before a sentence, notices after one, and spans inside one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from selfrep_sa.base.arrays import I64, Bool, distinct, first_of_each, groups_of, is_among
from selfrep_sa.cleanup.find.recurring import MANY_HOLDERS, SLOT
from selfrep_sa.cleanup.find.repeats import MIN_HOLDERS, MIN_TOKENS
from selfrep_sa.cleanup.find.snapping import find_phrases
from selfrep_sa.cleanup.find.survey import LONG_SPAN, MAX_TEMPLATE_WORDS
from selfrep_sa.cleanup.find.training_data import TrainingData
from selfrep_sa.cleanup.policy.boilerplate import MOSTLY, rare_in_targets
from selfrep_sa.cleanup.policy.cues import Cues, Wording
from selfrep_sa.cleanup.proposals import Covered, Proposal, Table, all_cuts, overlapping, positions
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.text.tokenizers.rules import WORDS
from selfrep_sa.views.wording import counted

MAX_SPANS = 200
"""Of the spans without a cue, those that cost the most words are looked at."""

_LABELS_IN_A_ROW = 3
# The share of places at which a word such as "The" must follow a label, and a span that is only listed.
_ORDINARY_STARTS, _FEW_ORDINARY_STARTS = 0.2, 0.05


def with_spans(data: TrainingData, spans: Table, cues: Cues, listed: list[Proposal]) -> list[Proposal]:
    """The `listed` rows with their glued copies, and then the rows of labels and spans."""
    hosts = [p for p in listed if p.action == "cut" and p.kind == "sentence" and SLOT not in str(p.text)]
    notices = {tuple(WORDS.words(str(host.text))): host for host in hosts}
    notices = {words: host for words, host in notices.items() if len(words) >= MIN_TOKENS}
    wordings = list(dict.fromkeys([*cues.labels, *notices, *_common_spans(data, spans, cues)]))
    if not wordings:
        return listed
    places = find_phrases(data, Phrases.of_words(wordings))
    places = places[~places["code"] & places["balanced"]]
    settled = all_cuts([p for p in listed if p.action == "cut" or p.kind == "furniture"])
    places = places[~overlapping(places, settled)]
    is_cued = np.array([cues.find(words) is not None for words in wordings])
    leading = _leading(places, is_cued[places["phrase"]])
    # Longer wordings go first, and take their places from the shorter ones inside them.
    groups = sorted(groups_of(places["phrase"].copy()), key=lambda group: -len(wordings[group[0]]))
    covered = Covered(places[:0])
    extended, proposals = {}, []
    for words, rows in ((wordings[phrase], rows) for phrase, rows in groups if is_cued[phrase]):
        rows = rows[~covered.touches(places[rows]) & ~places["quoted"][rows]]
        own = places[rows]
        taken = rows[own["closes"] & own["capital"] & ~own["after_pause"] & (words in notices)]
        if len(taken):
            extended[notices[words]] = _extended(notices[words], places["padded"][taken])
        labels = rows[leading[rows] & own["before_capital"]]
        if _is_label(data, places[labels]):
            reason = "a label or appeal that runs into the next sentence"
            proposals.append(Proposal("label", "cut", None, reason, places["padded"][labels]))
            taken = np.append(taken, labels)
        if len(taken):
            covered.add(places[taken])
    covered.add(all_cuts(listed))
    proposals += _inner_spans(data, places, groups, covered)
    return [*(extended.get(proposal, proposal) for proposal in listed), *proposals]


def _common_spans(data: TrainingData, spans: Table, cues: Cues) -> list[Wording]:
    """The spans that are the longest repeat at their place in enough records."""
    _, firsts, groups = np.unique(spans["key"], return_index=True, return_inverse=True)
    holders, lengths = data.count_holders(groups, spans["document"]), spans["words"][firsts].astype(np.int64)
    common = np.flatnonzero((holders >= MIN_HOLDERS) & (lengths <= MAX_TEMPLATE_WORDS))
    common = common[np.lexsort((firsts[common], -(holders * lengths)[common]))]
    wordings = data.index.phrases_at(spans["place"][firsts[common]], lengths[common]).spelled()
    costly = [words for words, count in zip(wordings, holders[common], strict=True) if count >= MANY_HOLDERS]
    return [*filter(cues.find, wordings), *costly[:MAX_SPANS]]


def _leading(places: Table, cued: Bool) -> Bool:
    """Which places open a sentence, or follow labels that do."""
    leading = places["after_stop"].copy()
    for _ in range(_LABELS_IN_A_ROW - 1):
        labels = places[leading & cued & places["before_capital"]]
        leading |= is_among(places["place"], distinct(labels["place"] + labels["words"]))
    return leading


def _is_label(data: TrainingData, places: Table) -> bool:
    """Whether what follows these places varies, and often starts as ordinary sentences do."""
    places = _one_a_holder(data, places)
    return (
        len(places) >= MANY_HOLDERS
        and _varies(data, places["place"] + places["words"])
        and places["before_starter"].mean() >= _ORDINARY_STARTS
        and not places["unfinished"].any()
        and not rare_in_targets(data, places["document"])
    )


def _inner_spans(
    data: TrainingData, places: Table, groups: list[tuple[int, I64]], covered: Covered
) -> Iterator[Proposal]:
    """Spans that are long, or that stand between capitals as no phrase of the language does."""
    for _, rows in sorted(groups, key=lambda group: -len(group[1]) * places["words"][group[1][0]]):
        own = places[rows]
        own = own[~covered.touches(own)]
        sample = _one_a_holder(data, own)
        if len(sample) < MANY_HOLDERS:
            continue
        set_off = _is_set_off(data, sample)
        if set_off or sample["words"][0] >= LONG_SPAN:
            covered.add(own)
            reason = f"recurs in {counted(len(sample), 'record')} inside sentences that vary"
            stumps = "; cutting it may leave broken sentences" * (not set_off)
            yield Proposal("span", "review", None, reason + stumps, own["padded"])


def _is_set_off(data: TrainingData, places: Table) -> bool:
    """Whether a span starts with a capital and another follows it, and yet it is no title before a name."""
    before_a_sentence = np.mean(places["before_starter"] | places["closes"]) >= _FEW_ORDINARY_STARTS
    return bool(
        np.mean(places["capital"] & (places["before_capital"] | places["closes"])) >= MOSTLY
        and (before_a_sentence or places["opens"].mean() >= 0.5)
        and _varies(data, places["place"] + places["words"])
        and not places["unfinished"].any()
    )


def _one_a_holder(data: TrainingData, places: Table) -> Table:
    return places[first_of_each(data.holders[places["document"]])]


def _varies(data: TrainingData, places: I64) -> bool:
    """Whether no one word is at more than half of these places."""
    words = data.index.tokens_at(places)
    return 2 * np.unique(words[words > 0], return_counts=True)[1].max(initial=0) <= len(places)


def _extended(proposal: Proposal, cuts: Table) -> Proposal:
    both = np.concatenate([proposal.cuts, cuts])
    return replace(proposal, cuts=both[np.argsort(positions(both, "start"))])
