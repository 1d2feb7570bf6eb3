"""No overwrite removes or brings back rows that its author has not seen."""

import pytest
from pyspark.sql import functions as sf

from support.parquet import parquet_bytes
from support.reading import column, failure, read
from support.writing import data_files, ids, numbers, save, table_name


@pytest.fixture(scope="module")
def other(spark):
    """Another writer's session."""
    return spark.newSession()


def from_view(rows, path, statement):
    rows.createOrReplaceTempView("kept")
    rows.sparkSession.sql(statement.format(table_name(rows.sparkSession, path)))


ROUTES = {
    "save": lambda rows, path: save(rows, path, "overwrite"),
    "createOrReplace": lambda rows, path: rows.writeTo(table_name(rows.sparkSession, path)).createOrReplace(),
    "overwrite": lambda rows, path: rows.writeTo(table_name(rows.sparkSession, path)).overwrite(sf.lit(True)),
    "overwritePartitions": lambda rows, path: rows.writeTo(table_name(rows.sparkSession, path)).overwritePartitions(),
    "saveAsTable": lambda rows, path: rows.write.saveAsTable(table_name(rows.sparkSession, path), mode="overwrite"),
    "INSERT": lambda rows, path: from_view(rows, path, "INSERT OVERWRITE {} SELECT * FROM kept"),
    "REPLACE": lambda rows, path: from_view(rows, path, "REPLACE TABLE {} AS SELECT * FROM kept"),
}

CUTS = {
    "checkpoint": lambda rows: rows.localCheckpoint(),
    # PySpark 3.3 cannot read a frame of pandas 2 by itself.
    "pandas": lambda rows: rows.sparkSession.createDataFrame(rows.toPandas().to_dict("records"), rows.schema),
}


def assert_stale(write):
    assert "HF_STALE_READ" in failure(write)


def put_rows(hub, repo_id, *shards):
    names = (f"data/train-0000{index}-of-0000{len(shards)}.parquet" for index in range(len(shards)))
    hub.put_files(repo_id, {name: parquet_bytes({"id": shard}) for name, shard in zip(names, shards, strict=True)})


@pytest.mark.core
@pytest.mark.parametrize("route", ROUTES)
def test_every_route_refuses_stale_rows_and_takes_them_once_loaded_again(spark, hub, repo_id, route):
    put_rows(hub, repo_id, [1, 2])
    stale = read(spark, repo_id).filter("id != 1")
    save(numbers(spark, 3, 4), repo_id, "append")

    assert_stale(lambda: ROUTES[route](stale, repo_id))

    fresh = read(spark, repo_id).filter("id != 1")
    ROUTES[route](fresh, repo_id)
    ROUTES[route](fresh, repo_id)
    assert column(read(spark, repo_id)) == [2, 3]


@pytest.mark.parametrize("change", ["replace", "compact", "delete", "empty"])
@pytest.mark.parametrize("in_bucket", [False, True])
def test_any_change_counts(spark, other, hub, api, repo_id, change, in_bucket):
    path = f"buckets/{repo_id}" if in_bucket else repo_id
    save(numbers(spark, 0, 4, 2), path)
    stale = read(spark, path)

    if change == "delete" and in_bucket:
        api.batch_bucket_files(repo_id, delete=[p for p in hub.list_bucket_files(repo_id) if ".parquet" in p][:1])
    elif change == "delete":
        api.delete_file(data_files(hub, repo_id)[0], repo_id, repo_type="dataset")
    else:
        rows = {"replace": numbers(other, 7, 8), "compact": numbers(other, 0, 4), "empty": numbers(other, 0, 0)}
        save(rows[change], path, "overwrite")

    assert_stale(lambda: save(stale, path, "overwrite"))


def test_filling_an_empty_split_counts(spark, other, repo_id):
    save(numbers(spark, 0, 0), repo_id)
    stale = read(spark, repo_id).union(numbers(spark, 5, 6))
    save(numbers(other, 0, 2), repo_id, "append")
    assert_stale(lambda: save(stale, repo_id, "overwrite"))


def test_a_change_to_another_split_does_not_count(spark, other, hub, repo_id):
    put_rows(hub, repo_id, [1, 2], [3])
    rows = read(spark, repo_id, data_files="data/train-00000-*")
    save(numbers(other, 7, 8), repo_id, split="test")
    save(rows, repo_id, "overwrite")
    assert ids(repo_id) == [1, 2]


def test_a_dataframe_replaces_its_own_result_and_no_other(spark, hub, repo_id):
    put_rows(hub, repo_id, [1, 2, 3])
    first, second = read(spark, repo_id), read(spark, repo_id)
    save(first.filter("id > 2"), repo_id, "overwrite")
    save(first.filter("id > 1"), repo_id, "overwrite")
    assert_stale(lambda: save(second, repo_id, "overwrite"))

    save(numbers(spark, 4, 5), repo_id, "append")
    assert_stale(lambda: save(first, repo_id, "overwrite"))
    assert ids(repo_id) == [2, 3, 4]


@pytest.mark.core
@pytest.mark.parametrize("cut, route", [("checkpoint", "save"), ("checkpoint", "saveAsTable"), ("pandas", "INSERT")])
def test_without_lineage_the_last_load_of_the_session_decides(spark, other, hub, repo_id, cut, route):
    put_rows(hub, repo_id, [1, 2])
    rows = CUTS[cut](read(spark, repo_id).filter("id != 1"))
    ROUTES[route](rows, repo_id)
    ROUTES[route](rows, repo_id)
    save(numbers(other, 3, 4), repo_id, "append")

    assert_stale(lambda: ROUTES[route](rows, repo_id))

    ROUTES[route](CUTS[cut](spark.table(table_name(spark, repo_id))), repo_id)
    assert column(read(spark, repo_id)) == [2, 3]


def test_rows_from_elsewhere_overwrite_whatever_is_there(spark, other, hub, repo_id):
    put_rows(hub, repo_id, [1])
    read(spark, repo_id).count()
    save(numbers(other, 3, 4), repo_id, "append")
    save(numbers(spark, 8, 9), repo_id, "overwrite")
    assert ids(repo_id) == [8]


def test_an_old_revision_goes_back_on_purpose(spark, other, hub, repo_id):
    put_rows(hub, repo_id, [1])
    old = read(spark, repo_id).select("_metadata.revision").first()[0]
    for cut in (lambda rows: rows, CUTS["checkpoint"]):
        save(numbers(other, 3, 4), repo_id, "append")
        save(cut(read(spark, repo_id, revision=old)), repo_id, "overwrite")
        assert ids(repo_id) == [1]


@pytest.mark.parametrize("read_by_path", [False, True])
def test_a_folder_of_a_bucket_is_one_dataset_by_either_name(spark, other, bucket_id, read_by_path):
    by_path, by_option = (f"buckets/{bucket_id}/stage", {}), (f"buckets/{bucket_id}", {"data_dir": "stage"})
    (source, reading), (target, writing) = (by_path, by_option) if read_by_path else (by_option, by_path)
    save(numbers(spark, 0, 2), source, **reading)
    stale = read(spark, source, **reading)
    save(numbers(other, 2, 3), source, "append", **reading)

    assert_stale(lambda: save(stale, target, "overwrite", **writing))

    save(read(spark, source, **reading).filter("id > 0"), target, "overwrite", **writing)
    assert column(read(spark, source, **reading)) == column(read(spark, target, **writing)) == [1, 2]
