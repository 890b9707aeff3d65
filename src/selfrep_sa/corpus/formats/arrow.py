"""Parquet files, Arrow files such as `save_to_disk` writes, and Arrow tables in memory."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from selfrep_sa.base.arrays import I64
from selfrep_sa.corpus.formats.arrow_values import python_records
from selfrep_sa.corpus.formats.table import (
    SAMPLE_RECORDS,
    Edit,
    Rows,
    Table,
    numbered,
    records_a_batch,
    touched_rows,
    with_values,
)
from selfrep_sa.corpus.layouts.arrow_columns import arrow_column
from selfrep_sa.corpus.layouts.fields import Field
from selfrep_sa.corpus.streams import damaged, open_bytes


class ArrowTable(Table):
    def __init__(self, name: str, schema: pa.Schema, batches: Iterable[pa.RecordBatch]):
        self._name = name
        self._schema = schema
        with _reading(name):
            batches = map(_validated, filter(len, batches))
            first: list[pa.RecordBatch] = []
            while sum(map(len, first)) < SAMPLE_RECORDS and (batch := next(batches, None)) is not None:
                first.append(batch)
            self._all = chain(first, batches)
            records = (python_records(batch.slice(0, SAMPLE_RECORDS)) for batch in first)
            self.sample = list(chain.from_iterable(records))

    def rows(self, fields: list[Field]) -> Iterator[Rows]:
        first = 1
        for batch in self._sized(self._batches([field[0] for field in fields if field])):
            yield Rows(numbered(first, len(batch)), {field: arrow_column(batch, field) for field in fields})
            first += len(batch)

    def records(self, wanted: I64) -> Iterator[tuple[int, Any]]:
        first = 1
        for batch in self._sized(self._batches(None)):
            if rows := touched_rows(wanted, first, len(batch)):
                chosen = python_records(batch.slice(rows[0], rows[-1] - rows[0] + 1))
                yield from ((first + row, chosen[row - rows[0]]) for row in rows)
            first += len(batch)

    def _batches(self, columns: list[str] | None) -> Iterable[pa.RecordBatch]:
        return self._all

    def _edited(self, touched: I64, edit: Edit) -> Iterator[pa.RecordBatch]:
        first = 1
        for batch in self._sized(self._batches(None)):
            yield _edit_batch(batch, first, touched_rows(touched, first, len(batch)), edit)
            first += len(batch)

    def _sized(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        with _reading(self._name):
            for batch in filter(len, batches):
                step = 2 * records_a_batch(len(batch), batch.nbytes)
                yield from (batch.slice(start, step) for start in range(0, len(batch), step))


class IpcTable(ArrowTable):
    def __init__(self, name: str, file: Any):
        self.source = file
        """The file's path, or its bytes as a file object."""
        with _reading(name):
            file = pa.memory_map(file) if isinstance(file, str) else file
            self._random_access = file.read(6) == b"ARROW1"
            file.seek(0)
            if self._random_access:
                reader = pa.ipc.open_file(file)
                batches = map(reader.get_batch, range(reader.num_record_batches))
            else:
                batches = reader = pa.ipc.open_stream(file)
        super().__init__(name, reader.schema, batches)

    def rewrite(self, path: Path, touched: I64, edit: Edit) -> None:
        new = pa.ipc.new_file if self._random_access else pa.ipc.new_stream
        with open_bytes(path, "wb") as file, new(file, self._schema) as writer:
            for batch in self._edited(touched, edit):
                writer.write_batch(batch)


class ParquetTable(ArrowTable):
    def __init__(self, name: str, file: Any):
        import pyarrow.parquet

        self.source = file
        """The file's path, or its bytes as a file object."""
        with _reading(name):
            # In nanoseconds, the time stamps that Spark writes would wrap around after the year 2262.
            self._file = pyarrow.parquet.ParquetFile(
                file, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit="us"
            )
        super().__init__(name, self._file.schema_arrow, self._file.iter_batches(SAMPLE_RECORDS))

    def rewrite(self, path: Path, touched: I64, edit: Edit) -> None:
        from pyarrow.parquet import ParquetWriter

        metadata = self._file.metadata
        codec = metadata.row_group(0).column(0).compression if metadata.num_row_groups else "snappy"
        codec = {"UNCOMPRESSED": "none", "LZ4_RAW": "lz4"}.get(codec, codec)
        with open_bytes(path, "wb") as file, ParquetWriter(file, self._schema, compression=codec) as writer:
            for batch in self._edited(touched, edit):
                writer.write_batch(batch)

    def _batches(self, columns: list[str] | None) -> Iterable[pa.RecordBatch]:
        # The file's own sizes are after dictionary encoding, which hides repeated texts.
        spread = self.sample[:: len(self.sample) // 50 + 1]
        size = records_a_batch(len(spread), sum(len(str(record)) for record in spread))
        return map(
            _validated, self._file.iter_batches(size, columns=columns and list(dict.fromkeys(columns)))
        )


def _edit_batch(batch: pa.RecordBatch, first: int, rows: list[int], edit: Edit) -> pa.RecordBatch:
    """Only the changed values pass through Python, so all others keep their exact types."""
    if not rows:
        return batch
    kept = np.ones(len(batch), bool)
    changed: dict[str, dict[int, Any]] = {}
    for row, record in zip(rows, batch.take(rows).to_pylist(), strict=True):
        values = edit(first + row, record)
        kept[row] = values is not None
        for field in values or ():
            changed.setdefault(field[0], {})[row] = with_values(record, values or {})[field[0]]
    columns = batch.columns
    for name, new in changed.items():
        place = batch.schema.get_field_index(name)
        order = np.arange(len(batch))
        order[list(new)] = len(batch) + np.arange(len(new))
        added = pa.array(list(new.values()), columns[place].type)
        columns[place] = pa.concat_arrays([columns[place], added]).take(order)
    return pa.RecordBatch.from_arrays(columns, schema=batch.schema).filter(kept)


def _validated(batch: pa.RecordBatch) -> pa.RecordBatch:
    batch.validate(full=True)
    return batch


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise damaged(name, error) from error
