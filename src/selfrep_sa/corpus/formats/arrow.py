"""Parquet files, Arrow files such as `save_to_disk` writes, and Arrow tables in memory."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from selfrep_sa.corpus.cells import Column
from selfrep_sa.corpus.fields import Field
from selfrep_sa.corpus.formats.table import SAMPLE_RECORDS, Rows, Table, numbered, records_a_batch
from selfrep_sa.corpus.streams import damaged


def arrow_columns(batch: pa.RecordBatch, fields: list[Field]) -> dict[Field, Column]:
    columns = {}
    for field in fields:
        column = batch.column(field[0] if field else 0)
        for key in field[1:]:
            column = column.flatten()[column.type.get_field_index(key)]
        columns[field] = column
    return columns


class ArrowTable(Table):
    def __init__(self, name: str, schema: pa.Schema, batches: Iterable[pa.RecordBatch]):
        self._name = name
        self._schema = schema
        with _reading(name):
            batches = filter(len, batches)
            first = list(islice(batches, 1))
            self._all = chain(first, batches)
            self.sample = first[0].slice(0, SAMPLE_RECORDS).to_pylist() if first else []

    def rows(self, fields: list[Field]) -> Iterator[Rows]:
        first = 1
        for batch in self._sized(self._batches([field[0] for field in fields if field])):
            yield Rows(numbered(first, len(batch)), arrow_columns(batch, fields))
            first += len(batch)

    def _batches(self, columns: list[str] | None) -> Iterable[pa.RecordBatch]:
        return self._all

    def _sized(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        with _reading(self._name):
            for batch in filter(len, batches):
                step = 2 * records_a_batch(len(batch), batch.nbytes)
                yield from (batch.slice(start, step) for start in range(0, len(batch), step))


class IpcTable(ArrowTable):
    def __init__(self, name: str, file: Any):
        with _reading(name):
            file = pa.memory_map(file) if isinstance(file, str) else file
            self._random_access = file.read(6) == b"ARROW1"
            file.seek(0)
            if self._random_access:
                reader = pa.ipc.open_file(file)
                batches = map(reader.get_batch, range(reader.num_record_batches))
            else:
                batches = reader = pa.ipc.open_stream(file)
        super().__init__(name, reader.schema, map(_validated, batches))


class ParquetTable(ArrowTable):
    def __init__(self, name: str, file: Any):
        import pyarrow.parquet

        with _reading(name):
            self._file = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        super().__init__(name, self._file.schema_arrow, self._file.iter_batches(SAMPLE_RECORDS))

    def _batches(self, columns: list[str] | None) -> Iterable[pa.RecordBatch]:
        # The file's own sizes are after dictionary encoding, which hides repeated texts.
        size = records_a_batch(len(self.sample), sum(len(str(record)) for record in self.sample))
        return self._file.iter_batches(size, columns=columns and list(dict.fromkeys(columns)))


def _validated(batch: pa.RecordBatch) -> pa.RecordBatch:
    batch.validate(full=True)
    return batch


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise damaged(name, error) from error
