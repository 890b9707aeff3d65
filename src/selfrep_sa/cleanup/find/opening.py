"""Opening what a plan is made for: the index, the files behind it, and the test sets."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.fingerprints import stamp_of
from selfrep_sa.cleanup.planned_sources import Identity, identify, identify_index
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.rewriting.writing import check_rewritable
from selfrep_sa.corpus.sources import Corpus, Source, absolute_arguments, open_sources, split_role
from selfrep_sa.index.index import Index
from selfrep_sa.index.loading import Indexable, existing_index
from selfrep_sa.index.store.manifest import Manifest, StoredSource
from selfrep_sa.profiling.contamination import load_test_sets
from selfrep_sa.text.tokenizers.rules import WORDS


@dataclass(frozen=True, eq=False)
class OpenedCorpus:
    """The training data, indexed by words.

    Attributes:
        sources: Its files. For a stored index, one that is gone or has changed is None.
        undroppable: For each source whose format cannot lose a record, the reason.
        tests: The test sets that were given, and the corpus's own held-out splits.
        arguments, test_arguments: The absolute paths that would open the same again.
    """

    index: Index
    identities: list[Identity]
    sources: list[Source | None]
    undroppable: dict[int, str]
    tests: list[Index]
    arguments: tuple[str, ...]
    test_arguments: tuple[str, ...]

    @classmethod
    def of(
        cls,
        corpus: Indexable,
        test: Indexable | Iterable[Indexable] | None,
        reading: ReadOptions,
        memory: str | int | None,
        must_drop: bool,
    ) -> OpenedCorpus:
        tests = load_test_sets(corpus, None, reading)
        tests += [] if test is None else load_test_sets(corpus, test, reading)
        if index := existing_index(corpus):
            identities = identify_index(index)
            assert index.stored_at
            folder = index.stored_at[0]
            stored = Manifest.read(folder).sources
            paths = [_paths_of(source, folder) for source in stored]
            sources = [*map(_reopened, paths, stored, identities)]
            arguments = tuple(path for own in paths for path in own)
            return cls(
                index.retokenized(WORDS), identities, sources, {}, tests, arguments, absolute_arguments(test)
            )
        opened = open_sources(cast(Corpus, corpus), reading)
        identities = identify(opened)
        undroppable = check_rewritable(opened)
        if must_drop and undroppable:
            number, reason = min(undroppable.items())
            raise InputError(f"no record of {opened[number].name} can be dropped: {reason}")
        index = Index.of_sources(opened, WORDS, None, memory)
        if not index.documents:
            raise InputError(f"{index.name} has no text")
        return cls(
            index,
            identities,
            [*opened],
            undroppable,
            tests,
            absolute_arguments(corpus),
            absolute_arguments(test),
        )

    @property
    def name(self) -> str:
        more = len(self.identities) - 1
        return self.identities[0][0] + f" and {more:,} more" * (more > 0)


def _paths_of(source: StoredSource, folder: Path) -> list[str]:
    """Where a source of a stored index lies, with its role prefixes."""
    beside = [os.path.normpath(folder.resolve() / path) for path in source.paths]
    paths = beside if all(map(os.path.exists, beside)) else source.locations or beside
    roles = source.settings["roles"]
    return [f"{role}=" * bool(role) + path for role, path in zip(roles, paths, strict=False)]


def _reopened(paths: list[str], stored: StoredSource, identity: Identity) -> Source | None:
    """The source, if its files are still those that were indexed."""
    if not paths or not all(Path(split_role(path)[1]).exists() for path in paths):
        return None
    source, *others = open_sources([*map(Path, paths)], cast(ReadOptions, identity[2]))
    same = not others and (
        stamp_of(source.paths) == stored.stamp or identify([source])[0][1] == stored.checksum
    )
    return source if same else None
