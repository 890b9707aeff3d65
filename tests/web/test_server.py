import json
import re
import subprocess
import sys
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from selfrep_sa import InputError, trace, trace_text, web_app
from selfrep_sa.cleanup.plan_file import open_plan
from selfrep_sa.web.server import MAX_REQUEST_BYTES, serve

TRAINING = ["😀 Click here for more news.", "Rain. Click here for more news."]


@pytest.fixture(scope="module")
def client():
    return web_app(TRAINING).test_client()


def test_the_api_gives_what_the_functions_give(client):
    expected = trace("click here", TRAINING, limit=1).to_dict()
    assert client.get("/api/trace?phrase=click+here&limit=1").json == expected
    assert client.post("/api/trace", json={"phrase": "click here", "limit": 1}).json == expected
    query = {"text": "😀😀 click here for more", "input": "Click here for more."}
    traced = client.post("/api/text", json=query).json
    assert traced == trace_text(query["text"], TRAINING, input=query["input"]).to_dict()
    assert (traced["longest"]["start"], traced["supported"][0]["start"]) == (3, 3)
    assert client.get("/api/corpora").json[0]["documents"] == {"text": 2}


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"json": {}}, 400, "text must be given"),
        ({"json": {"text": 7}}, 400, "as a string"),
        ({"json": ["text"]}, 400, "JSON object"),
        ({"json": {"text": "a", "imput": "b"}}, 400, "no keys but text, input, limit"),
        ({"json": {"text": "a", "limit": -1}}, 400, "from 0 to 1,000"),
        ({"json": {"text": "a", "limit": 1001}}, 400, "from 0 to 1,000"),
        ({"json": {"text": "a " * 50_001}}, 400, "limit is 50,000"),
        ({"json": {"text": "a" * MAX_REQUEST_BYTES}}, 413, "send a shorter text"),
        ({"data": "{", "content_type": "application/json"}, 400, "JSON object"),
        ({"data": "[" * 100_000, "content_type": "application/json"}, 400, "JSON object"),
        ({"data": {"text": "a form, as any site could post"}}, 415, "application/json"),
    ],
)
def test_wrong_requests_are_told_why(client, body, status, cause):
    response = client.post("/api/text", **body)
    assert response.status_code == status and cause in response.json["error"]


def test_hits_come_page_by_page_and_filtered(workbench_app):
    def hits(query):
        answer = workbench_app.test_client().get(f"/api/trace?phrase=let+me+know&{query}").json
        return answer.get("error") or (answer["hits_found"], [hit["record"] for hit in answer["hits"]])

    assert hits("limit=3&offset=20") == (45, [21, 22, 23])
    assert hits("limit=2&offset=1&where=topic=moths") == (15, [4, 7])
    assert hits("role=input") == hits("corpus=texts") == (0, [])
    assert hits("offset=45") == (45, [])
    assert "FIELD=VALUE" in hits("where=topic") and "choose from input" in hits("role=user")


def test_a_page_under_another_host_name_tells_nothing(workbench_app, chats):
    answer = workbench_app.test_client().get(
        "/", headers={"Host": "elsewhere.example", "Accept": "text/html"}
    )
    assert answer.status_code == 400 and chats.name not in answer.text


def test_the_command_serves_a_plan_whose_decisions_survive_a_kill(plan_folder):
    command = [sys.executable, "-m", "selfrep_sa", "serve", plan_folder, "--port", "0"]
    row, direct = open_plan(plan_folder).rows[0], build_opener(ProxyHandler({}))
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = urlsplit(re.search(r"http://\S+", process.stdout.readline())[0])
            assert (address.hostname, address.path) == ("127.0.0.1", "/plan/1")
            with pytest.raises(HTTPError, match="400"):
                direct.open(Request(address.geturl(), headers={"Host": "elsewhere.example"}))
            with pytest.raises(InputError, match="another --port"):
                serve(web_app(TRAINING), address.port, print)
            decision = json.dumps({"action": "cut", "seen": {row.id: row.action}}).encode()
            headers = {"Origin": f"http://{address.netloc}", "Content-Type": "application/json"}
            direct.open(Request(f"{address.geturl()}/decide", decision, headers))
        finally:
            process.kill()
    assert (row.action, open_plan(plan_folder).rows[0].action) == ("review", "cut")
