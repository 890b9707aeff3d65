"""The `demo` command, which audits a small synthetic example and explains an error."""

from contextlib import chdir
from pathlib import Path

from selfrep_sa.base.progress import notes
from selfrep_sa.base.safe_output import OutputFolder
from selfrep_sa.cli.audit import Output
from selfrep_sa.cli.options import Force

_WRONG_OUTPUTS = "data/explain/outputs.jsonl"
_THEIR_TRAINING_PAIRS = "data/explain/train.jsonl"


def demo(*, output: Output = Path("selfrep-demo"), force: Force = False) -> None:
    """Audit the small synthetic example that comes with selfrep, and explain an error."""
    from selfrep_sa.auditing.audit import audit
    from selfrep_sa.auditing.views.report import REPORT_FILES, write_report
    from selfrep_sa.auditing.views.terminal import print_audit
    from selfrep_sa.cli.compiling_ahead import compiling_ahead
    from selfrep_sa.explaining.explain import explain
    from selfrep_sa.explaining.views.terminal import print_causes

    OutputFolder(output, REPORT_FILES, force=force)
    notes.info(f"Auditing the synthetic example in {example_folder()}\n")
    # From its parent, so that the report names data/train.jsonl wherever the package is installed.
    with chdir(example_folder().parent), compiling_ahead():
        result = audit(
            {"synthetic example": "data/summaries.txt"},
            inputs="data/inputs.txt",
            references="data/references.txt",
            train="data/train.jsonl",
        )
        explanation = explain(_WRONG_OUTPUTS, train=_THEIR_TRAINING_PAIRS)
    print_audit(result, write_report(result, output, force=force))
    print(f"\nOne made-up name, from `selfrep explain {_WRONG_OUTPUTS} --train {_THEIR_TRAINING_PAIRS}`:")
    print_causes(explanation)


def example_folder() -> Path:
    """A wheel carries a copy of the repository's `data/`; an editable install uses that folder itself."""
    package = Path(__file__).parents[1]
    return package / "data" if (package / "data").is_dir() else package.parents[1] / "data"
