"""A study's TOML file: its keys, their types, and paths relative to it."""

from __future__ import annotations

import tomllib
from pathlib import Path
from typing import Annotated, Any, cast

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, ValidationInfo

from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.options import Format, Lists, ReadOptions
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
    return cast(Path, info.context) / Path(name).expanduser()


Files = Annotated[list[Path], BeforeValidator(_locate_files)]
Model = Annotated[Path | str, BeforeValidator(_locate_model)]
"""A folder, or a name on the hub."""


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class _Settings(_Section):
    """Fields of `Training` and `Decoding`. A dataset's win over an architecture's, then the study's."""

    training: dict[str, Any] = Field(default_factory=dict)
    decoding: dict[str, Any] = Field(default_factory=dict)


class _Reading(_Section):
    field: str | list[str] | None = None
    input_field: str | list[str] | None = None
    id_field: str | None = None
    input_id: str | None = None
    lists: Lists | None = None
    format: Format | None = None
    sheet: str | None = None

    @property
    def reading(self) -> ReadOptions:
        return cast(ReadOptions, self.model_dump(include=set(_Reading.model_fields), exclude_none=True))


class Dataset(_Settings, _Reading):
    source: str | None = None
    """Where to get it."""
    train: Files | None = None
    validation: Files | None = None
    test: Files | None = None
    references: Files | None = None


class Architecture(_Settings):
    model: Model | None = None
    finetuned: dict[str, Model] = Field(default_factory=dict)
    """Models that need no fine-tuning, by their training set."""


class Selection(_Section):
    """The cells that have all the levels given."""

    architecture: str | None = None
    train: str | None = None
    test: str | None = None


class GivenCell(_Reading):
    architecture: str
    train: str
    test: str
    output: Files
    limited_output: Files | None = None


class LengthLimit(_Section):
    max_length: int = Field(ge=2)
    cells: list[Selection] = Field(default_factory=lambda: [Selection()])


class StudyFile(_Settings):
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
        raise InputError(explain(path, error)) from None


def explain(place: object, error: ValidationError) -> str:
    causes = {"extra_forbidden": "no such key", "unexpected_keyword_argument": "no such key"}
    lines = [
        f"{place}: {'.'.join(str(key + 1 if isinstance(key, int) else key) for key in fault['loc'])}: "
        + causes.get(fault["type"], fault["msg"].removeprefix("Value error, "))
        for fault in error.errors()
    ]
    return "\n".join([*(line.replace(": :", ":") for line in lines[:10]), "The keys are in docs/study.md."])
