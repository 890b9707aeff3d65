"""A cleanup plan as a spreadsheet, a page and a table; and what applying it did."""

import os
from dataclasses import replace
from pathlib import Path

from selfrep_sa.auditing.report_file import REPORT_JSON
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.safe_output import OutputFolder
from selfrep_sa.cleanup.apply.applying import Cleaned
from selfrep_sa.cleanup.plan import KINDS, CleanupPlan, PlanRow
from selfrep_sa.cleanup.plan_file import PLAN_FILES, PLAN_JSON, REPORT_HTML, plan_json
from selfrep_sa.cleanup.plan_table import PLAN_CSV, plan_csv
from selfrep_sa.scoring.views.tables import scores_exhibit
from selfrep_sa.views.html import TEMPLATES
from selfrep_sa.views.tables import Exhibit
from selfrep_sa.views.wording import counted, printable

_TERMINAL_ROWS = 12
_SKIPPED_SHOWN = 3


def plan_folder(output: str | os.PathLike[str], *, force: bool) -> OutputFolder:
    if not force and Path(output, REPORT_JSON).exists() and Path(output, REPORT_HTML).exists():
        raise InputError(f"{output} holds an audit's {REPORT_HTML}; choose another output, or pass --force")
    return OutputFolder(output, PLAN_FILES, force=force)


def save_plan(plan: CleanupPlan, output: str | os.PathLike[str], *, force: bool = False) -> Path:
    """Write plan.csv, plan.json and report.html to a folder, and return the path of the first."""
    folder = plan_folder(output, force=force)
    folder.write_text(REPORT_HTML, plan_page(plan))
    folder.write_text(PLAN_JSON, plan_json(plan, folder.path))
    return folder.write_text(PLAN_CSV, plan_csv(plan))


def plan_page(plan: CleanupPlan) -> str:
    shown = [row for row in plan.rows if row.examples]
    return TEMPLATES.render("cleanup.html", plan=plan, rows=shown, kinds=kinds_exhibit(plan), shorten=_line)


def kinds_exhibit(plan: CleanupPlan) -> Exhibit:
    groups: dict[tuple[str, str], list[PlanRow]] = {}
    for row in plan.rows:
        groups.setdefault((row.kind, row.action), []).append(row)
    rows = [
        (
            title,
            action,
            len(group),
            sum(r.occurrences for r in group),
            sum(r.words for r in group),
            100 * sum(r.share for r in group),
        )
        for kind, title in KINDS.items()
        for action in ("cut", "review", "keep")
        if (group := groups.get((kind, action)))
    ]
    return Exhibit("Findings by kind", ["Kind", "Action", "Rows", "Places", "Words", "% of words"], rows)


def plan_exhibit(plan: CleanupPlan) -> Exhibit:
    """The first rows, and the loss."""
    shown = plan.rows[:_TERMINAL_ROWS]
    audited = any(row.outputs for row in shown)
    rows = [
        (row.action, row.kind, *[row.outputs] * audited, row.documents, row.words, _line(row.text, 90))
        for row in shown
    ]
    cut, review = plan.proposed["cut"], plan.proposed["review"]
    notes = [
        f"Marked cut: {counted(cut.rows, 'row')}, {counted(cut.words, 'word')} ({cut.share:.2%}), "
        f"{counted(cut.records_dropped, 'whole record')}. Marked review: {counted(review.rows, 'row')}."
    ]
    title = f"Cleanup plan for {plan.name}: {counted(plan.records, 'record')}, {counted(plan.words, 'word')}"
    return Exhibit(
        title, ["Action", "Kind", *["Outputs"] * audited, "Documents", "Words", "Text"], rows, notes
    )


def cleaned_lines(cleaned: Cleaned) -> list[str]:
    lines = [
        f"Made {counted(cleaned.cuts, 'cut')} ({counted(cleaned.characters_cut, 'character')}) "
        f"and dropped {counted(cleaned.records_dropped, 'record')}."
    ]
    if cleaned.skipped:
        places = [f"{each.file}, record {each.record}" for each in cleaned.skipped[:_SKIPPED_SHOWN]]
        more = "; --json lists all" * (len(cleaned.skipped) > _SKIPPED_SHOWN)
        lines.append(
            f"Skipped the cuts in {counted(len(cleaned.skipped), 'field')} that they would have left empty "
            f"({'; '.join(places)}{more})."
        )
    if cleaned.undecided:
        lines.append(f"Left alone: {counted(cleaned.undecided, 'row')} marked review.")
    return [*map(printable, lines)]


def change_exhibit(cleaned: Cleaned) -> Exhibit | None:
    named = (("before", cleaned.before), ("after", cleaned.after))
    scores = [replace(score, name=name) for name, score in named if score]
    sample = f", in one record of every {cleaned.scored_every:,}" * (cleaned.scored_every > 1)
    title = f"Self-repetition of the {cleaned.scored_role}s{sample}"
    return replace(scores_exhibit(scores), title=title) if scores else None


def _line(text: str, most: int) -> str:
    return printable(text[:most]) + "…" * (len(text) > most)
