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
    assert (described.documents, described.roles[1].blank_documents) == ({1: 7, 2: 13}[described.format], 1)
    assert answers(index) == answers(Index.of(list(map(Path, described.sources))))
    (hit,) = index.locate("ШТОРМА and the café")
    assert (hit.file, hit.record, hit.id, hit.field, hit.start) == ("train.jsonl", 2, "a2", "article", 24)
    assert max(len(repeat.tokens) for repeat in all_repeats(index, role="input")) == 282


def test_it_knows_its_files_and_takes_more(released):
    Path("more.txt").write_text("Click here for more local news.\n")
    before = verify(released).documents
    assert build_index([Path("train.jsonl"), Path("more.txt")], released).documents == before + 1
    assert Index.open(released).df("click here for more local news") == 5


@pytest.fixture
def older_words(tmp_path, monkeypatch):
    """An index whose tokenizer, revision 1 of `words`, took a Khmer sentence for one word."""
    monkeypatch.chdir(shutil.copytree(FIXTURES[0].with_name("words-revision-1"), tmp_path / "copy"))
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    return Path("index")


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_a_shard_of_an_older_tokenizer_is_rebuilt_once_and_outside_the_index(
    older_words, answers, tmp_path, monkeypatch
):
    before, expected = files_of(older_words), answers(Index.of("train.jsonl"))
    assert answers(Index.open(older_words)) == expected
    (cached,) = tmp_path.glob("cache/**/*.h5")  # the targets are ASCII, and stay as they are
    cached.write_bytes(b"damaged")
    assert Index.open(older_words).df(["អានសៀវភៅ", "istanbul", "Zeitung"]).tolist() == [1, 1, 1]
    monkeypatch.delattr("selfrep_sa.index.store.upgrade.recut")
    assert answers(Index.open(older_words)) == expected and files_of(older_words) == before


def test_it_opens_where_no_cache_can_be_written(older_words, tmp_path):
    (tmp_path / "cache").touch()
    assert Index.open(older_words).df("អានសៀវភៅ") == 1


@pytest.mark.parametrize("corpus", ["index", "train.jsonl"])
def test_indexing_upgrades_it_in_place(older_words, answers, tmp_path, corpus):
    assert verify(older_words).format == 1
    assert build_index(corpus, older_words).format == 2
    assert answers(Index.open(older_words)) == answers(Index.of("train.jsonl"))
    assert len(list(older_words.glob("*.h5"))) == 2 and not (tmp_path / "cache").exists()


def test_it_says_what_format_1_lacks(older_words):
    assert "lack their metadata" in str(Index.open(older_words).read)
    assert not build_index("train.jsonl", older_words, force=True).read.warnings


def test_format_2_has_turns_metadata_and_labels(tmp_path):
    index = Index.open(shutil.copytree(FIXTURES[1] / "index", tmp_path / "index"))
    (hit,) = index.locate("some wind")
    assert (hit.turn, hit.metadata["topic"]) == (4, "weather")
    assert [d.rejected for d in index.records.find("chat.jsonl", 2).documents] == [False, True]
