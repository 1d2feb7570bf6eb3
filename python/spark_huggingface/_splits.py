"""What a dataset offers, before any of it is read."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


def list_splits(path: str, spark: SparkSession | None = None, **options: object) -> DataFrame:
    """A row for each split of each config: `config`, `split`, `format`, `files`, `bytes` and `problem`.

    `options` are those for reading, such as `token`, `revision` and `config`.
    """
    from pyspark.sql import SparkSession

    reader = (spark or SparkSession.builder.getOrCreate()).read.format("huggingface")
    passed = {name: str(value) for name, value in options.items() if value is not None}
    return reader.options(**passed, list_splits="true").load(path)
