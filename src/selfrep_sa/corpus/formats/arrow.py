"""Parquet files, Arrow files such as `save_to_disk` writes, and Arrow tables in memory."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from selfrep_sa.base.arrays import I64, budget_slices, offsets_of
from selfrep_sa.base.threads import stream_map
from selfrep_sa.corpus.formats.arrow_values import python_records
from selfrep_sa.corpus.formats.table import (
    SAMPLE_RECORDS,
    Rows,
    Table,
    numbered,
    records_per_batch,
    touched_rows,
)
from selfrep_sa.corpus.layouts.arrow_columns import arrow_column
from selfrep_sa.corpus.layouts.fields import Field
from selfrep_sa.corpus.streams import damaged

_BATCHES_A_TASK = 4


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

    def _sized(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        with _reading(self._name):
            for batch in filter(len, batches):
                step = 2 * records_per_batch(len(batch), batch.nbytes)
                yield from (batch.slice(start, step) for start in range(0, len(batch), step))


class IpcTable(ArrowTable):
    def __init__(self, name: str, file: Any):
        self.source = file
        """The file's path, or its bytes as a file object."""
        with _reading(name):
            file = pa.memory_map(file) if isinstance(file, str) else file
            random_access = file.read(6) == b"ARROW1"
            file.seek(0)
            if random_access:
                reader = pa.ipc.open_file(file)
                batches = map(reader.get_batch, range(reader.num_record_batches))
            else:
                batches = reader = pa.ipc.open_stream(file)
        super().__init__(name, reader.schema, batches)


class ParquetTable(ArrowTable):
    def __init__(self, name: str, file: Any):
        self.source = file
        """The file's path, or its bytes as a file object."""
        with _reading(name):
            self._file = _open_parquet(file, None)
        super().__init__(name, self._file.schema_arrow, self._file.iter_batches(SAMPLE_RECORDS))

    def _batches(self, columns: list[str] | None) -> Iterable[pa.RecordBatch]:
        # The file's own sizes are after dictionary encoding, which hides repeated texts.
        spread = self.sample[:: len(self.sample) // 50 + 1]
        size = records_per_batch(len(spread), sum(len(str(record)) for record in spread))
        names, metadata = columns and list(dict.fromkeys(columns)), self._file.metadata
        rows = np.array([metadata.row_group(k).num_rows for k in range(metadata.num_row_groups)], np.int64)
        if not isinstance(self.source, str) or rows.sum() <= size or rows.max() > _BATCHES_A_TASK * size:
            return map(_validated, self._file.iter_batches(size, columns=names))

        def read(groups: slice) -> list[pa.RecordBatch]:
            with _open_parquet(self.source, metadata) as own:
                numbers = range(groups.start, groups.stop)
                return [*map(_validated, own.iter_batches(size, numbers, names, use_threads=False))]

        # Small row groups are unpacked side by side. Large ones would take too much memory.
        return chain.from_iterable(stream_map(read, budget_slices(offsets_of(rows), size)))


def _open_parquet(file: Any, metadata: Any) -> Any:
    import pyarrow.parquet

    # In nanoseconds, the time stamps that Spark writes would wrap around after the year 2262.
    return pyarrow.parquet.ParquetFile(
        file, metadata=metadata, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit="us"
    )


def _validated(batch: pa.RecordBatch) -> pa.RecordBatch:
    batch.validate(full=True)
    return batch


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise damaged(name, error) from error
