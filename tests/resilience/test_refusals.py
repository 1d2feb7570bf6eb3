"""A definite refusal ends a job at once, in the right kind, and leaves the dataset as it was."""

import pytest

from support.reading import failure, read
from support.writing import numbers, save


@pytest.mark.parametrize(
    ("status", "hub_code", "code"),
    [
        (404, "RepoNotFound", "HF_DATASET_NOT_FOUND"),
        (403, "GatedRepo", "HF_GATED"),
        (401, None, "HF_INVALID_TOKEN"),
        (403, None, "HF_FORBIDDEN"),
        (402, "EgressLimitReached", "HF_QUOTA_EXCEEDED"),
        (503, None, "HF_HUB_UNAVAILABLE"),
    ],
)
def test_a_refusal_has_the_code_of_its_cause(spark, hub, repo_id, hasty, status, hub_code, code):
    hub.faults.status("info", status, "No", code=hub_code, times=None)
    assert f"[{code}]" in failure(lambda: read(spark, repo_id))


def test_a_mistyped_name_is_a_mistake_without_a_login_too(spark, repo_id):
    assert "[HF_DATASET_NOT_FOUND]" in failure(lambda: read(spark, repo_id, token="false"))


@pytest.mark.parametrize("per_commit", [1000, 4])
def test_the_limit_on_files_is_final(spark, hub, repo_id, per_commit):
    hub.settings.max_files_per_repo = 6
    options = {"maxRecordsPerFile": 1, "max_operations_per_commit": per_commit}

    message = failure(lambda: save(numbers(spark, 0, 7), repo_id, **options))

    assert "[HF_LIMIT_EXCEEDED]" in message
    assert "over the limit of 6 files" in message
    assert len(hub.commits(repo_id)) == 1
    assert [request.status for request in hub.traffic.select("commit")].count(400) == 1
    assert all(request.status == "closed" for request in hub.repo(repo_id).discussions)


@pytest.mark.parametrize("prefix", ["", "buckets/"])
def test_a_full_account_is_found_before_the_job(spark, hub, repo_id, prefix):
    hub.settings.storage_full = True
    assert "[HF_QUOTA_EXCEEDED]" in failure(lambda: save(numbers(spark, 0, 3), prefix + repo_id))
    assert hub.traffic.requests("cas", "s3", "lfs_batch") == 0


@pytest.mark.parametrize(
    ("route", "status"), [("xet_token", 400), ("xorb_upload", 403), ("lfs_batch", 403), ("commit", 400)]
)
def test_the_storage_limit_is_named_wherever_it_strikes(spark, hub, repo_id, route, status):
    hub.settings.xet = route != "lfs_batch"
    fault = hub.faults.status(route, status, "Private repository storage limit reached", times=None)

    message = failure(lambda: save(numbers(spark, 0, 3), repo_id))

    assert "[HF_QUOTA_EXCEEDED]" in message
    assert "permission" not in message
    assert (fault.hits, len(hub.commits(repo_id))) == (1, 1)
