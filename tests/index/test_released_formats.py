"""Indexes as released versions wrote them. Never rewrite one of these fixtures: add another."""

import shutil
from pathlib import Path

import pytest

from selfrep_sa import Index, all_repeats, build_index, verify

FIXTURES = sorted((Path(__file__).parents[1] / "fixtures").glob("index-format-*"))


@pytest.fixture(params=FIXTURES, ids=lambda path: path.name)
def released(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "copy"))
    return Path("index")


def test_it_opens_whole(released, answers):
    described, index = verify(released), Index.open(released)
    assert (described.documents, described.roles[1].blank_documents) == (7, 1)
    assert answers(index) == answers(Index.of("train.jsonl"))
    (hit,) = index.locate("ШТОРМА and the café")
    assert (hit.file, hit.record, hit.id, hit.field, hit.start) == ("train.jsonl", 2, "a2", "article", 24)
    assert max(len(repeat.tokens) for repeat in all_repeats(index, role="input")) == 282


def test_it_knows_its_files_and_takes_more(released):
    Path("more.txt").write_text("Click here for more local news.\n")
    assert build_index([Path("train.jsonl"), Path("more.txt")], released).documents == 8
    assert Index.open(released).df("click here for more local news") == 5
