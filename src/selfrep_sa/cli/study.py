"""The command `study`."""

from pathlib import Path
from typing import Annotated

import typer

from selfrep_sa.base.progress import notes
from selfrep_sa.base.safe_output import OutputFolder
from selfrep_sa.cli.options import Json
from selfrep_sa.views.wording import printable


def study(
    file: Annotated[Path, typer.Argument(help="The study's datasets, architectures and cells, in TOML.")],
    *,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="DIR", help="Default: FILE-results, beside it.")
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Run nothing; list what is missing.")] = False,
    as_json: Json = False,
    force: Annotated[
        bool, typer.Option("--force", help="Redo cells whose data or settings changed; replace edited files.")
    ] = False,
) -> None:
    """Run the paper's study on your models and data. Run it again to resume."""
    from selfrep_sa.studies.check import check_study
    from selfrep_sa.studies.planning import results_folder
    from selfrep_sa.studies.study import study as run_study
    from selfrep_sa.studies.views.report import FILES, check_lines, headline, save_study
    from selfrep_sa.studies.views.tables import TABLES
    from selfrep_sa.views.json_output import print_json, to_json

    if check:
        state = check_study(file, output)
        print(to_json(state) if as_json else "\n".join(map(printable, check_lines(state))))
        raise typer.Exit(2 if state.missing else 0)
    folder = OutputFolder(results_folder(file, output), FILES, force=force)
    result = run_study(file, folder.path, force=force)
    page = save_study(result, folder.path, force=force)
    if as_json:
        print_json(result)
    else:
        print(printable(headline(result)), end="\n\n")
        TABLES["table-2"](result).show()
        print()
        TABLES["table-5"](result).show()
    notes.info(f"Every table is in {page}, and as CSV and LaTeX in {page.with_name('tables')}.")
