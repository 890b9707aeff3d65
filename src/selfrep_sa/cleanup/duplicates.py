"""Records that repeat an earlier one, exactly or nearly, and records that are in the test set."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
import xxhash

from selfrep_sa.arrays import I64, U8, Bool, concatenated_ranges, groups_of, offsets_of
from selfrep_sa.cleanup.dataset import Dataset
from selfrep_sa.cleanup.proposals import Action, Kind, Proposal
from selfrep_sa.cleanup.similarity import BINS, THRESHOLD, jaccard
from selfrep_sa.cleanup.survey import Survey
from selfrep_sa.corpus.documents import ROLES

NONE = -1
_ROUNDS = 64
_AGREEING_BINS = BINS // 2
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
    """For each training example, a test example with a like input; or target, if the test set has only those."""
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
    similar = np.count_nonzero(survey.signatures[ones] == survey.signatures[others], axis=1) >= _AGREEING_BINS
    similar[similar] = jaccard(survey.dataset.texts, ones[similar], others[similar]) >= THRESHOLD
    return similar


def _matches(signed: U8, may_lead: Bool, may_follow: Bool, alike: Callable[[I64, I64], Bool]) -> I64:
    """For each example an earlier one that is `alike`, among those with a band in common.

    Each round compares the rest of every bucket with its first member only, so a huge bucket costs linear time.
    """
    found = np.full(len(signed), NONE)
    examples = np.flatnonzero(may_lead | may_follow)
    buckets, members = [], []
    for band, keys in enumerate(signed.view(np.uint32).T):
        packed = np.sort(keys[examples].astype(np.uint64) << 32 | examples.astype(np.uint64))
        same = np.diff(packed >> 32) == 0
        shared = packed[np.append(same, False) | np.append(False, same)] if len(packed) else packed
        buckets.append((shared >> 32).astype(np.int64) | band << 32)
        members.append((shared & 0xFFFFFFFF).astype(np.int64))
    bucket, member = np.concatenate(buckets), np.concatenate(members)
    tried, kept = np.zeros(0, np.int64), np.zeros(len(signed), bool)
    for _ in range(_ROUNDS):
        first = np.diff(bucket, prepend=-1) != 0
        leader = member[first][np.cumsum(first) - 1]
        live = ~first & may_lead[leader]
        if not live.any():
            break
        asking = live & may_follow[member] & ~kept[member]
        pairs = np.setdiff1d(leader[asking] << 32 | member[asking], tried)
        tried = np.concatenate([tried, pairs])
        pairs = pairs[alike(pairs >> 32, pairs & 0xFFFFFFFF)]
        for model, example in zip((pairs >> 32).tolist(), (pairs & 0xFFFFFFFF).tolist(), strict=True):
            if found[model] == found[example] == NONE:
                found[example], kept[model] = model, True
        live &= found[member] == NONE
        bucket, member = bucket[live], member[live]
    return found
