"""A second query downloads nothing again, and the cache never changes who gets which rows."""

import dataclasses
import json
import random
import shutil
import stat
from pathlib import Path

import pytest

from localhub import OTHER_USER_TOKEN, LocalHub
from localhub.content import Content
from support.parquet import parquet_bytes
from support.reading import column, failure, read, rows
from support.waiting import eventually

FILE = "data/train-00000.parquet"
IDS = list(range(400))


@pytest.fixture
def cold_cache():
    """The cache stays as it is when these tests clear the traffic."""


def table(seed=0):
    """Of the same size whatever the seed."""
    noise = random.Random(seed).randbytes
    columns = {"id": IDS, "left": [noise(4000) for _ in IDS], "right": [noise(4000) for _ in IDS]}
    return parquet_bytes(columns, row_group_size=200, compression="none", write_statistics=False)


def digest(df):
    return df.selectExpr("bit_xor(xxhash64(*))").first()[0]


def data_traffic(hub):
    return hub.traffic.downloaded("cdn"), hub.traffic.requests("resolve", path="train")


def cache_folder(spark):
    return Path(spark._jvm.io.github.sparkhf.compat.Cluster.localPath("huggingface-cache").getPath())


@pytest.mark.core
def test_a_second_load_takes_no_bytes_and_no_resolves_even_after_a_commit(spark, hub, repo_id):
    hub.put_files(repo_id, {FILE: table()})
    expected = digest(read(spark, repo_id))
    hub.put_files(repo_id, {"README.md": "Another commit."})
    hub.traffic.clear()

    assert digest(read(spark, repo_id)) == expected
    assert data_traffic(hub) == (0, 0)

    store = spark._jsparkSession.sharedState().statusStore()

    def served():
        execution = store.executionsList().last()
        values, metrics = store.executionMetrics(execution.executionId()), execution.metrics()
        for metric in map(metrics.apply, range(metrics.size())):
            if metric.name() == "bytes served from the cache" and values.contains(metric.accumulatorId()):
                return int(values.apply(metric.accumulatorId()).replace(",", ""))
        return 0

    eventually(lambda: served() > 0.9 * len(table()))


def test_queries_that_overlap_download_each_byte_once(spark, hub, repo_id):
    hub.put_files(repo_id, {FILE: table()})
    digest(read(spark, repo_id).select("left"))
    assert hub.traffic.downloaded("cdn") < 0.9 * len(table())

    whole = digest(read(spark, repo_id))

    assert hub.traffic.downloaded("cdn") <= len(table())
    hub.traffic.clear()
    assert digest(read(spark, repo_id, cache=False)) == whole
    assert hub.traffic.downloaded("cdn") > 0.99 * len(table())


def test_small_files_in_git_are_kept_too(spark, hub, repo_id):
    hub.put_files(repo_id, {"train.jsonl": "".join(json.dumps({"id": id}) + "\n" for id in IDS)})
    column(read(spark, repo_id))
    hub.traffic.clear()

    assert column(read(spark, repo_id)) == IDS
    assert data_traffic(hub) == (0, 0)


@pytest.mark.parametrize("prefix", ["", "buckets/"])
def test_a_file_replaced_by_one_of_the_same_size_is_read_anew(spark, hub, repo_id, prefix):
    put = hub.put_bucket_files if prefix else hub.put_files
    assert len(table(0)) == len(table(1))
    digests = []
    for seed in (0, 1, 0):
        put(repo_id, {FILE: table(seed)})
        hub.traffic.clear()
        digests.append(digest(read(spark, prefix + repo_id)))

    assert digests[0] == digests[2] != digests[1]
    assert data_traffic(hub) == (0, 0)


@pytest.mark.parametrize("files", [{FILE: parquet_bytes({"id": IDS})}, {"train.csv": "id\n1\n"}], ids=["lfs", "git"])
def test_a_gated_repo_is_served_only_while_the_hub_would_serve_it(spark, hub, repo_id, files):
    repo = hub.create_repo(repo_id)
    hub.put_files(repo_id, {"README.md": "Everyone may read this.", **files})
    expected = rows(read(spark, repo_id))
    assert rows(read(spark, repo_id, token=OTHER_USER_TOKEN)) == expected
    repo.gated = True
    hub.traffic.clear()

    assert rows(read(spark, repo_id)) == expected
    assert hub.traffic.downloaded("cdn") == 0
    for token in (OTHER_USER_TOKEN, False):
        assert "gated" in failure(lambda token=token: rows(read(spark, repo_id, token=token))).lower()


def test_a_loaded_gated_repo_is_asked_again_after_a_while(spark, hub, repo_id, scale_time):
    hub.create_repo(repo_id, gated=True)
    hub.put_files(repo_id, {FILE: table()})
    df = read(spark, repo_id)
    expected = digest(df)
    hub.traffic.clear()
    assert (digest(df), data_traffic(hub)) == (expected, (0, 0))

    scale_time(pauses=1e-9)  # Every earlier answer of the Hub is then too old.
    assert digest(df) == expected
    downloaded, resolves = data_traffic(hub)
    assert downloaded == 0 and resolves > 0

    hub.faults.status("resolve", 403, "Access was withdrawn", code="GatedRepo", times=None)
    assert "[HF_GATED]" in failure(lambda: digest(df))


def test_a_server_that_claims_the_hash_of_a_cached_file_neither_gets_nor_replaces_it(spark, hub, repo_id):
    hub.put_files(repo_id, {FILE: table(0)})
    genuine = digest(read(spark, repo_id))
    with LocalHub() as other:
        claimed = dataclasses.replace(hub.blob_of(table(0)), load=other.blob_of(table(1)).load)
        other.put_files(repo_id, {FILE: claimed})

        assert digest(read(spark, repo_id, endpoint=other.endpoint)) != genuine
    assert digest(read(spark, repo_id)) == genuine


def test_the_same_content_in_another_repo_is_downloaded_again(spark, hub, new_id):
    """The benchmark's cold runs rely on this."""
    for repo_id in (new_id(), new_id()):
        hub.put_files(repo_id, {FILE: table()})
        hub.traffic.clear()
        digest(read(spark, repo_id))
        assert hub.traffic.downloaded("cdn") > 0.99 * len(table())


def test_the_folder_is_private_and_may_be_deleted(spark, hub, repo_id):
    hub.put_files(repo_id, {FILE: table()})
    expected = digest(read(spark, repo_id))
    folder = cache_folder(spark)
    eventually(folder.exists)
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700

    shutil.rmtree(folder, ignore_errors=True)

    assert digest(read(spark, repo_id)) == expected


@pytest.mark.parametrize("place", [slice(4, 100), slice(-100, None)], ids=["page", "footer"])
def test_bytes_that_arrived_damaged_are_not_kept(spark, hub, repo_id, place):
    damaged = bytearray(table())
    damaged[place] = b"\xff" * len(damaged[place])
    hub.put_files(repo_id, {FILE: table()})
    blob = hub.repo(repo_id).at("main").files[FILE].blob
    sound, blob.content = blob.content, Content([bytes(damaged)])
    assert "[HF_BAD_FILE]" in failure(lambda: column(read(spark, repo_id)))

    blob.content = sound

    assert column(read(spark, repo_id)) == IDS


def test_a_bad_value_for_the_option_is_refused(spark, repo_id):
    assert "Option 'cache' must be true or false" in failure(lambda: read(spark, repo_id, cache="disk"))
