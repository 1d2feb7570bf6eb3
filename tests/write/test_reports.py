"""A write says what it did, checks its card first, and keeps a promise of privacy."""

import logging
import re

import pyspark
import pytest

from support.connect import connect_session
from support.parquet import parquet_bytes
from support.reading import failure
from support.waiting import eventually
from support.writing import numbers, save, table_name


@pytest.fixture
def told(caplog):
    """The lines that the user was shown since the last call."""

    def take():
        lines = [each.message for each in caplog.records if each.levelno >= logging.WARNING]
        caplog.clear()
        return [line for line in lines if line.startswith("Wrote")]

    return take


def test_a_write_tells_its_rows_files_bytes_and_commit(spark, hub, repo_id, told):
    save(numbers(spark, 0, 1500, 2), repo_id, write_id="first")
    [line] = told()
    assert re.match(r"Wrote 1,500 rows in 2 files \([\d.]+ kB, [\d.]+ kB uploaded\) to the split 'train'", line)
    assert line.endswith(f"in a new private repo: {hub.endpoint}/datasets/{repo_id}/commit/{hub.head(repo_id)}")

    save(numbers(spark, 0, 1), repo_id, "append", create_pr=True)
    [line] = told()
    assert line.startswith("Wrote 1 row in 1 file")
    assert line.endswith(f"of {repo_id}: {hub.endpoint}/datasets/{repo_id}/discussions/1")

    save(numbers(spark, 0, 1500, 2), repo_id, write_id="first")
    [line] = told()
    assert line.startswith("Wrote nothing")


def test_content_that_the_hub_has_is_not_counted_as_uploaded(spark, hub, repo_id, told):
    hub.settings.xet = False
    for _ in range(2):
        save(numbers(spark, 0, 10), repo_id, "append")
    assert [" 0 B uploaded" in line for line in told()] == [False, True]


def test_buckets_and_sql_tell_too(spark, hub, repo_id, told):
    save(numbers(spark, 0, 3), f"buckets/{repo_id}/a b")
    [line] = told()
    assert line.endswith(f"in a new private bucket: {hub.endpoint}/buckets/{repo_id}/tree/a%20b")

    spark.conf.set("spark.sql.catalog.telling", "io.github.sparkhf.HuggingFaceCatalog")
    spark.sql(f"CREATE TABLE telling.`{repo_id}` AS SELECT id FROM range(4)")
    spark.sql(f"INSERT INTO telling.`{repo_id}` VALUES (9)")
    assert [line.split(" in ")[0] for line in told()] == ["Wrote 4 rows", "Wrote 1 row"]


def test_a_stream_logs_the_line_of_each_batch(spark, repo_id, tmp_path, spark_log):
    (tmp_path / "rows.json").write_text('{"id": 1}')
    rows = spark.readStream.schema("id bigint").json(str(tmp_path / "*.json"))
    writer = rows.writeStream.format("huggingface").option("checkpointLocation", str(tmp_path / "checkpoint"))
    writer.trigger(availableNow=True).start(repo_id).awaitTermination()
    assert "Wrote 1 row in 1 file" in spark_log()


def test_an_edit_names_the_splits_that_it_changed(spark, hub, repo_id, caplog):
    hub.put_files(repo_id, {f"{split}.parquet": parquet_bytes({"id": [1, 2]}) for split in ("train", "test")})
    spark.sql(f"DELETE FROM {table_name(spark, repo_id)} WHERE id = 1")
    spark.sql(f"ALTER TABLE {table_name(spark, repo_id)} RENAME COLUMN id TO number")
    deleted, altered = [line for line in caplog.messages if " replaced " in line]
    assert f"in the split 'train' of {repo_id}: " in deleted
    assert f"in the splits 'train', 'test' of {repo_id}: " in altered


@pytest.mark.skipif(pyspark.__version__ < "3.5", reason="Spark runs MERGE from 3.5")
def test_a_merge_frees_its_rows_without_a_warning(spark, hub, repo_id, spark_log):
    hub.put_files(repo_id, {"train.parquet": parquet_bytes({"id": [1]})})
    held = set(spark._jsc.getPersistentRDDs())
    clauses = "WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT *"
    spark.sql(f"MERGE INTO {table_name(spark, repo_id)} t USING (SELECT * FROM range(2)) s ON t.id = s.id {clauses}")
    assert set(spark._jsc.getPersistentRDDs()) <= held
    assert "checkpoint" not in spark_log()


def test_spark_connect_tells_too(spark, repo_id, told):
    with connect_session(spark) as remote:
        save(remote.range(3), repo_id)
    assert [line.split(" in ")[0] for line in told()] == ["Wrote 3 rows"]


@pytest.mark.core
@pytest.mark.parametrize("prefix", ["", "buckets/"])
def test_the_sql_tab_counts_a_write_to_its_last_request(spark, hub, repo_id, prefix):
    hub.faults.status("shard", 503)
    save(numbers(spark, 0, 10), prefix + repo_id)
    store = spark._jsparkSession.sharedState().statusStore()

    def shown():
        for execution in (store.executionsList().apply(store.executionsList().size() - back) for back in (1, 2)):
            values, metrics = store.executionMetrics(execution.executionId()), execution.metrics()
            for metric in map(metrics.apply, range(metrics.size())):
                if values.contains(metric.accumulatorId()):
                    yield metric.name(), values.apply(metric.accumulatorId())

    eventually(lambda: dict(shown()).get("retries") == "1")
    figures = dict(shown())
    assert (figures["files"], figures["requests"]) == ("1", "3")
    assert int(figures["bytes transferred"]) > 500


def test_a_card_that_the_hub_refuses_is_found_before_the_job(spark, hub, repo_id):
    hub.put_files(repo_id, {"README.md": "---\nlicense: my own terms\n---\n"})

    message = failure(lambda: save(numbers(spark, 0, 3), repo_id))

    assert "[HF_BAD_CARD]" in message
    assert '"license" must be' in message
    assert hub.traffic.requests("cas", "commit") == 0


def test_the_card_that_is_checked_has_the_keys_of_the_one_that_is_committed(spark, hub, repo_id):
    checked = []
    hub.faults.before("validate_yaml", lambda request: checked.append(request.json()["content"]))
    save(numbers(spark, 0, 3), repo_id)

    def keys(card):
        return re.findall(r"^[ -]*\w+:", card, re.MULTILINE)

    assert keys(checked[0]) == keys(hub.read_file(repo_id, "README.md").decode())


def test_a_card_that_cannot_be_checked_is_left_to_the_commit(spark, hub, repo_id):
    hub.faults.status("validate_yaml", 404)
    save(numbers(spark, 0, 3), repo_id)
    assert len(hub.commits(repo_id)) == 2


@pytest.mark.parametrize("prefix", ["", "buckets/"])
@pytest.mark.parametrize("becomes_public", ["before", "at its creation", "during the job"])
def test_private_true_never_publishes_in_public(spark, hub, repo_id, prefix, becomes_public):
    create = hub.create_bucket if prefix else hub.create_repo
    if becomes_public == "before":
        create(repo_id)
    elif becomes_public == "at its creation":
        hub.faults.before("create_bucket" if prefix else "create_repo", lambda _: create(repo_id))
    else:
        store = create(repo_id, private=True)
        hub.faults.before("shard", lambda _: setattr(store, "private", False))

    assert "[HF_NOT_PRIVATE]" in failure(lambda: save(numbers(spark, 0, 3), prefix + repo_id, private=True))
    assert hub.traffic.requests("commit", "bucket_batch") == 0
    assert (hub.traffic.requests("cas") > 0) == (becomes_public == "during the job")


@pytest.mark.parametrize("prefix", ["", "buckets/"])
def test_private_true_writes_to_what_is_private(spark, hub, repo_id, prefix):
    for _ in range(2):
        save(numbers(spark, 0, 3), prefix + repo_id, "append", private=True)
    assert spark.read.format("huggingface").load(prefix + repo_id).count() == 6
