"""What applying a plan did: the result of `apply_cleanup`, and the content of its report."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from selfrep_sa.base.threads import cached_property
from selfrep_sa.cleanup.plan import CutInContext
from selfrep_sa.corpus.documents import Role
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.profiling.results import ContaminatedItem, RepeatedDocument, RepeatedPassage
from selfrep_sa.scoring.scores import Score
from selfrep_sa.views.result import NOT_IN_JSON, Result


@dataclass(frozen=True)
class Skipped:
    """A document that was left as it was, although the plan would cut it.

    Attributes:
        file, record, field: The document.
        reason: What the cuts would have done to it.
    """

    file: str
    record: int
    field: str
    reason: str


@dataclass(frozen=True)
class AppliedRow:
    """What one row of the plan removed. Text that two rows name is counted for one of them.

    Attributes:
        id, kind, text, reason: As the plan has them.
        cuts: How many places were cut.
        characters: How many characters went from them.
        records_dropped: How many whole records went.
        samples: The first few of those places or records. Only the largest rows of each kind have them.
    """

    id: str
    kind: str
    text: str
    reason: str
    cuts: int
    characters: int
    records_dropped: int
    samples: tuple[CutInContext, ...]


@dataclass(frozen=True)
class RemovedSample:
    """One removal, drawn at random from all of them.

    Attributes:
        row: The id of the plan's row that asked for it.
        place: What went, in its context. For a dropped record, this is how its longest document starts.
        whole_record: Whether the record was dropped.
    """

    row: str
    place: CutInContext
    whole_record: bool


@dataclass(frozen=True)
class Totals:
    """The counts of the training data before or after cleaning, as `profile` gives them.

    Attributes:
        records: The records that have text.
        documents: Their text fields and turns that are not blank.
        tokens: The tokens in those.
        repeated_tokens: For n of "8", "13" and "50", the tokens in an n-gram that another document has.
        test_items: The number of test items, or None if there is no test set.
        contaminated: How many of them a training record contains, or None if there is no test set.
    """

    records: int
    documents: int
    tokens: int
    repeated_tokens: dict[str, int]
    test_items: int | None = None
    contaminated: int | None = None


@dataclass(frozen=True)
class Remaining:
    """The worst of what is still in the cleaned data.

    Attributes:
        repeats: The repeated passages that cost the most tokens. Stock phrases are left out.
        documents: The documents of which most is in other records too.
        duplicates: How many records have the same text as an earlier one.
        near_duplicates: How many others are near duplicates of an earlier one.
        contaminated_items: The first test items that a training record still contains.

    Records have the numbers that they had in the original, as they do in the log.
    """

    repeats: tuple[RepeatedPassage, ...] = ()
    documents: tuple[RepeatedDocument, ...] = ()
    duplicates: int = 0
    near_duplicates: int = 0
    contaminated_items: tuple[ContaminatedItem, ...] = ()


@dataclass(frozen=True)
class FileChecksum:
    """A file that was read or written.

    Attributes:
        part: "input", "plan", "output" or "log".
        name: An input or a plan as it was given, and an output by its path in the output folder.
        size: Its size in bytes; None for data or a plan in memory.
        xxh128: The XXH3-128 checksum of its bytes, which `xxhsum -H2` prints too.
    """

    part: Literal["input", "plan", "output", "log"]
    name: str
    size: int | None
    xxh128: str


@dataclass(frozen=True)
class Cleaned(Result):
    """What `apply_cleanup` removed, and how the data stands now. It is saved as cleanup-report.json.

    Attributes:
        name: The corpus.
        output: The output folder; None for data in memory.
        files: The cleaned files and folders in it.
        cuts: How many places were cut.
        characters_cut: How many characters went from them.
        records_dropped: How many whole records went.
        rows: What each row marked "cut" removed, largest first.
        samples: Some removals drawn at random, to judge the whole by.
        skipped: The documents that were left whole, because their cuts would have damaged them.
        undecided: How many rows were left at "review", and so not applied.
        warnings: What to know before the cleaned data is used, in whole sentences.
        totals_before, totals_after: The size, the repeated tokens and the contamination.
        remaining: The worst of what is left.
        scored_role: The role of the documents that `before` and `after` score.
        scored_every: The scores are of every record, or for a large corpus of one in so many.
        before, after: The self-repetition scores; None if no document is left to score.
        checksums: The checksums of the input, the plan, the output and the log.
        read: What was read, and what was left out.
        kind: Always "cleaned", which tells this JSON from that of other results.
        data: For data in memory, the cleaned data in the type that was given.
        removed: For data in memory, the entries that removed.jsonl would hold.
        list_records: What `records` calls. The list is made only if it is asked for.

    Example:
        >>> import pandas
        >>> frame = pandas.read_json("data/train.jsonl", lines=True)
        >>> cleaned = selfrep_sa.apply_cleanup(frame, selfrep_sa.plan_cleanup(frame))
        >>> type(cleaned.data).__name__, len(cleaned.data) == len(frame) - cleaned.records_dropped
        ('DataFrame', True)
    """

    notebook_view = "selfrep_sa.cleanup.apply.report"

    name: str
    output: str | None
    files: tuple[str, ...]
    cuts: int
    characters_cut: int
    records_dropped: int
    rows: tuple[AppliedRow, ...] = field(repr=False)
    samples: tuple[RemovedSample, ...] = field(repr=False)
    skipped: tuple[Skipped, ...] = field(repr=False)
    undecided: int
    warnings: tuple[str, ...]
    totals_before: Totals
    totals_after: Totals
    remaining: Remaining = field(repr=False)
    scored_role: Role
    scored_every: int
    before: Score | None = field(repr=False)
    after: Score | None = field(repr=False)
    checksums: tuple[FileChecksum, ...] = field(repr=False)
    read: WhatWasRead = field(repr=False)
    kind: Literal["cleaned"] = field(default="cleaned", repr=False)
    data: Any = field(default=None, repr=False, compare=False, metadata=NOT_IN_JSON)
    removed: list[dict[str, Any]] = field(default_factory=list, repr=False, metadata=NOT_IN_JSON)
    list_records: Callable[[], list[Any]] = field(
        default=list, repr=False, compare=False, metadata=NOT_IN_JSON
    )

    @cached_property
    def records(self) -> list[Any]:
        """For data in memory, the cleaned texts or records as a list."""
        return self.list_records()
