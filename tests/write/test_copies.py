"""A dataset that is written as it was loaded is copied by hash, but only if its bytes mean what its rows do."""

import uuid

import datasets
import pyarrow as pa
import pytest
import yaml
from pyspark.sql import functions as F

from support.official import load, load_rows, push
from support.parquet import parquet_bytes
from support.reading import column, failure, read
from support.ways import ANEW, COPIED, IN_PLACE, contents, page_files, pages, way
from support.writing import card, ids, save, table_name

LABELS = {"name": "label", "dtype": {"class_label": {"names": ["no", "yes"]}}}


@pytest.fixture
def source(hub, new_id):
    repo = new_id()
    hub.put_files(repo, page_files())
    return repo


def readme(**info):
    return f"---\n{yaml.safe_dump({'dataset_info': info})}---\n".encode()


@pytest.mark.core
def test_every_route_copies_without_reading_rows(spark, hub, new_id, noise, caplog):
    source = new_id()
    rows = {"id": [1, 2], "blob": [noise(300_000), noise(300_000)], "parts": [[{"a": 1, "b": "x"}], None]}
    hub.put_files(source, {"train.parquet": parquet_bytes(rows)})
    first, second = new_id(), new_id()
    table, read_table = table_name(spark, second), table_name(spark, source)
    routes = [
        lambda: save(read(spark, source), first),
        lambda: spark.sql(f"CREATE TABLE {table} AS SELECT * FROM {read_table}"),
        lambda: spark.sql(f"INSERT OVERWRITE {table} SELECT * FROM {read_table}"),
        lambda: read(spark, source).write.format("huggingface").mode("overwrite").saveAsTable(table),
        lambda: read(spark, source).writeTo(table).append(),
    ]
    for route in routes:
        hub.traffic.clear()
        route()
        assert way(caplog) == COPIED
        assert hub.traffic.downloaded() + hub.traffic.uploaded() < 300_000

    assert contents(hub, first) == contents(hub, source)
    assert contents(hub, second) == contents(hub, source) * 2
    assert card(hub, second)["dataset_info"]["splits"][0]["num_examples"] == 4
    assert ids(second) == column(read(spark, second)) == [1, 2, 1, 2]


def test_a_copy_goes_through_a_bucket_and_keeps_the_features_of_the_card(spark, hub, new_id, bucket_id, caplog):
    source, back, bucket = new_id(), new_id(), f"buckets/{bucket_id}"
    hub.put_files(source, {"train.parquet": parquet_bytes({"label": [0, 1]}), "README.md": readme(features=[LABELS])})

    for origin, target in [(source, bucket), (bucket, back)]:
        save(read(spark, origin), target)
        assert way(caplog) == COPIED
    assert contents(hub, back) == contents(hub, source)
    assert load(back).features["label"].names == ["no", "yes"]


def test_splits_configs_branches_and_old_revisions(spark, hub, source, caplog):
    first = hub.head(source)
    for options in [{"split": "test"}, {"config": "other"}, {"revision": "draft"}]:
        save(read(spark, source), source, "overwrite", **options)
        assert way(caplog) == COPIED
    save(read(spark, source, split="train+test"), source, "overwrite", split="train")
    assert ids(source) == list(range(60)) * 2

    save(read(spark, source, revision=first), source, "overwrite")
    assert way(caplog) == COPIED
    assert ids(source) == ids(source, "other") == ids(source, revision="draft") == list(range(60))


def test_a_card_that_counts_many_files_spares_their_footers(spark, hub, repo_id, new_id, caplog):
    files = {f"data/train-{index:05}.parquet": parquet_bytes({"id": [index] * (index % 3 + 1)}) for index in range(300)}
    info = {
        "features": [{"name": "id", "dtype": "int64"}],
        "splits": [{"name": "train", "num_examples": 600, "num_bytes": 4800}],
        "download_size": sum(map(len, files.values())),
    }
    source = new_id()
    hub.put_files(source, {**files, "README.md": readme(**info)})
    hub.traffic.clear()

    save(read(spark, source), repo_id)

    assert way(caplog) == COPIED
    assert hub.traffic.requests() < 60
    assert card(hub, repo_id)["dataset_info"] == info | {"dataset_size": 4800}

    hub.put_files(source, {"data/train-99999.parquet": parquet_bytes({"id": [7]})})
    save(read(spark, source), repo_id, "overwrite")
    assert card(hub, repo_id)["dataset_info"]["splits"][0]["num_examples"] == 601


def test_a_near_miss_says_why(spark, source, repo_id, caplog):
    whole = read(spark, source)
    table = table_name(spark, repo_id)
    save(whole, repo_id)
    near_misses = {
        "the read takes a slice": read(spark, source, split="train[:5]"),
        "the read has filters": read(spark, source, filters="[('id', '<', 5)]"),
        "the read has a schema of its own": spark.read.format("huggingface").schema(whole.schema).load(source),
        "the query takes a sample": whole.sample(0.5),
        "the query has a limit": whole.limit(5),
        "the query sorts": whole.orderBy("text"),
        "the query repartitions or coalesces": whole.coalesce(1),
        "the query has a union": whole.union(whole),
        "the query has an expression that is not deterministic": whole.withColumn("text", F.input_file_name()),
        "the query has a subquery": spark.sql(
            f"SELECT * FROM {table_name(spark, source)} WHERE id IN (SELECT id FROM range(3))"
        ),
        "the query is cached": read(spark, source).cache(),
    }
    for reason, frame in near_misses.items():
        frame.createOrReplaceTempView("near_miss")
        assert ANEW + reason in spark.sql(f"EXPLAIN INSERT INTO {table} SELECT * FROM near_miss").first()[0]
    spark.catalog.dropTempView("near_miss")

    save(whole, repo_id, "overwrite", compression="zstd")
    assert way(caplog) == ANEW + "the option compression asks for another layout"
    save(whole, repo_id, "overwrite", partition_by=["score"])
    assert way(caplog) == ANEW + "the target is partitioned otherwise than the source"


UNFIT_FILES = {
    "cast by the card": ([{"x": [1.5]}], [{"name": "x", "dtype": "float32"}], "as another type"),
    "narrower later": ([{"x": [1]}, {"x": pa.array([2], pa.int32())}], None, "as another type"),
    "a column short": ([{"x": [1], "y": [2]}, {"x": [3]}], None, "has other columns"),
    "a map": ([{"x": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int64()))}], None, "as a map"),
    "a uuid": ([{"x": pa.array([uuid.UUID(int=1).bytes], pa.uuid())}], None, "reads differently"),
    "no such label": ([{"label": [0, 2]}], [LABELS], "among its labels"),
    "unchecked json": ([{"x": ["{"]}], [{"name": "x", "dtype": "json"}], "the feature Json"),
}


@pytest.mark.parametrize("case", UNFIT_FILES)
def test_files_that_differ_from_what_a_write_stores_are_written_anew(spark, hub, repo_id, new_id, case, caplog):
    tables, features, reason = UNFIT_FILES[case]
    source = new_id()
    files = {f"train-{index}.parquet": parquet_bytes(table) for index, table in enumerate(tables)}
    hub.put_files(source, files | ({"README.md": readme(features=features)} if features else {}))

    save(read(spark, source), repo_id)

    assert way(caplog).startswith(ANEW)
    assert reason in way(caplog)
    assert len(load_rows(repo_id)) == read(spark, source).count()


def test_rows_that_a_write_refuses_are_refused(spark, hub, repo_id, new_id):
    source, broken = new_id(), new_id()
    features = datasets.Features({"label": datasets.ClassLabel(names=["no", "yes"])})
    push(repo_id, {"label": [0]}, features=features)
    hub.put_files(source, {"train.parquet": parquet_bytes({"label": [1, 2]})})
    hub.put_files(broken, {"train.parquet": parquet_bytes({"text": pa.array([b"a", b"\xff"]).view(pa.string())})})

    assert "label" in failure(lambda: save(read(spark, source), repo_id, "append"))
    assert "UTF-8" in failure(lambda: save(read(spark, broken), new_id()))


def test_an_append_stores_the_types_of_the_target(spark, hub, source, repo_id, caplog):
    wider = pages(100, 101)
    push(repo_id, wider.set_column(2, "score", wider["score"].cast(pa.float64())))

    save(read(spark, source), repo_id, "append")

    assert way(caplog).endswith("stores column 'score' as another type")
    assert ids(repo_id) == [100, *range(60)]


@pytest.mark.core
def test_explain_names_the_way_and_changes_nothing(spark, hub, source, repo_id):
    table, new_table, before = table_name(spark, source), table_name(spark, repo_id), hub.head(source)
    ways = {
        f"INSERT OVERWRITE {table} SELECT * FROM {table} WHERE id > 0": IN_PLACE,
        f"REPLACE TABLE {table} AS SELECT *, id + 1 AS next FROM {table}": IN_PLACE,
        f"CREATE TABLE {new_table} AS SELECT * FROM {table}": COPIED,
        f"CREATE TABLE {new_table} OPTIONS (compression 'zstd') AS SELECT * FROM {table}": ANEW + "the option",
    }
    for statement, expected in ways.items():
        assert expected in spark.sql(f"EXPLAIN {statement}").first()[0]

    assert hub.head(source) == before
    assert repo_id not in hub.repos


def test_the_sql_tab_names_the_way(spark, source, repo_id):
    save(read(spark, source), repo_id)
    spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
    assert COPIED in spark._jsparkSession.sharedState().statusStore().executionsList().last().physicalPlanDescription()
