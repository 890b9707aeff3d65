"""Kills, full disks and damage."""

import json
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest
from corpora import zipf_texts

from selfrep_sa import Index, InputError, build_index, verify
from selfrep_sa.index.store import integrity
from selfrep_sa.index.store.manifest import Manifest


def build_until_killed(renames, *arguments):
    command = [sys.executable, Path(__file__).with_name("kill_build.py"), renames, "index", *arguments]
    return subprocess.run(list(map(str, command)), capture_output=True, timeout=120).returncode


def test_a_build_killed_at_any_stage_resumes(training_file, tmp_path, answers):
    expected = answers(Index.of(training_file))
    for renames in count(1):
        folder = tmp_path / f"index{renames}"
        if (
            build_until_killed(renames, training_file, "-o", folder, "--shard-tokens", 12_000)
            != -signal.SIGKILL
        ):
            break
        with pytest.raises(InputError, match="has not finished"):
            Index.open(folder)
        receipts = [json.loads(path.read_text()) for path in folder.glob(".building/[!.]*-part-*.json")]
        built = build_index(training_file, folder, shard_tokens=12_000)
        assert answers(Index.open(folder)) == expected
        assert all(
            (folder / shard["file"]).exists() for receipt in receipts for _, shard in receipt["shards"]
        )
        assert len(list(folder.glob("*.h5"))) == built.shards and not (folder / ".building").exists()
    assert renames > 8


def test_work_for_other_inputs_is_not_resumed(training_file, tmp_path):
    build_until_killed(8, training_file, "-o", tmp_path / "index", "--shard-tokens", 2000)
    training_file.write_text(training_file.read_text().replace("Click", "Press"))
    build_index(training_file, tmp_path / "index", shard_tokens=2000)
    assert Index.open(tmp_path / "index").count(["click here", "press here"]).tolist() == [0, 60]


def test_a_killed_rebuild_leaves_the_old_index(training_file, tmp_path):
    before = build_index(["the old text"], tmp_path / "index")
    assert build_until_killed(7, training_file, "-o", tmp_path / "index", "--force") == -signal.SIGKILL
    assert verify(tmp_path / "index") == before


def test_a_full_disk_is_an_error_and_the_build_resumes(training_file, tmp_path, selfrep):
    no_room = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))}
    selfrep("index", training_file, "-o", tmp_path / "warm")
    failed = selfrep("index", training_file, "-o", tmp_path / "index", status=2, **no_room)
    assert "File too large" in failed.stderr and str(tmp_path / "index") in failed.stderr
    assert not list((tmp_path / "index").glob("*.h5"))
    assert build_index(training_file, tmp_path / "index").documents == 599


def hear_ctrl_c():
    """A test run in the background inherits an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_ctrl_c_stops_a_build(tmp_path):
    (tmp_path / "large.txt").write_text("\n".join(zipf_texts(300, 100) * 100))
    command = [
        "-m",
        "selfrep_sa",
        "index",
        tmp_path / "large.txt",
        "-o",
        tmp_path / "index",
        "--shard-tokens",
        3000,
    ]
    with subprocess.Popen(
        [sys.executable, *map(str, command)], stderr=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c
    ) as build:
        while build.poll() is None and not list(tmp_path.glob("index/shard*")):
            time.sleep(0.01)
        build.send_signal(signal.SIGINT)
        try:
            assert "Traceback" not in build.communicate(timeout=60)[1]
        finally:
            build.kill()
    assert build.returncode == 130 and not (tmp_path / "index/selfrep-index.json").exists()
    assert not list(tmp_path.glob("index/.partial-*"))


def damaged(content, chance):
    at = chance.randrange(len(content))
    flipped = content[:at] + bytes([content[at] ^ 1 << chance.randrange(8)]) + content[at + 1 :]
    noise = content[:at] + chance.randbytes(64) + content[at + 64 :]
    return chance.choice([flipped, flipped, noise, content[:at], content + b"x", b""])


def test_any_damage_to_a_shard_is_an_error_that_names_it(training_file, tmp_path):
    build_index(training_file, tmp_path / "index", shard_tokens=8000)
    chance = random.Random(0)
    for _ in range(150):
        shard = chance.choice(sorted((tmp_path / "index").glob("*.h5")))
        sound = shard.read_bytes()
        Index.open(tmp_path / "index")
        shard.unlink()
        if chance.random() > 0.05:
            shard.write_bytes(damaged(sound, chance))
        with pytest.raises(InputError, match=shard.name):
            chance.choice([Index.open, verify])(tmp_path / "index")
        shard.write_bytes(sound)


def test_damage_to_the_manifest_is_an_error_unless_it_changes_nothing(training_file, tmp_path):
    build_index(training_file, tmp_path / "index")
    file = tmp_path / "index/selfrep-index.json"
    sound, expected, chance, refused = file.read_bytes(), Manifest.read(file.parent), random.Random(0), 0
    for content in [
        b"[]",
        b"null",
        b'{"format": "1"}',
        b"[" * 100_000,
        *(damaged(sound, chance) for _ in range(400)),
    ]:
        file.write_bytes(content)
        try:
            assert Manifest.read(file.parent) == expected
        except InputError as error:
            assert file.name in str(error)
            refused += 1
    assert refused > 380


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "selfrep-index.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="upgrade"):
        Index.open(tmp_path)


def test_opening_reads_a_shard_only_after_it_was_touched(training_file, tmp_path, monkeypatch):
    build_index(training_file, tmp_path / "index")
    read, checksum = [], integrity.checksum_of_file
    monkeypatch.setattr(integrity, "checksum_of_file", lambda path: read.append(path) or checksum(path))
    Index.open(tmp_path / "index")
    assert not read
    shutil.copytree(tmp_path / "index", tmp_path / "copy")
    Index.open(tmp_path / "copy"), Index.open(tmp_path / "copy")
    assert len(read) == 2
    verify(tmp_path / "copy")
    assert len(read) == 4


def test_rot_that_leaves_no_stamp_cannot_crash_a_search(training_file, tmp_path, monkeypatch):
    """Only `verify` can see such damage, but kernels must stay inside their arrays."""
    import h5py

    build_index(training_file, tmp_path / "index", shard_tokens=8000)
    for path in (tmp_path / "index").glob("*.h5"):
        with h5py.File(path, "r+") as shard:
            shard["suffix_array"][::3] = 0xFFFFFFF0
            shard["tokens"][::7] = 0xFFFFFFF0
    with pytest.raises(InputError, match="checksum is wrong"):
        verify(tmp_path / "index")
    monkeypatch.setattr("selfrep_sa.index.store.opening.require_sound", lambda *given: None)
    index = Index.open(tmp_path / "index")
    with suppress(InputError):
        assert index.df(["w1 w1", "click here for more news"]).max() <= index.documents
