"""The plan: what `clean` proposes, and where each proposal would cut."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

import numpy as np

from selfrep_sa.base.arrays import I64, distinct, first_of_each, is_among
from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.documents import Role
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.views.result import NOT_IN_JSON, Result

Action = Literal["cut", "review", "keep"]
ACTIONS: tuple[Action, ...] = get_args(Action)

KINDS = {
    "phrase": "Phrases that you named",
    "audit": "Sentences behind the audit's findings",
    "unsupported": "Targets that say what their input does not",
    "furniture": "Menus and other page furniture",
    "sentence": "Repeated sentences",
    "block": "Blocks of sentences",
    "template": "Sentences with a slot",
    "label": "Labels that run into a sentence",
    "span": "Spans inside varying sentences",
    "passage": "Later copies of long passages",
    "duplicate": "Duplicate records",
    "same-text": "Records with the same text, but not the same otherwise",
    "near-duplicate": "Near-duplicate records",
    "test-overlap": "Records that hold a test item",
}
"""Each kind of row, with its title in reports."""

SOURCE, FIELD, RECORD, ITEM, START, END = range(6)
"""The columns of `Edits.spans`."""
NO_SPANS, NO_DROPS = np.zeros((0, 6), np.int64), np.zeros((0, 2), np.int64)
_RECORD_BITS = 40


@dataclass(frozen=True)
class CutInContext:
    """One place where a row would cut.

    Attributes:
        file, record, field: The document that would be cut.
        before, text, after: `text` is what would go, between the text around it.
    """

    file: str
    record: int
    field: str
    before: str
    text: str
    after: str


@dataclass(frozen=True, eq=False)
class Edits:
    """What one row does to the data."""

    kind: str
    reason: str
    spans: I64
    """Rows of (source, field, record, item, start, end).

    `field` indexes the source's `fields`. `item` numbers the record's documents in that field from 0, blank
    ones left out: the turns of a chat, or the items of a list. Offsets count the document's UTF-8 bytes.
    """
    drops: I64
    """Rows of (source, record). For parallel files, the record is that of the first."""


@dataclass(frozen=True)
class PlanRow:
    """One decision: some text to cut wherever it occurs, or some records to drop.

    Attributes:
        id: The row's name in plan.csv.
        action: "cut", "review" or "keep". Only "cut" is applied.
        kind: What sort of row it is, such as "sentence", "furniture" or "duplicate".
        text: The text that would go, in its usual wording; "{…}" stands for words that vary.
        documents: How many documents it would cut, or how many records it would drop.
        occurrences: How many places it would cut.
        words: How many words would go.
        share: Those words as a share of all the corpus's.
        outputs: How many audited or explained outputs have a phrase of it.
        roles: The roles of the documents that it would cut; empty if it drops records.
        reason: Why it is listed, and why with this action.
        examples: A few of its places, in context. Only the first rows of each kind have them.
    """

    id: str
    action: Action
    kind: str
    text: str
    documents: int
    occurrences: int
    words: int
    share: float
    outputs: int
    roles: tuple[Role, ...]
    reason: str
    examples: tuple[CutInContext, ...]
    edits: Edits = field(repr=False, compare=False, metadata=NOT_IN_JSON)


@dataclass(frozen=True)
class PlannedField:
    """A text field that the plan read. A plan of format 1 lists all three roles, unused ones with no name."""

    role: Role
    name: str
    text_bytes: int


@dataclass(frozen=True)
class PlannedSource:
    """How to recognise the data again, and how it was read."""

    name: str
    checksum: str
    reading: dict[str, Any]
    fields: tuple[PlannedField, ...]
    format: int = 2
    """The format of the plan that recorded it."""


@dataclass(frozen=True)
class Loss:
    """What all the rows with one action would remove.

    Attributes:
        rows: How many rows have the action.
        words: The words that they would remove. Those of a dropped record count once.
        share: The same as a share of all words.
        records_dropped: How many whole records would go.
    """

    rows: int
    words: int
    share: float
    records_dropped: int

    @classmethod
    def of(cls, rows: Sequence[PlanRow], all_words: int) -> Loss:
        """A row's words are spread evenly over its places, to leave out those in records that go anyway."""
        dropping = [row for row in rows if len(row.edits.drops)]
        cutting = [row for row in rows if len(row.edits.spans)]
        drops = record_keys(np.concatenate([NO_DROPS, *(row.edits.drops for row in dropping)]))
        spans = np.concatenate([NO_SPANS, *(row.edits.spans for row in cutting)])
        firsts = first_of_each(drops)
        staying = ~is_among(record_keys(spans[:, [SOURCE, RECORD]]), distinct(drops))
        words = round(_words_a_place(dropping)[firsts].sum() + _words_a_place(cutting)[staying].sum())
        return cls(len(rows), words, words / max(all_words, 1), len(firsts))


@dataclass(frozen=True)
class CleanupPlan(Result):
    """What `plan_cleanup` proposes. Nothing is cut until it is given to `apply_cleanup`.

    Attributes:
        name: The corpus, as it was given.
        records: How many records have text.
        words: How many words they have.
        proposed: What the rows marked "cut", and those marked "review", would remove.
        rows: The decisions; those that an audit or a phrase asked for come first, then the largest cuts.
        scraped_pages: How many documents were taken for whole web pages. Above 0, page furniture is listed,
            and a little content goes with it.
        documents: How many documents the records have.
        repeated_tokens: For n = "8", "13" and "50", the words in an n-gram that another document has.
            Empty in a plan of format 1.
        read: Which files, fields and splits were read, and what was left out.
        test_items: How many items the test sets and held-out splits have, or None without any.
        contaminated: How many of those items the corpus contains.

    Example:
        >>> plan = selfrep_sa.plan_cleanup("data/train.jsonl")
        >>> plan.rows[0].action, plan.rows[0].text
        ('cut', "This article may not be reproduced without the publisher's permission.")
    """

    notebook_view = "selfrep_sa.cleanup.views.notebook"

    name: str
    records: int
    words: int
    proposed: dict[Action, Loss]
    rows: tuple[PlanRow, ...] = field(repr=False)
    sources: tuple[PlannedSource, ...] = field(repr=False, metadata=NOT_IN_JSON)
    scraped_pages: int = 0
    documents: int = 0
    repeated_tokens: dict[str, int] = field(default_factory=dict)
    read: WhatWasRead = field(default_factory=WhatWasRead, repr=False, compare=False)
    corpus: tuple[str, ...] = field(default=(), repr=False, compare=False, metadata=NOT_IN_JSON)
    """The files and folders that were given, with their role prefixes; empty for data in memory."""
    test: tuple[str, ...] = field(default=(), repr=False, compare=False, metadata=NOT_IN_JSON)
    """The test sets that were given."""
    test_items: int | None = None
    contaminated: int | None = None

    def loss(self, action: Action) -> Loss:
        """What the rows that now have this action would remove."""
        return Loss.of([row for row in self.rows if row.action == action], self.words)

    def with_actions(self, actions: Mapping[str, Action]) -> CleanupPlan:
        """The same plan with other actions for some rows.

        Args:
            actions: The new action of each row, by its id.

        Returns:
            A new plan, with `proposed` brought up to date.

        Raises:
            InputError: An id is not of this plan, or an action is unknown.

        Example:
            >>> plan = selfrep_sa.plan_cleanup("data/train.jsonl")
            >>> plan.with_actions({row.id: "keep" for row in plan.rows}).proposed["cut"].words
            0
        """
        ids = {row.id for row in self.rows}
        for id, action in actions.items():
            if id not in ids or action not in ACTIONS:
                raise InputError(
                    f"{id!r}: {action!r} is not a row of this plan with one of {', '.join(ACTIONS)}"
                )
        rows = tuple(
            row if actions.get(row.id, row.action) == row.action else replace(row, action=actions[row.id])
            for row in self.rows
        )
        return replace(self, rows=rows, proposed=proposed_losses(rows, self.words))

    def with_kinds(self, *, cut: Iterable[str] | str = (), keep: Iterable[str] | str = ()) -> CleanupPlan:
        """The same plan with all rows of some kinds decided.

        Args:
            cut: The kinds whose rows are all cut.
            keep: The kinds whose rows are all kept.

        Returns:
            A new plan, with `proposed` brought up to date.

        Raises:
            InputError: A kind is unknown, or is both to be cut and kept.

        Example:
            >>> plan = selfrep_sa.plan_cleanup("data/train.jsonl")
            >>> plan.with_kinds(keep="duplicate").proposed["cut"].records_dropped
            0
        """
        chosen = actions_by_kind(cut, keep)
        return self.with_actions({row.id: chosen[row.kind] for row in self.rows if row.kind in chosen})


def actions_by_kind(cut: Iterable[str] | str, keep: Iterable[str] | str) -> dict[str, Action]:
    """Check the kinds that were given to `--cut` and `--keep`. One value may list several, with commas."""
    chosen: dict[str, Action] = {}
    for action, values in zip(ACTIONS[::2], (cut, keep), strict=True):
        for kind in (values if isinstance(values, str) else ",".join(values)).replace(",", " ").split():
            if kind not in KINDS:
                raise InputError(f"--{action} {kind}: there is no such kind; choose from {', '.join(KINDS)}")
            if chosen.setdefault(kind, action) != action:
                raise InputError(f"{kind} is given to both --cut and --keep; choose one")
    return chosen


def proposed_losses(rows: Sequence[PlanRow], all_words: int) -> dict[Action, Loss]:
    return {
        action: Loss.of([row for row in rows if row.action == action], all_words) for action in ACTIONS[:2]
    }


def record_keys(records: I64) -> I64:
    """One integer for each row of (source, record), in the same order."""
    return records[:, 0] << _RECORD_BITS | records[:, 1]


def _words_a_place(rows: Sequence[PlanRow]) -> np.ndarray:
    places = np.array([len(row.edits.spans) + len(row.edits.drops) for row in rows], np.int64)
    return np.repeat(np.array([row.words for row in rows]) / places, places)
