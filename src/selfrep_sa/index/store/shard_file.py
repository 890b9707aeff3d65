"""A shard as an HDF5 file whose datasets are all contiguous and aligned, so that they can be mapped."""

import json
import os
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from selfrep_sa.base.arrays import offsets_of
from selfrep_sa.base.fingerprints import checksum_of_file
from selfrep_sa.base.mapped_arrays import map_file
from selfrep_sa.base.safe_output import atomic, sync
from selfrep_sa.base.threads import in_background
from selfrep_sa.corpus.documents import Role
from selfrep_sa.index.catalog import Catalog, FileField
from selfrep_sa.index.shard import Shard
from selfrep_sa.index.sort.lcp import Lcp
from selfrep_sa.index.sort.suffix_sort import SuffixArray
from selfrep_sa.index.store.manifest import StoredShard
from selfrep_sa.index.store.stored_text import StoredText, ZstdBlocks
from selfrep_sa.text.texts import Texts, joined_bytes
from selfrep_sa.text.tokens import Tokens

_ALIGNMENT = 64


def store_shard(shard: Shard, path: Path) -> StoredShard:
    """Write the file whole or not at all, and describe it for a manifest."""
    with atomic(path) as temporary:
        _write(shard, temporary)
        with in_background() as run_later:
            run_later(partial(sync, temporary))
            checksum = checksum_of_file(temporary)
    documents = len(shard.tokens)
    tokens = len(shard.tokens.ids) - documents
    return StoredShard(path.name, path.stat().st_size, checksum, shard.role, documents, tokens)


def _write(shard: Shard, path: Path) -> None:
    """The text is compressed while the arrays go to the disk."""
    # Through a Python file, a full disk is a plain OSError and not a failure inside HDF5.
    with path.open("wb+") as raw, h5py.File(raw, "w", alignment_interval=_ALIGNMENT) as file:

        def write_arrays() -> None:
            file.update(_array_datasets(shard))
            os.fsync(raw.fileno())

        file.attrs["role"] = np.bytes_(shard.role)
        with in_background() as run_later:
            run_later(write_arrays)
            frames = shard.text.compressed_blocks()
            text = joined_bytes(frames)
        file.update(frame_offsets=offsets_of(np.array(list(map(len, frames)))), text=text)


def new_shard_name(source: int, part: int, role: Role) -> str:
    """A name is never used twice, so no build can touch a file that an index refers to."""
    return f"shard-{source:04}-{part:04}-{role}-{os.urandom(4).hex()}.h5"


def open_shard(path: Path, role: Role) -> Shard:
    """Map a shard whose checksum is known to be right. No large array is read."""
    data = map_file(path)
    with h5py.File(path, "r", locking=False) as file:
        # h5py's low-level interface opens a shard three times as fast.
        datasets = {name.decode(): h5py.h5d.open(file.id, name) for name in file.id}
        arrays = {
            name: data[d.get_offset() or 0 :][: d.get_storage_size()].view(d.dtype)
            for name, d in datasets.items()
        }
    block_offsets = arrays["block_offsets"]
    blocks = ZstdBlocks(arrays["text"], arrays["frame_offsets"], np.diff(block_offsets), str(path))
    return Shard(
        role,
        _read_catalog(arrays),
        StoredText(arrays["text_offsets"], block_offsets, blocks),
        Tokens(
            Texts(arrays["vocabulary"], arrays["vocabulary_offsets"]), arrays["tokens"], arrays["offsets"]
        ),
        SuffixArray(arrays["suffix_array"], Lcp(arrays["lcp"], arrays["long_lcp"]), arrays["buckets"]),
    )


def _array_datasets(shard: Shard) -> dict[str, NDArray[Any]]:
    return {
        "tokens": shard.tokens.ids,
        "offsets": shard.tokens.offsets,
        "vocabulary": shard.tokens.words.data,
        "vocabulary_offsets": shard.tokens.words.offsets,
        "suffix_array": shard.order.suffixes,
        "buckets": shard.order.buckets,
        "lcp": shard.order.lcp.short,
        "long_lcp": shard.order.lcp.long,
        **_catalog_datasets(shard.catalog),
        "text_offsets": shard.text.offsets,
        "block_offsets": shard.text.block_offsets,
    }


def _catalog_datasets(catalog: Catalog) -> dict[str, NDArray[Any]]:
    """What format 2 added is written only where it says something, so a format 1 shard is a valid one."""
    datasets: dict[str, NDArray[Any]] = {
        "origins": _json_bytes(catalog.origins),
        "origin_numbers": catalog.origin_numbers,
        "records": catalog.records,
        "ids": catalog.ids.data,
        "id_offsets": catalog.ids.offsets,
    }
    if not np.array_equal(catalog.leading_records, catalog.records):
        datasets["leading_records"] = catalog.leading_records
    for name, column in (("turns", catalog.turns), ("rejected", catalog.rejected.view(np.uint8))):
        if column.any():
            datasets[name] = column
    if catalog.metadata:
        datasets["metadata_names"] = _json_bytes(list(catalog.metadata))
    for number, values in enumerate(catalog.metadata.values()):
        datasets |= {f"metadata_{number}": values.data, f"metadata_{number}_offsets": values.offsets}
    return datasets


def _read_catalog(arrays: dict[str, NDArray[Any]]) -> Catalog:
    records = arrays["records"]
    names = json.loads(arrays["metadata_names"].tobytes()) if "metadata_names" in arrays else []
    return Catalog(
        tuple(FileField(*field) for field in json.loads(arrays["origins"].tobytes())),
        arrays["origin_numbers"],
        records,
        Texts(arrays["ids"], arrays["id_offsets"]),
        arrays.get("leading_records", records),
        arrays.get("turns", np.zeros(len(records), np.int64)),
        arrays.get("rejected", np.zeros(len(records), np.uint8)).view(np.bool_),
        {
            name: Texts(arrays[f"metadata_{k}"], arrays[f"metadata_{k}_offsets"])
            for k, name in enumerate(names)
        },
    )


def _json_bytes(value: object) -> NDArray[np.uint8]:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)
