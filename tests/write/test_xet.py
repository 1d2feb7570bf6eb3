"""Xet on the wire, with `hf_xet` as the oracle. Most tests drive the Scala classes, to choose every byte."""

import hashlib
import json
import random
import time
from concurrent.futures import ThreadPoolExecutor

import hf_xet
import pytest

from localhub.network.link import Link
from localhub.network.messages import Refusal, json_response, text_response
from support.parquet import parquet_bytes

MIB = 1024 * 1024


class Bucket:
    """The connector's uploader and file source, on a new bucket."""

    def __init__(self, spark, hub, bucket_id, folder):
        hub.create_bucket(bucket_id, private=True)
        self.id, self.folder, self.hub = bucket_id, folder, hub
        self.jvm = spark._jvm
        self.ours = self.jvm.io.github.sparkhf

    def traffic(self):
        return self.ours.hub.http.Traffic(self.jvm.scala.Option.empty())

    def api(self, *, xet=True):
        token = self.jvm.scala.Option.apply(self.ours.hub.http.Secret(self.hub.token))
        patience = self.ours.hub.http.Patience(0, 0, self.jvm.scala.Option.empty(), False)
        access = self.ours.hub.http.HubAccess(self.hub.endpoint, token, xet, patience, False)
        return self.ours.hub.BucketApi(self.ours.hub.http.HubClient(access, self.traffic()), self.id)

    def uploader(self):
        """Its uploads replace whatever the bucket holds now."""
        api = self.api()
        token_path = f"{api.base()}/xet-write-token"
        return self.ours.hub.xet.XetUploader.open(api.client(), token_path, self.id, True).replacing(api.files(""))

    def write(self, upload, data):
        file = self.folder / hashlib.sha256(data).hexdigest()
        file.write_bytes(data)
        self.jvm.java.nio.file.Files.copy(self.jvm.java.io.File(str(file)).toPath(), upload)
        return file

    def upload(self, data, path="file", uploader=None):
        """Checks the hashes against hf_xet's and the stored bytes against the data; returns the bytes sent."""
        before = self.hub.traffic.uploaded("cas", "s3")
        upload = (uploader or self.uploader()).start(self.traffic())
        file = self.write(upload, data)
        stored = upload.finish()
        [expected] = hf_xet.hash_files([str(file)])
        assert (stored.xetHash().get(), stored.sha256().get(), stored.size()) == (expected.hash, file.name, len(data))
        bucket = self.hub.bucket(self.id)
        bucket.put(path, bucket.by_xet_hash[expected.hash])
        assert self.hub.read_bucket_file(self.id, path) == data
        return self.hub.traffic.uploaded("cas", "s3") - before

    def reader(self, *, xet=True):
        snapshot = self.ours.store.BucketSnapshot(self.api(xet=xet), "", self.jvm.scala.Option.empty().toList())
        files = {file.path(): file for file in self.ours.common.Collections.toJava(snapshot.list(""))}
        source, traffic = snapshot.source(), self.traffic()
        return lambda path, offset, length: bytes(source.read(files[path], offset, length, traffic))


@pytest.fixture
def bucket(spark, hub, bucket_id, tmp_path):
    return Bucket(spark, hub, bucket_id, tmp_path)


@pytest.fixture
def no_resolves(hub):
    hub.settings.resolve_quota = 0


def mixed_content(noise):
    """Makes hf_xet use all three chunk encodings, and refer to some chunks twice."""
    repeated = noise(MIB // 2)
    floats = b"".join(noise(1) + b"\x00\x80\x3f" for _ in range(100_000))
    return repeated + b"la " * 200_000 + repeated + floats + b"\1"


@pytest.mark.core
def test_hf_xet_agrees_on_our_hashes_and_downloads_our_uploads(bucket, api, noise, tmp_path):
    sizes = [0, 1, 1024, 8191, 8192, 131072, 131073, 2 * MIB, 20 * MIB + 1]
    files = {f"noise-{size}": noise(size) for size in sizes} | {"mixed": mixed_content(noise), "zeros": bytes(3 * MIB)}
    uploader = bucket.uploader()

    for path, data in files.items():
        bucket.upload(data, path, uploader)
    api.download_bucket_files(bucket.id, [(path, tmp_path / path) for path in files])

    assert {path for path, data in files.items() if (tmp_path / path).read_bytes() != data} == set()


def test_small_files_cost_two_small_requests_each_and_share_one_token(bucket, hub, noise):
    uploader = bucket.uploader()
    hub.traffic.clear()

    sent = [bucket.upload(noise(1000), uploader=uploader) for _ in range(10)]

    assert hub.traffic.by_route() == {"xorb_upload": 10, "shard": 10}
    assert max(sent) < 1500


def test_repeats_and_text_are_sent_small(bucket, noise):
    assert bucket.upload(noise(2 * MIB) * 5) < 2.5 * MIB
    assert bucket.upload("".join(f"this is line number {n}\n" for n in range(100_000)).encode()) < MIB


def test_a_token_refused_in_mid_upload_is_renewed_once(bucket, hub, noise):
    hub.faults.before("xorb_upload", lambda _: hub.expire_xet_tokens(), skip=1)

    bucket.upload(noise(26 * MIB))

    assert 401 in [each.status for each in hub.traffic.select("xorb_upload")]
    assert hub.traffic.requests("xet_token") == 2


def test_a_token_is_renewed_before_it_expires(bucket, hub, noise):
    hub.settings.xet_token_lifetime_seconds = 2
    uploader = bucket.uploader()
    hub.settings.xet_token_lifetime_seconds = 900
    time.sleep(2.1)

    bucket.upload(noise(100), uploader=uploader)

    assert [each.status for each in hub.traffic.select("cas", "xet_token")] == [200] * 4


def test_a_token_that_is_always_refused_ends_in_a_clear_error(bucket, hub, noise):
    hub.faults.expire("cas", times=None)

    with pytest.raises(Exception, match=f"upload data to '{bucket.id}'.*refused even a new token"):
        bucket.upload(noise(100))
    assert hub.traffic.requests("shard") == 0


def test_the_hub_token_and_the_storage_token_stay_where_they_belong(bucket, hub, noise, no_resolves):
    hub.faults.status("xorb_upload", 404)
    bucket.upload(noise(MIB))
    bucket.reader()("file", 0, 10)

    assert hub.token not in {each.token for each in hub.traffic.select("cas")}
    assert [each.token for each in hub.traffic.select("xorb_put", "xorb_download")] == [None, None]


@pytest.mark.parametrize("status", [400, 401])
def test_an_error_that_echoes_the_storage_token_does_not_show_it(bucket, hub, noise, status):
    def echo(request):
        raise Refusal(status, f"Bad token {request.token}")

    hub.faults.before("xorb_upload", echo, times=None)

    with pytest.raises(Exception, match="Bad token <token>"):
        bucket.upload(noise(100))


def test_grants_are_used_when_direct_uploads_are_refused(bucket, hub, noise):
    hub.faults.status("xorb_upload", 410, times=None)
    hub.faults.expire("xorb_put")
    hub.faults.drop("xorb_put", applied=True)
    uploader = bucket.uploader()

    for _ in range(2):
        bucket.upload(noise(1000), uploader=uploader)

    assert [hub.traffic.requests(route) for route in ("xorb_upload", "xorb_grant", "xorb_commit")] == [1, 3, 2]


def test_a_shard_counts_only_once_the_server_has_confirmed_it(bucket, hub, noise):
    def events(*values):
        return text_response("".join(f"{json.dumps(value)}\n" for value in values), 200, "application/x-ndjson", {})

    hub.faults.answer("shard", events({"type": "validating"}))
    hub.faults.answer("shard", events({"type": "error", "message": "busy", "retryable": True}))
    bucket.upload(noise(100))

    hub.faults.answer("shard", events({"type": "error", "message": "no room", "retryable": False}))
    with pytest.raises(Exception, match="storage server reported: no room"):
        bucket.upload(noise(100))


@pytest.mark.parametrize("route", ["xorb_upload", "shard"])
def test_an_error_under_a_200_fails_the_upload(bucket, hub, noise, route):
    hub.faults.answer(route, json_response({"error": "no room"}), times=None)

    with pytest.raises(Exception, match="storage server reported: no room"):
        bucket.upload(noise(100))


def test_shards_go_by_the_older_route_where_the_newer_is_missing(bucket, hub, noise):
    hub.settings.xet_v2_routes = False
    uploader = bucket.uploader()

    for _ in range(2):
        bucket.upload(noise(100), uploader=uploader)

    assert [each.status for each in hub.traffic.select("shard")] == [404, 200, 200]


def test_an_edit_uploads_little_even_at_the_very_start(bucket, noise):
    data = noise(20 * MIB)
    bucket.upload(data)

    assert bucket.upload(data[: 9 * MIB] + data[10 * MIB :], "other") < MIB / 2
    assert bucket.upload(b"new start" + data[100:], "other") < MIB / 2


def test_what_hf_xet_stored_elsewhere_is_not_uploaded_again(bucket, hub, api, new_id, noise):
    data, elsewhere = noise(6 * MIB), new_id()
    hub.create_bucket(elsewhere)
    api.batch_bucket_files(elsewhere, add=[(data, "file")])
    hub.link = Link(latency=0.1)

    assert bucket.upload(data + b"more") < MIB / 2


@pytest.mark.parametrize("fault", ["error", "garbage", "cut"])
def test_a_failing_deduplication_query_only_costs_upload(bucket, hub, noise, fault):
    data = noise(3 * MIB)
    bucket.upload(data)
    if fault == "error":
        hub.faults.status("dedup", 500, times=None)
    elif fault == "garbage":
        hub.faults.answer("dedup", text_response("x" * 1000, 200, "application/octet-stream", {}), times=None)
    else:
        hub.faults.cut("dedup", times=None)

    assert bucket.upload(data + b"more") > len(data)


def test_after_a_shard_that_relied_on_answers_is_refused_a_retry_sends_everything(bucket, hub, noise):
    data = noise(MIB)
    bucket.upload(data)
    uploader = bucket.uploader()
    hub.faults.status("shard", 400, "No such xorb")

    with pytest.raises(Exception, match="No such xorb"):
        bucket.upload(data + b"more", uploader=uploader)
    assert bucket.upload(data + b"more", uploader=uploader) > len(data)


def test_abandoned_uploads_register_no_file_and_give_their_memory_back(bucket, hub, noise):
    data = noise(10 * MIB)
    uploader = bucket.uploader()
    hub.faults.status("xorb_upload", 400, times=None)
    for _ in range(14):
        upload = uploader.start(bucket.traffic())
        bucket.write(upload, data[: 7 * MIB])
        upload.close()
    assert hub.traffic.requests("shard") == 0
    hub.reset()

    bucket.upload(data)

    # Short of memory, xorbs would be sent before they are full.
    assert hub.traffic.requests("xorb_upload") == 2


@pytest.mark.core
@pytest.mark.parametrize("v2_routes", [True, False])
def test_we_read_any_range_of_what_hf_xet_uploaded(bucket, hub, api, noise, no_resolves, v2_routes):
    data = mixed_content(noise)
    api.batch_bucket_files(bucket.id, add=[(data, "file")])
    hub.settings.xet_v2_routes = v2_routes
    hub.traffic.clear()
    seeded = random.Random(1)
    ranges = [(0, len(data)), (len(data) - 1, 1), (5, 0)]
    ranges += [(start, seeded.randrange(min(300_000, len(data) - start))) for start in range(1, len(data), 170_001)]
    read = bucket.reader()

    assert [span for span in ranges if read("file", *span) != data[span[0] : sum(span)]] == []
    assert (hub.traffic.requests("xet_token"), hub.traffic.requests("file_download")) == (1, 0)


def test_reads_by_hash_renew_expired_tokens_and_urls(bucket, hub, noise, no_resolves):
    data = noise(9 * MIB)
    bucket.upload(data)
    read = bucket.reader()
    faults = [
        hub.faults.expire("reconstruction"),
        hub.faults.expire("xorb_download"),
        hub.faults.cut("xorb_download"),
        hub.faults.ignore_range("xorb_download"),
    ]

    assert read("file", 7 * MIB, 2 * MIB) == data[7 * MIB :]
    assert [fault.hits for fault in faults] == [1] * 4


@pytest.mark.parametrize("seed", range(3))
def test_uploads_and_reads_are_exact_when_a_fifth_of_the_requests_fail(bucket, hub, noise, no_resolves, seed):
    hub.faults.random(0.2, seed, ("cas", "cdn", "xet_token"), stall_seconds=0.05)
    files = {f"file-{n}": noise(100_000 * n) for n in range(1, 9)}
    uploader = bucket.uploader()

    for path, data in files.items():
        bucket.upload(data, path, uploader)
    read = bucket.reader()

    assert all(read(path, 7, len(data) - 7) == data[7:] for path, data in files.items())
    assert any(each.fault for each in hub.traffic.log)


def read_all(read, files):
    with ThreadPoolExecutor(4) as pool:
        return dict(zip(files, pool.map(lambda path: read(path, 0, len(files[path])), files), strict=True))


def test_reading_most_of_a_quota_of_small_files_leaves_most_of_the_quota(bucket, hub, noise):
    files = {f"file-{n}": noise(100) for n in range(45)}
    hub.put_bucket_files(bucket.id, files)
    hub.settings.resolve_quota = 100

    assert read_all(bucket.reader(), files) == files
    assert 10 <= hub.traffic.requests("resolve") <= 15


def test_a_listing_of_thousands_of_files_is_read_with_no_resolve(bucket, hub):
    hub.put_bucket_files(bucket.id, {f"file-{n}": b"same" for n in range(1600)})

    assert bucket.reader()("file-7", 0, 4) == b"same"
    assert hub.traffic.requests("resolve") == 0


@pytest.mark.parametrize("switched_off_by", ["user", "hub"])
def test_without_xet_every_file_is_resolved(bucket, hub, noise, switched_off_by):
    files = {f"file-{n}": noise(100) for n in range(20)}
    hub.put_bucket_files(bucket.id, files)
    hub.settings.resolve_quota = 20
    read = bucket.reader(xet=switched_off_by != "user")
    hub.settings.xet = switched_off_by != "hub"

    assert {path: read(path, 0, 100) for path in files} == files
    assert (hub.traffic.requests("resolve"), hub.traffic.requests("cas")) == (20, 0)
    assert hub.traffic.requests("xet_token") == (switched_off_by == "hub")


@pytest.mark.parametrize("prefix", ["", "buckets/"])
def test_a_scan_of_more_files_than_the_resolver_quota_never_waits(spark, hub, repo_id, prefix):
    put = hub.put_bucket_files if prefix else hub.put_files
    put(repo_id, {f"data/train-{n:05}.parquet": parquet_bytes({"id": [n]}) for n in range(120)})
    hub.settings.resolve_quota = 30

    rows = spark.read.format("huggingface").load(prefix + repo_id).collect()

    assert sorted(row.id for row in rows) == list(range(120))
    assert hub.traffic.requests("resolve") <= 15
    assert hub.traffic.requests("xet_token") == 1


@pytest.mark.parametrize(("tokens_expire", "token_calls"), [(False, 1), (True, 2)])
def test_token_calls_do_not_grow_with_tasks(spark, hub, repo_id, tokens_expire, token_calls):
    if tokens_expire:
        hub.faults.expire("xorb_upload", skip=3)

    spark.range(0, 200, numPartitions=20).write.format("huggingface").mode("overwrite").save(repo_id)

    assert hub.traffic.requests("xet_token", path="xet-write-token") == token_calls
    assert spark.read.format("huggingface").load(repo_id).count() == 200
