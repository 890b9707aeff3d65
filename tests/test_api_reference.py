"""Every public name is documented, its example runs, and docs/api.md is what the docstrings say."""

import doctest
import inspect
import shutil

import api_reference
import pytest

import selfrep_sa

PUBLIC = api_reference.public_objects()


def test_the_page_is_current():
    assert api_reference.PAGE.read_text(encoding="utf-8") == api_reference.reference(), "run `make docs`"
    assert [name for name in PUBLIC if f"### `{name}`" not in api_reference.reference()] == []


@pytest.mark.parametrize("name", [name for name, value in PUBLIC.items() if inspect.isfunction(value)])
def test_a_function_documents_its_arguments_result_and_errors(name):
    text = inspect.getdoc(PUBLIC[name])
    sections = dict(api_reference.SECTION.findall(text))
    assert {"Args", "Raises", "Example"} <= sections.keys()
    returns_nothing = inspect.signature(PUBLIC[name]).return_annotation in (None, "None")
    assert returns_nothing or {"Returns", "Yields"} & sections.keys()
    assert [own for own in inspect.signature(PUBLIC[name]).parameters if own not in sections["Args"]] == []


@pytest.mark.parametrize(
    "name", [name for name, value in PUBLIC.items() if ">>>" in inspect.getsource(value)]
)
def test_the_example_runs(name, tmp_path, monkeypatch):
    shutil.copytree(api_reference.PAGE.parents[1] / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    runner, report = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE), []
    for example in doctest.DocTestFinder().find(PUBLIC[name], name, globs={"selfrep_sa": selfrep_sa}):
        runner.run(example, out=report.append)
    assert not runner.failures, "".join(report)
