"""The manual's examples run and print what it shows, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from selfrep_sa.cli.main import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```(console|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def shows(shown, printed):
    """Whether these lines are the whole output, however it is wrapped. A line of `...` is any text."""
    parts = "\n".join(line.strip() for line in ["", *shown, ""]).split("\n...\n")
    pattern = "(?: .*)?".join(re.escape("".join(f" {word}" for word in part.split())) for part in parts)
    return bool(re.fullmatch(pattern, "".join(f" {word}" for word in printed.split())))


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, caplog):
    caplog.set_level("INFO", "selfrep_sa")
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
            continue
        before, *commands = re.split(r"^\$ ", code.replace("\\\n", ""), flags=re.MULTILINE)
        assert commands and not before
        for command, *shown in map(str.splitlines, commands):
            program, *arguments = shlex.split(command, comments=True)
            assert program == "selfrep"
            caplog.clear()
            done = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert done.exit_code == 0, command
            # A page may show the notes, which go to standard error, or leave them out.
            printed = "\n".join([*dict.fromkeys(caplog.messages), done.stdout])
            assert not shown or shows(shown, done.stdout) or shows(shown, printed), f"{command}\n{printed}"


def test_a_shown_output_must_be_the_real_one():
    assert shows(["one  two", "...", "four"], "one two\n\nthree\nfour\n")
    assert not any(
        shows(shown, "one\ntwo\n") for shown in (["one"], ["two"], ["one", "three"], ["...", "wo"])
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []
