"""The command `clean`: make a plan, or apply one."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.progress import notes
from selfrep_sa.base.threads import connect
from selfrep_sa.cli.options import Cluster, Force, Json, Memory, with_reading
from selfrep_sa.corpus.options import ReadOptions


def _option(metavar: str, help: str) -> typer.models.OptionInfo:
    return typer.Option(metavar=metavar, help=help)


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
    apply: Annotated[Path | None, _option("PLAN", "Carry out the rows marked cut in this plan.csv.")] = None,
    cut: Annotated[
        list[str] | None, _option("KIND", "Cut all rows of a kind; 'passage' finds long copied passages.")
    ] = None,
    keep: Annotated[list[str] | None, _option("KIND", "Keep all rows of a kind, such as furniture.")] = None,
    test: Annotated[list[Path] | None, _option("FILE...", "List the records that hold a test item.")] = None,
    phrase: Annotated[
        list[str] | None, _option("TEXT|FILE", "Cut this phrase, or those of a file. Repeatable.")
    ] = None,
    from_audit: Annotated[
        Path | None, _option("REPORT", "List first the sentences behind the findings in this report.json.")
    ] = None,
    family: Annotated[
        list[str] | None, _option("RANK|WORDS", "Look for this family instead of the findings. Repeatable.")
    ] = None,
    from_explain: Annotated[
        Path | None, _option("JSON", "List first the training pairs that this result of `explain` names.")
    ] = None,
    role: Annotated[
        Literal["input", "target", "text"] | None, typer.Option(help="Look for phrases in this role only.")
    ] = None,
    drop_records: Annotated[
        bool, typer.Option("--drop-records", help="Drop the records that have a phrase, instead of cutting.")
    ] = False,
    cues: Annotated[
        list[Path] | None, _option("FILE", "More wordings of appeals and credits to cut.")
    ] = None,
    no_default_cues: Annotated[
        bool, typer.Option("--no-default-cues", help="Use only the cues of --cues.")
    ] = False,
    memory: Memory = None,
    cluster: Cluster = None,
    as_json: Json = False,
    force: Force = False,
    reading: ReadOptions,
) -> None:
    """Plan what to cut from training data; with --apply, write cleaned copies."""
    from selfrep_sa.views.json_output import print_json

    if apply:
        names = "test phrase from-audit family from-explain role drop-records cues no-default-cues cluster"
        values = (
            test,
            phrase,
            from_audit,
            family,
            from_explain,
            role,
            drop_records,
            cues,
            no_default_cues,
            cluster,
        )
        if given := [name for name, value in zip(names.split(), values, strict=True) if value]:
            raise InputError(f"--{given[0]} is for making a plan; give it then, and not with --apply")

        from selfrep_sa.cleanup.apply.applying import apply_cleanup
        from selfrep_sa.cleanup.apply.report import show_cleaned
        from selfrep_sa.cleanup.plan_file import open_plan

        decided = open_plan(apply).with_kinds(cut=cut or (), keep=keep or ()) if cut or keep else apply
        cleaned = apply_cleanup(corpus, decided, output, memory=memory, force=force, **reading)
        print_json(cleaned) if as_json else show_cleaned(cleaned)
        return

    from selfrep_sa.cleanup.plan_file import REPORT_HTML
    from selfrep_sa.cleanup.planning import plan_cleanup
    from selfrep_sa.cleanup.views.report import plan_folder, save_plan
    from selfrep_sa.cleanup.views.summary import pages_warning, print_plan

    plan_folder(output, force=force)  # Refuses now, and not after the work.
    with connect(cluster) as executor:
        plan = plan_cleanup(
            corpus,
            test=test or None,
            from_audit=from_audit,
            families=family or (),
            from_explain=from_explain,
            phrases=phrase or (),
            role=role,
            drop_records=drop_records,
            cut=cut or (),
            keep=keep or (),
            cues=cues or (),
            default_cues=not no_default_cues,
            memory=memory,
            executor=executor,
            **reading,
        )
    path = save_plan(plan, output, force=force)
    if as_json and (warning := pages_warning(plan)):
        notes.warning(warning)
    print_json(plan) if as_json else print_plan(plan)
    if plan.rows:
        notes.info(f"Nothing is cut yet. Read {output / REPORT_HTML}, edit {path}, and add --apply {path}.")
