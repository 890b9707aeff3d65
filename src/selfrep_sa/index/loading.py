"""Whatever a user gives as a corpus, as indexes: stored ones are opened, and the rest is indexed."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias, cast

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.progress import notes
from selfrep_sa.corpus.documents import ROLES, Role
from selfrep_sa.corpus.layouts.turns import holds_turns
from selfrep_sa.corpus.locations.files import ROLE_SUFFIXES, suffix_of
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.sources import Corpus, open_sources, split_role
from selfrep_sa.index.index import Index
from selfrep_sa.index.store.manifest import is_index
from selfrep_sa.text.tokenizers.rules import WORDS

Indexable: TypeAlias = Corpus | Index
"""Files, folders, data in memory, the path of a stored index, or an open `Index`."""


def existing_index(corpus: object) -> Index | None:
    """The index that `corpus` is or names, if any."""
    if isinstance(corpus, list | tuple) and len(corpus) == 1 and isinstance(corpus[0], Index | os.PathLike):
        corpus = corpus[0]
    if isinstance(corpus, str | os.PathLike):
        folder = Path(corpus).expanduser()
        if not (os.path.isdir(folder) and is_index(folder)):  # noqa: PTH112
            return None
        corpus = Index.open(folder)
        notes.info(f"{folder} is a stored index. {corpus.read}")
    return corpus if isinstance(corpus, Index) else None


def load_corpora(
    corpora: Indexable | Iterable[Indexable] | None, reading: ReadOptions, *, searched: Sequence[Role] = ROLES
) -> list[Index]:
    """An index of words for each corpus. Parallel files are one corpus, and so is a folder."""
    return [load_corpus(corpus, reading, searched=searched) for corpus in _separate(corpora)]


def load_corpus(
    corpus: Indexable,
    reading: ReadOptions,
    *,
    memory: str | int | None = None,
    searched: Sequence[Role] = ROLES,
) -> Index:
    """One index of words for all that is given. A stored one is opened; files are indexed in `memory`."""
    index = existing_index(corpus)
    if index is None:
        name = os.fspath(corpus) if isinstance(corpus, str | os.PathLike) else None
        index = Index.of_sources(open_sources(cast(Corpus, corpus), reading), WORDS, name, memory, searched)
        if not index.documents:
            raise InputError(f"{index.name} has no text")
    if index.tokenizer.name.startswith("hf:"):
        raise InputError(
            f"{index.name} has the tokenizer {index.tokenizer.name}, whose ids change with case and "
            "spacing, so phrases cannot be traced in it; index the corpus with the default, words"
        )
    if index.tokenizer != WORDS:
        notes.info(f"{index.name} has the tokenizer {index.tokenizer.name}; cutting its text into words.")
    return index.retokenized(WORDS)


def several(items: Any) -> list[Any]:
    """`items` as a list of corpora. A list of texts, records or conversations is one corpus, not many."""
    if not isinstance(items, list | tuple) or not items:
        return [items]
    is_one = isinstance(items[0], str | dict | float | None) or holds_turns(items[0])
    return [items] if is_one else list(items)


def _separate(corpora: Any) -> list[Any]:
    if corpora is None or (isinstance(corpora, list | tuple) and not corpora):
        return []
    separate: list[Any] = []
    parallel: list[Path] = []
    for corpus in several(corpora):
        if not isinstance(corpus, os.PathLike):
            separate.append(corpus)
        elif split_role(os.fspath(corpus))[0] or suffix_of(os.fspath(corpus)) in ROLE_SUFFIXES:
            separate += [] if parallel else [parallel]
            parallel.append(Path(corpus))
        elif any(
            isinstance(other, os.PathLike) and Path(other).resolve() == Path(corpus).resolve()
            for other in separate
        ):
            raise InputError(f"{os.fspath(corpus)} is given twice, so every count would double; give it once")
        else:
            separate.append(corpus)
    return separate
