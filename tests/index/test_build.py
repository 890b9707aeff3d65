import json
import os
import resource
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import fsspec
import h5py
import pytest
from corpora import zipf_texts

from selfrep_sa import Index, InputError, build_index, info, score, trace, verify
from selfrep_sa.index.build import task as build_task
from selfrep_sa.index.build.folder import claim
from selfrep_sa.index.build.memory_budget import parse_size, shard_tokens_within


def listing(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if not path.name.startswith(".")}


@pytest.mark.parametrize(("shard_tokens", "threads"), [(None, 2), (2000, 1), (700, 3)])
def test_results_do_not_depend_on_shards_or_threads(
    training_file, tmp_path, answers, monkeypatch, shard_tokens, threads
):
    expected = answers(Index.of(training_file))
    monkeypatch.setenv("SELFREP_THREADS", str(threads))
    built = build_index(training_file, tmp_path / "index", shard_tokens=shard_tokens)
    training_file.unlink()
    index = Index.open(tmp_path / "index")
    assert answers(index) == expected
    assert (built.shards > 2) == bool(shard_tokens)
    assert all(len(shard.tokens.ids) <= (shard_tokens or 1 << 26) for shard in index.shards)
    assert [(role.role, role.documents, role.blank_documents) for role in built.roles] == [
        ("input", 300, 0),
        ("target", 299, 1),
    ]


def test_hits_say_which_field_matched(training_file, tmp_path):
    build_index(training_file, tmp_path / "index")
    hits = trace("click here for more news", tmp_path / "index", limit=3).hits
    assert [(hit.record, hit.id, hit.field) for hit in hits] == [
        (4, "r4", "article"),
        (9, "r9", "summary"),
        (14, "r14", "article"),
    ]


def test_scoring_an_index_equals_scoring_its_file(tmp_path):
    (tmp_path / "a.txt").write_text("\n".join([*zipf_texts(200, 12), "", "Click here, for more news"]))
    build_index(tmp_path / "a.txt", tmp_path / "index", shard_tokens=500)
    stored, direct = score(tmp_path / "index").to_dict(), score(tmp_path / "a.txt").to_dict()
    assert stored | {"name": "a"} == direct and direct["score"] != direct["score_words"]


def test_a_shard_is_plain_hdf5(tmp_path):
    build_index(["b a", "a"], tmp_path / "index")
    with h5py.File(next((tmp_path / "index").glob("*.h5"))) as shard:
        assert [shard[name][:].tolist() for name in ("tokens", "suffix_array", "lcp")] == [
            [2, 1, 0, 1, 0],
            [1, 3, 0],
            [0, 1, 0],
        ]


def test_any_executor_builds_and_answers_alike(training_file, tmp_path, answers):
    with ThreadPoolExecutor(3) as executor:
        build_index(training_file, tmp_path / "index", shard_tokens=1500, executor=executor)
        assert answers(Index.open(tmp_path / "index"), executor) == answers(Index.of(training_file))


def test_files_are_added_without_a_rebuild(tmp_path, answers):
    files = [tmp_path / "a.txt", tmp_path / "b.txt"]
    for seed, file in enumerate(files):
        file.write_text("\n".join(zipf_texts(50, 20, seed)))
    build_index(files[0], tmp_path / "index")
    (first,) = (tmp_path / "index").glob("*.h5")
    written = first.stat().st_mtime_ns
    for again in (files, files[1]):
        assert build_index(again, tmp_path / "index").documents == 100
    assert first.stat().st_mtime_ns == written
    assert answers(Index.open(tmp_path / "index")) == answers(Index.of(files))


def test_a_moved_file_is_not_added_again(training_file, tmp_path):
    before = build_index(training_file, tmp_path / "index")
    assert build_index(training_file.rename(tmp_path / "moved.jsonl"), tmp_path / "index") == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tokenizer": "paper"}, "tokenizer words, not paper"),
        ({"input_field": "none"}, "other settings"),
        ({}, "has changed"),
    ],
)
def test_changed_inputs_or_settings_are_noticed(training_file, tmp_path, change, message):
    build_index(training_file, tmp_path / "index")
    before, status = listing(tmp_path / "index"), training_file.stat()
    if not change:
        training_file.write_text(training_file.read_text().replace("Click", "Press"))
        os.utime(training_file, ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(InputError, match=message):
        build_index(training_file, tmp_path / "index", **change)
    assert listing(tmp_path / "index") == before
    build_index(training_file, tmp_path / "index", force=True, **change)
    assert listing(tmp_path / "index").keys() & before.keys() == {"selfrep-index.json"}


def test_a_file_that_changes_during_the_build_is_refused(training_file, tmp_path, monkeypatch):
    store = build_task.store_shard
    monkeypatch.setattr(build_task, "store_shard", lambda *given: training_file.touch() or store(*given))
    with pytest.raises(InputError, match="changed while"):
        build_index(training_file, tmp_path / "index")


def test_a_failed_or_concurrent_build_harms_nothing(training_file, tmp_path):
    folder = tmp_path / "index"
    before = build_index(training_file, folder)
    (tmp_path / "bad.jsonl").write_text(training_file.read_text() + '{"article": "cut of\n')
    for force in (False, True):
        with pytest.raises(InputError, match=r"bad\.jsonl, line 301"):
            build_index(tmp_path / "bad.jsonl", folder, shard_tokens=500, force=force)
    with claim(folder, force=False), pytest.raises(InputError, match="another run"):
        build_index(training_file, folder, force=True)
    with pytest.raises(InputError, match="only files can be added"):
        build_index(["some text"], folder)
    assert verify(folder) == before


def test_an_open_index_outlives_its_replacement(tmp_path):
    build_index(["the old text"], tmp_path / "index")
    old = Index.open(tmp_path / "index")
    build_index(["the new text"], tmp_path / "index", force=True)
    assert old.locate("old")[0].snippet == "the old text" and not Index.open(tmp_path / "index").count("old")


def test_other_peoples_folders_are_left_alone(training_file, tmp_path):
    with pytest.raises(InputError, match="holds other files"):
        build_index(training_file, tmp_path)
    with pytest.raises(InputError, match="is a file"):
        build_index(training_file, training_file)
    build_index(training_file, tmp_path, force=True)
    assert training_file.exists()


def test_an_empty_file_makes_no_index(tmp_path):
    (tmp_path / "empty.txt").touch()
    with pytest.raises(InputError, match=r"empty\.txt"):
        build_index(tmp_path / "empty.txt", tmp_path / "index")
    assert not (tmp_path / "index").exists()


def test_hundreds_of_shards_need_no_more_files_than_one(training_file, tmp_path, selfrep):
    few_files = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))}
    selfrep("index", training_file, "-o", tmp_path / "index", "--shard-tokens", 100, **few_files)
    assert info(tmp_path / "index").shards > 300
    families = json.loads(selfrep("repeats", tmp_path / "index", "--json", **few_files).stdout)
    assert families[0]["phrase"] == "Click here for more news" and families[0]["documents"] == 30


@pytest.mark.parametrize(
    ("size", "expected"), [("8G", 8 << 30), ("1.5 GiB", 3 << 29), ("512mb", 512 << 20), (4096, 4096)]
)
def test_sizes(size, expected):
    assert parse_size(size) == expected


def test_memory_bounds_the_shards():
    assert shard_tokens_within("1G", None) == shard_tokens_within("1G", 1 << 27) < 1 << 24
    for memory, shard_tokens in (("lots", None), ("8", None), (None, 0), (None, 1 << 30)):
        with pytest.raises(InputError):
            shard_tokens_within(memory, shard_tokens)


def test_an_index_carries_its_hugging_face_tokenizer(tmp_path):
    tokenizers = pytest.importorskip("tokenizers")
    try:
        gpt2 = tokenizers.Tokenizer.from_pretrained("openai-community/gpt2")
    except Exception as error:
        pytest.skip(f"cannot download gpt2: {error}")
    (tmp_path / "model").mkdir()
    gpt2.save(str(tmp_path / "model/tokenizer.json"))
    texts = [
        "Click here for transfer news.",
        "Привет 😀 transfer news, transfer newsletter",
        *zipf_texts(20, 10),
    ]
    for number, name in enumerate(("openai-community/gpt2", tmp_path / "model")):
        built = build_index(texts, tmp_path / f"index{number}", tokenizer=f"hf:{name}", shard_tokens=200)
        assert built.tokens == sum(len(gpt2.encode(text).ids) for text in texts)
    shutil.rmtree(tmp_path / "model")
    index = Index.open(tmp_path / "index1")
    assert index.count([" transfer news", "transfer news"]).tolist() == [2, 0]
    assert [hit.parts[1] for hit in index.locate(" transfer news")] == [" transfer news"] * 2
    assert score(index).per_summary.repetition.tolist() == score(texts).per_summary.repetition.tolist()
    with pytest.raises(InputError, match="ids change with case"):
        trace("transfer news", index)


@pytest.mark.parametrize("moves", [["index"], ["data"], ["index", "data"]])
def test_a_file_that_grew_is_not_added_again_after_a_move(tmp_path, moves):
    places = {"index": tmp_path / "index", "data": tmp_path / "a.txt"}
    places["data"].write_text("one two\n")
    build_index(places["data"], places["index"])
    for name in moves:
        (tmp_path / f"{name}s/deep").mkdir(parents=True)
        places[name] = places[name].rename(tmp_path / f"{name}s/deep" / places[name].name)
    assert build_index(places["data"], places["index"]).documents == 1
    places["data"].write_text("one two\nthree four\n")
    with pytest.raises(InputError, match="has changed"):
        build_index(places["data"], places["index"])


@pytest.mark.parametrize("order", [("texts", "texts/1.txt"), ("texts/1.txt", "texts")])
def test_a_file_is_not_added_beside_its_folder_of_documents(tmp_path, order):
    (tmp_path / "texts").mkdir()
    for number in range(3):
        (tmp_path / f"texts/{number}.txt").write_text(f"document {number}\n")
    before = build_index(tmp_path / order[0], tmp_path / "index")
    with pytest.raises(InputError, match="overlaps"):
        build_index(tmp_path / order[1], tmp_path / "index")
    assert info(tmp_path / "index") == before


def test_an_index_keeps_turns_metadata_and_what_it_read(tmp_path):
    turns = [("system", "Be brief."), ("user", "Any rain?"), ("assistant", "No rain."), ("user", "Any wind?")]
    messages = [{"role": role, "content": text} for role, text in [*turns, ("assistant", "Some wind.")]]
    (tmp_path / "data").mkdir()
    for split in ("train", "test"):
        rows = ({"id": k, "city": f"town{k}", "messages": messages[: 5 - 2 * (k % 2)]} for k in range(30))
        (tmp_path / f"data/{split}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    built = build_index(tmp_path / "data", tmp_path / "index", shard_tokens=40)
    index = Index.open(tmp_path / "index")
    assert index.read == built.read == Index.of(tmp_path / "data").read
    assert (built.read.layout, built.read.split) == ("chat", "train") and "test" in str(built.read.left_out)
    hit = index.locate("some wind")[1]
    assert (hit.record, hit.turn, hit.metadata, index.df("some wind")) == (3, 5, {"city": "town2"}, 15)
    assert [d.text for d in index.records.find(hit.file, 3).documents] == [m["content"] for m in messages]


def test_a_zipped_or_remote_file_is_known_again(tmp_path):
    with fsspec.open("memory://known-again/a.txt", "w") as file:
        file.write("one two\n")
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        archive.writestr("b.txt", "three four\n")
    for _ in range(2):
        build_index("memory://known-again/a.txt", tmp_path / "index")
        assert build_index(tmp_path / "b.zip", tmp_path / "index").documents == 2
