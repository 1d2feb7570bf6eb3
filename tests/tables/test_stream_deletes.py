"""`ignoreDeletes` passes only pure deletes, and the advice of a stream's errors is safe to follow."""

import pytest

from support.parquet import parquet_bytes
from support.streams import drain, stream
from support.writing import numbers, save


def file(name, *values):
    return {f"data/train-{name}.parquet": parquet_bytes({"id": list(values)})}


def test_a_compaction_stops_the_stream_even_with_ignore_deletes(spark, hub, repo_id, tmp_path):
    hub.put_files(repo_id, file("a", 1) | file("b", 2))
    drain(stream(spark, repo_id), tmp_path / "old")
    hub.put_files(repo_id, file("all", 1, 2), delete=file("a") | file("b"))
    hub.put_files(repo_id, file("c", 3))

    for options in ({}, {"ignoreDeletes": True}):
        with pytest.raises(Exception, match="may hold its rows") as refusal:
            drain(stream(spark, repo_id, **options), tmp_path / "old")
        assert "ignoreDeletes=true" not in str(refusal.value)
    assert drain(stream(spark, repo_id), tmp_path / "new") == [[1, 2, 3]]


def test_a_delete_and_an_append_in_commits_of_their_own_are_passed(spark, hub, repo_id, tmp_path):
    hub.put_files(repo_id, file("a", 1) | file("b", 2))
    drain(stream(spark, repo_id), tmp_path)
    hub.put_files(repo_id, {}, delete=file("a"))
    hub.put_files(repo_id, file("c", 3))

    with pytest.raises(Exception, match="ignoreDeletes=true"):
        drain(stream(spark, repo_id), tmp_path)
    assert drain(stream(spark, repo_id, ignoreDeletes=True), tmp_path) == [[3]]


def test_in_a_bucket_an_append_is_passed_and_an_overwrite_is_not(spark, hub, bucket_id, tmp_path):
    path = f"buckets/{bucket_id}"
    save(numbers(spark, 0, 2, tasks=2), path)
    drain(stream(spark, path), tmp_path)
    hub.put_bucket_files(bucket_id, {}, delete=hub.list_bucket_files(bucket_id)[-1:])
    save(numbers(spark, 2, 3), path, "append")
    assert drain(stream(spark, path, ignoreDeletes=True), tmp_path) == [[2]]

    save(numbers(spark, 0, 3), path, "overwrite")
    with pytest.raises(Exception, match="may hold its rows"):
        drain(stream(spark, path, ignoreDeletes=True), tmp_path)
