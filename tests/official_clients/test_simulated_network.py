"""The local Hub's link, counters and faults."""

import shutil
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import IncompleteRead, RemoteDisconnected

import pytest

from localhub import Link, LocalHub
from support.http import send

DATA = bytes(range(250)) * 400


@pytest.fixture
def url(hub, repo_id):
    hub.put_files(repo_id, {"a.parquet": DATA})
    return send("GET", f"{hub.endpoint}/datasets/{repo_id}/resolve/main/a.parquet", token=hub.token).headers["Location"]


def seconds_to_get(url):
    started = time.monotonic()
    assert send("GET", url).body == DATA
    return time.monotonic() - started


def test_requests_bytes_and_tokens_are_logged_over_hundreds_of_connections(hub, url):
    with ThreadPoolExecutor(200) as pool:
        bodies = set(pool.map(lambda _: send("GET", url, headers={"Range": "bytes=0-9"}).body, range(200)))

    assert bodies == {DATA[:10]}
    assert (hub.traffic.rationed_requests(), hub.traffic.requests("cdn", path="a.parquet")) == (1, 200)
    assert hub.traffic.downloaded("cdn") == 2000
    assert {(each.kind, each.token) for each in hub.traffic.log} == {("resolve", hub.token), ("cdn", None)}


def test_the_link_adds_its_delays(hub, url):
    hub.link = Link(latency=0.03, connect_latency=0.06, bytes_per_second=len(DATA) / 0.05)

    assert seconds_to_get(url) > 0.135


def test_stalled_and_crawling_bodies_arrive_late_but_whole(hub, url):
    hub.faults.stall("cdn", 0.05, at=0.5)
    hub.faults.crawl("cdn", len(DATA) / 0.05)

    assert min(seconds_to_get(url), seconds_to_get(url)) > 0.045


def test_faults_strike_in_the_order_they_were_given(hub, url):
    hub.faults.status("cdn", 503, skip=1, path="another file")
    hub.faults.cut("cdn", at=0.25)
    hub.faults.drop("cdn")
    hub.faults.ignore_range()
    hub.faults.status("cdn", 502, times=2)
    hub.faults.expire("cdn", skip=1)

    with pytest.raises(IncompleteRead) as cut:
        send("GET", url)
    assert cut.value.partial == DATA[:25_000]
    with pytest.raises(RemoteDisconnected):
        send("GET", url)
    statuses = [send("GET", url, headers={"Range": "bytes=0-9"}).status for _ in range(6)]
    assert statuses == [200, 502, 502, 206, 403, 403]


def test_a_request_can_take_effect_and_still_fail(hub, repo_id):
    hub.create_repo(repo_id)
    hub.faults.before("create_branch", lambda request: hub.put_files(repo_id, {"racer": "a"}))
    hub.faults.status("create_branch", 504, applied=True)
    branch = f"{hub.endpoint}/api/datasets/{repo_id}/branch"

    assert [send("POST", f"{branch}/{name}", token=hub.token).status for name in "abb"] == [200, 504, 409]
    assert "racer" in hub.list_files(repo_id, "a")


def test_random_faults_repeat_with_their_seed(hub):
    def run(seed):
        hub.reset()
        hub.faults.random(0.5, seed, stall_seconds=0)
        with ThreadPoolExecutor(1) as pool:
            for _ in range(30):
                pool.submit(send, "GET", f"{hub.endpoint}/api/whoami-v2")
        return [each.fault for each in hub.traffic.log]

    assert run(1) == run(1) != run(2)
    assert 5 < run(1).count(None) < 25


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_every_origin_can_speak_tls(tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    subject = ["-subj", "/CN=localhub", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        *subject,
        "-out",
        certificate,
        "-keyout",
        key,
    ]
    subprocess.run(command, check=True, capture_output=True)
    trust = ssl.create_default_context(cafile=certificate)

    with LocalHub(certificate=certificate, key=key) as hub:
        hub.put_files("user/data", {"a.parquet": DATA})
        redirect = send("GET", f"{hub.endpoint}/datasets/user/data/resolve/main/a.parquet", tls=trust)
        assert send("GET", redirect.headers["Location"], tls=trust).body == DATA
