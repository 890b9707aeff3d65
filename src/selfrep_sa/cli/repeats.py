from pathlib import Path
from typing import Annotated

import typer

from selfrep_sa.cli.analysis_options import Cluster, Inputs, RoleFlag
from selfrep_sa.cli.options import Json, with_reading
from selfrep_sa.corpus.options import ReadOptions
from selfrep_sa.index.cluster import connect
from selfrep_sa.progress import notes

_DEFAULT_TOP = 20


@with_reading
def repeats(
    corpus: Annotated[list[Path], typer.Argument(help="One corpus: files, a folder or a stored index.")],
    *,
    inputs: Inputs = None,
    top: Annotated[
        int | None, typer.Option(min=1, help=f"How many rows. Default: {_DEFAULT_TOP} families.")
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="List every maximal repeat, not families.")] = False,
    role: RoleFlag = None,
    cluster: Cluster = None,
    as_json: Json = False,
    reading: ReadOptions,
) -> None:
    """List the phrases that documents share, grouped into families."""
    from itertools import islice

    from selfrep_sa.analysis import repeats as analysis
    from selfrep_sa.report.json_text import print_json, print_json_list
    from selfrep_sa.report.repeats import print_repeats, repeats_exhibits

    with connect(cluster) as executor:
        if every:
            listed = analysis.all_repeats(corpus, inputs=inputs, role=role, executor=executor, **reading)
            (print_json_list if as_json else print_repeats)(islice(listed, top))
            return
        found = analysis.repeats(
            corpus, inputs=inputs, top=top or _DEFAULT_TOP, role=role, executor=executor, **reading
        )
    if as_json:
        print_json(found.families)
        if found.copied:
            notes.info("Families copied from the inputs are left out; the table and `audit` list them.")
    elif exhibits := repeats_exhibits(found):
        for exhibit in exhibits:
            exhibit.show()
    else:
        print("Nothing stands out: no phrase of 4 words or more is in 3 documents. --all lists those in 2.")
