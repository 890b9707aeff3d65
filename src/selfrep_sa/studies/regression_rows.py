"""Reading the rows of a regression from a table that has one row for each summary."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv

from selfrep_sa.base.arrays import F64, I64, offsets_of
from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.formats.table import Rows
from selfrep_sa.corpus.locations.files import File
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.corpus.sources import Corpus, Part, open_sources
from selfrep_sa.corpus.what_was_read import WhatWasRead

HUMAN = "Human"
FACTORS = ("architecture", "train", "test")
COLUMNS = ("repetition", "length", *FACTORS)


@dataclass(frozen=True, eq=False)
class CellRows:
    """The summaries of one architecture, trained on one dataset and tested on one."""

    architecture: str
    train: str
    test: str
    repetition: F64
    length: F64 | I64


def is_human(architecture: str) -> bool:
    return architecture.casefold() == HUMAN.casefold()


def read_cells(table: Corpus, reading: ReadOptions) -> tuple[list[CellRows], WhatWasRead]:
    """Group the rows into cells, in order of first appearance.

    Human summaries count as trained on their own test set.
    """
    if isinstance(table, pd.DataFrame):
        files = ["the table"]
        names = _find_columns(files[0], [*map(str, table.columns)])
        frame = table.rename(columns=str)[names].set_axis(COLUMNS, axis=1)
        frames = [_checked(files[0], frame.set_axis(range(1, len(frame) + 1)))]
    else:
        parts = [
            part for source in open_sources(table, {**reading, "field": COLUMNS}) for part in source.parts
        ]
        files = [part.origin.name for part in parts]
        frames = [frame for part in parts for frame in _plain_csv(part) or _frames(part)]
    if not sum(map(len, frames)):
        raise InputError(f"the table has no rows; give one a summary, with the columns {', '.join(COLUMNS)}")
    rows = pd.concat(frames, ignore_index=True)
    numbers = rows.groupby(list(FACTORS), sort=False).ngroup().to_numpy()
    order, starts = np.argsort(numbers, kind="stable"), offsets_of(np.bincount(numbers))
    levels = rows[list(FACTORS)].take(order[starts[:-1]]).itertuples(index=False)
    repetitions, lengths = (np.split(rows[name].to_numpy()[order], starts[1:-1]) for name in COLUMNS[:2])
    cells = [CellRows(a, b, c, y, x) for (a, b, c), y, x in zip(levels, repetitions, lengths, strict=True)]
    return cells, WhatWasRead(tuple(files), "table", metadata=COLUMNS)


def _plain_csv(part: Part) -> list[pd.DataFrame]:
    """Parse a CSV file with Arrow, which is several times as fast, if it is a header and one record a line.

    Any other file gives an empty list. The general reader then reads it, or names the record that is wrong.
    """
    options = {name for name, value in part.reading.items() if value} - {"field"}
    if options or not isinstance(part.origin, File) or [p.suffix for p in part.origin.paths] != [".csv"]:
        return []
    data = part.origin.paths[0].read_bytes()
    types = dict.fromkeys(COLUMNS, pyarrow.float64()) | dict.fromkeys(FACTORS, pyarrow.string())
    try:
        table = pyarrow.csv.read_csv(
            pyarrow.py_buffer(data), convert_options=pyarrow.csv.ConvertOptions(column_types=types)
        )
        frame = table.select(COLUMNS).to_pandas()
    except (pyarrow.ArrowInvalid, KeyError, UnicodeDecodeError):
        return []
    if len(frame) != data.count(b"\n", 0, -1) or frame[list(COLUMNS[:2])].isna().any(axis=None):
        return []
    return [_checked(part.origin.name, frame.set_axis(range(1, len(frame) + 1)))]


def _frames(part: Part) -> list[pd.DataFrame]:
    table = part.origin.open(part.reading)
    if not table.sample:
        return []
    present = dict.fromkeys(name for record in table.sample if isinstance(record, dict) for name in record)
    fields = [(name,) for name in _find_columns(part.origin.name, list(present))]
    return [_checked(part.origin.name, _frame(rows, fields)) for rows in table.rows([*fields])]


def _frame(rows: Rows, fields: Sequence[tuple[str]]) -> pd.DataFrame:
    columns = (rows.columns[field] for field in fields)
    values = (
        column.to_pandas().array if hasattr(column, "to_pandas") else list(column) for column in columns
    )
    return pd.DataFrame(dict(zip(COLUMNS, values, strict=True)), index=rows.records)


def _find_columns(name: str, present: list[str]) -> list[str]:
    spelled = {column.casefold(): column for column in present} | {column: column for column in present}
    if missing := [column for column in COLUMNS if column not in spelled]:
        raise InputError(
            f"{name} has no column {', '.join(missing)}; a regression needs {', '.join(COLUMNS)}. "
            f"Its columns are: {', '.join(present[:40]) or 'none'}"
        )
    return [spelled[column] for column in COLUMNS]


def _checked(name: str, raw: pd.DataFrame) -> pd.DataFrame:
    """Parse the numbers, trim the names and drop blank records. The index of `raw` has the record numbers."""
    rows = pd.DataFrame({factor: raw[factor].astype("string").fillna("").str.strip() for factor in FACTORS})
    for column in COLUMNS[:2]:
        rows[column] = pd.to_numeric(raw[column], errors="coerce").astype(float)
    rows = rows[(rows[list(FACTORS)] != "").any(axis=1) | rows[list(COLUMNS[:2])].notna().any(axis=1)]
    humans = rows["architecture"].isin([level for level in rows["architecture"].unique() if is_human(level)])
    rows["train"] = rows["train"].mask(humans, rows["test"])
    for column in reversed(COLUMNS):
        wrong = rows[column] == "" if column in FACTORS else ~np.isfinite(rows[column])
        for record in rows.index[wrong][:1]:
            cause = "blank" if column in FACTORS else f"{str(raw[column][record])[:40]!r}, not a number"
            raise InputError(f"{name}, record {record}: {column} is {cause}; mend or remove the row")
    return rows
