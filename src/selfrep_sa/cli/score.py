"""The command `selfrep score`."""

from pathlib import Path
from typing import Annotated

import typer

from selfrep_sa.base.safe_output import OutputFolder
from selfrep_sa.base.threads import connect
from selfrep_sa.cli.options import By, Cluster, Force, Inputs, Json, RoleFlag, Seed, with_reading
from selfrep_sa.corpus.options import ReadOptions


@with_reading
def score(
    files: Annotated[list[Path], typer.Argument(help="Sets of summaries: files, folders or stored indexes.")],
    *,
    inputs: Inputs = None,
    per_summary: Annotated[
        Path | None,
        typer.Option(metavar="OUT.csv", help="Write each summary's record, length and repetition."),
    ] = None,
    n: Annotated[int, typer.Option("-n", "--n", min=1, help="The shortest n-gram that counts.")] = 4,
    by: By = None,
    diversity: Annotated[
        bool, typer.Option("--diversity", help="Add the diversity package's number.")
    ] = False,
    role: RoleFlag = None,
    seed: Seed = 0,
    cluster: Cluster = None,
    as_json: Json = False,
    force: Force = False,
    reading: ReadOptions,
) -> None:
    """Score self-repetition as the paper does; with inputs, novelty too."""
    from selfrep_sa.scoring.scores import compare
    from selfrep_sa.scoring.views.tables import per_summary_csv, scores_exhibit
    from selfrep_sa.views.json_output import print_json

    folder = per_summary and OutputFolder(per_summary.parent, [per_summary.name], force=force)
    with connect(cluster) as executor:
        scores = compare(
            files,
            inputs=inputs,
            n=n,
            by=by,
            diversity=diversity,
            role=role,
            seed=seed,
            executor=executor,
            **reading,
        )
    if folder and per_summary:
        folder.write_text(per_summary.name, per_summary_csv(scores))
    if as_json:
        print_json(scores)
    else:
        scores_exhibit(scores).show()
