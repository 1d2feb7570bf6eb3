"""Edited Parquet files: what stays of the old bytes, what every reader makes of the new ones, and what is sent.

SPARK_HF_SPLICE_RUNS is the number of random runs for each writer.
"""

import contextlib
import datetime
import decimal
import io
import os
import random
import subprocess
import sys
import uuid
from pathlib import Path

import hf_xet
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as F

from spark_huggingface import compact
from support import parquet_writers
from support.files import arrow_bytes
from support.official import load
from support.parquet import parquet_bytes
from support.reading import column, failure, read, rows

RUNS = int(os.environ.get("SPARK_HF_SPLICE_RUNS", 1))
PATH = "data/train-00000-of-00001.parquet"
# DuckDB makes no smaller row groups.
GROUP_ROWS = 2048
ROWS = 2 * GROUP_ROWS + 300
NOON = datetime.datetime(2001, 2, 3, 12, tzinfo=datetime.timezone.utc)

# For each column: its type, its value in a row, and a new value in SQL and in Python.
COLUMNS = {
    "text": (pa.string(), lambda n: f"text {n}", "'neu é'", "neu é"),
    "kind": (pa.string(), lambda n: "abc"[n % 3], "'z'", "z"),
    "flag": (pa.bool_(), lambda n: n % 3 == 0, "true", True),
    "small": (pa.int32(), lambda n: n % 100 - 50, "-77", -77),
    "word": (pa.uint32(), lambda n: 2**31 - 2000 + n, "4000000000", 4_000_000_000),
    "hash": (pa.uint64(), lambda n: 2**63 - 2000 + n, "18446744073709551615", 2**64 - 1),
    "score": (pa.float32(), lambda n: n / 4, "-0.5", -0.5),
    "price": (pa.decimal128(9, 2), lambda n: decimal.Decimal(n - 99).scaleb(-2), "-1.25", decimal.Decimal("-1.25")),
    "time": (pa.timestamp("ns", "UTC"), lambda n: 10**18 + 1001 * n, "TIMESTAMP '2001-02-03 12:00:00Z'", NOON),
    "tags": (pa.list_(pa.int64()), lambda n: [n] * (n % 4), "array(1, NULL, 3)", [1, None, 3]),
    "pair": (
        pa.struct({"n": pa.int32(), "words": pa.list_(pa.string())}),
        lambda n: {"n": n, "words": [str(n)] * (n % 3)},
        "named_struct('n', NULL, 'words', array('x'))",
        {"n": None, "words": ["x"]},
    ),
}


def sample_table(nulls=True):
    columns = {
        name: pa.array([None if nulls and n % 11 == index else value(n) for n in range(ROWS)], kind)
        for index, (name, (kind, value, _, _)) in enumerate(COLUMNS.items())
    }
    return pa.table({"id": range(ROWS), **columns})


def by_pyarrow(spark, path):
    pq.write_table(sample_table(), path, row_group_size=700, write_page_index=True, max_rows_per_page=100)


def with_required_columns(spark, path):
    table = sample_table(nulls=False)
    required = pa.schema([field.with_nullable(False) for field in table.schema])
    options = {"data_page_version": "2.0", "use_compliant_nested_type": False, "compression": "zstd"}
    pq.write_table(table.cast(required), path, row_group_size=700, store_decimal_as_integer=True, **options)


def by_spark(spark, path, without=()):
    """With INT96 timestamps and bloom filters."""
    source, folder = path.with_name("source.parquet"), path.with_name("spark")
    table = sample_table()
    times = table["time"].cast(pa.timestamp("us", "UTC"), safe=False)
    pq.write_table(table.drop_columns("time").append_column("time", times), source)
    options = {"parquet.block.size": 40_000, "parquet.page.row.count.limit": 100, "compression": "gzip"}
    options |= {"parquet.bloom.filter.enabled#text": "true", "parquet.bloom.filter.expected.ndv#text": 1000}
    spark.read.parquet(str(source)).drop(*without).coalesce(1).write.options(**options).parquet(str(folder))
    next(folder.glob("*.parquet")).rename(path)


def by_polars(spark, path):
    polars = pytest.importorskip("polars")
    polars.from_arrow(sample_table()).write_parquet(path, row_group_size=700, data_page_size=512)


def by_duckdb(spark, path):
    connection = pytest.importorskip("duckdb").connect(config={"threads": 1})
    connection.register("source", sample_table())
    connection.execute(f"COPY source TO '{path}' (FORMAT PARQUET, ROW_GROUP_SIZE {GROUP_ROWS})")


def values(table):
    """To the nanosecond, whatever the zone."""
    columns = {name: table[name] for name in table.column_names}
    for name, data in columns.items():
        if pa.types.is_timestamp(data.type):
            columns[name] = data.cast(pa.timestamp("ns", data.type.tz)).cast(pa.int64())
    return [(name, data.to_pylist()) for name, data in columns.items()]


@pytest.fixture
def edit(spark, repo_id):
    """Runs a statement on the dataset, which it names as {}."""
    spark.conf.set("spark.sql.catalog.hf", "io.github.sparkhf.HuggingFaceCatalog")
    owner, name = repo_id.split("/")
    return lambda statement: spark.sql(statement.format(f"hf.{owner}.`{name}`"))


@pytest.fixture
def stored(hub, repo_id):
    """The bytes of the dataset's one data file."""

    def content():
        (path,) = [path for path in hub.list_files(repo_id) if path.endswith(".parquet")]
        return hub.read_file(repo_id, path)

    return content


@contextlib.contextmanager
def small_splits(spark):
    settings = {"spark.sql.files.maxPartitionBytes": "30000", "spark.sql.files.openCostInBytes": "1"}
    for name, value in settings.items():
        spark.conf.set(name, value)
    try:
        yield
    finally:
        for name in settings:
            spark.conf.unset(name)


def overwrite(df, repo_id):
    df.write.format("huggingface").mode("overwrite").save(repo_id)


def table_of(content):
    return pq.read_table(pa.BufferReader(content))


def chunks_of(content):
    """The bytes of each column chunk, by row group and column."""
    footer = pq.read_metadata(pa.BufferReader(content))
    found = {}
    for group in range(footer.num_row_groups):
        for index in range(footer.num_columns):
            chunk = footer.row_group(group).column(index)
            start = chunk.dictionary_page_offset or chunk.data_page_offset
            found[group, chunk.path_in_schema] = content[start : start + chunk.total_compressed_size]
    return found


class Model:
    """Makes each change to the dataset and to a table."""

    def __init__(self, rng, table, edit, spark, repo_id):
        self.rng, self.table, self.edit, self.spark, self.repo_id = rng, table, edit, spark, repo_id
        # The name that each of COLUMNS has by now.
        self.names = {name: name for name in COLUMNS}

    def some_rows(self):
        ids = self.rng.sample(self.table["id"].to_pylist(), 3)
        start = self.rng.randrange(ROWS)
        end = start + self.rng.choice([0, 5, 1500])
        chosen = pc.is_in(self.table["id"], pa.array([*ids, *range(start, end)]))
        return f"id IN {tuple(ids)} OR id >= {start} AND id < {end}", chosen

    def replace(self, name, data):
        self.table = self.table.set_column(self.table.column_names.index(name), name, data)

    def delete(self):
        condition, chosen = self.some_rows()
        self.edit(f"DELETE FROM {{}} WHERE {condition}")
        self.table = self.table.filter(pc.invert(chosen))

    def update(self):
        condition, chosen = self.some_rows()
        assignments = []
        for original, name in self.rng.sample(sorted(self.names.items()), 6):
            text, value = ("NULL", None) if self.rng.random() < 0.3 else COLUMNS[original][2:]
            assignments.append(f"{name} = {text}")
            old = self.table[name].combine_chunks()
            places = [len(old) if is_chosen else index for index, is_chosen in enumerate(chosen.to_pylist())]
            self.replace(name, pa.concat_arrays([old, pa.array([value], old.type)]).take(places))
        self.edit(f"UPDATE {{}} SET {', '.join(assignments)} WHERE {condition}")

    def compute(self):
        name, first = f"computed{self.rng.randrange(10**6)}", self.rng.random() < 0.5
        new = (F.col("id") * 2).alias(name)
        overwrite(read(self.spark, self.repo_id).select(*([new, "*"] if first else ["*", new])), self.repo_id)
        self.table = self.table.add_column(
            0 if first else self.table.num_columns, name, pc.multiply(self.table["id"], 2)
        )

    def reorder(self):
        names = self.rng.sample(self.table.column_names, self.table.num_columns)
        overwrite(read(self.spark, self.repo_id).select(*names), self.repo_id)
        self.table = self.table.select(names)

    def rename(self):
        original, name = self.rng.choice(sorted(self.names.items()))
        self.edit(f"ALTER TABLE {{}} RENAME COLUMN {name} TO {name}_")
        self.names[original] = f"{name}_"
        self.table = self.table.rename_columns({name: f"{name}_"})

    def drop(self):
        name = self.names.pop(self.rng.choice(sorted(set(self.names) - {"text"})))
        self.edit(f"ALTER TABLE {{}} DROP COLUMN {name}")
        self.table = self.table.drop_columns(name)

    def widen(self):
        if name := self.names.get("small"):
            self.edit(f"ALTER TABLE {{}} ALTER COLUMN {name} TYPE bigint")
            self.replace(name, self.table[name].cast(pa.int64()))


def check_with_spark(spark, path, repo_id, expected):
    """Small splits must lose no row group, and filters use the page indexes and bloom filters."""
    ids = expected["id"].to_pylist()
    text = next(name for name in expected.column_names if name.startswith("text"))
    pairs = expected.select(["id", text])
    wanted = pairs[text].drop_null().take([5, 400]).to_pylist()
    passing = pairs.filter(pc.field(text).isin(wanted) | pc.field("id").isin([1001, 3001])).to_pylist()
    condition = F.col(text).isin(wanted) | F.col("id").isin(1001, 3001)

    with small_splits(spark):
        # Spark's own reader refuses nanoseconds, so it is not shown them.
        own = spark.read.schema(f"id long, {text} string").parquet(str(path))
        ours = read(spark, repo_id).select("id", text)
        assert sorted(column(own)) == column(ours) == ids
        assert sorted(rows(own.filter(condition)), key=lambda row: row["id"]) == rows(ours.filter(condition)) == passing


@pytest.mark.parametrize("run", range(RUNS))
@pytest.mark.parametrize("write", [by_pyarrow, with_required_columns, by_spark, by_polars, by_duckdb])
def test_random_edits_give_the_models_rows_to_every_reader(spark, hub, repo_id, edit, stored, tmp_path, write, run):
    polars, duckdb = pytest.importorskip("polars"), pytest.importorskip("duckdb")
    rng, path = random.Random(f"{write.__name__} {run}"), tmp_path / "file.parquet"
    write(spark, path)
    hub.put_files(repo_id, {PATH: path.read_bytes()})
    table = pq.read_table(path)
    model = Model(rng, table.cast(pa.schema([f.with_nullable(True) for f in table.schema])), edit, spark, repo_id)
    others = [model.compute, model.reorder, model.rename, model.drop, model.widen]

    for change in rng.sample([model.delete, model.update, *rng.sample(others, 2)], 4):
        change()
        assert values(table_of(stored())) == values(model.table), change.__name__

    path.write_bytes(stored())
    expected = model.table
    assert values(polars.read_parquet(path).to_arrow()) == values(expected)
    assert load(repo_id)["id"] == expected["id"].to_pylist()
    # DuckDB rounds nanoseconds with a zone.
    exact = [name for name in expected.column_names if not name.startswith("time")]
    in_duckdb = duckdb.sql(f"SELECT {', '.join(exact)} FROM '{path}'").to_arrow_table()
    assert values(in_duckdb) == values(expected.select(exact))
    for name in {"id", *(model.names.get(name, "id") for name in ("text", "word", "hash", "price", "score"))}:
        # Statistics that are too narrow would hide these.
        for extreme in pc.min_max(expected[name]).values():
            count = pc.sum(pc.equal(expected[name], extreme)).as_py()
            assert pq.read_table(path, filters=pc.field(name) == extreme).num_rows == count
            assert polars.scan_parquet(path).filter(polars.col(name) == extreme.as_py()).collect().height == count
            found = duckdb.execute(f"SELECT count(*) FROM '{path}' WHERE {name} = ?", [extreme.as_py()]).fetchall()
            assert found == [(count,)]
    check_with_spark(spark, path, repo_id, expected)


@pytest.mark.core
def test_spark_finds_every_row_of_a_file_whose_columns_have_moved(spark, hub, repo_id, stored, tmp_path):
    path = tmp_path / "file.parquet"
    by_spark(spark, path, without=["time", "hash"])
    hub.put_files(repo_id, {PATH: path.read_bytes()})
    expected = pq.read_table(path).filter(pc.field("id") != 1005)

    wide = F.sha2(F.col("id").cast("string"), 512).alias("wide")
    overwrite(read(spark, repo_id).filter("id != 1005").select("*", wide), repo_id)
    path.write_bytes(stored())
    check_with_spark(spark, path, repo_id, expected)

    # The column at the end of the file becomes the first.
    overwrite(read(spark, repo_id).select("wide", *expected.column_names), repo_id)
    path.write_bytes(stored())
    check_with_spark(spark, path, repo_id, expected)
    assert values(pq.read_table(path).drop_columns("wide")) == values(expected)
    assert pq.read_metadata(path).num_row_groups > 2


def test_an_update_replaces_only_the_chunks_whose_values_change(hub, repo_id, edit, stored):
    before = parquet_bytes(sample_table(), row_group_size=700, compression="brotli")
    hub.put_files(repo_id, {PATH: before})

    edit("UPDATE {} SET text = if(id = 800, 'new', text), time = time, pair.n = 5 WHERE id IN (5, 800)")

    old, new = chunks_of(before), chunks_of(stored())
    assert [key for key in old if old[key] != new[key]] == [(1, "text"), (1, "pair.n")]


def test_an_update_that_changes_nothing_makes_no_commit(hub, repo_id, edit):
    head = hub.put_files(repo_id, {PATH: parquet_bytes(sample_table(), row_group_size=700)})

    edit("UPDATE {} SET kind = 'a', time = time WHERE id = 3")

    assert hub.head(repo_id) == head


def test_types_that_spark_lacks_stay_as_they_are_stored(hub, repo_id, edit, stored):
    ids = [uuid.UUID(int=n).bytes for n in range(4)]
    odd_nan = pa.array([0x7FF8_0000_0000_0001, -(2**51), 0, -(2**63)], pa.int64()).view(pa.float64())
    table = pa.table(
        {
            "id": range(4),
            "half": pa.array([0.5, 1.5, None, 3.5], pa.float16()),
            "uuid": pa.array(ids, pa.uuid()),
            "fixed": pa.array([b"ab", b"cd", None, b"gh"], pa.binary(2)),
            "span": pa.array([1, 2, 3, 4], pa.duration("ns")),
            "clock": pa.array([1, 2, 3, 4], pa.time32("ms")),
            "map": pa.array([[("a", 1)], [], None, [("b", None)]], pa.map_(pa.string(), pa.int8())),
            "nan": odd_nan,
        }
    )
    hub.put_files(repo_id, {PATH: parquet_bytes(table)})

    edit("DELETE FROM {} WHERE id = 2")
    edit(f"UPDATE {{}} SET half = 2, uuid = '{uuid.UUID(int=9)}', fixed = x'7a7a', clock = '00:00:01' WHERE id = 3")
    edit("ALTER TABLE {} RENAME COLUMN span TO took")

    result = table_of(stored())
    assert result.schema.types == table_of(parquet_bytes(table)).schema.types
    assert result["half"].to_pylist() == [0.5, 1.5, 2]
    assert result["uuid"].to_pylist() == [uuid.UUID(int=n) for n in (0, 1, 9)]
    assert result["fixed"].to_pylist() == [b"ab", b"cd", b"zz"]
    assert result["took"].cast(pa.int64()).to_pylist() == [1, 2, 4]
    assert result["clock"].cast(pa.int32()).to_pylist() == [1, 2, 1000]
    assert result["map"].to_pylist() == [[("a", 1)], [], [("b", None)]]
    assert result["nan"].chunk(0).view(pa.int64()).to_pylist() == odd_nan.view(pa.int64()).take([0, 1, 3]).to_pylist()


def test_a_change_that_would_round_nanoseconds_is_refused(hub, repo_id, edit):
    events = pa.array([{"at": 1001, "n": 1}], pa.struct({"at": pa.timestamp("ns", "UTC"), "n": pa.int32()}))
    hub.put_files(repo_id, {PATH: parquet_bytes({"event": events})})

    assert "nanoseconds of column 'event'" in failure(lambda: edit("ALTER TABLE {} ALTER COLUMN event.n TYPE bigint"))


def test_removed_values_leave_no_bytes(hub, repo_id, edit, stored):
    def with_secret(secret):
        return [secret if n == 150 else f"plain {n % 7}" for n in range(300)]

    # Each row group of a categorical holds the dictionary of the whole column.
    columns = {"deleted": with_secret("zz-first"), "category": pa.array(with_secret("zz-second")).dictionary_encode()}
    columns |= {"updated": ["zz-third"] + ["plain"] * 299, "dropped": ["zz-fourth"] * 300}
    options = {"compression": "none", "row_group_size": 100, "write_page_index": True}
    hub.put_files(repo_id, {PATH: parquet_bytes({"id": range(300), **columns}, **options)})

    edit("DELETE FROM {} WHERE id = 150")
    edit("UPDATE {} SET updated = 'plain' WHERE id = 0")
    edit("ALTER TABLE {} DROP COLUMN dropped")

    assert b"plain 3" in stored()
    assert b"zz-" not in stored()


def test_a_rename_reaches_pandas_and_leaves_every_chunk(hub, repo_id, edit, stored):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"key": ["a", "b"], "count": pandas.array([1, None], "Int8")}).set_index("key")
    before = frame.to_parquet()
    hub.put_files(repo_id, {PATH: before})

    edit("ALTER TABLE {} RENAME COLUMN count TO total")

    pandas.testing.assert_frame_equal(
        pandas.read_parquet(io.BytesIO(stored())), frame.rename(columns={"count": "total"})
    )
    assert list(chunks_of(stored()).values()) == list(chunks_of(before).values())


@pytest.fixture
def large(hub, repo_id, noise):
    """Six megabytes in twelve row groups."""
    content = parquet_bytes({"id": range(1200), "data": [noise(5000) for _ in range(1200)]}, row_group_size=100)
    hub.put_files(repo_id, {PATH: content})
    hub.traffic.clear()
    return content


def test_an_edit_downloads_the_file_once_and_sends_little(spark, hub, repo_id, edit, stored, large, tmp_path):
    edit("DELETE FROM {} WHERE id = 650")

    assert hub.traffic.downloaded() < 1.05 * len(large)
    assert hub.traffic.uploaded() < 1_000_000

    hub.traffic.clear()
    overwrite(read(spark, repo_id).withColumn("size", F.length("data")), repo_id)

    assert hub.traffic.downloaded() < 1.05 * len(large)
    assert hub.traffic.uploaded() < 200_000
    assert table_of(stored())["size"].to_pylist() == [5000] * 1199
    (tmp_path / "plain").write_bytes(stored())
    (plain,) = hf_xet.hash_files([str(tmp_path / "plain")])
    assert hub.repo(repo_id).at("main").files[PATH].blob.xet_hash == plain.hash

    hub.traffic.clear()
    assert read(spark, repo_id).agg(F.sum("size")).first()[0] == 5000 * 1199
    assert hub.traffic.downloaded() < 200_000


def test_a_dropped_column_is_not_downloaded(hub, edit, stored, large):
    edit("ALTER TABLE {} DROP COLUMN data")

    assert hub.traffic.downloaded() < 200_000
    assert table_of(stored()).to_pydict() == {"id": list(range(1200))}


@pytest.mark.parametrize("obstacle", ["other chunks", "wrong terms", "no terms", "no Xet"])
def test_without_reuse_the_whole_file_is_sent(hub, repo_id, edit, stored, large, obstacle):
    blob = hub.repo(repo_id).at("main").files[PATH].blob
    if obstacle == "other chunks":
        blob.chunk_sizes[:] = [min(32_768, len(large) - start) for start in range(0, len(large), 32_768)]
    elif obstacle == "wrong terms":
        # Two chunks end elsewhere than the file's hash says, which only the server notices.
        blob.chunk_sizes[:2] = [blob.chunk_sizes[0] - 1, blob.chunk_sizes[1] + 1]
    elif obstacle == "no terms":
        hub.faults.status("reconstruction", 403, times=100)
    else:
        hub.settings.xet = False

    edit("DELETE FROM {} WHERE id = 650")

    assert table_of(stored()) == table_of(large).filter(pc.field("id") != 650)
    assert hub.traffic.uploaded() > len(large) - 10_000


def test_a_delete_in_one_of_our_large_row_groups_sends_only_nearby_pages(spark, hub, repo_id, edit, stored):
    rows = spark.range(0, 100_000, 1, 1).select("id", F.sha2(F.col("id").cast("string"), 512).alias("text"))
    overwrite(rows, repo_id)
    before = stored()
    hub.traffic.clear()

    edit("DELETE FROM {} WHERE id = 50000")

    assert pq.read_metadata(pa.BufferReader(before)).num_row_groups == 1
    assert hub.traffic.uploaded() < len(before) / 4
    assert table_of(stored()) == table_of(before).filter(pc.field("id") != 50_000)


def test_the_metadata_that_old_writers_put_after_each_chunk_do_not_spoil_reuse(
    hub, repo_id, edit, stored, noise, tmp_path
):
    old_writers = Path(sys.prefix, "old-writers")
    if not (old_writers / "pyarrow").is_dir():
        pytest.skip("It needs `scripts/setup 4.3 old-writers`.")
    table = pa.table({"id": range(40_000), "data": [noise(100) for _ in range(40_000)]})
    (tmp_path / "pyarrow.rows.arrow").write_bytes(arrow_bytes(table))
    environment = {**os.environ, "PYTHONPATH": str(old_writers)}
    subprocess.run([sys.executable, parquet_writers.__file__, tmp_path], env=environment, check=True)
    hub.put_files(repo_id, {PATH: tmp_path / "pyarrow.rows.parquet"})

    edit("DELETE FROM {} WHERE id = 5000")

    assert hub.traffic.uploaded() < 700_000
    assert table_of(stored()) == table.filter(pc.field("id") != 5000)


def test_a_file_in_sparks_legacy_calendar_is_rewritten_whole_to_take_new_dates(hub, repo_id, edit, stored):
    # The days that this calendar has for 1000-01-01.
    table = pa.table({"id": [1, 2], "day": pa.array([-354_280] * 2, pa.date32())})
    legacy = table.replace_schema_metadata({"org.apache.spark.version": "2.4.8"})
    hub.put_files(repo_id, {PATH: parquet_bytes(legacy)})

    edit("UPDATE {} SET day = DATE '1200-01-01' WHERE id = 2")

    assert table_of(stored())["day"].to_pylist() == [datetime.date(1000, 1, 1), datetime.date(1200, 1, 1)]


def test_compaction_copies_large_row_groups_and_merges_small_ones(spark, hub, repo_id, stored, noise):
    def part(start, rows, width):
        times = pa.array(range(start, start + rows), pa.timestamp("ns"))
        return pa.table({"time": times, "data": [noise(width) for _ in range(rows)]})

    parts = [part(0, 30, 5), part(30, 30, 5), part(60, 90, 100_000), part(150, 30, 5)]
    files = [parquet_bytes(each, row_group_size=90 if len(each) == 90 else 7, write_page_index=True) for each in parts]
    hub.put_files(repo_id, {f"data/train-{index}.parquet": content for index, content in enumerate(files)})

    compact(repo_id, spark)

    footer = pq.read_metadata(pa.BufferReader(stored()))
    assert [footer.row_group(index).num_rows for index in range(footer.num_row_groups)] == [60, 90, 30]
    assert table_of(stored()) == pa.concat_tables(parts)
    assert hub.traffic.uploaded() < 600_000


@pytest.mark.parametrize(("unit", "files_left"), [("us", 1), ("ns", 2)])
def test_compaction_joins_other_schemas_unless_that_would_round_values(spark, hub, repo_id, unit, files_left):
    def part(number, kind):
        return parquet_bytes({"id": pa.array([number], kind), "time": pa.array([number], pa.timestamp(unit))})

    kinds = [pa.int64(), pa.int64(), pa.int32(), pa.int32()]
    hub.put_files(repo_id, {f"data/train-{index}.parquet": part(index, kind) for index, kind in enumerate(kinds)})

    compact(repo_id, spark)

    tables = [table_of(hub.read_file(repo_id, path)) for path in hub.list_files(repo_id) if path.endswith(".parquet")]
    assert len(tables) == files_left
    assert [time for table in tables for time in table["time"].cast(pa.int64()).to_pylist()] == [0, 1, 2, 3]
    assert column(read(spark, repo_id)) == [0, 1, 2, 3]
