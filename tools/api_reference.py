"""Write docs/api.md from the docstrings of the public names: `python tools/api_reference.py`."""

import dataclasses
import inspect
import re
import textwrap
from functools import cached_property
from pathlib import Path

import selfrep_sa

PAGE = Path(__file__).parents[1] / "docs/api.md"
INTRODUCTION = """# API reference

Every name here is imported from `selfrep_sa`. The page is generated from the docstrings by `make docs`, and
the tests run its examples in a folder that has `data/`. `**reading` stands for the
[reading options](inputs.md).
"""
TOPICS = {
    "auditing": "Auditing",
    "explaining": "Explaining",
    "tracing": "Tracing",
    "scoring": "Scores",
    "repetition": "Repeats",
    "profiling": "Profiling",
    "cleanup": "Cleaning",
    "index": "Indexes",
    "models": "Models",
    "studies": "The study",
    "web": "The workbench",
    "corpus": "Reading",
    "base": "Errors",
}
SECTION = re.compile(r"^(Args|Attributes|Returns|Yields|Raises|Example):\n((?:(?:    .*)?(?:\n|$))+)", re.M)


def public_objects():
    return {name: getattr(selfrep_sa, name) for name in selfrep_sa.__all__ if not name.startswith("_")}


def documented_members(kind):
    """The methods of a class that say what they take or return. The others serve the package itself."""
    for name, member in vars(kind).items():
        function = getattr(member, "__func__", member)
        is_method = inspect.isfunction(function) and not isinstance(member, property | cached_property)
        if is_method and not name.startswith("_") and SECTION.search(inspect.getdoc(function) or ""):
            yield name, function


def call_of(name, value):
    """The signature without its annotations, which the text explains better."""
    if inspect.isclass(value) and (dataclasses.is_dataclass(value) or issubclass(value, Exception)):
        return f"class {name}"
    signature = inspect.signature(value)
    parameters = [p for p in signature.parameters.values() if p.name not in ("self", "cls")]
    return name + str(inspect.Signature([p.replace(annotation=p.empty) for p in parameters]))


def section_markdown(match):
    title, body = match[1], textwrap.dedent(match[2]).strip()
    if title == "Example":
        return f"```pycon\n{body}\n```\n\n"
    if title in ("Returns", "Yields"):
        return f"**{title}:** {' '.join(body.split())}\n\n"
    entries = (" ".join(entry.split()) for entry in re.split(r"\n(?=\S)", body))
    items = (re.sub(r"^([\w*, ]+):", r"`\1`:", entry) for entry in entries)
    return (
        f"**{'Arguments' if title == 'Args' else title}**\n\n"
        + "".join(f"- {item}\n" for item in items)
        + "\n"
    )


def entry(name, value):
    text = SECTION.sub(section_markdown, inspect.getdoc(value) or "").strip()
    return f"### `{name}`\n\n`{call_of(name, value)}`\n\n{text}\n"


def reference():
    parts = [INTRODUCTION]
    objects = sorted(public_objects().items(), key=lambda item: (inspect.isclass(item[1]), item[0]))
    for package, topic in TOPICS.items():
        parts.append(f"## {topic}\n")
        for name, value in objects:
            if value.__module__.split(".")[1] == package:
                members = documented_members(value) if inspect.isclass(value) else ()
                parts += [entry(name, value), *(entry(f"{name}.{own}", method) for own, method in members)]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
