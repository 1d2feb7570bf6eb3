import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from datasets import ClassLabel, Value
from pyspark.sql import functions as F

from spark_huggingface import to_dataset
from support.parquet import parquet_bytes


def run_of(dataset):
    return Path(dataset.cache_files[0]["filename"]).parent


def ids(df, **arguments):
    return sorted(to_dataset(df, **arguments)["id"])


def write_ids(path, values):
    pq.write_table(pa.table({"id": values}), path, compression="none")


@pytest.mark.core
def test_a_second_call_on_the_same_rows_starts_no_job(spark, hub, repo_id, tmp_path, jobs_of):
    hub.put_files(repo_id, {"train.parquet": parquet_bytes({"id": [1, 2]})})
    write_ids(tmp_path / "a.parquet", [1, 2])
    listed = spark.sql("SELECT * FROM VALUES (1, 'a'), (2, 'b') t(id, text)")

    def query():
        hubs = spark.read.format("huggingface").load(repo_id)
        files = spark.read.parquet(str(tmp_path / "a.parquet"))
        local = spark.sql(
            "WITH t AS (SELECT * FROM VALUES (1, array(1.5)), (2, NULL) t(id, xs)) "
            "SELECT * FROM t WHERE id IN (SELECT id FROM range(5))"
        )
        joined = hubs.union(files).distinct().join(listed, "id").join(local, "id")
        shaped = joined.select("id", F.transform("xs", lambda x: x + 1).alias("xs"), F.lpad("text", 2, "-").alias("t"))
        return shaped.groupBy("id", "xs", "t").agg(F.sum("id").alias("sum")).orderBy("id").limit(5)

    first, again = to_dataset(query()), query()
    second, jobs = jobs_of(lambda: to_dataset(again))
    assert (jobs, second["t"], second._fingerprint) == (0, ["-a", "-b"], first._fingerprint)


def test_load_from_cache_file_false_computes_again_and_spares_the_earlier_result(spark):
    df = spark.range(4)
    first = to_dataset(df)
    second = to_dataset(df, load_from_cache_file=False)
    assert run_of(first) != run_of(second) == run_of(to_dataset(df))
    assert first._fingerprint != second._fingerprint
    assert pickle.loads(pickle.dumps(first))["id"] == [0, 1, 2, 3]


def test_swapped_aliases_give_swapped_values(spark):
    df = spark.sql("SELECT 'good' a, 'bad' b")
    assert to_dataset(df.selectExpr("a chosen", "b rejected"))[0] == {"chosen": "good", "rejected": "bad"}
    assert to_dataset(df.selectExpr("a rejected", "b chosen"))[0] == {"chosen": "bad", "rejected": "good"}
    assert to_dataset(df.selectExpr("b chosen", "a rejected"))[0] == {"chosen": "bad", "rejected": "good"}


def test_frames_that_differ_in_a_detail_do_not_share_an_export(spark):
    left, right = spark.range(1, 2), spark.range(2, 3)
    pairs = [
        (left.crossJoin(right).select(left.id), left.crossJoin(right).select(right.id)),
        tuple(spark.sql(f"SELECT X'{byte}' x") for byte in ("fe", "ff")),
        tuple(spark.sql(f"SELECT * FROM VALUES {rows}") for rows in ("('a', 'bc')", "('ab', 'c')")),
        tuple(spark.sql(f"SELECT {value} x") for value in ("'null'", "CAST(NULL AS string)")),
        tuple(spark.createDataFrame([(n,)], "id long") for n in (1, 2)),
    ]
    for one, other in pairs:
        assert to_dataset(one)[0] != to_dataset(other)[0]


def test_other_features_or_settings_give_another_export(spark, setting):
    df = spark.sql("SELECT 'a' x")
    assert [to_dataset(df, {"x": ClassLabel(names=list(names))})[0]["x"] for names in ("ab", "ba")] == [0, 1]
    assert to_dataset(df, {"x": Value("binary")})[0]["x"] == b"a"

    repeated = spark.range(1).selectExpr("map_values(map(id, 1, id, 2))[0] AS id")
    with setting("spark.sql.mapKeyDedupPolicy", "LAST_WIN"):
        assert ids(repeated) == [2]
    with pytest.raises(Exception, match="Duplicate map key"):
        to_dataset(repeated)


def test_an_overwritten_source_gives_the_new_rows(spark, tmp_path):
    file = tmp_path / "a.parquet"
    write_ids(file, [1, 2])
    df, before = spark.read.parquet(str(file)), file.stat()
    old = to_dataset(df)

    write_ids(file, [3, 4])
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size
    assert ids(df) == ids(spark.read.parquet(str(file))) == [3, 4]
    assert pickle.loads(pickle.dumps(old))["id"] == [1, 2]


@pytest.mark.parametrize("layout", ["", "PARTITIONED BY (part)"])
def test_a_table_that_was_inserted_into_gives_the_new_rows(spark, layout):
    spark.sql(f"CREATE TABLE exported (id int, part int) USING parquet {layout}")
    try:
        spark.sql("INSERT INTO exported VALUES (1, 1)")
        df = spark.table("exported")
        assert run_of(to_dataset(df)) == run_of(to_dataset(df))
        spark.sql("INSERT INTO exported VALUES (2, 2)")
        assert ids(df) == ids(spark.table("exported")) == [1, 2]
    finally:
        spark.sql("DROP TABLE exported")


def test_the_rows_of_a_cached_frame_are_not_served_once_it_is_uncached(spark, tmp_path):
    write_ids(tmp_path / "a.parquet", [1])
    df = spark.read.parquet(str(tmp_path / "a.parquet")).cache()
    df.count()
    write_ids(tmp_path / "a.parquet", [2])
    assert ids(df) == [1]
    assert run_of(to_dataset(df)) == run_of(to_dataset(df))
    df.unpersist()
    assert ids(df) == [2]


def test_hub_reads_are_told_apart_by_commit_content_and_options_but_not_by_token(spark, hub, repo_id, bucket_id, home):
    def read(path, **options):
        return spark.read.format("huggingface").options(**options).load(path)

    for values in ([1, 2], [3, 4]):
        files = {"train.parquet": parquet_bytes({"id": values})}
        hub.put_files(repo_id, files)
        hub.put_bucket_files(bucket_id, files)
        assert ids(read(repo_id)) == ids(read(f"buckets/{bucket_id}")) == values
    assert ids(read(repo_id, filters="[('id', '=', 4)]")) == [4]
    assert ids(read(repo_id, split="train[:1]")) == [3]

    assert run_of(to_dataset(read(repo_id, token=hub.read_token))) == run_of(to_dataset(read(repo_id)))
    assert not any(hub.read_token.encode() in file.read_bytes() for file in home.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT rand() x",
        "SELECT uuid() x",
        "SELECT current_timestamp() x",
        "SELECT unix_timestamp() x",
        "SELECT current_date() x",
        "SELECT CAST('now' AS timestamp) x",
        "SELECT reflect('java.lang.System', 'nanoTime') x",
        "SELECT (SELECT max(r) FROM (SELECT rand() r FROM range(2))) x",
        "SELECT * FROM range(9) LIMIT 2",
        "SELECT first(id) x FROM range(9)",
    ],
)
def test_a_query_that_may_give_other_rows_is_computed_again(spark, sql):
    assert run_of(to_dataset(spark.sql(sql))).parent.name == "once"


@pytest.mark.core
def test_user_code_is_run_again(spark, tmp_path):
    file = tmp_path / "value"
    from_udf = spark.range(0, 1, 1, 1).select(F.udf(lambda: file.read_text())().alias("id"))
    from_rdd = spark.createDataFrame(
        spark.sparkContext.parallelize([0], 1).map(lambda _: (file.read_text(),)), "id string"
    )
    for value in "ab":
        file.write_text(value)
        assert ids(from_udf) == ids(from_rdd) == [value]


def test_a_failed_export_leaves_no_files(spark, home):
    with pytest.raises(Exception, match="halfway"):
        to_dataset(spark.range(0, 4, 1, 4).selectExpr("id", "IF(id = 3, raise_error('halfway'), 1) x"))
    assert [file for file in home.rglob("*") if file.is_file()] == []


@pytest.mark.parametrize("damage", ["no manifest", "half a manifest", "empty manifest", "no file", "half a file"])
def test_an_export_that_is_not_whole_is_never_used(spark, damage):
    df = spark.range(0, 100, 1, 2)
    run = run_of(to_dataset(df))
    file = run / "manifest.json" if "manifest" in damage else next(run.glob("*.arrow"))
    kept = file.read_bytes()[: file.stat().st_size // 2 if "half" in damage else 0]
    file.unlink()
    if not damage.startswith("no"):
        file.write_bytes(kept)

    again = to_dataset(df)
    assert run_of(again) != run
    assert again["id"] == list(range(100))


def test_exports_at_once_do_not_collide(spark):
    df = spark.range(0, 50_000, 1, 4)
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: to_dataset(df), range(3)))
    assert [result[:]["id"] for result in results] == [list(range(50_000))] * 3


def test_a_folder_whose_file_was_replaced_with_its_old_time_and_size_is_read_again(spark, tmp_path):
    file = tmp_path / "data" / "train.parquet"
    file.parent.mkdir()
    for values in ([1, 2], [3, 4]):
        write_ids(file, values)
        os.utime(file, (1e9, 1e9))
        assert ids(spark.read.format("huggingface").load(str(file.parent))) == values


def test_the_current_database_is_not_remembered(spark):
    spark.sql("CREATE DATABASE IF NOT EXISTS elsewhere")
    for name in ("elsewhere", "default"):
        spark.sql(f"USE {name}")
        assert ids(spark.sql("SELECT current_database() AS id")) == [name]
