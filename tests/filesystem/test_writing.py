"""Buckets as working storage, while their listing lags."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import datasets
import pytest

from support.hadoop import values
from support.reading import column, failure, read
from support.writing import numbers, save


@pytest.fixture(autouse=True)
def lagging(hub, _reset_hub):
    hub.settings.bucket_listing_lag_seconds = 30


def content_of(file):
    return bytes(file.blob.content.slice(0, file.blob.size))


def stored(hub, bucket_id):
    """The paths, with each name cut at its first hyphen."""
    return [path.split("-")[0] for path in hub.list_bucket_files(bucket_id)]


@pytest.mark.core
def test_a_job_uploads_each_byte_once_in_a_few_requests(spark, hub, bucket_id, bucket):
    df = spark.range(0, 20_000, 1, 8).selectExpr("id", "sha2(string(id + rand()), 512) AS text")

    df.write.option("compression", "gzip").json(f"{bucket}/out")

    assert stored(hub, bucket_id) == ["out/_SUCCESS", *["out/part"] * 8]
    assert hub.traffic.uploaded() < 1.1 * sum(file.blob.size for file in hub.bucket(bucket_id).files.values())
    assert hub.traffic.rationed_requests() <= 8
    assert values(spark.read.json(f"{bucket}/out").select("id")) == list(range(20_000))


def test_modes_and_partitions(spark, hub, bucket_id, bucket):
    def write(ids, mode, **options):
        df = spark.range(*ids, 1, 2).selectExpr("id", "concat('a:', id % 3) AS key")
        df.write.mode(mode).options(**options).partitionBy("key").orc(f"{bucket}/t")
        return values(spark.read.orc(f"{bucket}/t").select("id"))

    hub.put_bucket_files(bucket_id, {"t2/other": "kept"})
    assert write((50, 56), "error") == list(range(50, 56))
    assert write((0, 3), "overwrite") == [0, 1, 2]
    assert write((3, 6), "append") == [0, 1, 2, 3, 4, 5]
    assert write((9, 11), "overwrite", partitionOverwriteMode="dynamic") == [2, 5, 9, 10]
    with pytest.raises(Exception, match="already exists"):
        write((0, 1), "error")
    folders = [f"t/key=a%3A{n}/part" for n in (0, 1, 2, 2)]
    assert [path for path in stored(hub, bucket_id) if "_SUCCESS" not in path] == [*folders, "t2/other"]


def test_a_failed_job_leaves_nothing(spark, hub, bucket_id, bucket):
    with pytest.raises(Exception, match="too late"):
        spark.range(0, 8, 1, 4).selectExpr("if(id < 7, id, raise_error('too late')) AS id").write.csv(f"{bucket}/out")

    assert hub.list_bucket_files(bucket_id) == []
    spark.range(2).write.csv(f"{bucket}/out")


def test_a_job_fails_if_its_files_cannot_be_named(spark, hub, bucket):
    hub.faults.status("bucket_batch", 403, "No.")

    assert failure(lambda: spark.range(2).write.csv(f"{bucket}/out")).startswith("[HF_FORBIDDEN]")


def test_jobs_that_append_to_one_folder_at_once_lose_nothing(spark, bucket):
    start = Barrier(3)

    def append(first):
        start.wait()
        spark.range(first, first + 10, 1, 3).write.mode("append").parquet(f"{bucket}/out")

    with ThreadPoolExecutor() as pool:
        list(pool.map(append, (0, 10, 20)))

    assert values(spark.read.parquet(f"{bucket}/out")) == list(range(30))


def test_a_folder_passes_between_the_data_source_and_the_file_system(spark, files, hub, bucket_id, bucket):
    save(numbers(spark, 0, 4, 2), f"{bucket}/d")
    assert values(spark.read.parquet(f"{bucket}/d/data").select("id")) == [0, 1, 2, 3]

    numbers(spark, 4, 6, 1).write.mode("overwrite").parquet(f"{bucket}/d")
    assert stored(hub, bucket_id) == ["d/_SUCCESS", "d/part"]
    assert column(read(spark, f"{bucket}/d")) == [4, 5]

    save(numbers(spark, 6, 8, 1), f"{bucket}/d", "overwrite")
    assert files.call("rename", f"{bucket}/d", files.path(f"{bucket}/e/f"))
    assert column(read(spark, f"{bucket}/e/f")) == [6, 7]
    assert not files.call("exists", f"{bucket}/d")


def test_datasets_reads_what_spark_wrote_beside_empty_folders(spark, files, hub, bucket_id, bucket):
    files.call("mkdirs", f"{bucket}/empty/deeper")
    spark.range(3).write.parquet(f"{bucket}/out")
    hub.bucket(bucket_id).catch_up()

    assert files.names(bucket) == ["empty", "out"]
    assert {path.split("/")[0] for path in hub.list_bucket_files(bucket_id)} == {"out"}
    assert sorted(datasets.load_dataset(f"buckets/{bucket_id}/out", split="train")["id"]) == [0, 1, 2]


def test_a_rename_moves_no_content(files, hub, bucket_id, bucket, noise):
    content = noise(100_000)
    hub.put_bucket_files(bucket_id, {"a/1": content})
    hub.bucket(bucket_id).catch_up()

    assert files.call("rename", f"{bucket}/a", files.path(f"{bucket}/b"))

    assert hub.traffic.requests("cas", "s3", "cdn") == 0
    assert hub.list_bucket_files(bucket_id) == ["b/1"]
    assert (files.names(bucket), files.read(f"{bucket}/b/1")) == (["b"], content)


def test_a_listing_waits_for_the_job_of_another_application(spark, hub, bucket_id, bucket):
    hub.put_bucket_files(bucket_id, {"out/part-0": "a", "out/_SUCCESS": ""})
    hub.faults.before("bucket_paths_info", lambda _: hub.bucket(bucket_id).catch_up())

    assert values(spark.read.text(f"{bucket}/out")) == ["a"]


def test_a_missing_bucket_is_created_private(spark, hub, bucket_id):
    spark.range(1).write.json(f"hf://buckets/{bucket_id}/out")

    assert hub.bucket(bucket_id).private


def test_a_write_to_a_repo_is_refused(spark, files, hub, repo_id, repo):
    hub.put_files(repo_id, {"out/a.txt": "a"})

    for action in (
        lambda: spark.range(1).write.json(f"{repo}/out"),
        lambda: spark.range(1).write.mode("overwrite").json(f"{repo}/new"),
        lambda: files.call("delete", f"{repo}/out", True),
        lambda: files.write(f"{repo}/b", b"b"),
    ):
        assert 'format("huggingface")' in failure(action)


def test_a_stream_with_state_restarts_from_its_checkpoint(spark, files, hub, bucket_id, bucket):
    def run():
        writer = (
            spark.readStream.option("token", hub.token)
            .text(f"{bucket}/in")
            .distinct()
            .writeStream.trigger(availableNow=True)
        )
        writer.start(f"{bucket}/out", "parquet", checkpointLocation=f"{bucket}/state").awaitTermination()
        return values(spark.read.parquet(f"{bucket}/out"))

    files.write(f"{bucket}/in/1", b"a\nb")
    assert run() == ["a", "b"]
    files.write(f"{bucket}/in/2", b"b\nc")
    assert run() == ["a", "b", "c"]
    assert not [path for path in hub.list_bucket_files(bucket_id) if path.endswith(".tmp")]
    assert not [file for file in hub.bucket(bucket_id).files.values() if hub.token.encode() in content_of(file)]


def test_the_log_of_another_applications_stream_is_listed_whole(files, hub, bucket_id, bucket):
    hub.put_bucket_files(bucket_id, {"state/offsets/0": "v1", "state/offsets/1": "v1"})

    assert files.names(f"{bucket}/state/offsets") == ["0", "1"]


def test_checkpoints_of_dataframes(spark, bucket):
    before = spark._jsc.sc().checkpointDir()
    spark.sparkContext.setCheckpointDir(f"{bucket}/checkpoints")
    try:
        assert values(spark.range(0, 6, 1, 3).checkpoint()) == list(range(6))
    finally:
        getattr(spark._jsc.sc(), "checkpointDir_$eq")(before)


def test_a_model_is_saved_over_another_and_loaded(spark, bucket):
    from pyspark.ml.feature import StringIndexerModel

    for labels in (["a"], ["b", "c"]):
        StringIndexerModel.from_labels(labels, "text", "index").write().overwrite().save(f"{bucket}/model")

    assert StringIndexerModel.load(f"{bucket}/model").labels == ["b", "c"]
