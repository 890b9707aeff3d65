"""Arrays that live in files."""

import os
import tempfile
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from selfrep_sa.arrays import U8

Element = TypeVar("Element", bound=np.generic)


def map_file(path: str | os.PathLike[str]) -> U8:
    """The file's bytes, read-only. Unlike `mmap`, Arrow keeps no descriptor open, so shards cost none."""
    import pyarrow

    with pyarrow.memory_map(os.fspath(path)) as file:
        return np.frombuffer(file.read_buffer(), np.uint8)


def spill(array: NDArray[Element]) -> NDArray[Element]:
    """The same array in a nameless temporary file, so that the system can page it out."""
    if not array.size:
        return array
    with tempfile.NamedTemporaryFile(prefix="selfrep-") as file:
        file.write(array.data)
        file.flush()
        return map_file(file.name).view(array.dtype)
