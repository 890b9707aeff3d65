"""The files that a path stands for."""

import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePath
from statistics import median_high

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.progress import notes
from selfrep_sa.corpus.files import ROLE_SUFFIXES, TABLE_SUFFIXES, File, given_format, suffix_of
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.streams import Stream

INDEX_MANIFEST = "selfrep-index.json"
SAVED_DATASET_FILES = ("state.json", "dataset_info.json", "dataset_dict.json")

_TEXT_SUFFIXES = ("", ".txt", ".text", ".md", ".story", ".summary", ".hypo", ".hyp", ".out", ".dec", ".ref")
_ABOUT_THE_DATA = re.compile(
    r"(readme|licen[cs]e)(\.\w+)?|dataset_(infos?|dict)\.json|_success", re.IGNORECASE
)


def find_files(name: str, reading: ReadOptions) -> list[File]:
    """A file, standard input for "-", or what a folder holds, in natural order."""
    if name == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError('"-" reads standard input, but nothing is piped in; name a file instead')
        return [File("stdin", None)]
    path = Path(name).expanduser().absolute()
    if not name or not os.path.exists(path):
        hint = " (to pass texts from Python, put them in a list)" if name.count(" ") > 2 else ""
        raise InputError(f"{name[:300]}: no such file or folder{hint}")
    if not path.is_dir():
        if given_format(name, reading) == "document":
            return [File(name, path.parent, path.name, (path.name,))]
        return [File(name, path, path.name)]
    members = _readable(name, sorted(_walk(path, ""), key=_natural), reading)
    folder = path.resolve().name or "data"
    if _is_a_document_each(name, path, members, reading):
        return [File(name, path, folder, tuple(members))]
    return [File(str(PurePath(name, member)), path / member, f"{folder}/{member}") for member in members]


def _walk(folder: Path, prefix: str, above: frozenset[Path] = frozenset()) -> Iterator[str]:
    if (folder / INDEX_MANIFEST).exists() or folder.resolve() in above:
        return
    if (folder / "state.json").is_file() and (folder / "dataset_info.json").is_file():
        yield from (prefix + name for name in _saved_dataset_files(folder / "state.json"))
        return
    for entry in os.scandir(folder):
        if entry.name.startswith((".", "~$", "__")) or _ABOUT_THE_DATA.fullmatch(entry.name):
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


def _readable(name: str, members: list[str], reading: ReadOptions) -> list[str]:
    known = {*_TEXT_SUFFIXES, *TABLE_SUFFIXES, *ROLE_SUFFIXES}
    skipped = (
        [] if reading.get("format") else [member for member in members if suffix_of(member) not in known]
    )
    if len(skipped) == len(members):
        remedy = "pass --format to say what its files are" if members else "name another"
        raise InputError(f"the folder {name} has no text, JSON, CSV, xlsx, Parquet or Arrow files; {remedy}")
    if skipped:
        notes.warning(f"{name}: skipped {len(skipped):,} files of unknown type, such as {skipped[0]}.")
    return sorted(set(members) - set(skipped), key=_natural) if skipped else members


def _is_a_document_each(name: str, folder: Path, members: list[str], reading: ReadOptions) -> bool:
    """Documents are many files of few lines; shards are few files of many lines."""
    if reading.get("format"):
        return reading.get("format") == "document"
    if len(members) < 2 or any(suffix_of(member) not in _TEXT_SUFFIXES for member in members):
        return False
    heads = (Stream(member, folder / member).head for member in members[:: len(members) // 20 + 1])
    lines = [sum(1 for line in head.split(b"\n") if line.strip()) for head in heads]
    each = median_high(lines) <= min(len(members), 1000)
    if max(lines) > 1:
        unit, other = ("file", "text makes each line") if each else ("line", "document makes each file")
        notes.info(f"{name}: each {unit} is read as a document; --format {other} one.")
    return each


def _natural(name: str) -> tuple[list[str | int], str]:
    return [int(part) if odd % 2 else part for odd, part in enumerate(re.split(r"([0-9]+)", name))], name
