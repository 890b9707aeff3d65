from pathlib import Path
from typing import Annotated

import typer

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.progress import notes
from selfrep_sa.cli.options import Force, Json, with_reading
from selfrep_sa.corpus.options import ReadOptions


@with_reading
def clean(
    corpus: Annotated[
        list[Path], typer.Argument(help="Training data: files or folders; for the plan, also a stored index.")
    ],
    *,
    output: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="DIR", help="The folder for the plan, or the cleaned files."),
    ],
    apply: Annotated[
        Path | None, typer.Option(metavar="PLAN", help="Carry out the rows marked cut in this plan.csv.")
    ] = None,
    test: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Also find the records that overlap this test set."),
    ] = None,
    from_audit: Annotated[
        Path | None,
        typer.Option(
            metavar="REPORT", help="Also find the sentences behind the suspects in this report.json."
        ),
    ] = None,
    family: Annotated[
        list[str] | None,
        typer.Option(metavar="RANK|WORDS", help="Look for this family instead of the suspects. Repeatable."),
    ] = None,
    as_json: Json = False,
    force: Force = False,
    reading: ReadOptions,
) -> None:
    """Plan what to cut from training data; with --apply, write cleaned copies."""
    if apply and (test or from_audit or family):
        raise InputError("--test, --from-audit and --family add rows to a plan; use them before --apply")

    from selfrep_sa.cleanup.apply.applying import apply_cleanup
    from selfrep_sa.cleanup.apply.destination import REMOVED
    from selfrep_sa.cleanup.plan_file import REPORT_HTML
    from selfrep_sa.cleanup.planning import plan_cleanup
    from selfrep_sa.cleanup.views import report as views
    from selfrep_sa.views.json_output import print_json

    if apply:
        cleaned = apply_cleanup(corpus, apply, output, force=force, **reading)
        notes.info(f"The cleaned data is in {output}, and all that went is in {output / REMOVED}.")
        if as_json:
            print_json(cleaned)
            return
        print(*views.cleaned_lines(cleaned), "", sep="\n")
        if exhibit := views.change_exhibit(cleaned):
            exhibit.show()
        return

    views.plan_folder(output, force=force)
    plan = plan_cleanup(corpus, test=test or None, from_audit=from_audit, families=family or (), **reading)
    path = views.save_plan(plan, output, force=force)
    if as_json:
        print_json(plan)
    elif plan.rows:
        views.plan_exhibit(plan).show()
    else:
        print("Nothing to clean: no boilerplate, and no duplicates.")
    notes.info(
        f"Nothing is cut yet. Read {output / REPORT_HTML}, edit {path}, and run again with --apply {path}."
    )
