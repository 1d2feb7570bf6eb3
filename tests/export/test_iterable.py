import datetime as dt
import gc
import itertools
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import datasets
import pytest
from datasets.distributed import split_dataset_by_node
from pyspark import SparkFiles

from spark_huggingface import to_iterable_dataset


def ids(rows):
    return [int(row["id"]) for row in rows]


def spooled():
    return list(Path(SparkFiles.getRootDirectory()).glob("huggingface-*"))


@pytest.fixture
def numbers(spark):
    return to_iterable_dataset(spark.range(0, 120, 1, 4))


@pytest.mark.core
def test_rows_come_in_order_as_dicts_with_zoned_timestamps(spark):
    df = spark.range(0, 10, 1, 3).selectExpr("id part_id", "struct(id, TIMESTAMP'2024-01-01 12:00:00+02:00' at) s")
    at = dt.datetime(2024, 1, 1, 10, tzinfo=dt.timezone.utc)
    dataset = to_iterable_dataset(df, split="test")
    assert list(dataset) == [{"part_id": n, "s": {"id": n, "at": at}} for n in range(10)]
    assert (dataset.num_shards, dataset.split) == (3, "test")


def test_nothing_is_computed_up_front_and_then_only_two_shards_ahead(spark, jobs_of):
    dataset, jobs = jobs_of(lambda: to_iterable_dataset(spark.range(0, 10**9, 1, 10**4)))
    assert (jobs, dataset.features) == (0, {"id": datasets.Value("int64")})
    first, jobs = jobs_of(lambda: ids(dataset.take(2)))
    assert first == [0, 1]
    # The shards ahead start in the background, so the reader may be done before they do.
    assert 1 <= jobs <= 3
    assert jobs_of(lambda: to_iterable_dataset(spark.range(9).groupBy("id").count()))[1] == 0


def test_an_abandoned_iterator_frees_its_files(numbers):
    rows = iter(numbers)
    next(rows)
    assert spooled()
    del rows
    gc.collect()
    deadline = time.monotonic() + 60
    while spooled() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert spooled() == []


def test_empty_frames_and_partitions_give_no_rows(spark):
    assert list(to_iterable_dataset(spark.range(0)).shuffle()) == []
    assert ids(to_iterable_dataset(spark.range(0, 8, 1, 4).filter("id IN (2, 7)"))) == [2, 7]


def test_a_failure_in_spark_reaches_the_reader_after_the_rows_before_it(spark):
    rows = iter(to_iterable_dataset(spark.range(0, 2, 1, 2).selectExpr("IF(id = 1, raise_error('broken'), id) id")))
    assert next(rows) == {"id": 0}
    with pytest.raises(Exception, match="broken"):
        next(rows)


def test_shuffle_is_seeded_and_changes_with_the_epoch(numbers):
    shuffled = numbers.shuffle(seed=1, buffer_size=8)
    first = ids(shuffled)
    assert first == ids(shuffled) != sorted(first) == list(range(120))
    shuffled.set_epoch(1)
    second = ids(shuffled)
    assert first != second != sorted(second) == list(range(120))


@pytest.mark.parametrize("nodes", [2, 3])
def test_nodes_share_out_the_rows(numbers, nodes):
    parts = [ids(split_dataset_by_node(numbers, rank, nodes)) for rank in range(nodes)]
    assert sorted(itertools.chain(*parts)) == list(range(120))
    assert {len(part) for part in parts} == {120 // nodes}


def test_maps_formats_and_batches_work(numbers):
    assert ids(numbers.map(lambda row: {"id": -row["id"]}).filter(lambda row: row["id"] > -3)) == [0, -1, -2]
    assert [batch["id"].shape for batch in numbers.with_format("numpy").iter(50)] == [(50,), (50,), (20,)]
    assert ids(datasets.concatenate_datasets([numbers, numbers])) == list(range(120)) * 2


@pytest.mark.parametrize(
    ("kind", "taken"), [(None, 1), (None, 30), (None, 47), (None, 120), ("numpy", 30), ("numpy", 47)]
)
def test_a_state_resumes_a_new_dataset_at_the_next_row(spark, kind, taken):
    first, second = (to_iterable_dataset(spark.range(0, 120, 1, 4)).with_format(kind) for _ in range(2))
    head = ids(itertools.islice(first, taken))
    second.load_state_dict(first.state_dict())
    assert head + ids(second) == list(range(120))


def test_a_state_resumes_within_a_shard_of_several_files_without_computing_earlier_shards(spark, jobs_of):
    dataset = to_iterable_dataset(spark.range(0, 400, 1, 2).selectExpr("id", "repeat('x', 100000) padding"))
    head = ids(itertools.islice(dataset, 350))
    dataset.load_state_dict(dataset.state_dict())
    assert jobs_of(lambda: head + ids(dataset)) == (list(range(400)), 1)


def test_a_state_of_other_partitions_is_refused(spark, numbers):
    next(iter(numbers))
    other = to_iterable_dataset(spark.range(0, 120, 1, 3))
    other.load_state_dict(numbers.state_dict())
    with pytest.raises(ValueError, match=r"4 partitions.*but this one has 3 partitions"):
        list(other)


# Spark's threads are of no use to a forked child, and it does not touch them.
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_other_processes_read_their_shards_without_a_spark_session(spark, start):
    dataset = to_iterable_dataset(spark.range(120).repartition(4))
    broken = to_iterable_dataset(spark.range(1).selectExpr("raise_error('broken') x"))
    with ProcessPoolExecutor(1, multiprocessing.get_context(start)) as pool:
        parts = [ids(part) for part in pool.map(list, [dataset.shard(2, index) for index in range(2)])]
        with pytest.raises(RuntimeError, match="broken"):
            pool.submit(list, broken).result()
    assert all(parts)
    assert sorted(itertools.chain(*parts)) == list(range(120))


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_data_loader_with_workers_gives_each_row_once(spark, start):
    loading = pytest.importorskip("torch.utils.data")
    dataset = to_iterable_dataset(spark.range(1000).repartition(5))
    for rows in (dataset, dataset.shuffle(seed=0).with_format("torch")):
        loader = loading.DataLoader(rows, batch_size=64, num_workers=2, multiprocessing_context=start)
        assert sorted(number for batch in loader for number in batch["id"].tolist()) == list(range(1000))


def test_the_sessions_sql_settings_reach_the_tasks(spark, setting):
    twice = spark.range(2).selectExpr("map_from_arrays(array(id, id), array(1, 2))[id] AS id")
    with setting("spark.sql.mapKeyDedupPolicy", "LAST_WIN"):
        assert ids(to_iterable_dataset(twice)) == [2, 2]
