"""Grouping the errors of many outputs by their cause."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import itemgetter
from typing import Any

import numpy as np

from selfrep_sa.base.arrays import F64, I64, Bool, concatenated_ranges, offsets_of
from selfrep_sa.base.bulk import instances
from selfrep_sa.explaining.marking.unsupported_spans import KINDS, Marks
from selfrep_sa.explaining.results import Cause, ExplainedOutput, Lesson, UnsupportedSpan
from selfrep_sa.explaining.teaching.excerpts import TargetPlace

_Key = tuple[str, str | None]
_TRIGGER_WEIGHT = 10
"""An error with a trigger can be acted on, so it ranks as high as ten without."""


@dataclass(frozen=True, eq=False)
class Drafts:
    """Outputs whose spans do not yet know their causes. `lessons` has an entry for each mark."""

    places: list[TargetPlace]
    texts: list[str]
    risks: F64
    judged: Bool
    marks: Marks
    lessons: list[Lesson]
    draws_on_inputs: bool

    @classmethod
    def concatenate(cls, parts: Sequence[Drafts]) -> Drafts:
        starts = offsets_of(np.array([len(part.texts) for part in parts]))
        marks = [p.marks._replace(output=p.marks.output + at) for p, at in zip(parts, starts, strict=False)]
        return cls(
            [place for part in parts for place in part.places],
            [text for part in parts for text in part.texts],
            np.concatenate([part.risks for part in parts]),
            np.concatenate([part.judged for part in parts]),
            Marks.concatenate(marks),
            [lesson for part in parts for lesson in part.lessons],
            all(part.draws_on_inputs for part in parts),
        )


def with_causes(drafts: Drafts, order: I64) -> tuple[tuple[ExplainedOutput, ...], tuple[Cause, ...]]:
    """The finished outputs in this order, and their causes."""
    marks, texts, places = drafts.marks, drafts.texts, drafts.places
    edges = marks.output.searchsorted(np.arange(len(texts) + 1))
    groups: dict[_Key, dict[int, Lesson]] = defaultdict(dict)
    keys, owners = list(map(_key, drafts.lessons)), marks.output.tolist()
    for mark in concatenated_ranges(edges[order], np.diff(edges)[order]).tolist():
        groups[keys[mark]].setdefault(owners[mark], drafts.lessons[mark])
    causes = _causes(groups, places)
    ranks = {key: cause.rank for key, cause in causes.items()}
    starts, ends = marks.start.tolist(), marks.end.tolist()
    phrases = (texts[row][start:end] for row, start, end in zip(owners, starts, ends, strict=True))
    kinds, taught = map(KINDS.get, marks.kind.tolist()), _columns(drafts.lessons, Lesson)
    spans = tuple(instances(UnsupportedSpan, phrases, starts, ends, kinds, map(ranks.get, keys), *taught))
    files, records, ids, fields, turns = _columns(places, TargetPlace)
    own_spans = (spans[first:stop] for first, stop in pairwise(edges.tolist()))
    risks, judged = drafts.risks.tolist(), drafts.judged.tolist()
    outputs = instances(ExplainedOutput, records, ids, risks, own_spans, texts, files, fields, turns, judged)
    return tuple(map(outputs.__getitem__, order.tolist())), tuple(causes.values())


def _columns(rows: Sequence[tuple[Any, ...]], kind: type[Lesson | TargetPlace]) -> list[Iterator[Any]]:
    return [map(itemgetter(number), rows) for number in range(len(kind._fields))]


def _key(lesson: Lesson) -> _Key:
    return lesson.taught.casefold(), lesson.triggers[0].casefold() if lesson.triggers else None


def _causes(groups: dict[_Key, dict[int, Lesson]], places: list[TargetPlace]) -> dict[_Key, Cause]:
    """The causes in the order of their ranks. An error without a trigger is a cause only if it recurs."""
    speakers = {key: _speaker(members) for key, members in groups.items() if key[1] or len(members) > 1}

    def importance(key: _Key) -> tuple[int, int]:
        return len(groups[key]) * (_TRIGGER_WEIGHT if key[1] else 1), speakers[key].trigger_pairs

    causes = {}
    for rank, key in enumerate(sorted(speakers, key=importance, reverse=True), 1):
        lesson, records = speakers[key], tuple([places[row].record for row in groups[key]])
        trigger = lesson.triggers[0] if lesson.triggers else None
        causes[key] = Cause(rank, lesson.taught, trigger, len(records), records, lesson.why)
    return causes


def _speaker(members: dict[int, Lesson]) -> Lesson:
    """The lesson that speaks for a cause. One about a whole span is preferred, for its plainer sentence."""
    plain = (lesson for lesson in members.values() if not lesson.why.startswith("“"))
    return next(plain, next(iter(members.values())))
