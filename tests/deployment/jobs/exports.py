"""Exports where driver, executors and client are separate processes."""

import multiprocessing
from unittest import mock

from steps import failure_of, read

import spark_huggingface

# Each process has a working directory of its own, so this is a folder that they do not share.
UNSHARED = "/proc/self/cwd/unshared"


def there_and_back(spark, df):
    rows = [row.asDict(recursive=True) for row in df.collect()]
    dataset, streamed = spark_huggingface.to_dataset(df), spark_huggingface.to_iterable_dataset(df)
    assert dataset.to_list() == list(streamed) == rows
    assert spark_huggingface.to_dataset(df).cache_files == dataset.cache_files
    assert spark_huggingface.from_dataset(spark, dataset).collect() == df.collect()
    return rows, streamed


def on_cluster(spark, df, bucket):
    rows, _ = there_and_back(spark, df)
    assert spark_huggingface.to_dataset(df, cache_dir=f"hf://buckets/{bucket}").to_list() == rows
    never_run = spark.range(1).selectExpr("raise_error('The query ran') x")
    assert "do not share" in failure_of(lambda: spark_huggingface.to_dataset(never_run, cache_dir=UNSHARED))


def on_connect(spark, source):
    import datasets

    labels = {"id": datasets.ClassLabel(num_classes=2)}
    mismatch = failure_of(lambda: spark_huggingface.to_dataset(spark.range(3), labels))
    assert mismatch.startswith("[HF_") and "] Column 'id'" in mismatch, mismatch
    in_memory = datasets.Dataset.from_dict({"id": [1, 0]}, datasets.Features(labels))
    assert spark_huggingface.to_dataset(spark_huggingface.from_dataset(spark, in_memory)).features == labels

    df = read(spark, source)
    rows, streamed = there_and_back(spark, df)
    assert spark_huggingface.to_dataset(df, cache_dir=UNSHARED).to_list() == rows
    with mock.patch("os.access", return_value=False), multiprocessing.get_context("fork").Pool(1) as worker:
        assert worker.apply(list, [streamed]) == rows
