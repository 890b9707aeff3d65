"""What an audit returns. Its JSON is `report.json`."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

from selfrep_sa.auditing.findings.baselines import Baseline
from selfrep_sa.auditing.findings.finding import Finding
from selfrep_sa.auditing.traced_families import TracedFamily
from selfrep_sa.corpus.documents import Role
from selfrep_sa.corpus.what_was_read import WhatWasRead
from selfrep_sa.scoring.curves import Curves
from selfrep_sa.scoring.scores import Score
from selfrep_sa.views.result import Result

if TYPE_CHECKING:
    import pandas

FORMAT = "selfrep-audit"


@dataclass(frozen=True)
class OutputsSource:
    """All that is needed to read a set of outputs again.

    Attributes:
        outputs: The absolute path of their file, folder or index; None if they were in memory.
        inputs: The same for the inputs, if those were given apart.
        role: The role that was asked for.
        reading: The reading options that were given.
    """

    outputs: str | None = None
    inputs: str | None = None
    role: Role | None = None
    reading: dict[str, Any] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Change:
    """How a set of outputs differs from another.

    Attributes:
        against: The name of the other set.
        gained: What this set overuses against it, the best first.
        lost: What it overuses against this set.
    """

    against: str
    gained: tuple[Finding, ...]
    lost: tuple[Finding, ...]


@dataclass(frozen=True)
class Comparison:
    """Which of several systems, the baseline among them, repeats itself most.

    Attributes:
        documents: The number of outputs at which all are compared.
        scores: The share of each system's outputs that have a repeat at that size, the highest first.
        most_repetitive: The name of the system that repeats itself most; None if chance explains its lead.
        by: The figure by which it leads.
    """

    documents: int
    scores: dict[str, float] = field(hash=False)
    most_repetitive: str | None
    by: Literal["score", "mean_repetition"] | None


@dataclass(frozen=True)
class SystemAudit(Result):
    """The audit of one set of outputs.

    Attributes:
        name: The name of its file, or the name that it was given.
        scores: The paper's scores.
        curves: The score by the length of the repeat, and by the number of outputs.
        read: Which files and fields were read, and what was left out.
        source: Where the outputs were read from.
        findings: What it overuses or makes up, the best first.
        lost: With a `baseline` system, what that one overuses against this one.
        compared_with: What `overused` was tested against; None if it was not tested.
        tested: The reasons that could be tested.
        notes: Sentences that say what was not tested, and why.
        change: With several systems and no `baseline`, how it differs from the one before it. For a group,
            how it differs from the other groups.
        families: The families of repeats that most of their inputs lack; without inputs, all families.
        copied: The first 50 families that most of their inputs have.
        groups: With `by`, an audit without families of the outputs of each value.
        group_comparison: Which of those groups repeats itself most.

    Example:
        >>> (system,) = selfrep_sa.audit("data/summaries.txt", references="data/references.txt").systems
        >>> system.tested, system.compared_with.kind
        (('overused',), 'references')
    """

    notebook_view = "selfrep_sa.auditing.views.notebook"

    name: str
    scores: Score
    curves: Curves
    read: WhatWasRead = field(compare=False)
    source: OutputsSource = field(compare=False)
    findings: tuple[Finding, ...] = ()
    lost: tuple[Finding, ...] = ()
    compared_with: Baseline | None = None
    tested: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    change: Change | None = None
    families: tuple[TracedFamily, ...] = ()
    copied: tuple[TracedFamily, ...] = ()
    groups: tuple["SystemAudit", ...] = ()
    group_comparison: Comparison | None = None


@dataclass(frozen=True)
class TrainingCorpus:
    """A corpus that was searched.

    Attributes:
        name: Its name, as findings give it for their origin.
        documents: The number of its documents in each role.
        blank_documents: The number of blank ones, which are left out.
        tokens: The number of its words.
        read: Which files and fields were read, and what was left out.
        paths: The absolute paths of its files, folder or index; empty if it was in memory.
    """

    name: str
    documents: dict[Role, int]
    blank_documents: int
    tokens: int
    read: WhatWasRead = field(compare=False)
    paths: tuple[str, ...] = field(compare=False)


@dataclass(frozen=True)
class Audit(Result):
    """The audit of one or more systems.

    Attributes:
        systems: One entry for each system, in the order given.
        references: The scores and curves of the human references, if there are any.
        baseline: The same for the baseline system.
        comparison: With several systems or a baseline, which repeats itself most.
        corpora: The training corpora that were searched.
        top: How many findings and families of each system got examples, hits and an origin.
        signature: The tokenizers, formulas and version, to quote with a figure.
        format: Tells the JSON of an audit from that of other results.

    Example:
        >>> result = selfrep_sa.audit("data/summaries.txt", inputs="data/inputs.txt")
        >>> result.phrases_to_ban[0]
        'Click here for all the latest'
    """

    notebook_view = "selfrep_sa.auditing.views.notebook"

    systems: tuple[SystemAudit, ...]
    references: SystemAudit | None
    baseline: SystemAudit | None
    comparison: Comparison | None
    corpora: tuple[TrainingCorpus, ...]
    top: int
    signature: str
    format: str = FORMAT

    @property
    def phrases_to_ban(self) -> list[str]:
        """The phrases that can be forbidden without forbidding ordinary language, each once."""
        return list(dict.fromkeys(p for system in self.systems for f in system.findings for p in f.ban))

    def findings_to_pandas(self) -> "pandas.DataFrame":
        """A row for each finding. `to_pandas` has a row for each family."""
        return import_module(self.notebook_view).findings_frame(self)
