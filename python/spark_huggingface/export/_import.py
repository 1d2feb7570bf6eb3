"""A `Dataset` or `IterableDataset` as a DataFrame."""

from __future__ import annotations

import functools
import json
import math
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import datasets
from datasets.table import ConcatenationTable, MemoryMappedTable
from pyspark import cloudpickle

from spark_huggingface.export import _driver, _shard_reader
from spark_huggingface.export._iterable import Partitions

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_SHARD_BYTES = 128 << 20
_PROBES = 16

# These steps of an IterableDataset give other rows when each shard takes them by itself.
_ACROSS_SHARDS = ("Take", "Skip", "Step", "Cycling", "Horizontally")

cloudpickle.register_pickle_by_value(_shard_reader)


def from_dataset(spark: SparkSession, dataset: datasets.Dataset | datasets.IterableDataset) -> DataFrame:
    """The dataset's rows in order, with its features in the columns' metadata. Each task reads one shard.

    A dataset that executors cannot open, such as one in memory, is sent to Spark from this process.
    """
    if not isinstance(dataset, (datasets.Dataset, datasets.IterableDataset)):
        way_out = f" Choose one of its splits: {list(dataset)}." if isinstance(dataset, dict) else ""
        raise TypeError(f"from_dataset takes a Dataset or an IterableDataset, not {type(dataset).__name__}.{way_out}")
    _driver.prepare(spark)
    if dataset.features is None:
        dataset = dataset._resolve_features()
    features = dataset.features.to_dict()
    # Refuses unknown features before any work, and gets the jar to a Spark Connect server.
    _driver.call(spark, "check_features", features=features)

    if count := _count_shards(spark, dataset):
        read = functools.partial(_shard_reader.read_shards, cloudpickle.dumps(dataset), count)
        streams = spark.range(0, count, 1, count).mapInArrow(read, "stream binary")
    else:
        streams = spark.createDataFrame([(stream,) for stream in _shard_reader.streams(dataset)], "stream binary")
    reader = spark.read.format(f"{_driver.PACKAGE}.DatasetRows").option("features", json.dumps(features))
    # Spark Connect resolves the view anew for each query.
    return reader.options(view=_driver.as_view(streams), keep_view=_driver.is_connect(spark)).load()


def _count_shards(spark: Any, dataset: Any) -> int:
    """None if only this process can read the dataset."""
    if isinstance(dataset, datasets.IterableDataset):
        steps = list(_steps(dataset._ex_iterable))
        if any(isinstance(step, Partitions) for step in steps):  # Its tasks would wait for cores that they hold.
            return 0
        return 1 if dataset._distributed or any(map(_spans_shards, steps)) else max(1, int(dataset.num_shards))

    table = dataset.data
    blocks = [block for row in table.blocks for block in row] if isinstance(table, ConcatenationTable) else [table]
    paths = {block.path for block in blocks if isinstance(block, MemoryMappedTable)}
    if not (len(dataset) and paths and _executors_see(spark, [file["filename"] for file in dataset.cache_files])):
        return 0
    size = table.nbytes * len(dataset) / len(table)
    return min(len(dataset), max(len(paths), math.ceil(size / _SHARD_BYTES)))


def _steps(iterable: Any) -> Iterator[Any]:
    yield iterable
    inner = [iterable.ex_iterable] if hasattr(iterable, "ex_iterable") else getattr(iterable, "ex_iterables", [])
    for each in inner:
        yield from _steps(each)


def _spans_shards(step: Any) -> bool:
    counts_rows = getattr(step, "with_indices", False) or getattr(step, "drop_last_batch", False)
    return bool(counts_rows) or any(word in type(step).__name__ for word in _ACROSS_SHARDS)


def _executors_see(spark: Any, paths: list[str]) -> bool:
    if not _driver.is_connect(spark) and spark.sparkContext._jsc.sc().isLocal():
        return True
    look = functools.partial(_shard_reader.sees_files, {path: os.path.getsize(path) for path in paths})
    return all(row.sees for row in spark.range(0, _PROBES, 1, _PROBES).mapInArrow(look, "sees boolean").collect())
