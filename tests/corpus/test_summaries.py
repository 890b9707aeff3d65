import pytest

from selfrep_sa import InputError
from selfrep_sa.corpus.summaries import read_summaries


def table(**columns):
    return {name: values.split() for name, values in columns.items()}


@pytest.mark.parametrize(
    ("summaries", "reading", "holders"),
    [
        (["a", "a"], {}, [0, 1]),
        (table(summary="a b c", article="x y x"), {}, [0, 1, 0]),
        (table(summary="a b c", article="x y x"), {"input_id": "none"}, [0, 1, 2]),
        ({"summary": ["a", "b"], "article": ["", ""]}, {}, [0, 1]),
        (table(summary="a b c", id="1 1 2"), {"input_id": "ID"}, [0, 0, 1]),
        (table(summary="a b c", id="1 1 2"), {"input_id": "none"}, [0, 1, 2]),
        ({"summary": [["a", "b"], ["c"]], "id": [1, 2]}, {"lists": "each"}, [0, 0, 1]),
    ],
)
def test_holders(summaries, reading, holders):
    assert read_summaries(summaries, reading=reading).holders.tolist() == holders


def test_repeated_ids_without_inputs_are_a_question():
    with pytest.raises(InputError, match=r"record 3: the id '1' is repeated; pass --input-id id .* none"):
        read_summaries(table(summary="a b c", id="1 2 1"))


def test_inputs_follow_each_alternative():
    found = read_summaries([["a", "b"], ["c"]], inputs=["x", "y"], reading={"lists": "each"})
    assert list(found.inputs) == ["x", "x", "y"]


def test_inputs_are_paired_by_id_or_refused():
    summaries = table(summary="a b c", id="1 2 3")
    assert list(read_summaries(summaries, inputs=table(text="z x y", id="3 1 2")).inputs) == ["x", "y", "z"]
    with pytest.raises(InputError, match="record 3: the id '3' has no single match"):
        read_summaries(summaries, inputs=table(text="w x y", id="0 1 2"))
    with pytest.raises(InputError, match=r"has 3 records but .* has 2 records"):
        read_summaries(summaries, inputs=["x", "y"])
    assert list(read_summaries(summaries, inputs=["x", "y", "z", ""]).inputs) == ["x", "y", "z"]


@pytest.mark.parametrize("reading", [{}, {"field": "generated"}])
def test_generated_and_reference_columns(reading):
    both = table(id="1", input="article", generated="made", reference="gold")
    assert list(read_summaries(both, reading=reading).documents.texts) == ["made"]
    assert list(read_summaries(both, reading=reading, prefer_reference=True).documents.texts) == ["gold"]
    assert list(read_summaries(["plain"], reading=reading, inputs=both).inputs) == ["article"]


def test_shards_make_one_set(tmp_path):
    for shard in "12":
        (tmp_path / f"{shard}.jsonl").write_text(f'{{"summary": "s{shard}", "document": "d{shard}"}}\n')
    found = read_summaries(tmp_path)
    assert (found.name, found.documents.records.tolist(), list(found.inputs)) == (
        tmp_path.name,
        [1, 2],
        ["d1", "d2"],
    )


@pytest.mark.parametrize(
    ("summaries", "note"),
    [
        (["N/A"] * 30 + [f"Summary {n}" for n in range(20)], "60% of the summaries are the same line, 'N/A'"),
        ([f"One.<n>Two {n}." for n in range(5000)], "debris such as '<n>'"),
        (["it &apos;s shut", "we &apos;ll see"], "escapes such as &apos;"),
        (["It is shut.\\nclick here", "It is open."], "escapes such as \\n"),
        (["Let $a \\neq b$ & c.", 'x = 1\nprint("a\\n")'], None),
        ([f"Summary {n}" for n in range(50)], None),
    ],
)
def test_oddities_are_called_out(caplog, summaries, note):
    read_summaries(summaries)
    assert note in caplog.text if note else not caplog.text


@pytest.mark.parametrize(
    ("published", "twin"),
    [
        ("cochrane/bart.csv", "cochrane/bart.txt"),
        ("cochrane/train-targets.csv", "cochrane/train.reference.txt"),
        ("xsum/bart-by-id.json", "xsum/bart.txt"),
    ],
)
def test_published_tables_equal_their_text_twins(data, published, twin):
    sets = [read_summaries(data / name).documents.texts for name in (published, twin)]
    words = [sorted(filter(None, map(str.split, texts))) for texts in sets]
    assert words[0] == words[1]


def test_published_tables_that_need_an_option(data):
    outputs = data / "mts-dialog/validation-outputs.csv"
    with pytest.raises(InputError, match="'Reference Summary', 'Automatic Summary'"):
        read_summaries(outputs)
    assert read_summaries(outputs, reading={"field": "automatic summary"}).holders.max() == 99
    assert (
        len(read_summaries(data / "mts-dialog/train.csv", reading={"field": "section_text"}).inputs) == 1201
    )
    assert len(read_summaries(data / "scitldr/test.jsonl", reading={"lists": "join"}).documents) == 618


def test_a_file_too_large_for_memory_is_refused_before_it_is_read(tmp_path):
    with (tmp_path / "huge.txt").open("wb") as sparse:
        sparse.truncate(1 << 40)
    with pytest.raises(InputError, match="store it with `selfrep index`"):
        read_summaries(tmp_path / "huge.txt")


def test_a_list_of_strings_that_name_a_folder_is_not_taken_for_text(tmp_path):
    with pytest.raises(InputError, match="name files"):
        read_summaries([str(tmp_path)])
