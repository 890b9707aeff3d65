"""Saving a plan: its table, its places, and a page that shows its rows in context."""

import os
from pathlib import Path

from selfrep_sa.auditing.report_file import REPORT_JSON
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.safe_output import OutputFolder
from selfrep_sa.cleanup.plan import CleanupPlan
from selfrep_sa.cleanup.plan_file import PLAN_FILES, PLAN_JSON, REPORT_HTML, plan_json
from selfrep_sa.cleanup.plan_table import PLAN_CSV, plan_csv
from selfrep_sa.cleanup.views import summary
from selfrep_sa.views.html import Templates

_TEMPLATES = Templates(summary=summary)


def plan_folder(output: str | os.PathLike[str], *, force: bool) -> OutputFolder:
    """The folder for a plan, if writing there would replace nothing of value."""
    if not force and Path(output, REPORT_JSON).exists() and Path(output, REPORT_HTML).exists():
        raise InputError(f"{output} holds another {REPORT_HTML}; choose another output, or pass --force")
    return OutputFolder(output, PLAN_FILES, force=force)


def save_plan(plan: CleanupPlan, output: str | os.PathLike[str], *, force: bool = False) -> Path:
    """Write plan.csv, plan.json and report.html to a folder.

    Args:
        plan: What `plan_cleanup` returned, perhaps with other actions.
        output: The folder, which is made if need be.
        force: Replace files that were edited, or that selfrep did not write.

    Returns:
        The path of plan.csv, which people edit and `apply_cleanup` takes.

    Raises:
        InputError: If a file would be replaced that needs `force`.

    Example:
        >>> selfrep_sa.save_plan(selfrep_sa.plan_cleanup("data/train.jsonl"), "my-plan").name
        'plan.csv'
    """
    folder = plan_folder(output, force=force)
    folder.write_text(REPORT_HTML, plan_page(plan))
    folder.write_text(PLAN_JSON, plan_json(plan, folder.path))
    return folder.write_text(PLAN_CSV, plan_csv(plan))


def plan_page(plan: CleanupPlan) -> str:
    return _TEMPLATES.render("cleanup.html", plan=plan, rows=[row for row in plan.rows if row.examples])
