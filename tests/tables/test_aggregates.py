import datetime
import decimal
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.parquet import parquet_bytes
from support.reading import comparable, read

TYPES = {
    "flag": (pa.bool_(), lambda r: r.random() < 0.5),
    "tiny": (pa.int8(), lambda r: r.randint(-128, 127)),
    "short": (pa.int16(), lambda r: r.randint(-999, 999)),
    "unsigned": (pa.uint32(), lambda r: r.getrandbits(32)),
    "huge": (pa.uint64(), lambda r: r.getrandbits(64)),
    "day": (pa.date32(), lambda r: datetime.date(1970, 1, 1) + datetime.timedelta(r.randint(-9999, 9999))),
    "time": (pa.timestamp("ns", "UTC"), lambda r: r.randint(-(10**17), 10**17)),
    "price": (pa.decimal128(9, 2), lambda r: decimal.Decimal(r.randint(-9999, 9999)) / 100),
    "text": (pa.string(), lambda r: r.choice("aZé中😀") * r.choice([0, 1, 70, 5000])),
    "blob": (pa.binary(), lambda r: r.randbytes(r.randint(0, 3))),
}


def put(hub, repo_id, *contents):
    hub.put_files(repo_id, {f"data/train-{index}.parquet": content for index, content in enumerate(contents)})


@pytest.mark.core
def test_count_min_and_max_download_only_footers(spark, hub, repo_id):
    rng = random.Random(1)
    values = [[None, *(rng.getrandbits(62) for _ in range(150_000))] for _ in range(2)]
    contents = [parquet_bytes({"id": some}, row_group_size=40_000) for some in values]
    put(hub, repo_id, *contents)
    query = read(spark, repo_id).selectExpr("count(*)", "count(id)", "min(id)", "max(id)", "max(id) - min(id)")
    low, high = min(values[0][1:] + values[1][1:]), max(values[0][1:] + values[1][1:])
    assert tuple(query.first()) == (300_002, 300_000, low, high, high - low)
    assert hub.traffic.downloaded("cdn") < sum(map(len, contents)) / 20


def test_results_equal_those_of_a_scan_whatever_the_statistics(spark, hub, repo_id):
    rng = random.Random(2)

    def file(rows, null_share, without=None, **options):
        columns = {
            name: pa.array([None if rng.random() < null_share else make(rng) for _ in range(rows)], kind)
            for name, (kind, make) in TYPES.items()
            if name != without
        }
        return parquet_bytes(columns, row_group_size=4, **options)

    kinds = [
        file(9, 0.3),
        file(9, 0.3, write_statistics=False),
        file(9, 0, write_statistics=["tiny"], store_decimal_as_integer=True),
        file(9, 0.3, without="day", store_decimal_as_integer=True),
        file(3, 1),
        file(0, 0),
    ]
    put(hub, repo_id, *kinds)
    aggregates = [f"{function}({name})" for name in TYPES for function in ("count", "min", "max")]
    for files in ("*", "0", "[45]"):
        frame = read(spark, repo_id, data_files=f"data/train-{files}.parquet")
        from_footers = frame.selectExpr(aggregates)
        assert "min(flag)#" in from_footers._jdf.queryExecution().optimizedPlan().collectLeaves().toString()
        scanned = frame.localCheckpoint().selectExpr(aggregates)
        assert comparable(from_footers.first()) == comparable(scanned.first())


def test_a_shortened_bound_is_not_taken_for_a_value(spark, hub, repo_id, tmp_path):
    if spark.version < "3.4":
        pytest.skip("Spark 3.3 cannot write such a file")
    frame = spark.sql("SELECT explode(array(repeat('a', 99), repeat('b', 99))) AS text").coalesce(1)
    frame.write.option("parquet.statistics.truncate.length", 4).parquet(str(tmp_path), mode="overwrite")
    [path] = tmp_path.glob("*.parquet")
    assert pq.read_metadata(path).row_group(0).column(0).statistics.max == "bbbc"
    put(hub, repo_id, path)
    assert tuple(read(spark, repo_id).selectExpr("min(text)", "max(text)").first()) == ("a" * 99, "b" * 99)


def test_nan_is_the_largest_number(spark, hub, repo_id):
    put(hub, repo_id, parquet_bytes({"x": [1.0, float("nan"), None, 0.0]}))
    row = read(spark, repo_id).selectExpr("string(max(x))", "string(min(x))", "count(x)").first()
    assert tuple(row) == ("NaN", "0.0", 3)


def test_casts_filters_slices_and_groups_are_honoured(spark, hub, repo_id):
    put(hub, repo_id, parquet_bytes({"id": [9, 10, 10, 2]}))

    def ends(frame):
        return tuple(frame.selectExpr("count(*)", "min(id)", "max(id)").first())

    assert ends(spark.read.format("huggingface").schema("id string").load(repo_id)) == (4, "10", "9")
    assert ends(read(spark, repo_id, filters="[('id', '<', 10)]")) == (2, 2, 9)
    assert ends(read(spark, repo_id, split="train[:2]")) == (2, 9, 10)
    assert ends(read(spark, repo_id, split="train+train")) == (8, 2, 10)
    assert ends(read(spark, repo_id).filter("id > 2")) == (3, 9, 10)
    assert read(spark, repo_id).selectExpr("count(DISTINCT id)").first()[0] == 3
    assert sorted(read(spark, repo_id).groupBy("id").count().collect()) == [(2, 1), (9, 1), (10, 2)]


def test_a_skipped_file_counts_for_nothing(spark, hub, repo_id):
    put(hub, repo_id, b"not Parquet at all", parquet_bytes({"id": [5]}))
    frame = read(spark, repo_id, on_bad_files="skip")
    assert tuple(frame.selectExpr("count(*)", "min(id)").first()) == (1, 5)
