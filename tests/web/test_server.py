import json
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from selfrep_sa import trace, trace_text, web_app
from selfrep_sa.web.server import MAX_REQUEST_BYTES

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


def test_the_server_is_on_loopback_and_answers_only_to_its_names(server):
    address, direct = urlsplit(server), build_opener(ProxyHandler({}))

    def ask(host):
        return json.load(direct.open(Request(f"{server}api/trace?phrase=ospreys", headers={"Host": host})))

    assert address.hostname == "127.0.0.1" and ask(f"localhost:{address.port}")["documents"] == 2
    with pytest.raises(HTTPError, match="400"):
        ask("elsewhere.example")


def test_a_port_in_use_is_explained(server, selfrep, marked_up):
    assert (
        "another --port" in selfrep("serve", marked_up.file, "--port", urlsplit(server).port, status=2).stderr
    )
