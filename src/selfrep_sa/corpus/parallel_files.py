"""Keeping parallel files in step."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from selfrep_sa.base.arrays import I64, distinct
from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.documents import Documents

Fields = tuple[Documents, ...]
"""The documents of some consecutive records of one file."""


def side_by_side(names: Sequence[str], files: Sequence[Iterator[Fields]]) -> Iterator[Fields]:
    """Batches of equally many records from each file. One may only be longer by blank records at its end."""
    waiting = [next(file, None) for file in files]
    done = 0
    while len(held := [fields for fields in waiting if fields]) == len(files):
        numbers = [_record_numbers(fields) for fields in held]
        count = min(map(len, numbers))
        halves = [_split_after(fields, own[count - 1]) for fields, own in zip(held, numbers, strict=True)]
        _refuse_other_order(halves[0][0][-1], halves[-1][0][-1])
        yield tuple(documents for first, _ in halves for documents in first)
        done += count
        waiting = [rest or next(file, None) for (_, rest), file in zip(halves, files, strict=True)]
    counts, blank = [], True
    for first, file in zip(waiting, files, strict=True):
        counts.append(done)
        for fields in () if first is None else chain([first], file):
            counts[-1] += len(_record_numbers(fields))
            blank = blank and all(map(is_blank, fields))
    if not blank:
        raise unequal_lengths(names, counts)


def _record_numbers(fields: Fields) -> I64:
    return distinct(*(documents.records for documents in fields))


def _split_after(fields: Fields, record: int) -> tuple[Fields, Fields]:
    """The documents up to and including a record, and the rest."""
    ends = [(documents, int(np.searchsorted(documents.records, record, "right"))) for documents in fields]
    return (
        tuple(documents.slice(0, end) for documents, end in ends if end),
        tuple(documents.slice(end, len(documents)) for documents, end in ends if end < len(documents)),
    )


def record_starts(records: I64) -> I64:
    """Where each record's documents start, and then where the last end."""
    return np.flatnonzero(np.diff(records, prepend=0, append=-1))


def is_blank(documents: Documents) -> bool:
    return not any(map(str.strip, documents.texts))


def unequal_lengths(names: Sequence[str], counts: Sequence[int]) -> InputError:
    sizes = " but ".join(f"{name} has {count} records" for name, count in zip(names, counts, strict=True))
    return InputError(f"{sizes}; parallel files need one record each for every example, blank if need be")


def _refuse_other_order(first: Documents, second: Documents) -> None:
    ours, theirs = (record_starts(documents.records)[:-1] for documents in (first, second))
    if first.ids is None or second.ids is None or len(ours) != len(theirs):
        return
    for one, other in zip(ours.tolist(), theirs.tolist(), strict=True):
        if first.ids[one] != second.ids[other]:
            raise InputError(
                f"{first.file}, record {first.records[one]} has the id {first.ids[one]!r}, "
                f"but {second.file} has {second.ids[other]!r} there; "
                "sort both alike, or pass --id-field none to pair them as they are"
            )
