"""Callers whose tasks do not name their listing: each sees one commit, or fails with the cause."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.hadoop import values
from support.parquet import parquet_bytes
from support.reading import failure
from support.waiting import all_cores_busy, eventually, running_jobs


@pytest.fixture
def table(spark):
    yield "partitioned"
    spark.sql("DROP TABLE IF EXISTS partitioned")


@pytest.fixture
def without_frames(spark):
    """Hides calls from the file system, as on a build of Spark that names them otherwise."""
    yield lambda pattern: spark._jvm.System.setProperty("sparkhf.unknownFrames", pattern)
    spark._jvm.System.clearProperty("sparkhf.unknownFrames")


@pytest.fixture
def forgetful_rdds(spark):
    """Makes an RDD drop its Hadoop configuration after each use, as it otherwise does when memory is short."""
    settings = spark._jsc.sc().conf().set("spark.hadoop.cloneConf", "true")
    yield
    settings.remove("spark.hadoop.cloneConf")


def create(spark, table, location):
    spark.sql(f"CREATE TABLE {table} (value STRING, p INT) USING text PARTITIONED BY (p) LOCATION '{location}'")
    spark.sql(f"ALTER TABLE {table} ADD PARTITION (p = 1) PARTITION (p = 2)")


@pytest.mark.core
def test_each_query_of_a_partitioned_table_sees_one_commit(spark, hub, repo_id, repo, table):
    hub.put_files(repo_id, {"t/p=1/a.txt": "old", "t/p=1/moved.txt": "moved", "t/p=2/a.txt": "old"})
    create(spark, table, f"{repo}/t")
    assert values(spark.table(table).where("p = 1")) == ["moved", "old"]
    newer = {"t/p=1/a.txt": "newer", "t/p=2/a.txt": "newer", "t/p=2/moved.txt": "moved"}
    hub.put_files(repo_id, newer, delete=["t/p=1/moved.txt"])

    assert values(spark.table(table)) == ["moved", "newer", "newer"]
    last = f"SELECT value FROM {table} WHERE p = 1 AND value = (SELECT max(value) FROM {table} WHERE p = 2)"
    assert values(spark.sql(last)) == ["newer"]


def test_a_partitioned_table_in_a_bucket_sees_its_inserts_and_replaced_files(spark, hub, bucket_id, bucket, table):
    hub.put_bucket_files(bucket_id, {"t/p=1/a.txt": "old"})
    create(spark, table, f"{bucket}/t")
    assert values(spark.table(table)) == ["old"]
    hub.put_bucket_files(bucket_id, {"t/p=1/a.txt": "newer"})
    assert values(spark.table(table)) == ["newer"]

    spark.sql(f"INSERT INTO {table} SELECT value, 3 FROM {table}")
    assert values(spark.table(table).selectExpr("concat(p, value)")) == ["1newer", "3newer"]


@pytest.mark.core
def test_an_rdd_keeps_its_commit_when_spark_drops_its_configuration(spark, hub, repo_id, repo, forgetful_rdds):
    hub.put_files(repo_id, {"a.txt": "old"})
    old = spark._jsc.textFile(f"{repo}/*.txt", 1)
    old.getNumPartitions()
    hub.put_files(repo_id, {"a.txt": "newer"})
    new = spark._jsc.textFile(f"{repo}/*.txt", 1)
    assert list(new.collect()) == ["newer"]
    spark._jvm.System.gc()

    assert list(old.collect()) == ["old"]
    both = spark._jsparkSession.createDataset(old.union(new).rdd(), spark._jvm.org.apache.spark.sql.Encoders.STRING())
    assert failure(both.collectAsList).startswith("[HF_FILE_CHANGED]")


# Without any of its frames, Spark is a library that lists files by itself.
@pytest.mark.parametrize("unknown", ["org.apache", "hasMetadata|checkAndGlob", "createInMemoryFileIndex"])
def test_a_reader_that_is_not_recognised_never_mixes_commits(spark, hub, repo_id, repo, without_frames, unknown):
    without_frames(unknown)
    hub.put_files(repo_id, {"a/1.txt": "old", "b/1.txt": "kept", "b/2.txt": "moved"})
    replaced, before = spark.read.text(f"{repo}/a/*"), spark.read.text(f"{repo}/b/*")
    hub.put_files(repo_id, {"a/1.txt": "newer", "c/2.txt": "moved"}, delete=["b/2.txt"])
    after = spark.read.text(f"{repo}/c/*")

    assert values(replaced.union(before)) == ["kept", "moved", "old"]
    assert values(after) == ["moved"]
    assert "at another commit" in failure(before.union(after).collect)
    spark.read.text(f"{repo}/a/*")
    assert "Name the commit" in failure(replaced.collect)


def test_a_glob_and_its_files_come_from_one_commit_in_the_second_api(spark, hub, repo_id, repo, second_api):
    hub.put_files(repo_id, {"a.txt": "old", "b.txt": "old"})
    hub.faults.before("tree", lambda _: hub.put_files(repo_id, {"a.txt": "newer", "aa.txt": "added"}))

    assert values(spark.read.text([f"{repo}/a*", f"{repo}/b*"])) == ["old", "old"]


def test_a_load_has_the_schema_of_its_commit_while_another_thread_loads_a_later_one(spark, hub, repo_id, repo):
    hub.put_files(repo_id, {"a.parquet": parquet_bytes({"old": [1]})})

    with ThreadPoolExecutor(1) as pool, all_cores_busy(spark):
        first = pool.submit(spark.read.parquet, f"{repo}/a.parquet")
        eventually(lambda: running_jobs(spark) == 2)
        hub.put_files(repo_id, {"a.parquet": parquet_bytes({"new": [1]})})
        spark.read.format("binaryFile").load(f"{repo}/a.parquet")

    assert [row.asDict() for row in first.result().collect()] == [{"old": 1}]


def test_two_loads_that_wait_for_two_versions_of_a_footer_never_swap_them(spark, hub, repo_id, repo):
    loads = {}
    with ThreadPoolExecutor(2) as pool, all_cores_busy(spark):
        for name in ("old", "new"):
            hub.put_files(repo_id, {"a.parquet": parquet_bytes({name: [1]})})
            loads[name] = pool.submit(spark.read.parquet, f"{repo}/a.parquet")
            eventually(lambda: running_jobs(spark) == 1 + len(loads))

    refusals = [str(load.exception()) for load in loads.values() if load.exception()]
    assert refusals and all("HF_FILE_CHANGED" in message for message in refusals)
    assert all(load.exception() or load.result().columns == [name] for name, load in loads.items())
