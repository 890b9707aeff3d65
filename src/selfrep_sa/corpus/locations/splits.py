"""Recognising the training, validation and test splits of a dataset by their names, and choosing one."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.options import ALL_SPLITS, ReadOptions

TRAIN = "train"
HELD_OUT = ("validation", "test")

_SPLITS = {
    **dict.fromkeys(("train", "training", "trainset"), TRAIN),
    **dict.fromkeys(("validation", "valid", "val", "valset", "dev", "devset", "eval"), "validation"),
    **dict.fromkeys(("test", "testset", "devtest"), "test"),
}
_HAS_SPLIT_NAME = re.compile("|".join(_SPLITS))
_AMBIGUOUS = ("valid", "val", "dev", "eval")
"""These are ordinary words too, so they name a split only beside a training split."""


def is_split_name(name: str) -> bool:
    return name.lower() in _SPLITS


def split_of(name: str, beside_training: bool = True) -> str | None:
    """The split that a relative path names: by the file's name, or else by the nearest folder's."""
    if not _HAS_SPLIT_NAME.search(name.lower()):  # The rest is slow, and a folder may have a million files.
        return None
    for part in reversed(PurePosixPath(name).parts):
        words = [word for word in _words(part) if beside_training or word not in _AMBIGUOUS]
        if splits := {_SPLITS[word] for word in words if word in _SPLITS}:
            return splits.pop() if len(splits) == 1 else None
    return None


def choose_split(corpus: str, names: Sequence[str], reading: ReadOptions) -> list[tuple[str | None, bool]]:
    """For each file or split of a corpus, the split that it belongs to and whether it is to be read.

    Without the option `split`, all is read but the validation and test splits, unless there is nothing else.

    Raises:
        InputError: If the split that is asked for is not there, or if only the user can choose.
    """
    splits = [split_of(name) for name in names]
    if TRAIN not in splits:
        splits = [split_of(name, beside_training=False) for name in names]
    present = ", ".join(dict.fromkeys(filter(None, splits)))
    wanted = reading.get("split")
    if wanted == ALL_SPLITS:
        return [(split, True) for split in splits]
    if wanted:
        usual = _SPLITS.get(wanted.lower())
        chosen = [split_of(name) == usual if usual else _has_words(name, wanted) for name in names]
        if any(chosen):
            return [
                (usual or wanted if read else split, read) for split, read in zip(splits, chosen, strict=True)
            ]
        if not reading.get("fields_optional"):
            remedy = f"its splits are {present}" if present else "it names no splits, so leave --split out"
            raise InputError(f"{corpus} has no split {wanted!r}; {remedy}")
    if set(splits) == set(HELD_OUT):
        raise InputError(f"{corpus} has the splits {present}; choose with --split test, or pass --split all")
    return [(split, split not in HELD_OUT or len(set(splits)) == 1) for split in splits]


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _has_words(name: str, wanted: str) -> bool:
    return bool(re.search(rf"(?<![^\W_]){re.escape(wanted)}(?![^\W_])", name, re.IGNORECASE))
