"""A slow or busy Hub is outlasted. Times are scaled: most tests make a second of the connector's last 20 ms."""

import threading
import time

import pytest

from localhub import Link
from localhub.network.link import Pacer
from support.parquet import parquet_bytes
from support.reading import column, failure, read
from support.waiting import eventually
from support.writing import numbers, repo_ids, save

SECOND = 0.02
IDS = list(range(6))
ROUTES = {
    "commit": {},
    "pull request": {"create_pr": True},
    "merge": {"maxRecordsPerFile": 1, "max_operations_per_commit": 5},
}


@pytest.fixture
def scaled(scale_time):
    scale_time(timeouts=SECOND)


@pytest.fixture
def silence():
    """Holds a request until the test is over."""
    over = threading.Event()
    yield lambda _: over.wait(60)
    over.set()


def route_of(way):
    return "merge" if way == "merge" else "commit"


def write(spark, repo_id, way="commit", **options):
    save(numbers(spark, 0, 6), repo_id, "append", **ROUTES[way], **options)


def assert_landed_once(hub, repo_id, way):
    revision = "refs/pr/1" if way == "pull request" else "main"
    assert (repo_ids(hub, repo_id, revision), len(hub.commits(repo_id, revision))) == (IDS, 2)
    assert len(hub.repo(repo_id).discussions) == (way != "commit")


@pytest.mark.parametrize("route", ["tree", "resolve_file", "cdn"])
def test_a_read_outlasts_answers_that_take_twenty_seconds(spark, hub, repo_id, scaled, route):
    hub.put_files(repo_id, {"train.parquet": parquet_bytes({"id": IDS})})
    hub.faults.slow(route, 20 * SECOND, times=None)
    assert column(read(spark, repo_id)) == IDS


@pytest.mark.parametrize("route", ["preupload", "shard"])
def test_a_write_outlasts_answers_that_take_most_of_a_minute(spark, hub, repo_id, scaled, route):
    hub.faults.slow(route, 40 * SECOND, times=None)
    write(spark, repo_id)
    assert repo_ids(hub, repo_id) == IDS


def test_a_read_waits_for_a_busy_hub(spark, hub, repo_id, hasty):
    hub.put_files(repo_id, {"train.parquet": parquet_bytes({"id": IDS})})
    hub.faults.busy("tree", times=25)
    assert column(read(spark, repo_id)) == IDS


@pytest.mark.parametrize("way", ROUTES)
def test_a_change_that_takes_a_minute_is_sent_once(spark, hub, repo_id, scale_time, way):
    scale_time(timeouts=0.1)
    # It lands only after it has been looked for in vain.
    looked_for = {"commit": "info", "pull request": "refs", "merge": "discussion_details"}[way]

    def hold(_):
        looks = hub.traffic.requests(looked_for)
        eventually(lambda: hub.traffic.requests(looked_for) >= looks + 2)

    fault = hub.faults.before(route_of(way), hold, times=None)
    write(spark, repo_id, way)
    assert_landed_once(hub, repo_id, way)
    assert fault.hits == 1


@pytest.mark.parametrize("way", ROUTES)
def test_a_change_whose_answer_never_comes_is_found(spark, hub, repo_id, impatient, way):
    fault = hub.faults.stall(route_of(way), 600, times=None)
    write(spark, repo_id, way)
    assert_landed_once(hub, repo_id, way)
    assert fault.hits == 1


@pytest.mark.parametrize(("way", "status"), [("commit", None), ("pull request", 504), ("merge", 504)])
def test_a_change_that_lands_after_the_gateway_gave_up_is_not_sent_again(spark, hub, repo_id, scale_time, way, status):
    scale_time(pauses=0.2)
    fault = hub.faults.late(route_of(way), 0.5, status, times=None)
    write(spark, repo_id, way)
    assert_landed_once(hub, repo_id, way)
    assert fault.hits == 1


def test_a_bucket_batch_that_lands_after_the_gateway_gave_up_is_not_sent_again(spark, hub, bucket_id, scale_time):
    scale_time(pauses=0.2)
    batches = []
    hub.faults.late("bucket_batch", 0.5)
    hub.faults.before("bucket_batch", lambda _: batches.append(len(hub.list_bucket_files(bucket_id))), times=None)
    write(spark, f"buckets/{bucket_id}")
    assert 0 not in batches
    assert column(read(spark, f"buckets/{bucket_id}")) == IDS


def test_a_merge_that_never_arrives_is_given_up_and_cannot_land_late(spark, hub, repo_id, scale_time, silence):
    hub.faults.before("merge", lambda _: scale_time(timeouts=0.003, pauses=0.001) or silence(_), times=None)
    assert "[HF_OUTCOME_UNKNOWN]" in failure(lambda: write(spark, repo_id, "merge"))
    eventually(lambda: [request.status for request in hub.repo(repo_id).discussions] == ["closed"])


@pytest.mark.parametrize(("way", "status"), [("commit", 429), ("commit", 503), ("pull request", 429), ("merge", 409)])
def test_uploaded_work_waits_minutes_for_a_busy_hub(spark, hub, repo_id, hasty, way, status):
    hub.faults.status(route_of(way), status, "maximum queue size reached", times=30)
    write(spark, repo_id, way)
    assert_landed_once(hub, repo_id, way)


def test_an_upload_waits_out_an_outage(spark, hub, repo_id, hasty):
    hub.faults.status("xorb_upload", 503, times=25)
    write(spark, repo_id)
    assert repo_ids(hub, repo_id) == IDS


@pytest.mark.parametrize(("status", "code"), [(429, "HF_HUB_UNAVAILABLE"), (409, "HF_COMMIT_CONFLICT")])
def test_a_hub_that_stays_busy_is_given_up_after_ten_minutes(spark, hub, repo_id, hasty, status, code):
    fault = hub.faults.status("commit", status, "maximum queue size reached", times=None)
    message = failure(lambda: write(spark, repo_id))
    assert f"[{code}]" in message
    assert "quota" not in message
    assert 30 < fault.hits < 70


def test_max_wait_bounds_every_kind_of_wait(spark, hub, repo_id):
    busy = hub.faults.busy("commit", times=None)
    assert "[HF_HUB_UNAVAILABLE]" in failure(lambda: write(spark, repo_id, max_wait=3))
    assert busy.hits <= 6

    limited = hub.faults.status("info", 429, "Slow down", headers={"Retry-After": "300"}, times=None)
    assert "[HF_HUB_UNAVAILABLE]" in failure(lambda: read(spark, repo_id, max_wait=60))
    assert limited.hits == 1
    assert "max_wait must be" in failure(lambda: read(spark, repo_id, max_wait="soon"))


@pytest.mark.parametrize(("variable", "route"), [("HF_HUB_ETAG_TIMEOUT", "info"), ("HF_HUB_DOWNLOAD_TIMEOUT", "cdn")])
def test_the_timeouts_of_huggingface_hub_are_honoured(spark, hub, repo_id, scaled, monkeypatch, variable, route):
    hub.put_files(repo_id, {"train.parquet": parquet_bytes({"id": IDS})})
    monkeypatch.setenv(variable, "3000")
    answered = []
    hub.faults.before(route, lambda _: time.sleep(30 * SECOND) or answered.append(hub.traffic.requests(route)))

    assert column(read(spark, repo_id)) == IDS
    assert answered == [1]


@pytest.mark.parametrize("xet", [True, False])
@pytest.mark.parametrize("is_shared", [True, False])
def test_uploads_on_a_slow_link_do_not_abort_one_another(spark, hub, repo_id, scaled, xet, is_shared):
    hub.settings.xet = xet
    rows = numbers(spark, 0, 8, 2).selectExpr(
        "id", f"transform(sequence(1, 25000), i -> unhex(sha2(concat(id, ' ', i, '{repo_id}'), 256))) AS noise"
    )
    # 2 Mbit/s in all, or 125 kB/s for each connection.
    hub.link = Link(uplink=Pacer(250_000 / SECOND)) if is_shared else Link(bytes_per_second=125_000 / SECOND)
    save(rows, repo_id, maxRecordsPerFile=1)
    assert repo_ids(hub, repo_id) == list(range(8))
    # The link may have been fast a moment ago, which one stall corrects.
    assert hub.traffic.requests("xorb_upload", "lfs_put") <= 2 * 8
