"""Reads survive a bad network, and name what they cannot survive."""

import random

import pyarrow as pa
import pytest

from support.parquet import parquet_bytes
from support.reading import column, failure, read


@pytest.fixture(scope="module")
def values():
    rng = random.Random(0)
    return [rng.randbytes(500) for _ in range(2400)]


@pytest.fixture(scope="module")
def repo(hub, new_id, values):
    name = new_id()
    files = {f"data/train-{n}.parquet": parquet_bytes({"blob": values[n * 1200 : n * 1200 + 1200]}) for n in range(2)}
    hub.put_files(name, files | {"README.md": "---\nlicense: mit\n---\n" + "Words. " * 500})
    return name


@pytest.mark.parametrize(
    "inject",
    [
        lambda faults: faults.status("tree", 503),
        lambda faults: faults.status("resolve", 500, times=3),
        lambda faults: faults.status("api", 429, "Slow down", headers={"Retry-After": "0"}, times=12),
        lambda faults: faults.cut("tree"),
        lambda faults: faults.cut("resolve_cache"),
        lambda faults: faults.drop("*", times=4),
        lambda faults: faults.ignore_range(times=None),
        lambda faults: faults.expire("cdn", skip=1, times=2),
    ],
)
def test_passing_faults_leave_the_rows_exact(spark, hub, repo, values, inject):
    fault = inject(hub.faults)

    assert column(read(spark, repo), "blob") == values
    assert fault.hits > 0


def test_a_cut_body_resumes_at_its_offset(spark, hub, repo, values):
    df = read(spark, repo)
    fault = hub.faults.cut("cdn", at=0.8, times=30)

    assert column(df, "blob") == values
    assert fault.hits > 10
    assert hub.traffic.downloaded("cdn") < 1.15 * 500 * len(values)


@pytest.mark.parametrize(
    "inject", [lambda faults: faults.stall("cdn", 60, at=0.5), lambda faults: faults.crawl("cdn", 50)]
)
def test_a_stalled_or_crawling_connection_is_replaced(spark, hub, repo, values, impatient, inject):
    inject(hub.faults)

    assert column(read(spark, repo), "blob") == values
    first, second = hub.traffic.select("cdn")[:2]
    assert first.headers["range"].split("-")[1] == second.headers["range"].split("-")[1]


def test_a_spent_quota_is_waited_out(spark, hub, repo, values):
    hub.settings.api_quota, hub.settings.quota_window_seconds = 2, 1

    assert column(read(spark, repo), "blob") == values
    assert [request.status for request in hub.traffic.log].count(429) <= 2


def test_an_outage_that_names_a_wait_is_not_waited_out_like_a_quota(spark, hub, repo):
    hub.faults.status("info", 503, headers={"Retry-After": "0"}, times=None)

    assert "HTTP 503" in failure(lambda: read(spark, repo))
    assert hub.traffic.requests("info") == 10


def test_files_are_resolved_when_the_storage_server_is_out_of_reach(spark, hub, repo, values):
    hub.faults.status("resolve_file", 429, path=".parquet")
    fault = hub.faults.drop("cas", times=None)

    assert column(read(spark, repo), "blob") == values
    assert fault.hits > 0


def test_paths_are_looked_up_with_a_form_as_huggingface_hub_does(spark, hub, repo_id):
    name = "a b+c&d=%20é.parquet"
    hub.put_files(repo_id, {name: parquet_bytes({"id": [1]})})

    assert column(read(spark, f"{repo_id}/{name}")) == [1]
    types = {request.headers["content-type"] for request in hub.traffic.select("paths_info")}
    assert types == {"application/x-www-form-urlencoded"}


def test_gzip_and_expired_urls_between_actions(spark, hub, repo, values):
    hub.settings.gzip_overrides_range = True
    df = read(spark, repo)
    df.count()
    hub.expire_urls()
    hub.hang_up()

    assert column(df, "blob") == values


@pytest.mark.parametrize(("route", "status"), [("tree", 503), ("cdn", 500), ("cdn", 403), ("resolve", 402)])
def test_a_lasting_failure_names_its_status_and_no_secret(spark, hub, repo, route, status):
    hub.faults.status(route, status, f"No: {hub.token} at http://x/y?Signature=abc", times=None)

    message = failure(lambda: read(spark, repo).collect())

    assert f"HTTP {status}" in message
    assert hub.token not in message
    assert "Signature" not in message
    assert hub.traffic.requests(route) <= 10


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[: len(content) // 2],
        lambda content: b"",
        lambda content: b"version https://git-lfs.github.com/spec/v1\n",
        lambda content: content[:-8] + b"\xff\xff\xff\x7fPAR1",
        lambda content: content[:-300] + bytes(292) + content[-8:],
        lambda content: content[:4] + bytes(200) + content[204:],
        lambda content: content[:2000] + b"?" + content[2001:],
    ],
)
def test_a_damaged_file_is_named(spark, hub, repo_id, damage):
    content = parquet_bytes({"id": range(2000)}, write_page_checksum=True)
    hub.put_files(repo_id, {"a.parquet": content, "b.parquet": damage(content)})

    assert "File 'b.parquet'" in failure(lambda: read(spark, repo_id).collect())


def test_bad_files_are_skipped_on_request(spark, hub, repo_id):
    hub.put_files(repo_id, {"a.parquet": b"junk" * 9, "b.parquet": parquet_bytes({"id": [1]}), "c.parquet": b"junk"})

    assert "File 'a.parquet'" in failure(lambda: read(spark, repo_id))
    assert column(read(spark, repo_id, on_bad_files="skip")) == [1]


def test_files_without_rows(spark, hub, repo_id):
    empty = parquet_bytes({"id": pa.array([], pa.int64())})
    hub.put_files(repo_id, {"a.parquet": empty, "b.parquet": parquet_bytes({"id": [1]}), "c.parquet": empty})

    assert column(read(spark, repo_id)) == [1]
    assert read(spark, repo_id, data_files="a.parquet").count() == 0


def test_a_listing_that_breaks_off_is_not_taken_for_an_empty_folder(spark, hub, repo):
    hub.settings.tree_page_size = 1
    hub.faults.status("tree", 404, code="EntryNotFound", skip=1)

    assert "broke off" in failure(lambda: read(spark, repo))


def test_a_connection_that_always_crawls_is_given_up(spark, hub, repo, scale_time):
    df = read(spark, repo, data_files="data/train-0.parquet")
    fault = hub.faults.crawl("cdn", 200, times=None)
    scale_time(timeouts=0.002)

    assert "stalled" in failure(df.collect)
    assert fault.hits <= 20


def test_a_limit_that_does_not_lift_when_it_says_is_not_waited_for_again_and_again(spark, hub, repo):
    hub.faults.status("info", 429, "Slow down", headers={"Retry-After": "0"}, times=5)
    hub.faults.status("info", 429, "Slow down", headers={"Retry-After": "900"}, times=None)

    assert "rate limit did not lift" in failure(lambda: read(spark, repo))
    assert hub.traffic.requests("info") == 6


def test_a_password_in_an_address_is_not_repeated(spark):
    assert "hunter2" not in failure(lambda: read(spark, "https://me:hunter2@127.0.0.1:1/datasets/a/b"))
