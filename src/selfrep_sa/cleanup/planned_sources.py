"""Recognising the data that a plan was made for, so that the plan is applied to nothing else."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, cast

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.fingerprints import checksum_of_chunks
from selfrep_sa.cleanup.plan import PlannedSource
from selfrep_sa.corpus.formats.memory import Memory
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.sources import Source
from selfrep_sa.index.build.changed_sources import can_read_again, fingerprints
from selfrep_sa.index.index import Index
from selfrep_sa.index.store.manifest import Manifest, StoredSource

Identity = tuple[str, str, dict[str, Any]]
"""A source's name, checksum and reading options."""

_PLAN_AGAIN = "give the same files with the same role prefixes, or make a new plan"


def identify(sources: Sequence[Source]) -> list[Identity]:
    """Files are known by their bytes, and data in memory by its text."""
    reading = dict(sources[0].parts[0].reading)
    if isinstance(sources[0].parts[0].origin, Memory):
        return [(source.name, checksum_of_chunks(_text_chunks(source)), reading) for source in sources]
    for source in sources:
        if not can_read_again(source):
            raise InputError(f"{source.name} is a pipe, and cleaning reads its data twice; save it as a file")
    split = {"split": reading["split"]} if reading.get("split") else {}
    return [_identity(stored, split) for stored in fingerprints(sources, Path(), [])]


def identify_index(index: Index) -> list[Identity]:
    """The files that a stored index was built from."""
    if not index.stored_at:
        raise InputError("an index in memory does not know its files; give those, or a stored index")
    return [_identity(stored, {}) for stored in Manifest.read(index.stored_at[0]).sources]


def in_planned_order(sources: Sequence[Source], planned: Sequence[PlannedSource]) -> list[Source]:
    """The sources that the plan was made for, whatever their names and order are now."""
    waiting: dict[str, list[Source]] = {}
    wanted = {source.checksum for source in planned}
    for source, (name, checksum, _) in zip(sources, identify(sources), strict=True):
        if checksum not in wanted or len(sources) > len(planned):
            raise InputError(
                f"the plan was made for other data ({planned[0].name}{', ...' * (len(planned) > 1)}), "
                f"not for {name} as it is now; {_PLAN_AGAIN}"
            )
        waiting.setdefault(checksum, []).append(source)
    ordered = []
    for expected in planned:
        equal = waiting.get(expected.checksum)
        if not equal:
            raise InputError(f"the plan was made for {expected.name} too; {_PLAN_AGAIN}")
        # Of files with the same bytes the plan drops all but one, and the name tells which one stays.
        ordered.append(equal.pop(next((n for n, each in enumerate(equal) if each.name == expected.name), 0)))
    return ordered


def planned_reading(source: PlannedSource) -> ReadOptions:
    return cast(ReadOptions, source.reading)


def _identity(stored: StoredSource, more: dict[str, Any]) -> Identity:
    listed = {name: value for name, value in stored.settings.items() if name != "roles"}
    return (
        stored.name,
        stored.checksum,
        {name: v[0] if len(v) == 1 else v for name, v in listed.items()} | more,
    )


def _text_chunks(source: Source) -> Iterator[bytes | memoryview]:
    for batch in source.batches():
        for documents in batch:
            yield documents.texts.offsets.tobytes()
            yield documents.texts.data.data
