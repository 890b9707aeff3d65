"""A profile as report.html, report.json and card.md."""

import os
import re
from pathlib import Path

from selfrep_sa.base.safe_output import OutputFolder
from selfrep_sa.base.version import __version__
from selfrep_sa.profiling.results import REPORT_JSON, Profile
from selfrep_sa.profiling.views import sentences, tables
from selfrep_sa.profiling.views.plots import plots
from selfrep_sa.views.html import Templates
from selfrep_sa.views.json_output import to_json
from selfrep_sa.views.tables import Exhibit
from selfrep_sa.views.wording import printable

REPORT_HTML, CARD = "report.html", "card.md"
REPORT_FILES = (REPORT_HTML, REPORT_JSON, CARD)

PROFILE_TEMPLATES = Templates(sentences=sentences, tables=tables)

_CARD_REPEATS, _CARD_GROUPS = 5, 20


def write_profile(profile: Profile, folder: str | os.PathLike[str], *, force: bool = False) -> Path:
    """Write report.html, report.json, and card.md, which is a section for a dataset card.

    Args:
        profile: What `profile` returned.
        folder: Where to write. It is made if need be.
        force: Whether to replace files that were edited, or that selfrep did not write.

    Returns:
        The path of report.html.

    Raises:
        InputError: If a file is in the way, and `force` is not set.

    Example:
        >>> selfrep_sa.write_profile(selfrep_sa.profile("data/train.jsonl"), "profile").name
        'report.html'
    """
    output = OutputFolder(folder, REPORT_FILES, force=force)
    output.write_text(REPORT_JSON, to_json(profile) + "\n")
    output.write_text(CARD, card(profile))
    return output.write_text(REPORT_HTML, render(profile))


def render(profile: Profile) -> str:
    """The report as one page."""
    return PROFILE_TEMPLATES.render("profile.html", profile=profile, plots=plots(profile))


def card(profile: Profile) -> str:
    """A section for a dataset card. Cards are published, so it quotes no test item."""
    method = [
        sentences.DUPLICATE_MEANS,
        *[sentences.CONTAMINATED_MEANS] * (profile.contamination is not None),
    ]
    split = f"The {profile.read.split} split" if profile.read.split else "The dataset"
    points = sentences.answer(profile)
    if profile.contamination:
        points[-1] += f" Test set: {', '.join(Path(file).name for file in profile.contamination.read.files)}."
    blocks = [
        "## Repetition and duplicates",
        _markdown(f"{split} has {sentences.size(profile)}."),
        "\n".join(f"- {_markdown(point)}" for point in points),
        *map(_markdown_table, tables.summary_tables(profile, _CARD_REPEATS, _CARD_GROUPS)),
        _markdown(f"Measured with selfrep {__version__}, tokenizer {profile.tokenizer}. {' '.join(method)}"),
    ]
    return "\n\n".join(blocks) + "\n"


def _markdown_table(table: Exhibit) -> str:
    header, *rows = (" | ".join(map(_markdown, row)) for row in (table.header, *table.cells))
    rule = " | ".join("--:" if numeric else "---" for numeric in table.numeric)
    lines = "\n".join(f"| {line} |" for line in (header, rule, *rows))
    return "\n\n".join([f"### {_markdown(table.title)}", lines, *map(_markdown, table.notes)])


def _markdown(text: str) -> str:
    """Escape what Markdown would take for markup, a formula or a link."""
    return re.sub(r"[\\`*_\[\]<>|&$~#@]|:(?=//)|(?<=www)\.", r"\\\g<0>", printable(text))
