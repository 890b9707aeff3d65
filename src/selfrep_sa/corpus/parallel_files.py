"""Keeping parallel files in step."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from selfrep_sa.base.arrays import I64
from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.documents import Documents


def side_by_side(
    names: Sequence[str], files: Sequence[Iterator[Documents]]
) -> Iterator[tuple[Documents, ...]]:
    """Batches of equally many records from each file. One may only be longer by blank records at its end."""
    waiting = [next(file, None) for file in files]
    done = 0
    while len(held := [documents for documents in waiting if documents is not None]) == len(files):
        starts = [record_starts(documents.records) for documents in held]
        count = min(map(len, starts)) - 1
        batch = tuple(documents.slice(0, start[count]) for documents, start in zip(held, starts, strict=True))
        _refuse_other_order(batch)
        yield batch
        done += count
        waiting = [
            documents.slice(start[count], len(documents))
            if start[count] < len(documents)
            else next(file, None)
            for documents, start, file in zip(held, starts, files, strict=True)
        ]
    counts, blank = [], True
    for first, file in zip(waiting, files, strict=True):
        counts.append(done)
        for documents in () if first is None else chain([first], file):
            counts[-1] += len(record_starts(documents.records)) - 1
            blank = blank and is_blank(documents)
    if not blank:
        raise unequal_lengths(names, counts)


def record_starts(records: I64) -> I64:
    """Where each record's documents start, and then where the last end."""
    return np.flatnonzero(np.diff(records, prepend=0, append=-1))


def is_blank(documents: Documents) -> bool:
    return not any(map(str.strip, documents.texts))


def unequal_lengths(names: Sequence[str], counts: Sequence[int]) -> InputError:
    sizes = " but ".join(f"{name} has {count} records" for name, count in zip(names, counts, strict=True))
    return InputError(f"{sizes}; parallel files need one record each for every example, blank if need be")


def _refuse_other_order(batch: tuple[Documents, ...]) -> None:
    first, second = batch[0], batch[-1]
    if first.ids is None or second.ids is None:
        return
    ours, theirs = (record_starts(documents.records)[:-1] for documents in (first, second))
    for one, other in zip(ours.tolist(), theirs.tolist(), strict=True):
        if first.ids[one] != second.ids[other]:
            raise InputError(
                f"{first.file}, record {first.records[one]} has the id {first.ids[one]!r}, "
                f"but {second.file} has {second.ids[other]!r} there; "
                "sort both alike, or pass --id-field none to pair them as they are"
            )
