"""Text, JSON Lines and CSV. A record that is not touched is copied byte for byte."""

from collections.abc import Iterable, Iterator, Sequence

from selfrep_sa.corpus.formats.delimited import DelimitedTable, SourceRow
from selfrep_sa.corpus.formats.json.json_spans import DECODER
from selfrep_sa.corpus.formats.table import touched_rows
from selfrep_sa.corpus.rewriting.changes import Changes, Ranges, cut_record, without
from selfrep_sa.corpus.rewriting.flat_json import locate_cuts
from selfrep_sa.corpus.rewriting.json_text import cut_json
from selfrep_sa.corpus.streams import Lines


def changed_text(number: int, text: str, changes: Changes) -> str | None:
    """A touched record that is plain text, after its changes; None if it is dropped."""
    if number in changes.dropped:
        changes.drop(number, text)
        return None
    return cut_record(text, changes.cut(number, text))


def changed_json(number: int, text: str, changes: Changes) -> str | None:
    """A touched record that is JSON, after its changes; None if it is dropped."""
    source = text.removeprefix("\ufeff")
    if number in changes.dropped:
        changes.drop(number, None, source)
        return None
    record = DECODER.decode(source)
    return cut_json(text, 0, record, changes.cut(number, record))


def changed_lines(blocks: Iterable[Lines], changes: Changes, *, is_json: bool) -> Iterator[bytes]:
    """The blocks of a file that has a record on each line."""
    for lines in blocks:
        flat = locate_cuts(lines, changes.flat_cuts(lines.first, len(lines))) if is_json else {}
        data, offsets, pieces, reached = (
            memoryview(lines.data),
            lines.offsets.tolist(),
            list[bytes | memoryview](),
            0,
        )
        for row in touched_rows(changes.touched, lines.first, len(lines)):
            number = lines.first + row
            ranges = flat.get(number)
            if ranges and changes.made_flat_cuts(
                number, [f'"{lines.data[a:b].decode()}"' for a, b in ranges]
            ):
                for start, end in sorted(ranges):
                    pieces.append(data[reached:start])
                    reached = end
                continue
            start, stop = offsets[row : row + 2]
            end = stop - sum(lines.data.endswith(ending, start, stop) for ending in (lines.newline, b"\r\n"))
            text = (changed_json if is_json else changed_text)(number, str(data[start:end], "utf-8"), changes)
            pieces += data[reached:start], b"" if text is None else text.encode()
            reached = stop if text is None else end
        yield b"".join([*pieces, data[reached:]])


def changed_rows(table: DelimitedTable, changes: Changes) -> Iterator[bytes]:
    """The rows of a CSV file. In a touched row only the cut cells change, and they keep their quotes."""
    for row in table.pieces(changes.touched):
        if not isinstance(row, SourceRow):
            yield row
        elif (cuts := cuts_by_column(row.number, table.distinct_names, row.cells, changes)) is not None:
            yield _cut_cells(row.text, row.cells, cuts, table).encode()


def cuts_by_column(
    number: int, names: list[str], row: Sequence[str], changes: Changes
) -> dict[int, Ranges] | None:
    """What goes from each cell of a touched row; None if the row is dropped."""
    record = dict(zip(names, row, strict=False))
    if number in changes.dropped:
        changes.drop(number, record)
        return None
    return {names.index(str(path[0])): ranges for path, ranges in changes.cut(number, record).items()}


def _cut_cells(text: str, row: list[str], cuts: dict[int, Ranges], table: DelimitedTable) -> str:
    has_quotes = table.has_quotes
    pieces, reached, start = list[str](), 0, 0
    for column, cell in enumerate(row[: max(cuts, default=-1) + 1]):
        while table.dialect.get("skipinitialspace") and text.startswith(" ", start):
            start += 1
        is_quoted = has_quotes and text.startswith('"', start)
        end = start + len(cell) + is_quoted * (2 + cell.count('"'))
        if column in cuts:
            new = without(cell, cuts[column])
            if is_quoted or (has_quotes and new.startswith('"')):
                new = '"' + new.replace('"', '""') + '"'
            pieces += text[reached:start], new
            reached = end
        start = end + 1
    return "".join([*pieces, text[reached:]])
