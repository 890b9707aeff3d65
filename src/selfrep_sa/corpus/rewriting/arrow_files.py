"""Writing Parquet and Arrow files again, with their types, compression, row groups and metadata."""

import io
import json
import struct
from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.rewriting.arrow_batches import change_batch
from selfrep_sa.corpus.rewriting.changes import Changes

_MAX_ROW_GROUP_BYTES = 128 << 20
_PARQUET_BATCH_ROWS = 1024
_PARQUET_CODECS = {"UNCOMPRESSED": "none", "LZ4_RAW": "lz4"}
_IPC_CODECS = ("lz4", "zstd")
_IPC_FILE_MAGIC = b"ARROW1"


class BatchEditor:
    """Applies the changes to the batches of one table, in order.

    pandas stores an index that counts up as a note in the schema, which dropping a row makes wrong. So the
    index becomes a column, as pandas would store it, unless it is only the default 0, 1, 2, ... or
    `same_columns` forbids a new column (a shard must have the columns of the other shards).
    """

    def __init__(self, schema: pa.Schema, changes: Changes, read: set[str], *, same_columns: bool):
        self.schema = schema
        self.bytes_removed = 0
        self._changes = changes
        self.read = read
        self._first = 1
        self._index: range | None = None
        if changes.dropped and schema.pandas_metadata:
            self._keep_pandas_index(schema.pandas_metadata, same_columns)

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        changed = change_batch(batch, self._first, self._changes, self.read)
        self.bytes_removed += 0 if changed is batch else batch.nbytes - changed.nbytes
        numbers = range(self._first, self._first + len(batch))
        self._first += len(batch)
        columns = changed.columns
        if self._index is not None:
            labels = [self._index[number - 1] for number in numbers if number not in self._changes.dropped]
            columns.append(pa.array(labels, pa.int64()))
        return pa.RecordBatch.from_arrays(columns, schema=self.schema)

    def _keep_pandas_index(self, notes: dict[str, Any], same_columns: bool) -> None:
        index = next(iter(notes.get("index_columns", ())), None)
        if not isinstance(index, dict) or index.get("kind") != "range":
            return
        if (index["start"], index["step"], index["name"]) == (0, 1, None):
            index["stop"] -= len(self._changes.dropped)
        elif not same_columns:
            self._index = range(index["start"], index["stop"], index["step"])
            name = index["name"]
            stored = name if isinstance(name, str) and name not in self.schema.names else "__index_level_0__"
            types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
            notes["columns"].append({"name": name, "field_name": stored, **types})
            notes["index_columns"] = [stored]
            self.schema = self.schema.append(pa.field(stored, pa.int64()))
        self.schema = self.schema.with_metadata(self.schema.metadata | {b"pandas": json.dumps(notes)})


class ParquetCopy:
    """A Parquet file, and the writer's options that reproduce it.

    Raises:
        InputError: If some column would come out with another type or other values.
    """

    def __init__(self, name: str, source: Any):
        self._name = name
        self._file = _open_parquet(source, "ns")
        columns = list(self._file.schema)
        int96 = [column.path for column in columns if column.physical_type == "INT96"]
        if int96 and not self._fits_nanoseconds(source, int96):
            self._file = _open_parquet(source, "us")
        self.schema = self._file.schema_arrow
        metadata = self._file.metadata
        chunks = [metadata.row_group(0).column(n) for n in range(len(columns))] if metadata.num_rows else []
        self._options: dict[str, Any] = {
            "version": "2.6" if _needs_new_types(columns) else metadata.format_version,
            "data_page_version": "1.0",  # Every reader knows it.
            "use_deprecated_int96_timestamps": bool(int96),
            "use_compliant_nested_type": not any(".list.item" in column.path for column in columns),
            "store_decimal_as_integer": any(
                column.logical_type.type == "DECIMAL" and column.physical_type.startswith("INT")
                for column in columns
            ),
        }
        written = self._columns_as_written()
        for old, new in zip(columns, written, strict=True):
            if _stored_type(old) != _stored_type(new):
                raise self._refusal(old.path, f"has the Parquet type {_stored_type(old)}")
        pairs = list(zip(written, chunks, strict=False))
        self._options |= {
            "compression": {new.path: _PARQUET_CODECS.get(c.compression, c.compression) for new, c in pairs},
            "use_dictionary": [new.path for new, chunk in pairs if chunk.has_dictionary_page],
        }

    def write(self, file: IO[bytes], editor: BatchEditor) -> None:
        # With the same schema, the file's own notes are copied as they are, and none is added.
        notes = self._file.metadata.metadata or {}
        is_same = editor.schema.equals(self.schema, check_metadata=True)
        with pq.ParquetWriter(file, editor.schema, store_schema=not is_same, **self._options) as writer:
            if is_same and notes:
                writer.add_key_value_metadata(notes)
            for group in range(self._file.num_row_groups):
                batches = self._file.iter_batches(_PARQUET_BATCH_ROWS, row_groups=[group])
                for table in _gathered(map(editor, batches)):
                    writer.write_table(table, row_group_size=len(table))

    def _columns_as_written(self) -> list[Any]:
        empty = pa.BufferOutputStream()
        pq.ParquetWriter(empty, self.schema, **self._options).close()
        return list(pq.ParquetFile(pa.BufferReader(empty.getvalue())).schema)

    def _fits_nanoseconds(self, source: Any, paths: list[str]) -> bool:
        """INT96 has nanoseconds in any year. Arrow has them only from 1677 to 2262, or else microseconds."""
        names = list(dict.fromkeys(name for name in self._file.schema_arrow.names if _leads_to(name, paths)))
        is_far = is_fine = False
        coarse = _open_parquet(source, "us").iter_batches(columns=names)
        for batches in zip(self._file.iter_batches(columns=names), coarse, strict=True):
            ns, us = (np.concatenate([*_time_counts(batch.to_struct_array())]) for batch in batches)
            is_far |= bool((ns // 1000 != us).any())
            is_fine |= bool((ns != us * 1000).any())  # Both sides overflow alike.
        if is_far and is_fine:
            raise self._refusal(paths[0], "has both nanoseconds and dates outside the years 1677 to 2262")
        return not is_far

    def _refusal(self, column: str, cause: str) -> InputError:
        return InputError(
            f"{self._name} cannot be cleaned without changing its column {column!r}, which {cause}; "
            "save a copy with that column as another type, and clean the copy"
        )


def _open_parquet(source: Any, int96_unit: str) -> pq.ParquetFile:
    return pq.ParquetFile(
        source, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit=int96_unit
    )


def _leads_to(name: str, paths: list[str]) -> bool:
    return any(f"{path}.".startswith(f"{name}.") for path in paths)


def _time_counts(array: pa.Array) -> Iterator[np.ndarray]:
    """The time stamps at any depth of an array, as integers."""
    if pa.types.is_timestamp(array.type):
        yield array.drop_null().view(pa.int64()).to_numpy()
    elif pa.types.is_nested(array.type):
        for child in array.flatten() if pa.types.is_struct(array.type) else [array.values]:
            yield from _time_counts(child)


def _needs_new_types(columns: list[Any]) -> bool:
    """Several writers put these types in files that they call version 1.0."""
    return any("nanoseconds" in kind or "bitWidth=32" in kind for kind in map(_stored_type, columns))


def _stored_type(column: Any) -> str:
    """A column's type, without the differences that no reader sees."""
    logical = json.loads(column.logical_type.to_json())
    kind = logical.pop("Type")
    if kind == "None" or (kind == "Int" and logical["isSigned"] and logical["bitWidth"] >= 32):
        return column.physical_type
    hidden = ("is_from_converted_type", "force_set_converted_type", *["isAdjustedToUTC"] * (kind == "Time"))
    return " ".join([kind, *(f"{key}={value}" for key, value in logical.items() if key not in hidden)])


def _gathered(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """One table for the batches of a row group, or several if it is too large to hold."""
    waiting, size = [], 0
    for batch in filter(len, batches):
        waiting.append(batch)
        size += batch.nbytes
        if size > _MAX_ROW_GROUP_BYTES:
            yield pa.Table.from_batches(waiting)
            waiting, size = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting)


class IpcCopy:
    """An Arrow file (Feather) or stream, and its compression."""

    def __init__(self, source: Any):
        source = pa.memory_map(source) if isinstance(source, str) else source
        source.seek(0)
        self._is_file = source.read(len(_IPC_FILE_MAGIC)) == _IPC_FILE_MAGIC
        self._codec = _ipc_codec(source, _first_batch_offset(source) if self._is_file else 0)
        source.seek(0)
        self._reader = pa.ipc.open_file(source) if self._is_file else pa.ipc.open_stream(source)
        self.schema = self._reader.schema

    def write(self, file: IO[bytes], editor: BatchEditor) -> None:
        options = pa.ipc.IpcWriteOptions(compression=self._codec, unify_dictionaries=True)
        new_writer = pa.ipc.new_file if self._is_file else pa.ipc.new_stream
        reader = self._reader
        batches = map(reader.get_batch, range(reader.num_record_batches)) if self._is_file else reader
        with new_writer(file, editor.schema, options=options) as writer:
            if self._is_file and any("dictionary<" in str(self.schema.field(n).type) for n in editor.read):
                # A file has one dictionary for all its batches, so they must all be known first.
                writer.write_table(pa.Table.from_batches(list(map(editor, batches)), editor.schema))
                return
            for batch in batches:
                writer.write_batch(editor(batch))


def _first_batch_offset(source: Any) -> int | None:
    """Where an Arrow file has its first batch, by Footer.recordBatches of Arrow's File.fbs."""
    end = source.seek(-4 - len(_IPC_FILE_MAGIC), io.SEEK_END)
    (size,) = struct.unpack("<i", source.read(4))
    source.seek(end - size)
    footer = source.read(size)
    batches = _slot(footer, _follow(footer, 0), 3)
    count, offset = (
        struct.unpack_from("<Iq", footer + bytes(8), _follow(footer, batches)) if batches else (0, 0)
    )
    return offset if count else None


def _ipc_codec(source: Any, start: int | None) -> str | None:
    """The compression of the first batch. Arrow does not report it, so it is read from the batch's header."""
    if start is None:
        return None
    source.seek(start)
    for message in pa.ipc.MessageReader.open_stream(source):
        if message.type == "record batch":
            header = message.metadata.to_pybytes()
            # The slots are those of Arrow's Message.fbs: Message.header, RecordBatch.compression, and codec.
            batch = _follow(header, _slot(header, _follow(header, 0), 2))
            if not (compression := _slot(header, batch, 3)):
                return None
            codec = _slot(header, _follow(header, compression), 0)
            return _IPC_CODECS[header[codec] if codec else 0]
    return None


def _follow(buffer: bytes, at: int) -> int:
    return at + struct.unpack_from("<I", buffer, at)[0]


def _slot(buffer: bytes, table: int, slot: int) -> int:
    """Where a field of a FlatBuffers table lies; 0 if it has its default value."""
    vtable = table - struct.unpack_from("<i", buffer, table)[0]
    is_listed = 4 + 2 * slot < struct.unpack_from("<H", buffer, vtable)[0]
    offset = struct.unpack_from("<H", buffer, vtable + 4 + 2 * slot)[0] if is_listed else 0
    return offset and table + offset
