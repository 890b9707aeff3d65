"""The command `profile`."""

from pathlib import Path
from typing import Annotated

import typer

from selfrep_sa.base.safe_output import OutputFolder
from selfrep_sa.base.threads import connect
from selfrep_sa.cli.options import Cluster, Force, Json, Memory, with_reading
from selfrep_sa.corpus.options import ReadOptions


@with_reading
def profile(
    corpus: Annotated[list[Path], typer.Argument(help="One corpus: files, a folder or a stored index.")],
    *,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o", "--output", metavar="DIR", help="The folder for report.html, report.json and card.md."
        ),
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="FIELD", help="Also give the figures by a short field, or by 'file'."),
    ] = None,
    test: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE...", help="Test sets, whose items are looked for in the corpus."),
    ] = None,
    memory: Memory = None,
    cluster: Cluster = None,
    as_json: Json = False,
    force: Force = False,
    reading: ReadOptions,
) -> None:
    """Measure how much of a corpus is repeated, duplicated, or taken from a test set."""
    from selfrep_sa.profiling import profile as analysis
    from selfrep_sa.profiling.views.report import REPORT_FILES, write_profile
    from selfrep_sa.profiling.views.terminal import print_profile
    from selfrep_sa.views.json_output import print_json

    if output:
        OutputFolder(output, REPORT_FILES, force=force)  # Refuses now, and not after the work.
    with connect(cluster) as executor:
        given = corpus[0] if len(corpus) == 1 else corpus  # A folder then gives the profile its name.
        result = analysis.profile(given, by=by, test=test, memory=memory, executor=executor, **reading)
    report = write_profile(result, output, force=force) if output else None
    if as_json:
        print_json(result)
    else:
        print_profile(result, report)
