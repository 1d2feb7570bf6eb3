"""Commits under faults and other writers."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.parquet import parquet_bytes
from support.reading import read
from support.writing import bucket_ids, data_files, ids, numbers, repo_ids, save


@pytest.fixture
def started(spark, hub, repo_id):
    save(numbers(spark, 0, 3), repo_id)
    hub.traffic.clear()
    return repo_id


def states(hub, repo_id):
    """The rows at each commit of the branch, oldest first."""
    return [repo_ids(hub, repo_id, commit.id) for commit in reversed(hub.commits(repo_id))]


def test_a_failed_job_changes_nothing(spark, hub, started):
    head = hub.head(started)
    failing = numbers(spark, 0, 8, tasks=4).selectExpr("if(id = 7, raise_error('bad row'), id) as id")
    with pytest.raises(Exception, match="bad row"):
        save(failing, started, "overwrite", revision="new")
    assert list(hub.repo(started).refs) == ["refs/heads/main"]
    assert hub.head(started) == head


def test_concurrent_appends_all_land(spark, started):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda start: save(numbers(spark, start, start + 4, 2), started, "append"), [3, 7, 11, 11]))
    assert sorted(ids(started)) == sorted([*range(15), *range(11, 15)])


def test_refused_commits_are_retried_without_uploading_again(spark, hub, started):
    hub.faults.status("commit", 409)
    hub.faults.status("commit", 412)
    save(numbers(spark, 3, 5), started, "append")
    assert [request.status for request in hub.traffic.select("commit")] == [409, 412, 200]
    assert repo_ids(hub, started) == list(range(5))
    assert hub.traffic.requests("shard") == 1


@pytest.mark.parametrize("fault", ["500", "drop", "not applied"])
def test_a_commit_whose_answer_is_lost_is_not_repeated(spark, hub, started, fault):
    if fault == "drop":
        hub.faults.drop("commit", applied=True)
    else:
        hub.faults.status("commit", 500, applied=fault == "500")
    save(numbers(spark, 3, 5), started, "append")
    assert states(hub, started) == [[], [0, 1, 2], [0, 1, 2, 3, 4]]


def test_a_hub_that_never_answers_a_commit_is_reported_as_unclear(spark, hub, started, hasty):
    hub.faults.status("commit", 502, times=None)
    with pytest.raises(Exception, match=r"502.*write_id"):
        save(numbers(spark, 3, 5), started, "append")


def test_a_write_id_makes_a_rerun_add_nothing(spark, hub, started):
    for split, start in [("train", 3), ("train", 3), ("test", 5)]:
        save(numbers(spark, start, start + 2), started, "append", write_id="monday", split=split)
    save(numbers(spark, 7, 8), started, "append", write_id="tuesday")
    assert (ids(started), ids(started, split="test")) == ([0, 1, 2, 3, 4, 7], [5, 6])
    assert hub.traffic.requests("shard") == 3


def test_of_two_writers_that_create_a_split_one_fails(spark, hub, repo_id):
    hub.faults.before("commit", lambda _: save(numbers(spark, 5, 6), repo_id))
    with pytest.raises(Exception, match="already holds data"):
        save(numbers(spark, 0, 2), repo_id)
    assert ids(repo_id) == [5]


def test_an_append_fails_if_the_schema_changed_under_it(spark, hub, started):
    hub.faults.before("commit", lambda _: save(spark.sql("select 'a' as id"), started, "overwrite"))
    with pytest.raises(Exception, match="changed the schema"):
        save(numbers(spark, 3, 5), started, "append")
    assert ids(started) == ["a"]


def test_an_overwrite_replaces_what_another_writer_just_added(spark, hub, started):
    hub.faults.before("commit", lambda _: save(numbers(spark, 3, 5), started, "append"))
    save(numbers(spark, 8, 9), started, "overwrite")
    assert ids(started) == repo_ids(hub, started) == [8]


def test_rewriting_a_split_fails_only_if_another_writer_changed_that_split(spark, hub, started):
    hub.faults.before("commit", lambda _: save(numbers(spark, 9, 10), started, split="test"))
    save(read(spark, started).filter("id % 2 = 0"), started, "overwrite")
    assert ids(started) == [0, 2]

    hub.faults.before("commit", lambda _: save(numbers(spark, 4, 5), started, "append"))
    with pytest.raises(Exception, match="while this job was rewriting it"):
        save(read(spark, started), started, "overwrite")
    assert ids(started) == [0, 2, 4]


def test_rewriting_a_split_fails_if_it_gained_rows_since_it_was_loaded(spark, hub, started):
    loaded, before = read(spark, started), hub.head(started)
    save(numbers(spark, 3, 4), started, "append")
    with pytest.raises(Exception, match="those rows would be lost"):
        save(loaded.filter("id > 0"), started, "overwrite")
    assert ids(started) == [0, 1, 2, 3]

    save(read(spark, started, revision=before), started, "overwrite")
    assert ids(started) == [0, 1, 2]


def test_rewriting_a_bucket_with_a_card_spares_rows_that_came_since_it_was_loaded(spark, hub, bucket_id):
    path = f"buckets/{bucket_id}"
    save(numbers(spark, 0, 2), path, config="named")
    loaded = read(spark, path, config="named")
    save(numbers(spark, 2, 3), path, "append", config="named")
    with pytest.raises(Exception, match="those rows would be lost"):
        save(loaded, path, "overwrite", config="named")
    assert bucket_ids(hub, bucket_id) == [0, 1, 2]


def test_a_branch_may_be_overwritten_with_the_rows_of_another(spark, hub, started):
    save(numbers(spark, 3, 4), started, "append", revision="dev")
    save(read(spark, started), started, "overwrite", revision="dev")
    assert repo_ids(hub, started, "dev") == [0, 1, 2]


def test_rewriting_partitions_fails_only_for_those_that_gained_rows(spark, hub, repo_id):
    def rewrite(day):
        save(loaded.filter(f"day = {day}"), repo_id, "overwrite", ["day"], partitionOverwriteMode="dynamic")

    save(spark.sql("SELECT id, id AS day FROM range(3)"), repo_id, partition_by=["day"])
    loaded = read(spark, repo_id).selectExpr("id + 10 AS id", "day")
    save(spark.sql("SELECT 5L AS id, 2L AS day"), repo_id, "append")
    rewrite(0)
    rewrite(1)
    with pytest.raises(Exception, match="those rows would be lost"):
        rewrite(2)
    assert sorted(ids(repo_id)) == [2, 5, 10, 11]


def test_an_append_to_many_files_is_one_small_commit(spark, hub, repo_id):
    hub.put_files(repo_id, {f"data/train-{i:05}-of-00300.parquet": parquet_bytes({"id": [i]}) for i in range(300)})
    save(numbers(spark, 300, 301), repo_id, "append")
    hub.traffic.clear()
    save(numbers(spark, 301, 302), repo_id, "append")
    assert hub.traffic.requests("commit") == 1
    assert hub.traffic.rationed_requests() <= 9
    assert repo_ids(hub, repo_id) == list(range(302))


def test_a_revision_can_name_a_new_branch(spark, hub, started):
    save(numbers(spark, 3, 4), started, "append", revision="work/v2")
    save(numbers(spark, 4, 5), f"{started}@work%2Fv2", "append")
    assert (repo_ids(hub, started), repo_ids(hub, started, "work/v2")) == ([0, 1, 2], [0, 1, 2, 3, 4])


@pytest.mark.parametrize("answer_is_lost", [False, True])
def test_create_pr_opens_one_pull_request_and_leaves_the_branch(spark, hub, started, answer_is_lost):
    if answer_is_lost:
        hub.faults.status("commit", 504, applied=True)
    save(numbers(spark, 3, 5), started, "append", create_pr=True)
    assert len(hub.repo(started).discussions) == 1
    assert (repo_ids(hub, started), ids(started, revision="refs/pr/1")) == ([0, 1, 2], list(range(5)))


def write_many(spark, repo_id, mode="overwrite", **options):
    options = {"maxRecordsPerFile": 1, "max_operations_per_commit": 5} | options
    save(numbers(spark, 10, 22, tasks=2), repo_id, mode, **options)


MANY = list(range(10, 22))


@pytest.mark.parametrize(
    "route, status, when",
    [
        ("commit", 500, {"times": 0}),
        ("commit", 500, {"skip": 1}),
        ("commit", 504, {"applied": True}),
        ("commit", 504, {"skip": 1, "applied": True}),
        ("merge", 500, {}),
        ("merge", 504, {"applied": True}),
        ("merge", 409, {"times": 3}),
        ("merge", 403, {"times": None}),
    ],
)
def test_a_write_too_large_for_one_commit_appears_all_at_once(spark, hub, started, route, status, when):
    hub.faults.status(route, status, **when)
    write_many(spark, started)
    assert states(hub, started) == [[], [0, 1, 2], MANY]
    assert hub.traffic.requests("shard") <= len(MANY)
    assert all(request.status != "open" for request in hub.repo(started).discussions)


def test_a_large_write_that_cannot_finish_leaves_the_old_rows(spark, hub, started, hasty):
    hub.faults.status("commit", 500, skip=1, times=None)
    with pytest.raises(Exception, match="500"):
        write_many(spark, started)
    assert states(hub, started) == [[], [0, 1, 2]]


def test_a_commit_that_the_hub_finds_too_large_is_split(spark, hub, started):
    hub.settings.max_files_per_commit = 8
    write_many(spark, started, max_operations_per_commit=1000)
    assert states(hub, started) == [[], [0, 1, 2], MANY]


def test_without_pull_requests_a_large_write_is_one_commit_or_none(spark, hub, started):
    hub.settings.pull_requests = False
    write_many(spark, started)
    assert states(hub, started) == [[], [0, 1, 2], MANY]

    hub.settings.max_files_per_commit = 8
    with pytest.raises(Exception, match=r"HF_LIMIT_EXCEEDED.*neither as one commit"):
        write_many(spark, started, "append")
    assert len(hub.commits(started)) == 3


@pytest.mark.parametrize("route", ["commit", "merge"])
def test_two_large_appends_of_the_same_rows_both_land(spark, hub, started, route):
    hub.faults.before(route, lambda _: write_many(spark, started, "append"))
    write_many(spark, started, "append")
    assert ids(started) == [0, 1, 2, *MANY, *MANY]
    assert len(data_files(hub, started)) == 25
