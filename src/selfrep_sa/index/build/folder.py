"""The folder of an index while it is being built: who may write it, and what may be deleted from it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.safe_output import PARTIAL, sole_writer, sync
from selfrep_sa.index.store.manifest import WORK_FOLDER, Manifest, is_index

_LOCK = ".lock"
_OURS = ("shard-*-????????.h5", "tokenizer-????????????????.json", f"{PARTIAL}*")


@contextmanager
def claim(folder: Path, *, force: bool) -> Iterator[None]:
    """Be the only build in `folder`, which must be new, empty or an index."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; name a folder for the index")
    made = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    if not (force or is_index(folder)) and any(path.name != _LOCK for path in folder.iterdir()):
        raise InputError(f"{folder} holds other files and no index; choose another folder, or pass --force")
    with sole_writer(folder, folder / _LOCK):
        try:
            yield
        except InputError:
            if made and not any(folder.glob("[!.]*")):
                shutil.rmtree(folder, ignore_errors=True)  # nothing in it is worth resuming
            raise


def commit(folder: Path, manifest: Manifest) -> None:
    """Switch to `manifest` in one step, once its files' names are on disk."""
    sync(folder)
    manifest.write(folder)
    sync(folder)


def sweep(folder: Path, manifest: Manifest) -> None:
    """Delete what earlier, failed or doubled work left."""
    shutil.rmtree(folder / WORK_FOLDER, ignore_errors=True)
    kept = {file.file for file in manifest.files}
    for path in [path for pattern in _OURS for path in folder.glob(pattern) if path.name not in kept]:
        path.unlink(missing_ok=True)
