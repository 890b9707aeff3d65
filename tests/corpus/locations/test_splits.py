import pytest

from selfrep_sa import InputError
from selfrep_sa.corpus.options import for_other_files
from selfrep_sa.corpus.sources import held_out_sources, open_sources


def folder_of(tmp_path, names):
    """Each file has lines that say its name."""
    for name in names.split():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f'"{name}"\n' * 9)
    return tmp_path


def first_texts(sources):
    return " ".join(next(source.batches())[-1].texts[0].strip('"') for source in sources)


@pytest.mark.parametrize(
    ("names", "reading", "read", "held_out"),
    [
        ("test.jsonl train.jsonl val.jsonl", {}, "train.jsonl", "test.jsonl val.jsonl"),
        (
            "d/test-0.jsonl d/train-0.jsonl d/train-1.jsonl",
            {},
            "d/train-0.jsonl d/train-1.jsonl",
            "d/test-0.jsonl",
        ),
        ("dev/a.txt train/a.txt", {}, "train/a.txt", "dev/a.txt"),
        ("test.source test.target train.source train.target", {}, "train.target", "test.target"),
        ("extra.txt xsum_testset.txt", {}, "extra.txt", "xsum_testset.txt"),
        ("contest.txt trains.txt web-dev.txt", {}, "contest.txt trains.txt web-dev.txt", ""),
        ("test-0.txt test-1.txt", {}, "test-0.txt test-1.txt", ""),
        ("dev.txt test.txt train.txt", {"split": "validation"}, "dev.txt", "test.txt"),
        ("test.txt train.txt", {"split": "all"}, "test.txt train.txt", ""),
        ("train_gen.txt train_sft.txt", {"split": "train_sft"}, "train_sft.txt", ""),
        ("a.txt b.txt", for_other_files({"split": "test"}), "a.txt b.txt", ""),
    ],
)
def test_the_files_that_are_read(tmp_path, names, reading, read, held_out):
    folder = folder_of(tmp_path, names)
    assert first_texts(open_sources(folder, reading)) == read
    assert first_texts(held_out_sources(folder, reading)) == held_out


def test_what_is_left_out_is_said_and_a_named_file_is_read(tmp_path, caplog):
    (source,) = open_sources(folder_of(tmp_path, "train.txt test.txt"))
    assert (
        source.read.split == "train" and "test.txt" in source.read.left_out[0] and "test.txt" in caplog.text
    )
    assert first_texts(open_sources(tmp_path / "test.txt", {"split": "train"})) == "test.txt"
    with pytest.raises(InputError, match="has no split 'dev'; its splits are test, train"):
        open_sources(tmp_path, {"split": "dev"})


def test_a_title_with_the_word_test_is_no_split(tmp_path):
    for title in ("blood-test", "diet", "sleep", "teeth", "walking", "water", "test/a"):
        (tmp_path / title).parent.mkdir(exist_ok=True)
        (tmp_path / f"{title}.txt").write_text(title)
    (documents,) = next(open_sources(tmp_path)[0].batches())
    assert list(documents.texts) == ["blood-test", "diet", "sleep", "teeth", "walking", "water"]


def test_short_files_that_are_named_after_splits_are_read_by_line(tmp_path):
    for name in ("train", "validation", "test"):
        (tmp_path / f"{name}.txt").write_text(f"{name}\nmore\n")
    assert first_texts(held_out_sources(tmp_path)) == "test validation"


def test_a_dataset_dict():
    datasets = pytest.importorskip("datasets")
    splits = {
        name: datasets.Dataset.from_dict({"text": ["skipped", name]}).select([1])
        for name in ("test", "train")
    }
    for corpus in (datasets.DatasetDict(splits), splits):
        assert first_texts(open_sources(corpus)) == "train"
        assert (
            first_texts(held_out_sources(corpus))
            == first_texts(open_sources(corpus, {"split": "test"}))
            == "test"
        )
        assert open_sources(corpus)[0].read.left_out == ("the split test",)
