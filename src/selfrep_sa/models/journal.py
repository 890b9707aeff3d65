"""The summaries of an unfinished run: a line of settings, then a line for each finished batch."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from selfrep_sa.models.run_records import other_request


class Journal:
    def __init__(self, path: Path, settings: dict[str, Any], *, force: bool):
        self.path = path
        self.summaries: dict[int, str] = {}
        entries, size = _whole_entries(path)
        if len(entries) > 1 and entries[0] == settings:
            for batch in entries[1:]:
                self.summaries.update(batch)
            os.truncate(path, size)
        elif len(entries) > 1 and not force:
            raise other_request(path, entries[0], settings)
        else:
            path.write_bytes(b"")
            self._append(settings)

    def add(self, batch: list[tuple[int, str]]) -> None:
        self._append(batch)
        self.summaries.update(batch)

    def _append(self, entry: object) -> None:
        with self.path.open("ab") as file:
            file.write(json.dumps(entry).encode() + b"\n")


def _whole_entries(path: Path) -> tuple[list[Any], int]:
    """The entries before the first that a kill or a full disk tore, and their size in bytes."""
    entries, size = [], 0
    for line in path.read_bytes().split(b"\n")[:-1] if path.exists() else []:
        try:
            entries.append(json.loads(line))
        except ValueError:
            break
        size += len(line) + 1
    return entries, size
