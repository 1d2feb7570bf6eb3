"""A stream passes over compactions, and with `skipChangeCommits` over edits, with no row lost or repeated."""

import pytest

from spark_huggingface import compact, restore
from support.parquet import parquet_bytes
from support.reading import failure, read
from support.streams import drain, forget_last_batch, stream
from support.writing import numbers, save, table_name

SKIP = {"skipChangeCommits": True}


def append(spark, path, start, end, files=1):
    save(numbers(spark, start, end, files), path, "append")


def delete(spark, path, condition):
    save(read(spark, path).filter(f"NOT ({condition})"), path, "overwrite")


def given(spark, path, checkpoint, **options):
    return [id for batch in drain(stream(spark, path, **options), checkpoint) for id in batch]


def test_a_stream_that_was_stopped_during_compactions_gives_just_the_new_rows(spark, path, tmp_path):
    options = {"filters": "[('id', '!=', 1), ('id', '!=', 5)]"}
    append(spark, path, 0, 4, files=2)
    assert given(spark, path, tmp_path, **options) == [0, 2, 3]
    append(spark, path, 4, 6)
    compact(path)
    append(spark, path, 6, 8)
    compact(path)
    append(spark, path, 8, 9)

    assert given(spark, path, tmp_path, **options) == [4, 6, 7, 8]
    forget_last_batch(tmp_path)
    compact(path)
    assert given(spark, path, tmp_path, **options) == [4, 6, 7, 8]


def test_json_lines_are_compacted_and_passed_too(spark, path, tmp_path):
    save(numbers(spark, 0, 4, tasks=2), path, file_format="jsonl")
    assert given(spark, path, tmp_path) == [0, 1, 2, 3]
    append(spark, path, 4, 6)
    compact(path)

    assert read(spark, path).selectExpr("_metadata.file_path").distinct().count() == 1
    assert given(spark, path, tmp_path) == [4, 5]


def test_files_that_wait_behind_a_rate_limit_or_are_being_read_may_be_compacted(spark, path, tmp_path):
    append(spark, path, 0, 6, files=3)
    batches = []

    def compact_and_collect(batch, number):
        if number == 0:
            compact(path, spark)
        batches.append([row.id for row in batch.collect()])

    writer = stream(spark, path, maxFilesPerTrigger=1, cache=False).writeStream.foreachBatch(compact_and_collect)
    writer.option("checkpointLocation", str(tmp_path)).trigger(availableNow=True).start().awaitTermination()

    assert (batches, given(spark, path, tmp_path)) == ([[0, 1], [2, 3], [4, 5]], [])


def test_an_edit_stops_a_stream_unless_it_skips_changes_and_then_it_gives_every_append(spark, path, tmp_path):
    append(spark, path, 0, 3)
    given(spark, path, tmp_path)
    append(spark, path, 3, 6)
    compact(path)
    spark.sql(f"DELETE FROM {table_name(spark, path)} WHERE id IN (1, 4)")
    append(spark, path, 6, 7)
    compact(path)

    assert "skipChangeCommits=true" in failure(lambda: given(spark, path, tmp_path))
    # A bucket has lost the row that was deleted before the stream came to it.
    if path.startswith("buckets/"):
        assert "failOnDataLoss=false" in failure(lambda: given(spark, path, tmp_path, **SKIP))
        assert given(spark, path, tmp_path, **SKIP, failOnDataLoss=False) == [3, 5, 6]
    else:
        assert given(spark, path, tmp_path, **SKIP) == [3, 4, 5, 6]

    save(numbers(spark, 10, 12), path, "overwrite")
    append(spark, path, 12, 13)
    compact(path)
    assert given(spark, path, tmp_path, **SKIP) == [12]


def test_rows_that_were_appended_before_a_column_was_renamed_come_under_its_new_name(spark, repo_id, tmp_path):
    append(spark, repo_id, 0, 1)
    given(spark, repo_id, tmp_path)
    append(spark, repo_id, 1, 3)
    spark.sql(f"ALTER TABLE {table_name(spark, repo_id)} RENAME COLUMN id TO key")

    assert drain(stream(spark, repo_id, **SKIP), tmp_path, column="key") == [[1, 2]]


def test_the_changes_of_another_tool_are_skipped_and_its_appends_are_not(spark, hub, repo_id, path, tmp_path):
    def put(name, *ids, delete=()):
        files = {f"train-{name}.parquet": parquet_bytes({"id": list(ids)})}
        store = hub.put_bucket_files if path.startswith("buckets/") else hub.put_files
        store(repo_id, files, delete=[f"train-{each}.parquet" for each in delete])

    put("a", 1, 2)
    given(spark, path, tmp_path)
    put("b", 3)
    put("a", 1)
    put("c", 4)
    assert given(spark, path, tmp_path, **SKIP) == [3, 4]
    put("all", 1, 3, 4, delete="abc")
    if path.startswith("buckets/"):
        assert "new rows or rewritten ones" in failure(lambda: given(spark, path, tmp_path, **SKIP))
    assert given(spark, path, tmp_path, **SKIP, failOnDataLoss=False) == []


def test_a_restore_repeats_no_rows(spark, hub, repo_id, tmp_path):
    append(spark, repo_id, 0, 2, files=2)
    given(spark, repo_id, tmp_path)
    before = hub.head(repo_id)
    delete(spark, repo_id, "id = 1")
    restore(repo_id, before)
    append(spark, repo_id, 2, 3)

    assert given(spark, repo_id, tmp_path, **SKIP) == [2]


@pytest.mark.parametrize("options", [{}, SKIP], ids=["compacted", "edited"])
def test_a_squashed_history_is_not_needed(spark, api, repo_id, tmp_path, options):
    append(spark, repo_id, 0, 3)
    given(spark, repo_id, tmp_path)
    append(spark, repo_id, 3, 4)
    compact(repo_id)
    if options:
        delete(spark, repo_id, "id = 1")
    append(spark, repo_id, 4, 5)
    api.super_squash_history(repo_id, repo_type="dataset")

    assert given(spark, repo_id, tmp_path, **options) == [3, 4]
