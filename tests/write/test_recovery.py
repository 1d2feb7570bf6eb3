"""Writes get past refusals that pass, and end soon at those that last."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.reading import read
from support.waiting import eventually
from support.writing import numbers, repo_ids, save


def forget_descriptions(hub, repo_id):
    for commit in hub.commits(repo_id):
        commit.description = ""


def test_lfs_urls_that_keep_expiring_are_signed_again(spark, hub, repo_id):
    hub.settings.xet = False
    fault = hub.faults.expire("lfs_put", times=3)
    save(numbers(spark, 0, 3), repo_id)
    assert (repo_ids(hub, repo_id), fault.hits) == ([0, 1, 2], 3)


def test_an_lfs_upload_that_was_completed_unheard_is_not_sent_again(spark, hub, repo_id):
    hub.settings.xet, hub.settings.lfs_part_bytes = False, 200
    hub.faults.drop("lfs_complete", applied=True)
    hub.faults.status("lfs_complete", 404, "NoSuchUpload", times=None)
    save(numbers(spark, 0, 3), repo_id)
    assert (repo_ids(hub, repo_id), hub.traffic.requests("lfs_complete")) == ([0, 1, 2], 2)


def test_a_commit_that_is_always_refused_as_busy_is_given_up(spark, hub, repo_id):
    hub.faults.status("commit", 409, times=None)
    with pytest.raises(Exception, match="409"):
        save(numbers(spark, 0, 3), repo_id)
    assert hub.traffic.requests("commit") < 20


def test_a_merge_that_is_always_refused_as_a_conflict_is_done_without(spark, hub, repo_id):
    hub.faults.status("merge", 409, times=None)
    save(numbers(spark, 0, 6), repo_id, maxRecordsPerFile=1, max_operations_per_commit=5)
    assert (repo_ids(hub, repo_id), hub.traffic.requests("merge")) == (list(range(6)), 2)


def test_one_server_error_does_not_shrink_the_commits_of_a_large_write(spark, hub, repo_id):
    hub.faults.status("commit", 500)
    save(numbers(spark, 0, 102), repo_id, maxRecordsPerFile=1, max_operations_per_commit=101)
    assert (len(repo_ids(hub, repo_id)), hub.traffic.requests("commit")) == (102, 3)


def test_a_cancelled_write_stops_waiting_for_the_rate_limit(spark, hub, repo_id):
    fault = hub.faults.status("shard", 429, headers={"Retry-After": "120"})
    tracker = spark.sparkContext._jsc.sc().statusTracker()
    with ThreadPoolExecutor(1) as pool:
        write = pool.submit(save, numbers(spark, 0, 3), repo_id)
        eventually(lambda: fault.hits)
        spark.sparkContext.cancelAllJobs()
        assert write.exception()
    eventually(lambda: tracker.getExecutorInfos()[0].numRunningTasks() == 0)


def test_a_commit_that_always_stalls_is_given_up(spark, hub, repo_id, impatient, silence):
    fault = hub.faults.before("commit", silence, times=None)
    with pytest.raises(Exception, match="stalled"):
        save(numbers(spark, 0, 3), repo_id)
    assert fault.hits == 4


def test_a_commit_that_outlasts_our_patience_lands_once(spark, hub, repo_id, impatient):
    hub.faults.before("commit", lambda _: time.sleep(2), times=None)
    save(numbers(spark, 0, 3), repo_id, "append")
    assert (repo_ids(hub, repo_id), len(hub.commits(repo_id))) == ([0, 1, 2], 2)


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_history_without_descriptions_still_tells_whose_commit_landed(spark, hub, repo_id, is_ours):
    def overtake(_):
        save(numbers(spark, 2, 3), repo_id, "append")

    hub.faults.before("commits", lambda _: forget_descriptions(hub, repo_id), times=None)
    hub.faults.drop("commit", applied=is_ours, skip=0 if is_ours else 1)
    hub.faults.before("shard", overtake, times=0 if is_ours else 1)
    save(numbers(spark, 1, 2), repo_id, "append")
    assert repo_ids(hub, repo_id) == ([1] if is_ours else [2, 1])


def test_one_server_error_does_not_turn_a_commit_into_a_pull_request(spark, hub, repo_id):
    hub.faults.status("commit", 500)
    save(numbers(spark, 0, 102), repo_id, maxRecordsPerFile=1)
    assert (len(repo_ids(hub, repo_id)), hub.traffic.requests("commit", "merge")) == (102, 2)


def test_a_missing_repo_may_be_reported_with_a_401(spark, hub, repo_id):
    hub.faults.status("info", 401, code="RepoNotFound")
    save(numbers(spark, 0, 3), repo_id)
    assert repo_ids(hub, repo_id) == [0, 1, 2]


def save_by_merge(spark, repo_id):
    save(numbers(spark, 0, 6), repo_id, "append", maxRecordsPerFile=1, max_operations_per_commit=5)


@pytest.fixture
def silence():
    """Holds a request until the test is over."""
    over = threading.Event()
    yield lambda _: over.wait(60)
    over.set()


def test_a_merge_that_stalls_is_sent_again_without_staging_again(spark, hub, repo_id, impatient, silence):
    hub.faults.before("merge", silence)
    save_by_merge(spark, repo_id)
    assert (repo_ids(hub, repo_id), len(hub.repo(repo_id).discussions)) == (list(range(6)), 1)


@pytest.mark.parametrize("status", [409, 429])
def test_a_slow_merge_outlasts_the_refusals_of_those_sent_beside_it(spark, hub, repo_id, impatient, status):
    hub.faults.before("merge", lambda _: eventually(lambda: busy.hits == 2))
    busy = hub.faults.status("merge", status, headers={"Retry-After": "600"}, times=None)
    save_by_merge(spark, repo_id)
    assert busy.hits >= 2
    assert (repo_ids(hub, repo_id), len(hub.repo(repo_id).discussions)) == (list(range(6)), 1)


def test_a_merge_that_always_stalls_is_given_up_and_cannot_land_late(spark, hub, repo_id, impatient, silence):
    hub.faults.before("merge", silence, times=None)
    with pytest.raises(Exception, match="stalled"):
        save_by_merge(spark, repo_id)
    assert [request.status for request in hub.repo(repo_id).discussions] == ["closed"]


def test_a_pull_request_that_always_stalls_is_given_up(spark, hub, repo_id, impatient, silence):
    fault = hub.faults.before("commit", silence, times=None)
    with pytest.raises(Exception, match="stalled"):
        save(numbers(spark, 0, 3), repo_id, create_pr=True)
    assert fault.hits == 3


def test_a_merge_whose_answer_is_lost_is_known_by_its_note(spark, hub, repo_id):
    hub.faults.drop("merge", applied=True)
    hub.faults.before("commits", lambda _: forget_descriptions(hub, repo_id), times=None)
    hub.faults.status("discussion_details", 404, times=None)
    save_by_merge(spark, repo_id)
    assert (repo_ids(hub, repo_id), hub.traffic.requests("merge")) == (list(range(6)), 1)


@pytest.mark.parametrize("mode", ["error", "overwrite"])
def test_a_merge_that_landed_is_a_success_though_its_answer_stalls(spark, hub, repo_id, impatient, mode):
    rows = numbers(spark, 0, 6)
    if mode == "overwrite":
        save(rows, repo_id)
        rows = read(spark, repo_id)
    hub.faults.stall("merge", 60)
    save(rows.selectExpr("id + 1 AS id"), repo_id, mode, maxRecordsPerFile=1, max_operations_per_commit=5)
    assert (repo_ids(hub, repo_id), hub.traffic.requests("merge")) == (list(range(1, 7)), 1)
