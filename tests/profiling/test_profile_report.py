import json

import pytest
from stories import ADVERT, stories
from typer.testing import CliRunner

from selfrep_sa import InputError, profile, read_profile, write_profile
from selfrep_sa.cli.main import app

MARKUP = "See <img src=x onerror=window.ran=1> | [this](x) and *that* for all the rest of it today"


@pytest.fixture
def files(tmp_path):
    texts = stories(30, lambda k: MARKUP if k % 2 else ADVERT)
    records = [
        {"id": f"<b>{k}", "site": f"<i>{k % 3}", "text": text} for k, text in enumerate(texts + texts[:1])
    ]
    (tmp_path / "corpus.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    for name, text in (("one.txt", texts[1]), ("two.txt", texts[4])):
        (tmp_path / name).write_text(f"Nothing of the kind is in the corpus, you see.\n{text}\n")
    return [tmp_path / name for name in ("corpus.jsonl", "one.txt", "two.txt")]


def test_the_command_answers_and_writes_three_files(files, tmp_path):
    corpus, *tests = map(str, files)
    arguments = ["profile", corpus, "--test", *tests, "--by", "site", "-o", str(tmp_path / "out")]
    shown = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
    assert "It contains 2 of the 4 test items (50.0%)" in shown and "two.txt, record 2, in record 5" in shown
    assert read_profile(tmp_path / "out") == profile(files[0], by="site", test=files[1:])
    card = (tmp_path / "out/card.md").read_text()
    assert r"\<img src=x onerror=window.ran=1\> \| \[this\](x) and \*that\*" in card
    assert str(tmp_path) not in card and "<i>" not in card


def test_the_page_shows_text_as_text_and_opens_its_rows(files, tmp_path, page):
    found = profile(files[0], by="site", test=files[1])
    page.goto(write_profile(found, tmp_path / "out").as_uri())
    assert page.locator("svg.plot").count() == 3 and not page.locator("main img, main i, main b").count()
    for table, evidence in (("repeats", MARKUP), ("test-items", "record 2"), ("duplicates", "(id <b>30)")):
        page.locator(f"#{table} tbody button").first.click()
        assert evidence in page.locator(f"#{table} tbody").first.inner_text()
    assert "<img" not in found._repr_html_() and list(found.to_pandas().site) == ["<i>0", "<i>1", "<i>2"]


def test_a_corpus_without_repeats_says_so(tmp_path):
    page = write_profile(profile(stories(1)), tmp_path).read_text()
    assert "No two records share a run of 8 tokens." in page and "No repeated passage stands out." in page


def test_another_json_file_is_not_taken_for_a_profile(tmp_path):
    (tmp_path / "report.json").write_text('{"systems": []}')
    with pytest.raises(InputError, match=r"is not the report\.json of a profile"):
        read_profile(tmp_path)
