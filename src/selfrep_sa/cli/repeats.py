from pathlib import Path
from typing import Annotated

import typer

from selfrep_sa.base.progress import notes
from selfrep_sa.base.threads import connect
from selfrep_sa.cli.options import Cluster, Inputs, Json, RoleFlag, with_reading
from selfrep_sa.corpus.options import ReadOptions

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

    from selfrep_sa.repetition import repeats as analysis
    from selfrep_sa.repetition.views.tables import print_repeats, repeats_exhibits
    from selfrep_sa.views.json_output import print_json, print_json_list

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
