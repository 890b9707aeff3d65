import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import fsspec
import pytest

from selfrep_sa import InputError
from selfrep_sa.corpus.sources import open_sources

FILES = {
    "set/README.md": "About the data",
    "set/data/train-0.jsonl": '{"text": "first"}\n',
    "set/data/train-1.jsonl": '{"text": "second"}\n',
    "set/data/test-0.jsonl": '{"text": "held out"}\n',
}


def texts(corpus, **reading):
    sources = open_sources(corpus, reading)
    return [text for source in sources for batch in source.batches() for text in batch[0].texts]


@pytest.fixture
def folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name, content in FILES.items():
            archive.writestr(name, content)
        archive.extractall(tmp_path)
    return tmp_path


@pytest.fixture
def server(folder):
    pytest.importorskip("aiohttp")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)
    ) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


@pytest.fixture(params=["local", "zip", "memory", "file"])
def root(request, folder):
    if request.param == "memory":
        fsspec.filesystem("memory").pipe(
            {f"/{folder.name}/{name}": text.encode() for name, text in FILES.items()}
        )
    places = {"zip": folder / "all.zip", "memory": f"memory://{folder.name}", "file": f"file://{folder}"}
    return places.get(request.param, folder)


@pytest.mark.parametrize("as_argument", [str, Path])
def test_files_folders_and_globs_wherever_they_lie(root, as_argument):
    assert texts(as_argument(f"{root}/set")) == ["first", "second"]
    assert texts(as_argument(f"{root}/set"), split="test") == ["held out"]
    assert texts(as_argument(f"{root}/set/data/test-0.jsonl")) == ["held out"]
    assert texts(as_argument(f"{root}/set/*/train-*.jsonl")) == ["first", "second"]
    assert open_sources(as_argument(f"{root}/set"))[0].name.endswith("/set/data/train-0.jsonl")
    for missing in ("set/nothing.txt", "set/*.csv"):
        with pytest.raises(InputError, match="no such file"):
            texts(as_argument(f"{root}/{missing}"))


def test_a_web_server(server):
    assert texts(Path(f"{server}/set/data/train-0.jsonl")) == ["first"]
    assert texts(f"{server}/set/data/train-1.jsonl?download=true") == ["second"]
    assert texts(f"{server}/set/data/*.jsonl") == texts(f"{server}/all.zip") == ["first", "second"]
    for path, message in (("set", "is a web page"), ("nothing.txt", "no such file.*404")):
        with pytest.raises(InputError, match=message):
            texts(f"{server}/{path}")


def test_a_changed_file_is_copied_again():
    for content in ("old", "new"):
        fsspec.filesystem("memory").pipe("/changing.txt", content.encode())
        assert texts("memory://changing.txt") == [content]


def test_a_member_cannot_leave_its_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "odd.zip", "w") as archive:
        archive.writestr("../../up.txt", "a line")
    (source,) = open_sources(tmp_path / "odd.zip")
    assert source.paths[0].resolve().parent.name == "odd"


def test_what_cannot_be_opened_is_named(tmp_path):
    (tmp_path / "cut.zip").write_bytes(b"PK")
    for name in (f"{tmp_path}/cut.zip", "nosuchprotocol://bucket/a.txt"):
        with pytest.raises(InputError, match=f"{name} cannot be read"):
            open_sources(name)
