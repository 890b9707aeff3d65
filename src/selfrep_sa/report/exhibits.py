"""A captioned table of the study, for the terminal, a spreadsheet or a LaTeX paper."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from selfrep_sa.report.plain import printable
from selfrep_sa.report.spreadsheet import to_csv

Value = str | int | float | None

MISSING = "–"
_PROSE = 40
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


@dataclass(frozen=True)
class Exhibit:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Value]]
    notes: Sequence[str] = ()
    decimals: Mapping[str, int] = field(default_factory=dict)
    """For the columns that do not have two."""

    @property
    def numeric(self) -> list[bool]:
        return [not any(isinstance(row[n], str) for row in self.rows) for n in range(len(self.header))]

    @property
    def cells(self) -> list[list[str]]:
        decimals = [self.decimals.get(name, 2) for name in self.header]
        return [list(map(_shown, row, decimals)) for row in self.rows]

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
        """Numbers are not rounded."""
        return to_csv(self.header, self.rows)

    def to_latex(self) -> str:
        """A `table` environment; it needs the package booktabs."""
        cells, numeric = self.cells, self.numeric
        prose = [any(len(row[n]) > _PROSE for row in cells) for n in range(len(numeric))]
        paragraph = f"p{{{0.6 / max(sum(prose), 1):.2f}\\linewidth}}"
        columns = "".join(paragraph if p else "r" if n else "l" for p, n in zip(prose, numeric, strict=True))
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in [self.header, *cells])
        return "\n".join(
            [
                r"\begin{table}",
                r"\centering\small",
                rf"\begin{{tabular}}{{{columns}}}",
                *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
                r"\end{tabular}",
                rf"\caption{{{_latex(' '.join([f'{self.title}.', *self.notes]))}}}",
                "\\end{table}\n",
            ]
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
