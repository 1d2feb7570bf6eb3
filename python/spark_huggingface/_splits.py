"""What a dataset offers, before any of it is read."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


def list_splits(path: str, spark: SparkSession | None = None, **options: object) -> DataFrame:
    """A row for each split of each config: `config`, `split`, `format`, `files`, `bytes` and `problem`.

    `options` are those for reading, such as `token`, `revision` and `config`.
    """
    reader = (spark or current_session()).read.format("huggingface")
    return reader.options(**as_options(options), list_splits="true").load(path)


def as_options(keywords: dict[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in keywords.items() if value is not None}


def current_session() -> SparkSession:
    from pyspark.sql import SparkSession

    # On Spark Connect, the builder finds no session unless it is told the address. Spark 3.5 added `active`.
    with contextlib.suppress(Exception):
        return SparkSession.active()
    return SparkSession.builder.getOrCreate()
