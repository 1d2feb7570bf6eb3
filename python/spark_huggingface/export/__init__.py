"""Between Spark's DataFrames and the objects of the `datasets` library.

That library is optional and slow to load, so each function imports its module only when it is called.
"""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import datasets
    from pyspark.sql import DataFrame, SparkSession

__all__ = ["from_dataset", "to_dataset", "to_iterable_dataset"]


def to_dataset(
    df: DataFrame,
    features: Mapping[str, Any] | None = None,
    cache_dir: str | os.PathLike[str] | None = None,
    split: str | datasets.NamedSplit | None = None,
    *,
    load_from_cache_file: bool = True,
) -> datasets.Dataset:
    """Has the executors write the rows as Arrow files, in order, and maps those into memory.

    Args:
        df: Any batch DataFrame, of a classic or a Spark Connect session.
        features: A `datasets.Features` for all columns, or a plain dict for some. The rest come from the columns'
            metadata and types.
        cache_dir: A place that executors and driver both reach: a path, a Hadoop address or `hf://buckets/user/name`.
            By default, the cache of `datasets`.
        split: The name of the result's split.
        load_from_cache_file: Whether an earlier export may be used if its rows are provably the same.
    """
    _require_datasets()
    from spark_huggingface.export._to_dataset import run

    return run(df, features, cache_dir, split, load_from_cache_file=load_from_cache_file)


def to_iterable_dataset(
    df: DataFrame,
    features: Mapping[str, Any] | None = None,
    split: str | datasets.NamedSplit | None = None,
) -> datasets.IterableDataset:
    """Streams the rows in order. Each partition is a shard, which Spark computes shortly before it is read.

    Args:
        df: Any batch DataFrame, of a classic or a Spark Connect session.
        features: As for `to_dataset`.
        split: The name of the result's split.
    """
    _require_datasets()
    from spark_huggingface.export._to_iterable_dataset import run

    return run(df, features, split)


def from_dataset(spark: SparkSession, dataset: datasets.Dataset | datasets.IterableDataset) -> DataFrame:
    """The dataset's rows in order, with its features in the columns' metadata. Each task reads one shard.

    A dataset that executors cannot open, such as one in memory, is sent to Spark from this process.
    """
    _require_datasets()
    from spark_huggingface.export._from_dataset import run

    return run(spark, dataset)


def _require_datasets() -> None:
    if importlib.util.find_spec("datasets") is None:
        raise ImportError(
            "to_dataset, to_iterable_dataset and from_dataset need the `datasets` library. "
            "Install it with: pip install 'spark-huggingface[datasets]'"
        )
