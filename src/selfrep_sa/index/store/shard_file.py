"""A shard as an HDF5 file whose datasets are all contiguous and aligned, so that they can be mapped."""

import json
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from selfrep_sa.base.arrays import offsets_of
from selfrep_sa.base.mapped_arrays import map_file
from selfrep_sa.base.safe_output import atomic
from selfrep_sa.corpus.documents import Role
from selfrep_sa.index.catalog import Catalog, Origin
from selfrep_sa.index.shard import Shard
from selfrep_sa.index.sort.lcp import Lcp
from selfrep_sa.index.sort.suffix_sort import SuffixArray
from selfrep_sa.index.store.stored_text import StoredText, ZstdBlocks
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokens import Tokens

_ALIGNMENT = 64


def write_shard(shard: Shard, path: Path) -> None:
    """Write the file whole or not at all."""
    datasets = _datasets(shard)
    # Through a Python file, a full disk is a plain OSError and not a failure inside HDF5.
    with (
        atomic(path) as temporary,
        temporary.open("wb+") as raw,
        h5py.File(raw, "w", alignment_interval=_ALIGNMENT) as file,
    ):
        file.attrs["role"] = np.bytes_(shard.role)
        for name, array in datasets.items():
            file[name] = array


def open_shard(path: Path, role: Role) -> Shard:
    """Map a shard whose checksum is known to be right. No large array is read."""
    data = map_file(path)
    with h5py.File(path, "r", locking=False) as file:
        arrays = {name: data[d.id.get_offset() or 0 :][: d.nbytes].view(d.dtype) for name, d in file.items()}
    origins = tuple(Origin(*origin) for origin in json.loads(arrays["origins"].tobytes()))
    ids = Texts(arrays["ids"], arrays["id_offsets"])
    block_offsets = arrays["block_offsets"]
    blocks = ZstdBlocks(arrays["text"], arrays["frame_offsets"], np.diff(block_offsets), str(path))
    return Shard(
        role,
        Catalog(origins, arrays["origin_numbers"], arrays["records"], ids),
        StoredText(arrays["text_offsets"], block_offsets, blocks),
        Tokens(
            Texts(arrays["vocabulary"], arrays["vocabulary_offsets"]), arrays["tokens"], arrays["offsets"]
        ),
        SuffixArray(arrays["suffix_array"], Lcp(arrays["lcp"], arrays["long_lcp"]), arrays["buckets"]),
    )


def _datasets(shard: Shard) -> dict[str, NDArray[Any]]:
    frames = shard.text.compressed_blocks()
    return {
        "tokens": shard.tokens.ids,
        "offsets": shard.tokens.offsets,
        "vocabulary": shard.tokens.words.data,
        "vocabulary_offsets": shard.tokens.words.offsets,
        "suffix_array": shard.order.suffixes,
        "buckets": shard.order.buckets,
        "lcp": shard.order.lcp.short,
        "long_lcp": shard.order.lcp.long,
        "origins": np.frombuffer(json.dumps(shard.catalog.origins).encode(), np.uint8),
        "origin_numbers": shard.catalog.origin_numbers,
        "records": shard.catalog.records,
        "ids": shard.catalog.ids.data,
        "id_offsets": shard.catalog.ids.offsets,
        "text_offsets": shard.text.offsets,
        "block_offsets": shard.text.block_offsets,
        "frame_offsets": offsets_of(np.array([len(frame) for frame in frames])),
        "text": np.concatenate(frames),
    }
