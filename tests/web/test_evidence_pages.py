"""From a saved result to its evidence, by following the pages' own links."""

import re
import shutil
from html import unescape

import pytest

import selfrep_sa
from selfrep_sa.cli.demo import example_folder


@pytest.fixture
def client(workbench_app):
    return workbench_app.test_client()


def links(page):
    """Each link's address, by its text. The first of equal texts wins."""
    found = re.findall(r'<a [^>]*?href="(/[^"]*)"[^>]*>(.*?)</a>', page, re.DOTALL)
    return {unescape(re.sub("<.*?>", "", text)): unescape(address) for address, text in reversed(found)}


def follow(client, address, *texts):
    page = client.get(address).text
    for text in texts:
        page = client.get(links(page)[text]).text
    return page


def test_a_finding_leads_to_all_its_outputs_beside_their_inputs(client):
    page = follow(client, "/audit/1", "The outputs that have it")
    assert page.count("Its input, which lacks the phrase") == 16 and "16 of 36 outputs" in page


def test_outputs_are_found_at_an_edge_and_by_what_their_input_has(tmp_path):
    pairs = [("Well, yes.", "a"), ("All is well", "all is well"), ("Well", "c"), ("Oh well, no.", "d")]
    outputs = [{"summary": summary, "document": document} for summary, document in pairs]
    client = selfrep_sa.web_app(["Some training text."], summaries=outputs).test_client()

    def records(query):
        return "".join(re.findall(r"Output, record (\d)", client.get(f"/outputs?q=well&{query}").text))

    queries = "", "at=start", "at=end", "at=both", "input=has", "input=lacks", "offset=3"
    assert list(map(records, queries)) == ["1234", "13", "23", "3", "2", "134", "4"]


def test_hits_are_paged_and_filtered_and_a_chat_is_shown_as_turns(client, chats):
    start = "/phrase?q=let+me+know"
    assert "41–45 of 45 hits" in follow(client, start, "Next →", "Next →")
    assert "21–30 of 30 hits" in follow(client, start, "topic: ferns", "Next →")
    record = follow(client, start, "topic: ferns", f"{chats}, record 2, turn 4 (target)")
    turns = re.findall(r"Turn (\d) · (\w+)", record)
    assert turns == [("1", "input"), ("2", "target"), ("3", "input"), ("4", "target")]
    assert '<mark id="found">let me know</mark>' in record


def test_the_first_hits_come_from_each_corpus_and_role():
    pairs = [{"document": "over the moon", "summary": "over the moon"}] * 9
    client = selfrep_sa.web_app([["over the moon"] * 9, pairs]).test_client()
    hits = client.get("/api/trace?phrase=over+the+moon&limit=5").json["hits"]
    assert {hit["role"] for hit in hits} == {"text", "input", "target"}


def test_no_link_of_a_result_is_dead_and_a_shared_corpus_is_opened_once(client):
    for start in ("/audit/1", "/audit/1?list=families", "/explanation/1?list=outputs", "/profile/1"):
        addresses = links(client.get(start).text).values()
        assert len(addresses) > 8 and {client.get(address).status_code for address in addresses} == {200}
    assert client.get("/api/trace?phrase=Click+here+for+all+the+latest").json["documents"] == 15


def test_a_result_made_in_another_folder_finds_its_records_and_outlives_its_data(tmp_path, monkeypatch):
    shutil.copy(example_folder() / "train.jsonl", tmp_path)
    monkeypatch.chdir(tmp_path)
    selfrep_sa.write_profile(selfrep_sa.profile("train.jsonl"), "profile")
    monkeypatch.chdir("profile")
    client = selfrep_sa.web_app(results=["report.html"]).test_client()
    assert "Tarnside United" in follow(client, "/profile/1", "Record 1")

    (tmp_path / "train.jsonl").unlink()
    client = selfrep_sa.web_app(results=["."]).test_client()
    assert "cannot be opened" in client.get("/profile/1").text
    assert "No training data is open" in client.get("/phrase?q=click+here").text
    assert "<mark" in client.post("/view/text", json={"text": "Click here.", "input": "No."}).text


def test_debris_leads_to_its_outputs_although_it_has_no_words(tmp_path):
    lines = (example_folder() / "references.txt").read_text().splitlines()
    (tmp_path / "outputs.txt").write_text(
        "".join(f"{line}{'</s>' * (k < 7)}\n" for k, line in enumerate(lines))
    )
    selfrep_sa.write_report(selfrep_sa.audit(tmp_path / "outputs.txt"), tmp_path / "audit")
    client = selfrep_sa.web_app(results=[tmp_path / "audit"]).test_client()
    page = follow(client, "/audit/1", "The outputs that have it")
    assert re.findall(r"Output, record (\d+)", page) == list("1234567")


def test_a_selection_in_the_cochrane_targets_is_widened_to_whole_words(data):
    client = selfrep_sa.web_app(data / "cochrane/train.reference.txt").test_client()
    query = {"text": "There is insufficient evidence to support or refute it.", "start": 1, "end": 50}
    assert "word for word, in 13 documents" in client.post("/view/trace", json=query).text


@pytest.mark.parametrize(
    ("address", "status", "cause"),
    [
        ("/phrase?q=!!", 400, "no letters or digits"),
        ("/phrase?q=a&offset=-1", 400, "whole number"),
        ("/record?file=nowhere&record=1", 404, "no record 1 of nowhere"),
        ("/plan/2", 404, "nothing with that number"),
        ("/plan/1/row/none", 400, "has no row"),
    ],
)
def test_a_wrong_address_gives_a_page_that_says_why(client, address, status, cause):
    answer = client.get(address, headers={"Accept": "text/html"})
    assert (answer.status_code, answer.mimetype) == (status, "text/html") and cause in answer.text
