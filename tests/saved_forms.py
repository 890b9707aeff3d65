"""The ways in which people save the same records."""

import csv
import gzip
import io
import json
import lzma

import openpyxl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet


def _text(render, encode=str.encode):
    return lambda path, records: path.write_bytes(encode(render(records)))


def _jsonl(records, end="\n", ascii=False):
    return "".join(json.dumps(record, ensure_ascii=ascii) + end for record in records)


def _csv(records, above="", index=False, header=str, **dialect):
    text = io.StringIO()
    writer = csv.writer(text, **dialect)
    writer.writerow([""] * index + [*map(header, records[0])])
    writer.writerows([number] * index + [*record.values()] for number, record in enumerate(records))
    return above + text.getvalue()


def _columns(records):
    return {name: [record[name] for record in records] for name in records[0]}


def _keyed(records):
    return {record["id"]: {k: v for k, v in record.items() if k != "id"} for record in records}


def _pandas_default(records):
    return {name: dict(enumerate(column)) for name, column in _columns(records).items()}


def _nested(records):
    return [
        {"meta": {"id": r["id"]}, "doc": {"text": r["article"]}, "out": {"summary": r["summary"]}}
        for r in records
    ]


def _xlsx(path, records):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this export"])
    sheet = book.create_sheet("Data")
    for row in [["Training pairs"], [], [*records[0]], *([*record.values()] for record in records)]:
        sheet.append(row)
        for cell in sheet[sheet.max_row]:
            cell.data_type = "s" if cell.data_type == "f" else cell.data_type
    book.save(path)


def _arrow_stream(path, records):
    table = pa.Table.from_pylist(records)
    with pa.ipc.new_stream(str(path), table.schema) as writer:
        writer.write_table(table, max_chunksize=2)


def _zstd(text):
    return pa.compress(text.encode(), "zstd", asbytes=True)


FORMS = {
    "plain.jsonl": _text(_jsonl),
    "escaped.jsonl": _text(lambda records: _jsonl(records, ascii=True)),
    "windows.jsonl": _text(lambda records: "\ufeff" + _jsonl(records, "\r\n")),
    "spaced.jsonl": _text(lambda records: _jsonl(records, "\n\n")),
    "nested.jsonl": _text(lambda records: _jsonl(_nested(records))),
    "lines.json": _text(_jsonl),
    "packed.jsonl.gz": _text(_jsonl, lambda text: gzip.compress(text.encode())),
    "packed.jsonl.xz": _text(_jsonl, lambda text: lzma.compress(text.encode())),
    "packed.jsonl.zst": _text(_jsonl, _zstd),
    "array.json": _text(lambda records: json.dumps(records, ensure_ascii=False)),
    "array.jsonl": _text(lambda records: json.dumps(records, indent=1)),
    "keyed.json": _text(lambda records: json.dumps(_keyed(records), indent=2)),
    "wrapped.json": _text(lambda records: json.dumps({"version": "1.0", "data": records})),
    "columns.json": _text(lambda records: json.dumps(_columns(records))),
    "pandas.json": _text(lambda records: json.dumps(_pandas_default(records))),
    "plain.csv": _text(_csv),
    "pandas.csv": _text(lambda records: _csv(records, index=True)),
    "EXCEL.CSV": _text(lambda records: _csv(records, "\ufeffsep=;\r\n", delimiter=";", header=str.upper)),
    "titled.csv": _text(lambda records: _csv(records, "Summary,,\n\n", quoting=csv.QUOTE_ALL)),
    "tabs.tsv": _text(lambda records: _csv(records, delimiter="\t")),
    "tabs.txt": _text(lambda records: _csv(records, delimiter="\t")),
    "packed.csv.zst": _text(_csv, _zstd),
    "book.xlsx": _xlsx,
    "table.parquet": lambda path, records: pa.parquet.write_table(pa.Table.from_pylist(records), path, 2),
    "table.feather": lambda path, records: pa.feather.write_feather(pa.Table.from_pylist(records), path),
    "stream.arrow": _arrow_stream,
}


def save(folder, form, records):
    """Write records that have `id`, `article` and `summary`."""
    FORMS[form](folder / form, records)
    return folder / form
