"""A study as the paper's tables."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from selfrep_sa.repetition.examples import Excerpt
from selfrep_sa.studies.planning import describe_cell
from selfrep_sa.studies.regression_rows import HUMAN
from selfrep_sa.studies.results import Study, StudyCell
from selfrep_sa.studies.sample_phrases import SAMPLED_ABOVE, LeadingPhrase
from selfrep_sa.studies.views.regression import regression_exhibit
from selfrep_sa.views.tables import Exhibit, Value

_LEVELS = ["Architecture", "Train", "Test"]
_EXAMPLES = 10
_NO_RERUN = "This study has no length-limited rerun."


def architectures(study: Study) -> list[str]:
    return list(dict.fromkeys(cell.architecture for cell in study.cells))


def ranked_phrases(study: Study) -> list[tuple[StudyCell, LeadingPhrase]]:
    """Put each cell's first phrase before any cell's second, and break ties by length times frequency."""
    found = [(rank, cell, leading) for cell in study.cells for rank, leading in enumerate(cell.specimens)]
    found.sort(key=lambda row: (row[0], -row[2].length * row[2].documents / row[1].scores.holders))
    return [(cell, leading) for _, cell, leading in found]


def repeated(study: Study) -> list[tuple[StudyCell, LeadingPhrase]]:
    return _varied(ranked_phrases(study))


def unsupported(study: Study) -> list[tuple[StudyCell, LeadingPhrase]]:
    """Choose among the phrases that no summary has from its own input."""
    return _varied([(cell, leading) for cell, leading in ranked_phrases(study) if leading.in_own_input == 0])


def _varied(found: list[tuple[StudyCell, LeadingPhrase]]) -> list[tuple[StudyCell, LeadingPhrase]]:
    """Take the first few phrases, but none that lies inside one already taken."""
    shown: list[tuple[StudyCell, LeadingPhrase]] = []
    for cell, leading in found:
        if not any(leading.phrase.casefold() in earlier.phrase.casefold() for _, earlier in shown):
            shown.append((cell, leading))
    return shown[:_EXAMPLES]


def _table_1(study: Study) -> Exhibit:
    rows: list[list[Value]] = [
        [s.phrase, *cell.levels, s.documents, cell.scores.holders, _text(s.example.summary)]
        for cell, s in repeated(study)
    ]
    note = "The leading families of the cells. An audit of a cell lists them all, and traces them."
    header = ["Repeating n-gram", *_LEVELS, "Summaries", "Of", "Example"]
    return Exhibit(
        "Table 1: Examples of self-repetition", header, rows, [note if rows else "Nothing stands out."]
    )


def _table_2(study: Study) -> Exhibit:
    rows = [[name, *values] for name, values in _in_domain(study, lambda cell: cell.scores.score).items()]
    note = (
        "The share of summaries that have a 4-gram in common with another. It grows with the size of the set."
    )
    title = "Table 2: Repetition scores of human and in-domain system summaries"
    return Exhibit(
        title, ["Dataset", *architectures(study)], [row for row in rows if _has_values(row)], [note]
    )


def _table_3(study: Study) -> Exhibit:
    rows: list[list[Value]] = [
        [cell.test, *cell.scores.novelty]
        for cell in study.cells
        if cell.architecture == HUMAN and cell.scores.novelty
    ]
    note = (
        "The percentage of a summary's n-grams that its input lacks."
        if rows
        else "It needs test inputs and references."
    )
    header = ["Dataset", "Unigram", "Bigram", "Trigram", "4-gram"]
    return Exhibit("Table 3: Abstractiveness of human summaries", header, rows, [note])


def _table_4(study: Study) -> Exhibit:
    rows: list[list[Value]] = [
        [s.phrase, *cell.levels, _text(s.example.summary), _text(s.example.input)]
        for cell, s in unsupported(study)
    ]
    note = "No summary has these phrases from its own input. Some may still be fair paraphrases."
    if not rows:
        known = any(cell.scores.novelty for cell in study.cells if cell.architecture != HUMAN)
        note = "The inputs support each leading phrase at least once." if known else "It needs test inputs."
    header = ["Repeating n-gram", *_LEVELS, "Summary", "Input"]
    return Exhibit("Table 4: Repeated phrases that the input lacks", header, rows, [note])


def _table_5(study: Study) -> Exhibit:
    return regression_exhibit(study.regression, "Table 5: Regression of repetition", clustered=True)


def _table_a1(study: Study) -> Exhibit:
    lengths = _in_domain(study, lambda cell: cell.scores.mean_length)
    rows = [[d.name, d.train, d.validation, d.test, d.input_length, *lengths[d.name]] for d in study.datasets]
    header = ["Dataset", "Train", "Validation", "Test", "Input", *architectures(study)]
    note = (
        "Records in each split, then mean lengths in white-space tokens: test inputs and in-domain summaries."
    )
    return Exhibit("Table A1: Sizes and average lengths", header, rows, [note])


def _table_a2(study: Study) -> Exhibit:
    title = "Table A2: Regression after limiting the length"
    if study.limited_regression is None:
        return Exhibit(title, ["Term"], [], [_NO_RERUN])
    return regression_exhibit(study.limited_regression, title, clustered=True)


def _table_a3(study: Study) -> Exhibit:
    return _lengths("Table A3: Average lengths of system summaries", study.cells, "In white-space tokens.")


def _table_a4(study: Study) -> Exhibit:
    limited = sum(cell.limited for cell in study.limited_cells)
    note = f"Cells with a limit: {limited}. The others are those of Table A3." if limited else _NO_RERUN
    return _lengths("Table A4: Average lengths after limiting the length", study.limited_cells, note)


def _sample(study: Study) -> Exhibit:
    rows: list[list[Value]] = [
        [r.phrase, r.architecture, r.train, r.test, r.documents, r.summaries] for r in study.sample
    ]
    note = (
        f"Drawn with seed {study.seed} from the maximal repeats of 4 words or more "
        f"that over {SAMPLED_ABOVE} summaries of a system's cell have."
    )
    return Exhibit(
        "A random sample of frequent n-grams", ["n-gram", *_LEVELS, "Summaries", "Of"], rows, [note]
    )


def _cells(study: Study) -> Exhibit:
    rows: list[list[Value]] = []
    for cell in study.cells:
        scores, matched = cell.scores, cell.equal_size
        rows.append(
            [*cell.levels, scores.documents, scores.score, scores.mean_repetition, scores.mean_length]
        )
        rows[-1] += [matched.score, matched.mean_repetition] if matched else [None, None]
    header = [*_LEVELS, "Summaries", "Score", "Mean repetition", "Mean length"]
    header += ["Score at equal size", "Mean repetition at equal size"]
    size = min(cell.scores.documents for cell in study.cells)
    note = f"Equal size is that of the smallest cell, {size:,} summaries. Larger cells are sampled at random."
    return Exhibit("Every cell", header, rows, [note, study.cells[0].scores.signature])


def _read(study: Study) -> Exhibit:
    rows: list[list[Value]] = [
        [f"{dataset.name}, {split}", str(read)]
        for dataset in study.datasets
        for split, read in dataset.read.items()
    ]
    cells = [*study.cells, *(cell for cell in study.limited_cells if cell.limited)]
    rows += [[describe_cell(c.levels) + ", length-limited" * c.limited, str(c.scores.read)] for c in cells]
    return Exhibit("What was read", ["For", "Files and fields"], rows)


TABLES: dict[str, Callable[[Study], Exhibit]] = {
    "table-1": _table_1,
    "table-2": _table_2,
    "table-3": _table_3,
    "table-4": _table_4,
    "table-5": _table_5,
    "table-a1": _table_a1,
    "table-a2": _table_a2,
    "table-a3": _table_a3,
    "table-a4": _table_a4,
    "sample": _sample,
    "cells": _cells,
    "read": _read,
}


def _in_domain(study: Study, value: Callable[[StudyCell], float]) -> dict[str, list[Value]]:
    values = {cell.levels: value(cell) for cell in study.cells}
    return {d.name: [values.get((a, d.name, d.name)) for a in architectures(study)] for d in study.datasets}


def _lengths(title: str, cells: Sequence[StudyCell], note: str) -> Exhibit:
    lengths = {cell.levels: cell.scores.mean_length for cell in cells if cell.architecture != HUMAN}
    systems = list(dict.fromkeys(architecture for architecture, _, _ in lengths))
    pairs = dict.fromkeys((train, test) for _, train, test in lengths)
    rows: list[list[Value]] = [
        [*pair, *(lengths.get((system, *pair)) for system in systems)] for pair in pairs
    ]
    return Exhibit(title, ["Train", "Test", *systems], rows, [note])


def _has_values(row: Sequence[object]) -> bool:
    return any(value is not None for value in row[1:])


def _text(excerpt: Excerpt | None) -> str:
    return excerpt.before + excerpt.match + excerpt.after if excerpt else ""
