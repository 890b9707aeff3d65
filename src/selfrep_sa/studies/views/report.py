"""A study's files: the page, its tables as CSV and LaTeX, and the rows of its regression."""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import chain, repeat
from pathlib import Path

from selfrep_sa.base.safe_output import OutputFolder
from selfrep_sa.studies.check import StudyCheck
from selfrep_sa.studies.regression_rows import COLUMNS, HUMAN
from selfrep_sa.studies.study import Study, StudyCell
from selfrep_sa.studies.views import plots as study_plots
from selfrep_sa.studies.views import tables as study_tables
from selfrep_sa.studies.views.regression import interaction_sentence
from selfrep_sa.studies.views.tables import TABLES
from selfrep_sa.views.html import TEMPLATES
from selfrep_sa.views.json_output import to_json
from selfrep_sa.views.spreadsheet import to_csv
from selfrep_sa.views.wording import counted

_PAGE, _JSON, _ROWS = "study.html", "study.json", "repetition.csv"
FILES = [_PAGE, _JSON, _ROWS, *(f"tables/{name}.{kind}" for name in TABLES for kind in ("csv", "tex"))]


def save_study(study: Study, output: str | os.PathLike[str], *, force: bool = False) -> Path:
    """Write the study's files in the folder `output`, and return the page's path."""
    folder = OutputFolder(output, FILES, force=force)
    tables = {name: make(study) for name, make in TABLES.items()}
    for name, table in tables.items():
        folder.write_text(f"tables/{name}.csv", table.to_csv())
        folder.write_text(f"tables/{name}.tex", table.to_latex())
    folder.write_text(_ROWS, _regression_rows(study.cells))
    folder.write_text(_JSON, to_json(study) + "\n")
    page = TEMPLATES.render(
        "study.html",
        study=study,
        tables=tables,
        headline=_headline(study),
        interaction=interaction_sentence(study.regression),
        heat_maps=study_plots.heat_maps(study),
        coefficient_plot=study_plots.coefficient_plot(study.regression),
        quoted={"table-1": study_tables.repeated(study), "table-4": study_tables.unsupported(study)},
    )
    return folder.write_text(_PAGE, page)


def check_lines(check: StudyCheck) -> list[str]:
    rerun = f", and {check.limited_cells:,} again with a length limit" if check.limited_cells else ""
    return [
        f"{counted(check.cells, 'cell')}{rerun}.",
        f"To do: {counted(check.to_finetune, 'model')} to fine-tune, "
        f"{counted(check.to_generate, 'set')} of summaries to generate.",
        "Missing:" if check.missing else "Nothing is missing.",
        *(f"  {line}" for problem in check.missing for line in problem.split("\n")),
    ]


def _headline(study: Study) -> str:
    cell = max((c for c in study.cells if c.architecture != HUMAN), key=lambda c: c.scores.mean_repetition)
    human = [c.scores.mean_repetition for c in study.cells if c.levels == (HUMAN, cell.test, cell.test)]
    return (
        f"{cell.architecture}, trained on {cell.train} and tested on {cell.test}, repeats itself most: "
        f"its mean repetition is {cell.scores.mean_repetition:.2f}"
        + (f", where that of the human summaries is {human[0]:.2f}." if human else ".")
    )


def _regression_rows(cells: Sequence[StudyCell]) -> str:
    columns = ((cell.scores.per_summary, cell.levels) for cell in cells)
    rows = (
        zip(
            each.repetition.tolist(),
            each.length.tolist(),
            *map(repeat, levels),
            each.record.tolist(),
            strict=False,
        )
        for each, levels in columns
    )
    return to_csv([*COLUMNS, "record"], chain.from_iterable(rows))
