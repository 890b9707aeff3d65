"""Building a stored index, or adding files to one."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from selfrep_sa.base import progress
from selfrep_sa.base.arrays import budget_slices, offsets_of
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.fingerprints import checksum_of_file, checksum_of_value, stamp_of
from selfrep_sa.base.safe_output import atomic, write_json
from selfrep_sa.base.threads import run_tasks
from selfrep_sa.corpus.locations.files import File, uncompressed
from selfrep_sa.corpus.locations.folders import INDEX_MANIFEST
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.sources import Corpus, Source, open_sources
from selfrep_sa.index.build import folder as build_folder
from selfrep_sa.index.build.changed_sources import fingerprints, not_yet_indexed
from selfrep_sa.index.build.memory_budget import shard_tokens_within, threads_within
from selfrep_sa.index.build.task import PART_BYTES_PER_TOKEN, BuildTask, Receipt
from selfrep_sa.index.store import integrity
from selfrep_sa.index.store.manifest import FORMAT, WORK_FOLDER, Manifest, StoredFile, StoredSource
from selfrep_sa.index.store.opening import IndexInfo, info, is_outdated, stored_tokenizer
from selfrep_sa.index.store.shard_file import new_shard_name, open_shard, store_shard
from selfrep_sa.index.store.upgrade import recut
from selfrep_sa.text.tokenizers.by_name import tokenizer_named
from selfrep_sa.text.tokenizers.rules import Tokenizer

_MAX_LANES = 8  # each lane reads all of its files, so more of them gain little


def build_index(
    corpus: Corpus,
    output: str | os.PathLike[str],
    *,
    tokenizer: str | None = None,
    shard_tokens: int | None = None,
    memory: str | int | None = None,
    executor: Executor | None = None,
    force: bool = False,
    **reading: Unpack[ReadOptions],
) -> IndexInfo:
    """Build a stored index, resume an unfinished build, or add files to an index.

    Files that the index already holds are skipped. An index of an earlier format is upgraded in place; to do
    only that, give the index itself as `corpus`.

    Args:
        corpus: Files, folders or data in memory.
        output: The folder of the index.
        tokenizer: `words` (the default), `paper` or `hf:NAME`.
        shard_tokens: The most tokens in one shard.
        memory: The most memory for each task, such as "8G". The default is half of what is free.
        executor: Runs the tasks, for example on a Dask cluster. The default is this process.
        force: Replace an existing index, once the new one is whole.
        **reading: How to read the files.

    Returns:
        What the index now holds.

    Raises:
        InputError: If the corpus cannot be read, if a file has changed since it was indexed, or if `output`
            holds other files or another build.

    Example:
        >>> selfrep_sa.build_index("data/train.jsonl", "train.index").documents
        172
    """
    folder = Path(output)
    sources = [] if _is_the_index(corpus, folder) and not force else open_sources(corpus, reading)
    size = shard_tokens_within(memory, shard_tokens)
    with build_folder.claim(folder, force=force):
        manifest, chosen = _starting_point(folder, tokenizer, force)
        described = fingerprints(
            sources, folder, manifest.sources, executor if all(map(_workers_can_read, sources)) else None
        )
        new = not_yet_indexed(described, manifest.sources, folder)
        if len(new) < len(sources):
            progress.notes.info(
                f"{len(sources) - len(new):,} of {len(sources):,} files are in {folder} already, and stay as "
                "they are; --force builds it anew."
            )
        manifest = _upgrade(folder, manifest, chosen)
        if new:
            sources, described = [sources[k] for k in new], [described[k] for k in new]
            size = _settle_shard_size(folder, size, by_default=memory is None and shard_tokens is None)
            executor = executor if all(map(_workers_can_read, sources)) else None
            tasks = _plan(
                folder,
                len(manifest.sources),
                sources,
                described,
                chosen,
                size,
                threads_within(memory),
                executor is not None,
            )
            manifest = _commit(folder, manifest, chosen, sources, described, _run(tasks, sources, executor))
        build_folder.sweep(folder, manifest)
    return info(folder)


def _workers_can_read(source: Source) -> bool:
    """Data in memory, a pipe and the temporary copy of a remote file exist only on this machine."""
    return all(
        isinstance(part.origin, File) and part.origin.paths and not part.origin.url for part in source.parts
    )


def _is_the_index(corpus: Corpus, folder: Path) -> bool:
    """Whether the only thing to index is the finished index itself, which asks for its upgrade."""
    given: Any = corpus[0] if isinstance(corpus, list) and len(corpus) == 1 else corpus
    return (
        isinstance(given, str | os.PathLike)
        and Path(given).resolve() == folder.resolve()
        and (folder / INDEX_MANIFEST).exists()
    )


def _upgrade(folder: Path, manifest: Manifest, tokenizer: Tokenizer) -> Manifest:
    """Bring an earlier release's index to today's format and tokenizer, from the text that it holds."""
    if not manifest.shards or (manifest.format == FORMAT and not is_outdated(manifest)):
        return manifest
    shards = list(manifest.shards)
    with progress.task(f"Upgrading {folder}", len(shards)) as advance:
        for number, stored in enumerate(shards if is_outdated(manifest) else []):
            old = open_shard(folder / stored.file, stored.role)
            if (new := recut(old, tokenizer)) is not old:
                name = new_shard_name(old.catalog.origin(0).source, number, stored.role)
                shards[number] = store_shard(new, folder / name)
            advance(1)
    manifest = replace(manifest, format=FORMAT, tokenizer_revision=tokenizer.revision, shards=shards)
    build_folder.commit(folder, manifest)
    progress.notes.info(f"{folder} is upgraded to format {FORMAT}.")
    return manifest


def _starting_point(folder: Path, name: str | None, force: bool) -> tuple[Manifest, Tokenizer]:
    """The index to add to, which may be an empty one."""
    if force or not (folder / INDEX_MANIFEST).exists():
        tokenizer = tokenizer_named(name or "words")
        return Manifest(tokenizer.name, tokenizer.revision, None, [], [], {}), tokenizer
    manifest = Manifest.read(folder)
    integrity.require_sound(folder, manifest.files)
    if name not in (None, manifest.tokenizer):
        raise InputError(
            f"{folder} was built with the tokenizer {manifest.tokenizer}, not {name}; "
            "pass --force to build it anew, or choose another output"
        )
    return manifest, stored_tokenizer(folder, manifest)


def _settle_shard_size(folder: Path, size: int, *, by_default: bool) -> int:
    """The default follows the free memory; an unfinished build keeps its own, or it could not resume."""
    path = folder / WORK_FOLDER / "settings.json"
    if by_default:
        with suppress(OSError, ValueError, KeyError, TypeError):
            earlier = json.loads(path.read_bytes())
            size = int(earlier["shard_tokens"]) if earlier["by_default"] else size
    path.parent.mkdir(exist_ok=True)
    write_json(path, {"shard_tokens": size, "by_default": by_default})
    return size


def _plan(
    folder: Path,
    first_number: int,
    sources: Sequence[Source],
    described: Sequence[StoredSource],
    tokenizer: Tokenizer,
    shard_tokens: int,
    threads: int,
    spread: bool,
) -> list[list[BuildTask]]:
    """Small files share a task. On an executor, a large one is shared among several."""
    part_bytes = shard_tokens * PART_BYTES_PER_TOKEN
    offsets = offsets_of(np.array([found.bytes for found in described], np.int64))
    numbered = list(enumerate(sources, first_number))
    groups = []
    for group in budget_slices(offsets, part_bytes):
        inputs = [(found.name, found.checksum, found.settings) for found in described[group]]
        key = checksum_of_value(
            [inputs, first_number + group.start, tokenizer.name, tokenizer.revision, shard_tokens]
        )
        parts = int(offsets[group.stop] - offsets[group.start]) // part_bytes + 1
        lanes = min(parts, _MAX_LANES) if spread else 1
        shared = folder.absolute(), key, tuple(numbered[group]), tokenizer, shard_tokens
        groups.append([BuildTask(*shared, threads, lane, lanes) for lane in range(lanes)])
    _tell_of_earlier_work(folder, {tasks[0].key for tasks in groups})
    return groups


def _tell_of_earlier_work(folder: Path, keys: set[str]) -> None:
    usable = [path.name.split("-")[0] in keys for path in (folder / WORK_FOLDER).glob("[!.]*-part-*.json")]
    if any(usable):
        progress.notes.info(f"Resuming the build of {folder}: {sum(usable):,} parts are done.")
    if not all(usable):
        progress.notes.info(
            "The inputs or settings have changed since the unfinished build; its stale parts go."
        )


def _run(groups: list[list[BuildTask]], sources: Sequence[Source], executor: Executor | None) -> Receipt:
    tasks = [task for lanes in groups for task in lanes]
    if executor:
        with progress.task("Indexing", len(tasks)) as advance:
            receipts = iter(run_tasks(BuildTask.run, tasks, executor, advance))
    else:
        plain = all(source.paths and uncompressed(source.name) == Path(source.name) for source in sources)
        with progress.task("Indexing", sum(source.size for source in sources) if plain else None) as advance:
            receipts = iter([task.run(advance) for task in tasks])
    whole = Receipt()
    for lanes in groups:
        group = Receipt()
        for _ in lanes:
            group.add(next(receipts))
        group.shards.sort(key=itemgetter(0))
        whole.add(group)
    return whole


def _commit(
    folder: Path,
    manifest: Manifest,
    tokenizer: Tokenizer,
    sources: Sequence[Source],
    described: Sequence[StoredSource],
    built: Receipt,
) -> Manifest:
    for source, found in zip(sources, described, strict=True):
        if stamp_of(source.paths) != found.stamp:
            for receipt in (folder / WORK_FOLDER).glob("*.json"):
                receipt.unlink()
            raise InputError(f"{source.name} changed while it was being indexed; run the command again")
    if not manifest.shards and not built.shards:
        raise InputError(f"there is no text to index in {', '.join(source.name for source in sources[:3])}")
    numbered = enumerate(described, len(manifest.sources))
    manifest = replace(
        manifest,
        tokenizer_file=manifest.tokenizer_file or _store_tokenizer(folder, tokenizer),
        sources=[*manifest.sources, *(replace(source, read=built.read[str(k)]) for k, source in numbered)],
        shards=[*manifest.shards, *(shard for _, shard in built.shards)],
        blank_documents=dict(Counter(manifest.blank_documents) + built.blanks),
    )
    integrity.remember(folder, integrity.remembered(folder) | built.seals)
    build_folder.commit(folder, manifest)
    return manifest


def _store_tokenizer(folder: Path, tokenizer: Tokenizer) -> StoredFile | None:
    if not tokenizer.definition:
        return None
    path = folder / f"tokenizer-{tokenizer.revision}.json"
    with atomic(path) as temporary:
        temporary.write_text(tokenizer.definition, encoding="utf-8")
    return StoredFile(path.name, path.stat().st_size, checksum_of_file(path))
