"""Opening, describing and verifying a stored index."""

import os
from dataclasses import dataclass
from pathlib import Path

from selfrep_sa.corpus.documents import ROLES, Role
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.index.shard import Shard
from selfrep_sa.index.store.integrity import require_sound
from selfrep_sa.index.store.manifest import Manifest
from selfrep_sa.text.tokenizers.by_name import tokenizer_named
from selfrep_sa.text.tokenizers.rules import Tokenizer


@dataclass(frozen=True)
class RoleSize:
    role: Role
    documents: int
    blank_documents: int
    tokens: int


@dataclass(frozen=True)
class IndexInfo:
    """What a stored index holds.

    Attributes:
        path: The folder of the index.
        format: The number of its format.
        tokenizer: The name of its tokenizer.
        tokenizer_revision: The revision of that tokenizer.
        documents: The number of documents, in all roles.
        tokens: The number of tokens, in all roles.
        shards: The number of shards.
        bytes: The size of its files.
        roles: The documents, blank documents and tokens of each role.
        sources: The names of the files that it was built from.
        read: Which fields and split of those files it holds.
    """

    path: str
    format: int
    tokenizer: str
    tokenizer_revision: str
    documents: int
    tokens: int
    shards: int
    bytes: int
    roles: tuple[RoleSize, ...]
    sources: tuple[str, ...]
    read: WhatWasRead


def info(index: str | os.PathLike[str]) -> IndexInfo:
    """Describe a stored index without reading its arrays.

    Args:
        index: The folder of the index.

    Returns:
        Its sizes, tokenizer and sources.

    Raises:
        InputError: If the folder is not a finished index, or a file has been altered since it was checked.

    Example:
        >>> _ = selfrep_sa.build_index("data/train.jsonl", "train.index")
        >>> [size.role for size in selfrep_sa.info("train.index").roles]
        ['input', 'target']
    """
    return _describe(Path(index), read_all=False)


def verify(index: str | os.PathLike[str]) -> IndexInfo:
    """Read every file of a stored index, and compare it with its checksum.

    Args:
        index: The folder of the index.

    Returns:
        The same description as `info`.

    Raises:
        InputError: If a file is missing or damaged. The message names each such file.

    Example:
        >>> built = selfrep_sa.build_index("data/train.jsonl", "train.index")
        >>> selfrep_sa.verify("train.index") == built
        True
    """
    return _describe(Path(index), read_all=True)


def open_shards(folder: Path, manifest: Manifest) -> list[Shard]:
    """Map the shards. Those of an earlier tokenizer are first brought up to date, outside the index."""
    from selfrep_sa.index.store.shard_file import open_shard

    require_sound(folder, manifest.files)
    if is_outdated(manifest):
        from selfrep_sa.index.store.upgrade import upgraded_shards

        return upgraded_shards(folder, manifest.shards, stored_tokenizer(folder, manifest))
    return [open_shard(folder / shard.file, shard.role) for shard in manifest.shards]


def is_outdated(manifest: Manifest) -> bool:
    """Whether the index was cut by another revision of its tokenizer. A stored tokenizer never changes."""
    return (
        not manifest.tokenizer_file
        and tokenizer_named(manifest.tokenizer).revision != manifest.tokenizer_revision
    )


def stored_tokenizer(folder: Path, manifest: Manifest) -> Tokenizer:
    file = manifest.tokenizer_file
    return tokenizer_named(manifest.tokenizer, (folder / file.file).read_text("utf-8") if file else None)


def _describe(folder: Path, *, read_all: bool) -> IndexInfo:
    manifest = Manifest.read(folder)
    require_sound(folder, manifest.files, read_all=read_all)
    roles = [
        RoleSize(
            role,
            sum(shard.documents for shard in manifest.shards if shard.role == role),
            manifest.blank_documents.get(role, 0),
            sum(shard.tokens for shard in manifest.shards if shard.role == role),
        )
        for role in ROLES
    ]
    return IndexInfo(
        str(folder),
        manifest.format,
        manifest.tokenizer,
        manifest.tokenizer_revision,
        sum(role.documents for role in roles),
        sum(role.tokens for role in roles),
        len(manifest.shards),
        sum(file.bytes for file in manifest.files),
        tuple(role for role in roles if role.documents or role.blank_documents),
        tuple(source.name for source in manifest.sources),
        manifest.what_was_read,
    )
