import pytest
from saved_forms import FORMS, save

from selfrep_sa.corpus.sources import open_sources
from selfrep_sa.corpus.whole_records import aligned_with, differing_fields, field_checksums


@pytest.mark.parametrize("form", [form for form in FORMS if form not in ("nested.jsonl", "pandas.csv")])
def test_duplicates_are_equal_in_every_field_but_the_key(tmp_path, form):
    records = [
        {"id": id, "article": "The same article.", "summary": "The same.", "grade": grade}
        for id, grade in zip("abc", "xxy", strict=True)
    ]
    (source,) = open_sources(save(tmp_path, form, records))
    numbers = [number for batch in source.batches() for number in batch[0].records.tolist()]
    first, second, third = field_checksums(source, numbers).values()
    assert first == second
    assert [name.lower() for name in differing_fields(first, third)] == ["grade"]


def test_rows_that_are_turns_are_never_duplicates():
    (source,) = open_sources([{"chat_id": 1, "role": "user", "content": "Yes"}] * 2)
    assert len({str(checksums) for checksums in field_checksums(source, [1, 2]).values()}) == 2


def test_siblings_with_as_many_lines(tmp_path):
    contents = {"a.source": "1\n2\n3\n", "a.target": "1\r\n\r\n3", "b.txt": "1\n2\n", "README": "1\n2\n"}
    for name, content in contents.items():
        (tmp_path / name).write_text(content)
    assert aligned_with(open_sources(tmp_path / "a.target")) == ["a.source"]
    assert aligned_with(open_sources(tmp_path)) == [None, None]
    (tmp_path / "outputs.txt").write_text("x\ny\nz\n\n")
    assert aligned_with(open_sources(tmp_path)) == ["outputs.txt", None, "a.source"]
