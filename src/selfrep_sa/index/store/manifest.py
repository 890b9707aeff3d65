"""The small file that says what a stored index holds. Writing it is what commits a build."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.safe_output import write_json
from selfrep_sa.base.versioned_json import sealed, unsealed
from selfrep_sa.corpus.documents import Role
from selfrep_sa.corpus.locations.folders import INDEX_MANIFEST
from selfrep_sa.corpus.what_was_read import WhatWasRead

FORMAT = 2
WORK_FOLDER = ".building"
REBUILD = "restore it from a copy, or run `selfrep index` again with --force"
_FORMAT_1 = (
    "Files that selfrep 0.1.0 indexed lack their metadata, their turns and the fields that it did not read; "
    "`selfrep index FILES -o INDEX --force` reads them again."
)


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
    """What the index remembers of a file, a pair of parallel files or a folder of documents."""

    name: str
    paths: list[str]
    """Relative to the index. Data from memory or from a pipe has none."""
    settings: dict[str, Any]
    bytes: int
    checksum: str
    stamp: str
    locations: list[str] = field(default_factory=list)
    """The same paths, absolute."""
    read: dict[str, Any] | None = None
    """The fields of its `WhatWasRead`. Format 1 did not record them."""


@dataclass(frozen=True)
class Manifest:
    tokenizer: str
    tokenizer_revision: str
    tokenizer_file: StoredFile | None
    sources: list[StoredSource]
    shards: list[StoredShard]
    blank_documents: dict[Role, int]
    format: int = FORMAT

    @property
    def files(self) -> list[StoredFile]:
        return [*self.shards, *([self.tokenizer_file] if self.tokenizer_file else [])]

    @property
    def what_was_read(self) -> WhatWasRead:
        return WhatWasRead.merged(
            WhatWasRead.from_dict(source.read)
            if source.read
            else WhatWasRead((source.name,), warnings=(_FORMAT_1,))
            for source in self.sources
        )

    def write(self, folder: Path) -> None:
        write_json(folder / INDEX_MANIFEST, sealed(self.format, asdict(self)))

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
        with unsealed(path, FORMAT, REBUILD) as content:
            tokenizer_file = content["tokenizer_file"]
            return cls(
                content["tokenizer"],
                content["tokenizer_revision"],
                tokenizer_file and StoredFile(**tokenizer_file),
                [StoredSource(**source) for source in content["sources"]],
                [StoredShard(**shard) for shard in content["shards"]],
                content["blank_documents"],
                content["format"],
            )


def is_index(folder: Path) -> bool:
    """Whether the folder is a stored index, finished or not."""
    return folder.is_dir() and ((folder / INDEX_MANIFEST).exists() or (folder / WORK_FOLDER).exists())
