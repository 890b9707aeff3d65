"""The small file that says what a stored index holds. Writing it is what commits a build."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from selfrep_sa.corpus.documents import Role
from selfrep_sa.corpus.folders import INDEX_MANIFEST
from selfrep_sa.errors import InputError
from selfrep_sa.index.checksums import checksum_of_value
from selfrep_sa.outputs import write_json

FORMAT = 1
WORK_FOLDER = ".building"
REBUILD = "restore it from a copy, or run `selfrep index` again with --force"


@dataclass(frozen=True)
class StoredFile:
    file: str
    bytes: int
    checksum: str


@dataclass(frozen=True)
class StoredShard(StoredFile):
    role: Role
    documents: int
    tokens: int


@dataclass(frozen=True)
class StoredSource:
    """A fingerprint. `paths` are relative to the index, and empty for what came from memory or a pipe."""

    name: str
    paths: list[str]
    settings: dict[str, Any]
    bytes: int
    checksum: str
    stamp: str


@dataclass(frozen=True)
class Manifest:
    tokenizer: str
    tokenizer_revision: str
    tokenizer_file: StoredFile | None
    sources: list[StoredSource]
    shards: list[StoredShard]
    blank_documents: dict[Role, int]

    @property
    def files(self) -> list[StoredFile]:
        return [*self.shards, *([self.tokenizer_file] if self.tokenizer_file else [])]

    def write(self, folder: Path) -> None:
        content = {"format": FORMAT, **asdict(self)}
        write_json(folder / INDEX_MANIFEST, content | {"checksum": checksum_of_value(content)})

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        path = folder / INDEX_MANIFEST
        if not path.is_file():
            if is_index(folder):
                raise InputError(
                    f"the build of {folder} has not finished; run the same `selfrep index` to resume it"
                )
            raise InputError(
                f"{folder} is not an index: it has no {INDEX_MANIFEST}; build one with `selfrep index`"
            )
        try:
            content = dict(json.loads(path.read_bytes()))
            if content["format"] > FORMAT:
                raise InputError(
                    f"{path} has format {content['format']}, from a later selfrep; upgrade to open it"
                )
            if content.pop("checksum") != checksum_of_value(content):
                raise ValueError("its checksum is wrong")
            tokenizer_file = content["tokenizer_file"]
            return cls(
                content["tokenizer"],
                content["tokenizer_revision"],
                tokenizer_file and StoredFile(**tokenizer_file),
                [StoredSource(**source) for source in content["sources"]],
                [StoredShard(**shard) for shard in content["shards"]],
                content["blank_documents"],
            )
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"{path} is damaged ({error}); {REBUILD}") from error


def is_index(folder: Path) -> bool:
    """Whether the folder is a stored index, finished or not."""
    return folder.is_dir() and ((folder / INDEX_MANIFEST).exists() or (folder / WORK_FOLDER).exists())
