"""A `Dataset` or `IterableDataset` as a DataFrame."""

from __future__ import annotations

import atexit
import functools
import itertools
import json
import math
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import datasets
from datasets.table import ConcatenationTable, MemoryMappedTable
from pyspark import cloudpickle

from spark_huggingface import _driver
from spark_huggingface._registration import is_connect
from spark_huggingface.export import _shard_reader
from spark_huggingface.export._to_dataset import own_cache
from spark_huggingface.export._to_iterable_dataset import Partitions

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_SHARD_BYTES = 128 << 20
_STREAMS_IN_TASK = 8
_PROBES = 16
_STREAMS = "stream binary"

# These steps of an IterableDataset give other rows when each shard takes them by itself.
_ACROSS_SHARDS = ("Take", "Skip", "Step", "Cycling", "Horizontally", "Repeat", "BufferShuffled")

cloudpickle.register_pickle_by_value(_shard_reader)  # type: ignore[no-untyped-call]


def run(spark: SparkSession, dataset: datasets.Dataset | datasets.IterableDataset) -> DataFrame:
    if not isinstance(dataset, (datasets.Dataset, datasets.IterableDataset)):
        way_out = f" Choose one of its splits: {list(dataset)}." if isinstance(dataset, dict) else ""
        raise TypeError(f"from_dataset takes a Dataset or an IterableDataset, not {type(dataset).__name__}.{way_out}")
    _driver.prepare(spark)
    if dataset.features is None:
        dataset = _with_features(dataset)
    features = dataset.features.to_dict()
    # Refuses unknown features before any work, and gets the jar to a Spark Connect server.
    _driver.call(spark, "check_features", features=features)

    if count := _count_shards(spark, dataset):
        pickled = cloudpickle.dumps(_shard_reader.formatted(dataset, None))  # type: ignore[no-untyped-call]
        streams = _tasks(spark, count, functools.partial(_shard_reader.read_shard, pickled, count))
    else:
        streams = _send(spark, _shard_reader.streams(dataset))
    reader = spark.read.format(f"{_driver.PACKAGE}.DatasetRows").option("features", json.dumps(features))
    # Spark Connect resolves the view anew for each query.
    return reader.options(view=_driver.as_view(streams), keep_view=is_connect(spark)).load()


def _with_features(dataset: Any) -> Any:
    """Infers them from the first rows."""
    typed = dataset._resolve_features()
    typed.set_epoch(dataset.epoch)
    return typed


def _tasks(spark: Any, count: int, work: Callable[[int], Iterable[bytes]]) -> Any:
    """What the work gives for each number below `count`, with a task for each."""
    return spark.range(0, count, 1, count).mapInArrow(functools.partial(_shard_reader.run, work), _STREAMS)


def _send(spark: Any, streams: Iterator[bytes]) -> Any:
    """Much data goes through files where it can, so that the driver need not hold it."""
    first = list(itertools.islice(streams, 2))
    if len(first) < 2:
        return spark.createDataFrame([(stream,) for stream in first], _STREAMS)

    folder = tempfile.mkdtemp(prefix="from_dataset-", dir=own_cache())
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    paths: list[str] = []
    for stream in itertools.chain(first, streams):
        paths.append(os.path.join(folder, str(len(paths))))
        Path(paths[-1]).write_bytes(stream)
    if _executors_see(spark, paths):
        shards = [paths[start : start + _STREAMS_IN_TASK] for start in range(0, len(paths), _STREAMS_IN_TASK)]
        return _tasks(spark, len(shards), functools.partial(_shard_reader.read_files, shards))

    rows = [(Path(path).read_bytes(),) for path in paths]
    shutil.rmtree(folder)
    # A task carries its rows, and Spark limits its size.
    sliced = rows if is_connect(spark) else spark.sparkContext.parallelize(rows, len(rows))
    return spark.createDataFrame(sliced, _STREAMS)


def _count_shards(spark: Any, dataset: Any) -> int:
    """Zero if only this process can read the dataset."""
    if isinstance(dataset, datasets.IterableDataset):
        steps = list(_steps(dataset._ex_iterable))
        # Its rows come from Spark, so tasks that read it would wait for the cores that they hold.
        if any(isinstance(step, Partitions) for step in steps):
            return 0
        is_whole = dataset._distributed or dataset.epoch or any(map(_spans_shards, steps))
        return 1 if is_whole else max(1, int(dataset.num_shards))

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
    if not is_connect(spark) and spark.sparkContext._jsc.sc().isLocal():
        return True
    look = functools.partial(_shard_reader.missing_files, {path: os.path.getsize(path) for path in paths})
    return not _tasks(spark, _PROBES, look).collect()
