"""What a profile holds, and how it is read back from its report.json."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.repetition.examples import Excerpt
from selfrep_sa.views.result import Result

REPORT_JSON = "report.json"
LEADING_LENGTH = 13
"""The n that answers and rankings use. Independent texts share runs of 8 by chance, and seldom of 13."""


@dataclass(frozen=True)
class Location:
    """A record: its file, its number there from 1, and its id if it has one."""

    file: str
    record: int
    id: str | None


@dataclass(frozen=True)
class RepeatedPassage:
    """A maximal repeat, with what it costs.

    Attributes:
        text: The passage as its first record writes it. The middle of a very long one is left out.
        length: Its length in tokens.
        records: How many records have it.
        cost: The tokens in all its copies but one, counting one copy a record.
        first: The first record that has it.
        field: The field that it stands in there.
        context: The text around it there.
    """

    text: str
    length: int
    records: int
    cost: int
    first: Location
    field: str
    context: Excerpt


@dataclass(frozen=True)
class RepeatedDocument:
    """A document of which much is in other records too.

    Attributes:
        location: Its record.
        field: Its field.
        tokens: Its length.
        repeated_tokens: Its tokens that lie in a run of 13 which another record has.
        text: How it starts.
        longest: Its longest passage that another record has, in context.
    """

    location: Location
    field: str
    tokens: int
    repeated_tokens: int
    text: str
    longest: Excerpt


@dataclass(frozen=True)
class DuplicateSet:
    """A record and its later copies.

    Attributes:
        kind: "exact" if every text field has the same bytes, and "near" if every one is a near duplicate.
        original: The first of the records.
        copies: How many later records repeat it.
        tokens: The tokens in those copies.
        examples: The first few copies.
        differing_fields: The metadata fields in which a copy differs from the original.
        text: How the original's longest document starts.
    """

    kind: Literal["exact", "near"]
    original: Location
    copies: int
    tokens: int
    examples: tuple[Location, ...]
    differing_fields: tuple[str, ...]
    text: str


@dataclass(frozen=True)
class ContaminatedItem:
    """A test item, and the training records that contain it.

    Attributes:
        item: Its number, from 1. The numbers run on from one test file to the next.
        location: Its own file and record.
        records: The number of each training record that contains it, in that record's file.
        files: The file of each of those records.
        share: The largest share of its words that one of them holds.
        text: How the item starts.
        evidence: Where the first of the records has it. Only the first 200 items have this.
    """

    item: int
    location: Location
    records: tuple[int, ...]
    files: tuple[str, ...]
    share: float
    text: str
    evidence: Excerpt | None


@dataclass(frozen=True)
class Contamination:
    """How much of a test set the corpus contains.

    Attributes:
        items: The number of test items that have text.
        contaminated: How many of them one training record contains.
        template_tokens: The tokens of the test set that did not count, because most items share them.
        matches: The contaminated items, in order.
        read: What was read of the test set.
    """

    items: int
    contaminated: int
    template_tokens: int
    matches: tuple[ContaminatedItem, ...]
    read: WhatWasRead


@dataclass(frozen=True)
class Tally:
    """The counts of a corpus, or of a part of it. A part is compared with the whole corpus, so parts add up.

    Attributes:
        name: The corpus, the field, or the value that the group's records share.
        records: The records that have text.
        documents: Their text fields and turns that are not blank.
        tokens: The tokens in those.
        repeated_tokens: For n of "8", "13" and "50", the tokens in an n-gram that another document has.
        repeated_across_records: For n from "8" to "500", the tokens in an n-gram that another record has.
            What a summary copies from its own article does not count here.
    """

    name: str
    records: int
    documents: int
    tokens: int
    repeated_tokens: dict[str, int]
    repeated_across_records: dict[str, int]

    def share(self, n: int = LEADING_LENGTH) -> float:
        """The share of the tokens that lie in an n-gram which another record has."""
        return self.repeated_across_records[str(n)] / max(self.tokens, 1)


@dataclass(frozen=True)
class GroupProfile(Tally):
    """The counts of some records, and what repeats most in them. It has the attributes of `Tally` too.

    Attributes:
        duplicates: The records whose text is that of an earlier record.
        duplicate_tokens: The tokens in those.
        near_duplicates: The other records that are near duplicates of an earlier record.
        near_duplicate_tokens: The tokens in those.
        contaminated_records: The records that contain a test item, or None without a test set.
        repeats: The passages that cost the most tokens in these records. Stock phrases are left out.
        most_repeated: The documents that are most affected. Duplicates and their originals are left out.
    """

    duplicates: int
    duplicate_tokens: int
    near_duplicates: int
    near_duplicate_tokens: int
    contaminated_records: int | None
    repeats: tuple[RepeatedPassage, ...]
    most_repeated: tuple[RepeatedDocument, ...]


@dataclass(frozen=True)
class Profile(GroupProfile, Result):
    """How much of a corpus is repeated, and what. It also has the attributes of `GroupProfile`.

    Attributes:
        stock_phrases: The costliest repeats that the rest of the corpus predicts, as it does common idioms.
        documents_by_share: How many documents have none of their tokens in a run of 13 that another record
            has, then up to 10%, up to 20%, and so on.
        duplicate_sets: The largest sets of exact duplicates, and then of near duplicates.
        differing_duplicates: For each metadata field, how many exact duplicates differ in it.
        fields: The counts of each text field.
        by: The field that the groups are formed by, if any.
        groups: The groups, largest first. The 100 largest have `repeats` and `most_repeated`.
        contamination: The overlap with the test set, or None without one.
        tokenizer: The tokenizer's name and revision.
        read: What was read, and what was left out.
        sources: The absolute paths that were given; empty for data in memory.
        reading: The reading options that were given.
        kind: Always "profile", which tells this report.json from an audit's.

    Example:
        >>> found = selfrep_sa.profile("data/train.jsonl")
        >>> found.records, sorted(found.repeated_tokens, key=int)
        (86, ['8', '13', '50'])
    """

    notebook_view = "selfrep_sa.profiling.views.notebook"

    stock_phrases: tuple[RepeatedPassage, ...]
    documents_by_share: tuple[int, ...]
    duplicate_sets: tuple[DuplicateSet, ...]
    differing_duplicates: dict[str, int]
    fields: tuple[Tally, ...]
    by: str | None
    groups: tuple[GroupProfile, ...]
    contamination: Contamination | None
    tokenizer: str
    read: WhatWasRead
    sources: tuple[str, ...]
    reading: dict[str, Any]
    kind: Literal["profile"] = "profile"

    def __repr__(self) -> str:
        return f"<Profile {self.name!r}: {self.tokens:,} tokens, {self.share():.1%} repeated>"


def read_profile(report: str | os.PathLike[str]) -> Profile:
    """Read a saved profile back.

    Args:
        report: Its `report.json`, or the folder that holds it.

    Returns:
        The profile, as `profile` gave it.

    Raises:
        InputError: If the file is missing, or is not the report of a profile.

    Example:
        >>> _ = selfrep_sa.write_profile(selfrep_sa.profile("data/train.jsonl"), "profile")
        >>> selfrep_sa.read_profile("profile").documents
        172
    """
    from pydantic import TypeAdapter

    path = Path(report, REPORT_JSON) if Path(report).is_dir() else Path(report)
    if not path.is_file():
        raise InputError(f"{path}: no such file; `selfrep profile -o DIR` writes DIR/{REPORT_JSON}")
    try:
        return TypeAdapter(Profile).validate_python(json.loads(path.read_bytes()))
    except ValueError as error:
        raise InputError(
            f"{path} is not the {REPORT_JSON} of a profile; run `selfrep profile` again"
        ) from error
