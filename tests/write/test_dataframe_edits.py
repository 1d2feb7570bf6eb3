"""Filters and changes of columns, written over their source, edit its files and give what a plain write gives."""

import os
import random

import datasets
import pandas as pd
import pytest
from pyspark.sql import Window
from pyspark.sql import functions as F

from support.connect import connect_session
from support.official import load, push
from support.reading import column, failure, read, rows
from support.ways import ANEW, COPIED, COPIED_AND_EDITED, IN_PLACE, PLAIN, contents, page_files, way
from support.writing import card, data_files, ids, numbers, save, table_name


@pytest.fixture
def source(hub, new_id):
    repo = new_id()
    hub.put_files(repo, page_files())
    return repo


@pytest.mark.parametrize("store", ["repo", "bucket"])
def test_a_filter_keeps_the_files_that_it_does_not_touch(spark, hub, source, bucket_id, store, caplog):
    path = source if store == "repo" else f"buckets/{bucket_id}"
    if store == "bucket":
        save(read(spark, source), path)
    before = contents(hub, path)

    save(read(spark, path).filter("id NOT IN (0, 7, 19) AND id < 40"), path, "overwrite")

    assert way(caplog) == IN_PLACE
    assert [content in before for content in contents(hub, path)] == [False, True]
    assert column(read(spark, path)) == [id for id in range(40) if id not in (0, 7, 19)]
    if store == "repo":
        assert data_files(hub, path) == list(page_files())[:2]
        assert card(hub, path)["dataset_info"]["splits"][0]["num_examples"] == len(ids(path)) == 37


def test_a_write_over_its_source_does_not_list_it_again(spark, hub, source):
    frame = read(spark, source).filter("id != 7")
    hub.traffic.clear()

    save(frame, source, "overwrite")

    assert hub.traffic.requests("tree") == 0
    assert 7 not in ids(source)


@pytest.mark.core
def test_udfs_run_once_and_only_on_the_rows_that_stay(spark, source, tmp_path, caplog):
    calls = str(tmp_path / "calls")

    @F.udf("long")
    def inverse(score):
        with open(calls, "a") as log:
            log.write("x")
        return 12 // score

    frame = read(spark, source).filter("score != 0").withColumn("inverse", inverse("score"))
    frame.withColumnRenamed("text", "body").drop("meta").createOrReplaceTempView("edited")
    spark.sql(f"REPLACE TABLE {table_name(spark, source)} AS SELECT * FROM edited")

    expected = [(id, 12 // (id % 5)) for id in range(60) if id % 5 and id % 7 != 3]
    assert way(caplog) == IN_PLACE
    assert load(source).column_names == ["id", "body", "score", "inverse"]
    assert [(row["id"], row["inverse"]) for row in load(source)] == expected
    assert os.path.getsize(calls) == len(expected)


def test_a_udf_on_one_file_uses_every_core(spark, hub, repo_id, caplog):
    hub.put_files(repo_id, page_files(files=1))
    spark.conf.set("spark.sql.files.maxPartitionBytes", 1000)
    try:
        frame = read(spark, repo_id).filter("id % 6 != 1").withColumn("score", F.udf(lambda id: -id, "long")("id"))
        save(frame, repo_id, "overwrite")
    finally:
        spark.conf.unset("spark.sql.files.maxPartitionBytes")
    assert way(caplog) == IN_PLACE
    assert [(row["id"], row["score"]) for row in load(repo_id)] == [(id, -id) for id in range(20) if id % 6 != 1]


def test_through_spark_connect(spark, hub, source, repo_id):
    with connect_session(spark) as session:
        save(read(session, source), repo_id)
        assert contents(hub, repo_id) == contents(hub, source)
        save(read(session, source).filter("id != 0"), source, "overwrite")
        assert contents(hub, source)[1:] == contents(hub, repo_id)[1:]
        read(session, source).selectExpr("*", "-id AS minus").writeTo(table_name(session, source)).replace()
    assert data_files(hub, source) == list(page_files())
    assert list(load(source)["minus"]) == [-id for id in range(1, 60)]


def test_a_cell_can_be_run_again_but_not_over_the_rows_of_another(spark, source, caplog):
    frame = read(spark, source).filter("id != 5").withColumn("id", F.col("id") + 1)
    for _ in range(2):
        save(frame, source, "overwrite")
        assert way(caplog) == IN_PLACE
        assert ids(source) == [id + 1 for id in range(60) if id != 5]

    stale = read(spark, source).filter("id != 9")
    save(read(spark, source).limit(1), source, "append")
    assert "HF_STALE_READ" in failure(lambda: save(stale, source, "overwrite"))


def test_a_cell_run_again_brings_back_no_file_that_another_writer_removed(spark, hub, source):
    frame = read(spark, source).filter("id != 5")
    save(frame, source, "overwrite")
    hub.put_files(source, {}, delete=data_files(hub, source)[-1:])
    assert "HF_STALE_READ" in failure(lambda: save(frame, source, "overwrite"))


def test_the_options_of_a_write_hold(spark, hub, source):
    first = hub.head(source)
    save(read(spark, source).filter("id > 0"), source, "overwrite", create_pr=True)
    assert hub.head(source) == first
    assert ids(source, revision="refs/pr/1") == list(range(1, 60))

    for _ in range(2):
        moved = read(spark, source).withColumn("id", F.col("id") + 100)
        save(moved, source, "overwrite", write_id="move", card='{"license": "mit"}')
    assert ids(source) == list(range(100, 160))
    assert card(hub, source)["license"] == "mit"
    assert "public" in failure(lambda: save(read(spark, source).filter("id > 100"), source, "overwrite", private=True))


def test_a_schema_that_other_splits_share_stays(spark, source):
    save(read(spark, source), source, split="test")
    assert "'test'" in failure(lambda: save(read(spark, source).drop("score"), source, "overwrite"))


def test_a_filter_may_keep_all_rows_or_none(spark, source):
    save(read(spark, source).filter("id >= 0"), source, "overwrite")
    assert ids(source) == list(range(60))
    save(read(spark, source).filter(F.lit(False)), source, "overwrite")
    assert read(spark, source).count() == 0
    assert read(spark, source).columns == ["id", "text", "score", "meta"]


def test_a_computed_label_that_does_not_fit_loses_its_feature(spark, repo_id, caplog):
    features = datasets.Features({"text": datasets.Value("string"), "label": datasets.ClassLabel(names=["a", "b"])})
    push(repo_id, {"text": ["x" * 200, "y"], "label": [0, 1]}, features=features)

    save(read(spark, repo_id).withColumn("label", 1 - F.col("label")), repo_id, "overwrite")
    assert load(repo_id).features == features
    save(read(spark, repo_id).withColumn("label", F.col("label") + 5), repo_id, "overwrite")

    assert way(caplog) == IN_PLACE
    assert load(repo_id).features["label"] == datasets.Value("int64")
    assert list(load(repo_id)["label"]) == [6, 5]


def test_a_partitioned_source_loses_its_folders_as_in_a_plain_write(spark, hub, repo_id):
    save(numbers(spark, 0, 6).selectExpr("id", "id % 2 AS odd"), repo_id, partition_by=["odd"])
    save(read(spark, repo_id).filter("id != 3"), repo_id, "overwrite")
    assert ids(repo_id) == [0, 2, 4, 1, 5]
    assert not any("odd=" in path for path in data_files(hub, repo_id))


def test_files_stay_in_their_partitions_if_the_target_has_the_same(spark, hub, repo_id, new_id, caplog):
    def folders(repo):
        return [path.rsplit("/", 1)[0] for path in data_files(hub, repo)]

    copy, table = new_id(), table_name(spark, repo_id)
    rows = numbers(spark, 0, 6).selectExpr("id", "if(id % 2 = 0, 'a/b', NULL) AS part")
    save(rows, repo_id, partition_by=["part"])
    before = folders(repo_id)

    save(read(spark, repo_id), copy, partition_by=["part"])
    assert way(caplog) == COPIED
    save(read(spark, repo_id).withColumn("id", F.col("id") + 10), copy, "overwrite", partition_by=["part"])
    spark.sql(f"INSERT OVERWRITE {table} SELECT * FROM {table} WHERE id != 2")
    assert way(caplog) == IN_PLACE
    assert folders(repo_id) == folders(copy) == before
    assert column(read(spark, repo_id).filter("part = 'a/b'")) == [0, 4]
    assert column(read(spark, copy).filter("part = 'a/b'")) == [10, 12, 14]

    spark.sql(f"INSERT OVERWRITE {table} SELECT id, 'c' FROM {table}")
    assert way(caplog) == ANEW + "the partition column 'part' changes"


def test_columns_are_changed_on_the_way_to_another_dataset(spark, source, repo_id, caplog):
    doubled = F.pandas_udf(lambda values: pd.Series(values) * 2, "long")
    save(read(spark, source).withColumn("score", doubled("id")), repo_id)
    assert way(caplog) == COPIED_AND_EDITED
    assert list(load(repo_id)["score"]) == [id * 2 for id in range(60)]


def test_what_depends_on_other_rows_or_replaces_most_bytes_is_written_anew(spark, source):
    whole = read(spark, source)
    near_misses = {
        "has a window": whole.withColumn("score", F.row_number().over(Window.orderBy("id"))),
        "has a join": whole.join(numbers(spark, 0, 1), "id", "left_anti"),
        "has an expression that is not deterministic": whole.withColumn("id", F.monotonically_increasing_id()),
        "replaces or drops most of the bytes": whole.selectExpr("id + 1", "upper(text)", "score", "NULL"),
    }
    for reason, frame in near_misses.items():
        frame.createOrReplaceTempView("near_miss")
        plan = spark.sql(f"EXPLAIN INSERT OVERWRITE {table_name(spark, source)} SELECT * FROM near_miss").first()[0]
        assert f"{ANEW}the query {reason}" in plan


def test_among_many_small_files_the_cost_follows_the_change(spark, hub, repo_id, caplog):
    hub.put_files(repo_id, page_files(files=110, rows=2))
    save(read(spark, repo_id).filter("id != 101"), repo_id, "overwrite")
    assert way(caplog) == IN_PLACE
    before = hub.commits(repo_id)[1].files
    changed = [path for path in data_files(hub, repo_id) if hub.commits(repo_id)[0].files[path] != before[path]]
    assert changed == ["data/train-00050-of-00110.parquet"]

    save(read(spark, repo_id).filter("id % 2 = 0"), repo_id, "overwrite")
    assert way(caplog) == ANEW + "the filter touches most row groups"
    assert ids(repo_id) == list(range(0, 220, 2))


def random_step(frame, chance):
    whole = [name for name, kind in frame.dtypes if kind == "bigint"]
    name, other = chance.choice(whole), chance.choice(frame.columns)
    fresh = f"c{chance.randrange(1000)}"
    small = [each for each in frame.columns if each != name and dict(frame.dtypes)[each] != "string"]
    steps = [
        lambda: frame.filter(f"{name} % {chance.randint(2, 30)} != 1"),
        lambda: frame.filter(f"{name} < {chance.randint(2, 60)} OR {other} IS NULL"),
        lambda: frame.filter(f"{name} != 0").withColumn(fresh, F.expr(f"60 DIV {name}")),
        lambda: frame.withColumn(name, F.expr(f"nullif({name}, 4) + 1")),
        lambda: frame.withColumn(fresh, F.array(F.struct(other))),
        lambda: frame.withColumn(fresh, F.col(other)),
        lambda: frame.withColumnRenamed(other, fresh),
        lambda: frame.drop(*small[:1]),
        lambda: frame.select(*chance.sample(frame.columns, len(frame.columns))),
        lambda: frame.toDF(*reversed(frame.columns)),
    ]
    return chance.choice(steps)()


@pytest.mark.parametrize("seed", range(int(os.environ.get("SPARK_HF_MODEL_RUNS", "3")) * 2))
def test_a_random_plan_gives_the_same_dataset_either_way(spark, hub, source, repo_id, seed, caplog):
    chance = random.Random(seed)
    frame = read(spark, source)
    for _ in range(chance.randint(1, 5)):
        frame = random_step(frame, chance)

    save(frame, repo_id, **PLAIN)
    save(frame, source, "overwrite")

    assert not way(caplog).startswith(ANEW) or way(caplog).endswith("most of the bytes")
    assert load(source).features == load(repo_id).features
    assert load(source).column_names == load(repo_id).column_names
    assert load(source).to_list() == load(repo_id).to_list() == rows(read(spark, source))
