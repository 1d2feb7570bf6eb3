"""A bucket's writes are whole or absent: under crashes, with other writers, and while its listing lags."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from support.reading import column, failure, read
from support.streams import drain, stream
from support.writing import bucket_ids, ids, numbers, save, table_name


@pytest.fixture
def out(bucket_id):
    return f"buckets/{bucket_id}/out"


@pytest.fixture
def lagging(hub):
    hub.settings.bucket_listing_lag_seconds = 600


def seen(spark, path, **options):
    return sorted(column(read(spark, path, **options)))


def caught_up(hub, bucket_id):
    hub.bucket(bucket_id).catch_up()


def crash_within_batch(hub, number):
    """That batch loses its first operation, and no later one is taken."""
    hub.faults.clear()
    hub.faults.partial_batch(failing=1, skip=number)
    hub.faults.status("bucket_batch", 403, "The driver is gone", skip=number, times=None)


def test_writes_follow_each_other_while_the_listing_shows_none(spark, hub, bucket_id, out, lagging):
    save(numbers(spark, 0, 2, tasks=2), out)
    assert "already holds data" in failure(lambda: save(numbers(spark, 0, 1), out))
    save(numbers(spark, 2, 3), out, "append", write_id="once")
    save(numbers(spark, 2, 3), out, "append", write_id="once")
    assert seen(spark, out) == seen(spark, f"{out}/data/*.parquet") == [0, 1, 2]

    caught_up(hub, bucket_id)
    save(numbers(spark, 3, 4), out, "append")
    save(read(spark, out).filter("id > 1"), out, "overwrite")
    assert seen(spark, out) == bucket_ids(hub, bucket_id) == [2, 3]


def test_writes_are_exact_although_look_ups_lag_too(spark, hub, bucket_id, out):
    hub.settings.bucket_listing_lag_seconds = hub.settings.bucket_look_up_lag_seconds = 0.7
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda number: save(numbers(spark, number, number + 1), out, "append"), range(2)))
    assert seen(spark, out) == [0, 1]
    save(read(spark, out).selectExpr("id + 10 AS id"), out, "overwrite")
    save(numbers(spark, 12, 13), out, "append")
    assert seen(spark, out) == sorted(bucket_ids(hub, bucket_id)) == [10, 11, 12]


@pytest.mark.parametrize("step", range(3), ids=["claiming", "adding", "committing"])
def test_the_advice_after_a_failed_append_gives_its_rows_once(spark, hub, bucket_id, out, hasty, step):
    """The step is carried out, but the Hub refuses it and all that follows."""

    def append():
        save(numbers(spark, 1, 3, tasks=2), out, "append")

    save(numbers(spark, 0, 1), out)
    hub.faults.status("bucket_batch", 403, "The driver is gone", skip=step, applied=True)
    hub.faults.status("bucket_batch", 403, "The driver is gone", skip=step, times=None)
    message = failure(append)
    hub.faults.clear()
    assert ("first load the dataset" in message) == (step == 2)
    assert sorted(column(spark.table(table_name(spark, out)))) == ([0, 1, 2] if step == 2 else [0])
    if step < 2:
        append()
    assert seen(spark, out) == ids(out) == [0, 1, 2]


def test_a_stale_rewrite_is_refused_although_the_listing_hides_the_append(spark, out, lagging):
    save(numbers(spark, 0, 2), out, data_dir="stage")
    loaded = read(spark, out, data_dir="stage")
    save(numbers(spark, 2, 3), out, "append", data_dir="stage")
    failure(lambda: save(loaded.filter("id > 0"), f"{out}/stage", "overwrite"))
    assert seen(spark, out, data_dir="stage") == [0, 1, 2]


@pytest.mark.parametrize("step", range(4))
def test_a_rewrite_in_place_is_whole_or_absent_and_its_rerun_is_exact(spark, hub, bucket_id, out, lagging, step):
    def rewrite():
        rows = read(spark, out).selectExpr("id + 10 AS id", "id % 2 AS odd")
        save(rows, out, "overwrite", partition_by=["odd"], write_id="shift")

    save(numbers(spark, 0, 4, tasks=2), out)
    crash_within_batch(hub, step)
    failure(rewrite)
    caught_up(hub, bucket_id)
    assert seen(spark, out) == ([0, 1, 2, 3] if step < 2 else [10, 11, 12, 13])

    hub.faults.clear()
    rewrite()
    assert seen(spark, out) == [10, 11, 12, 13]
    caught_up(hub, bucket_id)
    assert sorted(ids(out)) == sorted(bucket_ids(hub, bucket_id)) == [10, 11, 12, 13]


def test_a_stream_skips_half_an_append_whose_rerun_may_differ(spark, hub, bucket_id, out, tmp_path):
    save(numbers(spark, 0, 1), out)
    crash_within_batch(hub, 1)
    failure(lambda: save(numbers(spark, 1, 4, tasks=3), out, "append"))
    assert bucket_ids(hub, bucket_id) == [0, 2, 3]
    assert drain(stream(spark, out), tmp_path) == [[0]]

    crash_within_batch(hub, 3)
    save(numbers(spark, 1, 4, tasks=2), out, "append", write_id="rerun")
    assert drain(stream(spark, out), tmp_path) == [[1, 2, 3]]

    hub.faults.clear()
    save(numbers(spark, 1, 4, tasks=2), out, "append", write_id="rerun")
    assert ids(out) == [0, 1, 2, 3]


def test_appending_no_rows_deletes_what_an_overwrite_left(spark, hub, bucket_id, out):
    save(numbers(spark, 0, 1), out)
    hub.faults.status("bucket_batch", 403, "No deletes", skip=3, times=None)
    assert "append no rows" in failure(lambda: save(numbers(spark, 1, 2), out, "overwrite"))
    assert seen(spark, out) == [1]

    hub.faults.clear()
    save(numbers(spark, 0, 0), out, "append")
    assert bucket_ids(hub, bucket_id) == [1]


def test_a_bucket_that_another_writer_has_just_created_is_written(spark, hub, bucket_id, out):
    hub.create_bucket(bucket_id, private=True)
    hub.faults.status("xet_token", 404, "Repository not found", code="RepoNotFound")
    save(numbers(spark, 0, 1), out)

    assert seen(spark, out) == [0]


def test_each_of_eight_writers_can_read_its_config_once_it_succeeds(spark, hub, bucket_id, out, lagging):
    def write_and_read(number):
        save(numbers(spark, number, number + 1), out, config=f"c{number}")
        return seen(spark, out, config=f"c{number}")

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(write_and_read, range(8))) == [[number] for number in range(8)]
    caught_up(hub, bucket_id)
    assert [ids(out, f"c{number}") for number in range(8)] == [[number] for number in range(8)]


@pytest.mark.parametrize("step", [1, 2], ids=["adding", "committing"])
def test_a_writer_that_is_passed_for_dead_lands_after_the_other(spark, hub, bucket_id, out, step):
    batches = itertools.count()

    def overtake(_):
        if next(batches) == step:
            save(numbers(spark, 2, 3), out, config="fast")

    hub.faults.before("bucket_batch", overtake, times=None)
    save(numbers(spark, 1, 2), out, "append", config="slow")
    assert (ids(out, "slow"), ids(out, "fast")) == ([1], [2])
    assert (seen(spark, out, config="slow"), sorted(bucket_ids(hub, bucket_id))) == ([1], [1, 2])


def test_a_late_commit_deletes_nothing_while_the_writer_that_passed_it_may_undo_it(spark, hub, bucket_id, out):
    save(numbers(spark, 0, 2), out)
    batches, is_adding, has_looked_twice, append = itertools.count(), Event(), Event(), []

    def interleave(_):
        number = next(batches)
        if number == 2:  # The rewrite commits.
            append.append(pool.submit(save, numbers(spark, 5, 6), out, "append"))
            is_adding.wait(60)
            hub.faults.before("bucket_tree", lambda _: has_looked_twice.set(), skip=1)
        elif number == 4:  # The append has passed it, and adds its files.
            is_adding.set()
            has_looked_twice.wait(60)

    hub.faults.before("bucket_batch", interleave, times=None)
    with ThreadPoolExecutor(2) as pool:
        refusal = pool.submit(save, read(spark, out).filter("id > 0"), out, "overwrite").exception()
        append[0].result()
    assert seen(spark, out) == sorted(bucket_ids(hub, bucket_id)) == ([0, 1, 5] if refusal else [1, 5])


def test_a_folder_that_was_just_emptied_takes_a_new_dataset(spark, hub, bucket_id, out, lagging):
    save(numbers(spark, 0, 1), out)
    caught_up(hub, bucket_id)
    hub.put_bucket_files(bucket_id, {}, delete=hub.list_bucket_files(bucket_id))
    save(numbers(spark, 1, 2), out)
    assert seen(spark, out) == bucket_ids(hub, bucket_id) == [1]


def test_files_that_other_tools_delete_or_put_back_count_as_they_are(spark, hub, bucket_id, out):
    save(numbers(spark, 0, 2, tasks=2), out)
    first = next(path for path in hub.list_bucket_files(bucket_id) if path.endswith(".parquet"))
    content = hub.read_bucket_file(bucket_id, first)
    save(numbers(spark, 5, 7, tasks=2), out, "overwrite")
    last = hub.list_bucket_files(bucket_id)[-1]
    hub.put_bucket_files(bucket_id, {first: content}, delete=[last])
    assert seen(spark, out) == [0, 5]

    hub.put_bucket_files(bucket_id, {}, delete=[path for path in hub.list_bucket_files(bucket_id) if "journal" in path])
    save(numbers(spark, 8, 9), out, "append")
    assert seen(spark, out) == [0, 5, 8]


@pytest.mark.parametrize("head, advice", [("[]", "delete the folder"), ('{"version": 2}', "Upgrade")])
def test_a_journal_that_cannot_be_read_is_named_and_can_be_deleted(spark, hub, bucket_id, out, head, advice):
    save(numbers(spark, 0, 1), out)
    hub.put_bucket_files(bucket_id, {"out/.spark-huggingface/journal/head": head})
    assert advice in failure(lambda: read(spark, out))
    hub.put_bucket_files(bucket_id, {}, delete=[path for path in hub.list_bucket_files(bucket_id) if "journal" in path])
    assert seen(spark, out) == [0]


def test_a_journal_that_keeps_changing_stops_a_write_whose_rerun_is_exact(spark, hub, bucket_id, out, hasty):
    save(numbers(spark, 0, 1), out)
    head = "out/.spark-huggingface/journal/head"
    # With other bytes, the record has to be downloaded.
    hub.put_bucket_files(bucket_id, {head: hub.read_bucket_file(bucket_id, head) + b" "})
    hub.faults.status("resolve_bucket_file", 404, "Replaced", path="journal", times=None)
    assert "HF_BUCKET_BUSY" in failure(lambda: save(numbers(spark, 1, 2), out, "append"))
    hub.faults.clear()
    save(numbers(spark, 1, 2), out, "append")
    assert seen(spark, out) == [0, 1]


def test_a_stage_with_a_card_leaves_the_others_alone(spark, hub, bucket_id, out):
    save(numbers(spark, 0, 2), out, data_dir="a")
    save(spark.sql("SELECT 'x' AS text, 'en' AS lang"), out, data_dir="b", split="extra", partition_by=["lang"])
    save(spark.sql("SELECT 1.5D AS score"), out, data_dir="c")
    save(spark.sql("SELECT true AS flag"), out, config="top")

    assert (read(spark, out, data_dir="a").columns, seen(spark, f"{out}/a")) == (["id"], [0, 1])
    assert column(read(spark, out, data_dir="b", split="extra"), "text") == ["x"]
    assert column(read(spark, out, data_dir="c"), "score") == [1.5]
    assert read(spark, out).columns == ["flag"]
