"""Telling whether earlier work was done on the same data, with the same model and settings."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.fingerprints import fingerprint_of_texts

TRAINING_RECORD = "selfrep-finetune.json"


def model_fingerprint(name: str) -> str:
    """A hub model's name; for a folder, something that changes when the model in it does."""
    folder = Path(name)
    if not folder.is_dir():
        if folder.is_absolute() or name.startswith(".") or folder.exists():
            raise InputError(f"{name}: no such folder; name a model's folder, or a model on the hub")
        return name
    record = read_record(folder / TRAINING_RECORD)
    if record and not record.get("finished"):
        raise InputError(f"the fine-tuning in {name} is not finished; run its command again to resume it")
    if record:
        return fingerprint_of_texts([json.dumps(record["request"], sort_keys=True)])
    files = sorted(file for file in folder.iterdir() if file.is_file() and _belongs_to_model(file))
    return fingerprint_of_texts(
        f"{file.name} {file.stat().st_size} {file.stat().st_mtime_ns}" for file in files
    )


def read_record(path: Path) -> dict[str, Any]:
    """The record that an earlier run left at `path`; empty if there is none."""
    try:
        record = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
    return record if isinstance(record, dict) and isinstance(record.get("request"), dict) else {}


def other_request(path: Path, earlier: Mapping[str, Any], now: Mapping[str, Any]) -> InputError:
    changed = ", ".join(key for key in {**earlier, **now} if earlier.get(key) != now.get(key))
    return InputError(
        f"{path} comes from a run that differs in: {changed}. "
        "Choose another output, or pass --force to start again"
    )


def _belongs_to_model(file: Path) -> bool:
    return file.suffix in (".safetensors", ".bin", ".model") or file.name.endswith("config.json")
