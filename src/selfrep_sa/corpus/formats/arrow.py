"""Parquet files, Arrow files such as `save_to_disk` writes, and Arrow tables in memory."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import pyarrow as pa

from selfrep_sa.base.arrays import I64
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
        import pyarrow.parquet

        self.source = file
        """The file's path, or its bytes as a file object."""
        with _reading(name):
            # In nanoseconds, the time stamps that Spark writes would wrap around after the year 2262.
            self._file = pyarrow.parquet.ParquetFile(
                file, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit="us"
            )
        super().__init__(name, self._file.schema_arrow, self._file.iter_batches(SAMPLE_RECORDS))

    def _batches(self, columns: list[str] | None) -> Iterable[pa.RecordBatch]:
        # The file's own sizes are after dictionary encoding, which hides repeated texts.
        spread = self.sample[:: len(self.sample) // 50 + 1]
        size = records_per_batch(len(spread), sum(len(str(record)) for record in spread))
        return map(
            _validated, self._file.iter_batches(size, columns=columns and list(dict.fromkeys(columns)))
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
