"""Writes get past refusals that pass, and end soon at those that last."""

from concurrent.futures import ThreadPoolExecutor

from support.waiting import eventually, running_tasks
from support.writing import numbers, repo_ids, save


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


def test_one_server_error_does_not_shrink_the_commits_of_a_large_write(spark, hub, repo_id):
    hub.faults.status("commit", 500)
    save(numbers(spark, 0, 102), repo_id, maxRecordsPerFile=1, max_operations_per_commit=101)
    assert (len(repo_ids(hub, repo_id)), hub.traffic.requests("commit")) == (102, 3)


def test_a_cancelled_write_stops_waiting_for_the_rate_limit(spark, hub, repo_id):
    fault = hub.faults.status("shard", 429, headers={"Retry-After": "120"})
    with ThreadPoolExecutor(1) as pool:
        write = pool.submit(save, numbers(spark, 0, 3), repo_id)
        eventually(lambda: fault.hits)
        spark.sparkContext.cancelAllJobs()
        assert write.exception()
    eventually(lambda: running_tasks(spark) == 0)


def test_one_server_error_does_not_turn_a_commit_into_a_pull_request(spark, hub, repo_id):
    hub.faults.status("commit", 500)
    save(numbers(spark, 0, 102), repo_id, maxRecordsPerFile=1)
    assert (len(repo_ids(hub, repo_id)), hub.traffic.requests("commit", "merge")) == (102, 2)


def test_a_missing_repo_may_be_reported_with_a_401(spark, hub, repo_id):
    hub.faults.status("info", 401, code="RepoNotFound")
    save(numbers(spark, 0, 3), repo_id)
    assert repo_ids(hub, repo_id) == [0, 1, 2]
