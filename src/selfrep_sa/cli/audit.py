from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from selfrep_sa.base.cluster import connect
from selfrep_sa.base.progress import notes
from selfrep_sa.base.safe_output import OutputFolder
from selfrep_sa.cli.analysis_options import Cluster, Inputs, RoleFlag, Seed
from selfrep_sa.cli.options import Force, with_reading
from selfrep_sa.corpus.options import ReadOptions

if TYPE_CHECKING:
    from selfrep_sa.auditing.audit import Audit

Output = Annotated[
    Path, typer.Option("-o", "--output", metavar="DIR", help="The folder for report.html and report.json.")
]


class AuditCommand(TyperCommand):
    """In `audit SUMMARIES --train a b`, as a shell pattern gives it, `b` is training data, not a system."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spread = args[:1]
        for argument in args[1:]:
            further = (
                spread[-2:-1] == ["--train"]
                and not argument.startswith("-")
                and not args[0].startswith(("--", "-o"))
            )
            spread += ["--train", argument] if further else [argument]
        return super().parse_args(ctx, spread)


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
        typer.Option(metavar="CORPUS...", help="Training data: files, folders or stored indexes."),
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
    from selfrep_sa.auditing import audit as analysis
    from selfrep_sa.auditing.views.report import REPORT_FILES

    OutputFolder(output, REPORT_FILES, force=force)  # Refuses now, and not after the work.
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
    _present(result, output, force)


def demo(*, output: Output = Path("selfrep-demo"), force: Force = False) -> None:
    """Audit the small synthetic example that comes with selfrep."""
    from contextlib import chdir

    from selfrep_sa.auditing import audit as analysis
    from selfrep_sa.auditing.views.report import REPORT_FILES
    from selfrep_sa.cli.demo import example_folder

    OutputFolder(output, REPORT_FILES, force=force)
    notes.info(f"Auditing the synthetic example in {example_folder()}\n")
    # From its parent, so that the report names data/train.jsonl wherever the package is installed.
    with chdir(example_folder().parent):
        result = analysis.audit(
            {"synthetic example": "data/summaries.txt"},
            inputs="data/inputs.txt",
            references="data/references.txt",
            train="data/train.jsonl",
        )
    _present(result, output, force)


def _present(result: "Audit", output: Path, force: bool) -> None:
    from selfrep_sa.auditing.views.report import write_report
    from selfrep_sa.auditing.views.terminal import print_audit

    print_audit(result, write_report(result, output, force=force))
