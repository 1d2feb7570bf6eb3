"""Provenance and streams, which the scan gives to every format alike."""

import gzip
import json

import pyarrow as pa
import pytest

from support.files import arrow_bytes, json_lines, tar_bytes, zip_bytes
from support.parquet import parquet_bytes
from support.reading import read
from support.streams import drain, stream


def lines(texts):
    return json_lines(*({"text": text} for text in texts))


# For each suffix: the file that holds these texts, and the expression that gives one back.
FORMATS = {
    "parquet": (lambda texts: parquet_bytes({"text": texts}, row_group_size=1), "text"),
    "arrow": (lambda texts: arrow_bytes(pa.table({"text": texts}), batch_rows=1), "text"),
    "jsonl": (lines, "text"),
    "jsonl.gz": (lambda texts: gzip.compress(lines(texts).encode()), "text"),
    "json": (lambda texts: json.dumps([{"text": text} for text in texts]), "text"),
    "csv": (lambda texts: "\n".join(["text", *texts]), "text"),
    "txt": ("\n".join, "text"),
    "zip": (lambda texts: zip_bytes({f"{text}.jsonl": lines([text]) for text in texts}), "text"),
    "tar": (lambda texts: tar_bytes({f"{text}.{end}": text for text in texts for end in ("txt", "cls.txt")}), "txt"),
    "images.zip": (lambda texts: zip_bytes({f"{text}.png": text for text in texts}), "string(image.bytes)"),
}
every_format = pytest.mark.parametrize("suffix", FORMATS)


@every_format
def test_each_row_knows_where_it_comes_from_and_filters_skip_files(spark, hub, repo_id, suffix):
    make, text = FORMATS[suffix]
    first, second, third = (f"data/{name}.{suffix}" for name in ("train-0", "train-1", "test-0"))
    commit = hub.put_files(repo_id, {first: make(["a", "b"]), second: make(["c", "d"]), third: make(["e"])})
    frame = read(spark, repo_id, split="train+test")
    assert "_metadata" not in frame.columns

    hub.traffic.clear()
    chosen = frame.filter(f"_metadata.split = 'train' AND _metadata.file_path != '{first}' AND {text} = 'd'")
    assert chosen.selectExpr(text, "_metadata").first() == ("d", (second, 1, "default", "train", commit))
    assert hub.traffic.requests(path=first) == hub.traffic.requests(path=third) == 0

    origins = frame.selectExpr(text, "input_file_name()", "_metadata.row_index").collect()
    assert origins == [("a", first, 0), ("b", first, 1), ("c", second, 0), ("d", second, 1), ("e", third, 0)]


@every_format
def test_a_stream_follows_new_files(spark, hub, repo_id, tmp_path, suffix):
    make, text = FORMATS[suffix]
    hub.put_files(repo_id, {f"data/train-1.{suffix}": make(["a", "b"])})
    frame = stream(spark, repo_id).selectExpr(f"{text} AS id")
    assert drain(frame, tmp_path) == [["a", "b"]]
    hub.put_files(repo_id, {f"data/train-0.{suffix}": make(["c"])})
    assert drain(frame, tmp_path) == [["c"]]


def test_loose_media_files_keep_their_labels_as_a_stream_grows(spark, hub, repo_id, tmp_path):
    hub.put_files(repo_id, {"train/cat/1.png": "1", "train/dog/2.png": "2"})
    origins = read(spark, repo_id).select("_metadata.file_path", "_metadata.row_index").collect()
    assert origins == [("train/cat/1.png", 0), ("train/dog/2.png", 0)]
    frame = stream(spark, repo_id)
    assert drain(frame, tmp_path, "label") == [[0, 1]]
    hub.put_files(repo_id, {"train/dog/0.png": "3"})
    assert drain(frame, tmp_path, "label") == [[1]]


@pytest.mark.parametrize("suffix", ["parquet", "jsonl"])
@pytest.mark.core
def test_row_index_is_the_place_in_the_file_despite_parts_slices_and_filters(spark, hub, repo_id, suffix):
    rows = [{"id": id} for id in range(3000)]
    content = json_lines(*rows) if suffix == "jsonl" else parquet_bytes(pa.Table.from_pylist(rows), row_group_size=500)
    hub.put_files(repo_id, {f"train.{suffix}": content})
    spark.conf.set("spark.sql.files.maxPartitionBytes", 4000)
    try:
        for options, count in [({}, 3000), ({"split": "train[700:-5]", "filters": "[('id', '>=', 1000)]"}, 1295)]:
            frame = read(spark, repo_id, **options)
            assert frame.filter("id = _metadata.row_index").count() == count
    finally:
        spark.conf.unset("spark.sql.files.maxPartitionBytes")


def test_a_bucket_has_no_revision_and_a_datasets_own_column_wins(spark, hub, bucket_id, repo_id):
    hub.put_bucket_files(bucket_id, {"out/train.parquet": parquet_bytes({"id": [1]})})
    origin = read(spark, f"buckets/{bucket_id}/out").select("_metadata.file_path", "_metadata.revision").first()
    assert tuple(origin) == ("train.parquet", None)
    hub.put_files(repo_id, {"train.parquet": parquet_bytes({"_metadata": [{"split": "own"}]})})
    assert read(spark, repo_id).filter("_metadata.split = 'own'").count() == 1
    assert read(spark, repo_id).filter("__metadata.split = 'train'").select("__metadata.row_index").first() == (0,)
