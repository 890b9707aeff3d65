"""Choosing the writer for a file, and saying beforehand what cannot be written."""

from __future__ import annotations

import io
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.formats.delimited import DelimitedTable
from selfrep_sa.corpus.formats.fairseq import FairseqTable
from selfrep_sa.corpus.formats.json.json_file import JsonTable
from selfrep_sa.corpus.formats.json.jsonl import JsonLinesTable
from selfrep_sa.corpus.formats.table import Table
from selfrep_sa.corpus.formats.text import TextTable
from selfrep_sa.corpus.locations.files import TABLE_SUFFIXES, File, given_format, suffix_of
from selfrep_sa.corpus.parts import Part
from selfrep_sa.corpus.rewriting.byte_output import write_text
from selfrep_sa.corpus.rewriting.changes import Changes
from selfrep_sa.corpus.rewriting.json_files import changed_json_file
from selfrep_sa.corpus.rewriting.lines import (
    changed_lines,
    changed_rows,
    changed_text,
    cuts_by_column,
)
from selfrep_sa.corpus.sources import Source
from selfrep_sa.corpus.streams import Stream, open_bytes

if TYPE_CHECKING:
    from selfrep_sa.corpus.formats.excel import ExcelTable


def check_rewritable(sources: Sequence[Source]) -> dict[int, str]:
    """Make sure that each source can be written again with nothing changed but the cuts.

    Returns:
        For each source from which no record may be dropped, by its number, the reason.

    Raises:
        InputError: If a source cannot be written again at all.
    """
    undroppable = {}
    for number, source in enumerate(sources):
        for part in source.parts:
            if isinstance(part.origin, File) and (reason := _check_file(part, part.origin)):
                undroppable[number] = reason
    return undroppable


def _check_file(part: Part, file: File) -> str | None:
    if not file.members and not file.paths:
        raise InputError(f"{file.name} is a pipe, and cleaning reads its data twice; save it as a file")
    format = _named_format(part, file)
    if format == "parquet":
        from selfrep_sa.corpus.rewriting.arrow_files import ParquetCopy

        ParquetCopy(file.name, file.open(part.reading).source)  # type: ignore[attr-defined]
    elif format == "xlsx":
        return _check_workbook(part, file)
    elif (
        format in (None, "fairseq") and not file.members and isinstance(part.open("corpus")[0], FairseqTable)
    ):
        raise InputError(
            f"{file.name} is the output of fairseq-generate, which cannot be written again; "
            "pass --format text to clean its lines"
        )
    return None


def _check_workbook(part: Part, file: File) -> str | None:
    from selfrep_sa.corpus.rewriting.workbooks import Workbook

    table: ExcelTable
    table, layout = part.open("corpus")  # type: ignore[assignment]
    book = Workbook(table.content, table.title)
    computed = book.columns_of_computed_text(table.header_row + 1)
    for field in layout.text_fields:
        if not field.side and field.path and table.distinct_names.index(field.path[0]) in computed:
            raise InputError(
                f"{file.name} has formulas in its column {field.name!r}, and text cannot be cut from those; "
                "save a copy with that column pasted as values, and clean the copy"
            )
    if fixed := book.what_fixes_rows():
        return f"{file.name} has {fixed}, which would point at other rows if one were dropped"
    return None


def _named_format(part: Part, file: File) -> str | None:
    return (
        None
        if file.members
        else given_format(file.name, part.reading) or TABLE_SUFFIXES.get(suffix_of(file.name))
    )


def rewrite_file(part: Part, changes: Changes, target: Path, *, same_columns: bool = False) -> int | None:
    """Write the part's file to `target` with these changes. A file that is one dropped record is not written.

    `same_columns` says that other files must have the same columns as this one.

    Returns:
        For Parquet and Arrow files, how many bytes less the data takes in memory.
    """
    file = part.origin
    assert isinstance(file, File) and file.path
    if file.members:
        _rewrite_documents(part, file, changes, target)
    elif not len(changes.touched):
        shutil.copyfile(file.path, target)
    elif _named_format(part, file) in ("parquet", "arrow"):
        return _rewrite_arrow(part, file, changes, target, same_columns)
    elif _named_format(part, file) == "xlsx":
        _rewrite_workbook(part.open("corpus")[0], changes, target)  # type: ignore[arg-type]
    elif (blocks := _changed_blocks(part.open("corpus")[0], part, file, changes)) is not None:
        write_text(target, blocks, file.path, part.reading.get("encoding"))
    return None


def _changed_blocks(table: Table, part: Part, file: File, changes: Changes) -> Iterable[bytes] | None:
    if isinstance(table, JsonLinesTable):
        return changed_lines(table.blocks, changes, is_json=True)
    if isinstance(table, DelimitedTable):
        return changed_rows(table, changes)
    if isinstance(table, JsonTable):
        return changed_json_file(Stream(file.name, file.path, part.reading), table, changes)
    assert isinstance(table, TextTable)
    return changed_lines(table.stream.lines(), changes, is_json=False)


def _rewrite_documents(part: Part, folder: File, changes: Changes, target: Path) -> None:
    """`target` is a folder, unless the one file was given by itself."""
    touched = set(changes.touched.tolist())
    for number, (member, original) in enumerate(zip(folder.members, folder.paths, strict=True), 1):
        copy = target / member if folder.given else target
        text = (
            changed_text(number, Stream(member, original, part.reading).text(), changes)
            if number in touched
            else ""
        )
        if text is None:
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        if number in touched:
            write_text(copy, [text.encode()], original, part.reading.get("encoding"))
        else:
            shutil.copyfile(original, copy)


def _rewrite_arrow(part: Part, file: File, changes: Changes, target: Path, same_columns: bool) -> int:
    from selfrep_sa.corpus.rewriting.arrow_files import BatchEditor, IpcCopy, ParquetCopy

    source = file.open(part.reading).source  # type: ignore[attr-defined]
    copy = ParquetCopy(file.name, source) if _named_format(part, file) == "parquet" else IpcCopy(source)
    editor = BatchEditor(copy.schema, changes, columns_read(part), same_columns=same_columns)
    with open_bytes(target, "wb") as output:
        copy.write(output, editor)
    return editor.bytes_removed


def columns_read(part: Part) -> set[str]:
    return {field.path[0] for field in part.final_layout().text_fields if field.path}


def _rewrite_workbook(table: ExcelTable, changes: Changes, target: Path) -> None:
    from selfrep_sa.corpus.rewriting.workbooks import Workbook

    cuts, dropped = {}, []
    for number, record in table.records(changes.touched):
        row, cells = number + table.header_row + 1, list(record.values())
        by_column = cuts_by_column(number, table.distinct_names, cells, changes)
        if by_column is None:
            dropped.append(row)
        else:
            cuts[row] = {column: (cells[column], ranges) for column, ranges in by_column.items()}
    content = io.BytesIO()  # A zip file is written with seeks, which a compressed stream cannot make.
    Workbook(table.content, table.title).write(content, cuts, dropped)
    with open_bytes(target, "wb") as output:
        output.write(content.getbuffer())
