"""Files behind a URL or inside a zip archive, which fsspec copies to a temporary folder when they are needed.

With a local copy, such a file can be read twice, checksummed and cleaned like any other.
"""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from selfrep_sa.base import progress
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.fingerprints import checksum_of_value
from selfrep_sa.base.safe_output import discard_on_interrupt

_PROTOCOL = re.compile(r"(^|::)([a-z][a-z0-9+]+):/(/?)")


def as_url(name: str) -> str | None:
    """The URL that `name` is, or None. A `Path` made of a URL has lost a slash, which is put back."""
    if not _PROTOCOL.search(name):
        return None
    return _PROTOCOL.sub(lambda m: f"{m[1]}{m[2]}://" + "/" * (m[2] == "file" and not m[3]), name)


class RemoteFolder:
    """The files that a URL stands for: one file, those under a folder, or those that a glob matches.

    Attributes:
        url: The folder that holds them.
        members: Their paths from there.
        is_one_file: Whether the URL named a file.
        local: The folder that `fetch` copies them to.
    """

    def __init__(self, name: str, url: str, archive: tuple[str, int] = ("data", 0)):
        """For the inside of an archive, `archive` is its name without the suffix, and when it changed."""
        from fsspec.core import url_to_fs

        self._name = name
        with self._reporting():
            self._files, path = url_to_fs(url, skip_instance_cache=True)
            web = "http" in self._files.protocol
            magic = re.search(r"\*" if web else r"[*?[]", path)
            info = {} if magic or not path.strip("/") else self._files.info(path)
            self.is_one_file = info.get("type") == "file"
            if info.get("mimetype") == "text/html":
                raise InputError(f"{name} is a web page; give the address of the data file itself")
            found = {path: info} if self.is_one_file else self._list(path, bool(magic))
            if not found:
                raise FileNotFoundError
        base = path[: magic.start()] if magic else path.partition("?")[0] if self.is_one_file else f"{path}/"
        root = base.rpartition("/")[0].rstrip("/")
        self.url = self._files.unstrip_protocol(root)
        self._paths = {_relative(path, root, web): (path, info) for path, info in found.items()}
        self._paths.pop("", None)
        self.members = list(self._paths)
        versions = checksum_of_value([url, archive, *map(repr, found.values())])
        self.local = Path(
            _temporary_folder().name, versions, PurePosixPath(root).name.strip(".") or archive[0]
        )

    def fetch(self, members: Iterable[str]) -> None:
        """Copy those of the members that have no copy yet."""
        missing = [member for member in members if not (self.local / member).exists()]
        size = sum(self._paths[member][1].get("size") or 0 for member in missing)
        if size > shutil.disk_usage(_temporary_folder().name).free:
            raise InputError(
                f"{self._name} takes {size / 1e9:,.1f} GB, more than is free in {tempfile.gettempdir()}; "
                "set TMPDIR to a folder with room for it"
            )
        with self._reporting(), progress.task(f"Copying {self._name}", len(missing)) as advance:
            for member in missing:
                copy = self.local / member
                copy.parent.mkdir(parents=True, exist_ok=True)
                unfinished = copy.with_name(f".{copy.name}.part")
                self._files.get_file(self._paths[member][0], str(unfinished))
                unfinished.replace(copy)
                advance(1)

    def _list(self, path: str, is_glob: bool) -> dict[str, dict[str, Any]]:
        found = (self._files.glob if is_glob else self._files.find)(path, detail=True)
        return {path: info for path, info in found.items() if info["type"] == "file"}

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except FileNotFoundError as error:
            cause = f" ({error.__cause__})" if error.__cause__ else ""
            raise InputError(f"{self._name}: no such file or folder{cause}") from error
        except Exception as error:  # Each file system has exceptions of its own, and says what to install.
            raise InputError(f"{self._name} cannot be read: {error}") from error


def _relative(path: str, root: str, web: bool) -> str:
    """A path that stays inside the folder of copies, whatever an archive calls its members."""
    below = (path.partition("?")[0] if web else path).lstrip("/").removeprefix(root.lstrip("/"))
    return "/".join(part for part in below.split("/") if part not in ("", ".", ".."))


@cache
def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    """One for the process, which is removed when it ends."""
    folder = tempfile.TemporaryDirectory(prefix="selfrep-")
    discard_on_interrupt(Path(folder.name))
    return folder
