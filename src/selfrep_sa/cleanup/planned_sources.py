"""Knowing the data again, so that a plan is applied only to what it was made for."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import xxhash

from selfrep_sa.base.errors import InputError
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
    if isinstance(sources[0].parts[0].origin, Memory):
        return [(sources[0].name, _checksum_of_texts(sources[0]), dict(sources[0].parts[0].reading))]
    for source in sources:
        if not can_read_again(source):
            raise InputError(f"{source.name} is a pipe, and cleaning reads its data twice; save it as a file")
    return [*map(_identity, fingerprints(sources, Path(), []))]


def identify_index(index: Index) -> list[Identity]:
    if not index.stored_at:
        raise InputError("an index in memory does not know its files; give those, or a stored index")
    return [*map(_identity, Manifest.read(index.stored_at[0]).sources)]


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
        if not waiting.get(expected.checksum):
            raise InputError(f"the plan was made for {expected.name} too; {_PLAN_AGAIN}")
        ordered.append(waiting[expected.checksum].pop(0))
    return ordered


def planned_reading(source: PlannedSource) -> ReadOptions:
    return cast(ReadOptions, source.reading)


def _identity(stored: StoredSource) -> Identity:
    listed = {name: value for name, value in stored.settings.items() if name != "roles"}
    return stored.name, stored.checksum, {name: v[0] if len(v) == 1 else v for name, v in listed.items()}


def _checksum_of_texts(source: Source) -> str:
    checksum = xxhash.xxh3_128()
    for batch in source.batches():
        for documents in batch:
            checksum.update(documents.texts.offsets.tobytes())
            checksum.update(documents.texts.data.data)
    return checksum.hexdigest()
