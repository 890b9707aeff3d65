"""Reading an audit back from its report.json. This is the package's only reader of that file."""

import json
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from selfrep_sa.base.errors import InputError
from selfrep_sa.scoring.collection import Collection

REPORT_JSON = "report.json"


@dataclass(frozen=True)
class ReportedPhrase:
    """A phrase as written, its `words` tokens, and the number of outputs that have it."""

    phrase: str
    tokens: tuple[str, ...]
    documents: int


@dataclass(frozen=True)
class ReportedFamily(ReportedPhrase):
    """A family of repeats, under its head."""

    system: str
    rank: int
    suspect: bool
    family_documents: int
    variants: tuple[ReportedPhrase, ...]


@dataclass(frozen=True)
class ReportedFinding(ReportedPhrase):
    """A finding. `ban` lists those of its wordings that are safe to forbid, and is often empty."""

    system: str
    rank: int
    reasons: tuple[str, ...]
    variants: tuple[ReportedPhrase, ...]
    ban: tuple[str, ...]
    opens: bool = False
    closes: bool = False
    origin: str | None = None


@dataclass(frozen=True)
class SavedAudit:
    """An audit, as far as other commands need it.

    Attributes:
        path: The `report.json` that was read.
        findings: The findings of every system, each system's best first.
        families: The families of every system, each system's heaviest first.
        data: The whole file as plain data.
    """

    path: Path
    findings: tuple[ReportedFinding, ...]
    families: tuple[ReportedFamily, ...]
    data: dict[str, Any] = field(repr=False)

    @property
    def phrases_to_ban(self) -> list[str]:
        """The phrases that can be forbidden without forbidding ordinary language, each once."""
        return list(dict.fromkeys(phrase for finding in self.findings for phrase in finding.ban))

    def outputs(self, system: int) -> Collection:
        """Read the outputs of a system again, with their inputs. Systems are numbered from 0.

        Raises:
            InputError: If the report does not say where they are, or they are gone or have changed.
        """
        entry = self.data["systems"][system]
        source = entry.get("source") or {}
        if not source.get("outputs"):
            raise InputError(f"{self.path} names no file for {entry['name']}; audit the file again")
        loaded = Collection.load(source["outputs"], source["inputs"], source["role"], source["reading"])
        if loaded.documents != entry["scores"]["documents"]:
            raise InputError(f"{source['outputs']} has changed since it was audited; audit it again")
        return replace(loaded, name=entry["name"])


def read_report(report: str | os.PathLike[str]) -> SavedAudit:
    """Read a `report.json`, or the one in a folder.

    A report of release 0.1.0 has no findings, so its suspect families stand in, with the reason `suspect`.

    Args:
        report: The file, or the folder that `selfrep audit -o` wrote.

    Returns:
        Its findings, families and phrases to ban.

    Raises:
        InputError: If the file is missing, or is not the report of an audit.

    Example:
        >>> result = selfrep_sa.audit("data/summaries.txt", inputs="data/inputs.txt")
        >>> selfrep_sa.read_report(selfrep_sa.write_report(result, "saved").parent).phrases_to_ban[0]
        'Click here for all the latest'
    """
    path = Path(report, REPORT_JSON) if Path(report).is_dir() else Path(report)
    if not path.is_file():
        raise InputError(f"{path}: no such file; `selfrep audit -o DIR` writes DIR/{REPORT_JSON}")
    findings: list[ReportedFinding] = []
    families: list[ReportedFamily] = []
    try:
        data = json.loads(path.read_bytes())
        for system in data["systems"]:
            own = [_family(entry, system["name"]) for entry in system["families"]]
            families += own
            if "findings" in system:
                findings += [_finding(entry, system["name"]) for entry in system["findings"]]
            else:
                findings += [_as_finding(family) for family in own if family.suspect]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is not the {REPORT_JSON} of an audit ({error!r}); run `selfrep audit` again"
        ) from error
    return SavedAudit(path, tuple(findings), tuple(families), data)


def _phrase(entry: dict[str, Any]) -> ReportedPhrase:
    return ReportedPhrase(str(entry["phrase"]), tuple(map(str, entry["tokens"])), int(entry["documents"]))


def _family(entry: dict[str, Any], system: str) -> ReportedFamily:
    return ReportedFamily(
        **vars(_phrase(entry)),
        system=system,
        rank=int(entry["rank"]),
        suspect=bool(entry["suspect"]),
        family_documents=int(entry["family_documents"]),
        variants=tuple(map(_phrase, entry["variants"])),
    )


def _finding(entry: dict[str, Any], system: str) -> ReportedFinding:
    return ReportedFinding(
        **vars(_phrase(entry)),
        system=system,
        rank=int(entry["rank"]),
        reasons=tuple(map(str, entry["reasons"])),
        variants=tuple(map(_phrase, entry["variants"])),
        ban=tuple(map(str, entry["ban"])),
        opens=bool(entry["opens"]),
        closes=bool(entry["closes"]),
        origin=entry["origin"],
    )


def _as_finding(family: ReportedFamily) -> ReportedFinding:
    return ReportedFinding(
        family.phrase,
        family.tokens,
        family.documents,
        system=family.system,
        rank=family.rank,
        reasons=("suspect",),
        variants=family.variants,
        ban=(family.phrase,),
    )
