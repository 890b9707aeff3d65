"""Folders, datasets, archives and remote files, and the output folder itself."""

import json
import uuid
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from rewrites import plan_for
from stories import ADVERT, pairs, read_jsonl, stories

from selfrep_sa import InputError, apply_cleanup


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def clean(corpus, output, dropped=(), **options):
    return apply_cleanup(corpus, plan_for(corpus, [ADVERT], dropped), output, **options)


TRAIN, HELD_OUT = jsonl(pairs(3)), jsonl(pairs(4)[2:4])
CLEANED = jsonl(pairs(3)[:3]).replace(f" {ADVERT}", "")
DATASET = {"train.jsonl": TRAIN, "validation.jsonl": HELD_OUT, "README.md": "# Card", "images/a.png": "PNG"}


def test_held_out_splits_and_all_else_in_a_folder_are_copied_and_serve_as_test_sets(tmp_path):
    write(tmp_path / "set", DATASET | {".git/HEAD": "ref", ".train.jsonl.crc": "stale"})
    cleaned = clean(tmp_path / "set", tmp_path / "out", dropped=[3, 4])
    expected = DATASET | {"train.jsonl": "".join(CLEANED.splitlines(keepends=True)[:2])}
    assert contents(tmp_path / "out/set") == expected
    assert [(t.test_items, t.contaminated) for t in (cleaned.totals_before, cleaned.totals_after)] == [
        (2, 1),
        (2, 0),
    ]
    with pytest.raises(InputError, match="exists; remove it"):
        clean(tmp_path / "set", tmp_path / "out")


def test_a_glob_gives_only_what_it_matches(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "set", DATASET))
    clean("*.jsonl", "out", dropped=[4])
    assert contents(Path("out/set")) == {"train.jsonl": CLEANED, "validation.jsonl": HELD_OUT}


@pytest.mark.parametrize("remote", [False, True])
def test_a_zip_archive_stays_one(tmp_path, remote):
    with ZipFile(tmp_path / "set.zip", "w", ZIP_DEFLATED) as archive:
        for name, text in DATASET.items():
            archive.writestr(f"v1/{name}", text)
    corpus = f"memory://{uuid.uuid4()}/set.zip" if remote else tmp_path / "set.zip"
    if remote:
        fsspec.filesystem("memory").put_file(tmp_path / "set.zip", corpus)
    clean(corpus, tmp_path / "out", dropped=[4])
    with ZipFile(tmp_path / "out/set.zip") as archive:
        members = [(m.filename, m.compress_type, archive.read(m).decode()) for m in archive.infolist()]
    expected = DATASET | {"train.jsonl": CLEANED}
    assert members == [(f"v1/{name}", ZIP_DEFLATED, text) for name, text in expected.items()]
    with pytest.raises(InputError, match="would replace"):
        clean(tmp_path / "set.zip", tmp_path, force=True)


def test_remote_files_and_folders(tmp_path):
    url = f"memory://{uuid.uuid4()}/set"
    for name, text in DATASET.items():
        fsspec.filesystem("memory").pipe(f"{url}/{name}", text.encode())
    clean(url, tmp_path / "folder", dropped=[4])
    assert contents(tmp_path / "folder/set") == DATASET | {"train.jsonl": CLEANED}
    clean(f"{url}/train.jsonl", tmp_path / "file", dropped=[4])
    assert (tmp_path / "file/train.jsonl").read_text() == CLEANED


def test_a_file_that_is_one_record_is_cut_or_left_out(tmp_path):
    def dialogue(text):
        return json.dumps(
            [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": text}], indent=1
        )

    for kind, render in {"json": dialogue, "txt": "{}\n".format}.items():
        files = {f"part/{n}.{kind}": render(text) for n, text in enumerate(stories(3, lambda _: ADVERT))}
        clean(write(tmp_path / kind, files), tmp_path / f"out-{kind}", dropped=[1])
        expected = {f"part/{n}.{kind}": render(text) for n, text in enumerate(stories(3)) if n}
        assert contents(tmp_path / f"out-{kind}" / kind) == expected


CARD = """---
license: mit  # as it was
dataset_info:
- config_name: news
  splits:
  - name: train
    num_bytes: 90000.0
    num_examples: {rows}
  - {{name: test, num_bytes: 500, num_examples: 2}}
  download_size: {size}
configs:
- config_name: news
  data_files:
  - split: train
    path: news/train-*
  - split: test
    path: news/test-*
---
Ünïcode, and num_examples: 8 in the text.
"""


@pytest.fixture
def datasets(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    return pytest.importorskip("datasets")


def test_a_hub_folder_loads_with_fresh_sizes(tmp_path, datasets):
    shards = {
        "train-00000-of-00002": pairs(3),
        "train-00001-of-00002": pairs(9)[5:9],
        "test-00000-of-00001": pairs(5)[3:5],
    }
    (tmp_path / "hub/news").mkdir(parents=True)
    for name, records in shards.items():
        pq.write_table(pa.Table.from_pylist(records), tmp_path / f"hub/news/{name}.parquet")

    def card(folder, rows):
        return CARD.format(rows=rows, size=sum(path.stat().st_size for path in folder.glob("news/*")))

    write(tmp_path / "hub", {"README.md": card(tmp_path / "hub", 8)})
    clean(tmp_path / "hub", tmp_path / "out", dropped=[4])
    written = (tmp_path / "out/hub/README.md").read_text()
    num_bytes = written.split("num_bytes: ")[1].split()[0]
    assert 80_000 < int(num_bytes) < 90_000 - 8 * len(ADVERT)
    assert written == card(tmp_path / "out/hub", 7).replace("90000.0", num_bytes)
    loaded = datasets.load_dataset(str(tmp_path / "out/hub"), "news", cache_dir=tmp_path / "cache")
    assert loaded.num_rows == {"train": 7, "test": 2}


def test_a_saved_dataset_gets_a_new_fingerprint_and_size(tmp_path, datasets):
    from datasets.splits import SplitDict, SplitInfo

    train, test = (
        datasets.Dataset.from_list(r, split=s) for r, s in ((pairs(3), "train"), (pairs(1), "test"))
    )
    train.info.splits = SplitDict({"train": SplitInfo("train", 5000, 4)})
    datasets.DatasetDict(train=train, test=test).save_to_disk(tmp_path / "saved")
    clean(tmp_path / "saved", tmp_path / "out", dropped=[4])
    old, new = (datasets.load_from_disk(folder / "saved") for folder in (tmp_path, tmp_path / "out"))
    assert (list(new["train"]["article"]), new["train"].info.splits["train"].num_examples) == (stories(3), 3)
    assert [new[split]._fingerprint == old[split]._fingerprint for split in old] == [False, True]
    assert new["test"].data.table == old["test"].data.table


def test_a_second_apply_never_loses_the_first_log(tmp_path):
    write(tmp_path, {"a.jsonl": TRAIN, "b.jsonl": HELD_OUT, "other/a.jsonl": HELD_OUT})
    clean(tmp_path / "a.jsonl", tmp_path / "out")
    before = contents(tmp_path / "out")
    for name, force, message in [
        ("b.jsonl", True, "log of .*a.jsonl"),
        ("other/a.jsonl", False, "log of other data"),
    ]:
        with pytest.raises(InputError, match=message):
            clean(tmp_path / name, tmp_path / "out", force=force)
    assert contents(tmp_path / "out") == before
    clean(tmp_path / "a.jsonl", tmp_path / "out", dropped=[4])
    assert "dropped" in read_jsonl(tmp_path / "out/removed.jsonl")[-1]


def test_dropping_a_line_beside_a_file_of_as_many_is_called_out(tmp_path):
    write(tmp_path, {"source.txt": "One a\nTwo b\n", "target.txt": "One\nOne\n"})
    (warning,) = clean(tmp_path / "target.txt", tmp_path / "out", dropped=[2]).warnings
    assert "as many lines as source.txt" in warning
