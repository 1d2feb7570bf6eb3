"""Joins that filter the scan at run time, and the sizes that Spark plans them by."""

import contextlib
import datetime
import decimal
import random

import pyarrow as pa
import pytest

from support.connect import connect_session
from support.parquet import parquet_bytes
from support.reading import column, read

PRUNING = "spark.sql.optimizer.dynamicPartitionPruning.enabled"
BROADCAST = "spark.sql.autoBroadcastJoinThreshold"
ADAPTIVE = "spark.sql.adaptive.enabled"
PARTS = 6


@contextlib.contextmanager
def settings(spark, values):
    for key, value in values.items():
        spark.conf.set(key, value)
    try:
        yield
    finally:
        for key in values:
            spark.conf.unset(key)


@pytest.fixture(scope="module")
def parted(hub, new_id):
    """Its key is a folder, so the files that a query opens show which keys reached the scan."""
    name = new_id()
    files = {f"part={n}/a.parquet": parquet_bytes({"id": range(100 * n, 100 * n + 100)}) for n in range(PARTS)}
    hub.put_files(name, files)
    return name


def opened(frame, expected_rows):
    """How many files the query's scans open."""
    assert len(frame.collect()) == expected_rows
    store = frame.sparkSession._jsparkSession.sharedState().statusStore()
    frame.sparkSession._jsc.sc().listenerBus().waitUntilEmpty()
    execution = store.executionsList().last()
    values = store.executionMetrics(execution.executionId())
    metrics = [execution.metrics().apply(index) for index in range(execution.metrics().size())]
    ids = {metric.accumulatorId() for metric in metrics if metric.name() == "files"}
    lines = values.mkString("\n").splitlines()
    return sum(int(line.split(" -> ")[1]) for line in lines if line.split(" -> ")[0] in map(str, ids))


@pytest.mark.core
def test_any_small_table_skips_files(spark, hub, parted, repo_id, tmp_path):
    large = read(spark, parted, hive_partitioning=True)
    listed = spark.createDataFrame([(2,), (4,), (None,)], "part long")
    (tmp_path / "keys.parquet").write_bytes(parquet_bytes({"part": pa.array([2, 4], pa.int32())}))
    hub.put_files(repo_id, {"train.csv": "part\n2\n4\n"})
    large.createOrReplaceTempView("large")
    listed.createOrReplaceTempView("listed")

    assert opened(large.join(listed, "part"), 200) == 2
    assert opened(listed.hint("broadcast").join(large, "part"), 200) == 2
    assert opened(large.join(spark.read.parquet(str(tmp_path)), "part", "semi"), 200) == 2
    assert opened(large.join(read(spark, repo_id), "part"), 200) == 2 + 1
    assert opened(spark.sql("SELECT * FROM large WHERE part IN (SELECT part FROM listed)"), 200) == 2
    assert opened(listed.join(large.groupBy("part").count(), "part", "left"), 3) == 2
    assert opened(large.join(listed, "part", "anti"), 400) == PARTS
    with settings(spark, {BROADCAST: -1, ADAPTIVE: False}):
        assert opened(large.join(listed, "part"), 200) == 2


def test_a_narrow_column_takes_wider_keys(spark, parted):
    large = spark.read.format("huggingface").option("hive_partitioning", True).schema("id int, part byte").load(parted)
    assert opened(large.join(spark.createDataFrame([(2,), (256 + 3,)], "part long"), "part"), 100) == 1


@pytest.mark.core
def test_a_list_of_ids_fetches_only_their_row_groups(spark, hub, repo_id, noise):
    ids = [noise(8).hex() for _ in range(2000)]
    data = parquet_bytes({"id": ids, "page": [noise(4000) for _ in ids]}, row_group_size=50)
    hub.put_files(repo_id, {"train.parquet": data})
    large = read(spark, repo_id)
    hub.traffic.clear()
    found = large.join(spark.createDataFrame([(ids[7],), (ids[1500],)], "id string"), "id").collect()
    assert sorted(row.id for row in found) == sorted([ids[7], ids[1500]])
    assert hub.traffic.downloaded() < len(data) / 4


def test_spark_connect_skips_files(spark, hub, repo_id):
    hub.put_files(repo_id, {f"part={n}/a.csv": f"id\n{n}\n" for n in range(3)})
    with connect_session(spark) as session:
        large = read(session, repo_id, hive_partitioning=True)
        joined = large.join(session.createDataFrame([(1,)], "part long"), "part")
        assert column(joined) == [1]
        assert "dynamicpruning" in joined._explain_string()


def test_a_side_that_may_change_is_evaluated_once(spark, parted):
    from pyspark.sql.functions import udf

    large = read(spark, parted, hive_partitioning=True)
    drawn = udf(lambda _: random.SystemRandom().randrange(PARTS), "long")
    sides = [
        spark.range(1).select(drawn("id").alias("part")),
        spark.sparkContext.parallelize([0], 1)
        .map(lambda _: (random.SystemRandom().randrange(PARTS),))
        .toDF("part long"),
        spark.range(PARTS).toDF("part").orderBy("part", ascending=False).limit(1),
    ]
    assert [opened(large.join(side, "part"), 100) for side in sides] == [1, 1, 1]
    with settings(spark, {BROADCAST: -1}):
        assert opened(large.join(sides[0], "part"), 100) == PARTS


def test_a_plan_without_our_scans_is_left_alone(spark, parted):
    read(spark, parted)
    joined = spark.range(9).join(spark.createDataFrame([(2,)], "id long"), "id")
    assert "LogicalRDD" in joined._jdf.queryExecution().optimizedPlan().toString()


def test_no_join_changes_its_answer(spark, hub, repo_id, tmp_path):
    rng = random.Random(18)
    keys = {
        "n": (pa.int32(), [0, 1, 2, 3, -(2**31)]),
        "s": (pa.string(), ["", "a", "A", "a ", "é"]),
        "x": (pa.float64(), [0.0, -0.0, float("nan"), 1.5]),
        "d": (pa.date32(), [datetime.date(year, 1, 1) for year in (1800, 1970, 2024)]),
        "m": (pa.decimal128(5, 2), [decimal.Decimal(text) for text in ("1.10", "-2.00", "3.33")]),
    }

    def draw(name, count):
        return [rng.choice([*keys[name][1], None]) for _ in range(count)]

    data = {name: pa.array(draw(name, 60), kind) for name, (kind, _) in keys.items()}
    nested = pa.StructArray.from_arrays([data["s"]], ["s"])
    hub.put_files(repo_id, {"a.parquet": parquet_bytes({"id": range(60), "meta": nested, **data}, row_group_size=2)})
    read(spark, repo_id).createOrReplaceTempView("stored")
    small = {name: pa.array([None, *draw(name, 3)], kind) for name, (kind, _) in keys.items()}
    (tmp_path / "small.parquet").write_bytes(parquet_bytes({**small, "n": small["n"].cast(pa.int64())}))
    spark.read.option("datetimeRebaseMode", "CORRECTED").parquet(str(tmp_path)).createOrReplaceTempView("small")

    sources = [
        "stored",
        "(SELECT * FROM stored UNION ALL SELECT * FROM stored WHERE id < 9)",
        "(SELECT * FROM stored ORDER BY id LIMIT 20)",
        "(SELECT * FROM stored TABLESAMPLE (50 PERCENT) REPEATABLE (3))",
        "(SELECT max(id) id, max(meta) meta, n, s, max(x) x, max(d) d, max(m) m FROM stored GROUP BY n, s)",
        "(SELECT rank() OVER (ORDER BY id) id, meta, n, s, x, d, m FROM stored)",
    ]
    conditions = [f"a.{name} = b.{name}" for name in keys]
    conditions += ["a.s <=> b.s", "a.meta.s = b.s", "a.n = b.n AND a.s = b.s", "a.n = b.m", "upper(a.s) = b.s"]
    if not spark.version.startswith("3."):
        conditions.append("a.s COLLATE UTF8_LCASE = b.s")
    queries = []
    for condition in conditions:
        queries.append(f"SELECT a.id FROM {rng.choice(sources[:2])} a JOIN small b ON {condition}")
    for kind in ("LEFT", "RIGHT", "FULL", "LEFT ANTI", "LEFT SEMI"):
        queries.append(f"SELECT a.id FROM stored a {kind} JOIN small b ON {rng.choice(conditions[:2])}")
    queries += [f"SELECT a.id FROM small b LEFT JOIN {source} a ON a.s = b.s" for source in sources]
    queries += [f"SELECT id FROM stored WHERE s {test} (SELECT s FROM small)" for test in ("IN", "NOT IN")]
    # In one query, so that exchanges of equal scans are there to be reused.
    text = " UNION ALL ".join(f"SELECT {index} query, * FROM ({query})" for index, query in enumerate(queries))

    with settings(spark, {PRUNING: False}):
        expected = sorted(spark.sql(text).collect(), key=repr)
    frame = spark.sql(text)
    assert sorted(frame.collect(), key=repr) == expected
    assert "dynamicpruning" in frame._jdf.queryExecution().optimizedPlan().toString()


def test_a_cached_join_does_not_narrow_the_table(spark, parted):
    large = read(spark, parted, hive_partitioning=True)
    joined = large.join(spark.range(2, 3).toDF("part"), "part").cache()
    assert (joined.count(), large.count()) == (100, 100 * PARTS)
    joined.unpersist()


def test_sizes_count_the_rows_and_their_metadata(spark, hub, repo_id):
    hub.put_files(repo_id, {f"{n}.parquet": parquet_bytes({"id": [7] * 200_000}) for n in range(2)})
    frame = read(spark, repo_id)
    hub.traffic.clear()

    def statistics(query):
        found = query._jdf.queryExecution().optimizedPlan().collectLeaves().head().scan().estimateStatistics()
        return found.numRows().getAsLong(), found.sizeInBytes().getAsLong()

    rows, size = statistics(frame.select("_metadata"))
    assert rows == 400_000
    assert size > 400_000 * len(hub.head(repo_id))
    assert statistics(read(spark, repo_id, split="train[:10%]"))[0] == 40_000
    assert hub.traffic.requests(path="1.parquet") == 0
