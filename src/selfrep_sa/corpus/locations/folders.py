"""The files that a path stands for: a file, a folder, a glob, a zip archive or a URL."""

from __future__ import annotations

import glob
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from statistics import median_high

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.progress import notes
from selfrep_sa.corpus.locations.files import ROLE_SUFFIXES, TABLE_SUFFIXES, File, given_format, suffix_of
from selfrep_sa.corpus.locations.remote import RemoteFolder, as_url
from selfrep_sa.corpus.locations.splits import HELD_OUT, choose_split, is_split_name, split_of
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.streams import Stream
from selfrep_sa.corpus.what_was_read import listed

INDEX_MANIFEST = "selfrep-index.json"

_TEXT_SUFFIXES = ("", ".txt", ".text", ".md", ".story", ".summary", ".hypo", ".hyp", ".out", ".dec", ".ref")
_ABOUT_THE_DATA = re.compile(
    r"(readme|licen[cs]e)(\.\w+)?|dataset_(infos?|dict)\.json|_success|removed\.jsonl|cleanup-report\.\w+",
    re.IGNORECASE,
)
_FEWEST_TITLED = 4
_NUMBER = re.compile("([0-9]+)")
_GLOB = re.compile(r"[*?[]")
_IN_ZIP = re.compile(r"(.+?\.zip)(?:/(.*))?", re.IGNORECASE)


def find_files(name: str, reading: ReadOptions, held_out: bool = False) -> list[File]:
    """The files to read for a name, in natural order. "-" is standard input.

    With `held_out`, these are instead the validation and test files that would be left out.
    """
    if name == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError('"-" reads standard input, but nothing is piped in; name a file instead')
        return [] if held_out else [File("stdin", None)]
    folder = _folder_named(name)
    if not folder.is_one_file:
        return folder.files(reading, held_out)
    if held_out:
        return []
    (member,) = folder.members
    folder.fetch([member])
    file = File(
        folder.name, folder.path / member, member, url=folder.url_of(member), split=split_of(member, False)
    )
    return [
        replace(file, path=folder.path, members=(member,))
        if given_format(name, reading) == "document"
        else file
    ]


def is_about_the_data(name: str) -> bool:
    """Whether a file of this name describes a dataset, as its card does, and is no part of it."""
    return bool(_ABOUT_THE_DATA.fullmatch(name))


def _folder_named(name: str) -> _Folder:
    path = Path(name).expanduser().absolute()
    exists = bool(name) and os.path.exists(path)
    url = None if exists else as_url(name)
    archive = None if "::" in name else _IN_ZIP.fullmatch(url or name)
    if archive and (url or os.path.isfile(Path(archive[1]).expanduser())):
        return _zip_folder(archive[1], archive[2] or "")
    if url:
        remote = RemoteFolder(url, url)
        return _Folder(url, remote.url, remote.local, remote.members, remote.is_one_file, remote)
    if exists and path.is_dir():
        return _Folder(name, name, path, list(_walk(path, "")))
    if exists:
        return _Folder(name, name, path.parent, [path.name], is_one_file=True)
    if (magic := _GLOB.search(name)) and (folder := _glob_folder(name, magic.start())).members:
        return folder
    hint = " (to pass texts from Python, put them in a list)" if name.count(" ") > 2 else ""
    raise InputError(f"{name[:300]}: no such file or folder{hint}")


def _zip_folder(archive: str, inside: str) -> _Folder:
    remote = RemoteFolder(archive, archive) if as_url(archive) else None
    if remote:
        remote.fetch(remote.members)
    local = remote.local / remote.members[0] if remote else Path(archive).expanduser().absolute()
    name = f"{archive}/{inside}".rstrip("/")
    unpacked = RemoteFolder(name, f"zip://{inside}::{local}", (local.stem, local.stat().st_mtime_ns))
    below = unpacked.url.removeprefix("zip://")
    unpacked.url = f"{archive if remote else local}/{below}".rstrip("/")
    root = f"{archive}/{below}".rstrip("/")
    return _Folder(name, root, unpacked.local, unpacked.members, unpacked.is_one_file, unpacked)


def _glob_folder(pattern: str, first_magic: int) -> _Folder:
    root = pattern[: pattern.rfind("/", 0, first_magic) + 1]
    path = Path(root).expanduser().absolute()
    members: list[str] = []
    for match in glob.iglob(pattern[len(root) :], root_dir=path, recursive=True):
        members += _walk(path / match, f"{match.rstrip('/')}/") if (path / match).is_dir() else [match]
    return _Folder(pattern, root, path, list(dict.fromkeys(members)))


@dataclass(frozen=True)
class _Folder:
    """The files that a name stands for, as paths from a folder."""

    name: str
    root: str
    """The folder, as the user would write it."""
    path: Path
    members: list[str]
    is_one_file: bool = False
    remote: RemoteFolder | None = None

    def fetch(self, members: list[str]) -> None:
        if self.remote:
            self.remote.fetch(members)

    def url_of(self, member: str) -> str | None:
        return f"{self.remote.url}/{member}".rstrip("/") if self.remote else None

    def files(self, reading: ReadOptions, held_out: bool) -> list[File]:
        members, left_out = self._readable(reading)
        splits = choose_split(self.name, [*map(_split_name(members), members)], reading)
        chosen = {member: split for member, (split, read) in zip(members, splits, strict=True) if read}
        others = {
            member: split for member, (split, _) in zip(members, splits, strict=True) if member not in chosen
        }
        if held_out:
            chosen, left_out = {member: split for member, split in others.items() if split in HELD_OUT}, []
        elif others:
            left_out.append(
                f"{'other files' if reading.get('split') else 'validation and test data'} ({listed(others)})"
            )
            notes.warning(
                f"{self.name}: left out {left_out[-1]}; --split chooses, and --split all reads all."
            )
        self.fetch([*chosen, *(member for member in self.members if is_about_the_data(member))])
        folder = self.path.resolve().name or "data"
        file = File(self.name, self.path, folder, given=self.name, left_out=tuple(left_out))
        if chosen and self._is_a_document_each(members, reading):
            split = next(iter(chosen.values())) if len(set(chosen.values())) == 1 else None
            return [replace(file, members=tuple(chosen), split=split, url=self.url_of(""))]
        return [
            replace(
                file,
                name=f"{self.root}/{member}" if self.remote else str(PurePath(self.root, member)),
                path=self.path / member,
                relative=f"{folder}/{member}",
                split=split,
                url=self.url_of(member),
            )
            for member, split in chosen.items()
        ]

    def _readable(self, reading: ReadOptions) -> tuple[list[str], list[str]]:
        """The files that hold data, and a phrase for those of unknown type."""
        members = sorted(filter(self._is_data, self.members), key=natural_order)
        known = {*_TEXT_SUFFIXES, *TABLE_SUFFIXES, *ROLE_SUFFIXES}
        skipped = [] if reading.get("format") else [name for name in members if suffix_of(name) not in known]
        if members and len(skipped) == len(members) and _GLOB.search(self.name):
            return members, []
        if len(skipped) == len(members):
            remedy = "say what they are, as in --format text" if members else "name another"
            raise InputError(f"{self.name} has no text, JSON, CSV, xlsx, Parquet or Arrow files; {remedy}")
        if not skipped:
            return members, []
        unknown = f"{len(skipped):,} files of unknown type, such as {skipped[0]}"
        notes.warning(f"{self.name}: skipped {unknown}.")
        return [name for name in members if suffix_of(name) in known], [unknown]

    def _is_data(self, member: str) -> bool:
        *folders, name = member.split("/")
        if _is_hidden(name) or any(map(_is_hidden, folders)) or is_about_the_data(name):
            return False
        of_saved_dataset = name == "state.json" or (name.startswith("cache-") and name.endswith(".arrow"))
        return not (of_saved_dataset and "/".join([*folders, "dataset_info.json"]) in self.members)

    def _is_a_document_each(self, members: list[str], reading: ReadOptions) -> bool:
        """Documents are many files of few lines; shards are few files of many lines."""
        if reading.get("format"):
            return reading.get("format") == "document"
        if len(members) < 2 or any(suffix_of(member) not in _TEXT_SUFFIXES for member in members):
            return False
        if any(is_split_name(member.rpartition("/")[2].partition(".")[0]) for member in members):
            return False
        sampled = members[:: len(members) // 20 + 1]
        self.fetch(sampled)
        heads = (Stream(f"{self.name}: {member}", self.path / member, reading).head for member in sampled)
        lines = [sum(1 for line in head.split(b"\n") if line.strip()) for head in heads]
        each = median_high(lines) <= min(len(members), 1000)
        if max(lines) > 1:
            unit, other = ("file", "text makes each line") if each else ("line", "document makes each file")
            notes.info(f"{self.name}: each {unit} is read as a document; --format {other} one.")
        return each


def _split_name(members: list[str]) -> Callable[[str], str]:
    """What to judge a file's split by. Among many text files, "blood-test.txt" is only a document's title."""
    titled = sum(
        suffix_of(name) in _TEXT_SUFFIXES and not split_of(name.rpartition("/")[2]) for name in members
    )
    return os.path.dirname if titled > max(len(members) / 2, _FEWEST_TITLED) else str


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__")) and name != ".."


def _walk(folder: Path, prefix: str, above: frozenset[Path] = frozenset()) -> Iterator[str]:
    if (folder / INDEX_MANIFEST).exists() or folder.resolve() in above:
        return
    if (folder / "state.json").is_file() and (folder / "dataset_info.json").is_file():
        yield from (prefix + name for name in _saved_dataset_files(folder / "state.json"))
        return
    for entry in os.scandir(folder):
        if _is_hidden(entry.name):
            continue
        if entry.is_dir():
            yield from _walk(Path(entry), f"{prefix}{entry.name}/", above | {folder.resolve()})
        else:
            yield prefix + entry.name


def _saved_dataset_files(state: Path) -> list[str]:
    """The shards of a Hugging Face `save_to_disk` folder, without the caches that gather beside them."""
    try:
        return [PurePath(file["filename"]).name for file in json.loads(state.read_bytes())["_data_files"]]
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"{state} does not list the dataset's files; name the .arrow files instead"
        ) from None


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key under which "step2" comes before "step10"."""
    return [int(part) if odd % 2 else part for odd, part in enumerate(_NUMBER.split(name))], name
