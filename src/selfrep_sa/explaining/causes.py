"""Grouping the errors of many outputs by their cause."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from selfrep_sa.explaining.marking.unsupported_spans import Mark
from selfrep_sa.explaining.results import Cause, ExplainedOutput, Lesson, UnsupportedSpan
from selfrep_sa.explaining.teaching.excerpts import TargetPlace

_Key = tuple[str, str | None]
_TRIGGER_WEIGHT = 10
"""An error with a trigger can be acted on, so it ranks as high as ten without."""


class Draft(NamedTuple):
    """An output whose spans do not yet know their causes."""

    place: TargetPlace
    text: str
    risk: float
    judged: bool
    spans: list[tuple[Mark, Lesson]]


def with_causes(drafts: Sequence[Draft]) -> tuple[tuple[ExplainedOutput, ...], tuple[Cause, ...]]:
    """The finished outputs and their causes. An error without a trigger is a cause only if it recurs."""
    groups: dict[_Key, dict[int, Lesson]] = defaultdict(dict)
    for row, draft in enumerate(drafts):
        for _, lesson in draft.spans:
            groups[_key(lesson)].setdefault(row, lesson)
    kept = [key for key, members in groups.items() if key[1] or len(members) > 1]
    kept.sort(key=lambda key: _importance(groups[key]), reverse=True)
    ranks = {key: rank for rank, key in enumerate(kept, 1)}
    causes = []
    for key, rank in ranks.items():
        lesson, records = _speaker(groups[key]), tuple(drafts[row].place.record for row in groups[key])
        trigger = lesson.triggers[0] if lesson.triggers else None
        causes.append(Cause(rank, lesson.taught, trigger, len(records), records, lesson.why))
    return tuple(_finished(draft, ranks) for draft in drafts), tuple(causes)


def _key(lesson: Lesson) -> _Key:
    return lesson.taught.casefold(), lesson.triggers[0].casefold() if lesson.triggers else None


def _importance(members: dict[int, Lesson]) -> tuple[int, int]:
    lesson = _speaker(members)
    return len(members) * (_TRIGGER_WEIGHT if lesson.triggers else 1), lesson.trigger_pairs


def _speaker(members: dict[int, Lesson]) -> Lesson:
    """The lesson that speaks for a cause. One about a whole span is preferred, for its plainer sentence."""
    return min(members.values(), key=lambda lesson: lesson.why.startswith("“"))


def _finished(draft: Draft, ranks: dict[_Key, int]) -> ExplainedOutput:
    text, (file, record, id, field, turn) = draft.text, draft.place
    spans = tuple(
        UnsupportedSpan(
            text[mark.start : mark.end], mark.start, mark.end, mark.kind, ranks.get(_key(lesson)), *lesson
        )
        for mark, lesson in draft.spans
    )
    return ExplainedOutput(record, id, draft.risk, spans, text, file, field, turn, draft.judged)
