"""A DataFrame keeps the rows that were there at `load`, even where Spark runs the load again."""

import pytest

import spark_huggingface
from support.connect import connect_session
from support.errors import short_error
from support.official import load_rows
from support.parquet import parquet_bytes
from support.reading import column, read


@pytest.fixture
def connect(spark):
    with connect_session(spark) as session:
        # Spark's own cache of plans would hide a second resolution for a while.
        session.conf.set("spark.connect.session.planCache.enabled", "false")
        yield session


def test_both_halves_of_a_dataframe_can_be_written_over_its_source(connect, hub, repo_id):
    hub.create_repo(repo_id)
    hub.put_files(repo_id, {"data/train-0.parquet": parquet_bytes({"id": [1, 2, 3]})})
    df = read(connect, repo_id)

    df.filter("id < 3").write.format("huggingface").mode("overwrite").save(repo_id)
    df.filter("id = 3").write.format("huggingface").option("split", "test").save(repo_id)

    assert load_rows(repo_id, split="test") == [{"id": 3}]
    assert column(read(connect, repo_id)) == [1, 2]


@pytest.mark.parametrize("is_bucket", [False, True])
def test_files_added_after_a_load_are_seen_only_by_a_new_load(connect, hub, api, repo_id, is_bucket):
    (api.create_bucket if is_bucket else hub.create_repo)(repo_id)
    put = hub.put_bucket_files if is_bucket else hub.put_files
    path = f"hf://buckets/{repo_id}" if is_bucket else repo_id
    put(repo_id, {"data/train-0.parquet": parquet_bytes({"id": [1]})})
    reader = connect.read.format("huggingface")
    plain, typed = reader.load(path), connect.read.format("huggingface").schema("id long").load(path)
    reader.load(path).createTempView("by_api")
    connect.sql(f"CREATE TEMPORARY VIEW by_sql USING huggingface OPTIONS (path '{path}')")

    put(repo_id, {"data/train-1.parquet": parquet_bytes({"id": [2]})})

    assert column(plain.union(typed).union(connect.table("by_api")).union(connect.table("by_sql"))) == [1] * 4
    assert column(reader.load(path)) == [1, 2]


def test_write_to_takes_a_classic_dataframe_as_it_was_loaded(spark, hub, repo_id, new_id):
    hub.create_repo(repo_id)
    hub.put_files(repo_id, {"data/train-0.parquet": parquet_bytes({"id": [1]})})
    spark.conf.set("spark.sql.catalog.hf", "io.github.sparkhf.HuggingFaceCatalog")
    df, copy = read(spark, repo_id), new_id()
    hub.put_files(repo_id, {"data/train-1.parquet": parquet_bytes({"id": [2]})})

    df.writeTo(f"hf.`{copy}`").create()

    assert load_rows(copy) == [{"id": 1}]


def test_a_cached_dataframe_asks_the_hub_for_nothing(connect, hub, repo_id):
    hub.create_repo(repo_id)
    hub.put_files(repo_id, {"train.parquet": parquet_bytes({"id": [1]})})
    df = read(connect, repo_id).cache()
    assert column(df) == [1]
    hub.traffic.log.clear()

    assert column(df.filter("id > 0")) == [1]
    assert not hub.traffic.log
    df.unpersist()


def test_a_mistake_fails_the_load_itself_with_a_short_error(connect, new_id):
    writer = connect.range(1).write.format("huggingface").option("compression", "zip")

    assert "[HF_DATASET_NOT_FOUND]" in short_error(lambda: read(connect, new_id()))
    assert "[HF_DATASET_NOT_FOUND]" in short_error(lambda: spark_huggingface.list_splits(new_id(), connect))
    assert "[HF_INVALID_OPTION]" in short_error(lambda: writer.save(new_id()))


def test_list_splits_finds_the_active_session(connect, hub, repo_id, monkeypatch):
    hub.create_repo(repo_id)
    hub.put_files(repo_id, {"test.parquet": parquet_bytes({"id": [1]})})
    monkeypatch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
    monkeypatch.setattr(type(connect), "_default_session", connect)

    assert column(spark_huggingface.list_splits(repo_id), "split") == ["test"]
