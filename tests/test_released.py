"""What the released version stored opens whole, and takes further writes."""

import shutil
from pathlib import Path

import pytest

from support.reading import column, read
from support.streams import forget_last_batch, stream
from support.writing import bucket_ids, data_files, ids, numbers, save

SAMPLES = Path(__file__).parent / "released"


@pytest.fixture
def bucket(hub, bucket_id):
    folder = SAMPLES / "bucket"
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    hub.put_bucket_files(bucket_id, files)
    return f"buckets/{bucket_id}"


def cities(spark, *rows):
    return spark.sql(f"SELECT * FROM VALUES {', '.join(rows)} AS cities(id, city)")


def test_folders_with_percent_signs_prune_take_appends_and_are_replaced(spark, hub, repo_id):
    hub.put_folder(repo_id, SAMPLES / "partitions")
    assert read(spark, repo_id, split="test").count() == 0
    hub.traffic.clear()
    assert column(read(spark, repo_id).filter("city = 'New York'")) == [1]
    assert not [each for each in hub.traffic.log if "city=100" in each.url]

    save(cities(spark, "(9L, 'Rome')"), repo_id, "append", write_id="first")
    save(cities(spark, "(5L, '100%')"), repo_id, "append")
    assert sorted(column(read(spark, repo_id).filter("city = '100%'"))) == [2, 5]

    replacing = cities(spark, "(6L, '100%')", "(7L, repeat('a b', 70))", "(8L, 'New York')")
    save(replacing, repo_id, "overwrite", partition_by=["city"], partitionOverwriteMode="dynamic")
    assert not [path for path in data_files(hub, repo_id) if "%" in path]
    save(cities(spark, "(10L, 'Oslo')"), repo_id, split="test")
    assert (sorted(ids(repo_id)), ids(repo_id, split="test")) == ([3, 6, 7, 8], [10])


def test_a_buckets_tagged_files_and_receipts_count(spark, hub, bucket_id, bucket):
    plain = f"{bucket}/plain"
    save(numbers(spark, 9, 10), plain, "append", write_id="done")
    save(numbers(spark, 3, 4), plain, "append")
    assert column(read(spark, plain)) == ids(plain) == [0, 1, 2, 3]
    save(numbers(spark, 4, 5), plain, "overwrite")
    assert bucket_ids(hub, bucket_id, "plain/") == [4]

    save(numbers(spark, 1, 3), f"{bucket}/crashed", "append", write_id="crashed")
    assert bucket_ids(hub, bucket_id, "crashed/") == [0, 1, 2]


def test_a_stage_keeps_its_receipt_and_a_root_card_its_folder(spark, bucket):
    stages, carded = f"{bucket}/stages", f"{bucket}/carded"
    save(numbers(spark, 9, 10), stages, "append", data_dir="a", write_id="stage")
    save(numbers(spark, 1, 2), stages, "append", data_dir="a")
    assert column(read(spark, stages, data_dir="a")) == [0, 1]

    save(cities(spark, "(8L, 'New York')"), carded, "append", data_dir="b")
    save(spark.sql("SELECT 'x' AS text"), carded, data_dir="new")
    assert sorted(ids(carded)) == sorted(column(read(spark, carded, data_dir="b"))) == [7, 8]
    assert read(spark, carded, data_dir="new").columns == ["text"]


def test_a_stream_resumes_from_its_checkpoint_and_replays_nothing(spark, hub, new_id, tmp_path):
    source, sink, checkpoint = new_id(), new_id(), tmp_path / "checkpoint"
    hub.put_folder(source, SAMPLES / "stream-source")
    hub.put_folder(sink, SAMPLES / "stream-sink")
    shutil.copytree(SAMPLES / "stream-checkpoint", checkpoint)
    forget_last_batch(checkpoint)
    save(numbers(spark, 2, 3), source, "append")

    writer = stream(spark, source).writeStream.format("huggingface").option("checkpointLocation", str(checkpoint))
    writer.trigger(availableNow=True).start(sink).awaitTermination()
    assert ids(sink) == [0, 1, 2]
