"""Bringing the sizes that a Hugging Face dataset states about itself up to date.

`load_dataset` refuses a dataset whose card gives other sizes than its files have, and `Dataset.map` would
answer from the original's cache if the fingerprint stayed the same.
"""

import json
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from selfrep_sa.base.fingerprints import checksum_of_file, checksum_of_value

NOTES = _STATE, _INFO, *_CARDS = "state.json", "dataset_info.json", "README.md", "dataset_infos.json"
"""The files that may need an edit."""

_FRONT_MATTER = re.compile(r"\A\ufeff?\s*---[ \t]*\r?\n(.*?)^---", re.DOTALL | re.MULTILINE)
_SPLIT_NAMES = {"validation": "validation|valid|dev|val", "test": "test|testing|eval|evaluation"}


class Shrinkage(NamedTuple):
    """What one file lost: records, bytes of data once it is loaded, and bytes on disk."""

    records: int
    data_bytes: int
    file_bytes: int


Losses = Mapping[PurePosixPath, Shrinkage]


def refresh_dataset_notes(folder: Path, losses: Losses) -> None:
    """Edit the notes in `folder`, a cleaned copy. `losses` has each changed file by its path from there."""
    for parent in dict.fromkeys(parent for path in losses for parent in path.parents):
        below = {path.relative_to(parent): loss for path, loss in losses.items() if parent in path.parents}
        here = folder / parent
        if (here / _STATE).is_file() and (here / _INFO).is_file():
            _refresh_saved_dataset(here, below)
        for name in _CARDS:
            if (here / name).is_file():
                _refresh_sizes(here / name, below)


def _refresh_saved_dataset(folder: Path, losses: Losses) -> None:
    state, info = (json.loads((folder / name).read_bytes()) for name in (_STATE, _INFO))
    checksums = [checksum_of_file(folder / path) for path in sorted(losses)]
    state["_fingerprint"] = checksum_of_value([state.get("_fingerprint"), checksums])[:16]
    (folder / _STATE).write_text(json.dumps(state, indent=2), encoding="utf-8")
    split = (info.get("splits") or {}).get(state.get("_split") or folder.name)
    if split:
        lost = _total(losses)
        split.pop("shard_lengths", None)  # Those of the cache that the dataset was first loaded into.
        for notes, key, amount in (
            (split, "num_examples", lost.records),
            (split, "num_bytes", lost.data_bytes),
            (info, "dataset_size", lost.data_bytes),
            (info, "size_in_bytes", lost.data_bytes),
        ):
            if notes.get(key):
                notes[key] = max(notes[key] - amount, 0)
        (folder / _INFO).write_text(json.dumps(info, indent=2), encoding="utf-8")


def _refresh_sizes(path: Path, losses: Losses) -> None:
    """Change only the numbers, in a card's YAML header or in the JSON file that older datasets have."""
    text = path.read_bytes().decode(errors="surrogateescape")
    header = re.match(r"(.*)", text, re.DOTALL) if path.suffix == ".json" else _FRONT_MATTER.match(text)
    if not header or "num_examples" not in header[1]:
        return
    import yaml

    try:
        top = _mapping(yaml.compose(header[1], yaml.BaseLoader))
    except yaml.YAMLError:  # Nothing else can load it either.
        return
    infos = top if path.suffix == ".json" else _by_config(top.get("dataset_info"))
    configs = _by_config(top.get("configs"))
    numbers = [
        number
        for name, info in infos.items()
        for number in _stale_numbers(_mapping(info), _mapping(configs.get(name)), name, list(infos), losses)
    ]
    for node, amount in sorted(numbers, key=lambda number: -number[0].start_mark.index):
        start, end = (header.start(1) + mark.index for mark in (node.start_mark, node.end_mark))
        text = f"{text[:start]}{max(int(float(node.value)) - amount, 0)}{text[end:]}"
    path.write_bytes(text.encode(errors="surrogateescape"))


def _stale_numbers(
    info: dict[str, Any], config: dict[str, Any], name: str, names: list[str], losses: Losses
) -> Iterator[tuple[Any, int]]:
    """Each number of one configuration that has changed, and by how much it has fallen."""
    splits = info.get("splits")
    listed = _mapping(splits).values() or _items(splits)
    if not config and len(names) > 1:
        losses = {path: loss for path, loss in losses.items() if name in path.parts}
    fallen: list[tuple[Any, int]] = []
    counted: dict[PurePosixPath, Shrinkage] = {}
    for split in map(_mapping, listed):
        own = {path: loss for path, loss in losses.items() if _is_of_split(path, split["name"].value, config)}
        counted |= own
        fallen += (
            (split.get("num_examples"), _total(own).records),
            (split.get("num_bytes"), _total(own).data_bytes),
        )
    lost = _total(counted)
    fallen += (info.get("dataset_size"), lost.data_bytes), (info.get("download_size"), lost.file_bytes)
    fallen.append((info.get("size_in_bytes"), lost.data_bytes + lost.file_bytes))
    return ((node, amount) for node, amount in fallen if amount and node and node.value[:1].isdigit())


def _is_of_split(path: PurePosixPath, split: str, config: dict[str, Any]) -> bool:
    """By the configuration's `data_files`, or else by the split's name in the path, as `datasets` decides."""
    base = PurePosixPath(config["data_dir"].value if "data_dir" in config else "")
    if not path.is_relative_to(base):
        return False
    relative, files = str(path.relative_to(base)), config.get("data_files")
    if files is None:
        named = [name for name, words in _SPLIT_NAMES.items() if _has_word(relative, words)]
        if split == "train" and not named:
            return not re.search(r"^data/(?!train-)\w+-\d{5}-of-", relative)
        return split in named or _has_word(relative, re.escape(split))
    patterns = _items(_mapping(files).get(split)) if _mapping(files) else []
    for entry in [] if _mapping(files) else _items(files):
        listed = _mapping(entry)
        if (listed["split"].value if listed else "train") == split:
            patterns += _items(listed.get("path", entry))
    return any(_matches(relative, pattern.value) for pattern in patterns)


def _matches(path: str, pattern: str) -> bool:
    pattern = pattern.removeprefix("./")
    if "**" in pattern:
        return fnmatch(path, pattern.replace("**/", "*"))
    return fnmatch(path, pattern) and path.count("/") == pattern.count("/")


def _has_word(path: str, words: str) -> bool:
    return bool(re.search(rf"(^|[-._ /0-9])({words})[-._ /0-9]", path))


def _total(losses: Losses) -> Shrinkage:
    return Shrinkage(*map(sum, zip((0, 0, 0), *losses.values(), strict=True)))


def _by_config(node: Any) -> dict[str, Any]:
    return {getattr(_mapping(item).get("config_name"), "value", "default"): item for item in _items(node)}


def _mapping(node: Any) -> dict[str, Any]:
    """The members of a YAML node by their keys; none if it is not a mapping."""
    return {key.value: value for key, value in node.value} if node and node.id == "mapping" else {}


def _items(node: Any) -> list[Any]:
    """The items of a YAML node. Where a list is allowed, one item may stand by itself."""
    return [] if node is None else list(node.value) if node.id == "sequence" else [node]
