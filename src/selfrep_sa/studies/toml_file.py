"""Reading a study's TOML file: each table is a model here, and paths are taken relative to the file."""

from __future__ import annotations

import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast, get_type_hints

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    create_model,
)

from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.options import USER_OPTIONS, ReadOptions
from selfrep_sa.corpus.sources import split_role


def _locate_files(value: object, info: ValidationInfo) -> list[Path]:
    names: list[Any] = value if isinstance(value, list) else [value]
    if not names or not all(isinstance(name, str) and name for name in names):
        raise ValueError("give a path, or a list of paths")
    located = [(role, _beside(name, info)) for role, name in map(split_role, names)]
    return [Path(f"{role}={path}") if role else path for role, path in located]


def _locate_model(value: object, info: ValidationInfo) -> object:
    local = isinstance(value, str) and (value.startswith((".", "/", "~")) or _beside(value, info).is_dir())
    return _beside(str(value), info) if local else value


def _beside(name: str, info: ValidationInfo) -> Path:
    """Take a path relative to the study's file. A URL stays as it is."""
    return Path(name) if "://" in name else cast(Path, info.context) / Path(name).expanduser()


Files = Annotated[list[Path], BeforeValidator(_locate_files)]
Model = Annotated[Path | str, BeforeValidator(_locate_model)]
"""A model is a local folder, or a name on the hub."""


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class _Settings(_Section):
    """Options for `Training` and `Decoding`.

    Those of a dataset win over those of an architecture, which win over those of the whole study.
    """

    training: dict[str, Any] = Field(default_factory=dict)
    decoding: dict[str, Any] = Field(default_factory=dict)


class _ReadingKeys(_Section):
    @property
    def reading(self) -> ReadOptions:
        """The reading options that this table sets."""
        return cast(ReadOptions, self.model_dump(include=set(USER_OPTIONS), exclude_none=True))


_READING_KEYS: dict[str, Any] = {name: (get_type_hints(ReadOptions)[name], None) for name in USER_OPTIONS}
if TYPE_CHECKING:
    _Reading = _ReadingKeys
else:
    _Reading = create_model("_Reading", __base__=_ReadingKeys, **_READING_KEYS)


class Dataset(_Settings, _Reading):
    """A `[datasets.NAME]` table."""

    source: str | None = None
    """Where to get the data. `--check` shows this when files are missing."""
    train: Files | None = None
    validation: Files | None = None
    test: Files | None = None
    references: Files | None = None


class Architecture(_Settings):
    """An `[architectures.NAME]` table."""

    model: Model | None = None
    finetuned: dict[str, Model] = Field(default_factory=dict)
    """Models that need no fine-tuning, by their training set."""


class Selection(_Section):
    """Selects the cells that have every name given here."""

    architecture: str | None = None
    train: str | None = None
    test: str | None = None


class GivenCell(_Reading):
    """A `[[cells]]` entry, which names existing summaries."""

    architecture: str
    train: str
    test: str
    output: Files
    limited_output: Files | None = None


class LengthLimit(_Section):
    """The `[length_limit]` table: which cells to generate again, and to what length."""

    max_length: int = Field(ge=2)
    cells: list[Selection] = Field(default_factory=lambda: [Selection()])


class StudyFile(_Settings):
    """The whole file."""

    title: str = "Self-repetition study"
    seed: int = Field(0, ge=0)
    datasets: dict[str, Dataset] = Field(min_length=1)
    architectures: dict[str, Architecture] = Field(default_factory=dict)
    cells: list[GivenCell] = Field(default_factory=list)
    length_limit: LengthLimit | None = None
    reference: Selection = Selection()


def read_study_file(path: Path) -> StudyFile:
    try:
        return StudyFile.model_validate(tomllib.loads(path.read_text("utf-8-sig")), context=path.parent)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        raise InputError(describe_errors(path, error)) from None


def describe_errors(place: object, error: ValidationError) -> str:
    """Write a line for each of the first ten errors, with the key that it concerns."""
    causes = {"extra_forbidden": "no such key", "unexpected_keyword_argument": "no such key"}
    lines = [
        f"{place}: {'.'.join(str(key + 1 if isinstance(key, int) else key) for key in problem['loc'])}: "
        + causes.get(problem["type"], problem["msg"].removeprefix("Value error, "))
        for problem in error.errors()
    ]
    return "\n".join([*(line.replace(": :", ":") for line in lines[:10]), "The keys are in docs/study.md."])
