from pathlib import Path
from typing import Annotated

import typer

from selfrep_sa.cli.analysis_options import Cluster, Inputs, RoleFlag, Seed
from selfrep_sa.cli.options import Force, with_reading
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.index.cluster import connect
from selfrep_sa.outputs import OutputFolder

Output = Annotated[
    Path, typer.Option("-o", "--output", metavar="DIR", help="The folder for report.html and report.json.")
]


@with_reading
def audit(
    summaries: Annotated[
        list[Path], typer.Argument(help="A set of summaries for each system: files, folders or indexes.")
    ],
    *,
    output: Output,
    inputs: Inputs = None,
    references: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Human summaries, as a baseline.")
    ] = None,
    train: Annotated[
        list[Path] | None,
        typer.Option(metavar="CORPUS", help="Training data: a file, folder or stored index. Repeatable."),
    ] = None,
    top: Annotated[
        int, typer.Option(min=0, metavar="N", help="How many families of each system get the close look.")
    ] = 200,
    role: RoleFlag = None,
    seed: Seed = 0,
    cluster: Cluster = None,
    force: Force = False,
    reading: ReadOptions,
) -> None:
    """Score summaries, find the phrases they repeat, and trace those to the training data."""
    from selfrep_sa.analysis import audit as analysis
    from selfrep_sa.analysis.audit_file import REPORT_JSON
    from selfrep_sa.report.json_text import to_json
    from selfrep_sa.report.scores import scores_exhibit

    folder = OutputFolder(output, [REPORT_JSON], force=force)
    with connect(cluster) as executor:
        result = analysis.audit(
            summaries,
            inputs=inputs,
            references=references,
            train=train,
            top=top,
            role=role,
            seed=seed,
            executor=executor,
            **reading,
        )
    folder.write_text(REPORT_JSON, to_json(result) + "\n")
    scores_exhibit([system.scores for system in result.systems]).show()
