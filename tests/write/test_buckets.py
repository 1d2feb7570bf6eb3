"""Writing to Storage Buckets."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.parquet import parquet_bytes
from support.reading import read
from support.writing import bucket_ids, ids, numbers, save


@pytest.fixture
def out(bucket_id):
    return f"buckets/{bucket_id}/out"


def test_all_modes_work_in_a_new_private_bucket(spark, hub, bucket_id, out):
    save(numbers(spark, 0, 6, tasks=3), f"hf://{out}")
    with pytest.raises(Exception, match="already holds data"):
        save(numbers(spark, 0, 1), out)
    save(numbers(spark, 0, 1), out, "ignore")
    save(numbers(spark, 6, 8), out, "append")
    assert ids(out) == [row.id for row in read(spark, out).collect()] == list(range(8))

    save(numbers(spark, 10, 12), out, "overwrite")
    assert ids(out) == [10, 11]
    assert hub.bucket(bucket_id).private
    assert bucket_ids(hub, bucket_id) == [10, 11]


def test_an_overwrite_leaves_other_folders_and_splits(spark, hub, bucket_id, out):
    root = f"buckets/{bucket_id}"
    save(numbers(spark, 0, 1), out + "2")
    save(numbers(spark, 1, 2), out, split="train_extra")
    save(numbers(spark, 2, 3), out)
    save(numbers(spark, 3, 4), root)

    save(numbers(spark, 4, 5), out, "overwrite")
    save(numbers(spark, 5, 6), root, "overwrite")

    assert (ids(out + "2"), ids(out, split="train_extra"), ids(out), ids(root)) == ([0], [1], [4], [5])


def test_each_data_dir_can_hold_a_table_of_its_own(spark, hub, bucket_id, out):
    hub.put_bucket_files(bucket_id, {"out/README.md": "# Tables"})
    save(numbers(spark, 0, 1), out, data_dir="numbers", write_id="job")
    save(spark.sql("select 'a' as text"), out, data_dir="texts", write_id="job")
    save(numbers(spark, 1, 2), out, "append", data_dir="numbers")
    assert ids(out, data_dir="numbers") == [0, 1]
    assert [row.text for row in read(spark, out, data_dir="texts").collect()] == ["a"]


def test_a_card_is_written_where_names_alone_would_not_do(spark, hub, bucket_id, out):
    hub.put_bucket_files(bucket_id, {"out/part-0.parquet": parquet_bytes({"id": [1]})})
    save(numbers(spark, 2, 3), out, "append")
    save(numbers(spark, 7, 8), out, config="other")
    assert (ids(out), ids(out, "other")) == ([1, 2], [7])


def test_concurrent_appends_and_new_configs_all_land(spark, out):
    save(numbers(spark, 0, 1), out, config="a")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda config: save(numbers(spark, 1, 3, 2), out, "append", config=config), "aabc"))
    assert (sorted(ids(out, "a")), ids(out, "b"), ids(out, "c")) == ([0, 1, 1, 2, 2], [1, 2], [1, 2])


def test_adds_that_fail_under_a_200_are_sent_again(spark, hub, bucket_id, out):
    hub.faults.partial_batch(failing=2, times=2, skip=1)
    save(numbers(spark, 0, 4, tasks=4), out)
    assert bucket_ids(hub, bucket_id) == [0, 1, 2, 3]


def test_nothing_is_deleted_until_every_add_is_confirmed(spark, hub, bucket_id, out):
    save(numbers(spark, 0, 2, tasks=2), out)
    hub.faults.partial_batch(failing=1, skip=1)
    hub.faults.status("bucket_batch", 403, "Not now", skip=1)
    with pytest.raises(Exception, match="add files to bucket"):
        save(numbers(spark, 5, 8, tasks=3), out, "overwrite")
    assert bucket_ids(hub, bucket_id) == [0, 1]


def test_options_of_repos_are_refused(spark, out):
    with pytest.raises(Exception, match="no branches"):
        save(numbers(spark, 0, 1), out, revision="main")
