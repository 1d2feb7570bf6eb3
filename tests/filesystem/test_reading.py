"""Spark's own formats on `hf://` paths."""

import datetime
import io
import random
import time
import zlib

import pyarrow.orc
import pytest
from huggingface_hub import CommitOperationAdd

from support.hadoop import contents, values
from support.parquet import parquet_bytes
from support.reading import failure
from support.waiting import eventually

NAMES = ["a b.txt", "50%.txt", "%41.txt", "#1.txt", "why?.txt", "12:30.txt", "ünï/日本.txt", "a+b/c=d ", "[x].txt"]


def test_files_of_any_name_come_with_the_path_that_was_asked_for(spark, hub, repo_id, repo, bucket_id, bucket):
    stored = {f"in/{name}": name.encode() for name in NAMES}
    hub.put_files(repo_id, stored, revision="refs/convert/parquet")
    hub.put_bucket_files(bucket_id, stored)

    for root in (f"{repo}@refs/convert/parquet", f"{repo}@refs%2Fconvert%2Fparquet", bucket):
        found = contents(spark, f"{root}/in", recursiveFileLookup=True)
        assert found == {f"{root}/{path}": content for path, content in stored.items()}
    assert values(spark.read.text(f"{bucket}/in/*.txt")) == sorted(name for name in NAMES if "/" not in name)


def test_globs_of_orc_and_text_in_a_pull_request(spark, api, hub, repo_id, repo):
    hub.put_files(repo_id, {"main.txt": "main"})
    orc = io.BytesIO()
    pyarrow.orc.write_table(pyarrow.table({"id": [1]}), orc)
    added = [CommitOperationAdd("ü #1/50%+:.orc", orc.getvalue()), CommitOperationAdd("more.txt", b"more")]
    api.create_commit(repo_id, added, commit_message="Add", repo_type="dataset", create_pr=True)

    assert values(spark.read.orc(f"{repo}@refs/pr/1/*/*.orc", mergeSchema=True)) == [1]
    assert values(spark.read.text(f"{repo}@refs/pr/1/m*")) == ["main", "more"]


def test_globs_folders_and_empty_files(files, hub, repo_id, repo):
    hub.put_files(repo_id, {"a/x/1.txt": "1", "a/y/2.txt": "2", "a/y/3.csv": "", "a.txt": "4", "a-b/5.txt": "5"})

    def glob(pattern):
        found = files.call("globStatus", f"{repo}/{pattern}")
        return None if found is None else [each.getPath().toString().removeprefix(f"{repo}/") for each in found]

    assert glob("a/*/*.txt") == ["a/x/1.txt", "a/y/2.txt"]
    assert glob("{a/y,a-b}/[3-5].???") == ["a-b/5.txt", "a/y/3.csv"]
    assert glob("a*") == ["a", "a-b", "a.txt"]
    assert (glob("b/*"), glob("b")) == ([], None)
    assert sorted(files.names(repo)) == [".gitattributes", "a", "a-b", "a.txt"]
    assert files.read(f"{repo}/a/y/3.csv") == b""


@pytest.mark.core
def test_a_dataframe_keeps_its_commit_and_a_new_read_sees_the_next(spark, hub, repo_id, repo):
    hub.put_files(repo_id, {"d/a.parquet": parquet_bytes({"id": [1]}), "d/b.parquet": parquet_bytes({"id": [2]})})
    newer = {"d/a.parquet": parquet_bytes({"id": [10, 30], "more": ["x", "y"]})}
    hub.faults.before("tree", lambda _: hub.put_files(repo_id, newer, delete=["d/b.parquet"]))

    old = spark.read.parquet(f"{repo}/d")
    new = spark.read.parquet(f"{repo}/d")

    assert (old.columns, new.columns) == (["id"], ["id", "more"])
    assert values(old) == [1, 2]
    assert values(old.union(new.select("id"))) == [1, 2, 10, 30]
    assert values(old.where("id > 0")) == [1, 2]


def test_the_schema_of_json_comes_from_the_commit_that_was_listed(spark, hub, repo_id, repo):
    hub.put_files(repo_id, {f"{n}.json": f'{{"id": {n}}}' for n in range(40)})
    hub.faults.before("tree", lambda _: hub.put_files(repo_id, {"0.json": '{"other": 1}'}, delete=["1.json"]))

    df = spark.read.json(f"{repo}/*.json")

    assert df.columns == ["id"]
    assert values(df) == list(range(40))
    assert hub.traffic.requests("api") <= 6


def test_a_replaced_bucket_file_is_never_read_as_a_mix(spark, hub, bucket_id, bucket):
    hub.put_bucket_files(bucket_id, {"a.txt": "old\nold\n"})
    df = spark.read.text(bucket)
    hub.put_bucket_files(bucket_id, {"a.txt": "new\nnew\n"})

    assert failure(df.collect).startswith("[HF_FILE_CHANGED]")
    assert values(spark.read.text(bucket)) == ["new", "new"]


def test_a_table_sees_new_files_once_it_is_refreshed(spark, hub, bucket_id, bucket):
    hub.put_bucket_files(bucket_id, {"t/0.txt": "0"})
    spark.read.text(f"{bucket}/t").createOrReplaceTempView("refreshed")
    for count in (1, 2):
        hub.put_bucket_files(bucket_id, {f"t/{count}.txt": str(count)})
        spark.catalog.refreshTable("refreshed")
        assert values(spark.table("refreshed")) == [str(n) for n in range(count + 1)]


@pytest.mark.parametrize("kind", ["repo", "bucket"])
def test_a_tree_of_many_folders_is_listed_in_a_few_requests(spark, files, hub, repo_id, repo, bucket_id, bucket, kind):
    tree = {f"t/n={n}/a.txt": str(n) for n in range(40)}
    hub.put_files(repo_id, tree)
    hub.put_bucket_files(bucket_id, tree)
    root = {"repo": repo, "bucket": bucket}[kind]

    for paths in (f"{root}/t", f"{root}/t/*/*.txt", [f"{root}/{path}" for path in tree]):
        hub.traffic.clear()
        assert len(spark.read.text(paths).inputFiles()) == 40
        assert hub.traffic.requests("api") <= 7
    hub.traffic.clear()
    found = files.call("listFiles", f"{root}/t", True)
    assert found.next().getLen() == 1
    assert hub.traffic.requests("api") <= 4


@pytest.mark.core
def test_small_files_are_fetched_before_their_turn_and_only_once(spark, hub, repo_id, repo, noise):
    stored = {f"n={n % 2}/{n}.jpg": noise(2000 + n) for n in range(60)}
    hub.put_files(repo_id, stored)

    def wait_for_other_files(_):
        eventually(lambda: len({request.url for request in hub.traffic.select("cdn")}) > 4)

    hub.faults.before("cdn", wait_for_other_files, times=None)

    rows = spark.read.format("binaryFile").load(repo).where("n = 1").collect()

    assert {row.path: row.content for row in rows} == {f"{repo}/{k}": v for k, v in stored.items() if "n=1" in k}
    assert hub.traffic.requests("cdn") == 30


@pytest.mark.core
def test_parquet_fetches_only_the_columns_that_are_read(spark, hub, repo_id, repo, noise):
    blobs = [noise(100_000) for _ in range(60)]
    hub.put_files(
        repo_id, {"a.parquet": parquet_bytes({"id": range(60), "blob": blobs, "n": range(60)}, row_group_size=7)}
    )
    df = spark.read.parquet(repo)

    assert values(df.selectExpr("id + n")) == list(range(0, 120, 2))
    assert hub.traffic.downloaded("cdn") < 1_500_000
    assert [bytes(row.blob) for row in df.orderBy("id").collect()] == blobs


@pytest.mark.parametrize(("row_groups", "requests_for_a_footer"), [(1, 1), (100, 2)])
def test_the_footers_of_large_files_are_fetched_before_their_turn(
    spark, hub, repo_id, repo, noise, row_groups, requests_for_a_footer
):
    stored = {}
    for n in range(8):
        columns = {"id": range(500 * n, 500 * (n + 1)), "blob": [noise(2500) for _ in range(500)]}
        columns["note"] = ["x" * 200] * 500
        stored[f"{n}.parquet"] = parquet_bytes(columns, row_group_size=500 // row_groups)
    hub.put_files(repo_id, stored)
    df = spark.read.schema("id long").parquet(repo)

    def wait_for_other_files(_):
        eventually(lambda: len({request.url for request in hub.traffic.select("cdn")}) > 4)

    hub.faults.before("cdn", wait_for_other_files, times=None)

    assert df.count() == 4000
    assert hub.traffic.requests("cdn") == 8 * requests_for_a_footer
    assert values(df) == list(range(4000))


def test_the_next_large_files_are_begun_only_if_most_of_each_is_read(spark, hub, repo_id, repo, noise):
    blobs = [noise(100_000) for _ in range(540)]

    def file_of(ids):
        return parquet_bytes({"id": ids, "blob": [blobs[id] for id in ids]}, row_group_size=15)

    stored = {f"{n}.parquet": file_of(range(90 * n, 90 * (n + 1))) for n in range(6)}
    hub.put_files(repo_id, stored)
    df = spark.read.schema("id long, blob binary").parquet(repo).coalesce(1)

    assert values(df.select("id")) == list(range(540))
    assert hub.traffic.downloaded("cdn") < 4_000_000

    hub.traffic.clear()
    assert df.selectExpr("sum(crc32(blob))").first()[0] == sum(map(zlib.crc32, blobs))
    assert hub.traffic.downloaded("cdn") < 1.05 * sum(map(len, stored.values()))
    # A head start begins at the first byte, which Parquet's reader never asks for.
    assert sum(each.headers["range"].startswith("bytes=0-") for each in hub.traffic.select("cdn")) == 5


def test_the_next_large_file_is_begun_before_the_reader_is_done_with_this_one(spark, hub, repo_id, repo, noise):
    stored = {"first.bin": noise(10_000_000), "second.bin": noise(9_000_000)}
    hub.put_files(repo_id, stored)
    overlaps = []

    def hold_back_the_end(request):
        if request.headers["range"].endswith("-9999999"):
            eventually(lambda: hub.traffic.requests("cdn", path="second.bin"))
            overlaps.append(True)

    hub.faults.before("cdn", hold_back_the_end, path="first.bin", times=None)
    files = spark.read.format("binaryFile").load(repo).coalesce(1)

    assert values(files.selectExpr("crc32(content)")) == sorted(map(zlib.crc32, stored.values()))
    assert overlaps
    assert hub.traffic.downloaded("cdn") == 19_000_000


def test_an_outage_that_only_the_next_file_met_does_not_fail_the_task(spark, hub, repo_id, repo, noise, hasty):
    stored = {"first.bin": noise(10_000_000), "second.bin": noise(9_000_000)}
    hub.put_files(repo_id, stored)
    outage = hub.faults.status("cdn", 503, path="second.bin", times=None)

    def end_the_outage_once_the_tries_stop(request):
        if request.headers["range"].endswith("-9999999"):
            eventually(lambda: outage.hits)
            time.sleep(1)
            outage.times = outage.hits

    hub.faults.before("cdn", end_the_outage_once_the_tries_stop, path="first.bin", times=None)
    files = spark.read.format("binaryFile").load(repo).coalesce(1)

    assert values(files.selectExpr("crc32(content)")) == sorted(map(zlib.crc32, stored.values()))


def test_a_large_file_that_only_has_the_name_of_parquet_is_read_as_it_is(spark, hub, repo_id, repo, noise):
    lengths = [-1, 0, 200_000, 1_100_000, 2**31 - 1]
    stored = {f"{n}.parquet": noise(1_200_000) + n.to_bytes(4, "little", signed=True) + b"PAR1" for n in lengths}
    hub.put_files(repo_id, stored)

    assert contents(spark, repo) == {f"{repo}/{path}": content for path, content in stored.items()}


def test_the_splits_of_a_text_file_fetch_little_beyond_their_own_bytes(spark, hub, bucket_id, bucket):
    generator = random.Random(1)
    lines = [generator.randbytes(generator.randrange(20_000)).hex() for _ in range(300)]
    hub.put_bucket_files(bucket_id, {"a.txt": "\n".join(lines)})

    assert values(spark.read.text(bucket)) == sorted(lines)
    assert hub.traffic.downloaded("cdn") < 1.1 * sum(map(len, lines))
    assert sorted(spark.sparkContext.textFile(f"{bucket}/*.txt", 3).collect()) == sorted(lines)


def test_only_what_is_known_to_be_missing_is_not_found(files, hub, new_id, repo_id, repo, hasty):
    def error_of(address):
        with pytest.raises(Exception) as caught:
            files.call("getFileStatus", address)
        return caught.value.java_exception.toString()

    hub.put_files(repo_id, {"a.txt": "a"})
    foreign = f"{hub.other_user}/{new_id().split('/')[1]}"
    hub.create_repo(foreign, private=True)
    hub.create_bucket(foreign, private=True)

    for missing in (f"{repo}/a", f"hf://datasets/{new_id()}/a", f"hf://buckets/{new_id()}/a"):
        assert error_of(missing).startswith("java.io.FileNotFoundException")
    for hidden in (f"hf://datasets/{foreign}/a", f"hf://buckets/{foreign}/a"):
        assert error_of(hidden).startswith("java.io.IOException: [HF_DATASET_NOT_FOUND]")
    assert error_of(f"{repo}@v9/a.txt").startswith("java.io.IOException: [HF_REVISION_NOT_FOUND]")
    assert error_of("hf://models/a/b").startswith("java.io.IOException: [HF_INVALID_PATH]")
    hub.faults.status("api", 503, times=None)
    assert error_of(f"{repo}/a.txt").startswith("java.io.IOException: [HF_HUB_UNAVAILABLE]")


def test_a_gated_repo_is_listed_but_not_read(spark, hub, new_id):
    gated = f"{hub.other_user}/{new_id().split('/')[1]}"
    hub.create_repo(gated, gated=True)
    hub.put_files(gated, {"a.txt": "a"})

    assert failure(spark.read.text(f"hf://datasets/{gated}").collect).startswith("[HF_GATED]")


def test_a_stream_reads_each_file_of_a_repo_once_however_far_apart_the_commits(spark, hub, repo_id, repo, tmp_path):
    now, seen = datetime.datetime.now(datetime.timezone.utc), []
    hub.put_files(repo_id, {"in/a.txt": "a"}, date=now - datetime.timedelta(days=30))
    writer = spark.readStream.text(f"{repo}/in").writeStream.option("checkpointLocation", str(tmp_path))
    query = writer.foreachBatch(lambda batch, _: seen.extend(values(batch))).start()
    try:
        query.processAllAvailable()
        hub.put_files(repo_id, {"in/b.txt": "b"})
        query.processAllAvailable()
        query.processAllAvailable()
    finally:
        query.stop()

    assert seen == ["a", "b"]
    yesterday = (now - datetime.timedelta(days=1)).strftime("%Y-%m-%dT%H:%M:%S")
    assert list(contents(spark, f"{repo}/in", modifiedAfter=yesterday)) == [f"{repo}/in/b.txt"]
