import decimal

import pandas as pd
import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rewrites import MARK, rewritten

from selfrep_sa import InputError
from selfrep_sa.corpus.rewriting.writing import check_rewritable
from selfrep_sa.corpus.sources import open_sources

YEAR_9999_IN_MICROSECONDS = 253402300799_999999
SIDE_VALUES = [
    (pa.timestamp("ns", "Europe/Paris"), 1_700_000_000_123_456_789),
    (pa.timestamp("ms"), 10**15),
    (pa.date32(), 4_000_000),
    (pa.time64("ns"), 1_000_000_001),
    (pa.duration("ns"), 1),
    (pa.string_view(), "a view that is too long to be inlined"),
    (pa.list_(pa.timestamp("ms")), [10**15, None]),
    (pa.struct({"when": pa.timestamp("ns"), "raw": pa.binary()}), {"when": 1, "raw": b"\xff"}),
    (pa.map_(pa.string(), pa.date32()), [("day", 4_000)]),
    (pa.decimal128(30, 4), decimal.Decimal("1.1000")),
    (pa.dictionary(pa.int8(), pa.string()), "label"),
    (pa.uint64(), 2**64 - 1),
    (pa.uint32(), 2**32 - 1),
    (pa.float32(), float("inf")),
    (pa.list_(pa.float32(), 2), [0.1, 0.2]),
]
TURN = pa.struct({"role": pa.string(), "content": pa.large_string(), "sent": pa.timestamp("ns")})
TEXT_COLUMNS = [
    ("text", pa.string(), str),
    ("text", pa.string_view(), str),
    ("text", pa.dictionary(pa.int16(), pa.string()), str),
    ("article", pa.large_list(pa.string()), lambda text: ["Before it comes this.", text]),
    ("article", pa.list_(pa.string(), 2), lambda text: [text, text]),
    ("doc", pa.struct({"n": pa.int8(), "text": pa.string()}), lambda text: {"n": 1, "text": text}),
    ("messages", pa.list_(TURN), lambda text: [("user", text, 1), ("assistant", text, None)]),
]


def write_stream(table, path):
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=3)


FORMS = {
    "a.parquet": (lambda table, path: pq.write_table(table, path, row_group_size=3), pq.read_table),
    "a.feather": (lambda table, path: feather.write_feather(table, path, chunksize=3), feather.read_table),
    "a.arrow": (write_stream, lambda path: pa.ipc.open_stream(path).read_all()),
}


def plain(table):
    """Dictionaries may be equal in every value and still have other codes."""
    decoded = [c.cast(c.type.value_type) if pa.types.is_dictionary(c.type) else c for c in table.columns]
    return table.schema, decoded


@pytest.mark.parametrize("name", FORMS)
@settings(max_examples=40)
@given(
    st.sampled_from(TEXT_COLUMNS),
    st.lists(st.sampled_from(SIDE_VALUES), max_size=4),
    st.lists(st.tuples(st.sampled_from([MARK, "", f"é{MARK}中{MARK}", None]), st.booleans()), max_size=7),
)
def test_every_other_value_and_every_type_stays(tmp_path_factory, name, text_column, sides, rows):
    field, kind, wrap = text_column
    rows = list(enumerate([("", False), *rows], 1))
    if name == "a.parquet":  # Arrow cannot read back a null list of a fixed size.
        sides = [side for side in sides if not pa.types.is_fixed_size_list(side[0])]
        rows = [(n, (mark or "", goes)) for n, (mark, goes) in rows] if hasattr(kind, "list_size") else rows

    def table(rows, mark):
        texts = [
            None if m is None else wrap(f"Text {n} has a few words {m}.".replace(MARK, mark))
            for n, (m, _) in rows
        ]
        others = {
            f"odd{k}": pa.array([v if n % 3 else None for n, _ in rows], t) for k, (t, v) in enumerate(sides)
        }
        return pa.table({field: pa.array(texts, kind)} | others, metadata={"made by": "a test"})

    (write, read), folder = FORMS[name], tmp_path_factory.mktemp("arrow")
    write(table(rows, MARK), folder / name)
    write(table([row for row in rows if not row[1][1]], ""), folder / f"expected-{name}")
    copy, _ = rewritten(folder / name, [n for n, (_, goes) in rows if goes])
    assert plain(read(copy)) == plain(read(folder / f"expected-{name}"))
    assert read(copy).schema.metadata == {b"made by": b"a test"}


def texts(count=6):
    return [f"Text {number} has a few words{MARK}." for number in range(count)]


@pytest.mark.parametrize("compression", ["zstd", "lz4", "uncompressed"])
def test_feather_keeps_its_compression(tmp_path, compression):
    table = pa.table({"text": texts(), "pad": ["x" * 10_000] * 6})
    feather.write_feather(table, tmp_path / "a.feather", compression=compression)
    copy, _ = rewritten(tmp_path / "a.feather")
    assert copy.stat().st_size == pytest.approx((tmp_path / "a.feather").stat().st_size, abs=100)


def test_parquet_keeps_its_row_groups_codecs_and_notes(tmp_path):
    table, codecs = pa.table({"text": texts(), "n": range(6)}), {"text": "zstd", "n": "gzip"}
    with pq.ParquetWriter(
        tmp_path / "a.parquet", table.schema, compression=codecs, store_schema=False
    ) as writer:
        writer.add_key_value_metadata({"org.apache.spark.version": "3.5"})
        writer.write_table(table, row_group_size=4)
    metadata = pq.read_metadata(rewritten(tmp_path / "a.parquet", [1])[0])
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    assert [group.num_rows for group in groups] == [3, 2]
    assert [groups[0].column(number).compression for number in range(2)] == ["ZSTD", "GZIP"]
    assert metadata.metadata == {b"org.apache.spark.version": b"3.5"}


@pytest.mark.parametrize(
    ("unit", "stamp"), [("us", YEAR_9999_IN_MICROSECONDS), ("ns", 1_700_000_000_123_456_789)]
)
def test_int96_time_stamps_stay(tmp_path, unit, stamp):
    table = pa.table({"text": texts(2), "until": pa.array([5, stamp], pa.timestamp(unit))})
    pq.write_table(table, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    copy = pq.ParquetFile(rewritten(tmp_path / "a.parquet", [1])[0], coerce_int96_timestamp_unit=unit)
    assert copy.schema.column(1).physical_type == "INT96"
    assert copy.read()["until"] == table["until"][1:]


def test_int96_that_fits_no_unit_is_refused_beforehand(tmp_path):
    far, fine = pa.array([YEAR_9999_IN_MICROSECONDS], pa.timestamp("us")), pa.array([1], pa.timestamp("ns"))
    table = pa.table({"text": texts(1), "far": far, "fine": fine})
    pq.write_table(table, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True)
    with pytest.raises(InputError, match="both nanoseconds and dates outside"):
        check_rewritable(open_sources(tmp_path / "a.parquet"))


def test_files_of_other_libraries_are_written_or_refused_beforehand(tmp_path):
    duckdb, polars = pytest.importorskip("duckdb"), pytest.importorskip("polars")
    columns = (
        "range n, 7::uinteger u, 1.5::decimal(4,1) d, 2::hugeint h, now() t, '1:2'::time c, uuid() k, [1] l"
    )
    duckdb.sql(f"select '{texts()[0]}' as text, {columns} from range(3)").write_parquet(
        str(tmp_path / "a.parquet")
    )
    frame = polars.DataFrame(
        {"text": texts(3), "kind": polars.Series(["a", "b", "a"], dtype=polars.Categorical)}
    )
    frame.write_parquet(tmp_path / "b.parquet")
    frame.write_ipc(tmp_path / "b.feather", compression="zstd")
    for name, read in [
        ("a.parquet", lambda path: duckdb.read_parquet(str(path)).pl()),
        ("b.parquet", polars.read_parquet),
        ("b.feather", polars.read_ipc),
    ]:
        old, new = read(tmp_path / name)[1:], read(rewritten(tmp_path / name, [1])[0])
        assert new.schema == old.schema
        assert new.equals(old.with_columns(polars.col("text").str.replace(MARK, "", literal=True)))
    duckdb.sql(f"select '{texts()[0]}' as text, interval 1 day as wait").write_parquet(
        str(tmp_path / "c.parquet")
    )
    with pytest.raises(InputError, match="its column 'wait', which has the Parquet type Interval"):
        check_rewritable(open_sources(tmp_path / "c.parquet"))


@pytest.mark.parametrize("form", ["parquet", "feather"])
@pytest.mark.parametrize(
    "index",
    [pd.RangeIndex(100, 112, 2), pd.RangeIndex(6, name="row"), pd.Index([*"abcdef"]), pd.RangeIndex(6)],
)
def test_a_pandas_index_stays_unless_it_only_counts_rows(tmp_path, form, index):
    frame = pd.DataFrame({"text": texts(), "kind": pd.Categorical([*"ababab"])}, index)
    getattr(frame, f"to_{form}")(tmp_path / f"a.{form}")
    written = getattr(pd, f"read_{form}")(rewritten(tmp_path / f"a.{form}", [2])[0])
    expected = frame.drop(index[1]).assign(text=lambda frame: frame.text.str.replace(MARK, ""))
    is_default = index.identical(pd.RangeIndex(6))
    pd.testing.assert_frame_equal(written, expected.reset_index(drop=True) if is_default else expected)
