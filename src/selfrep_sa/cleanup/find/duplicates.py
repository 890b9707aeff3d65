"""Records that repeat an earlier one, exactly or nearly, and records that are in the test set."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
import xxhash

from selfrep_sa.base.arrays import (
    I64,
    U8,
    Bool,
    concatenated_ranges,
    distinct,
    groups_of,
    is_among,
    offsets_of,
)
from selfrep_sa.cleanup.find.dataset import Dataset
from selfrep_sa.cleanup.find.similarity import THRESHOLD, agreement, jaccard
from selfrep_sa.cleanup.find.survey import Survey
from selfrep_sa.cleanup.proposals import Action, Kind, Proposal
from selfrep_sa.corpus.documents import ROLES

NONE = -1
_LOW = 0xFFFFFFFF
_CROWD = 32
# A pair at the threshold agrees in 51 bins of 64, give or take 3.
_POSSIBLE_BINS, _LIKELY_BINS = 36, 46
_STOCK_ANSWER_WORDS = 20
_SHOWN_BYTES = 200


def exact_copies(dataset: Dataset) -> I64:
    """For each training example, the first with the same roles and bytes if that is an earlier one."""
    data, offsets = dataset.texts.data.data, dataset.texts.offsets
    spans = pairwise(offsets.tolist())
    hashes = np.fromiter((xxhash.xxh3_64_intdigest(data[a:b]) for a, b in spans), np.uint64, len(offsets) - 1)
    weights = 2 * (dataset.item * len(ROLES) + dataset.role).astype(np.uint64) + 1
    keys = np.add.reduceat((hashes * weights)[dataset.members], dataset.bounds[:-1])
    training = np.flatnonzero(~dataset.is_test)
    _, firsts, groups = np.unique(keys[training], return_index=True, return_inverse=True)
    later = firsts[groups] != np.arange(len(training))
    copies, originals = training[later], training[firsts[groups]][later]

    def equal(ones: I64, others: I64) -> Bool:
        bounds = np.stack([offsets[ones], offsets[ones + 1], offsets[others], offsets[others + 1]])
        return np.array(
            [bytes(data[a:b]) == bytes(data[c:d]) for a, b, c, d in zip(*bounds.tolist(), strict=True)], bool
        )

    found = np.full(len(keys), NONE)
    same = _in_every_field(dataset, copies, originals, equal)
    found[copies[same]] = originals[same]
    return found


def near_copies(survey: Survey, copies: I64) -> I64:
    """For each training example that is no exact copy, an earlier one that it is like in every field."""
    dataset = survey.dataset
    eligible = ~dataset.is_test & (copies == NONE) & (survey.words[dataset.firsts] > 0)

    def alike(ones: I64, others: I64) -> Bool:
        return _in_every_field(dataset, ones, others, lambda a, b: _similar(survey, a, b))

    return _matches(survey.signatures[dataset.firsts], eligible, eligible, alike)


def test_copies(survey: Survey) -> I64:
    """For each training example, a test example with a like input (or target, if it has only those)."""
    dataset = survey.dataset
    compared, is_test = dataset.firsts, dataset.is_test
    if (dataset.role[compared[is_test]] == ROLES.index("target")).all():
        compared = dataset.members[dataset.bounds[1:] - 1]
    worded = survey.words[compared] > 0
    return _matches(
        survey.signatures[compared],
        is_test & worded,
        ~is_test & worded,
        lambda ones, others: _similar(survey, compared[ones], compared[others]),
    )


def record_proposals(survey: Survey, kind: Kind, models: I64, fields_named: bool) -> Iterator[Proposal]:
    """One for each example that others are like."""
    dataset = survey.dataset
    words = np.add.reduceat(survey.words[dataset.members], dataset.bounds[:-1])
    matched = np.flatnonzero(models != NONE)
    for model, members in groups_of(models[matched]):
        examples, document = matched[members], int(dataset.firsts[model])
        origin = dataset.origins[dataset.origin[document]]
        place = f"{origin.file}, record {dataset.record[document]}"
        action: Action = "review"
        if kind != "duplicate":
            reason = f"shares at least {THRESHOLD:.0%} of its 5-grams with {place}"
        elif (
            dataset.sizes[model] == 1
            and origin.role != "text"
            and (fields_named or words[model] < _STOCK_ANSWER_WORDS)
        ):
            reason = f"same {origin.role} as {place}, but there is no other field to compare"
        else:
            action, reason = "cut", f"same as {place}"
        start, end = dataset.texts.offsets[document : document + 2].tolist()
        text = dataset.snippet(start, end, _SHOWN_BYTES)
        yield Proposal(kind, action, text, reason, int(words[examples].sum()), examples=examples)


def _in_every_field(dataset: Dataset, ones: I64, others: I64, test: Callable[[I64, I64], Bool]) -> Bool:
    """Whether each pair of examples has the same roles, and documents that all pass `test`."""
    passed = dataset.sizes[ones] == dataset.sizes[others]
    sizes = dataset.sizes[ones[passed]]
    a, b = (dataset.members[concatenated_ranges(dataset.bounds[e[passed]], sizes)] for e in (ones, others))
    fine = (dataset.role[a] == dataset.role[b]) & test(a, b)
    passed[passed] = np.logical_and.reduceat(fine, offsets_of(sizes)[:-1])
    return passed


def _similar(survey: Survey, ones: I64, others: I64) -> Bool:
    similar = agreement(survey.signatures, ones, others) >= _POSSIBLE_BINS
    similar[similar] = jaccard(survey.dataset.texts, ones[similar], others[similar]) >= THRESHOLD
    return similar


def _matches(signed: U8, may_lead: Bool, may_follow: Bool, alike: Callable[[I64, I64], Bool]) -> I64:
    """For each example an earlier one that is `alike`, among those with a band in common.

    Each round compares the rest of a bucket with its first member. A crowded bucket comes from text that many
    records share, and is given up after a round without a match: its true pairs share other bands too.
    """
    bucket, member = _buckets(signed, np.flatnonzero(may_lead | may_follow))
    found, kept, tried = np.full(len(signed), NONE), np.zeros(len(signed), bool), np.zeros(0, np.int64)
    best = np.zeros(len(signed), np.int64)
    for _ in range(_CROWD):
        first = np.diff(bucket, prepend=-1) != 0
        bucket = np.cumsum(first) - 1
        leader = member[first][bucket]
        live = ~first & may_lead[leader]
        if not live.any():
            break
        asking = live & may_follow[member] & ~kept[member]
        pairs = distinct(member[asking] << 32 | leader[asking])
        pairs = _promising(signed, pairs[~is_among(pairs, tried)], best)
        tried = distinct(tried, pairs)
        pairs = pairs[alike(pairs & _LOW, pairs >> 32)]
        for example, model in zip((pairs >> 32).tolist(), (pairs & _LOW).tolist(), strict=True):
            if found[model] == found[example] == NONE:
                found[example], kept[model] = model, True
        matched = np.bincount(bucket, found[member] == leader)
        live &= (found[member] == NONE) & (np.bincount(bucket) <= _CROWD * (1 + matched))[bucket]
        bucket, member = bucket[live], member[live]
    return found


def _buckets(signed: U8, examples: I64) -> tuple[I64, I64]:
    """The examples that share a band with another, sorted by bucket and then by number."""
    buckets, members = [], []
    for band, keys in enumerate(signed.view(np.int32).T):
        packed = np.sort(keys[examples].astype(np.int64) << 32 | examples)
        same = np.diff(packed >> 32) == 0
        shared = packed[(np.append(same, False) | np.append(False, same))[: len(packed)]]
        buckets.append(shared >> 32 & _LOW | band << 32)
        members.append(shared & _LOW)
    return np.concatenate(buckets), np.concatenate(members)


def _promising(signed: U8, pairs: I64, best: I64) -> I64:
    """The likely pairs, and those that raise their example's `best` agreement so far, which is updated."""
    agreeing = agreement(signed, pairs >> 32, pairs & _LOW)
    better = agreeing > best[pairs >> 32]
    np.maximum.at(best, pairs >> 32, agreeing)
    return pairs[(agreeing >= _LIKELY_BINS) | (better & (agreeing == best[pairs >> 32]))]
