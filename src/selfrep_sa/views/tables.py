"""A captioned table, for the terminal, a page, a spreadsheet or a LaTeX paper."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from selfrep_sa.views.wording import printable

Value = str | int | float | None

MISSING = "–"
_PROSE_WIDTH = 30
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # After \\ they would be its arguments.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    MISSING: "--",
}
_FORMULA_STARTS = ("=", "+", "-", "@")


@dataclass(frozen=True)
class Exhibit:
    """A table with a title and notes. A column in which no value is a string is set as numbers."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Value]]
    notes: Sequence[str] = ()
    decimals: Mapping[str, int] = field(default_factory=dict)
    """The number of decimals, for the columns that do not have two."""
    p_values: Sequence[str] = ()
    """The columns of p-values, in which a very small one is written as "<0.001" and not as zero."""

    @property
    def numeric(self) -> list[bool]:
        return [not any(isinstance(row[n], str) for row in self.rows) for n in range(len(self.header))]

    @property
    def cells(self) -> list[list[str]]:
        return [list(map(self._cell, row, self.header)) for row in self.rows]

    def _cell(self, value: Value, column: str) -> str:
        if column in self.p_values and isinstance(value, float):
            return "<0.001" if value < 0.001 else f"{value:.3f}"
        return _shown(value, self.decimals.get(column, 2))

    def show(self) -> None:
        columns = [
            Column(Text(printable(name)), justify="right" if numeric else "left", overflow="fold")
            for name, numeric in zip(self.header, self.numeric, strict=True)
        ]
        table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for row in self.cells:
            table.add_row(*map(Text, row))
        console = Console(highlight=False)
        if not console.is_terminal:
            console.width = 200
        console.print(Text(printable(self.title), style="bold"), table, sep="\n")
        for note in self.notes:
            console.print(Text(printable(note)), soft_wrap=True)

    def to_csv(self) -> str:
        """Write the table as CSV, with its numbers unrounded."""
        return to_csv(self.header, self.rows)

    def to_latex(self) -> str:
        """Write a `table`, or a `longtable` if a column holds prose. It needs booktabs and longtable."""
        lines = [self.header, *self.cells]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        header, *rows = (" & ".join(map(_latex, line)) + r" \\" for line in lines)
        body = "\n".join([r"\toprule", header, r"\midrule", *rows, r"\bottomrule"])
        title = re.sub(r"^Table \w+: ", "", self.title)  # LaTeX gives its own number.
        caption = rf"\caption{{{_latex(' '.join([f'{title}.', *self.notes]))}}}"
        columns = _latex_columns(widths, self.numeric)
        if max(widths) > _PROSE_WIDTH:
            parts = [
                r"{\footnotesize",
                rf"\begin{{longtable}}{{{columns}}}",
                body,
                caption,
                r"\end{longtable}}",
            ]
        else:
            parts = [r"\begin{table}", r"\centering\footnotesize", rf"\begin{{tabular}}{{{columns}}}", body]
            parts += [r"\end{tabular}", caption, r"\end{table}"]
        return "\n".join(parts) + "\n"


def _latex_columns(widths: Sequence[int], numeric: Sequence[bool]) -> str:
    """Prose shares what the other columns leave of the line, and the longer gets more."""
    taken = sum(0.55 * width * (width <= _PROSE_WIDTH) + 1.5 for width in widths)
    shares = [width**0.5 * (width > _PROSE_WIDTH) for width in widths]
    return "".join(
        rf"p{{{share / sum(shares):.2f}\dimexpr\linewidth-{taken:.0f}em\relax}}" if share else "lr"[right]
        for share, right in zip(shares, numeric, strict=True)
    )


def _shown(value: Value, decimals: int) -> str:
    if value is None:
        return MISSING
    if isinstance(value, str):
        return printable(value)
    return f"{value:,}" if isinstance(value, int) else f"{value:z,.{decimals}f}"


def _latex(text: str) -> str:
    if re.fullmatch(r"-[\d.,]+", text):
        return f"$-${text[1:]}"
    return "".join(_LATEX.get(character, character) for character in printable(text))


def to_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """Strings that a spreadsheet would run as formulas get a leading apostrophe; numbers stay numbers."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell
