"""The `audit` command."""

from pathlib import Path
from typing import Annotated

import typer

from selfrep_sa.base.safe_output import OutputFolder
from selfrep_sa.base.threads import connect
from selfrep_sa.cli.options import By, Cluster, Force, Inputs, RoleFlag, Seed, with_reading
from selfrep_sa.corpus.options import ReadOptions

Output = Annotated[
    Path,
    typer.Option("-o", "--output", metavar="DIR", help="The folder for the report and the phrases to ban."),
]


@with_reading
def audit(
    summaries: Annotated[
        list[Path], typer.Argument(help="A set of outputs for each system: files, folders or indexes.")
    ],
    *,
    output: Output,
    inputs: Inputs = None,
    references: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Human outputs for the same task.")
    ] = None,
    baseline: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The outputs of another system or checkpoint, to compare with."),
    ] = None,
    train: Annotated[
        list[Path] | None,
        typer.Option(metavar="CORPUS...", help="Training data: files, folders or stored indexes."),
    ] = None,
    top: Annotated[
        int,
        typer.Option(min=0, metavar="N", help="How many findings and families get examples and an origin."),
    ] = 200,
    fail_on_findings: Annotated[
        bool, typer.Option("--fail-on-findings", help="Exit with status 1 if there is a finding.")
    ] = False,
    by: By = None,
    role: RoleFlag = None,
    seed: Seed = 0,
    cluster: Cluster = None,
    force: Force = False,
    reading: ReadOptions,
) -> None:
    """Find what a model overuses or makes up, and trace it to the training data."""
    from selfrep_sa.auditing import audit as analysis
    from selfrep_sa.auditing.views.report import REPORT_FILES, write_report
    from selfrep_sa.auditing.views.terminal import print_audit

    OutputFolder(output, REPORT_FILES, force=force)  # Refuses now, and not after the work.
    with connect(cluster) as executor:
        result = analysis.audit(
            summaries,
            inputs=inputs,
            references=references,
            baseline=baseline,
            train=train,
            by=by,
            top=top,
            role=role,
            seed=seed,
            executor=executor,
            **reading,
        )
    print_audit(result, write_report(result, output, force=force))
    if fail_on_findings and any(
        each.findings for system in result.systems for each in (system, *system.groups)
    ):
        raise typer.Exit(1)
