"""Compaction joins small neighbours, and changes no row."""

import pytest

from spark_huggingface import compact, features
from support.official import load
from support.parquet import parquet_bytes
from support.reading import column, failure, read
from support.writing import card, data_files, ids, numbers, save, uploads


def files_of(spark, path, **options):
    return read(spark, path, **options).selectExpr("input_file_name()").distinct().count()


def test_small_files_are_joined_in_order_and_a_second_compaction_does_nothing(spark, hub, path):
    labelled = '{"id": {"_type": "ClassLabel", "names": ["a", "b", "c", "d", "e", "f", "g"]}}'
    save(numbers(spark, 3, 7, tasks=4), path, features=labelled)
    save(numbers(spark, 0, 3, tasks=3), path, "append")
    before = features(read(spark, path))

    compact(path)
    hub.traffic.clear()
    compact(path)

    assert uploads(hub) + hub.traffic.requests("commit", "bucket_batch") == 0
    assert (column(read(spark, path)), files_of(spark, path)) == ([3, 4, 5, 6, 0, 1, 2], 1)
    assert features(read(spark, path)) == before


def test_all_splits_of_a_config_are_compacted_in_one_commit_unless_one_is_named(spark, hub, repo_id):
    for config, split in [("a", "train"), ("a", "test"), ("b", "train"), ("b", "test")]:
        save(numbers(spark, 0, 4, tasks=2), repo_id, config=config, split=split)
    commits = len(hub.commits(repo_id))

    compact(repo_id, config="b", split="test")
    assert len(data_files(hub, repo_id)) == 7
    compact(repo_id)

    assert (len(data_files(hub, repo_id)), len(hub.commits(repo_id)) - commits) == (4, 3)
    assert [split["num_examples"] for info in card(hub, repo_id)["dataset_info"] for split in info["splits"]] == [4] * 4
    assert ids(repo_id, "a", split="test") == [0, 1, 2, 3]
    assert "Compact on config 'a'" in [commit.title for commit in hub.commits(repo_id)]


def test_a_large_file_stays_and_parts_its_neighbours(spark, hub, repo_id, noise):
    def shard(id, size):
        return {f"data/train-{id}.parquet": parquet_bytes({"id": [id], "blob": [noise(size)]})}

    large = shard(2, 60_000)
    hub.put_files(repo_id, shard(0, 9) | shard(1, 9) | large | shard(3, 9) | shard(4, 9))

    compact(repo_id, max_bytes_per_file=100_000)

    assert [hub.read_file(repo_id, name) for name in large] == list(large.values())
    assert (len(data_files(hub, repo_id)), list(load(repo_id)["id"])) == (3, [0, 1, 2, 3, 4])


def test_files_that_shrink_as_they_are_joined_leave_nothing_for_a_second_compaction(spark, hub, repo_id):
    shards = {f"data/train-{id}.parquet": parquet_bytes({"id": [id]}) for id in range(8)}
    hub.put_files(repo_id, shards)
    limit = 4 * max(map(len, shards.values()))

    compact(repo_id, max_bytes_per_file=limit)
    head = hub.head(repo_id)
    compact(repo_id, max_bytes_per_file=limit)

    assert (hub.head(repo_id), column(read(spark, repo_id))) == (head, list(range(8)))
    assert len(data_files(hub, repo_id)) <= 2


def test_files_are_joined_only_within_a_partition_or_folder(spark, hub, new_id):
    ours, theirs = new_id(), new_id()
    save(numbers(spark, 0, 8, tasks=2).selectExpr("id", "id % 2 AS odd"), ours, partition_by=["odd"])
    hub.put_files(theirs, {f"odd={id % 2}/{id}.parquet": parquet_bytes({"id": [id]}) for id in range(4)})

    compact(ours)
    compact(theirs)

    assert (len(data_files(hub, ours)), column(read(spark, ours))) == (2, [0, 2, 4, 6, 1, 3, 5, 7])
    assert column(read(spark, theirs, hive_partitioning=True).filter("odd = 1")) == [1, 3]
    assert len(data_files(hub, theirs)) == 2


def test_an_append_during_a_compaction_is_kept_and_stays_last(spark, hub, path):
    save(numbers(spark, 0, 3, tasks=3), path)
    appended = hub.faults.before("cas", lambda _: save(numbers(spark, 3, 4), path, "append"))

    compact(path)

    assert (appended.hits, column(read(spark, path)), files_of(spark, path)) == (1, [0, 1, 2, 3], 2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({}, "Parquet"), ({"split": "nowhere"}, "HF_SPLIT_NOT_FOUND"), ({"target_size": 1}, "max_bytes_per_file")],
)
def test_what_cannot_be_compacted_is_refused(spark, hub, repo_id, options, cause):
    head = hub.put_files(repo_id, {"a.csv": "id\n1\n", "b.csv": "id\n2\n"})

    assert cause in failure(lambda: compact(repo_id, **options))
    assert hub.head(repo_id) == head


def test_a_config_whose_card_hides_rows_is_left_alone(spark, hub, repo_id):
    configs = "- {config_name: a, data_files: a/*, columns: [id]}\n- {config_name: b, data_files: b/*}\n"
    files = {f"{config}/{n}.parquet": parquet_bytes({"id": [n]}) for config in "ab" for n in (0, 1)}
    hub.put_files(repo_id, {**files, "README.md": f"---\nconfigs:\n{configs}---\n"})

    compact(repo_id, spark)

    assert [files_of(spark, repo_id, config=config) for config in "ab"] == [2, 1]
