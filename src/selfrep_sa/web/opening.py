"""Opening saved results in a workbench, with the corpora and outputs that they were made from."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from selfrep_sa.auditing.report_file import REPORT_JSON, read_report
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.progress import notes
from selfrep_sa.cleanup.context import PlanContext
from selfrep_sa.cleanup.plan_file import PLAN_JSON, REPORT_HTML
from selfrep_sa.cleanup.plan_table import PLAN_CSV
from selfrep_sa.cleanup.planned_sources import identify_index
from selfrep_sa.corpus.options import NO_FIELD, ReadOptions, for_other_files
from selfrep_sa.corpus.sources import split_role
from selfrep_sa.explaining.report_file import read_explanation
from selfrep_sa.index.loading import Indexable, load_corpora, several
from selfrep_sa.index.store.manifest import Manifest, is_index
from selfrep_sa.profiling.results import read_profile
from selfrep_sa.scoring.collection import Collection, named_apart
from selfrep_sa.web.plan_review import PlanReview
from selfrep_sa.web.workbench import OpenAudit, OpenExplanation, OpenPlan, Workbench


def kind_of_result(path: Path) -> str | None:
    """Tell which kind of saved result a folder or a file is. A corpus gives None."""
    folder, name = (path, None) if os.path.isdir(path) else (path.parent, path.name)  # noqa: PTH112
    if name in (None, PLAN_CSV, PLAN_JSON, REPORT_HTML) and (folder / PLAN_JSON).is_file():
        return "plan"
    if name in (None, REPORT_JSON, REPORT_HTML) and (folder / REPORT_JSON).is_file():
        try:
            content = json.loads((folder / REPORT_JSON).read_bytes())
        except ValueError as error:
            raise InputError(f"{folder / REPORT_JSON} is damaged ({error}); make it again") from None
        if isinstance(content, dict):
            kind = content.get("kind", "audit" if "systems" in content else None)
            return kind if kind in ("audit", "profile", "explanation") else None
    return None


def open_workbench(
    corpora: Indexable | Iterable[Indexable] | None,
    results: Iterable[str | os.PathLike[str]],
    summaries: Indexable | None,
    reading: ReadOptions,
) -> Workbench:
    opener = _Opener(corpora, reading)
    workbench = opener.workbench
    if summaries is not None:
        workbench.systems.append(Collection.load(summaries, reading=for_other_files(reading)))
    paths = [*map(Path, [results] if isinstance(results, str | os.PathLike) else results)]
    kinds = [*map(kind_of_result, paths)]
    # Plans go first: a plan needs an index of exactly its own files, which the other results can then share.
    for path, kind in sorted(zip(paths, kinds, strict=True), key=lambda pair: pair[1] != "plan"):
        if kind is None:
            raise InputError(f"{path} is not a saved audit, explanation, profile or plan")
        opener.open(kind, _folder(path))
    for place, (path, kind) in enumerate(zip(paths, kinds, strict=True)):
        title = str(kind).capitalize() + f": {_folder(path).resolve().name}" * (kinds.count(kind) > 1)
        workbench.tabs.append((title, f"/{kind}/{kinds[: place + 1].count(kind)}"))
    labels = [system.read.files[0] if system.read.files else system.name for system in workbench.systems]
    workbench.systems = named_apart(workbench.systems, labels)
    if not workbench.corpora and not paths:
        raise InputError("give a corpus to search, or a saved result to open")
    return workbench


def _folder(path: Path) -> Path:
    return path if path.is_dir() else path.parent


class _Opener:
    """Fills a workbench, and opens each corpus once, however many results name it."""

    def __init__(self, corpora: Any, reading: ReadOptions):
        self.workbench = Workbench(load_corpora(corpora, reading))
        self._given = [path for path in several(corpora) if isinstance(path, os.PathLike)]
        stored = [index.stored_at[0] for index in self.workbench.corpora if index.stored_at]
        self._open_paths = _data_paths([*self._given, *stored])

    def open(self, kind: str, folder: Path) -> None:
        openers: dict[str, Callable[[Path], None]] = {
            "audit": self._audit,
            "explanation": self._explanation,
            "profile": self._profile,
            "plan": self._plan,
        }
        openers[kind](folder)

    def _audit(self, folder: Path) -> None:
        saved = read_report(folder)
        places: list[int | None] = [None] * len(saved.data["systems"])
        for number in range(len(places)):
            with self._if_still_there(folder, "outputs"):
                places[number] = self._add_system(saved.outputs(number))
        self.workbench.audits.append(OpenAudit(saved, places))
        source = saved.data["systems"][0].get("source") or {}
        for corpus in saved.data["corpora"]:
            self._add_corpus(folder, corpus.get("paths", ()), for_other_files(source.get("reading", {})))

    def _explanation(self, folder: Path) -> None:
        saved, place = read_explanation(folder), None
        outputs, inputs = ([*map(Path, saved.source[part])] for part in ("outputs", "inputs"))
        reading = saved.source["reading"]
        if outputs:
            with self._if_still_there(folder, "outputs"):
                place = self._add_system(
                    Collection.load(outputs, inputs or None, None, {"input_id": NO_FIELD, **reading})
                )
        self.workbench.explanations.append(OpenExplanation(saved, place))
        self._add_corpus(folder, saved.source["train"], for_other_files(reading) if outputs else reading)

    def _profile(self, folder: Path) -> None:
        profile = read_profile(folder)
        self.workbench.profiles.append(profile)
        self._add_corpus(folder, profile.sources, profile.reading)

    def _plan(self, folder: Path) -> None:
        review = PlanReview(folder / PLAN_CSV)
        checksums = [source.checksum for source in review.plan.sources]
        stored = (index for index in self.workbench.corpora if index.stored_at)
        index = next(
            (i for i in stored if [identity[1] for identity in identify_index(i)] == checksums), None
        )
        # A plan of format 1 does not say where its corpus is, so that is the one given with it.
        corpus = review.plan.corpus or tuple(map(os.fspath, self._given))
        context = PlanContext(replace(review.plan, corpus=tuple(map(_short, corpus))), index)
        self.workbench.plans.append(OpenPlan(review, context, corpus))
        with self._if_still_there(folder, "corpus"):
            if context.index is not index and self._claim(corpus):
                self.workbench.corpora.append(context.index)

    def _add_system(self, system: Collection) -> int:
        """Return the place of some outputs among the workbench's, to which they are added if they are new."""
        systems = self.workbench.systems
        for place, other in enumerate(systems):
            if (other.read, other.holder_count) == (system.read, system.holder_count):
                return place
        systems.append(system)
        return len(systems) - 1

    def _add_corpus(self, result: Path, paths: Sequence[str], reading: Any) -> None:
        with self._if_still_there(result, "corpus"):
            if self._claim(paths):
                self.workbench.corpora += load_corpora([Path(_short(path)) for path in paths], reading)

    def _claim(self, arguments: Sequence[str]) -> bool:
        """Note that a corpus is being opened, and say whether it is new. A folder stands for its files."""
        paths, known = _data_paths(arguments), self._open_paths
        folders = {folder for path in known for folder in path.parents}
        is_new = any(path not in folders and known.isdisjoint([path, *path.parents]) for path in paths)
        self._open_paths = known | paths
        return is_new

    @contextmanager
    def _if_still_there(self, result: Path, what: str) -> Iterator[None]:
        """A result is worth seeing even if its data has moved, so that is a warning on every page."""
        try:
            yield
        except (InputError, OSError) as error:
            warning = f"The {what} of {result} cannot be opened: {error}"
            notes.warning(warning)
            self.workbench.warnings.append(warning)


def _short(argument: str) -> str:
    """Drop the current folder from a result's absolute path, since every hit repeats the path."""
    role, path = split_role(argument)
    return f"{role}=" * bool(role) + path.removeprefix(f"{Path.cwd()}{os.sep}")


def _data_paths(arguments: Iterable[str | os.PathLike[str]]) -> set[Path]:
    """Resolve the paths of corpora. A stored index stands for the files that it was made from, if any."""
    paths = set()
    for argument in arguments:
        path = Path(split_role(os.fspath(argument))[1])
        sources = Manifest.read(path).sources if path.is_dir() and is_index(path) else []
        paths.update([path / file for source in sources for file in source.paths] or [path])
    return {path.resolve() for path in paths}
