"""A study's files: the page, its tables as CSV and LaTeX, and the rows of its regression."""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import chain, repeat
from math import hypot
from pathlib import Path

from selfrep_sa.base.safe_output import OutputFolder
from selfrep_sa.studies.check import StudyCheck
from selfrep_sa.studies.planning import describe_cell
from selfrep_sa.studies.regression_rows import COLUMNS, HUMAN
from selfrep_sa.studies.results import Study, StudyCell
from selfrep_sa.studies.views import plots as study_plots
from selfrep_sa.studies.views import tables as study_tables
from selfrep_sa.studies.views.regression import interaction_sentence
from selfrep_sa.studies.views.tables import TABLES
from selfrep_sa.views.html import TEMPLATES
from selfrep_sa.views.json_output import to_json
from selfrep_sa.views.tables import to_csv
from selfrep_sa.views.wording import counted

_PAGE, _JSON, _ROWS = "study.html", "study.json", "repetition.csv"
FILES = [_PAGE, _JSON, _ROWS, *(f"tables/{name}.{kind}" for name in TABLES for kind in ("csv", "tex"))]
_STANDARD_ERRORS = 2


def save_study(study: Study, output: str | os.PathLike[str], *, force: bool = False) -> Path:
    """Write a study's page, its JSON, its tables as CSV and LaTeX, and the rows of its regression.

    Args:
        study: What `study` returned.
        output: The folder to write in. It is made if need be.
        force: Whether to replace files that were edited, or that selfrep did not write.

    Returns:
        The path of study.html.

    Raises:
        InputError: If a file is in the way, and `force` is not set.

    Example:
        >>> import pathlib
        >>> _ = pathlib.Path("saved.toml").write_text('''
        ... datasets.News.references = "data/references.txt"
        ... cells = [{ architecture = "A", train = "News", test = "News", output = "data/summaries.txt" }]
        ... ''')
        >>> selfrep_sa.save_study(selfrep_sa.study("saved.toml"), "results").name
        'study.html'
    """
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
        headline=headline(study),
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


def headline(study: Study) -> str:
    """Name the system's cell that repeats itself most when all cells have the same size."""
    matched = {cell.levels: cell.equal_size for cell in study.cells if cell.equal_size}
    systems = [levels for levels in matched if levels[0] != HUMAN]
    first, *others = sorted(systems, key=lambda levels: -matched[levels].mean_repetition)
    best, human = matched[first], matched.get((HUMAN, first[2], first[2]))
    if not best.mean_repetition:
        return f"No system repeats itself in sets of {counted(best.documents, 'summary', 'summaries')}."
    sentence = (
        f"In sets of {best.documents:,} summaries, {describe_cell(first)}, "
        + ("repeats itself most: its mean repetition is" if others else "has a mean repetition of")
        + f" {best.mean_repetition:.2f}"
        + (f", where that of the human summaries is {human.mean_repetition:.2f}." if human else ".")
    )
    if others:
        second = matched[others[0]]
        if best.mean_repetition - second.mean_repetition < _STANDARD_ERRORS * hypot(best.error, second.error):
            sentence += f" {describe_cell(others[0])}, is level with it within chance"
            sentence += f", at {second.mean_repetition:.2f}."
    return sentence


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
