import json
import time

import pytest

from localhub.network.messages import json_response
from support.parquet import parquet_bytes
from support.streams import drain, forget_last_batch, start, stream
from support.writing import numbers, save


def files(*ids, name="{}"):
    return {f"data/train-{name.format(id)}.parquet": parquet_bytes({"id": [id]}) for id in ids}


class Place:
    def __init__(self, path, put):
        self.path, self.put = path, put


@pytest.fixture(params=["repo", "bucket"])
def place(request, hub, repo_id):
    if request.param == "repo":
        return Place(repo_id, lambda added, delete=(): hub.put_files(repo_id, added, delete=delete))
    return Place(f"buckets/{repo_id}", lambda added, delete=(): hub.put_bucket_files(repo_id, added, delete=delete))


@pytest.fixture(autouse=True)
def _stop_streams(spark):
    yield
    for query in spark.streams.active:
        query.stop()


@pytest.mark.core
def test_a_stream_gives_the_files_there_are_then_new_ones_and_an_idle_poll_is_one_request(spark, hub, place, tmp_path):
    place.put(files(2, 3))
    batches = []
    query = start(stream(spark, place.path), tmp_path, batches)
    query.processAllAvailable()
    place.put(files(1) | {"data/test-0.parquet": parquet_bytes({"id": [9]})})
    query.processAllAvailable()
    place.put({"README.md": "Hello"})
    query.processAllAvailable()
    assert batches == [[2, 3], [1]]

    hub.traffic.clear()
    query.processAllAvailable()
    query.processAllAvailable()
    assert len({(each.route, each.url) for each in hub.traffic.log}) == 1


def test_a_branch_that_briefly_answers_with_its_old_commit_repeats_nothing(spark, hub, repo_id, tmp_path):
    old = hub.put_files(repo_id, files(1))
    batches = []
    query = start(stream(spark, repo_id, ignoreDeletes=True), tmp_path, batches)
    query.processAllAvailable()
    hub.put_files(repo_id, files(2))
    query.processAllAvailable()
    stale = hub.faults.answer("info", json_response({"id": repo_id, "sha": old}))
    for _ in range(3):
        query.processAllAvailable()
    assert (stale.hits, batches) == (1, [[1], [2]])


def test_idle_polls_keep_their_distance_under_the_default_trigger(spark, hub, repo_id, tmp_path):
    hub.put_files(repo_id, files(1))
    query = start(stream(spark, repo_id, minPollIntervalMs=60_000), tmp_path, [])
    query.processAllAvailable()
    hub.traffic.clear()
    time.sleep(0.3)
    query.stop()
    assert hub.traffic.requests() == 0
    assert query.exception() is None


def test_a_bucket_of_many_pages_is_not_listed_while_it_is_unchanged(spark, hub, bucket_id, tmp_path):
    hub.put_bucket_files(bucket_id, files(1) | {f"notes/{index}.md": "note" for index in range(1200)})
    batches = []
    query = start(stream(spark, f"buckets/{bucket_id}"), tmp_path, batches)
    query.processAllAvailable()
    hub.traffic.clear()
    query.processAllAvailable()
    assert set(hub.traffic.by_route()) == {"bucket_info"}
    hub.put_bucket_files(bucket_id, files(2))
    query.processAllAvailable()
    assert batches == [[1], [2]]


@pytest.mark.core
def test_a_replayed_batch_is_the_same_whatever_came_since(spark, place, tmp_path):
    place.put(files(3))
    loaded_early = stream(spark, place.path)
    place.put(files(4, 5))
    assert drain(stream(spark, place.path, maxFilesPerTrigger=2), tmp_path) == [[3, 4], [5]]
    forget_last_batch(tmp_path)
    place.put(files(1, 6))
    assert drain(loaded_early, tmp_path) == [[5], [1, 6]]


def test_a_restart_in_the_middle_of_a_listing_loses_and_repeats_nothing(spark, place, tmp_path):
    place.put(files(2, 3, 4))
    seen = []

    def fail_second(batch, number):
        if number == 1:
            raise ValueError("boom")
        seen.extend(row.id for row in batch.collect())

    writer = stream(spark, place.path, maxFilesPerTrigger=1).writeStream.option("checkpointLocation", str(tmp_path))
    with pytest.raises(Exception, match="boom"):
        writer.foreachBatch(fail_second).start().awaitTermination()
    place.put(files(1))
    assert (seen, drain(stream(spark, place.path), tmp_path)) == ([2], [[3], [1, 4]])


def test_available_now_ends_with_what_there_was(spark, hub, repo_id, tmp_path):
    hub.put_files(repo_id, files(1, 2))
    frame = stream(spark, repo_id, maxFilesPerTrigger=1)
    hub.faults.before("resolve", lambda request: hub.put_files(repo_id, files(3)))
    assert drain(frame, tmp_path) == [[1], [2]]
    assert drain(frame, tmp_path) == [[3]]


def test_a_repo_replays_from_the_batchs_own_commit(spark, hub, repo_id, tmp_path):
    hub.put_files(repo_id, files(1))
    drain(stream(spark, repo_id), tmp_path)
    forget_last_batch(tmp_path)
    hub.put_files(repo_id, files(2, name="1"))
    assert drain(stream(spark, repo_id, ignoreChanges=True), tmp_path) == [[1], [2]]


def test_a_bucket_file_that_is_gone_before_its_replay_is_reported(spark, hub, bucket_id, tmp_path):
    path = f"buckets/{bucket_id}"
    hub.put_bucket_files(bucket_id, files(1, 2))
    drain(stream(spark, path), tmp_path)
    forget_last_batch(tmp_path)
    hub.put_bucket_files(bucket_id, {}, delete=files(1))
    with pytest.raises(Exception, match=r"train-1.parquet' .* was deleted before its batch was done"):
        drain(stream(spark, path), tmp_path)
    assert drain(stream(spark, path, ignoreDeletes=True), tmp_path) == [[2]]


def test_deleted_and_rewritten_files_stop_the_stream_unless_the_user_goes_on(spark, place, tmp_path):
    place.put(files(1, 2))
    drain(stream(spark, place.path), tmp_path)
    place.put({}, delete=files(1))
    with pytest.raises(Exception, match=r"'data/train-1.parquet' of .* was deleted.*ignoreDeletes=true"):
        drain(stream(spark, place.path), tmp_path)
    assert drain(stream(spark, place.path, ignoreDeletes=True), tmp_path) == []
    place.put(files(4, name="2"))
    with pytest.raises(Exception, match=r"'data/train-2.parquet' of .* was rewritten.*ignoreChanges=true"):
        drain(stream(spark, place.path, ignoreDeletes=True), tmp_path)
    assert drain(stream(spark, place.path, ignoreChanges=True), tmp_path) == [[4]]


def test_a_renamed_file_is_not_read_again_but_a_copy_is(spark, hub, repo_id, tmp_path):
    hub.put_files(repo_id, files(1, name="00000-of-00001"))
    drain(stream(spark, repo_id), tmp_path)
    renamed = files(1, name="00000-of-00003") | files(2, name="00001-of-00003") | files(1, name="00002-of-00003")
    hub.put_files(repo_id, renamed, delete=files(1, name="00000-of-00001"))
    assert drain(stream(spark, repo_id), tmp_path) == [[2, 1]]


def test_a_table_streams_from_empty_into_another_dataset(spark, sql, repo_id, new_id, table, tmp_path):
    copy = new_id()
    sql(f"CREATE TABLE {table} (id BIGINT)")
    source = spark.readStream.option("minPollIntervalMs", 20).table(table)
    query = source.writeStream.format("huggingface").option("checkpointLocation", str(tmp_path)).start(copy)
    query.processAllAvailable()
    save(numbers(spark, 0, 2), repo_id, "append")
    query.processAllAvailable()
    assert sql(f"SELECT * FROM hf.`{copy}`") == [(0,), (1,)]


def test_columns_and_filters_apply_to_later_files_too(spark, hub, repo_id, tmp_path):
    hub.put_files(repo_id, {"data/train-1.parquet": parquet_bytes({"keep": [1, 0], "id": [1, 2]})})
    frame = stream(spark, repo_id, columns="id", filters="[('keep', '=', 1)]")
    hub.put_files(repo_id, {"data/train-2.parquet": parquet_bytes({"id": [3, 4], "keep": [0, 1]})})
    assert (frame.columns, drain(frame, tmp_path)) == (["id"], [[1, 4]])


@pytest.mark.parametrize(
    ("suffix", "first", "later"),
    [
        ("parquet", parquet_bytes({"id": [1]}), parquet_bytes({"id": [2], "more": [3]})),
        ("jsonl", '{"id": 1}', '{"id": 2, "more": 3}'),
        ("csv", "id\n1", "id,more\n2,3"),
    ],
    ids=["parquet", "jsonl", "csv"],
)
def test_a_new_column_is_not_dropped_unless_the_user_chose_the_schema(
    spark, hub, repo_id, tmp_path, suffix, first, later
):
    hub.put_files(repo_id, {f"data/train-1.{suffix}": first})
    inferred, chosen = stream(spark, repo_id), spark.readStream.format("huggingface").schema("id long").load(repo_id)
    hub.put_files(repo_id, {f"data/train-2.{suffix}": later})
    with pytest.raises(Exception, match=r"'more'.*mergeSchema"):
        drain(inferred, tmp_path / "a")
    assert drain(chosen, tmp_path / "b") == [[1, 2]]


def test_a_stream_knows_where_its_rows_come_from(spark, hub, repo_id, tmp_path):
    hub.put_files(repo_id, files(1))
    frame = stream(spark, repo_id)
    assert drain(frame.selectExpr("input_file_name() AS id"), tmp_path / "a") == [["data/train-1.parquet"]]
    if spark.version >= "4":
        origin = frame.selectExpr("concat_ws(' ', id, _metadata.revision, _metadata.row_index) AS id")
        assert drain(origin, tmp_path / "b") == [[f"1 {hub.head(repo_id)} 0"]]


def test_a_stream_without_metadata_reads_columnar_batches(spark, hub, repo_id, tmp_path):
    hub.put_files(repo_id, files(1))
    query = stream(spark, repo_id).writeStream.format("noop").option("checkpointLocation", str(tmp_path)).start()
    query.processAllAvailable()
    assert "ColumnarToRow" in query._jsq.explainInternal(False)


def test_a_slice_is_refused(spark, hub, repo_id, tmp_path):
    hub.put_files(repo_id, files(1))
    with pytest.raises(Exception, match="reads whole splits"):
        drain(stream(spark, repo_id, split="train[:1]"), tmp_path)


def test_a_checkpoint_of_a_later_version_or_without_its_listing_is_refused(spark, hub, repo_id, tmp_path):
    hub.put_files(repo_id, files(1))
    drain(stream(spark, repo_id), tmp_path)
    [listing] = (tmp_path / "sources" / "0").glob("*.json")
    listing.write_text("{}")
    with pytest.raises(Exception, match="is missing or damaged"):
        drain(stream(spark, repo_id), tmp_path)

    *header, offset = (tmp_path / "offsets" / "0").read_text().splitlines()
    (tmp_path / "offsets" / "0").write_text("\n".join([*header, json.dumps(json.loads(offset) | {"version": 2})]))
    (tmp_path / "offsets" / ".0.crc").unlink()
    with pytest.raises(Exception, match=r"has version 2.*Upgrade"):
        drain(stream(spark, repo_id), tmp_path)


def test_files_are_not_read_again_after_a_card_has_hidden_them_for_a_while(spark, hub, repo_id, tmp_path):
    hub.put_files(repo_id, files(1))
    batches = []
    query = start(stream(spark, repo_id, ignoreDeletes=True), tmp_path, batches)
    query.processAllAvailable()
    hub.put_files(repo_id, {"README.md": "---\nconfigs:\n- config_name: default\n  data_files: typo/*\n---\n"})
    query.processAllAvailable()
    hub.put_files(repo_id, files(2), delete=["README.md"])
    query.processAllAvailable()
    assert batches == [[1], [2]]


def test_a_name_may_be_used_again_after_the_split_was_emptied(spark, hub, repo_id, tmp_path):
    hub.put_files(repo_id, files(1))
    batches = []
    query = start(stream(spark, repo_id, ignoreDeletes=True), tmp_path, batches)
    query.processAllAvailable()
    hub.put_files(repo_id, {}, delete=files(1))
    query.processAllAvailable()
    hub.put_files(repo_id, files(2, name="1"))
    query.processAllAvailable()
    assert batches == [[1], [2]]
